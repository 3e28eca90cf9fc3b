//! Finding the sites of one of a user's rules. docs/recipes.md explains the special captures.

use std::cmp::Reverse;
use std::collections::HashMap;

use tree_sitter::{
    Language, Node, Parser, Query, QueryCursor, QueryErrorKind, StreamingIterator, Tree,
};

use crate::error::{Error, Result};
use crate::plan::Rule;
use crate::syntax::parse_unless_stuck;
use crate::text::{Piece, Span, Template};

/// How often quoted code may hold quoted code.
const MAX_QUOTING: usize = 4;

pub struct Matcher<'r> {
    pub rule: &'r Rule,
    query: Query,
    replacement: Option<Vec<Part<'r>>>,
}

enum Part<'r> {
    Text(&'r str),
    Capture(u32),
}

pub struct RuleMatch {
    pub span: Span,
    /// `None` if the rule only reports.
    pub replacement: Option<Template>,
}

#[derive(Default)]
pub struct QueryMatches {
    pub sites: Vec<RuleMatch>,
    pub hazards: Vec<Span>,
    within: Vec<Span>,
    except: Vec<Span>,
    scopes: Vec<Span>,
    /// Each with its scope, if its own pattern gives one.
    shadows: Vec<(Span, Option<Span>)>,
}

impl<'r> Matcher<'r> {
    pub fn compile(rule: &'r Rule, grammar: &Language) -> Result<Self> {
        let query = Query::new(grammar, rule.query.get_ref()).map_err(|error| {
            let cause = match error.kind {
                QueryErrorKind::NodeType => format!("the grammar has no node {}", error.message),
                QueryErrorKind::Field => format!("the grammar has no field {}", error.message),
                QueryErrorKind::Capture => format!("there is no capture {}", error.message),
                QueryErrorKind::Structure => "this pattern can never match".into(),
                QueryErrorKind::Syntax => "the query is malformed".into(),
                _ => error.message,
            };
            refuse(
                rule,
                error.row,
                &format!("{cause}, in column {} of the query", error.column + 1),
            )
        })?;
        for pattern in 0..query.pattern_count() {
            let unknown = query.general_predicates(pattern).first().map(|p| &*p.operator);
            let property = query.property_predicates(pattern).first().map(|_| "is?");
            if let Some(name) = unknown.or(property) {
                let before = &rule.query.get_ref()[..query.start_byte_for_pattern(pattern)];
                let cause = format!("the predicate #{name} is not supported");
                return Err(refuse(rule, before.matches('\n').count(), &cause));
            }
        }
        if query.capture_index_for_name("site").is_none() {
            return Err(refuse(rule, 0, "the query captures no @site"));
        }
        let replacement = rule.replace.as_deref().map(|text| parts(text, &query)).transpose();
        Ok(Self { rule, replacement: replacement.map_err(|cause| refuse(rule, 0, &cause))?, query })
    }

    pub fn find(&self, parser: &mut Parser, tree: &Tree, source: &[u8]) -> QueryMatches {
        let mut found = QueryMatches::default();
        let mut quoted = self.collect(tree.root_node(), source, &mut found);
        let (within, mut except) = (Regions::of(&found.within), Regions::of(&found.except));
        let is_bounded = self.query.capture_index_for_name("within").is_some();
        let counts =
            |span, except: &Regions| (!is_bounded || within.hold(span)) && !except.hold(span);
        for _ in 0..MAX_QUOTING {
            for range in std::mem::take(&mut quoted) {
                if counts(Span::new(range.start_byte, range.end_byte), &except) {
                    parser.set_included_ranges(&[range]).expect("one range is in order");
                    let inner = parse_unless_stuck(parser, source)
                        .ok()
                        .filter(|tree| !tree.root_node().has_error());
                    quoted.extend(
                        inner.iter().flat_map(|t| self.collect(t.root_node(), source, &mut found)),
                    );
                }
            }
            except = Regions::of(&found.except);
        }
        parser.set_included_ranges(&[]).expect("no ranges are in order");
        let shadowed = found.shadowed(source);
        let mut sites = std::mem::take(&mut found.sites);
        sites.retain(|site| {
            counts(site.span, &except) && !shadowed[site.span.of(source)].hold(site.span)
        });
        sites.sort_by_key(|site| site.span);
        sites.dedup_by_key(|site| site.span);
        QueryMatches { sites, ..found }
    }

    /// Returns the text that is to be parsed again as code.
    fn collect(
        &self,
        root: Node,
        source: &[u8],
        found: &mut QueryMatches,
    ) -> Vec<tree_sitter::Range> {
        let names = ["site", "within", "except", "scope", "shadow", "hazard", "code"];
        let indices = names.map(|name| self.query.capture_index_for_name(name));
        let (mut cursor, mut quoted) = (QueryCursor::new(), Vec::new());
        let mut matches = cursor.matches(&self.query, root, source);
        while let Some(matched) = matches.next() {
            // A capture that repeats reaches from its first node to its last.
            let span = |index| {
                let spans =
                    matched.nodes_for_capture_index(index).map(|n| Span::from(n.byte_range()));
                spans.reduce(|first, last| Span::new(first.start, last.end))
            };
            let [site, within, except, scope, shadow, hazard, _] =
                indices.map(|index| span(index?));
            let piece = |part: &Part| match *part {
                Part::Text(text) => Some(Piece::Text(text.to_owned())),
                Part::Capture(index) => span(index).map(Piece::Source),
            };
            found.sites.extend(site.map(|span| {
                let pieces = self.replacement.as_ref().map(|parts| parts.iter().filter_map(piece));
                RuleMatch { span, replacement: pieces.map(|pieces| Template(pieces.collect())) }
            }));
            found.within.extend(within);
            found.except.extend(except);
            found.hazards.extend(hazard);
            match shadow {
                Some(shadow) => found.shadows.push((shadow, scope)),
                None => found.scopes.extend(scope),
            }
            let code =
                indices[6].into_iter().flat_map(|index| matched.nodes_for_capture_index(index));
            quoted.extend(code.map(|node| node.range()));
        }
        quoted
    }
}

impl QueryMatches {
    /// For the text of each site, where a binding hides it.
    fn shadowed<'s>(&self, source: &'s [u8]) -> HashMap<&'s [u8], Regions> {
        let mut scopes = self.scopes.clone();
        scopes.sort_by_key(|scope| (scope.start, Reverse(scope.end)));
        let mut hidden: HashMap<_, _> =
            self.sites.iter().map(|site| (site.span.of(source), Vec::new())).collect();
        for &(name, scope) in &self.shadows {
            let before = &scopes[..scopes.partition_point(|scope| scope.start <= name.start)];
            let innermost = || before.iter().copied().rfind(|scope| scope.contains(name));
            if let Some(spans) = hidden.get_mut(name.of(source)) {
                spans.push(scope.or_else(innermost).unwrap_or(Span::new(0, source.len())));
            }
        }
        hidden.into_iter().map(|(text, spans)| (text, Regions::of(&spans))).collect()
    }
}

/// Spans in order, with none inside another.
pub struct Regions(Vec<Span>);

impl Regions {
    pub fn of(spans: &[Span]) -> Self {
        let mut spans = spans.to_vec();
        spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        spans.dedup_by(|inner, outer| outer.contains(*inner));
        Self(spans)
    }

    pub fn hold(&self, span: Span) -> bool {
        let before = &self.0[..self.0.partition_point(|region| region.start <= span.start)];
        before.last().is_some_and(|region| region.contains(span))
    }
}

/// Splits a replacement at each `@capture`. `@@` is an at sign.
fn parts<'r>(mut text: &'r str, query: &Query) -> std::result::Result<Vec<Part<'r>>, String> {
    let mut parts = Vec::new();
    while let Some((before, rest)) = text.split_once('@') {
        let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(rest);
        let (part, length) = match query.capture_index_for_name(name) {
            Some(index) => (Part::Capture(index), name.len()),
            None if rest.starts_with('@') => (Part::Text("@"), 1),
            None => {
                return Err(format!("`replace` names @{name}, which the query does not capture"));
            }
        };
        parts.extend([Part::Text(before), part]);
        text = &rest[length..];
    }
    parts.push(Part::Text(text));
    Ok(parts)
}

/// An error in a rule, placed this many lines into its query.
pub fn refuse(rule: &Rule, lines: usize, cause: &str) -> Error {
    let place = format!("{}:{}", rule.origin.display(), rule.query_line + lines);
    let remedy = "Correct the rule; docs/recipes.md describes queries and replacements.";
    Error::new(format!("{place}: in the rule `{}`, {cause}", rule.name), remedy)
}
