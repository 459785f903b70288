"""Prints the benchmark's tables. Usage: report.py PROGRAM WORK_FOLDER [SECTION...]"""

import json
import os
import shutil
import sys
from pathlib import Path

import floors
from atlas import Atlas
from inputs import Inputs, read_counts
from release import FIRST_RELEASE, built
from timing import (
    Argument,
    Layout,
    Timing,
    busy_cores,
    run,
    time_in_turns,
    time_once,
    time_scrublet,
    time_untwin,
    time_warm,
)

SHARED = Path(__file__).resolve().parents[3] / "shared"
DECON: list[Argument] = ["--method", "doubletdecon", "--no-report"]


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*fields: str) -> None:
    print("|", " | ".join(fields), "|", flush=True)


def cost(timing: Timing) -> tuple[str, str]:
    return f"{timing.seconds:.2f} s", f"{timing.megabytes:,.0f} MB"


def gain(one: Timing, several: Timing) -> tuple[str, str]:
    """The time, and the speed-up with and without the start of the processes."""
    whole, own = one.seconds / several.seconds, one.own_seconds / several.own_seconds
    return f"{several.seconds:.1f} s", f"{whole:.2f} ({own:.2f})"


def given_clusters(matrix: Path) -> list[Argument]:
    return [matrix, "--clusters", matrix.with_suffix(".truth.tsv")]


class Benchmark:
    def __init__(self, program: Path, work: Path) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self.program = program
        self.work = work
        self.inputs = Inputs(program, work)

    def time(self, *arguments: Argument, runs: int = 5) -> Timing:
        return time_untwin(self.program, arguments, self.work, runs, [Layout()])[0]

    def peer(self) -> None:
        header("Capture", "untwin", "Memory", "Scrublet", "Memory", "Times as fast")
        captures = {"Deep": self.inputs.deep(), "`pbmc_1A`": SHARED / "data/pbmc_1A/counts.h5"}
        captures["`pbmc_singlets`"] = SHARED / "data/pbmc_singlets/counts.h5"
        for name, matrix in captures.items():
            if matrix.exists():
                ours, theirs = self.time("call", matrix), time_scrublet(matrix, self.work)
                row(name, *cost(ours), *cost(theirs), f"{theirs.seconds / ours.seconds:.0f}")

    def packages(self) -> None:
        header("Deep capture", "Time", "Memory added")
        deep = self.inputs.deep()
        row("The program, with reading and writing", *cost(self.time("call", deep)))
        python: list[Argument] = ["python3", Path(__file__).with_name("warm.py"), deep]
        row("`untwin.call` in Python", *cost(time_warm([*python, 5, "untwin"])))
        r: list[Argument] = ["Rscript", Path(__file__).with_name("warm.R"), deep]
        row("`untwin::call_doublets` in R, on a Seurat object", *cost(time_warm([*r, 5])))
        row("`scanpy.pp.scrublet`", *cost(time_warm([*python, 1, "scrublet"])))

    def beside_first_release(self, works: dict[str, tuple[list[Argument], int]]) -> None:
        """Each work has its arguments and its number of runs."""
        header("Work", "Now", "Memory", FIRST_RELEASE, "Memory", "Ratio of times", "Ratio of memory")
        programs = [self.program, built(FIRST_RELEASE, self.work)]
        for name, (arguments, runs) in works.items():
            now, then = time_in_turns([(program, arguments) for program in programs], self.work, runs)
            ratios = now.seconds / then.seconds, now.megabytes / then.megabytes
            row(name, *cost(now), *cost(then), *(f"{ratio:.2f}" for ratio in ratios))

    def release(self) -> None:
        sizes = ((3_000, 15), (10_000, 15), (100_000, 9))
        self.beside_first_release(
            {f"{cells:,} deep cells": (["call", self.inputs.deep(cells)], runs) for cells, runs in sizes}
        )

    def cohort(self) -> None:
        self.beside_first_release({"A cohort of 100 deep captures": (["cohort", self.inputs.cohort(100)], 3)})

    def extremes(self) -> None:
        inputs = self.inputs
        self.beside_first_release(
            {
                "40 distinct types": (["call", inputs.distinct(40)], 3),
                "`clusters` with 100 types": (["clusters", *given_clusters(inputs.deep(types=100))], 15),
                "150,000 features, 200 clusters": (["clusters", *given_clusters(inputs.wide())], 3),
                "Fifty captures of 100 cells": (["call", *inputs.small_captures(50, 100)], 3),
            }
        )

    def busy(self) -> None:
        header("Default call", "Idle cores", "Busy cores", "Ratio")
        for cells in (500, 3_000, 10_000):
            matrix = self.inputs.deep(cells)
            idle = self.time("call", matrix, runs=9).seconds
            with busy_cores():
                busy = self.time("call", matrix, runs=9).seconds
            row(f"{cells:,} deep cells", f"{idle:.2f} s", f"{busy:.2f} s", f"{busy / idle:.2f}")

    def million(self) -> None:
        header("Cells", "Default call", "Memory")
        row("1,000,000", *cost(time_once(self.program, ["call", self.inputs.deep(1_000_000)], self.work, Layout())))

    def evidence(self) -> None:
        header("Deep capture with", "Time", "Memory", "Ratio of times")
        pooled = self.inputs.deep_with("donors", 8)
        calls: dict[str, list[Argument]] = {
            "Genes alone": [self.inputs.deep()],
            "8 donors": [pooled, "--donors", pooled.with_suffix(".truth.tsv")],
            "8 tags": [self.inputs.deep_with("tags", 8)],
            "140 antibodies": [self.inputs.deep_with("antibodies", 140)],
            "150,000 peaks": [self.inputs.deep_with("peaks", 150_000)],
        }
        timings = time_in_turns([(self.program, ["call", *call]) for call in calls.values()], self.work, 5)
        for name, timing in zip(calls, timings, strict=True):
            row(name, *cost(timing), f"{timing.seconds / timings[0].seconds:.2f}")

    def stages(self) -> None:
        deep = self.inputs.deep()
        counts = read_counts(deep)[0]
        # On more threads the stages overlap.
        stages = self.time("call", deep, "--threads", 1).stages
        sample = json.loads((self.work / "out/summary.json").read_text())["samples"][0]
        (cells, genes), clusters = counts.shape, sample["clusters"]
        references = len(sample["doubletdecon"]["references"])
        memory, arithmetic = floors.bytes_per_second(), floors.operations_per_second()
        print(f"\nOne core reads {memory / 1e9:.0f} GB/s and multiplies at {arithmetic / 1e9:.0f} GFLOP/s.")
        one_pass = 4 * counts.nnz / memory
        pairs = 20 * 100 * references * (references - 1) / 2
        bounds = {
            "reading": (floors.inflate_seconds(deep, "matrix/data", "matrix/indices"), "Inflating"),
            "embedding, clustering": (
                1.5 * one_pass + 40 * 5000 * cells / arithmetic,
                "1.5 passes; distances to landmarks",
            ),
            "cluster totals": (one_pass, "A pass over the counts"),
            "findDoubletClusters": (32 * genes * clusters**2 / memory, "Reading each two clusters' moments"),
            "scoring": (8 * one_pass, "A pass over the counts in each of eight rounds"),
            "marker expression": (one_pass, "A pass over the counts"),
            "synthetic doublets": (
                16 * pairs * sample["marker_genes"] / 2 / memory,
                "Reading both parents of each pair",
            ),
        }
        stages["embedding, clustering"] = stages.pop("embedding") + stages.pop("clustering")
        stages["report"] += stages.pop("map") + stages.pop("cells for the report")
        header("Stage", "Seconds", "Floor", "The floor's work")
        for name, (floor, work) in bounds.items():
            row(name, f"{stages.pop(name):.3f}", f"{floor:.3f}", work)
        row("map, cells for the report, report and tables", f"{stages.pop('report'):.3f}", "", "")
        row(", ".join(stages), f"{sum(stages.values()):.3f}", "", "")

    def methods(self) -> None:
        header("Work", "Time", "Memory")
        deep = given_clusters(self.inputs.deep())
        row("Deep, clusters given: DoubletDecon, 20 replicates", *cost(self.time("call", *deep, *DECON)))
        row("Deep: `clusters`", *cost(self.time("clusters", *deep)))
        text = SHARED / "reference/doubletdecon/inputs/pbmc_1A"
        if text.exists():
            timing = self.time(
                "call", text / "expression.txt.gz", "--clusters", text / "groups.txt", "--rho", 1, *DECON
            )
            row("`pbmc_1A`'s markers as gzipped text, `--rho 1`: DoubletDecon, 20 replicates", *cost(timing))
        full = self.inputs.text()
        timing = self.time("call", *given_clusters(self.inputs.shallow()), *DECON, "--rho", 9, "--full", full)
        rescue = Timing(timing.stages["rescue and consensus"], timing.megabytes)
        size = f"{full.stat().st_size / 1e6:.0f} MB"
        row(f"The rescue stage with `--full`: {size} of text, 22,000 × 12,000, 20 replicates", *cost(rescue))

    def formats(self) -> None:
        header("Deep capture as", "Reading", "libdeflate, one thread", "Ratio")
        inputs = self.inputs
        clusters = inputs.deep().with_suffix(".truth.tsv")
        formats: dict[str, tuple[Path, list[str]]] = {
            "`.h5`": (inputs.deep(), ["matrix/data", "matrix/indices"]),
            "gzipped `.h5ad`, CSR": (inputs.h5ad("csr"), ["X/data", "X/indices"]),
            "gzipped `.h5ad`, CSC": (inputs.h5ad("csc"), ["X/data", "X/indices"]),
            "`.mtx.gz`": (inputs.matrix_market() / "matrix.mtx.gz", []),
            "loom": (inputs.loom(), ["matrix"]),
        }
        for name, (path, datasets) in formats.items():
            floor = floors.inflate_seconds(path, *datasets)
            reading = self.time("clusters", path, "--clusters", clusters, runs=9).stages["reading"]
            row(name, f"{reading:.2f} s", f"{floor:.2f} s", f"{reading / floor:.2f}")

    def scale(self) -> None:
        header("100,000 cells", "One thread", "Two threads", "Speed-up", "Two ranks of one thread", "Speed-up")
        large = self.inputs.deep(100_000)
        works: dict[str, list[Argument]] = {
            "Default call": [large],
            "DoubletDecon, clusters given, rescue on all genes": [
                *given_clusters(large),
                *DECON,
                "--rescue-genes",
                "all",
            ],
        }
        layouts = [Layout(1, 1), Layout(1, 2), Layout(2, 1)]
        for name, arguments in works.items():
            one, threads, ranks = time_untwin(self.program, ["call", *arguments], self.work, 11, layouts)
            row(name, f"{one.seconds:.1f} s", *gain(one, threads), *gain(one, ranks))

    def atlas(self) -> None:
        atlas = Atlas(self.inputs)
        captures = int(os.environ.get("ATLAS_CAPTURES", 200))

        def timed(path: Path, ranks: int = 1, threads: int = 1) -> Timing:
            return time_once(self.program, ["call", path, "--samples", "capture"], self.work, Layout(ranks, threads))

        # The machine's speed drifts, so the runs that are compared most closely follow each other.
        kinds = [(kind, shuffled) for shuffled in (False, True) for kind in ("h5ad", "zarr")]
        files = {kind: atlas.file(captures, *kind) for kind in kinds}
        whole, tenth = files[kinds[0]], atlas.file(captures // 10, *kinds[0])
        sheet, output = atlas.sheet(captures), self.work / "separate"
        shutil.rmtree(output, ignore_errors=True)
        timings = {kind: timed(files[kind]) for kind in reversed(kinds[1:])}
        separate = run([self.program, "cohort", sheet, "-o", output, "--threads", 1, "--quiet"])
        one = timings[kinds[0]] = timed(whole)
        others = {
            "One thread": one,
            "Two ranks of one thread": timed(whole, ranks=2),
            "Two threads": timed(whole, threads=2),
            "A tenth of the captures": timed(tenth),
        }
        header(f"{captures} captures of 5,000 cells, one thread", "Time", "Memory", "Against separate files")
        row("Separate files, by `cohort`", f"{separate:.2f} s", "", "")
        for kind, shuffled in kinds:
            timing, order = timings[kind, shuffled], "shuffled" if shuffled else "in order"
            row(f"`.{kind}`, {order}", *cost(timing), f"{timing.seconds / separate:.2f}")
        header("`.h5ad`, in order", "Time", "Memory", "Times as fast as one thread")
        for name, timing in others.items():
            row(name, *cost(timing), f"{one.seconds / timing.seconds:.2f}")


def main() -> None:
    benchmark = Benchmark(Path(sys.argv[1]), Path(sys.argv[2]))
    names = "peer packages release cohort extremes busy evidence stages methods formats scale million atlas"
    sections = {name: getattr(benchmark, name) for name in names.split()}
    for name in sys.argv[3:] or sections:
        if name not in sections:
            sys.exit(f"'{name}' is not a section; choose from {', '.join(sections)}")
        sections[name]()


if __name__ == "__main__":
    main()
