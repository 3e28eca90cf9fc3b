//! Making an access find a property where it now is.

use serde_json::Value as Json;

use super::Reads;
use crate::analyze::At;
use crate::api::Name;
use crate::ir::{AccessForm, Expr, ExprId};
use crate::lang::{Action, Builtin, Op, Term, Typed};
use crate::plan::template::pieces;
use crate::plan::{Course, Spelling, Step};
use crate::rewrite::decision::{Refusal, Rewriting};
use crate::rewrite::describe;
use crate::rewrite::presence::Presence;
use crate::rewrite::sites::Target;
use crate::rewrite::writes::filled;
use crate::text::Layer;

fn by_hand() -> Refusal {
    Refusal::old("It is not read by name here. Change the read by hand.")
}

impl Reads<'_, '_> {
    /// The edits to the access, and the way on from what it then gives to the property.
    pub(super) fn address(
        &self,
        access: At,
        target: &Target,
    ) -> Result<(Rewriting, Option<Op>), Refusal> {
        let (module, old) = (self.scene.module(access), &target.property().name);
        let key = self.key_read_by(access, old);
        let edit = match (target.course(), module.expr(access.id)) {
            _ if target.chosen.is_none() => {
                return Err(Refusal::old(
                    "Where it now is depends on the resource's other properties. Change the read by hand.",
                ));
            }
            (Course::Stay, _) | (_, Expr::Bind { .. }) => Rewriting::default(),
            (Course::Report(advice), _) => {
                return Err(describe::removal(advice, "Read what replaces it, or stop using it."));
            }
            (Course::Drop, _) => {
                return Err(Refusal::old("It had no effect, and is gone. Stop using it."));
            }
            (Course::Rename(new), _)
                if let Some(own) = self.scene.own_name(&target.record, new)? =>
            {
                self.rename(key, old, &Name::from_camel(&own))?
            }
            (Course::Rename(new), _) => self.rename(key, old, new)?,
            (Course::Move(to), Expr::Access { form: AccessForm::Dot, base, .. })
                if !to.joins && to.up < 2 =>
            {
                let mut edit = self.rename(key, old, to.names().next().expect("it has a name"))?;
                if to.up == 1 {
                    edit = edit.and(self.leave(access.with(*base))?);
                }
                let mut way = None;
                for (holder, next) in to.through.iter().zip(to.names().skip(1)) {
                    let first =
                        holder.is_list.then(|| Op::First { maybe_empty: true }.if_present(false));
                    let is_always_there = way.is_none()
                        && !holder.is_list
                        && to.up == 0
                        && !self.holder_type(target).optional;
                    let member = Op::Member(self.scene.spelled(next));
                    let member = if is_always_there { member } else { member.if_present(false) };
                    way = Op::chain(Op::chain(way, first), Some(member));
                }
                return Ok((edit, way));
            }
            // Its members are read in its place, and each of those reads takes this access away.
            (Course::Dissolve, _) if self.leads_to_member(access) => Rewriting::default(),
            (Course::LookUp, Expr::Access { form: AccessForm::Dot, base, .. }) => {
                self.look_up(access, *base, target)?
            }
            (Course::Dissolve, _) => {
                return Err(Refusal::old(
                    "The whole object is used here. Build it from its members, which are one level up.",
                ));
            }
            (Course::Move(_) | Course::LookUp, _) => return Err(by_hand()),
        };
        Ok((edit, None))
    }

    /// The key of `a.key`, `a["key"]`, `a.get("key")` or `getattr(a, "key")`.
    fn key_read_by(&self, access: At, name: &Name) -> Option<At> {
        let candidates = match self.scene.expr(access) {
            Expr::Access { key, .. } => std::slice::from_ref(key),
            Expr::Call { args, .. } => args,
            _ => return None,
        };
        let is_key = |key: &At| self.scene.word(*key).is_some_and(|word| name.is(word));
        candidates.iter().map(|&id| access.with(id)).find(is_key)
    }

    fn rename(&self, key: Option<At>, old: &Name, new: &Name) -> Result<Rewriting, Refusal> {
        let key = key.ok_or_else(by_hand)?;
        let to = self.scene.respell_at(key, old, new);
        Ok(Rewriting::evident(key, Action::RenameKey { key: key.id, to }))
    }

    /// Takes away the `.options` or `.options[0]` before a member that has moved up.
    fn leave(&self, holder: At) -> Result<Rewriting, Refusal> {
        let dropped = Rewriting::evident(holder, Action::DropAccess { access: holder.id });
        match self.scene.expr(holder) {
            Expr::Access { form: AccessForm::Index, base, key, .. }
                if self.scene.word(holder.with(*key)) == Some("0") =>
            {
                Ok(dropped.and(self.leave(holder.with(*base))?))
            }
            Expr::Access { form: AccessForm::Dot, .. } => Ok(dropped),
            _ => Err(Refusal::old(
                "Its object is held apart from the resource here. Read it from the resource.",
            )),
        }
    }

    fn leads_to_member(&self, access: At) -> bool {
        match self.scene.module(access).access_on(access.id) {
            Some((item, Some("0"))) => self.leads_to_member(access.with(item)),
            Some((member, Some(_))) => self.scene.is_typed_read(access.with(member)),
            _ => false,
        }
    }

    /// `tunnel.token` becomes `getTokenOutput({ tunnelId: tunnel.id }, { parent: tunnel }).token`,
    /// and `tunnel.cname` a text made of its `id`.
    fn look_up(&self, access: At, resource: ExprId, target: &Target) -> Result<Rewriting, Refusal> {
        let is_resource =
            self.scene.flow.values(access).iter().any(|value| value.timing.is_deferred());
        let can_write = is_resource
            && self.scene.module(access).is_repeatable(resource)
            && !self.scene.traits().exact_types;
        // An Output of a resource cannot be a parent.
        let is_at_hand = !Presence::of(self.scene.flow.values(access.with(resource))).output;
        let filler = |path: &[&str]| {
            let member = |object: Term, name: &&str| {
                object.adapted(Op::Member(self.scene.spelled(&Name::from_camel(name))))
            };
            Ok(path.iter().fold(Term::Source(resource), member))
        };
        let with = match target.change().and_then(|change| change.steps.last()) {
            Some(Step::LookUp { function, result, .. }) if !can_write || !is_at_hand => {
                return Err(Refusal::old(format!(
                    "Call `{function}` with this resource's provider, and read its `{}`.",
                    result.camel
                )));
            }
            Some(Step::LookUp { function, arguments, result, secret }) => {
                let arguments = filled(
                    self.scene,
                    &Json::Object(arguments.clone()),
                    &Typed::UNKNOWN,
                    Some(&filler),
                )?;
                let found = self
                    .invocation(function, arguments, resource)
                    .adapted(Op::Member(self.scene.spelled(result)));
                if *secret { found.adapted(Op::Builtin(Builtin::Secret)) } else { found }
            }
            Some(Step::FromOutputs(text)) if !can_write => {
                return Err(Refusal::old(format!(
                    "Make it from the other outputs: `{}`.",
                    text.replace("$.", "")
                )));
            }
            Some(Step::FromOutputs(text)) => {
                let piece =
                    |piece: &str| filled(self.scene, &piece.into(), &Typed::UNKNOWN, Some(&filler));
                Term::Joined(pieces(text).into_iter().map(piece).collect::<Result<_, _>>()?)
            }
            _ => return Err(by_hand()),
        };
        Ok(Rewriting::evident(
            access,
            Action::Replace { value: access.id, with, layer: Layer::Read, to: Typed::UNKNOWN },
        ))
    }

    /// A call of the function's form that takes and gives Outputs.
    fn invocation(&self, function: &str, arguments: Term, parent: ExprId) -> Term {
        let Term::Object(arguments) = arguments else { unreachable!("a table is an object") };
        let mut path: Vec<String> = [self.scene.program.package]
            .into_iter()
            .chain(function.split('.'))
            .map(Into::into)
            .collect();
        let name = path.pop().expect("it has a name");
        path.push(match self.scene.traits().spelling {
            Spelling::Python => Name::from_camel(&name).snake + "_output",
            _ => name + "Output",
        });
        Term::Invoke { function: path, arguments, parent }
    }
}
