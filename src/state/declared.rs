//! What a patched program says about its resources.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::plan::{PathSegment, PropertyPath};

/// One call that makes resources.
#[derive(Debug, Default)]
pub struct Declaration {
    /// In the new SDK: `network.PublicIp`.
    pub path: String,
    /// The files that may start the program.
    pub entries: Vec<PathBuf>,
    /// `None` if a name is computed.
    pub names: Option<BTreeSet<String>>,
    /// The inputs that it always sets, by their `key`, each with its value if that is one literal.
    pub inputs: FxHashMap<String, Option<Json>>,
    /// Some of its arguments could not be followed.
    pub is_partly_unseen: bool,
    /// The strings in its `aliases` option.
    pub aliases: Vec<String>,
    pub ignored: Vec<String>,
}

impl Declaration {
    /// `osdisk.sizegb` for `osDisk`, `size_gb`: the same in every language.
    pub fn key<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
        Vec::from_iter(names).join(".").replace('_', "").to_lowercase()
    }

    /// An alias is a type, or a URN with the type before the name.
    pub(super) fn aliases(&self, token: &str) -> bool {
        self.aliases
            .iter()
            .flat_map(|alias| alias.split("::"))
            .any(|part| part.rsplit('$').next() == Some(token))
    }
}

/// Whether one of these `ignoreChanges` paths leads to, through or into the input with this key.
pub(super) fn is_ignored(paths: &[String], key: &str) -> bool {
    paths.iter().filter_map(|text| PropertyPath::parse(text)).any(|path| {
        let names = path.0.iter().filter_map(|segment| match segment {
            PathSegment::Key { name, .. } => Some(name.as_str()),
            PathSegment::Index(_) | PathSegment::Every => None,
        });
        let ignored = Declaration::key(names);
        ignored.split('.').zip(key.split('.')).all(|(own, name)| own == name || own == "*")
    })
}
