"""Figures over the levels of `split_by`, in the sheet's order. `genes` holds rows of `tables.patterns.called`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter

from trecase.plots import style
from trecase.plots.imprinting import COLOURS, share_label
from trecase.tables import patterns
from trecase.tables.gene import find_gene
from trecase.tables.levels import Level, gene_names

#: A heat map with more genes than this does not name them.
MOST_NAMED = 60
#: With more levels than this, a figure takes the page's width.
FEW_LEVELS = 8
_SHARES = LinearSegmentedColormap.from_list("", [style.PATERNAL, "white", style.MATERNAL]).with_extremes(bad=style.PALE)
_MOST_LABELS = 50
_MOST_NUMBERED = 12


def heat_map_size(levels: list[Level], genes: pd.DataFrame) -> tuple[float, float]:
    """The inches that `heat_map` needs."""
    return min(4.6 + 0.45 * len(levels), 10), 1.8 + 0.125 * min(len(genes), MOST_NAMED)


def heat_map(levels: list[Level], genes: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each gene's maternal share in each level, in blocks by pattern. Where the genes are named, calls have a dot."""
    ax, shares = style.axes(ax), patterns.maternal_shares(levels, genes.index)
    image = ax.imshow(shares, cmap=_SHARES, vmin=0, vmax=1, aspect="auto", interpolation="none")
    ax.figure.colorbar(
        image, ax=ax, label=share_label(levels[0]), format=PercentFormatter(1), shrink=min(1, 24 / len(genes) + 0.2)
    )
    named = len(genes) <= MOST_NAMED
    names = [style.short(name, 24) for name in gene_names(genes)] if named else []
    ax.set_yticks(range(len(names)), names, fontstyle="italic", fontsize=7)
    if named:
        rows, columns = np.nonzero(patterns.shared_calls(levels, genes.index).isin(patterns.PARENTS))
        ax.scatter(columns, rows, s=5 if len(levels) <= _MOST_LABELS else 2, color=style.INK, linewidths=0)
    else:
        ax.set_ylabel(f"{len(genes):,} genes")
    sizes = genes.groupby("pattern", sort=False).size()
    ends = sizes.cumsum().to_numpy() - 0.5
    for end in ends[:-1]:
        ax.axhline(end, color=style.INK, linewidth=0.8)
    # Each label is at least a line below the one before, however small its block.
    steps = np.arange(len(sizes)) * max(len(genes) / MOST_NAMED, 1) * 1.2
    places = np.maximum.accumulate(ends - sizes.to_numpy() / 2 - steps) + steps
    places = np.minimum(places, ends[-1] - steps[::-1])
    blocks = ax.secondary_yaxis("right")
    blocks.set_yticks(places, [f"{patterns.IMPRINTED[str(name)]} ({size:,})" for name, size in sizes.items()])
    blocks.tick_params(length=0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)
    _name_levels(ax.xaxis, list(shares))
    return ax


def overlap(levels: list[Level], genes: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The number of genes that each two levels both call, from the same parent."""
    ax, table = style.axes(ax), patterns.overlap(levels, genes.index)
    most = table.to_numpy().max()
    image = ax.imshow(table, cmap="Greys", vmin=0, vmax=most, interpolation="none")
    if len(levels) > _MOST_NUMBERED:
        ax.figure.colorbar(image, ax=ax, label="Genes", shrink=0.6, ticks=MaxNLocator(5, integer=True))
    else:
        for (row, column), size in np.ndenumerate(table.to_numpy()):
            colour = "white" if size > 0.55 * most else style.INK
            ax.text(column, row, f"{size:,}", ha="center", va="center", fontsize=8, color=colour)
    for axis in (ax.xaxis, ax.yaxis):
        _name_levels(axis, list(table), most=_MOST_LABELS // 2)
    ax.set_title("Genes called in both levels")
    return ax


def extent(levels: list[Level], genes: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The number of genes that are called in one level, in two, and so on, by the parent that is expressed."""
    ax, numbers, below = style.axes(ax), np.arange(1, len(levels) + 1), np.zeros(len(levels), int)
    calls = genes["levels_maternal"] + genes["levels_paternal"]
    kinds = {
        "maternal": (genes["levels_paternal"] == 0, style.MATERNAL),
        "paternal": (genes["levels_maternal"] == 0, style.PATERNAL),
        "both": ((genes["levels_maternal"] > 0) & (genes["levels_paternal"] > 0), style.ACCENT),
    }
    for name, (members, colour) in kinds.items():
        if members.any():
            heights = np.bincount(calls[members], minlength=len(levels) + 1)[1:]
            ax.bar(numbers, heights, bottom=below, color=colour, label=name)
            below = below + heights
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5]))
    ax.set(xlabel="Levels with a call", ylabel="Genes", xlim=(0.4, len(levels) + 0.6), ylim=(0, 1.05 * below.max()))
    style.legend_above(ax)
    return ax


def across(levels: list[Level], gene: str, *, ax: Axes | None = None) -> Axes:
    """One gene's maternal share in each level, with 95% intervals. A call that needs the other levels is hollow."""
    ax, row = style.axes(ax), find_gene(levels[0].whole, gene)
    table, places = patterns.one_gene(levels, row), np.arange(len(levels))
    colours = table["imprinting_shared"].map(COLOURS | {patterns.UNCONFIRMED: style.UNCONFIRMED}).fillna(style.GREY)
    fills = colours.where(table["imprinting"] == table["imprinting_shared"], "white")
    ax.axhline(0.5, **style.GUIDE)
    ax.vlines(places, table["low"], table["high"], color=list(colours), linewidth=1)
    size = 26 if len(levels) <= _MOST_LABELS else 12
    ax.scatter(places, table["share"], s=size, facecolors=list(fills), edgecolors=list(colours), zorder=3)
    ax.set(ylabel=share_label(levels[0]), xlim=(-0.5, len(levels) - 0.5))
    ax.set_title(style.short(gene_names(levels[0].whole.genes).iloc[row]), fontstyle="italic")
    style.share_scale(ax, "y")
    _name_levels(ax.xaxis, list(table.index))
    return ax


def _name_levels(axis: Axis, names: Sequence[str], most: int = _MOST_LABELS) -> None:
    """Of very many levels, every second or third is named."""
    step = -(-len(names) // most)
    axis.set_ticks(range(0, len(names), step), [style.short(name, 24) for name in names[::step]])
    if axis is axis.axes.xaxis:
        upright = len(names) > _MOST_NUMBERED
        for label in axis.get_ticklabels():
            label.set(rotation=90 if upright else 40, ha="right", va="center" if upright else "top")
            label.set_rotation_mode("anchor")
