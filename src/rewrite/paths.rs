//! Property paths in a resource's options. Pulumi accepts a stale one silently, and it then
//! protects nothing.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::decision::{Decision, Refusal, Rewriting, Topic};
use super::describe::{self, is_changed};
use super::scene::Scene;
use super::sites::Sites;
use crate::analyze::{At, Kind, ObjectId, Value};
use crate::api::Name;
use crate::ir::{Expr, ExprId, Literal, Operator};
use crate::lang::{Action, Term, Typed};
use crate::plan::{PathSegment, PropertyPath, RecordId, SymbolKind};
use crate::text::Layer;

const ON_INPUTS: [&str; 3] = ["ignoreChanges", "replaceOnChanges", "hideDiffs"];
const ON_OUTPUTS: [&str; 1] = ["additionalSecretOutputs"];

/// What one resource needs of a path.
struct Need {
    place: At,
    list: ObjectId,
    /// `None` if it stays as it is.
    change: Option<(Topic, Result<Vec<String>, Refusal>)>,
}

/// By the string that gives the path.
type Needs = BTreeMap<At, Vec<Need>>;

pub(super) fn decide(scene: &Scene, sites: &Sites) -> Vec<Decision> {
    let (mut decisions, mut needs) = (Vec::new(), Needs::new());
    let mut given: Vec<_> = (sites.calls.iter())
        .map(|site| {
            (site.call.at, &site.call.symbol, site.options.clone(), site.expectation.group.clone())
        })
        .collect();
    for (options, symbol) in scene.flow.hook_options() {
        given.push((*options, symbol, vec![scene.written(*options)], None));
    }
    for (place, symbol, options, group) in given {
        let SymbolKind::Resource { inputs, outputs, .. } = symbol.kind else { continue };
        for found in scene.gather(&options).entries.iter().filter(|found| !found.is_hidden) {
            let is_among = |options: &[&str]| {
                options.iter().any(|option| Name::from_camel(option).is(found.name))
            };
            let record = match (is_among(&ON_INPUTS), is_among(&ON_OUTPUTS)) {
                (false, false) => continue,
                (true, _) => inputs,
                (_, true) => outputs,
            };
            for (list, item) in items_of(scene, scene.flow.values_in(found.entry.var)) {
                let Kind::Literal(literal) = item.kind else { continue };
                let change = migrated(scene, scene.word(literal).unwrap_or_default(), record);
                let change = change.map(|(topic, paths)| (topic.in_group(group.clone()), paths));
                needs.entry(literal).or_default().push(Need { place, list, change });
            }
            decisions.extend(computed(scene, found.entry.value, record, 0));
        }
    }
    let plan = PathEdits::new(scene, &needs);
    for (&literal, own) in &needs {
        if let Some((topic, paths)) = own.iter().find_map(|need| need.change.clone()) {
            let edit = paths.and_then(|paths| plan.replacement(scene, literal, &paths));
            decisions.push(scene.decide(literal, topic, edit, "Update the property path."));
        }
    }
    decisions
}

fn items_of(scene: &Scene, lists: &[Value]) -> Vec<(ObjectId, Value)> {
    let objects = lists
        .iter()
        .filter_map(|list| if let Kind::Object(object) = list.kind { Some(object) } else { None });
    objects
        .flat_map(|list| scene.flow.elements(list).iter().map(move |&item| (list, item)))
        .collect()
}

/// A path that is put together when the program runs is reported if it spells a changed name.
fn computed(scene: &Scene, at: At, record: RecordId, depth: usize) -> Vec<Decision> {
    let (module, mut decisions) = (scene.module(at), Vec::new());
    match module.expr(at.id) {
        Expr::Operation {
            operator: Operator::Gives(_) | Operator::Add | Operator::Scale, ..
        } if scene.flow.values(at).iter().any(|&value| scene.flow.scalar_of(value).is_some()) => {
            let topic = scene.named_change(record, |name| module.spells(at.id, name));
            let refusal = Refusal::assumed(
                "This property path is put together here, and now matches nothing. Give it the new name.",
            );
            decisions.extend(topic.map(|topic| scene.refuse(at, topic, refusal)));
        }
        Expr::Name { binds, .. } if depth < 3 => {
            decisions.extend(binds.iter().flat_map(|&bind| {
                computed(scene, at.with(module.unbound(bind)), record, depth + 1)
            }));
        }
        other => {
            other.each_part(|part| decisions.extend(computed(scene, at.with(part), record, depth)))
        }
    }
    decisions
}

/// The change on a path that is written so, and the paths that take its place. `None` if it stays.
pub(super) fn migrated(
    scene: &Scene,
    written: &str,
    id: RecordId,
) -> Option<(Topic, Result<Vec<String>, Refusal>)> {
    let text = written.replace("\\\"", "\"").replace("\\'", "'");
    // Python translates a path that is one whole name.
    let record = scene.flow.record(id);
    let whole = record.property(&text);
    let path = PropertyPath::parse(whole.map_or(&text, |property| &property.name.camel))?;
    let spelled = |new: &PropertyPath| match (&new.0[..], whole) {
        ([PathSegment::Key { name, .. }], Some(old)) => {
            scene.respell(&text, &old.name, &Name::from_camel(name))
        }
        _ => new.to_string(),
    };
    let paths = match scene.program.migration.migrate_path(id, &path) {
        Ok(paths) if paths == [path.clone()] => return None,
        Ok(_) if whole.is_some_and(|property| property.is_redirected()) => Err(Refusal::old(
            "This output is still there, so keep it secret. Add its successor beside it.",
        )),
        Ok(paths) => Ok(paths.iter().map(spelled).collect()),
        Err(reason) => Err(Refusal::old(reason)),
    };
    let is_on_path = |word: &str| {
        path.0
            .iter()
            .any(|segment| matches!(segment, PathSegment::Key { name, .. } if name == word))
    };
    let first = path.0.first().and_then(|segment| {
        if let PathSegment::Key { name, .. } = segment { record.property(name) } else { None }
    });
    let topic = match first {
        Some(property) if is_changed(property) => Some(describe::property(&record, property)),
        _ => scene.named_change(
            first.and_then(|property| property.shift.nested_record()).unwrap_or(id),
            is_on_path,
        ),
    };
    Some((
        topic.unwrap_or_else(|| {
            Topic::new("nested", format!("{} has changed inside", record.owner))
        }),
        paths,
    ))
}

/// What is known of the paths together, before each is edited.
struct PathEdits<'n> {
    agreed: BTreeMap<At, &'n [String]>,
    /// By their list, the items that would become what it has already: the last of
    /// `["clientId", "applicationId"]`.
    repeated: BTreeMap<At, Vec<ExprId>>,
}

impl<'n> PathEdits<'n> {
    fn new(scene: &Scene, needs: &'n Needs) -> Self {
        let agreed =
            needs.iter().filter_map(|(&at, own)| Some((at, agreed_paths(scene, at, own)?)));
        let mut edits = Self { agreed: agreed.collect(), repeated: BTreeMap::new() };
        let lists: BTreeSet<At> =
            edits.agreed.keys().filter_map(|&at| scene.program.parent(at)).collect();
        edits.repeated =
            lists.into_iter().map(|list| (list, edits.repeated_in(scene, list, needs))).collect();
        edits
    }

    fn repeated_in(&self, scene: &Scene, list: At, needs: &Needs) -> Vec<ExprId> {
        let module = scene.module(list);
        // YAML's lists and a builder's have no commas to go by.
        let has_commas = module.layout.is_none() && !scene.traits().takes_blocks;
        let (Expr::List(items), true) = (module.expr(list.id), has_commas) else {
            return Vec::new();
        };
        let stays = |&&id: &&ExprId| {
            needs.get(&list.with(id)).is_some_and(|own| own.iter().all(|it| it.change.is_none()))
        };
        let mut present: BTreeSet<&str> =
            items.iter().filter(stays).filter_map(|&id| module.word(id)).collect();
        let mut repeated = Vec::new();
        for &item in items {
            if let Some([path]) = self.agreed.get(&list.with(item))
                && !present.insert(path)
            {
                repeated.push(item);
            }
        }
        repeated
    }

    fn replacement(
        &self,
        scene: &Scene,
        literal: At,
        paths: &[String],
    ) -> Result<Rewriting, Refusal> {
        let module = scene.module(literal);
        let is_listed = |id| matches!(module.parent_expr(id), Some(Expr::List(_)));
        // `const PATH = "a"` may have only this use.
        let is_named = |bind| match module.uses_of(bind) {
            &[only] => is_listed(only) && scene.behind_sole_use(literal.with(only)).is_some(),
            _ => false,
        };
        let has_room = is_listed(literal.id)
            || (paths.len() == 1 && module.parent(literal.id).is_some_and(is_named));
        if paths.is_empty() {
            return Err(Refusal::old("This path now matches nothing. Remove it."));
        } else if !has_room || !self.agreed.contains_key(&literal) {
            let paths = paths.join("`, and the path `");
            return Err(Refusal::old(format!(
                "This path is shared with other code. Give the resource the path `{paths}`."
            )));
        }
        let repeated = scene.program.parent(literal).and_then(|list| self.repeated.get(&list));
        if let Some(all) = repeated.filter(|all| all.contains(&literal.id)) {
            let action = Action::RemoveItem { item: literal.id, all: all.clone() };
            return Ok(Rewriting::evident(literal, action));
        }
        let term = |path: &String| Term::Literal(Literal::String(path.clone()));
        let with = match paths {
            [only] => term(only),
            several => Term::Items(several.iter().map(term).collect()),
        };
        let (value, layer) = (literal.id, Layer::Convert);
        Ok(Rewriting::evident(literal, Action::Replace { value, with, layer, to: Typed::UNKNOWN }))
    }
}

/// What a path becomes, if every resource needs the same and nothing else sees it.
fn agreed_paths<'n>(scene: &Scene, literal: At, needs: &'n [Need]) -> Option<&'n [String]> {
    let module = scene.module(literal);
    let paths_of = |need: &'n Need| need.change.as_ref()?.1.as_deref().ok();
    // A list that is written in a transform's options goes wherever Pulumi takes those.
    let is_in_hook = |need: &Need| {
        scene.flow.hook_options().iter().any(|(options, _)| *options == need.place)
            && need.place.unit == literal.unit
            && module.span(need.place.id).contains(module.span(literal.id))
    };
    let paths = paths_of(needs.first()?)?;
    let places: BTreeSet<At> = needs.iter().map(|need| need.place).collect();
    let lists: FxHashSet<ObjectId> =
        needs.iter().filter(|it| !is_in_hook(it)).map(|it| it.list).collect();
    let mut leaks = lists.into_iter().flat_map(|list| scene.flow.leaks_of(list));
    let is_private = leaks.all(|leak| places.contains(&leak.place));
    (is_private && needs.iter().all(|need| paths_of(need) == Some(paths))).then_some(paths)
}
