"""What one notebook leaves for the next, under a fingerprint of all that it was computed from."""

import hashlib
import json
import os
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from pydantic import ConfigDict, TypeAdapter

import trecase
from trecase.experiment import Experiment, Floats
from trecase.frames import frame, release_memory
from trecase.records import Applied, Calls
from trecase.samples.checks import Checked
from trecase.settings.file import RECORD
from trecase.tables.levels import Level, split
from trecase.tables.selections import Selection, selections
from trecase.workers import chunks

FOLDER, APPLIED = ".trecase-handover", "results/applied.json"
#: Where a run works, within its output folder.
UNFINISHED = ".trecase-unfinished"
MAIN_TABLES = ("samples", "design", "genes", "levels", "genes_without_gc", "mock_crosses", "imbalance")
#: Names the file in which `trecase run` keeps the counts that it has parsed, for as long as it runs.
PARSED_VARIABLE = "TRECASE_PARSED"
_ROWS_AT_ONCE, _EXACT_POWER = 1 << 15, 22  # no higher power of ten is a float
_WITHOUT_EFFECT = {"threads", "scheduler", "notebooks", "count_cache"}
_RECORDS = TypeAdapter(dict[str, Applied], config=ConfigDict(ser_json_inf_nan="strings"))


class Results:
    """The tables of one experiment in one folder. Each is computed by whoever needs it first."""

    def __init__(self, folder: Path, experiment: Experiment, fingerprint: str) -> None:
        self.folder, self.experiment, self.fingerprint = folder, experiment, fingerprint
        self.settings = experiment.settings
        self.tables: dict[str, pd.DataFrame] = {}

    def read(self, name: str) -> pd.DataFrame | None:
        """`results/NAME.tsv`, if it was left for the same data and settings."""
        if name not in self.tables and (table := left_in(self.folder, name, self.fingerprint)) is not None:
            self.tables[name] = table
        return self.tables.get(name)

    def write(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Leave `results/NAME.tsv` for the later notebooks and the report, and return the table."""
        copy = self.folder / FOLDER / f"{name}.parquet"
        copy.unlink(missing_ok=True)
        release_memory()
        no_reads = table["status"] == "no_reads" if name == "imbalance" else None
        write_tsv(table, self.file_for(f"results/{name}.tsv"), without=no_reads)
        filled = table[[column for column, x in table.items() if x.dtype != float or x.notna().any()]]
        filled.attrs = {"fingerprint": self.fingerprint, "columns": list(table)}
        with replacing(copy) as file:
            filled.to_parquet(file, index=False, use_dictionary=False, write_statistics=False)
        self.tables[name] = table
        return table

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
        self.write("design", trecase.describe(self.experiment, self.checked, calls.applied))
        if calls.levels is not None:
            self.write("levels", calls.levels)
        self.write("genes", calls.table)
        return calls

    def file_for(self, name: str) -> Path:
        """Where to write a file of these results, by its name in the folder."""
        self.make_room(name)
        log = self.folder / FOLDER / f"{self.fingerprint}.written"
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
        logs = {log: set(log.read_text("utf-8").splitlines()) for log in self.folder.glob(f"{FOLDER}/*.written")}
        own = logs.pop(self.folder / FOLDER / f"{self.fingerprint}.written", set())
        names = [name for name in (set(wanted) - own).union(*logs.values()) if (self.folder / name).is_file()]
        earlier = self.folder / "earlier" / f"{datetime.now():%Y-%m-%d_%H.%M.%S.%f}"
        for name in names:
            (earlier / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # another notebook was quicker
                (self.folder / name).rename(earlier / name)
        for log in logs:
            log.unlink(missing_ok=True)
        return earlier if names else None

    @cached_property
    def checked(self) -> pd.DataFrame:
        """The result of `trecase.check`."""
        return self.table("samples", trecase.check)

    @cached_property
    def stage(self) -> Checked:
        """The samples as they are analysed: added up, and with their chromosomes reclassified."""
        return Checked(self.experiment, self.checked)

    @property
    def described(self) -> pd.DataFrame:
        """The result of `trecase.describe`. Once the genes are called, it also says what their fit found."""
        return self.table("design", lambda experiment: trecase.describe(experiment, self.checked))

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

    def levels(self, table: pd.DataFrame) -> list[Level]:
        """Each level of `split_by` with its rows of a result table; without it, one level with no name."""
        return split(self.experiment, self.checked, table)


def left_in(folder: Path, name: str, fingerprint: str) -> pd.DataFrame | None:
    """A table, from its Parquet copy. That keeps the columns' types, so a gene named NA or 0012 stays what it is."""
    text, copy = folder / "results" / f"{name}.tsv", folder / FOLDER / f"{name}.parquet"
    if not (text.is_file() and copy.is_file()):
        return None
    table = pd.read_parquet(copy)
    if table.attrs.get("fingerprint") != fingerprint:
        return None
    return frame({name: table.get(name) for name in table.attrs["columns"]}, len(table))


def destination(folder: Path) -> Path:
    """Where a folder's files end up: an unfinished run's move to its output folder."""
    return folder.parents[1] if folder.parent.name == UNFINISHED else folder


def fingerprint_of(experiment: Experiment) -> str:
    """A digest of the data, the settings and the library's code."""
    settings = experiment.settings.model_dump(mode="json", exclude=_WITHOUT_EFFECT)
    digest = hashlib.sha256(json.dumps(settings).encode())
    for table in (experiment.genes, experiment.samples):
        digest.update(table.to_json(double_precision=15).encode())
    for counts in (experiment.total, experiment.a, experiment.b):
        digest.update(np.ascontiguousarray(counts).data)
    for module in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(module.read_bytes())
    return digest.hexdigest()


def leave_parsed(file: Path, experiment: Experiment, fingerprint: str) -> None:
    """Only the run that writes this pickle reads it, and it is deleted when the run ends."""
    with file.open("wb") as stream:
        pickle.dump((experiment, fingerprint), stream, protocol=5)


def read_parsed(file: Path) -> tuple[Experiment, str]:
    with file.open("rb") as stream:
        return pickle.load(stream)


@cache
def take_parsed() -> tuple[Experiment, str] | None:
    """The experiment of the run that started this kernel, and its fingerprint."""
    file = os.environ.get(PARSED_VARIABLE)
    return read_parsed(Path(file)) if file else None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_tsv(table: pd.DataFrame, path: Path, *, without: pd.Series | None = None) -> None:
    """Fractions keep six significant digits, a missing value is empty, and booleans are `true` and `false`."""

    def text(quoting: str, part: slice) -> pa.Buffer:
        rows = table.iloc[part] if without is None else table.iloc[part][~without.iloc[part]]
        values = (_rounded(x.to_numpy()) if x.dtype == float else x for _, x in rows.items())
        columns = pa.table([pa.array(x, from_pandas=True) for x in values], names=list(map(str, table)))
        stream = pa.BufferOutputStream()
        csv.write_csv(columns, stream, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style=quoting))
        return stream.getvalue()

    def write(file: Path, quoting: str) -> None:
        with file.open("wb") as stream, ThreadPoolExecutor(2) as pool:
            stream.write(table.head(0).to_csv(sep="\t", index=False, lineterminator="\n").encode())
            stream.writelines(pool.map(partial(text, quoting), chunks(len(table), _ROWS_AT_ONCE)))

    with replacing(path) as file:
        try:
            write(file, "none")
        except pa.ArrowInvalid:  # some text holds a quote or a tab; Arrow quotes all text or none
            write(file, "needed")


def _rounded(values: Floats) -> Floats:
    """The nearest numbers of six digits, or of as many as stand before the point."""
    rounded, at = values.copy(), np.flatnonzero(np.abs(values) > 0)
    decimals = np.maximum(5 - np.floor(np.log10(np.abs(values[at]))), 0)
    scale = 10 ** np.minimum(decimals, _EXACT_POWER)
    rounded[at] = np.rint(values[at] * scale) / scale
    tiny = at[decimals > _EXACT_POWER]
    rounded[tiny] = [float(f"{x:.5e}") for x in values[tiny].tolist()]
    return rounded
