"""Why a test was not made, and which levels a count is of."""

import pandas as pd

from trecase.experiment import Experiment
from trecase.tables.levels import Level


def where(levels: list[Level]) -> str:
    """The words that say which levels a count is of. These may be only some of the study's."""
    if len(levels) == 1:
        return f" in {levels[0].name}" if levels[0].name else ""
    whole = levels[0].whole
    total = len(set(whole.level[whole.rna]))
    return f" in each of {total} levels" if len(levels) == total else f" in each of {len(levels)} of the {total} levels"


def left_out(levels: list[Level], *tests: str) -> str:
    """The first of these tests that the setting `tests` leaves out, as a reason; or nothing."""
    wanted = levels[0].whole.settings.tests
    return next((f"`tests` leaves out `{test}`" for test in tests if wanted and test not in wanted), "")


def nothing_tested(levels: list[Level]) -> str:
    """If no gene was tested, that as a reason; or nothing."""
    statuses = pd.concat([level.table["status"] for level in levels])
    return (
        ""
        if (statuses == "ok").any()
        else f"no gene could be fitted, and the commonest `status` is `{statuses.mode()[0]}`"
    )


def why_no_skew(experiment: Experiment) -> str:
    if not (experiment.kind == "x").any():
        return "X inactivation does not apply: no gene is known to be on chrX."
    if not (experiment.f1 & experiment.rna & ~experiment.male).any():
        return "X inactivation does not apply: there is no F1 female."
    return "X inactivation cannot be measured: no usable F1 female has allele counts for enough chrX genes."


def why_no_regulation(levels: list[Level]) -> str:
    needs = "that takes allele counts of F1s and totals of both inbreds"
    reason = left_out(levels, "consistency", "strain_total", "strain_allelic") or nothing_tested(levels) or needs
    return f"Cis and trans were not told apart: {reason}."


def why_no_imprinting(levels: list[Level]) -> str:
    directions = max(level.directions for level in levels)
    if not directions:
        return "Imprinting cannot be tested: there are no allele-specific reads of an F1."
    if directions == 1:
        return (
            "Imprinting cannot be tested: with one cross direction, a parent's effect cannot be told from its strain's."
        )
    if reason := left_out(levels, "parent") or nothing_tested(levels):
        return f"Imprinting was not tested: {reason}."
    return "Imprinting cannot be tested: no gene has enough allele-specific reads in both cross directions."
