"""The simulations of Zou et al. 2014, with trecase's default method added.

Every simulated genome is mostly null genes, with a few of each effect among them. The null genes give the
paper's methods their lambda, and give the default method a typical gene to learn from.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from trecase.experiment import Experiment, Flags, Floats
from trecase.models import pvalues
from trecase.models.calls import fit_and_call
from trecase.models.paper.calibration import inflation
from trecase.models.paper.method import Paper, groups
from trecase.models.paper.ratios import likelihood_ratios
from trecase.samples.study import study_of
from trecase.simulation import draw_counts, realistic_genome, sample_sheet
from trecase.simulation.library_prep import sequence_libraries
from trecase.simulation.mixups import alleles_only, totals_only
from trecase.workers import Workers

#: The rows of Tables 1 and 2, as (b0, b1), and of Table 3.
EFFECTS = tuple(product((0.0, 0.5, 1.0), repeat=2))
ALPHAS = (5e-2, 1e-2, 1e-3, 1e-4, 1e-5)
ALPHA = ALPHAS[0]
FOLDS = (1.5, 2.0, 2.5, 3.0)  # the effect sizes of Figures 2 and 3, as exp(b)
TESTS = ("strain", "parent")
#: The first three are the paper's. `Poisson` is the half of the simple analysis that uses the totals.
METHODS = ("TReC", "TReCASE", "Simple", "Poisson", "Default")
UNCORRECTED = " uncorrected"

Statistics = dict[str, tuple[Floats, int]]  # for each test, every gene's statistic, and their df

_NO_DISPERSION = np.full((1, 1, 3), 1e-8)
_LIBRARY_SIZES = (20e6, 80e6)
_CURVE_EFFECTS = tuple(pair for b in np.log(FOLDS) for pair in ((b, 0.0), (0.0, b)))
_CELL = ["b0", "b1", "alpha", "method", "test"]


@dataclass(frozen=True)
class Scenario:
    """One setting of the simulation. The defaults are those of Table 1.

    Attributes:
        n0: the samples of each F1 cross and sex, and the females of each inbred strain.
        n1: the males of each inbred strain.
        reads: a gene's expected total in an A x A sample of average library size.
        share: the allele-specific share of the reads.
        generator: `model`, or `library` to pass the model's counts through `sequence_libraries`.
    """

    n0: int = 6
    n1: int = 2
    reads: float = 500.0
    share: float = 0.35
    generator: str = "model"

    @property
    def samples(self) -> int:
        return 6 * self.n0 + 2 * self.n1


class Effort(NamedTuple):
    """How much to simulate of each scenario."""

    genomes: int
    null: int  # genes in each genome
    per_effect: int  # likewise


class Size(NamedTuple):
    tables: Effort
    inflation: Effort
    curves: Effort
    every: int  # the figures take every such scenario


SIZES = {
    "quick": Size(Effort(2, 2_000, 50), Effort(1, 2_000, 0), Effort(1, 1_500, 25), every=3),
    "full": Size(Effort(200, 10_000, 50), Effort(4, 10_000, 0), Effort(8, 10_000, 125), every=1),
}
#: The scenarios of Figures 1, 2 and 3. Those of Figure 2 share one total of reads.
SAMPLE_SIZES = tuple(Scenario(*n) for n in ((2, 1), (3, 1), (4, 2), (6, 2), (8, 3), (10, 4), (12, 4)))
TRADE_OFFS = tuple(
    replace(s, reads=742 * 20 / s.samples) for s in (Scenario(3, 1), Scenario(), Scenario(9, 3), Scenario(11, 4))
)
SHARES = tuple(Scenario(share=share) for share in (0.002, 0.01, 0.1, 0.35))


def published(generator: str) -> pd.DataFrame:
    """The `paper`'s rates, a row per `table`, `b0`, `b1`, `alpha`, `method` and `test`."""
    keys = ["generator", "table", "b0", "b1", "alpha"]
    rates = pd.read_csv(Path(__file__).with_name("zou_published.tsv"), sep="\t", comment="#", index_col=keys)
    rates.columns = rates.columns.str.split(expand=True).rename(["method", "test"])
    return rates.xs(generator).melt(value_name="paper", ignore_index=False).reset_index()


def tables(generator: str, size: Size, workers: Workers, seed: int) -> pd.DataFrame:
    """The cells of Table 1 or 2 (`table` is `power`) and of Table 3 (`error`), with the `paper`'s rate."""
    ours = rates([Scenario(generator=generator)], EFFECTS[1:], size.tables, workers, seed)
    theirs = published(generator)
    cells = theirs[["table", "b0", "b1", "alpha", "test"]].drop_duplicates()
    return cells.merge(ours[ours["method"].isin(METHODS)]).merge(theirs, how="left")


def beside_paper(cells: pd.DataFrame, table: str) -> pd.DataFrame:
    """The `power` or `error` cells as text, laid out as in the paper, with its figure in brackets."""
    rows, form = (["b0", "b1"], "{:.3f}") if table == "power" else (["alpha"], "{:.1e}")
    cells = cells[cells["table"] == table]
    theirs = cells["paper"].map(f" ({form})".format).where(cells["paper"].notna(), "")
    text = cells.assign(text=cells["rate"].map(form.format) + theirs, name=cells["method"] + " " + cells["test"])
    wide = text.pivot(index=rows, columns="name", values="text").sort_index(ascending=table == "power")
    return wide.filter([f"{method} {test}" for method in METHODS for test in TESTS]).reset_index()


def largest_gap(cells: pd.DataFrame, methods: Sequence[str]) -> float:
    """How far these methods' power is from the paper's, at worst. `Poisson` is held against `Simple`."""
    power = cells[cells["table"] == "power"].set_index(["method", "b0", "b1", "test"])
    gaps = (power["rate"][m] - power["paper"]["Simple" if m == "Poisson" else m] for m in methods)
    return max(gap.abs().max() for gap in gaps)


def worst_excess(cells: pd.DataFrame, down_to: float) -> pd.Series:
    """Each method's highest type I error, as a multiple of its nominal level."""
    errors = cells[(cells["table"] == "error") & (cells["alpha"] >= down_to)]
    return (errors["rate"] / errors["alpha"]).groupby(errors["method"]).max()


def inflation_by_size(size: Size, workers: Workers, seed: int) -> pd.DataFrame:
    """Figure 1: the share of null genes with p at most 0.05, before and after genomic control."""
    found = rates(SAMPLE_SIZES[:: size.every], (), size.inflation, workers, seed)
    return found[found["alpha"] == ALPHA]


def power_curves(scenarios: Sequence[Scenario], size: Size, workers: Workers, seed: int) -> pd.DataFrame:
    """Figures 2 and 3: each test's power against the `fold` of its own effect, when the other is absent."""
    found = rates(scenarios[:: size.every], _CURVE_EFFECTS, size.curves, workers, seed)
    other = found["b1"].where(found["test"] == "strain", found["b0"])
    kept = found[(found["alpha"] == ALPHA) & (other == 0) & found["method"].isin(METHODS)]
    return kept.assign(fold=np.exp(kept["b0"] + kept["b1"]).round(6))


def rates(
    scenarios: Sequence[Scenario],
    effects: Sequence[Sequence[float]],
    effort: Effort,
    workers: Workers,
    seed: int,
) -> pd.DataFrame:
    """A row per scenario, effect, `alpha`, method and test: the `genes`, and those `tested` and `rejected`.

    `rate` is the share of all the genes that were rejected, and `se` its binomial standard error.
    """
    planted = np.repeat([(0.0, 0.0), *effects], [effort.null] + [effort.per_effect] * len(effects), axis=0)
    jobs = list(product(scenarios, range(effort.genomes)))
    seeds = np.random.SeedSequence([seed, len(effects)]).generate_state(len(jobs))
    counts = workers.map(_count, [(job[0], planted, int(s)) for job, s in zip(jobs, seeds, strict=True)])
    keys = [*asdict(scenarios[0]), "samples", *_CELL]
    table = pd.concat(counts).groupby(keys, sort=False, as_index=False).sum()
    rate = table["rejected"] / table["genes"]
    return table.assign(rate=rate, se=np.sqrt(rate * (1 - rate) / table["genes"]))


def simulate(scenario: Scenario, effects: np.ndarray, seed: int) -> Experiment:
    """A study with one gene for each row (b0, b1) of `effects`. No gene is filtered out, as in the paper."""
    sheet = sample_sheet(scenario.n0, scenario.n0, inbreds=(scenario.n0, scenario.n1), sexes="FM")
    library_size = np.random.default_rng([seed, 8]).uniform(*_LIBRARY_SIZES, len(sheet))
    sheet = sheet.assign(library_size=library_size, depth=library_size / np.mean(_LIBRARY_SIZES))
    b0, b1 = effects.T
    genome = realistic_genome(len(effects)).drop(columns=["start", "end"])
    genome = genome.assign(
        mean=scenario.reads * np.exp(b0 / 2),  # the simulator's mean lies between the two strains
        allelic_share=scenario.share,
        phi=1.0,
        rho=1.0,
        b0=b0,
        # The sign changes no power, as the design is symmetric; one sign alone would shift the centre.
        b1=b1 * np.resize([1, -1], len(b1)),
    )
    experiment = draw_counts(genome, sheet, seed=seed, min_total=0, min_allelic=0, threads=1)
    return sequence_libraries(experiment, seed=seed) if scenario.generator == "library" else experiment


def _count(job: tuple[Scenario, np.ndarray, int]) -> pd.DataFrame:
    scenario, effects, _ = job
    cells, which = np.unique(effects, axis=0, return_inverse=True)
    which, rows = which.ravel(), []
    for (method, test), p in p_values(simulate(*job), np.abs(effects).sum(axis=1) == 0).items():
        for alpha in ALPHAS:
            counts = (np.bincount(which, x).astype(int) for x in (None, np.isfinite(p), p <= alpha))
            rows += [(*cell, alpha, method, test, *n) for cell, *n in zip(cells, *counts, strict=True)]
    table = pd.DataFrame(rows, columns=[*_CELL, "genes", "tested", "rejected"])
    return table.assign(**asdict(scenario), samples=scenario.samples)


def p_values(experiment: Experiment, null: Flags) -> dict[tuple[str, str], Floats]:
    """Every gene's p-value, by method and test; NaN where a gene was not tested.

    The paper's methods take lambda from the `null` genes. The default method is not told which they are.
    """
    default = fit_and_call(study_of(experiment.with_settings(method="moderated", tests=TESTS)))
    found = {("Default", test): default[f"{test}_p"].to_numpy() for test in TESTS}
    for method, tests in paper_statistics(experiment).items():
        for test, (statistics, df) in tests.items():
            found[method, test] = pvalues.tail(statistics / inflation(statistics[null], df), df)
            found[method + UNCORRECTED, test] = pvalues.tail(statistics, df)
    return found


def paper_statistics(experiment: Experiment) -> dict[str, Statistics]:
    """Likelihood-ratio statistics before genomic control.

    The simple analysis adds a Poisson test of the totals to a binomial test of the allele counts for
    `strain`, and uses the binomial test alone for `parent`.
    """
    experiment = experiment.with_settings(method="paper", tests=TESTS)
    totals, alleles = totals_only(experiment), alleles_only(experiment)
    poisson, binomial = _statistics(totals, dispersed=False), _statistics(alleles, dispersed=False)
    (on_totals, total_df), (on_alleles, allele_df) = poisson["strain"], binomial["strain"]
    return {
        "TReC": _statistics(totals),
        "TReCASE": _statistics(experiment),
        "Simple": binomial | {"strain": (on_totals + on_alleles, total_df + allele_df)},
        "Poisson": {"strain": poisson["strain"]},
    }


def _statistics(experiment: Experiment, *, dispersed: bool = True) -> Statistics:
    """The statistics of the genes that have every kind of count in the experiment."""
    study = study_of(experiment)
    genes, group = next(groups(study, Paper().eligible(study)))
    model, counts = group.model, group.counts
    if dispersed:
        ratios = likelihood_ratios(model, counts, group.dna_rho, TESTS)
    else:
        full, *nulls = (
            counts.fit(design, _NO_DISPERSION).loglik[:, 0]
            for design in (model.full, *(model.nulls[test] for test in TESTS))
        )
        ratios = {(test, "stat"): 2 * (full - null) for test, null in zip(TESTS, nulls, strict=True)}
    statistics = np.full((len(TESTS), len(experiment.genes)), np.nan)
    statistics[:, genes] = [ratios[test, "stat"] for test in TESTS]
    return {test: (row, model.df(test)) for test, row in zip(TESTS, statistics, strict=True)}
