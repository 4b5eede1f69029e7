"""The stage that turns tests and effects into one word per gene: imprinting, regulation and X inactivation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trecase.experiment import Flags
from trecase.frames import first_true
from trecase.models.artefacts import escape_shift
from trecase.models.escape import x_inactivation
from trecase.models.fits import Fits, LevelFit, fit_level
from trecase.models.imprinting import Imprinting, call_imprinting
from trecase.models.levels import levels_table
from trecase.models.pvalues import adjust
from trecase.models.results import GeneResults
from trecase.models.sharing import share_evidence
from trecase.models.table import fit_columns, gene_table
from trecase.records import ESCAPE_NOTES, ONE_CROSS_NOTE, ONE_DIRECTION_NOTE, UNCONFIRMED_NOTES, CallRecord, Calls
from trecase.samples.study import Study


def call_genes(fits: Fits) -> Calls:
    """Call every gene at the settings' `fdr`: in each level by itself, and with the evidence of the others."""
    experiment, levels = fits.estimates.checked.experiment, list(fits.levels.values())
    own = [call_imprinting(level.results, level.artefacts) for level in levels]
    shared = share_evidence(levels, own, fits.parent_angles) if len(levels) > 1 else None
    compared, applied = levels_table(fits, own, shared) if shared else None, {}
    vars(fits).pop("parent_angles", None)  # makes room for the table

    def columns() -> Iterator[dict[str, Any]]:
        for k, (name, level) in enumerate(fits.levels.items()):
            found, record = _call_level(level, own.pop(0))
            if experiment.settings.split_by:
                found["imprinting_shared"] = shared.calls[k] if shared else found["imprinting"]
            applied[name] = replace(fits.applied[name], calls=record)
            yield found

    table = gene_table(experiment, list(fits.levels), columns(), fits)
    return Calls(table, applied, compared)


def fit_and_call(study: Study) -> pd.DataFrame:
    """The table of a study whose samples need no checks, such as a simulated one."""
    level = fit_level(study)
    columns = fit_columns(level) | _call_level(level, call_imprinting(level.results, level.artefacts))[0]
    return gene_table(study.experiment.with_settings(split_by=None), [""], [columns])


def _call_level(level: LevelFit, called: Imprinting) -> tuple[dict[str, Any], CallRecord]:
    layout, fdr, tested = level.study.layout, level.study.experiment.settings.fdr, level.status == "ok"
    has_inbreds = (layout.totals & ~layout.f1).any()
    notes = {text: genes & tested for text, genes in _notes(level, called).items()}
    columns = {
        "imprinting": called.call,
        "imprinting_strength": called.strength,
        "regulation": np.where(tested & has_inbreds, _regulation(level.results, fdr), ""),
        "x_inactivation": x_inactivation(level.results, fdr),
        "note": _joined(notes),
        "maternal_share_ab": called.maternal_shares[0],
        "maternal_share_ba": called.maternal_shares[1],
        "crosses_agree": called.crosses_agree,
        "imprinting_p": called.p,
        "imprinting_fdr": called.fdr,
    }
    record = CallRecord(
        imprinting=bool(np.isfinite(called.p).any()),
        regulation={"strain_total", "strain_allelic", "consistency"} <= set(level.record.tests),
        maternal_tissue=level.artefacts.maternal_tissue,
        maternal_rna=level.artefacts.maternal_rna,
        unconfirmed={reason: int(genes.sum()) for reason, genes in called.unconfirmed.items() if genes.any()},
        odd_litters=bool(level.artefacts.odd_litters),
        one_cross=int(notes[ONE_CROSS_NOTE].sum()),
    )
    return columns, record


def _regulation(results: GeneResults, fdr: float) -> np.ndarray:
    """The classes of McManus et al. 2010, from the difference between the inbreds and that between an F1's alleles."""
    rates = np.array([results[test, "fdr"] for test in ("strain_total", "strain_allelic", "consistency")])
    inbreds, alleles, differ = rates <= fdr
    near = np.all([adjust(results[effect, "balance_p"]) <= fdr for effect in ("strain", "strain_total")], axis=0)
    classes = {
        "undetermined": np.isnan(rates).any(axis=0),
        "cis": inbreds & alleles & ~differ & (results["strain", "estimate"] * results["strain_total", "estimate"] > 0),
        "trans": inbreds & ~alleles & differ,
        "cis+trans": inbreds & alleles & differ,
        "compensatory": ~inbreds & alleles & differ,
        "conserved": ~inbreds & ~alleles & ~differ & near,
    }
    return first_true(classes, "undetermined")


def _notes(level: LevelFit, called: Imprinting) -> dict[str, Flags]:
    study, results, alleles = level.study, level.results, level.usable.alleles
    fdr, plain = study.experiment.settings.fdr, results["imprinting", "plain_p"]
    explained = (results["parent", "artefact_p"] > plain) & (adjust(plain) <= fdr) & (called.strength == "")
    shift = escape_shift(study, toward_b=True)
    inner_end = np.minimum(*np.abs([results["strain", "low"], results["strain", "high"]]))
    like_escape = (results["strain", "estimate"] * shift > 0) & (inner_end < np.abs(shift))
    own_bias = np.isin(study.bias_source, ["dna", "table"])
    return {
        **level.untested_alleles,
        "the crosses differ in totals, which a maternal effect can cause": (results["parent", "fdr"] <= fdr) & ~alleles,
        **{UNCONFIRMED_NOTES[reason]: genes for reason, genes in called.unconfirmed.items()},
        ONE_CROSS_NOTE: called.one_cross & (results["parent", "fdr"] <= fdr),
        ESCAPE_NOTES["parent"]: explained & (study.experiment.kind == "x"),
        ESCAPE_NOTES["strain"]: like_escape & (results["strain_allelic", "fdr"] <= fdr),
        ONE_DIRECTION_NOTE: alleles & (not study.layout.reciprocal),
        "no mapping bias of its own is known": alleles & ~own_bias & own_bias.any(),
    }


def _joined(notes: dict[str, Flags]) -> np.ndarray:
    codes = sum(genes.astype(int) << k for k, genes in enumerate(notes.values()))
    distinct, which = np.unique(codes, return_inverse=True)
    texts = ["; ".join(text for k, text in enumerate(notes) if code >> k & 1) for code in distinct]
    return np.array(texts, object)[which]
