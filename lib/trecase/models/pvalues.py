"""P-values: from chi-square statistics and back, and their false discovery rates."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from statsmodels.stats.multitest import fdrcorrection

from trecase.experiment import Floats

SMALLEST_P = 1e-300


def adjust(p: ArrayLike) -> Floats:
    """Benjamini-Hochberg adjusted p-values. A NaN is no test: it stays NaN and is not counted."""
    adjusted = np.array(p, float)
    tested = ~np.isnan(adjusted)
    adjusted[tested] = fdrcorrection(adjusted[tested])[1]
    return adjusted


def simes(p: Floats) -> Floats:
    """Each gene's p-value against no effect in any level. It holds where the levels' errors are correlated."""
    ranks = np.arange(1, len(p) + 1)[:, None]
    return np.minimum(np.fmin.reduce(np.sort(p, axis=0) * np.isfinite(p).sum(axis=0) / ranks), 1)


def expected_errors(error: Floats) -> tuple[Floats, np.ndarray]:
    """From probabilities of error: how many of the genes that are at least as sure are wrong, and how many they are."""
    ordered = np.sort(error)
    genes = np.searchsorted(ordered, error, side="right")
    return np.cumsum(ordered)[genes - 1], genes


def tail(statistic: Floats, df: int) -> Floats:
    """The chi-square's upper tail. On one degree of freedom the normal's is many times faster."""
    statistic = np.maximum(statistic, 0)
    return special.erfc(np.sqrt(statistic / 2)) if df == 1 else special.chdtrc(df, statistic)


def rough_t_tail(t: Floats, df: Floats) -> Floats:
    """The upper tail of Student's t by Wallace's approximation, which is quick, but rough far out on few df."""
    return special.ndtr(-np.sign(t) * np.sqrt((df - 0.5) * np.log1p(t * t / df)))


def statistic_at(p: Floats, df: int) -> Floats:
    p = np.clip(p, SMALLEST_P, 1)
    return special.ndtri(p / 2) ** 2 if df == 1 else special.chdtri(df, p)


def tails(statistics: Floats, dfs: Floats) -> Floats:
    """`tail` where the degrees of freedom differ between genes, or are NaN."""
    return np.maximum(_by_df(tail, statistics, dfs), SMALLEST_P)


def statistics_at(p: Floats, dfs: Floats) -> Floats:
    return _by_df(statistic_at, p, dfs)


def _by_df(function: Callable[[Floats, int], Floats], values: Floats, dfs: Floats) -> Floats:
    result = np.full(len(values), np.nan)
    for df in np.unique(dfs[dfs > 0]):
        result[dfs == df] = function(values[dfs == df], df)
    return result
