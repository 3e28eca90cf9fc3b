//! The adapter that gives a read its old shape, and the place where it reads best.

use super::inverse::old_shape;
use super::{ReadSite, Reads};
use crate::analyze::{At, Value, changes_outline};
use crate::api::{Item, Scalar, Side};
use crate::ir::{AccessForm, Expr, Operator};
use crate::lang::{Action, Builtin, Method, Op, Retyping, Term, Typed};
use crate::plan::{Course, Shift, Spelling};
use crate::rewrite::decision::{Refusal, Rewriting};
use crate::rewrite::presence::Presence;
use crate::rewrite::sites::Target;
use crate::text::Layer;

type Actions = Vec<(At, Action)>;

/// How many uses in a callback are each given an adapter, rather than the callback another.
const FEW_USES: usize = 2;

impl Reads<'_, '_> {
    pub(super) fn adapters(
        &self,
        site: &ReadSite,
        read: At,
        holders: &[At],
    ) -> Result<Actions, Refusal> {
        let (module, target) = (self.scene.module(read), site.target);
        let in_callback = self.uses_in_callback(read, holders);
        let uses = if in_callback.is_empty() { vec![read] } else { in_callback };
        let direct: Vec<_> = uses.iter().map(|&used| self.direct(site, used)).collect();
        let others: Vec<At> = uses
            .iter()
            .zip(&direct)
            .filter(|(_, direct)| direct.is_none())
            .map(|(&used, _)| used)
            .collect();
        let is_awkward = |used: &At| {
            module.prints_itself(used.id)
                || (uses.len() > 1
                    && matches!(target.shift(), Shift::Convert { .. } | Shift::Recode(_)))
        };
        if others.len() > FEW_USES
            || (uses != [read] && others.iter().any(is_awkward))
            || (!others.is_empty() && self.scene.traits().exact_types)
        {
            return Ok(vec![self.adapter(site, read)?]);
        }
        let mut actions: Actions = direct.into_iter().flatten().flatten().collect();
        for used in others {
            let is_whole = matches!(module.expr(used.id), Expr::Name { .. })
                && module.is_dereferenced(used.id);
            actions.push(
                self.adapter(
                    site,
                    if is_whole { used.with(module.grouped(used.id)) } else { used },
                )?,
            );
        }
        Ok(actions)
    }

    /// An edit that serves this one use without giving it the old value.
    fn direct(&self, site: &ReadSite, used: At) -> Option<Actions> {
        let (module, property) = (self.scene.module(used), site.target.property());
        let is_output = Presence::of(self.scene.flow.values(used)).output;
        match site.target.shift() {
            _ if property.is_optional
                && self.scene.program.language.wraps_optional(&property.new) =>
            {
                None
            }
            // A compiler refuses `value.name` of what the old `list[0]` was sure to give.
            Shift::Unwrap(inner) if !changes_outline(inner) => {
                let is_now_unsure =
                    !property.was_optional && property.is_optional && module.checks_absence;
                let is_indexed = module.access_on(used.id).is_some_and(|(_, key)| key == Some("0"));
                if is_now_unsure && is_indexed {
                    None
                } else {
                    self.without_list(used, is_output, site.target)
                }
            }
            // An unset block is now an empty list.
            Shift::Wrap(inner)
                if !is_output
                    && inner.nested_record().is_some()
                    && module.is_presence_test(used.id)
                    && !self.scene.traits().has_undefined =>
            {
                let Some(Expr::Operation {
                    operator: is @ (Operator::Equal | Operator::NotEqual),
                    ..
                }) = module.parent_expr(used.id)
                else {
                    return (!self.scene.traits().exact_types).then(Vec::new);
                };
                let builtin = if *is == Operator::Equal { Builtin::Not } else { Builtin::HasItems };
                let (value, with) =
                    (module.parent(used.id)?, Term::Source(used.id).adapted(Op::Builtin(builtin)));
                Some(vec![(
                    used,
                    Action::Replace { value, with, layer: Layer::Convert, to: Typed::UNKNOWN },
                )])
            }
            _ => None,
        }
    }

    fn adapter(&self, site: &ReadSite, at: At) -> Result<(At, Action), Refusal> {
        let (module, target) = (self.scene.module(at), site.target);
        let (property, shift, side) = (target.property(), target.shift(), target.record.side);
        if side == Side::Input
            && self.scene.program.language.wraps_optional(&crate::api::Ty::Scalar(Scalar::Integer))
        {
            return Err(Refusal::old(
                "It is read back from the arguments, where its type has changed. Change its users by hand.",
            ));
        }
        let mut presence = Presence::of(self.scene.flow.values(at));
        let is_optional = property.is_optional || property.was_optional;
        let is_needed =
            !presence.output && (module.is_dereferenced(at.id) || module.is_known_present(at.id));
        if presence.output {
            // An access to something absent has already failed or been cut short.
            (presence.absent, presence.plain, presence.absent_inside) = (false, false, is_optional);
        }
        presence.absent = !is_needed
            && (presence.absent
                || (property.is_optional && !property.was_optional && !presence.output));
        // Destructuring has failed already if the object is absent.
        let is_pattern =
            matches!(module.expr(site.access.id), Expr::Access { form: AccessForm::Pattern, .. });
        presence.absent &= is_optional || !is_pattern;
        // A provider sends null for what is unset, and sent an empty list for unset blocks.
        presence.null |= side == Side::Output;
        let is_block = side == Side::Output && shift.nested_record().is_some();
        let may_be_empty = property.is_optional || is_block;
        let was_empty = is_block || (property.is_optional && !property.was_optional);
        let is_unset = || {
            self.sites
                .inputs_behind(self.scene, site.access)
                .is_some_and(|given| given.contains(&&[][..]))
        };
        let cannot_guard =
            self.scene.traits().spelling == Spelling::Schema && !module.is_dereferenced(at.id);
        if cannot_guard && matches!(shift, Shift::Wrap(_)) && property.is_optional && is_unset() {
            return Err(Refusal::assumed(
                "The list may be empty, and YAML then fails on its first item. Use the whole list, or take `[0]` if it is always set.",
            ));
        }
        let mut op = old_shape(self.scene, shift, may_be_empty && !is_needed)?;
        if op == Op::Wrap
            && (presence.output || !module.is_known_present(at.id))
            && (was_empty || (is_needed && module.is_dereferenced(at.id) && is_optional))
        {
            (op, presence.absent, presence.absent_inside) = (Op::WrapOrEmpty, false, false);
        } else if matches!(&op, Op::Build(Term::If { test, .. }) if **test == Term::Given) {
            (presence.absent, presence.absent_inside) = (false, false);
        }
        let op = if side == Side::Input && !presence.output {
            self.input_adapter(site.access, shift, op, presence)?
        } else {
            presence.lift(op)
        };
        Ok((at, Action::Adapt { value: at.id, op, layer: Layer::Read, types: read_types(target) }))
    }

    /// For a property that is now inside another: the way to it, then its old shape, in one adapter.
    pub(super) fn through_holders(&self, site: &ReadSite, way: Op) -> Result<Rewriting, Refusal> {
        let (access, shift) = (site.access, site.target.shift());
        let back =
            changes_outline(shift).then(|| old_shape(self.scene, shift, true)).transpose()?;
        let op = Op::chain(Some(way), back.map(|op| op.if_present(true))).expect("there is a way");
        let is_output = Presence::of(self.scene.flow.values(access)).output;
        if site.target.record.side == Side::Input {
            return Err(Refusal::old(
                "It is now inside another object, which may be an Output. Change the read by hand.",
            ));
        }
        // An Output hands on the members of an object that is always there: `zone.account.id`.
        let is_handed_on = !self.scene.traits().exact_types
            && matches!(&op, Op::Member(name) if !is_member_of_output(name));
        let op = Presence { output: is_output && !is_handed_on, ..Presence::default() }.lift(op);
        let types = Retyping { from: self.holder_type(site.target), ..read_types(site.target) };
        Ok(Rewriting::evident(
            access,
            Action::Adapt { value: access.id, op, layer: Layer::Read, types },
        ))
    }

    /// The type of the outermost object that a property has moved into, if the SDKs show it.
    pub(super) fn holder_type(&self, target: &Target) -> Typed {
        let field = || {
            let Course::Move(to) = target.course() else { return None };
            let (api, owner) =
                (self.scene.program.migration.new_api()?, target.record.successor.as_ref()?);
            let fields = match api.item(owner).ok()?.as_deref() {
                Some(Item::Resource(resource)) => resource.outputs.clone(),
                Some(Item::Function(function)) => function.result.clone(),
                _ => api.object(owner, Side::Output).ok()??.fields.clone(),
            };
            fields.into_iter().find(|field| {
                to.up == 0 && to.names().next().is_some_and(|name| name.is(&field.name.camel))
            })
        };
        field().map_or(Typed::UNKNOWN, |field| Typed {
            ty: field.ty,
            optional: !field.required,
            plain: false,
        })
    }

    /// An input that is read back is whatever the program wrote to it.
    fn input_adapter(
        &self,
        access: At,
        shift: &Shift,
        op: Op,
        mut presence: Presence,
    ) -> Result<Op, Refusal> {
        if matches!(op, Op::Wrap | Op::WrapOrEmpty) {
            return Ok(presence.lift(op));
        }
        let values = self.scene.flow.written_behind(access);
        let (written, is_unseen) = (Presence::of(values), values.is_empty());
        // Each of these is put in a list as it is, so the list is plain and its item is what it was.
        let is_scalar =
            |&value: &Value| value.is_absent() || self.scene.flow.scalar_of(value).is_some();
        if let Shift::Wrap(inner) = shift
            && !is_unseen
            && !written.absent_inside
            && values.iter().all(is_scalar)
        {
            let element = if let Shift::Scalar(kind) = **inner { kind } else { Scalar::String };
            return Ok(Op::Plain {
                element,
                deferred: written.output || written.promise,
                op: presence.lift(op).into(),
            });
        }
        if written.output || written.promise || is_unseen {
            (presence.plain, presence.output) = (true, true);
            if written.plain || is_unseen {
                return Err(Refusal::assumed(
                    "It may be a plain value or an Output here. Change its users by hand.",
                ));
            }
        }
        Ok(presence.lift(op))
    }

    /// The uses of the parameter in `read.apply(parameter => ...)`, if it is that simple.
    fn uses_in_callback(&self, read: At, holders: &[At]) -> Vec<At> {
        let module = self.scene.module(read);
        let apply = module
            .access_on(read.id)
            .filter(|&(id, _)| self.scene.flow.method_called(read.with(id)) == Some(Method::Apply));
        let call = apply.and_then(|(id, _)| module.call_of(id)).map(|id| module.expr(id));
        let Some(Expr::Call { args, .. }) = call else { return Vec::new() };
        let Some(Expr::Function(callback)) = args.first().map(|&id| module.expr(id)) else {
            return Vec::new();
        };
        let Some(&parameter) = callback.parts.first() else { return Vec::new() };
        let is_plain = matches!(module.expr(parameter), Expr::Bind { annotation: None, name, value, .. } if !name.is_empty() && matches!(module.expr(*value), Expr::Slot));
        let uses: Vec<At> = module
            .uses_of(parameter)
            .iter()
            .map(|&id| read.with(id))
            .filter(|used| holders.contains(used))
            .collect();
        let is_steady = |used: &At| matches!(module.expr(used.id), Expr::Name { binds, .. } if binds.len() == 1);
        if is_plain && uses.iter().all(is_steady) { uses } else { Vec::new() }
    }

    /// A variable of a pattern that must itself keep the old shape gets a statement of its own.
    pub(super) fn extracted(&self, site: &ReadSite) -> Result<Rewriting, Refusal> {
        let (access, property) = (site.access, site.target.property());
        let key = match site.target.course() {
            Course::Rename(new) => self.scene.spelled(new),
            Course::Stay => self.scene.spelled(&property.name),
            _ => {
                return Err(Refusal::old(
                    "It is read by destructuring. Change the pattern by hand.",
                ));
            }
        };
        let op = old_shape(self.scene, site.target.shift(), property.is_optional)?;
        let op = Presence { null: true, ..Presence::of(self.scene.flow.values(access)) }.lift(op);
        Ok(Rewriting::evident(access, Action::Extract { access: access.id, key, op }))
    }
}

/// From the new type back to the old.
pub(super) fn read_types(target: &Target) -> Retyping {
    let Retyping { from, to } = target.types();
    Retyping { from: to, to: from }
}

/// Whether the Output class of Node or Python has a member of its own with this name.
fn is_member_of_output(name: &str) -> bool {
    const OWN: &str = "all allResources apply concat format from_input future get isKnown isSecret \
        is_known is_secret json_dumps json_loads promise resources secret then toJSON toString unsecret";
    OWN.split(' ').any(|own| own == name)
}
