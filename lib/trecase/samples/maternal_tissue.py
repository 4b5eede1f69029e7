"""Maternal tissue in an embryo, placenta or seed sample, which mimics maternal expression."""

import numpy as np
from scipy.special import expit, logit

from trecase.experiment import Experiment, Floats
from trecase.likelihood.layout import Layout
from trecase.samples.centring import LEAST_GENES, over_crosses
from trecase.samples.typical import LEAST_READS


def maternal_share(experiment: Experiment, layout: Layout) -> Floats:
    """The share of each F1 sample's reads that come from maternal tissue; NaN where it cannot be told.

    With the tissue's profile, the paternal share falls in proportion to a gene's enrichment in the tissue, and
    the slope is the answer. Without it, the answer is the genome's excess of maternal reads, which takes both
    cross directions to tell from reference bias.
    """
    reads = experiment.allelic * (experiment.kind == "autosome")[:, None]
    deep = reads >= LEAST_READS
    known = layout.alleles & (deep.sum(axis=0) >= LEAST_GENES)
    enrichment = _enrichment(experiment)
    shares = np.full(len(known), np.nan)
    for sample in np.flatnonzero(known):
        genes = deep[:, sample]
        n, paternal = reads[genes, sample], experiment.paternal[genes, sample]
        if enrichment is None:
            weights = np.minimum(n, np.quantile(n, 0.95))  # no abundant imprinted gene may decide
            shares[sample] = np.average(paternal / n, weights=weights)
        elif np.isfinite(enrichment[genes, sample]).sum() >= LEAST_GENES:
            shares[sample] = _decline(enrichment[genes, sample], paternal / n, 1 / (1 / n + 0.02))
    if enrichment is None:
        if len(set(layout.toward_b[known])) < 2:
            return np.full(len(known), np.nan)
        dose = -logit(layout.dose)
        bias = over_crosses((logit(shares) - dose) * layout.toward_b, layout, known)
        shares = 1 - shares / expit(dose + bias * layout.toward_b)
    return np.clip(shares, 0, 1)


def explained_effect(experiment: Experiment, layout: Layout, shares: Floats, allowance: float) -> Floats:
    """The most maternal log ratio (paternal over maternal) that the tissue could give each biallelic gene.

    The profile is of other animals, so a gene may have `allowance` times the predicted share of reads from it.
    It is 0 without a profile, and for the genes that the profile lacks.
    """
    enrichment = _enrichment(experiment)
    if enrichment is None or np.isnan(shares).all():
        return np.zeros(len(experiment.genes))
    foreign = np.clip(np.nan_to_num(allowance * enrichment * shares), 0, 1 - 1e-6)
    reads = experiment.allelic * np.isfinite(shares)
    effects = -np.log1p(foreign / (1 - foreign) / layout.dose)
    return np.sum(reads * effects, axis=1) / np.maximum(reads.sum(axis=1), 1)


def _enrichment(experiment: Experiment) -> Floats | None:
    """Each gene's share of the maternal tissue's reads over its share of each sample's."""
    profile = experiment.genes["maternal_tissue"].to_numpy(float)
    if not np.nansum(profile) > 0:
        return None
    reads = np.where(np.isnan(experiment.total).all(axis=0), experiment.allelic, experiment.total) + 0.5
    reads[np.isnan(profile)] = np.nan
    return (profile / np.nansum(profile))[:, None] / (reads / np.nansum(reads, axis=0))


def _decline(enrichment: Floats, share: Floats, weights: Floats) -> float:
    """The c of share = q (1 - c enrichment), from the lower and the upper part of the genes.

    Two group means are less biased by noise in the profile than a least-squares slope is.
    """
    low, high = np.nanquantile(enrichment, [0.5, 0.9])
    cap = np.nanquantile(enrichment, 0.995)
    groups = enrichment <= low, (enrichment > high) & (enrichment <= cap)
    if not groups[1].any():
        return np.nan
    (x0, y0), (x1, y1) = (np.average([enrichment[g], share[g]], weights=weights[g], axis=1) for g in groups)
    slope = (y1 - y0) / (x1 - x0)
    return -slope / (y0 - slope * x0)
