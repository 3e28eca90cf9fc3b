//! Types that name one of the SDK's properties in a string: `Args["a"]`, `Pick<Args, "a" | "b">`.

use super::Sites;
use super::describe::{self, is_changed};
use super::outcome::Refusal;
use crate::analyze::At;
use crate::ir::{AccessForm, Expr, Operator};
use crate::lang::{Action, Intrinsic, TypeOperator};
use crate::plan::{Fate, PropertyFate, Shift, SymbolKind};
use crate::report::Evidence;

impl Sites<'_> {
    pub(super) fn migrate_type_keys(&mut self) {
        for at in self.program.expressions() {
            let Expr::Access { base, key, form: AccessForm::Index, .. } = self.program.expr(at)
            else {
                continue;
            };
            let (base, key) = (at.with(*base), at.with(*key));
            match (self.flow.intrinsic_of(base), self.program.expr(key)) {
                (Some(Intrinsic::Type(operator, _)), Expr::List(arguments)) => {
                    if let (TypeOperator::Pick | TypeOperator::Omit, &[owner, keys]) =
                        (operator, &arguments[..])
                    {
                        self.type_key(at.with(owner), at.with(keys), Some(operator));
                    }
                }
                _ => self.type_key(base, key, None),
            }
        }
    }

    /// `operator` is `None` for an index.
    fn type_key(&mut self, owner: At, key: At, operator: Option<TypeOperator>) {
        let Some(symbol) = self.symbol_at(owner) else { return };
        let record = match (&symbol.kind, &symbol.fate) {
            (_, Fate::Removed(_)) => return,
            (SymbolKind::Type(record) | SymbolKind::Resource { outputs: record, .. }, _) => {
                self.flow.record(*record)
            }
            _ => return,
        };
        if let Expr::Operation { operands, .. } = self.program.expr(key) {
            return operands.iter().for_each(|&id| self.type_key(owner, key.with(id), operator));
        }
        let name = self.program.word(key).unwrap_or_default();
        let Some(property) = record.property(name) else {
            return;
        };
        let change = describe::property(&record.owner, property);
        let refusal = match (&property.fate, operator) {
            // To omit what is not there is no error.
            (PropertyFate::Kept, _) | (PropertyFate::Removed(_), Some(TypeOperator::Omit)) => {
                return;
            }
            (PropertyFate::Removed(advice), _) => describe::removal(advice, "Remove it here too."),
            (PropertyFate::Renamed(new), None) if !property.shift.affects_value() => {
                let steps = vec![(key, Action::RenameKey { key: key.id, to: new.camel.clone() })];
                return self.fix(key, &change, steps, "Renamed it.", Evidence::Old);
            }
            _ => Refusal::old("This type names it. Update the type, and check its values."),
        };
        self.refuse(key, &change, refusal);
    }

    /// A type that extends the SDK's and declares a changed property again no longer compiles.
    pub(super) fn report_redeclarations(&mut self) {
        let program = self.program;
        for at in program.expressions().filter(|&at| program.module(at).checks_absence) {
            let Expr::Operation { operator: Operator::Intersection, operands } = program.expr(at)
            else {
                continue;
            };
            let Some((Expr::Record(members), bases)) =
                operands.split_last().map(|(&own, bases)| (program.expr(at.with(own)), bases))
            else {
                continue;
            };
            for (&base, &member) in
                bases.iter().flat_map(|base| members.iter().map(move |member| (base, member)))
            {
                let Expr::Entry { key, value, .. } = program.expr(at.with(member)) else {
                    continue;
                };
                let (base, own) = (
                    self.flow.written_type(at.with(base)),
                    self.flow.written_type(at.with(*value)),
                );
                let inherited = self.flow.type_of_member(base, program.word(at.with(*key)));
                let Some((record, index)) = inherited
                    .and_then(|ty| self.flow.property_of(ty))
                    .filter(|_| self.flow.property_of(own).is_none())
                else {
                    continue;
                };
                let record = self.flow.record(record);
                let property = &record.properties[index];
                let is_new = self.flow.is_list_type(self.flow.ty(own))
                    == Some(matches!(property.shift, Shift::Wrap(_)));
                if is_changed(property) && !(is_new && property.fate == PropertyFate::Kept) {
                    let reason = "This type declares it again, beside the SDK's type. Give it the new type, or `Omit` it there.";
                    self.refuse(
                        at.with(member),
                        &describe::property(&record.owner, property),
                        Refusal::assumed(reason),
                    );
                }
            }
        }
    }
}
