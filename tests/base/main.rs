//! `--base` and fetching, on scratch repositories and a cache that is filled beforehand.

mod discovery;
mod fetch;
mod gate;
mod lockfiles;
mod scratch;
