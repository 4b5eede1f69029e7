"""Figures of imprinting, in one level or over those of `split_by`, in the sheet's order.

Each level holds its rows of `trecase.fit`'s result, and `genes` holds rows of `tables.patterns.called`.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter

from trecase.plots import style
from trecase.plots.samples import sample_rows
from trecase.tables import imprinting as tables
from trecase.tables import patterns
from trecase.tables.effects import strongly_imprinted
from trecase.tables.gene import find_gene
from trecase.tables.levels import Level, gene_names

COLOURS = {"maternal": style.MATERNAL, "paternal": style.PATERNAL}
#: Keywords of `ax.scatter` for each call. An unconfirmed gene is hollow.
MARKS: dict[str, dict[str, Any]] = {
    tables.UNCONFIRMED: {"facecolors": "white", "edgecolors": style.UNCONFIRMED, "linewidths": 0.7},
    **{parent: {"facecolors": x, "edgecolors": "white", "linewidths": 0.3} for parent, x in COLOURS.items()},
}
_MOST_CHROMOSOMES = 30
_LABEL_WIDTH = 0.012  # of one letter on the map, as a share of the longest chromosome
#: A heat map with more genes than this does not name them.
MOST_NAMED = 60
#: With more levels than this, a figure takes the page's width.
FEW_LEVELS = 8
_SHARES = LinearSegmentedColormap.from_list("", [style.PATERNAL, "white", style.MATERNAL]).with_extremes(bad=style.PALE)
_MOST_LABELS = 50
_MOST_NUMBERED = 12


def reciprocal_shares(level: Level, *, ax: Axes | None = None) -> Axes:
    """Each tested gene's maternal share in one cross against that in the other."""
    ax, shares, call = style.axes(ax), tables.cross_shares(level), level.table["imprinting"]
    dose = level.study.layout.dose
    ax.axhline(dose, **style.GUIDE)
    ax.axvline(dose, **style.GUIDE)
    others = shares[level.table["imprinting_fdr"].notna() & ~call.isin(MARKS)]
    ax.scatter(*style.thinned(others).to_numpy().T, color=style.GREY, alpha=0.3, **style.CLOUD)
    strong = strongly_imprinted(level)
    kinds = [(name, kind, size) for name in COLOURS for kind, size in ((", strong", 22), (", partial", 9))]
    for name, kind, size in [*kinds, (tables.UNCONFIRMED, "", 10)]:
        if len(genes := shares[(call == name) & (strong == (kind == ", strong"))]):
            label = f"{_word(name)}{kind}" + f" ({len(genes):,})" * (not level.name)
            x, y = genes.to_numpy().T
            ax.scatter(x, y, s=size, label=label, zorder=2 + (name in COLOURS), **MARKS[name])
    first, second = (f"Maternal share in {cross}" for cross in shares)
    ax.set(xlabel=first, ylabel=second)
    style.share_scale(ax, "xy")
    if len(ax.collections) > 1:
        style.legend_above(ax, 2 if level.name else len(ax.collections) // 2)
    return ax


def share_label(level: Level) -> str:
    return "Maternal share per copy" if level.whole.settings.maternal_copies > 1 else "Maternal share"


def _word(call: str) -> str:
    return "unconfirmed" if call == tables.UNCONFIRMED else call


def chromosomes(level: Level) -> pd.Series:
    """The length in Mb of the chromosomes that have tested genes, in their natural order."""
    genes = level.whole.genes[level.table["imprinting_fdr"].notna() & (level.whole.genes["chrom"] != "")]
    lengths = genes.groupby("chrom")["start"].max().dropna().nlargest(_MOST_CHROMOSOMES) / 1e6
    return lengths[sorted(lengths.index, key=lambda name: re.sub(r"\d+", lambda x: x[0].zfill(12), name))]


def genome_map(level: Level, *, ax: Axes | None = None) -> Axes:
    """The calls along the chromosomes. Imprinted neighbours share the label of the strongest."""
    ax, lengths = style.axes(ax), chromosomes(level)
    found = tables.calls(level, MARKS).assign(x=level.whole.genes["start"] / 1e6).dropna(subset=["gene", "x"])
    found = found.assign(y=lengths.index.get_indexer(found["chrom"])).query("y >= 0")
    ax.hlines(range(len(lengths)), 0, lengths, color="#DDDDDD", linewidth=4, zorder=1)
    for name, marks in MARKS.items():
        marker, shift = ("^", 0.11) if name == "paternal" else ("v", -0.11)
        if len(genes := found[found["expressed"] == name]):
            ax.scatter(genes["x"], genes["y"] + shift, s=28, marker=marker, label=_word(name), **marks)
    letter = _LABEL_WIDTH * lengths.max() * 9 / (ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi)
    for row, genes in found[found["expressed"].isin(COLOURS)].groupby("y"):
        for x, text in _labels(genes, letter, near=0.02 * lengths.max()):
            ax.text(x, row - 0.24, text, fontsize=7, ha="center", va="bottom", fontstyle="italic")
    ax.set_yticks(range(len(lengths)), [style.short(name, 16) for name in lengths.index])
    ax.set(xlabel="Position (Mb)", ylabel="Chromosome", ylim=(len(lengths) - 0.4, -1.1))
    ax.margins(x=0.06)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    style.legend_above(ax)
    return ax


def _labels(genes: pd.DataFrame, letter: float, near: float) -> list[tuple[float, str]]:
    """Labels for as many clusters of one chromosome as fit side by side, the strongest first."""
    labels: list[tuple[float, str]] = []
    while len(genes):
        name, x = genes.iloc[0][["gene", "x"]]
        cluster = (genes["x"] - x).abs() <= near
        text = style.short(name, 20) + (f" +{cluster.sum() - 1}" if cluster.sum() > 1 else "")
        if all(abs(x - other) > letter * (len(text) + len(its)) / 2 for other, its in labels):
            labels.append((x, text))
        genes = genes[~cluster]
    return labels


def top_genes(level: Level, parent: str = "maternal", most: int = 25, *, ax: Axes | None = None) -> Axes:
    """The strongest genes with one of the calls in `MARKS`, after Figure 5 of Zou et al. Known genes are coloured."""
    ax, marks, called = style.axes(ax), MARKS[parent], tables.calls(level, [parent])
    genes = called.head(most)
    rows, sizes = np.arange(len(genes)), 16 + 3 * np.minimum(-np.log10(genes["FDR"]), 25)
    ax.axvline(0.5, **style.GUIDE)
    ax.hlines(rows, genes["95% from"], genes["to"], color=COLOURS.get(parent, style.UNCONFIRMED), linewidth=1)
    ax.scatter(genes["maternal share"], rows, s=sizes, zorder=3, **marks)
    ax.set_yticks(rows, [style.short(name, 24) for name in genes["gene"]], fontstyle="italic")
    for label, known in zip(ax.get_yticklabels(), genes["known as"], strict=True):
        label.set(color=COLOURS.get(known, style.INK), fontweight="bold" if known else "normal")
    shown = f"{len(genes)} of " if len(genes) < len(called) else ""
    ax.set(title=f"{_word(parent).capitalize()} ({shown}{len(called):,})", ylim=(max(len(genes), 1) - 0.4, -0.6))
    ax.set_xlabel(share_label(level))
    style.share_scale(ax, "x")
    return ax


def maternal_tissue(checked: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The estimated share of each sample's reads that come from maternal tissue."""
    ax, table = style.axes(ax), checked.dropna(subset="maternal_tissue")
    rows, shares = np.arange(len(table)), table["maternal_tissue"]
    ax.hlines(rows, 0, shares, color=style.MATERNAL)
    ax.scatter(shares, rows, s=22, color=style.MATERNAL, clip_on=False, zorder=3)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(xlabel="Reads from maternal tissue", xlim=(0, max(0.1, 1.1 * shares.max())))
    return sample_rows(ax, table)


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
