"""The colours and look that all figures share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from trecase import colours

MATERNAL, PATERNAL, UNCONFIRMED = colours.MATERNAL, colours.PATERNAL, colours.UNCONFIRMED
STRAIN_A, STRAIN_B = STRAINS = colours.STRAINS
ACCENT, SKY, ALERT = colours.ACCENT, colours.SKY, colours.ALERT
INK, GREY, PALE = colours.INK, colours.GREY, colours.PALE
#: For series with no meaning of their own, such as methods.
SERIES = (INK, SKY, ACCENT, STRAIN_A, STRAIN_B, PATERNAL, MATERNAL, GREY)
#: For groups of samples other than crosses.
GROUPS = (SKY, ACCENT, STRAIN_A, STRAIN_B, INK)

#: Keywords of `ax.scatter` for a point per gene. Drawing them as an image keeps an SVG small.
CLOUD: dict[str, Any] = {"s": 6, "linewidths": 0, "rasterized": True}
#: Keywords of `seaborn.lineplot` for a dot per row.
LINES: dict[str, Any] = {"marker": "o", "markersize": 4, "markeredgewidth": 0, "estimator": None}
#: Keywords of `ax.axhline` or `ax.plot` for what is expected.
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": (0, (4, 3)), "zorder": 1}

RC: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handletextpad": 0.3,
    "savefig.dpi": 170,
    "svg.fonttype": "none",
    "svg.hashsalt": "trecase",
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
}


@contextmanager
def applied(rc: Mapping[Any, Any] = RC) -> Iterator[None]:
    """Draw with these settings, and then restore them alone.

    `matplotlib.rc_context` restores all, and so undoes a notebook's backend if pyplot starts it meanwhile.
    """
    before = {key: mpl.rcParams[key] for key in rc}
    mpl.rcParams.update(rc)
    try:
        yield
    finally:
        mpl.rcParams.update(before)


def axes(ax: Axes | None) -> Axes:
    """The axes to draw on: those given, or a new figure's."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    with applied():
        return pyplot.subplots(figsize=(5.5, 4), layout="constrained")[1]


def by_mother(mother_b: ArrayLike) -> np.ndarray:
    """A sample or a cross has the colour of its mother's strain, in every figure."""
    return np.where(mother_b, STRAIN_B, STRAIN_A)


def log_scale(ax: Axes, which: str) -> None:
    """Make the `x` or `y` axis, or both, logarithmic, with plain numbers as labels."""
    thousands = EngFormatter(sep="")
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        axis.set_major_locator(LogLocator(numticks=6))
        axis.set_major_formatter(FuncFormatter(lambda x, _: thousands(x) if x >= 1000 else f"{x:g}"))
        axis.set_minor_locator(NullLocator())


def share_scale(ax: Axes, which: str) -> None:
    """Make the `x` or `y` axis, or both, run from 0 to 100%."""
    for name in which:
        ax.set(**{f"{name}lim": (-0.04, 1.04), f"{name}ticks": [0, 0.25, 0.5, 0.75, 1]})
        getattr(ax, f"{name}axis").set_major_formatter(PercentFormatter(1, decimals=0))


def legend_above(ax: Axes, columns: int = 4) -> None:
    """A legend between the title and the axes, where it covers no data."""
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=columns, borderaxespad=0, columnspacing=1)


def short(name: str, most: int = 32) -> str:
    """A name that fits beside an axis, with its middle left out if need be."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def thinned(points: pd.DataFrame, most: int = 30_000) -> pd.DataFrame:
    """Evenly spaced rows of a cloud that has more points than can be seen."""
    return points.iloc[:: len(points) // most + 1]
