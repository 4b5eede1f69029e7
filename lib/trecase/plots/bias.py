"""Figures of allelic imbalance and mapping bias. A `level` holds rows of `tables.bias.with_evidence`."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from trecase.models.imbalance import diagnostics
from trecase.plots import style
from trecase.tables.levels import Level


def distribution(level: Level, *, ax: Axes | None = None) -> Axes:
    """Genes by their bias, from the table and from DNA."""
    ax, edges = style.axes(ax), np.linspace(-0.01, 1.01, 52).tolist()
    table = level.table
    dna = table["dna_bias"] if level.has("dna_bias") else table["bias"][table["bias_source"] == "dna"]
    if dna.notna().any():
        ax.hist(dna.dropna(), edges, color=style.PALE, label="DNA")
    if level.has("table_bias"):
        ax.hist(table["table_bias"].dropna(), edges, histtype="step", color=style.INK, label="table")
    ax.axvline(0.5, **style.GUIDE)
    ax.set(xlabel=f"{level.strains[1]} share of reads from equal alleles", ylabel="Genes")
    style.share_scale(ax, "x")
    style.log_scale(ax, "y")
    ax.set_ylim(bottom=0.6)
    style.legend_above(ax)
    return ax


def _against(ax: Axes, x: pd.Series, y: pd.Series) -> None:
    ax.axline((0, 0), slope=1, **style.GUIDE)
    points = style.thinned(pd.concat([x, y], axis=1).dropna()).to_numpy(float)
    ax.scatter(*points.T, color=style.INK, alpha=0.5 if len(points) < 3000 else 0.2, **style.CLOUD)
    style.share_scale(ax, "xy")


def table_against_dna(level: Level, *, ax: Axes | None = None) -> Axes:
    """Each gene's bias by the table, which read simulation makes, against that in DNA."""
    ax, strain_b = style.axes(ax), level.strains[1]
    _against(ax, level.table["dna_bias"], level.table["table_bias"])
    ax.set(xlabel=f"{strain_b} share in DNA", ylabel=f"{strain_b} share in the bias table")
    return ax


def assignment_error(level: Level, *, ax: Axes | None = None) -> Axes:
    """For each parent, the share of genes whose assignment error exceeds each value."""
    ax, errors = style.axes(ax), np.geomspace(0.001, 1, 200)
    for column, strain, colour in zip(("error_a", "error_b"), level.strains, style.STRAINS, strict=True):
        if level.has(column):
            ax.plot(errors, _share_above(level.table[column], errors), color=colour, label=f"{strain} inbreds")
    ax.axvline(diagnostics.MISASSIGNED, **style.GUIDE)
    ax.set(xscale="log", xlabel="Reads assigned to the wrong strain", ylabel="Genes with more")
    ax.xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}%")
    style.share_scale(ax, "y")
    style.legend_above(ax)
    return ax


def _share_above(values: pd.Series, limits: np.ndarray) -> np.ndarray:
    ordered = np.sort(values.dropna())
    return 1 - np.searchsorted(ordered, limits, side="right") / max(len(ordered), 1)


def calls(cross: Level, *, ax: Axes | None = None) -> Axes:
    """Each gene's corrected share against its depth, with the default model's calls in colour."""
    ax, table = style.axes(ax), style.thinned(cross.table[["reads_a", "reads_b", "theta", "fdr"]].dropna())
    called, b_higher = table["fdr"] < cross.whole.settings.fdr, table["theta"] > 0.5
    for genes, colour, label in (
        (~called, style.PALE, None),
        (called & ~b_higher, style.STRAIN_A, f"{cross.strains[0]} higher"),
        (called & b_higher, style.STRAIN_B, f"{cross.strains[1]} higher"),
    ):
        rows = table[genes]
        ax.scatter(rows["reads_a"] + rows["reads_b"], rows["theta"], color=colour, label=label, **style.CLOUD)
    ax.axhline(0.5, **style.GUIDE)
    ax.set(xlabel="Allele-specific reads", ylabel=f"{cross.strains[1]} share, corrected (θ)")
    style.log_scale(ax, "x")
    style.share_scale(ax, "y")
    ax.set_ylim(top=1.12)
    ax.legend(loc="upper right", ncols=2, markerscale=2, borderaxespad=0, columnspacing=1)
    return ax


def calls_by_model(level: Level, *, ax: Axes | None = None) -> Axes:
    """The share of its tests that each model calls, and the part that the default calls too."""
    ax, counts = style.axes(ax), diagnostics.call_counts(level.table, level.whole.settings.fdr)
    for column, colour, label in (
        ("also called by the default", style.INK, "default too"),
        ("called", style.PALE, "this model only"),
    ):
        shares = counts[column] / counts["tested"]
        ax.barh(counts["model"], shares, color=colour, label=label, zorder=1 + (column != "called"))
    ax.invert_yaxis()
    ax.set_xlabel("Genes called")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    style.legend_above(ax)
    return ax


def theta_against_theta(table: pd.DataFrame, x: str, y: str, *, ax: Axes | None = None) -> Axes:
    """Theta under two models, named by their column prefixes (Figure 4 of Leon-Novelo et al.)."""
    ax = style.axes(ax)
    _against(ax, table[f"{x}theta"], table[f"{y}theta"])
    ax.set(xlabel=f"θ: {diagnostics.MODELS[x]}", ylabel=f"θ: {diagnostics.MODELS[y]}")
    return ax


def filtering(level: Level, *, ax: Axes | None = None) -> Axes:
    """For each strategy, the genes kept, and the false positive rate or else the share called."""
    ax, table = style.axes(ax), diagnostics.filtering(level.table).rename(columns={"kept": "genes kept"})
    bars = table.melt("strategy", ["genes kept", table.columns[-1]])
    sns.barplot(bars, x="value", y="strategy", hue="variable", palette=[style.PALE, style.INK], errorbar=None, ax=ax)
    ax.set(xlabel="", ylabel="")
    style.share_scale(ax, "x")
    ax.set_xlim(left=0)
    style.legend_above(ax)
    return ax


def holding(level: Level, *, ax: Axes | None = None) -> Axes:
    """The share of each strain's calls that hold at each true bias. `level` is from `tables.bias.call_ranges`."""
    ax, biases, table = style.axes(ax), np.linspace(0.002, 0.998, 250), level.table
    grid = level.whole.settings.bias_grid
    ax.axvspan(min(grid), max(grid), color="#EEEEEE")
    for strain, colour in zip(level.strains, style.STRAINS, strict=True):
        rows = table[(table["higher"] == strain) & table["bias_from"].notna()]
        if len(rows):
            shares = _share_above(rows["bias_to"], biases) - _share_above(rows["bias_from"], biases)
            ax.plot(biases, shares, color=colour, label=f"{strain} higher")
    ax.set(xlabel=f"If the true bias were ({level.strains[1]} share)", ylabel="Calls that hold")
    style.share_scale(ax, "xy")
    ax.legend(loc="lower center")
    return ax
