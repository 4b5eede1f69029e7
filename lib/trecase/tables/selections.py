"""The sets of genes that a report names. Its headlines, filters, sheets and tracks all take them from here."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trecase.columns import MAIN_EFFECTS
from trecase.experiment import Flags
from trecase.tables import effects, patterns
from trecase.tables.levels import Level


class Selection(NamedTuple):
    label: str
    flags: Flags  # levels by genes

    @property
    def genes(self) -> int:
        """How many are selected in some level."""
        return int(self.flags.any(axis=0).sum())


def selections(levels: list[Level], compared: pd.DataFrame | None) -> dict[str, Selection]:
    """Those that the study can have, by the name in a page's address. `compared` is from `trecase.compare`."""
    found, whole = {}, levels[0].whole

    def add(key: str, label: str, choose: Callable[[Level], Any]) -> None:
        found[key] = Selection(label, np.array([choose(level) for level in levels], bool))

    def add_calls(column: str, label: str, calls: tuple[str, ...]) -> None:
        for call in calls if tested(column) else ():
            add(call, f"{label}: {call.replace('_', ', ')}", partial(_is, column, call))

    def tested(column: str) -> bool:
        return any(level.has(column) for level in levels)

    if tested("imprinting_fdr"):
        imprinted, strong = patterns.counted_calls(levels, compared)
        found["imprinted"] = Selection("Imprinted", imprinted)
        found["strong"] = Selection("Strongly imprinted", strong)
        found["partial"] = Selection("Partially imprinted", imprinted & ~strong.any(axis=0))
        for pattern, words in patterns.IMPRINTED.items() if compared is not None else ():
            found[pattern] = Selection(f"Over the levels: {words}", imprinted & _of(compared, "pattern", pattern))
    add_calls("imprinting", "Imprinting", (*effects.PARENTS, effects.UNCONFIRMED, "biallelic"))
    if (known := whole.genes["known"] != "").any():
        add("known", "Known imprinted genes", lambda _: known)
    if tested("strain_p"):
        word, one_pair = effects.strain_word(levels), len({level.strains for level in levels}) == 1
        add("strain", f"With {word}", partial(effects.significant, test="strain"))
        sides = np.array([effects.higher_strain(level) for level in levels])
        for side, strain in enumerate(levels[0].strains if one_pair else ()):
            found[f"higher_{'ab'[side]}"] = Selection(f"With {word}: {strain} higher", sides == 2 * side - 1)
        if tested("strain_total_log2fc"):
            add("by_totals", f"With {word}: by the {effects.totals_word(levels)}", effects.by_totals)
            found["by_alleles"] = Selection(f"With {word}: by the alleles", (sides != 0) & ~found["by_totals"].flags)
        add("large", f"With {word}: shown to be large", effects.large_strain_effect)
    tests = {f"{x}_between": f"Differs between levels: {x} effect" for x in MAIN_EFFECTS}
    tests |= {"dominance": "With dominance"} | {f"sex_{x}": f"Differs between sexes: {x} effect" for x in MAIN_EFFECTS}
    for test in filter(lambda test: tested(f"{test}_fdr"), tests):
        add(test, tests[test], partial(effects.significant, test=test))
    add_calls("regulation", "Regulation", effects.REGULATION)
    add_calls("x_inactivation", "X inactivation", ("escapes", "inactivated"))
    add("tested", "Tested", lambda level: _is("status", "ok", level) | ~_is("x_inactivation", "", level))
    return found


def _is(column: str, value: str, level: Level) -> Flags:
    return _of(level.table, column, value)


def _of(table: Any, column: str, value: str) -> Flags:
    return (table[column] == value).to_numpy(bool)
