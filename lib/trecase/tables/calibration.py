"""Evidence on whether the p-values can be believed: mock crosses, inflation, and the GC correction."""

from typing import Any

import numpy as np
import pandas as pd

from trecase.columns import MAIN_EFFECTS, TESTS
from trecase.tables.effects import imprinted, significant
from trecase.tables.levels import Level, stacked

ALPHA = 0.05


def mock_summary(mocks: list[Level]) -> pd.DataFrame:
    """A row per mock cross. The levels hold the result of `trecase.mock_crosses`."""
    return stacked(mocks, [mock_splits(level) for level in mocks])


def mock_splits(level: Level) -> pd.DataFrame:
    p, called, rows = level.table["parent_p"].to_numpy(), imprinted(level), []
    splits: Any = level.table.groupby(["cross", "relabelled"], sort=False).indices
    for (cross, relabelled), genes in splits.items():
        rates = np.mean(p[genes] < ALPHA), np.mean(p[genes] < 0.001)
        rows.append(
            (cross, relabelled, len(genes), *rates, called[genes].sum(), _covariate_of(level, cross, relabelled))
        )
    return pd.DataFrame(
        rows, columns=["cross", "relabelled", "genes", "p < 0.05", "p < 0.001", "false calls", "follows"]
    )


def _covariate_of(level: Level, cross: str, relabelled: str) -> str | None:
    """The covariate (or sex), if any, that has one value in each half of a split, and not the same one."""
    whole, chosen = level.whole, set(relabelled.split(", "))
    members = level.used & whole.rna & (whole.cross == cross)
    halves = [name in chosen for name in whole.samples["sample"].to_numpy()[members]]
    for name in (*whole.settings.covariates, "sex"):
        values = whole.samples[name].to_numpy()[members]
        if len(set(values)) == len(set(zip(halves, values, strict=True))) == len(set(halves)) == 2:
            return name
    return None


def inflation(levels: list[Level]) -> pd.DataFrame:
    """The lambda of each test and model, with `method: paper`."""
    tables = []
    for level in levels:
        rows = []
        chromosomes = np.where(level.whole.kind == "x", "chrX", "autosomes")
        for test in filter(lambda test: level.has(f"{test}_lambda"), TESTS):
            parts = {part: level.column(f"{test}_{part}") for part in ("lambda", "permutations")}
            genes = level.table[["model"]].assign(**parts, test=test, on=chromosomes)
            keys = ["test", "on", "model", "lambda", "permutations"]
            rows.append(genes.dropna(subset="lambda").groupby(keys, dropna=False).size().reset_index(name="genes"))
        tables.append(pd.concat(rows, ignore_index=True) if rows else pd.DataFrame())
    return stacked(levels, tables)


def gc_agreement(levels: list[Level], without: list[Level]) -> pd.DataFrame:
    """The significant genes with and without the correction for GC content."""
    tables = []
    for level, plain in zip(levels, without, strict=True):
        calls = {t: (significant(level, t), significant(plain, t)) for t in MAIN_EFFECTS if level.has(f"{t}_p")}
        rows = [(test, (x & y).sum(), (x & ~y).sum(), (y & ~x).sum()) for test, (x, y) in calls.items()]
        tables.append(pd.DataFrame(rows, columns=["test", "significant either way", "only with GC", "only without"]))
    return stacked(levels, tables)
