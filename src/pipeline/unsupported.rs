//! Programs in languages that we cannot migrate. Passing over them would be a false all-clear.

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::migrate::Run;
use crate::project::read;
use crate::report::Skipped;
use crate::text::line_end;

const KOTLIN: &str = "Kotlin on the Java SDK";
const LANGUAGES: [(&str, &str); 7] = [
    ("go", "Go"),
    ("cs", "C#"),
    ("fs", "F#"),
    ("vb", "Visual Basic"),
    ("java", "Java"),
    ("kt", KOTLIN),
    ("kts", KOTLIN),
];

pub fn find(run: &Run) -> Vec<Skipped> {
    let language = |path: &std::path::Path| {
        LANGUAGES
            .iter()
            .find(|(extension, _)| path.extension().is_some_and(|found| found == *extension))
    };
    let files = run.writable.files.iter().filter_map(|path| Some((path, language(path)?.1)));
    let files: Vec<_> = files.filter(|(path, _)| run.scope.contains(path)).collect();
    if files.is_empty() {
        return Vec::new();
    }
    let provider = &run.migration.old_package().provider;
    let joined = provider.replace('-', "");
    // As Go, .NET and Java name the SDK. A third party's namespace is its own, then the provider.
    let mut names = vec![format!("pulumi-{provider}/sdk"), format!("pulumi-{provider}-sdk")];
    for owner in ["pulumi", "pulumiverse", "pulumipackage"] {
        names.extend([".", ";", "\n", "\r"].map(|end| format!("{owner}.{joined}{end}")));
    }
    let imports = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(names)
        .expect("a few short names");
    let uses_sdk = |source: &[u8], language: &str| {
        imports.find_iter(source).any(|found| {
            let line = &source[found.start()..line_end(source, found.start())];
            language != KOTLIN || memchr::memmem::find(line, b".kotlin").is_none()
        })
    };
    let skipped = |&(path, language): &(&std::path::PathBuf, &str)| match read(path) {
        Ok(file) => uses_sdk(&file.bytes, language).then(|| Skipped {
            path: path.clone(),
            reason: format!(
                "It uses the {provider} SDK, and sdkshift does not migrate {language}."
            ),
        }),
        Err(unread) => Some(unread),
    };
    files.par_iter().filter_map(skipped).collect()
}
