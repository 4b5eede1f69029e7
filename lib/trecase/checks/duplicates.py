"""One library under two names.

The noise ratio of two samples is their squared difference over what sampling of reads explains. It is
0 for a copied file, below 1 if they share reads, 1 for a library sequenced twice, and above 1 for
replicates, by as much as the biology varies.
"""

from dataclasses import dataclass

import numpy as np

from trecase.checks.findings import Findings
from trecase.checks.measures import Rows, alleles, deepest, median, ratio
from trecase.experiment import Experiment, Flags, Floats

_GENES, _MIN_GENES, _MIN_READS = 2_000, 50, 20
_CHI2_MEDIAN = 0.455
_SHARED_READS, _SAME_LIBRARY, _REPLICATES = 0.7, 1.2, 2.5  # noise ratios


@dataclass(frozen=True)
class _Layer:
    """Counts on a scale where sampling noise has a known variance. Both arrays are genes by samples."""

    value: Floats
    variance: Floats

    def distances(self) -> Floats:
        """The mean squared difference of each pair beyond sampling noise."""
        seen = 1.0 * ~np.isnan(self.value)
        value = np.nan_to_num(self.value)
        excess = (value**2 - np.nan_to_num(self.variance) * seen).T @ seen
        genes = seen.T @ seen
        return ratio(excess + excess.T - 2 * value.T @ value, genes * (genes >= _MIN_GENES))

    def compare(self, partner: Rows) -> tuple[Floats, Floats, Floats]:
        """Each sample against its partner: the noise ratio, its relative error, and the sampling variance."""
        variance = self.variance + self.variance[:, partner]
        squares = (self.value - self.value[:, partner]) ** 2 / variance
        genes = (~np.isnan(squares)).sum(axis=0)
        noise = np.where(genes >= _MIN_GENES, median(squares) / _CHI2_MEDIAN, np.nan)
        return noise, 2.33 / np.sqrt(np.maximum(genes, 1)), median(variance)


def _layers(experiment: Experiment) -> list[_Layer]:
    autosomal = experiment.kind == "autosome"
    total = experiment.total[deepest(np.nansum(experiment.total, axis=1), autosomal, _GENES)]
    total = np.where(total >= _MIN_READS, total, np.nan)
    size = median(total / median(total.T)[:, None])
    b, reads = alleles(experiment, autosomal, _GENES)
    # A gene that shows one allele has less noise than this scale assumes.
    reads = np.where((reads >= _MIN_READS) & (np.minimum(b, reads - b) >= 3) & experiment.f1, reads, np.nan)
    return [
        _Layer(np.log(total / size), 1 / total),
        _Layer(np.arcsin(np.sqrt(b / reads)), 0.25 / reads),
    ]


def _alike(
    layers: list[_Layer], distances: list[Floats], rna: Flags, left: Flags
) -> tuple[Rows, Floats, Flags]:
    """Each sample's nearest neighbour, their noise ratio, and whether they are one library."""
    distance = np.where(np.isnan(distances[0]), distances[1], distances[0])
    allowed = left & left[:, None] & ~np.eye(len(left), dtype=bool) & ~np.isnan(distance)
    partner = np.where(allowed, distance, np.inf).argmin(axis=1)
    paired = allowed.any(axis=1)
    index = np.arange(len(left))
    outside = (index[:, None] != index) & (index[:, None] != partner) & (rna[:, None] == rna)
    ratios, shared, unlike, possible = [], [], [], []
    for layer in layers:
        noise, error, variance = layer.compare(partner)
        noise = np.where(paired, noise, np.nan)
        # The ratio that this pair would have at its own depth, if it varied as the other samples do.
        biology = median(np.where(outside, ((noise - 1) * variance)[:, None], np.nan))
        ratios.append(noise)
        shared.append(noise < _SHARED_READS * np.exp(-3 * error))
        possible.append(~(noise > _SAME_LIBRARY * np.exp(3 * error)))
        unlike.append(1 + biology / variance > _REPLICATES * np.maximum(noise, 1) * np.exp(2 * error))
    same = np.all(possible, axis=0) & (np.any(shared, axis=0) | np.any(unlike, axis=0))
    return partner, np.fmax(*ratios), same


def find_duplicates(experiment: Experiment, findings: Findings) -> list[tuple[int, int]]:
    """Pairs that are one library: the sample with more reads, and then its copy."""
    layers = _layers(experiment)
    distances = [layer.distances() for layer in layers]
    depth = np.fmax(findings.figures["reads"], findings.figures["allelic_reads"])
    left, pairs = findings.sound.copy(), []
    partner, findings.figures["noise_ratio"], same = _alike(layers, distances, experiment.rna, left)
    while same.any():
        for i in np.flatnonzero(same):
            if left[i] and left[partner[i]]:
                kept, copy = sorted((int(i), int(partner[i])), key=lambda j: (-depth[j], j))
                pairs.append((kept, copy))
                left[copy] = False
        partner, _, same = _alike(layers, distances, experiment.rna, left)
    return pairs


def settle_duplicates(experiment: Experiment, pairs: list[tuple[int, int]], findings: Findings) -> None:
    """Keep one of each pair, or neither if their labels differ and no other check has chosen."""
    names = experiment.samples["sample"].to_numpy()
    labels = experiment.samples[["mother", "father", "sex", "assay"]].to_numpy()
    sound = findings.sound.copy()
    for kept, copy in pairs:
        if not sound[kept]:
            kept, copy = copy, kept
        opening = "Its counts differ from those of {} by no more than the sampling of reads"
        if sound[copy] and (labels[kept] != labels[copy]).any():
            for i, j in ((kept, copy), (copy, kept)):
                findings.set_aside(
                    i,
                    f"{opening.format(names[j])}, but their labels differ: they are probably one library, and "
                    "nothing shows which label is right.",
                )
        else:
            findings.set_aside(
                copy,
                f"{opening.format(names[kept])}: it is probably a duplicate of that library, not a replicate. "
                "If it is another sequencing run, add the two together.",
            )
