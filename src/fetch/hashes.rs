//! Checking an archive against hashes as lockfiles and registries spell them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA384, SHA512, digest};

/// The strongest first.
static ALGORITHMS: [(&str, &Algorithm); 4] = [
    ("sha512", &SHA512),
    ("sha384", &SHA384),
    ("sha256", &SHA256),
    ("sha1", &SHA1_FOR_LEGACY_USE_ONLY),
];

/// Whether the bytes have one of the hashes of the strongest algorithm among them, in Base64
/// (`sha512-…`) or in hex (`sha256:…`). True if there is none to check.
pub fn matches(bytes: &[u8], hashes: &[String]) -> bool {
    let is_used = |name: &str| hashes.iter().any(|hash| hash.starts_with(name));
    let Some((name, algorithm)) = ALGORITHMS.iter().find(|(name, _)| is_used(name)) else {
        return true;
    };
    let sum = digest(algorithm, bytes);
    let base64 = format!("{name}-{}", BASE64_STANDARD.encode(sum));
    let hex = sum.as_ref().iter().fold(format!("{name}:"), |hex, byte| format!("{hex}{byte:02x}"));
    hashes.iter().any(|hash| *hash == base64 || hash.eq_ignore_ascii_case(&hex))
}
