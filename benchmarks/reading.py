"""Time `trecase.load` on large simulated count tables, each in a fresh process."""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import pandas as pd

from trecase.readers import load
from trecase.simulation import draw_counts, realistic_genome, sample_sheet, write_experiment


def write(genes: int, samples: int, folder: Path) -> dict[str, dict[str, str]]:
    study = draw_counts(realistic_genome(genes), sample_sheet(samples // 2, samples // 2))
    long = write_experiment(study, folder)
    parts = {"": study.total, "_A": study.a, "_B": study.b}
    wide = [pd.DataFrame(x.astype(int), study.genes["gene"], study.samples["sample"] + end) for end, x in parts.items()]
    pd.concat(wide, axis=1).to_csv(folder / "wide.tsv", sep="\t")
    return {"long": long, "wide": long | {"counts": str(folder / "wide.tsv")}}


def measure(settings: dict[str, str]) -> tuple[float, float]:
    """Processor seconds, and peak megabytes as Linux reports them."""
    start = time.process_time()
    load(settings)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    print("| genes x samples | layout | seconds | MB |\n| --- | --- | --- | --- |")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for genes, samples in ((1_000, 8), (40_000, 16), (60_000, 100)):
            with tempfile.TemporaryDirectory() as folder:
                for layout, settings in pool.apply(write, (genes, samples, Path(folder))).items():
                    seconds, memory = pool.apply(measure, (settings,))
                    print(f"| {genes:,} x {samples} | {layout} | {seconds:.2f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
