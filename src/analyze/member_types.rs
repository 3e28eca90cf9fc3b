//! What a type says of its members: whether it has any, and what their types are.

use super::members::{MemberKey, is_index};
use super::objects::ObjectKind;
use super::{At, Flow, Kind, Value};
use super::{Type, TypeId};
use crate::api::Side;
use crate::ir::Expr;
use crate::plan::{RecordId, Shift};

impl Flow<'_> {
    /// Whether a bind or cast declares a list or a scalar, if it is clearly one of them.
    pub fn declares_list(&self, at: At) -> Option<bool> {
        self.is_list_type(self.declared_type(at)?)
    }

    pub fn is_list_type(&self, ty: &Type) -> Option<bool> {
        match ty {
            Type::List(_) => Some(true),
            Type::Scalar(_) => Some(false),
            Type::Deferred(_, inner) => self.is_list_type(self.ty(*inner)),
            Type::Union(members) => {
                let present =
                    members.iter().map(|&member| self.ty(member)).filter(|ty| **ty != Type::Absent);
                present.map(|ty| self.is_list_type(ty)).reduce(|a, b| a.filter(|_| a == b))?
            }
            _ => None,
        }
    }

    /// Whether a value is a list or a record, where that is known.
    pub fn container_of(&self, value: Value) -> Option<ObjectKind> {
        match value.kind {
            Kind::Object(object) if self.heap[object].kind == ObjectKind::Pair => {
                Some(ObjectKind::List)
            }
            Kind::Object(object) => Some(self.heap[object].kind),
            Kind::Instance(_) => Some(ObjectKind::Instance),
            _ => self.container_type(value.ty?),
        }
    }

    fn container_type(&self, ty: TypeId) -> Option<ObjectKind> {
        match self.ty(ty) {
            Type::List(_) | Type::Sdk(Shift::List(_) | Shift::Unwrap(_), _) => {
                Some(ObjectKind::List)
            }
            Type::Map(_)
            | Type::Merged(_)
            | Type::Fields(_)
            | Type::Selected { .. }
            | Type::Partial(_) => Some(ObjectKind::Record),
            Type::Instance(_) | Type::Sdk(Shift::Record(_) | Shift::Map(_), _) => {
                Some(ObjectKind::Record)
            }
            Type::Deferred(_, inner) => self.container_type(*inner),
            Type::Union(members) => members.iter().find_map(|&member| self.container_type(member)),
            _ => None,
        }
    }

    /// The SDK's record that a value of this type is, or is a list or map of.
    pub fn record_of(&self, ty: TypeId) -> Option<RecordId> {
        match self.ty(ty) {
            Type::Resource(record) | Type::Sdk(Shift::Record(record), _) => Some(*record),
            Type::Deferred(_, inner) | Type::Partial(inner) => self.record_of(*inner),
            Type::Union(members) | Type::Merged(members) => {
                members.iter().find_map(|&member| self.record_of(member))
            }
            _ => None,
        }
    }

    /// The parameters of a function of this type.
    pub(super) fn parameters_of(&self, ty: TypeId) -> Option<&[TypeId]> {
        match self.ty(ty) {
            Type::Callable(parameters) => Some(parameters),
            Type::Union(members) => members.iter().find_map(|&member| self.parameters_of(member)),
            _ => None,
        }
    }

    pub fn type_of_member(&self, ty: TypeId, name: Option<&str>) -> Option<TypeId> {
        self.member_type(ty, name.map_or(MemberKey::Element, MemberKey::Named))
    }

    pub(super) fn member_type(&self, ty: TypeId, key: MemberKey) -> Option<TypeId> {
        let name = match key {
            MemberKey::Named(name) if !is_index(name) => Some(name),
            _ => None,
        };
        match *self.ty(ty) {
            Type::List(element) => name.is_none().then_some(element),
            Type::Map(value) => (key != MemberKey::Element).then_some(value),
            Type::Deferred(_, inner) => self.member_type(inner, key),
            Type::Union(ref members) => {
                members.iter().find_map(|&member| self.member_type(member, key))
            }
            Type::Merged(ref members) => {
                members.iter().rev().find_map(|&member| self.member_type(member, key))
            }
            Type::Selected { of, ref names, keep } => {
                (names.iter().any(|listed| Some(listed.as_str()) == name) == keep)
                    .then(|| self.member_type(of, key))?
            }
            Type::Partial(inner) => {
                self.member_type(inner, key).map(|member| self.optional(member))
            }
            Type::Fields(at) => {
                let Expr::Record(members) = self.program.expr(at) else { return None };
                let declared =
                    members.iter().find_map(|&member| match self.program.expr(at.with(member)) {
                        Expr::Entry { key: found, value, .. } => {
                            let found = self.program.word(at.with(*found));
                            (key != MemberKey::Element && (found.is_none() || found == name))
                                .then_some(*value)
                        }
                        _ => None,
                    });
                let member = self.written_type(at.with(declared?));
                Some(self.as_property(member))
            }
            Type::Instance(at) => {
                let Expr::Class(class) = self.program.expr(at) else { return None };
                let member =
                    class.members.iter().find(|member| Some(member.name.as_str()) == name)?;
                Some(self.written_type(at.with(member.annotation?)))
            }
            Type::Resource(record) => self.property_type(record, name?),
            Type::Sdk(ref shift, side) => self.sdk_member_type(shift, side, key, name),
            Type::Property { record, index, .. } => {
                let record = self.record(record);
                self.sdk_member_type(&record.properties[index].shift, record.side, key, name)
            }
            _ => None,
        }
    }

    /// Code may already be migrated, so a flipped value is read both as a list and as its element.
    fn sdk_member_type(
        &self,
        shift: &Shift,
        side: Side,
        key: MemberKey,
        name: Option<&str>,
    ) -> Option<TypeId> {
        let inner = match (shift, name) {
            (Shift::Record(record), Some(name)) => return self.property_type(*record, name),
            // A hand-written plan need not say which properties are lists.
            (Shift::Record(_), None) if key != MemberKey::Any => shift,
            (Shift::Wrap(inner) | Shift::Unwrap(inner), Some(_)) => {
                return self.sdk_member_type(inner, side, key, name);
            }
            (Shift::Wrap(inner) | Shift::Unwrap(inner) | Shift::List(inner), None) => inner,
            (Shift::Map(inner), _) if key != MemberKey::Element => inner,
            _ => return None,
        };
        Some(self.intern(Type::Sdk(inner.clone(), side)))
    }

    fn property_type(&self, id: RecordId, name: &str) -> Option<TypeId> {
        let record = self.record(id);
        if let Some(index) = record.index_of(name) {
            return Some(self.intern(Type::Property { record: id, index, optional: false }));
        }
        let renamed = record.renamed_to(name)?;
        let ty = self.intern(Type::Sdk(renamed.shift.new_side(), record.side));
        Some(if renamed.is_optional { self.optional(ty) } else { ty })
    }

    pub(super) fn optional(&self, ty: TypeId) -> TypeId {
        let absent = self.intern(Type::Absent);
        let union = self.intern(Type::Union(vec![ty, absent]));
        self.as_property(union)
    }

    /// An optional `Property` is still one.
    fn as_property(&self, ty: TypeId) -> TypeId {
        match (self.ty(ty), self.property_of(ty)) {
            (Type::Union(_), Some((record, index))) => {
                self.intern(Type::Property { record, index, optional: true })
            }
            _ => ty,
        }
    }
}
