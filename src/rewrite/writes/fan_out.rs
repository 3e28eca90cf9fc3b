//! Lists whose objects held many selectors, and now hold one each.

use serde_json::{Map, Value as Json};

use super::recode::NOT_WRITTEN_OUT;
use super::terms::{Opener, filled};
use super::{Goal, Writes};
use crate::analyze::{At, Found, Kind, Value};
use crate::api::{Name, Scalar};
use crate::lang::{Action, Op, Term};
use crate::plan::template::holes;
use crate::plan::{Form, Step, fanned_member, may_fan_nothing, selects_nothing};
use crate::rewrite::decision::{Refusal, Rewriting};
use crate::text::Layer;

type Templates = Map<String, Json>;

impl Writes<'_, '_> {
    /// The new list, and the edits to those of its items that are made elsewhere.
    pub(super) fn fan_out(
        &self,
        opener: &Opener,
        templates: &Templates,
        list: &Term,
        item: &Goal,
    ) -> Result<(Term, Rewriting), Refusal> {
        let (items, mut fanned, mut elsewhere) =
            (opener.items(list).ok_or_else(unseen)?, Vec::new(), Rewriting::default());
        for own in &items {
            if opener.members(own).is_some() {
                fanned.extend(self.fan_object(opener, templates, own, item)?);
            } else {
                elsewhere = elsewhere.and(self.fan_where_made(
                    opener.source(own).ok_or_else(unseen)?,
                    templates,
                    item,
                )?);
                fanned.push(own.clone());
            }
        }
        let list = match &fanned[..] {
            _ if fanned == items => list.clone(),
            [Term::Spread(only)] => (**only).clone(),
            _ => Term::List(fanned),
        };
        Ok((list, elsewhere))
    }

    /// Whether each of these objects has one selector, in its new form.
    pub(super) fn is_fanned_out(&self, templates: &Templates, items: &[Value]) -> bool {
        let flow = &self.scene.flow;
        let is_new = |found: &Found| {
            let holds_object = flow
                .values_in(found.entry.var)
                .iter()
                .all(|&held| self.form_of(held) == Some(Form::Object));
            is_new_selector(templates, found.name, holds_object)
        };
        items.iter().all(|&item| {
            let contents = flow.contents(&[item], None);
            contents.unseen.is_empty() && matches!(&contents.entries[..], [only] if is_new(only))
        })
    }

    fn fan_object(
        &self,
        opener: &Opener,
        templates: &Templates,
        object: &Term,
        item: &Goal,
    ) -> Result<Vec<Term>, Refusal> {
        let (members, mut fanned) = (opener.members(object).ok_or_else(unseen)?, Vec::new());
        if matches!(&members[..], [(key, held)] if is_new_selector(templates, key, opener.members(held).is_some()))
        {
            return Ok(vec![object.clone()]);
        }
        for (key, held) in members {
            let lost = || {
                Refusal::old(format!("`{key}` has no known counterpart. Write the list by hand."))
            };
            self.fan_member(
                opener,
                template_of(templates, &key).ok_or_else(lost)?,
                held,
                item,
                &mut fanned,
            )?;
        }
        Ok(fanned)
    }

    /// An item from a helper or a variable is rewritten there, if it stays one item and goes only
    /// to such lists.
    fn fan_where_made(
        &self,
        value: At,
        templates: &Templates,
        item: &Goal,
    ) -> Result<Rewriting, Refusal> {
        let (scene, mut edit) = (self.scene, Rewriting::default());
        let fans_alike = |step: &Step| matches!(step, Step::FanOut(own) if own == templates);
        let demands = self.sites.demands.values().flatten();
        let alike = demands.filter(|demand| {
            demand.target.changes().flat_map(|change| &change.steps).any(fans_alike)
        });
        let places: Vec<At> =
            alike.map(|demand| self.sites.sinks[demand.sink].expectation.place).collect();
        for held in self.values(value) {
            let Kind::Object(object) = held.kind else { return Err(unseen()) };
            let literal = scene.record_literal(scene.flow.origin(object)).ok_or_else(unseen)?;
            let made = scene
                .program
                .parent(literal)
                .filter(|&call| scene.is_construction(call))
                .unwrap_or(literal);
            let (opener, own) = (Opener { scene, site: made }, Term::Source(made.id));
            let keys = opener.members(&own).ok_or_else(unseen)?;
            let mut observers = keys.iter().flat_map(|(key, _)| scene.flow.observers(object, key));
            let is_steady = scene
                .flow
                .contents(&[held], None)
                .entries
                .iter()
                .all(|found| found.entry.position.is_some());
            if !is_steady
                || scene.traits().exact_types
                || !observers.all(|at| at == made || places.contains(&at))
            {
                return Err(unseen());
            }
            let [with] = self
                .fan_object(&opener, templates, &own, item)?
                .try_into()
                .map_err(|_| unseen())?;
            if with != own {
                let action = Action::Replace {
                    value: made.id,
                    with,
                    layer: Layer::Reshape,
                    to: item.types.to.clone(),
                };
                edit = edit.and(Rewriting { tie: Some(made), ..Rewriting::evident(made, action) });
            }
        }
        Ok(edit)
    }

    fn fan_member(
        &self,
        opener: &Opener,
        template: &Json,
        held: Term,
        item: &Goal,
        fanned: &mut Vec<Term>,
    ) -> Result<(), Refusal> {
        let unwritten = || Refusal::old(NOT_WRITTEN_OUT);
        let typed = &item.types.to;
        if opener.scalar(&held).is_some_and(|data| selects_nothing(&data)) {
            return Ok(());
        } else if let Some(items) = opener.items(&held) {
            return items
                .into_iter()
                .try_for_each(|one| self.fan_member(opener, template, one, item, fanned));
        } else if let Some(name) = fanned_member(template) {
            let list = opener.member(&held, &[name]).ok_or_else(unwritten)?;
            let for_item = |one: &Term| {
                let is_inert = |held: &Term| {
                    !opener.source(held).is_some_and(|at| self.scene.module(at).may_act(at.id))
                };
                let filler = |path: &[&str]| match path {
                    [step] if step.contains("[]") => Ok(one.clone()),
                    _ => opener.member(&held, path).filter(is_inert).ok_or_else(unwritten),
                };
                filled(self.scene, template, typed, Some(&filler))
            };
            let items = if list == Term::ABSENT { Some(Vec::new()) } else { opener.items(&list) };
            match (items.as_deref(), may_fan_nothing(template)) {
                (Some([]), true) => fanned.push(for_item(&Term::ABSENT)?),
                (Some(items @ [_, ..]), _) => {
                    fanned.extend(items.iter().map(for_item).collect::<Result<Vec<_>, _>>()?)
                }
                (None, false) if self.is_plain_list(opener, &list) => {
                    let each = Op::Each(Op::Build(for_item(&Term::Given)?).into());
                    fanned.push(Term::Spread(list.adapted(each).into()));
                }
                _ => return Err(unwritten()),
            }
            return Ok(());
        }
        let values = opener.source(&held).map_or(Vec::new(), |at| self.values(at));
        let forms: Vec<_> = values.iter().map(|&value| self.form_of(value)).collect();
        if self.is_plain_list(opener, &held) {
            let each = Op::Each(self.building(template, typed)?.into());
            fanned.push(Term::Spread(held.adapted(each).into()));
        } else if opener.scalar(&held).is_some()
            || forms
                .iter()
                .all(|&form| matches!(form, Some(Form::Object | Form::Scalar(Scalar::String))))
        {
            fanned.push(self.fill(opener, template, &held, typed)?);
        } else {
            return Err(unwritten());
        }
        Ok(())
    }

    fn is_plain_list(&self, opener: &Opener, term: &Term) -> bool {
        let is_list =
            |value: Value| self.form_of(value) == Some(Form::List) && !value.timing.is_deferred();
        opener.source(term).is_some_and(|at| self.values(at).into_iter().all(is_list))
    }
}

fn unseen() -> Refusal {
    Refusal::assumed(NOT_WRITTEN_OUT)
}

fn template_of<'t>(templates: &'t Templates, key: &str) -> Option<&'t Json> {
    templates.iter().find(|(name, _)| Name::from_camel(name).is(key)).map(|(_, template)| template)
}

/// `everyone: true` became `everyone: {}`, under the same key.
fn is_new_selector(templates: &Templates, key: &str, holds_object: bool) -> bool {
    let mut new_keys = templates.values().filter_map(Json::as_object).flat_map(Map::keys);
    new_keys.any(|name| Name::from_camel(name).is(key))
        && template_of(templates, key)
            .is_none_or(|old| holds_object && holes(old).iter().all(Vec::is_empty))
}
