"""The command line."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from . import commits, report, stage, tool, verdict
from .system import JudgeError

DEFAULT_COMMITS = Path(__file__).resolve().parent.parent / "commits.toml"


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _judge(options)
    except (JudgeError, OSError) as error:
        print(f"replay: {error}", file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="replay",
        description="Judge a migration tool on real upgrade commits of public repositories.",
        epilog="Exit status: 0 every commit passes; 1 some commit does not; 2 no verdict.",
    )
    add = parser.add_argument
    built = os.environ.get("SDKSHIFT", "sdkshift")
    add("--tool", default=built, metavar="BINARY", help="default: $SDKSHIFT, or sdkshift")
    add("--commits", type=Path, default=DEFAULT_COMMITS, metavar="FILE", help="commits and labels")
    add("--mirrors", type=Path, metavar="DIR", help="clones to use, as DIR/OWNER+NAME/repo")
    add("--only", action="append", default=[], metavar="GLOB", help="these commits (repeatable)")
    add("--json", action="store_true", help="print one JSON object; --show goes to stderr")
    add("--keep", action="store_true", help="keep the migrated repositories, and say where")
    add("--show", action="store_true", help="list every site that is not fixed, and every fault")
    return parser


def _judge(options: argparse.Namespace) -> int:
    binary = shutil.which(options.tool)
    if binary is None:
        raise JudgeError(f"--tool: {options.tool} is not an executable file")
    chosen = commits.load(options.commits, options.only)
    mirrors = options.mirrors and options.mirrors.resolve()
    stream = sys.stderr if options.json else sys.stdout
    outcomes = []
    for commit in chosen:
        outcome = _replay(commit, Path(binary).absolute(), mirrors, options.keep)
        outcomes.append(outcome)
        if options.show or not options.json:
            print(report.summary(outcome), file=stream, flush=True)
        for line in report.details(outcome) if options.show else ():
            print(f"    {line[:240]}", file=stream, flush=True)
    if options.json:
        results = {outcome.commit.name: report.as_json(outcome) for outcome in outcomes}
        print(json.dumps({"commits": results, "totals": report.count(outcomes)}))
    else:
        print(report.totals(outcomes))
    return 0 if all(outcome.passed for outcome in outcomes) else 1


def _replay(
    commit: commits.Commit, binary: Path, mirrors: Path | None, keep: bool
) -> verdict.Outcome:
    scratch = Path(tempfile.mkdtemp(prefix=f"sdkshift-replay-{commit.name}-")).resolve()
    try:
        staged = stage.prepare(commit, mirrors, scratch)
        run = tool.apply(binary, staged)
        outcome = verdict.judge(commit, staged, run)
        run.files.clear()  # only the verdicts are needed from here on
        return outcome
    except JudgeError as error:
        raise JudgeError(f"{commit.name}: {error}") from None
    finally:
        if keep:
            print(f"kept {scratch}", file=sys.stderr)
        else:
            shutil.rmtree(scratch, ignore_errors=True)
