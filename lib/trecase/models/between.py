"""Whether a gene's effects differ between the levels of `split_by`.

A silent allele has a huge standard error in log odds, so effects are compared as angles (the arcsine of the root of
the share), on which counting noise is even and silence is a point like any other. Each side of an estimate has the
scale that its profile-likelihood interval shows. The levels are taken as independent: the errors that tissues of one
animal share cancel in a difference, so for them the test is cautious.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit, fdtrc, logit, stdtr

from trecase.experiment import Floats
from trecase.models.background import counting_noise
from trecase.models.effects import critical_t
from trecase.models.pvalues import SMALLEST_P, adjust, simes, statistic_at
from trecase.models.table import reported

if TYPE_CHECKING:
    from trecase.models.fits import LevelFit

_ROUNDS, _SCORING_ROUNDS = 4, 6
_LEAST_GENES = 50
_PLAIN = 4.0  # standard errors, within which a gene is taken to have no imprinting
_ANYWHERE_FDR, _AVERAGE_P = 0.1, 0.05  # what makes a gene likely to differ: an effect in some level, and on average
_LEAST_LIKELY = 20  # genes, which bounds their weight
_LEAST_SCALE = 1e-4
_LEAST_RATIO = 0.5  # of the two scales. Beside silence, the end of the range cuts the outer one short


class Angles(NamedTuple):
    """An effect in each level, as levels by genes. `below` and `above` are the scales of its t distribution."""

    estimate: Floats
    below: Floats
    above: Floats
    df: Floats
    zero: Floats  # where there is no effect
    p: Floats  # of the effect, in each level alone
    noise: Floats  # the factor that the gene's replicates in the other levels have put on the scales

    @classmethod
    def of(cls, levels: Sequence["LevelFit"], effect: str) -> "Angles":
        estimate, low, high, df = (
            np.array([reported(level, effect, part) for level in levels])
            for part in ("estimate", "low", "high", "t_df")
        )
        # An effect on totals includes trans, and is not compared with an allelic one.
        allelic = np.array([level.usable.alleles for level in levels]) & np.isfinite(estimate)
        on_totals = ~allelic.any(axis=0)
        dose = levels[0].study.layout.dose if effect == "parent" else 0.5
        estimate, low, high = (np.where(on_totals, x / 4, angle(x, dose)) for x in (estimate, low, high))
        below, above = np.array([estimate - low, high - estimate]) / critical_t(df)
        below, above = np.maximum(below, above * _LEAST_RATIO), np.maximum(above, below * _LEAST_RATIO)
        zero = np.where(on_totals, 0.0, angle(np.zeros(1), dose))[None]
        noise = _noise_factors(levels) if effect == "parent" else np.ones_like(below)
        below, above = np.array([below, above]) * noise + _LEAST_SCALE
        p = np.array([level.results[effect, "p"] for level in levels])
        return cls(np.where(allelic | on_totals, estimate, np.nan), below, above, df, zero, p, noise)

    def test_equal(self) -> tuple[Floats, Floats]:
        """The p-value against one effect in all the levels that have an estimate, and its false discovery rate.

        A gene that is noisier than its replicates suggest is so in every level. So the degrees of freedom do not add up
        with the levels, and are the average one's.
        """
        known = np.isfinite(self.estimate + self.below + self.above)
        estimate, weights = np.where(known, [self.estimate, 1 / (self.below * self.above)], 0.0)
        contrasts = np.where(known.sum(axis=0) > 1, known.sum(axis=0) - 1, np.nan)
        for _ in range(_ROUNDS):
            common = (weights * estimate).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
            weights = np.where(known, np.where(common < estimate, self.below, self.above) ** -2.0, 0.0)
        df = (contrasts + 1) / np.where(known, 1 / self.df, 1e-300).sum(axis=0)
        p = np.maximum(fdtrc(contrasts, df, (weights * (estimate - common) ** 2).sum(axis=0) / contrasts), SMALLEST_P)
        average = 2 * stdtr(df, -np.abs(common - self.zero[0]) * np.sqrt(weights.sum(axis=0)))
        likely = np.isfinite(p) & (adjust(simes(self.p)) <= _ANYWHERE_FDR) & (average <= _AVERAGE_P)
        # Only a gene with an effect can differ, so those that show one get half of the error rate.
        weight = (1 + likely * max(np.isfinite(p).sum() / max(likely.sum(), _LEAST_LIKELY), 1)) / 2
        return p, np.clip(adjust(p / weight), p, 1)


def variances(levels: Sequence["LevelFit"]) -> tuple[Floats, Floats]:
    """One sample's counting noise, and that with its dispersion: levels by genes."""
    counting = np.array([counting_noise(level.study.mean_allelic) for level in levels])
    return counting, counting + [level.results["model", "rho"] for level in levels]


def _noise_factors(levels: Sequence["LevelFit"]) -> Floats:
    """The factor on each standard error that the gene's replicates in all the levels call for.

    A gene that is noisy in the other levels is probably noisier in this one than its few replicates show. By how much
    is learnt from the genes without imprinting, by a regression of their statistics.
    """
    counting, variance = variances(levels)
    squares = statistic_at(np.array([level.results["imprinting", "plain_p"] for level in levels]), 1)
    known, own = np.isfinite(variance), np.zeros_like(variance)
    for level, genes in enumerate(known):
        if genes.sum() >= _LEAST_GENES:
            trend, logs = np.vander(np.log(counting[level, genes]), 3), np.log(variance[level, genes])
            own[level, genes] = logs - trend @ np.linalg.lstsq(trend, logs)[0]
    others = (own.sum(axis=0) - own) / np.maximum(known.sum(axis=0) - known, 1)
    plain = known & (squares < _PLAIN**2)
    terms, slopes = np.column_stack([np.ones(plain.sum()), own[plain], others[plain]]), np.zeros(3)
    information = terms.T @ terms / 2 + np.eye(3)  # with a standard normal prior on each slope
    for _ in range(_SCORING_ROUNDS):
        slopes += np.linalg.solve(information, (squares[plain] / np.exp(terms @ slopes) - 1) @ terms / 2 - slopes)
    return np.exp((slopes[1] * own + slopes[2] * others) / 2)


def angle(log_odds: Floats, dose: float) -> Floats:
    """The arcsine of the root of the share that an effect gives, where the other allele has this dose."""
    return np.arcsin(np.sqrt(expit(log_odds - logit(dose))))


def between_levels(levels: Sequence["LevelFit"], parent: Angles, name: str = "between") -> dict[str, Floats]:
    """The `EFFECT_NAME_p` and `_fdr` of each effect that several of these levels have."""
    effects, alike = {"parent": parent}, _comparable_strains(levels)
    if len(alike) > 1:
        effects["strain"] = Angles.of(alike, "strain")
    return {
        f"{effect}_{name}_{part}": values
        for effect, angles in effects.items()
        for part, values in zip(("p", "fdr"), angles.test_equal(), strict=True)
    }


def _comparable_strains(levels: Sequence["LevelFit"]) -> Sequence["LevelFit"]:
    """The largest set of levels whose strain effects mean the same: one pair of strains, in the same crosses.

    With one cross direction the effect includes imprinting, so it is not compared with a reciprocal cross's.
    """
    alike = defaultdict(list)
    for level in levels:
        experiment = level.study.experiment
        if experiment.rna.any():
            alike[experiment.strains, frozenset(experiment.cross[level.study.layout.alleles])].append(level)
    return max(alike.values(), key=len, default=[])
