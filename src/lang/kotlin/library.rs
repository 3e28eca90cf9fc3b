//! Kotlin's standard library.

use crate::api::Scalar;
use crate::lang::nominal::jvm;
use crate::lang::{Given, Intrinsic, Method, TypeOperator};

pub fn intrinsic(path: &str) -> Option<Intrinsic> {
    use Intrinsic::{Gives, Type};
    Some(match path {
        "Int" => Intrinsic::Scalar(Scalar::Integer),
        "MutableList" | "Array" => Type(TypeOperator::List, None),
        "MutableMap" => Type(TypeOperator::Map, None),
        "Lazy" => Type(TypeOperator::Same, None),
        "println" | "print" | "require" | "check" | "repeat" => Gives(Given::BOOLEAN),
        "buildString" => Gives(Given::STRING),
        _ => return jvm::intrinsic(path),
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
