"""Per-gene results while they are being put together."""

from collections import UserDict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from trecase.columns import EFFECTS, STAND_INS, TEST_PARTS, TESTS
from trecase.experiment import Floats

#: A test or effect, and a part of its result: `("parent", "p")`. Effects are natural logs.
Key = tuple[str, str]
Columns = dict[Key, Floats]  # one value for each of some genes

_NAMES = {*TESTS, *EFFECTS, *STAND_INS, "model", "imprinting", "escape", "imbalance_ab", "imbalance_ba"}
_PARTS = {
    *TEST_PARTS,
    *("estimate", "se", "t_df", "low", "high", "min_effect_p", "balance_p"),
    *("plain_p", "artefact_p"),  # of `parent`: against no effect, and against the range that artefacts could cause
    *("loglik", "dispersion", "phi", "rho"),  # of `model`
}


def stacked(pieces: Sequence[Columns]) -> Columns:
    return {key: np.concatenate([piece[key] for piece in pieces]) for key in pieces[0]}


class GeneResults(UserDict[Key, Floats]):
    """A value for every gene of a study. A result that the design does not give is NaN; an unknown one is an error."""

    def __init__(self, genes: int) -> None:
        super().__init__()
        self.genes = genes

    def __missing__(self, key: Key) -> Floats:
        if key[0] not in _NAMES or key[1] not in _PARTS:
            raise KeyError(key)
        return np.full(self.genes, np.nan)

    def fill(self, genes: np.ndarray, columns: Mapping[Key, Any]) -> None:
        for key, values in columns.items():
            self.data.setdefault(key, self[key])[genes] = values

    def absorb(self, other: Mapping[Key, Floats]) -> None:
        """Take over the other's values, where it has any."""
        for key, values in other.items():
            self[key] = np.where(np.isnan(values), self[key], values) if key in self else values

    def blank(self, genes: np.ndarray, names: Collection[str] = _NAMES) -> None:
        """Forget these genes' results of these tests and effects."""
        for key in self if genes.any() else ():
            if key[0] in names:
                self[key] = np.where(genes, np.nan, self[key])


class PackedResults(GeneResults):
    """Finished results, to be read only. They take no memory for the genes without any, which in a level are most."""

    def __init__(self, results: GeneResults) -> None:
        super().__init__(results.genes)
        self.rows = np.flatnonzero(~np.all([np.isnan(values) for values in results.values()], axis=0))
        self.data = {key: values[self.rows] for key, values in results.items()}

    def __getitem__(self, key: Key) -> Floats:
        values = self.__missing__(key)
        if key in self:
            values[self.rows] = self.data[key]
        return values
