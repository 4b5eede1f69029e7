"""The columns of `genes.tsv` that most readers want."""

import pandas as pd

from trecase.tables.levels import holds_values

_MAIN = (
    "symbol",
    "chrom",
    "status",
    "model",
    "imprinting",
    "parent_log2fc",
    "parent_log2fc_se",
    "parent_p",
    "imprinting_fdr",
    "strain_log2fc",
    "strain_log2fc_se",
    "strain_p",
    "strain_fdr",
    "regulation",
    "x_inactivation",
    "mean_total",
    "mean_allelic",
    "note",
)


def main_columns(fitted: pd.DataFrame, split_by: str | None) -> pd.DataFrame:
    """The calls and the two main effects, without the columns that hold nothing."""
    table = fitted.filter(["gene", split_by, *_MAIN])
    return table[[name for name, column in table.items() if holds_values(column)]]
