"""The imprinted genes that the data themselves show, and whether each F1 follows them.

A sample is judged only on genes chosen from the other samples, so it cannot vouch for itself.
"""

from dataclasses import dataclass

import numpy as np

from trecase.experiment import Experiment, Flags, Floats
from trecase.samples.checks.measures import MIN_READS, alleles, gene_shares, leaning, median, median_of_others, ratio

_MIN_VOTES = 4  # from maternal genes, and from paternal ones
_X_SHARE, _MIN_X_SIZE = 0.015, 20  # the least size of a chrX: of all genes, and in genes
_FAR = 0.85  # as far from 50%, in log odds, as 70% is from 30%
_MAJORITY = 3  # votes on one side for each on the other, and for each expected by chance
_MAX_GENES = 20_000  # of the deepest; imprinted genes are too rare for fewer
_MOST_UNEQUAL = 6  # maternal genes for each paternal one, or the reverse; beyond that they may be a skewed X
_TIMES_OTHERS = 10  # in a design of one direction, a reversed sample has so many times the others' opposing genes
_BALANCED = 0.2  # of the other samples: a gene that leans in no more is balanced in them
_MIN_BALANCED = 50  # genes; a rate from fewer is taken as from this many
_STRONG, _MIN_STRONG = 0.25, 5  # a strongly imprinted gene's distance from balance, and how many give a strength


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
    b, reads = alleles(experiment, experiment.kind == "autosome", limit=_MAX_GENES)
    b, reads = b * judged, reads * judged
    peers, opposite = (count[0] for count in _others(experiment, judged[None]))
    both_directions = (opposite[judged] > 0).any()
    lean, far = leaning(b, reads, centre), leaning(b, reads, centre, _FAR)
    needed = np.maximum(2 * _MIN_VOTES, _MAJORITY * _chance(lean, far, reads >= MIN_READS, peers))

    lean = lean if both_directions else far
    rows = np.flatnonzero((lean > 0).any(axis=1) & (lean < 0).any(axis=1))
    to_mother = np.where(experiment.mother_b, 1, -1)
    # From here on, the first axis is the favoured parent: the mother, then the father.
    favours = np.array([lean[rows] * to_mother == parent for parent in (1, -1)])
    markers = np.array([_markers(experiment, cells, reads[rows] >= MIN_READS, judged) for cells in favours])
    agree, oppose = (markers & favours).sum(axis=1), (markers & favours[::-1]).sum(axis=1)

    if not both_directions:
        # Genes with a strong strain effect side with any label, so only the opposing ones count.
        total, unknown = oppose.sum(axis=0), np.full(len(judged), np.nan)
        against = (oppose.min(axis=0) >= _MIN_VOTES) & (_MOST_UNEQUAL * oppose.min(axis=0) >= oppose.max(axis=0))
        against &= (peers >= 2) & (total >= needed) & (total > _TIMES_OTHERS * median_of_others(1.0 * total, judged))
        return Imprints(unknown, total, -1.0 * against, unknown, reciprocal=False)

    # Genes that are noisy in every sample vote both ways, so the losing side measures them.
    floor = max(_MIN_VOTES, _MAJORITY * median(1.0 * np.minimum(agree, oppose).T[judged]).min())
    # Beside a single replicate, that one's skew alone turns a few genes of both kinds.
    like_x = np.maximum(_X_SHARE * (reads >= MIN_READS).sum(axis=0), _MIN_X_SIZE) * (peers > 1)
    x_size = None if (experiment.kind == "x").any() else like_x
    supported, reversed_ = (_wins(*sides, needed, floor, x_size) for sides in ((agree, oppose), (oppose, agree)))
    in_both = favours[..., experiment.mother_b].any(axis=2) & favours[..., ~experiment.mother_b].any(axis=2)
    bias = (gene_shares(b[rows], reads[rows]) - centre) * to_mother
    return Imprints(
        agree.sum(axis=0),
        oppose.sum(axis=0),
        vote=1.0 * supported - reversed_,
        strength=np.where(2 * supported.sum() >= judged.sum() - 1, _strength(bias, markers), np.nan),
        reciprocal=bool(supported.any() or in_both.sum() >= needed[judged].max() / 2),
    )


def _others(experiment: Experiment, cells: Flags) -> tuple[Floats, Floats]:
    """Per gene and sample, the count of such cells in the rest of its direction, and in the other one."""
    mother_b = experiment.mother_b
    of_a, of_b = (cells[:, group].sum(axis=1, keepdims=True) for group in (~mother_b, mother_b))
    return np.where(mother_b, of_b, of_a) - cells, np.where(mother_b, of_a, of_b)


def _markers(experiment: Experiment, leans: Flags, covered: Flags, judged: Flags) -> Flags:
    """Genes that lean to one parent in most of a sample's replicates, and in half the other direction."""
    (own, other), (own_covered, other_covered) = _others(experiment, leans), _others(experiment, covered)
    peers, opposite = _others(experiment, judged[None])
    in_own = 2 * own > np.maximum(own_covered, np.minimum(peers, 2))
    return judged & in_own & ((2 * other >= np.maximum(other_covered, 1)) | (opposite == 0))


def _chance(lean: Floats, far: Floats, covered: Flags, peers: Floats) -> Floats:
    """The votes that noise alone gives: a strain effect that is turned over in a sample's replicates.

    The rate is that at which the noisiest sample moves as far in genes that are balanced in the others,
    through dropouts or a clone's choice of allele.
    """
    leans, measured = lean != 0, covered.sum(axis=1, keepdims=True)
    balanced = covered & (measured > 1) & (leans.sum(axis=1, keepdims=True) - leans <= _BALANCED * (measured - 1))
    rate = (((far != 0) & balanced).sum(axis=0) / np.maximum(balanced.sum(axis=0), _MIN_BALANCED)).max() / 2
    strain_effects = np.abs(lean.sum(axis=1)) >= np.maximum(measured[:, 0] / 2, 2)
    return strain_effects.sum() * rate ** np.clip(peers, 1, 2)


def _wins(votes: Floats, counter: Floats, needed: Floats, floor: float, x_size: Floats | None) -> Flags:
    """Whether `votes` prevail. Both have a row for maternal genes and one for paternal genes.

    `x_size` is the number of votes that suggests an unannotated chrX, or None if chrX is annotated.
    """
    enough = votes.sum(axis=0) >= np.maximum(needed, 2 * floor)
    if x_size is None:
        return enough & (votes.sum(axis=0) >= _MAJORITY * counter.sum(axis=0))
    # ChrX passes for hundreds of genes of one parent, and skew turns them all: the other's must agree.
    each = np.where(votes.max(axis=0) > x_size, 2 * floor, max(_MIN_VOTES, floor / 2))
    clear = (votes >= _MAJORITY * counter).any(axis=0)
    return enough & clear & (votes >= np.maximum(each, counter / [[_MAJORITY], [1]])).all(axis=0)


def _strength(bias: Floats, markers: Flags) -> Floats:
    """The larger of the maternal and the paternal genes' figures: maternal tissue weakens only one."""
    usual = median(bias.T)[:, None]
    strengths = []
    for marker, parent in zip(markers, (1, -1), strict=True):
        kept = np.where(marker, ratio(bias * parent, np.where(usual * parent > _STRONG, usual * parent, 0)), np.nan)
        strengths.append(np.where((~np.isnan(kept)).sum(axis=0) >= _MIN_STRONG, median(kept), np.nan))
    maternal, paternal = strengths
    return np.where(np.isnan(maternal) | (np.abs(maternal) > np.abs(paternal)), maternal, paternal)
