//! Go's built-ins and Pulumi's Go runtime.

use super::types::{Carrying, Family};
use crate::api::Scalar;
use crate::lang::{Given, Intrinsic, Method, TypeOperator};

/// The names of type constructors, which no program can write.
pub const INPUT: &str = "<input>";
pub const OUTPUT: &str = "<output>";
pub const MAP: &str = "<map>";

pub fn intrinsic(path: &str) -> Option<Intrinsic> {
    use Intrinsic::{Gives, Type};
    if let Some(getter) = path.strip_prefix("pulumi.New().").or(path.strip_prefix("pulumi."))
        && let Some(given) = Given::of_config(
            &getter.replace("Float64", "Float").replacen("Try", "Get", 1).replacen("try", "get", 1),
        )
        && given.scalar.is_some()
    {
        // What is not set is the zero value.
        return Some(Gives(Given { optional: false, ..given }));
    }
    if let Some(scalar) = scalar(path) {
        return Some(Intrinsic::Scalar(scalar));
    }
    if let Some(scalar) = path.strip_prefix("pulumi.").and_then(boxed_scalar) {
        return Some(Intrinsic::Boxed(scalar));
    }
    Some(match path {
        INPUT => Type(TypeOperator::Input, None),
        OUTPUT => Type(TypeOperator::Output, None),
        MAP => Type(TypeOperator::Map, None),
        "pulumi.New" | "pulumi.Config" => Intrinsic::Class,
        "pulumi.ToSecret" | "pulumi.ToOutput" | "pulumi.Unsecret" | "pulumi.Any" => {
            Intrinsic::Output
        }
        "pulumi.All" => Intrinsic::OutputOfArguments,
        "pulumi.Sprintf" | "pulumi.JSONMarshal" => Gives(Given::STRING.output()),
        "pulumi.Alias" | "pulumi.Composite" => Intrinsic::Merge,
        "len" | "cap" | "copy" | "strconv.Atoi" => Gives(Given::of(Scalar::Integer)),
        "fmt.Sprintf" | "fmt.Sprint" | "strconv.Itoa" | "strings.Join" | "os.Getenv" => {
            Gives(Given::STRING)
        }
        "delete" => Intrinsic::Method(Method::Shrink, 0),
        "slices.Clone" | "maps.Clone" => Intrinsic::Method(Method::Clone, 0),
        "slices.Concat" => Intrinsic::Method(Method::Concat, 0),
        "maps.Copy" => Intrinsic::Assign,
        "panic" | "print" | "println" => Gives(Given::DATA),
        // A conversion: `pulumi.StringArray(inputs)`.
        _ if path
            .strip_prefix("pulumi.")
            .map(Family::of)
            .is_some_and(|family| family.scalar().is_some()) =>
        {
            Intrinsic::Identity(0)
        }
        _ if path.starts_with("pulumi.To") && path.ends_with("Output") => Intrinsic::Output,
        // `pulumi.ToStringArray([]string{"a"})`
        _ if path.starts_with("pulumi.To") => Intrinsic::Method(Method::Clone, 0),
        _ if ["fmt.", "log.", "errors.", "strings.", "strconv."]
            .iter()
            .any(|package| path.starts_with(package)) =>
        {
            Gives(Given::DATA)
        }
        _ => return None,
    })
}

pub fn method(name: &str) -> Option<Method> {
    Some(match name {
        "applyT" => Method::Apply,
        "elem" => Method::Clone,
        "export" => Method::Export,
        "registerResourceOutputs" => Method::Gives(Given::BOOLEAN),
        "getStringOutput" | "getIDOutput" => Method::Gives(Given::STRING.output()),
        "getOutput" => Method::Gives(Given::DATA.output()),
        _ => return None,
    })
}

/// One of Go's own scalar types.
pub fn scalar(name: &str) -> Option<Scalar> {
    Some(match name {
        "string" => Scalar::String,
        "int" | "int32" | "int64" | "uint" | "uint32" | "uint64" => Scalar::Integer,
        "float32" | "float64" => Scalar::Number,
        "bool" => Scalar::Boolean,
        _ => return None,
    })
}

/// The scalar that `pulumi.String`, `pulumi.IntPtr` or `pulumi.BoolRef` holds.
pub fn boxed_scalar(name: &str) -> Option<Scalar> {
    let family = Family::of(name.strip_suffix("Ref").unwrap_or(name));
    family.scalar().filter(|_| family.layers.is_empty() && family.carrying == Carrying::Bare)
}

/// The options that name properties, other resources or types.
pub fn is_option(name: &str) -> bool {
    matches!(
        name,
        "IgnoreChanges"
            | "ReplaceOnChanges"
            | "AdditionalSecretOutputs"
            | "HideDiffs"
            | "Aliases"
            | "Transformations"
            | "Transforms"
            | "Parent"
            | "Provider"
            | "DependsOn"
            | "Protect"
    )
}
