//! Reads the resources, functions and enums of one Python file.

use super::GENERATED;
use super::fields::Warnings;
use super::scan::{self, Block, blocks};
use super::types::{PythonScope, optionals};
use crate::api::{ApiFunction, Constant, Field, Item, Name, Resource};
use crate::error::{Error, Result};
use crate::sdk::punctuation::{TRUNCATED, parenthesised, string, strings_after, word};
use crate::sdk::spelling::{
    api_version, constant_text, function_name, mark_replacing, resource_token,
};

const RESOURCE_BASES: [&str; 3] =
    ["pulumi.CustomResource", "pulumi.ProviderResource", "pulumi.ComponentResource"];

/// What precedes a generated class's token.
const SUPER_CALL: &str = "__self__).__init__(";
/// How many lines above that the aliases may be, with the options for secrets and replacement between.
const ALIAS_DISTANCE: usize = 12;

pub fn read(scope: PythonScope, name: &str) -> Result<Vec<(String, Item)>> {
    let files = &scope.python.files;
    let text = files.read(name)?;
    let is_generated = text.is_empty() || text.starts_with(GENERATED);
    // Hand-written code need not keep to the generator's forms.
    let lines = scan::lines(&text).or_else(|| (!is_generated).then(Vec::new));
    let lines = lines.ok_or_else(|| files.error(name, TRUNCATED))?;
    let file = File { scope, name, blocks: blocks(&lines).collect() };
    if is_generated && file.blocks.iter().all(|block| block.body.is_empty()) {
        return Err(files.error(name, TRUNCATED));
    }
    let mut items = Vec::new();
    for &block in &file.blocks {
        if !is_generated && let Some(item) = scope.hand_written(block) {
            items.push(item);
        } else if let Some(name) = block.defines("class") {
            let bases = parenthesised(block.head).unwrap_or_default().0;
            let item = if RESOURCE_BASES.contains(&bases) {
                let resource = file.resource(name, block);
                if is_generated { resource? } else { resource.unwrap_or_default() }
                    .map(Item::Resource)
            } else {
                bases.ends_with("Enum").then(|| Item::Enum(members(block)))
            };
            items.extend(item.map(|item| (name.to_owned(), item)));
        } else if let Some(function) = file.function(block) {
            let name = function_name(function.token.rsplit(':').next().unwrap_or_default());
            items.push((name, Item::Function(function)));
        }
    }
    Ok(items)
}

/// The aliases and the token of the resource in a generated file. They stand side by side.
pub fn tokens(text: &str) -> Option<Vec<String>> {
    let call = memchr::memmem::find(text.as_bytes(), SUPER_CALL.as_bytes())?;
    let token = resource_token(string(&text[call + SUPER_CALL.len()..])?);
    let options =
        text[..call].lines().rev().take(ALIAS_DISTANCE).find(|line| line.contains("alias_opts = "));
    Some(strings_after(options.unwrap_or_default(), "type_=").chain([token]).collect())
}

struct File<'a> {
    scope: PythonScope<'a>,
    name: &'a str,
    blocks: Vec<Block<'a>>,
}

impl<'a> File<'a> {
    fn resource(&self, name: &str, class: Block) -> Result<Option<Resource>> {
        let call = class.after("super(").next();
        let call = call.ok_or_else(|| self.error(format!("the class {name} is cut short")))?;
        // Hand-written classes say `self`, or compute their tokens.
        let Some(token) = strings_after(call, SUPER_CALL).next() else {
            return Ok(None);
        };
        let warnings = Warnings::of(class);
        let mut outputs = self.scope.properties(class);
        let state = match self.find("class", &format!("_{name}State")) {
            Some(state) => self.scope.properties(state),
            None => {
                let get =
                    class.methods("get").flat_map(|get| self.scope.parameters(get, &warnings));
                get.filter(|field| field.name.snake != "id")
                    .map(|f| named_as(f, &outputs))
                    .collect()
            }
        };
        inherit_deprecations(&mut outputs, &state);
        let mut inputs = self.inputs(class, &warnings, &outputs);
        if let Some(list) = class.after("replace_on_changes = ").next() {
            mark_replacing(&mut inputs, list);
        }
        note_fallbacks(class, &mut inputs);
        Ok(Some(Resource {
            api_version: class.methods("__init__").next().and_then(documented_api_version),
            token: resource_token(token),
            aliases: class
                .after("alias_opts = ")
                .flat_map(|all| strings_after(all, "type_="))
                .collect(),
            deprecation: warnings.about(name),
            inputs,
            state,
            outputs,
        }))
    }

    /// The first `__init__` takes keywords. A second, since SDKs have `Args` classes, takes one.
    fn inputs(&self, class: Block, warnings: &Warnings, outputs: &[Field]) -> Vec<Field> {
        let mut constructors = class.methods("__init__");
        let Some(keywords) = constructors.next() else { return Vec::new() };
        let args = constructors.next().and_then(|overload| {
            let annotation = overload.parameters().find(|p| p.name == "args")?.annotation?;
            self.find("class", word(annotation.trim_start_matches("Optional[")).0)
        });
        if let Some(args) = args {
            let order: Vec<_> =
                keywords.parameters().skip(3).map(|p| p.name.trim_end_matches('_')).collect();
            let mut fields = self.scope.properties(args);
            fields.sort_by_cached_key(|field| {
                order.iter().position(|name| *name == field.name.snake.trim_end_matches('_'))
            });
            return fields;
        }
        let required: Vec<_> = class
            .after("raise TypeError(\"Missing required property ")
            .filter_map(string)
            .collect();
        let fields = self.scope.parameters(keywords, warnings).into_iter();
        fields
            .map(|field| Field {
                required: required.contains(&field.name.snake),
                ..named_as(field, outputs)
            })
            .collect()
    }

    /// Reads the plain form, which the Output form mirrors.
    fn function(&self, function: Block) -> Option<ApiFunction> {
        let name = function.defines("def")?;
        let calls = ["__ret__ = pulumi.runtime.invoke(", "__ret__ = pulumi.runtime.invoke_single("];
        let token = calls.iter().find_map(|call| function.after(call).find_map(string))?;
        let warnings = Warnings::of(function);
        let mut arguments = self.scope.parameters(function, &warnings);
        // `__args__['userId'] = user_id`
        let wire_names: Vec<_> =
            function.after("__args__[").filter_map(|l| l.split_once("] = ")).collect();
        // The plain form makes every argument optional. The Output form adds a second `Optional`
        // to those that really are.
        let required: Vec<_> = (self.find("def", &format!("{name}_output")).iter())
            .flat_map(Block::parameters)
            .filter(|parameter| parameter.annotation.is_some_and(is_required_input))
            .map(|parameter| parameter.name)
            .collect();
        for Field { name, required: is_required, .. } in &mut arguments {
            *is_required = required.contains(&name.snake.as_str());
            if let Some(camel) =
                wire_names.iter().find(|pair| pair.1 == name.snake).and_then(|pair| string(pair.0))
            {
                name.camel = camel;
            }
        }
        let result = function.after("return Awaitable").find_map(|l| self.find("class", word(l).0));
        let result = result.map(|class| match self.scope.properties(class) {
            none if none.is_empty() => self.scope.checked_fields(class),
            fields => fields,
        });
        let result = result.unwrap_or_default();
        inherit_deprecations(&mut arguments, &result);
        Some(ApiFunction {
            api_version: documented_api_version(function),
            token,
            snake_name: name.to_owned(),
            deprecation: warnings.about(name),
            arguments,
            result,
        })
    }

    fn find(&self, keyword: &str, name: &str) -> Option<Block<'a>> {
        self.blocks.iter().copied().find(|block| block.defines(keyword) == Some(name))
    }

    fn error(&self, cause: String) -> Error {
        self.scope.python.files.error(self.name, cause)
    }
}

fn documented_api_version(function: Block) -> Option<String> {
    api_version(function.body.first()?.text.split("## ").next()?.split(":param").next()?)
}

/// `if size is None:`, and then `size = 1`.
fn note_fallbacks(class: Block, inputs: &mut [Field]) {
    let lines = class.methods("_internal_init").next().map_or(&[][..], |method| method.body);
    for pair in lines.windows(2) {
        if let Some(name) =
            pair[0].text.strip_prefix("if ").and_then(|test| test.strip_suffix(" is None:"))
            && let Some((target, source)) = pair[1].text.split_once(" = ")
            && let Some(input) =
                inputs.iter_mut().find(|input| input.name.snake == name && target == name)
        {
            input.fallback = constant_text(source);
        }
    }
}

/// `Any` is written without `Input`, and shows nothing.
fn is_required_input(annotation: &str) -> bool {
    annotation.contains("pulumi.Input[") && optionals(annotation) < 2
}

/// Python marks no argument of a function as deprecated, and older SDKs no output of a resource.
fn inherit_deprecations(fields: &mut [Field], twins: &[Field]) {
    for twin in twins.iter().filter(|twin| twin.deprecation.is_some()) {
        if let Some(field) = fields.iter_mut().find(|field| field.name == twin.name) {
            field.deprecation = field.deprecation.take().or_else(|| twin.deprecation.clone());
        }
    }
}

/// A parameter has no wire name, but the output of the same name may.
fn named_as(field: Field, outputs: &[Field]) -> Field {
    match outputs.iter().find(|output| output.name.snake == field.name.snake) {
        Some(output) => Field { name: output.name.clone(), ..field },
        None => field,
    }
}

/// Python does not record how other languages spell a member.
fn members(class: Block) -> Vec<Constant> {
    let member = |line: &scan::Line| {
        let (name, rest) = word(line.text);
        let source = rest.strip_prefix('=')?.trim_ascii();
        Some(Constant {
            name: Name { camel: name.to_owned(), snake: name.to_owned() },
            value: string(source).unwrap_or_else(|| source.to_lowercase()),
            deprecation: None,
        })
    };
    class.body.iter().filter_map(member).collect()
}
