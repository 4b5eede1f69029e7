"""Tables on allelic imbalance and mapping bias."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import pandas as pd

from trecase.models.imbalance import diagnostics
from trecase.tables.levels import Level, gene_names, stacked
from trecase.text import listed

_FEWEST_BIASED = 10


def with_evidence(level: Level) -> Level:
    """A level of `trecase.imbalance` with the columns of `bias_evidence`."""
    evidence = diagnostics.bias_evidence(level.experiment).drop(columns="gene")
    each_cross = pd.concat([evidence] * (len(level.table) // len(evidence)), ignore_index=True)
    return replace(level, table=level.table.join(each_cross))


def per_gene(level: Level) -> Level:
    """The level with one row per gene, which holds what its crosses share."""
    columns = ["gene", "bias", "bias_source", "table_bias", "dna_bias", "ambiguity"]
    return replace(
        level, table=level.table.head(len(level.whole.genes))[[*columns, "error_a", "error_b", "misassigned"]]
    )


def crosses(level: Level) -> list[Level]:
    """Each cross that has a tested gene, as a level of its own."""
    size = len(level.whole.genes)
    tables = (level.table.iloc[start : start + size] for start in range(0, len(level.table), size))
    return [
        replace(level, name=", ".join(filter(None, [level.name, rows["cross"].iloc[0]])), table=rows)
        for rows in tables
        if rows["p"].notna().any()
    ]


def evidence_table(levels: list[Level]) -> pd.DataFrame:
    """`per_gene` of every level, for the genes that have reads in some cross or evidence of their own."""
    tables = []
    for level in levels:
        table, no_reads = per_gene(level).table, (level.table["status"] == "no_reads").to_numpy()
        own = table[["table_bias", "dna_bias", "ambiguity", "error_a", "error_b"]].notna().any(axis="columns")
        tables.append(table[own | ~no_reads.reshape(-1, len(table)).all(axis=0)])
    return stacked(levels, tables)


def call_ranges(level: Level) -> Level:
    """The level with `diagnostics.call_ranges` of its crosses."""
    ranges = (diagnostics.call_ranges(level.experiment, cross.table) for cross in crosses(level))
    return replace(level, table=pd.concat(ranges, ignore_index=True))


def distinct(levels: list[Level]) -> list[Level]:
    """Levels of `per_gene`, with one standing for all that share their DNA controls and `bias` table."""

    def evidence(level: Level) -> Hashable:
        values = level.table[["bias", "table_bias", "dna_bias"]].to_numpy(float)
        return level.strains, values.tobytes()

    return [replace(group[0], name=name) for name, group in _grouped(levels, evidence)]


def pooled(levels: list[Level]) -> list[Level]:
    """The tested rows of all levels together, except where their strains, or their standards of comparison, differ."""

    def rows(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["status"] == "ok"] if "status" in table else table

    return [
        replace(group[0], name=name, table=pd.concat([rows(level.table) for level in group], ignore_index=True))
        for name, group in _grouped(levels, lambda level: (level.strains, diagnostics.dna_standard(level.table)))
    ]


def _grouped(levels: list[Level], key: Callable[[Level], Hashable]) -> list[tuple[str, list[Level]]]:
    """The levels that have each key, under their names; a group of all the study's levels needs none."""
    groups: dict[Hashable, list[Level]] = {}
    for level in levels:
        groups.setdefault(key(level), []).append(level)
    return [("" if len(groups) == 1 else listed((x.name for x in group), 3), group) for group in groups.values()]


def has_gene_bias(level: Level) -> bool:
    """Whether DNA or a table gives any gene's bias, so that there is a distribution to draw."""
    return bool(level.table["bias_source"].isin(["dna", "table"]).any())


def imbalanced(cross: Level) -> pd.DataFrame:
    return cross.table[cross.table["fdr"] < cross.whole.settings.fdr]


def call_summary(crosses: list[Level]) -> pd.DataFrame:
    """A row per cross: the genes tested and called. The last column takes inbreds."""
    rows = []
    for cross in crosses:
        called, has_parents = imbalanced(cross), cross.has("error_a") or cross.has("error_b")
        rows.append(
            {
                "cross": cross.name,
                "tested": cross.table["p"].count(),
                "imbalanced": len(called),
                "higher strain": ", ".join(
                    f"{strain} in {side.sum():,}"
                    for strain, side in zip(cross.strains, (called["theta"] < 0.5, called["theta"] > 0.5), strict=True)
                ),
                "favoured by assignment error": diagnostics.favoured_by_error(called).sum() if has_parents else None,
            }
        )
    return pd.DataFrame(rows)


def strongest(crosses: list[Level], most: int = 10) -> pd.DataFrame:
    """The genes whose intervals lie furthest from balance, except calls that assignment error favours."""
    genes = crosses[0].whole.genes
    table = pd.concat([imbalanced(cross).assign(cross=cross.name) for cross in crosses], ignore_index=True)
    table = table[~diagnostics.favoured_by_error(table)]
    table = table.assign(distance=(table["low"] - 0.5).clip(lower=0.5 - table["high"]))
    table = table.sort_values("distance", ascending=False, kind="stable").drop_duplicates("gene").head(most)
    table = table.assign(gene=table["gene"].map(gene_names(genes).set_axis(genes["gene"])))
    return table[["gene", "cross", "reads_a", "reads_b", "bias", "theta", "low", "high", "fdr"]]


def comparison(level: Level) -> tuple[str, list[str], pd.DataFrame, str]:
    """The prefixes of the standard model and of those to plot against it; the rows to use, and their name."""
    table = level.table[level.table["p"].notna() & level.table["autosomal"]]
    standard, present = diagnostics.dna_standard(level.table) or "", diagnostics.models(table)
    others: list[str] = [key for key in ("pg_fixed_", "pg_half_", "") if key != standard and key in present]
    if has_gene_bias(level) and len(rows := diagnostics.biased(table)) >= _FEWEST_BIASED:
        return standard, others, rows, f"the {rows['gene'].nunique():,} autosomal genes with a bias outside 45-55%"
    return standard, others, table, "all tested autosomal genes"
