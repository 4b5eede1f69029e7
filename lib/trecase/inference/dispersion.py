"""Each gene's posterior for a dispersion, under a prior that is learnt from the whole genome.

The evidence is the Cox-Reid adjusted likelihood on a grid of log dispersion. The prior is normal around a
trend in depth, mixed with a wider normal for the erratic genes that every real genome has.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from scipy.special import expit, ndtr

from trecase.design.model import Design
from trecase.experiment import Floats
from trecase.inference.problems import Problems, product
from trecase.workers import Workers, chunks

GRID = np.linspace(np.log(1e-5), np.log(5), 17)
#: Neighbouring grid points start so near their maximum that one Newton step is usually enough.
GRID_TOLERANCE = 1e-2

_DEPTH_BINS = 24
_LEAST_SD = 0.3
# The prior's own parameters, with the weak normal priors that decide where there are few genes.
_PARAMETERS = {
    "level": (np.log(0.01), 2.0),
    "slope": (0.0, 0.5),
    "curve": (0.0, 0.2),
    "log sd": (0.0, 0.5),
    "slope of log sd": (0.0, 0.1),
    "erratic: log odds": (-3.0, 1.0),
    "erratic: shift": (0.5, 1.0),
    "erratic: log extra sd": (0.0, 0.7),
}
_USUAL, _LEEWAY = np.array(list(_PARAMETERS.values())).T


@dataclass(frozen=True, eq=False)
class Posterior:
    """Weights on `nodes`, a finer grid of log dispersion, for each gene."""

    nodes: Floats
    weights: Floats
    depth: Floats

    def __getitem__(self, genes: Any) -> "Posterior":
        return Posterior(self.nodes, self.weights[genes], self.depth[genes])

    def refine(self, on_grid: Floats) -> Floats:
        """Interpolate genes by `GRID` to genes by `nodes`."""
        return product(on_grid, _spline(self.nodes))

    def mean(self, values: Floats) -> Floats:
        return np.einsum("gk,gk->g", self.weights, np.broadcast_to(values, self.weights.shape))

    def moments(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance."""
        mean = self.mean(values)
        return mean, np.maximum(self.mean(values**2) - mean**2, 1e-6)

    @cached_property
    def _variance(self) -> Floats:
        """Proportional to one sample's variance: the dispersion plus counting noise."""
        return np.exp(self.nodes) + 1 / (self.depth[:, None] + 0.1)

    @cached_property
    def typical(self) -> Floats:
        """The dispersion that gives the posterior mean precision: with `df`, the scale of a t distribution."""
        return np.maximum(1 / self.mean(1 / self._variance) - 1 / (self.depth + 0.1), np.exp(GRID[0]))

    @cached_property
    def df(self) -> Floats:
        """The degrees of freedom of a variance estimate that is as uncertain as this one."""
        return 2 / self.moments(np.log(self._variance))[1] + 1


def learn(design: Design, problems: Problems, workers: Workers) -> Posterior:
    """The posterior of phi or rho, for a design with totals alone or allele counts alone.

    A design without replicates says nothing about any one gene's dispersion. Its rarest effects are then taken
    as absent to learn the prior, genes that look as if they had them are discounted, and every gene gets that prior.
    """
    replicated = design.residual_df > 0
    if not replicated:
        design = design.on(np.eye(design.size)[:, :-1])
    steps = max(2, int(np.ceil((GRID[1] - GRID[0]) / 1.3 * np.sqrt(design.residual_df / 2))))
    nodes = np.linspace(GRID[0], GRID[-1], steps * (len(GRID) - 1) + 1)
    pieces = (problems[rows] for rows in chunks(len(problems)))
    evidence = np.vstack(workers.map(partial(_evidence, design, _spline(nodes)), pieces))
    prior = _prior(evidence, np.log(problems.depth + 0.1), nodes, with_effects=not replicated)
    weights = np.multiply(prior, evidence, out=prior) if replicated else prior
    weights /= weights.sum(axis=1, keepdims=True)
    return Posterior(nodes, weights, problems.depth)


def _spline(nodes: Floats) -> Floats:
    return CubicSpline(GRID, np.eye(len(GRID)))(nodes)


def _evidence(design: Design, spline: Floats, problems: Problems) -> Floats:
    fits = problems.fit(design, np.exp(GRID)[:, None], tolerance=GRID_TOLERANCE)
    adjusted = product(fits.loglik - fits.log_determinant / 2, spline)
    relative = np.maximum(adjusted - adjusted.max(axis=1, keepdims=True), -600)
    return np.exp(np.nan_to_num(relative))  # a failed fit is no evidence


def _prior(evidence: Floats, log_depth: Floats, nodes: Floats, *, with_effects: bool) -> Floats:
    """Fit the prior by marginal likelihood, and return each gene's."""
    edges = np.quantile(log_depth, np.arange(1, _DEPTH_BINS) / _DEPTH_BINS)
    bins = np.unique(np.searchsorted(edges, log_depth), return_inverse=True)[1]
    members = [np.ascontiguousarray(evidence[bins == k].T) for k in range(bins.max() + 1)]
    depths = np.bincount(bins, log_depth) / np.bincount(bins) - np.median(log_depth)
    # A gene whose effect was left out looks as if its dispersion were anywhere above the usual range.
    effects = expit((nodes - np.log(0.1)) * 2)
    effects *= _EFFECT_SHARE * with_effects / effects.sum()
    nudges = 1e-5 * np.vstack([np.eye(len(_USUAL)), -np.eye(len(_USUAL))])

    def cost(parameters: Floats) -> tuple[float, Floats]:
        table = _cells(parameters[None], depths, nodes)[0] + effects
        marginals = [np.einsum("kg,k->g", member, row) for member, row in zip(members, table, strict=True)]
        pull = np.array(
            [np.einsum("kg,g->k", member, 1 / m) for member, m in zip(members, marginals, strict=True)]
        )
        up, down = np.einsum("pbk,bk->p", _cells(parameters + nudges, depths, nodes), pull).reshape(2, -1)
        distance = (parameters - _USUAL) / _LEEWAY
        value = distance @ distance / 2 - np.log(np.concatenate(marginals)).sum()
        return value / len(evidence), (distance / _LEEWAY - (up - down) / 2e-5) / len(evidence)

    bounds = list(zip(_USUAL - 5 * _LEEWAY, _USUAL + 5 * _LEEWAY, strict=True))
    best = minimize(
        cost, _USUAL, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-12, "gtol": 1e-6}
    )
    return _cells(best.x[None], depths, nodes)[0][bins]


_EFFECT_SHARE = 0.01


def _cells(parameters: Floats, depths: Floats, nodes: Floats) -> Floats:
    """The prior mass around each node: sets of parameters by depths by nodes. The end nodes hold the tails."""
    level, slope, curve, log_sd, sd_slope, log_odds, shift, log_extra = parameters.T[:, :, None, None]
    depth, borders = depths[:, None], (nodes[1:] + nodes[:-1]) / 2
    gap = level + slope * depth + curve * depth**2 - borders
    sd, erratic = _LEAST_SD + np.exp(log_sd + sd_slope * depth), expit(log_odds)
    above = (1 - erratic) * ndtr(gap / sd) + erratic * ndtr((gap + shift) / (sd + np.exp(log_extra)))
    return np.maximum(-np.diff(above, prepend=1.0, append=0.0), 1e-30)
