"""Likelihood-ratio statistics with the dispersions fitted anew under each hypothesis."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from trecase.experiment import Floats
from trecase.likelihood.counts import TOLERANCE, Counts, product
from trecase.likelihood.model import Design, Model
from trecase.models.results import Columns

_FIRST_GUESS = (0.05, 0.02)  # phi, rho
_OTHER_GUESSES = ((2.0, 1e-3), (1e-3, 2.0))
_ESTIMATE_TOLERANCE = 1e-6  # the full fit gives the estimates, which settle later than its height
_NEAR = 1.5  # in log-likelihood: a null so near the full model is not significant, whatever its other maximum
_SLACK = 2e-3  # one fit may beat another by this much through rounding and early stopping


class Maximum(NamedTuple):
    """A row per gene. The log-likelihood is NaN where the fit failed."""

    design: Design
    loglik: Floats
    dispersions: Floats
    coefficients: Floats

    def keep_higher(self, genes: np.ndarray, other: "Maximum") -> None:
        """Take over the other fit of these genes where it is clearly the better."""
        higher = np.isnan(self.loglik[genes]) | (other.loglik > self.loglik[genes] + _SLACK)
        for mine, theirs in zip(self[1:], other[1:], strict=True):
            mine[genes[higher]] = theirs[higher]

    def climb_from(self, other: "Maximum", genes: np.ndarray, counts: Counts) -> None:
        """Fit these genes again, starting at another design's maximum."""
        if len(genes):
            start = product(other.coefficients[genes], self.design.least_squares @ other.design.linear)
            self.keep_higher(genes, _climb(self.design, counts[genes], other.dispersions[genes], start=start))


def likelihood_ratios(model: Model, counts: Counts, dna_rho: Floats, tests: Collection[str]) -> Columns:
    """Each test's `stat`, and the full model's `phi` and `rho`. A statistic is NaN where a fit failed."""
    full = maximum(model.full, counts, starts(dna_rho), _ESTIMATE_TOLERANCE)
    nulls, first = {}, full.loglik.copy()
    for test in sorted(tests, key=lambda test: _tied(model.nulls[test])):  # those last, when the ceiling is settled
        null = nulls[test] = maximum(model.nulls[test], counts, full.dispersions, ceiling=full.loglik)
        beaten = np.flatnonzero(null.loglik > full.loglik + _SLACK)  # the full fit stopped at a lesser maximum
        full.climb_from(null, beaten, counts)
    for null in nulls.values():  # those that started from a lesser maximum may be at one too
        null.climb_from(full, np.flatnonzero(full.loglik > first), counts)
    ratios = {(test, "stat"): 2 * (full.loglik - null.loglik) for test, null in nulls.items()}
    statistics = {name: np.where(x > -0.1, np.maximum(x, 0), np.nan) for name, x in ratios.items()}
    return statistics | {("model", "phi"): full.dispersions[:, 0, 0], ("model", "rho"): full.dispersions[:, 0, 1]}


def starts(dna_rho: Floats) -> Floats:
    """Dispersions from which to start a fit."""
    return np.stack(np.broadcast_arrays(*_FIRST_GUESS, dna_rho[:, None]), axis=2)


def maximum(
    design: Design, counts: Counts, dispersions: Floats, tolerance: float = TOLERANCE, ceiling: Floats | float = np.inf
) -> Maximum:
    """Fit the coefficients and dispersions, starting from these. A failed fit is tried again from other starts.

    So is a fit that ties totals and alleles to one strain effect, unless it is near the `ceiling` of the full model.
    Where they disagree it has two maxima, one blaming each dispersion, and the lesser would overstate the evidence
    against it.
    """
    best = _climb(design, counts, dispersions, tolerance=tolerance)
    distant = _tied(design) & (best.loglik < ceiling - _NEAR)
    for guess in _OTHER_GUESSES:
        genes = np.flatnonzero(np.isnan(best.loglik) | distant)
        if len(genes):
            other = dispersions[genes]
            other[:, 0, :2] = guess
            best.keep_higher(genes, _climb(design, counts[genes], other))
    return best


def _tied(design: Design) -> bool:
    return bool(((design.maternal + design.paternal).any(axis=0) & design.allelic.any(axis=0)).any())


def _climb(design: Design, counts: Counts, dispersions: Floats, **options: Any) -> Maximum:
    fits = counts.fit(design, dispersions, free=True, contrasts=np.eye(design.size), **options)
    fitted = np.stack([fits.phi, fits.rho, dispersions[..., 2]], axis=2)
    return Maximum(design, fits.loglik[:, 0], fitted, fits.estimate[:, 0])
