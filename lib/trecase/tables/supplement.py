"""The sheets of a paper's supplementary table, with the key to them."""

import re

import numpy as np
import pandas as pd

from trecase.columns import CHECKS, GENES, LEVELS, SAMPLES, SHEET, SUPPLEMENT
from trecase.tables.effects import UNCONFIRMED, higher_strain_names, share
from trecase.tables.gene import cross_reads
from trecase.tables.levels import Level, holds_values, main_columns, stacked
from trecase.tables.selections import Selection
from trecase.text import as_ratio

#: The sheets that hold some rows of `genes`: each one's selection, the order of its rows, and its meaning.
_PARTS = {
    "imprinted": ("imprinted", "parent_p", "The genes that the report counts as imprinted, the surest first."),
    "maternal unconfirmed": (UNCONFIRMED, "parent_p", "Maternal in the counts, but not counted as imprinted."),
    "strain effects": ("strain", "strain_p", "The genes with `strain_fdr` within `fdr`, each where it is surest."),
    "escapes": ("escapes", "escape_fdr", "The genes that escape X inactivation."),
}


def sheets(
    levels: list[Level], selected: dict[str, Selection], checked: pd.DataFrame, compared: pd.DataFrame | None
) -> dict[str, pd.DataFrame]:
    """Those that have rows. `checked` and `compared` are the results of `trecase.check` and `trecase.compare`."""
    # Every level repeats every gene, mostly to say that it has too few reads.
    kept = selected["tested"].flags | (not levels[0].name)
    several_pairs = len({level.strains for level in levels}) > 1
    genes = stacked(levels, [_rows(level, rows, several_pairs) for level, rows in zip(levels, kept, strict=True)])
    if "strain_allelic_fdr" in genes and genes["strain_allelic_fdr"].equals(
        genes.get("strain_fdr")
    ):  # that test has no other part
        del genes["strain_allelic_fdr"]
    tables = {"genes": main_columns(genes, levels[0].whole.settings.level_column)}
    if compared is not None:
        tables["levels"] = compared.loc[kept.any(axis=0), compared.apply(holds_values)]
    for name, (key, order, _) in _PARTS.items():
        if key in selected and selected[key].genes:
            rows = tables["genes"][selected[key].flags[kept]].sort_values(order, kind="stable")
            tables[name] = rows.drop_duplicates("gene") if key == "strain" else rows
    tables["samples"] = checked
    return tables | {"key": _key(tables, levels[0], several_pairs)}


def _rows(level: Level, kept: np.ndarray, several_pairs: bool) -> pd.DataFrame:
    table, ends = level.table, {"": "", "_low": "_high", "_high": "_low"}
    tested = table["imprinting"] != ""
    table = table.assign(
        **{f"maternal_share{x}": share(-table[f"parent_log2fc{y}"]).where(tested) for x, y in ends.items()},
        **dict(zip(("strain_a", "strain_b"), level.strains, strict=True)) if several_pairs else {},
        higher_strain=higher_strain_names(level),
        known=level.whole.genes["known"],
    )
    return main_columns(table, None)[kept].join(cross_reads(level.study, np.flatnonzero(kept)))


def _key(tables: dict[str, pd.DataFrame], level: Level, several_pairs: bool) -> pd.DataFrame:
    """What each sheet, sign and column means, with the study's own strains and settings in the words."""
    settings, (a, b) = level.whole.settings, ("strain A", "strain B") if several_pairs else level.strains
    split = dict.fromkeys(settings.split_columns, "A column of the sample sheet that sets the levels apart.")
    split |= {settings.level_column or "": "The level, which was analysed by itself."}
    meanings = {"genes": GENES | SUPPLEMENT | split, "levels": LEVELS, "samples": SHEET | CHECKS | SAMPLES | split}
    about = {
        "genes": "A row per tested gene and level." if level.name else "A row per gene.",
        "levels": "A row per tested gene: its imprinting over all the levels, and the tests between them.",
        **{name: f"{meaning} The columns are those of `genes`." for name, (*_, meaning) in _PARTS.items()},
        "samples": "A row per sample, with its checks.",
    }
    rows = [
        ("", "", "A positive strain effect is higher in strain B, and a negative one in strain A."),
        ("", "", "A positive parent effect is paternal, and a negative one maternal."),
        ("", "", "Crosses are written mother first: `ab` is A x B, and `ba` is B x A."),
        ("", "", "Estimates are corrected for dose and bias. Reads, and each cross's share of them, are raw."),
        ("", "", "Calls are made at a false discovery rate of `fdr`. An empty cell was not tested or measured."),
        *((name, "", about[name]) for name in tables),
        *((sheet, name, meanings[sheet][name]) for sheet in meanings for name in tables.get(sheet, ())),
    ]
    words = {
        "strain a": a,
        "strain b": b,
        "a x b": f"{a} x {b}",
        "b x a": f"{b} x {a}",
        "strain b over a": f"{b} / {a}",
    }
    words |= {f"`{name}`": as_ratio(getattr(settings, name)) for name in ("min_effect", "near_balance")}
    words["`fdr`"] = f"{settings.fdr:g}"
    pattern = re.compile(f"(?:{'|'.join(sorted(words, key=len, reverse=True))})(?![a-z])|`", re.IGNORECASE)
    rows = [(sheet, name, pattern.sub(lambda x: words.get(x[0].lower(), ""), text)) for sheet, name, text in rows]
    return pd.DataFrame(rows, columns=["sheet", "column", "meaning"])
