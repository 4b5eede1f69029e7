"""The imprinted genes that the data themselves show, and whether each F1 follows them.

A sample is judged only on genes chosen from the other samples, so it cannot vouch for itself.
"""

from dataclasses import dataclass

import numpy as np

from trecase.checks.measures import MIN_READS, alleles, gene_shares, leaning, median, ratio
from trecase.experiment import Experiment, Flags, Floats

_MIN_VOTES = 4
_MAJORITY = 3  # votes on one side for each on the other, and for each expected by chance


@dataclass(frozen=True)
class Imprints:
    """Per sample:

    Attributes:
        agree, oppose: imprinted genes that favour the same parent as in the others, and the other parent.
        vote: +1 if these clearly support the label, -1 if clearly the reverse direction, else 0.
        strength: its bias at strongly imprinted genes over the others': 1 as they are, 0 biallelic.
        reciprocal: whether the two labelled directions differ at imprinted genes at all.
    """

    agree: Floats
    oppose: Floats
    vote: Floats
    strength: Floats
    reciprocal: bool


def find_imprints(experiment: Experiment, centre: Floats, judged: Flags) -> Imprints:
    """Compare the `judged` F1 samples. `centre` is strain B's share in each one's typical gene."""
    b, reads = alleles(experiment, experiment.kind == "autosome", limit=20_000)
    reads = reads * judged
    lean = leaning(b * judged, reads, centre)
    chance = np.abs(lean).sum(axis=0) * _flip_rate(lean, reads) ** np.clip(_peers(experiment, judged), 1, 2)
    rows = (lean > 0).any(axis=1) & (lean < 0).any(axis=1)
    to_mother = np.where(experiment.mother_b, 1, -1)
    lean, covered = lean[rows] * to_mother, reads[rows] >= MIN_READS
    both_directions = len(set(experiment.mother_b[judged])) == 2

    markers = [_markers(experiment, lean == parent, covered, judged) for parent in (1, -1)]
    agree, oppose = (
        np.array(
            [
                (marker & (lean == side * parent)).sum(axis=0)
                for marker, parent in zip(markers, (1, -1), strict=True)
            ]
        )
        for side in (1, -1)
    )
    needed = np.maximum(_MIN_VOTES, _MAJORITY * chance)
    if not both_directions:
        # Genes with a strong strain effect side with any label, so only the opposing ones count.
        against = (oppose.min(axis=0) >= np.maximum(needed, oppose.max(axis=0) / 6)) & (
            _peers(experiment, judged) >= 2
        )
        against &= oppose.sum(axis=0) > 10 * np.median(oppose.sum(axis=0)[judged]) if judged.any() else False
        return Imprints(
            agree.sum(axis=0) * np.nan, oppose.sum(axis=0), -1.0 * against, centre * np.nan, False
        )

    x_known = bool((experiment.kind == "x").any())
    vote = 1.0 * _wins(agree, oppose, needed, x_known=x_known) - _wins(oppose, agree, needed, x_known=x_known)
    bias = (gene_shares(b[rows], reads[rows]) - centre) * to_mother
    alike = [
        [(lean[:, experiment.mother_b == mother] == parent).any(axis=1) for mother in (0, 1)]
        for parent in (1, -1)
    ]
    shared = np.all(alike, axis=1).sum()
    reciprocal = bool((vote > 0).any() or shared >= needed[judged].max())
    return Imprints(agree.sum(axis=0), oppose.sum(axis=0), vote, _strength(bias, markers), reciprocal)


def _others(experiment: Experiment, cells: Flags) -> tuple[Floats, Floats]:
    """Per gene and sample, the count of such cells in the rest of its direction, and in the other one."""
    mother_b = experiment.mother_b
    of_a, of_b = (cells[:, group].sum(axis=1, keepdims=True) for group in (~mother_b, mother_b))
    return np.where(mother_b, of_b, of_a) - cells, np.where(mother_b, of_a, of_b)


def _peers(experiment: Experiment, judged: Flags) -> Floats:
    return _others(experiment, judged[None])[0][0]


def _markers(experiment: Experiment, leans: Flags, covered: Flags, judged: Flags) -> Flags:
    """Genes that lean to one parent in most of a sample's replicates, and in half the other direction."""
    (own, other), (own_covered, other_covered) = _others(experiment, leans), _others(experiment, covered)
    opposite = _others(experiment, judged[None])[1]
    in_own = 2 * own > np.maximum(own_covered, np.minimum(_peers(experiment, judged), 2))
    return judged & in_own & ((2 * other >= np.maximum(other_covered, 1)) | (opposite == 0))


def _flip_rate(lean: Floats, reads: Floats) -> float:
    """How often noise makes a gene lean one given way, in the noisiest sample: dropouts, clonal choice."""
    covered, leans = reads >= MIN_READS, lean != 0
    others = covered.sum(axis=1, keepdims=True) - covered
    quiet = covered & (others > 0) & (leans.sum(axis=1, keepdims=True) - leans <= 0.2 * others)
    return float(((leans & quiet).sum(axis=0) / np.maximum(quiet.sum(axis=0), 50)).max() / 2)


def _wins(votes: Floats, counter: Floats, needed: Floats, *, x_known: bool) -> Flags:
    """Whether `votes` prevail. Both have a row for maternal genes and one for paternal genes."""
    enough = votes.sum(axis=0) >= needed
    if x_known:
        return enough & (votes.sum(axis=0) >= _MAJORITY * counter.sum(axis=0))
    # An unannotated chrX passes for hundreds of genes of one parent, and skew can turn them all.
    clear = (votes >= _MAJORITY * counter).any(axis=0)
    return enough & clear & (votes >= np.maximum(2, counter / [[_MAJORITY], [1]])).all(axis=0)


def _strength(bias: Floats, markers: list[Flags]) -> Floats:
    """The larger of the maternal and the paternal genes' figures: maternal tissue weakens only one."""
    usual = median(bias.T)[:, None]
    strengths = []
    for marker, parent in zip(markers, (1, -1), strict=True):
        kept = np.where(
            marker, ratio(bias * parent, np.where(usual * parent > 0.25, usual * parent, 0)), np.nan
        )
        strengths.append(np.where((~np.isnan(kept)).sum(axis=0) >= 5, median(kept), np.nan))
    maternal, paternal = strengths
    return np.where(np.abs(maternal) > np.abs(paternal), maternal, paternal + 0 * maternal)
