"""SNPs at which the strains do not differ as listed. All reads of such a SNP go to one strain, like a cis effect."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from trecase.counting import SNP_SPAN, Integers
from trecase.experiment import Flags, Floats

PROBLEMS = (
    "",
    "contradicted by an inbred",
    "contradicted by the gene's other SNPs",
    "one strain only, and no other evidence",
)
#: A base that fewer of the reads show may be sequencing errors alone.
_ERRORS = 0.02
#: A base that this share of the reads show is really there.
_PRESENT = 0.15
_CHANCE = 1e-3
_DEEP = 10
#: A SNP is discordant if its share lies this far from its gene's, on the arcsine scale (0.2 is 50:50
#: against 69:31), and by this many standard errors.
_DISCORDANT_GAP, _DISCORDANT_Z = 0.2, 3.5


def judge(counts: dict[int, pd.DataFrame], sheet: pd.DataFrame) -> pd.Series:
    """Each SNP's place in `PROBLEMS`, from the `Tally.per_snp` of some rows of the sheet with one pair of strains."""
    snps = np.unique(np.concatenate([reads.index for reads in counts.values()]))
    # Pairs with A's base and B's (last axis): in F1 RNA by the mother's strain, in each inbred, and in F1 DNA.
    crosses, inbreds = np.zeros((2, 2, len(snps), 2), np.int64)
    gene, dna = snps // SNP_SPAN, np.zeros_like(crosses[0])
    for sample, reads in counts.items():
        row, at, pairs = sheet.iloc[sample], np.searchsorted(snps, reads.index), reads.to_numpy()
        mother = int(row["mother"] == row["strain_b"])
        if row["mother"] != row["father"]:
            (crosses[mother] if row["assay"] == "rna" else dna)[at] += pairs
        elif _looks_inbred(pairs[:, mother], pairs[:, 1 - mother]):
            inbreds[mother, at] += pairs
    by_inbreds = _contradicted_by_inbreds(inbreds)
    by_gene, unconfirmed = _one_sided(gene, crosses, inbreds, dna, ~by_inbreds)
    rest = ~(by_inbreds | by_gene | unconfirmed)
    by_gene[rest] = discordant(gene[rest], *crosses.sum(axis=0)[rest].T.astype(float))
    return pd.Series(np.select([by_inbreds, by_gene, unconfirmed], [1, 2, 3], 0), snps, np.int8)


def _looks_inbred(own: Integers, other: Integers) -> bool:
    """Whether a sample's pairs at its SNPs bear out its label. A mislabelled one must not condemn sound SNPs."""
    covered = own + other >= 3
    return bool(covered.any() and (other <= _PRESENT * (own + other))[covered].mean() > 0.6)


def _contradicted_by_inbreds(inbreds: Integers) -> Flags:
    """An inbred shows the other strain's base."""
    wrong, depth = inbreds[[0, 1], :, [1, 0]], inbreds.sum(axis=2)
    return ((wrong > _PRESENT * depth) & (bdtrc(np.maximum(wrong - 1, 0), depth, _ERRORS) < _CHANCE)).any(axis=0)


def _one_sided(
    gene: Integers, crosses: Integers, inbreds: Integers, dna: Integers, usable: Flags
) -> tuple[Flags, Flags]:
    """SNPs at which the F1s lack one strain's base, and no inbred or DNA control shows that it exists.

    Returns those whose gene has that strain's reads at its other SNPs, and those that are their gene's only
    evidence. Imprinting could explain the second kind in one cross direction, so it takes both; and a strain that
    does not express the gene could, so its inbred must be absent.
    """
    reads = crosses.sum(axis=0)
    depth, rows, lacking = reads.sum(axis=1), np.arange(len(gene)), reads.argmin(axis=1)
    shown = inbreds[lacking, rows, lacking] + dna[rows, lacking]
    witnesses = inbreds[lacking, rows].sum(axis=1) + dna.sum(axis=1)
    silent = reads[rows, lacking] <= _ERRORS * depth + (depth >= 2 * _DEEP)
    suspect = usable & silent & ~((shown >= 2) & (shown > _PRESENT * witnesses))

    def over_gene(values: np.ndarray) -> np.ndarray:
        return np.bincount(gene, values)[gene]

    others = np.column_stack([over_gene(column * (usable & ~suspect)) for column in reads.T])
    share = others[rows, lacking] / np.maximum(others.sum(axis=1), 1)
    # The share is itself estimated, so the other SNPs need some depth too.
    refuted = (share >= _PRESENT) & (others.sum(axis=1) >= _DEEP) & (bdtr(reads[rows, lacking], depth, share) < _CHANCE)
    alone = over_gene(depth * usable) - depth < _DEEP
    reciprocal = (crosses.sum(axis=2) >= _DEEP / 2).all(axis=0)
    no_inbred = inbreds.sum(axis=(1, 2))[lacking] == 0
    return suspect & refuted, suspect & alone & reciprocal & no_inbred


def discordant(gene: Integers, a: Floats, b: Floats) -> Flags:
    """SNPs whose share of strain B, in reads pooled over the F1s, contradicts their gene's median SNP.

    A wrong genotype or a mapping fault favours one strain in both crosses, so pooling the crosses finds it
    and stays blind to imprinting. Of two middle SNPs, the one nearer to balance is believed.
    """
    snps = pd.DataFrame({"gene": gene, "angle": np.arcsin(np.sqrt(b / np.maximum(a + b, 1))), "reads": a + b})
    voters = snps[snps["reads"] >= _DEEP].sort_values(["gene", "angle"])
    groups = voters.groupby("gene")
    middle = voters[(groups.cumcount() - (groups["gene"].transform("size") - 1) / 2).abs() <= 0.5]
    nearest = (middle["angle"] - np.pi / 4).abs().groupby(middle["gene"]).idxmin()
    median = middle.loc[nearest].set_index("gene").reindex(gene)
    gap = np.abs(snps["angle"].to_numpy() - median["angle"].to_numpy())
    error = np.sqrt(0.25 / np.maximum(a + b, 1) + 0.25 / median["reads"].to_numpy())
    return (gap > _DISCORDANT_GAP) & (gap > _DISCORDANT_Z * error)
