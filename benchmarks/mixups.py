"""How often the sample checks catch each planted mix-up, how often they harm a clean study, and their speed.

Run `python benchmarks/mixups.py [caught|clean|lanes|speed] [--studies N] [--genes N]`. It prints Markdown tables.
"""

import argparse
import time
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from trecase.experiment import Experiment
from trecase.samples.checks import check_samples
from trecase.simulation import draw_counts, in_lanes, realistic_genome, sample_sheet
from trecase.simulation.mixups import MIXUPS, alleles_only, totals_only, unannotated

VIEWS = {"annotated": lambda study: study, "no annotation": unannotated, "totals only": totals_only}
CLEAN = {
    "1+1": {"forward": 1, "reverse": 1},
    "2+2": {"forward": 2, "reverse": 2},
    "3+3": {"forward": 3, "reverse": 3},
    "4+4, both sexes": {"forward": 2, "reverse": 2, "sexes": "FM"},
    "4+4, females": {"forward": 4, "reverse": 4},
    "3+3 with inbreds": {"forward": 3, "reverse": 3, "inbreds": 3},
    "4+4 with inbreds, both sexes": {"forward": 2, "reverse": 2, "inbreds": 1, "sexes": "FM"},
    "4+0": {"forward": 4, "reverse": 0},
}
#: The depth and the dispersions, relative to the realistic genome's.
LIBRARIES = {
    "usual": (1, 1),
    "a fifth of the reads": (0.2, 1),
    "a twentieth of the reads": (0.05, 1),
    "a third of the dispersion": (1, 1 / 3),
    "a tenth of the dispersion": (1, 0.1),
    "a fifth of the reads, a third of the dispersion": (0.2, 1 / 3),
}


def genome_of(genes: int, seed: int) -> pd.DataFrame:
    """Every second genome has heavy-tailed dispersions."""
    return realistic_genome(genes, x=genes // 30, y=8, mitochondrial=13, heavy_tails=seed % 2 == 1, seed=seed)


def dropped(study: Experiment) -> set[int]:
    """The rows that are excluded, or added to an earlier one."""
    checked = check_samples(study)
    return set(np.flatnonzero(~checked.table["used"] | (checked.into != np.arange(len(checked.into)))))


def show(title: str, rows: dict[str, list[list[bool]]], views: Collection[str] = VIEWS) -> None:
    print(f"\n| {title} | {' | '.join(views)} |\n|{' --- |' * (len(views) + 1)}")
    for name, outcomes in rows.items():
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in np.mean(outcomes, axis=0))} |", flush=True)


def caught(genes: int, seeds: range) -> None:
    """A mix-up is caught if its samples, or one of a duplicated pair, and no others are excluded or added up."""
    rows: dict[str, list[list[bool]]] = {name: [] for name in MIXUPS}
    harmed = []
    for seed in seeds:
        genome = genome_of(genes, seed)
        for name, plant in MIXUPS.items():
            sheet = sample_sheet(2, 2, inbreds=2 * name.startswith("inbred"), sexes="FM", seed=seed)
            study, culprits = plant(genome, sheet, seed)
            found = [dropped(view(study)) for view in VIEWS.values()]
            due = 1 if name.endswith("twice") else len(culprits)
            rows[name].append([len(samples) == due and samples <= set(culprits) for samples in found])
            harmed.append([not samples <= set(culprits) for samples in found])
    show("mix-up caught", rows | {"(a correct sample lost, over all of these)": harmed})


def clean(genes: int, seeds: range) -> None:
    rows: dict[str, list[list[bool]]] = {name: [] for name in CLEAN}
    for seed in seeds:
        genome = genome_of(genes, seed)
        for name, design in CLEAN.items():
            study = draw_counts(genome, sample_sheet(**design, seed=seed), misassignment=0.01, seed=seed)
            rows[name].append([bool(dropped(view(study))) for view in VIEWS.values()])
    show("clean study loses a sample", rows)


def lanes(genes: int, seeds: range) -> None:
    """Each study is 2+2, in three lanes per library or in none."""
    views = {"totals and alleles": VIEWS["annotated"], "alleles only": alleles_only, "totals only": totals_only}
    found: dict[str, list[list[bool]]] = {}
    merged: dict[str, list[list[bool]]] = {}
    for seed in seeds:
        for name, (depth, quiet) in LIBRARIES.items():
            genome = genome_of(genes, seed).eval(f"phi = phi * {quiet}\nrho = rho * {quiet}")
            study = draw_counts(genome, sample_sheet(2, 2, seed=seed).eval(f"depth = depth * {depth}"), seed=seed)
            split = in_lanes(study, [1, 1, 1], np.random.default_rng(seed))
            right = np.repeat(np.arange(0, 12, 3), 3)
            found.setdefault(name, []).append([(check_samples(x(split)).into == right).all() for x in views.values()])
            merged.setdefault(name, []).append([bool(dropped(x(study))) for x in views.values()])
    show("all lanes added up", found, views)
    show("replicates added up or lost", merged, views)


def speed() -> None:
    print("\n| genes | samples | seconds |\n| --- | --- | --- |")
    for genes, each in ((15_000, 5), (15_000, 50), (600_000, 5)):
        study = draw_counts(genome_of(genes, 0), sample_sheet(each, each, inbreds=each, sexes="FM"))
        times = []
        for _ in range(3):
            start = time.process_time()
            check_samples(replace(study))  # a fresh copy, with nothing cached
            times.append(time.process_time() - start)
        print(f"| {genes:,} | {len(study.samples)} | {min(times):.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["caught", "clean", "lanes", "speed"])
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--genes", type=int, default=15_000)
    parser.add_argument("--first-seed", type=int, default=1_000)
    options = parser.parse_args()
    for part in (caught, clean, lanes):
        if options.part in (None, part.__name__):
            part(options.genes, range(options.first_seed, options.first_seed + options.studies))
    if options.part in (None, "speed"):
        speed()
