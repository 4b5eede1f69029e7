"""How each chromosome is inherited. Its name proposes, and the F1s' alleles decide."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from trecase.experiment import Experiment, Flags, Floats, chromosome_kinds
from trecase.samples.checks.measures import (
    EXPRESSED,
    MAX_GENES,
    ONE_ALLELE,
    PANEL_GENES,
    abundance,
    gene_shares,
    median,
    of_genes,
    ratio,
)

_BALANCED = 0.15  # a share this near to a half, or to the genome's, is biallelic
_MOST_GENES = 0.75  # of a chromosome's; pseudoautosomal genes, false SNPs and nuclear copies make up the rest
_MIN_GENES, _MANY_GENES = 3, 20  # fewer may be a scaffold's imprinted genes; more are no imprinted cluster
_MIN_ORGANELLE_GENES = 50  # biallelic ones, before nuclear copies cannot explain them
_CHANCE = 0.01  # that any chromosome of a sample gathers so many genes of one parent
_MOSAIC = 0.25  # of the other genes: with more from one parent, and the rest balanced, the sample is a backcross
_PANEL_IMPRINTED = 0.1  # of a panel's genes: with more from one parent, it was chosen for imprinting
_CLUSTER_SPAN, _ORGANELLE_LENGTH = 5e6, 2e6  # base pairs, at most
_ONE_SEX = 0.2  # of the samples without a sex; fewer may be aneuploid
_TRACE_OF_Y = 0.2  # of the highest level of chrY: less is no male's

Evidence = Literal["maternal in males", "maternal", "paternal", "holds Xist", "biallelic", "Roman numeral"]


class Reclassified(NamedTuple):
    """A chromosome whose `kind` is not the one that its name suggests. `samples` show the `evidence`."""

    chrom: str
    named_kind: str
    kind: str
    evidence: Evidence
    genes: int
    samples: tuple[str, ...]


class _Alleles(NamedTuple):
    """What one chromosome shows in each sample."""

    judged: Flags
    maternal: Flags
    paternal: Flags
    biallelic: Flags
    like_genome: Flags  # its typical gene is the autosomes'
    genes: int  # with enough reads, in the typical judged sample


def reclassify(experiment: Experiment, among: Flags) -> tuple[Reclassified, ...]:
    """The chromosomes that the F1 RNA `among` these samples shows to be of another kind than their name says."""
    codes, names = pd.factorize(experiment.genes["chrom"])
    if not (names != "").any():
        return ()
    f1 = experiment.select(samples=among & experiment.f1 & experiment.rna)
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts, named = np.cumsum(sizes) - sizes, chromosome_kinds(pd.Series(names))
    shares = 1 - gene_shares(f1.paternal, f1.allelic)
    tallies = _tallies(of_genes(shares, order), starts)
    large = np.bincount(codes, np.einsum("gs->g", ~np.isnan(shares))) >= _MIN_GENES
    roman = "ix" in {name.lower().removeprefix("chr").strip("_") for name in names}
    one_parent = (tallies[:, 1:3] >= np.maximum(_MOST_GENES * tallies[:, :1], _MIN_GENES)).any(axis=(1, 2))
    suspect = large & (one_parent | (named != "autosome") | (np.bincount(codes, experiment.xist) > 0))
    suspects = np.flatnonzero((names != "") & (suspect | (named == "x"))).tolist()

    found: dict[int, Reclassified] = {}
    # A large X is taken out of the genome in the first pass, so that it cannot hide an organelle in the second.
    for _ in range(2 * bool(suspects)):
        autosomal = (named == "autosome") & ~np.isin(np.arange(len(names)), list(found))
        genome, genes = tallies[autosomal].sum(axis=0), np.flatnonzero(autosomal[codes])
        typical = median(of_genes(shares, genes[:: len(genes) // MAX_GENES + 1]))
        for code in sorted(set(suspects) - set(found)):
            rows, kind = order[starts[code] :][: sizes[code]], str(named[code])
            own, counted = tallies[code], kind == "autosome"
            shown = _alleles(median(shares[rows]), own, genome, typical, counted=counted, chromosomes=large.sum())
            if kind != "autosome":
                verdict = _autosomal(f1, kind, shown, roman=roman)
            elif experiment.xist[rows].any():
                verdict = "x", "holds Xist", shown.maternal
            elif (verdict := _uniparental(f1, shown)) and _is_cluster(experiment.genes["start"].iloc[rows]):
                verdict = None
            if verdict:
                samples = tuple(f1.samples["sample"][verdict[2]])
                found[code] = Reclassified(names[code], kind, verdict[0], verdict[1], len(rows), samples)
        if not found:
            break
    return tuple(found.values())


def _tallies(shares: Floats, starts: np.ndarray) -> Floats:
    """Per chromosome and sample, the genes with enough reads, and those that are maternal, paternal and balanced."""
    kinds = ~np.isnan(shares), shares >= ONE_ALLELE, shares <= 1 - ONE_ALLELE, np.abs(shares - 0.5) < _BALANCED
    return np.stack([np.add.reduceat(genes, starts, dtype=int) for genes in kinds], axis=1)


def _alleles(
    middle: Floats, own: Floats, genome: Floats, typical: Floats, *, counted: bool, chromosomes: int
) -> _Alleles:
    """Compare a chromosome's median maternal share and `own` tally with the genome's, in which it may be `counted`."""
    others = genome - counted * own
    # One more gene of each kind keeps the rates above zero.
    maternal, paternal, balanced = (others[1:] + 1) / (others[0] + 3)
    backcross = (np.maximum(maternal, paternal) > _MOSAIC) & (balanced > _MOSAIC)
    panel = (others[0] < PANEL_GENES) & (maternal + paternal > _PANEL_IMPRINTED)
    judged = (own[0] >= _MIN_GENES) & ~(backcross & counted)
    # Where most samples are plainly backcrosses, so are the rest.
    judged &= (not counted) | (2 * backcross.sum() < len(backcross))
    from_parent = [
        judged
        & (genes >= np.maximum(_MOST_GENES * own[0], np.where(panel & counted, _MANY_GENES, _MIN_GENES)))
        & ((not counted) | (chromosomes * bdtrc(genes - 1, own[0], rate) < _CHANCE))
        for genes, rate in ((own[1], maternal), (own[2], paternal))
    ]
    biallelic = judged & (np.abs(middle - 0.5) < 2 * _BALANCED)
    like_genome = biallelic & ~(np.abs(middle - typical) > _BALANCED)
    genes = int(np.median(own[0][judged])) if judged.any() else 0
    return _Alleles(judged, from_parent[0], from_parent[1], biallelic, like_genome, genes)


def _is_cluster(starts: pd.Series) -> bool:
    """Whether the genes lie together on a longer chromosome, as imprinted genes do."""
    return bool(starts.max() - starts.min() < _CLUSTER_SPAN and starts.max() > _ORGANELLE_LENGTH)


def _most(samples: Flags, among: Flags) -> bool:
    return bool(2 * (samples & among).sum() > among.sum())


def _sexes(f1: Experiment, judged: Flags) -> list[Flags]:
    """The males, the females, and the samples without a sex."""
    return [judged & (f1.samples["sex"] == sex).to_numpy(bool) for sex in ("M", "F", "")]


def _uniparental(f1: Experiment, shown: _Alleles) -> tuple[str, Evidence, Flags] | None:
    """The verdict on a chromosome that is named like an autosome."""
    if not (shown.maternal | shown.paternal).any():
        return None
    males, females, unsexed = _sexes(f1, shown.judged)

    def in_unsexed(parent: Flags, other: Flags) -> bool:
        # One strain's alleles in every sample are maternal and paternal equally often.
        count = (parent & unsexed).sum()
        return bool(count > (other & unsexed).sum() and count >= _ONE_SEX * unsexed.sum())

    def in_one_sex(parent: Flags, other: Flags) -> bool:
        # A sheet with wrong sexes must not hide the chromosome that would show them.
        often = parent.sum() > other.sum() + 1 and parent.sum() >= _ONE_SEX * shown.judged.sum()
        return often or _most(parent, males) or _most(parent, females) or in_unsexed(parent, other)

    if in_one_sex(shown.maternal, shown.paternal):
        two_copies = shown.biallelic.any() and not (_most(shown.maternal, females) and _most(shown.biallelic, males))
        males_only = not (shown.judged & ~males).any() and shown.genes >= _MANY_GENES
        if two_copies or males_only:
            return "x", "maternal in males", shown.maternal
        return "uniparental", "maternal", shown.maternal
    if in_one_sex(shown.paternal, shown.maternal):
        return "uniparental", "paternal", shown.paternal
    return None


def _autosomal(f1: Experiment, kind: str, shown: _Alleles, *, roman: bool) -> tuple[str, Evidence, Flags] | None:
    """The verdict on a chromosome that is named like a sex chromosome or an organelle."""
    males, females, _ = _sexes(f1, shown.judged)
    if (shown.maternal | shown.paternal).any() or kind == "y":
        return None
    if kind == "x" and roman:
        return "autosome", "Roman numeral", shown.biallelic
    one_copy = {"x": males, "zw": females, "organelle": shown.judged}[kind]
    # A lone male among females is more likely mislabelled.
    group = one_copy.sum() > 1 or _most(one_copy, shown.judged) or 2 * one_copy.sum() == shown.judged.sum()
    enough = kind != "organelle" or shown.genes >= _MIN_ORGANELLE_GENES
    if group and enough and _most(shown.like_genome, one_copy) and not (kind == "x" and _are_female(f1, males)):
        return "autosome", "biallelic", shown.biallelic & one_copy
    return None


def _are_female(f1: Experiment, males: Flags) -> bool:
    """Whether most of these supposed males express Xist, or lack an annotated chrY."""
    counts, on_y = abundance(f1), chromosome_kinds(f1.genes["chrom"]) == "y"
    xist, y = (np.nansum(counts[genes], axis=0) for genes in (f1.xist, on_y))
    y_rate = np.nan_to_num(ratio(y, np.nansum(counts, axis=0)))
    lack_y = on_y.any() & ((y < EXPRESSED) | (y_rate < _TRACE_OF_Y * y_rate.max()))
    return _most((xist >= EXPRESSED) | lack_y, males)
