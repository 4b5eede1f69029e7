"""Inbred, F1, backcross or a mixture: from the alleles of the autosomes, or else from totals."""

import numpy as np

from trecase.experiment import Experiment, Flags, Floats
from trecase.samples.checks.findings import Findings
from trecase.samples.checks.measures import (
    MAX_GENES,
    MIN_GENES,
    ONE_ALLELE,
    PANEL_GENES,
    Share,
    deepest,
    expected_shares,
    from_mother,
    median,
    median_of_others,
    rare,
    ratio,
)

_PURE = 0.88  # an inbred's own share; misassigned reads take up to 8% in distant species
_NOT_INBRED = 0.7  # a smaller share of its own strain rules out an inbred
_MOSTLY_MATERNAL, _WHOLLY_MATERNAL = 0.965, 0.98  # the most in an early embryo: its mean gene, and its median
_BIALLELIC = 0.75  # a gene with less of its commoner allele clearly has both
_HOMOZYGOUS = 0.25  # of a backcross's genes, at least; an unannotated male X makes up to a fifth look so
_FEW = 0.25  # of the homozygous genes: as many of another kind are too many to neglect
_BY_LUCK = 0.08  # of genes: among backcrosses, one may have this few homozygous or heterozygous
_PANEL_CONTROLS, _GENOME_CONTROLS = 0.03, 0.1  # of genes: false SNPs do not give an inbred so many with both alleles
_ALIKE = 0.2  # the most that the mean shares of a study's F1s differ
_NEAR_LABEL = 0.1  # reference bias moves an F1's share by up to this much

_F1_SHIFT, _INBRED_SHIFT = 0.13, 0.1  # of a mixture from its replicates; 20% maternal tissue gives an F1 up to 0.10
_SHIFT_ERRORS = 6  # standard errors of the typical share, which a shift must also exceed
_MEDIAN_ERROR = 1.86  # of a median, over the median absolute deviation, times root n
_EMBRYO = 0.8  # of maternal reads, in the typical gene
_LONE_INBRED = 0.92  # stands for the replicates of an inbred that has none

_MIN_EXPRESSED_GENES, _MIN_MEAN_TOTAL = 500, 50  # to place a sample by its totals
_MARKERS = 0.05  # of the genes, those that differ most between the inbreds
_MIN_SIGNAL = 1.15  # the variance of the gap between the inbreds, over what replicates explain
_MIN_F1S = 3  # for their median to mark the midpoint, whichever of them is mislabelled
_MIN_DISTANCE = 0.35  # genotypes lie 0.5 apart
_USUAL_QUANTILE, _TIMES_USUAL = 0.7, 4  # a wrong sample is this many times as far from its label as most samples


def check_genotype(experiment: Experiment, autosomes: Share, findings: Findings) -> None:
    """Exclude samples whose autosomes are those of another genotype."""
    share, f1 = autosomes.given(MIN_GENES), experiment.f1
    judged = findings.used & ~np.isnan(share)
    only_a, only_b = (autosomes.fraction(x >= ONE_ALLELE) for x in (1 - autosomes.by_gene, autosomes.by_gene))
    findings.figures |= {"genes_only_a": only_a, "genes_only_b": only_b}
    # A panel of imprinted genes can have an extreme median, but has many genes of the other strain too.
    pure = (np.maximum(share, 1 - share) >= _PURE) & (np.maximum(only_a, only_b) >= 2 * np.minimum(only_a, only_b))
    shifted = _shifted_by_parent(experiment, autosomes, judged & f1)
    wrong = judged & np.where(f1, pure & ~shifted, from_mother(experiment, share) < _NOT_INBRED)
    # A third strain has A's allele in some genes and B's in the rest.
    only_own, only_other = np.where(experiment.mother_b, [only_b, only_a], [only_a, only_b])
    usual = median_of_others(only_other, judged & ~f1 & ~wrong)
    mosaic = judged & ~f1 & (np.minimum(only_own, only_other) > _HOMOZYGOUS) & ~(only_other - usual < _HOMOZYGOUS)
    for assay in (experiment.rna, ~experiment.rna):
        if (judged & f1 & assay).any():
            mosaic |= _backcrosses(autosomes, judged & f1 & assay)
    a, b = experiment.strains
    for i in np.flatnonzero(wrong | mosaic).tolist():
        if mosaic[i]:
            shown = f"Of its autosomal genes {only_a[i]:.0%} show only {a} and {only_b[i]:.0%} only {b}"
            guess = "a backcross, or has a parent of a third strain"
        else:
            shown, guess = _share_sentence(experiment, share[i]), _genotype(experiment, share[i], pure=pure[i])
        sentence = f"{shown}, but it is labelled {_label(experiment, i)}: it is probably {guess}."
        findings.exclude(i, sentence, mislabelled=not mosaic[i])


def _shifted_by_parent(experiment: Experiment, autosomes: Share, f1: Flags) -> Flags:
    """The F1s in which most genes favour one allele as in the other F1s, yet which have a second allele.

    In a panel of imprinted genes, some genes show it. In early embryos, a little of every gene does.
    """
    f1 = f1 & experiment.rna
    commoner = np.where(autosomes.typical > 0.5, autosomes.by_gene, 1 - autosomes.by_gene)
    second, extent = autosomes.fraction(commoner < _BIALLELIC), np.abs(autosomes.mean - 0.5)
    maternal, mother_b = from_mother(experiment, autosomes.typical), experiment.mother_b
    # A whole direction may be selfed, so the other direction is the measure where there is one.
    of_a, of_b = (f1 & (mother_b == is_b) for is_b in (False, True))
    reciprocal = of_a.any() and of_b.any()
    usual_extent, usual_second, usual_maternal = (
        np.where(mother_b, median(x[of_a]), median(x[of_b])) if reciprocal else median(x[f1])
        for x in (extent, second, maternal)
    )
    controls = np.where(autosomes.genes < PANEL_GENES, _PANEL_CONTROLS, _GENOME_CONTROLS)
    embryo = reciprocal & (usual_maternal > _BIALLELIC) & (extent + 0.5 < _MOSTLY_MATERNAL)
    embryo &= np.maximum(maternal, 1 - maternal) < _WHOLLY_MATERNAL
    embryo &= (usual_second < _GENOME_CONTROLS) | (second > _FEW * usual_second) | (usual_maternal < _MOSTLY_MATERNAL)
    # A failed cross leaves the mother's strain, so a panel that is paternal in both directions needs no controls.
    paternal = reciprocal & (autosomes.genes < PANEL_GENES) & (np.maximum(maternal, usual_maternal) < 0.5)
    return f1 & (extent - usual_extent < _ALIKE) & ((second >= controls) | embryo | paternal)


def _backcrosses(autosomes: Share, f1: Flags) -> Flags:
    """The F1s that are homozygous for one strain in many genes, and heterozygous in the rest.

    A panel of imprinted genes looks the same, but there the genes with one allele have one in every sample.
    """
    commoner = np.where(autosomes.mean > 0.5, autosomes.by_gene, 1 - autosomes.by_gene)
    homozygous, biallelic = commoner >= ONE_ALLELE, np.abs(commoner - 0.5) < _BIALLELIC - 0.5
    count, both = autosomes.fraction(homozygous), autosomes.fraction(biallelic)
    # A mixture, a maternal dose or allelic dropout also leaves genes with one allele, but then others lie between.
    two_kinds = f1 & (1 - count - both < _FEW * np.maximum(count, both))
    two_kinds &= autosomes.fraction(1 - commoner >= ONE_ALLELE) < _FEW * count
    elsewhere, measured = (x[:, f1].sum(axis=1, keepdims=True) - x for x in (biallelic, ~np.isnan(commoner)))
    varies = ratio((homozygous * elsewhere).sum(axis=0), (homozygous * measured).sum(axis=0))
    plain = two_kinds & (count > _HOMOZYGOUS) & (both > 2 * _BY_LUCK) & (varies > _FEW)
    if 2 * plain.sum() < f1.sum():
        return plain
    return two_kinds & (np.minimum(count, both) > _BY_LUCK)


def _label(experiment: Experiment, sample: int) -> str:
    """The sample's genotype as the sheet gives it."""
    if experiment.f1[sample]:
        return str(experiment.cross[sample])
    return f"inbred {experiment.samples['mother'].iloc[sample]}"


def _share_sentence(experiment: Experiment, share: float) -> str:
    return f"Its autosomal reads are {max(share, 1 - share):.0%} {experiment.strains[int(share > 0.5)]}"


def _genotype(experiment: Experiment, share: float, *, pure: bool) -> str:
    if pure:
        return f"inbred {experiment.strains[int(share > 0.5)]}"
    return "an F1" if abs(share - 0.5) < _NEAR_LABEL else "an F1 or a mixture of samples"


def check_mixtures(experiment: Experiment, autosomes: Share, findings: Findings) -> None:
    """Exclude samples that are further from their label than their replicates are."""
    share, f1 = autosomes.given(MIN_GENES), experiment.f1
    group = np.char.add(experiment.cross, experiment.rna.astype(str))
    usual = median_of_others(share, findings.used, group)
    usual = np.where(np.isnan(usual) & ~f1, from_mother(experiment, np.array(_LONE_INBRED)), usual)
    expected = expected_shares(experiment)["autosome"]
    error = _MEDIAN_ERROR * median(np.abs(autosomes.by_gene - share)) / np.sqrt(np.maximum(autosomes.genes, 1))
    shifted = np.abs(share - usual) > np.maximum(np.where(f1, _F1_SHIFT, _INBRED_SHIFT), _SHIFT_ERRORS * error)
    # Endosperm is 2:1 even if the settings do not say so, which leaves it nearer its label than a mixture.
    shifted &= findings.used & (np.abs(share - expected) > np.maximum(np.abs(usual - expected), _NEAR_LABEL))
    # The median of a panel jumps between its kinds of gene, and early embryos differ in how much egg RNA is left.
    usual_mean = median_of_others(autosomes.mean, findings.used, group)
    shifted &= ~f1 | (np.abs(autosomes.mean - usual_mean) > _F1_SHIFT / 2)
    shifted &= ~f1 | (from_mother(experiment, usual) < _EMBRYO)
    accidents = rare(shifted & f1, findings.used & f1)
    for i in np.flatnonzero(shifted).tolist():
        strain = int(share[i] > usual[i])
        opening = f"{_share_sentence(experiment, share[i])}, which is unlike other {_label(experiment, i)} samples"
        if f1[i] and not accidents:
            findings.note(i, f"{opening}: if they are different tissues or stages, use `split_by`.")
        else:
            source = "an F1 or " * (not f1[i]) + f"inbred {experiment.strains[strain]}"
            tissue = ", such as its mother's tissue" * bool(f1[i] and strain == experiment.mother_b[i])
            findings.exclude(i, f"{opening}: it is probably mixed with {source}{tissue}.")


def check_expression(experiment: Experiment, unknown: Flags, findings: Findings) -> None:
    """Exclude those `unknown` samples whose expression is that of another genotype."""
    judged = findings.used & experiment.rna & ~np.isnan(experiment.library_reads[0])
    position = findings.figures["expression_position"] = _positions(experiment, judged)
    copies_b = 1.0 * experiment.mother_b + experiment.father_b
    distance = np.abs(position - copies_b / 2)
    if np.isnan(distance).all():
        return
    # Batch and tissue also move samples along this line, by as much as most of them show.
    limit = max(_MIN_DISTANCE, _TIMES_USUAL * np.nanquantile(distance, _USUAL_QUANTILE))
    nearest = np.clip(np.round(2 * position), 0, 2)
    a, b = experiment.strains
    for i in np.flatnonzero(unknown & (distance > limit) & (nearest != copies_b)).tolist():
        guess = (f"inbred {a}", "an F1", f"inbred {b}")[int(nearest[i])]
        findings.exclude(
            i,
            f"It is labelled {_label(experiment, i)}, but the genes that differ between the inbreds are "
            f"expressed as in {guess}: that is probably what it is.",
        )


def _positions(experiment: Experiment, judged: Flags) -> Floats:
    """Each sample's place between inbred A (0) and inbred B (1), by the genes that tell them apart."""
    inbred_a, inbred_b = (judged & ~experiment.f1 & (experiment.mother_b == is_b) for is_b in (False, True))
    if min(inbred_a.sum(), inbred_b.sum()) < 2:
        return np.full(len(judged), np.nan)
    depth = experiment.total[:, judged].sum(axis=1)
    rows = deepest(depth, (experiment.kind == "autosome") & (depth >= _MIN_MEAN_TOTAL * judged.sum()), MAX_GENES)
    if len(rows) < _MIN_EXPRESSED_GENES:
        return np.full(len(judged), np.nan)
    level = np.log(np.where(judged, experiment.total[rows], np.nan) + 1)
    level -= median(level - level[:, judged].mean(axis=1, keepdims=True))
    gap = level[:, inbred_b].mean(axis=1) - level[:, inbred_a].mean(axis=1)
    f1 = judged & experiment.f1
    # Where the strains do not differ, the widest gaps are noise, and an inbred may lie anywhere along them.
    noise = level[:, f1].var(axis=1, ddof=1).mean() if f1.sum() > 1 else 0
    if gap.var() < _MIN_SIGNAL * noise * (1 / inbred_a.sum() + 1 / inbred_b.sum()):
        return np.full(len(judged), np.nan)
    # As many genes of each sign, so that the F1's likeness to the higher parent cancels.
    order, count = np.argsort(gap), int(_MARKERS * len(rows) / 2)
    level -= level[:, judged].mean(axis=1, keepdims=True)
    score = median(level[order[-count:]]) - median(level[order[:count]])
    middle = median(score[f1]) if f1.sum() >= _MIN_F1S else median(score[inbred_a]) / 2 + median(score[inbred_b]) / 2
    half = median(np.abs(score - middle)[inbred_a | inbred_b])
    return 0.5 + (score - middle) / (2 * half if half > 0 else np.nan)
