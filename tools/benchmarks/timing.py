"""Runs whole processes against the clock."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

Argument = str | int | Path


@dataclass
class Timing:
    seconds: float
    megabytes: float
    stages: dict[str, float] = field(default_factory=dict)
    # As the program counts them, without the start of its processes and of MPI.
    own_seconds: float = 0


def run(command: Sequence[Argument]) -> float:
    """Returns the wall time; a failure raises."""
    start = time.perf_counter()
    subprocess.run([str(part) for part in command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


@dataclass(frozen=True)
class Layout:
    ranks: int = 1
    # Of each rank; by default all that it may use.
    threads: int | None = None


def time_once(program: Path, arguments: Sequence[Argument], work: Path, layout: Layout) -> Timing:
    """The memory is the largest rank's."""
    launcher: list[Argument] = ["mpirun", "--oversubscribe", "-n", layout.ranks] if layout.ranks > 1 else []
    threads: list[Argument] = ["--threads", layout.threads] if layout.threads else []
    output = work / "out"
    seconds = run([*launcher, program, *arguments, *threads, "-o", output, "--force", "--quiet"])
    # A cohort has a summary for each capture.
    files = output.glob("*/summary.json" if arguments[0] == "cohort" else "summary.json")
    summaries = [json.loads(file.read_text()) for file in files]
    peak = max(rank["peak_memory_bytes"] for summary in summaries for rank in summary["ranks"])
    return Timing(seconds, peak / 1e6, summaries[0]["stage_seconds"], max(part["seconds"] for part in summaries))


def typical(timings: Sequence[Timing]) -> Timing:
    return Timing(
        statistics.median(timing.seconds for timing in timings),
        max(timing.megabytes for timing in timings),
        {name: statistics.median(timing.stages[name] for timing in timings) for name in timings[0].stages},
        statistics.median(timing.own_seconds for timing in timings),
    )


def touch_memory(megabytes: float) -> None:
    """A virtual machine's host takes idle pages back. Without this, the run before decides much of the time."""
    np.ones(int(megabytes * 1e6), np.uint8)


def time_untwin(
    program: Path, arguments: Sequence[Argument], work: Path, runs: int, layouts: Sequence[Layout]
) -> list[Timing]:
    """Medians of `runs` runs after one that warms the caches. The layouts take turns, so that a machine whose speed
    drifts treats them alike, and each then finds its memory just used."""
    needed = max(layout.ranks * time_once(program, arguments, work, layout).megabytes for layout in layouts)
    timings: dict[Layout, list[Timing]] = {layout: [] for layout in layouts}
    for layout in [*layouts] * runs:
        if len(layouts) > 1:
            touch_memory(needed)
        timings[layout].append(time_once(program, arguments, work, layout))
    return [typical(of_layout) for of_layout in timings.values()]


def time_in_turns(commands: Sequence[tuple[Path, Sequence[Argument]]], work: Path, runs: int) -> list[Timing]:
    """Medians for each program with its arguments, after a run of each that warms the caches."""
    timings: list[list[Timing]] = [[] for _ in commands]
    for _ in range(runs + 1):
        for (program, arguments), so_far in zip(commands, timings, strict=True):
            # One version need not replace another's results.
            shutil.rmtree(work / "out", ignore_errors=True)
            touch_memory(so_far[0].megabytes if so_far else 0)
            so_far.append(time_once(program, arguments, work, Layout()))
    return [typical(of_command[1:]) for of_command in timings]


@contextmanager
def busy_cores() -> Iterator[None]:
    """Keeps another process busy on each core."""
    loop = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(["taskset", "-c", str(core), *loop]) for core in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def time_warm(command: Sequence[Argument]) -> Timing:
    """Of a script such as warm.py, which times calls within its own process."""
    output = subprocess.run([str(part) for part in command], check=True, stdout=subprocess.PIPE).stdout
    measured = json.loads(output.splitlines()[-1])
    return Timing(statistics.median(measured["seconds"]), measured["added_bytes"] / 1e6)


SCRUBLET = """
import resource, sys, warnings
warnings.simplefilter("ignore")
import scanpy
cells = scanpy.read_10x_h5(sys.argv[1])
cells.var_names_make_unique()
scanpy.pp.scrublet(cells)
cells.obs.to_csv(sys.argv[2] + "/scrublet.csv")
open(sys.argv[2] + "/scrublet.peak", "w").write(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
"""


def time_scrublet(matrix: Path, work: Path) -> Timing:
    seconds = run(["python3", "-c", SCRUBLET, matrix, work])
    return Timing(seconds, int((work / "scrublet.peak").read_text()) * 1024 / 1e6)
