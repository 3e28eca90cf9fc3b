//! Deriving migrations, and reading and printing plans.

mod chains;
mod checker;
mod data;
mod doubts;
mod files;
mod format1;
mod items;
mod modules;
mod names;
mod outline;
mod properties;
mod round_trip;
mod sketch;
