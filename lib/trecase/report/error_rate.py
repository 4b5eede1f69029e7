"""The verdict on the error rate, from the mock crosses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from trecase.columns import MAIN_EFFECTS
from trecase.records import Applied
from trecase.report.sentences.corrections import NOTABLE_INFLATION
from trecase.tables.calibration import ALPHA, mock_splits
from trecase.tables.effects import imprinted, significant
from trecase.tables.levels import Level
from trecase.text import counted_span, listed

#: Mock crosses may have this many times the nominal share of small p-values, and of false calls.
ALLOWANCE = 1.5
_FEW_GENES = 200  # with fewer, chance alone can add 3 points to the share of small p-values
_STANDS_OUT = 1.5  # times the false calls of the cross's other splits, or the variance of its typical sample


class Verdict(NamedTuple):
    """`held` is None where nothing could be checked."""

    held: bool | None
    text: str
    rate: float = np.nan  # of p-values below `ALPHA`


def mock_verdict(mocks: list[Level], fits: list[Level]) -> Verdict:
    """Whether the mock crosses kept to the error rate, in every level that has some."""
    if not mocks:
        return Verdict(None, f"The error rate could not be checked: {_why_no_mocks(fits)}.")
    # Where imprinting is not tested, the real calls that rest on these allele counts are the strain effects.
    calls = {x.name: (imprinted(x) if x.has("imprinting_fdr") else significant(x, "strain")).sum() for x in fits}
    each = {level: mock_splits(level) for level in mocks}
    failed = [x for x in mocks if not _held(each[x], calls[x.name], x.whole.settings.fdr)]
    splits = pd.concat(each.values())
    rate, false = np.average(splits["p < 0.05"], weights=splits["genes"]), splits["false calls"]
    crosses = f"{len(splits)} mock crosses" if len(splits) > 1 else "1 mock cross"
    outcome = f"{'each' if len(splits) > 1 else 'it'} had {counted_span(false, 'false call')}"
    evidence = (
        f"In {crosses}, where no imprinting can exist, {rate:.1%} of p-values fell below 0.05 (5% expected), "
        f"and {outcome if false.any() else 'no gene was called'}."
    )
    if failed:
        where = f" in {listed((x.name for x in failed), 4)}" if failed[0].name else ""
        causes = " ".join(level.prefix + _cause(level) for level in failed[:2])
        return Verdict(False, f"The error rate did not hold{where}. {evidence} {causes}", rate)
    where = f" in the {len(mocks)} of {len(fits)} levels that have any" if len(mocks) < len(fits) else ""
    where += ", as far as so few genes can show" if splits["genes"].mean() < _FEW_GENES else ""
    blind = "They cannot see noise that a whole cross shares (one litter or batch), maternal tissue or mapping bias."
    return Verdict(True, f"The error rate held between replicates{where}. {evidence} {blind}", rate)


def _cause(level: Level) -> str:
    """What sets the halves of the worst mock cross apart, and what to do."""
    splits = mock_splits(level).sort_values(["false calls", "p < 0.05"], ascending=False)
    worst, *others = splits[splits["cross"] == splits["cross"].iloc[0]].to_dict("records")
    if pd.notna(name := worst["follows"]):
        return f"The allele counts differ by `{name}`: analyse its values apart, with `split_by: {name}`."
    in_cross = level.study.layout.alleles & (level.experiment.cross == worst["cross"])
    noise = pd.Series(level.study.allelic_noise.ratio, level.experiment.samples["sample"])[in_cross]
    group, typical = worst["relabelled"], np.median([x["false calls"] for x in others] or [0])
    if len(noise) == 2:
        return f"{listed(noise.index)} differ in many genes, as imprinting would: add replicates, and use strong calls."
    if len(noise) > 3 and noise.max() >= _STANDS_OUT:
        group = noise.idxmax()
    elif worst["false calls"] <= _STANDS_OUT * typical:
        return "No one sample is at fault: use only strong calls, and raise `min_allelic` if the libraries are shallow."
    if group in noise.index:
        return f"{group} differs from its replicates in many genes: rerun without it, and keep the calls that remain."
    return (
        f"{group} differ together from the rest of {worst['cross']}: find what they share (a litter, a batch, tissue), "
        "and analyse the groups apart with `split_by`."
    )


def background_sentence(applied: Mapping[str, Applied]) -> str:
    """What the genome showed of the errors that mock crosses cannot see."""
    backgrounds = [x.fit.allelic for x in applied.values() if x.fit and x.fit.allelic]
    inflations = [background.inflation for background in backgrounds]
    if not inflations:
        return "Shared noise could not be measured."
    noise = "little shared noise"
    if max(inflations) >= NOTABLE_INFLATION:
        size = f"{'up to ' * (len(inflations) > 1)}{max(inflations):.1f} times the variance"
        noise = f"shared noise ({size}), which the imprinting calls allow for,"
    excess = "perhaps a slight" if any(background.trace_odds for background in backgrounds) else "no"
    if any(x.calls and x.calls.maternal_rna for x in applied.values()):
        excess = "an"
    return f"The genome's allele counts show {noise} and {excess} excess of maternal RNA."


def inflation_sentence(levels: list[Level]) -> str:
    how = levels[0].whole.settings.calibration
    if how == "none":
        return "With `calibration: none` the statistics are not calibrated, so with few samples they call too much."
    lambdas = {test: pd.concat(level.column(f"{test}_lambda") for level in levels).median() for test in MAIN_EFFECTS}
    medians = pd.Series(lambdas).dropna()
    if medians.empty:
        return "Neither `strain` nor `parent` was tested."
    factors = listed(f"{median:.2f} for `{test}`" for test, median in medians.items())
    return f"With `calibration: {how}`, the typical gene's statistic is divided by {factors}."


def _why_no_mocks(levels: list[Level]) -> str:
    crosses = (pd.Series(level.experiment.cross[level.study.layout.alleles]) for level in levels)
    if any(samples.duplicated().any() for samples in crosses):
        return "no autosomal gene could be tested in a mock cross"
    return "no cross has two samples with allele counts"


def _held(splits: pd.DataFrame, real_calls: int, fdr: float) -> bool:
    chance = 2 * np.sqrt(ALPHA * (1 - ALPHA) / splits["genes"].mean())
    few_small = np.average(splits["p < 0.05"], weights=splits["genes"]) <= ALLOWANCE * ALPHA + chance
    return bool(few_small and splits["false calls"].mean() <= max(1, ALLOWANCE * fdr * real_calls))
