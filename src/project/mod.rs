//! The user's files: finding them and reading them.

mod scope;
mod walk;

pub use scope::{Runtime, Scope};
pub use walk::{MAX_FILE_BYTES, Tree, nearest, read, resolve};
