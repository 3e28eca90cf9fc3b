//! The readers of SDKs and of YAML.

mod sdks;
mod yaml;
