//! Hand-written TypeScript. A class with a type token and a record of arguments is a resource
//! like any other. Of anything else, the name and the parameters are kept.

use super::items::identity;
use super::scan::{self, DeclaredMember, Doc, NpmDeclaration};
use super::types::NpmScope;
use crate::api::{Field, Item, Name, Resource, Ty};
use crate::sdk::punctuation::{parenthesised, split_outside, string, strings_after, word};

/// What a generator would also declare for an item of that name.
const DERIVED: [&str; 5] = ["Args", "State", "Result", "OutputArgs", "Output"];

impl NpmScope<'_> {
    pub(super) fn component(&self, class: &NpmDeclaration, script: &str) -> Option<Resource> {
        let token = token(class.name, script)?;
        let members = scan::members(class.body()?)?;
        let constructors = members.iter().filter(|member| member.text.starts_with("constructor("));
        let mut records = Vec::new();
        for arguments in constructors.filter_map(|it| self.parameters(it.text).into_iter().nth(1)) {
            let choices = match arguments.ty {
                Ty::Union(members) => members,
                one => vec![one],
            };
            for choice in choices {
                let Ty::Object(path) = choice else { return None };
                records.push(self.npm.own_object(&path)?.fields);
            }
        }
        // Of `ChartOpts | LocalChartOpts`, a property is required only if both require it.
        let mut inputs: Vec<Field> = Vec::new();
        for field in records.iter().flatten() {
            let requires =
                |all: &Vec<Field>| all.iter().any(|it| it.name == field.name && it.required);
            if inputs.iter().all(|known| known.name != field.name) {
                inputs.push(Field { required: records.iter().all(requires), ..field.clone() });
            }
        }
        let mut outputs = self.npm.own_fields(self.file?, class.name, 0)?;
        outputs.retain(|field| !matches!(&*field.name.camel, "id" | "urn"));
        let aliases = identity(script).filter(|(first, _)| *first == token).unwrap_or_default().1;
        let deprecation = class.doc.deprecation();
        Some(Resource { token, aliases, deprecation, inputs, outputs, ..Resource::default() })
    }

    /// A component's properties, and its methods as properties of no known type.
    pub(super) fn members(&self, body: &str) -> Option<Vec<Field>> {
        let mut fields = self.fields(body)?;
        for member in scan::members(body)? {
            let text = member.text.strip_prefix("get ").unwrap_or(member.text);
            let (name, rest) = word(text);
            let is_method = rest.starts_with(['(', '<']) && !matches!(name, "" | "constructor");
            if is_method && fields.iter().all(|field| field.name.camel != name) {
                fields.push(Field {
                    name: Name::from_camel(name),
                    required: true,
                    deprecation: member.doc.deprecation(),
                    ..Field::default()
                });
            }
        }
        Some(fields)
    }

    /// `declare module "./bucket" { interface Bucket { onObjectCreated(…): … } }`
    pub(super) fn mixins(&self, text: &str) -> Vec<(String, Field)> {
        let mut found = Vec::new();
        let modules = scan::declarations(text).unwrap_or_default();
        for module in modules.iter().filter(|it| it.keyword == "module" && it.name.is_empty()) {
            for class in module.body().and_then(scan::declarations).unwrap_or_default() {
                let members = class.body().and_then(|body| self.members(body)).unwrap_or_default();
                found.extend(members.into_iter().map(|field| (class.name.to_owned(), field)));
            }
        }
        found
    }

    /// Adds what is no item and belongs to none, as `GateArgs` does.
    pub(super) fn add_helpers(
        &self,
        declarations: &[NpmDeclaration],
        items: &mut Vec<(String, Item)>,
    ) {
        let owners =
            items.iter().filter(|(_, it)| matches!(it, Item::Resource(_) | Item::Function(_)));
        let owners: Vec<String> = owners.map(|(name, _)| name.clone()).collect();
        let is_derived = |name: &str| {
            let mut stems = DERIVED.iter().filter_map(|suffix| name.strip_suffix(suffix));
            stems.any(|stem| owners.iter().any(|owner| owner.eq_ignore_ascii_case(stem)))
        };
        for declaration @ NpmDeclaration { doc, keyword, name, rest } in declarations {
            let signature = match *keyword {
                // `declare module "." { const sdk }` adds to the package itself.
                "module" if rest.starts_with("\".\"") || rest.starts_with("\"./index\"") => {
                    let inside = declaration.body().and_then(scan::declarations);
                    self.add_helpers(&inside.unwrap_or_default(), items);
                    continue;
                }
                "function" => Some(*rest),
                "class" => {
                    let members = declaration.body().and_then(scan::members).unwrap_or_default();
                    members.iter().map(|it| it.text).find(|text| text.starts_with("constructor("))
                }
                "type" | "interface" | "const" | "let" | "enum" | "namespace" | "module" => None,
                _ => continue,
            };
            if !name.is_empty() && !is_derived(name) && items.iter().all(|(taken, _)| taken != name)
            {
                let parameters = signature.map(|text| self.parameters(text)).unwrap_or_default();
                items.push((
                    (*name).into(),
                    Item::Helper { deprecation: doc.deprecation(), parameters },
                ));
            }
        }
    }

    pub(super) fn parameters(&self, signature: &str) -> Vec<Field> {
        let all = split_outside(parenthesised(signature).unwrap_or_default().0, b',');
        all.filter_map(|text| self.field(&DeclaredMember { doc: Doc::default(), text })).collect()
    }
}

/// From `Chart.__pulumiType = "…"`, or in the class from `super("…"` or `const type = "…"`.
fn token(class: &str, script: &str) -> Option<String> {
    let stated = strings_after(script, &format!("\n{class}.__pulumiType = ")).next();
    stated.or_else(|| {
        let (_, below) = script.split_once(&format!("class {class} extends "))?;
        let (own, arguments) = below.split("\n}").next()?.split_once(" super(")?;
        let named = format!("const {} = ", word(arguments).0);
        let literal = string(arguments);
        literal.or_else(|| strings_after(own, &named).next()).filter(|token| token.contains(':'))
    })
}
