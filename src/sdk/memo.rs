//! A cache that many threads share, so that a value is not computed twice.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::error::Result;

type Slot<T> = Arc<OnceLock<Result<Arc<T>>>>;

pub struct Memo<T> {
    slots: Mutex<FxHashMap<String, Slot<T>>>,
    capacity: usize,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self::bounded(usize::MAX)
    }
}

impl<T> Memo<T> {
    /// Forgets everything whenever it is full.
    pub fn bounded(capacity: usize) -> Self {
        Self { slots: Mutex::default(), capacity }
    }

    /// Other threads wait while `compute` runs, so it must not call rayon or ask for its own key.
    pub fn get(&self, key: &str, compute: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        if slots.len() == self.capacity {
            slots.clear();
        }
        let slot = Arc::clone(slots.entry(key.to_owned()).or_default());
        drop(slots);
        slot.get_or_init(|| compute().map(Arc::new)).clone()
    }
}
