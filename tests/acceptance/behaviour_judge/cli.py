"""The command line, and the order in which things happen."""

import argparse
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from judging import JudgeError
from judging.cases import add_options, select

from . import report
from .cases import TIERS, Case, load_cases
from .observe import Program, observe
from .sdks import Sdk, sdk_pair
from .tool import Attempt, run_tool
from .verdict import Outcome, decide, faults, invalidity

_BINARY = os.path.abspath(os.environ["SDKSHIFT"]) if os.environ.get("SDKSHIFT") else "sdkshift"
_DEFAULT_TOOL = shlex.quote(_BINARY) + " apply {dir} --from {old} --to {new} --format json"
_DEFAULT_CASES = Path(__file__).resolve().parent.parent / "cases"


def main() -> int:
    options = _parser().parse_args()
    work = Path(tempfile.mkdtemp(prefix="sdkshift-judge-")).resolve()
    try:
        cases = select(load_cases(options.cases or [_DEFAULT_CASES]), options)
        outcomes, problems = _judge(cases, options.tool, work)
    except JudgeError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    finally:
        if options.keep:
            print(f"The migrated projects are in {work / 'projects'}", file=sys.stderr)
        else:
            shutil.rmtree(work, ignore_errors=True)
    print((report.as_json if options.json else report.as_table)(outcomes, problems))
    clean = all(outcome.passed and not outcome.false_alarm for outcome in outcomes)
    return 0 if clean and not problems else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="behaviour", description="Score a migration tool by how its results behave."
    )
    add = parser.add_argument
    add("--tool", type=command, default=_DEFAULT_TOOL, help="default: %(default)s")
    add_options(parser, TIERS)
    return parser


def command(template: str) -> list[str]:
    if words := shlex.split(template):
        return words
    raise ValueError("empty command")


def _judge(cases: list[Case], template: list[str], work: Path) -> tuple[list[Outcome], list[str]]:
    old: dict[str, Sdk] = {}
    new: dict[str, Sdk] = {}
    attempts: dict[str, Attempt] = {}
    problems: list[str] = []
    for kind in sorted({(case.language, case.direction) for case in cases}):
        group = [case for case in cases if (case.language, case.direction) == kind]
        sdks = sdk_pair(*kind)
        for case in group:
            old[case.name], new[case.name] = sdks
        tried, breaches = run_tool(template, group, *sdks, work / "projects")
        attempts |= tried
        problems += breaches

    programs = [Program(case, case.reference, old[case.name]) for case in cases]
    programs += [Program(case, attempts[case.name].files, new[case.name]) for case in cases]
    seen = observe(programs, work / "runs")
    rows = list(zip(cases, seen[: len(cases)], seen[len(cases) :], strict=True))
    if invalid := [
        f"{c.name}: {why}" for c, reference, _ in rows for why in invalidity(c, reference)
    ]:
        raise JudgeError("\n  ".join(["not valid under the old SDK:", *invalid]))

    # Only an edited program that is still broken has to be compared with doing nothing.
    suspects = [
        case
        for case, reference, result in rows
        if attempts[case.name].files != case.files and faults(case, reference, result)
    ]
    unedited = observe([Program(c, c.files, new[c.name]) for c in suspects], work / "baselines")
    baselines = dict(zip((case.name for case in suspects), unedited, strict=True))
    outcomes = [
        decide(case, attempts[case.name], reference, result, baselines.get(case.name, result))
        for case, reference, result in rows
    ]
    return outcomes, problems
