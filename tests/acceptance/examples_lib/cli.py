"""The command line."""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import corpus, pairs, report, tool, verdict
from .system import JudgeError

DEFAULT_PAIRS = Path(__file__).resolve().parent.parent / "examples_pairs.toml"


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _write_corpus(options) if options.mode == "corpus" else _judge(options)
    except (JudgeError, OSError) as error:
        print(f"examples: {error}", file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="examples",
        description="Judge a migration tool on the example programs inside Pulumi SDKs.",
        epilog="Exit status: 0 within the limits; 1 wrong, unstable or past one; 2 no verdict.",
    )
    add = parser.add_argument
    add("--tool", default=tool.DEFAULT, metavar="CMD", help="default: %(default)s")
    add("--pairs", type=Path, default=DEFAULT_PAIRS, metavar="FILE", help="the version pairs")
    add("--only", action="append", default=[], metavar="NAME", help="this pair (repeatable)")
    add(
        "--show",
        action="append",
        default=[],
        choices=verdict.VERDICTS + verdict.MARKS,
        help="print the examples with this verdict (repeatable)",
    )
    add("--mechanical", action="store_true", help="limit --show to mechanical examples")
    add("--max-missed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--max-excess", type=int, metavar="N", help="most examples that are noise or needless")
    add("--min-mechanical", type=int, default=0, metavar="N", help="fewest mechanical ones fixed")
    add("--keep", action="store_true", help="keep the migrated programs, and say where")
    add("--json", action="store_true", help="print one JSON object; --show goes to stderr")
    modes = parser.add_subparsers(dest="mode", metavar="[corpus PAIR OUTDIR]")
    writer = modes.add_parser("corpus", help="only write a pair's programs; print OLD and NEW")
    writer.add_argument("pair", metavar="PAIR")
    writer.add_argument("outdir", type=Path, metavar="OUTDIR")
    writer.add_argument("--pairs", type=Path, default=argparse.SUPPRESS, metavar="FILE")
    return parser


def _write_corpus(options: argparse.Namespace) -> int:
    (pair,) = pairs.load(options.pairs, [options.pair])
    programs = corpus.load(pair)
    programs.write(options.outdir)
    print(programs.old.folder, programs.new.folder, sep="\n")
    return 0


def _judge(options: argparse.Namespace) -> int:
    totals: Counter[str] = Counter()
    results = {}
    for pair in pairs.load(options.pairs, options.only):
        programs = corpus.load(pair)
        first, second = _run_twice(options.tool, programs, options.keep)
        outcomes = verdict.judge(programs, first, second)
        _show(options, pair.name, outcomes)
        counts = report.count(programs.extracted, outcomes)
        totals.update(counts)
        results[pair.name] = {
            **report.as_json(counts),
            "tool_seconds": round(first.seconds, 3),
            "examples": {o.example.name: o.labels for o in outcomes if o.labels != ["untouched"]},
        }
        if not options.json:
            print(report.summary(pair.name, counts, first.seconds), flush=True)
    if options.json:
        print(json.dumps({"pairs": results, "totals": report.as_json(totals)}))
    else:
        print(f"totals: {report.score(totals)}")
    failures = list(_failures(options, totals))
    for failure in failures:
        print(f"examples: {failure}", file=sys.stderr)
    return 1 if failures else 0


def _failures(options: argparse.Namespace, totals: Counter[str]) -> Iterator[str]:
    for what, count, limit in (
        ("wrong", totals["wrong"], 0),
        ("unstable", totals["unstable"], 0),
        ("missed", totals["missed"], options.max_missed),
        ("noise or needless", totals["noise"] + totals["needless"], options.max_excess),
    ):
        if limit is not None and count > limit:
            yield f"{count} {what}; at most {limit} may be"
    if totals["mechanical_fixed"] < options.min_mechanical:
        yield f"{totals['mechanical_fixed']} mechanical fixed; {options.min_mechanical} must be"


def _run_twice(template: str, programs: corpus.Corpus, keep: bool) -> tuple[tool.Run, tool.Run]:
    folder = Path(tempfile.mkdtemp(prefix="sdkshift-examples-")).resolve()
    try:
        programs.write(folder)
        first = tool.apply(template, folder, programs.old.folder, programs.new.folder)
        second = tool.apply(template, folder, programs.old.folder, programs.new.folder)
        return first, second
    finally:
        if keep:
            print(f"kept {folder}", file=sys.stderr)
        else:
            shutil.rmtree(folder, ignore_errors=True)


def _show(options: argparse.Namespace, pair: str, outcomes: list[verdict.Outcome]) -> None:
    stream = sys.stderr if options.json else sys.stdout
    for outcome in outcomes:
        wanted = any(label in options.show for label in outcome.labels)
        if wanted and (outcome.example.mechanical or not options.mechanical):
            print(*report.details(pair, outcome), sep="\n", file=stream)
