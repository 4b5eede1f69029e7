"""Imprinting over the levels of `split_by`. `compared` is the result of `trecase.compare`, and each level holds its
rows of `trecase.fit`'s. Both have the genes in one order.
"""

import numpy as np
import pandas as pd

from trecase.experiment import Flags
from trecase.tables.effects import PARENTS, UNCONFIRMED, imprinted, share, strongly_imprinted
from trecase.tables.levels import Level, gene_names, stacked
from trecase.text import listed

#: The patterns of an imprinted gene, in words.
IMPRINTED = {
    "everywhere": "every level",
    "some_levels": "some levels only",
    "switches": "switches parent",
    "somewhere": "extent unknown",
}
_MOST_LISTED = 5


def counted_calls(levels: list[Level], compared: pd.DataFrame | None) -> tuple[Flags, Flags]:
    """The calls that the report counts, and the strong ones among them, as levels by genes.

    Over several levels they are the shared calls of the genes that are `imprinted_anywhere`.
    """
    calls = np.array([imprinted(level) for level in levels])
    if compared is not None and sum(level.has("imprinting_fdr") for level in levels) > 1:
        calls = np.array([level.table["imprinting_shared"].isin(PARENTS) for level in levels])
        calls &= compared["imprinted_anywhere"].to_numpy(bool)
    return calls, calls & [strongly_imprinted(level) for level in levels]


def counts(compared: pd.DataFrame) -> pd.DataFrame:
    """The number of genes with each pattern; of the imprinted ones, also by the parent that is expressed."""
    maternal, paternal = (compared[f"levels_{parent}"] > 0 for parent in PARENTS)
    parents = {"maternal": maternal & ~paternal, "paternal": paternal & ~maternal, "both": maternal & paternal}
    table = pd.DataFrame({"genes": True, **parents}).groupby(compared["pattern"]).sum()
    table = table.reindex([*IMPRINTED, UNCONFIRMED, "biallelic", "undetermined"], fill_value=0).astype(float)
    table.loc[~table.index.isin(IMPRINTED), list(parents)] = np.nan
    return table.reset_index()


def by_level(levels: list[Level]) -> pd.DataFrame:
    """Each level's calls from its own evidence, and with that of the others."""
    rows = (
        {
            "tested": level.table["imprinting_fdr"].count(),
            "called alone": imprinted(level).sum(),
            "with the other levels": level.table["imprinting_shared"].isin(PARENTS).sum(),
        }
        for level in levels
    )
    return stacked(levels, [pd.DataFrame([row]) for row in rows])


def shared_calls(levels: list[Level], genes: pd.Index) -> pd.DataFrame:
    """`imprinting_shared`, as genes by levels."""
    return pd.DataFrame({level.name: level.table["imprinting_shared"][genes] for level in levels})


def maternal_shares(levels: list[Level], genes: pd.Index) -> pd.DataFrame:
    """The model's maternal share per copy, as genes by levels; NaN where imprinting was not tested."""
    effects = pd.DataFrame({level.name: level.table["parent_log2fc"][genes] for level in levels})
    return share(-effects).where(shared_calls(levels, genes) != "")


def called(levels: list[Level], compared: pd.DataFrame) -> pd.DataFrame:
    """The imprinted genes' rows of `compared`, by pattern, with those of one parent and the same levels together."""
    rows = compared[compared["imprinted_anywhere"]]
    calls = shared_calls(levels, rows.index)
    paternal = rows["levels_paternal"] > rows["levels_maternal"]
    keys = [
        rows["pattern"].map(list(IMPRINTED).index),
        paternal,
        *(~calls[name].isin(PARENTS) & (rows["pattern"] != "everywhere") for name in calls),
        -maternal_shares(levels, rows.index).mean(axis=1),
    ]
    return rows.iloc[np.lexsort([key.to_numpy(float) for key in reversed(keys)])]


def surest(genes: pd.DataFrame, pattern: str, most: int) -> pd.DataFrame:
    """The rows of `called` that show a pattern best: by the test between levels, or by the levels with a call."""
    rows = genes[genes["pattern"] == pattern]
    calls = rows["levels_maternal"] + rows["levels_paternal"]
    order = rows["parent_between_p"] if pattern in ("some_levels", "switches") else rows["anywhere_fdr"] - calls
    return rows[rows.index.isin(order.nsmallest(most).index)]


def listing(genes: pd.DataFrame) -> pd.DataFrame:
    """Rows of `compared`, for reading."""
    columns = {
        "chrom": "chrom",
        "levels_tested": "levels tested",
        "maternal_in": "maternal in",
        "paternal_in": "paternal in",
        "anywhere_fdr": "FDR, anywhere",
        "parent_between_fdr": "FDR, between levels",
    }
    table = gene_names(genes).to_frame("gene").join(genes[list(columns)].rename(columns=columns))
    for parent in PARENTS:
        names = table[f"{parent} in"].map(lambda text: listed(text.split("; "), _MOST_LISTED))
        table[f"{parent} in"] = names.mask(genes[f"levels_{parent}"] == genes["levels_tested"].clip(lower=2), "all")
    return table


def overlap(levels: list[Level], genes: pd.Index) -> pd.DataFrame:
    """For each two levels, how many of these genes both call, from the same parent."""
    calls = shared_calls(levels, genes)
    maternal, paternal = ((calls == parent).astype(float) for parent in PARENTS)
    return (maternal.T @ maternal + paternal.T @ paternal).astype(int)


def one_gene(levels: list[Level], row: int) -> pd.DataFrame:
    """A row per level: a gene's calls, and its maternal share per copy with the 95% interval."""
    columns = {"parent_log2fc": "share", "parent_log2fc_high": "low", "parent_log2fc_low": "high"}
    names = ["imprinting", "imprinting_shared", *columns]
    table = pd.DataFrame([[x.table.at[row, name] for name in names] for x in levels], columns=names)
    shares = share(-table[list(columns)]).where(table["imprinting"] != "").rename(columns=columns)
    return table[names[:2]].join(shares).set_axis([level.name for level in levels])
