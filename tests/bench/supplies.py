"""The peers, SDKs and generated trees that the benchmark needs, each made once in the cache."""

import hashlib
import shutil
import sys
from pathlib import Path

from examples_lib.system import cached, run
from replay_lib import stage, system

HERE = Path(__file__).resolve().parent
PIP = [sys.executable, "-m", "pip", "--quiet"]


def debian_program(name: str, package: str) -> Path:
    """The program on PATH or, failing that, from Debian's package, which needs no root."""
    if found := shutil.which(name):
        return Path(found)

    def unpack(into: Path) -> None:
        run(["apt-get", "download", package], cwd=into)
        run(["dpkg-deb", "--extract", *into.glob("*.deb"), into])

    return cached(f"bench/{package}", unpack) / "usr/bin" / name


def ast_grep() -> Path:
    pin = "ast-grep-cli==0.51.3"

    def install(into: Path) -> None:
        run([*PIP, "install", "--target", into, pin])

    return cached(f"bench/{pin}", install) / "bin/ast-grep"


def typescript_project(sdk: Path) -> Path:
    """A folder whose node_modules holds the compiler and the SDK in this archive."""

    def install(into: Path) -> None:
        pins = ["typescript@5.9.3", "@types/node@20.19.0", "@pulumi/pulumi@3.200.0"]
        run(["npm", "install", "--ignore-scripts", "--prefix", into, sdk, *pins])

    return cached(f"bench/tsc-{sdk.stem}", install)


def tarball(package: str, version: str) -> Path:
    def download(into: Path) -> None:
        run(["npm", "pack", "--ignore-scripts", f"@pulumi/{package}@{version}"], cwd=into)

    return next(cached(f"bench/tgz-{package}-{version}", download).glob("*.tgz"))


def wheel(package: str, version: str) -> Path:
    def download(into: Path) -> None:
        pin = f"pulumi-{package}=={version}"
        run([*PIP, "download", "--no-deps", "--only-binary", ":all:", "--dest", into, pin])

    return next(cached(f"bench/whl-{package}-{version}", download).glob("*.whl"))


def unpacked(archive: Path) -> Path:
    def unpack(into: Path) -> None:
        run(["tar", "xzf", archive], cwd=into)

    return cached(f"bench/{archive.stem}", unpack) / "package"


def unzipped(wheel: Path) -> Path:
    return cached(f"bench/{wheel.stem}", lambda into: shutil.unpack_archive(wheel, into, "zip"))


def checkout(mirrors: Path | None, repo: str, commit: str, paths: tuple[str, ...]) -> Path:
    """The text files of a public repository that start with one of these paths."""

    def export(into: Path) -> None:
        mirror = stage.mirror_of(mirrors, repo)
        system.write(into, stage.export(mirror, commit, lambda path: path.startswith(paths)))

    return cached(f"bench/{repo.replace('/', '+')}-{commit[:12]}", export)


def monorepo(files: int, hit_rate: float) -> Path:
    generator = HERE / "make-repo"
    digest = hashlib.sha256(generator.read_bytes()).hexdigest()[:12]

    def generate(into: Path) -> None:
        run([sys.executable, generator, into, f"--files={files}", f"--hit-rate={hit_rate}"])

    return cached(f"bench/repo-{files}-{hit_rate}-{digest}", generate)
