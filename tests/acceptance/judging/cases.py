"""Choosing cases, and putting their files on disk."""

import argparse
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol, TypeVar

from . import JudgeError

Tree = dict[str, bytes]


class _Case(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def tier(self) -> str: ...


_C = TypeVar("_C", bound=_Case)


def add_options(parser: argparse.ArgumentParser, tiers: Iterable[str]) -> None:
    add = parser.add_argument
    add("--cases", type=Path, action="append", metavar="DIR", help="case folder (repeatable)")
    add("--only", action="append", metavar="GLOB", help="case names to run (repeatable)")
    add("--tier", choices=tiers, help="run one tier")
    add("--keep", action="store_true", help="keep the migrated projects")
    add("--json", action="store_true", help="print every case's result as JSON")


def select(cases: Iterable[_C], options: argparse.Namespace) -> list[_C]:
    chosen = [
        case
        for case in cases
        if options.tier in (None, case.tier)
        and any(fnmatchcase(case.name, glob) for glob in options.only or ["*"])
    ]
    if not chosen:
        raise JudgeError("no case matches")
    return chosen


def write_tree(root: Path, tree: Tree) -> None:
    root.mkdir(parents=True, exist_ok=True)
    for name, content in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def read_tree(root: Path) -> Tree:
    paths = sorted(path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
