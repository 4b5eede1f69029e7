"""The strain effects, and escape from X inactivation."""

from trecase.report.sentences.reasons import left_out, nothing_tested, where
from trecase.tables.effects import higher_strain, significant
from trecase.tables.levels import Level
from trecase.tables.samples import escapees
from trecase.text import as_ratio, counted, counted_span, listed


def strain_word(levels: list[Level]) -> str:
    """What a significant `strain` test shows in this design."""
    one_way = any(x.study.layout.alleles.any() and not x.study.layout.reciprocal for x in levels)
    inbreds = any((x.study.layout.totals & ~x.study.layout.f1).any() for x in levels)
    return "allelic imbalance" if one_way and not inbreds else "a strain effect"


def strain_sentence(levels: list[Level]) -> str:
    tested = [level for level in levels if level.has("strain_p")]
    if not tested:
        reason = left_out(levels, "strain") or nothing_tested(levels) or "the design does not allow it"
        return f"Strain effects were not tested: {reason}."
    settings, found = tested[0].whole.settings, [significant(level, "strain") for level in tested]
    opening = f"At a false discovery rate of {settings.fdr:g}, {strain_word(tested)} is found in"
    if len(tested) > 1:
        return f"{opening} {counted_span((x.sum() for x in found), 'gene')}{where(tested)}."
    level, (a, b), called = tested[0], tested[0].strains, found[0]
    sentence = (
        f"{opening} {called.sum():,} of {counted(level.table['strain_p'].count(), 'tested gene')}{where(tested)}."
    )
    if not called.any():
        return sentence
    sides, large = higher_strain(level)[called], (significant(level, "strain_min_effect") & called).sum()
    beyond = f"; for {large:,} the ratio is shown to exceed {as_ratio(settings.min_effect)}" if large else ""
    return f"{sentence} {a} is the higher in {(sides < 0).sum():,} and {b} in {(sides > 0).sum():,}{beyond}."


def escape_sentence(levels: list[Level]) -> str:
    tested = set().union(*(level.table["gene"][level.table["x_inactivation"] != ""] for level in levels))
    names = escapees(levels)["gene"].value_counts(sort=False).sort_values(ascending=False, kind="stable").index
    place = f" in at least one of {len(levels)} levels" if len(levels) > 1 else where(levels)
    which = f": {listed(names)}" if len(names) else ""
    return f"Escape from X inactivation is shown for {len(names):,} of {counted(len(tested), 'gene')}{place}{which}."
