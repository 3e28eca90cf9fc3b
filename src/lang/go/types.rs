//! The generator makes a family of Go types of each of a schema's: `Rule`, `RuleArgs`,
//! `RulePtrInput`, `RuleArrayOutput`. This reads such names, and writes them for a file.

use super::imports::{self, SdkPath};
use super::{CORE, symbols};
use crate::api::path::split;
use crate::api::{Scalar, Ty};
use crate::ir::Expr;
use crate::lang::Typed;
use crate::lang::nominal::edits::{check_number, declarations_around};
use crate::lang::writer::Writer;

const UNKNOWN_TYPE: &str = "The edit must name a Go type that is not known here. Make it by hand.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    List,
    Map,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carrying {
    Bare,
    Args,
    Input,
    Output,
}

pub struct Family<'a> {
    pub base: &'a str,
    /// Innermost first.
    pub layers: Vec<Container>,
    pub is_pointer: bool,
    pub carrying: Carrying,
}

impl<'a> Family<'a> {
    /// With as short a base as can be, though `ConfigMap` may be no map of `Config`.
    pub fn of(name: &'a str) -> Self {
        let endings =
            [("Args", Carrying::Args), ("Input", Carrying::Input), ("Output", Carrying::Output)];
        let ending =
            endings.into_iter().find_map(|(suffix, kind)| Some((name.strip_suffix(suffix)?, kind)));
        let (rest, carrying) = ending.unwrap_or((name, Carrying::Bare));
        let (is_pointer, mut base) =
            rest.strip_suffix("Ptr").map_or((false, rest), |base| (true, base));
        let mut layers = Vec::new();
        let suffixes = [("Array", Container::List), ("Map", Container::Map)];
        while let Some((rest, layer)) =
            suffixes.iter().find_map(|(suffix, layer)| Some((base.strip_suffix(suffix)?, *layer)))
        {
            if is_pointer || carrying == Carrying::Args {
                break;
            }
            layers.insert(0, layer);
            base = rest;
        }
        Self { base, layers, is_pointer, carrying }
    }

    /// For one of the core SDK's.
    pub fn scalar(&self) -> Option<Scalar> {
        Some(match self.base {
            "String" | "ID" | "URN" => Scalar::String,
            "Int" => Scalar::Integer,
            "Float64" => Scalar::Number,
            "Bool" => Scalar::Boolean,
            _ => return None,
        })
    }
}

/// Go has no unions. One of a string and its usual values is a string, and any other is anything.
pub fn simplified(ty: &Ty) -> Ty {
    let Ty::Union(members) = ty else {
        return match ty {
            Ty::List(item) => Ty::List(simplified(item).into()),
            Ty::Map(item) => Ty::Map(simplified(item).into()),
            _ => ty.clone(),
        };
    };
    match members.iter().filter(|member| !matches!(member, Ty::Enum(_))).collect::<Vec<_>>()[..] {
        [only @ Ty::Scalar(_)] => only.clone(),
        _ => Ty::Any,
    }
}

/// Lists, maps and `any` can be nil by themselves.
pub fn is_pointer(typed: &Typed) -> bool {
    typed.optional && matches!(typed.ty, Ty::Scalar(_) | Ty::Object(_) | Ty::Enum(_))
}

pub fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::String => "String",
        Scalar::Integer => "Int",
        Scalar::Number => "Float64",
        Scalar::Boolean => "Bool",
    }
}

/// `*string`, `[]compute.Rule`.
pub fn plain_name(writer: &mut Writer, typed: &Typed) -> Result<String, String> {
    check_number(writer, &typed.ty)?;
    let name = match &typed.ty {
        Ty::Scalar(scalar) => scalar_name(*scalar).to_lowercase(),
        Ty::List(_) => format!("[]{}", plain_name(writer, &typed.item())?),
        Ty::Map(_) => format!("map[string]{}", plain_name(writer, &typed.item())?),
        Ty::Any => "interface{}".to_owned(),
        ty => family_name(writer, &Typed { ty: ty.clone(), optional: false, plain: true })?,
    };
    Ok(if is_pointer(typed) { format!("*{name}") } else { name })
}

/// What `Input` or `Output` follows: `pulumi.StringPtr`, `compute.RuleArray`.
pub fn family_name(writer: &mut Writer, typed: &Typed) -> Result<String, String> {
    check_number(writer, &typed.ty)?;
    let name = match &typed.ty {
        Ty::Scalar(scalar) => format!("{}.{}", core(writer)?, scalar_name(*scalar)),
        Ty::List(_) => family_name(writer, &typed.item())? + "Array",
        Ty::Map(_) => family_name(writer, &typed.item())? + "Map",
        Ty::Any => core(writer)? + ".",
        Ty::Object(path) | Ty::Enum(path) => {
            let name = symbols::type_name(
                writer.migration.new_api(),
                path,
                matches!(typed.ty, Ty::Enum(_)),
            );
            format!("{}.{name}", sdk_package(writer, split(path).0)?)
        }
        Ty::Union(_) | Ty::Unknown => return Err(UNKNOWN_TYPE.into()),
    };
    Ok(if is_pointer(typed) { name + "Ptr" } else { name })
}

/// What the file calls the core SDK.
pub fn core(writer: &mut Writer) -> Result<String, String> {
    library(writer, &format!("{CORE}/v3/go/pulumi"))
}

/// What the file calls a package, which is imported if need be.
pub fn library(writer: &mut Writer, path: &str) -> Result<String, String> {
    visible(writer, |found| found == path).map_or_else(|| import(writer, path, path, "go"), Ok)
}

/// The same for a module of the new SDK, whose old imports move with the rest.
pub fn sdk_package(writer: &mut Writer, module: &str) -> Result<String, String> {
    let (old, new) = (writer.migration.old_package(), writer.migration.new_package());
    let steps: Vec<_> = module.split_terminator('.').collect();
    let parsed = |path| SdkPath::of_version(path, old).or_else(|| SdkPath::of_version(path, new));
    if let Some(name) =
        visible(writer, |path| parsed(path).is_some_and(|found| found.module == steps))
    {
        return Ok(name);
    }
    let own =
        imports::specs(&writer.module.file.bytes).into_iter().find_map(|spec| parsed(spec.path));
    let model = own.or_else(|| SdkPath::parse(new.go.as_deref()?, new)).ok_or(UNKNOWN_TYPE)?;
    let path = model.to(new, &steps);
    import(writer, &path, steps.last().copied().unwrap_or(&path), &new.provider.replace('-', ""))
}

fn visible<'a>(writer: &Writer<'a>, is_it: impl Fn(&'a str) -> bool) -> Option<String> {
    let module = writer.module;
    let is_hidden = |name: &str| {
        let mut binds = declarations_around(writer, name).into_iter();
        binds.any(|bind| module.specifier(module.unbound(bind)).is_none())
    };
    module.imports().iter().find_map(|&import| match module.parent_expr(import)? {
        Expr::Bind { name, .. } if is_it(module.specifier(import)?) && !is_hidden(name) => {
            Some(name.clone())
        }
        _ => None,
    })
}

/// `named` ends in the package's name. If that is taken, `prefix` goes before it.
fn import(writer: &mut Writer, path: &str, named: &str, prefix: &str) -> Result<String, String> {
    let own = named.rsplit('/').next().unwrap_or(named).replace('-', "");
    let is_version = own.starts_with('v') && own[1..].starts_with(char::is_numeric);
    let is_free = !is_version && !writer.module.mentions(&own);
    let name = if is_free { own } else { format!("{prefix}{own}") };
    let alias = (!is_free || !named.ends_with(&name)).then_some(name.as_str());
    let edit = imports::insertion(&writer.module.file.bytes, alias, path)
        .filter(|_| !writer.module.mentions(&name));
    writer
        .edits
        .push(edit.ok_or(format!("The edit needs an import of {path}. Add it, then run again."))?);
    Ok(name)
}
