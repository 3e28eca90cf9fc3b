//! Declared types. They matter three ways: they say what a value is where no caller shows it,
//! a type checker holds adapters to them, and one taken from the SDK changes with it.

use std::cell::{Cell, RefCell};
use std::num::NonZero;
use std::sync::Arc;

use elsa::FrozenVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::Spot;
use super::members::changes_outline;
use super::objects::ObjectKind;
use super::packages::PathId;
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{At, Flow, Kind, ObjectId, Read, Timing, Value, Var};
use crate::api::{Scalar, Side};
use crate::ir::{Expr, ExprId};
use crate::plan::{Record, RecordId, Shift};

/// A larger type admits anything, so that walking one takes little time and stack.
const MAX_OPERATORS: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(NonZero<u32>);

impl TypeId {
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    Any,
    Absent,
    Scalar(Scalar),
    List(TypeId),
    Map(TypeId),
    Deferred(Timing, TypeId),
    /// A value of one of these.
    Union(Vec<TypeId>),
    /// A record with the properties of all of these; the later ones prevail.
    Merged(Vec<TypeId>),
    /// This `Record`, whose values are types.
    Fields(At),
    /// The record with only these properties, or without them.
    Selected {
        of: TypeId,
        names: Vec<String>,
        keep: bool,
    },
    Partial(TypeId),
    /// A function with these parameters.
    Callable(Vec<TypeId>),
    /// The type of a callback's parameter that shows none of the SDK's properties.
    Sealed,
    Instance(At),
    /// An instance of a library's class.
    Library(PathId),
    /// One of the SDK's resources, with these outputs.
    Resource(RecordId),
    Sdk(Shift, Side),
    /// The type of one of the SDK's properties, whatever that is in the installed version.
    Property {
        record: RecordId,
        index: usize,
        optional: bool,
    },
}

/// Values that must have a type.
pub struct TypedValues {
    pub place: At,
    pub values: Vec<Value>,
    /// The expression that has them, if it is one.
    pub written: Option<At>,
    pub ty: TypeId,
}

/// Types are made on demand, also after solving.
#[derive(Default)]
pub(super) struct Types {
    /// Each with how many operators it has, with its aliases written out.
    all: FrozenVec<Box<(Type, usize)>>,
    ids: RefCell<FxHashMap<Type, TypeId>>,
    /// What the parameters of the generic alias that is being evaluated stand for.
    pub arguments: RefCell<Vec<(String, TypeId)>>,
    /// How many annotations are being evaluated, one inside the other.
    pub depth: Cell<usize>,
    pub open_generics: Cell<usize>,
    pub written: RefCell<FxHashMap<At, TypeId>>,
    pub records: RefCell<FxHashMap<RecordId, Arc<Record>>>,
    /// The binds, casts and functions that have an annotation and are not yet connected.
    pub annotated: Vec<Spot>,
    /// Each object that must have a type, and the place that asks for it.
    pub demands: Vec<(At, ObjectId, TypeId)>,
    /// Each variable whose values must have a type, likewise.
    pub checked: Vec<(Spot, Var, TypeId)>,
}

impl Flow<'_> {
    pub fn ty(&self, id: TypeId) -> &Type {
        &self.types.all[id.index()].0
    }

    pub(super) fn intern(&self, ty: Type) -> TypeId {
        let parts = match &ty {
            Type::Union(parts) | Type::Merged(parts) | Type::Callable(parts) => parts.as_slice(),
            Type::List(part)
            | Type::Map(part)
            | Type::Deferred(_, part)
            | Type::Partial(part)
            | Type::Selected { of: part, .. } => std::slice::from_ref(part),
            _ => &[],
        };
        let inner = parts.iter().map(|part| self.types.all[part.index()].1);
        let size = usize::from(!parts.is_empty()) + inner.sum::<usize>();
        if size > MAX_OPERATORS {
            return self.intern(Type::Any);
        }
        *self.types.ids.borrow_mut().entry(ty).or_insert_with_key(|ty| {
            self.types.all.push(Box::new((ty.clone(), size)));
            TypeId(NonZero::new(self.types.all.len() as u32).expect("one was just added"))
        })
    }

    pub fn record(&self, id: RecordId) -> Arc<Record> {
        let mut records = self.types.records.borrow_mut();
        records.entry(id).or_insert_with(|| self.program.migration.record(id)).clone()
    }

    /// Everything that an annotation or one of the SDK's classes holds to a type.
    pub fn declarations(&self) -> Vec<TypedValues> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        for &(spot, var, ty) in &self.types.checked {
            let (place, written) = (spot.at(), self.written_for(spot, var));
            if written.is_empty() {
                let values = self.values_in(var).to_vec();
                found.push(TypedValues { place, values, written: None, ty });
            }
            for at in written.into_iter().filter(|&at| seen.insert((place, at, ty))) {
                let values = self.values(at).to_vec();
                found.push(TypedValues { place, values, written: Some(at), ty });
            }
        }
        let stored = self.types.demands.iter();
        found.extend(stored.map(|&(place, object, ty)| TypedValues {
            place,
            values: vec![Kind::Object(object).into()],
            written: None,
            ty,
        }));
        found
    }

    /// The expressions that give a declared thing its values: arguments, results or one value.
    fn written_for(&self, place: Spot, var: Var) -> Vec<At> {
        let value = match self.program.expr(place) {
            Expr::Function(function) => {
                return function.results.iter().map(|&id| place.at().with(id)).collect();
            }
            Expr::Bind { value, .. }
            | Expr::Annotated { value, .. }
            | Expr::Entry { value, .. } => place.with(*value),
            Expr::Call { args, .. } => {
                return args.iter().take(1).map(|&id| place.at().with(id)).collect();
            }
            _ => return Vec::new(),
        };
        let (slot, default) = match self.program.expr(value) {
            _ if self.var(value) != var => return Vec::new(),
            Expr::Choice { left, right, .. }
                if matches!(self.program.expr(value.with(*left)), Expr::Slot) =>
            {
                (value.with(*left), Some(value.at().with(*right)))
            }
            Expr::Slot => (value, None),
            _ => return vec![value.at()],
        };
        let arguments = self
            .calls
            .passed
            .get(&self.var(slot))
            .and_then(|passed| passed.iter().copied().collect::<Option<Vec<_>>>());
        arguments.map_or(Vec::new(), |arguments| arguments.into_iter().chain(default).collect())
    }

    /// The type that a bind, cast or function declares, unless it admits anything.
    pub fn declared_type(&self, at: At) -> Option<&Type> {
        let annotation = at.with(annotation_of(self.program.expr(at))?);
        Some(self.ty(self.written_type(annotation))).filter(|&ty| *ty != Type::Any)
    }

    pub(super) fn connect_annotations(&mut self) -> bool {
        let annotated = std::mem::take(&mut self.types.annotated);
        for &at in &annotated {
            let expr = self.program.expr(at);
            let Some(annotation) = annotation_of(expr) else { continue };
            let ty = self.written_type(at.at().with(annotation));
            let (from, to) = match expr {
                Expr::Bind { value, .. } | Expr::Annotated { value, .. } => {
                    (self.var(at.with(*value)), self.var(at))
                }
                Expr::Function(function) => {
                    let result = self.helper(at, Role::Result);
                    let via = if function.is_async { Via::Promised } else { Via::Same };
                    (self.helper(at, Role::Returned), self.filter_into(result, via))
                }
                _ => continue,
            };
            self.annotate(at, from, to, ty);
            self.annotate_field(at, ty);
        }
        !annotated.is_empty()
    }

    fn annotate(&mut self, at: Spot, from: Var, to: Var, ty: TypeId) {
        if *self.ty(ty) == Type::Any {
            // A plan alone does not list the resources that stay as they are.
            let via = match annotation_of(self.program.expr(at)).map(|id| at.at().with(id)) {
                Some(class) if matches!(self.values(class), &[only] if self.is_other_resource(only)) => {
                    Via::Tested { class, outcome: true }
                }
                _ => Via::Same,
            };
            return self.watch(from, Watch::Flow(to, via));
        }
        self.types.checked.push((at, from, ty));
        let at = at.at();
        if let Some((record, index)) = self.property_of(ty) {
            let (id, record) = (record, self.record(record));
            let shift = &record.properties[index].shift;
            if changes_outline(shift) {
                self.reads.push(Read { at, record: id, property: Some(index) });
                let ty = self.intern(Type::Sdk(shift.clone(), record.side));
                self.add(to, Value::from(Kind::Held(at)).typed(ty));
                self.add(to, self.absent());
                let written = self.helper(at.first(), Role::Written);
                return self.flow(from, written);
            }
        }
        self.add_declared(ty, Timing::Now, to);
        self.watch(from, Watch::Flow(to, Via::Declared(ty)));
    }

    /// What is stored in a field later has its declared type too.
    fn annotate_field(&mut self, bind: Spot, ty: TypeId) {
        let Some(owner) = self.program.parent(bind.at()) else { return };
        let Expr::Class(class) = self.program.expr(owner) else { return };
        for member in class.members.iter().filter(|member| member.value == bind.id) {
            let object = self.allocate(owner.first(), ObjectKind::Instance);
            let field = self.field(object, &member.name);
            self.types.checked.push((bind, field, ty));
            self.watch(field, Watch::Flow(field, Via::Declared(ty)));
        }
    }

    /// The SDK property whose type this is, even if optional.
    pub fn property_of(&self, ty: TypeId) -> Option<(RecordId, usize)> {
        match self.ty(ty) {
            Type::Property { record, index, .. } => Some((*record, *index)),
            Type::Union(members) => members.iter().find_map(|&member| self.property_of(member)),
            _ => None,
        }
    }

    pub(super) fn declare(&mut self, value: Value, ty: TypeId, to: Var) {
        // Code elsewhere may give an instance of any subclass.
        if let (Kind::Unknown, &Type::Instance(class)) = (value.kind, self.ty(ty)) {
            let instances = self.helper(class.first(), Role::Instances);
            self.watch(instances, Watch::Flow(to, Via::Timed(value.timing)));
        }
        if let Some(value) = self.as_declared(value, ty) {
            self.add(to, value);
        }
    }

    /// A value as it is seen through a type. `None` if the type says all, or rules it out.
    pub(super) fn as_declared(&self, value: Value, ty: TypeId) -> Option<Value> {
        match value.kind {
            _ if *self.ty(ty) == Type::Any => Some(value),
            Kind::Declared => None,
            // A cast does not make an Output present.
            Kind::Data if self.is_all_known(ty) && value.timing.is_deferred() => Some(value),
            Kind::Unknown | Kind::Data if self.is_all_known(ty) => None,
            // A generic helper says less of it than its caller did.
            Kind::Unknown
                if value.ty.is_some_and(|own| self.takes_sdk_record(own))
                    && !self.takes_sdk_record(ty) =>
            {
                Some(value)
            }
            Kind::Object(_) | Kind::Unknown | Kind::Data => Some(value.typed(ty)),
            Kind::Sdk if self.rules_out_resource(ty, value) => None,
            _ => Some(value),
        }
    }

    fn takes_sdk_record(&self, function: TypeId) -> bool {
        let parameters = self.parameters_of(function).unwrap_or_default();
        parameters.iter().any(|&parameter| self.record_of(parameter).is_some())
    }

    /// A parameter that is declared as a load balancer is no database, whatever may reach it.
    fn rules_out_resource(&self, ty: TypeId, resource: Value) -> bool {
        let Some(Type::Resource(actual)) = resource.ty.map(|own| self.ty(own)) else {
            return false;
        };
        match self.ty(ty) {
            Type::Resource(declared) => declared != actual,
            Type::Absent | Type::Scalar(_) | Type::List(_) => true,
            Type::Deferred(_, inner) => self.rules_out_resource(*inner, resource),
            Type::Union(members) => {
                members.iter().all(|&member| self.rules_out_resource(member, resource))
            }
            _ => false,
        }
    }

    fn is_all_known(&self, ty: TypeId) -> bool {
        match self.ty(ty) {
            Type::Absent | Type::Scalar(_) | Type::Library(_) | Type::Resource(_) => true,
            Type::Sdk(shift, side) => *side == Side::Output && *shift != Shift::Opaque,
            Type::Deferred(_, inner) => self.is_all_known(*inner),
            Type::Union(members) => members.iter().all(|&member| self.is_all_known(member)),
            _ => false,
        }
    }

    pub(super) fn add_declared(&mut self, ty: TypeId, timing: Timing, to: Var) {
        let mut values = Vec::new();
        self.declared_values(ty, timing, &mut values);
        values.into_iter().for_each(|value| self.add(to, value));
    }

    /// One value for each thing that the type admits.
    pub(super) fn declared_values(&self, ty: TypeId, timing: Timing, to: &mut Vec<Value>) {
        let value = match *self.ty(ty) {
            Type::Any => return,
            Type::Union(ref members) => {
                return members.iter().for_each(|&member| self.declared_values(member, timing, to));
            }
            Type::Deferred(timing, inner) => return self.declared_values(inner, timing, to),
            Type::Absent => self.absent(),
            Type::Scalar(scalar) | Type::Sdk(Shift::Scalar(scalar), Side::Output) => {
                Kind::Scalar(scalar).into()
            }
            Type::Sdk(Shift::Opaque, Side::Output) => Kind::Data.into(),
            Type::Sdk(Shift::Scalar(scalar), Side::Input) => {
                to.push(Value::from(Kind::Scalar(scalar)).at(Timing::Output));
                Kind::Scalar(scalar).into()
            }
            Type::Instance(class) => Kind::Instance(class).into(),
            Type::Library(path) => Kind::Named(path).into(),
            Type::Resource(_) | Type::Sdk(_, Side::Output) => Value::from(Kind::Sdk).typed(ty),
            _ => Value::from(Kind::Declared).typed(ty),
        };
        to.push(value.at(timing));
    }
}

pub(super) fn annotation_of(expr: &Expr) -> Option<ExprId> {
    match expr {
        Expr::Bind { annotation, .. } => *annotation,
        Expr::Annotated { annotation, .. } => Some(*annotation),
        Expr::Function(function) => function.annotation,
        _ => None,
    }
}
