"""The imprinted genes, in one level and over all."""

from collections.abc import Mapping

import pandas as pd

from trecase.records import UNCONFIRMED_NOTES, Applied
from trecase.report.sentences.reasons import where
from trecase.tables.effects import PARENTS, unconfirmed
from trecase.tables.imprinting import calls
from trecase.tables.levels import Level
from trecase.tables.patterns import counted_calls
from trecase.text import as_ratio, counted, counted_span, listed

_OWN_AND_SHARED = ("imprinting", "imprinting_shared")


def imprinting_sentence(levels: list[Level], compared: pd.DataFrame | None = None) -> str:
    """The strong calls first, and unconfirmed maternal genes apart. `compared` is the result of `trecase.compare`."""
    levels = [level for level in levels if level.has("imprinting_fdr")]
    settings, (called, strong) = levels[0].whole.settings, counted_calls(levels, compared)
    ratio = as_ratio(settings.min_effect) + " per copy" * (settings.maternal_copies > 1)
    opening = f"At a false discovery rate of {settings.fdr:g}, strong imprinting (shown to exceed {ratio}) is found in"
    apart = [unconfirmed(level).sum() for level in levels]
    closing = f" Not counted: {counted_span(apart, 'unconfirmed maternal gene')}." if any(apart) else ""
    if len(levels) > 1:
        together = "" if compared is None else f" {pattern_sentence(compared)}"
        closing = closing and f"{closing[:-1]} per level."
        return f"{opening} {counted_span((x.sum() for x in strong), 'gene')}{where(levels)}.{together}{closing}"
    call, partial = levels[0].table["imprinting"], called[0] & ~strong[0]
    tested = counted(levels[0].table["imprinting_fdr"].count(), "tested gene")
    sentence = f"{opening} {strong[0].sum():,} of {tested}{where(levels)}{_by_parent(call[strong[0]])}."
    if partial.any():
        sentence += f" Partial imprinting is found in {counted(partial.sum(), 'gene')}{_by_parent(call[partial])}."
    if biallelic := (call == "biallelic").sum():
        sentence += f" Biallelic expression is shown for {counted(biallelic, 'gene')}."
    return sentence + closing


def pattern_sentence(compared: pd.DataFrame) -> str:
    """The imprinted genes by pattern. `compared` is the result of `trecase.compare`."""
    words = {
        "everywhere": "in every level that could be tested",
        "some_levels": "in some levels only",
        "switches": "with a switch of parent",
        "somewhere": "whose extent is not known",
    }
    counts = compared["pattern"].value_counts()
    parts = listed(f"{counts[pattern]:,} {text}" for pattern, text in words.items() if pattern in counts)
    genes = counted(compared["imprinted_anywhere"].sum(), "gene")
    return f"Over all levels, strong or partial imprinting is found in {genes}{': ' * bool(parts)}{parts}."


def sharing_sentence(levels: list[Level], compared: pd.DataFrame) -> str:
    alone, shared = (sum(x.table[name].isin(PARENTS).sum() for x in levels) for name in _OWN_AND_SHARED)
    sentence = f"Alone, the levels make {counted(alone, 'call')}; with each other's evidence, {shared:,}."
    maternal = compared["levels_maternal_unconfirmed"]
    if everywhere := ((maternal == compared["levels_tested"]) & (maternal > 1)).sum():
        sentence += f" Maternal in every level that could be tested, but unconfirmed: {counted(everywhere, 'gene')}."
    return sentence


def _by_parent(calls: pd.Series) -> str:
    return f": {listed(f'{(calls == parent).sum():,} {parent}' for parent in PARENTS)}" if len(calls) else ""


def unconfirmed_sentence(applied: Mapping[str, Applied]) -> str:
    """Why some maternal genes are unconfirmed, and what would settle each reason; or nothing."""
    records = [x.calls.unconfirmed for x in applied.values() if x.calls and x.calls.unconfirmed]
    reasons = [
        f"{note[0].upper()}{note[1:]} ({'up to ' * (len(applied) > 1)}{counted(genes, 'gene')})."
        for reason, note in UNCONFIRMED_NOTES.items()
        if (genes := max((record.get(reason, 0) for record in records), default=0))
    ]
    return " ".join(["An unconfirmed gene is maternal in the counts, but need not be imprinted.", *reasons]) * bool(
        reasons
    )


def known_sentence(level: Level) -> str:
    found = calls(level)
    known, directed = found[found["known as"] != ""], found[found["known as"].isin(PARENTS)]
    tested = (level.whole.genes["known"] != "") & level.table["imprinting_fdr"].notna()
    sentence = (
        f"{level.prefix}{len(known):,} of the {counted(tested.sum(), 'known imprinted gene')} "
        "that could be tested are called."
    )
    if apart := (tested & unconfirmed(level)).sum():
        sentence += f" Another {apart:,} are maternal, but unconfirmed."
    opposed = directed["gene"][directed["expressed"] != directed["known as"]]
    if len(directed):
        sentence += f" The direction agrees with the list for {len(directed) - len(opposed):,} of {len(directed):,}"
        sentence += f", and differs for {listed(opposed)}." if len(opposed) else "."
    return sentence
