"""Figures of the samples. `checked` is the result of `trecase.check`, and `files` is `experiment.counting.files`."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from trecase.experiment import Experiment, Floats
from trecase.plots import style
from trecase.samples.checks.measures import abundance
from trecase.samples.noise import POOR
from trecase.tables.levels import strain_b_name

#: The parts of the genome whose strain share is checked, by the start of their columns' names.
PARTS = {"autosome": "Autosomes", "x": "chrX", "mito": "Organelles"}
_DEEPEST, _MOST_VARIABLE = 5_000, 1_000
_LEAST_GENES = _LEAST_SAMPLES = 3
_MOST_NAMED = 120  # with more samples, the rows get thinner, and only excluded ones are named
_THIN_ROWS = 50  # the thin rows together are as tall as this many named ones
_MOST_IN_TREE = 500
_FATES = {
    "gene and SNP": (["allelic", "conflicting"], style.INK),
    "gene only": (["no_snp"], style.SKY),
    "no gene, or several": (["no_gene", "several_genes"], style.PALE),
    "filtered": (["failed_qc", "multimapper", "low_mapq", "duplicate", "failed_wasp", "improper_pair"], style.ACCENT),
    "unmapped": (["unmapped"], style.GREY),
}


class Similarity(NamedTuple):
    """The RNA samples' expression, compared on the most variable of the well-covered autosomal genes."""

    samples: pd.DataFrame  # their rows of `trecase.check`'s table, with `strain_a` and `strain_b`
    departures: Floats  # samples by genes, from each gene's mean
    components: Floats  # samples by principal components
    explained: Floats  # each component's share of the variance


def similarity(experiment: Experiment, checked: pd.DataFrame) -> Similarity | None:
    """None with too few genes or samples."""
    counts = abundance(experiment)
    columns = experiment.rna & (np.nansum(counts, axis=0) > 0)
    depth = np.nansum(counts, axis=1) * (experiment.kind == "autosome")
    rows = np.argsort(-depth, kind="stable")[: min(_DEEPEST, np.count_nonzero(depth))]
    if columns.sum() < _LEAST_SAMPLES or len(rows) < _LEAST_GENES:
        return None
    counts = counts[rows][:, columns]
    sizes = np.maximum(np.nansum(counts, axis=0), 1)
    logs = np.ma.masked_invalid(np.log2(counts / sizes * np.median(sizes) + 5))
    centred = (logs - logs.mean(axis=1, keepdims=True)).filled(0)
    centred = centred[np.argsort(-centred.var(axis=1), kind="stable")[:_MOST_VARIABLE]]
    if not centred.std(axis=0).all():
        return None
    _, spread, axes = np.linalg.svd(centred, full_matrices=False)
    samples = checked.assign(**experiment.samples[["strain_a", "strain_b"]])[columns]
    return Similarity(samples, centred.T, axes.T * spread, spread**2 / np.sum(spread**2))


def rows_size(samples: int) -> tuple[float, float]:
    """A figure's size, in inches, for a row per sample."""
    return 10, max(2.4, 1.1 + 0.17 * (samples if samples <= _MOST_NAMED else _THIN_ROWS))


def library_sizes(checked: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each sample's reads, and those of them that are allele-specific."""
    ax, rows = style.axes(ax), np.arange(len(checked))
    for column, colour, label in (("reads", style.PALE, "all"), ("allelic_reads", style.GREY, "allele-specific")):
        if (checked[column] > 0).any():
            ax.barh(rows, checked[column].fillna(0), color=colour, label=label)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set_xlabel("Reads in genes")
    style.legend_above(ax)
    return sample_rows(ax, checked)


def allelic_share(checked: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The share of each sample's reads that are allele-specific."""
    ax = style.axes(ax)
    ax.barh(np.arange(len(checked)), (checked["allelic_reads"] / checked["reads"]).fillna(0), color=style.GREY)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
    ax.set(xlabel="Allele-specific share of the reads", xlim=(0, max(ax.get_xlim()[1], 0.05)))
    return sample_rows(ax, checked)


def noise(checked: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each library's variance over the typical replicate's, in its allele counts and in its totals."""
    ax, rows = style.axes(ax), np.arange(len(checked))
    for column, label, marker, colour in (
        ("allelic_noise", "allele counts", "o", style.INK),
        ("total_noise", "totals", "D", style.SKY),
    ):
        if checked[column].notna().any():
            ax.scatter(checked[column], rows, s=20, marker=marker, color=colour, alpha=0.85, label=label)
    ax.axvline(POOR, **style.GUIDE)
    ax.set(xlabel="Variance over the typical replicate's", xlim=(0, 1.05 * ax.get_xlim()[1]))
    ax.grid(axis="y", color="#EEEEEE")
    ax.set_axisbelow(True)
    style.legend_above(ax)
    return sample_rows(ax, checked)


def strain_share(
    experiment: Experiment, checked: pd.DataFrame, part: str = "autosome", *, ax: Axes | None = None
) -> Axes:
    """Strain B's share of a part of the genome (one of `PARTS`), against what each label predicts."""
    ax, rows = style.axes(ax), np.arange(len(checked))
    share, expected = checked[f"{part}_share"], checked[f"{part}_expected"]
    ax.hlines(rows, share, expected.fillna(share), color=style.GREY, linewidth=0.8)
    ax.scatter(expected, rows, s=70, facecolors="none", edgecolors=style.GREY, linewidths=0.8)
    ax.scatter(share, rows, s=20, color=np.where(checked["used"], style.INK, style.ALERT), zorder=3)
    ax.set(title=PARTS[part], xlabel=f"{strain_b_name(experiment.samples)} share of the typical gene")
    ax.grid(axis="y", color="#EEEEEE")
    ax.set_axisbelow(True)
    style.share_scale(ax, "x")
    return sample_rows(ax, checked)


def components(alike: Similarity, by: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The first two principal components of expression, by cross, or by a column of the samples' table."""
    ax, table, (x, y) = style.axes(ax), alike.samples, alike.components[:, :2].T
    groups = table[by] if by else table["mother"] + " x " + table["father"]
    if by:
        shapes, colours = np.divmod(pd.factorize(groups)[0], len(style.GROUPS))
        colours = np.take(style.GROUPS, colours)
    else:
        shapes = table.groupby([table["mother"] == table["father"], "strain_a", "strain_b"]).ngroup()
        colours = style.by_mother(table["mother"] == table["strain_b"])
    palette, markers = (dict(zip(groups, x, strict=True)) for x in (colours, np.take([*"osD^v"], shapes, mode="wrap")))
    sns.scatterplot(x=x, y=y, hue=groups, style=groups, palette=palette, markers=markers, s=44, alpha=0.85, ax=ax)
    if (excluded := ~table["used"].to_numpy(bool)).any():
        ax.scatter(x[excluded], y[excluded], s=80, marker="x", color=style.ALERT, linewidths=1.2, label="excluded")
    ax.set(xlabel=f"PC1 ({alike.explained[0]:.0%})", ylabel=f"PC2 ({alike.explained[1]:.0%})")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def clustering(alike: Similarity, *, ax: Axes | None = None) -> Axes:
    """A tree of the samples, by average linkage on one minus the correlation of their expression.

    Of very many samples it shows the excluded ones, and others at even steps.
    """
    from scipy.cluster.hierarchy import dendrogram, linkage

    ax = style.axes(ax)
    order = np.argsort(alike.samples["used"].to_numpy(bool), kind="stable")
    excluded = min((~alike.samples["used"]).sum(), _MOST_IN_TREE // 2)
    steps = np.linspace(excluded, len(order) - 1, min(len(order), _MOST_IN_TREE) - excluded).round().astype(int)
    shown = np.sort([*order[:excluded], *order[steps]])
    distances = np.maximum(1 - np.corrcoef(alike.departures[shown])[np.triu_indices(len(shown), 1)], 0)
    tree = dendrogram(linkage(distances, "average"), no_plot=True)
    for heights, places in zip(tree["dcoord"], tree["icoord"], strict=True):
        ax.plot(heights, (np.array(places) - 5) / 10, color=style.GREY, linewidth=1)
    part = f" ({len(shown)} of {len(order):,} samples)" if len(shown) < len(order) else ""
    ax.set(xlabel=f"1 − correlation{part}", xlim=(0, None))
    return sample_rows(ax, alike.samples.iloc[shown[tree["leaves"]]])


def sample_rows(ax: Axes, table: pd.DataFrame) -> Axes:
    """Name a row for each sample, from the top, and mark those excluded. Of very many, only those are named."""
    ax.set_ylim(len(table) - 0.4, -0.6)
    rows = list(range(len(table)))
    if len(table) > _MOST_NAMED:
        rows = []
        for row in np.flatnonzero(~table["used"].to_numpy(bool)).tolist():
            if not rows or row - rows[-1] >= len(table) / _THIN_ROWS:  # there is room for its name
                rows.append(row)
        ax.set_ylabel(f"{len(table):,} samples")
    named = table.iloc[rows]
    names = [style.short(name) + ("" if used else " (excluded)") for name, used in named[["sample", "used"]].to_numpy()]
    ax.set_yticks(rows, names)
    for label, used in zip(ax.get_yticklabels(), named["used"], strict=False):  # shared axes show none
        label.set_color(style.INK if used else style.ALERT)
    return ax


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
    return _file_rows(ax, files, "Share of the read pairs")


def strandedness(files: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The share of each file's pairs whose first read is sense to its gene."""
    ax = style.axes(ax)
    ax.axvline(0.5, **style.GUIDE)
    ax.scatter(files["forward_share"], np.arange(len(files)), s=22, color=style.INK, linewidths=0, zorder=3)
    style.share_scale(ax, "x")
    return _file_rows(ax, files, "First read is sense")


def conflicts(files: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Of each file's pairs at SNPs, the share that show both strains."""
    ax, share = style.axes(ax), files["conflicting"] / (files["conflicting"] + files["allelic"]).clip(lower=1)
    ax.barh(np.arange(len(files)), share, color=style.GREY)
    ax.xaxis.set_major_locator(MaxNLocator(3))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlim(0, max(ax.get_xlim()[1], 0.01))
    return _file_rows(ax, files, "SNPs disagree")


def _file_rows(ax: Axes, files: pd.DataFrame, label: str) -> Axes:
    names = files["sample"].mask(files["sample"].duplicated(keep=False), files["file"])
    ax.set_xlabel(label)
    return sample_rows(ax, pd.DataFrame({"sample": names, "used": True}))
