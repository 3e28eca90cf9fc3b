//! The order of versions, however a registry spells them: `7.0.0-alpha.1` is `7.0.0a1`.

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// Without trailing zeros, so that `1.0` is `1.0.0`.
    numbers: Vec<u64>,
    stage: Stage,
    /// The numbers after the stage's name.
    serial: Vec<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Development,
    Alpha,
    Beta,
    Candidate,
    Final,
    Post,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches('v').split('+').next()?.to_ascii_lowercase();
        let text = text.rsplit('!').next()?;
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (head, tail) = text.split_at(end);
        let numbers: Option<Vec<u64>> =
            head.trim_end_matches('.').split('.').map(|number| number.parse().ok()).collect();
        let mut words = tail.split(|c: char| !c.is_ascii_alphabetic());
        let stage = match words.find(|word| !word.is_empty()) {
            None if tail.is_empty() => Stage::Final,
            Some("a" | "alpha") => Stage::Alpha,
            Some("b" | "beta") => Stage::Beta,
            Some("c" | "rc" | "pre" | "preview") => Stage::Candidate,
            Some("post") => Stage::Post,
            _ => Stage::Development,
        };
        let serial = tail.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
        Some(Self { stage, serial: serial.collect(), ..Self::release(&numbers?) })
    }

    pub fn release(numbers: &[u64]) -> Self {
        let length = numbers.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1);
        Self { numbers: numbers[..length].to_vec(), stage: Stage::Final, serial: Vec::new() }
    }

    /// What comes before a release and all of its pre-releases.
    pub fn before(numbers: &[u64]) -> Self {
        Self { stage: Stage::Development, ..Self::release(numbers) }
    }

    pub fn major(&self) -> u64 {
        self.numbers.first().copied().unwrap_or(0)
    }

    pub fn minor(&self) -> u64 {
        self.numbers.get(1).copied().unwrap_or(0)
    }

    pub fn is_prerelease(&self) -> bool {
        self.stage < Stage::Final
    }
}
