"""Compiles and runs programs before and after their migration, and compares what they send.

A language gives its programs in one text, in which `== NAME` starts a project and `-- PATH --` a
file. A line that ends in `// reported` must be left to a person, and nothing else may be. A
project with such a line is run only before.
"""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from scratch import binary, run

from . import provider

HERE = Path(__file__).resolve().parent
# Builds an SDK of one version and the named projects of a folder, and gives what they print.
Runner = Callable[[Path, int, list[str]], str]


def judge(programs: Path, runner: Runner) -> bool:
    """Prints each failure. True if there is any."""
    with tempfile.TemporaryDirectory() as scratch:
        old, new = (Path(scratch, name).resolve() for name in ("old", "new"))
        names, marked = unpack(programs.read_text(), old)
        unpack(programs.read_text(), new)
        for version in (provider.OLD, provider.NEW):
            Path(scratch, f"{version}.json").write_text(json.dumps(provider.schema(version)))
        command = [binary(), "apply", "--format", "json", "--exit-zero"]
        command += ["--from", f"../{provider.OLD}.json", "--to", f"../{provider.NEW}.json"]
        command += ["--plan", HERE / "plan.toml"]
        first, second = (json.loads(run(*command, cwd=new)) for _ in range(2))
        failures = unexpected_reports(first, marked)
        failures += [f"a second run edits again: {site}" for site in second["edits"]]
        stopped = {path.split("/")[0] for path, _ in marked | reported(first)}
        finished = [name for name in names if name not in stopped]
        before = requests(runner(old, provider.OLD, names))
        after = requests(runner(new, provider.NEW, finished))
        failures += [f"{name} sends nothing" for name in names if not before.get(name)]
        for name in finished:
            wanted = in_order([provider.migrated(request) for request in before.get(name, [])])
            if wanted != (got := in_order(after.get(name, []))):
                failures.append(f"{name} must send\n  {wanted}\nand sends\n  {got}")
    summary = f"{len(names)} programs, {len(first['edits'])} edits, {len(marked)} reports"
    print(*failures, f"{summary}, {len(failures)} failures", sep="\n")
    return bool(failures)


def unpack(text: str, folder: Path) -> tuple[list[str], set[tuple[str, int]]]:
    """The projects' names, and the lines that must be reported."""
    projects = re.split(r"^== (\w+).*\n", text, flags=re.M)[1:]
    marked = set()
    for name, body in zip(projects[::2], projects[1::2], strict=True):
        files = re.split(r"^-- (\S+) --\n", body, flags=re.M)[1:]
        for path, source in zip(files[::2], files[1::2], strict=True):
            file = folder / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(source)
            lines = enumerate(source.splitlines(), 1)
            marked |= {(f"{name}/{path}", at) for at, line in lines if line.endswith("// reported")}
        (folder / name / "Pulumi.yaml").write_text(f"name: {name}\n")
    return projects[::2], marked


def reported(report: dict) -> set[tuple[str, int]]:
    return {(site["path"], site["line"]) for site in report["manual"]}


def unexpected_reports(report: dict, marked: set[tuple[str, int]]) -> list[str]:
    failures = [f"skipped: {file}" for file in report["skipped"]]
    failures += [f"not reported: {path}:{line}" for path, line in sorted(marked - reported(report))]
    for site in report["manual"]:
        if (site["path"], site["line"]) not in marked:
            failures.append(f"left to a person: {site}")
    return failures


def requests(printed: str) -> dict[str, list[dict]]:
    found: dict[str, list[dict]] = {}
    for line in printed.splitlines():
        if line.startswith("{"):
            request = pruned(json.loads(line))
            found.setdefault(request.pop("program"), []).append(request)
    return found


def in_order(sent: list[dict]) -> list[str]:
    """Resources are registered in any order, and every number travels as a float."""
    floats = json.loads(json.dumps(sent), parse_int=float)
    return sorted(json.dumps(request, sort_keys=True) for request in floats)


def pruned(value):
    """Pulumi sends no property that is null."""
    if isinstance(value, dict):
        return {key: pruned(inner) for key, inner in value.items() if inner is not None}
    return [pruned(item) for item in value] if isinstance(value, list) else value
