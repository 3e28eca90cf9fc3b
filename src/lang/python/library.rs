//! Python's built-ins, its typing module and Pulumi's Python runtime.

use crate::api::Scalar;
use crate::lang::{Given, Intrinsic, Method, TypeOperator};

pub fn intrinsic(path: &str) -> Option<Intrinsic> {
    use Intrinsic::{Gives, Holds, Type};
    const COPY: Intrinsic = Intrinsic::Method(Method::Copy, 0);
    if let Some(getter) = path.strip_prefix("pulumi.Config().") {
        return Given::of_config(getter).map(Gives);
    }
    Some(match path {
        "pulumi.Config" => Intrinsic::Class,
        "pulumi.export" => Intrinsic::Export,
        "pulumi.Output.from_input" | "pulumi.Output.secret" | "pulumi.Output.unsecret" => {
            Intrinsic::Output
        }
        "pulumi.Output.all" => Intrinsic::OutputOfArguments,
        "pulumi.Output.concat" | "pulumi.Output.format" | "pulumi.Output.json_dumps" => {
            Gives(Given::STRING.output())
        }
        "pulumi.Output.json_loads" => Gives(Given::DATA.output()),
        "pulumi.get_stack" | "pulumi.get_project" | "pulumi.get_organization" => {
            Gives(Given::STRING)
        }
        "pulumi.ResourceOptions" | "pulumi.ResourceOptions.merge" | "types.SimpleNamespace" => {
            Intrinsic::Merge
        }
        "pulumi.ResourceTransformationResult" => {
            Intrinsic::TransformResult { has_engine_keys: false }
        }
        "pulumi.ResourceTransformResult" | "pulumi.InvokeTransformResult" => {
            Intrinsic::TransformResult { has_engine_keys: true }
        }
        "pulumi.ResourceHookBinding" => Intrinsic::Merge,
        "pulumi.ResourceHook" => Intrinsic::Identity(1),
        "Callable" => Type(TypeOperator::Callable, None),
        "dataclasses.fields" | "dataclasses.is_dataclass" | "get_type_hints" => Gives(Given::DATA),
        "vars" | "dataclasses.asdict" => Intrinsic::Merge,
        "dataclasses.replace" => Intrinsic::Assign,
        "pulumi.Input" => Type(TypeOperator::Input, None),
        "pulumi.Output" => Type(TypeOperator::Output, None),
        "str" => Intrinsic::Scalar(Scalar::String),
        "int" => Intrinsic::Scalar(Scalar::Integer),
        "float" => Intrinsic::Scalar(Scalar::Number),
        "bool" => Intrinsic::Scalar(Scalar::Boolean),
        "list" | "deque" | "tuple" | "set" | "frozenset" => Type(TypeOperator::List, Some(&COPY)),
        "List" | "Sequence" | "Iterable" | "Iterator" | "Tuple" | "Set" => {
            Type(TypeOperator::List, None)
        }
        "dict" | "OrderedDict" | "ChainMap" => Type(TypeOperator::Map, Some(&Intrinsic::Merge)),
        "Dict" | "Mapping" | "MutableMapping" => Type(TypeOperator::Map, None),
        "Awaitable" => Type(TypeOperator::Promise, None),
        "Optional" | "NotRequired" => Type(TypeOperator::Optional, None),
        "Union" | "Literal" => Type(TypeOperator::Union, None),
        "Final" | "ClassVar" | "Annotated" | "Required" => Type(TypeOperator::Same, None),
        "cast" => Intrinsic::Identity(1),
        "copy.copy" | "copy.deepcopy" => Intrinsic::Method(Method::Clone, 0),
        "types.MappingProxyType" => Intrinsic::Identity(0),
        "functools.wraps" => Intrinsic::Wraps,
        "functools.partial" => Intrinsic::Partial,
        "functools.reduce" => Intrinsic::Method(Method::Reduce, 1),
        "getattr" | "pulumi.get" => Intrinsic::Attribute,
        "setattr" | "object.__setattr__" => Intrinsic::Method(Method::Set, 0),
        "defaultdict" => Intrinsic::DefaultMap,
        "itertools.chain" => Intrinsic::Method(Method::Concat, 0),
        "itertools.chain.from_iterable" => Intrinsic::Method(Method::FlatMap, 0),
        "itertools.islice" => Intrinsic::Method(Method::Filter, 0),
        "sorted" | "reversed" | "iter" | "itertools.cycle" => COPY,
        "map" => Intrinsic::Method(Method::Map, 1),
        "filter" => Intrinsic::Method(Method::Filter, 1),
        "next" | "min" | "max" | "random.choice" => Intrinsic::Method(Method::Find, 0),
        "zip" | "itertools.product" => Intrinsic::Zip,
        "range" => Intrinsic::Range,
        "enumerate" => Intrinsic::Enumerate,
        "asyncio.gather" => Intrinsic::PromiseAll,
        "len" | "id" | "hash" | "abs" | "round" => Gives(Given::of(Scalar::Integer)),
        "isinstance" | "issubclass" | "callable" | "hasattr" | "any" | "all" | "print" => {
            Gives(Given::BOOLEAN)
        }
        "repr" | "format" | "json.dumps" | "yaml.dump" | "yaml.safe_dump" | "os.path.join" => {
            Gives(Given::STRING)
        }
        "json.load" | "json.loads" | "yaml.load" | "yaml.safe_load" | "tomllib.load" => {
            Gives(Given::DATA)
        }
        "dir" | "type" | "open" | "Exception" | "ValueError" | "RuntimeError" => Gives(Given::DATA),
        "os.getenv" | "os.environ.get" => Gives(Given::STRING.optional()),
        _ if path.starts_with("os.environ.") => Holds(Given::STRING),
        _ if path.starts_with("logging.") => Gives(Given::DATA),
        _ => return None,
    })
}

pub fn method(name: &str) -> Option<Method> {
    Some(match name {
        "apply" => Method::Apply,
        "copy" | "_asdict" | "model_dump" => Method::Clone,
        "sort" | "reverse" => Method::Copy,
        "append" | "add" => Method::Append,
        "insert" => Method::Insert,
        "extend" => Method::Extend,
        "get" => Method::Get,
        "pop" | "popleft" => Method::Pop,
        "remove" | "clear" | "discard" => Method::Shrink,
        "setdefault" => Method::Set,
        "update" | "merge" => Method::Update,
        "keys" => Method::Keys,
        "values" => Method::Values,
        "items" => Method::Pairs,
        "join" => Method::Join,
        "upper" | "lower" | "title" | "capitalize" | "casefold" | "strip" | "lstrip" | "rstrip"
        | "replace" | "format" | "removeprefix" | "removesuffix" | "zfill" | "decode"
        | "read_text" => Method::Text,
        "startswith" | "endswith" | "isdigit" => Method::TextTest,
        "split" | "rsplit" | "splitlines" | "partition" => Method::Split,
        "index" | "count" | "find" => Method::Gives(Given::of(Scalar::Integer)),
        "register_outputs" => Method::Gives(Given::BOOLEAN),
        "get_output" | "require_output" => Method::Gives(Given::DATA.output()),
        _ => return None,
    })
}

/// Modules that a folder of the same name, such as a repository's `pulumi/`, does not replace.
pub fn is_reserved(module: &str) -> bool {
    const STANDARD: [&str; 9] =
        ["typing", "types", "json", "os", "copy", "functools", "dataclasses", "logging", "yaml"];
    module == "pulumi" || STANDARD.contains(&module)
}

/// PyPI has no scopes, so anyone may publish a `pulumi_helpers`. Only what is named as the
/// generator names things counts: classes, their `get`, and `get_...` functions.
pub fn is_pulumis_own(segments: &[&str]) -> bool {
    let (package, last) = (segments[0], segments[segments.len() - 1]);
    let is_provider = ["pulumi_", "pulumiverse_"].iter().any(|prefix| package.starts_with(prefix));
    let is_generated =
        last.starts_with(char::is_uppercase) || last.split('_').next() == Some("get");
    package == "pulumi" || (is_provider && is_generated && package != "pulumi_policy")
}
