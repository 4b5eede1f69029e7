"""Whether a plan comes true: whole studies, simulated apart from it and analysed by `trecase.fit`."""

from functools import partial
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd

from trecase.analysis import check, fit
from trecase.experiment import Experiment
from trecase.simulation import draw_counts, sample_sheet
from trecase.studies.planner import EFFECTS, grid_power, plant, simulate
from trecase.studies.planner_genes import Population, known_population, population
from trecase.studies.planner_plan import Plan
from trecase.workers import Workers

_WANTED = {"quick": 400, "full": 3_000}  # counted genes with the rarer effect, over all the studies
_MOST_STUDIES = 30
_OTHER_SEEDS = 100  # beyond those of the plan
_CALLS = {"parent": "imprinting_fdr", "strain": "strain_fdr"}


def compare(plan: Plan, genes: Population, predicted: pd.Series, workers: Workers) -> pd.DataFrame:
    """A row per test: the `predicted` power of one design, and what studies of these genes then `achieved`.

    The studies have new seeds, and the population's own number of genes with the plan's shares of effects.
    `false_share` is the share of their calls that were wrong.
    """
    rarest = min(plan.parent_genes, plan.strain_genes) * genes.genes["informative"].sum() / 2
    seeds = plan.seed + _OTHER_SEEDS + np.arange(min(ceil(_WANTED[plan.size] / rarest), _MOST_STUDIES))
    design = int(predicted["replicates"]), float(predicted["depth"])
    counts = pd.concat(workers.map(partial(_study, plan, genes, design), seeds.tolist()))
    total = counts.groupby("test", sort=False).sum()
    achieved = total["found"] / total["effects"]
    columns = {
        "predicted": [predicted[f"{test}_power"] for test in total.index],
        "achieved": achieved,
        "se": np.sqrt(achieved * (1 - achieved) / total["effects"]),
        "effects": total["effects"],
        "false_share": total["false"] / total["calls"].clip(lower=1),
    }
    return pd.DataFrame(columns).reset_index().assign(replicates=design[0], depth=design[1])


def from_simulated_pilot(
    plan: Plan, genome: pd.DataFrame, pilot: tuple[int, float], folder: Path, workers: Workers
) -> pd.DataFrame:
    """Plan from a pilot (replicates, depth) of this genome, and `compare` with studies of its true genes.

    The pilot's results are written to `folder`. Every pair of the plan's `replicates` and `depths` is tried.
    """
    replicates, depth = pilot
    seed = plan.seed + 2 * _OTHER_SEEDS
    genome = genome.assign(mean=genome["mean"] * depth * 1e6 / genome["mean"].sum())
    experiment = draw_counts(genome, sample_sheet(replicates, replicates, seed=seed), seed=seed, threads=1)
    fitted = write_pilot(experiment, folder)
    estimated = population(plan.model_copy(update={"pilot": folder}))
    truth = known_population(genome.assign(informative=fitted["rho"].notna()))
    designs = grid_power(plan, estimated, workers)
    return pd.concat([compare(plan, truth, row, workers) for _, row in designs.iterrows()], ignore_index=True)


def write_pilot(experiment: Experiment, folder: Path) -> pd.DataFrame:
    """Write the two tables of a run that the planner reads, and return that of the genes."""
    fitted = fit(experiment)
    (folder / "results").mkdir(parents=True, exist_ok=True)
    for name, table in (("genes", fitted), ("samples", check(experiment))):
        table.to_csv(folder / "results" / f"{name}.tsv", sep="\t", index=False)
    return fitted


def _study(plan: Plan, genes: Population, design: tuple[int, float], seed: int) -> pd.DataFrame:
    genome = plant(genes.draw(len(genes.genes), seed), plan, seed)
    fitted, rows = fit(simulate(plan, genes, genome, design, seed)), []
    for test, column in EFFECTS.items():
        real, called = genome[column] != 0, fitted[_CALLS[test]] <= plan.fdr
        counted = genome[f"{test}_counted"]
        rows.append((test, counted.sum(), (counted & called).sum(), called.sum(), (called & ~real).sum()))
    return pd.DataFrame(rows, columns=["test", "effects", "found", "calls", "false"])
