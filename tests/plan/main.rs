//! Deriving migrations, and reading and printing plans.

mod files;
mod items;
mod names;
mod outline;
mod properties;
mod round_trip;
mod sketch;
