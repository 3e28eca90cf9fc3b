//! The one pool of threads that all work runs on.

use std::hint::black_box;
use std::num::NonZero;
use std::sync::OnceLock;
use std::{env, thread};

use crate::error::{Error, Result};

/// Twice what the deepest syntax that is allowed needs in a debug build.
const STACK_BYTES: usize = 32 << 20;
/// The address space that one thread needs, for its stack and malloc's arenas.
const ROOM_PER_THREAD: usize = 256 << 20;

/// Starts as many as were asked for and fit: under `ulimit -v`, more would fail midway.
pub fn start() -> Result<()> {
    static STARTED: OnceLock<Result<()>> = OnceLock::new();
    STARTED.get_or_init(build).clone()
}

fn build() -> Result<()> {
    let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let wanted = asked.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let fits = |count: &usize| {
        let room = count.saturating_mul(ROOM_PER_THREAD);
        black_box(&mut Vec::<u8>::new()).try_reserve_exact(room).is_ok()
    };
    let count = (2..=wanted.min(rayon::max_num_threads())).rfind(fits).unwrap_or(1);
    match rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build_global()
    {
        // The other error is that a program which uses this crate has a pool of its own.
        Err(error) if std::error::Error::source(&error).is_some() => Err(Error::new(
            format!("cannot start threads: {error}"),
            "Set RAYON_NUM_THREADS lower.",
        )),
        _ => Ok(()),
    }
}
