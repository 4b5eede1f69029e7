"""Tables on allelic imbalance and mapping bias."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trecase.frames import frame, lean, stack
from trecase.models.imbalance import diagnostics
from trecase.models.imbalance.table import gene_bias
from trecase.samples.study import Study
from trecase.tables import effects
from trecase.tables.levels import Level, gene_names, parts, stacked
from trecase.text import listed
from trecase.workers import Workers

_FEWEST_BIASED = 10
_USED, _EVIDENCE = ("bias", "bias_source"), ("table_bias", "dna_bias", "ambiguity", "error_a", "error_b")
#: Matches the columns that a figure of all the levels can use.
_POOLED = "^(?!published_|(cross|position|status|expected)$|(.*_)?(low|high)$)"
_OWN = ("dna", "table", "inbreds")
_REASONS = {
    "no_reads": "no allele-specific reads",
    "no_bias_estimate": "other genes have an estimate of bias, and this one has none",
    "q_degenerate": "reads of only one allele can map",
}


def with_evidence(level: Level) -> Level:
    """A level of `trecase.imbalance` with the columns of `bias_evidence`, and each gene's `position` in the study."""
    positions = pc.index_in(pa.array(level.table["gene"]), pa.array(level.whole.genes["gene"])).to_numpy()
    evidence = diagnostics.bias_evidence(level.experiment).drop(columns="gene").iloc[positions]
    return replace(level, table=level.table.join(lean(evidence.reset_index(names="position"))))


def per_gene(level: Level) -> Level:
    """The level with one row per gene, which holds its bias and the evidence on that."""
    study = Study(level.experiment) if level.whole.settings.method == "paper" else level.study
    evidence = diagnostics.bias_evidence(level.experiment).assign(**dict(zip(_USED, gene_bias(study), strict=True)))
    return replace(level, table=lean(evidence[["gene", *_USED, *_EVIDENCE, "misassigned"]]))


def crosses(level: Level) -> list[Level]:
    """Each cross that has a tested gene, as a level of its own."""
    return [
        replace(level, name=", ".join(filter(None, [level.name, cross])), table=table)
        for cross, table in parts(level.table, "cross").items()
        if table["p"].notna().any()
    ]


def evidence_table(levels: list[Level]) -> pd.DataFrame:
    """The rows of `per_gene` that have evidence of their own. Any other gene has the genome's bias, or none."""
    own = (x.table[list(_EVIDENCE)].notna().any(axis="columns") | x.table["bias_source"].isin(_OWN) for x in levels)
    return stacked(levels, [level.table[rows] for level, rows in zip(levels, own, strict=True)])


def untested(crosses: list[Level]) -> pd.DataFrame:
    """How many genes were not tested, for each reason in words. A gene without a row has no reads."""
    genes = range(len(crosses[0].whole.genes))
    reasons = (x.table[["status"]].reindex(genes, fill_value="no_reads") for x in crosses)
    table = effects.untested([replace(x, table=y) for x, y in zip(crosses, reasons, strict=True)], "cross")
    return table.replace({table.columns[0]: _REASONS})


def all_ranges(levels: list[Level]) -> list[Level]:
    """`call_ranges` of each level."""
    named = {level.name: level for level in levels}
    return list(Workers(levels[0].whole.settings).each(call_ranges, named).values()) if levels else []


def call_ranges(level: Level) -> Level:
    """The level with `diagnostics.call_ranges` of its crosses."""
    tables = (cross.table for cross in crosses(level))
    ranges = (diagnostics.call_ranges(level.experiment.select(genes=x["position"].to_numpy()), x) for x in tables)
    return replace(level, table=pd.concat(ranges, ignore_index=True))


def distinct(levels: list[Level]) -> list[Level]:
    """Levels of `per_gene`, with one standing for all that share their DNA controls and `bias` table."""

    def evidence(level: Level) -> Hashable:
        values = level.table[["bias", "table_bias", "dna_bias"]].to_numpy(float)
        return level.strains, values.tobytes()

    return [replace(group[0], name=name) for name, group in _grouped(levels, evidence)]


def pooled(levels: list[Level]) -> list[Level]:
    """The tested rows of all levels together, except where their strains, or their standards of comparison, differ."""

    def rows(group: list[Level]) -> pd.DataFrame:
        tables = [level.table for level in group]
        tested = [(x["status"] == "ok").to_numpy() if "status" in x else np.ones(len(x), bool) for x in tables]
        sizes = [kept.sum() for kept in tested]
        pieces = (x.filter(regex=_POOLED)[kept] for x, kept in zip(tables, tested, strict=True))
        return frame(stack(pieces, sizes), sum(sizes))

    return [
        replace(group[0], name=name, table=rows(group))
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
    used = level.table["p"].notna() & level.table["autosomal"]
    table = level.table.filter(regex="theta$|(^|_)p$")[used]
    standard, present = diagnostics.dna_standard(level.table) or "", diagnostics.models(table)
    others: list[str] = [key for key in ("pg_fixed_", "pg_half_", "") if key != standard and key in present]
    if has_gene_bias(level) and len(rows := diagnostics.biased(level.table[used])) >= _FEWEST_BIASED:
        return standard, others, rows, f"the {rows['gene'].nunique():,} autosomal genes with a bias outside 45-55%"
    return standard, others, table, "all tested autosomal genes"
