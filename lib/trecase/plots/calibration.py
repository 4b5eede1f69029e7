"""Figures of p-values."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from trecase.models import pvalues
from trecase.plots import style
from trecase.tables.levels import Level

_SMALLEST_SHOWN = 1e-20


def histogram(level: Level, *, ax: Axes | None = None) -> Axes:
    """The p-values of the `strain` and `parent` tests. The level holds the result of `trecase.fit`."""
    ax = style.axes(ax)
    ax.axhline(1, **style.GUIDE)
    for test, colour in (("strain", style.SKY), ("parent", style.ACCENT)):
        if level.has(f"{test}_p"):
            heights = np.histogram(level.table[f"{test}_p"].dropna(), np.linspace(0, 1, 21), density=True)
            ax.stairs(*heights, color=colour, linewidth=1.2, label=_once(ax, test))
    ax.set(xlabel="p-value", ylabel="Density")
    ax.legend(loc="upper right")
    return ax


def mock_qq(level: Level, *, ax: Axes | None = None) -> Axes:
    """A QQ line for each mock cross. The level holds the result of `trecase.mock_crosses`."""
    ax, whole = style.axes(ax), level.whole
    colours = dict(zip(whole.cross, style.by_mother(whole.mother_b), strict=True))
    for (cross, _), split in level.table["parent_p"].groupby([level.table["cross"], level.table["relabelled"]]):
        ax.plot(*_quantiles(split), color=colours[cross], linewidth=1.2, label=_once(ax, str(cross)))
    return _qq_frame(ax)


def calibrated_qq(level: Level, test: str = "parent", *, ax: Axes | None = None) -> Axes:
    """A test's p-values before and after calibration, with `method: paper`."""
    ax, raw = style.axes(ax), pd.Series(_uncalibrated(level.table, test))
    ax.plot(*_quantiles(raw), color=style.GREY, label=f"{test}, uncalibrated")
    ax.plot(*_quantiles(level.table[f"{test}_p"]), color=style.ACCENT, label=f"{test}, calibrated")
    return _qq_frame(ax)


def against_permutations(level: Level, test: str = "parent", *, ax: Axes | None = None) -> Axes:
    """A test's p-values, before and after calibration, against those from the pooled permutations."""
    ax, table = style.axes(ax), level.table.dropna(subset=f"{test}_empirical_p")
    raw = _uncalibrated(table, test)
    x = _score(table[f"{test}_empirical_p"])
    ax.axline((0, 0), slope=1, **style.GUIDE)
    for name, p, colour in (("uncalibrated", raw, style.GREY), ("calibrated", table[f"{test}_p"], style.ACCENT)):
        ax.scatter(x, np.minimum(_score(p), 2 * x.max()), color=colour, label=name, **style.CLOUD)
    ax.set(xlabel="−log10 permutation p", ylabel=f"−log10 p of {test}")
    ax.legend(loc="upper left", markerscale=2.5)
    return ax


def gc_response(level: Level, *, ax: Axes | None = None) -> Axes:
    """Each sample's enrichment of genes by their GC content."""
    ax, effects, gc = style.axes(ax), level.study.gc, level.whole.genes["gc"].dropna().sort_values()
    if effects is None:
        raise ValueError("Too few genes have a GC content to estimate its effect.")
    rows = gc.index[np.linspace(0.01 * len(gc), 0.99 * len(gc), 60).astype(int)]
    ax.plot(gc[rows], effects[rows][:, level.study.layout.totals] / np.log(2), color=style.GREY, linewidth=0.8)
    ax.set(xlabel="GC content", ylabel="log2 enrichment in a sample")
    return ax


def with_and_without_gc(
    fitted: pd.DataFrame, without: pd.DataFrame, test: str = "strain", *, ax: Axes | None = None
) -> Axes:
    """A test's p-values with the adjustment for GC content, against those without it."""
    ax = style.axes(ax)
    scores = pd.DataFrame({"x": _score(without[f"{test}_p"]), "y": _score(fitted[f"{test}_p"])}).dropna()
    ax.axline((0, 0), slope=1, **style.GUIDE)
    ax.scatter(*style.thinned(scores).to_numpy().T, color=style.INK, alpha=0.35, **style.CLOUD)
    ax.set(title=test, xlabel="−log10 p without GC", ylabel="−log10 p with GC")
    return ax


def _once(ax: Axes, label: str) -> str | None:
    return None if label in ax.get_legend_handles_labels()[1] else label


def _uncalibrated(table: pd.DataFrame, test: str) -> np.ndarray:
    return pvalues.tails(table[f"{test}_stat"].to_numpy(float), table[f"{test}_df"].to_numpy(float))


def _score(p: pd.Series | np.ndarray) -> np.ndarray:
    return -np.log10(np.maximum(np.asarray(p, float), _SMALLEST_SHOWN))


def _quantiles(p: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Expected and observed scores: all of the tail, and a few of the many near 1."""
    ordered = np.sort(p.dropna())
    ranks = np.unique(np.geomspace(1, len(ordered), 300).round().astype(int))
    return _score((ranks - 0.5) / len(ordered)), _score(ordered[ranks - 1])


def _qq_frame(ax: Axes) -> Axes:
    ax.axline((0, 0), slope=1, **style.GUIDE).set_zorder(3)
    ax.set(xlabel="Expected −log10 p", ylabel="Observed −log10 p", ylim=(0, 1.05 * max(ax.dataLim.max)))
    ax.legend(loc="upper left")
    return ax
