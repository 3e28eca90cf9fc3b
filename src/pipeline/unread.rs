//! Which `Language` reads a file, and what the file is when none does.

use std::path::Path;

use crate::lang::{self, Language};

/// Languages that Pulumi programs are written in. Any mention of an SDK there is a use.
const LANGUAGES: [(&str, &[&str]); 6] = [
    ("C# scripts", &["csx"]),
    ("F#", &["fs", "fsx"]),
    ("Visual Basic", &["vb"]),
    ("Scala", &["scala", "sc"]),
    ("Groovy", &["groovy"]),
    ("Clojure", &["clj", "cljs"]),
];

/// Prose, data, manifests, and languages that have no Pulumi SDK. Any other kind of file is opened.
const NO_PROGRAM: &str = "adoc bak c cc cfg cpp crt csproj css csv diff disabled gif gradle gz h hcl hpp \
    htm html ico ignore ini jar jpeg jpg json jsonl key less lock lockb log map markdown md mdx mod old orig \
    patch pdf pem php png po proto pyc rb rej rs rst sarif scss snap sql sum svg swift tf tgz tmp \
    toml ttf txt webp whl woff woff2 xml zip";

/// A larger file of an unknown kind is data.
const LARGEST_UNKNOWN: u64 = 1 << 20;

pub fn reader(path: &Path) -> Option<&'static dyn Language> {
    lang::LANGUAGES.iter().copied().find(|language| language.reads(path))
}

pub fn language(path: &Path) -> Option<&'static str> {
    let extension = extension(path);
    LANGUAGES.iter().find(|(_, known)| known.contains(&&*extension)).map(|(name, _)| *name)
}

pub fn is_notebook(path: &Path) -> bool {
    extension(path) == "ipynb"
}

pub fn is_prose_or_data(path: &Path) -> bool {
    let extension = extension(path);
    NO_PROGRAM.split(' ').any(|known| known == extension)
}

pub fn may_be_code(path: &Path) -> bool {
    let is_small = || path.metadata().is_ok_and(|found| found.len() <= LARGEST_UNKNOWN);
    language(path).is_some() || is_notebook(path) || !is_prose_or_data(path) && is_small()
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
