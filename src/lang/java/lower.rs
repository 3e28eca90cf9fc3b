//! What queries/java.scm leaves to code: imports, types, members and `new`.

use tree_sitter::Node;

use super::{calls, library};
use crate::api::Scalar;
use crate::ir::{AccessForm, Expr, ExprId, Literal, Module};
use crate::lang::nominal::CompiledSyntax;
use crate::lang::nominal::expressions::mention;
use crate::lang::nominal::expressions::{self, applied, call_of, giving, module_of};
use crate::lang::nominal::{classes, jvm, packages};
use crate::syntax::Lowerer;
use crate::text::Span;

const KEYWORDS: &str = "abstract assert boolean break byte case catch char class clone const continue \
    default do double else enum equals extends false final finalize finally float for getClass goto \
    hashCode if implements import instanceof int interface long native new notify notifyAll null \
    package private protected public return short static strictfp super switch synchronized this \
    throw throws toString transient true try void volatile wait while builder";

pub static SYNTAX: CompiledSyntax = CompiledSyntax { special, mask: None };

fn special<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let field = |name| node.child_by_field_name(name);
    let expr = match node.kind() {
        "method_invocation" => return calls::invocation(l, node),
        "method_reference" => return calls::reference(l, node),
        "package_declaration" => Expr::Literal(Literal::Null),
        "import_declaration" => return import(l, node),
        "super" => Expr::Super(*l.classes.last()?),
        "field_access" | "scoped_type_identifier" => return member(l, node),
        "generic_type" => {
            let [base, arguments] = l.parts(node)[..] else { return None };
            let base = l.expr(base);
            return Some(applied(l, base, arguments));
        }
        "object_creation_expression" => {
            let ty = l.field(node, "type")?;
            let callee = classes::unapplied(l, ty);
            let call = classes::call(l, callee, field("arguments")?, node);
            let Some(body) = l.parts(node).pop().filter(|last| last.kind() == "class_body") else {
                return Some(call);
            };
            Expr::Sequence(vec![classes::class(l, body), call])
        }
        "array_creation_expression" => {
            let annotation = l.field(node, "type")?;
            l.push(Expr::List(vec![annotation]), node);
            Expr::List(l.each(field("value")?))
        }
        "explicit_constructor_invocation" => {
            return classes::chained(
                l,
                node,
                field("constructor")?.kind() == "this",
                field("arguments")?,
            );
        }
        "assignment_expression" => {
            let (target, value) = (l.field(node, "left")?, l.field(node, "right")?);
            return Some(expressions::assignment(l, node, target, value));
        }
        "instanceof_expression" => {
            let (value, ty) = (l.field(node, "left")?, l.field(node, "right")?);
            match field("name") {
                Some(name) => expressions::type_test(l, node, value, Some(ty), name),
                None => giving(Scalar::Boolean, vec![value, ty]),
            }
        }
        "switch_expression" => {
            let arms = l.parts(field("body")?);
            if arms.iter().any(|arm| arm.kind() != "switch_rule") {
                return None;
            }
            return expressions::switch(l, node, field("condition")?, &arms);
        }
        _ => return expressions::lower(l, node),
    };
    Some(l.push(expr, node))
}

/// The words of a dotted name, if it is nothing else.
fn words<'t>(l: &mut Lowerer<'t>, mut node: Node<'t>) -> Option<Vec<Node<'t>>> {
    let mut all = Vec::new();
    while matches!(node.kind(), "scoped_identifier" | "scoped_type_identifier" | "field_access") {
        let [base, word] = l.parts(node)[..] else { return None };
        all.push(word);
        node = base;
    }
    all.push(node);
    all.reverse();
    node.kind().ends_with("identifier").then_some(all)
}

fn import<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let parts = l.parts(node);
    let mut words = words(l, *parts.first()?)?;
    let local = words.last().copied().filter(|_| parts.len() == 1);
    if local.is_some_and(|local| l.bytes(local) == b"Builder") {
        words.pop();
    }
    let import = jvm::import(l, &words, local)?;
    Some(l.push(Expr::Sequence(vec![import]), node))
}

fn member<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let [base, .., word] = l.parts(node)[..] else { return None };
    let is_package = |text: &str| {
        ["com.", "org.", "io.", "java."].iter().any(|root| text.starts_with(root))
            && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_'))
    };
    // A qualified name needs no import.
    let is_class = l.bytes(word).first().is_some_and(u8::is_ascii_uppercase);
    let base = match is_class && is_package(&l.text(base)) {
        true => module_of(l, l.text(base), base.byte_range().into()),
        false => l.expr(base),
    };
    let expr = match l.bytes(word) {
        // A builder is typed as the record that it sets.
        b"Builder" => Expr::Group(base),
        b"Empty" => {
            let value = l.module.push(Expr::Record(Vec::new()), Span::at(node.end_byte()));
            Expr::Annotated { value, annotation: base }
        }
        &[b't', digit @ b'1'..=b'8'] => {
            expressions::item(l, base, usize::from(digit - b'1'), false, word.byte_range().into())
        }
        _ => Expr::Access { base, key: key(l, word), form: AccessForm::Dot, lenient: false },
    };
    Some(l.push(expr, node))
}

/// Without the underscore that the generator puts after a reserved word.
pub fn key(l: &mut Lowerer, word: Node) -> ExprId {
    let text = l.text(word);
    let name = text.strip_suffix('_').filter(|name| is_reserved(name)).unwrap_or(&text);
    l.module.push_string(name, word.byte_range().into())
}

pub fn is_reserved(name: &str) -> bool {
    KEYWORDS.split(' ').any(|word| word == name)
}

/// The rules for names that the shared resolver does not know.
pub fn complete(module: &mut Module) {
    for id in module.ids() {
        match module.expr(id) {
            Expr::Name { name, .. } if name.starts_with(char::is_lowercase) => {
                separate_methods(module, id)
            }
            Expr::Class(_) => read_as_properties(module, id),
            _ => {}
        }
    }
    packages::export_classes(module);
    packages::see(module, packages::SIBLING, true);
}

fn is_method(module: &Module, bind: ExprId) -> bool {
    let value = module.unbound(bind);
    matches!(module.expr(value), Expr::Function(_)) && module.span(value) == module.span(bind)
}

/// After `var network = network("a")`, a call still means the method.
fn separate_methods(module: &mut Module, id: ExprId) {
    let Expr::Name { name, binds } = module.expr(id) else { return };
    let call = module.call_of(id).filter(|_| library::intrinsic(name).is_none());
    let Some(call) = call else {
        let variables = binds.iter().copied().filter(|&bind| !is_method(module, bind)).collect();
        module.nodes[id.0 as usize].expr = Expr::Name { name: name.clone(), binds: variables };
        return;
    };
    let is_it = |&bind: &ExprId| matches!(module.expr(bind), Expr::Bind { name: bound, .. } if bound == name);
    let in_classes = module.ancestors(id).map(|outer| match module.expr(outer) {
        Expr::Class(class) => class
            .parts
            .iter()
            .copied()
            .filter(is_it)
            .filter(|&bind| is_method(module, bind))
            .collect(),
        _ => Vec::new(),
    });
    let binds = in_classes.into_iter().find(|found| !found.is_empty());
    let binds = binds.unwrap_or_else(|| {
        packages::top_level(module).map(|found| found.1).filter(is_it).collect()
    });
    let is_sdks =
        |&import: &ExprId| module.text(import).windows(9).any(|text| text == b"Functions");
    let is_own = !binds.iter().chain(&module.wildcards).any(is_sdks);
    let is_local = binds.iter().any(|&bind| is_method(module, bind));
    let has_arguments = matches!(module.expr(call), Expr::Call { args, .. } if !args.is_empty());
    module.nodes[id.0 as usize].expr = Expr::Name { name: name.clone(), binds };
    if is_own && !is_local && !has_arguments {
        module.replace(call, Expr::Group(id));
    }
}

/// `a.b()` is lowered as a read, so a method without parameters is a member with its result.
fn read_as_properties(module: &mut Module, id: ExprId) {
    let Expr::Class(mut class) =
        std::mem::replace(&mut module.nodes[id.0 as usize].expr, Expr::Slot)
    else {
        return;
    };
    for member in &mut class.members {
        if let Expr::Function(function) = module.expr(module.unbound(member.value))
            && function.parameters.is_empty()
            && is_method(module, member.value)
        {
            let span = Span::at(module.span(member.value).end);
            let callee = mention(module, member.value, span);
            member.value = module.push(call_of(callee, Vec::new()), span);
            class.parts.push(member.value);
        }
    }
    module.replace(id, Expr::Class(class));
}
