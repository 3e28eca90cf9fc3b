//! Writing actions as Python.

use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Module, Operator};
use crate::lang::phrase::{
    self, Code, PARAMETER, Phrases, Writer, call_at_once, compose, imported_as, quote,
};
use crate::lang::restructure::{self, Punctuation};
use crate::lang::{Action, Op, Overridden, Seat, Spelled};
use crate::template;
use crate::text::{Edit, Layer, Template};

const PUNCTUATION: Punctuation = Punctuation {
    absent: "None",
    booleans: ["False", "True"],
    quoted_keys: true,
    padding: "",
    lines_end_statements: true,
};

pub fn spell(module: &Module, action: &Action) -> Spelled {
    match action {
        Action::Adapt { value, op, layer } => phrase::adapt(&Snake, module, *value, op, *layer),
        Action::Override { record, changes } => overridden(module, *record, changes),
        Action::Qualify { reference, path } => {
            let mut writer = Writer::new(module, *reference);
            let text = qualified(&mut writer, path)?;
            Ok(writer.finish(Edit::replace(module.span(*reference), text)))
        }
        Action::Reimport { access, path, local, seat } => {
            Ok(reimport(module, *access, path, local, *seat))
        }
        _ => PUNCTUATION.spell(module, action),
    }
}

struct Snake;

impl Snake {
    /// `then if value <test> else None`, evaluating the value once.
    fn unless(
        &self,
        writer: &mut Writer,
        value: Code,
        test: &str,
        then: &dyn Fn(&mut Writer, Code) -> Result<Code, String>,
    ) -> Result<Code, String> {
        let (tested, used) = match spare_name(writer) {
            _ if value.repeatable => (value.template.clone(), value),
            Some(name) => {
                (template![format!("({name} := "), value.template, ")"], Code::name(name))
            }
            None => {
                let body = self.unless(writer, Code::name(PARAMETER), test, then)?;
                return Ok(call_at_once(self, writer, body, &value));
            }
        };
        let absent = writer.fallback.clone().unwrap_or("None".into());
        Ok(Code::loose(template![
            then(writer, used)?.template,
            " if ",
            tested,
            test,
            " else ",
            absent
        ]))
    }
}

/// A name for `:=`, where that is allowed and binds a local.
fn spare_name(writer: &Writer) -> Option<&'static str> {
    let module = writer.module;
    let mut around = module.ancestors(writer.site).map(|id| module.expr(id));
    let barrier = around.find(|expr| match expr {
        Expr::Operation { operator, .. } => *operator == Operator::Gives(Scalar::String),
        _ => matches!(expr, Expr::Comprehension { .. } | Expr::Class(_) | Expr::Function(_)),
    });
    let names = ["value", "given", "given_value"].into_iter();
    names
        .filter(|_| matches!(barrier, None | Some(Expr::Function(_))))
        .find(|name| !module.mentions(name))
}

impl Phrases for Snake {
    fn lambda(&self, _: &Writer, body: Code) -> Template {
        template!["lambda ", PARAMETER, ": ", body.template]
    }

    fn guarded(
        &self,
        writer: &mut Writer,
        value: Code,
        _null: bool,
        op: &Op,
    ) -> Result<Code, String> {
        self.unless(writer, value, " is not None", &|writer, value| {
            compose(self, writer, op, value).map(|code| Code::tight(code.enclosed()))
        })
    }

    fn first(&self, writer: &mut Writer, list: Code, optional: bool, maybe_empty: bool) -> Code {
        let first = |list: Code| Code::tight(template![list.enclosed(), "[0]"]);
        if !(optional || maybe_empty) {
            return first(list);
        }
        self.unless(writer, list, "", &|_, list| Ok(first(list))).expect("indexing cannot fail")
    }

    fn convert(&self, writer: &Writer, value: Code, from: Scalar, to: Scalar) -> Code {
        let (function, after) = match (from, to) {
            (Scalar::String, Scalar::Boolean) => {
                return Code::loose(template![
                    value.enclosed(),
                    format!(" == {0}true{0}", quote(writer.module))
                ]);
            }
            (Scalar::Boolean, Scalar::String) => ("str(", ").lower()"),
            (_, Scalar::String) => ("str(", ")"),
            (_, Scalar::Integer) => ("int(", ")"),
            (_, Scalar::Number) => ("float(", ")"),
            (_, Scalar::Boolean) => ("bool(", ")"),
        };
        Code::tight(template![function, value.template, after])
    }

    fn each(&self, _: &Writer, list: Code, body: Code) -> Code {
        Code::tight(template!["[", body.template, " for ", PARAMETER, " in ", list.enclosed(), "]"])
    }

    fn output(&self, writer: &mut Writer, value: Code) -> Result<Code, String> {
        let class = match imported_as(writer.module, "pulumi", Some("Output")) {
            Some(class) => class.to_owned(),
            None => format!("{}.Output", package_name(writer, "pulumi")?),
        };
        Ok(Code::tight(template![class, ".from_input(", value.template, ")"]))
    }
}

/// A reference to a path. A file that has not imported the package imports just the module.
fn qualified(writer: &mut Writer, path: &[String]) -> Result<String, String> {
    let (package, below) = (&path[0], path[1..].join("."));
    if let [_, first, _, ..] = path
        && imported_as(writer.module, package, None).is_none()
        && !writer.module.mentions(first)
    {
        writer.import(&format!("from {package} import {first}"));
        return Ok(below);
    }
    Ok(format!("{}.{below}", package_name(writer, package)?))
}

/// What the file calls a package, which it is made to import if need be.
fn package_name(writer: &mut Writer, package: &str) -> Result<String, String> {
    if let Some(name) = imported_as(writer.module, package, None) {
        return Ok(name.to_owned());
    }
    if writer.module.mentions(package) {
        return Err(format!("The fix needs to import `{package}`, and that name is taken."));
    }
    writer.import(&format!("import {package}"));
    Ok(package.to_owned())
}

fn overridden(module: &Module, record: ExprId, changes: &[Overridden]) -> Spelled {
    let mut writer = Writer::new(module, record);
    let quote = quote(module);
    let is_simple =
        module.is_repeatable(record) && changes.iter().all(|c| c.from == c.to && !c.base_optional);
    let (mut entries, mut parameters) = (Template::default(), String::new());
    for change in changes {
        let value = match is_simple {
            true => {
                let key = format!("{quote}{}{quote}", change.from);
                let access =
                    if change.optional { format!(".get({key})") } else { format!("[{key}]") };
                Code {
                    repeatable: !change.optional,
                    ..Code::tight(template![module.span(record), access])
                }
            }
            false => Code::name(&change.from),
        };
        let value = match &change.op {
            Some(op) => compose(&Snake, &mut writer, op, value)?,
            None => value,
        };
        parameters += &format!("{}=None, ", change.from);
        entries =
            template![entries, ", ", PUNCTUATION.record_key(module, &change.to), value.template];
    }
    let span = module.span(record);
    let template = match is_simple {
        true => template!["{**", span, entries, "}"],
        false => {
            let value = Code::of(module, record).enclosed();
            let value = match changes.iter().any(|change| change.base_optional) {
                true => template!["(", value, " or {})"],
                false => value,
            };
            template![format!("(lambda {parameters}**rest: {{**rest"), entries, "})(**", value, ")"]
        }
    };
    Ok(writer.finish(Edit::new(span, Layer::Reshape, template)))
}

fn reimport(
    module: &Module,
    access: ExprId,
    path: &[String],
    local: &str,
    seat: Seat,
) -> Vec<Edit> {
    let Expr::Access { base, .. } = module.expr(access) else {
        return vec![Edit::replace(module.span(access), path.join("."))];
    };
    let (name, packages) = path.split_last().expect("a path has a name");
    let item = if name == local { name.clone() } else { format!("{name} as {local}") };
    let (span, from) = (module.span(access), packages.join("."));
    match seat {
        Seat::Kept if module.specifier(*base) == Some(&from) => vec![Edit::replace(span, item)],
        Seat::Kept => vec![Edit::replace(span, item), Edit::replace(module.span(*base), from)],
        Seat::Vacated { follows_kept } => vec![
            restructure::removal_among_others(module, span, follows_kept),
            phrase::import_edit(module, &format!("from {from} import {item}")),
        ],
    }
}
