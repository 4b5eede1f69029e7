"""Calibration of the paper's statistics: the inflation factor lambda, and empirical p-values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import ceil, comb, prod

import numpy as np
from scipy.special import expit

from trecase.experiment import Floats
from trecase.likelihood.counts import Counts, product
from trecase.likelihood.crosses import Form, cross_model
from trecase.likelihood.layout import Layout
from trecase.likelihood.model import Flags, Model
from trecase.likelihood.reference import draw_alleles, draw_totals
from trecase.models import pvalues
from trecase.models.paper.ratios import likelihood_ratios, maximum, starts
from trecase.models.results import Columns
from trecase.settings import Settings
from trecase.workers import Workers, chunks

_LEAST_PERMUTATIONS, _MOST_PERMUTATIONS = 20, 200  # with fewer different ones, null statistics are simulated instead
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
    chosen = islice(forms, min(max(wanted, _LEAST_PERMUTATIONS), _MOST_PERMUTATIONS))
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


def permutations(layout: Layout, form: Form, test: str, order: np.ndarray, rng: np.random.Generator) -> Iterator[Form]:
    """Different relabellings in random order; none at all if there are too few.

    For `parent`, F1 samples exchange their cross and keep their A and B counts. For `strain`, they keep their
    maternal and paternal counts, and the inbreds exchange strains too. All stay within their sex. Labels that are
    the true ones or their mirror image would keep the effect, and are left out. `order` sorts the samples by
    name, so that the order of the sheet does not matter.
    """
    if test not in ("strain", "parent"):
        return
    used = layout.totals | layout.alleles
    kinds = [layout.f1, ~layout.f1] if test == "strain" else [layout.f1 & ~(layout.x & layout.male)]
    strata = [order[(used & kind & sex)[order]] for kind in kinds for sex in layout.sexes.values()]
    strata = [samples for samples in strata if _choices(layout.mother_b[samples]) > 0]
    available = prod(_choices(layout.mother_b[samples]) for samples in strata) if strata else 0
    drawn: set[bytes] = set()
    while len(drawn) < available >= _LEAST_PERMUTATIONS:
        swapped, signature = np.zeros_like(used), b""
        for samples in strata:
            swapped[samples] = swaps = _swaps(layout.mother_b[samples], rng)
            signature += (swaps ^ swaps[0]).tobytes()  # mirror images count as one
        if signature not in drawn:
            drawn.add(signature)
            yield (replace(form, swap_strains=swapped) if test == "strain" else replace(form, swap_parents=swapped))


def _choices(labels: Flags) -> int:
    ways = comb(len(labels), int(labels.sum()))
    return ways // (2 if 2 * labels.sum() == len(labels) else 1) - 1


def _swaps(labels: Flags, rng: np.random.Generator) -> Flags:
    while True:
        swaps = labels != labels[rng.permutation(len(labels))]
        if swaps.any() and not swaps.all():
            return swaps
