"""Timing commands, and setting the figures against targets."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from examples_lib.system import run
from supplies import debian_program


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    cwd: Path
    statuses: tuple[int, ...] = (0,)


class Cost(NamedTuple):
    milliseconds: float
    cpu_milliseconds: float
    megabytes: float


class Row(NamedTuple):
    measure: str
    ours: str
    beside: str
    theirs: str
    ratio: str
    target: str
    verdict: str


def measure(commands: list[Command], runs: int) -> list[Cost]:
    """The commands take turns, so that a drift in the machine's speed hits them all."""
    peaks = [_peak_megabytes(command) for command in commands]  # Also warms the page cache.
    rounds = [[_milliseconds(command) for command in commands] for _ in range(runs)]
    costs = []
    for times, peak in zip(zip(*rounds, strict=True), peaks, strict=True):
        wall, cpu = map(statistics.median, zip(*times, strict=True))
        costs.append(Cost(wall, cpu, peak))
    return costs


def speed(ours: Cost, beside: str, theirs: Cost, at_least: float) -> Row:
    ratio = theirs.milliseconds / ours.milliseconds
    times = _ms(ours), beside, _ms(theirs)
    return Row("speed", *times, f"{ratio:.2f}x", f">= {at_least:g}x", _verdict(ratio >= at_least))


def duration(ours: Cost, beside: str, theirs: Cost, at_most: float | None = None) -> Row:
    ratio = ours.milliseconds / theirs.milliseconds
    return Row("time", _ms(ours), beside, _ms(theirs), f"{ratio:.2f}x", *_ceiling(ratio, at_most))


def cpu(ours: Cost, beside: str, theirs: Cost, at_most: float) -> Row:
    ratio = ours.cpu_milliseconds / theirs.cpu_milliseconds
    own, other = (f"{cost.cpu_milliseconds:.0f} ms" for cost in (ours, theirs))
    return Row("CPU", own, beside, other, f"{ratio:.2f}x", *_ceiling(ratio, at_most))


def memory(ours: Cost, beside: str, theirs: Cost, at_most: float | None = None) -> Row:
    ratio = ours.megabytes / theirs.megabytes
    return Row("memory", _mb(ours), beside, _mb(theirs), f"{ratio:.2f}x", *_ceiling(ratio, at_most))


def under(row: Row, ours: Cost, megabytes: int) -> Row:
    """The row, with a limit on our own memory as its target."""
    return row._replace(target=f"< {megabytes} MB", verdict=_verdict(ours.megabytes < megabytes))


def alone(ours: Cost) -> tuple[Row, Row]:
    """The time and the memory of work that has no peer."""
    return Row("time", _ms(ours), *[""] * 5), Row("memory", _mb(ours), *[""] * 5)


def _peak_megabytes(command: Command) -> float:
    # A child's peak starts at its parent's size, so the parent has to be smaller than Python.
    words = [debian_program("time", "time"), "--format", "%M", *command.words]
    done = run(words, cwd=command.cwd, statuses=command.statuses)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def _milliseconds(command: Command) -> tuple[float, float]:
    """Wall time and CPU time."""
    null = subprocess.DEVNULL
    start = time.perf_counter()
    child = subprocess.Popen(command.words, cwd=command.cwd, stdin=null, stdout=null, stderr=null)
    _, child.returncode, used = os.wait4(child.pid, 0)
    return (time.perf_counter() - start) * 1000, (used.ru_utime + used.ru_stime) * 1000


def _ceiling(ratio: float, at_most: float | None) -> tuple[str, str]:
    return ("", "") if at_most is None else (f"<= {at_most:g}x", _verdict(ratio <= at_most))


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def _ms(cost: Cost) -> str:
    return f"{cost.milliseconds:.1f} ms"


def _mb(cost: Cost) -> str:
    return f"{cost.megabytes:.1f} MB"
