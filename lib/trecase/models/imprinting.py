"""The imprinting call: a parent effect that neither the genome's background nor a known artefact explains."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtr

from trecase.experiment import Flags, Floats
from trecase.frames import first_true
from trecase.models.artefacts import Artefacts
from trecase.models.pvalues import adjust
from trecase.models.results import GeneResults
from trecase.records import Unconfirmed
from trecase.samples.study import Study

UNCONFIRMED = "maternal_unconfirmed"
#: A call is `complete` if one parent is shown to give over this share, per copy.
COMPLETE = 0.9
#: An allele is expressed if it gives at least this share, per copy, in each cross.
EXPRESSED = 0.15


class Imprinting(NamedTuple):
    """One value for each gene. `unconfirmed` has, for each reason, the genes that it keeps from being `maternal`."""

    call: np.ndarray
    strength: np.ndarray
    p: Floats
    fdr: Floats
    unconfirmed: dict[Unconfirmed, Flags]
    maternal_shares: Floats
    crosses_agree: pd.api.extensions.ExtensionArray
    one_cross: Flags  # the crosses disagree, where an odd litter could cause that
    may_borrow: Flags  # for a maternal call, and for a paternal one: no guard stands in the way


def call_imprinting(results: GeneResults, artefacts: Artefacts) -> Imprinting:
    """Only allele counts can show imprinting, since the mother's genotype can change a gene's total."""
    study, effect = artefacts.study, results["parent", "estimate"]
    settings = study.experiment.settings
    plain, p = results["imprinting", "plain_p"], results["imprinting", "p"]
    tested = np.isfinite(effect + results["parent", "p"])
    shares, expected = _maternal_shares(study)
    agree = pd.array(np.prod(shares - expected, axis=0) > 0, "boolean")
    one_cross = ~agree.to_numpy(bool) & artefacts.odd_litters
    agree[~tested] = None
    plain, p = np.where(one_cross, 1.0, [plain, p])
    reasons = {reason: genes & (effect < 0) for reason, genes in artefacts.unbounded.items()}
    withheld = np.any([np.zeros_like(tested), *reasons.values()], axis=0)
    reasons["within_tissue"] = artefacts.by_tissue & (effect < 0) & ~withheld
    in_counts = adjust(np.where(tested, np.where(artefacts.by_tissue & (effect < 0), plain, p), np.nan)) <= settings.fdr
    one_sided = any(genes.all() for genes in artefacts.unbounded.values())  # no gene can be called maternal
    p = np.where(tested, np.where(withheld, 1.0, p / 2 if one_sided else p), np.nan)
    fdr = np.maximum(adjust(p), results["parent", "fdr"])
    imprinted = fdr <= settings.fdr
    unconfirmed = {reason: genes & in_counts & ~imprinted for reason, genes in reasons.items()}

    opposite = results["parent_female", "estimate"] * results["parent_male", "estimate"] < 0
    sexes_agree = ~(opposite & (results["sex_parent", "p"] < settings.fdr))
    calls = {
        "maternal": imprinted & sexes_agree & (effect < 0),
        "paternal": imprinted & sexes_agree & (effect > 0),
        UNCONFIRMED: np.any(list(unconfirmed.values()), axis=0),
    }
    inner_end = np.where(effect > 0, results["parent", "low"], -results["parent", "high"])
    strengths = {
        "": ~np.any(list(calls.values()), axis=0),
        "complete": inner_end > logit(max(COMPLETE, settings.min_effect)),
        "strong": inner_end > logit(settings.min_effect),
    }
    calls |= {"biallelic": tested & ~imprinted & _biallelic(study, results, shares), "undetermined": tested}
    call = first_true(calls, "")
    return Imprinting(
        call,
        first_true(strengths, "partial"),
        p,
        fdr,
        unconfirmed,
        shares,
        agree,
        one_cross & tested,
        np.array([~np.any([call == UNCONFIRMED, *artefacts.unbounded.values()], axis=0), ~withheld])
        & tested
        & sexes_agree
        & ~one_cross,
    )


def _maternal_shares(study: Study) -> tuple[Floats, Floats]:
    """The maternal share of the reads with mother A and with mother B, and that of a gene without effects."""
    experiment = study.experiment
    shares, expected = np.full((2, 2, len(experiment.genes)), np.nan)
    for members, layout in study.chromosomes():
        genes = np.flatnonzero(members)
        maternal, paternal = study.log_weights(genes, layout)
        without_effects = expit(maternal - paternal - study.technical_odds(genes))
        for mother_b in (0, 1):
            cross = layout.alleles & (layout.mother_b == mother_b)
            reads = experiment.allelic[np.ix_(genes, cross)]
            pooled = np.where(reads.any(axis=1), reads.sum(axis=1), np.nan)
            shares[mother_b, genes] = 1 - experiment.paternal[np.ix_(genes, cross)].sum(axis=1) / pooled
            expected[mother_b, genes] = (reads * without_effects[:, cross]).sum(axis=1) / pooled
    return shares, expected


def _biallelic(study: Study, results: GeneResults, shares: Floats) -> Flags:
    """Both alleles are expressed, and the parent effect is shown to be small, with and without centring."""
    settings, effect = study.experiment.settings, results["parent", "estimate"]
    size = np.maximum(np.abs(effect), np.abs(effect + study.centre))
    p = stdtr(results["parent", "t_df"], (size - logit(settings.near_balance)) / results["parent", "se"])
    expressed = (np.abs(logit(shares) - logit(study.layout.dose)) <= -logit(EXPRESSED)).all(axis=0)
    return (adjust(p) <= settings.fdr) & ~(results["sex_parent", "fdr"] <= settings.fdr) & expressed
