"""The benchmark's inputs. Each is made once, and kept in the work folder."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import scipy.io
import scipy.sparse
from timing import Argument, run

DEEP: list[Argument] = ["--genes", 32738, "--depth", 8000]


def made(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        unfinished = path.with_name("unfinished-" + path.name)
        write(unfinished)
        unfinished.rename(path)
    return path


def read_counts(path: Path) -> tuple[Any, list[str], list[str]]:
    """Cells by genes, the barcodes and the genes."""
    with h5py.File(path) as file:
        group = file["matrix"]
        parts = (group["data"][:], group["indices"][:], group["indptr"][:])
        counts = scipy.sparse.csr_matrix(parts, tuple(group["shape"][:][::-1]))
        return counts, list(group["barcodes"].asstr()[:]), list(group["features/name"].asstr()[:])


def write_counts(path: Path, counts: Any, barcodes: list[str]) -> None:
    """Cells by genes, in Cell Ranger's layout."""
    genes = np.array([f"gene{at}" for at in range(counts.shape[1])], "S")
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix")
        for part in ("data", "indices"):
            group.create_dataset(
                part, data=getattr(counts, part).astype("i4"), chunks=True, compression=4, shuffle=True
            )
        group["indptr"], group["shape"] = counts.indptr.astype("i8"), np.array(counts.shape[::-1], "i4")
        group["barcodes"] = np.array(barcodes, "S")
        group["features/id"] = group["features/name"] = genes
        group["features/feature_type"] = np.full(len(genes), b"Gene Expression")


def write_labels(path: Path, column: str, barcodes: list[str], labels: Any) -> None:
    rows = zip(["barcode", *barcodes], [column, *labels], strict=True)
    path.write_text("".join(f"{barcode}\t{label}\n" for barcode, label in rows))


class Inputs:
    def __init__(self, program: Path, work: Path) -> None:
        self.program = program
        self.work = work

    def simulated(self, name: str, *options: Argument, seed: int = 77) -> Path:
        path = self.work / f"{name}.h5"
        if not (path.exists() and path.with_suffix(".truth.tsv").exists()):
            run([self.program, "simulate", "-o", path, "--seed", seed, "--force", "--quiet", *options])
        return path

    def deep(self, cells: int = 10_000, types: int = 10) -> Path:
        return self.simulated(f"deep-{cells}-{types}", "--cells", cells, "--types", types, *DEEP)

    def deep_with(self, kind: str, count: int) -> Path:
        return self.simulated(f"deep-{kind}", "--cells", 10_000, *DEEP, f"--{kind}", count)

    def shallow(self) -> Path:
        return self.simulated("shallow", "--cells", 12000, "--genes", 22000, "--depth", 1500, "--types", 8)

    def distinct(self, types: int) -> Path:
        """10,000 deep cells of unrelated types. Those of `simulate` have relatives, with which many would be merged."""

        def write(path: Path) -> None:
            rng = np.random.default_rng(77)
            genes, each, blocks = 32738, 10_000 // types, []
            common = rng.lognormal(0, 2, genes)
            for own in rng.permutation(np.argsort(-common)[200 : 200 + 100 * types]).reshape(types, 100):
                levels = common * rng.lognormal(0, 0.2, genes)
                levels[own] *= rng.lognormal(2.5, 0.5, len(own))
                rows = np.repeat(np.arange(each), rng.lognormal(np.log(8000), 0.3, each).astype(int))
                molecules = rng.choice(genes, len(rows), p=levels / levels.sum())
                blocks.append(scipy.sparse.csr_matrix((np.ones(len(rows)), (rows, molecules)), (each, genes)))
            write_counts(path, scipy.sparse.vstack(blocks, "csr"), [f"cell{at}" for at in range(each * types)])

        return made(self.work / f"distinct-{types}.h5", write)

    def wide(self) -> Path:
        return self.simulated("wide", "--cells", 10_000, "--genes", 150_000, "--types", 200)

    def small_captures(self, captures: int, cells: int) -> list[Argument]:
        """The arguments for one matrix that has them all."""
        matrix = self.deep(captures * cells)
        barcodes, table = read_counts(matrix)[1], self.work / "small-captures.tsv"
        write_labels(table, "sample", barcodes, [f"s{at % captures}" for at in range(len(barcodes))])
        return [matrix, "--samples", table]

    def cohort(self, captures: int) -> Path:
        """A sheet of deep captures with 3,000 to 10,000 cells."""
        matrices = [self.deep(cells) for cells in (3_000, 5_000, 10_000)]
        sheet = self.work / "cohort.tsv"
        sheet.write_text("sample\tpath\n" + "".join(f"c{at}\t{matrices[at % 3].name}\n" for at in range(captures)))
        return sheet

    def text(self) -> Path:
        def write(path: Path) -> None:
            counts, barcodes, genes = read_counts(self.shallow())
            by_gene = counts.T.tocsr()
            with path.open("w") as file:
                print("gene", *barcodes, sep="\t", file=file)
                for row, gene in enumerate(genes):
                    fields = ["0"] * len(barcodes)
                    for cell, count in zip(by_gene[row].indices.tolist(), by_gene[row].data.tolist(), strict=True):
                        fields[cell] = str(count)
                    print(gene, "\t".join(fields), sep="\t", file=file)

        return made(self.work / "shallow.txt", write)

    def h5ad(self, layout: str) -> Path:
        def write(path: Path) -> None:
            counts, barcodes, genes = read_counts(self.deep())
            cells = anndata.AnnData(counts.astype(np.float32).asformat(layout))
            cells.obs_names, cells.var_names = barcodes, genes
            cells.write_h5ad(path, compression="gzip")

        return made(self.work / f"deep-{layout}.h5ad", write)

    def matrix_market(self) -> Path:
        def write(folder: Path) -> None:
            counts, barcodes, genes = read_counts(self.deep())
            folder.mkdir(exist_ok=True)
            (folder / "barcodes.tsv").write_text("\n".join(barcodes) + "\n")
            (folder / "features.tsv").write_text("".join(f"{gene}\t{gene}\tGene Expression\n" for gene in genes))
            with gzip.open(folder / "matrix.mtx.gz", "wb", compresslevel=4) as file:
                scipy.io.mmwrite(file, counts.T)

        return made(self.work / "deep-mtx", write)

    def loom(self) -> Path:
        def write(path: Path) -> None:
            counts, barcodes, genes = read_counts(self.deep())
            with h5py.File(path, "w") as file:
                # The chunks and the compression are loompy's.
                matrix = file.create_dataset("matrix", counts.shape[::-1], "f4", chunks=(64, 64), compression=2)
                for first in range(0, len(barcodes), 1024):
                    matrix[:, first : first + 1024] = counts[first : first + 1024].T.toarray()
                file["col_attrs/CellID"] = barcodes
                file["row_attrs/Gene"] = genes
                file["attrs/LOOM_SPEC_VERSION"] = "3.0.0"

        return made(self.work / "deep.loom", write)
