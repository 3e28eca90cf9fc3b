//! The few questions that we ask git, each in one call however large the repository is.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::error::{Error, Result};
use crate::project::next_blob;

const NAME_VERSIONS: &str = "name the two SDK versions with --from and --to";
const INSTALLED: [&str; 2] = ["node_modules", "site-packages"];

/// A work tree beside its merge base. All paths are absolute.
pub struct Repository {
    pub root: PathBuf,
    /// Tracked, or untracked and not ignored.
    pub files: Vec<PathBuf>,
    /// Submodules and other repositories inside this one.
    pub nested: Vec<PathBuf>,
    /// The folders that have a Pulumi.yaml.
    pub projects: BTreeSet<PathBuf>,
    /// The files that a sparse checkout leaves out.
    pub absent: BTreeSet<PathBuf>,
    base: String,
    /// The files that differ from the base, each with its blob there if it has one.
    pub changed: BTreeMap<PathBuf, Option<String>>,
}

impl Repository {
    pub fn open(inside: &Path, revision: &str) -> Result<Self> {
        let root = root(inside)?;
        let base = merge_base(&root, revision)?;
        // Each option overrides a setting that could change the answer.
        let diff = "-c diff.autoRefreshIndex=true diff --raw -z --no-abbrev --no-renames \
                    --no-color --ignore-submodules -O/dev/null";
        let list = "ls-files -z -v --stage --cached --others --exclude-per-directory=.gitignore";
        let (diff, listing) = rayon::join(
            || ask(git(&root, diff).args([&base, "--"]), ""),
            || ask(git(&root, list).args(INSTALLED.map(|name| format!("--exclude={name}"))), ""),
        );
        let (diff, listing) = (diff?, listing?);
        let (mut files, mut nested, mut changed) = (Vec::new(), Vec::new(), BTreeMap::new());
        let is_own = |path: &str| !path.split('/').any(|name| INSTALLED.contains(&name));
        let mut absent = BTreeSet::new();
        // `H MODE BLOB STAGE\tPATH`, or `? PATH`
        for entry in String::from_utf8_lossy(&listing).split_terminator('\0') {
            let (tag, rest) = entry.split_once(' ').unwrap_or(("?", entry));
            let (stage, name) = rest.split_once('\t').filter(|_| tag != "?").unwrap_or(("", rest));
            let path = root.join(name);
            if stage.starts_with("160000") || name.ends_with('/') {
                nested.push(path);
            } else if is_own(name) {
                match tag {
                    "H" | "M" => {}
                    "?" => _ = changed.insert(path.clone(), None),
                    // `git diff` does not look at a file that is assumed unchanged or skipped.
                    _ if path.is_file() && stage.starts_with("10") => {
                        changed.insert(path.clone(), stage.split(' ').nth(1).map(str::to_owned));
                    }
                    _ => _ = absent.insert(path.clone()),
                }
                files.push(path);
            }
        }
        let diff = String::from_utf8_lossy(&diff);
        let mut fields = diff.split('\0');
        while let (Some(summary), Some(path)) = (fields.next(), fields.next()) {
            let blob = summary.split(' ').nth(2).filter(|_| summary.starts_with(":10"));
            changed.extend(is_own(path).then(|| (root.join(path), blob.map(str::to_owned))));
        }
        let is_project = |file: &&PathBuf| file.file_stem().is_some_and(|stem| stem == "Pulumi");
        let projects = files.iter().filter(is_project).filter_map(|it| it.parent());
        let projects = projects.map(Path::to_owned).collect();
        Ok(Self { root, files, nested, projects, absent, base, changed })
    }

    /// A path as messages give it.
    pub fn name<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.root).unwrap_or(path).display()
    }

    /// What the wanted files among the changed ones held at the base.
    pub fn read_base(&self, wanted: impl Fn(&Path) -> bool) -> Result<BTreeMap<&Path, Vec<u8>>> {
        let blobs = self.changed.iter().filter_map(|(path, blob)| Some((&**path, blob.as_ref()?)));
        self.read_blobs(
            blobs.filter(|(path, _)| wanted(path)).map(|(path, it)| (path, &**it)).collect(),
        )
    }

    /// The files that a folder held at the base, by their paths inside it.
    pub fn base_tree(&self, folder: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let tree = format!("{}:{}", self.base, self.name(folder)).replace('\\', "/");
        let listing = ask(git(&self.root, "ls-tree -r -z").arg(tree), "")?;
        let listing = String::from_utf8_lossy(&listing);
        // `MODE blob BLOB\tPATH`
        let entries = listing.split('\0').filter(|entry| entry.starts_with("10"));
        let blobs = entries.filter_map(|entry| {
            let (summary, path) = entry.split_once('\t')?;
            let is_inside =
                Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
            is_inside.then_some((Path::new(path), summary.rsplit(' ').next()?))
        });
        let files = self.read_blobs(blobs.collect())?;
        Ok(files.into_iter().map(|(path, bytes)| (path.to_owned(), bytes)).collect())
    }

    fn read_blobs<'a>(&self, blobs: Vec<(&'a Path, &str)>) -> Result<BTreeMap<&'a Path, Vec<u8>>> {
        if blobs.is_empty() {
            return Ok(BTreeMap::new());
        }
        let request: String = blobs.iter().flat_map(|(_, blob)| [*blob, "\n"]).collect();
        let answer = ask(&mut git(&self.root, "cat-file --batch=%(objectsize)"), &request)?;
        let mut rest = &answer[..];
        let missing = |path| Error::at(path, "git lacks its base version", "Run `git fetch`.");
        blobs
            .into_iter()
            .map(|(path, _)| Ok((path, next_blob(&mut rest).ok_or_else(|| missing(path))?)))
            .collect()
    }
}

fn root(inside: &Path) -> Result<PathBuf> {
    let folder = inside.ancestors().find(|it| it.is_dir()).unwrap_or(inside);
    let output = run(&mut git(folder, "rev-parse --show-toplevel"), "")?;
    if !output.status.success() {
        let cause = format!("cannot look for a bump without git history: {}", complaint(&output));
        let remedy = format!("Run inside the project's git repository, or {NAME_VERSIONS}.");
        return Err(Error::at(folder, cause, remedy));
    }
    let root = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n'));
    root.canonicalize().map_err(|cause| Error::at(&root, cause, "Check that it can be read."))
}

fn merge_base(root: &Path, revision: &str) -> Result<String> {
    let output = run(git(root, "merge-base --end-of-options HEAD").arg(revision), "")?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let says = |question| ask(&mut git(root, question), "");
    let (cause, remedy) = if says("rev-parse --verify HEAD").is_err() {
        ("the repository has no commit yet".into(), "Commit the project as it was before the bump")
    } else if says("rev-parse --is-shallow-repository")?.starts_with(b"true") {
        (
            format!("this clone is shallow and lacks the merge base with {revision:?}"),
            "Fetch the base branch and the history (`git fetch --unshallow`; `fetch-depth: 0` \
             for actions/checkout)",
        )
    } else if output.status.code() == Some(1) {
        (format!("{revision:?} shares no history with HEAD"), "Give the branch that this one left")
    } else {
        (
            format!("unknown revision {revision:?}"),
            "Check its spelling and run `git fetch`; a fresh clone has `origin/main` but may \
             lack `main`. Give a branch, tag or commit that git knows",
        )
    };
    Err(Error::new(cause, format!("{remedy}, or {NAME_VERSIONS}.")))
}

fn git(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new("git");
    command.args(["-c", "core.fsmonitor=false"]);
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").args(arguments.split_whitespace());
    // Hooks set GIT_DIR alone, which would make any folder the top of the work tree.
    if env::var_os("GIT_WORK_TREE").is_none() {
        command.env_remove("GIT_DIR");
    }
    command
}

fn ask(command: &mut Command, input: &str) -> Result<Vec<u8>> {
    let output = run(command, input)?;
    if !output.status.success() {
        let cause = format!("git failed: {}", complaint(&output));
        return Err(Error::new(cause, format!("Repair the repository, or {NAME_VERSIONS}.")));
    }
    Ok(output.stdout)
}

fn run(command: &mut Command, input: &str) -> Result<Output> {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let output = child.and_then(|mut child| {
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // git answers while it reads, so one thread could block on a full pipe.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            child.wait_with_output()
        })
    });
    let remedy = format!("Install git, or {NAME_VERSIONS}.");
    output.map_err(|cause| Error::new(format!("git cannot be run: {cause}"), remedy))
}

fn complaint(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").to_owned()
}
