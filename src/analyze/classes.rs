//! The program's own classes. All instances of one share their fields.

use super::calls::Call;
use super::members::Key;
use super::members::Load;
use super::objects::ObjectKind;
use super::solver::Watch;
use super::{At, Flow, Kind, Type, Value};
use crate::api::Side;
use crate::ir::Member;
use crate::ir::{AccessForm, Class, Expr, ExprId};
use crate::plan::{Shift, SymbolKind};

impl<'a> Flow<'a> {
    pub(super) fn class(&mut self, at: At, class: &'a Class) {
        let object = self.allocate(at, ObjectKind::Instance);
        for member in &class.members {
            self.put(object, Key::Named(&member.name), self.var(at.with(member.value)));
        }
        let (instances, bases) = (self.helper(at, "instances"), self.helper(at, "bases"));
        class.bases.iter().for_each(|&base| self.flow(self.var(at.with(base)), bases));
        self.watch(bases, Watch::Base(at));
        self.add(instances, Kind::Instance(at));
        let classes = self.helper(at, "classes");
        self.add(classes, Kind::Class(at));
        self.add(self.var(at), Kind::Class(at));
    }

    /// An instance of a class is one of its base too, and has whatever that has.
    pub(super) fn inherit(&mut self, base: Value, class: At) {
        let object = self.allocate(class, ObjectKind::Instance);
        let inherited = match base.kind {
            Kind::Class(base) => {
                for role in ["instances", "classes"] {
                    let (own, theirs) = (self.helper(class, role), self.helper(base, role));
                    self.flow(own, theirs);
                }
                Some(Kind::Instance(base).into())
            }
            Kind::Named(path) => match self.symbol(path).map(|symbol| &symbol.kind) {
                Some(&SymbolKind::Type(record)) => Some(
                    Value::from(Kind::Declared)
                        .typed(self.intern(Type::Sdk(Shift::Record(record), Side::Input))),
                ),
                _ => self.sdk_instance(path),
            },
            _ => None,
        };
        inherited.into_iter().for_each(|value| self.add(self.heap[object].merged, value));
    }

    /// A class without a constructor passes its arguments to its bases and its declared fields.
    pub(super) fn construct(&mut self, at: At, call: &Call) {
        let Expr::Class(class) = self.program.expr(at) else { return };
        let discarded = Call { result: self.helper(at, "discarded"), ..call.clone() };
        if let Some(constructor) = class.constructor {
            return self.call_function(at.with(constructor), &discarded);
        }
        let Class { members, .. } = &**class;
        let object = self.allocate(at, ObjectKind::Instance);
        let fields = members.iter().filter(|member| member.annotation.is_some());
        let has_fields =
            self.program.language.traits().keyword_arguments && fields.clone().next().is_some();
        for (index, member) in fields.enumerate().filter(|_| has_fields) {
            let field = self.field(object, &member.name);
            self.fill(field, &member.name, call.arguments.positional.get(index), call);
        }
        let bases = self.helper(at, "bases");
        let own_bases = self.helper(at, if has_fields { "own bases" } else { "bases" });
        // The library base of a class of fields, such as NamedTuple, only fills those fields.
        for index in 0..self.values_in(bases).len() {
            let base = self.values_in(bases)[index];
            if matches!(base.kind, Kind::Class(_)) {
                self.add(own_bases, base);
            }
        }
        let id = self.call_id(discarded);
        self.watch(own_bases, Watch::Call(id));
    }

    pub(super) fn load_from_class(&mut self, base: Value, owner: At, load: Load<'a>) {
        let object = self.allocate(owner, ObjectKind::Instance);
        let key = self.field_at(owner, load.key).unwrap_or(load.key);
        self.load_stored(
            object,
            Load { key, lenient: load.lenient && self.may_be_unset(owner, key), ..load },
        );
        if key == Key::Element
            || matches!(self.program.expr(load.at), Expr::Access { form: AccessForm::Index, .. })
        {
            let items = self.field(object, Member::ITEMS);
            self.flow(items, load.to);
        }
        // A resource's `get` is inherited too.
        if matches!((base.kind, key), (Kind::Class(_), Key::Named("get"))) {
            let bases = self.helper(owner, "bases");
            self.watch(bases, Watch::Load(load));
        }
    }

    /// Whether a field is neither declared nor set by the constructor.
    fn may_be_unset(&self, owner: At, key: Key) -> bool {
        let module = self.program.module(owner);
        let (Expr::Class(class), Key::Named(name), false) =
            (module.expr(owner.id), key, module.checks_absence)
        else {
            return false;
        };
        let is_set = |&id: &ExprId| match module.expr(id) {
            Expr::Store { target, .. } => {
                matches!(module.expr(*target), Expr::Access { key, .. } if module.word(*key) == Some(name))
            }
            _ => false,
        };
        let body = class.constructor.and_then(|constructor| match module.expr(constructor) {
            Expr::Function(function) => function.parts.last().map(|&body| module.expr(body)),
            _ => None,
        });
        let has_value = |member: &Member| {
            member.name == name && !matches!(module.expr(module.unbound(member.value)), Expr::Slot)
        };
        !class.members.iter().any(has_value)
            && !matches!(body, Some(Expr::Block(statements)) if statements.iter().any(is_set))
    }

    /// The field that an index means in a named tuple.
    fn field_at(&self, class: At, key: Key) -> Option<Key<'a>> {
        let (Expr::Class(class), Key::Named(index)) = (self.program.expr(class), key) else {
            return None;
        };
        let mut fields = class.members.iter().filter(|member| member.annotation.is_some());
        fields.nth(index.parse().ok()?).map(|member| Key::Named(&member.name))
    }
}
