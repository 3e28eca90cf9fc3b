//! The two releases to compare, where a side has only a range.

use std::cell::OnceCell;

use super::compare::Wanted;
use super::requirement::Requirement;
use crate::error::{Error, Result};
use crate::fetch::{Release, Version};
use crate::project::Runtime;

pub enum VersionChoice {
    /// With a clause for each range or stand-in, which says what it was taken to mean.
    Two { old: Release, new: Release, reasons: Vec<String> },
    /// An install gives the same version before and after.
    Same,
}

/// The releases of one package that there are to choose from.
pub struct Shelf<'a> {
    pub runtime: Runtime,
    /// That version of the package.
    pub release: &'a dyn Fn(&str) -> Option<Release>,
    pub installed: &'a [Release],
    pub list: &'a dyn Fn() -> Result<Vec<Release>>,
    pub listed: OnceCell<Result<Vec<Release>>>,
    pub takes_stand_ins: bool,
}

impl Shelf<'_> {
    pub fn choose(&self, old: &Wanted, new: &Wanted) -> Result<VersionChoice> {
        let (is, was) = (self.requirement(new)?, self.requirement(old)?);
        // What is installed and no longer allowed is what the code last ran on.
        let stale = self.installed(|version| was.allows(version) && !is.allows(version));
        let major = |floor: Option<&Version>| floor.map(Version::major);
        let raises_major = was.floor().is_some() && major(was.floor()) < major(is.floor());
        let are_ranges = old.pin().is_none() && new.pin().is_none();
        let only_narrows = was.ceiling() == is.ceiling() && was.floor() <= is.floor();
        if are_ranges && only_narrows && !raises_major && stale.is_none() {
            return Ok(VersionChoice::Same);
        }
        let mut reasons = Vec::new();
        let installed = self.installed(|version| is.allows(version) && !was.allows(version));
        let to = self.take(new, installed, &mut reasons, |version| is.allows(version))?;
        // `>=6` allows 7 too. Code that was held to `>=6` and is now held to `>=7` was for 6, and
        // code that only gains a pin was for the version that it pins.
        let allows_new = old.pin().is_none() && stale.is_none() && was.allows(&to.ordered());
        if allows_new && !raises_major {
            return Ok(VersionChoice::Same);
        }
        let is_earlier =
            |version: &Version| !allows_new || Some(version.major()) < major(is.floor());
        let from = self.take(old, stale, &mut reasons, |it| was.allows(it) && is_earlier(it))?;
        reasons.reverse();
        if from == to && self.takes_stand_ins {
            return Err(Error::new("no two releases show what changed", ""));
        }
        Ok(if from == to {
            VersionChoice::Same
        } else {
            VersionChoice::Two { old: from, new: to, reasons }
        })
    }

    fn requirement(&self, wanted: &Wanted) -> Result<Requirement> {
        let texts: Vec<_> = match wanted {
            Wanted::Pin(pin) => vec![format!("[{}]", pin.release.version())],
            Wanted::Ranges(ranges) => ranges.iter().map(|range| range.text.clone()).collect(),
        };
        let mut parsed = texts.iter().map(|text| Requirement::parse(text, self.runtime));
        parsed
            .try_fold(Requirement::default(), |all, one| Some(all.and(one?)))
            .ok_or_else(|| Error::new(format!("{} is no version in a registry", wanted.text()), ""))
    }

    fn installed(&self, fits: impl Fn(&Version) -> bool) -> Option<&Release> {
        self.installed.iter().find(|release| fits(&release.ordered()))
    }

    fn listed(&self) -> Result<&Vec<Release>> {
        self.listed.get_or_init(self.list).as_ref().map_err(Error::clone)
    }

    /// The version itself, or else the next patch of its minor, or else the last.
    fn nearest(&self, version: &Version) -> Result<Option<&Release>> {
        let minor = |version: &Version| (version.major(), version.minor());
        let patches = self.listed()?.iter().filter(|it| minor(&it.ordered()) == minor(version));
        let later = patches.clone().filter(|it| it.ordered() >= *version);
        Ok(later.min_by_key(|it| it.ordered()).or(patches.max_by_key(|it| it.ordered())))
    }

    fn take(
        &self,
        wanted: &Wanted,
        installed: Option<&Release>,
        reasons: &mut Vec<String>,
        fits: impl Fn(&Version) -> bool,
    ) -> Result<Release> {
        let none = || Error::new(format!("no version that can be had fits {}", wanted.text()), "");
        let (release, why) = match (wanted, installed) {
            (Wanted::Pin(pin), _) if self.takes_stand_ins => {
                let release = self.nearest(&pin.version())?.ok_or_else(none)?;
                if release.ordered() == pin.version() {
                    return Ok(release.clone());
                }
                (release, "the nearest that has a package to read")
            }
            (Wanted::Pin(pin), _) => return (self.release)(pin.release.version()).ok_or_else(none),
            (_, Some(release)) => (release, "which is installed"),
            _ => {
                let fitting = self.listed()?.iter().filter(|release| fits(&release.ordered()));
                let best = fitting.max_by_key(|it| (!it.ordered().is_prerelease(), it.ordered()));
                (best.ok_or_else(none)?, "its best match")
            }
        };
        reasons.push(format!("{} was taken as {}, {why}", wanted.text(), release.version()));
        Ok(release.clone())
    }
}
