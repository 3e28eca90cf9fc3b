//! Lowering of Java's calls. A chain of setters is a record, a getter is a member, and library
//! calls that are syntax in other languages, such as `List.of(a)`, become that syntax.

use tree_sitter::Node;

use super::library;
use super::lower::key;
use crate::ir::{AccessForm, EntryForm, Expr, ExprId, Fallback, Parameter, ParameterKind};
use crate::lang::Method;
use crate::lang::nominal::expressions::mention;
use crate::lang::nominal::expressions::{call_of, global_call, item, null, present};
use crate::lang::nominal::{classes, jvm};
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;

/// `object.name(arguments)`.
#[derive(Clone, Copy)]
struct Link<'t> {
    node: Node<'t>,
    object: Node<'t>,
    name: Node<'t>,
    arguments: Node<'t>,
}

fn link(node: Node<'_>) -> Option<Link<'_>> {
    let field = |name| node.child_by_field_name(name);
    Some(Link {
        node,
        object: field("object")?,
        name: field("name")?,
        arguments: field("arguments")?,
    })
}

pub fn invocation<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let Some(call) = link(node) else {
        let callee = l.field(node, "name")?;
        return Some(classes::call(l, callee, node.child_by_field_name("arguments")?, node));
    };
    if let Some(built) = builder(l, call) {
        return Some(built);
    }
    let (base, args) = (l.expr(call.object), l.each(call.arguments));
    let expr = match l.module.expr(base) {
        Expr::Name { name, .. } => function(l, &name.clone(), call, &args),
        _ if l.bytes(call.object).starts_with(b"java.") => {
            function(l, l.text(call.object).rsplit('.').next()?, call, &args)
        }
        _ => None,
    };
    Some(match expr {
        Some(expr) => l.push(expr, node),
        None => method(l, base, call, args),
    })
}

/// `XArgs.builder().a(1).b(2)`, with or without `.build()`.
fn builder<'t>(l: &mut Lowerer<'t>, last: Link<'t>) -> Option<ExprId> {
    let mut setters = Vec::new();
    let is_built = l.bytes(last.name) == b"build";
    let mut first = if is_built { link(last.object)? } else { last };
    while l.bytes(first.name) != b"builder" {
        if l.parts(first.arguments).is_empty() && (!is_built || l.bytes(first.name) == b"build") {
            return None;
        }
        setters.push(first);
        first = link(first.object)?;
    }
    let annotation = l.expr(first.object);
    let mut members = Vec::new();
    for defaults in l.parts(first.arguments) {
        let copied = l.expr(defaults);
        members.push(l.push(Expr::Spread(copied), defaults));
    }
    for &setter in setters.iter().rev() {
        let span = Span::new(setter.name.prev_sibling()?.start_byte(), setter.node.end_byte());
        let (key, args) = (key(l, setter.name), l.each(setter.arguments));
        let name = l.text(setter.name);
        let value = match args.is_empty() {
            // No varargs, or what Pulumi's examples write for an empty object.
            true => {
                let [left, right] = [Expr::List(Vec::new()), Expr::Record(Vec::new())]
                    .map(|empty| l.module.push(empty, Span::at(span.end - 1)));
                l.module.push(
                    Expr::Choice { when: Fallback::Undefined, left, right },
                    Span::at(span.end - 1),
                )
            }
            false => jvm::set_value(&mut l.module, &name, args, span),
        };
        members.push(l.module.push(Expr::Entry { key, value, form: EntryForm::Setter }, span));
    }
    let value = l.push(Expr::Record(members), last.node);
    Some(l.push(Expr::Annotated { value, annotation }, last.node))
}

fn function(l: &mut Lowerer, class: &str, call: Link, args: &[ExprId]) -> Option<Expr> {
    Some(match (class, l.bytes(call.name)) {
        ("List" | "Set" | "Stream" | "ImmutableList", b"of")
        | ("Arrays", b"asList")
        | ("Collections", b"singletonList" | b"emptyList")
        | ("Map", b"entry") => Expr::List(args.to_vec()),
        ("Map" | "ImmutableMap", b"of") => {
            let mut entries = Vec::new();
            for pair in args.chunks_exact(2) {
                let span = Span::new(l.module.span(pair[0]).start, l.module.span(pair[1]).end);
                entries.push(l.module.push(
                    Expr::Entry { key: pair[0], value: pair[1], form: EntryForm::Pair },
                    span,
                ));
            }
            Expr::Record(entries)
        }
        ("Optional", b"empty") => Expr::Literal(crate::ir::Literal::Null),
        ("Objects", b"requireNonNull") => {
            Expr::Group(present(l, *args.first()?, call.node.byte_range().into()))
        }
        ("Objects", b"requireNonNullElse") => {
            Expr::Choice { when: Fallback::Absent, left: *args.first()?, right: *args.get(1)? }
        }
        _ => return None,
    })
}

fn method<'t>(l: &mut Lowerer<'t>, base: ExprId, call: Link<'t>, args: Vec<ExprId>) -> ExprId {
    let (span, name) = (Span::from(call.node.byte_range()), l.text(call.name));
    let word = call.name.byte_range().into();
    let is_variable = l.bytes(call.object).first().is_some_and(u8::is_ascii_lowercase);
    let is_function = |l: &Lowerer, id| {
        matches!(l.module.expr(id), Expr::Function(_)) || l.module.text(id).contains(&b':')
    };
    let expr = match (name.as_str(), &args[..]) {
        ("build" | "asSecret" | "asPlaintext", [])
            if is_variable
                || name != "build"
                || link(call.object)
                    .is_some_and(|inner| inner.arguments.named_child_count() > 0) =>
        {
            Expr::Group(base)
        }
        ("join", []) => Expr::Await(base),
        ("get", [])
            if link(call.object).is_some_and(|inner| l.bytes(inner.name).ends_with(b"Plain")) =>
        {
            Expr::Await(base)
        }
        ("getFirst", []) => item(l, base, 0, false, word),
        ("get", &[index]) if l.module.text(index) == b"0" => item(l, base, 0, false, word),
        ("toString", []) => global_call(l, "String", vec![base], span.end),
        ("intValue", []) => global_call(l, "int", vec![base], span.end),
        ("doubleValue", []) => global_call(l, "double", vec![base], span.end),
        // An Optional is taken as its nullable value.
        ("get", []) | ("orElseThrow", _) => return present(l, base, span),
        ("orElse", &[right]) => Expr::Choice { when: Fallback::Absent, left: base, right },
        ("orElseGet", &[supplier]) => {
            let right = l.module.push(call_of(supplier, Vec::new()), Span::at(span.end));
            Expr::Choice { when: Fallback::Absent, left: base, right }
        }
        ("map" | "flatMap" | "filter" | "ifPresent", &[callback])
            if !is_stream(l, call) && is_function(l, callback) =>
        {
            if_present(l, base, callback, name == "filter", span)
        }
        // A function of the program's own, and not an Output.
        ("accept" | "apply" | "test", [first, ..]) if is_variable && !is_function(l, *first) => {
            call_of(l.module.push(Expr::Group(base), l.module.span(base)), args)
        }
        // These are on the context, which only ever reaches a program as a parameter.
        ("config", [] | [_]) if matches!(l.bytes(call.object), b"ctx" | b"context") => {
            global_call(l, "pulumi.Config", args, span.end)
        }
        ("export", [_, _]) => global_call(l, "pulumi.export", args, span.end),
        _ => return member_call(l, base, call, args),
    };
    l.module.push(expr, span)
}

fn member_call<'t>(l: &mut Lowerer<'t>, base: ExprId, call: Link<'t>, args: Vec<ExprId>) -> ExprId {
    let (span, name) = (Span::from(call.node.byte_range()), l.text(call.name));
    let access = |l: &mut Lowerer<'t>, end| {
        let key = key(l, call.name);
        l.module.push(
            Expr::Access { base, key, form: AccessForm::Dot, lenient: false },
            Span::new(span.start, end),
        )
    };
    // Properties have some of the library's names: `filter()`, `values()`.
    let needs_arguments = |method| {
        !matches!(
            method,
            Method::Copy
                | Method::Find
                | Method::Keys
                | Method::Values
                | Method::Pairs
                | Method::Text
                | Method::TextTest
                | Method::Gives(_)
        )
    };
    let is_getter = args.is_empty()
        && library::method(&name).is_none_or(needs_arguments)
        && !l.bytes(call.object).ends_with(b"Functions");
    if is_getter {
        return access(l, span.end);
    }
    let callee = access(l, call.name.end_byte());
    // A map's callback takes the key first, and the analysis gives the value first.
    if let ("forEach", &[callback]) = (name.as_str(), &args[..])
        && let Expr::Function(function) = &mut l.module.nodes[callback.0 as usize].expr
    {
        function.parameters.reverse();
    }
    // Only the receiver tells a setter from a call.
    let set = (!args.is_empty()).then(|| jvm::set_value(&mut l.module, &name, args.clone(), span));
    let is_single = args.len() == 1 && set == args.first().copied();
    let id = l.module.push(call_of(callee, args), span);
    if let Some(value) = set {
        l.module.chained_setters.insert(id, value);
        if !is_single {
            l.module.nodes[value.0 as usize].parent = Some(id);
            // The paths of an option are surely a list.
            if let Expr::List(items) = l.module.expr(value)
                && l.module.has_spread(items)
            {
                let items = Expr::List(items.clone());
                l.module.replace(value, items);
            }
        }
    }
    id
}

/// Whether `map` is that of a stream, and not that of an Optional.
fn is_stream(l: &Lowerer, call: Link) -> bool {
    let earlier = std::iter::successors(link(call.object), |inner| link(inner.object));
    let verdict = |inner: Link| match l.bytes(inner.name) {
        b"findFirst" | b"findAny" | b"min" | b"max" | b"reduce" => Some(false),
        b"stream" | b"boxed" | b"mapToObj" => Some(true),
        _ => l.bytes(inner.object).ends_with(b"Stream").then_some(true),
    };
    earlier.into_iter().find_map(verdict).unwrap_or(false)
}

/// `a.map(f)` is `(var it = a) != null ? f(it) : null`.
fn if_present(l: &mut Lowerer, base: ExprId, callback: ExprId, keeps: bool, span: Span) -> Expr {
    let (place, end) = (l.module.span(base), Span::at(span.end));
    let value = present(l, base, place);
    let test = l.bind_name(String::new(), place, value, None, Binding::Local);
    let argument = mention(&mut l.module, test, end);
    let is_wrapped = l.module.text(callback) == b"List::of";
    let mut then = l.module.push(
        if is_wrapped { Expr::List(vec![argument]) } else { call_of(callback, vec![argument]) },
        end,
    );
    if keeps {
        let kept = mention(&mut l.module, test, end);
        then = l.module.push(Expr::Sequence(vec![then, kept]), end);
    }
    Expr::Branch { test, then, otherwise: Some(null(l, span.end)) }
}

/// `Class::name`. That of a getter of the SDK is `it -> it.name()`, and `List::of` is `it -> [it]`.
pub fn reference<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (owner, name) = match l.parts(node)[..] {
        [class] => return Some(l.expr(class)).map(|class| l.push(Expr::Group(class), node)),
        [owner, .., name] => (owner, name),
        [] => return None,
    };
    let (base, is_list) = (l.expr(owner), l.bytes(node).ends_with(b"List::of"));
    if !is_list && !is_sdks(l, &l.text(owner)) {
        let key = l.word(name);
        return Some(l.access(base, key, AccessForm::Dot, node));
    }
    Some(classes::inside(l, node, |l| {
        let place = Span::at(node.start_byte());
        let slot = l.module.push(Expr::Slot, place);
        let parameter = Parameter { name: String::new(), slot, kind: ParameterKind::Required };
        let bind = classes::parameter(l, parameter, slot, Some(base).filter(|_| !is_list));
        let base = mention(&mut l.module, bind, place);
        let body = match is_list {
            true => Expr::List(vec![base]),
            false => {
                Expr::Access { base, key: key(l, name), form: AccessForm::Dot, lenient: false }
            }
        };
        let body = l.push(body, node);
        classes::current(l).parts.push(body);
        classes::current(l).results.push(body);
    }))
}

/// Whether a class is, or may be, imported from an SDK.
fn is_sdks(l: &Lowerer, class: &str) -> bool {
    let source = &l.module.file.bytes;
    let imports = || crate::lang::nominal::packages::after_keyword(source, "import");
    let is_provider = |path: &[u8]| {
        path.starts_with(jvm::PULUMI.as_bytes()) || path.windows(9).any(|text| text == b".outputs.")
    };
    let is_declared = ["class ", "record "]
        .iter()
        .any(|word| memchr::memmem::find(source, format!("{word}{class}").as_bytes()).is_some());
    let may_be = match imports()
        .find(|path| path.trim_ascii_end().ends_with(format!(".{class}").as_bytes()))
    {
        Some(path) => is_provider(path),
        None => {
            is_provider(class.as_bytes())
                || (!is_declared
                    && imports().any(|path| is_provider(path) && path.ends_with(b".outputs.*")))
        }
    };
    may_be
        && !class.ends_with("Functions")
        && class != "Output"
        && library::intrinsic(class).is_none()
}
