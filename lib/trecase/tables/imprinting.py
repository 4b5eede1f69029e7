"""The imprinted genes. Each level holds its rows of `trecase.fit`'s result."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from trecase.tables.effects import PARENTS, UNCONFIRMED, share
from trecase.tables.levels import Level, gene_names, stacked

_MOST_LEVELS_APART = 3
_CROSS = "first cross"  # the column that names it, where `with_calls` joins levels of several pairs of strains
_CALLS = (*PARENTS, UNCONFIRMED, "biallelic", "undetermined")


def calls(level: Level, labels: Collection[str] = PARENTS) -> pd.DataFrame:
    """The genes with these calls, the strongest first: by the end of the 95% interval that is nearer to balance."""
    rows = level.table[level.table["imprinting"].isin(labels)]
    inner_end = rows["parent_log2fc_low"].where(rows["parent_log2fc"] > 0, -rows["parent_log2fc_high"])
    rows = rows.assign(inner_end=inner_end).sort_values(["inner_end", "gene"], ascending=[False, True])
    return pd.DataFrame(
        {
            "gene": gene_names(rows),
            "chrom": rows["chrom"],
            "expressed": rows["imprinting"],
            "strength": rows["imprinting_strength"],
            **({"cross": rows[_CROSS]} if _CROSS in rows else {}),
            **{f"maternal in {cross}": shares[rows.index].round(3) for cross, shares in cross_shares(level).items()},
            "maternal share": share(-rows["parent_log2fc"]).round(3),
            "95% from": share(-rows["parent_log2fc_high"]).round(3),
            "to": share(-rows["parent_log2fc_low"]).round(3),
            "FDR": rows["imprinting_fdr"],
            "known as": level.whole.genes["known"][rows.index],
            "note": rows["note"],
        }
    )


def with_calls(levels: list[Level], labels: Collection[str] = PARENTS) -> list[Level]:
    """The levels that have one of these calls. Many become one, with each gene from its most significant level."""
    called = [level for level in levels if level.table["imprinting"].isin(labels).any()]
    if len(called) <= _MOST_LEVELS_APART:
        return called
    rows = pd.concat([level.table.assign(called=level.table["imprinting"].isin(labels)) for level in called])
    if len({level.strains for level in called}) > 1:
        rows[_CROSS] = np.repeat([" x ".join(level.strains) for level in called], len(called[0].table))
    rows = rows.sort_values(["called", "imprinting_fdr", "parent_p"], ascending=[False, True, True], kind="stable")
    best = rows[~rows.index.duplicated()].sort_index().drop(columns="called")
    return [replace(called[0], name="Each gene in its most significant level", table=best)]


def counts(levels: list[Level]) -> pd.DataFrame:
    """How many of the genes tested for imprinting got each call."""
    tested = (level.table["imprinting"][level.table["imprinting_fdr"].notna()] for level in levels)
    return stacked(levels, [pd.DataFrame([{name: (x == name).sum() for name in _CALLS}]) for x in tested])


def cross_shares(level: Level) -> pd.DataFrame:
    """Each gene's maternal share of the reads in each cross, under the cross's name; mother A's comes first."""
    a, b = level.strains
    names = ["that cross", "its reciprocal"] if _CROSS in level.table else [f"{a} x {b}", f"{b} x {a}"]
    return level.table[["maternal_share_ab", "maternal_share_ba"]].set_axis(names, axis=1)


def known_overlap(levels: list[Level]) -> pd.DataFrame:
    """What became of the known imprinted genes, by the parent that the list gives."""
    tables = []
    for level in levels:
        known = level.whole.genes["known"].rename("known as")
        call = level.table["imprinting"].replace("", "not tested")
        table = pd.crosstab(known.replace("", "not in the list"), call).rename_axis(columns=None)
        names = [*_CALLS, "not tested"]
        rows = [name for name in (*PARENTS, "imprinted", "not in the list") if name in table.index]
        table = table.reindex(index=rows, columns=names, fill_value=0)
        tables.append(table.rename(columns={name: f"called {name}" for name in PARENTS}).reset_index())
    return stacked(levels, tables)
