//! Java's standard library.

use crate::api::Scalar;
use crate::lang::nominal::jvm;
use crate::lang::{Given, Intrinsic, Method, TypeOperator};

pub fn intrinsic(path: &str) -> Option<Intrinsic> {
    use Intrinsic::{Gives, Type};
    Some(match path {
        "int" | "long" | "short" | "Integer" | "Integer.parseInt" | "Integer.valueOf" => {
            Intrinsic::Scalar(Scalar::Integer)
        }
        "double" | "float" | "Double.parseDouble" | "Double.valueOf" => {
            Intrinsic::Scalar(Scalar::Number)
        }
        "boolean" | "Boolean.parseBoolean" | "Boolean.valueOf" => {
            Intrinsic::Scalar(Scalar::Boolean)
        }
        "String.valueOf" | "Integer.toString" => Intrinsic::Scalar(Scalar::String),
        "String.format" | "String.join" => Gives(Given::STRING),
        "ArrayList" | "LinkedList" | "HashSet" | "Stream" => {
            Type(TypeOperator::List, Some(&Intrinsic::Method(Method::Copy, 0)))
        }
        "List.copyOf" | "Arrays.stream" | "Collections.unmodifiableList" => {
            Intrinsic::Method(Method::Copy, 0)
        }
        "HashMap" | "LinkedHashMap" | "TreeMap" => {
            Type(TypeOperator::Map, Some(&Intrinsic::FromPairs))
        }
        "Map.ofEntries" => Intrinsic::FromPairs,
        "Optional" => Type(TypeOperator::Optional, None),
        "Optional.of" | "Optional.ofNullable" | "Map.copyOf" => Intrinsic::Identity(0),
        "CompletableFuture" => Type(TypeOperator::Promise, None),
        "CompletableFuture.completedFuture" => Intrinsic::Promise,
        "Supplier" => Type(TypeOperator::Same, None),
        "Arrays" | "Collections" | "Objects" | "System.out.println" | "System.out.printf" => {
            Gives(Given::BOOLEAN)
        }
        _ => return jvm::intrinsic(path),
    })
}

pub fn method(name: &str) -> Option<Method> {
    Some(match name {
        "applyValue" | "apply" | "thenApply" | "thenAccept" | "thenCompose" => Method::Apply,
        "map" => Method::Map,
        "flatMap" => Method::FlatMap,
        "forEach" | "anyMatch" | "allMatch" | "noneMatch" => Method::Visit,
        "stream" | "toList" | "toArray" | "sorted" | "distinct" | "collect" => Method::Copy,
        "filter" | "limit" | "skip" | "subList" => Method::Filter,
        "findFirst" | "findAny" | "getLast" => Method::Find,
        "add" => Method::Append,
        "addAll" => Method::Extend,
        "remove" | "removeIf" | "clear" => Method::Shrink,
        "get" | "getOrDefault" => Method::Get,
        "put" | "putIfAbsent" => Method::Set,
        "putAll" => Method::Update,
        "keySet" => Method::Keys,
        "values" => Method::Values,
        "entrySet" => Method::Pairs,
        "toUpperCase" | "toLowerCase" | "trim" | "strip" | "replace" | "replaceAll"
        | "formatted" | "substring" | "concat" | "stackName" | "projectName" => Method::Text,
        "startsWith" | "endsWith" | "isBlank" | "equalsIgnoreCase" | "matches" => Method::TextTest,
        "split" => Method::Split,
        "contains" | "containsKey" | "isEmpty" | "isPresent" | "equals" => {
            Method::Gives(Given::BOOLEAN)
        }
        "indexOf" | "hashCode" => Method::Gives(Given::of(Scalar::Integer)),
        _ => return None,
    })
}
