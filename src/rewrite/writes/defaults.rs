//! Inputs that a program leaves unset, and that must now say what that meant.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use serde_json::Value as Json;

use super::arrivals::{Anchor, Owner};
use super::{Writes, term_of};
use crate::analyze::{At, Found, Kind, Value};
use crate::api::Name;
use crate::ir::Expr;
use crate::lang::{Action, Member, Op, Retyping, Term, Typed};
use crate::plan::{Change, Destination, Step, apply_all};
use crate::report::Evidence;
use crate::rewrite::decision::{Decision, Refusal, Rewriting, Topic};
use crate::rewrite::deployed::{self, StatePin};
use crate::rewrite::presence::Presence;
use crate::rewrite::sites::{Sink, Target};
use crate::text::Layer;

/// One value to say.
struct Pin<'p> {
    sink: &'p Sink<'p>,
    target: &'p Target,
    to: Destination,
    data: Json,
    typed: Typed,
    /// Where the value is from, as a clause.
    origin: &'static str,
}

const PLANNED: &str = "which unset meant before";
const DEPLOYED: &str = "as the stacks' state has it";

impl Writes<'_, '_> {
    pub(super) fn defaults(&self, sink: &Sink) -> Vec<Decision> {
        let mut decisions = Vec::new();
        let has_default =
            |change: &Change| change.steps.iter().any(|step| matches!(step, Step::Default(_)));
        for (index, property) in sink.record.properties.iter().enumerate() {
            if !sink.expectation.is_complete || !property.changes.iter().any(has_default) {
                continue;
            }
            let target = sink.target(self.scene, index);
            let is_chosen =
                |at: &usize| target.chosen.as_ref().is_none_or(|chosen| chosen.contains(at));
            for change in (0..property.changes.len())
                .filter(is_chosen)
                .map(|at| &property.changes[at])
                .filter(|change| has_default(change))
            {
                let Ok(planned) = apply_all(&change.steps, Json::Null) else { continue };
                // An earlier version may have filled in another default than the plan knows.
                let stored = deployed::value(self.scene, self.sites, sink, &property.name)
                    .filter(|stored| stored.is_default)
                    .and_then(|stored| apply_all(&change.steps, stored.value).ok())
                    .filter(|stored| {
                        *stored != planned && discriminant(stored) == discriminant(&planned)
                    });
                let (data, origin) = stored.map_or((planned, PLANNED), |stored| (stored, DEPLOYED));
                let to = change
                    .destination()
                    .cloned()
                    .unwrap_or(Destination::named(property.name.clone()));
                let typed = Typed { ty: change.new.clone(), ..target.types().to };
                let pin = Pin { sink, target: &target, to, data, typed, origin };
                decisions.extend(self.pin(&pin, change.source()));
            }
        }
        for StatePin { target, to, data, ty, source } in
            deployed::pins(self.scene, self.sites, sink)
        {
            let typed = Typed { ty, ..target.types().to };
            let pin = Pin { sink, target: &target, to, data, typed, origin: DEPLOYED };
            decisions.extend(self.pin(&pin, source.as_deref()));
        }
        share_wrappers(&mut decisions);
        share_keywords(&mut decisions);
        decisions
    }

    fn pin(&self, pin: &Pin, source: Option<&str>) -> Vec<Decision> {
        let (sink, property) = (pin.sink, pin.target.property());
        let subject = format!("{}.{}", sink.record.owner, property.name.camel);
        let (kind, text, evidence) = match property.is_optional {
            true => ("default", format!("{subject} has another default"), Evidence::Assumed),
            false => ("now-required", format!("{subject} is now required"), Evidence::Old),
        };
        let topic = Topic {
            source: source.map(str::to_owned),
            group: sink.expectation.group.clone(),
            ..Topic::new(kind, text)
        };
        let message = match property.is_optional {
            true => format!(
                "Set it to {}, {}. The new default would change the resource.",
                pin.data, pin.origin
            ),
            false => format!("Set it to {}, {}.", pin.data, pin.origin),
        };
        let decide = |site, edit: Result<Rewriting, Refusal>| {
            let edit = edit.map(|edit| Rewriting { is_evident: evidence == Evidence::Old, ..edit });
            self.scene.decide(
                site,
                topic.clone(),
                edit.map_err(|refusal| Refusal { evidence, ..refusal }),
                &message,
            )
        };

        let mut entries: Vec<&Found> = sink.entries_named(&property.name).collect();
        let first = pin.to.through.first().map_or(&pin.to.name, |holder| &holder.name);
        if *first != property.name && pin.to.through.is_empty() {
            entries.extend(sink.entries_named(first));
        }
        let mut decisions = Vec::new();
        for found in entries.iter().filter(|found| self.may_leave_unset(found.entry.value)) {
            decisions.push(decide(self.site_of(**found), self.fall_back(found, pin)));
        }
        let site = sink
            .written
            .filter(|&at| !self.scene.module(at).is_keywords(at.id))
            .unwrap_or(sink.expectation.place);
        let parts = sink.written.map_or(Vec::new(), |at| self.arms(at));
        let lacking: Vec<At> =
            parts.iter().copied().filter(|&part| !self.always_sets(part, pin)).collect();
        let objects: Vec<Value> =
            sink.contents.objects.iter().map(|&object| Kind::Object(object).into()).collect();
        let is_set = sink.always_has(self.scene, &property.name)
            || (pin.to.through.is_empty() && sink.always_has(self.scene, &pin.to.name))
            || self.is_set_inside(&objects, &Vec::from_iter(pin.to.names()));
        if parts.is_empty() && !is_set {
            let whole = sink.parts.first().map_or(&[][..], Vec::as_slice);
            let edit = match self.first_layers(pin, whole, 0).filter(|all| !all.is_empty()) {
                Some(literals) => literals
                    .into_iter()
                    .try_fold(Rewriting::default(), |all, at| Ok(all.and(self.add(at, pin)?))),
                None => self.first_keyword(sink.expectation.place, pin),
            };
            decisions.push(decide(site, edit));
        } else if !lacking.is_empty() {
            let all = lacking
                .into_iter()
                .try_fold(Rewriting::default(), |all, part| Ok(all.and(self.supply(part, pin)?)));
            decisions.push(decide(site, all));
        }
        decisions
    }

    fn by_hand(&self, pin: &Pin) -> Refusal {
        Refusal::assumed(format!(
            "Where it is not set, set `{}` to {}, {}.",
            pin.to.name.camel, pin.data, pin.origin
        ))
    }

    /// For a call that has no properties yet.
    fn first_keyword(&self, call: At, pin: &Pin) -> Result<Rewriting, Refusal> {
        let contents = &pin.sink.contents;
        let has_nothing = contents.objects.is_empty() && contents.unseen.is_empty();
        let is_empty =
            (has_nothing || self.is_empty_construction(call)) && pin.target.chosen.is_some();
        match self.member_for(pin) {
            Member::New { key, value, .. }
                if is_empty
                    && pin.to.through.is_empty()
                    && self.scene.traits().keyword_arguments =>
            {
                Ok(Rewriting::evident(
                    call,
                    Action::AppendArguments { call: call.id, arguments: vec![(key, value)] },
                ))
            }
            _ => Err(self.by_hand(pin)),
        }
    }

    /// `CredentialsArgs()`
    fn is_empty_construction(&self, at: At) -> bool {
        matches!(self.scene.expr(at), Expr::Call { args, keywords: None, .. } if args.is_empty())
            && self.scene.is_construction(at)
    }

    /// The expressions that may each be the whole record.
    fn arms(&self, at: At) -> Vec<At> {
        match self.scene.expr(self.scene.program.bare(at)) {
            _ if self.scene.module(at).is_absent(at.id) => Vec::new(),
            Expr::Branch { then, otherwise: Some(otherwise), .. } => {
                [self.arms(at.with(*then)), self.arms(at.with(*otherwise))].concat()
            }
            _ => vec![at],
        }
    }

    /// Whether every record that it may be has an entry for the property.
    fn always_sets(&self, at: At, pin: &Pin) -> bool {
        let sets = |found: &Found| {
            found.entry.position.is_some() && !found.is_hidden && self.is_key(found.name, pin)
        };
        let has_own = |value: Value| {
            if self.is_set_inside(&[value], &Vec::from_iter(pin.to.names())) {
                return true;
            }
            if !self.scene.flow.may_lack(value, &self.scene.spelled(&pin.target.property().name)) {
                return true;
            }
            let contents = self.scene.flow.contents(&[value], None);
            // A spread counts only if it is always the same record.
            let is_steady = |found: &Found| {
                found.through.is_none_or(|through| {
                    self.scene
                        .flow
                        .values(through)
                        .iter()
                        .filter(|held| held.kind != Kind::Declared)
                        .count()
                        == 1
                })
            };
            contents.entries.iter().any(|found| {
                sets(found) && is_steady(found) && !self.is_keywords_parameter(found.through)
            })
        };
        let records = self
            .scene
            .flow
            .values(at)
            .iter()
            .filter(|value| !value.is_absent() && value.kind != Kind::Declared);
        let is_typed_as_required = !pin.target.property().was_optional;
        is_typed_as_required || (records.clone().next().is_some() && records.copied().all(has_own))
    }

    /// Whether the program gives a value at this path of new names.
    fn is_set_inside(&self, values: &[Value], path: &[&Name]) -> bool {
        let Some((first, rest)) = path.split_first() else { return true };
        let (flow, objects) = (&self.scene.flow, self.scene.unlisted(values));
        let holds_it = |found: &Found| {
            first.is(found.name)
                && found.through.is_none()
                && found.entry.position.is_some()
                && self.is_set_inside(flow.values_in(found.entry.var), rest)
        };
        !objects.is_empty()
            && objects
                .iter()
                .all(|&object| flow.contents(&[object], None).entries.iter().any(holds_it))
    }

    /// `**kwargs` has a key only for the callers that give it.
    fn is_keywords_parameter(&self, through: Option<At>) -> bool {
        let is_slot = |value: &Value| matches!(value.kind, Kind::Object(object) if matches!(self.scene.expr(self.scene.flow.origin(object)), Expr::Slot));
        through.is_some_and(|at| self.scene.flow.values(at).iter().any(is_slot))
    }

    fn is_key(&self, key: &str, pin: &Pin) -> bool {
        pin.target.property().name.is(key) || (pin.to.through.is_empty() && pin.to.name.is(key))
    }

    pub(super) fn may_leave_unset(&self, value: At) -> bool {
        self.scene.may_be_absent(value) || self.may_resolve_to_nothing(value)
    }

    pub(super) fn may_resolve_to_nothing(&self, value: At) -> bool {
        let values = self.scene.flow.values(value);
        values.iter().any(|held| held.is_absent() && held.timing.is_deferred())
    }

    /// `sku` becomes `sku ?? "Basic"`.
    fn fall_back(&self, found: &Found, pin: &Pin) -> Result<Rewriting, Refusal> {
        let (value, default) = (found.entry.value, term_of(self.scene, &pin.data, &pin.typed));
        let demands = self.sites.live_demands(value);
        if pin.target.chosen.is_none()
            || demands.iter().any(|demand| demand.target.record.owner != pin.sink.record.owner)
        {
            return Err(self.by_hand(pin));
        }
        let (layer, to) = (Layer::Default, pin.typed.clone());
        if self.scene.module(value).is_absent(value.id) {
            return Ok(Rewriting::evident(
                value,
                Action::Replace { value: value.id, with: default, layer: Layer::Reshape, to },
            ));
        }
        let values = self.scene.flow.values(value);
        let presence = if self.may_resolve_to_nothing(value) {
            Presence { absent: false, absent_inside: false, ..Presence::of(values) }
        } else {
            Presence::default()
        };
        let types = Retyping { from: Typed { optional: true, ..to.clone() }, to };
        Ok(Rewriting::evident(
            value,
            Action::Adapt { value: value.id, op: presence.lift(Op::OrElse(default)), layer, types },
        ))
    }

    /// Gives the record that an expression is the value, unless it has one.
    fn supply(&self, at: At, pin: &Pin) -> Result<Rewriting, Refusal> {
        if pin.target.chosen.is_none() {
            return Err(self.by_hand(pin));
        }
        let values = self.scene.flow.values(at).to_vec();
        if let Some(literal) =
            self.scene.record_literal(at).or_else(|| self.sole_literal(pin, values.clone()))
        {
            return self.add(literal, pin);
        }
        let made = self.scene.behind_sole_use(at).unwrap_or(at);
        if self.is_empty_construction(made) {
            return self.first_keyword(made, pin);
        }
        // `{ sku: "Basic", ...args }`
        let is_plain_record =
            |value: &Value| !value.timing.is_deferred() && !matches!(value.kind, Kind::Instance(_));
        let is_class = |value: &Value| {
            self.scene.traits().keyword_arguments
                && (value.ty.is_some() || value.kind == Kind::Unknown)
        };
        if self.scene.traits().exact_types
            || !pin.to.through.is_empty()
            || !values.iter().all(is_plain_record)
            || values.iter().any(is_class)
        {
            return Err(self.by_hand(pin));
        }
        if !self.scene.may_be_absent(at) {
            return Ok(self.under(at, pin));
        }
        let presence =
            Presence { absent: true, null: Presence::of(&values).null, ..Presence::default() };
        let op = presence.lift(Op::Build(self.over_default(Term::Given, pin)));
        let (layer, types) = (Layer::Default, Retyping::UNKNOWN);
        Ok(Rewriting::evident(at, Action::Adapt { value: at.id, op, layer, types }))
    }

    fn over_default(&self, record: Term, pin: &Pin) -> Term {
        Term::Object(vec![self.member_for(pin), Member::Spread { record, optional: false }])
    }

    fn under(&self, record: At, pin: &Pin) -> Rewriting {
        let with = self.over_default(Term::Source(record.id), pin);
        Rewriting::evident(
            record,
            Action::Replace { value: record.id, with, layer: Layer::Default, to: Typed::UNKNOWN },
        )
    }

    /// The literal that makes these records, if nothing but this kind of sink sees it.
    fn sole_literal(&self, pin: &Pin, values: Vec<Value>) -> Option<At> {
        let objects: Option<Vec<_>> = values
            .iter()
            .filter(|value| !value.is_absent() && value.kind != Kind::Declared)
            .map(|value| if let Kind::Object(object) = value.kind { Some(object) } else { None })
            .collect();
        let (flow, objects) = (&self.scene.flow, objects?);
        let origin = flow.origin(*objects.first()?);
        let is_own =
            |place: At| place == pin.sink.expectation.place || self.scene.is_construction(place);
        let is_alone = objects
            .iter()
            .all(|&object| flow.origin(object) == origin && flow.observers(object, "").all(is_own));
        let is_pinned =
            values.iter().any(|value| value.ty.is_some_and(|ty| flow.record_of(ty).is_none()));
        self.scene.record_literal(origin).filter(|_| is_alone && !is_pinned)
    }

    /// The literals that these records start from and that lack the property, if each is this
    /// sink's own. In `new Cache(...merged({ size: 1 }, overrides))` that is the one at the call,
    /// as the helper's `{ ...args, ...overrides }` serves others too.
    fn first_layers(&self, pin: &Pin, values: &[Value], depth: usize) -> Option<BTreeSet<At>> {
        const DEEPEST: usize = 4;
        let (flow, mut literals) = (&self.scene.flow, BTreeSet::new());
        let key = self.scene.spelled(&pin.target.property().name);
        for &value in values.iter().filter(|&&value| flow.may_lack(value, &key)) {
            let Kind::Object(object) = value.kind else { return None };
            let below = flow.first_spread(object).filter(|all| depth < DEEPEST && !all.is_empty());
            match below.and_then(|below| self.first_layers(pin, below, depth + 1)) {
                Some(found) => literals.extend(found),
                None => literals.extend([self.sole_literal(pin, vec![value])?]),
            }
        }
        Some(literals)
    }

    /// Adds the entry, where a spread that may set it too will win.
    fn add(&self, literal: At, pin: &Pin) -> Result<Rewriting, Refusal> {
        let (module, flow) = (self.scene.module(literal), &self.scene.flow);
        let members = module.written_members(literal.id);
        let spread_of = |&member: &_| {
            if let Expr::Spread(inner) = module.expr(member) {
                Some(literal.with(*inner))
            } else {
                None
            }
        };
        let may_set = |source: &At| {
            let contents = flow.contents(flow.values(*source), Some(*source));
            !contents.unseen.is_empty()
                || contents.entries.iter().any(|found| self.is_key(found.name, pin))
        };
        let rival = members.iter().filter_map(spread_of).find(may_set);
        let is_trailing = |&&member: &&_| {
            spread_of(&member).is_some() || module.name_of_entry(member) == Some("opts")
        };
        let anchor = match (rival, module.is_keywords(literal.id)) {
            _ if pin.target.chosen.is_none() || (rival.is_some() && !pin.to.through.is_empty()) => {
                return Err(self.by_hand(pin));
            }
            // A keyword must not be given twice.
            (Some(rival), true) => return Ok(self.under(rival, pin)),
            (Some(rival), false) => {
                Anchor::Before(module.parent(rival.id).expect("it is in a spread"))
            }
            (None, true) => members
                .iter()
                .rev()
                .take_while(is_trailing)
                .last()
                .map_or(Anchor::Last, |&first| Anchor::Before(first)),
            (None, false) => Anchor::Last,
        };
        let mut arrival = self.arrival(&pin.to, "", &Default::default(), anchor);
        arrival.member = self.member_for(pin);
        self.settle(literal, vec![arrival], &Owner::Record(pin.sink.id, pin.typed.plain))
    }

    fn member_for(&self, pin: &Pin) -> Member {
        let key = pin.sink.expectation.key(self.scene.spelled(&pin.to.name));
        Member::New {
            key,
            value: term_of(self.scene, &pin.data, &pin.typed),
            typed: pin.typed.clone(),
        }
    }
}

/// `{ a: 1, ...{ b: 2, ...args } }` is better as `{ a: 1, b: 2, ...args }`.
fn share_wrappers(decisions: &mut [Decision]) {
    let mut wrappers: BTreeMap<At, Vec<&mut Vec<Member>>> = BTreeMap::new();
    for (edit, _) in decisions.iter_mut().filter_map(|decision| decision.outcome.as_mut().ok()) {
        for (at, action) in &mut edit.actions {
            let built = match action {
                Action::Replace { with, layer: Layer::Default, .. } => with,
                Action::Adapt { op: Op::IfPresent { op, .. }, layer: Layer::Default, .. } => {
                    let Op::Build(with) = &mut **op else { continue };
                    with
                }
                _ => continue,
            };
            if let Term::Object(members) = built {
                edit.tie = Some(*at);
                wrappers.entry(*at).or_default().push(members);
            }
        }
    }
    for each in wrappers.into_values() {
        let all: Vec<Member> =
            each.iter().map(|members| members[0].clone()).chain(each[0].last().cloned()).collect();
        each.into_iter().for_each(|members| members.clone_from(&all));
    }
}

/// The first keywords of a call are one edit, which each of their sites makes.
fn share_keywords(decisions: &mut [Decision]) {
    let mut calls: BTreeMap<At, Vec<&mut Vec<(String, Term)>>> = BTreeMap::new();
    for (edit, _) in decisions.iter_mut().filter_map(|decision| decision.outcome.as_mut().ok()) {
        for (at, action) in &mut edit.actions {
            if let Action::AppendArguments { arguments, .. } = action {
                edit.tie = Some(*at);
                calls.entry(*at).or_default().push(arguments);
            }
        }
    }
    for each in calls.into_values() {
        let all: Vec<_> = each.iter().flat_map(|arguments| arguments.iter().cloned()).collect();
        each.into_iter().for_each(|arguments| arguments.clone_from(&all));
    }
}
