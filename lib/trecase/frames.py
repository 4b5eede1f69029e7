"""Tables with a row per gene and level, which are large and often half empty: in memory and in files."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

_LARGE = 200_000  # rows
_ROWS_AT_ONCE = 1 << 14
_EXACT_POWERS = 10.0 ** np.arange(23)  # no higher power of ten is a float


def first_true(conditions: Mapping[str, Any], otherwise: str) -> np.ndarray:
    """For each gene, the text of the first condition that holds. Genes share the texts, where NumPy would copy them."""
    return np.array([*conditions, otherwise], object)[np.select(list(conditions.values()), range(len(conditions)), -1)]


def release_memory() -> None:
    """Hand freed memory back to the system. The gaps that the levels' arrays leave are too small for a large table."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()  # which trims the heap of NumPy too


def stack(parts: Iterable[Mapping[str, Any] | pd.DataFrame], sizes: list[int]) -> dict[str, Any]:
    """The parts' columns end to end, each part being dropped once it is copied. Numbers that are all NaN are None."""
    if sum(sizes) > _LARGE:
        release_memory()
    numbers: dict[str, Any] = {}
    others: dict[str, list[pd.Series]] = {}
    for part, size, end in zip(parts, sizes, np.cumsum(sizes), strict=True):
        for name, values in part.items():
            numbers.setdefault(name, None)
            if getattr(values, "dtype", None) != np.float64:
                column = pd.Series(getattr(values, "array", values), range(size), copy=False)
                earlier = others.setdefault(name, [])
                earlier.append(earlier[-1] if earlier and column.equals(earlier[-1]) else column)  # text is then shared
            elif not np.isnan(values).all():
                numbers[name] = np.full(sum(sizes), np.nan) if numbers[name] is None else numbers[name]
                numbers[name][end - size : end] = values
    return numbers | {name: pd.concat(others.pop(name), ignore_index=True) for name in list(others)}


def frame(columns: Mapping[str, Any], rows: int) -> pd.DataFrame:
    """A column that is None is empty. In a large table those take no memory, and the others are not copied."""
    large = rows > _LARGE
    empty = _empty(rows) if large else np.full(rows, np.nan)
    return pd.DataFrame({name: empty if x is None else x for name, x in columns.items()}, copy=not large)


def lean(table: pd.DataFrame) -> pd.DataFrame:
    """A copy to be read only, in which the empty columns of numbers take no memory."""
    columns = {name: _empty(len(x)) if x.dtype == float and x.isna().all() else x.copy() for name, x in table.items()}
    return pd.DataFrame(columns, copy=False)


def six_digits(values: np.ndarray) -> pa.Array:
    """The nearest numbers of six digits, or of as many as stand before the point. A NaN is null."""
    if (missing := np.isnan(values)).all():
        return pa.nulls(len(values), pa.string())
    at = np.flatnonzero(np.abs(values) > 0)
    rounded, given = values.copy(), values[at]
    decimals = np.maximum(5 - np.floor(np.log10(np.abs(given))), 0).astype(int)
    scale = _EXACT_POWERS.take(decimals, mode="clip")
    rounded[at] = np.rint(given * scale) / scale
    tiny = at[decimals >= len(_EXACT_POWERS)]
    rounded[tiny] = [float(f"{x:.5e}") for x in values[tiny].tolist()]
    return pa.array(rounded, mask=missing)


def save_table(table: pd.DataFrame, file: Path) -> None:
    """An Arrow stream for each column, in which numbers lie as NumPy has them."""
    with pa.OSFile(str(file), "wb") as sink:
        for name, x in table.items():
            if x.dtype == float and len(x):
                column = pa.table({name: pa.nulls(len(x)) if x.isna().all() else x.to_numpy()})
            else:
                column = pa.Table.from_pandas(x.to_frame(), preserve_index=False)
            with pa.ipc.new_stream(sink, column.schema) as stream:
                stream.write_table(column)


def map_table(file: Path) -> pd.DataFrame:
    """That of `save_table`. Only what is looked at is read into memory, and a change leaves the file as it is."""
    # Windows cannot replace a file that is mapped.
    data = np.fromfile(file, np.uint8) if os.name == "nt" else np.asarray(np.memmap(file, mode="c"))
    source, columns = pa.BufferReader(pa.py_buffer(data)), dict[str, Any]()
    while source.tell() < len(data):
        table = pa.ipc.open_stream(source).read_all()
        name, values = table.field(0).name, table[0]
        if table.schema.metadata:
            columns[name] = table.to_pandas().iloc[:, 0]
        elif values.type == pa.null():
            columns[name] = None
        else:  # Arrow's own view of them would be read-only
            columns[name] = data[values.chunk(0).buffers()[1].address - data.ctypes.data :][: values.nbytes].view(float)
    return frame(columns, len(table))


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


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Fractions keep six significant digits, a missing value is empty, and booleans are `true` and `false`."""
    release_memory()
    whole = [x.to_numpy() if x.dtype == float else pa.array(x, from_pandas=True) for _, x in table.items()]

    def text(quoting: str, start: int) -> pa.Buffer:
        part = slice(start, start + _ROWS_AT_ONCE)
        values = [six_digits(x[part]) if isinstance(x, np.ndarray) else x[part] for x in whole]
        columns = pa.table(values, names=list(map(str, table)))
        stream = pa.BufferOutputStream()
        csv.write_csv(columns, stream, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style=quoting))
        return stream.getvalue()

    def write(file: Path, quoting: str) -> None:
        with file.open("wb") as stream, ThreadPoolExecutor(2) as pool:
            stream.write(table.head(0).to_csv(sep="\t", index=False, lineterminator="\n").encode())
            stream.writelines(pool.map(partial(text, quoting), range(0, len(table), _ROWS_AT_ONCE)))

    with replacing(path) as file:
        try:
            write(file, "none")
        except pa.ArrowInvalid:  # some text holds a quote or a tab; Arrow quotes all text or none
            write(file, "needed")


@cache
def _empty(rows: int) -> pd.Series:
    """While this is held, pandas copies a column that shares it before writing to that."""
    return pd.Series(np.broadcast_to(np.nan, rows), copy=False)
