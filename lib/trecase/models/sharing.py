"""Imprinting in each level, when the other levels lend their evidence.

A gene has a size of effect and a share of the levels that have it. How common each size and share is, is learnt from
the genome by EM, so that unrelated levels lend nothing. Tissues of one animal have correlated errors, and would
count the same chance several times: each level's evidence is therefore divided by the sum of its correlations, which
the genes without imprinting show.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from trecase.experiment import Flags, Floats
from trecase.models.between import Angles, angle, variances
from trecase.models.fits import LevelFit
from trecase.models.imprinting import Imprinting
from trecase.workers import chunks

_PARENTS = ["maternal", "paternal"]
_SIZES = np.outer([-1, 1], np.geomspace(0.2, 6, 8)).ravel()  # in log odds
_SIZE_SPREAD = 0.3  # of a gene's effect between levels, as a share of it
_SHARES = (0.2, 0.5, 0.999)  # of the levels; a further class has about one of them
_PLAIN = 3.0  # genes within so many standard errors show the correlation of errors
_NOISIER = 5.0  # the factor on the dispersion of a gene that chance takes far
_ROUNDS = 200
_LEAST_GENES = 50
_MOST_ERROR = 0.5  # no call that is more likely wrong than right is made, however sure the others are


class Shared(NamedTuple):
    """`calls` is levels by genes. `error` is each gene's probability of being imprinted nowhere."""

    calls: np.ndarray
    error: Floats


class _Evidence(NamedTuple):
    """Levels by genes: the guarded test as a normal deviate, what a size would give on that scale, and its noise."""

    z: Floats
    scale: Floats  # the standard error of the angle; infinite where the level says nothing
    biological: Floats  # the part of the variance that is not counting noise


def share_evidence(levels: Sequence[LevelFit], own: Sequence[Imprinting], angles: Angles) -> Shared:
    """Keep each level's own calls, and add the likeliest others while the false discovery rate holds."""
    calls = np.array([level.call for level in own], object)
    evidence, dose = _evidence(levels, own, angles), levels[0].study.layout.dose
    usable = np.isfinite(evidence.scale)
    genes, error = np.flatnonzero(usable.any(axis=0)), np.full(calls.shape[1], np.nan)
    if len(genes) < _LEAST_GENES:
        return Shared(calls, error)
    evidence, usable = _Evidence(*(x[:, genes] for x in evidence)), usable[:, genes]
    weights, shares = _weights(evidence, usable), np.array([min(0.5 / len(levels), 0.1), *_SHARES])
    parts = chunks(len(genes), max(2**17 // len(levels), 64))

    def factors(part: slice) -> Floats:
        return _bayes_factors(evidence.z[:, part], evidence.scale[:, part], dose)

    heights = np.vstack([_heights(factors(x), weights[:, x], shares) for x in parts])
    posterior = _posterior(heights, len(shares))
    error[genes] = 1 - posterior.sum(axis=(1, 2))
    wrong = np.ones((2, *evidence.z.shape))  # as a maternal call, and as a paternal one
    for part in parts:
        bayes = factors(part)
        present = np.sum([posterior[part, k] * bayes * x / (1 - x + bayes * x) for k, x in enumerate(shares)], axis=0)
        wrong[:, :, part] = [1 - present[..., side].sum(axis=2) for side in (_SIZES < 0, _SIZES > 0)]

    called = np.array([calls[:, genes] == parent for parent in _PARENTS])
    allowed = np.stack([level.may_borrow[:, genes] for level in own], axis=1) & usable & ~called.any(axis=0)
    lent = _lend(wrong, called, allowed, levels[0].study.experiment.settings.fdr)
    calls[:, genes] = np.select(list(lent), _PARENTS, calls[:, genes])
    return Shared(calls, error)


def _evidence(levels: Sequence[LevelFit], own: Sequence[Imprinting], angles: Angles) -> _Evidence:
    gap = angles.estimate - angles.zero
    plain = np.array([level.results["imprinting", "plain_p"] for level in levels])
    guarded = np.maximum(plain, np.nan_to_num([level.results["parent", "artefact_p"] for level in levels]))
    plain, guarded = -ndtri(np.array([plain, guarded]) / 2) / angles.noise
    scale = np.where(plain > 1, np.abs(gap) / np.maximum(plain, 1), np.where(gap > 0, angles.below, angles.above))
    usable = (
        np.isfinite(scale + guarded)
        & (scale > 0)
        & np.array([np.where(side < 0, *x.may_borrow) for side, x in zip(gap, own, strict=True)])
    )
    counting, variance = variances(levels)
    inflation = np.array([[level.record.allelic.inflation if level.record.allelic else 1.0] for level in levels])
    evidence = [np.sign(gap) * guarded, scale, 1 - counting / (inflation * variance)]
    return _Evidence(*np.where(usable, evidence, [[[0.0]], [[np.inf]], [[0.0]]]))


def _weights(evidence: _Evidence, usable: Flags) -> Floats:
    """One over the sum of each level's correlations with the levels. Counting noise is never shared."""
    plain = usable & (np.abs(evidence.z) < _PLAIN)
    z, root = evidence.z * plain, np.sqrt(evidence.biological)
    products, genes = z @ z.T, (1.0 * plain) @ plain.T
    correlation = np.where(products > 2 * np.sqrt(genes), products / ((root * plain) @ (root * plain).T + 1e-9), 0.0)
    np.fill_diagonal(correlation, 0)
    # The genes that chance takes far are those that vary more between animals than they seem to.
    root = np.sqrt(1 - (1 - evidence.biological) / (1 + (_NOISIER - 1) * evidence.biological))
    return usable / (1 + np.minimum(root * (correlation @ root), usable.sum(axis=0) - usable))


def _bayes_factors(z: Floats, scale: Floats, dose: float) -> Floats:
    """The likelihood of each size over that of no effect: levels by genes by sizes."""
    means = angle(_SIZES, dose) - angle(np.zeros(1), dose)
    spreads = np.abs(angle(_SIZES * (1 + _SIZE_SPREAD), dose) - angle(_SIZES * (1 - _SIZE_SPREAD), dose)) / 2
    z, scale = z[..., None], scale[..., None]
    variance = 1 + (spreads / scale) ** 2
    return np.exp(np.clip((z**2 - (z - means / scale) ** 2 / variance) / 2, -50, 300)) / np.sqrt(variance)


def _heights(bayes: Floats, weights: Floats, shares: Floats) -> Floats:
    """The log-likelihood of each class of gene: that without imprinting, and then shares by sizes."""
    heights = [np.einsum("lg,lgs->gs", weights, np.log1p(share * (bayes - 1))) for share in shares]
    return np.hstack([np.zeros((weights.shape[1], 1)), *heights])


def _posterior(heights: Floats, shares: int) -> Floats:
    """Each gene's probability of each kind of imprinting: genes by shares by sizes. Size and share are independent."""
    likelihood, kinds = softmax(heights, axis=1) + 1e-30, shares * len(_SIZES)
    prior = np.r_[0.97, np.full(kinds, 0.03 / kinds)]
    for _ in range(_ROUNDS):
        genes = prior * ((1 / (likelihood @ prior)) @ likelihood) + 0.01
        imprinted = genes[1:].reshape(shares, -1)
        prior = np.r_[genes[0], np.outer(imprinted.sum(axis=1), imprinted.sum(axis=0)).ravel() / imprinted.sum()]
        prior /= prior.sum()
    return (likelihood * prior / (likelihood @ prior)[:, None])[:, 1:].reshape(len(heights), shares, -1)


def _lend(wrong: Floats, called: Flags, open_: Flags, fdr: float) -> Flags:
    """The calls to add, so that the mean probability of error stays within `fdr`, among them and among all."""
    errors = np.sort(wrong[open_ & (wrong <= _MOST_ERROR)])
    excess = np.cumsum(errors - fdr) + min(np.sum(wrong[called] - fdr), 0)
    return open_ & (wrong <= errors[excess <= 0].max(initial=-1))
