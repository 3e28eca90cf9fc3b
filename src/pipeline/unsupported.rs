//! Programs in languages that we cannot migrate. Passing over them would be a false all-clear.

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::migrate::Run;
use crate::project::read;
use crate::report::Skipped;

const LANGUAGES: [(&str, &str); 5] =
    [("go", "Go"), ("cs", "C#"), ("fs", "F#"), ("vb", "Visual Basic"), ("java", "Java")];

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
    let skipped = |&(path, language): &(&std::path::PathBuf, &str)| match read(path) {
        Ok(file) => imports.is_match(&file.bytes).then(|| Skipped {
            path: path.clone(),
            reason: format!(
                "It uses the {provider} SDK, and sdkshift does not migrate {language}."
            ),
        }),
        Err(unread) => Some(unread),
    };
    files.par_iter().filter_map(skipped).collect()
}
