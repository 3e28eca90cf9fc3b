"""The command line, and the order in which things happen."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from judging import JudgeError
from judging.cases import Tree, add_options, select

from . import report
from .cases import TIERS, Case, load_cases
from .observe import Observation, Program, observe
from .soundness import invalidity, unsoundness
from .tool import run_tool
from .verdict import References, decide

_DEFAULT_CASES = Path(__file__).resolve().parent.parent / "upgrade_cases"


def main() -> int:
    options = _parser().parse_args()
    work = Path(tempfile.mkdtemp(prefix="sdkshift-judge-")).resolve()
    try:
        cases = select(load_cases(options.cases or [_DEFAULT_CASES]), options)
        (work / "runs").mkdir()
        passed = (_check if options.check_cases else _judge)(cases, options, work)
    except (JudgeError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    finally:
        if options.keep and (work / "projects").exists():
            shutil.rmtree(work / "runs", ignore_errors=True)
            print(f"The migrated projects are in {work / 'projects'}", file=sys.stderr)
        else:
            shutil.rmtree(work, ignore_errors=True)
    return 0 if passed else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="upgrades", description="Score a migration tool on real SDK upgrades."
    )
    add = parser.add_argument
    tool = os.environ.get("SDKSHIFT") or "sdkshift"
    add("--tool", default=tool, metavar="BINARY", help="default: $SDKSHIFT, else sdkshift")
    add_options(parser, TIERS)
    add("--check-cases", action="store_true", help="prove the cases; run no tool")
    return parser


def _check(cases: list[Case], options: argparse.Namespace, work: Path) -> bool:
    seen = _observe(cases, [case.files for case in cases], work)
    found = {case.name: unsoundness(case, known) for case, _, known in seen}
    print(report.soundness(found, as_json=options.json))
    return not any(found.values())


def _judge(cases: list[Case], options: argparse.Namespace, work: Path) -> bool:
    attempts = run_tool(options.tool, cases, work / "projects")
    seen = _observe(cases, [attempts[case.name].files for case in cases], work)
    if invalid := [f"{c.name}: {why}" for c, _, known in seen for why in invalidity(c, known)]:
        raise JudgeError("\n  ".join(["invalid cases:", *invalid]))
    outcomes = [decide(case, attempts[case.name], result, known) for case, result, known in seen]
    print((report.as_json if options.json else report.as_text)(outcomes))
    return all(outcome.passed for outcome in outcomes)


def _observe(
    cases: list[Case], results: list[Tree], work: Path
) -> list[tuple[Case, Observation, References]]:
    programs = []
    for case, result in zip(cases, results, strict=True):
        programs.append(Program(case, case.files, "old"))
        trees = (case.files, case.solution or case.files, result)
        programs += [Program(case, tree, "new") for tree in trees]
    seen = observe(programs, work / "runs")

    rows = []
    for index, case in enumerate(cases):
        original, unedited, solution, migrated = seen[4 * index : 4 * index + 4]
        known = References(original, unedited, solution if case.solution else None)
        rows.append((case, migrated, known))
    return rows
