"""What is timed, beside what, and to which target. A wrong result is never timed."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import programs
import supplies
from behaviour_judge.sdks import sdk_pair
from examples_lib.system import JudgeError, run
from measuring import Command, Row, alone, cpu, duration, measure, memory, speed, under

AWS = ("6.83.4", "7.48.0")
AZURE_NATIVE = ("2.92.3", "3.28.0")
SPARSE = 0.02
SST = ("anomalyco/sst", "e63c1e74b73ba879a9bd04c163ef0d86db9c8d5a^", ("platform/src/",))
MIT = ("mitodl/ol-infrastructure", "2bf5bca374614e9b61e3da0d058c36ac5c79d277", ("src/",))
RULES = supplies.HERE / "ast-grep"


@dataclass(frozen=True)
class Bench:
    binary: Path
    scratch: Path
    runs: int
    mirrors: Path | None


def sst(bench: Bench) -> list[Row]:
    old, new = (supplies.unpacked(supplies.tarball("aws", version)) for version in AWS)
    ours = _diff_by_sdks(bench, supplies.checkout(bench.mirrors, *SST), old, new)
    return _beside_parsing(bench, ours, "ts", "debugger_statement", at_most=1.5)


def mit(by_plan: bool, bench: Bench) -> list[Row]:
    old, new = (supplies.unzipped(supplies.wheel("aws", version)) for version in AWS)
    ours = _diff_by_sdks(bench, supplies.checkout(bench.mirrors, *MIT), old, new)
    if by_plan:
        plan = bench.scratch / "plan.toml"
        run([bench.binary, "plan", "--from", old, "--to", new, "--output", plan])
        by_sdks = _findings(ours)
        ours = Command([bench.binary, "diff", "--plan", plan], ours.cwd, ours.statuses)
        if _findings(ours) != by_sdks:
            raise JudgeError("the printed plan finds other sites than its SDKs")
    return _beside_parsing(bench, ours, "py", "exec_statement", at_most=1)


def beside_ast_grep(files: int, hit_rate: float, at_least: float, bench: Bench) -> list[Row]:
    tree = supplies.monorepo(files, hit_rate)
    search = _shell(supplies.debian_program("rg", "ripgrep"), "-l0", "ServerGroup", ".")
    scan = _shell(
        supplies.ast_grep(), "scan", "-c", RULES / "sgconfig.yml", "-r", RULES / "wrap.yml"
    )
    pipeline = f"{search} | xargs -0 -r {scan}"
    sites = _expected_sites(tree)
    found = run(["sh", "-c", f"{pipeline} --json=stream"], cwd=tree).stdout.count("\n")
    if found != sites:
        raise JudgeError(f"ast-grep found {found} sites of {sites}")
    peers = [Command(["sh", "-c", pipeline], tree), Command(shlex.split(search), tree)]
    ours, peer, floor = measure([_diff_by_plan(bench, tree, sites), *peers], bench.runs)
    return [
        speed(ours, "ripgrep, then ast-grep", peer, at_least=at_least),
        duration(ours, "ripgrep alone", floor),
        memory(ours, "ripgrep, then ast-grep", peer),
    ]


def beside_tsc(bench: Bench) -> list[Row]:
    old, new = (supplies.tarball("aws", version) for version in AWS)
    folders = supplies.unpacked(old), supplies.unpacked(new)
    modules = supplies.typescript_project(new) / "node_modules"
    project = _write(bench.scratch, programs.AWS_TYPESCRIPT)
    (project / "node_modules").symlink_to(modules)
    compiler = ["node", str(modules / "typescript/bin/tsc"), "--noEmit", "--skipLibCheck"]
    options = ["--strict", "--target", "es2022", "--module", "commonjs"]
    tsc = Command([*compiler, *options, "index.ts"], project, statuses=(2,))
    if "loggings" not in run(tsc.words, cwd=project, statuses=tsc.statuses).stdout:
        raise JudgeError("tsc did not find the break")
    ours, peer = measure([_diff_by_sdks(bench, project, *folders), tsc], bench.runs)
    return [speed(ours, "tsc", peer, at_least=20), under(memory(ours, "tsc", peer), ours, 100)]


def beside_tar(bench: Bench) -> list[Row]:
    old, new = (supplies.tarball("aws", version) for version in AWS)
    return _beside_listing(bench, programs.AWS_TYPESCRIPT, old, new, Path("tar"), "tzf")


def beside_unzip(bench: Bench) -> list[Row]:
    old, new = (supplies.wheel("aws", version) for version in AWS)
    unzip = supplies.debian_program("unzip", "unzip")
    return _beside_listing(bench, programs.AWS_PYTHON, old, new, unzip, "-t")


def whole_plan(bench: Bench) -> list[Row]:
    old, new = (supplies.unpacked(supplies.tarball("azure-native", v)) for v in AZURE_NATIVE)
    plan = Command([bench.binary, "plan", "--from", old, "--to", new], bench.scratch)
    (ours,) = measure([plan], bench.runs)
    time, peak = alone(ours)
    return [time, under(peak, ours, 1000)]


def tenfold_files(files: int, bench: Bench) -> list[Row]:
    trees = [supplies.monorepo(count, SPARSE) for count in (files, files * 10)]
    commands = [_diff_by_plan(bench, tree, _expected_sites(tree)) for tree in trees]
    return _growth(bench, files, commands)


def tenfold(
    make: Callable[[int], tuple[programs.Files, int]], size: int, bench: Bench
) -> list[Row]:
    commands = []
    for count in (size, size * 10):
        files, sites = make(count)
        commands.append(_diff_by_plan(bench, _write(bench.scratch / str(count), files), sites))
    return _growth(bench, size, commands)


WORKLOADS: dict[str, Callable[[Bench], list[Row]]] = {
    "sst": sst,
    "mit": partial(mit, False),
    "mit-plan": partial(mit, True),
    "sparse": partial(beside_ast_grep, 10_000, SPARSE, 2.5),
    "dense": partial(beside_ast_grep, 2_000, 1, 4),
    "aws-folders": beside_tsc,
    "aws-tgz": beside_tar,
    "aws-whl": beside_unzip,
    "azure-plan": whole_plan,
    "10x-files": partial(tenfold_files, 1_000),
    "10x-sites-ts": partial(tenfold, programs.typescript_sites, 500),
    "10x-sites-py": partial(tenfold, programs.python_sites, 500),
    "10x-chain-ts": partial(tenfold, programs.typescript_chain, 100),
    "10x-chain-py": partial(tenfold, programs.python_chain, 100),
}


def _beside_parsing(
    bench: Bench, command: Command, language: str, rare_kind: str, at_most: float
) -> list[Row]:
    """A search for a kind of node that is not there costs ast-grep little more than its parse."""
    words: list[str | Path] = [supplies.ast_grep(), "run", "-l", language, "--kind", rare_kind]
    ours, peer = measure([command, Command(words, command.cwd, statuses=(0, 1))], bench.runs)
    beside = "ast-grep, parsing"
    return [cpu(ours, beside, peer, at_most), under(memory(ours, beside, peer), ours, 150)]


def _beside_listing(
    bench: Bench, files: programs.Files, old: Path, new: Path, lister: Path, option: str
) -> list[Row]:
    project = _write(bench.scratch, files)
    both = " && ".join(_shell(lister, option, archive) for archive in (old, new))
    commands = [_diff_by_sdks(bench, project, old, new), Command(["sh", "-c", both], project)]
    ours, peer = measure(commands, bench.runs)
    return [duration(ours, f"{lister.name} {option} on both", peer, at_most=1.5), alone(ours)[1]]


def _growth(bench: Bench, size: int, commands: list[Command]) -> list[Row]:
    small, large = measure(commands, bench.runs)
    beside = f"{size * 10:,} against {size:,}"
    return [duration(large, beside, small, at_most=10), memory(large, beside, small, at_most=10)]


def _diff_by_plan(bench: Bench, project: Path, sites: int) -> Command:
    """The peer is given its rules, so sdkshift is given its plan."""
    old, new = sdk_pair("python", "wrap")
    plan = bench.scratch / "plan.toml"
    plan.write_text(run([bench.binary, "plan", "--from", old.folder, "--to", new.folder]).stdout)
    command = Command([bench.binary, "diff", "--plan", plan], project)
    edits, manual = _findings(command)
    if (edits, manual) != (sites, 0):
        raise JudgeError(f"expected {sites} edits, got {edits} and {manual} manual sites")
    return command


def _diff_by_sdks(bench: Bench, project: Path, old: Path, new: Path) -> Command:
    command = Command([bench.binary, "diff", "--from", old, "--to", new], project, statuses=(0, 1))
    if not any(_findings(command)):
        raise JudgeError("sdkshift did not find the break")
    return command


def _findings(command: Command) -> tuple[int, int]:
    """How many edits and manual sites the command finds."""
    done = run([*command.words, "--format", "json"], cwd=command.cwd, statuses=(0, 1))
    report = json.loads(done.stdout)
    return len(report["edits"]), len(report["manual"])


def _expected_sites(tree: Path) -> int:
    return int(json.loads((tree / "expected.json").read_text())["sites"])


def _write(folder: Path, files: programs.Files) -> Path:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def _shell(*words: str | Path) -> str:
    return shlex.join(map(str, words))
