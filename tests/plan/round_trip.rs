//! Checks that a printed plan, alone or over the SDKs, says what the derived migration says.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use sdkshift::api::{Api, Field, Item, Name, Side, Ty};
use sdkshift::plan::{
    Basis, Change, Fate, Migration, Plan, Property, RecordId, Shift, Spelling, SymbolKind,
};

/// Returns the printed plan.
pub fn check(old: &Arc<dyn Api>, new: &Arc<dyn Api>, deprecations: bool) -> String {
    check_migration(old, || Migration::derive(old.clone(), new.clone(), deprecations).unwrap())
}

pub fn check_migration(old: &Arc<dyn Api>, derive: impl Fn() -> Migration) -> String {
    let derived = derive();
    let text = derived.to_toml().unwrap();
    let plan = Plan::parse(&text, Path::new("printed.toml")).unwrap();
    let mut overlaid = derive();
    overlaid.overlay(&plan);
    assert_eq!(overlaid.unmatched(), [""; 0]);

    let spellings = spellings(&**old);
    for other in [&Migration::from_plan(&plan, false), &overlaid] {
        let mut comparison = Comparison { derived: &derived, other, seen: HashSet::new() };
        for (spelling, path) in &spellings {
            comparison.symbol(*spelling, path);
        }
    }
    text
}

struct Comparison<'a> {
    derived: &'a Migration,
    other: &'a Migration,
    seen: HashSet<(RecordId, Option<RecordId>)>,
}

impl Comparison<'_> {
    fn symbol(&mut self, spelling: Spelling, path: &str) {
        let steps: Vec<_> = path.split('.').collect();
        let Some(derived) = self.derived.symbol(spelling, &steps) else { return };
        let other = self.other.symbol(spelling, &steps);
        assert_eq!(&derived.fate, other.as_ref().map_or(&Fate::Kept, |s| &s.fate), "{path}");
        let facts = other.as_ref().map(|s| (s.alias.clone(), s.notes.clone(), s.source.clone()));
        assert_eq!(
            (derived.alias.clone(), derived.notes.clone(), derived.source.clone()),
            facts.unwrap_or_default(),
            "{path}"
        );
        if matches!(derived.fate, Fate::Removed(_)) {
            return;
        }
        let gained = |kind: &_| matches!(kind, SymbolKind::Function { gained_arguments: true, .. });
        assert_eq!(
            gained(&derived.kind),
            other.as_ref().is_some_and(|s| gained(&s.kind)),
            "{path}"
        );
        for (index, id) in records(&derived.kind).into_iter().enumerate() {
            self.record(id, other.as_ref().map(|symbol| records(&symbol.kind)[index]), path);
        }
    }

    /// Whatever the plan leaves out must be unchanged.
    fn record(&mut self, id: RecordId, other: Option<RecordId>, path: &str) {
        if !self.seen.insert((id, other)) {
            return;
        }
        let (derived, other) = (self.derived.record(id), other.map(|id| self.other.record(id)));
        let rest = other.as_ref().map(|r| (r.newly_required.clone(), r.stable_positions));
        assert_eq!(
            (derived.newly_required.clone(), derived.stable_positions),
            rest.unwrap_or_default(),
            "{path}"
        );
        if let Some(other) = other.as_ref().filter(|other| !other.properties.is_empty()) {
            assert_eq!(
                (&derived.owner, &derived.positions),
                (&other.owner, &other.positions),
                "{path}"
            );
        }
        for property in &derived.properties {
            let path = format!("{path}.{}", property.name.camel);
            let stated = other.iter().flat_map(|r| &r.properties).find(|p| p.name == property.name);
            match stated {
                Some(stated) => {
                    assert_eq!(without_records(property), without_records(stated), "{path}");
                    for (one, other) in property.changes.iter().zip(&stated.changes) {
                        self.shift(&one.shift, Some(&other.shift), &path);
                    }
                }
                None => {
                    assert_eq!(
                        (&property.changes[..], &property.old),
                        (&[][..], &property.new),
                        "{path}"
                    );
                    assert!(
                        derived.side == Side::Input
                            || property.was_optional
                            || !property.is_optional,
                        "{path}"
                    );
                }
            }
            self.shift(&property.shift, stated.map(|stated| &stated.shift), &path);
        }
    }

    fn shift(&mut self, derived: &Shift, other: Option<&Shift>, path: &str) {
        match (derived, other) {
            (Shift::List(a), Some(Shift::List(b)))
            | (Shift::Map(a), Some(Shift::Map(b)))
            | (Shift::Wrap(a), Some(Shift::Wrap(b)))
            | (Shift::Unwrap(a), Some(Shift::Unwrap(b))) => self.shift(a, Some(b), path),
            (Shift::List(inner) | Shift::Map(inner), None) => self.shift(inner, None, path),
            (Shift::Record(a), Some(Shift::Record(b))) => self.record(*a, Some(*b), path),
            (Shift::Record(id), None) => self.record(*id, None, path),
            (Shift::Opaque | Shift::Scalar(_), None) => {}
            _ => assert_eq!(Some(derived), other, "{path}"),
        }
    }
}

/// Records are numbered as they are met, and what was derived is the user's once it is printed.
fn without_records(property: &Property) -> Property {
    let plain = |change: &Change| {
        let basis = change.source().map_or(Basis::User, |source| Basis::Reviewed(source.into()));
        Change { shift: Shift::Opaque, basis, ..change.clone() }
    };
    let changes = property.changes.iter().map(plain).collect();
    // Only the new SDK tells this. Without it, more is reported.
    Property { shift: Shift::Opaque, changes, is_still_an_output: false, ..property.clone() }
}

pub fn records(kind: &SymbolKind) -> Vec<RecordId> {
    match *kind {
        SymbolKind::Resource { inputs, state, outputs } => vec![inputs, state, outputs],
        SymbolKind::Function { arguments, result, .. } => vec![arguments, result],
        SymbolKind::Type(id) => vec![id],
        SymbolKind::Enum | SymbolKind::Constant => Vec::new(),
    }
}

/// The ways in which programs name each thing in an SDK.
fn spellings(api: &dyn Api) -> Vec<(Spelling, String)> {
    use Spelling::{Node, Python};
    let (mut all, mut types) = (Vec::new(), Vec::new());
    let held = |fields: &[Field], side| Vec::from_iter(fields.iter().map(|f| (f.ty.clone(), side)));
    for module in api.modules() {
        let prefix = if module.is_empty() { String::new() } else { format!("{module}.") };
        for name in api.names(&module) {
            let path = format!("{prefix}{name}");
            let member = |name: &Name| {
                [
                    (Node, format!("{path}.{}", name.camel)),
                    (Python, format!("{path}.{}", name.snake)),
                ]
            };
            match &*api.item(&path).unwrap().unwrap() {
                Item::Resource(resource) => {
                    all.extend(
                        ["", "Args", "InitArgs"].map(|end| (Python, format!("{path}{end}"))),
                    );
                    types.extend(held(&resource.inputs, Side::Input));
                    types.extend(held(&resource.outputs, Side::Output));
                }
                Item::Function(function) => {
                    all.push((Python, format!("{prefix}{}_output", function.snake_name)));
                    types.extend(held(&function.arguments, Side::Input));
                    types.extend(held(&function.result, Side::Output));
                }
                Item::Enum(members) => all.extend(members.iter().flat_map(|m| member(&m.name))),
                Item::Constant(_) | Item::Helper { .. } => {}
            }
            all.push((Node, path));
        }
    }
    let mut seen = HashSet::new();
    while let Some((ty, side)) = types.pop() {
        match ty {
            Ty::List(inner) | Ty::Map(inner) => types.push((*inner, side)),
            Ty::Object(path) if seen.insert((path.clone(), side)) => {
                types.extend(
                    api.object(&path, side).unwrap().iter().flat_map(|o| held(&o.fields, side)),
                );
                all.push(match side {
                    Side::Input => (Python, format!("{path}Args")),
                    Side::Output => (Node, format!("types.output.{path}")),
                });
            }
            _ => {}
        }
    }
    all
}
