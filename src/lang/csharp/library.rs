//! The .NET libraries and Pulumi's runtime. A member's first letter is in lower case.

use crate::api::Scalar;
use crate::lang::{Given, Intrinsic, Method, TypeOperator};

pub fn intrinsic(path: &str) -> Option<Intrinsic> {
    use Intrinsic::{Gives, Type};
    // `Pulumi.Output` is `pulumi.output`, and `System.String` is `string`.
    let path = path.to_ascii_lowercase();
    if let Some(getter) = path.strip_prefix("pulumi.config().") {
        return Given::of_config(&getter.replace("int32", "int").replace("double", "float"))
            .map(Gives);
    }
    Some(match path.as_str() {
        "pulumi.config" => Intrinsic::Class,
        "pulumi.deployment" | "pulumi.deployment.runasync" => Gives(Given::BOOLEAN),
        "pulumi.output" => Type(TypeOperator::Output, None),
        "pulumi.input" => Type(TypeOperator::Input, None),
        "pulumi.inputlist" => Type(TypeOperator::List, None),
        "pulumi.inputmap" => Type(TypeOperator::Map, None),
        "pulumi.output.create" | "pulumi.output.createsecret" | "pulumi.output.unsecret" => {
            Intrinsic::Output
        }
        "pulumi.output.tuple" => Intrinsic::OutputOfArguments,
        "pulumi.output.format" | "pulumi.output.jsonserialize" => Gives(Given::STRING.output()),
        "pulumi.customresourceoptions.merge" | "pulumi.componentresourceoptions.merge" => {
            Intrinsic::Merge
        }
        "string" | "convert.tostring" => Intrinsic::Scalar(Scalar::String),
        "int" | "long" | "int.parse" | "convert.toint32" => Intrinsic::Scalar(Scalar::Integer),
        "double" | "float" | "double.parse" | "convert.todouble" => {
            Intrinsic::Scalar(Scalar::Number)
        }
        "bool" | "bool.parse" => Intrinsic::Scalar(Scalar::Boolean),
        "string.join"
        | "string.format"
        | "string.concat"
        | "nameof"
        | "file.readalltext"
        | "jsonserializer.serialize" => Gives(Given::STRING),
        "string.isnullorempty" | "string.isnullorwhitespace" => {
            Intrinsic::Method(Method::TextTest, 0)
        }
        "environment.getenvironmentvariable" => Gives(Given::STRING.optional()),
        "list"
        | "ilist"
        | "ireadonlylist"
        | "ienumerable"
        | "icollection"
        | "ireadonlycollection"
        | "immutablearray"
        | "hashset" => Type(TypeOperator::List, Some(&Intrinsic::Method(Method::Copy, 0))),
        "dictionary" | "idictionary" | "ireadonlydictionary" | "immutabledictionary" => {
            Type(TypeOperator::Map, None)
        }
        "task" | "valuetask" => Type(TypeOperator::Promise, None),
        "task.fromresult" => Intrinsic::Promise,
        "environment" | "console" | "console.writeline" | "convert" | "jsonserializer" => {
            Gives(Given::BOOLEAN)
        }
        _ => return None,
    })
}

pub fn method(name: &str) -> Option<Method> {
    Some(match name {
        "apply" => Method::Apply,
        "select" | "convertAll" => Method::Map,
        "selectMany" => Method::FlatMap,
        "forEach" | "any" | "all" => Method::Visit,
        "toList" | "toArray" | "toImmutableArray" | "distinct" | "orderBy" => Method::Copy,
        "where" | "take" | "skip" => Method::Filter,
        "first" | "firstOrDefault" | "single" | "last" | "lastOrDefault" | "find" => Method::Find,
        "add" => Method::Append,
        "addRange" => Method::Extend,
        "concat" | "append" => Method::Concat,
        "remove" | "removeAt" | "clear" => Method::Shrink,
        "getValueOrDefault" => Method::Get,
        "values" => Method::Values,
        "tryAdd" => Method::Set,
        "toUpper" | "toLower" | "toUpperInvariant" | "toLowerInvariant" | "trim" | "trimEnd"
        | "trimStart" | "replace" | "substring" | "padLeft" | "padRight" => Method::Text,
        "startsWith" | "endsWith" => Method::TextTest,
        "split" => Method::Split,
        "contains" | "containsKey" | "equals" => Method::Gives(Given::BOOLEAN),
        "count" | "indexOf" => Method::Gives(Given::of(Scalar::Integer)),
        _ => return None,
    })
}
