//! Providers' versions, as far as plans compare them.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// `7`, `7.12` or `7.12.0`. A pre-release counts as its release, whose interface it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ProviderVersion([u64; 3]);

impl ProviderVersion {
    pub fn parse(written: &str) -> Option<Self> {
        let written = written.trim_start_matches('v');
        let end = written.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(written.len());
        let mut numbers = [0; 3];
        for (number, digits) in numbers.iter_mut().zip(written[..end].split('.')) {
            *number = digits.parse().ok()?;
        }
        Some(Self(numbers))
    }

    pub fn major(self) -> u64 {
        self.0[0]
    }
}

/// The versions between which a plan or a pair of SDKs leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct VersionSpan {
    pub from: ProviderVersion,
    pub to: ProviderVersion,
}

impl VersionSpan {
    pub fn parse(from: Option<&str>, to: Option<&str>) -> Option<Self> {
        Some(Self { from: ProviderVersion::parse(from?)?, to: ProviderVersion::parse(to?)? })
    }

    pub fn crosses(self, release: ProviderVersion) -> bool {
        self.from < release && release <= self.to
    }

    /// 6.2 to 7 follows 5 to 6.83, and 6.5 to 6.9 follows 6.1 to 6.5.
    pub fn follows(self, earlier: Self) -> bool {
        match self.from.major().cmp(&earlier.from.major()) {
            Ordering::Less => false,
            Ordering::Equal => self.from >= earlier.to && earlier.to > earlier.from,
            Ordering::Greater => self.from.major() >= earlier.to.major(),
        }
    }
}

impl fmt::Display for ProviderVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

impl TryFrom<String> for ProviderVersion {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        Self::parse(&written).ok_or_else(|| format!("`{written}` is not a version such as 7.12.0"))
    }
}

impl From<ProviderVersion> for String {
    fn from(release: ProviderVersion) -> Self {
        release.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(from: &str, to: &str) -> VersionSpan {
        VersionSpan::parse(Some(from), Some(to)).unwrap()
    }

    #[test]
    fn a_pre_release_has_its_releases_interface() {
        for written in ["7", "v7.0", "7.0.0-alpha.1", "7.0.0a1712", "7.0.0.post1"] {
            assert_eq!(
                ProviderVersion::parse(written),
                Some(ProviderVersion([7, 0, 0])),
                "{written}"
            );
        }
        assert_eq!(ProviderVersion::parse("latest"), None);
    }

    #[test]
    fn only_a_later_upgrade_follows() {
        assert!(interval("6.2", "7").follows(interval("5", "6.83")));
        assert!(interval("6.5", "6.9").follows(interval("6.1", "6.5")));
        assert!(!interval("6.83.4", "7.48.0").follows(interval("6", "7")));
        assert!(!interval("6", "7").follows(interval("5", "7")));
    }
}
