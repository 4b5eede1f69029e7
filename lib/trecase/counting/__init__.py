"""Read pairs per gene and allele, from BAM, CRAM or SAM files in one pass.

`alignments` gives BAM records, `kernels` find each among the `Targets` and join the mates, and `tally`
drives them over a file. A tally does not depend on the strandedness or on which SNPs are believed, so `cache` can
keep it whatever the other samples show. `false_snps` judges the SNPs over all samples.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer]

#: The bits of a gene's label: it takes fragments from the plus strand, the minus strand, or both.
PLUS, MINUS = 1, 2
#: BAM's four-bit codes.
BASE_CODES = {"A": 1, "C": 2, "G": 4, "T": 8}
#: A SNP of one gene is `gene * SNP_SPAN + snp`. Antisense genes can share a SNP, and each judges it for itself.
SNP_SPAN = 2**32


class Targets(NamedTuple):
    """The genome, cut into segments within which the genes do not change.

    A place is one number for chromosome and position.

    Attributes:
        edges: the first place of each segment, and one beyond the last.
        first_label, first_snp: where each segment's entries start in `labels` and `snps`.
        labels: 4 x gene + strand bits.
        snps: the sorted places of the SNPs.
        bases: 16 x strain A's code + strain B's.
    """

    edges: Integers
    first_label: Integers
    labels: Integers
    first_snp: Integers
    snps: Integers
    bases: Integers

    @property
    def genes(self) -> int:
        return int(self.labels.max()) // 4 + 1


def build_targets(start: Integers, end: Integers, label: Integers, snps: Integers, bases: Integers) -> Targets:
    """From intervals that include both ends, each with its gene's label."""
    limits = np.iinfo(np.int64)
    edges = np.unique(np.concatenate([[limits.min, limits.max], start, end + 1]))
    first = np.searchsorted(edges, start)
    sizes = np.maximum(np.searchsorted(edges, end + 1) - first, 0)
    segment = np.repeat(first - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    segment, labels = np.divmod(np.unique(segment * 2**32 + np.repeat(label, sizes)), 2**32)
    first_label = np.searchsorted(segment, np.arange(len(edges)))
    return Targets(edges, first_label, labels.astype(np.int32), np.searchsorted(snps, edges), snps, bases)
