"""Figures of the fits. Each level holds its rows of `trecase.fit`'s result."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from trecase.plots import style
from trecase.tables.effects import share, significant
from trecase.tables.levels import Level

#: The classes of regulation that `cis_trans` draws.
CLASSES = {
    "conserved": style.PALE,
    "cis": style.SKY,
    "trans": style.STRAIN_A,
    "cis+trans": style.INK,
    "compensatory": style.ACCENT,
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
    ax, (a, b) = style.axes(ax), level.strains
    shares, found = share(level.table["strain_log2fc"]), significant(level, "strain")
    edges = np.linspace(*_ZOOM, 21) if zoom else np.linspace(0, 1, 51)
    rest, called = (np.histogram(shares[genes].dropna(), edges)[0] for genes in (~found, found))
    half = len(called) // 2
    ax.stairs(rest, edges, color=style.GREY, zorder=3, label="not significant")
    ax.stairs(called[:half], edges[: half + 1], fill=True, color=style.STRAIN_A, label=f"{a} higher")
    ax.stairs(called[half:], edges[half:], fill=True, color=style.STRAIN_B, label=f"{b} higher")
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2.5, 5]))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.set(xlabel=f"{b} share", ylabel="Genes")
    if not zoom:
        ax.legend(loc="upper left", handlelength=1, borderaxespad=0)
    return ax


def cis_trans(level: Level, *, ax: Axes | None = None) -> Axes:
    """The ratio of an F1's alleles against that of the inbreds, by class of regulation."""
    ax, table, (a, b) = style.axes(ax), level.table, level.strains
    ax.axhline(0, **style.GUIDE)
    ax.axline((0, 0), slope=1, **style.GUIDE)
    for name, colour in CLASSES.items():
        if len(rows := table[table["regulation"] == name]):
            x, y = rows["strain_total_log2fc"], rows["strain_log2fc"]
            ax.scatter(x, y, color=colour, alpha=0.7, label=f"{name} ({len(rows):,})", **style.CLOUD)
    reach = np.abs([*ax.get_xlim(), *ax.get_ylim()]).max()  # so the legend has the empty corner to itself
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    ax.set(xlabel=f"Inbreds: log2 {b} / {a}", ylabel=f"F1 alleles: log2 {b} / {a}")
    if ax.collections:
        ax.legend(loc="upper left", markerscale=2.5)
    return ax
