"""What genes without imprinting look like, learnt from the parent effects of the whole genome.

Few genes are imprinted, so the rest show how far the two crosses differ for other reasons. A gene's estimate is

    centre - maternal tissue + imprinting + noise that replicates share + noise between replicates

The last is known from the replicates. Shared noise (of a litter, an ear or a batch) is a variance with a part that
follows counting noise, one that follows the gene's dispersion, a constant, and one for the
genes with so few molecules that their statistics are not chi-square. Maternal tissue adds to every gene's
maternal odds, by a log-logistic amount. Imprinting has a few sizes, each in a share of the genes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import betaln, digamma, expit, logit

from trecase.experiment import Floats
from trecase.records import BackgroundRecord

LEAST_GENES = 50

#: Kinds of imprinting, by their sizes in log odds, and the greatest share of the genes that each may have. In greater
#: numbers, weak effects could not be told from noise, nor moderate maternal ones from tissue.
_IMPRINTED = [(0.3, -0.3), (0.3,), (-0.3,), (1, -1), (1,), (-1,), (3,), (-3,)]
_IN_GENOME = (0.012, 0.004, 0.004, 0.1, 0.2, 0.2, 0.2, 0.2)
_BESIDE_TISSUE = (0.012, 0.004, 0.004, 0.28, 0.2, 0.02, 0.2, 0.2)
_IN_PANEL = (0.3, 0.15, 0.15, 0.15, 0.1, 0.1, 0.01, 0.01)
_SIZES = np.unique(np.concatenate(_IMPRINTED))
_SIZES_OF_KINDS = np.array([np.isin(_SIZES, sizes) / len(sizes) for sizes in _IMPRINTED])
_SIZE_SPREAD = 0.45  # the standard deviation of effects around their size, as a share of it
_TISSUE_ODDS = np.geomspace(0.004, 100, 18)  # maternal reads that the tissue adds, per maternal read of the sample
_SHIFT_SPREAD = 1 / 6  # each of those stands for its neighbourhood
_TISSUE_SPREAD = 0.75  # the scale of their logs, whose standard deviation is then 1.36
_TISSUE_EVIDENCE = 2.0  # in log-likelihood. It is little, since missed tissue does more harm than imagined tissue
_LEAST_TRACE = 1e-3  # tissue that adds less to the median gene's odds makes hardly any gene significant
_TRACE_ERROR = 2.0  # the factor by which a trace may be underestimated, as weak imprinting takes some of its genes
_TRACE_CAUTION = 2.5  # standard errors by which the genome's excess of maternal reads must exceed a trace
_TISSUE_TAIL = 1e-3  # the share of genes that the tissue may make more maternal than `tissue_limit`
_USUAL_VARIANCE = 0.01
_HEAVIEST_TAIL, _TAIL_EVIDENCE = 0.5, 3.0
_TAIL_POWER = 4  # of shared noise's part in the variance. While that is small, a heavy tail is mostly imprinting
_CENTRE_DF = 10
_CENTRE_UNIT = 0.05


class Estimates(NamedTuple):
    """One value for each gene. Without shared noise, `effect / se` of an unaffected gene follows Student's t."""

    effect: Floats
    se: Floats
    df: Floats
    dispersion: Floats
    depth: Floats


@dataclass(frozen=True)
class Background:
    """How the crosses differ in genes without imprinting. The default is: by no more than replicates do.

    Attributes:
        genes: the number from which it was learnt; 0 if it could not be.
        shared: the multiple of each kind in `_shared_noise` that is added to the variance.
        tail: the reciprocal of the degrees of freedom of the shared noise, which follows Student's t.
        typical_inflation: the factor by which that raises the median gene's variance.
        tissue_odds: the maternal reads that tissue adds to the median gene, per maternal read; 0 if none is shown.
        trace_odds: the same of tissue that is likely, but too little to be shown. It can explain only weak effects.
        centre: if tissue is shown, the parent effect of a gene that is free of it.
    """

    genes: int = 0
    shared: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    tail: float = 0.0
    typical_inflation: float = 1.0
    tissue_odds: float = 0.0
    trace_odds: float = 0.0
    centre: float = 0.0

    def inflation(self, dispersion: Floats, depth: Floats) -> Floats:
        """The factor on the variance of a difference between crosses, at this dispersion and reads per sample."""
        if not any(self.shared):
            return np.ones_like(depth)
        return 1 + _shared_noise(self.shared, dispersion, depth)

    def tail_at(self, inflation: Floats) -> Floats:
        """What shared noise adds to the reciprocal of a gene's degrees of freedom."""
        return self.tail * (1 - 1 / inflation) ** _TAIL_POWER if self.tail else np.zeros(1)

    def corrected(self, statistics: Floats, dispersion: Floats, depth: Floats) -> Floats:
        """Likelihood-ratio statistics as they would be without shared noise: chi-square, where there is no effect."""
        inflation = self.inflation(dispersion, depth)
        tail = self.tail_at(inflation) + 1e-9
        return (1 - tail / 2) * np.log1p(np.maximum(statistics, 0) / inflation * tail) / tail  # Wallace's t to normal

    @property
    def record(self) -> BackgroundRecord | None:
        record = BackgroundRecord(self.genes, self.typical_inflation, self.tissue_odds, self.trace_odds)
        return record if self.genes else None

    @property
    def tissue_limit(self) -> float:
        """The parent effect that the tissue exceeds in hardly any gene."""
        odds = self.tissue_odds or _TRACE_ERROR * self.trace_odds
        return -float(np.log1p(odds * np.exp(-_TISSUE_SPREAD * logit(_TISSUE_TAIL))))


NO_BACKGROUND = Background()


def counting_noise(depth: Floats) -> Floats:
    """The variance that the sampling of so many reads adds to a dispersion."""
    return 1 / (depth + 0.1)


def _shared_noise(multiples: Iterable[float], dispersion: Floats, depth: Floats) -> Floats:
    """So much of each of the four kinds of shared noise, over one sample's variance."""
    of_counting, of_dispersion, constant, of_few_molecules = multiples
    counting = counting_noise(depth)
    variance = counting + dispersion
    shared = of_counting * counting + constant * _USUAL_VARIANCE + of_dispersion * dispersion
    return shared / variance + of_few_molecules * variance / (1 + variance)


def learn_background(
    estimates: Estimates, dose: tuple[float, float] | None, *, panel: bool, with_tail: bool = False
) -> Background:
    """Fit the background by maximum likelihood, with maternal tissue or a heavy tail only if the genes show it.

    `dose` is the effect that the parents' doses alone would give, and how far technical shifts may move the centre
    from it. Without it no tissue is looked for. In a `panel`, many genes may be weakly imprinted.
    """
    usable = np.isfinite(estimates.effect / estimates.se)
    if (size := int(usable.sum())) < LEAST_GENES:
        return NO_BACKGROUND
    genes = Estimates(*(column[usable] for column in estimates))
    parts = np.array([_shared_noise(kind, genes.dispersion, genes.depth) for kind in np.eye(4)])
    mixture, kinds = _Mixture.of(genes, parts, dose or (0.0, 1.0)), _IN_PANEL if panel else _IN_GENOME
    best, tail = mixture.maximum(np.array([0.1, 0.1, 0.02, 0.1, 0.0, 0.0, 0.0, *[0.05] * len(kinds)]), kinds, 0), 0.0
    if with_tail:
        heavy = mixture.maximum(best.x, kinds, _HEAVIEST_TAIL)
        if (best.fun - heavy.fun) * size > _TAIL_EVIDENCE:
            best, tail = heavy, _HEAVIEST_TAIL

    tissue_odds = trace_odds = 0.0
    if dose is not None:
        centre_se = np.sum(1 / (genes.se**2 * (1 + np.expm1(best.x[:4]) @ parts))) ** -0.5
        best, tissue_odds, trace_odds = _tissue(mixture, best, _IN_PANEL if panel else _BESIDE_TISSUE, tail, centre_se)
    shared = np.expm1(best.x[:4])
    return Background(
        size,
        tuple(shared.tolist()),
        tail=float(best.x[6]),
        typical_inflation=1 + float(np.median(shared @ parts)),
        tissue_odds=tissue_odds,
        trace_odds=trace_odds,
        centre=float(best.x[4] * _CENTRE_UNIT) if tissue_odds else 0.0,
    )


def _tissue(
    mixture: "_Mixture", plain: OptimizeResult, kinds: tuple[float, ...], tail: float, centre_se: float
) -> tuple[OptimizeResult, float, float]:
    """The fit to keep, `tissue_odds` and `trace_odds`. Tissue is looked for only if most genes lean maternal."""
    (dose, leeway), centre = mixture.dose, plain.x[4] * _CENTRE_UNIT
    could_show = dose + leeway - min(centre, 0) > 2 * _TISSUE_ODDS[0]
    least_excess = dose - centre - _TRACE_CAUTION * centre_se
    if not (could_show or least_excess > _LEAST_TRACE):
        return plain, 0.0, 0.0
    root = np.sqrt(max(dose - centre, _TISSUE_ODDS[0]) / 2)
    found = mixture.maximum(np.r_[plain.x[:4], dose / _CENTRE_UNIT, 0.3, plain.x[6:], root], kinds, tail)
    odds = float(found.x[-1] ** 2)
    if could_show and odds > _TISSUE_ODDS[0]:
        evidence = (mixture.maximum(plain.x, kinds, tail).fun - found.fun) * mixture.genes.sum()
        if evidence > _TISSUE_EVIDENCE:
            return found, odds, 0.0
    trace = float(min(odds, least_excess))
    return plain, 0.0, trace if trace > _LEAST_TRACE else 0.0


@dataclass(frozen=True, eq=False)
class _Mixture:
    """The likelihood of groups of genes that are nearly alike, so that its cost does not grow with the genome."""

    genes: Floats
    effect: Floats
    variance: Floats
    df: Floats
    parts: Floats  # what each kind of shared noise is a multiple of, over the variance: kinds by groups
    dose: tuple[float, float]

    @classmethod
    def of(cls, estimates: Estimates, parts: Floats, dose: tuple[float, float]) -> "_Mixture":
        t = estimates.effect / estimates.se
        cells = np.floor([12 * np.arcsinh(t / 3), 2 * np.log(estimates.se), 3 * parts[0]])
        _, group, genes = np.unique(cells.T @ [1e4, 10, 1], return_inverse=True, return_counts=True)

        def mean(values: Floats) -> Floats:
            return np.bincount(group, values) / genes

        variance = np.exp(mean(2 * np.log(estimates.se)))
        effect = np.sign(mean(t)) * np.sqrt(mean(t**2) * variance)
        return cls(genes * 1.0, effect, variance, 1 / mean(1 / estimates.df), np.array([*map(mean, parts)]), dose)

    def maximum(self, start: Floats, imprinted: tuple[float, ...], heaviest_tail: float) -> OptimizeResult:
        """The parameters are on scales on which they are about equally precise, as the optimiser needs.

        They are log(1 + x) of each kind of shared noise, the centre in `_CENTRE_UNIT`, the power of the standard error
        with which the tissue grows, `Background.tail`, and those of `_components`.
        """
        bounds = [
            *[(0, 7)] * 4,
            (-50, 50),
            (0, 1),
            (0, heaviest_tail),
            *[(1e-3, np.sqrt(most)) for most in imprinted],
            (0.02, 2),
        ]
        options = {"ftol": 1e-10, "gtol": 1e-4}
        return minimize(self._loss, start, jac=True, method="L-BFGS-B", bounds=bounds[: len(start)], options=options)

    def _loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Minus the log-likelihood per gene, and its gradient."""
        shared, centre = np.expm1(parameters[:4]), parameters[4] * _CENTRE_UNIT
        odds, shares, share_slopes = _components(parameters[7:])
        log_se = (np.log(self.variance) - np.average(np.log(self.variance), weights=self.genes)) / 2
        odds = np.exp(parameters[5] * log_se)[:, None] * odds
        means = np.hstack([-np.log1p(odds), np.broadcast_to(_SIZES, (len(odds), len(_SIZES)))])
        spreads = np.repeat([_SHIFT_SPREAD, _SIZE_SPREAD], [odds.shape[1], len(_SIZES)])
        inflation = 1 + shared @ self.parts
        variance = (self.variance * inflation)[:, None] + (spreads * means) ** 2
        shared_part = 1 - 1 / inflation
        gap, df = (
            self.effect[:, None] - centre - means,
            1 / (1 / self.df + parameters[6] * shared_part**_TAIL_POWER)[:, None],
        )
        damping = 1 / (df * variance + gap**2)
        log_kernel = np.log(df * variance * damping)
        density = np.exp((df + 1) / 2 * log_kernel - betaln(df / 2, 0.5)) / np.sqrt(df * variance) + 1e-300
        likelihood = density @ shares
        by_share = density * (self.genes / likelihood)[:, None]
        pull = (df + 1) * gap * damping
        by_variance = by_share * shares * (pull * gap - 1) / (2 * variance)
        by_mean = by_share * shares * pull
        by_df = (digamma((df + 1) / 2) - digamma(df / 2) + log_kernel + (pull * gap - 1) / df) / 2
        by_tail = -(by_share * by_df * df**2) @ shares

        off_dose, leeway = centre - self.dose[0], _CENTRE_DF * self.dose[1] ** 2
        height = self.genes @ np.log(likelihood) - (_CENTRE_DF + 1) / 2 * np.log1p(off_dose**2 / leeway)
        by_centre = by_mean.sum() - (_CENTRE_DF + 1) * off_dose / (leeway + off_dose**2)
        tail_slope = parameters[6] * _TAIL_POWER * shared_part ** (_TAIL_POWER - 1) / inflation**2
        by_inflation = by_variance.sum(axis=1) * self.variance + by_tail * tail_slope
        by_shared = self.parts @ by_inflation * (1 + shared)
        by_shift = (by_mean + 2 * by_variance * spreads**2 * means)[:, : odds.shape[1]]
        by_power = -log_se @ (by_shift * odds / (1 + odds)).sum(axis=1)
        gradient = [by_shared, by_centre * _CENTRE_UNIT, by_power, by_tail @ shared_part**_TAIL_POWER]
        gradient.append(share_slopes @ by_share.sum(axis=0))
        return -height / self.genes.sum(), -np.hstack(gradient) / self.genes.sum()


def _components(parameters: Floats) -> tuple[Floats, Floats, Floats]:
    """The odds of tissue that occur; the share of genes with each, and with each of `_SIZES`; and the shares' slopes.

    The parameters are the square roots of the shares of `_IMPRINTED`, and of the median odds of tissue if there is any.
    """
    roots, tissue = np.split(parameters, [len(_IMPRINTED)])
    rest, odds, unimprinted = 1 - roots @ roots, np.zeros(1), np.ones(1)
    tissue_slope = np.empty((0, 1 + len(_SIZES)))
    if len(tissue):
        edges = np.sqrt(_TISSUE_ODDS[1:] * _TISSUE_ODDS[:-1])
        below = np.r_[0, expit(np.log(edges / tissue**2) / _TISSUE_SPREAD), 1]
        odds, unimprinted = np.r_[0, _TISSUE_ODDS[1:]], np.diff(below)
        tissue_slope = np.r_[-2 * rest * np.diff(below * (1 - below)) / (_TISSUE_SPREAD * tissue), 0 * _SIZES][None]
    slopes = 2 * roots[:, None] * np.hstack([np.tile(-unimprinted, (len(roots), 1)), _SIZES_OF_KINDS])
    shares = np.r_[rest * unimprinted, roots**2 @ _SIZES_OF_KINDS]
    return odds, shares, np.vstack([slopes, tissue_slope])
