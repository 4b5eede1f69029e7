"""Figures of X inactivation."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from trecase.experiment import Experiment
from trecase.plots import style
from trecase.plots.samples import sample_rows
from trecase.samples.typical import LEAST_READS
from trecase.tables.levels import strain_b_name


def skew(skews: pd.DataFrame, *, by_strain: bool = False, ax: Axes | None = None) -> Axes:
    """The share of cells whose maternal, or strain B, X is active. See `tables.samples.females`."""
    ax, rows = style.axes(ax), np.arange(len(skews))
    column, xist, colour, whose = (
        ("b_active", "xist_b", style.STRAIN_B, strain_b_name(skews))
        if by_strain
        else ("tau", "xist_maternal", style.MATERNAL, "Maternal")
    )
    ax.axvline(0.5, **style.GUIDE)
    ax.hlines(rows, skews[f"{column}_low"], skews[f"{column}_high"], color=colour)
    ax.scatter(skews[column], rows, s=22, color=colour, zorder=3, label="cells with this X active")
    if skews[xist].notna().any():
        ax.scatter(skews[xist], rows, s=20, marker="D", facecolors="none", edgecolors=style.GREY, label="Xist reads")
    ax.set_xlabel(f"{whose} X")
    style.share_scale(ax, "x")
    style.legend_above(ax)
    return sample_rows(ax, skews)


def x_genes(experiment: Experiment, skews: pd.DataFrame, sample: str, *, ax: Axes | None = None) -> Axes:
    """Strain B's share of each chrX gene in one female: Figure 6 of Zou et al."""
    ax, female = style.axes(ax), skews.set_index("sample").loc[sample]
    column = np.flatnonzero(experiment.samples["sample"] == sample)[0]
    genes = np.flatnonzero((experiment.kind == "x") & (experiment.allelic[:, column] >= LEAST_READS))
    reads, start = experiment.allelic[genes, column], experiment.genes["start"].to_numpy(float)[genes]
    placed = np.isfinite(start).all()
    x, share = start / 1e6 if placed else np.arange(len(genes)), experiment.b[genes, column] / reads
    sizes, xist = 4 + 90 * np.sqrt(reads / reads.max(initial=1)), experiment.xist[genes]
    ax.axhline(0.5, **style.GUIDE)
    ax.scatter(x[~xist], share[~xist], s=sizes[~xist], color=style.GREY, alpha=0.45, linewidths=0, rasterized=True)
    ax.axhline(female["b_active"], color=style.STRAIN_B)
    for place in zip(x[xist], share[xist], strict=True):
        ax.scatter(*place, s=45, marker="D", color=style.ACCENT, edgecolors="white", zorder=3)
        backing = {"facecolor": "white", "linewidth": 0, "pad": 1}
        ax.annotate("Xist", place, (7, -3), textcoords="offset points", fontstyle="italic", bbox=backing)
    ax.set(
        title=f"{style.short(sample)} ({female['cross']})",
        xlabel="Position on chrX (Mb)" if placed else "chrX genes",
        ylabel=f"{female['strain_b']} share",
    )
    style.share_scale(ax, "y")
    return ax
