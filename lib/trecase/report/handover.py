"""What one notebook leaves for the next, under a fingerprint of all that it was computed from."""

import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

import pandas as pd
from pydantic import ConfigDict, TypeAdapter

import trecase
from trecase.experiment import Experiment
from trecase.frames import map_table, replacing, save_table, write_tsv
from trecase.records import Applied, Calls
from trecase.report.error_rate import Verdict, mock_verdict
from trecase.report.paths import APPLIED, HANDOVER, UNFINISHED
from trecase.samples.checks import Checked
from trecase.settings.file import RECORD
from trecase.tables.levels import Level, split
from trecase.tables.selections import Selection, selections

_RECORDS = TypeAdapter(dict[str, Applied], config=ConfigDict(ser_json_inf_nan="strings"))


class Results:
    """The tables of one experiment in one folder. Each is computed by whoever needs it first."""

    def __init__(self, folder: Path, experiment: Experiment, fingerprint: str) -> None:
        self.folder, self.experiment, self.fingerprint = folder, experiment, fingerprint
        self.settings = experiment.settings
        self.tables: dict[str, pd.DataFrame] = {}

    def read(self, name: str) -> pd.DataFrame | None:
        """`results/NAME.tsv`, if it was left for the same data and settings."""
        text, copy = self.folder / "results" / f"{name}.tsv", self._copy_of(name)
        if name not in self.tables and text.is_file() and copy.is_file():
            self.tables[name] = map_table(copy)
        return self.tables.get(name)

    def write(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Leave `results/NAME.tsv` for the later notebooks and the report, and return the table."""
        for copy in self.folder.glob(f"{HANDOVER}/{name}.*.arrows"):
            copy.unlink(missing_ok=True)
        with replacing(self._copy_of(name)) as file, ThreadPoolExecutor(1) as pool:
            saved = pool.submit(save_table, table.copy(deep=False), file)
            write_tsv(table, self.file_for(f"results/{name}.tsv"))
            saved.result()
        self.tables[name] = table
        return table

    def _copy_of(self, name: str) -> Path:
        """It keeps every digit and the columns' types, so a gene named NA or 0012 stays what it is."""
        return self.folder / HANDOVER / f"{name}.{self.fingerprint}.arrows"

    def table(self, name: str, compute: Callable[[Experiment], pd.DataFrame]) -> pd.DataFrame:
        """`results/NAME.tsv`: as it was left for the same data and settings, or else computed now."""
        table = self.read(name)
        return self.write(name, compute(self.experiment)) if table is None else table

    def read_calls(self) -> Calls | None:
        """The result of `trecase.call_genes`, if it was left for the same data and settings."""
        table, file = self.read("genes"), self.folder / APPLIED
        if table is None or not file.is_file():
            return None
        applied, levels = _RECORDS.validate_json(file.read_bytes()), self.read("levels")
        return Calls(table, applied, levels) if levels is not None or len(applied) < 2 else None

    def write_calls(self, calls: Calls) -> Calls:
        """Leave them as `genes.tsv`, `levels.tsv` and `applied.json`, add to `design.tsv`, and return them."""
        with replacing(self.file_for(APPLIED)) as file:
            file.write_bytes(_RECORDS.dump_json(calls.applied, indent=2))
        self.write("design", trecase.describe(self.experiment, self.stage, calls.applied))
        if calls.levels is not None:
            self.write("levels", calls.levels)
        self.write("genes", calls.table)
        return calls

    def file_for(self, name: str) -> Path:
        """Where to write a file of these results, by its name in the folder."""
        self.make_room(name)
        log = self.folder / HANDOVER / f"{self.fingerprint}.written"
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as stream:
            stream.write(f"{name}\n")
        return self.folder / name

    def make_room(self, *wanted: str) -> Path | None:
        """Move away what was written for other data or settings, and anyone else's file of a `wanted` name.

        Returns where they went, if there were any. Nothing is deleted, and a run's folder is left as it is.
        """
        if (self.folder / RECORD).exists() or destination(self.folder) != self.folder:
            return None
        logs = {log: set(log.read_text("utf-8").splitlines()) for log in self.folder.glob(f"{HANDOVER}/*.written")}
        own = logs.pop(self.folder / HANDOVER / f"{self.fingerprint}.written", set())
        names = [name for name in (set(wanted) - own).union(*logs.values()) if (self.folder / name).is_file()]
        earlier = self.folder / "earlier" / f"{datetime.now():%Y-%m-%d_%H.%M.%S.%f}"
        for name in names:
            (earlier / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # another notebook was quicker
                (self.folder / name).rename(earlier / name)
        for log in logs:
            log.unlink(missing_ok=True)
        return earlier if names else None

    @property
    def checked(self) -> pd.DataFrame:
        """The result of `trecase.check`."""
        return self.stage.table

    @cached_property
    def stage(self) -> Checked:
        """The result of `trecase.check_samples`, with the estimates in its table too."""
        return Checked(self.experiment, self.table("samples", trecase.check))

    @property
    def described(self) -> pd.DataFrame:
        """The result of `trecase.describe`. Once the genes are called, it also says what their fit found."""
        return self.table("design", lambda experiment: trecase.describe(experiment, self.stage))

    @cached_property
    def calls(self) -> Calls:
        """The result of `trecase.call_genes`."""
        return self.read_calls() or self.write_calls(
            trecase.call_genes(trecase.fit_genes(trecase.estimate_samples(self.stage)))
        )

    @property
    def fitted(self) -> pd.DataFrame:
        """The result of `trecase.fit`."""
        return self.calls.table

    @property
    def applied(self) -> dict[str, Applied]:
        """Each level's records of all the stages."""
        return self.calls.applied

    @cached_property
    def fitted_levels(self) -> list[Level]:
        """Each level with its rows of `fitted`."""
        return self.levels(self.fitted)

    @cached_property
    def selected(self) -> dict[str, Selection]:
        """The sets of genes that the report counts."""
        return selections(self.fitted_levels, self.calls.levels)

    @cached_property
    def mocks(self) -> list[Level]:
        """The levels that have a result of `trecase.mock_crosses`."""
        levels = self.levels(self.table("mock_crosses", lambda _: trecase.mock_crosses(self.stage)))
        return [level for level in levels if len(level.table)]

    @cached_property
    def mock_verdict(self) -> Verdict:
        """Whether the mock crosses kept to the error rate."""
        return mock_verdict(self.mocks, self.fitted_levels)

    def levels(self, table: pd.DataFrame) -> list[Level]:
        """Each level of `split_by` with its rows of a result table; without it, one level with no name."""
        return split(self.experiment, self.stage, table)


def destination(folder: Path) -> Path:
    """Where a folder's files end up: an unfinished run's move to its output folder."""
    return folder.parents[1] if folder.parent.name == UNFINISHED else folder


def read_parsed(file: Path) -> tuple[Experiment, str]:
    """The experiment and its fingerprint. Only the run that writes this pickle reads it, and then deletes it."""
    with file.open("rb") as stream:
        return pickle.load(stream)
