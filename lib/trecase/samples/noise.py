"""Poor libraries: those that are much noisier than their replicates, and the weight that they should get.

A sample's variance in a gene is `reads_per_molecule / reads + dispersion_factor * dispersion`, and both factors
are 1 in the typical sample. They are fitted to the residuals from each cross's mean, relative to the gene's own
scatter, so that an erratic gene counts no more than any other.
"""

from typing import NamedTuple

import numpy as np

from trecase.experiment import Flags, Floats

#: A library is poor if its variance is this many times the typical one's.
POOR = 2.0
#: The only library of a cross must be worse, since litters, tissue and imprinting set it apart too. No replicate
#: exposes its outliers, so its dispersion is then raised by a further factor.
_POOR_ALONE, _LONE_CAUTION = 4.0, 2.0
_LEAST_GENES, _MOST_GENES = 200, 3_000
_LEAST_DEPTH = 10
_DEPTH_GROUPS = 5
_ROUNDS, _LEAST_ROUNDS = 12, 2
_PLAINLY_SOUND = 1.3  # a ratio at which no library will turn out poor
_LEAST_DISPERSION = 1e-3
_PRIOR_PRECISION = 1.0  # of each log factor; it settles what the genes leave open


class Noise(NamedTuple):
    """One value per sample. The two factors are 1 unless the library is poor."""

    ratio: Floats  # its variance over the typical sample's; NaN where replicates cannot show it
    reads_per_molecule: Floats
    dispersion_factor: Floats

    @classmethod
    def equal(cls, samples: int) -> "Noise":
        return cls(np.full(samples, np.nan), np.ones(samples), np.ones(samples))

    @property
    def poor(self) -> Flags:
        return self.ratio >= POOR


def library_noise(
    values: Floats, reads: Floats, groups: np.ndarray, wider: np.ndarray, samples: Flags, *, lone: bool = False
) -> Noise:
    """Compare these samples with their replicates. `values` is genes by samples, with the variance 1 / `reads`.

    Replicates have one label in `groups`. Where they are only two, they cannot show which is the poor one, and the
    samples with their label in `wider` decide. With `lone`, those also judge a sample that has no replicate.
    """
    noise = Noise.equal(len(samples))
    reads = reads[:, samples]
    genes = np.flatnonzero(reads.sum(axis=1) >= _LEAST_DEPTH * samples.sum())
    if len(genes) < _LEAST_GENES or samples.sum() < 3:
        return noise
    genes = genes[np.argsort(reads[genes].sum(axis=1), kind="stable")][:: -(-len(genes) // _MOST_GENES)]
    values, reads = values[genes][:, samples], reads[genes]
    _, group, sizes = np.unique(groups[samples], return_inverse=True, return_counts=True)
    found = _factors(values, reads, group)
    alone, in_pair = sizes[group] == 1, sizes[group] == 2
    undecided = (in_pair & (found[0] >= np.sqrt(POOR))) | (alone & lone)
    if undecided.any():
        found = np.where(undecided, _factors(values, reads, np.unique(wider[samples], return_inverse=True)[1]), found)
    noise.ratio[samples] = np.where(~alone | (undecided & (found[0] >= _POOR_ALONE)), found[0], np.nan)
    noise.reads_per_molecule[samples], noise.dispersion_factor[samples] = np.where(
        noise.poor[samples], np.maximum(found[1:], 1), 1
    )
    noise.dispersion_factor[samples] *= np.where(alone & noise.poor[samples], _LONE_CAUTION, 1)
    return noise


def _factors(values: Floats, reads: Floats, group: np.ndarray) -> Floats:
    """Each sample's variance ratio and its two factors, by Fisher scoring. The genes are in order of depth."""
    members = 1.0 * (group[:, None] == np.arange(group.max() + 1))
    replicated = members.sum(axis=0)[group] > 1
    logs, dispersion = np.zeros((2, len(group))), np.full((len(reads), 1), 0.01)
    if replicated.sum() < 3:
        return np.ones((3, len(group)))
    counting = 1 / np.maximum(reads, 1e-9)
    usual = np.median(counting, axis=1, keepdims=True)
    for round_ in range(_ROUNDS):
        from_counting = np.exp(logs[0]) * counting
        weight = 1 / (from_counting + np.exp(logs[1]) * dispersion)
        in_group = (weight @ members)[:, group]
        squares = weight * (values - ((weight * values) @ members)[:, group] / in_group) ** 2
        df = (1 - weight / in_group) * (reads > 0)
        scatter = (squares.sum(axis=1, keepdims=True) + 1e-9) / (df.sum(axis=1, keepdims=True) + 1e-9)
        ratio = np.median(1 / weight / (counting + dispersion), axis=0)
        if round_ >= _LEAST_ROUNDS and ratio.max() < _PLAINLY_SOUND:
            break
        slopes = np.array([from_counting * weight, 1 - from_counting * weight])
        score = np.einsum("kgs,gs->sk", slopes, squares / scatter - df) / 2 - _PRIOR_PRECISION * logs.T
        information = np.einsum("kgs,jgs->skj", slopes * df, slopes) / 2 + _PRIOR_PRECISION * np.eye(2)
        logs += np.clip(np.linalg.solve(information, score[..., None])[..., 0].T, -1, 1)
        logs -= np.quantile(logs[:, replicated], 0.5, axis=1, method="lower", keepdims=True)
        for genes in np.array_split(np.arange(len(reads)), _DEPTH_GROUPS):
            variance = np.mean(np.minimum(scatter[genes], 4) * np.minimum(usual[genes] + dispersion[genes], 1))
            dispersion[genes] = max(variance - np.mean(np.minimum(usual[genes], 1)), _LEAST_DISPERSION)
    return np.vstack([ratio, np.exp(logs)])
