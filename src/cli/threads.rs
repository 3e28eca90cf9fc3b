//! How many threads a command starts.

use std::hint::black_box;
use std::num::NonZero;
use std::{env, thread};

use crate::error::{Error, Result};

/// The address space that one thread needs over all pools, for stacks and malloc's arenas.
const ROOM_PER_THREAD: usize = 256 << 20;

/// Starts as many as were asked for and fit: under `ulimit -v`, more would fail midway.
pub fn start() -> Result<()> {
    let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let wanted = asked.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let fits = |count: &usize| {
        let room = count.saturating_mul(ROOM_PER_THREAD);
        black_box(&mut Vec::<u8>::new()).try_reserve_exact(room).is_ok()
    };
    let count = (2..=wanted.min(rayon::max_num_threads())).rfind(fits).unwrap_or(1);
    rayon::ThreadPoolBuilder::new().num_threads(count).build_global().map_err(|cause| {
        Error::new(format!("cannot start threads: {cause}"), "Set RAYON_NUM_THREADS lower.")
    })
}
