//! Code being built for one site, and what it needs besides.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;

use super::Retyping;
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Module, Operator};
use crate::plan::Migration;
use crate::template;
use crate::text::{Edit, Layer, Piece, Span, Template, indentation, line_ending, line_start};

/// Code, or why a person must write it.
pub type Phrase = Result<Code, String>;

/// An expression being built.
#[derive(Debug, Clone)]
pub struct Code {
    pub template: Template,
    pub binding: Precedence,
    /// Writing it twice is the same as writing it once.
    pub repeatable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Loose,
    /// It can be the test of a conditional as it is.
    Comparison,
    /// A member can be taken from it as it is.
    Tight,
}

impl Code {
    pub fn of(module: &Module, id: ExprId) -> Self {
        let binding = match module.expr(id) {
            _ if module.is_tight(id) => Precedence::Tight,
            Expr::Operation {
                operator: Operator::Equal | Operator::NotEqual | Operator::Not,
                ..
            } => Precedence::Comparison,
            _ => Precedence::Loose,
        };
        // Quoted elsewhere, the value of a `{ name }` comes without the key that an edit gives it.
        let template = Template(vec![Piece::Below(module.span(id), Layer::Key)]);
        Self { template, binding, repeatable: module.is_repeatable(id) }
    }

    pub fn name(name: &str) -> Self {
        Self { repeatable: true, ..Self::tight(name.into()) }
    }

    pub fn tight(template: Template) -> Self {
        Self { template, binding: Precedence::Tight, repeatable: false }
    }

    pub fn comparison(template: Template) -> Self {
        Self { template, binding: Precedence::Comparison, repeatable: false }
    }

    pub fn loose(template: Template) -> Self {
        Self { template, binding: Precedence::Loose, repeatable: false }
    }

    /// As the base of a member, or an operand.
    pub fn enclosed(&self) -> Template {
        self.at_least(Precedence::Tight)
    }

    pub fn tested(&self) -> Template {
        self.at_least(Precedence::Comparison)
    }

    fn at_least(&self, needed: Precedence) -> Template {
        if self.binding >= needed {
            self.template.clone()
        } else {
            template!["(", &self.template, ")"]
        }
    }
}

/// The file that is being edited.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub module: &'a Module,
    pub migration: &'a Migration,
    /// The names that edits to it have declared so far.
    pub declared: &'a RefCell<FxHashSet<String>>,
}

pub struct Writer<'a> {
    pub module: &'a Module,
    pub migration: &'a Migration,
    declared: &'a RefCell<FxHashSet<String>>,
    pub site: ExprId,
    /// Of the value that is being adapted now, which may be an item of the site's.
    pub types: Retyping,
    /// `Layer::Read` if the site gives a value back to the program, so it must not become an Output.
    pub layer: Layer,
    /// Within the callback of an Output.
    pub resolved: bool,
    /// Within any function that the edit adds.
    pub in_lambda: bool,
    /// How many such functions are around.
    pub depth: usize,
    /// What the function being written takes in place of its plain parameter.
    pub pattern: Cell<Option<String>>,
    /// What a guard gives for an absent value, if not an absent one.
    pub fallback: Option<Template>,
    /// Imports, declarations and keys that the new code needs.
    pub edits: Vec<Edit>,
}

impl<'a> Writer<'a> {
    pub fn new(Page { module, migration, declared }: Page<'a>, site: ExprId) -> Self {
        Self {
            module,
            migration,
            declared,
            site,
            types: Retyping::UNKNOWN,
            layer: Layer::Reshape,
            resolved: false,
            in_lambda: false,
            depth: 0,
            pattern: Cell::default(),
            fallback: None,
            edits: Vec::new(),
        }
    }

    #[must_use]
    pub fn typed(self, types: Retyping, layer: Layer) -> Self {
        Self { types, layer, ..self }
    }

    /// A writer for another site of the same file.
    pub fn at(&self, site: ExprId) -> Self {
        Self::new(
            Page { module: self.module, migration: self.migration, declared: self.declared },
            site,
        )
    }

    pub fn finish(mut self, edit: Edit) -> Vec<Edit> {
        self.edits.push(edit);
        self.edits
    }

    /// The file's usual quote, or inside a formatted string the one that cannot end that string.
    pub fn quote(&self) -> char {
        let module = self.module;
        let is_formatted = |&outer: &ExprId| {
            matches!(
                module.expr(outer),
                Expr::Operation { operator: Operator::Gives(Scalar::String), .. }
            )
        };
        let around = module.ancestors(self.site).find(is_formatted);
        match around.and_then(|string| module.text(string).last()) {
            Some(b'"') => '\'',
            Some(b'\'') => '"',
            _ => match module.text(self.site) {
                [own @ (b'\'' | b'"'), ..] if module.word(self.site).is_some() => char::from(*own),
                _ => module.usual_quote(),
            },
        }
    }

    /// A string literal, in the escapes that every language here shares with JSON.
    pub fn string(&self, text: &str) -> String {
        let escaped = serde_json::Value::from(text).to_string();
        match self.quote() {
            '\'' if !text.contains('\'') => {
                format!("'{}'", escaped[1..escaped.len() - 1].replace("\\\"", "\""))
            }
            _ => escaped,
        }
    }

    /// A name that neither the file nor another edit uses.
    pub fn fresh_name(&self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let mut all = std::iter::once(wanted.to_owned()).chain(numbered);
        let is_free = |name: &String| {
            !self.module.mentions(name) && self.declared.borrow_mut().insert(name.clone())
        };
        all.find(is_free).expect("the names never end")
    }

    /// The key of the entry that the site is the value of.
    pub fn key(&self) -> Option<&'a str> {
        self.module.name_of_entry(self.module.parent(self.module.grouped(self.site))?)
    }

    /// Code that quotes the site, to be put outside the site's own edit.
    pub fn outside(&self, mut template: Template) -> Template {
        for piece in &mut template.0 {
            if let Piece::Below(span, layer) = piece
                && *span == self.module.span(self.site)
            {
                *layer = self.layer;
            }
        }
        template
    }

    /// Puts a statement before the site's own, if the site is then sure to get the same value.
    pub fn declare(&mut self, statement: Template, comment: &[u8]) -> Option<()> {
        let (module, source) = (self.module, &self.module.file.bytes);
        let own = module.computable_before(self.site).filter(|_| !self.in_lambda)?;
        if !matches!(module.parent_expr(own), Some(Expr::Block(_))) {
            return None;
        }
        let (start, statement) = (module.span(own).start, self.outside(statement));
        let (mut line, indent) = (line_start(source, start), indentation(source, start));
        if line + indent.len() != start {
            return None;
        }
        // Comments belong to the statement below them.
        while line > 0 {
            let above = Span::new(line_start(source, line - 1), line);
            let text = above.of(source).trim_ascii();
            if text.ends_with(b"*/") {
                return None;
            } else if !text.starts_with(comment) || text.starts_with(b"#!") {
                break;
            }
            line = above.start;
        }
        self.edits
            .push(Edit::insert(line, template![indent, statement, line_ending(source, start)]));
        Some(())
    }
}
