//! Indented `key: value` and `key value` lines, which is all that pnpm and Yarn write.
//!
//! A YAML parser would not do: Yarn 1 is not YAML, and lockfiles outgrow the grammar's limits.

pub struct OutlineLine<'a> {
    indent: usize,
    key: &'a str,
    value: &'a str,
}

/// A line, and the deeper lines after it.
#[derive(Clone, Copy, Default)]
pub struct OutlineNode<'a> {
    /// Without its outer quotes, like the value.
    pub key: &'a str,
    pub value: &'a str,
    below: &'a [OutlineLine<'a>],
}

pub fn lines(text: &str) -> Vec<OutlineLine<'_>> {
    let all = text.lines().filter_map(|line| {
        let content = line.trim();
        let (key, value) = match content.strip_suffix(':') {
            Some(key) => (key, ""),
            None => content.split_once(": ").or_else(|| content.split_once(' '))?,
        };
        let indent = line.len() - line.trim_start().len();
        (!content.starts_with('#')).then(|| OutlineLine {
            indent,
            key: bare(key),
            value: bare(value),
        })
    });
    all.collect()
}

pub fn bare(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

impl<'a> OutlineNode<'a> {
    pub fn root(lines: &'a [OutlineLine<'a>]) -> Self {
        Self { below: lines, ..Self::default() }
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = self.below;
        std::iter::from_fn(move || {
            let (line, after) = rest.split_first()?;
            let below;
            (below, rest) =
                after.split_at(after.iter().take_while(|it| it.indent > line.indent).count());
            Some(Self { key: line.key, value: line.value, below })
        })
    }

    /// An empty node if there is no such child.
    pub fn get(self, key: &str) -> Self {
        self.children().find(|child| child.key == key).unwrap_or_default()
    }

    pub fn has(self, key: &str) -> bool {
        self.children().any(|child| child.key == key)
    }

    /// Whether this package's entry lists a dependency on the other.
    pub fn depends_on(self, package: &str) -> bool {
        self.get("dependencies").has(package) || self.get("peerDependencies").has(package)
    }
}
