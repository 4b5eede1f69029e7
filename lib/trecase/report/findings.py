"""The few numbers that the front page leads with."""

from typing import NamedTuple

import pandas as pd

from trecase.report import error_rate
from trecase.report.handover import Results
from trecase.report.sentences import effects, imprinting, samples
from trecase.report.sentences.reasons import why_no_imprinting
from trecase.tables.effects import UNCONFIRMED, strain_word


class Finding(NamedTuple):
    figure: str
    label: str
    text: str
    style: str = ""
    selection: str = ""  # the one that `figure` counts


def findings(results: Results) -> list[Finding]:
    levels, selected = results.fitted_levels, results.selected

    def counting(key: str, label: str, text: str, style: str = "") -> Finding:
        genes = selected[key].genes
        label = label.format(genes="gene" if genes == 1 else "genes", where=" in some level" * (len(levels) > 1))
        return Finding(f"{genes:,}", label, text, style, key if genes else "")

    if "strong" in selected:
        partial = selected["partial"].genes
        label = "strongly imprinted {genes}{where}" + f", and {partial:,} partially" * bool(partial)
        found = [counting("strong", label, imprinting.imprinting_sentence(levels, results.calls.levels))]
    else:
        found = [Finding("Not tested", "imprinting", why_no_imprinting(levels))]
    if UNCONFIRMED in selected and selected[UNCONFIRMED].genes:
        text = imprinting.unconfirmed_sentence(results.applied)
        found.append(counting(UNCONFIRMED, "unconfirmed maternal {genes}{where}", text, "unconfirmed"))
    if "strain" in selected:
        found.append(
            counting("strain", f"{{genes}} with {strain_word(levels)}{{where}}", effects.strain_sentence(levels))
        )
    else:
        found.append(Finding("Not tested", "strain effects", effects.strain_sentence(levels)))
    if any(x.calls and x.calls.regulation for x in results.applied.values()) and "cis" in selected:
        label = f"{{genes}} with only a cis effect{{where}}, and {selected['trans'].genes:,} with only trans"
        found.append(counting("cis", label, effects.regulation_sentence(levels)))
    if "escapes" in selected:
        found.append(
            counting("escapes", "{genes} with escape from X inactivation{where}", effects.escape_sentence(levels))
        )
    return [*found, _samples(results.checked), _error_rate(results)]


def _samples(checked: pd.DataFrame) -> Finding:
    used = checked["used"]
    return Finding(f"{used.sum()} of {len(used)}", "samples used", samples.verdict(checked), "alert" * (not used.all()))


def _error_rate(results: Results) -> Finding:
    held, text = results.mock_verdict[:2]
    if held is not None:  # without replicates, shared noise cannot be told from a sample's own
        text += f" {error_rate.background_sentence(results.applied)}"
    figure = {True: "Held", False: "Did not hold", None: "Not checked"}[held]
    return Finding(figure, "error rate between replicates", text, "alert" * (held is False))
