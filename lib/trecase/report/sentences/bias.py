"""Mapping bias, and the imbalance of single crosses."""

from scipy.special import expit

from trecase.models.imbalance import diagnostics
from trecase.tables.bias import imbalanced
from trecase.tables.levels import Level
from trecase.text import counted, counted_span, listed

_MOST_NAMED_CROSSES = 2
_SOURCES = {
    "table": "the `bias` table",
    "dna": "the DNA controls",
    "inbreds": "the typical gene's share and the inbreds' misassigned reads",
}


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


def call_sentence(crosses: list[Level]) -> str:
    called = [imbalanced(cross) for cross in crosses]
    fdr = crosses[0].whole.settings.fdr
    opening = f"With each cross taken alone, at a false discovery rate of {fdr:g}, allelic imbalance is found in"
    if len(crosses) > _MOST_NAMED_CROSSES:
        sentence = (
            f"{opening} {counted_span(map(len, called), 'gene')} in each of {len(crosses)} crosses, over all levels."
        )
    else:
        parts = (
            f"{len(rows):,} of {counted(cross.table['p'].count(), 'tested gene')} ({cross.name})"
            for cross, rows in zip(crosses, called, strict=True)
        )
        sentence = f"{opening} {listed(parts)}."
    if all(_samples(cross) == 1 for cross in crosses):
        sentence += " One sample alone can hardly tell imbalance from noise, so few genes are found."
    if uncorrected := [cross.name for cross in crosses if not _is_corrected(cross)]:
        where = f" in {listed(uncorrected, 4)}" if len(uncorrected) < len(crosses) else ""
        sentence += f" Mapping bias in single genes is not allowed for{where}."
    if suspect := sum(diagnostics.favoured_by_error(rows).sum() for rows in called):
        sentence += f" For {counted(suspect, 'call')} the inbreds' misassigned reads favour the same strain."
    return sentence


def _samples(cross: Level) -> int:
    return int((cross.used & cross.whole.rna & (cross.whole.cross == cross.table["cross"].iloc[0])).sum())


def range_sentence(level: Level) -> str:
    """`level` is from `call_ranges`."""
    table, grid = level.table, level.whole.settings.bias_grid
    suspect = (table["robust"] & table["favoured_by_error"]).sum()
    by_pg = table[table["pg_fixed_fdr"] < level.whole.settings.fdr]
    return (
        f"{level.prefix}Calls that hold for any bias from {min(grid):g} to {max(grid):g}, over all crosses: "
        f"{table['robust'].sum():,} of {table['bias_from'].count():,} by the default model, and "
        f"{by_pg['pg_robust'].sum():,} of {len(by_pg):,} by PG with fixed q."
        + (f" Assignment error favours {suspect:,} of the former." if suspect else "")
    )
