//! Finds the property of the new SDK that a change leads to.

use std::borrow::Cow;

use super::Destination;
use super::record::own_id;
use super::subject::{SubjectKind, names};
use super::typing::Typing;
use crate::api::{Field, Name, Ty};

impl Typing<'_> {
    /// The new SDK's property at a destination, the destination as that SDK has it, and whether all
    /// on the way is required. `None` if no SDK can tell.
    pub fn target(
        &self,
        to: &Destination,
    ) -> Result<Option<(Destination, Cow<'_, Field>, bool)>, String> {
        let (Some(sdks), Some((_, own))) = (&self.migration.sdks, self.fields) else {
            return Ok(None);
        };
        let facet = self.key.facet;
        let missing =
            || format!("the new SDK has no {} `{}`", facet.word(), String::from(to.clone()));
        if to.up == 0
            && to.through.is_empty()
            && !to.joins
            && let Some(field) = own.iter().find(|field| field.name.camel == to.name.camel)
        {
            return Ok(Some((
                Destination::named(field.name.clone()),
                Cow::Borrowed(field),
                field.required,
            )));
        }
        let (kind, mut fields) = match to.up.checked_sub(1).map(|level| self.key.outer.get(level)) {
            None => (self.key.old.kind, own.to_vec()),
            Some(Some(Some(outer))) => {
                (outer.kind, sdks.new.fields(outer, facet).ok_or_else(missing)?)
            }
            Some(None)
                if self.key.old.kind == SubjectKind::Type && !self.key.filings.is_on_a_path() =>
            {
                return Ok(None);
            }
            Some(_) => return Err(missing()),
        };
        fields.extend(own_id(kind, facet));
        let find = |fields: Vec<Field>, name: &Name| {
            fields.into_iter().find(|field| names(name, &field.name)).ok_or_else(missing)
        };
        let (mut spelled, mut is_required) = (to.clone(), true);
        for holder in &mut spelled.through {
            let field = find(fields, &holder.name)?;
            fields = sdks.new.members(field.ty.element(), facet);
            is_required &= field.required;
            (holder.name, holder.is_list) = (field.name, matches!(field.ty, Ty::List(_)));
        }
        let field = find(fields, &to.name)?;
        if to.joins && !matches!(field.ty, Ty::List(_)) {
            return Err(format!("`{}` is not a list in the new SDK", field.name.camel));
        }
        spelled.name = field.name.clone();
        is_required &= field.required;
        Ok(Some((spelled, Cow::Owned(field), is_required)))
    }
}
