//! Types that name one of the SDK's properties in a string: `Args["a"]`, `Pick<Args, "a" | "b">`.

use super::Sites;
use super::describe;
use super::outcome::Refusal;
use crate::analyze::At;
use crate::ir::{AccessForm, Expr};
use crate::lang::{Action, Intrinsic, TypeOperator};
use crate::plan::{Fate, PropertyFate, SymbolKind};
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
        let Some(property) = record.properties.iter().find(|property| property.name.is(name))
        else {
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
}
