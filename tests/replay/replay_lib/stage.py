"""Setting up a bump: the parent's files committed, and the new versions in the work tree."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .commits import Commit, matches
from .system import JudgeError, Tree, cached, run, write

# Registry settings stay behind, so that SDKs come from the registries of whoever runs the judge.
REGISTRY_SETTINGS = re.compile(r"(^|/)(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|uv\.toml)$")
NODE_LOCKFILE = re.compile(r"(^|/)(yarn\.lock|package-lock\.json|pnpm-lock\.yaml|bun\.lockb?)$")
PYTHON_MANIFEST = re.compile(r"(\.lock|pyproject\.toml|(requirements|constraints)[^/]*\.txt)$")


@dataclass(frozen=True)
class Stage:
    folder: Path
    parent: Tree
    bumped: Tree  # what the tool finds
    flags: list[str]


def mirror_of(mirrors: Path | None, repo: str) -> Path:
    """A clone with history: the one at `mirrors/OWNER+NAME/repo`, or else one in the cache."""
    name = repo.replace("/", "+")
    if mirrors:
        if not (mirrors / name / "repo").is_dir():
            raise JudgeError(f"{mirrors} has no {name}/repo")
        return mirrors / name / "repo"

    def clone(into: Path) -> None:
        run(["git", "clone", "--quiet", "--bare", f"https://github.com/{repo}.git", into])

    return cached(f"repositories/{name}", clone)


def prepare(commit: Commit, mirrors: Path | None, scratch: Path) -> Stage:
    mirror = mirror_of(mirrors, commit.repo)

    def wanted(path: str) -> bool:
        unwanted = matches(path, commit.exclude) or REGISTRY_SETTINGS.search(path)
        return matches(path, commit.paths) and not unwanted

    def carries_bump(path: str) -> bool:
        return wanted(path) and bool(
            PYTHON_MANIFEST.search(path) or matches(path, [commit.sdk_folder])
        )

    parent = export(mirror, commit.parent, wanted)
    if commit.language == "typescript":
        unlocked = {path: body for path, body in parent.items() if not NODE_LOCKFILE.search(path)}
        parent, bumped = _pin(unlocked, commit, 0), _pin(unlocked, commit, 1)
    elif commit.own_bump:
        bumped = _pin(parent, commit, 1)
    else:
        kept = {p: body for p, body in parent.items() if not matches(p, [commit.sdk_folder])}
        bumped = kept | export(mirror, commit.commit, carries_bump)
    if bumped == parent:
        raise JudgeError("the bump changes no file")
    if absent := sorted(commit.labelled - parent.keys()):
        raise JudgeError(f"the mirror lacks {', '.join(absent)}")

    folder = scratch / "repo"
    write(folder, parent)
    settings = ["user.name=judge", "user.email=judge@example.org", "core.compression=0"]
    settings += ["core.fsync=none", "gc.auto=0", "maintenance.auto=false"]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    for step in (["init", "-q", "-b", "main"], ["add", "-Af"], ["commit", "-qm", "parent"]):
        run([*git, *step], cwd=folder)
    for path in parent.keys() - bumped.keys():
        (folder / path).unlink()
    write(folder, {path: body for path, body in bumped.items() if parent.get(path) != body})
    return Stage(folder, parent, bumped, _flags(commit, parent, scratch))


def subtree(tree: Tree, folder: str) -> Tree:
    prefix = f"{folder}/"
    return {p.removeprefix(prefix): body for p, body in tree.items() if p.startswith(prefix)}


def _flags(commit: Commit, parent: Tree, scratch: Path) -> list[str]:
    if not commit.flags:
        return []
    if commit.sdk_folder:
        write(scratch / "old-sdk", subtree(parent, commit.sdk_folder))
        return ["--from", "../old-sdk", "--to", commit.sdk_folder]
    ((package, (old, new)),) = commit.bump.items()
    registry = "npm" if commit.language == "typescript" else "pypi"
    return ["--from", f"{registry}:{package}@{old}", "--to", f"{registry}:{package}@{new}"]


def _pin(tree: Tree, commit: Commit, side: int) -> Tree:
    """Set the bumped packages to their old (0) or new (1) version in every manifest."""
    pinned = dict(tree)
    for package, versions in commit.bump.items():
        name, version = re.escape(package), rf"\g<1>{versions[side]}".encode()
        for path in tree:
            if path.rpartition("/")[2] == "package.json":
                pinned[path] = re.sub(rf'("{name}":\s*")[^"]*'.encode(), version, pinned[path])
            elif PYTHON_MANIFEST.search(path):
                pinned[path] = re.sub(rf"({name}==)[\w.]+".encode(), version, pinned[path])
    return pinned


def export(mirror: Path, revision: str, wanted: Callable[[str], bool]) -> Tree:
    """The plain text files of a revision."""
    blobs = {}
    for entry in _git(mirror, "ls-tree", "-rz", revision).split(b"\0")[:-1]:
        details, _, name = entry.partition(b"\t")
        mode, _, blob = details.split()
        path = name.decode(errors="surrogateescape")
        if mode.startswith(b"100") and wanted(path):
            blobs[path] = blob + b"\n"
    batch = io.BytesIO(_git(mirror, "cat-file", "--batch", stdin=b"".join(blobs.values())))
    tree = {}
    for path in blobs:
        header = batch.readline().split()
        if header[1] == b"blob":  # a mirror may lack its largest files
            body = batch.read(int(header[2]) + 1)[:-1]
            if b"\0" not in body[:8000] or PYTHON_MANIFEST.search(path):  # may be UTF-16
                tree[path] = body
    return tree


def _git(mirror: Path, *words: str, stdin: bytes = b"") -> bytes:
    directory = mirror / ".git" if (mirror / ".git").exists() else mirror
    return run(["git", "--git-dir", directory, *words], stdin=stdin)
