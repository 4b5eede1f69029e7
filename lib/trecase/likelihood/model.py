"""A model as data: design matrices, the constraints of each test, and the effects to report."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_ZERO = 1e-8


class Observations(NamedTuple):
    """Arrays of problems by rows. A NaN total is missing."""

    total: Floats
    offset_m: Floats
    offset_p: Floats
    covariate: Floats  # scales column `Rows.varying`; no columns if there is none
    paternal: Floats
    reads: Floats
    offset_e: Floats


class Term(NamedTuple):
    """One coefficient, with its column in each design matrix."""

    name: str
    maternal: Floats
    paternal: Floats
    allelic: Floats
    group: str = ""  # the sex or cross to which it applies
    ridge: float = 0.0


@dataclass(frozen=True, eq=False)
class Design:
    """The matrices DM, DP and E of `kernel`, of full rank."""

    maternal: Floats
    paternal: Floats
    allelic: Floats
    ridge: Floats
    weight: Floats  # the maternal copy's share of each total when there are no effects
    controls: int = 0  # the last rows of `allelic` that are DNA

    @property
    def size(self) -> int:
        return len(self.ridge)

    @cached_property
    def linear(self) -> Floats:
        """The slopes of the log totals and the logit shares where all effects are zero."""
        weight = self.weight[:, None]
        return np.vstack([weight * self.maternal + (1 - weight) * self.paternal, self.allelic])

    @cached_property
    def least_squares(self) -> Floats:
        return np.linalg.pinv(self.linear)

    @property
    def residual_df(self) -> int:
        return len(self.linear) - self.size

    def same_as(self, other: "Design") -> bool:
        return all(map(np.array_equal, astuple(self), astuple(other)))

    def on(self, basis: Floats) -> "Design":
        """The design whose coefficients are confined to the span of these columns."""
        return replace(
            self,
            maternal=self.maternal @ basis,
            paternal=self.paternal @ basis,
            allelic=self.allelic @ basis,
            ridge=self.ridge @ basis**2,
        )

    def constrained(self, constraints: Floats) -> "Design":
        """The design under `constraints @ t = 0`."""
        return self.on(null_space(constraints))


@dataclass(frozen=True, eq=False)
class Model:
    """The full design, with those tests and effects that the samples can identify."""

    full: Design
    nulls: Mapping[str, Design]
    effects: Mapping[str, Floats]
    confounded: Sequence[tuple[str, ...]]  # sets of terms that the samples cannot tell apart

    def df(self, test: str) -> int:
        return self.full.size - self.nulls[test].size

    @cached_property
    def without(self) -> dict[str, Design]:
        """The design in which each effect is zero."""
        return {name: self.full.constrained(contrast[None]) for name, contrast in self.effects.items()}


def assemble(
    terms: Sequence[Term],
    tests: Mapping[str, Floats],
    effects: Mapping[str, Floats],
    weight: Floats,
    controls: int = 0,
) -> Model:
    """Drop the terms, and the parts of tests and effects, that the design cannot identify.

    Of two confounded terms the earlier stays. A test keeps only those of its constraints that mean the
    same whichever stayed. An effect is given as rows, and becomes the mean of the identified ones.
    """
    _, *columns, _, ridge = zip(*terms, strict=True)
    maternal, paternal, allelic = map(np.column_stack, columns)
    everything = Design(maternal, paternal, allelic, np.array(ridge), weight, controls)
    kept, unidentified = _echelon(everything.linear)[1], null_space(everything.linear)
    full = everything.on(np.eye(len(terms))[:, kept])
    nulls = {
        name: full.constrained((null_space(unidentified.T @ rows.T).T @ rows)[:, kept]) for name, rows in tests.items()
    }
    identified = {
        name: rows[np.abs(rows @ unidentified).sum(axis=1) < _ZERO][:, kept] for name, rows in effects.items()
    }
    confounded = (
        tuple(dict.fromkeys(terms[k].name for k in np.flatnonzero(column).tolist())) for column in unidentified.T
    )
    return Model(
        full,
        {name: null for name, null in nulls.items() if null.size < full.size},
        {name: rows.mean(axis=0) for name, rows in identified.items() if len(rows)},
        list(dict.fromkeys(names for names in confounded if len(names) > 1)),
    )


def null_space(matrix: Floats) -> Floats:
    """A basis of the solutions of `matrix @ t = 0`. Unlike an orthonormal one, it keeps designs sparse."""
    reduced, pivots = _echelon(matrix)
    basis = np.eye(matrix.shape[1])
    basis[pivots] -= reduced
    return np.delete(basis, pivots, axis=1)


def _echelon(matrix: Floats) -> tuple[Floats, list[int]]:
    """The reduced row echelon form, and the columns that do not depend on earlier ones."""
    rows = np.array(matrix, float)
    pivots: list[int] = []
    for column in range(rows.shape[1]):
        top = len(pivots)
        sizes = np.abs(rows[top:, column])
        if sizes.max(initial=0) > _ZERO:
            best = top + sizes.argmax()
            pivot = rows[best] / rows[best, column]
            rows[best] = rows[top]
            rows -= rows[:, [column]] * pivot
            rows[top] = pivot
            pivots.append(column)
    return np.where(np.abs(rows) > _ZERO, rows, 0.0)[: len(pivots)], pivots
