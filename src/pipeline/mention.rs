//! Whether a file refers to a provider's SDK, told from its bytes in any language.

use aho_corasick::AhoCorasick;
use memchr::memmem;

use super::signs::searchable;
use crate::api::Package;
use crate::project::Runtime;

/// Who publishes SDKs, as their names begin: `@pulumi/`, `pulumiverse_`, `PulumiPackage.`.
const OWNERS: [&str; 3] = ["pulumi", "pulumiverse", "pulumipackage"];
const IMPORT_WORDS: [&str; 7] = ["import", "from", "require", "using", "open", "imports", "#r"];
/// Names and import statements are short, and minified lines are not.
const REACH: usize = 200;

#[derive(Debug, Clone)]
pub struct Mention {
    /// As written, up to the provider: `@pulumi/aws`, `com.pulumi.aws`, `aws` of a type token.
    pub name: String,
    /// What follows it in the same word: `.s3.kotlin`.
    pub below: String,
    /// It stands in an import, or is a resource's `type:`.
    pub is_use: bool,
}

pub struct Mentions {
    provider: String,
    /// The provider as languages spell it, and the SDK's own names.
    words: AhoCorasick,
    names: Vec<String>,
    /// Every mention holds a word of each list, and most files do not. They are far quicker to look for.
    hints: [Vec<memmem::Finder<'static>>; 2],
}

impl Mentions {
    pub fn of(sdk: &Package) -> Self {
        let names: Vec<String> = sdk.npm.iter().chain(&sdk.python).cloned().collect();
        let mut words = ["-", "_", ""].map(|dash| sdk.provider.replace('-', dash)).to_vec();
        words.dedup();
        let unlike: Vec<_> =
            names.iter().filter(|n| !words.iter().any(|w| n.ends_with(w))).collect();
        // Only .NET's namespaces have capitals, and then so does their owner.
        let spellings =
            words.iter().chain(unlike.iter().copied()).cloned().chain(["Pulumi".into()]);
        let spellings = spellings.collect();
        let mut builder = AhoCorasick::builder();
        let words = builder.ascii_case_insensitive(true).build(words.iter().chain(unlike));
        let provider = sdk.provider.clone();
        let mut hints = vec!["ulumi".to_owned(), format!("{provider}:")];
        hints.extend(names.iter().filter(|name| !name.contains("ulumi")).cloned());
        hints.extend((provider == "heat").then(|| "heat_".to_owned()));
        let finders = |words: Vec<String>| {
            words.iter().map(|word| memmem::Finder::new(word).into_owned()).collect()
        };
        let hints = [spellings, hints].map(finders);
        Self { provider, words: words.expect("a few short names"), names, hints }
    }

    /// The first use, or else the first mention.
    pub fn best(&self, source: &[u8]) -> Option<Mention> {
        let source = &*searchable(source);
        for hints in &self.hints {
            hints.iter().find_map(|hint| hint.find(source))?;
        }
        let mut first = None;
        for mention in self.all(source) {
            if mention.is_use {
                return Some(mention);
            }
            first.get_or_insert(mention);
        }
        first
    }

    pub fn all(&self, source: &[u8]) -> impl Iterator<Item = Mention> {
        self.words.find_iter(source).filter_map(|found| self.at(source, found.start(), found.end()))
    }

    fn at(&self, source: &[u8], start: usize, end: usize) -> Option<Mention> {
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"@/_-.".contains(byte);
        let before = source[..start].iter().rev().take(REACH).take_while(in_name).count();
        let after = source[end..].iter().take(REACH).take_while(in_name).count();
        let name = str::from_utf8(&source[start - before..end]).ok()?;
        let below = str::from_utf8(&source[end..end + after]).ok()?;
        let line = &source[(start - before).saturating_sub(REACH)..start - before];
        let line = &line[memchr::memrchr(b'\n', line).map_or(0, |at| at + 1)..];
        let mention = |is_use| Some(Mention { name: name.into(), below: below.into(), is_use });

        if name == self.provider {
            // `type: aws:s3:Bucket`, `aws:region: eu-west-1` and `heat_template_version:`.
            return match &source[end..] {
                [b':', next, ..] if next.is_ascii_alphabetic() => {
                    let key = line.trim_ascii().rsplit(|byte| b" {,".contains(byte));
                    mention(key.take(2).any(|word| word == b"type:"))
                }
                _ if below == "_template_version" => mention(line.is_empty()),
                _ => None,
            };
        }
        // `pulumi_aws_native` is another provider's.
        if !(below.is_empty() || below.starts_with(['/', '.']) || below.starts_with("-sdk")) {
            return None;
        }
        let owner = name[..before].trim_end_matches(['/', '_', '-', '.']).to_ascii_lowercase();
        let is_owned = owner.len() < before && OWNERS.iter().any(|known| owner.ends_with(known));
        if !is_owned && !self.names.iter().any(|known| known == name) {
            return None;
        }
        mention(is_import(line))
    }
}

impl Mention {
    /// Whose packages are named like this.
    pub fn runtime(&self) -> Option<Runtime> {
        match &self.name {
            name if name.starts_with('@') => Some(Runtime::Node),
            name if name.contains('/') => Some(Runtime::Go),
            name if name.contains('_') => Some(Runtime::Python),
            name if name.starts_with("Pulumi") => Some(Runtime::Dotnet),
            name if name.contains('.') => Some(Runtime::Jvm),
            _ => None,
        }
    }
}

/// By the text of the line before the name: `import * as aws from "`, `const aws = require("`.
fn is_import(line: &[u8]) -> bool {
    let line = line.trim_ascii().to_ascii_lowercase();
    let is_comment = [&b"//"[..], b"# ", b"* ", b"/*"].iter().any(|start| line.starts_with(start));
    let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"#_".contains(byte);
    let is_keyword = |word: &[u8]| IMPORT_WORDS.iter().any(|known| known.as_bytes() == word);
    let mut words = line.split(is_separator).filter(|word| !word.is_empty());
    let (first, last) = (words.next(), words.next_back());
    let installs = memmem::find(&line, b"install").is_some();
    !is_comment && !installs && first.into_iter().chain(last).any(is_keyword)
}
