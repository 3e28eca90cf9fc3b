//! A copy of an object that must stay as it is, with some of its properties changed.

use super::spell::Script;
use super::statements::{declare, variable};
use crate::ir::Expr;
use crate::lang::Overridden;
use crate::lang::compose::{NEEDS_VARIABLE, compose};
use crate::lang::phrase::{PARAMETER, Phrases};
use crate::lang::writer::{Code, Phrase, Writer};
use crate::template;
use crate::text::Template;

/// If `optional`, there may be no object, and then there is no copy.
pub fn copy(writer: &mut Writer, record: Code, changes: &[Overridden], optional: bool) -> Phrase {
    let keeps_keys = changes.iter().all(|change| change.from == change.to);
    let record = match record.repeatable || !(keeps_keys || optional) {
        true => record,
        false => Script.hold(writer, &record).ok_or(NEEDS_VARIABLE)?,
    };
    let (rest, values) = if keeps_keys {
        let member = |change: &Overridden| Code {
            repeatable: true,
            ..Code::tight(template![record.enclosed(), ".", change.from.as_str()])
        };
        (record.enclosed(), changes.iter().map(member).collect())
    } else {
        taken_apart(writer, &record, changes, optional)?
    };

    let mut members = rest;
    let around = std::mem::replace(&mut writer.in_lambda, true);
    for (change, old) in changes.iter().zip(values) {
        let new = match &change.op {
            Some(op) => compose(&Script, writer, op, old.clone())?,
            None => old.clone(),
        };
        let entry = template![format!("{}: ", change.to), new.template];
        // An absent value must not replace what the new key has.
        members = match change.optional && change.contested {
            true => {
                template![members, ", ...(", old.template, " !== undefined && { ", entry, " })"]
            }
            false => template![members, ", ", entry],
        };
    }
    writer.in_lambda = around;
    if !around && !optional && joins_literal(writer, changes) {
        return Ok(Code::tight(members));
    }
    let copy = template!["{ ...", members, " }"];
    Ok(if optional {
        Code::loose(template![record.enclosed(), " && ", copy])
    } else {
        Code::tight(copy)
    })
}

/// Whether the site is spread into a literal, which can then take the new entries itself.
fn joins_literal(writer: &Writer, changes: &[Overridden]) -> bool {
    let module = writer.module;
    let spread =
        module.parent(writer.site).filter(|&id| matches!(module.expr(id), Expr::Spread(_)));
    let Some(Expr::Record(members)) = spread.and_then(|id| module.parent_expr(id)) else {
        return false;
    };
    let mut keys = members.iter().filter_map(|&member| module.word(module.key_of(member)?));
    !keys.any(|key| changes.iter().any(|change| change.to == key))
}

/// `const { old, ...rest } = record`, or the same as a callback's parameter. Gives the rest, and
/// the old values.
fn taken_apart(
    writer: &mut Writer,
    record: &Code,
    changes: &[Overridden],
    optional: bool,
) -> Result<(Template, Vec<Code>), String> {
    let is_parameter = writer.in_lambda && !optional && record.template == PARAMETER.into();
    let whole = match writer.module.expr(writer.module.bare(writer.site)) {
        Expr::Name { name, .. } if !is_parameter => format!("{name}Rest"),
        _ => "rest".into(),
    };
    let name =
        |wanted: &str| if is_parameter { wanted.to_owned() } else { variable(writer, wanted) };
    let (mut pattern, mut values) = (String::new(), Vec::new());
    for Overridden { from, .. } in changes {
        let local = name(from);
        pattern += &if local == *from { format!("{from}, ") } else { format!("{from}: {local}, ") };
        values.push(Code::name(&local));
    }
    let rest = name(&whole);
    let pattern = format!("{{ {pattern}...{rest} }}");
    if is_parameter {
        writer.pattern.set(Some(pattern));
    } else {
        let value =
            if optional { template![record.enclosed(), " ?? {}"] } else { record.template.clone() };
        declare(writer, &pattern, value).ok_or(NEEDS_VARIABLE)?;
    }
    Ok((rest.into(), values))
}
