"""Counts of the genes that were tested and called. Each level holds its rows of `trecase.fit`'s result."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from trecase.columns import TESTS
from trecase.experiment import Flags, Floats
from trecase.tables.levels import Level, gene_names, stacked

PARENTS = ("maternal", "paternal")
UNCONFIRMED = "maternal_unconfirmed"
REGULATION = ("cis", "trans", "cis+trans", "compensatory", "conserved", "undetermined")


def share(log2fc: Any) -> Any:
    """A log2 ratio of two alleles as the first one's share."""
    return expit(log2fc * np.log(2))


def significant(level: Level, test: str) -> Flags:
    return level.column(f"{test}_fdr").to_numpy() <= level.whole.settings.fdr


def imprinted(level: Level) -> Flags:
    return level.table["imprinting"].isin(PARENTS).to_numpy(bool)


def strongly_imprinted(level: Level) -> Flags:
    return imprinted(level) & level.table["imprinting_strength"].isin(["strong", "complete"]).to_numpy(bool)


def unconfirmed(level: Level) -> Flags:
    return (level.table["imprinting"] == UNCONFIRMED).to_numpy(bool)


def large_strain_effect(level: Level) -> Flags:
    return significant(level, "strain") & significant(level, "strain_min_effect")


def by_totals(level: Level) -> Flags:
    """The strain effects that the totals show and the alleles do not. The test `strain` adds up both."""
    clearer = (level.table["model"] == "trec").to_numpy(bool)
    if level.has("strain_total_log2fc"):
        alleles, totals = (
            (level.table[f"{effect}_log2fc"] / level.table[f"{effect}_log2fc_se"]).abs().fillna(0).to_numpy()
            for effect in ("strain", "strain_total")
        )
        clearer = clearer | significant(level, "strain_total") | (totals > alleles)
    return significant(level, "strain") & ~significant(level, "strain_allelic") & clearer


def strain_effect(level: Level, part: str = "log2fc") -> Floats:
    """A part of the effect by which a gene is counted: that between its alleles, unless it differs `by_totals`."""
    totals = level.column(f"strain_total_{part}").to_numpy()
    return np.where(by_totals(level) & ~np.isnan(totals), totals, level.table[f"strain_{part}"])


def higher_strain(level: Level) -> np.ndarray:
    """+1 where strain B is the higher, -1 where A is, and 0 without a significant strain effect."""
    return np.where(strain_effect(level) < 0, -1, 1) * significant(level, "strain")


def higher_strain_names(level: Level) -> pd.Categorical:
    """`higher_strain` by name, with the kind of count if there are two."""
    kinds = " (alleles)" * level.has("strain_total_log2fc"), f" ({totals_word([level])})"
    sides = higher_strain(level)
    names = ["", *(strain + kind for strain in level.strains for kind in kinds)]
    return pd.Categorical.from_codes(np.where(sides, 2 + sides + by_totals(level), 0), names)


def strain_word(levels: list[Level]) -> str:
    """What a significant `strain` test shows in this design."""
    one_way, inbreds = any(x.directions == 1 for x in levels), any(x.has_inbreds for x in levels)
    return "allelic imbalance" if one_way and not inbreds else "a strain effect"


def totals_word(levels: list[Level]) -> str:
    """What a strain effect on totals compares. Without inbreds, that is the two crosses' males, on chrX."""
    return "inbreds" if any(x.has_inbreds for x in levels) else "totals"


def overview(levels: list[Level]) -> pd.DataFrame:
    """Table 4 of Zou et al.: the genes that passed each filter, and those with an effect."""
    tables = []
    for level in levels:
        flags = {
            "genes": np.ones(len(level.table), bool),
            "tested": level.table["status"] == "ok",
            "with allele counts": (level.table["status"] == "ok") & (level.table["model"] != "trec"),
            **{f"{test} effect": significant(level, test) for test in ("strain", "parent") if level.has(f"{test}_p")},
        }
        kinds = pd.Series(level.whole.kind, name="chromosomes").map({"autosome": "autosomes", "x": "chrX"})
        tables.append(pd.DataFrame(flags).groupby(kinds).sum().reset_index())
    return stacked(levels, tables)


def untested(levels: list[Level], noun: str = "level") -> pd.DataFrame:
    """How many genes were not tested, for each reason. `noun` says what each of several `levels` is."""
    reasons = [level.table["status"][level.table["status"] != "ok"].value_counts() for level in levels]
    if len(levels) == 1:
        return reasons[0].rename_axis("not tested because").reset_index(name="genes")
    table = pd.concat(reasons, axis="columns", keys=range(len(levels))).fillna(0)
    table = pd.DataFrame({f"fewest genes in a {noun}": table.min(axis=1), "most": table.max(axis=1)})
    return table.rename_axis("not tested because").reset_index()


def discoveries(levels: list[Level]) -> pd.DataFrame:
    """The number of significant genes in each test that was made."""
    tests = [test for test in TESTS if any(level.has(f"{test}_p") for level in levels)]
    rows = [{test: significant(x, test).sum() if x.has(f"{test}_p") else np.nan for test in tests} for x in levels]
    if len(levels) == 1 or not tests:
        return pd.DataFrame(rows[0].items(), columns=["test", "genes"])
    return stacked(levels, [pd.DataFrame([row]) for row in rows])


def regulation(levels: list[Level]) -> pd.DataFrame:
    """The number of tested genes in each class of cis and trans regulation."""
    tested = (level.table["regulation"][level.table["status"] == "ok"] for level in levels)
    return stacked(levels, [pd.DataFrame([{name: (x == name).sum() for name in REGULATION}]) for x in tested])


def top_strain_genes(levels: list[Level], most: int = 10) -> pd.DataFrame:
    """The most significant strain effects; with many levels, a few of each."""
    tables = []
    for level in levels:
        rows = level.table[significant(level, "strain")].nsmallest(max(most // len(levels), 1), "strain_p")
        columns = {
            "gene": gene_names(rows),
            "higher": higher_strain_names(level)[rows.index],
            "log2 fold change": strain_effect(level)[rows.index],
            "95% from": strain_effect(level, "log2fc_low")[rows.index],
            "to": strain_effect(level, "log2fc_high")[rows.index],
            "FDR": rows["strain_fdr"],
        }
        tables.append(pd.DataFrame(columns))
    return stacked(levels, tables)


def between_levels(levels: list[Level], compared: pd.DataFrame, effect: str, test: str = "between") -> pd.DataFrame:
    """The genes whose `strain` or `parent` effect differs by a test of `compared`, with the extremes as shares."""
    rows = compared[compared[f"{effect}_{test}_fdr"] <= levels[0].whole.settings.fdr].sort_values(f"{effect}_{test}_p")
    whose, sign = ("maternal", -1) if effect == "parent" else (None, 1)
    effects = pd.DataFrame({level.name: level.table[f"{effect}_log2fc"][rows.index] for level in levels})
    allelic = pd.DataFrame({level.name: level.table["model"][rows.index] != "trec" for level in levels})
    allelic &= effects.notna()
    shares = share(sign * effects).where(allelic.ge(allelic.any(axis=1), axis=0))  # as the test, alleles before totals
    if whose is None:
        pair = Counter(level.strains for level in levels).most_common(1)[0][0]
        whose, shares = pair[1], shares[[level.name for level in levels if level.strains == pair]]
    shares = shares.dropna(how="all")
    return pd.DataFrame(
        {
            "gene": gene_names(rows),
            "FDR": rows[f"{effect}_{test}_fdr"],
            f"lowest {whose} share": shares.min(axis=1).round(3),
            "lowest in": shares.idxmin(axis=1),
            "highest": shares.max(axis=1).round(3),
            "highest in": shares.idxmax(axis=1),
        },
        rows.index,
    )
