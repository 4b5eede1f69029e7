"""The power of a reciprocal cross, found by simulating it and fitting it with the default method."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from trecase.experiment import Experiment, Flags
from trecase.models.calls import fit_and_call
from trecase.models.pvalues import adjust
from trecase.samples.study import Study
from trecase.simulation import draw_counts, sample_sheet
from trecase.simulation.mixups import alleles_only
from trecase.studies.planner_genes import Population
from trecase.studies.planner_plan import LEAST_DEPTH, LEAST_REPLICATES, MOST_DEPTH, MOST_REPLICATES, Plan
from trecase.workers import Workers

#: Each test, with the column of the genome that holds its effect.
EFFECTS = {"parent": "b1", "strain": "b0"}


class _Effort(NamedTuple):
    genomes: int
    genes: int  # informative ones in each genome
    designs: int  # that spend the budget


_EFFORT = {"quick": _Effort(1, 6_000, 6), "full": _Effort(4, 15_000, 20)}
_MOST_GENES = 100_000
_STRONGEST = 6.0  # log odds; misassigned reads hide anything beyond
_LEAST_PLANTED = 0.2


def grid_power(plan: Plan, genes: Population, workers: Workers) -> pd.DataFrame:
    """The power of every pair of the plan's `replicates` and `depths`."""
    return power(plan, genes, [(n, depth) for n in plan.replicates for depth in plan.depths], workers)


def budget_power(plan: Plan, genes: Population, workers: Workers) -> pd.DataFrame:
    """The power of designs that spend the budget, from few deep samples to many shallow ones."""
    possible = range(LEAST_REPLICATES, MOST_REPLICATES + 1)
    most = max((n for n in possible if plan.affordable_depth(n) >= LEAST_DEPTH), default=LEAST_REPLICATES)
    counts = np.arange(LEAST_REPLICATES, most + 1)
    if len(counts) > _EFFORT[plan.size].designs:
        counts = np.unique(np.geomspace(LEAST_REPLICATES, most, _EFFORT[plan.size].designs).round())
    designs = [(int(n), min(plan.affordable_depth(int(n)), MOST_DEPTH)) for n in counts]
    return power(plan, genes, designs, workers)


def best(designs: pd.DataFrame, test: str) -> pd.Series:
    """The design with the most power in this test; of equals, that with the most replicates."""
    return designs.sort_values([f"{test}_power", "replicates"]).iloc[-1]


def cheapest(designs: pd.DataFrame, test: str, target: float) -> pd.Series | None:
    """The cheapest design that reaches the target power, if any does."""
    enough = designs[designs[f"{test}_power"] >= target]
    return enough.sort_values(["cost", f"{test}_power"], ascending=[True, False]).iloc[0] if len(enough) else None


def in_words(design: pd.Series) -> str:
    parent, strain = (min(design[f"{test}_power"], 0.99) for test in EFFECTS)  # never promise 100%
    return (
        f"{design['replicates']:.0f} replicates per cross ({design['samples']:.0f} samples) at "
        f"{design['depth']:,.1f} million reads each, and costs {design['cost']:,.0f}. Its power is "
        f"{parent:.0%} for imprinting and {strain:.0%} for strain effects"
    )


def power(plan: Plan, genes: Population, designs: list[tuple[int, float]], workers: Workers) -> pd.DataFrame:
    """A row per (replicates, depth): `samples`, `cost`, and each test's `_power` and its `_se`.

    Power is the share of the informative genes with the stated effect that are called at the plan's FDR. All
    designs are tried on the same genomes, which makes their differences more precise.
    """
    seeds = [plan.seed + k for k in range(_EFFORT[plan.size].genomes)]
    found = workers.map(partial(_trial, plan, genes), product(designs, seeds))
    rows = []
    for k, (replicates, depth) in enumerate(designs):
        row = {"replicates": replicates, "depth": depth, "samples": plan.samples(replicates)}
        row["cost"] = plan.cost(replicates, depth)
        for test in EFFECTS:
            called = np.concatenate([trial[test] for trial in found[k * len(seeds) : (k + 1) * len(seeds)]])
            row |= {f"{test}_power": called.mean(), f"{test}_se": called.std() / np.sqrt(len(called))}
        rows.append(row)
    return pd.DataFrame(rows)


def plant(genome: pd.DataFrame, plan: Plan, seed: int, *, least: float = 0.0) -> pd.DataFrame:
    """Give each effect, in either direction, to the plan's share of the genes, or to the `least` share.

    Half get the stated size, and `TEST_counted` marks the informative ones among them. The others range
    around it, as real effects do. That matters, because strong ones loosen the FDR's threshold.
    """
    rng, columns, size = np.random.default_rng([seed, 10]), {}, len(genome)
    for test, column in EFFECTS.items():
        rank = rng.permutation(size)
        chosen, stated = rank < size * max(getattr(plan, f"{test}_genes"), least), rank % 2 == 0
        effect = logit(getattr(plan, f"{test}_effect"))
        others = np.minimum(effect * rng.lognormal(0, plan.effect_spread, size), max(effect, _STRONGEST))
        columns[column] = chosen * rng.choice([-1, 1], size) * np.where(stated, effect, others)
        columns[f"{test}_counted"] = chosen & stated & genome["informative"]
    return genome.assign(**columns)


def simulate(plan: Plan, genes: Population, genome: pd.DataFrame, design: tuple[int, float], seed: int) -> Experiment:
    """One study, in one sex. Libraries vary in size around the design's depth."""
    replicates, depth = design
    sheet = sample_sheet(replicates, replicates, inbreds=plan.inbreds, seed=seed)
    sheet["depth"] *= depth / sheet.groupby(["mother", "father"])["depth"].transform("mean")
    copies = plan.maternal_copies or genes.maternal_copies
    experiment = draw_counts(
        genome,
        sheet,
        seed=seed,
        fdr=plan.fdr,
        maternal_copies=copies,
        tests=tuple(EFFECTS),
        threads=1,
        maternal_tissue="none",
    )
    return experiment if genes.totals else alleles_only(experiment)


def _trial(plan: Plan, genes: Population, job: tuple[tuple[int, float], int]) -> dict[str, Flags]:
    """For each test, whether each counted gene of one genome is called."""
    design, seed = job
    size = min(round(_EFFORT[plan.size].genes / genes.genes["informative"].mean()), _MOST_GENES)
    genome = plant(genes.draw(size, seed), plan, seed, least=_LEAST_PLANTED)
    imprinted = genome["b1"].to_numpy() != 0
    in_excess = imprinted & (np.cumsum(imprinted) > plan.parent_genes / (1 - plan.parent_genes) * np.sum(~imprinted))
    fitted, found = fit_and_call(Study(simulate(plan, genes, genome, design, seed), planted=in_excess)), {}
    for test, column in EFFECTS.items():
        real = genome[column].to_numpy() != 0
        called = _called(fitted, test, real, getattr(plan, f"{test}_genes"), plan.fdr)
        found[test] = called[genome[f"{test}_counted"].to_numpy()[real]]
    return found


def _called(fitted: pd.DataFrame, test: str, real: Flags, share: float, fdr: float) -> Flags:
    """Which of the `real` effects would be called if they made up `share` of the genome.

    Rare effects are planted in excess, to measure power on many genes. The null genes are repeated until
    the effects are as rare as planned, since the threshold of an FDR depends on that.
    """
    effects = np.flatnonzero(real)
    rows = np.append(effects, np.resize(np.flatnonzero(~real), round(len(effects) * (1 - share) / share)))
    p = fitted[f"{test}_p"].to_numpy()[rows]
    called = adjust(p) <= fdr
    if test == "parent":  # as in `imprinting_fdr`
        called &= adjust(fitted["imprinting_p"].to_numpy()[rows]) <= fdr
    return called[: len(effects)]
