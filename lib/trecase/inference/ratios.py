"""Likelihood-ratio statistics with the dispersions fitted anew under each hypothesis."""

from collections.abc import Collection

import numpy as np

from trecase.design.model import Design, Model
from trecase.experiment import Floats
from trecase.inference.columns import Columns
from trecase.inference.problems import Problems, product

_FIRST_GUESS = (0.05, 0.02)  # phi, rho
_OTHER_GUESSES = ((1e-3, 1e-3), (2.0, 2.0))
_SLACK = 2e-3  # a null may beat the full model by this much through rounding and early stopping


def likelihood_ratios(model: Model, problems: Problems, dna_rho: Floats, tests: Collection[str]) -> Columns:
    """`TEST_stat`, and the full model's `phi` and `rho`. A statistic is NaN where a fit failed."""
    full, dispersions = maximum(model.full, problems, starts(dna_rho))[:2]
    nulls = {test: maximum(model.nulls[test], problems, dispersions) for test in tests}
    for test, (loglik, at, coefficients) in nulls.items():
        beaten = np.flatnonzero(loglik > full + _SLACK)  # the full fit had stopped at a lesser maximum
        if len(beaten):
            start = product(coefficients[beaten], model.full.least_squares @ model.nulls[test].linear)
            again = maximum(model.full, problems[beaten], at[beaten], start)
            higher = again[0] > full[beaten]
            full[beaten[higher]], dispersions[beaten[higher]] = again[0][higher], again[1][higher]
    ratios = {f"{test}_stat": 2 * (full - null[0]) for test, null in nulls.items()}
    statistics = {name: np.where(x > -0.1, np.maximum(x, 0), np.nan) for name, x in ratios.items()}
    return statistics | {"phi": dispersions[:, 0, 0], "rho": dispersions[:, 0, 1]}


def starts(dna_rho: Floats) -> Floats:
    """Dispersions from which to start a fit."""
    return np.stack(np.broadcast_arrays(*_FIRST_GUESS, dna_rho[:, None]), axis=2)


def maximum(
    design: Design, problems: Problems, dispersions: Floats, start: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """The log-likelihood, dispersions and coefficients at the maximum. A failed fit is tried from other starts."""
    loglik, coefficients = np.full(len(problems), np.nan), np.empty((len(problems), design.size))
    dispersions, genes = dispersions.copy(), np.arange(len(problems))
    for guess in (None, *_OTHER_GUESSES):
        if guess:
            genes, start = np.flatnonzero(np.isnan(loglik)), None
            if not len(genes):
                break
            dispersions[genes, 0, :2] = guess
        pending = problems[genes] if guess else problems
        fits = pending.fit(design, dispersions[genes], free=True, contrasts=np.eye(design.size), start=start)
        loglik[genes], coefficients[genes] = fits.loglik[:, 0], fits.estimate[:, 0]
        dispersions[genes, 0, :2] = np.hstack([fits.phi, fits.rho])
    return loglik, dispersions, coefficients
