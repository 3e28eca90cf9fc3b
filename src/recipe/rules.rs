//! Running users' own rules: each match is rewritten, or reported with a reason.

use std::sync::Arc;

use tree_sitter::{Language, Node, Parser, Tree as Syntax};

use super::query::{Matcher, QueryMatches, Regions, refuse};
use super::{each_file, finding};
use crate::error::Result;
use crate::plan::Rule;
use crate::project::Tree;
use crate::report::{Fix, Report};
use crate::syntax::{check_open_brackets, parse_unless_stuck};
use crate::text::{Edit, SourceFile, Span, line_ending, line_start, render};
use crate::yaml;

/// How often a file's fixes are halved in search of those that do harm.
const MAX_HALVINGS: usize = 6;
/// The nodes that no import may precede.
const PREAMBLE: [&str; 5] =
    ["hash_bang_line", "shebang", "file_annotation", "package_header", "future_import_statement"];

pub fn run(rules: &[Rule], tree: &Tree) -> Result<Report> {
    let mut languages: Vec<Rules> = Vec::new();
    for rule in rules {
        let (grammar, extensions) = grammar(rule)?;
        let matcher = Matcher::compile(rule, &grammar)?;
        match languages.iter_mut().find(|known| known.extensions == extensions) {
            Some(known) => known.matchers.push(matcher),
            None => languages.push(Rules { grammar, extensions, matchers: vec![matcher] }),
        }
    }
    let mut report = Report::default();
    for rules in languages {
        report.absorb(each_file(tree, rules.extensions, |file| rules.apply(file)));
    }
    Ok(report)
}

fn grammar(rule: &Rule) -> Result<(Language, &'static [&'static str])> {
    use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};
    let (grammar, extensions): (_, &[_]) = match rule.language.as_str() {
        "typescript" => (LANGUAGE_TYPESCRIPT, &["ts", "mts", "cts"]),
        "tsx" => (LANGUAGE_TSX, &["tsx"]),
        "javascript" => (LANGUAGE_TSX, &["js", "jsx", "mjs", "cjs"]),
        "python" => (tree_sitter_python::LANGUAGE, &["py", "pyi"]),
        "kotlin" => (tree_sitter_kotlin_ng::LANGUAGE, &["kt", "kts"]),
        "yaml" if rule.import.is_some() => return Err(refuse(rule, 0, "YAML has no imports")),
        "yaml" => (tree_sitter_yaml::LANGUAGE, &["yaml", "yml"]),
        other => {
            let known = "typescript, tsx, javascript, python, kotlin or yaml";
            return Err(refuse(rule, 0, &format!("the language `{other}` is not {known}")));
        }
    };
    Ok((grammar.into(), extensions))
}

/// The rules of one language.
struct Rules<'r> {
    grammar: Language,
    extensions: &'static [&'static str],
    matchers: Vec<Matcher<'r>>,
}

struct Search {
    syntax: Syntax,
    errors: Vec<Span>,
    /// For each rule.
    found: Vec<QueryMatches>,
}

impl Rules<'_> {
    fn apply(&self, file: &Arc<SourceFile>) -> std::result::Result<Report, String> {
        let before = self.search(&file.bytes)?;
        let (mut report, mut fixes) = (Report::default(), Vec::new());
        let broken = Regions::of(&before.errors);
        for (Matcher { rule, .. }, found) in self.matchers.iter().zip(&before.found) {
            if found.sites.is_empty() {
                continue;
            }
            let at = |span, message: &str| finding(file, span, "rule", rule.name.clone(), message);
            if !found.hazards.is_empty() {
                let why = "This could make the rule go wrong, so the file is left alone.";
                report.manual.extend(found.hazards.iter().map(|&span| at(span, why)));
                continue;
            }
            let import = rule
                .import
                .as_deref()
                .and_then(|statement| import(&file.bytes, &before.syntax, statement));
            for site in &found.sites {
                let usual = match site.replacement {
                    Some(_) => "Replace this as the rule says.",
                    None => "Review this match of the rule.",
                };
                let finding = at(site.span, rule.message.as_deref().unwrap_or(usual));
                match &site.replacement {
                    None => report.manual.push(finding),
                    Some(_) if broken.hold(site.span) => {
                        report
                            .manual
                            .push(at(site.span, "The code here does not parse. Edit it by hand."));
                    }
                    Some(text) => {
                        let edits =
                            [Edit::replace(site.span, text)].into_iter().chain(import.clone());
                        let edits = edits.map(|edit| (file.clone(), edit)).collect();
                        fixes.push(Fix { sites: vec![finding], edits, tidy: None });
                    }
                }
            }
        }
        self.sift(fixes, &file.bytes, &before, MAX_HALVINGS, &mut report);
        Ok(report)
    }

    fn search(&self, source: &[u8]) -> std::result::Result<Search, String> {
        if self.extensions.contains(&"yaml") {
            yaml::check_limits(source)?;
        }
        // Kotlin's scanner never returns from an annotation that no line break follows.
        let last_line = &source[line_start(source, source.len())..];
        if self.extensions.contains(&"kt") && last_line.trim_ascii_start().starts_with(b"@") {
            return Err("The file ends in an annotation. End it with a line break.".into());
        }
        let mut parser = Parser::new();
        parser.set_language(&self.grammar).expect("the grammar loads");
        let syntax = parse_unless_stuck(&mut parser, source)?;
        check_open_brackets(&syntax)?;
        let found = self.matchers.iter().map(|m| m.find(&mut parser, &syntax, source)).collect();
        Ok(Search { errors: errors(&syntax), syntax, found })
    }

    /// Keeps the fixes that do no harm, and reports the sites of the others.
    fn sift(
        &self,
        mut fixes: Vec<Fix>,
        source: &[u8],
        before: &Search,
        halvings: usize,
        report: &mut Report,
    ) {
        match self.harm(&fixes, source, before) {
            None => report.fixes.extend(fixes),
            Some(_) if fixes.len() > 1 && halvings > 0 => {
                for half in [fixes.split_off(fixes.len() / 2), fixes] {
                    self.sift(half, source, before, halvings - 1, report);
                }
            }
            Some(harm) => {
                for mut site in fixes.into_iter().flat_map(|fix| fix.sites) {
                    site.message =
                        format!("The replacement {harm}. Correct the rule, or edit this by hand.");
                    report.manual.push(site);
                }
            }
        }
    }

    fn harm(&self, fixes: &[Fix], source: &[u8], before: &Search) -> Option<&'static str> {
        fixes.first()?;
        let edits = fixes.iter().flat_map(|fix| &fix.edits).map(|(_, edit)| edit);
        let Ok(after) = render(source, edits) else { return Some("overlaps another") };
        let rewrites = |search: &Search| {
            let sites = search.found.iter().flat_map(|found| &found.sites);
            sites.filter(|site| site.replacement.is_some()).count()
        };
        match self.search(&after.bytes) {
            Ok(after) if after.errors.len() <= before.errors.len() => {
                let comes_back = rewrites(&after) + fixes.len() > rewrites(before);
                comes_back.then_some("would be rewritten again by the next run")
            }
            _ => Some("breaks the syntax"),
        }
    }
}

fn errors(syntax: &Syntax) -> Vec<Span> {
    let (mut pending, mut errors) = (vec![syntax.root_node()], Vec::new());
    while let Some(node) = pending.pop() {
        if node.is_error() || node.is_missing() {
            errors.push(node.byte_range().into());
        } else if node.has_error() {
            pending.extend(node.children(&mut node.walk()));
        }
    }
    errors
}

/// `None` if the file has the import already.
fn import(source: &[u8], syntax: &Syntax, statement: &str) -> Option<Edit> {
    let root = syntax.root_node();
    let top: Vec<_> = root.named_children(&mut root.walk()).collect();
    let text = |node: &Node| String::from_utf8_lossy(&source[node.byte_range()]);
    let wanted = words(statement);
    let has_it = |found: Vec<String>| {
        found.first() == wanted.first() && wanted.iter().all(|word| found.contains(word))
    };
    let imports = |node: &&Node| node.kind().contains("import") || text(node).contains("require(");
    if top.iter().filter(imports).any(|node| has_it(words(&text(node)))) {
        return None;
    }
    let must_lead = |node: &Node| {
        let is_docstring = node.kind() == "expression_statement"
            && node.child(0).is_some_and(|first| first.kind() == "string");
        is_docstring || node.is_extra() || PREAMBLE.contains(&node.kind())
    };
    let first = top.iter().find(|node| !must_lead(node))?;
    let documentation = first
        .prev_sibling()
        .filter(|above| text(above).starts_with("/**") && !first.kind().contains("import"));
    let at = documentation.unwrap_or(*first).start_byte();
    Some(Edit::insert(at, format!("{statement}{}", line_ending(source, at))))
}

/// The words of an import, with `a as b` as one.
fn words(statement: &str) -> Vec<String> {
    let joined = statement.replace(" as ", "=").replace('\'', "\"");
    let words = joined.split(|c: char| c.is_whitespace() || ",;{}()".contains(c));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
