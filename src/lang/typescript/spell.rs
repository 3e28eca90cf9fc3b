//! Writing actions as TypeScript or JavaScript.

use super::RUNTIME;
use super::statements::{declare_setting, extract, import_namespace, qualify, reimport};
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Module};
use crate::lang::phrase::{
    self, Code, PARAMETER, Phrases, Writer, call_at_once, compose, imported_as, quote,
};
use crate::lang::restructure::{Punctuation, gap_after};
use crate::lang::{Action, Op, Overridden, Spelled};
use crate::template;
use crate::text::{Edit, Layer, Template};

const PUNCTUATION: Punctuation = Punctuation {
    absent: "undefined",
    booleans: ["false", "true"],
    quoted_keys: false,
    padding: " ",
    lines_end_statements: false,
};

pub fn spell(module: &Module, action: &Action) -> Spelled {
    match action {
        // A literal there would be a read-only tuple, which no input takes.
        Action::Adapt { value, op: Op::Wrap, layer } if is_under_as_const(module, *value) => {
            let edit = Edit::new(
                module.span(*value),
                *layer,
                template!["Array.of(", module.span(*value), ")"],
            );
            Ok([edit].into_iter().chain(phrase::unshortened(module, *value)).collect())
        }
        Action::Adapt { value, op, layer } => phrase::adapt(&Script, module, *value, op, *layer),
        Action::Extract { access, key, op } => extract(module, *access, key, op).ok_or(
            "It is read by a pattern that cannot be split. Read it in a statement of its own."
                .into(),
        ),
        Action::Override { record, changes } => overridden(module, *record, changes),
        Action::Qualify { reference, path } => qualify(module, *reference, path),
        Action::Reimport { access, path, local, seat } => {
            reimport(module, *access, path, local, *seat)
        }
        _ => PUNCTUATION.spell(module, action),
    }
}

fn is_under_as_const(module: &Module, value: ExprId) -> bool {
    let is_literal = |&outer: &ExprId| {
        matches!(
            module.expr(outer),
            Expr::Entry { .. } | Expr::Record(_) | Expr::List(_) | Expr::Group(_)
        )
    };
    let mut literals = module.ancestors(value).take_while(is_literal);
    literals.any(|outer| {
        matches!(module.expr(outer), Expr::Group(_)) && module.text(outer).ends_with(b"const")
    })
}

/// A callback on an `any` has no type for its parameter, which a strict compiler refuses.
fn is_declared_any(module: &Module, id: ExprId, depth: usize) -> bool {
    let is_any = |annotation: ExprId| {
        module.text(annotation).starts_with(b"any") || module.text(annotation).ends_with(b" any>")
    };
    depth < 8
        && match module.expr(id) {
            Expr::Annotated { annotation, .. }
            | Expr::Bind { annotation: Some(annotation), .. } => is_any(*annotation),
            Expr::Access { base: inner, .. }
            | Expr::Group(inner)
            | Expr::Element(inner)
            | Expr::Bind { value: inner, .. } => is_declared_any(module, *inner, depth + 1),
            Expr::Name { binds, .. } => {
                binds.iter().any(|&bind| is_declared_any(module, bind, depth + 1))
            }
            _ => false,
        }
}

pub(super) struct Script;

impl Phrases for Script {
    fn lambda(&self, writer: &Writer, body: Code) -> Template {
        if writer.module.checks_absence && is_declared_any(writer.module, writer.site, 0) {
            return template!["(", PARAMETER, ": any) => ", body.template];
        }
        let model = writer.module.first_callback().map(|callback| writer.module.text(callback));
        match model.is_some_and(|text| {
            text.first().is_some_and(u8::is_ascii_alphabetic)
                && !text.starts_with(b"async")
                && !text.starts_with(b"function")
        }) {
            true => template![PARAMETER, " => ", body.template],
            false => template!["(", PARAMETER, ") => ", body.template],
        }
    }

    fn guarded(
        &self,
        writer: &mut Writer,
        value: Code,
        null: bool,
        op: &Op,
    ) -> Result<Code, String> {
        if let Op::Member(name) = op {
            return Ok(Code::tight(template![value.enclosed(), "?.", name.as_str()]));
        }
        if !value.repeatable
            && let Some(name) = declare_setting(writer, &value)
        {
            return self.guarded(writer, Code::name(&name), null, op);
        }
        if !value.repeatable {
            let body = self.guarded(writer, Code::name(PARAMETER), null, op)?;
            return Ok(call_at_once(self, writer, body, &value));
        }
        let test = if null { " == null ? " } else { " === undefined ? " };
        // An Output of `any` must stay one: no input takes an Output that may be undefined.
        let absent =
            if null && writer.resolved { value.template.clone() } else { "undefined".into() };
        let absent = writer.fallback.clone().unwrap_or(absent);
        let present = compose(self, writer, op, value.clone())?;
        Ok(Code::loose(template![value.template, test, absent, " : ", present.template]))
    }

    fn first(&self, _: &mut Writer, list: Code, optional: bool, _maybe_empty: bool) -> Code {
        Code::tight(template![list.enclosed(), if optional { "?.[0]" } else { "[0]" }])
    }

    fn convert(&self, writer: &Writer, value: Code, from: Scalar, to: Scalar) -> Code {
        let function = match (from, to) {
            (Scalar::String, Scalar::Boolean) => {
                let truth = format!(" === {0}true{0}", quote(writer.module));
                return Code::loose(template![value.enclosed(), truth]);
            }
            (_, Scalar::String) => "String(",
            (_, Scalar::Boolean) => "Boolean(",
            (_, Scalar::Integer | Scalar::Number) => "Number(",
        };
        Code::tight(template![function, value.template, ")"])
    }

    fn each(&self, writer: &Writer, list: Code, body: Code) -> Code {
        Code::tight(template![list.enclosed(), ".map(", self.lambda(writer, body), ")"])
    }

    fn output(&self, writer: &mut Writer, value: Code) -> Result<Code, String> {
        let module = writer.module;
        let function = match (
            imported_as(module, RUNTIME, Some("output")),
            imported_as(module, RUNTIME, None),
        ) {
            (Some(function), _) => function.to_owned(),
            (None, Some(namespace)) => format!("{namespace}.output"),
            (None, None) => format!("{}.output", import_namespace(writer, RUNTIME, "pulumi")),
        };
        Ok(Code::tight(template![function, "(", value.template, ")"]))
    }

    fn plain(
        &self,
        writer: &mut Writer,
        list: Code,
        element: Scalar,
        deferred: bool,
        optional: bool,
    ) -> Code {
        if !writer.module.checks_absence {
            return list;
        }
        let element = match element {
            Scalar::String => "string",
            Scalar::Integer | Scalar::Number => "number",
            Scalar::Boolean => "boolean",
        };
        let element = match (deferred, imported_as(writer.module, RUNTIME, None)) {
            (false, _) => element.to_owned(),
            (true, Some(runtime)) => format!("{runtime}.Input<{element}>"),
            (true, None) => {
                format!("{}.Input<{element}>", import_namespace(writer, RUNTIME, "pulumi"))
            }
        };
        let absent = if optional { " | undefined" } else { "" };
        Code::loose(template![list.template, format!(" as {element}[]{absent}")])
    }
}

fn overridden(module: &Module, record: ExprId, changes: &[Overridden]) -> Spelled {
    let mut writer = Writer::new(module, record);
    let is_simple =
        module.is_repeatable(record) && changes.iter().all(|c| c.alone && c.from == c.to);
    let spread = module.parent(record).filter(|&id| matches!(module.expr(id), Expr::Spread(_)));
    let gap = spread.filter(|_| is_simple).map_or(", ".into(), |spread| gap_after(module, spread));
    let mut entries = Template::default();
    for change in changes {
        let value = match is_simple {
            true => {
                let dot = if change.optional && change.base_optional { "?." } else { "." };
                let member = template![module.span(record), dot, change.from.as_str()];
                Code { template: member, tight: true, repeatable: true }
            }
            false => Code::name(&change.from),
        };
        let value = match &change.op {
            Some(op) => compose(&Script, &mut writer, op, value)?,
            None => value,
        };
        entries = template![entries, gap.as_str(), format!("{}: ", change.to), value.template];
    }
    let span = module.span(record);
    let template = match (is_simple, spread) {
        (true, Some(_)) => template![span, entries],
        (true, None) => template!["{ ...", span, entries, " }"],
        (false, _) => {
            let taken: Vec<_> = changes.iter().map(|change| change.from.as_str()).collect();
            let head = format!("(({{ {}, ...rest }}) => ({{ ...rest", taken.join(", "));
            let fallback =
                if changes.iter().any(|change| change.base_optional) { " ?? {}" } else { "" };
            template![head, entries, " }))(", span, fallback, ")"]
        }
    };
    let mut edits = writer.finish(Edit::new(span, Layer::Reshape, template));
    edits.extend(phrase::unshortened(module, record));
    Ok(edits)
}
