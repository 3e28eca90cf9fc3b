//! Turns Python annotations into types.

use super::{PythonSdk, module_name};
use crate::api::path::{join, split};
use crate::api::{Scalar, Ty};
use crate::sdk::punctuation::{DEEPEST_TYPE, split_outside};

/// The module in which annotations are written.
#[derive(Clone, Copy)]
pub struct PythonScope<'a> {
    pub python: &'a PythonSdk,
    pub module: &'a str,
}

/// How many times `Optional` wraps the type, looking through `Input` and `Output`.
pub fn optionals(annotation: &str) -> usize {
    let wrappers = annotation.split('[').map(str::trim_ascii);
    let outer = wrappers.take_while(|name| is_transparent(name));
    outer.filter(|name| *name == "Optional").count()
}

fn is_transparent(name: &str) -> bool {
    matches!(name, "Optional" | "pulumi.Input" | "pulumi.Output" | "pulumi.InputType")
}

impl PythonScope<'_> {
    pub fn ty(self, annotation: &str) -> Ty {
        self.nested(annotation, 0)
    }

    fn nested(self, text: &str, depth: usize) -> Ty {
        let text = text.trim_ascii();
        let generic = text.strip_suffix(']').and_then(|text| text.split_once('['));
        let Some((name, inside)) = generic.filter(|_| depth < DEEPEST_TYPE) else {
            return self.named(text);
        };
        let inner = |text| self.nested(text, depth + 1);
        match name {
            _ if is_transparent(name) => inner(inside),
            "Sequence" | "List" => Ty::List(Box::new(inner(inside))),
            "Mapping" | "Dict" => {
                Ty::Map(Box::new(inside.split_once(',').map_or(Ty::Unknown, |pair| inner(pair.1))))
            }
            "Union" => {
                // Each class of input comes with a TypedDict of the same fields.
                let is_twin = |member: &str| {
                    member
                        .strip_suffix("Dict'")
                        .is_some_and(|class| inside.contains(&format!("{class}'")))
                };
                Ty::union(split_outside(inside, b',').filter(|member| !is_twin(member)).map(inner))
            }
            _ => Ty::Unknown,
        }
    }

    fn named(self, text: &str) -> Ty {
        match text.trim_start_matches('_').trim_start_matches("builtins.") {
            "str" => Ty::Scalar(Scalar::String),
            "int" => Ty::Scalar(Scalar::Integer),
            "float" => Ty::Scalar(Scalar::Number),
            "bool" => Ty::Scalar(Scalar::Boolean),
            "Any" => Ty::Any,
            // The oldest SDKs say no more. Their `dict` may be a map or an object, so is unknown.
            "list" => Ty::List(Box::new(Ty::Unknown)),
            _ if text.starts_with(['\'', '"']) => {
                self.reference(text.trim_matches(['\'', '"'])).unwrap_or(Ty::Unknown)
            }
            _ => Ty::Unknown,
        }
    }

    /// `FooArgs`, `outputs.Foo`, `_meta.v1.outputs.Foo`, `_root_inputs.FooArgs` or an enum's name.
    fn reference(self, text: &str) -> Option<Ty> {
        let (qualifier, name) = split(text);
        let is_output = split(qualifier).1 == "outputs" || qualifier == "_root_outputs";
        let module = match qualifier.trim_end_matches(".outputs") {
            "" | "outputs" => self.module.to_owned(),
            "_root_inputs" | "_root_outputs" | "_root_enums" => String::new(),
            other => {
                let folders = other.strip_prefix('_').unwrap_or(other).split('.');
                folders.map(module_name).collect::<Vec<_>>().join(".")
            }
        };
        // Another package's types are written in full: `pulumi_aws.ec2.Foo`.
        let is_imported = qualifier.starts_with('_') || module == self.module;
        if !is_imported && !self.python.files.has(&self.python.file(&module, "__init__.py")) {
            return None;
        }
        let declared_in = |file| self.python.classes(&module, file).is_ok_and(|all| all.has(name));
        if is_output {
            // Bridged providers add `Result` to the types that only functions return.
            let plain = name.strip_suffix("Result").filter(|_| name.starts_with("Get"));
            Some(Ty::Object(join(&module, plain.unwrap_or(name))))
        } else if let Some(plain) = name.strip_suffix("Args") {
            Some(Ty::Object(join(&module, plain)))
        } else if declared_in("_enums.py") {
            Some(Ty::Enum(join(&module, name)))
        } else {
            declared_in("_inputs.py").then(|| Ty::Object(join(&module, name)))
        }
    }
}
