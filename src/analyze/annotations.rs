//! From an annotation as it is written to the type that it means.

use super::members::MemberKey;
use super::packages::PathId;
use super::{At, Flow, Kind, Timing, Type, TypeId, Value};
use crate::ir::{AccessForm, Expr, ExprId, Literal, Mark, Operator};
use crate::lang::{Intrinsic, TypeOperator};
use crate::plan::{Shift, SymbolKind};

/// How many aliases and operators are followed into a type. What lies deeper admits anything.
const MAX_DEPTH: usize = 500;
/// How many generic aliases are given their arguments, one inside the other.
const MAX_GENERICS: usize = 3;

impl Flow<'_> {
    /// The type that an annotation means.
    pub fn written_type(&self, at: At) -> TypeId {
        if !self.types.arguments.borrow().is_empty() {
            return self.generic_type(at);
        }
        if let Some(&known) = self.types.written.borrow().get(&at) {
            return known;
        }
        // A type that is defined by itself admits anything there.
        let any = self.intern(Type::Any);
        self.types.written.borrow_mut().insert(at, any);
        self.types.depth.update(|depth| depth + 1);
        let ty =
            if self.types.depth.get() > MAX_DEPTH { any } else { self.evaluate(at).unwrap_or(any) };
        self.types.depth.update(|depth| depth - 1);
        self.types.written.borrow_mut().insert(at, ty);
        ty
    }

    /// The same inside a generic alias, where it depends on the arguments.
    fn generic_type(&self, at: At) -> TypeId {
        let argument = match self.program.expr(at) {
            Expr::Name { name, .. } => self
                .types
                .arguments
                .borrow()
                .iter()
                .find(|(own, _)| own == name)
                .map(|found| found.1),
            _ => None,
        };
        argument.or_else(|| self.evaluate(at)).unwrap_or_else(|| self.intern(Type::Any))
    }

    /// Evaluates an alias with nothing but these in place of its parameters.
    fn alias_type(&self, alias: At, arguments: Vec<TypeId>) -> TypeId {
        let names = match self.program.module(alias).mark(alias.id) {
            Some(Mark::Generic(names)) => &names[..],
            _ => &[],
        };
        let inner: Vec<_> = names.iter().cloned().zip(arguments).collect();
        // Nothing is cached in there, and aliases may use each other many times over.
        let generics = self.types.open_generics.get() + usize::from(!inner.is_empty());
        let inner = if generics > MAX_GENERICS { Vec::new() } else { inner };
        let (outer, before) =
            (self.types.arguments.replace(inner), self.types.open_generics.replace(generics));
        let ty = self.written_type(alias);
        self.types.arguments.replace(outer);
        self.types.open_generics.set(before);
        ty
    }

    fn evaluate(&self, at: At) -> Option<TypeId> {
        let each = |flow: &Self, ids: &[ExprId]| {
            ids.iter().map(|&id| flow.written_type(at.with(id))).collect()
        };
        let ty = match self.program.expr(at) {
            Expr::Literal(Literal::Null | Literal::Undefined) => Type::Absent,
            Expr::Literal(_) => Type::Scalar(self.scalar_of(Kind::Literal(at).into())?),
            Expr::Operation { operator: Operator::Gives(scalar), .. } => Type::Scalar(*scalar),
            Expr::Operation { operator: Operator::Union, operands } => {
                Type::Union(each(self, operands))
            }
            Expr::Operation { operands, .. } if operands.len() == 1 => {
                return Some(self.written_type(at.with(operands[0])));
            }
            Expr::Operation { operands, .. } => Type::Merged(each(self, operands)),
            Expr::Group(inner) | Expr::Alias(inner) => {
                return Some(self.written_type(at.with(*inner)));
            }
            Expr::List(items) if items.len() == 1 => {
                Type::List(self.written_type(at.with(items[0])))
            }
            Expr::List(_) => Type::List(self.intern(Type::Any)),
            Expr::Record(_) => Type::Fields(at),
            Expr::Opaque(parameters)
                if self.program.module(at).mark(at.id) == Some(&Mark::Signature) =>
            {
                Type::Callable(
                    parameters.iter().map(|&id| self.parameter_type(at.with(id))).collect(),
                )
            }
            Expr::Access { base, key, form: AccessForm::Index, .. } => {
                return self.applied(at.with(*base), at.with(*key));
            }
            _ => return self.named_type(at),
        };
        Some(self.intern(ty))
    }

    /// A callback can read nothing from an `unknown` or a `pulumi.Resource`, and from a type
    /// parameter only what its own caller knows to be there.
    fn parameter_type(&self, at: At) -> TypeId {
        let ty = self.written_type(at);
        let is_sealed = |value: &Value| match self.segments(*value) {
            Some(["pulumi", class]) => class.ends_with("Resource"),
            Some([name]) => {
                matches!(self.program.expr(at), Expr::Name { binds, .. } if binds.is_empty())
                    && *name != "any"
            }
            _ => false,
        };
        if *self.ty(ty) == Type::Any && self.values(at).iter().any(is_sealed) {
            return self.intern(Type::Sealed);
        }
        ty
    }

    fn named_type(&self, at: At) -> Option<TypeId> {
        let mut found = Vec::new();
        for value in self.values(at) {
            found.extend(match value.kind {
                Kind::Alias(alias) => Some(self.alias_type(alias, Vec::new())),
                Kind::Class(class) => Some(self.intern(Type::Instance(class))),
                Kind::Named(path) => self.library_type(path).map(|ty| self.intern(ty)),
                _ => None,
            });
        }
        match (found.as_slice(), self.program.expr(at)) {
            // A variable that holds a type, as Python's aliases do.
            ([], Expr::Name { binds, .. }) if binds.len() == 1 => Some(
                self.alias_type(at.with(self.program.module(at).unbound(binds[0])), Vec::new()),
            ),
            ([], _) => None,
            (&[only], _) => Some(only),
            _ => Some(self.intern(Type::Merged(found))),
        }
    }

    fn library_type(&self, path: PathId) -> Option<Type> {
        let any = self.intern(Type::Any);
        Some(match (self.path(path).intrinsic, self.symbol(path).map(|symbol| &symbol.kind)) {
            (Some(Intrinsic::Scalar(scalar)), _) => Type::Scalar(scalar),
            (Some(Intrinsic::Class), _) => Type::Library(self.path(path).instance?),
            (Some(Intrinsic::Type(TypeOperator::List, _)), _) => Type::List(any),
            (_, Some(SymbolKind::Resource { outputs, .. })) => Type::Resource(*outputs),
            (_, Some(&SymbolKind::Type(record))) => {
                Type::Sdk(Shift::Record(record), self.record(record).side)
            }
            _ => return None,
        })
    }

    /// `base<arguments>`, `base[arguments]` or `base["property"]`.
    fn applied(&self, base: At, key: At) -> Option<TypeId> {
        let arguments = match self.program.expr(key) {
            Expr::List(items) => items.iter().map(|&id| key.with(id)).collect(),
            _ => vec![key],
        };
        let Some(Intrinsic::Type(operator, _)) = self.intrinsic_of(base) else {
            if let (&[Value { kind: Kind::Alias(alias), .. }], Expr::List(_)) =
                (self.values(base), self.program.expr(key))
            {
                let types = arguments.iter().map(|&argument| self.written_type(argument));
                return Some(self.alias_type(alias, types.collect()));
            }
            let base = self.written_type(base);
            return match self.program.word(key) {
                Some(name) => self.member_type(base, MemberKey::Named(name)),
                None => Some(base),
            };
        };
        let types: Vec<_> = arguments.iter().map(|&argument| self.written_type(argument)).collect();
        let (first, last) = (*types.first()?, *types.last()?);
        let ty = match operator {
            TypeOperator::List if types.iter().all(|&ty| ty == first) => Type::List(first),
            TypeOperator::List => Type::List(self.intern(Type::Any)),
            TypeOperator::Map => Type::Map(last),
            TypeOperator::Input => {
                Type::Union(vec![first, self.intern(Type::Deferred(Timing::Output, first))])
            }
            TypeOperator::Output => Type::Deferred(Timing::Output, first),
            TypeOperator::Promise => Type::Deferred(Timing::Promise, first),
            TypeOperator::Optional => return Some(self.optional(first)),
            TypeOperator::Union => Type::Union(types),
            TypeOperator::Same => return Some(first),
            TypeOperator::Partial => Type::Partial(first),
            TypeOperator::Callable => {
                let Expr::List(parameters) = self.program.expr(arguments[0]) else { return None };
                Type::Callable(
                    parameters.iter().map(|&id| self.parameter_type(key.with(id))).collect(),
                )
            }
            TypeOperator::Pick | TypeOperator::Omit => {
                let mut names = Vec::new();
                self.literal_names(*arguments.get(1)?, &mut names, 0);
                Type::Selected { of: first, names, keep: operator == TypeOperator::Pick }
            }
        };
        Some(self.intern(ty))
    }

    fn literal_names(&self, at: At, names: &mut Vec<String>, aliases_followed: usize) {
        let expr = self.program.expr(at);
        names.extend(self.program.word(at).map(str::to_owned));
        expr.each_part(|part| self.literal_names(at.with(part), names, aliases_followed));
        for value in self.values(at).iter().filter(|_| aliases_followed < 4) {
            if let (Kind::Alias(alias), Expr::Name { .. }) = (value.kind, expr) {
                self.literal_names(alias, names, aliases_followed + 1);
            }
        }
    }
}
