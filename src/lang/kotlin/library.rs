//! Kotlin's standard library and Pulumi's JVM runtime.

use crate::api::Scalar;
use crate::lang::{Given, Intrinsic, Method, TypeOperator};

pub fn intrinsic(path: &str) -> Option<Intrinsic> {
    use Intrinsic::{Gives, Type};
    if let Some(getter) = path.strip_prefix("pulumi.Config().") {
        let getter = getter.replace("Integer", "Int").replace("Double", "Float");
        return Given::of_config(&getter).map(Gives);
    }
    Some(match path {
        "pulumi.Config" | "pulumi.Pulumi" => Intrinsic::Class,
        "pulumi.export" => Intrinsic::Export,
        "pulumi.Output" => Type(TypeOperator::Output, None),
        "pulumi.Output.of" | "pulumi.Output.ofSecret" | "pulumi.Output.ofNullable" => {
            Intrinsic::Output
        }
        "pulumi.Output.format" => Gives(Given::STRING.output()),
        "String" => Intrinsic::Scalar(Scalar::String),
        "Int" | "Long" => Intrinsic::Scalar(Scalar::Integer),
        "Double" | "Float" => Intrinsic::Scalar(Scalar::Number),
        "Boolean" => Intrinsic::Scalar(Scalar::Boolean),
        "List" | "MutableList" | "Set" | "Collection" | "Iterable" | "Array" => {
            Type(TypeOperator::List, None)
        }
        "Map" | "MutableMap" => Type(TypeOperator::Map, None),
        "Lazy" => Type(TypeOperator::Same, None),
        "println" | "print" | "require" | "check" | "repeat" => Gives(Given::BOOLEAN),
        "buildString" => Gives(Given::STRING),
        "System" => Gives(Given::DATA),
        "System.getenv" | "System.getProperty" => Gives(Given::STRING.optional()),
        _ => return None,
    })
}

pub fn method(name: &str) -> Option<Method> {
    Some(match name {
        "applyValue" | "apply" => Method::Apply,
        "map" => Method::Map,
        "flatMap" => Method::FlatMap,
        "forEach" | "any" | "all" | "none" => Method::Visit,
        "toList" | "toMutableList" | "toSet" | "toTypedArray" | "sorted" | "distinct"
        | "stream" => Method::Copy,
        "filter" | "filterNot" | "filterNotNull" | "orEmpty" | "take" | "drop" => Method::Filter,
        "find" | "findFirst" | "last" | "random" => Method::Find,
        "add" => Method::Append,
        "addAll" => Method::Extend,
        "get" | "getOrDefault" => Method::Get,
        "put" => Method::Set,
        "copy" | "putAll" => Method::Update,
        "joinToString" => Method::Join,
        "uppercase" | "lowercase" | "trim" | "trimIndent" | "trimMargin" | "replace" | "format"
        | "substring" | "substringBefore" | "substringAfter" | "removePrefix" | "removeSuffix"
        | "padStart" | "padEnd" | "readText" | "stackName" | "projectName" => Method::Text,
        "startsWith" | "endsWith" | "isBlank" | "isNotBlank" | "isNullOrBlank" => Method::TextTest,
        "split" | "lines" => Method::Split,
        "contains" | "isEmpty" | "isNotEmpty" | "isNullOrEmpty" => Method::Gives(Given::BOOLEAN),
        "count" | "indexOf" => Method::Gives(Given::of(Scalar::Integer)),
        _ => return None,
    })
}
