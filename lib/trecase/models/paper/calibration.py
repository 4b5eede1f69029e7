"""Calibration of the paper's statistics: the inflation factor lambda, and empirical p-values."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import ceil

import numpy as np
from scipy.special import expit

from trecase.experiment import Floats
from trecase.likelihood.counts import Counts, product
from trecase.likelihood.crosses import Form, cross_model
from trecase.likelihood.layout import Layout
from trecase.likelihood.model import Model
from trecase.likelihood.permutations import LEAST_PERMUTATIONS, permutations
from trecase.likelihood.reference import draw_alleles, draw_totals
from trecase.models import pvalues
from trecase.models.paper.ratios import likelihood_ratios, maximum, starts
from trecase.models.results import Columns
from trecase.settings import Settings
from trecase.workers import Workers, chunks

_MOST_PERMUTATIONS = 200
_MINOR_TEST_STATISTICS = 10_000  # enough for a median to 2%


@dataclass(frozen=True, eq=False)
class Group:
    """Genes that share a model, and so a lambda for each test."""

    layout: Layout
    form: Form
    model: Model
    counts: Counts
    dna_rho: Floats
    share: float  # of all the tested genes
    order: np.ndarray  # sorts the samples by name


def inflation(statistics: Floats, df: int) -> float:
    """Genomic control: how far the median statistic exceeds that of chi-square, and at least 1."""
    fitted = statistics[np.isfinite(statistics)]
    expected = float(pvalues.statistic_at(np.array(0.5), df))
    return max(1.0, float(np.median(fitted)) / expected) if len(fitted) else np.nan


def calibrate(group: Group, test: str, statistics: Floats, settings: Settings) -> Columns:
    """`TEST_p` and `TEST_lambda`; for `calibration: permutation` also `TEST_empirical_p` and `TEST_permutations`.

    No permutations means that the null statistics were simulated from the null fit.
    """
    df, extra = group.model.df(test), {}
    if settings.calibration == "permutation":
        rounds = _permuted(group, test, settings)
        extra["permutations"] = np.array(len(rounds))
        rounds = rounds or [_simulated(group, test, settings)]
        factor = float(np.nanmean([inflation(null, df) for null in rounds]))
        pooled = np.sort(np.concatenate(rounds))
        pooled = pooled[np.isfinite(pooled)]
        beyond = len(pooled) - np.searchsorted(pooled, statistics - 1e-9)
        extra["empirical_p"] = np.where(np.isnan(statistics), np.nan, (beyond + 1) / (len(pooled) + 1))
    else:
        factor = inflation(statistics, df) if settings.calibration == "genomic_control" else 1.0
    p = np.maximum(pvalues.tail(statistics / factor, df), pvalues.SMALLEST_P)
    return {(test, name): x for name, x in {"p": p, "lambda": np.array(factor), **extra}.items()}


def _permuted(group: Group, test: str, settings: Settings) -> list[Floats]:
    wanted = ceil(settings.null_statistics * group.share / len(group.counts))
    forms = permutations(group.layout, group.form, test, group.order, np.random.default_rng(settings.seed))
    chosen = islice(forms, min(max(wanted, LEAST_PERMUTATIONS), _MOST_PERMUTATIONS))
    models = [cross_model(group.layout, form, [test]) for form in chosen]
    models = [model for model in models if test in model.nulls and model.df(test) == group.model.df(test)]
    if not models:
        return []
    pieces = ((group.counts[rows], group.dna_rho[rows]) for rows in chunks(len(group.counts), 2048))
    return list(np.hstack(Workers(settings).map(partial(_relabelled, models, test), pieces)))


def _relabelled(models: list[Model], test: str, piece: tuple[Counts, Floats]) -> Floats:
    return np.array([likelihood_ratios(model, *piece, [test])[test, "stat"] for model in models])


def _simulated(group: Group, test: str, settings: Settings) -> Floats:
    main = test in ("strain", "parent")
    wanted = max(ceil(settings.null_statistics * group.share), 2_000) if main else _MINOR_TEST_STATISTICS
    size = min(wanted, 2_000 * len(group.counts))
    genes = np.arange(size) * len(group.counts) // size
    pieces = (
        (group.counts[genes[rows]], group.dna_rho[genes[rows]], [settings.seed, rows.start]) for rows in chunks(size)
    )
    return np.concatenate(Workers(settings).map(partial(_redrawn, group.model, test), pieces))


def _redrawn(model: Model, test: str, piece: tuple[Counts, Floats, list[int]]) -> Floats:
    """Statistics of counts drawn from each gene's fit under the null."""
    counts, dna_rho, seed = piece
    null = model.nulls[test]
    _, loglik, dispersions, coefficients = maximum(null, counts, starts(dna_rho))
    fitted = np.isfinite(loglik)
    observed, dispersions, rng = counts[fitted].observed, dispersions[fitted, 0], np.random.default_rng(seed)
    maternal, paternal, odds = (product(coefficients[fitted], x) for x in (null.maternal, null.paternal, null.allelic))
    mean = np.exp(np.minimum(np.logaddexp(observed.offset_m + maternal, observed.offset_p + paternal), 25))
    is_dna = np.arange(len(null.allelic)) >= len(null.allelic) - null.controls
    rho = np.where(is_dna, dispersions[:, [2]], dispersions[:, [1]])
    reads = np.round(observed.reads)
    drawn = observed._replace(
        total=np.where(np.isnan(observed.total), np.nan, draw_totals(rng, mean, dispersions[:, [0]])),
        paternal=draw_alleles(rng, reads, expit(observed.offset_e + odds), rho),
        reads=reads,
    )
    return likelihood_ratios(model, Counts(drawn), dna_rho[fitted], [test])[test, "stat"]
