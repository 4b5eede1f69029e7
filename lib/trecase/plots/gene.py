"""Figures of one gene. `checked` is the result of `trecase.check`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from trecase.experiment import Experiment
from trecase.plots import style
from trecase.tables.counts import gene_snps
from trecase.tables.gene import expected_shares, find_gene, gene_counts, sample_groups
from trecase.tables.levels import gene_names, split, strain_b_name


def gene_height(experiment: Experiment, checked: pd.DataFrame) -> float:
    """The inches that these figures need, for a row per group of samples."""
    return 1.2 + 0.3 * sample_groups(experiment, checked)["group"].nunique()


def gene_share(experiment: Experiment, checked: pd.DataFrame, gene: str, *, ax: Axes | None = None) -> Axes:
    """Strain B's share of the gene's allele-specific reads in each sample, by cross and sex.

    A tick marks the share that the sample would show if the gene had no effect.
    """
    ax, counts, row = style.axes(ax), gene_counts(experiment, checked, gene), find_gene(experiment, gene)
    expected = expected_shares(split(experiment, checked, pd.DataFrame()), np.array([row]))[0, counts.index]
    y = _dots(ax, counts, "share").where(counts["share"].notna())
    ax.hlines(y, expected, counts["share"], color=style.PALE, linewidth=0.8)
    ax.scatter(expected, y, s=50, color=style.INK, marker="|", linewidths=1.2, zorder=4, label="no effect")
    name = gene_names(experiment.genes).iloc[row]
    ax.set(title=style.short(name), xlabel=f"{strain_b_name(experiment.samples)} share")
    style.share_scale(ax, "x")
    return ax


def gene_totals(experiment: Experiment, checked: pd.DataFrame, gene: str, *, ax: Axes | None = None) -> Axes:
    """The gene's reads per million in each sample, by cross and sex."""
    ax = style.axes(ax)
    _dots(ax, gene_counts(experiment, checked, gene), "per_million")
    ax.set(xlabel="Reads per million", xlim=(-0.03 * ax.get_xlim()[1], 1.05 * ax.get_xlim()[1]))
    return ax


def _dots(ax: Axes, counts: pd.DataFrame, column: str) -> pd.Series:
    """A row per group. A dot has the colour of the sample's mother, and an excluded sample is a cross.

    Returns the samples' heights.
    """
    rows, groups = pd.factorize(counts["group"])
    members = counts.groupby("group")["sample"]
    y = rows + 0.6 * ((members.cumcount() + 0.5) / members.transform("size") - 0.5)
    colours = np.where(counts["rna"], style.by_mother(counts["mother_b"]), style.GREY)
    used = counts["used"].to_numpy(bool)
    ax.scatter(counts[column][used], y[used], s=22, color=colours[used], linewidths=0, zorder=3)
    ax.scatter(counts[column][~used], y[~used], s=22, color=style.ALERT, marker="x", linewidths=1, zorder=3)
    ax.set_yticks(range(len(groups)), [style.short(group, 44) for group in groups])
    ax.set_ylim(len(groups) - 0.5, -0.5)
    ax.grid(axis="y", color="#EEEEEE")
    return y


def along_gene(experiment: Experiment, checked: pd.DataFrame, gene: str, *, ax: Axes | None = None) -> Axes:
    """Strain B's share at each SNP of the gene, in each direction of the cross. A larger dot has more pairs."""
    ax, snps = style.axes(ax), gene_snps(experiment, checked, gene)
    pairs, used = snps["a"] + snps["b"], snps["problem"] == ""
    share, size = snps["b"] / pairs, 10 + 60 * np.sqrt(pairs / pairs.max())
    colours = style.by_mother(snps["mother_b"])
    ax.axhline(0.5, **style.GUIDE)
    ax.scatter(snps["position"][used], share[used], s=size[used], color=colours[used], alpha=0.7, linewidths=0)
    ax.scatter(snps["position"][~used], share[~used], s=30, color=style.ALERT, marker="x", linewidths=1)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    place = f"Position on {snps['chrom'].iloc[0]}" if len(snps) else "No SNP of this gene has reads"
    ax.set(xlabel=place, ylabel="Strain B share")
    style.share_scale(ax, "y")
    return ax
