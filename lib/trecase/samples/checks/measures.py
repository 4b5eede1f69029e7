"""Summaries of counts that several checks use. None of them warns on empty input."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trecase.experiment import Experiment, Flags, Floats

Rows = NDArray[np.intp]

#: A gene's allelic ratio is read in a sample that has this many allele-specific reads of it.
MIN_READS = 8
#: A gene with this share of one allele is monoallelic, to allow for misassigned reads.
ONE_ALLELE = 0.9
#: A study with fewer genes may be a panel that was chosen for imprinting.
PANEL_GENES = 1_000
#: A sample's genotype is judged if this many autosomal genes have enough allele-specific reads.
MIN_GENES = 30
#: A gene with this many reads is expressed; so many must be expected before their absence means anything.
EXPRESSED = 12
MAX_GENES = 5_000  # of the deepest genes: more would cost time and change no verdict
_RARE = 0.25  # of the samples
_LEANS = 0.7  # a gene leans to a strain that has this share,
_LEAN_ERRORS = 2.5  # if that is this many binomial standard errors from balance


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """The quotient, NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def median(values: Floats) -> Floats:
    """The median down the first axis, of the values that are not NaN."""
    if not len(values):
        return np.full(values.shape[1:], np.nan)
    ordered, count = np.sort(values, axis=0), len(values) - np.isnan(values).sum(axis=0)
    columns = np.indices(values.shape[1:], sparse=True)
    return (ordered[(count - 1) // 2, *columns] + ordered[count // 2, *columns]) / 2


def median_of_others(values: Floats, peers: Flags, groups: NDArray[np.generic] | None = None) -> Floats:
    """For each sample, the median over the other `peers` of its group."""
    medians, groups = np.full(len(values), np.nan), np.zeros(len(values)) if groups is None else groups
    for group in np.unique(groups):
        members = groups == group
        counted = members & peers & ~np.isnan(values)
        ordered = np.sort(values[counted])
        medians[members] = median(ordered)
        # Without a sample's own value, those above it move down a rank.
        ranks, others = np.searchsorted(ordered, values[counted]), len(ordered) - 1
        middle = np.array([[(others - 1) // 2], [others // 2]])
        medians[counted] = ordered[middle + (middle >= ranks)].mean(axis=0) if others > 0 else np.nan
    return medians


def deepest(depth: Floats, among: Flags, limit: int) -> Rows:
    """The rows of at most `limit` genes with the most reads, which bounds a check's cost."""
    rows = np.flatnonzero(among & (depth > 0))
    return rows if len(rows) <= limit else np.sort(rows[np.argpartition(depth[rows], -limit)[-limit:]])


def of_genes(counts: Floats, rows: Rows) -> Floats:
    """These rows, with each sample's values side by side in memory, where sums and sorting are several times faster."""
    return np.asfortranarray(counts.take(rows, axis=0))


def alleles(experiment: Experiment, among: Flags, limit: int = MAX_GENES) -> tuple[Floats, Floats]:
    """Strain B's reads and all allele-specific reads of the best-covered genes, 0 where there are none."""
    rows = deepest(np.einsum("gs->g", experiment.allelic), among, limit)
    reads = of_genes(experiment.allelic, rows)
    return np.where(reads > 0, of_genes(experiment.b, rows), 0.0), reads


def gene_shares(b: Floats, reads: Floats) -> Floats:
    """Strain B's share of each gene and sample, NaN where there are too few reads."""
    return b / np.where(reads >= MIN_READS, reads, np.nan)


def from_mother(experiment: Experiment, share: Floats) -> Floats:
    """Strain B's share as that of the labelled mother's strain."""
    return np.where(experiment.mother_b, share, 1 - share)


def abundance(experiment: Experiment) -> Floats:
    """Totals, or allele-specific reads in a study that has no totals."""
    return experiment.allelic if np.isnan(experiment.total).all() else experiment.total


def rare(odd: Flags, among: Flags) -> bool:
    """Whether the odd samples are few enough to be accidents, and not a tissue, stage or mutant."""
    return bool(odd.sum() <= max(1, _RARE * among.sum()))


def leaning(b: Floats, reads: Floats, centre: Floats | float, share: float = _LEANS) -> Floats:
    """+1 where strain B has clearly `share` or more of a gene, -1 where A has, else 0.

    `centre` is B's share at balance, so that reference bias and a 2:1 dose do not count.
    """
    for_b, for_a = b * (1 - centre), (reads - b) * centre
    clear = (for_b - for_a) ** 2 > _LEAN_ERRORS**2 * reads * centre * (1 - centre)
    strong = np.abs(for_b - for_a) >= (2 * share - 1) * (for_b + for_a)
    return np.sign(for_b - for_a) * (clear & strong & (reads >= MIN_READS))


@dataclass(frozen=True)
class Share:
    """Strain B's share in one part of the genome.

    Attributes:
        by_gene: genes by samples, NaN where a gene has too few reads.
        genes: the number of genes with enough reads, per sample.
        typical: the median over those genes; where there is none, the share of the pooled reads.
    """

    by_gene: Floats
    genes: Floats
    typical: Floats

    @classmethod
    def of(cls, experiment: Experiment, among: Flags) -> "Share":
        b, reads = alleles(experiment, among)
        by_gene = gene_shares(b, reads)
        genes = (~np.isnan(by_gene)).sum(axis=0)
        pooled = ratio(b.sum(axis=0), reads.sum(axis=0))
        return cls(by_gene, genes, np.where(genes > 0, median(by_gene), pooled))

    @cached_property
    def mean(self) -> Floats:
        """The mean over genes, which moves smoothly where the median jumps between kinds of gene."""
        return self.fraction(np.fmax(self.by_gene, 0))

    def fraction(self, cells: Flags | Floats) -> Floats:
        """The fraction of each sample's genes for which this holds."""
        return ratio(cells.sum(axis=0), self.genes)

    def given(self, genes: int) -> Floats:
        """The typical share, NaN where fewer than `genes` genes show it."""
        return np.where(self.genes >= genes, self.typical, np.nan)


def expected_shares(experiment: Experiment) -> dict[str, Floats]:
    """Strain B's share as the labels predict it. X inactivation leaves an F1 female's X open."""
    mother, father = experiment.mother_b * 1.0, experiment.father_b * 1.0
    copies = experiment.settings.maternal_copies
    return {
        "autosome": (copies * mother + father) / (copies + 1),
        "x": np.where(experiment.male | ~experiment.f1, mother, np.nan),
        "mito": mother,
    }
