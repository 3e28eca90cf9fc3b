//! The kinds of file that pin versions, by their names.

use std::path::Path;

use crate::project::Runtime;

/// Where two files of one folder disagree, the earlier format is believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ManifestFormat {
    NpmLock,
    PnpmLock,
    YarnLock,
    BunLock,
    BunBinary,
    DenoLock,
    /// Also deno.json.
    PackageJson,
    /// pnpm-workspace.yaml and .yarnrc.yml.
    NodeCatalog,
    /// Of uv, Poetry and PDM.
    TomlLock,
    Pylock,
    PipfileLock,
    Requirements,
    /// Also a Pipfile.
    Pyproject,
    SetupCfg,
    SetupPy,
    GoMod,
    GoWork,
    NugetLock,
    /// A project, or the properties that projects share.
    MsBuild,
    GradleLock,
    Pom,
    /// Also gradle.properties, and the sources in buildSrc that hold versions.
    GradleScript,
    GradleCatalog,
    PulumiYaml,
}

impl ManifestFormat {
    /// Any `.txt` file may be one that a requirements file includes.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let extension = name.rsplit_once('.').map_or("", |(_, it)| it).to_ascii_lowercase();
        Some(match (name, &*extension) {
            ("package-lock.json" | "npm-shrinkwrap.json", _) => Self::NpmLock,
            ("pnpm-lock.yaml", _) => Self::PnpmLock,
            ("yarn.lock", _) => Self::YarnLock,
            ("bun.lock", _) => Self::BunLock,
            ("bun.lockb", _) => Self::BunBinary,
            ("deno.lock", _) => Self::DenoLock,
            ("package.json" | "deno.json" | "deno.jsonc", _) => Self::PackageJson,
            ("pnpm-workspace.yaml" | ".yarnrc.yml", _) => Self::NodeCatalog,
            ("uv.lock" | "poetry.lock" | "pdm.lock", _) => Self::TomlLock,
            (_, "toml") if name.starts_with("pylock.") => Self::Pylock,
            ("Pipfile.lock", _) => Self::PipfileLock,
            ("pyproject.toml" | "Pipfile", _) => Self::Pyproject,
            ("setup.cfg", _) => Self::SetupCfg,
            ("setup.py", _) => Self::SetupPy,
            (_, "txt" | "in") => Self::Requirements,
            (_, "lock" | "pip") if name.contains("requirements") => Self::Requirements,
            ("go.mod", _) => Self::GoMod,
            ("go.work", _) => Self::GoWork,
            ("packages.lock.json", _) => Self::NugetLock,
            (_, "csproj" | "fsproj" | "vbproj" | "props" | "targets") => Self::MsBuild,
            ("gradle.lockfile", _) => Self::GradleLock,
            ("pom.xml", _) => Self::Pom,
            ("gradle.properties", _) | (_, "gradle") => Self::GradleScript,
            (_, "kts") if name.ends_with(".gradle.kts") => Self::GradleScript,
            (_, "kt") if path.iter().any(|folder| folder == "buildSrc") => Self::GradleScript,
            (_, "toml") if name.ends_with(".versions.toml") => Self::GradleCatalog,
            (_, "yaml" | "yml" | "json") if is_pulumi_file(path) => Self::PulumiYaml,
            _ => return None,
        })
    }

    pub fn runtime(self) -> Runtime {
        match self {
            _ if self <= Self::NodeCatalog => Runtime::Node,
            _ if self <= Self::SetupPy => Runtime::Python,
            _ if self <= Self::GoWork => Runtime::Go,
            _ if self <= Self::MsBuild => Runtime::Dotnet,
            _ if self <= Self::GradleCatalog => Runtime::Jvm,
            _ => Runtime::Yaml,
        }
    }

    pub fn is_lock(self) -> bool {
        let others = [Self::TomlLock, Self::Pylock, Self::PipfileLock, Self::NugetLock];
        self <= Self::DenoLock || others.contains(&self) || self == Self::GradleLock
    }

    /// Whether its folder takes no version from the folders above.
    pub fn starts_project(self) -> bool {
        self.is_lock() || self == Self::GoMod || self == Self::PulumiYaml
    }

    /// The folder of the project that a file speaks for. `None` for a file that counts only where
    /// it is included.
    pub fn project_of(self, path: &Path) -> Option<&Path> {
        let folder = path.parent()?;
        let name = path.file_name()?.to_str()?;
        match self {
            Self::Requirements if folder.ends_with("requirements") => folder.parent(),
            Self::Requirements => {
                (name.contains("requirements") || name.contains("constraints")).then_some(folder)
            }
            Self::MsBuild => {
                let name = name.to_ascii_lowercase();
                (name.ends_with("proj") || name.starts_with("directory.")).then_some(folder)
            }
            Self::GradleScript | Self::GradleCatalog => {
                let shared = folder.ancestors().find(|it| it.ends_with("buildSrc"));
                let shared = shared.or(Some(folder).filter(|it| it.ends_with("gradle")));
                shared.map_or(Some(folder), Path::parent)
            }
            _ => Some(folder),
        }
    }
}

fn is_pulumi_file(path: &Path) -> bool {
    path.file_stem()
        .is_some_and(|stem| stem == "Pulumi" || stem == "PulumiPlugin" || stem == "Main")
}
