"""Figures of imprinting. Each level holds its rows of `trecase.fit`'s result."""

import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from trecase.plots import style
from trecase.plots.samples import sample_rows
from trecase.tables import imprinting as tables
from trecase.tables.effects import strongly_imprinted
from trecase.tables.levels import Level

COLOURS = {"maternal": style.MATERNAL, "paternal": style.PATERNAL}
#: Keywords of `ax.scatter` for each call. An unconfirmed gene is hollow.
MARKS: dict[str, dict[str, Any]] = {
    tables.UNCONFIRMED: {"facecolors": "white", "edgecolors": style.UNCONFIRMED, "linewidths": 0.7},
    **{parent: {"facecolors": x, "edgecolors": "white", "linewidths": 0.3} for parent, x in COLOURS.items()},
}
_MOST_CHROMOSOMES = 30
_LABEL_WIDTH = 0.012  # of one letter on the map, as a share of the longest chromosome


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
