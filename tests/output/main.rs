//! Reports in each format, and writing files.

mod formats;
mod reports;
mod write;
