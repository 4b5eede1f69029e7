"""Moderated tests: likelihood-ratio p-values averaged over the posterior of a dispersion."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from trecase.experiment import Floats
from trecase.likelihood.counts import Counts
from trecase.likelihood.crosses import allelic_model
from trecase.likelihood.layout import Layout
from trecase.likelihood.model import Model
from trecase.models import pvalues
from trecase.models.background import Estimates
from trecase.models.effects import Dispersions, measure
from trecase.models.moderated.dispersion import GRID, GRID_TOLERANCE, TEST_GRID, Posterior, learn
from trecase.models.results import Columns, GeneResults, stacked
from trecase.samples.study import Study
from trecase.settings import Settings
from trecase.workers import Workers, chunks


@dataclass(frozen=True, eq=False)
class _Piece:
    counts: Counts
    posterior: Posterior
    controls: Posterior | None
    artefacts: Floats


def gene_dispersion(study: Study, genes: np.ndarray, layout: Layout, build: Callable[[Layout], Model]) -> Posterior:
    """The posterior of phi or rho, for a layout with totals alone or allele counts alone."""
    rna = layout.only(totals=True, alleles=True)
    return learn(build(rna).full, Counts(*study.observations(genes, rna)), Workers(study.experiment.settings))


def effect_estimates(model: Model, effect: str, counts: Counts, posterior: Posterior) -> Estimates:
    """An effect at each gene's typical dispersion, with the standard error that its likelihood ratio implies."""
    typical = posterior.typical[:, None, None]
    full = counts.fit(model.full, typical, contrasts=[model.effects[effect]])
    ratio = 2 * (full.loglik - counts.fit(model.without[effect], typical).loglik)[:, 0]
    estimate = full.estimate[:, 0, 0]
    se = np.where(ratio > 1, np.abs(estimate) / np.sqrt(np.maximum(ratio, 1)), np.sqrt(full.variance[:, 0, 0]))
    return Estimates(estimate, se, posterior.df, posterior.typical, posterior.depth)


def moderated_tests(
    study: Study,
    genes: np.ndarray,
    layout: Layout,
    build: Callable[[Layout], Model],
    posterior: Posterior | None = None,
    artefacts: Floats | None = None,
) -> GeneResults:
    """Test these genes on totals alone or on allele counts alone, with DNA controls where a gene has them.

    Fills in `stat`, `df`, `dispersion` and the columns of `measure`. A statistic is the chi-square value
    of the moderated p-value. `posterior` is that of `genes`; `artefacts` has a row for every gene of the study.
    """
    settings, result = study.experiment.settings, GeneResults(len(study.experiment.genes))
    if not len(genes):
        return result
    posterior = posterior or gene_dispersion(study, genes, layout, build)
    artefacts = np.zeros((len(genes), 2)) if artefacts is None else artefacts[genes]
    for subset, rows in study.by_controls(genes, layout):
        counts = Counts(*study.observations(genes[subset], rows))
        controls = control_dispersion(study, genes[subset], rows) if rows.controls.any() else None
        pieces = (
            _Piece(counts[part], posterior[subset[part]], controls and controls[part], artefacts[subset[part]])
            for part in chunks(len(subset))
        )
        result.fill(
            genes[subset], stacked(Workers(settings).map(partial(_test, build(rows), settings, study.sizes), pieces))
        )
    return result


def control_dispersion(study: Study, genes: np.ndarray, layout: Layout) -> Posterior:
    """The posterior of the DNA controls' own rho."""
    dna = layout.only(controls=True)
    return learn(
        allelic_model(dna, {}).full, Counts(*study.observations(genes, dna)), Workers(study.experiment.settings)
    )


def _test(model: Model, settings: Settings, sizes: Collection[str], piece: _Piece) -> Columns:
    counts, posterior, controls = piece.counts, piece.posterior, piece.controls
    points = np.empty((len(counts), len(TEST_GRID), 3))
    points[:] = np.exp(TEST_GRID)[:, None]
    typical = np.repeat(posterior.typical[:, None, None], 3, axis=2)
    df = posterior.df
    if controls is not None:
        # The DNA's dispersion moves through its posterior in step with the RNA's, which errs on the safe side.
        (centre, variance), (dna_centre, dna_variance) = (p.moments(p.nodes) for p in (posterior, controls))
        in_step = dna_centre[:, None] + (TEST_GRID - centre[:, None]) * np.sqrt(dna_variance / variance)[:, None]
        points[:, :, 2] = np.exp(np.clip(in_step, GRID[0], GRID[-1]))
        typical[:, 0, 2], df = controls.typical, np.minimum(df, controls.df + df / 2)

    known = posterior.design and posterior.design.same_as(model.full)
    full = posterior.peaks if known else counts.fit(model.full, points, tolerance=GRID_TOLERANCE).loglik
    columns = measure(
        model,
        counts,
        Dispersions(typical, df, posterior.inflation, posterior, points, full),
        piece.artefacts,
        settings,
        sizes,
    )
    columns["model", "dispersion"] = posterior.typical
    statistics: dict[bytes, Floats] = {}  # in a small design, several tests have one null
    for test, null in model.nulls.items():
        key = null.linear.tobytes()
        if key not in statistics:
            ratio = 2 * (full - counts.fit(null, points, tolerance=GRID_TOLERANCE).loglik)
            p = posterior.p_value(ratio, model.df(test))
            statistics[key] = pvalues.statistic_at(p, model.df(test))
        columns[test, "stat"], columns[test, "df"] = (
            statistics[key],
            np.full(len(counts), model.df(test)),
        )
    return columns
