"""One level of `split_by`, with its part of a result table."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from trecase.columns import GENES, MAIN
from trecase.experiment import Experiment, Flags
from trecase.samples.checks import Checked
from trecase.samples.study import Study

_MOST_STRAINS = 3


@dataclass(frozen=True, eq=False)
class Level:
    """What a figure or a summary of one level is made from. Without `split_by`, its name is empty."""

    name: str
    table: pd.DataFrame
    whole: Experiment  # all levels, with lanes added up and chromosomes reclassified
    used: Flags  # those of the whole experiment's samples that are in this level and passed the checks
    study: Study

    @property
    def experiment(self) -> Experiment:
        """The counts of the samples that are used."""
        return self.study.experiment

    @property
    def strains(self) -> tuple[str, str]:
        return self.experiment.strains

    @property
    def directions(self) -> int:
        """The number of cross directions; 0 without allele counts."""
        f1 = self.experiment.rna & self.experiment.f1
        return len(set(self.experiment.mother_b[f1])) * bool(self.experiment.allelic[:, f1].any())

    @property
    def has_inbreds(self) -> bool:
        return bool((self.experiment.total[:, self.experiment.rna & ~self.experiment.f1] > 0).any())

    @property
    def prefix(self) -> str:
        """What a sentence about this level starts with."""
        return f"{self.name}: " if self.name else ""

    def column(self, name: str) -> pd.Series:
        """A declared column that this study's table lacks is NaN. A misspelt one is a KeyError."""
        return pd.Series(np.nan, self.table.index) if name in GENES and name not in self.table else self.table[name]

    def has(self, column: str) -> bool:
        """Whether the column holds any value."""
        return holds_values(self.column(column))


def holds_values(column: pd.Series) -> bool:
    given = column.notna()
    return bool((given if column.dtype.kind == "f" else given & (column != "")).any())


def split(experiment: Experiment, checked: pd.DataFrame | Checked, table: pd.DataFrame) -> list[Level]:
    """The levels that have a usable sample. `checked` is the result of `trecase.check` or of `check_samples`."""
    stage, column = Checked.of(experiment, checked), experiment.settings.level_column
    tables = parts(table, column) if column in table else {"": table}
    return [
        Level(name, tables.get(name, table.head(0)), stage.summed, used, stage.studies[name])
        for name, used in stage.summed.analysed(stage.used).items()
        if used.any()
    ]


def parts(table: pd.DataFrame, column: Any) -> dict[str, pd.DataFrame]:
    """The rows with each value of a column. They usually lie together, and a slice of them needs no copy."""
    codes, values = pd.factorize(table[column])
    if (np.diff(codes) < 0).any():
        table = table.iloc[np.argsort(codes, kind="stable")]
    bounds = pairwise([0, *np.cumsum(np.bincount(codes))])
    return {name: table.iloc[a:b].reset_index(drop=True) for name, (a, b) in zip(values, bounds, strict=True)}


def stacked(levels: list[Level], tables: list[pd.DataFrame]) -> pd.DataFrame:
    """A table for each level as one, with a first column that names the level if there are any."""
    if not levels or not levels[0].name:
        return tables[0] if tables else pd.DataFrame()
    whole = pd.concat(tables, ignore_index=True)
    names = np.repeat([level.name for level in levels], [len(table) for table in tables])
    whole.insert(0, levels[0].whole.settings.level_column, names, allow_duplicates=True)
    return whole


def gene_names(genes: pd.DataFrame) -> pd.Series:
    """Each gene's symbol, or its identifier where it has none."""
    return genes["gene"].mask(genes["symbol"].fillna("") != "", genes["symbol"]) if "symbol" in genes else genes["gene"]


def strain_b_name(samples: pd.DataFrame) -> str:
    """Whose share an axis shows. With several pairs of strains: `CAST or PWK`, or `CAST (with B6) or PWK`."""
    pairs = samples[["strain_a", "strain_b"]].drop_duplicates()
    names = [
        f"{b} (with {', '.join(others)})" if (pairs["strain_a"] == b).any() else str(b)
        for b, others in pairs.groupby("strain_b", sort=False)["strain_a"]
    ]
    if len(names) > _MOST_STRAINS and pairs["strain_a"].nunique() == 1:
        return f"Non-{pairs['strain_a'].iloc[0]}"
    return " or ".join(names) if len(names) <= _MOST_STRAINS else "Each pair's second strain's"


def main_columns(table: pd.DataFrame, split_by: str | None) -> pd.DataFrame:
    """The gene, the level, and those of `columns.MAIN` that hold something."""
    return table[["gene", *(name for name in (split_by, *MAIN) if name in table and holds_values(table[name]))]]
