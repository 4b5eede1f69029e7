"""A row per gene on its imprinting over all the levels of `split_by`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trecase.columns import LEVELS
from trecase.experiment import Flags
from trecase.models.between import Angles, between_levels
from trecase.models.fits import Fits
from trecase.models.imprinting import UNCONFIRMED, Imprinting
from trecase.models.pvalues import adjust, expected_errors, rough_t_tail, simes
from trecase.models.sharing import Shared


def levels_table(fits: Fits, own: Sequence[Imprinting], shared: Shared) -> pd.DataFrame:
    """`trecase.columns.LEVELS` declares the columns. The calls that count are those of `imprinting_shared`."""
    experiment, names, calls = fits.estimates.checked.experiment, np.array(list(fits.levels)), shared.calls
    fdr, tested = experiment.settings.fdr, (calls != "").sum(axis=0)
    called = {call: calls == call for call in ("maternal", "paternal", UNCONFIRMED, "biallelic")}
    imprinted = called["maternal"] | called["paternal"]
    anywhere_fdr = np.fmin(
        adjust(simes(np.array([level.p for level in own]))), np.divide(*expected_errors(shared.error))
    )
    anywhere = imprinted.any(axis=0) & (anywhere_fdr <= fdr)
    differs = anywhere & (fits.between["parent_between_fdr"] <= fdr)
    both_parents = called["maternal"].any(axis=0) & called["paternal"].any(axis=0)
    uncalled = (calls != "") & ~imprinted & ~called[UNCONFIRMED]
    patterns = {
        "": tested == 0,
        "switches": differs & both_parents,
        "everywhere": anywhere & ~both_parents & (imprinted.sum(axis=0) == tested) & (tested > 1),
        "some_levels": differs & _weaker(fits.parent_angles, imprinted, uncalled, fdr),
        "somewhere": anywhere,
        UNCONFIRMED: called[UNCONFIRMED].any(axis=0),
        "biallelic": called["biallelic"].sum(axis=0) == tested,
    }
    columns = {
        **{name: experiment.genes[name] for name in ("gene", "symbol", "chrom")},
        "pattern": np.select(list(patterns.values()), list(patterns), "undetermined"),
        "imprinted_anywhere": anywhere,
        "anywhere_fdr": anywhere_fdr,
        "levels_tested": tested,
        **{f"levels_{call}": genes.sum(axis=0) for call, genes in called.items()},
        **{f"{parent}_in": _names(names, called[parent]) for parent in ("maternal", "paternal")},
        **fits.between,
    }
    if pair := [fits.levels[name] for name in experiment.contrast]:
        columns |= between_levels(pair, Angles.of(pair, "parent"), "contrast")
    return pd.DataFrame(columns)[[name for name in LEVELS if name in columns]]


def _weaker(angles: Angles, imprinted: Flags, uncalled: Flags, alpha: float) -> Flags:
    """The genes with an uncalled level whose effect is shown to differ from that in the most precise called one."""
    best = np.where(imprinted, angles.below + angles.above, np.inf).argmin(axis=0)[None]
    called = Angles._make(np.take_along_axis(x, best * (len(x) > 1), axis=0) for x in angles)
    lower = angles.estimate < called.estimate
    variance = np.where(lower, angles.above**2 + called.below**2, angles.below**2 + called.above**2)
    p = 2 * rough_t_tail(
        np.abs(angles.estimate - called.estimate) / np.sqrt(variance), np.minimum(angles.df, called.df)
    )
    return (uncalled & (p * uncalled.sum(axis=0) <= alpha)).any(axis=0)


def _names(levels: np.ndarray, called: Flags) -> np.ndarray:
    names = np.full(called.shape[1], "", object)
    for gene in np.flatnonzero(called.any(axis=0)):
        names[gene] = "; ".join(levels[called[:, gene]])
    return names
