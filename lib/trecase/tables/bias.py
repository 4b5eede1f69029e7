"""Tables and sentences on allelic imbalance and mapping bias."""

from dataclasses import replace

import pandas as pd
from scipy.special import expit

from trecase.inference.imbalance import diagnostics
from trecase.tables.levels import Level, stacked
from trecase.tables.text import counted, gene_names, listed

_FEWEST_BIASED = 10
_SOURCES = {
    "table": "the `bias` table",
    "dna": "the DNA controls",
    "inbreds": "the typical gene's share and the inbreds' misassigned reads",
}


def with_evidence(level: Level) -> Level:
    """A level of `trecase.imbalance` with the columns of `bias_evidence`."""
    evidence = diagnostics.bias_evidence(level.experiment)
    return replace(level, table=level.table.merge(evidence, on="gene", how="left", validate="many_to_one"))


def per_gene(level: Level) -> Level:
    """The level with one row per gene, which holds what its crosses share."""
    columns = ["gene", "bias", "bias_source", "table_bias", "dna_bias", "ambiguity"]
    return replace(level, table=level.table.drop_duplicates("gene")[[*columns, "error_a", "error_b", "misassigned"]])


def crosses(level: Level) -> list[Level]:
    """Each cross that has a tested gene, as a level of its own."""
    return [
        replace(level, name=", ".join(filter(None, [level.name, str(cross)])), table=rows)
        for cross, rows in level.table.groupby("cross")
        if rows["p"].notna().any()
    ]


def stacked_crosses(levels: list[Level], parts: list[Level]) -> pd.DataFrame:
    """One table from those of the levels' `crosses`."""
    return stacked(levels, [pd.concat([p.table for p in parts if p.used is level.used]) for level in levels])


def has_gene_bias(level: Level) -> bool:
    """Whether DNA or a table gives any gene's bias, so that there is a distribution to draw."""
    return bool(level.table["bias_source"].isin(["dna", "table"]).any())


def _is_corrected(level: Level) -> bool:
    return bool(level.table["bias_source"].isin(list(_SOURCES)).any())


def bias_sentence(level: Level) -> str:
    """Where the bias estimates come from and how large they are. `level` has one row per gene."""
    table, strain_b = level.table, level.strains[1]
    if not _is_corrected(level):
        typical = (
            f"the typical gene's share ({expit(level.study.centring.toward_b):.1%} {strain_b}) stands for all"
            if (table["bias_source"] == "genome").any()
            else "none is assumed"
        )
        return (
            f"{level.prefix}No gene has its own estimate of mapping bias, so {typical}. A gene whose reads "
            "map unevenly will look imbalanced: add DNA controls, or a table from `trecase simulate-bias`."
        )
    counts = table["bias_source"].value_counts()
    origins = [f"{name} for {counted(counts[key], 'gene')}" for key, name in _SOURCES.items() if key in counts]
    known = table["bias"].dropna()
    beyond = ((known - 0.5).abs() > diagnostics.BIASED).mean()
    return (
        f"{level.prefix}The bias comes from {listed(origins)}. Its median is {known.median():.1%} "
        f"{strain_b}, and {beyond:.0%} of values lie outside 45-55%."
        + " Where a gene has both, the default call goes by the DNA."
        * (level.has("table_bias") and level.has("dna_bias"))
    )


def agreement_sentence(level: Level) -> str:
    both = level.table[["table_bias", "dna_bias"]].dropna() - 0.5
    shown = both[both["dna_bias"].abs() > diagnostics.BIASED]
    found = (shown["table_bias"].abs() > diagnostics.BIASED) & (shown["table_bias"] * shown["dna_bias"] > 0)
    return (
        f"{level.prefix}The DNA puts {len(shown):,} of {counted(len(both), 'gene')} outside 45-55%. "
        f"The table does so, on the same side, for {found.sum():,} of them."
    )


def assignment_sentence(level: Level) -> str:
    table = level.table[level.table[["error_a", "error_b"]].notna().any(axis=1)]
    medians = [
        f"{table[column].median():.1%} in {strain}"
        for column, strain in zip(("error_a", "error_b"), level.strains, strict=True)
        if level.has(column)
    ]
    return (
        f"{level.prefix}The median error is {listed(medians)}. It exceeds 5% in a parent for "
        f"{table['misassigned'].sum():,} of the {counted(len(table), 'gene')} with enough reads."
    )


def statuses(level: Level) -> pd.DataFrame:
    """How many genes of each cross were tested, and why the others were not."""
    return level.table.value_counts(["cross", "status"], sort=False).reset_index(name="genes")


def call_sentence(cross: Level) -> str:
    table, fdr, (strain_a, strain_b) = cross.table, cross.whole.settings.fdr, cross.strains
    called = table[table["fdr"] < fdr]
    suspect = diagnostics.favoured_by_error(called).sum()
    return (
        f"{cross.prefix}{len(called):,} of {counted(table['p'].count(), 'gene')} are imbalanced at "
        f"{fdr * 100:g}% FDR: {(called['theta'] < 0.5).sum():,} towards {strain_a} and "
        f"{(called['theta'] > 0.5).sum():,} towards {strain_b}."
        + ("" if _is_corrected(cross) else " Mapping bias in single genes is not allowed for.")
        + (
            f" In {suspect:,} of them the parents' RNA shows errors of the same sign, so more may be hidden."
            if suspect
            else ""
        )
    )


def strongest(cross: Level, most: int = 5) -> pd.DataFrame:
    """The calls whose intervals lie furthest from balance, except those that assignment error favours."""
    table = cross.table.assign(gene=gene_names(cross.whole.genes).to_numpy())
    table = table[(table["fdr"] < cross.whole.settings.fdr) & ~diagnostics.favoured_by_error(table)]
    distance = pd.concat([table["low"] - 0.5, 0.5 - table["high"]], axis=1).max(axis=1)
    columns = ["gene", "reads_a", "reads_b", "bias", "theta", "low", "high", "fdr"]
    return table.loc[distance.nlargest(most).index, columns]


def range_sentence(cross: Level) -> str:
    """`cross` holds the result of `call_ranges`."""
    table, grid = cross.table, cross.whole.settings.bias_grid
    suspect = (table["robust"] & table["favoured_by_error"]).sum()
    by_pg = table[table["pg_fixed_fdr"] < cross.whole.settings.fdr]
    return (
        f"{cross.prefix}{table['robust'].sum():,} of {counted(table['bias_from'].count(), 'call')} hold "
        f"for any bias from {min(grid):g} to {max(grid):g}, as do {by_pg['pg_robust'].sum():,} "
        f"of the {len(by_pg):,} by PG with fixed q."
        + (f" Assignment error favours {suspect:,} of the former." if suspect else "")
    )


def comparison(level: Level) -> tuple[str, list[str], pd.DataFrame, str]:
    """The prefixes of the standard model and of those to plot against it; the rows to use, and their name."""
    table, standard = (
        level.table[level.table["p"].notna() & level.table["autosomal"]],
        diagnostics.dna_standard(level.table) or "",
    )
    present = diagnostics.models(table)
    others: list[str] = [key for key in ("pg_fixed_", "pg_half_", "") if key != standard and key in present]
    if has_gene_bias(level) and len(rows := diagnostics.biased(table)) >= _FEWEST_BIASED:
        return (
            standard,
            others,
            rows,
            f"the {rows['gene'].nunique():,} autosomal genes with a bias outside 45-55%",
        )
    return standard, others, table, "all tested autosomal genes"
