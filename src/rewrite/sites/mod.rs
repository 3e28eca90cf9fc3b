//! Everything that reaches the SDK, gathered before anything is decided and then only read.

mod calls;
mod conditions;
mod declarations;
mod rebuilt;
mod records;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use conditions::applicable;

use super::decision::Topic;
use super::describe::{self, alters};
use super::scene::{Scene, Written};
use crate::analyze::{
    Argument, At, Contents, Found, ObjectId, SdkCall, SdkCallKind, Type, TypeId, Value,
};
use crate::ir::Expr;
use crate::lang::{Retyping, Typed};
use crate::plan::{Change, Condition, Course, Fate, Property, Record, RecordId, Shift, Symbol};

/// Python's keyword for a resource's own name. A property of that name gets an underscore.
const RESOURCE_NAME: &str = "resource_name";

#[derive(Default)]
pub(super) struct Sites<'a> {
    pub calls: Vec<CallSite>,
    pub sinks: Vec<Sink<'a>>,
    /// What the sinks ask of each entry that reaches them, by the entry's value.
    pub demands: BTreeMap<At, Vec<Demand<'a>>>,
    /// Values that are not entries, but have the type of one of the SDK's properties.
    pub typed_values: BTreeMap<At, Target>,
    /// Entries that one of the program's own types describes, by their value.
    pub pinned: BTreeMap<At, (Found<'a>, Vec<TypeId>)>,
    /// For each type of resource, the sink of each call that gives one, if it has any.
    makers: OnceCell<FxHashMap<TypeId, Vec<Option<usize>>>>,
    by_property: OnceCell<FxHashMap<(String, String), Vec<At>>>,
}

/// A call of the SDK, with its arguments told apart.
pub(super) struct CallSite {
    pub call: SdkCall,
    pub record: RecordId,
    pub expectation: Expectation,
    pub options: Vec<Written>,
    /// Properties that are passed by position.
    pub positional: Vec<Argument>,
}

#[derive(Debug, Clone)]
pub(super) struct Expectation {
    /// The call or annotation that expects it.
    pub place: At,
    pub group: Option<String>,
    /// It comes from a type of the SDK, which a literal made there has no way to avoid.
    pub is_declared: bool,
    /// Nothing more is added before the SDK gets the record.
    pub is_complete: bool,
    /// It takes no Outputs, as a function's plain form.
    pub is_plain: bool,
    /// Its keywords include the resource's own name.
    pub takes_resource_name: bool,
    /// If the same call also makes other things, what this record is for.
    pub among_others: Option<Arc<Symbol>>,
    /// The list that the record is an item of, unless that is written out where it is expected.
    pub list: Option<At>,
}

/// A place that takes one of the SDK's records, with all that reaches it.
pub(super) struct Sink<'a> {
    pub expectation: Expectation,
    pub record: Arc<Record>,
    /// `None` for a map.
    pub id: Option<RecordId>,
    pub written: Option<At>,
    /// What each of the parts may be that together make the record.
    pub parts: Vec<Vec<Value>>,
    pub contents: Contents<'a>,
}

pub(super) struct Demand<'a> {
    pub sink: usize,
    pub found: Found<'a>,
    pub target: Target,
}

/// One of the SDK's properties, as a site meets it.
#[derive(Debug, Clone)]
pub(super) struct Target {
    pub record: Arc<Record>,
    pub index: usize,
    pub group: Option<String>,
    /// It takes no Outputs.
    pub is_plain: bool,
    /// Which of the property's changes apply here. `None` if that depends on a value we do not know.
    pub chosen: Option<Vec<usize>>,
}

struct Collector<'s, 'a> {
    scene: &'s Scene<'a>,
    sites: Sites<'a>,
    visited: FxHashSet<(At, ObjectId, RecordId)>,
    rebuilt: FxHashSet<ObjectId>,
}

impl<'a> Sites<'a> {
    pub fn collect(scene: &Scene<'a>) -> Self {
        let sites = Self::collect_without(scene, FxHashSet::default());
        let rebuilt = rebuilt::objects(scene, &sites);
        if rebuilt.is_empty() { sites } else { Self::collect_without(scene, rebuilt) }
    }

    fn collect_without(scene: &Scene<'a>, rebuilt: FxHashSet<ObjectId>) -> Self {
        let mut collector = Collector { rebuilt, ..Collector::new(scene) };
        for call in scene.flow.sdk_calls() {
            if !matches!(call.symbol.fate, Fate::Removed(_)) {
                collector.call(call);
            }
        }
        collector.declarations();
        collector.sites
    }

    /// What a call gives the resource that it makes, unless some inputs go by position or unseen.
    pub fn inputs_of(scene: &Scene<'a>, call: &SdkCall) -> Option<Sink<'a>> {
        let mut collector = Collector::new(scene);
        collector.call(call);
        let site = collector.sites.calls.pop()?;
        let inputs = collector.sites.sinks.into_iter().next()?;
        let is_whole = call.kind == SdkCallKind::Direct
            && !call.arguments.is_partial
            && site.positional.is_empty()
            && site.expectation.among_others.is_none()
            && !inputs.contents.entries.is_empty();
        is_whole.then_some(inputs)
    }

    /// For `resource.name`: what each resource of its type that the program makes is given under
    /// that name, which is nothing if it is left unset. `None` if one is only looked up.
    pub fn inputs_behind<'s>(&self, scene: &'s Scene, read: At) -> Option<Vec<&'s [Value]>> {
        let Expr::Access { base, key, .. } = scene.expr(read) else { return None };
        let (name, mut given) = (scene.word(read.with(*key))?, Vec::new());
        let makers = self.makers.get_or_init(|| self.sinks_by_resource(scene));
        for holder in scene.flow.values(read.with(*base)) {
            if !matches!(scene.flow.ty(holder.ty?), Type::Resource(_)) {
                return None;
            }
            for sink in makers.get(&holder.ty?).into_iter().flatten() {
                let sink = Some(&self.sinks[(*sink)?]).filter(|it| it.expectation.is_complete)?;
                let found = sink.entries_named(&sink.record.property(name)?.name).last();
                given.push(found.map_or(&[][..], |found| scene.flow.values_in(found.entry.var)));
            }
        }
        (!given.is_empty()).then_some(given)
    }

    fn sinks_by_resource(&self, scene: &Scene) -> FxHashMap<TypeId, Vec<Option<usize>>> {
        let sinks = self.sinks.iter().enumerate().rev();
        let sinks: FxHashMap<_, _> = sinks
            .map(|(index, sink)| ((sink.expectation.place, &sink.record.owner), index))
            .collect();
        let mut makers = FxHashMap::<_, Vec<_>>::default();
        for call in self.calls.iter().map(|site| site.call.at) {
            for ty in scene.flow.values(call).iter().filter_map(|made| made.ty) {
                if let Type::Resource(outputs) = scene.flow.ty(ty) {
                    let sink = sinks.get(&(call, &scene.flow.record(*outputs).owner)).copied();
                    makers.entry(ty).or_default().push(sink);
                }
            }
        }
        makers
    }

    /// The values of the entries that set a property of this owner and name.
    pub fn entries_for(&self, target: &Target) -> &[At] {
        let key = |it: &Target| (it.record.owner.clone(), it.property().name.camel.clone());
        let index = self.by_property.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<At>>::default();
            for (&value, demands) in &self.demands {
                for demand in demands {
                    let values = index.entry(key(&demand.target)).or_default();
                    if values.last() != Some(&value) {
                        values.push(value);
                    }
                }
            }
            index
        });
        index.get(&key(target)).map_or(&[], Vec::as_slice)
    }

    pub fn live_demands(&self, value: At) -> Vec<&Demand<'a>> {
        let all = self.demands.get(&value).into_iter().flatten();
        all.filter(|demand| !demand.found.is_hidden).collect()
    }
}

impl<'s, 'a> Collector<'s, 'a> {
    fn new(scene: &'s Scene<'a>) -> Self {
        let (sites, visited, rebuilt) = Default::default();
        Self { scene, sites, visited, rebuilt }
    }
}

impl Expectation {
    fn at(place: At) -> Self {
        Self {
            place,
            group: None,
            is_declared: true,
            is_complete: false,
            is_plain: false,
            takes_resource_name: false,
            among_others: None,
            list: None,
        }
    }

    /// The key that sets a property here.
    pub fn key(&self, name: String) -> String {
        if self.takes_resource_name && name == RESOURCE_NAME { name + "_" } else { name }
    }
}

impl<'a> Sink<'a> {
    /// The entries that set a name here.
    pub fn entries_named(&self, name: &crate::api::Name) -> impl Iterator<Item = &Found<'a>> {
        self.contents.entries.iter().filter(move |found| !found.is_hidden && name.is(found.name))
    }

    /// A change for some of a property's values concerns only the entries that have one of them.
    fn target_of(&self, scene: &Scene, index: usize, found: Found) -> Target {
        let (mut target, property) = (self.target(scene, index), &self.record.properties[index]);
        let is_own =
            |change: &usize| describe::is_about_own_value(property, &property.changes[*change]);
        if let Some(chosen) = target.chosen.as_mut().filter(|chosen| chosen.iter().any(is_own)) {
            let entries = self.contents.entries.iter().filter(|other| other.name != found.name);
            let alone = Contents {
                entries: entries.copied().chain([found]).collect(),
                ..Contents::default()
            };
            let own = applicable(scene, property, Some((&alone, &[])));
            chosen.retain(|change| {
                !is_own(change) || own.as_ref().is_none_or(|own| own.contains(change))
            });
        }
        target
    }

    /// Which of a property's changes apply here. `None` if that depends on an unknown value.
    pub fn applicable(&self, scene: &Scene, property: &Property) -> Option<Vec<usize>> {
        applicable(scene, property, Some((&self.contents, &self.parts)))
    }

    /// `None` if that depends on an unknown value.
    pub fn meets(&self, scene: &Scene, condition: &Condition) -> Option<bool> {
        conditions::holds(scene, condition, (&self.contents, &self.parts), false)
    }

    /// Whether the record has this key, whichever of its values it is.
    pub fn always_has(&self, scene: &Scene, name: &crate::api::Name) -> bool {
        conditions::always_has(scene, &self.parts, name)
    }

    pub fn target(&self, scene: &Scene, index: usize) -> Target {
        let chosen = self.applicable(scene, &self.record.properties[index]);
        let Expectation { group, is_plain, .. } = &self.expectation;
        Target {
            record: self.record.clone(),
            index,
            group: group.clone(),
            is_plain: *is_plain,
            chosen,
        }
    }
}

impl Target {
    /// For a site that shows nothing of the property's neighbours.
    pub fn alone(scene: &Scene, record: Arc<Record>, index: usize) -> Self {
        let chosen = applicable(scene, &record.properties[index], None);
        Self { record, index, group: None, is_plain: false, chosen }
    }

    pub fn property(&self) -> &Property {
        &self.record.properties[self.index]
    }

    /// Those that may apply to a value that is set.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        let all = self.property().changes.iter().enumerate();
        let applies =
            |index: &usize| self.chosen.as_ref().is_none_or(|chosen| chosen.contains(index));
        all.filter(move |(index, change)| applies(index) && alters(change))
            .map(|(_, change)| change)
    }

    pub fn change(&self) -> Option<&Change> {
        self.changes().next()
    }

    pub fn course(&self) -> Course<'_> {
        self.change().map_or(Course::Stay, Change::course)
    }

    pub fn shift(&self) -> &Shift {
        self.change().map_or(&self.property().shift, |change| &change.shift)
    }

    /// Whether code that uses it must change, apart from the properties inside it.
    pub fn is_changed(&self) -> bool {
        self.change().is_some()
            || (describe::is_changed(self.property()) && !self.property().remains)
    }

    pub fn topic(&self) -> Topic {
        let topic = match self.change() {
            Some(change) => describe::change(&self.record, self.property(), Some(change)),
            None => describe::property(&self.record, self.property()),
        };
        topic.in_group(self.group.clone())
    }

    /// From the old type to the new.
    pub fn types(&self) -> Retyping {
        let property = self.property();
        let new = self.change().map_or(&property.new, |change| &change.new);
        Retyping {
            from: Typed {
                ty: property.old.clone(),
                optional: property.was_optional,
                plain: self.is_plain,
            },
            to: Typed { ty: new.clone(), optional: property.is_optional, plain: self.is_plain },
        }
    }

    /// Whether one edit serves both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.changes().map(Change::course).eq(other.changes().map(Change::course))
            && self.is_changed() == other.is_changed()
            && same_outline(self.shift(), other.shift())
    }
}

/// Whether two pairs of types change a value itself in the same way.
pub(super) fn same_outline(one: &Shift, other: &Shift) -> bool {
    match (one.inner(), other.inner()) {
        _ if !one.affects_value() && !other.affects_value() => true,
        (Some(a), Some(b)) => {
            std::mem::discriminant(one) == std::mem::discriminant(other) && same_outline(a, b)
        }
        _ => one == other,
    }
}
