//! Lowering of what binds names: assignments, patterns, loops and functions.

use tree_sitter::Node;

use super::{Form, Lowerer};
use crate::ir::{
    AccessForm, Expr, ExprId, Fallback, Function, Literal, Operator, Parameter, ParameterKind,
    ScopeKind,
};
use crate::text::Span;

/// Which variable a name on the left of an assignment means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// A new one in the current scope.
    Local,
    /// A new one in the current function.
    Hoisted,
    /// The nearest that exists.
    Outer,
}

impl<'t> Lowerer<'t> {
    /// Assigns a value to a name, member or pattern.
    pub fn bind(
        &mut self,
        target: Node<'t>,
        value: ExprId,
        annotation: Option<ExprId>,
        binding: Binding,
    ) -> ExprId {
        let (left, right) = (Span::from(target.byte_range()), self.module.span(value));
        let span = Span::new(left.start.min(right.start), left.end.max(right.end));
        self.nested(target, |this| {
            let expr = match (this.form(target), this.parts(target).as_slice()) {
                (Some(Form::Name), _) => {
                    return this.bind_name(this.text(target), span, value, annotation, binding);
                }
                (Some(Form::Member | Form::Index), _) => {
                    let value = this.annotated(value, annotation);
                    let target = this.expr(target);
                    match this.module.expr(target) {
                        Expr::Access { .. } => Expr::Store { target, value },
                        _ => Expr::Opaque(vec![target, value]),
                    }
                }
                (Some(Form::DefaultPattern), &[inner, default]) => {
                    let value = this.or_default(value, default);
                    return this.bind(inner, value, annotation, binding);
                }
                (Some(Form::Group | Form::Transparent), &[inner]) => {
                    return this.bind(inner, value, annotation, binding);
                }
                (Some(form @ (Form::RecordPattern | Form::ListPattern | Form::List)), parts) => {
                    let name = String::new();
                    let whole = Expr::Bind { name, value, annotation, declares: None };
                    let whole = this.module.push(whole, right);
                    let mut steps = vec![whole];
                    steps.extend(match form {
                        Form::RecordPattern => this.record_pattern(parts, whole, binding),
                        _ => this.list_pattern(parts, whole, binding),
                    });
                    steps.push(this.reference(whole, target));
                    Expr::Sequence(steps)
                }
                _ => Expr::Opaque(vec![value]),
            };
            this.module.push(expr, span)
        })
    }

    pub fn bind_name(
        &mut self,
        name: String,
        span: Span,
        value: ExprId,
        annotation: Option<ExprId>,
        binding: Binding,
    ) -> ExprId {
        let scope = self.module.scope;
        let declares = match binding {
            _ if self.outer_names.iter().any(|(s, outer)| *s == scope && *outer == name) => None,
            Binding::Local => Some(scope),
            Binding::Hoisted => Some(self.module.function_scope(scope)),
            Binding::Outer => None,
        };
        self.module.push(Expr::Bind { name, value, annotation, declares }, span)
    }

    /// A setter gets whatever is stored under its name.
    pub fn call_setter(&mut self, class: ExprId, name: &str, setter: ExprId) -> ExprId {
        let span = self.module.span(setter);
        let (base, key) =
            (self.module.push(Expr::This(class), span), self.module.push_string(name, span));
        let stored = self
            .module
            .push(Expr::Access { base, key, form: AccessForm::Import, lenient: false }, span);
        self.module.push(Expr::Call { callee: setter, args: vec![stored], keywords: None }, span)
    }

    /// Deleting a member is storing an absent value in it.
    pub fn delete(&mut self, target: Node<'t>) -> ExprId {
        let absent = self.nothing(target);
        match self.form(target) {
            Some(Form::Member | Form::Index) => self.bind(target, absent, None, Binding::Outer),
            _ => absent,
        }
    }

    /// A use of one particular `Bind`.
    pub fn reference(&mut self, bind: ExprId, node: Node) -> ExprId {
        self.push(Expr::Name { name: String::new(), binds: vec![bind] }, node)
    }

    /// The type that also admits an absent value.
    pub fn optional(&mut self, annotation: ExprId) -> ExprId {
        let span = self.module.span(annotation);
        let operands = vec![annotation, self.module.push(Expr::Literal(Literal::Undefined), span)];
        self.module.push(Expr::Operation { operator: Operator::Union, operands }, span)
    }

    fn annotated(&mut self, value: ExprId, annotation: Option<ExprId>) -> ExprId {
        let Some(annotation) = annotation else { return value };
        self.module.push(Expr::Annotated { value, annotation }, self.module.span(value))
    }

    fn or_default(&mut self, left: ExprId, default: Node<'t>) -> ExprId {
        let right = self.expr(default);
        let span = Span::new(self.module.span(left).start, default.end_byte());
        self.module.push(Expr::Choice { when: Fallback::Undefined, left, right }, span)
    }

    fn record_pattern(&mut self, parts: &[Node<'t>], whole: ExprId, how: Binding) -> Vec<ExprId> {
        let mut without = Vec::new();
        let mut binds = Vec::new();
        for &part in parts {
            let base = self.reference(whole, part);
            let (key, target) = match (self.form(part), self.parts(part).as_slice()) {
                (Some(Form::RestPattern), &[name]) => {
                    let rest = self.push(Expr::Rest { base, without: without.clone() }, part);
                    binds.push(self.bind(name, rest, None, how));
                    continue;
                }
                (Some(Form::Entry), &[key, target]) => (self.expr(key), target),
                (Some(Form::DefaultPattern), &[name, _]) => (self.word(name), part),
                _ => (self.word(part), part),
            };
            without.extend(self.module.word(key).map(str::to_owned));
            let value = self.access(base, key, AccessForm::Pattern, part);
            binds.push(self.bind(target, value, None, how));
        }
        binds
    }

    fn list_pattern(&mut self, parts: &[Node<'t>], whole: ExprId, how: Binding) -> Vec<ExprId> {
        let mut binds = Vec::new();
        let mut after_rest = false;
        for &part in parts {
            let base = self.reference(whole, part);
            let (target, value) = match (self.form(part), self.parts(part).as_slice()) {
                (Some(Form::RestPattern), &[name]) => {
                    after_rest = true;
                    let rest = Expr::Operation { operator: Operator::Slice, operands: vec![base] };
                    (name, self.push(rest, part))
                }
                _ if after_rest => (part, self.push(Expr::Element(base), part)),
                _ => {
                    // Commas count, because `[, b]` leaves a hole.
                    let before = std::iter::successors(part.prev_sibling(), Node::prev_sibling);
                    let index = before.filter(|token| token.kind() == ",").count();
                    let key = self.push(Expr::Literal(Literal::Number(index.to_string())), part);
                    (part, self.access(base, key, AccessForm::Pattern, part))
                }
            };
            binds.push(self.bind(target, value, None, how));
        }
        binds
    }

    pub(super) fn assignment(&mut self, node: Node<'t>, target: Node<'t>) -> ExprId {
        self.declaration(node, target, self.dialect.assignment())
    }

    /// A target with an optional `type`, and a value unless it is set later.
    pub fn declaration(&mut self, node: Node<'t>, target: Node<'t>, binding: Binding) -> ExprId {
        let annotation = self.annotation(node, "type");
        let value = match self.field(node, "right").or_else(|| self.field(node, "value")) {
            Some(value) => value,
            None if annotation.is_some() => self.push(Expr::Slot, target),
            None => self.push(Expr::Literal(Literal::Undefined), target),
        };
        self.bind(target, value, annotation, binding)
    }

    pub(super) fn for_each(&mut self, node: Node<'t>) -> Option<Expr> {
        let body = node.child_by_field_name("body")?;
        self.scoped(|this| {
            let mut parts = vec![this.loop_variable(node)?.0, this.expr(body)];
            parts.extend(this.field(node, "alternative"));
            Some(Expr::Loop(parts))
        })
    }

    /// Binds the `left` of a loop to the elements of its `right`, which is returned second.
    pub fn loop_variable(&mut self, node: Node<'t>) -> Option<(ExprId, ExprId)> {
        let target = node.child_by_field_name("left")?;
        let source = self.field(node, "right")?;
        let over_keys = node.child_by_field_name("operator").is_some_and(|op| op.kind() == "in");
        let element = match over_keys {
            true => Expr::Operation {
                operator: Operator::Gives(crate::api::Scalar::String),
                operands: vec![source],
            },
            false => Expr::Element(source),
        };
        let element = self.module.push(element, self.module.span(source));
        Some((self.bind(target, element, None, Binding::Local), source))
    }

    pub(super) fn result(&mut self, node: Node<'t>) -> ExprId {
        let mut value = match self.parts(node).first() {
            Some(&value) => self.expr(value),
            None => self.nothing(node),
        };
        let is_yield = self.form(node) == Some(Form::Yield);
        if is_yield && (self.has_token(node, "from") || self.has_token(node, "*")) {
            value = self.push(Expr::Element(value), node);
        }
        if let Some(function) = self.functions.last_mut() {
            function.results.push(value);
            function.is_generator |= is_yield;
        }
        self.push(if is_yield { Expr::Group(value) } else { Expr::Return(value) }, node)
    }

    /// What a function gives when it returns no value.
    fn nothing(&mut self, node: Node) -> ExprId {
        let literal = if self.dialect.is_lenient() { Literal::Undefined } else { Literal::Null };
        self.module.push(Expr::Literal(literal), Span::at(node.end_byte()))
    }

    /// `receiver` is what the first parameter stands for, where callers do not pass it.
    pub fn function(&mut self, node: Node<'t>, mut receiver: Option<Expr>) -> ExprId {
        let mut function = Function {
            annotation: self.annotation(node, "return_type"),
            is_async: self.has_token(node, "async"),
            ..Function::default()
        };
        self.module.enter(ScopeKind::Function);
        let parameters = match node.child_by_field_name("parameters") {
            Some(list) => self.parts(list),
            None => node.child_by_field_name("parameter").into_iter().collect(),
        };
        for node in parameters {
            let (parameter, bind) = self.parameter(node);
            function.parts.push(bind);
            match receiver.take() {
                Some(receiver) => self.module.replace(parameter.slot, receiver),
                None => function.parameters.push(parameter),
            }
        }
        self.functions.push(function);
        let body = node.child_by_field_name("body");
        let is_block = body.and_then(|body| self.form(body)).is_some_and(Form::holds_statements);
        let body = body.map(|body| self.expr(body));
        let mut function = self.functions.pop().expect("pushed above");
        function.parts.extend(body);
        match body {
            Some(body) if !is_block => function.results.push(body),
            Some(body) if !function.is_generator && !self.module.always_leaves(body) => {
                function.results.push(self.nothing(node));
            }
            _ => {}
        }
        self.module.leave();
        self.push(Expr::Function(Box::new(function)), node)
    }

    fn parameter(&mut self, node: Node<'t>) -> (Parameter, ExprId) {
        let form = self.form(node);
        let mut target = match form {
            Some(Form::Parameter | Form::OptionalParameter) => {
                self.parts(node).first().copied().unwrap_or(node)
            }
            _ => node,
        };
        let default = node.child_by_field_name("value");
        let is_optional = form == Some(Form::OptionalParameter);
        let kind = match self.form(target) {
            Some(Form::RestPattern) => ParameterKind::Rest,
            Some(Form::KeywordsPattern) => ParameterKind::Keywords,
            _ if is_optional || default.is_some() => ParameterKind::Optional,
            _ => ParameterKind::Required,
        };
        let mut annotation = self.annotation(node, "type");
        if matches!(kind, ParameterKind::Rest | ParameterKind::Keywords) {
            target = self.parts(target).first().copied().unwrap_or(target);
            // Languages disagree on whether this types the items or their container.
            annotation = None;
        }
        let annotation = annotation.map(|ty| if is_optional { self.optional(ty) } else { ty });
        let slot = self.push(Expr::Slot, target);
        let value = default.map_or(slot, |default| self.or_default(slot, default));
        let is_name = self.form(target) == Some(Form::Name);
        let name = if is_name { self.text(target) } else { String::new() };
        (Parameter { name, slot, kind }, self.bind(target, value, annotation, Binding::Local))
    }
}
