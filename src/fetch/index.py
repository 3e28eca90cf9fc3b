"""Gets one release through pip's configuration and HTTP session, without building it.

`pip download` would run an sdist's setup.py, so this asks pip's finder for the link instead.

    index.py download     NAME VERSION PROJECT DESTINATION [HASH]...
    index.py dependencies NAME VERSION PROJECT
"""

from __future__ import annotations

import contextlib
import email
import hashlib
import importlib
import importlib.util
import io
import logging
import os
import re
import sys
import sysconfig
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

NO_PIP = 3


def main(verb: str, name: str, version: str, project: str, *rest: str) -> None:
    logging.disable(logging.CRITICAL)  # pip's warnings quote URLs.
    if not importlib.util.find_spec("pip"):
        # Environments that uv makes have no pip, but their Python carries a wheel of it.
        bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
        sys.path.extend(map(str, bundled.glob("pip-*.whl")))
    if not importlib.util.find_spec("pip"):
        sys.exit(NO_PIP)
    # The project's own indexes come first; the empty list stands for pip's settings.
    for index in [*(["--index-url", url] for url in project_indexes(Path(project))), []]:
        with pip_finder(index) as (session, finder):
            link = best_link(finder, name, version, rest[1:])
            if link and verb == "download":
                ending = "whl" if link.is_wheel else "tar.gz"
                Path(rest[0], f"sdk.{ending}").write_bytes(get(session, link))
                return
            if link:
                for requirement in requirements_of(session, link):
                    print(re.split(r"[^\w.-]", requirement)[0])
                return
    sys.exit("no index that could be reached lists a wheel or a .tar.gz of it")


@contextlib.contextmanager
def pip_finder(arguments: list[str]) -> Iterator[tuple[Any, Any]]:
    command = importlib.import_module("pip._internal.commands").create_command("download")
    options, _ = command.parse_args([*arguments, "--no-input"])
    options.format_control.no_binary.clear()
    options.format_control.only_binary.clear()
    with command.main_context():
        session = command.get_default_session(options)
        yield session, command._build_package_finder(options, session, ignore_requires_python=True)


def best_link(finder: Any, name: str, version: str, hashes: tuple[str, ...]) -> Any:
    """Prefers a file that the lockfile has the hash of, and then a wheel."""
    parse = importlib.import_module("pip._vendor.packaging.version").parse
    links = [
        found.link
        for found in finder.find_all_candidates(name)
        if found.version == parse(version) and found.link.ext in (".whl", ".tar.gz")
    ]
    return max(links, key=lambda it: (f"sha256:{it.hash}" in hashes, it.is_wheel), default=None)


def get(session: Any, link: Any) -> bytes:
    url = link.url_without_fragment
    response = session.get(url, headers={"Accept-Encoding": "identity"}, stream=True)
    if response.status_code != 200:
        sys.exit(f"the index answered {response.status_code} for {link.filename}")
    # Some servers label a .tar.gz as encoded, and decoding it would change its hash.
    content: bytes = response.raw.read()
    if link.hash and hashlib.new(link.hash_name, content).hexdigest() != link.hash:
        sys.exit(f"{link.filename} does not have the hash that the index gives for it")
    return content


def requirements_of(session: Any, link: Any) -> Iterator[str]:
    """From the index where it serves metadata apart (PEP 658), or else from the archive."""
    if getattr(link, "metadata_link", lambda: None)():
        yield from requires_dist(get(session, link.metadata_link()))
    elif link.is_wheel:
        with zipfile.ZipFile(io.BytesIO(get(session, link))) as wheel:
            name = next(it for it in wheel.namelist() if it.endswith(".dist-info/METADATA"))
            yield from requires_dist(wheel.read(name))
    else:
        with tarfile.open(fileobj=io.BytesIO(get(session, link))) as sdist:
            for member in sdist:
                file = sdist.extractfile(member) if member.isfile() else None
                if file and member.name.endswith("/PKG-INFO"):
                    yield from requires_dist(file.read())
                elif file and member.name.endswith(".egg-info/requires.txt"):  # Older sdists.
                    yield from file.read().decode().splitlines()


def requires_dist(metadata: bytes) -> list[str]:
    return email.message_from_bytes(metadata).get_all("Requires-Dist", [])


def project_indexes(project: Path) -> Iterator[str]:
    """The indexes that uv, Poetry, Pipenv or a requirements file would use for the project."""
    for variable in ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        yield from (re.sub(r"^[\w-]+=", "", url) for url in os.environ.get(variable, "").split())
    user = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or "~/.config"
    for folder in (project, *project.parents, Path(user, "uv").expanduser()):
        tool = read_toml(folder / "pyproject.toml").get("tool", {})
        pipfile = read_toml(folder / "Pipfile")
        for table in (read_toml(folder / "uv.toml"), tool.get("uv"), tool.get("poetry"), pipfile):
            table = table or {}
            named = [*table.get("index", []), *table.get("source", [])]
            urls = [*(it.get("url") for it in named), *table.get("extra-index-url", [])]
            yield from map(os.path.expandvars, filter(None, [*urls, table.get("index-url")]))
    for requirements in sorted(project.glob("*requirements*.txt")):
        text = os.path.expandvars(requirements.read_text("utf-8-sig", "replace"))
        yield from re.findall(r"^\s*(?:-i|--(?:extra-)?index-url)[ =]+(\S+)", text, re.M)


def read_toml(path: Path) -> dict[str, Any]:
    for parser in ("tomllib", "pip._vendor.tomli"):
        with contextlib.suppress(ImportError, OSError, ValueError):
            return dict(importlib.import_module(parser).loads(path.read_text("utf-8-sig")))
    return {}


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:  # Only the kind: the text may hold a signed URL.
        sys.exit(f"the request failed with {type(error).__name__}")
