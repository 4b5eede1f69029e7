"""One level of `split_by`, with its part of a result table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from trecase.columns import GENES, MAIN
from trecase.experiment import Experiment, Flags
from trecase.samples.checks import Checked
from trecase.samples.study import Study, study_of

_MOST_STRAINS = 3


@dataclass(frozen=True, eq=False)
class Level:
    """What a figure or a summary of one level is made from. Without `split_by`, its name is empty."""

    name: str
    table: pd.DataFrame
    whole: Experiment  # all levels, with lanes added up and chromosomes reclassified
    used: Flags  # those of the whole experiment's samples that are in this level and passed the checks

    @cached_property
    def experiment(self) -> Experiment:
        """The counts of the samples that are used."""
        return self.whole.of_level(self._level, self.used)

    @cached_property
    def study(self) -> Study:
        return study_of(self.experiment)

    @cached_property
    def strains(self) -> tuple[str, str]:
        sample = self.whole.samples[self.whole.level == self._level].iloc[0]
        return sample["strain_a"], sample["strain_b"]

    @property
    def _level(self) -> str:
        """The level's own name, which `name` may not be: that of its F1s, since inbreds and DNA can be borrowed."""
        return str(self.whole.level[np.argmax(self.used * (1 + self.whole.rna * (1 + self.whole.f1)))])

    @property
    def directions(self) -> int:
        """The number of cross directions; 0 without allele counts. Unlike `study`, this copies no counts."""
        f1 = self.used & self.whole.rna & self.whole.f1
        return len(set(self.whole.mother_b[f1])) * bool(self.whole.allelic[:, f1].any())

    @property
    def has_inbreds(self) -> bool:
        return bool((self.whole.total[:, self.used & self.whole.rna & ~self.whole.f1] > 0).any())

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


def split(experiment: Experiment, checked: pd.DataFrame, table: pd.DataFrame) -> list[Level]:
    """The levels that have a usable sample. `checked` is the result of `trecase.check`."""
    stage = Checked(experiment, checked)
    column, experiment, used = experiment.settings.level_column, stage.summed, stage.used
    if column is None:
        return [Level("", table, experiment, used)] if used.any() else []
    rows = table.groupby(column, sort=False).indices if column in table else {}
    levels = experiment.analysed(used).items()
    return [
        Level(name, _rows(table, rows.get(name, [])), experiment, samples) for name, samples in levels if samples.any()
    ]


def _rows(table: pd.DataFrame, rows: Any) -> pd.DataFrame:
    """A level's rows usually lie together, and a slice of them needs no copy."""
    together = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    return table.iloc[slice(rows[0], rows[-1] + 1) if together else rows].reset_index(drop=True)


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
