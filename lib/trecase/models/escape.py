"""Genes that escape X inactivation, seen in females whose inactive X is nearly always the same one."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logit

from trecase.frames import first_true
from trecase.likelihood.crosses import allelic_model
from trecase.models import pvalues
from trecase.models.moderated.averaging import moderated_tests
from trecase.models.results import GeneResults
from trecase.samples.study import Study, study_of

#: Less skewed females say too little about the inactive X.
LEAST_SKEW = 0.85
#: A gene escapes if the inactive X gives over this fraction of the active X's expression (Carrel and Willard 2005).
LEVEL = 0.1
_CIS = 2.5  # where the inactive X is always one strain's, a cis effect up to this fold is not taken for escape


def escape(study: Study) -> GeneResults:
    """The test of `escape`, whose estimate is positive for genes above `LEVEL` and negative below."""
    experiment, tau = study.experiment, study.skew.tau
    active = np.maximum(tau, 1 - tau)
    layout = study.layout.on_x(active >= LEAST_SKEW)
    reads = experiment.allelic[:, layout.alleles].max(axis=1, initial=0)
    enough = reads >= max(experiment.settings.min_allelic, 1)
    genes = np.flatnonzero((experiment.kind == "x") & ~experiment.xist & enough & np.isfinite(study.bias))
    if not len(genes):
        return GeneResults(len(reads))

    paternal_silent = np.where(tau > 0.5, 1.0, -1.0)
    both_strains = len(set((paternal_silent * layout.toward_b)[layout.alleles])) == 2
    ratio = (1 - active + LEVEL * active) / (active + LEVEL * (1 - active))  # of the two X's reads at `LEVEL`
    if not both_strains:
        ratio = np.maximum(ratio, _CIS * np.exp(-logit(active)))
    # The null is a female so much less skewed that an inactivated gene would show this ratio.
    at_level = np.where(layout.alleles, 1 / (1 + ratio**paternal_silent), np.nan)
    null = study_of(replace(experiment, samples=experiment.samples.assign(tau=at_level)))
    columns = {"strain": layout.toward_b} if both_strains else {}
    build = partial(allelic_model, columns=columns | {"escape": paternal_silent}, tested=["escape"])
    fitted = moderated_tests(null, genes, layout.only(alleles=True, controls=True), build)
    result = GeneResults(len(reads))
    result["escape", "estimate"] = fitted["escape", "estimate"]
    result["escape", "p"] = pvalues.tail(fitted["escape", "stat"], 1)
    result["escape", "fdr"] = pvalues.adjust(result["escape", "p"])
    return result


def x_inactivation(results: GeneResults, fdr: float) -> np.ndarray:
    shown = results["escape", "fdr"] <= fdr
    classes = {"": np.isnan(results["escape", "fdr"]), "escapes": shown & (results["escape", "estimate"] > 0)}
    return first_true(classes | {"inactivated": shown}, "undetermined")
