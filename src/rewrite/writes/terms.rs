//! Between data, code that is written out, and new code.

use serde_json::Value as Json;

use crate::analyze::At;
use crate::api::{Name, Scalar, Ty};
use crate::ir::{Expr, Literal};
use crate::lang::{Member, Term, Typed};
use crate::plan::template::{hole, pieces};
use crate::plan::{Step, number};
use crate::rewrite::decision::Refusal;
use crate::rewrite::scene::Scene;

/// What fills a hole, by the members that it leads through.
pub(super) type Filler<'f> = dyn Fn(&[&str]) -> Result<Term, Refusal> + 'f;

/// The value of a literal, unless its text needs decoding.
pub fn json_of(scene: &Scene, at: At) -> Option<Json> {
    let Expr::Literal(literal) = scene.expr(at) else { return None };
    data_of(literal)
}

pub(super) fn data_of(literal: &Literal) -> Option<Json> {
    match literal {
        Literal::String(text) => (!text.contains('\\')).then(|| text.as_str().into()),
        Literal::Number(digits) => digits
            .replace('_', "")
            .parse()
            .ok()
            .filter(|amount: &f64| amount.is_finite())
            .map(number),
        Literal::Boolean(truth) => Some((*truth).into()),
        Literal::Null | Literal::Undefined => Some(Json::Null),
    }
}

pub fn literal_of(data: &Json) -> Option<Literal> {
    Some(match data {
        Json::Null => Literal::Undefined,
        Json::Bool(truth) => Literal::Boolean(*truth),
        Json::Number(amount) => Literal::Number(amount.to_string()),
        Json::String(text) => Literal::String(text.clone()),
        Json::Array(_) | Json::Object(_) => return None,
    })
}

pub fn term_of(scene: &Scene, data: &Json, typed: &Typed) -> Term {
    filled(scene, data, typed, None).expect("only a hole can fail")
}

/// Code for data, or with a filler for a template.
pub fn filled(
    scene: &Scene,
    data: &Json,
    typed: &Typed,
    filler: Option<&Filler>,
) -> Result<Term, Refusal> {
    if let (Some(members), Some(filler)) = (hole(data), filler) {
        return filler(&members);
    }
    Ok(match data {
        Json::Array(items) => Term::List(
            items
                .iter()
                .map(|item| filled(scene, item, &typed.item(), filler))
                .collect::<Result<_, _>>()?,
        ),
        Json::Object(entries) if matches!(typed.ty, Ty::Map(_)) => {
            let pair = |(key, held): (&String, _)| {
                Ok((
                    Term::Literal(Literal::String(key.clone())),
                    filled(scene, held, &typed.item(), filler)?,
                ))
            };
            Term::Map(entries.iter().map(pair).collect::<Result<_, _>>()?)
        }
        Json::Object(entries) => {
            let mut members = Vec::new();
            for (key, held) in entries {
                let name = Name::from_camel(key);
                let typed = member_type(scene, typed, &name);
                let value = filled(scene, held, &typed, filler)?;
                if value != Term::ABSENT {
                    members.push(Member::New { key: scene.spelled(&name), value, typed });
                }
            }
            Term::Object(members)
        }
        scalar => Term::Literal(literal_of(scalar).expect("it is no container")),
    })
}

pub(super) fn member_type(scene: &Scene, object: &Typed, name: &Name) -> Typed {
    let field = scene.program.migration.new_member(&object.ty, name);
    let (ty, optional) = field.map_or((Ty::Unknown, true), |field| (field.ty, !field.required));
    Typed { ty, optional, plain: object.plain }
}

/// Takes code apart as far as it is written out. The terms quote the module of `site`.
pub(super) struct Opener<'s, 'a> {
    pub scene: &'s Scene<'a>,
    pub site: At,
}

impl Opener<'_, '_> {
    pub fn source(&self, term: &Term) -> Option<At> {
        let Term::Source(id) = term else { return None };
        Some(self.scene.program.bare(self.site.with(*id)))
    }

    pub fn scalar(&self, term: &Term) -> Option<Json> {
        match term {
            Term::Literal(literal) => data_of(literal),
            _ => json_of(self.scene, self.source(term)?),
        }
    }

    /// Whether the code gives this data. `None` if it is not written out far enough to tell.
    pub fn equals(&self, term: &Term, data: &Json) -> Option<bool> {
        if let Some(scalar) = self.scalar(term) {
            return Some(scalar == *data);
        }
        let parts: Vec<Option<bool>> = match data {
            Json::Array(wanted) => {
                let items = self.items(term)?;
                let each = items.iter().zip(wanted).map(|(item, own)| self.equals(item, own));
                each.chain([Some(items.len() == wanted.len())]).collect()
            }
            Json::Object(wanted) => {
                let has_no_others = self.members(term)?.len() <= wanted.len();
                let each =
                    wanted.iter().map(|(key, own)| self.equals(&self.member(term, &[key])?, own));
                // Another member may be absent when the program runs.
                each.chain([has_no_others.then_some(true)]).collect()
            }
            _ => return None,
        };
        if parts.contains(&Some(false)) {
            Some(false)
        } else {
            (!parts.contains(&None)).then_some(true)
        }
    }

    pub fn items(&self, term: &Term) -> Option<Vec<Term>> {
        let items = match term {
            Term::List(items) => {
                return (!items.iter().any(|item| matches!(item, Term::Spread(_))))
                    .then(|| items.clone());
            }
            _ => self.scene.expr(self.source(term)?),
        };
        let Expr::List(items) = items else { return None };
        (!self.scene.module(self.site).has_spread(items))
            .then(|| items.iter().map(|&id| Term::Source(id)).collect())
    }

    /// The keys and values of a map.
    pub fn pairs(&self, term: &Term) -> Option<Vec<(Term, Term)>> {
        if let Term::Map(pairs) = term {
            return Some(pairs.clone());
        }
        let (module, record) =
            (self.scene.module(self.site), self.scene.record_literal(self.source(term)?)?);
        let pair = |entry| {
            let key = module.key_of(entry)?;
            let word = module.word(key).filter(|_| !module.is_quoted(key));
            let key =
                word.map_or(Term::Source(key), |word| Term::Literal(Literal::String(word.into())));
            Some((key, Term::Source(module.value_of(entry)?)))
        };
        module.written_members(record.id).into_iter().map(pair).collect()
    }

    /// The members of an object, by their names as they are written.
    pub fn members(&self, term: &Term) -> Option<Vec<(String, Term)>> {
        if let Term::Object(members) = term {
            let own = |member: &Member| match member {
                Member::New { key, value, .. } => Some((key.clone(), value.clone())),
                _ => None,
            };
            return members.iter().map(own).collect();
        }
        let named = |(key, value)| Some((self.scalar(&key)?.as_str()?.to_owned(), value));
        self.pairs(term)?.into_iter().map(named).collect()
    }

    /// Text with holes, if literals fill them all.
    pub fn text(&self, text: &str, term: &Term) -> Option<Term> {
        let written = |piece: &str| match hole(&piece.into()) {
            Some(path) => Step::Convert(Scalar::String)
                .apply(self.scalar(&self.member(term, &path)?)?)
                .ok()?
                .as_str()
                .map(str::to_owned),
            None => Some(piece.to_owned()),
        };
        Some(Term::Literal(Literal::String(
            pieces(text).into_iter().map(written).collect::<Option<_>>()?,
        )))
    }

    /// `None` if the object is not written out.
    pub fn member(&self, term: &Term, path: &[&str]) -> Option<Term> {
        let Some((first, rest)) = path.split_first() else { return Some(term.clone()) };
        let name = Name::from_camel(first);
        match self.members(term)?.into_iter().rfind(|(key, _)| name.is(key)) {
            Some((_, held)) => self.member(&held, rest),
            None => Some(Term::ABSENT),
        }
    }
}
