"""The judges' cache folder. Several judges may fill it at once, and any may be interrupted."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import JudgeError


def folder_of(judge: str) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home).resolve() / "sdkshift-judge" / judge


def built_once(folder: Path, build: Callable[[Path], None], what: str | None) -> Path:
    """Have `build` fill the folder the first time. It appears whole or not at all."""
    if folder.is_dir():
        return folder
    with _locked(folder):
        if not folder.is_dir():
            partial = Path(f"{folder}.partial")
            _fill(partial, build, what)
            partial.rename(folder)
    return folder


def installed_once(home: Path, install: Callable[[Path], None], what: str) -> Path:
    """The same for what cannot be moved once it is made, such as a virtual environment."""
    with _locked(home):
        if not (home / "complete").exists():
            _fill(home, install, what)
            (home / "complete").touch()
    return home


def set_up(cwd: Path, *command: str, path: Path | None = None) -> None:
    """Run one step of an installation, with `path` as the whole of PATH if it is given."""
    env = os.environ | ({"PATH": str(path)} if path else {})
    try:
        subprocess.run(command, cwd=cwd, env=env, check=True, capture_output=True, text=True)
    except OSError as error:
        raise JudgeError(f"set-up needs {command[0]}: {error}") from error
    except subprocess.CalledProcessError as error:
        raise JudgeError(f"set-up failed: {' '.join(command)}\n{error.stderr[-2000:]}") from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _fill(folder: Path, build: Callable[[Path], None], what: str | None) -> None:
    if what:
        print(f"setting up {what}\n", end="", file=sys.stderr, flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    build(folder)
