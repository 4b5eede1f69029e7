"""The few numbers that the front page leads with."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from trecase.experiment import Flags
from trecase.report import error_rate
from trecase.report.handover import Results
from trecase.report.sentences import samples
from trecase.report.sentences.effects import strain_sentence, strain_word
from trecase.report.sentences.imprinting import imprinting_sentence, unconfirmed_sentence
from trecase.report.sentences.reasons import why_no_imprinting
from trecase.tables import effects, patterns
from trecase.tables.levels import Level


class Finding(NamedTuple):
    figure: str
    label: str
    text: str
    style: str = ""


def findings(results: Results, levels: list[Level]) -> list[Finding]:
    used, verdict = results.checked["used"], error_rate.mock_verdict(results.mocks, levels)
    held = {True: "Held", False: "Did not hold", None: "Not checked"}[verdict.held]
    errors = verdict.text
    if verdict.held is not None:  # without replicates, shared noise cannot be told from a sample's own
        errors += f" {error_rate.background_sentence(results.applied)}"
    found = [_imprinting(levels, results.calls.levels)]
    if unconfirmed := _in_any(levels, effects.unconfirmed):
        label = f"unconfirmed maternal {_genes(unconfirmed)}{_anywhere(levels)}"
        found.append(Finding(f"{unconfirmed:,}", label, unconfirmed_sentence(results.applied), "unconfirmed"))
    return [
        *found,
        _strain(levels),
        Finding(
            f"{used.sum()} of {len(used)}", "samples used", samples.verdict(results.checked), _alert(not used.all())
        ),
        Finding(held, "error rate between replicates", errors, _alert(verdict.held is False)),
    ]


def _imprinting(levels: list[Level], compared: pd.DataFrame | None) -> Finding:
    tested = [level for level in levels if level.has("imprinting_fdr")]
    if not tested:
        return Finding("Not tested", "imprinting", why_no_imprinting(levels))
    found = patterns.anywhere(tested, compared)
    strong = _in_any(tested, lambda level: effects.strongly_imprinted(level) & found)
    partial = found.sum() - strong
    label = f"strongly imprinted {_genes(strong)}{_anywhere(tested)}" + f", and {partial:,} partially" * bool(partial)
    return Finding(f"{strong:,}", label, imprinting_sentence(tested, compared))


def _in_any(levels: list[Level], flags: Callable[[Level], Flags]) -> int:
    return int(np.any([flags(level) for level in levels], axis=0).sum())


def _alert(failed: bool) -> str:
    return "alert" if failed else ""


def _strain(levels: list[Level]) -> Finding:
    if not any(level.has("strain_p") for level in levels):
        return Finding("Not tested", "strain effects", strain_sentence(levels))
    found = _in_any(levels, lambda level: effects.significant(level, "strain"))
    label = f"{_genes(found)} with {strain_word(levels)}{_anywhere(levels)}"
    return Finding(f"{found:,}", label, strain_sentence(levels))


def _genes(number: int) -> str:
    return "gene" if number == 1 else "genes"


def _anywhere(levels: list[Level]) -> str:
    return " in some level" if len(levels) > 1 else ""
