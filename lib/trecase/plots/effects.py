"""Figures of the fits. Each level holds its rows of `trecase.fit`'s result."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from trecase.plots import style
from trecase.tables.effects import higher_strain, share, strain_effect
from trecase.tables.levels import Level

#: The classes that `cis_trans` draws, in order. The conserved genes lie close together, so they come last.
CLASSES = {
    "cis": style.SKY,
    "cis+trans": style.INK,
    "compensatory": style.ACCENT,
    "trans": style.STRAIN_A,
    "conserved": style.PALE,
}
_ZOOM = (0.4, 0.6)
_DISPERSIONS = {
    "phi": ("mean_total", "Mean reads", "Dispersion of totals, φ"),
    "rho": ("mean_allelic", "Mean allele-specific reads", "Dispersion of allele counts, ρ"),
}


def dispersion(table: pd.DataFrame, which: str = "rho", *, ax: Axes | None = None) -> Axes:
    """Each gene's `phi` or `rho` against its depth, with a running median."""
    ax, (depth, xlabel, ylabel) = style.axes(ax), _DISPERSIONS[which]
    rows = table.loc[(table[which] > 0) & (table[depth] > 0), [depth, which]].sort_values(depth)
    ax.scatter(*style.thinned(rows).to_numpy().T, color=style.GREY, alpha=0.3, **style.CLOUD)
    bins = np.clip(len(rows) // 80, 1, 25)
    trend = rows.groupby(np.arange(len(rows)) * bins // len(rows)).median()
    ax.plot(trend[depth], trend[which], color=style.INK)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    style.log_scale(ax, "xy")
    return ax


def has_small_effects(level: Level) -> bool:
    """Whether `strain_shares` has anything to show with `zoom`."""
    return bool(share(level.table["strain_log2fc"]).between(*_ZOOM).any())


def strain_shares(level: Level, *, zoom: bool = False, ax: Axes | None = None) -> Axes:
    """Figure 4 of Zou et al.: the significant and the other strain effects; with `zoom`, the small ones."""
    ax, b = style.axes(ax), level.strains[1]
    shares, sides = share(strain_effect(level)), higher_strain(level)
    edges = np.linspace(*_ZOOM, 21) if zoom else np.linspace(0, 1, 51)
    ax.stairs(*np.histogram(shares[sides == 0], edges), color=style.GREY, zorder=3, label="not significant")
    for side, strain, colour in zip((-1, 1), level.strains, style.STRAINS, strict=True):
        label = f"{strain} higher ({np.sum(sides == side):,})"
        ax.stairs(*np.histogram(shares[sides == side], edges), fill=True, color=colour, label=label)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2.5, 5]))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.set(xlabel=f"{b} share", ylabel="Genes")
    if not zoom:
        ax.legend(loc="upper left", handlelength=1, borderaxespad=0)
    return ax


def strain_counts(levels: list[Level], *, ax: Axes | None = None) -> Axes:
    """The number of genes with a strain effect in each level, by the strain that is higher."""
    ax, sides = style.axes(ax), np.array([higher_strain(level) for level in levels])
    names = levels[0].strains if len({level.strains for level in levels}) == 1 else ("First strain", "Second strain")
    rows, lower = np.arange(len(levels)), np.sum(sides < 0, axis=1)
    ax.barh(rows, lower, color=style.STRAIN_A, label=f"{names[0]} higher")
    bars = ax.barh(rows, np.sum(sides > 0, axis=1), left=lower, color=style.STRAIN_B, label=f"{names[1]} higher")
    ax.bar_label(bars, [f"{genes:,}" for genes in np.count_nonzero(sides, axis=1)], padding=3, fontsize=8)
    ax.set_yticks(rows, [style.short(level.name) for level in levels])
    ax.set(xlabel="Genes", xlim=(0, 1.1 * ax.get_xlim()[1]), ylim=(len(levels) - 0.4, -0.6))
    style.legend_above(ax)
    return ax


def cis_trans(level: Level, *, ax: Axes | None = None) -> Axes:
    """The ratio of an F1's alleles against that of the inbreds, by class of regulation, with the middle enlarged."""
    ax, table, (a, b) = style.axes(ax), level.table, level.strains
    ratios = table.loc[table["regulation"].isin(CLASSES), ["strain_total_log2fc", "strain_log2fc"]]
    reach = 1.1 * np.max(ratios.abs().to_numpy(), initial=2)  # alike, so the legend has the empty corner to itself
    ax.axhline(0, **style.GUIDE)
    ax.plot([-reach, reach], [-reach, reach], **style.GUIDE)
    for name, colour in CLASSES.items():
        if len(genes := ratios[table["regulation"][ratios.index] == name]):
            ax.scatter(*genes.to_numpy().T, color=colour, alpha=0.6, label=f"{name} ({len(genes):,})", **style.CLOUD)
    ticks = [sign * size for size in (0, 1, 2, 4, 8) for sign in (-1, 1) if size < reach][1:]
    for set_scale, axis in ((ax.set_xscale, ax.xaxis), (ax.set_yscale, ax.yaxis)):
        set_scale("asinh", linear_width=0.7)
        axis.set_ticks(ticks, [f"{tick}".replace("-", "−") for tick in ticks])
    ax.minorticks_off()
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    ax.set(xlabel=f"Inbreds: log2 {b} / {a}", ylabel=f"F1 alleles: log2 {b} / {a}")
    if ax.collections:
        ax.legend(loc="upper left", markerscale=2.5, borderaxespad=0)
    return ax
