//! Reads the items of one file: shapes from its `.d.ts`, tokens and values from its `.js`.

use rustc_hash::FxHashMap;

use super::Npm;
use super::scan::{self, DeclaredMember, Doc, NpmDeclaration};
use super::types::NpmScope;
use crate::api::{ApiFunction, Constant, Field, Item, Name, Resource};
use crate::error::{Error, Result};
use crate::sdk::punctuation::{
    TRUNCATED, parenthesised, split_outside, string, strings_after, word,
};
use crate::sdk::spelling::{
    api_version, constant_text, mark_replacing, member_name, resource_token,
};

const RESOURCE_BASES: [&str; 3] = [
    "extends pulumi.CustomResource",
    "extends pulumi.ProviderResource",
    "extends pulumi.ComponentResource",
];

/// How the generator's banner begins, which only the `.js` files keep.
pub const GENERATED: &str = "// *** WARNING";

pub fn read(npm: &Npm, name: &str) -> Result<Vec<(String, Item)>> {
    let (text, script) = (npm.files.read(name)?, script(npm, name)?);
    let is_hand_written = !script.is_empty() && !script.contains(GENERATED);
    let declarations = scan::file(&text).or_else(|| is_hand_written.then(Vec::new));
    let declarations = declarations.ok_or_else(|| npm.files.error(name, TRUNCATED))?;
    let file = File { npm, name, declarations: &declarations, script: &script };
    let own = NpmScope { npm, file: Some(name) };
    let mut has_components = false;
    let mut values = None;
    let mut items = Vec::new();
    for declaration in &declarations {
        let item = match declaration.keyword {
            // Kubernetes writes its charts by hand, under the generator's banner.
            "class" if is_hand_written || !has_resource_base(declaration) => {
                has_components = true;
                Ok(own.component(declaration, &script).map(Item::Resource))
            }
            "class" => file.resource(declaration).map(|found| found.map(Item::Resource)),
            "function" => file.function(declaration).map(|found| found.map(Item::Function)),
            "const" if declaration.body().is_some() => Ok(enumeration(declaration).map(Item::Enum)),
            "const" | "let" | "module" | "namespace" => {
                Ok(constants(declaration, values.get_or_insert_with(|| assignments(&script))))
            }
            _ => Ok(None),
        };
        // Hand-written code need not keep to the generator's forms.
        let item = if is_hand_written { item.unwrap_or_default() } else { item? };
        items.extend(item.map(|item| (declaration.name.to_owned(), item)));
    }
    if is_hand_written || has_components {
        own.add_helpers(&declarations, &mut items);
    }
    Ok(items)
}

fn has_resource_base(class: &NpmDeclaration) -> bool {
    RESOURCE_BASES.iter().any(|base| class.rest.starts_with(base))
}

pub fn script(npm: &Npm, declarations: &str) -> Result<String> {
    npm.files.read(&format!("{}.js", declarations.trim_end_matches(".d.ts")))
}

/// The token and the aliases of the resource that a script defines.
pub fn identity(script: &str) -> Option<(String, Vec<String>)> {
    let token = strings_after(script, "__pulumiType = ").next()?;
    let options = memchr::memmem::find(script.as_bytes(), b"aliasOpts = ");
    let aliases = options.and_then(|at| script[at..].split(']').next()).unwrap_or_default();
    Some((resource_token(token), strings_after(aliases, "type:").collect()))
}

struct File<'a> {
    npm: &'a Npm,
    name: &'a str,
    declarations: &'a [NpmDeclaration<'a>],
    script: &'a str,
}

impl File<'_> {
    fn resource(&self, class: &NpmDeclaration) -> Result<Option<Resource>> {
        let body = class.body().unwrap_or_default();
        let members = scan::members(body).ok_or_else(|| self.error(TRUNCATED))?;
        let method =
            |start| members.iter().map(|member| member.text).find(|m| m.starts_with(start));
        let Some((token, aliases)) = identity(self.script) else {
            // Only hand-written classes lack `isInstance`, and they may compute their tokens.
            return method("static isInstance(").map_or(Ok(None), |_| Err(self.no_token(class)));
        };
        let scope = self.npm.generated();
        let is_component = class.rest.starts_with("extends pulumi.ComponentResource");
        let outputs = if is_component { scope.members(body) } else { scope.fields(body) };
        let mut inputs = self.parameter(method("constructor(").unwrap_or_default(), "args")?;
        if let Some((_, list)) = self.script.split_once("const replaceOnChanges = ") {
            mark_replacing(&mut inputs, list);
        }
        note_fallbacks(self.script, &mut inputs);
        Ok(Some(Resource {
            api_version: api_version(class.doc.summary()),
            token,
            aliases,
            deprecation: class.doc.deprecation(),
            inputs,
            state: self.parameter(method("static get(").unwrap_or_default(), "state")?,
            outputs: outputs.ok_or_else(|| self.error(TRUNCATED))?,
        }))
    }

    /// Reads the plain form, which the Output form mirrors.
    fn function(&self, function: &NpmDeclaration) -> Result<Option<ApiFunction>> {
        let (parameters, result) = parenthesised(function.rest).unwrap_or_default();
        let Some(result) = result.strip_prefix(": Promise<") else { return Ok(None) };
        if !parameters.contains("pulumi.InvokeOptions") {
            return Ok(None);
        }
        let calls = ["runtime.invoke(", "runtime.invokeSingle("];
        let token = calls.iter().find_map(|call| strings_after(self.script, call).next());
        let result = word(result).0;
        let has_result = result
            .strip_suffix("Result")
            .is_some_and(|name| name.eq_ignore_ascii_case(function.name));
        let Some(token) = token else {
            // A hand-written wrapper returns the result type of another function.
            return if has_result { Err(self.no_token(function)) } else { Ok(None) };
        };
        let arguments = match word(parameters).0 {
            "args" | "opts" => self.parameter(function.rest, "args")?,
            // A few functions take their arguments one by one.
            _ => {
                let mut all = self.npm.generated().parameters(function.rest);
                all.retain(|parameter| parameter.name.camel != "opts");
                all
            }
        };
        Ok(Some(ApiFunction {
            api_version: api_version(function.doc.summary()),
            token,
            snake_name: Name::from_camel(function.name).snake,
            deprecation: function.doc.deprecation(),
            arguments,
            result: if has_result { self.interface(result)? } else { Vec::new() },
        }))
    }

    /// The fields of the interface that is a parameter's type; none if there is no such parameter.
    fn parameter(&self, signature: &str, name: &str) -> Result<Vec<Field>> {
        let mut parameters = split_outside(parenthesised(signature).unwrap_or_default().0, b',');
        match parameters.find(|parameter| word(parameter).0 == name).and_then(|p| p.split_once(':'))
        {
            Some((_, ty)) => self.interface(word(ty.trim_ascii()).0),
            None => Ok(Vec::new()),
        }
    }

    fn interface(&self, name: &str) -> Result<Vec<Field>> {
        let is_it = |found: &&NpmDeclaration| found.keyword == "interface" && found.name == name;
        let body = self.declarations.iter().find(is_it).and_then(NpmDeclaration::body);
        let fields = body.and_then(|body| self.npm.generated().fields(body));
        fields.ok_or_else(|| self.error(&format!("the interface {name} is missing or damaged")))
    }

    fn no_token(&self, declaration: &NpmDeclaration) -> Error {
        self.error(&format!("its .js file has no token for {}", declaration.name))
    }

    fn error(&self, cause: &str) -> Error {
        self.npm.files.error(self.name, cause)
    }
}

/// `inputs["size"] = args?.size ?? 1;`, or the same compiled to `... !== void 0 ? _a : 1;`.
fn note_fallbacks(script: &str, inputs: &mut [Field]) {
    for mark in [" ?? ", " !== void 0 ? "] {
        for at in memchr::memmem::find_iter(script.as_bytes(), mark) {
            let (before, after) = (&script[..at], &script[at + mark.len()..]);
            let (before, after) = (
                before.rsplit('\n').next().unwrap_or(before),
                after.lines().next().unwrap_or(after),
            );
            let source =
                if mark == " ?? " { after } else { after.split_once(" : ").unwrap_or_default().1 };
            let name = strings_after(before, "nputs[").next();
            if let Some(input) =
                inputs.iter_mut().find(|input| Some(&input.name.camel) == name.as_ref())
            {
                input.fallback = constant_text(source.trim_end_matches([';', ')']));
            }
        }
    }
}

/// `const Runtime: { readonly Go: "go" }`.
fn enumeration(declaration: &NpmDeclaration) -> Option<Vec<Constant>> {
    let member = |member: &DeclaredMember| {
        let property = member.property().filter(|_| member.text.starts_with("readonly "))?;
        let is_literal =
            property.ty.parse::<f64>().is_ok() || matches!(property.ty, "true" | "false");
        let value = string(property.ty).or_else(|| is_literal.then(|| property.ty.to_owned()))?;
        Some(constant(declaration.name, &property.name, value, member.doc))
    };
    scan::members(declaration.body()?)?.iter().map(member).collect()
}

/// A hand-written `let EastRegion: Region`, or a namespace of such constants.
fn constants(declaration: &NpmDeclaration, values: &Assignments) -> Option<Item> {
    let NpmDeclaration { name, doc, .. } = *declaration;
    if matches!(declaration.keyword, "const" | "let") {
        let value = string(values.get(&("exports", name))?)?;
        return Some(Item::Constant(constant("", name, value, doc)));
    }
    let member = |member: &NpmDeclaration| {
        let source = values.get(&(name, member.name))?;
        let value = string(source).unwrap_or_else(|| (*source).to_owned());
        Some(constant(name, member.name, value, member.doc))
    };
    let inside = scan::declarations(declaration.body()?)?;
    let members: Vec<_> =
        inside.iter().filter(|m| m.keyword != "function").filter_map(member).collect();
    (!members.is_empty()).then_some(Item::Enum(members))
}

fn constant(owner: &str, name: &str, value: String, doc: Doc) -> Constant {
    let name = Name { camel: name.to_owned(), ..member_name(owner, name) };
    Constant { name, value, deprecation: doc.deprecation() }
}

/// The source of each `owner.name = value;`, by owner and name.
type Assignments<'a> = FxHashMap<(&'a str, &'a str), &'a str>;

fn assignments(script: &str) -> Assignments<'_> {
    let found = script.lines().filter_map(|line| {
        let (target, value) = line.trim_ascii().split_once(" = ")?;
        Some((target.split_once('.')?, value.trim_end_matches(';')))
    });
    found.collect()
}
