"""The allelic share of a sample's typical gene, unmoved by the genes that differ from it."""

from typing import NamedTuple

import numpy as np

from trecase.experiment import Floats

LEAST_READS = 10
_CUTOFF = 4.0  # standard deviations beyond which a gene has no weight
_ROUNDS = 6


class Typical(NamedTuple):
    """One value per sample."""

    share: Floats
    low: Floats  # the 95% interval
    high: Floats
    genes: Floats  # those with at least `LEAST_READS`


def typical_share(hits: Floats, reads: Floats) -> Typical:
    """Tukey's biweight of hits / reads (genes by samples), each gene weighted by its precision.

    Nothing is filtered on its share, so the estimate is as good at 0 and 1 as between them.
    """
    samples = zip(np.ascontiguousarray(hits.T), np.ascontiguousarray(reads.T), strict=True)
    return Typical(*np.reshape([_one_sample(*sample) for sample in samples], (-1, 4)).T)


def _one_sample(hits: Floats, reads: Floats) -> tuple[float, float, float, float]:
    deep = reads >= LEAST_READS
    if not deep.any():
        return np.nan, np.nan, np.nan, 0
    reads = reads[deep]
    shares = hits[deep] / reads
    centre = np.median(shares)
    noise = max(centre * (1 - centre), 0.02)
    deeper = reads >= np.median(reads)
    scatter = (1.48 * np.median(np.abs(shares[deeper] - centre))) ** 2
    precision = 1 / (noise / reads + max(scatter - noise / np.median(reads[deeper]), 0.002 * noise))
    for _ in range(_ROUNDS):
        inside = np.maximum(1 - (shares - centre) ** 2 * precision / _CUTOFF**2, 1e-6)
        weights = precision * inside**2
        centre = np.sum(weights * shares) / weights.sum()
    slope = max(np.sum(precision * inside * (5 * inside - 4)), weights.sum() / 2)
    error = np.sqrt(np.sum((weights * (shares - centre)) ** 2)) / slope
    half = 1.96 * error * (1 + 3 / len(reads)) + 3 / reads.sum()  # no stray read does not prove a share of 0
    return centre, max(centre - half, 0), min(centre + half, 1), len(reads)
