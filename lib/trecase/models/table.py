"""The table of genes, from the results of each level. `trecase.columns` declares its columns."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from trecase.columns import EFFECTS, GENES, MAIN_EFFECTS, TEST_PARTS, TESTS
from trecase.experiment import Experiment, Floats
from trecase.frames import frame, stack
from trecase.models.pvalues import adjust

if TYPE_CHECKING:
    from trecase.models.fits import Fits, LevelFit

_LOG2_PARTS = {"estimate": "log2fc", "se": "log2fc_se", "low": "log2fc_low", "high": "log2fc_high"}
_ALWAYS = ("stat", "df", "p", "fdr")


def gene_table(
    experiment: Experiment,
    levels: Collection[str],
    columns: Iterable[Mapping[str, Any]],
    fits: "Fits | None" = None,
) -> pd.DataFrame:
    """Each level's columns, with what is given of the genes, or beside those of the table of `fits`.

    A column that is not declared is a KeyError.
    """
    genes, position = experiment.genes, {name: k for k, name in enumerate(GENES)}
    sizes = dict.fromkeys(levels, len(genes))
    if fits is None:
        given = {name: genes[name] for name in ("symbol", "start", "end") if (genes[name].dropna() != "").any()}
        columns = ({"gene": genes["gene"], "chrom": genes["chrom"], **given, **level} for level in columns)
    found = stack(columns, list(sizes.values()))
    if fits is not None:
        labels = experiment.level_labels.columns if experiment.settings.split_by else ()
        found = {name: x for name, x in fits.table.items() if name not in labels} | found
    table = frame({name: found[name] for name in sorted(found, key=position.__getitem__)}, sum(sizes.values()))
    return experiment.with_levels(table, sizes) if experiment.settings.split_by else table


def fit_columns(level: "LevelFit") -> dict[str, Any]:
    experiment, layout, results = level.study.experiment, level.study.layout, level.results
    columns: dict[str, Any] = {"model": level.usable.model, "status": level.status}
    for name in EFFECTS:
        for part, column in _LOG2_PARTS.items():
            values = reported(level, name, part)
            if name in MAIN_EFFECTS or not np.isnan(values).all():
                columns[f"{name}_{column}"] = values / np.log(2)
    for name in MAIN_EFFECTS:
        p = reported(level, name, "min_effect_p")
        columns[f"{name}_log2fc_df"] = reported(level, name, "t_df")
        columns |= {f"{name}_min_effect_p": p, f"{name}_min_effect_fdr": adjust(p)}
    absent = np.full(results.genes, np.nan)  # most tests are, and can share it
    for test in TESTS:
        columns |= {f"{test}_{part}": absent for part in _ALWAYS}
        columns |= {f"{test}_{part}": results[test, part] for part in TEST_PARTS if (test, part) in results}
    return {
        **columns,
        **{f"escape_{part}": results["escape", part] for part in ("p", "fdr") if ("escape", part) in results},
        **{part: results["model", part] for part in ("loglik", "phi", "rho")},
        "mean_total": _row_means(experiment.total[:, layout.totals]),
        "mean_allelic": level.study.mean_allelic,
    }


def reported(level: "LevelFit", effect: str, part: str) -> Floats:
    """A part of an effect as the table has it: in a gene without allele counts, its stand-in's."""
    return np.where(
        level.usable.alleles, level.results[effect, part], level.results[EFFECTS[effect].otherwise or effect, part]
    )


def _row_means(counts: Floats) -> Floats:
    measured = np.sum(~np.isnan(counts), axis=1)
    return np.nansum(counts, axis=1) / np.where(measured > 0, measured, np.nan)
