"""The strain effects, their regulation, and escape from X inactivation."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from trecase.records import ESCAPE_NOTES
from trecase.report.sentences.reasons import left_out, nothing_tested, where
from trecase.tables import effects
from trecase.tables.levels import Level
from trecase.tables.samples import escapees
from trecase.text import as_ratio, counted, counted_span, listed

_CLASSES = {
    "cis": "in cis alone",
    "trans": "in trans alone",
    "cis+trans": "in both",
    "compensatory": "in both so that they cancel (compensatory)",
}


def strain_sentence(levels: list[Level]) -> str:
    tested = [level for level in levels if level.has("strain_p")]
    if not tested:
        reason = left_out(levels, "strain") or nothing_tested(levels) or "the design does not allow it"
        return f"Strain effects were not tested: {reason}."
    settings, found = tested[0].whole.settings, [effects.significant(level, "strain") for level in tested]
    opening = f"At a false discovery rate of {settings.fdr:g}, {effects.strain_word(levels)} is found in"
    if len(tested) > 1:
        genes = counted_span((x.sum() for x in found), "gene")
        return f"{opening} {genes}{where(tested)}. That rate holds within each level.{_doubts(levels)}"
    level, (a, b), sides = tested[0], tested[0].strains, effects.higher_strain(tested[0])
    sentence = (
        f"{opening} {found[0].sum():,} of {counted(level.table['strain_p'].count(), 'tested gene')}{where(tested)}."
    )
    if sides.any():
        sentence += f" {a} is the higher in {(sides < 0).sum():,} and {b} in {(sides > 0).sum():,}"
        if (totals := effects.by_totals(level).sum()) and level.directions:
            sentence += f", going by the F1's alleles in {found[0].sum() - totals:,} "
            sentence += f"and by the {effects.totals_word(tested)} in {totals:,}"
        large = effects.large_strain_effect(level).sum()
        sentence += f". For {large:,} the ratio is shown to exceed {as_ratio(settings.min_effect)}." if large else "."
    return sentence + _doubts(levels)


def _doubts(levels: list[Level]) -> str:
    noted = _in_any(level.table["note"].str.contains(ESCAPE_NOTES["strain"], regex=False) for level in levels)
    genes = counted(noted, "chrX gene")
    return f" Escape from X inactivation could explain it in {genes} (see `note`)." * bool(noted)


def _in_any(flags: Iterable[pd.Series]) -> int:
    return int(np.any(list(flags), axis=0).sum())


def regulation_sentence(levels: list[Level]) -> str:
    genes = {name: _in_any(level.table["regulation"] == name for level in levels) for name in effects.REGULATION}
    classes = listed(f"{genes[name]:,} {words}" for name, words in _CLASSES.items())
    opening = "In at least one level, genes" if len(levels) > 1 else "Genes"
    return (
        f"{opening} differ between the strains as follows: {classes}. "
        f"In {genes['conserved']:,} both are shown to be small (conserved), "
        f"and {genes['undetermined']:,} cannot be classed."
    )


def escape_sentence(levels: list[Level]) -> str:
    levels = [level for level in levels if level.has("x_inactivation")]
    tested = _in_any(level.table["x_inactivation"] != "" for level in levels)
    found = _in_any(level.table["x_inactivation"] == "escapes" for level in levels)
    names = escapees(levels)["gene"].value_counts(sort=False).sort_values(ascending=False, kind="stable").index
    place = f" in at least one of {len(levels)} levels" if len(levels) > 1 else where(levels)
    which = f": {listed(names)}" if found else ""
    return f"Escape from X inactivation is shown for {found:,} of {counted(tested, 'gene')}{place}{which}."
