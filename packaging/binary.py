"""Decides whether the Action needs sdkshift, and gets a released binary if one fits its source."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SOURCES = ("Cargo.lock", "Cargo.toml", "build.rs", "plans", "queries", "recipes", "src")
PLATFORMS = {"Linux": "linux", "macOS": "darwin", "Windows": "win32"}

# Files that can hold a provider's version without naming Pulumi.
INDIRECT = re.compile(
    r"(\.(txt|in|props|targets|\w\wproj|gradle|gradle\.kts|properties)|pom\.xml|setup\.py"
    r"|go\.work|Pulumi(Plugin)?\.\w+|Main\.ya?ml|buildSrc/.*)$"
)
CODE = re.compile(r"\.([cm]?[jt]sx?|py|go|cs|fs|vb|java|kt)$")
PROSE = re.compile(r"\.(mdx?|rst|adoc|html|svg)$")
# As in a script's own metadata, or in `import "npm:@pulumi/aws@7"`.
PIN_IN_CODE = re.compile(rb"(?im)^[-+].*pulumi[-_./:][\w-]+\W{1,8}v?(\d+\.\d|(?<=[@^~=])\d)")


def prepare() -> None:
    """Sets the outputs `needed`, `hash` and `binary`."""
    outputs = {"needed": "false"}
    if names_a_source(os.environ["ARGUMENTS"]) or may_bump(os.environ["BASE"]):
        outputs = {"needed": "true", "hash": source_hash(), "binary": released_binary()}
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in outputs.items())


def names_a_source(arguments: str) -> bool:
    return any(word.startswith(("--plan", "--from")) for word in shlex.split(arguments))


def may_bump(base: str) -> bool:
    """Errs towards yes, also where git fails: sdkshift then says what is wrong."""
    try:
        start = git("merge-base", "--end-of-options", "HEAD", base).decode().strip()
        diff = ("diff", "--no-renames", "--no-relative", "--no-ext-diff", "--no-color", "-a", start)
        for name in map(os.fsdecode, git(*diff, "--name-only", "-z").split(b"\0")[:-1]):
            if INDIRECT.search(name):
                return True
            if PROSE.search(name):
                continue
            patch = git(*diff, "--unified=100000000", "--", f":(top,literal){name}")
            # UTF-16 has a zero byte after each letter.
            patch = patch.replace(b"\0", b"")
            if PIN_IN_CODE.search(patch) if CODE.search(name) else b"pulumi" in patch.lower():
                return True
    except subprocess.CalledProcessError:
        return True
    return False


def git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], capture_output=True, check=True).stdout


def source_hash() -> str:
    """The same on each system, whatever line endings its checkout has."""
    paths = [path for name in SOURCES for path in (CHECKOUT / name, *(CHECKOUT / name).rglob("*"))]
    names = sorted(path.relative_to(CHECKOUT).as_posix() for path in paths if path.is_file())
    digest = hashlib.sha256()
    for name in names:
        digest.update(name.encode() + (CHECKOUT / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def released_binary() -> str:
    """The path of this version's binary, or nothing unless it was built from this very source."""
    version = re.findall(r'(?m)^version = "(.*)"', (CHECKOUT / "Cargo.toml").read_text())[0]
    repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['ACTION_REPOSITORY']}"
    system = PLATFORMS.get(os.environ["RUNNER_OS"])
    suffix = ".exe" if system == "win32" else ""
    name = f"sdkshift-{system}-{os.environ['RUNNER_ARCH'].lower()}{suffix}"

    def get(asset: str) -> bytes:
        url = f"{repository}/releases/download/v{version}/{asset}"
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())

    try:
        if get("SOURCE").decode().strip() != source_hash():
            return ""
        sums, binary = get("SHA256SUMS").decode().splitlines(), get(name)
    except OSError:
        return ""
    if f"{hashlib.sha256(binary).hexdigest()}  {name}" not in sums:
        sys.exit(f"::error title=sdkshift::{name} does not have the hash that its release gives.")
    path = Path(os.environ["RUNNER_TEMP"], name)
    path.write_bytes(binary)
    path.chmod(0o755)
    return str(path)


if __name__ == "__main__":
    if sys.argv[1] == "hash":
        print(source_hash())
    else:
        prepare()
