//! Whole migrations through the library: exact cases, and properties of generated programs.

mod cases;
mod generated;
mod properties;
mod recipes;
mod steps;
