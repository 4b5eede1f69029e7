"""Sex and karyotype, from chrY, Xist and the alleles of chrX.

No one sign decides. A female may lack Xist (undifferentiated cells) or show one X (full skew), and
a male may have some Xist (maternal tissue).
"""

from dataclasses import dataclass

import numpy as np

from trecase.experiment import Experiment, Flags, Floats
from trecase.samples.checks.findings import Findings
from trecase.samples.checks.measures import EXPRESSED, ONE_ALLELE, Share, abundance, gene_shares, median, rare, ratio
from trecase.text import listed

_MIN_X_GENES, _MIN_FOUND_X_GENES = 5, 20  # to judge an annotated chrX, and one found from the counts
_ON, _OFF = 0.2, 0.03  # of the level in samples that express the gene
_MIN_Y_GENES, _MAX_Y_GENES = 3, 40  # male-only genes: fewer may be chance, and more a difference in tissue
_MIN_EACH_SEX = 3  # samples, to find an unannotated chrY
_TWO_X = 0.8  # with no more of one strain, a sample has two X chromosomes
_FEMALE_PATERNAL = 0.25  # at least, of a chrX gene in the typical female
_FULL_XIST = 0.5  # of the females' level: more than a male gets from maternal tissue
_WHOLLY = 0.97  # of one strain's X: more than skew gives a female whose sisters show both


@dataclass(frozen=True)
class _Marker:
    """The expression of genes that some samples have and others lack.

    Attributes:
        level: per sample, relative to those that have them; NaN if no gene divides the samples so.
        on, off: the samples that clearly have them, and that clearly lack them.
        genes: the number of such genes.
    """

    level: Floats
    on: Flags
    off: Flags
    genes: int

    @classmethod
    def of(cls, counts: Floats, size: Floats) -> "_Marker":
        """`counts` is samples by genes; `size` is each sample's library size, NaN to leave it out."""
        rate = counts / size[:, None]
        top = np.fmax.reduce(rate, axis=0)
        expected = median(np.where(rate >= _ON * top, rate, np.nan)) * size[:, None]
        absent = (expected >= EXPRESSED) & (counts <= _OFF * expected)
        divides = absent.any(axis=0) & (counts >= EXPRESSED).any(axis=0)
        by_gene = ratio(counts, expected * (expected >= EXPRESSED))[:, divides]
        # One gene does not speak for all: it may be a tissue's own, or a misplaced copy from elsewhere.
        level, shown = median(by_gene.T), (by_gene >= _ON).sum(axis=1)
        return cls(level, level >= _ON, (level <= _OFF) & (shown < 2), int(divides.sum()))


def _y_genes(experiment: Experiment, size: Floats, male: Flags, female: Flags) -> Flags:
    """chrY; or, if it is not annotated, the genes that all these males express and at most one female."""
    annotated = experiment.kind == "y"
    same_crosses = set(experiment.cross[male]) == set(experiment.cross[female])
    if annotated.any() or min(male.sum(), female.sum()) < _MIN_EACH_SEX or not same_crosses:
        return annotated
    counts = abundance(experiment)
    lowest = (counts[:, male] / size[male]).min(axis=1, keepdims=True)
    present = ~(counts[:, female] / size[female] <= _OFF * lowest)
    found = (counts[:, male].min(axis=1) >= EXPRESSED) & (present.sum(axis=1) <= 1)
    return found & (_MIN_Y_GENES <= found.sum() <= _MAX_Y_GENES)


def _x_genes(experiment: Experiment, male: Flags, female: Flags) -> Flags:
    """An unannotated chrX: the genes that are maternal in all these males, and not in most females."""
    if male.sum() < 2:
        return np.zeros(len(experiment.genes), bool)
    males, females = (
        gene_shares(experiment.paternal[:, group], experiment.allelic[:, group]) for group in (male, female)
    )
    return (males <= 1 - ONE_ALLELE).all(axis=1) & (median(females.T) >= _FEMALE_PATERNAL)


@dataclass(frozen=True)
class _Signs:
    """What each sample is labelled, and what it shows.

    Attributes:
        has_y: chrY is expressed, and by more than a trace of a male's reads.
        xist_unknown: it has next to no Xist, and no other sample shows how much to expect.
        one_x, two_x: an F1's X has the alleles of one strain, or of both.
        wholly_one_x: the other strain's are no more than misassigned reads.
    """

    female: Flags
    male: Flags
    y: _Marker
    has_y: Flags
    xist: _Marker
    xist_unknown: Flags
    one_x: Flags
    two_x: Flags
    wholly_one_x: Flags

    def sentence(self, sample: int) -> str:
        signs = {
            "chrY expression": self.has_y,
            "no chrY expression": self.y.off,
            "Xist expression": self.xist.on,
            "no Xist expression": self.xist.off,
            "one strain's X": self.one_x,
            "both strains' X": self.two_x,
        }
        shown = listed([sign for sign, samples in signs.items() if samples[sample]])
        return f"It is labelled {'male' if self.male[sample] else 'female'} but shows {shown}"


def _signs(experiment: Experiment, x: Share, judged: Flags) -> _Signs:
    counts = abundance(experiment)
    size = np.einsum("gs->s", np.fmax(counts, 0))
    size = np.where(judged & (size > 0), size, np.nan)
    female, male = judged & (experiment.samples["sex"].to_numpy() == "F"), judged & experiment.male
    xist_counts = counts[experiment.xist].T
    xist, lacks_xist = _Marker.of(xist_counts, size), xist_counts.sum(axis=1) < EXPRESSED
    y_counts = counts[_y_genes(experiment, size, male & xist.off, female & xist.on)].T
    y = _Marker.of(y_counts, size)

    share = x.given(_MIN_X_GENES)
    if not (experiment.kind == "x").any():
        found = _x_genes(experiment, male & xist.off & experiment.f1, female & xist.on & experiment.f1)
        share = np.where(female, Share.of(experiment, found).given(_MIN_FOUND_X_GENES), np.nan)
    share = np.where(judged & experiment.f1, share, np.nan)
    major = np.maximum(share, 1 - share)
    one_x, two_x = major >= ONE_ALLELE, major <= _TWO_X
    mean = x.mean  # the median of shallow genes reaches 100% too soon
    wholly_one_x = one_x & (np.maximum(mean, 1 - mean) >= _WHOLLY)

    if y.genes:
        # Where no male sets the scale, a trace of a male's reads also divides the samples.
        typical = np.median(counts[counts >= EXPRESSED])
        abundant = (y_counts >= typical).sum(axis=1) >= 2
        has_y = y.on & (abundant | (y.on & male).any() | (~two_x & ~xist.on & (one_x | xist.off)))
    else:
        # In a study of males alone, chrY divides nothing.
        expressed = (y_counts >= EXPRESSED).sum(axis=1) >= _MIN_Y_GENES
        has_y = expressed & one_x & experiment.xist.any() & lacks_xist
    xist_unknown = np.isnan(xist.level) & ~(xist_counts.sum(axis=1) >= EXPRESSED)
    return _Signs(female, male, y, has_y, xist, xist_unknown, one_x, two_x, wholly_one_x)


def _conclusions(signs: _Signs) -> tuple[list[tuple[Flags, str]], list[tuple[Flags, str]]]:
    """Grounds for exclusion, and then for a note. The first that applies to a sample stands."""
    female, male, y, has_y, xist = signs.female, signs.male, signs.y, signs.has_y, signs.xist
    one_x, two_x = signs.one_x, signs.two_x
    xist_only = np.isnan(y.level) & ~two_x
    silent = female & xist.off & ~two_x
    lone_silent = silent & rare(silent, female)
    lone_x = female & one_x & signs.xist_unknown & rare(female & one_x, female) & (female & two_x).any()
    exclusions = [
        (has_y & ((two_x & (female | male)) | (female & xist.on)), "a mixture of a male and a female, or XXY"),
        (female & has_y, "male"),
        (female & one_x & xist.off & y.off, "an XO female"),
        (female & one_x & xist.off, "male or an XO female"),
        (lone_silent & xist_only & (male & xist.off).any(), "male or an XO female"),
        (lone_x & signs.wholly_one_x & y.off, "an XO female"),
        (lone_x & signs.wholly_one_x, "male or an XO female"),
        (male & two_x, "female"),
        (male & y.off & (xist.on | ((female & y.off).any() & ~one_x)), "female"),
        (male & xist_only & (xist.level > _FULL_XIST) & (female & xist.on).any(), "female"),
    ]
    notes = [
        (lone_silent, "it may be male or XO, or its cells may not have inactivated an X"),
        (lone_x, "with no Xist to tell, it may be male, XO or a strongly skewed female"),
    ]
    return exclusions, notes


def check_sex(experiment: Experiment, x: Share, findings: Findings) -> Flags:
    """Exclude samples of the wrong sex or karyotype. Returns those that are male, whatever their label."""
    signs = _signs(experiment, x, findings.used & experiment.rna)
    findings.figures |= {"y_level": signs.y.level, "xist_level": signs.xist.level}
    exclusions, notes = _conclusions(signs)
    for i in range(len(experiment.samples)):
        if guess := next((guess for found, guess in exclusions if found[i]), None):
            findings.exclude(
                i, f"{signs.sentence(i)}: it is probably {guess}.", mislabelled=guess in ("male", "female")
            )
        elif note := next((note for found, note in notes if found[i]), None):
            findings.note(i, f"{signs.sentence(i)}: {note}.")
    return (signs.male | signs.has_y) & signs.one_x
