//! Names each record by all that it depends on, and builds it when it is first needed.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use super::plans::Filings;
use super::subject::{Facet, Subject};
use super::{Record, RecordId};
use crate::api::Name;
use crate::memo::Memo;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RecordKey {
    pub old: Subject,
    /// The new subject's path; `None` if it is gone.
    pub new: Option<String>,
    pub facet: Facet,
    pub filings: Filings,
    /// The successors of the records around it, nearest first, if a member may move there.
    pub outer: Vec<Option<Subject>>,
    /// The members that derivation found beside their object, with their names there.
    pub lifted: Vec<(Name, Name)>,
    /// The paths below it that a required property from outside moves to.
    pub received: Vec<Vec<Name>>,
}

impl RecordKey {
    pub fn new(old: Subject, new: Option<&str>, facet: Facet, filings: Filings) -> Self {
        let (outer, lifted, received) = Default::default();
        Self { old, new: new.map(str::to_owned), facet, filings, outer, lifted, received }
    }

    pub fn successor(&self) -> Option<Subject> {
        Some(Subject::new(self.old.kind, self.new.as_ref()?))
    }
}

/// Gives each key an id at once and its record on demand, so recursive types cost nothing.
#[derive(Default)]
pub struct Records {
    ids: Memo<Arc<RecordKey>, RecordId>,
    slots: RwLock<Vec<Arc<RecordSlot>>>,
}

struct RecordSlot {
    key: Arc<RecordKey>,
    record: OnceLock<Arc<Record>>,
}

impl Records {
    pub fn id(&self, key: RecordKey) -> RecordId {
        let key = Arc::new(key);
        self.ids.get(key.clone(), || {
            let mut slots = self.slots.write().unwrap_or_else(PoisonError::into_inner);
            slots.push(Arc::new(RecordSlot { key, record: OnceLock::new() }));
            RecordId(slots.len() as u32 - 1)
        })
    }

    pub fn key(&self, id: RecordId) -> Arc<RecordKey> {
        self.slot(id).key.clone()
    }

    /// `build` must not ask for a record.
    pub fn get(&self, id: RecordId, build: impl FnOnce(&RecordKey) -> Record) -> Arc<Record> {
        let slot = self.slot(id);
        slot.record.get_or_init(|| Arc::new(build(&slot.key))).clone()
    }

    fn slot(&self, id: RecordId) -> Arc<RecordSlot> {
        self.slots.read().unwrap_or_else(PoisonError::into_inner)[id.0 as usize].clone()
    }
}
