//! Turns TypeScript members and types into fields.

use super::Npm;
use super::scan::{self, DeclaredMember};
use crate::api::{Field, Name, Scalar, Side, Ty};
use crate::sdk::punctuation::{DEEPEST_TYPE, split_outside};

/// Where types are written.
#[derive(Clone, Copy)]
pub struct NpmScope<'a> {
    pub npm: &'a Npm,
    /// A hand-written file, whose types may be its own or imported. Generated ones are qualified.
    pub file: Option<&'a str>,
}

impl NpmScope<'_> {
    /// The properties in the body of a class or an interface. `None` if one is unreadable.
    pub(super) fn fields(&self, body: &str) -> Option<Vec<Field>> {
        let members = scan::members(body)?;
        members
            .iter()
            .filter(|member| !member.is_plumbing())
            .map(|member| self.field(member))
            .collect()
    }

    pub(super) fn field(&self, member: &DeclaredMember) -> Option<Field> {
        let property = member.property()?;
        let (ty, may_be_undefined) = self.ty(property.ty, 0);
        Some(Field {
            name: Name::from_camel(&property.name),
            ty,
            required: !property.is_optional && !may_be_undefined,
            may_resolve_to_nothing: property.ty.contains("Input<")
                && property.ty.ends_with("| undefined>"),
            description: member.doc.description(),
            deprecation: member.doc.deprecation(),
            ..Field::default()
        })
    }

    /// A type, and whether it admits `undefined`.
    pub(super) fn ty(&self, text: &str, depth: usize) -> (Ty, bool) {
        if depth > DEEPEST_TYPE {
            return (Ty::Unknown, false);
        }
        let mut may_be_undefined = false;
        let ty = Ty::union(split_outside(text, b'|').filter_map(|member| {
            if matches!(member, "undefined" | "null") {
                may_be_undefined = true;
                return None;
            }
            let (ty, inner) = self.union_member(member, depth + 1);
            may_be_undefined |= inner;
            Some(ty)
        }));
        (ty, may_be_undefined)
    }

    fn union_member(&self, text: &str, depth: usize) -> (Ty, bool) {
        let between = |open: &str, close: &str| text.strip_prefix(open)?.strip_suffix(close);
        if let Some(element) = text.strip_suffix("[]") {
            return (Ty::List(Box::new(self.ty(element, depth).0)), false);
        }
        if let Some(element) = between("Array<", ">") {
            return (Ty::List(Box::new(self.ty(element, depth).0)), false);
        }
        let wrappers = [("pulumi.Input<", ">"), ("pulumi.Output<", ">"), ("(", ")")];
        if let Some(inner) = wrappers.iter().find_map(|(open, close)| between(open, close)) {
            return self.ty(inner, depth);
        }
        let value = between("{", "}")
            .and_then(|body| body.trim_ascii().strip_prefix('[')?.split_once("]:"))
            .map(|(_, value)| value.trim_end_matches(';'));
        match value.or_else(|| between("Record<string,", ">")) {
            Some(value) => (Ty::Map(Box::new(self.ty(value, depth).0)), false),
            None => (self.named(text, depth), false),
        }
    }

    fn named(&self, text: &str, depth: usize) -> Ty {
        match text {
            "any" => Ty::Any,
            "string" => Ty::Scalar(Scalar::String),
            "number" => Ty::Scalar(Scalar::Number),
            "boolean" | "true" | "false" => Ty::Scalar(Scalar::Boolean),
            _ if text.starts_with(['"', '\'']) => Ty::Scalar(Scalar::String),
            _ if text.starts_with(|first: char| first.is_ascii_digit()) => {
                Ty::Scalar(Scalar::Number)
            }
            _ => match text.split_once('.') {
                Some(("inputs", name)) => Ty::Object(self.input_path(name).to_owned()),
                Some(("outputs", path)) => Ty::Object(path.to_owned()),
                Some(("enums", path)) => Ty::Enum(path.to_owned()),
                _ => self
                    .file
                    .and_then(|file| self.npm.own_type(file, text, depth))
                    .unwrap_or(Ty::Unknown),
            },
        }
    }

    /// Drops the generator's `Args`. Bridged providers add none, and there a property called `args`
    /// gives a type whose own name ends so; its twin among the outputs shows that.
    fn input_path<'a>(&self, name: &'a str) -> &'a str {
        let is_own = || {
            self.npm.has_interface(Side::Output, name)
                && !self.npm.has_interface(Side::Input, &format!("{name}Args"))
        };
        name.strip_suffix("Args").filter(|_| !is_own()).unwrap_or(name)
    }
}
