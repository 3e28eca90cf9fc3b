//! JavaScript's built-ins, TypeScript's utility types and Pulumi's Node runtime.

use crate::api::{Package, Scalar};
use crate::lang::{Given, Intrinsic, Method, TypeOperator};

pub fn intrinsic(path: &str) -> Option<Intrinsic> {
    use Intrinsic::{Gives, Holds, Type};
    if let Some(getter) = path.strip_prefix("pulumi.Config().") {
        return Given::of_config(getter).map(Gives);
    }
    Some(match path {
        "pulumi.Config" => Intrinsic::Class,
        "pulumi.output"
        | "pulumi.secret"
        | "pulumi.unsecret"
        | "pulumi.all"
        | "pulumi.Output.create" => Intrinsic::Output,
        "pulumi.interpolate" | "pulumi.concat" | "pulumi.jsonStringify" => {
            Gives(Given::STRING.output())
        }
        "pulumi.jsonParse" => Gives(Given::DATA.output()),
        "pulumi.getStack" | "pulumi.getProject" | "pulumi.getOrganization" => Gives(Given::STRING),
        "pulumi.mergeOptions" | "Object.create" => Intrinsic::Merge,
        "pulumi.ResourceHook" => Intrinsic::Identity(1),
        "structuredClone" => Intrinsic::Method(Method::Clone, 0),
        "pulumi.Input" => Type(TypeOperator::Input, None),
        "pulumi.Output" | "pulumi.OutputInstance" => Type(TypeOperator::Output, None),
        "string" | "String" => Intrinsic::Scalar(Scalar::String),
        "number" | "Number" | "parseInt" | "parseFloat" => Intrinsic::Scalar(Scalar::Number),
        "boolean" | "Boolean" => Intrinsic::Scalar(Scalar::Boolean),
        "Array" | "ReadonlyArray" | "Iterable" => Type(TypeOperator::List, None),
        "Set" => Type(TypeOperator::List, Some(&Intrinsic::Method(Method::Copy, 0))),
        "Record" | "ReadonlyMap" => Type(TypeOperator::Map, None),
        "Map" => Type(TypeOperator::Map, Some(&Intrinsic::FromPairs)),
        "Promise" => Type(TypeOperator::Promise, Some(&Intrinsic::NewPromise)),
        "Readonly" | "Required" | "NonNullable" => Type(TypeOperator::Same, None),
        "Partial" => Type(TypeOperator::Partial, None),
        "Pick" => Type(TypeOperator::Pick, None),
        "Omit" => Type(TypeOperator::Omit, None),
        "Promise.resolve" => Intrinsic::Promise,
        "Promise.all" => Intrinsic::PromiseAll,
        "Object.freeze" | "Object.seal" => Intrinsic::Identity(0),
        "Object.assign" => Intrinsic::Assign,
        "Object.fromEntries" => Intrinsic::FromPairs,
        "Object.keys" => Intrinsic::Method(Method::Keys, 0),
        "Object.values" => Intrinsic::Method(Method::Values, 0),
        "Object.entries" => Intrinsic::Method(Method::Pairs, 0),
        "Array.of" => Intrinsic::ListOfArguments,
        "Array.from" => Intrinsic::Method(Method::Map, 0),
        "Array.isArray" | "Object.hasOwn" => Gives(Given::BOOLEAN),
        "JSON.stringify" | "path.join" | "path.resolve" | "fs.readFileSync" => Gives(Given::STRING),
        "JSON.parse" | "yaml.parse" | "js-yaml.load" => Gives(Given::DATA),
        "Error" | "TypeError" => Gives(Given::DATA),
        _ if path.starts_with("process.env.") => Holds(Given::STRING.optional()),
        _ if path.starts_with("Math.") => Gives(Given::NUMBER),
        _ if path.starts_with("console.") || path.starts_with("assert") => Gives(Given::BOOLEAN),
        _ => return None,
    })
}

pub fn method(name: &str) -> Option<Method> {
    Some(match name {
        "apply" | "then" => Method::Apply,
        "map" => Method::Map,
        "flatMap" | "flat" => Method::FlatMap,
        "forEach" | "some" | "every" | "findIndex" => Method::Visit,
        "reduce" | "reduceRight" => Method::Reduce,
        "sort" | "reverse" | "toSorted" | "toReversed" => Method::Copy,
        "filter" => Method::Filter,
        "slice" => Method::Slice,
        "find" | "findLast" | "at" => Method::Find,
        "pop" | "shift" => Method::Pop,
        "delete" | "clear" => Method::Shrink,
        "push" | "unshift" | "add" => Method::Append,
        "concat" => Method::Concat,
        "get" => Method::Get,
        "set" => Method::Set,
        "keys" => Method::Keys,
        "values" => Method::Values,
        "entries" => Method::Pairs,
        "join" => Method::Join,
        "toUpperCase" | "toLowerCase" | "trim" | "trimStart" | "trimEnd" | "replace"
        | "replaceAll" | "padStart" | "padEnd" | "substring" | "substr" | "charAt" | "repeat" => {
            Method::Text
        }
        "startsWith" | "endsWith" => Method::TextTest,
        "split" => Method::Split,
        "bind" => Method::Bind,
        "call" => Method::Call,
        "catch" | "finally" => Method::Recover,
        "toString" | "toFixed" => Method::Gives(Given::STRING),
        "indexOf" | "lastIndexOf" => Method::Gives(Given::NUMBER),
        "includes" | "has" | "hasOwnProperty" | "registerOutputs" => Method::Gives(Given::BOOLEAN),
        "getOutput" | "requireOutput" => Method::Gives(Given::DATA.output()),
        _ => return None,
    })
}

/// By the scopes that publish generated SDKs. A policy pack's callbacks are handed resources.
pub fn is_pulumis_own(segments: &[&str]) -> bool {
    match segments[0].split_once('/') {
        Some((scope, name)) => matches!(scope, "@pulumi" | "@pulumiverse") && name != "policy",
        None => segments[0] == "pulumi",
    }
}

/// SST gives programs the runtime as globals, and each provider under its name without dashes.
pub fn global<'a>(name: &'a str, sdk: &'a Package) -> Option<Vec<&'a str>> {
    let member = match name {
        "$util" => None,
        "$resolve" => Some("all"),
        "$output" | "$interpolate" | "$concat" | "$jsonParse" | "$jsonStringify" => {
            Some(&name[1..])
        }
        _ if name.bytes().eq(sdk.provider.bytes().filter(|&byte| byte != b'-')) => {
            return Some(vec![sdk.npm.as_deref()?]);
        }
        _ => return None,
    };
    Some(["pulumi"].into_iter().chain(member).collect())
}
