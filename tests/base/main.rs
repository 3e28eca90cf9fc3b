//! `--base` and fetching, on scratch repositories and a cache that is filled beforehand.

mod discovery;
mod downloads;
mod fetch;
mod forms;
mod gate;
mod lockfiles;
mod ranges;
mod scratch;
mod typed;
