"""The prior of log dispersion, fitted to the whole genome by marginal likelihood.

It is a Student t around a trend in depth, with one scale below the trend and another above. Small p-values come
from the upper tail, so its weight is learnt too: a normal prior would call the erratic genes of a real genome.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from trecase.experiment import Floats

_DEPTH_BINS = 24
_LEAST_SCALE = 0.3
_SETTLED = 1e-3  # the search ends when a further step promises less log posterior than this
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
_CLASS_LOG_ODDS = (-2.0, 2.0)


def fit_prior(evidence: Floats, log_depth: Floats, nodes: Floats) -> Floats:
    """Each gene's prior mass on `nodes`, given its likelihood there: genes by classes by nodes.

    Classes are alternative models of a gene. Their shares of the genome are fitted along with the prior.
    """
    edges = np.quantile(log_depth, np.arange(1, _DEPTH_BINS) / _DEPTH_BINS)
    bins = np.unique(np.searchsorted(edges, log_depth), return_inverse=True)[1]
    by_depth = evidence.reshape(len(evidence), -1)[np.argsort(bins, kind="stable")].T.copy()
    members = np.hsplit(by_depth, np.cumsum(np.bincount(bins))[:-1])
    depths = np.bincount(bins, log_depth) / np.bincount(bins) - np.median(log_depth)
    usual, leeway = np.array([*_PARAMETERS.values(), *[_CLASS_LOG_ODDS] * (evidence.shape[1] - 1)]).T
    nudges = 1e-5 * np.eye(1 + len(usual), len(usual), -1)

    @lru_cache(maxsize=2)
    def evaluate(*point: float) -> tuple[float, Floats, Floats]:
        """Minus the log posterior of the standardised parameters, its gradient, and the information."""
        z = np.array(point)
        shape, log_odds = np.hsplit(usual + leeway * (z + nudges), [len(_PARAMETERS)])
        shares = softmax(np.pad(log_odds, [(0, 0), (1, 0)]), axis=1)
        tables = np.einsum("pc,pbk->bpck", shares, _masses(shape, depths, nodes))
        tables[:, 1:] = (tables[:, 1:] - tables[:, :1]) / 1e-5
        sums = np.hstack([t.reshape(len(t), -1) @ member for t, member in zip(tables, members, strict=True)])
        scores = sums[1:] / sums[0]
        return z @ z / 2 - np.log(sums[0]).sum(), z - scores.sum(axis=1), scores @ scores.T + np.eye(len(z))

    def loss(z: Floats) -> tuple[float, Floats]:
        return evaluate(*z)[:2]

    def information(z: Floats) -> Floats:
        return evaluate(*z)[2]

    def settled(z: Floats) -> bool:
        slope = loss(z)[1]
        return bool(slope @ np.linalg.solve(information(z), slope) / 2 < _SETTLED)

    def stop(z: Floats) -> None:
        if settled(z):
            raise StopIteration

    # Scoring is quick where the prior fits the genome well, and BFGS finishes where it does not.
    options = {"initial_trust_radius": 2.0, "maxiter": 15}
    z = minimize(loss, 0 * usual, jac=True, hess=information, method="dogleg", callback=stop, options=options).x
    if not settled(z):
        z = minimize(loss, z, jac=True, method="BFGS", callback=stop).x
    return _masses((usual + leeway * z)[None, : len(_PARAMETERS)], depths, nodes)[0][bins]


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
