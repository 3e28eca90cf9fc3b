//! A cache that many threads share, so that a value is not computed twice.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

pub struct Memo<K, V> {
    slots: Mutex<FxHashMap<K, Arc<OnceLock<V>>>>,
    capacity: usize,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self::bounded(usize::MAX)
    }
}

impl<K, V> Memo<K, V> {
    /// Forgets everything whenever it is full.
    pub fn bounded(capacity: usize) -> Self {
        Self { slots: Mutex::default(), capacity }
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// Other threads wait while `compute` runs, so it must not call rayon or ask for its own key.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        if slots.len() == self.capacity {
            slots.clear();
        }
        let slot = Arc::clone(slots.entry(key).or_default());
        drop(slots);
        slot.get_or_init(compute).clone()
    }
}
