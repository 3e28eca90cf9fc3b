//! The program's own classes. All instances of one share their fields.

use super::calls::Invocation;
use super::frames::{Closure, Spot};
use super::members::{Load, MemberKey};
use super::objects::{ObjectId, ObjectKind};
use super::receivers::is_getter;
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{At, Flow, Kind, Type, Value, Var};
use crate::api::Side;
use crate::ir::{AccessForm, Class, ClassMember, Expr, ExprId};
use crate::plan::{Shift, SymbolKind};

impl<'a> Flow<'a> {
    pub(super) fn class(&mut self, at: Spot, class: &'a Class) {
        let object = self.allocate(at, ObjectKind::Instance);
        let module = self.program.module(at);
        for member in &class.members {
            self.put(object, MemberKey::Named(&member.name), self.var(at.with(member.value)));
            let value = module.unbound(member.value);
            if matches!(module.expr(value), Expr::Function(_) | Expr::This(_))
                || is_getter(module, value)
            {
                self.heap.methods.insert((object, &member.name));
            }
        }
        let bases = self.helper(at, Role::Bases);
        class.bases.iter().for_each(|&base| self.flow(self.var(at.with(base)), bases));
        self.watch(bases, Watch::Base(at.at()));
        self.add(self.var(at), Kind::Class(at.at()));
        self.calls.classes.push(at.at());
    }

    /// An instance of a class is one of its base too, and has whatever that has.
    pub(super) fn inherit(&mut self, base: Value, class: At) {
        let object = self.allocate(class.first(), ObjectKind::Instance);
        let inherited = match base.kind {
            Kind::Class(base) => {
                let own_bases = self.helper(class.first(), Role::OwnBases);
                self.add(own_bases, Kind::Class(base));
                self.calls.extended.insert(base);
                let own = self.helper(class.first(), Role::Instances);
                let theirs = self.helper(base.first(), Role::Instances);
                self.flow(own, theirs);
                Some(Kind::Object(self.storage_to_inherit(base, class)).into())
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

    /// Looking a member up costs a step for each base. So below some depth, one object holds the
    /// members of all further bases.
    fn storage_to_inherit(&mut self, base: At, class: At) -> ObjectId {
        const MAX_DEPTH: usize = 16;
        let own = self.allocate(base.first(), ObjectKind::Instance);
        let (depth, mut common) = self.heap.lineage.get(&base).copied().unwrap_or_default();
        if let (true, Expr::Class(members)) = (depth >= MAX_DEPTH, self.program.expr(base)) {
            let common = *common.get_or_insert(own);
            for member in &members.members {
                let field = self.field(own, &member.name);
                self.put(common, MemberKey::Named(&member.name), field);
            }
            self.flow(self.heap[own].merged, self.heap[common].merged);
        }
        self.heap.lineage.insert(class, (depth + 1, common));
        common.unwrap_or(own)
    }

    /// Gives a variable that holds just an instance of the class.
    pub(super) fn instantiate(&mut self, class: At) -> Var {
        let all = self.helper(class.first(), Role::Instances);
        let own = self.helper(class.first(), Role::OwnInstance);
        self.add(own, Kind::Instance(class));
        self.flow(own, all);
        own
    }

    /// Callers elsewhere may leave out any field of a struct that nothing here makes.
    pub(super) fn leave_fields_unset(&mut self, at: At) {
        let Expr::Class(class) = self.program.expr(at) else { return };
        if class.has_zero_values && self.existing_helper(at.first(), Role::OwnInstance).is_none() {
            let object = self.allocate(at.first(), ObjectKind::Instance);
            for member in &class.members {
                let field = self.field(object, &member.name);
                self.add(field, Kind::Null);
            }
        }
    }

    /// A class without a constructor passes its arguments to its bases and its declared fields.
    pub(super) fn construct(&mut self, class_at: At, call: &Invocation) {
        let at = class_at.first();
        let Expr::Class(class) = self.program.expr(at) else { return };
        let (receiver, made) = match (call.receiver, self.base_initialised_by(call.at)) {
            (Some(receiver), _) => (receiver, call.made),
            (None, Some(subclass)) => (self.receivers_around(call.at, subclass), None),
            (None, None) => (self.instantiate(class_at), Some(class_at)),
        };
        let result = self.helper(at, Role::Discarded);
        let onward = Invocation { result, receiver: Some(receiver), made, ..call.clone() };
        if let Some(constructor) = class.constructor {
            let function = at.with(constructor);
            if let Expr::Function(_) = self.program.expr(function) {
                let closure = self.frames.closure_id(Closure { function, receiver: None });
                self.call_function(closure, &onward);
            }
            return;
        }
        let object = self.allocate(at, ObjectKind::Instance);
        let fields = class.members.iter().filter(|member| member.annotation.is_some());
        let has_fields = class.has_zero_values
            || (self.program.language.traits().keyword_arguments
                && fields.clone().next().is_some());
        for (index, member) in fields.enumerate().filter(|_| has_fields) {
            let field = self.field(object, &member.name);
            self.fill(field, &member.name, call.arguments.positional.get(index), call);
            let is_left_out = |given| self.keyword_argument(given, &member.name).is_none();
            if class.has_zero_values && call.arguments.keywords.iter().any(is_left_out) {
                self.add(field, Kind::Null);
            }
        }
        if class.has_zero_values {
            return;
        }
        // The library base of a class of fields, such as NamedTuple, only fills those fields.
        let bases = self.helper(at, if has_fields { Role::OwnBases } else { Role::Bases });
        let id = self.call_id(onward);
        self.watch(bases, Watch::Call(id));
    }

    /// The class whose constructor has this call of a base, as in `Base.__init__(self)`.
    fn base_initialised_by(&self, call: Spot) -> Option<ExprId> {
        let module = self.program.module(call);
        let Expr::Call { callee, .. } = module.expr(call.id) else { return None };
        let mut around = module.ancestors(call.id);
        let owner = around.find(|&outer| matches!(module.expr(outer), Expr::Class(_)))?;
        let Expr::Class(class) = module.expr(owner) else { return None };
        let is_statement = matches!(module.parent_expr(call.id), Some(Expr::Block(_)));
        let is_base = class.bases.iter().any(|&base| module.is_same_value(base, *callee));
        (is_statement && is_base).then_some(owner)
    }

    pub(super) fn load_from_class(&mut self, base: Value, owner: At, load: Load<'a>) {
        // `Base[T]` is `Base`.
        if matches!(base.kind, Kind::Class(_)) && self.is_generic_class(load.at) {
            return self.add(load.to, base);
        }
        let object = self.allocate(owner.first(), ObjectKind::Instance);
        let to = self.filter_into(load.to, Via::TakenFrom(base.kind));
        self.load_member(object, Load { to, ..load });
        // A resource's `get` is inherited too, unless the class has its own.
        if matches!((base.kind, load.key), (Kind::Class(_), MemberKey::Named("get")))
            && !self.heap.methods.contains(&(object, "get"))
        {
            let bases = self.helper(owner.first(), Role::Bases);
            self.watch(bases, Watch::Load(load));
        }
    }

    /// Whether an index gives type arguments: `class Own(Base[T])` or `Own[T](...)`.
    fn is_generic_class(&self, at: At) -> bool {
        let module = self.program.module(at);
        let Expr::Access { form: AccessForm::Index, lenient, .. } = module.expr(at.id) else {
            return false;
        };
        match module.parent_expr(at.id) {
            Some(Expr::Class(class)) => class.bases.contains(&at.id),
            _ => !lenient && module.call_of(at.id).is_some(),
        }
    }

    /// Loads from the object that holds a class's members and its instances' fields.
    pub(super) fn load_member(&mut self, object: ObjectId, load: Load<'a>) {
        let owner = self.origin(object);
        let key = self.field_at(owner, load.key).unwrap_or(load.key);
        let lenient = load.lenient && self.may_be_unset(owner, key);
        self.load_stored(object, Load { key, lenient, ..load });
        if key == MemberKey::Element
            || matches!(self.program.expr(load.at), Expr::Access { form: AccessForm::Index, .. })
        {
            let items = self.field(object, ClassMember::ITEMS);
            self.flow(items, load.to);
        }
    }

    /// Whether a field is neither declared nor set by the constructor.
    fn may_be_unset(&self, owner: At, key: MemberKey) -> bool {
        let module = self.program.module(owner);
        let (Expr::Class(class), MemberKey::Named(name), false) =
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
        let has_value = |member: &ClassMember| {
            member.name == name && !matches!(module.expr(module.unbound(member.value)), Expr::Slot)
        };
        !class.members.iter().any(has_value)
            && !matches!(body, Some(Expr::Block(statements)) if statements.iter().any(is_set))
    }

    /// The field that an index means in a named tuple.
    fn field_at(&self, class: At, key: MemberKey) -> Option<MemberKey<'a>> {
        let (Expr::Class(class), MemberKey::Named(index)) = (self.program.expr(class), key) else {
            return None;
        };
        let mut fields = class.members.iter().filter(|member| member.annotation.is_some());
        fields.nth(index.parse().ok()?).map(|member| MemberKey::Named(&member.name))
    }
}
