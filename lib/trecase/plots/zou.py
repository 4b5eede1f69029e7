"""Figures for Zou et al. 2014. Each takes one test's rows of a table from `studies.zou`."""

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from trecase.plots import style

TITLES = {"parent": "Parent of origin", "strain": "Strain"}

_ALPHA = 0.05
_COLOURS = {
    "TReC": style.SKY,
    "TReCASE": style.INK,
    "TReCASE uncorrected": style.GREY,
    "Simple": style.STRAIN_A,
    "Poisson": style.STRAIN_B,
    "Default": style.ACCENT,
}


def inflation(rates: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Figure 1: the type I error by the number of samples."""
    ax = style.axes(ax)
    labels = {"TReCASE uncorrected": "TReCASE, before", "TReCASE": "TReCASE, after", "Default": "default method"}
    for method, label in labels.items():
        rows = rates[rates["method"] == method]
        ax.errorbar(rows["samples"], rows["rate"], 2 * rows["se"], fmt="o-", ms=3, c=_COLOURS[method], label=label)
    ax.axhline(_ALPHA, **style.GUIDE)
    ax.set(xlabel="Samples", ylabel="Null genes with p ≤ 0.05")
    ax.update_datalim([(rates["samples"].min(), 0)])
    ax.autoscale()
    ax.legend()
    return ax


def against_paper(cells: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Our power against the published one."""
    ax = style.axes(ax)
    for method, rows in cells.dropna(subset="paper").groupby("method", sort=False):
        ax.scatter(rows["paper"], rows["rate"], s=16, c=_COLOURS[str(method)], label=method)
    ax.plot([0, 1], [0, 1], **style.GUIDE)
    style.share_scale(ax, "xy")
    ax.set(xlabel="Published", ylabel="Reproduced")
    ax.legend(loc="lower right")
    return ax


def error_rates(cells: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Table 3: the type I error over its nominal level. Crosses are the published figures."""
    ax = style.axes(ax)
    for method, rows in cells[cells["method"] != "Poisson"].groupby("method", sort=False):
        colour, alpha = _COLOURS[str(method)], rows["alpha"]
        ax.plot(alpha, rows["rate"].where(rows["rate"] > 0) / alpha, "o-", ms=3, c=colour, label=method)
        ax.plot(alpha, rows["paper"] / alpha, "x", ms=5, c=colour)
    ax.axhline(1, **style.GUIDE)
    style.log_scale(ax, "xy")
    ax.set(xlabel="Nominal level", ylabel="Type I error / nominal level")
    ax.legend()
    return ax


def curves(rates: pd.DataFrame, by: str, *, ax: Axes | None = None) -> Axes:
    """Figures 2 and 3: power by effect size, with a colour for each value of `samples` or `share`."""
    ax, groups = style.axes(ax), rates.groupby(by)
    for k, (_, rows) in enumerate(groups):
        colour, first = colormaps["viridis_r"](0.15 + 0.85 * k / max(len(groups) - 1, 1)), rows.iloc[0]
        label = f"{first['share']:.1%}" if by == "share" else f"{first[by]} samples of {first['reads']:.0f} reads"
        for method, line, name in (("TReCASE", "o-", label), ("Default", ":", None)):
            own = rows[rows["method"] == method].sort_values("fold")
            ax.plot(own["fold"], own["rate"], line, ms=3, c=colour, label=name)
    ax.axhline(_ALPHA, **style.GUIDE)
    style.share_scale(ax, "y")
    ax.set(xlabel="Effect size (fold)", ylabel="Power")
    ax.legend(loc="upper left")
    return ax
