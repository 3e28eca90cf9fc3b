//! A cache that many threads share, in which each value is computed once.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::error::Result;

type Slot<T> = Arc<OnceLock<Result<Arc<T>>>>;

pub struct Memo<T>(Mutex<FxHashMap<String, Slot<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Memo<T> {
    /// Other threads wait while `compute` runs, so it must not call rayon or ask for its own key.
    pub fn get(&self, key: &str, compute: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry(key.to_owned()).or_default());
        drop(slots);
        slot.get_or_init(|| compute().map(Arc::new)).clone()
    }
}
