"""Sex and karyotype, from chrY, Xist and the alleles of chrX.

No one sign decides. A female may lack Xist (undifferentiated cells) or show one X (full skew), and
a male may have some Xist (maternal tissue).
"""

from dataclasses import dataclass

import numpy as np

from trecase.checks.findings import Findings, listed
from trecase.checks.measures import abundance, gene_shares, median, rare, ratio
from trecase.checks.shares import Share
from trecase.experiment import Experiment, Flags, Floats

_MIN_X_GENES, _MIN_FOUND_X_GENES = 5, 20
_ON, _OFF = 0.2, 0.03  # of the level in samples that express the gene
_MAX_Y_GENES = 40  # more male-only genes than this come from a difference in tissue
_MIN_EXPECTED = 12  # reads, before their absence means anything


@dataclass(frozen=True)
class Switch:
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
    def of(cls, counts: Floats, size: Floats) -> "Switch":
        """`counts` is samples by genes; `size` is each sample's library size, NaN to leave it out."""
        rate = counts / size[:, None]
        top = np.fmax.reduce(rate, axis=0)
        expected = median(np.where(rate >= _ON * top, rate, np.nan)) * size[:, None]
        absent = (expected >= _MIN_EXPECTED) & (counts <= _OFF * expected)
        divides = absent.any(axis=0) & (counts >= _MIN_EXPECTED).any(axis=0)
        by_gene = ratio(counts, expected * (expected >= _MIN_EXPECTED))[:, divides]
        # One gene does not speak for all: it may be a tissue's own, or a misplaced copy from elsewhere.
        level, shown = median(by_gene.T), (by_gene >= _ON).sum(axis=1)
        return cls(level, level >= _ON, (level <= _OFF) & (shown < 2), int(divides.sum()))


def _y_genes(experiment: Experiment, size: Floats, male: Flags, female: Flags) -> Flags:
    """chrY; or, if it is not annotated, the genes that all these males express and at most one female."""
    annotated = experiment.kind == "y"
    same_crosses = set(experiment.cross[male]) == set(experiment.cross[female])
    if annotated.any() or min(male.sum(), female.sum()) < 3 or not same_crosses:
        return annotated
    counts = abundance(experiment)
    lowest = (counts[:, male] / size[male]).min(axis=1, keepdims=True)
    present = ~(counts[:, female] / size[female] <= _OFF * lowest)
    found = (counts[:, male].min(axis=1) >= _MIN_EXPECTED) & (present.sum(axis=1) <= 1)
    return found & (3 <= found.sum() <= _MAX_Y_GENES)


def _x_genes(experiment: Experiment, male: Flags, female: Flags) -> Flags:
    """An unannotated chrX: the genes that are maternal in all these males, and not in most females."""
    males, females = (
        gene_shares(experiment.paternal[:, group], experiment.allelic[:, group]) for group in (male, female)
    )
    return (male.sum() >= 2) & (males <= 0.1).all(axis=1) & (median(females.T) >= 0.25)


def check_sex(experiment: Experiment, x: Share, findings: Findings) -> Flags:
    """Set aside samples of the wrong sex or karyotype. Returns those that are male, whatever their label."""
    counts, judged = abundance(experiment), findings.sound & experiment.rna
    size = np.nansum(counts, axis=0)
    size = np.where(judged & (size > 0), size, np.nan)
    female, male = judged & (experiment.samples["sex"] == "F").to_numpy(bool), judged & experiment.male
    xist_counts = counts[experiment.xist].T
    xist = Switch.of(xist_counts, size)
    y_counts = counts[_y_genes(experiment, size, male & xist.off, female & xist.on)].T
    y = Switch.of(y_counts, size)
    findings.figures |= {"y_level": y.level, "xist_level": xist.level}

    share = x.given(_MIN_X_GENES)
    if not (experiment.kind == "x").any():
        found = _x_genes(experiment, male & xist.off & experiment.f1, female & xist.on & experiment.f1)
        share = np.where(female, Share.of(experiment, found).given(_MIN_FOUND_X_GENES), np.nan)
    share = np.where(judged & experiment.f1, share, np.nan)
    major = np.maximum(share, 1 - share)
    one_x, two_x = major >= 0.9, major <= 0.8
    # Where no male sets the scale, a trace of a male's reads also divides the samples.
    typical = np.median(counts[counts >= _MIN_EXPECTED]) if y.on.any() else np.nan
    abundant = (y_counts >= typical).sum(axis=1) >= 2
    has_y = y.on & (abundant | (y.on & male).any() | (~two_x & ~xist.on & (one_x | xist.off)))
    if not y.genes:
        # In a study of males alone, chrY divides nothing.
        expressed = (y_counts >= _MIN_EXPECTED).sum(axis=1) >= 3
        has_y = expressed & one_x & (xist_counts.size > 0) & (xist_counts.sum(axis=1) < _MIN_EXPECTED)
    xist_only = np.isnan(y.level) & ~two_x
    silent = female & xist.off & ~two_x
    lone = rare(silent, female)

    verdicts = [
        (has_y & two_x & (female | male), "a mixture of a male and a female, or XXY"),
        (female & has_y & xist.on, "a mixture of a male and a female, or XXY"),
        (female & has_y, "male"),
        (female & one_x & xist.off & y.off, "an XO female"),
        (female & one_x & xist.off, "male or an XO female"),
        (silent & xist_only & lone & (male & xist.off).any(), "male or an XO female"),
        (male & two_x, "female"),
        (male & y.off & (xist.on | ((female & y.off).any() & ~one_x)), "female"),
        (male & xist_only & (xist.level > 0.5) & (female & xist.on).any(), "female"),
    ]
    doubts = [
        (silent & lone, "it may be male or XO, or its cells may not have inactivated an X"),
        (
            female & one_x & np.isnan(xist.level) & rare(female & one_x, female) & (female & two_x).any(),
            "with no Xist to tell, it may be male, XO or a fully skewed female",
        ),
    ]
    signs = {
        "chrY expression": has_y,
        "no chrY expression": y.off,
        "Xist expression": xist.on,
        "no Xist expression": xist.off,
        "one strain's X": one_x,
        "both strains' X": two_x,
    }
    for i in np.flatnonzero(np.any([found for found, _ in verdicts + doubts], axis=0)).tolist():
        seen = listed([sign for sign, shown in signs.items() if shown[i]])
        opening = f"It is labelled {'male' if male[i] else 'female'} but shows {seen}"
        if guess := next((guess for found, guess in verdicts if found[i]), None):
            findings.set_aside(i, f"{opening}: it is probably {guess}.")
        else:
            findings.note(i, f"{opening}: {next(doubt for found, doubt in doubts if found[i])}.")
    return (male | has_y) & one_x
