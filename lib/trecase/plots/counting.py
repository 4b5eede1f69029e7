"""Figures of a study that was counted from alignments. `files` is `experiment.counting.files`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from trecase.experiment import Experiment
from trecase.plots import style
from trecase.plots.samples import sample_rows
from trecase.tables.counts import gene_snps

_FATES = {
    "gene and SNP": (["allelic", "conflicting"], style.INK),
    "gene only": (["no_snp"], style.SKY),
    "no gene, or several": (["no_gene", "several_genes"], style.PALE),
    "filtered": (["failed_qc", "multimapper", "low_mapq", "duplicate", "failed_wasp", "improper_pair"], style.ACCENT),
    "unmapped": (["unmapped"], style.GREY),
}


def fates(files: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Where each file's pairs went."""
    ax, left = style.axes(ax), np.zeros(len(files))
    for label, (columns, colour) in _FATES.items():
        share = (files[columns].sum(axis="columns") / files["pairs"]).to_numpy()
        if share.any():
            ax.barh(np.arange(len(files)), share, left=left, color=colour, label=label)
        left = left + share
    style.legend_above(ax, 3)
    style.share_scale(ax, "x")
    return _rows(ax, files, "Share of the read pairs")


def strandedness(files: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The share of each file's pairs whose first read is sense to its gene."""
    ax = style.axes(ax)
    ax.axvline(0.5, **style.GUIDE)
    ax.scatter(files["forward_share"], np.arange(len(files)), s=22, color=style.INK, linewidths=0, zorder=3)
    style.share_scale(ax, "x")
    return _rows(ax, files, "First read is sense")


def conflicts(files: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Of each file's pairs at SNPs, the share that show both strains."""
    ax, share = style.axes(ax), files["conflicting"] / (files["conflicting"] + files["allelic"]).clip(lower=1)
    ax.barh(np.arange(len(files)), share, color=style.GREY)
    ax.xaxis.set_major_locator(MaxNLocator(3))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlim(0, max(ax.get_xlim()[1], 0.01))
    return _rows(ax, files, "SNPs disagree")


def along_gene(experiment: Experiment, checked: pd.DataFrame, gene: str, *, ax: Axes | None = None) -> Axes:
    """Strain B's share at each SNP of the gene, in each direction of the cross. A larger dot has more pairs."""
    ax, snps = style.axes(ax), gene_snps(experiment, checked, gene)
    pairs, used = snps["a"] + snps["b"], snps["problem"] == ""
    share, size = snps["b"] / pairs, 10 + 60 * np.sqrt(pairs / pairs.max())
    colours = np.where(snps["mother_b"], style.STRAIN_B, style.STRAIN_A)
    ax.axhline(0.5, **style.GUIDE)
    ax.scatter(snps["position"][used], share[used], s=size[used], color=colours[used], alpha=0.7, linewidths=0)
    ax.scatter(snps["position"][~used], share[~used], s=30, color=style.ALERT, marker="x", linewidths=1)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    place = f"Position on {snps['chrom'].iloc[0]}" if len(snps) else "No SNP of this gene has reads"
    ax.set(xlabel=place, ylabel="Strain B share")
    style.share_scale(ax, "y")
    return ax


def _rows(ax: Axes, files: pd.DataFrame, label: str) -> Axes:
    names = files["sample"].mask(files["sample"].duplicated(keep=False), files["file"])
    ax.set_xlabel(label)
    return sample_rows(ax, pd.DataFrame({"sample": names, "used": True}))
