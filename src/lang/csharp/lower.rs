//! What queries/csharp.scm leaves to code: usings, types, members, calls and patterns. A member's
//! key has its first letter in lower case, as the schema's properties have.

use tree_sitter::Node;

use super::{namespaces, objects};
use crate::api::Scalar;
use crate::api::path::lower_first;
use crate::ir::{AccessForm, EntryForm, Export, Exported, Expr, ExprId, Operator};
use crate::lang::nominal::CompiledSyntax;
use crate::lang::nominal::classes::{self, declared};
use crate::lang::nominal::expressions::{
    self, applied, call_of, giving, global_call, item, method_call, module_of, null, present,
};
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;

pub static SYNTAX: CompiledSyntax = CompiledSyntax { special, mask: None };

fn special<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let field = |name| node.child_by_field_name(name);
    let expr = match (node.kind(), l.parts(node).as_slice()) {
        ("using_directive", &[.., target]) => return using(l, node, target),
        ("namespace_declaration" | "file_scoped_namespace_declaration", [_, rest @ ..]) => {
            Expr::Block(rest.iter().map(|&part| l.expr(part)).collect())
        }
        ("declaration_list", _) => Expr::Block(l.each(node)),
        ("member_access_expression" | "qualified_name", _) => return member(l, node),
        ("alias_qualified_name", &[_, name]) => return Some(l.expr(name)),
        // An `InputList<T>` is an `Input<List<T>>`.
        ("generic_name", &[name, arguments]) if l.bytes(name) == b"InputList" => {
            let (base, items) =
                (l.module.push_name("pulumi.Input", name.byte_range().into()), l.each(arguments));
            let list = l.push(Expr::List(items), arguments);
            let key = l.push(Expr::List(vec![list]), arguments);
            return Some(l.access(base, key, AccessForm::Index, node));
        }
        ("generic_name", &[name, arguments]) => {
            let base = l.expr(name);
            return Some(applied(l, base, arguments));
        }
        ("nullable_type", &[inner]) => {
            let inner = l.expr(inner);
            return Some(l.optional(inner));
        }
        ("conditional_access_expression", &[base, rest]) => return conditional(l, base, rest),
        ("element_access_expression", &[base, subscript]) => {
            let base = l.expr(base);
            index(l, base, subscript, false)?
        }
        ("invocation_expression", _) => return invocation(l, node),
        ("argument", &[name, value]) => {
            Expr::Entry { key: l.word(name), value: l.expr(value), form: EntryForm::Keyword }
        }
        ("argument", &[value]) if !l.has_token(node, "out") && !l.has_token(node, "ref") => {
            return Some(l.expr(value));
        }
        ("declaration_expression", _) => {
            let value = l.push(Expr::Opaque(Vec::new()), node);
            return Some(classes::declare(l, node, value, None));
        }
        ("assignment_expression", &[left, right]) => {
            if matches!(left.kind(), "declaration_expression" | "tuple_expression") {
                let value = l.expr(right);
                return Some(classes::declare(l, left, value, None));
            }
            let (target, value) = (l.expr(left), l.expr(right));
            return Some(expressions::assignment(l, node, target, value));
        }
        ("postfix_unary_expression", &[operand]) if l.has_token(node, "!") => {
            let value = l.expr(operand);
            let span = Span::new(l.module.span(value).start, node.end_byte());
            // `!` only silences the compiler. A member that starts as `null!` is set later.
            if l.module.is_absent(value)
                && matches!(node.parent()?.kind(), "property_declaration" | "variable_declarator")
            {
                return Some(present(l, value, span));
            }
            return Some(l.module.push(Expr::Group(value), span));
        }
        ("as_expression", &[value, ty]) => {
            Expr::Annotated { value: l.expr(value), annotation: l.expr(ty) }
        }
        ("is_pattern_expression", &[value, pattern]) => pattern_test(l, node, value, pattern)?,
        ("switch_expression", [subject, arms @ ..]) => {
            return expressions::switch(l, node, *subject, arms);
        }
        ("constructor_initializer", &[arguments]) => {
            let own = l.has_token(node, "this");
            return classes::chained(l, node, own, arguments);
        }
        ("property_declaration", _) => return property(l, node, field("name")?),
        _ => return objects::lower(l, node).or_else(|| expressions::lower(l, node)),
    };
    Some(l.push(expr, node))
}

pub fn key(l: &mut Lowerer, word: Node) -> ExprId {
    // The `Get` of `Get<T>`.
    let word = if word.kind() == "generic_name" { word.child(0).unwrap_or(word) } else { word };
    l.module
        .push_string(lower_first(l.text(word).trim_start_matches('@')), word.byte_range().into())
}

fn using<'t>(l: &mut Lowerer<'t>, node: Node<'t>, target: Node<'t>) -> Option<ExprId> {
    let (alias, path) = (node.child_by_field_name("name"), l.text(target).replace("global::", ""));
    let steps: Vec<_> = path.split('.').collect();
    let is_whole = (alias.is_none() && !l.has_token(node, "static"))
        || namespaces::root_length(&steps) == Some(steps.len());
    let value = match (target.child_by_field_name("qualifier"), target.child_by_field_name("name"))
    {
        // An alias does not show whether it names a namespace or a class.
        (Some(outer), Some(name)) if !is_whole && name.kind() == "identifier" => {
            let namespace = namespaces::specifier(&steps[..steps.len() - 1].join("."));
            let (base, key) = (module_of(l, namespace, outer.byte_range().into()), key(l, name));
            let form = if alias.is_some() { AccessForm::Import } else { AccessForm::Dot };
            let span = Span::new(alias.unwrap_or(target).start_byte(), target.end_byte());
            l.module.push(Expr::Access { base, key, form, lenient: false }, span)
        }
        _ if path.contains('<') || (steps.len() == 1 && !is_whole) => l.expr(target),
        _ => module_of(l, namespaces::specifier(&path), target.byte_range().into()),
    };
    let name = alias.map_or(Exported::Wildcard, |alias| Exported::Named(l.text(alias)));
    let statement = match &name {
        Exported::Named(name) => {
            l.bind_name(name.clone(), l.module.span(value), value, None, Binding::Local)
        }
        _ => {
            l.module.wildcards.push(value);
            value
        }
    };
    if l.has_token(node, "global") {
        l.module.exports.push(Export { name, value });
    }
    Some(l.push(Expr::Sequence(vec![statement]), node))
}

fn member<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let field = |name| node.child_by_field_name(name);
    let (written, word) = (field("expression").or(field("qualifier"))?, field("name")?);
    // A qualified name needs no `using`.
    if node.byte_range().len() < 80 {
        let path = l.text(node).replace("global::", "");
        let steps: Vec<_> = path.split('.').collect();
        let is_library = matches!(
            &*path,
            "System.Collections.Generic"
                | "System.Collections.Immutable"
                | "System.IO"
                | "System.Text.Json"
        );
        if is_library
            || (namespaces::root_length(&steps) == Some(steps.len()) && word.kind() == "identifier")
        {
            return Some(module_of(l, namespaces::specifier(&path), node.byte_range().into()));
        }
    }
    let base = match l.bytes(written) {
        b"this" => l.module.push_name("this", written.byte_range().into()),
        b"base" => l.push(Expr::Super(*l.classes.last()?), written),
        b"Pulumi" | b"System" => module_of(l, l.text(written), written.byte_range().into()),
        _ => l.expr(written),
    };
    Some(member_of(l, base, word))
}

fn member_of<'t>(l: &mut Lowerer<'t>, base: ExprId, word: Node<'t>) -> ExprId {
    let span = Span::new(l.module.span(base).start, word.end_byte());
    let expr = match l.bytes(word) {
        b"IsDefault" | b"IsDefaultOrEmpty" | b"IsEmpty" => method_call(l, base, "any", span),
        b"Values" if !l.module.file.bytes[span.end..].trim_ascii_start().starts_with(b"=") => {
            method_call(l, base, "values", span)
        }
        b"HasValue" => Expr::Operation {
            operator: Operator::NotEqual,
            operands: vec![base, null(l, span.end)],
        },
        b"Empty" if l.module.text(base).starts_with(b"ImmutableArray<") => Expr::List(Vec::new()),
        &[b'I', b't', b'e', b'm', digit @ b'1'..=b'8'] => {
            item(l, base, usize::from(digit - b'1'), false, word.byte_range().into())
        }
        // What an initializer leaves out is null. `Value` is also that of a nullable number.
        text => Expr::Access {
            base,
            key: key(l, word),
            form: AccessForm::Dot,
            lenient: text != b"Value",
        },
    };
    let access = l.module.push(expr, span);
    match word.named_child(1) {
        Some(arguments) if word.kind() == "generic_name" => applied(l, access, arguments),
        _ => access,
    }
}

fn index<'t>(
    l: &mut Lowerer<'t>,
    base: ExprId,
    subscript: Node<'t>,
    lenient: bool,
) -> Option<Expr> {
    let [key] = l.each(subscript)[..] else { return None };
    Some(
        match l.module.text(key).windows(2).any(|text| text == b"..")
            && l.module.word(key).is_none()
        {
            true => Expr::Operation { operator: Operator::Slice, operands: vec![base, key] },
            false => Expr::Access { base, key, form: AccessForm::Index, lenient },
        },
    )
}

/// `a?.b.c` parses as `a` and `.b.c`.
fn conditional<'t>(l: &mut Lowerer<'t>, base: Node<'t>, rest: Node<'t>) -> Option<ExprId> {
    let mut firsts = std::iter::successors(Some(rest), |node| node.named_child(0));
    let binding = firsts.find(|node| node.kind().ends_with("_binding_expression"))?;
    let base = l.expr(base);
    let start = l.module.span(base).start;
    let first = match binding.child_by_field_name("name") {
        Some(word) => member_of(l, base, word),
        None => {
            let item = index(l, base, binding, true)?;
            l.module.push(item, Span::new(start, binding.end_byte()))
        }
    };
    l.substitute(binding, first);
    let whole = l.expr(rest);
    for outer in l.module.ancestors(first).collect::<Vec<_>>() {
        l.module.nodes[outer.0 as usize].span.start = start;
    }
    Some(whole)
}

fn invocation<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let written = l.field(node, "function")?;
    let callee = match l.module.text(written).ends_with(b">") {
        true => classes::unapplied(l, written),
        false => written,
    };
    if callee != written {
        l.module.replace(written, Expr::Slot);
    }
    let call = classes::call(l, callee, node.child_by_field_name("arguments")?, node);
    if let (&Expr::Access { base, key, .. }, Expr::Call { args, keywords: None, .. }) =
        (l.module.expr(callee), l.module.expr(call))
        && let Some(idiom) = idiom(l, base, key, args.clone(), l.module.span(call))
    {
        l.module.replace(callee, Expr::Slot);
        l.module.replace(call, idiom);
    }
    Some(call)
}

/// Library calls that are syntax in other languages.
fn idiom(
    l: &mut Lowerer,
    base: ExprId,
    key: ExprId,
    args: Vec<ExprId>,
    span: Span,
) -> Option<Expr> {
    let (name, word) = (l.module.word(key)?.to_owned(), l.module.span(key));
    let class = l.module.text(base).rsplit(|&byte| byte == b'.').next()?;
    Some(match (name.as_str(), &args[..]) {
        ("create", _) if class == b"ImmutableArray" => Expr::List(args),
        ("empty", []) if matches!(class, b"Array" | b"Enumerable") => Expr::List(args),
        ("first" | "single", []) => item(l, base, 0, false, word),
        ("firstOrDefault" | "singleOrDefault", []) => item(l, base, 0, true, word),
        ("getAt" | "elementAt", &[key]) => {
            Expr::Access { base, key, form: AccessForm::Index, lenient: false }
        }
        ("toString", _) => global_call(l, "string", vec![base], span.end),
        ("toOutput", []) => global_call(l, "pulumi.Output.create", vec![base], span.end),
        ("configureAwait", _) => Expr::Group(base),
        ("add", [_, _]) => {
            let key = l.module.push_string("tryAdd", word);
            call_of(
                l.module
                    .push(Expr::Access { base, key, form: AccessForm::Dot, lenient: false }, span),
                args,
            )
        }
        _ => return None,
    })
}

fn pattern_test<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    value: Node<'t>,
    pattern: Node<'t>,
) -> Option<Expr> {
    let (value, name) = (l.expr(value), pattern.child_by_field_name("name"));
    let operator = match (l.bytes(pattern), name) {
        (b"null", _) => Operator::Equal,
        (b"not null" | b"{ }" | b"{}", _) => Operator::NotEqual,
        (_, Some(name)) => {
            let ty = declared(l, pattern);
            return Some(expressions::type_test(l, node, value, ty, name));
        }
        _ => return Some(giving(Scalar::Boolean, vec![value, l.expr(pattern)])),
    };
    Some(Expr::Operation { operator, operands: vec![value, null(l, node.end_byte())] })
}

/// A property with a getter has the value that the getter gives.
fn property<'t>(l: &mut Lowerer<'t>, node: Node<'t>, name: Node<'t>) -> Option<ExprId> {
    let annotation = declared(l, node);
    let accessors = node.child_by_field_name("accessors").map_or(Vec::new(), |list| l.parts(list));
    let (mut parts, mut value) = (Vec::new(), l.field(node, "value"));
    for accessor in
        accessors.into_iter().filter(|accessor| accessor.child_by_field_name("body").is_some())
    {
        let function = classes::function(l, accessor);
        match l.has_token(accessor, "get") {
            true => value = Some(l.push(call_of(function, Vec::new()), accessor)),
            false => parts.push(function),
        }
    }
    let value = value.unwrap_or_else(|| l.push(Expr::Slot, name));
    parts.push(l.bind_name(
        l.text(name),
        node.byte_range().into(),
        value,
        annotation,
        Binding::Local,
    ));
    Some(l.push(Expr::Sequence(parts), node))
}
