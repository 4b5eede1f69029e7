"""The genome-wide shift in each sample's allelic ratio: reference bias and excess maternal reads."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from trecase.design.layout import Layout
from trecase.experiment import Experiment, Floats
from trecase.inference.samples.typical import LEAST_READS, typical_share

LEAST_GENES = 100
_GENES_PER_BIN, _MOST_BINS = 1500, 6


class Centring(NamedTuple):
    """Log odds that a sample's typical autosomal gene has beyond the dose of the two parents."""

    toward_b: float  # shared by all samples: strain B over A
    paternal: Floats  # the rest, per sample: paternal over maternal
    estimated: bool
    by_depth: Floats | float = 0.0  # per gene: what genes of its depth add to `toward_b`


def no_centring(layout: Layout) -> Centring:
    return Centring(0.0, np.zeros(len(layout.male)), estimated=False)


def estimate_centring(experiment: Experiment, layout: Layout) -> Centring:
    """Centre the F1 samples that have enough genes. With one cross direction, all of the mean is `toward_b`."""
    cells = np.ix_(experiment.kind == "autosome", layout.alleles)
    typical = typical_share(experiment.paternal[cells], experiment.allelic[cells])
    shift = np.full(len(layout.male), np.nan)
    shift[layout.alleles] = np.where(typical.genes >= LEAST_GENES, logit(typical.share.clip(0.01, 0.99)), np.nan)
    shift += logit(layout.dose)
    if np.isnan(shift).all():
        return no_centring(layout)
    toward_b = float(over_crosses(shift * layout.toward_b, layout, np.isfinite(shift)))
    paternal = shift - toward_b * layout.toward_b
    usual = over_crosses(paternal, layout, np.isfinite(shift))
    paternal = np.where(np.isnan(paternal), usual * layout.alleles, paternal)
    return Centring(toward_b, paternal, estimated=True, by_depth=_depth_trend(experiment, layout))


def _depth_trend(experiment: Experiment, layout: Layout) -> Floats | float:
    """How reference bias changes with a gene's allele-specific reads. It can be greatest where they are few."""
    crosses = [cross for sign in (1, -1) if (cross := layout.alleles & (layout.toward_b == sign)).any()]
    reads, paternal = (
        np.column_stack([x[:, c].sum(axis=1) for c in crosses]) for x in (experiment.allelic, experiment.paternal)
    )
    signs, depth = np.array([layout.toward_b[cross][0] for cross in crosses]), np.log1p(reads.sum(axis=1))
    genes = np.flatnonzero((experiment.kind == "autosome") & (reads.min(axis=1) >= LEAST_READS))
    count = min(len(genes) // _GENES_PER_BIN, _MOST_BINS)
    if count < 3:
        return 0.0

    def odds(members: np.ndarray) -> float:
        return np.mean(logit(typical_share(paternal[members], reads[members]).share.clip(0.01, 0.99)) * signs)

    which = np.searchsorted(np.quantile(depth[genes], np.arange(1, count) / count), depth[genes])
    bins = [genes[which == k] for k in np.unique(which)]
    return np.interp(depth, [np.median(depth[members]) for members in bins], list(map(odds, bins))) - odds(genes)


def over_crosses(values: Floats, layout: Layout, samples: np.ndarray) -> Floats:
    """The mean along the last axis over these F1 samples, with equal weight for the two cross directions."""
    crosses = [samples & (layout.toward_b == sign) for sign in (1, -1)]
    return np.mean([values[..., cross].mean(axis=-1) for cross in crosses if cross.any()], axis=0)
