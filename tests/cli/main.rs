//! The binary, as users run it.

mod commands;
mod limits;
mod readme;
mod repository;
mod sandbox;
mod state;
mod terminal;
