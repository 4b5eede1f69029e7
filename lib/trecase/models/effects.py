"""Effects with their intervals, and tests of their size, at each gene's typical dispersions."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, stdtr, stdtrit

from trecase.columns import EFFECTS, STAND_INS
from trecase.experiment import Floats
from trecase.likelihood.counts import Counts
from trecase.likelihood.model import Model
from trecase.models.moderated.dispersion import Posterior
from trecase.models.pvalues import rough_t_tail
from trecase.models.results import Columns
from trecase.settings import Settings

_ONLY_STANDARD_ERROR = {name for name, effect in (EFFECTS | STAND_INS).items() if not effect.interval}
_SEARCH_ROUNDS = 7
_FAR = 40.0
_RECIPROCAL_DF = np.linspace(1e-6, 1, 200)
_CRITICAL_T = stdtrit(1 / _RECIPROCAL_DF, 0.975)


@dataclass(frozen=True, eq=False)
class Dispersions:
    """Dispersions to hold fixed, and how to allow for their being estimates."""

    dispersions: Floats  # genes by 1 by (phi, rho, DNA's rho)
    df: Floats  # of the t distribution to which effects are referred
    inflation: Floats  # of variances
    posterior: Posterior | None = None  # with the dispersions on its `grid`, gives more exact small p-values
    grid: Floats | None = None
    peaks: Floats | None = None  # of the full model, on that grid


def measure(
    model: Model, counts: Counts, noise: Dispersions, artefacts: Floats, settings: Settings, sizes: Collection[str]
) -> Columns:
    """`loglik`, and for each effect its estimate (a natural log), `se`, `low`, `high` and tests of size.

    `artefacts` is the range of parent effects (genes by 2) that something other than imprinting could cause;
    `artefact_p` tests against that range. `sizes` is `Study.sizes`.
    """
    fits = counts.fit(model.full, noise.dispersions, contrasts=[*model.effects.values(), *np.eye(model.full.size)])
    peak, count = fits.loglik[:, 0], len(model.effects)
    penalty = np.einsum("gk,k->g", fits.estimate[:, 0, count:] ** 2, model.full.ridge) / 2
    columns: Columns = {("model", "loglik"): peak + penalty + counts.constant()}
    for k, name in enumerate(model.effects):
        estimate, se = fits.estimate[:, 0, k], np.sqrt(fits.variance[:, 0, k] * noise.inflation)
        parts = {"estimate": estimate, "se": se, "t_df": noise.df}
        if name not in _ONLY_STANDARD_ERROR:
            profile = _Profile(model, name, counts, noise, peak, estimate, se)
            parts |= profile.summary(settings, sizes)
            if name == "parent":
                parts["artefact_p"] = profile.outside(*artefacts.T)
        columns |= {(name, part): values for part, values in parts.items()}
    return columns


@dataclass(frozen=True, eq=False)
class _Profile:
    """The profile likelihood of one effect.

    Where an allele is nearly silent the likelihood is far from a parabola, and a standard error would both hide
    a clear effect and give an interval that contradicts its p-value. Those genes are refitted.
    """

    model: Model
    name: str
    counts: Counts
    noise: Dispersions
    peak: Floats
    estimate: Floats
    se: Floats

    def summary(self, settings: Settings, sizes: Collection[str]) -> dict[str, Floats]:
        parts = dict(zip(("low", "high"), self.interval(), strict=True)) if "interval" in sizes else {}
        if "min_effect" in sizes:
            least = np.full(len(self.se), logit(settings.min_effect))
            parts["min_effect_p"] = self.outside(-least, least)
            parts["balance_p"] = stdtr(self.noise.df, (np.abs(self.estimate) - logit(settings.near_balance)) / self.se)
        return parts

    def outside(self, low: Floats, high: Floats) -> Floats:
        """The p-value of the effect lying in a range; NaN where the range is one point.

        It is the tail beyond the nearer end plus that beyond the farther one (McCarthy and Smyth 2009).
        """
        p, genes = np.full(len(low), np.nan), np.flatnonzero(low < high)
        estimate, low, high, se, df = (x[genes] for x in (self.estimate, low, high, self.se, self.noise.df))
        side = np.where(estimate > (low + high) / 2, 1, -1)
        ends = [np.where(side > 0, high, low), np.where(side > 0, low, high)]
        tails = [rough_t_tail(side * (estimate - end) / se, df) for end in ends]
        clear = np.flatnonzero((estimate > high + se) | (estimate < low - se) | ((tails[0] < 0.5) & (se > 1)))
        if len(clear):
            exact = self._tail(np.tile(genes[clear], 2), np.concatenate([end[clear] for end in ends]))
            tails[0][clear], tails[1][clear] = np.split(exact, 2)
        p[genes] = np.minimum(tails[0] + tails[1], 1)
        return p

    def _tail(self, genes: np.ndarray, values: Floats) -> Floats:
        """The one-sided p-value of each value, by the likelihood ratio."""
        posterior, grid, peaks = self.noise.posterior, self.noise.grid, self.noise.peaks
        counts = self.counts[genes]
        if posterior is None or grid is None or peaks is None:
            return stdtr(self.noise.df[genes], -self._root(genes, counts, values))
        return posterior[genes].p_value(2 * (peaks[genes] - self._height(counts, values, grid[genes])), 1) / 2

    def interval(self) -> tuple[Floats, Floats]:
        critical = critical_t(self.noise.df)
        reach = np.tile(critical * self.se, (2, 1))
        lopsided = np.flatnonzero(self.se * np.tanh(np.abs(self.estimate) / 2) > 0.2)
        genes, side = np.tile(lopsided, 2), np.repeat([-1, 1], len(lopsided))
        near, far = np.zeros((2, len(genes))), np.full((2, len(genes)), np.inf)  # a step, and its distance
        step, target = np.minimum(reach[:, lopsided].ravel(), 8), critical[genes]
        counts = self.counts[genes]
        for _ in range(_SEARCH_ROUNDS if len(genes) else 0):
            tried = np.array([step, self._root(genes, counts, self.estimate[genes] + side * step)])
            near, far = np.where(tried[1] < target, tried, near), np.where(tried[1] >= target, tried, far)
            bracketed = np.isfinite(far[0])
            end = np.where(bracketed, far, near + 1)
            part = (target - near[1]) / (end[1] - near[1])
            reach[:, lopsided] = np.where(bracketed, near[0] + part * (end[0] - near[0]), np.inf).reshape(2, -1)
            inside = near[0] + np.clip(part, 0.2, 0.8) * (end[0] - near[0])
            step = np.where(bracketed, inside, np.minimum(1.6 * step, _FAR))
        return self.estimate - reach[0], self.estimate + reach[1]

    def _root(self, genes: np.ndarray, counts: Counts, values: Floats) -> Floats:
        """How many standard errors these values are from the estimates, by the likelihood ratio."""
        height = self._height(counts, values, self.noise.dispersions[genes])[:, 0]
        return np.sqrt(2 * np.maximum(self.peak[genes] - height, 0) / self.noise.inflation[genes])

    def _height(self, counts: Counts, values: Floats, dispersions: Floats) -> Floats:
        """The greatest log-likelihood with the effect held at these values."""
        full, contrast = self.model.full, self.model.effects[self.name]
        fixed = values[:, None] * contrast / (contrast @ contrast)
        fits = counts.shifted(full, fixed).fit(self.model.without[self.name], dispersions)
        return fits.loglik - np.einsum("gk,k->g", fixed**2, full.ridge)[:, None] / 2


def critical_t(df: Floats) -> Floats:
    """The 97.5% point of Student's t. It is nearly linear in 1 / df, and slow to compute gene by gene."""
    return np.interp(1 / df, _RECIPROCAL_DF, _CRITICAL_T)
