"""Tables with a row per gene and level, which are large, and in most designs half empty."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_LARGE = 200_000  # rows


def first_true(conditions: Mapping[str, Any], otherwise: str) -> np.ndarray:
    """For each gene, the text of the first condition that holds. Genes share the texts, where NumPy would copy them."""
    return np.array([*conditions, otherwise], object)[np.select(list(conditions.values()), range(len(conditions)), -1)]


def release_memory() -> None:
    """Hand freed memory back to the system. The gaps that the levels' arrays leave are too small for a large table."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()  # which trims the heap of NumPy too


def stack(parts: Iterable[Mapping[str, Any]], sizes: list[int]) -> dict[str, Any]:
    """The parts' columns end to end, each part being dropped once it is copied. Numbers that are all NaN are None."""
    if sum(sizes) > _LARGE:
        release_memory()
    numbers: dict[str, Any] = {}
    others: dict[str, list[pd.Series]] = {}
    for part, size, end in zip(parts, sizes, np.cumsum(sizes), strict=True):
        for name, values in part.items():
            numbers.setdefault(name, None)
            if getattr(values, "dtype", None) != np.float64:
                others.setdefault(name, []).append(pd.Series(values, range(size), copy=False))
            elif not np.isnan(values).all():
                numbers[name] = np.full(sum(sizes), np.nan) if numbers[name] is None else numbers[name]
                numbers[name][end - size : end] = values
    return numbers | {name: pd.concat(others.pop(name), ignore_index=True) for name in list(others)}


def frame(columns: Mapping[str, Any], rows: int) -> pd.DataFrame:
    """A column that is None is empty. In a large table those take no memory, and the others are not copied."""
    large = rows > _LARGE
    empty = _empty(rows) if large else np.full(rows, np.nan)
    return pd.DataFrame({name: empty if x is None else x for name, x in columns.items()}, copy=not large)


@cache
def _empty(rows: int) -> pd.Series:
    """While this is held, pandas copies a column that shares it before writing to that."""
    return pd.Series(np.broadcast_to(np.nan, rows), copy=False)
