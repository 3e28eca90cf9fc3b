//! What queries/python.scm leaves to code: modules, classes, strings and comprehensions.

use tree_sitter::Node;

use crate::api::Scalar;
use crate::ir::{
    AccessForm, Class, ClassMember, Export, Exported, Expr, ExprId, Literal, Mark, Module,
    Operator, ScopeKind,
};
use crate::syntax::{Binding, Dialect, Form, Lowerer};
use crate::text::Span;

pub struct PythonSyntax;

impl Dialect for PythonSyntax {
    fn special<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        special(l, node).unwrap_or_else(|| l.opaque(node))
    }

    fn idiom<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
        let callee = node.child(0).filter(|_| l.form(node) == Some(Form::Call))?;
        let arguments = node.child(node.child_count() - 1);
        let text = l.bytes(callee);
        if text == b"super" {
            return Some(l.push(Expr::Super(*l.classes.last()?), node));
        }
        if let Some(field) = field_default(l, text, arguments?) {
            return Some(field);
        }
        match text {
            b"namedtuple" | b"collections.namedtuple" => return named_tuple(l, node, arguments?),
            b"isinstance" => return kind_test(l, node, arguments?),
            b"importlib.import_module" | b"import_module" => {
                let source =
                    arguments?.named_child(0).filter(|source| source.named_child_count() == 3)?;
                let module = module_of(
                    l,
                    l.text(source.named_child(1).filter(|part| part.kind() == "string_content")?),
                    source,
                );
                return Some(l.push(Expr::Sequence(vec![module]), node));
            }
            _ => {}
        }
        // `Base.method(self, ...)` passes the receiver itself, and `__init__` constructs the base.
        let first = arguments?.named_child(0).map(|first| l.bytes(first));
        let has_receiver = first == Some(b"self")
            && callee.child(0).is_some_and(|base| {
                let class = l.bytes(base).rsplit(|&byte| byte == b'.').next();
                callee.kind() == "attribute"
                    && class.is_some_and(|name| name.first().is_some_and(u8::is_ascii_uppercase))
            });
        let callee = match text.ends_with(b".__init__") {
            true => l.field(callee, "object")?,
            false if has_receiver && l.classes.last().is_some_and(|_| is_override(l, callee)) => {
                l.expr(callee)
            }
            false => return None,
        };
        Some(l.call(callee, arguments, usize::from(has_receiver), node))
    }

    fn annotation<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        let first = l.module.nodes.len();
        let annotation = l.expr(node);
        for id in (first..l.module.nodes.len()).map(|index| ExprId(index as u32)) {
            unquote_reference(l, id);
        }
        annotation
    }

    fn assignment(&self) -> Binding {
        Binding::Local
    }

    fn is_lenient(&self) -> bool {
        false
    }
}

/// Every top-level name can be imported, and so can what a `*` brought in.
pub fn export_globals(module: &mut Module) {
    let globals = module.ids().filter_map(|value| match module.expr(value) {
        Expr::Bind { name, declares: Some(Module::TOP), .. } => {
            Some(Export { name: Exported::Named(name.clone()), value })
        }
        _ => None,
    });
    let stars = module.wildcards.iter().map(|&value| Export { name: Exported::Wildcard, value });
    module.exports = globals.chain(stars).collect();
}

fn special<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let expr = match node.kind() {
        // Most strings are simple, and walking their parts would cost more than all else.
        "string"
            if let [b'"', text @ .., b'"'] | [b'\'', text @ .., b'\''] = l.bytes(node)
                && !matches!(text.first(), Some(b'"' | b'\'')) =>
        {
            Expr::Literal(Literal::String(String::from_utf8_lossy(text).into_owned()))
        }
        "string" => match l.each(node) {
            operands if operands.is_empty() => {
                let (opening, closing) = (node.child(0)?, node.child(node.child_count() - 1)?);
                let content = l.module.file.bytes.get(opening.end_byte()..closing.start_byte())?;
                Expr::Literal(Literal::String(String::from_utf8_lossy(content).into_owned()))
            }
            operands => Expr::Operation { operator: Operator::Gives(Scalar::String), operands },
        },
        "concatenated_string" => {
            Expr::Operation { operator: Operator::Gives(Scalar::String), operands: l.each(node) }
        }
        "as_pattern" => {
            let &[value, target] = l.parts(node).as_slice() else { return None };
            let entered = l.expr(value);
            return Some(l.bind(target, entered, None, Binding::Local));
        }
        "global_statement" | "nonlocal_statement" => {
            for name in l.parts(node) {
                l.outer_names.push((l.module.scope, l.text(name)));
            }
            Expr::Sequence(Vec::new())
        }
        "delete_statement" => {
            let &[target] = l.parts(node).as_slice() else { return None };
            return Some(l.delete(target));
        }
        "match_statement" => return super::matches::statement(l, node),
        "future_import_statement" => Expr::Literal(Literal::Null),
        "import_statement" => {
            Expr::Sequence(l.parts(node).into_iter().filter_map(|name| import(l, name)).collect())
        }
        "import_from_statement" => Expr::Sequence(import_from(l, node)?),
        "type_alias_statement" => {
            let ty = l.field(node, "right")?;
            let alias = l.push(Expr::Alias(ty), node);
            return Some(l.bind(node.child_by_field_name("left")?, alias, None, Binding::Local));
        }
        "function_definition" | "class_definition" => return definition(l, node, &[]),
        "decorated_definition" => {
            let parts = l.parts(node);
            let (&inner, decorators) = parts.split_last()?;
            return definition(l, inner, decorators);
        }
        _ => return comprehension(l, node),
    };
    Some(l.push(expr, node))
}

/// Whether `Base.method` is called from a method of the same name, not as a static helper.
fn is_override(l: &Lowerer, callee: Node) -> bool {
    let mut around = std::iter::successors(callee.parent(), Node::parent);
    let function = around.find(|node| node.kind() == "function_definition");
    let names = function
        .and_then(|function| function.child_by_field_name("name"))
        .zip(callee.child_by_field_name("attribute"));
    names.is_some_and(|(own, called)| l.bytes(own) == l.bytes(called))
}

/// `namedtuple("Name", "a b")` is a class of those fields.
fn named_tuple<'t>(l: &mut Lowerer<'t>, node: Node<'t>, arguments: Node<'t>) -> Option<ExprId> {
    let &[_, fields] = l.parts(arguments).as_slice() else { return None };
    let text =
        Some(l.text(fields)).filter(|_| matches!(fields.kind(), "string" | "list" | "tuple"))?;
    let names =
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty());
    let members = names.map(|name| {
        let (value, any) = (l.push(Expr::Slot, fields), l.push(Expr::Opaque(Vec::new()), fields));
        ClassMember { name: name.to_owned(), value, annotation: Some(any) }
    });
    let class = Class { members: members.collect(), ..Class::default() };
    Some(l.push(Expr::Class(Box::new(class)), node))
}

/// `isinstance(x, str)` or `isinstance(x, (list, tuple))`.
fn kind_test<'t>(l: &mut Lowerer<'t>, node: Node<'t>, arguments: Node<'t>) -> Option<ExprId> {
    let &[value, kinds] = l.parts(arguments).as_slice() else { return None };
    let mut words =
        l.bytes(kinds).split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let operator = match l.bytes(kinds) {
        b"str" => Operator::IsText,
        _ if words.all(|word| matches!(word, b"list" | b"tuple" | b"set")) => Operator::IsList,
        _ => return None,
    };
    let operands = vec![l.expr(value)];
    Some(l.push(Expr::Operation { operator, operands }, node))
}

/// A forward reference, `"compute.ServerGroup"`, is the name that it holds.
fn unquote_reference(l: &mut Lowerer, id: ExprId) {
    let (span, text) = (l.module.span(id), l.module.text(id));
    let Expr::Literal(Literal::String(dotted)) = l.module.expr(id) else { return };
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    let names_class =
        dotted.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase));
    if text.len() != dotted.len() + 2 || !dotted.bytes().all(is_name) || !names_class {
        return;
    }
    let (mut at, mut path) = (span.start + 1, None);
    for part in dotted.clone().split('.') {
        let word = Span::new(at, at + part.len());
        at = word.end + 1;
        path = Some(match path {
            None => l.module.push_name(part, word),
            Some(base) => {
                let key = l.module.push_string(part, word);
                let access = Expr::Access { base, key, form: AccessForm::Dot, lenient: false };
                l.module.push(access, Span::new(span.start + 1, word.end))
            }
        });
    }
    l.module.replace(id, Expr::Group(path.expect("a split gives a part")));
}

/// A dataclass's `field(default=x)` or `field(default_factory=f)` is its default.
fn field_default<'t>(l: &mut Lowerer<'t>, callee: &[u8], arguments: Node<'t>) -> Option<ExprId> {
    if !matches!(callee, b"field" | b"dataclasses.field" | b"Field") {
        return None;
    }
    l.parts(arguments).into_iter().find_map(|keyword| {
        match l.bytes(keyword.child_by_field_name("name")?) {
            b"default" => l.field(keyword, "value"),
            b"default_factory" => {
                let callee = l.field(keyword, "value")?;
                Some(l.push(Expr::Call { callee, args: Vec::new(), keywords: None }, keyword))
            }
            _ => None,
        }
    })
}

fn module_of(l: &mut Lowerer, specifier: String, node: Node) -> ExprId {
    l.push(Expr::Import { specifier, default: false }, node)
}

/// `import a.b` binds `a`; `import a.b as c` binds `c` to `a.b`.
fn import<'t>(l: &mut Lowerer<'t>, name: Node<'t>) -> Option<ExprId> {
    let (module, local) = match l.parts(name).as_slice() {
        &[module, alias] if name.kind() == "aliased_import" => (module, alias),
        parts => (*parts.first()?, *parts.first()?),
    };
    let value = module_of(l, l.text(module), module);
    let bind = l.bind(local, value, None, Binding::Local);
    if module != local || l.parts(name).len() == 1 {
        return Some(bind);
    }
    let whole = module_of(l, l.text(name), name);
    Some(l.push(Expr::Sequence(vec![whole, bind]), name))
}

fn import_from<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<Vec<ExprId>> {
    let parts = l.parts(node);
    let (&source, names) = parts.split_first()?;
    let mut binds = Vec::new();
    for &part in names {
        let base = module_of(l, l.text(source), source);
        if part.kind() == "wildcard_import" {
            l.module.wildcards.push(base);
            continue;
        }
        let words = l.parts(part);
        let key = l.word(*words.first()?);
        let value = l.access(base, key, AccessForm::Import, part);
        binds.push(l.bind(*words.last()?, value, None, Binding::Local));
    }
    Some(binds)
}

fn definition<'t>(l: &mut Lowerer<'t>, node: Node<'t>, decorators: &[Node<'t>]) -> Option<ExprId> {
    let name = node.child_by_field_name("name")?;
    let texts: Vec<&[u8]> = decorators.iter().map(|&decorator| l.bytes(decorator)).collect();
    let has =
        |suffix: &str| texts.iter().any(|text| text.trim_ascii_end().ends_with(suffix.as_bytes()));
    let in_class = l.module.scopes[l.module.scope.0 as usize].kind == ScopeKind::Class;
    let value = if node.kind() == "class_definition" {
        class(l, node)?
    } else {
        let owner = l.classes.last().copied().filter(|_| in_class && !has("staticmethod"));
        let receiver = owner.map(if has("classmethod") { Expr::OwnClass } else { Expr::This });
        let callee = l.function(node, receiver);
        // What it yields is what `with` binds.
        if has("contextmanager")
            && let Expr::Function(function) = &mut l.module.nodes[callee.0 as usize].expr
        {
            function.is_generator = false;
        }
        if let Some(class) = owner.filter(|_| has(".setter")) {
            return Some(l.call_setter(class, &l.text(name), callee));
        }
        let callee = decorators
            .iter()
            .rev()
            .fold(callee, |inner, &decorator| decorate(l, decorator, inner).unwrap_or(inner));
        if has("overload") {
            return Some(callee);
        }
        match has("property") {
            true => l.push(Expr::Call { callee, args: Vec::new(), keywords: None }, node),
            false => callee,
        }
    };
    Some(l.bind(name, value, None, Binding::Local))
}

/// A method's receiver is not among its arguments here, though its decorator would see it, so a
/// method is left as it is.
fn decorate<'t>(l: &mut Lowerer<'t>, decorator: Node<'t>, function: ExprId) -> Option<ExprId> {
    if l.module.scopes[l.module.scope.0 as usize].kind == ScopeKind::Class {
        return None;
    }
    let (callee, span) = (l.expr(decorator.named_child(0)?), l.module.span(function));
    let call = l.module.push(Expr::Call { callee, args: vec![function], keywords: None }, span);
    l.module.marks.insert(call, Mark::Decoration);
    Some(call)
}

fn class<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let body = node.child_by_field_name("body")?;
    let bases = node.child_by_field_name("superclasses").map(|list| l.each(list));
    let mut class = Class { bases: bases.unwrap_or_default(), ..Class::default() };
    let id = l.push(Expr::Slot, node);
    l.classes.push(id);
    l.module.enter(ScopeKind::Class);
    class.parts = l.each(body);
    l.module.leave();
    l.classes.pop();
    let value = l.push(Expr::This(id), node);
    class.members.push(ClassMember { name: "__dict__".into(), value, annotation: None });
    for part in class.parts.clone() {
        let Expr::Bind { name, value, annotation, .. } = l.module.expr(part) else { continue };
        let member = match name.as_str() {
            "__init__" => {
                class.constructor = Some(*value);
                continue;
            }
            "__call__" => {
                ClassMember { name: ClassMember::CALL.into(), value: part, annotation: None }
            }
            "__getitem__" | "__iter__" => {
                let is_iterator = name == "__iter__";
                let (callee, key) =
                    (l.reference(part, node), l.push(Expr::Opaque(Vec::new()), node));
                let result = l.push(Expr::Call { callee, args: vec![key], keywords: None }, node);
                let value = if is_iterator { l.push(Expr::Element(result), node) } else { result };
                ClassMember { name: ClassMember::ITEMS.into(), value, annotation: None }
            }
            _ => ClassMember { name: name.clone(), value: part, annotation: *annotation },
        };
        class.members.push(member);
    }
    l.module.replace(id, Expr::Class(Box::new(class)));
    Some(id)
}

fn comprehension<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let parts = l.parts(node);
    let (&item, rest) = parts.split_first()?;

    l.module.enter(ScopeKind::Block);
    let (mut clauses, mut sources) = (Vec::new(), Vec::new());
    for &clause in rest {
        match l.loop_variable(clause) {
            Some((bind, source)) => {
                clauses.push(bind);
                sources.push(source);
            }
            None => clauses.push(l.expr(clause)),
        }
    }
    let item = l.expr(item);
    l.module.leave();
    let source = sources.pop().filter(|_| sources.is_empty());
    Some(l.push(Expr::Comprehension { clauses, item, source }, node))
}
