//! Naming a class in a file, and importing it if need be.

use crate::api::Side;
use crate::api::path::{join, split};
use crate::ir::{AccessForm, Expr, ExprId, Module};
use crate::lang::imports::remove;
use crate::lang::nominal::edits::add_import;
use crate::lang::nominal::jvm;
use crate::lang::writer::Writer;
use crate::text::Edit;

/// What to write for a class, or a member of one, by its full name.
pub fn name(writer: &mut Writer, full: &str) -> String {
    let module = writer.module;
    let package = jvm::package_of(full);
    let short = &full[package.len() + 1..];
    let class = short.split('.').next().unwrap_or(short);
    let is_whole = |&all: &ExprId| module.specifier(all) == Some(package);
    if is_imported(module, &format!("{package}.{class}"))
        || (module.wildcards.iter().any(is_whole) && !module.binds(class))
    {
        return short.to_owned();
    } else if module.mentions(class) {
        return full.to_owned();
    }
    writer.edits.push(add_import(module, &format!("import {package}.{class};")));
    short.to_owned()
}

/// The same for one of the SDK's types, which is in this folder of its module.
pub fn sdk_type(writer: &mut Writer, path: &str, folder: &str, suffix: &str) -> String {
    let (module, class) = split(path);
    let package = jvm::package(writer.migration.new_package());
    let steps = [&package, module, folder].into_iter().filter(|step| !step.is_empty());
    name(writer, &format!("{}.{class}{suffix}", Vec::from_iter(steps).join(".")))
}

fn is_imported(module: &Module, full: &str) -> bool {
    let is_it = |(access, _): (ExprId, _)| {
        matches!(module.expr(access), Expr::Access { form: AccessForm::Import, .. })
            && module.text(access) == full.as_bytes()
    };
    module.imports().iter().filter_map(|&import| module.access_on(import)).any(is_it)
}

/// Java cannot import a class under another name. Where the new one is taken, each use is
/// qualified.
pub fn reimport(module: &Module, access: ExprId, path: &[String], local: &str) -> Vec<Edit> {
    let (full, name) = (path.join("."), &path[path.len() - 1]);
    let is_there = is_imported(module, &full);
    if !is_there && (local == name || local == "Builder") {
        return vec![Edit::replace(module.span(access), full)];
    }
    let uses = module
        .parent(access)
        .filter(|_| local != name)
        .map_or(&[][..], |bind| module.uses_of(bind));
    let uses = uses
        .iter()
        .map(|&id| Edit::replace(module.span(id), if is_there { name } else { &full }.as_str()));
    uses.chain([remove(module, access, &[access])]).collect()
}

/// Imports the class that an edited setter builds, if the file lacks it, as Pulumi's examples do.
pub fn supply_missing(writer: &mut Writer) -> Option<()> {
    let (module, entry) = (writer.module, writer.module.parent(writer.site)?);
    let class_of = |builder: ExprId| match module.expr(builder) {
        Expr::Annotated { annotation, .. } => match module.expr(*annotation) {
            Expr::Name { name, binds } => Some((name, binds)),
            _ => None,
        },
        _ => None,
    };
    let (class, binds) = class_of(module.value_of(entry)?)?;
    let outer = *class_of(module.parent(module.parent(entry)?)?)?.1.first()?;
    let package =
        jvm::package_of(str::from_utf8(module.text(outer)).ok()?).trim_end_matches(".inputs");
    let below = package
        .strip_prefix(&jvm::package(writer.migration.new_package()))?
        .trim_start_matches('.');
    let is_seen =
        !binds.is_empty() || module.wildcards.iter().any(|&all| !module.span(all).is_empty());
    if !is_seen
        && writer
            .migration
            .new_api()?
            .object(&join(below, class.strip_suffix("Args")?), Side::Input)
            .ok()?
            .is_some()
    {
        writer.edits.push(add_import(module, &format!("import {package}.inputs.{class};")));
    }
    Some(())
}
