"""From tests and effects to one word per gene: imprinting, regulation and X inactivation."""

import numpy as np
from scipy.special import logit, stdtr

from trecase.experiment import Flags, Floats
from trecase.inference.chisquare import SMALLEST_P
from trecase.inference.columns import GeneColumns
from trecase.inference.fdr import adjust
from trecase.inference.study import Study

_TRIVIAL = logit(0.51)
_ONE_COPY = 0.95  # a maternal share that a male's X, or a mitochondrion, reaches despite misassigned reads


def guarded_parent_p(columns: GeneColumns, *, exact: bool) -> Floats:
    """The `parent` p-value against every effect that an artefact could cause, not just against none.

    `artefact_p` is about the effect pooled over the sexes, and is not calibrated as the paper's tests are. So it
    replaces the plain p-value only where it is `exact` and on one df, and elsewhere can only raise it.
    """
    plain, ranged = columns["parent_p"], columns["artefact_p"]
    replaces = exact & (columns["parent_df"] == 1) & np.isfinite(ranged + plain)
    return np.where(replaces, np.maximum(ranged, SMALLEST_P), np.maximum(plain, np.nan_to_num(ranged)))


def beyond_trivial(columns: GeneColumns, p: Floats, artefacts: Floats) -> Floats:
    """Raise the p-values whose null is narrower than 49:51 to 51:49, by what that range does to a t test.

    In deep genes a difference between batches of that size is significant, and it is not imprinting.
    """
    margin = np.maximum(_TRIVIAL - (artefacts[:, 1] - artefacts[:, 0]) / 2, 0)
    estimate, se, df = (columns[f"parent{part}"] for part in ("", "_se", "_t_df"))
    genes = np.flatnonzero((margin > 0) & np.isfinite(estimate))
    distance, half = np.abs(estimate - artefacts.mean(axis=1)), _TRIVIAL - margin

    def outside(width: Floats) -> Floats:
        return np.maximum(sum(stdtr(df[genes], ((end - distance) / se)[genes]) for end in (width, -width)), SMALLEST_P)

    raised = p.copy()
    raised[genes] *= outside(half + margin) / outside(half)
    return np.minimum(raised, 1)


def imprinting_fdr(columns: GeneColumns, p: Floats, withheld: Flags) -> Floats:
    """The FDR of imprinting, among the genes with allele counts.

    A difference in totals between the crosses is no evidence of imprinting, since the mother's genotype can cause it.
    """
    p = np.where(np.isnan(columns["parent"] + p), np.nan, np.where(withheld, 1.0, p))
    return np.maximum(adjust(p), columns["parent_fdr"])


def imprinting(columns: GeneColumns, fdr: float) -> np.ndarray:
    imprinted = columns["imprinting_fdr"] <= fdr
    sexes_agree = ~(columns["parent_female"] * columns["parent_male"] < 0) | ~(columns["sex_parent_p"] < fdr)
    balanced = (adjust(columns["parent_balance_p"]) <= fdr) & ~(columns["sex_parent_fdr"] <= fdr)
    return np.select(
        [
            imprinted & sexes_agree & (columns["parent"] < 0),
            imprinted & sexes_agree & (columns["parent"] > 0),
            balanced & ~imprinted,
        ],
        ["maternal", "paternal", "biallelic"],
        "undetermined",
    )


def looks_x_linked(study: Study) -> Flags:
    """Genes of unknown chromosome that are wholly maternal in the males and not in the females."""
    experiment, layout = study.experiment, study.layout
    shares = []
    for sex in (layout.male, ~layout.male):
        reads, paternal = (x[:, layout.alleles & sex].sum(axis=1) for x in (experiment.allelic, experiment.paternal))
        shares.append(1 - paternal / np.where(reads > 0, reads, np.nan))
    return (experiment.genes["chrom"] == "").to_numpy(bool) & (shares[0] > _ONE_COPY) & (shares[1] < 0.8)


def regulation(columns: GeneColumns, fdr: float) -> np.ndarray:
    """The classes of McManus et al. 2010, from the difference between the inbreds and that between an F1's alleles."""
    inbreds, alleles, differ = (
        columns[f"{test}_fdr"] <= fdr for test in ("strain_total", "strain_allelic", "consistency")
    )
    near = (adjust(columns["strain_balance_p"]) <= fdr) & (adjust(columns["strain_total_balance_p"]) <= fdr)
    classes = {
        "undetermined": np.isnan(
            columns["strain_total_fdr"] + columns["strain_allelic_fdr"] + columns["consistency_fdr"]
        ),
        "cis": inbreds & alleles & ~differ,
        "trans": inbreds & ~alleles & differ,
        "cis+trans": inbreds & alleles & differ,
        "compensatory": ~inbreds & alleles & differ,
        "conserved": ~inbreds & ~alleles & ~differ & near,
    }
    return np.select(list(classes.values()), list(classes), "undetermined")


def x_inactivation(columns: GeneColumns, fdr: float) -> np.ndarray:
    shown = columns["escape_fdr"] <= fdr
    classes = [np.isnan(columns["escape_fdr"]), shown & (columns["escape"] > 0), shown]
    return np.select(classes, ["", "escapes", "inactivated"], "undetermined")
