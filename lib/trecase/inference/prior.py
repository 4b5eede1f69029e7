"""The prior of log dispersion, fitted to the whole genome by marginal likelihood.

It is a Student t around a trend in depth, with one scale below the trend and another above. Small p-values come
from the upper tail, so its weight is learnt too: a normal prior would call the erratic genes of a real genome.
"""

import numpy as np
from scipy.special import expit

from trecase.experiment import Floats

_DEPTH_BINS = 24
_LEAST_SCALE = 0.3
_EFFECT_SHARE = 0.01
# The prior's own parameters, each with the weak normal prior that decides where there are few genes.
_PARAMETERS = {
    "level": (np.log(0.01), 2.0),
    "slope": (0.0, 0.5),
    "curve": (0.0, 0.2),
    "log upper scale": (-0.3, 0.5),
    "slope of log scale": (0.0, 0.1),
    "log of lower over upper scale": (0.0, 0.3),
    "log df": (np.log(8), 0.7),
}
_USUAL, _LEEWAY = np.array(list(_PARAMETERS.values())).T


def fit_prior(evidence: Floats, log_depth: Floats, nodes: Floats, *, with_effects: bool) -> Floats:
    """Each gene's prior mass on `nodes`, given its likelihood there.

    `with_effects` says that the likelihoods omit an effect that a few genes have. Those genes look as if their
    dispersion were large, and are not allowed to shape the prior.
    """
    edges = np.quantile(log_depth, np.arange(1, _DEPTH_BINS) / _DEPTH_BINS)
    bins = np.unique(np.searchsorted(edges, log_depth), return_inverse=True)[1]
    members = [evidence[bins == k] for k in range(bins.max() + 1)]
    depths = np.bincount(bins, log_depth) / np.bincount(bins) - np.median(log_depth)
    effects = expit((nodes - np.log(0.1)) * 2)
    effects *= _EFFECT_SHARE * with_effects / effects.sum()
    nudges = 1e-4 * np.vstack([np.zeros(len(_USUAL)), np.eye(len(_USUAL)), -np.eye(len(_USUAL))])

    def evaluate(z: Floats) -> tuple[float, Floats, Floats]:
        """The log posterior of the standardised parameters, its gradient, and the information."""
        (mass,), up, down = np.split(_masses(_USUAL + _LEEWAY * (z + nudges), depths, nodes), [1, 1 + len(z)])
        tables = np.concatenate([mass[None] + effects, (up - down) / 2e-4])
        sums = np.hstack([tables[:, k] @ member.T for k, member in enumerate(members)])
        scores = sums[1:] / sums[0]
        information = np.einsum("pg,qg->pq", scores, scores) + np.eye(len(z))
        return np.log(sums[0]).sum() - z @ z / 2, scores.sum(axis=1) - z, information

    z, length = np.zeros(len(_USUAL)), 1.0
    height, gradient, information = evaluate(z)
    for _ in range(100):  # Fisher scoring, with shorter steps after a fall
        step = np.linalg.solve(information, gradient)
        if step @ gradient * length < 1e-4:
            break
        step *= length / max(1, np.abs(step).max())
        tried = evaluate(z + step)
        if tried[0] > height:
            z, length, (height, gradient, information) = z + step, min(1, 2 * length), tried
        else:
            length /= 4
    return _masses((_USUAL + _LEEWAY * z)[None], depths, nodes)[0][bins]


def _masses(parameters: Floats, depths: Floats, nodes: Floats) -> Floats:
    """Sets of parameters by depths by nodes. The two end nodes also hold the tails beyond them."""
    level, slope, curve, log_scale, scale_slope, log_ratio, log_df = parameters.T[:, :, None, None]
    beyond = (nodes[1] - nodes[0]) * np.cumsum(1.4 ** np.arange(9))
    points = np.concatenate([nodes[0] - beyond[::-1], nodes, nodes[-1] + beyond])
    depth, df = depths[:, None], 1 + np.exp(log_df)
    gap = points - (level + slope * depth + curve * depth**2)
    upper = _LEAST_SCALE + np.exp(log_scale + scale_slope * depth)
    z = gap / np.where(gap > 0, upper, upper * np.exp(log_ratio))
    mass = np.exp(-(df + 1) / 2 * np.log1p(z * z / df)) * np.gradient(points) + 1e-30
    mass = np.add.reduceat(mass, np.r_[0, np.arange(1, len(nodes)) + len(beyond)], axis=2)
    return mass / mass.sum(axis=2, keepdims=True)
