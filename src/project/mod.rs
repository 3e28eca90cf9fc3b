//! The user's files: finding them and reading them.

mod exclusions;
mod read;
mod scope;
mod tracked;
mod tree;
mod walk;

pub use exclusions::Exclusions;
pub use read::{MAX_FILE_BYTES, project_file, read};
pub use scope::{Runtime, Scope};
pub use tracked::{Blob, next_blob, read_blobs};
pub use tree::{Aside, Fence, Tree, nearest, resolve};
