"""Each gene's posterior for a dispersion, under a prior that is learnt from the whole genome.

The evidence is the Cox-Reid adjusted likelihood on a grid of log dispersion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import betaln, expit

from trecase.experiment import Floats
from trecase.likelihood.counts import Counts
from trecase.likelihood.model import Design
from trecase.models import pvalues
from trecase.models.background import NO_BACKGROUND, Background, counting_noise
from trecase.models.moderated.prior import fit_prior
from trecase.workers import Workers, chunks

GRID = np.linspace(np.log(1e-5), np.log(5), 17)
#: A statistic changes with the dispersion more smoothly than the likelihood does, and needs fewer points,
#: except where the dispersion overtakes counting noise.
_TESTED = [0, 2, 4, 6, 7, 8, 9, 10, 12, 14, 16]
TEST_GRID = GRID[_TESTED]
#: Neighbouring grid points start so near their maximum that one Newton step is usually enough.
GRID_TOLERANCE = 1e-2
_TABLE = np.linspace(0, np.sqrt(np.log(2_000)), 1_000) ** 2  # values of log(1 + chi-square)
_DEPTH_STEPS = 20  # for each factor of e in depth, where a function of depth is tabulated


@dataclass(frozen=True, eq=False)
class Posterior:
    """Weights on `nodes`, a finer grid of log dispersion, for each gene.

    `peaks` are the greatest log-likelihoods on `TEST_GRID`, of the `design` that gave the evidence. It is None
    once they no longer hold.
    """

    nodes: Floats
    weights: Floats
    depth: Floats
    least_p: Floats
    design: Design | None
    peaks: Floats
    background: Background = NO_BACKGROUND

    def __getitem__(self, genes: Any) -> "Posterior":
        return replace(self, **{name: getattr(self, name)[genes] for name in ("weights", "depth", "least_p", "peaks")})

    def p_value(self, statistics: Floats, df: int) -> Floats:
        """The posterior mean of the chi-square p-value, given the statistics on `TEST_GRID`, less shared noise."""
        statistics = self.background.corrected(statistics, np.exp(TEST_GRID), self.depth[:, None])
        on_nodes = np.log1p(statistics) @ _spline(tuple(TEST_GRID), len(self.nodes)).T
        return self.mean(np.maximum(_tail(on_nodes, df), self.least_p))

    def mean(self, values: Floats) -> Floats:
        return np.einsum("gk,gk->g", self.weights, np.broadcast_to(values, self.weights.shape))

    def moments(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance."""
        mean = self.mean(values)
        return mean, np.maximum(self.mean(values**2) - mean**2, 1e-6)

    @cached_property
    def _variance(self) -> Floats:
        """Proportional to one sample's variance: the dispersion plus counting noise."""
        return np.exp(self.nodes) + counting_noise(self.depth[:, None])

    @cached_property
    def typical(self) -> Floats:
        """The dispersion that gives the posterior mean precision: with `df`, the scale of a t distribution."""
        return np.maximum(1 / self.mean(1 / self._variance) - counting_noise(self.depth), np.exp(GRID[0]))

    @cached_property
    def df(self) -> Floats:
        """The degrees of freedom of a variance estimate that is as uncertain as this one."""
        inflation = self.background.inflation(np.exp(self.nodes), self.depth[:, None])
        df = 2 / self.moments(np.log(self._variance * inflation))[1] + 1
        return 1 / (1 / df + self.background.tail_at(self.inflation))

    @cached_property
    def inflation(self) -> Floats:
        """The factor by which shared noise raises the variance of an effect at the typical dispersion."""
        return self.background.inflation(self.typical, self.depth)


def learn(design: Design, counts: Counts, workers: Workers) -> Posterior:
    """The posterior of phi or rho, for a design with totals alone or allele counts alone.

    Without replicates a gene says nothing about its own dispersion, and every gene gets the prior.
    """
    replicated = design.residual_df > 0
    steps = max(2, int(np.ceil((GRID[1] - GRID[0]) / 1.3 * np.sqrt(design.residual_df / 2))))
    nodes = np.linspace(GRID[0], GRID[-1], steps * (len(GRID) - 1) + 1)
    designs = [design] if replicated else _gene_classes(design)
    pieces = workers.map(partial(_evidence, designs, len(nodes)), (counts[rows] for rows in chunks(len(counts))))
    evidence, peaks = map(np.vstack, zip(*pieces, strict=True))
    weights = fit_prior(evidence, np.log(counts.depth + 0.1), nodes)
    if replicated:
        weights *= evidence[:, 0]
    weights /= weights.sum(axis=1, keepdims=True)
    least_p = _all_silent(counts.observed.reads, nodes) if len(design.allelic) else np.zeros((len(counts), 1))
    return Posterior(nodes, weights, counts.depth, least_p, designs[-1], peaks)


def _all_silent(reads: Floats, nodes: Floats) -> Floats:
    """The chance that a balanced gene shows the same one allele in every sample: genes by nodes.

    No p-value can be smaller. The chi-square's is, by far, for an erratic gene in a few samples, or for a few reads.
    """
    samples = np.count_nonzero(reads, axis=1)
    steps = np.ceil(_DEPTH_STEPS * np.log(np.maximum(reads.sum(axis=1) / np.maximum(samples, 1), 1e-3)))
    _, first, which = np.unique(steps * (reads.shape[1] + 1) + samples, return_index=True, return_inverse=True)
    half = np.exp(-nodes) / 2
    in_one = betaln(half, half + np.exp(steps[first, None] / _DEPTH_STEPS)) - betaln(half, half)
    return np.minimum(2 * np.exp(np.maximum(in_one * samples[first, None], -700)), 1)[which]


def _gene_classes(design: Design) -> list[Design]:
    """Kinds of gene by the size of their effects, from which to learn a prior without replicates.

    Most genes lack the last effect, so its spread shows their noise. In a 1 + 1 cross the tails can be told apart
    too: a strain effect moves both samples towards one strain and imprinting towards one parent, whereas
    an erratic gene moves each as it likes.
    """
    none, usual, large, silencing = 0.01, 0.4, 1.5, 6.0  # standard deviations
    classes: Sequence[tuple[float, ...]] = [(none,), (silencing,)]
    if design.allelic.shape == (2, 2):
        classes = [(strain, none) for strain in (0.1, usual, large, silencing)] + [
            (usual, large),
            (usual, silencing),
        ]
    return [replace(design, ridge=np.append(design.ridge[: -len(sds)], np.power(sds, -2.0))) for sds in classes]


def _tail(logs: Floats, df: int) -> Floats:
    """The p-values of these log(1 + chi-square), from a table, which is several times quicker than computing them."""
    place = np.sqrt(np.clip(logs, 0, _TABLE[-2])) * ((len(_TABLE) - 1) / np.sqrt(_TABLE[-1]))
    below, (values, slopes) = np.fmax(place, 0).astype(np.intp), _log_tails(df)
    return np.exp(values[below] + slopes[below] * (place - below))


@cache
def _log_tails(df: int) -> tuple[Floats, Floats]:
    values = np.log(np.maximum(pvalues.tail(np.expm1(_TABLE), df), pvalues.SMALLEST_P))
    return values, np.diff(values)


@cache
def _spline(grid: tuple[float, ...], nodes: int) -> Floats:
    """The matrix that interpolates values on a grid to so many equally spaced nodes."""
    return CubicSpline(grid, np.eye(len(grid)))(np.linspace(grid[0], grid[-1], nodes))


def _evidence(designs: list[Design], nodes: int, counts: Counts) -> tuple[Floats, Floats]:
    """The likelihood with the coefficients integrated out (genes by designs by nodes), and the last one's peaks."""
    heights = []
    for design in designs:
        fits = counts.fit(design, np.exp(GRID)[:, None], tolerance=GRID_TOLERANCE)
        height = fits.loglik + (np.log(design.ridge).sum() - fits.log_determinant) / 2
        if len(designs) == 1 and len(design.allelic):
            height = _corrected(height, fits.loglik, design.size, counts)
        heights.append(height @ _spline(tuple(GRID), nodes).T)
    adjusted = np.stack(heights, axis=1)
    relative = np.fmin(np.maximum(adjusted - adjusted.max(axis=(1, 2), keepdims=True), -600), 0)
    return np.exp(relative), fits.loglik[:, _TESTED]  # a failed fit is NaN, and so no evidence


def _corrected(adjusted: Floats, loglik: Floats, coefficients: int, counts: Counts) -> Floats:
    """Correct two faults that the Cox-Reid adjustment has with allele counts.

    It assumes that mean and dispersion are orthogonal. A beta-binomial's are not, which would leave rho a tenth or
    more too small in a 2 + 2 design. The modified profile likelihood has a further term: to first order, the
    correlation rho / (1 + rho) per coefficient. At low depth that is somewhat too large, as is the likelihood ratio.

    A sample with a silent allele has no spread to understate. A gene whose every sample is silent, and is fitted
    as such, has no evidence on rho at all, though the adjustment would favour large values.
    """
    paternal, reads = counts.observed.paternal, counts.observed.reads
    mixed = np.sum((paternal > 0) & (paternal < reads), axis=1) / np.maximum(np.sum(reads > 0, axis=1), 1)
    silent = (mixed == 0) & (loglik[:, 0] > -2)
    return np.where(silent[:, None], 0.0, adjusted + coefficients * mixed[:, None] * expit(GRID))
