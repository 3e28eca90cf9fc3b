//! What Kotlin, Java and C# share: packages that span files, classes whose members are visible by
//! their bare names, and SDKs in which each object has a class of its own.

pub mod classes;
pub mod edits;
pub mod expressions;
pub mod jvm;
pub mod naming;
pub mod packages;

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
