"""Which strain is an F1's mother.

A male's X, the maternal dose of endosperm, organelles and known imprinted genes each name the mother
outright. The imprinted genes found in the data only say which samples belong together.
"""

from dataclasses import dataclass

import numpy as np

from trecase.checks.findings import Findings
from trecase.checks.genotype import MIN_GENES
from trecase.checks.imprints import Imprints, find_imprints
from trecase.checks.measures import alleles, from_mother, gene_shares, leaning, median, median_of_others, rare
from trecase.checks.shares import Share
from trecase.experiment import Experiment, Flags, Floats


@dataclass(frozen=True)
class Witness:
    """One sign of the mother. `vote` is +1 for the label, -1 for the reverse, 0 for no say."""

    name: str
    vote: Floats


def check_direction(
    experiment: Experiment, shares: dict[str, Share], males: Flags, findings: Findings
) -> None:
    """Set aside F1 RNA samples of the reverse direction, and mixtures of both directions."""
    judged = findings.sound & experiment.f1 & experiment.rna
    autosomes = shares["autosome"].given(MIN_GENES)
    centre = np.clip(np.nan_to_num(autosomes, nan=0.5), 0.2, 0.8)
    imprints = find_imprints(experiment, centre, judged)
    findings.figures |= {
        "imprints_agree": np.where(judged, imprints.agree, np.nan),
        "imprints_oppose": np.where(judged, imprints.oppose, np.nan),
        "imprint_strength": imprints.strength,
    }
    male_x = np.where(males & judged, np.sign(from_mother(experiment, shares["x"].typical) - 0.5), 0.0)
    dose = _dose(experiment, from_mother(experiment, autosomes), judged)
    organelles = from_mother(experiment, _organelle_share(experiment, findings.sound & experiment.rna))
    mito = _vote(organelles, 0.35) * judged
    if (mito * (male_x + dose)).sum() < 0:  # organelles that come from the father, or from a third line
        mito = 0 * mito
    outright = [
        Witness("a male's X", male_x),
        Witness("the maternal dose", dose),
        Witness("the organelle genes", mito),
        Witness("the known imprinted genes", _known(experiment, centre) * judged),
        Witness(
            "the inbreds, which all show the other strain's alleles", _inbreds(experiment, autosomes) * judged
        ),
    ]
    named = np.select([w.vote != 0 for w in outright], [w.vote for w in outright], 0.0)
    # With half the samples against the rest, imprinted genes cannot say which half is right.
    tangled = 2 * (imprints.vote < 0).sum() >= max((imprints.vote != 0).sum(), 3)
    grouped = imprints.vote * (-1 if (named * imprints.vote).sum() < 0 and not tangled else 1)
    vote = np.where(named != 0, named, grouped)

    mixed = _mixed(experiment, organelles, imprints, centre, judged)
    for i, seen in mixed.items():
        findings.set_aside(i, f"{seen}: it is probably a mixture of the two cross directions.")
    disputed = (mito < 0) & (male_x + dose == 0) & (grouped > 0)
    for i in np.flatnonzero(disputed & findings.sound):
        findings.note(i, f"{_organelles_say(experiment, i)}, but its imprinted genes agree with its label.")
    wrong = (vote < 0) & ~disputed & findings.sound
    everyone = wrong.sum() > 1 and not (vote > 0).any() and (named < 0).any()
    witnesses = [*outright, Witness("the imprinted genes of the other samples", grouped)]
    for i in np.flatnonzero(judged & findings.sound if everyone else wrong):
        against = [w.name for w in witnesses if (w.vote < 0)[judged if everyone else [i]].any()]
        findings.set_aside(
            i, _reversed(experiment, i, against, everyone=everyone, unsure=tangled and not named[i])
        )
    if np.isnan(organelles).all() and not imprints.reciprocal:
        _one_organelle_type(experiment, shares["mito"], judged & (vote == 0), findings)


def _vote(maternal: Floats, below: float) -> Floats:
    return 1.0 * (maternal > 1 - below) - (maternal < below)


def _organelle_share(experiment: Experiment, judged: Flags) -> Floats:
    """Strain B's share in the organelle genes that show A in some samples and B in others.

    That leaves out genes whose reads come from nuclear copies, or whose SNPs are false.
    """
    b, reads = alleles(experiment, experiment.kind == "organelle")
    lean = leaning(b, reads, 0.5) * judged
    by_gene = gene_shares(b, reads)
    spread = np.fmax.reduce(by_gene[:, judged], axis=1, initial=0) - np.fmin.reduce(
        by_gene[:, judged], axis=1, initial=1
    )
    return median(by_gene[(lean > 0).any(axis=1) & (lean < 0).any(axis=1) & (spread > 0.6)])


def _dose(experiment: Experiment, maternal: Floats, judged: Flags) -> Floats:
    """Unequal doses name the mother, if the settings declare them or both directions show them."""
    vote = _vote(maternal, 0.42) * judged
    if experiment.settings.maternal_copies > 1:
        return vote
    # Reference bias favours one strain in every sample; a dose favours A in some and B in others.
    strain = vote * np.where(experiment.mother_b, 1, -1)
    dosed = (strain > 0).any() and (strain < 0).any() and (vote != 0).sum() > 0.75 * judged.sum()
    return vote * dosed


def _known(experiment: Experiment, centre: Floats) -> Floats:
    votes = []
    for parent, sign in (("maternal", 1), ("paternal", -1)):
        genes = (experiment.genes["known"] == parent).to_numpy(bool) & (experiment.kind == "autosome")
        votes.append(
            leaning(*alleles(experiment, genes), centre) * np.where(experiment.mother_b, sign, -sign)
        )
    agree, oppose = ((np.concatenate(votes) == side).sum(axis=0) for side in (1, -1))
    # Strain effects make some listed genes lean either way, like tosses of a coin.
    clear = np.abs(agree - oppose) >= np.maximum(3 * np.sqrt(agree + oppose), 0.6 * (agree + oppose))
    return np.sign(agree - oppose) * clear


def _inbreds(experiment: Experiment, autosomes: Floats) -> float:
    """-1 if three or more inbreds of both strains are all reversed: then so are the allele columns."""
    inbred = ~experiment.f1 & ~np.isnan(autosomes)
    both_strains = inbred.sum() >= 3 and len(set(experiment.mother_b[inbred])) == 2
    return -1.0 * (both_strains and (from_mother(experiment, autosomes)[inbred] < 0.3).all())


def _mixed(
    experiment: Experiment, organelles: Floats, imprints: Imprints, centre: Floats, judged: Flags
) -> dict[int, str]:
    """The samples that lie between the two directions, each with what shows it."""
    pure = np.maximum(organelles, 1 - organelles)
    same = experiment.mother_b[:, None] == experiment.mother_b
    # Nuclear copies blur one strain's organelles more than the other's, so both directions must be pure.
    own, other = (median_of_others(pure, judged[:, None] & group) for group in (same, ~same))
    blended = judged & (pure < 0.8) & (own > 0.9) & ~(other <= 0.9)
    # A share unlike the other samples' points to a mixture with an inbred, which has its own check.
    like_f1 = np.abs(centre - 0.5) < median_of_others(np.abs(centre - 0.5), judged) + 0.1
    faded = judged & like_f1 & (np.abs(imprints.strength) < 0.45) & ~(pure > 0.9)
    seen = {}
    if rare(faded, judged):
        seen |= {
            int(i): "Genes that are imprinted in the other samples show both alleles"
            for i in np.flatnonzero(faded)
        }
    if rare(blended, judged):
        seen |= {int(i): "Its organelle genes show both strains' alleles" for i in np.flatnonzero(blended)}
    return seen


def _reversed(
    experiment: Experiment, sample: int, against: list[str], *, everyone: bool, unsure: bool
) -> str:
    mother, father = experiment.samples[["mother", "father"]].iloc[sample]
    evidence = " and ".join(against)
    if everyone:
        return (
            f"Every F1 label that can be checked is contradicted by {evidence}: the sheet's mother and father "
            "columns, or the two strains' counts, are probably exchanged, and maternal genes would be called "
            "paternal."
        )
    if unsure:
        return (
            "At the imprinted genes the F1 samples form two groups that do not follow their labels, and "
            f"nothing shows which has which mother: it may be {mother} x {father} or {father} x {mother}."
        )
    return (
        f"Its mother is labelled {mother} but is {father} according to {evidence}: "
        f"it is probably {father} x {mother}."
    )


def _organelles_say(experiment: Experiment, sample: int) -> str:
    return (
        f"Its organelle genes are those of its father's strain, {experiment.samples['father'].iloc[sample]}"
    )


def _one_organelle_type(experiment: Experiment, mito: Share, open_: Flags, findings: Findings) -> None:
    """Every sample has one strain's organelles: they share a mother strain, or the SNPs are false."""
    against = findings.sound & experiment.rna & (from_mother(experiment, mito.given(2)) < 0.1)
    if (against & ~open_).any():  # an inbred, or a sample whose mother is known, shows them to be false
        return
    lone = against.sum() == 1 and len(set(experiment.mother_b[open_])) == 2
    for i in np.flatnonzero(against):
        (findings.set_aside if lone else findings.note)(
            i,
            f"{_organelles_say(experiment, i)}, as in all the other samples, and no imprinted gene shows two "
            "directions: either its mother and father are exchanged, or the organelles' SNPs are false.",
        )
