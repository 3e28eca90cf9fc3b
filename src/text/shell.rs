//! Words for a command that the user is to paste into a shell.

use std::path::Path;

pub fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "@%+=:,./_-".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// `-old` would be taken for an option, so it gives `./-old`.
pub fn shell_path(path: &Path) -> String {
    let path = path.to_string_lossy();
    shell_word(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }))
}
