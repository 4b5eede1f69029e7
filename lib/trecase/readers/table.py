"""A table of text cells that knows the line each came from. Every reader works on one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trecase.errors import InputError
from trecase.experiment import Flags, Floats
from trecase.readers.names import MISSING, name_key
from trecase.text import listed

Rows = NDArray[np.integer]
Texts = NDArray[np.object_]

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_GROUPED = r"^[1-9]\d{0,2}(MARK\d{3})+([.,]\d+)?$"
_SPACES = r"[' \x{202f}’]"
_DOTTED = r"^[1-9]\d{0,2}\.\d{3}$"


class Column(NamedTuple):
    """Each distinct text once, and which of them is in each row. Work on text is done once per text."""

    codes: Rows
    values: pa.Array

    @classmethod
    def of(cls, chunks: Iterable[pa.DictionaryArray]) -> "Column":
        chunks = list(chunks)
        texts = pa.concat_arrays([chunk.dictionary.cast(pa.string()) for chunk in chunks])
        if pc.all(pc.string_is_ascii(texts)).as_py() is False:  # texts that look the same are the same
            texts = pa.array([normalize("NFC", text).replace("\xa0", " ") for text in texts.to_pylist()])
        merged = pc.utf8_trim(texts, " \t\n\u200b\ufeff").dictionary_encode()
        recode, starts = merged.indices.to_numpy(), np.cumsum([0] + [len(c.dictionary) for c in chunks])
        codes = [recode[start:][c.indices.to_numpy()] for start, c in zip(starts, chunks, strict=False)]
        return cls(np.concatenate(codes), merged.dictionary)

    @property
    def texts(self) -> Texts:
        return np.asarray(self.values)

    def matching(self, pattern: str) -> Flags:
        return np.asarray(pc.match_substring_regex(self.values, pattern))[self.codes]

    def among(self, texts: Iterable[str]) -> Flags:
        return np.asarray(pc.is_in(self.values, pa.array(list(texts), pa.string())))[self.codes]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are addressed by position. `header` is empty text for a column without a name.

    Attributes:
        name: the file, for messages.
        lines: each row's line in the file.
        preamble: the text above the header.
        short: the first line that had too few cells, or 0.
    """

    name: str
    header: list[str]
    columns: list[Column]
    lines: Rows
    preamble: str = ""
    separator: str = "\t"
    short: int = 0

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.header):
            positions.setdefault(name_key(name), []).append(position)
        return positions

    def has(self, *names: str) -> bool:
        return all(name_key(name) in self._positions for name in names)

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that occurs, in any letter case."""
        for name in names:
            found = self._positions.get(name_key(name), [])
            found = [position for position in found if self.header[position] == name] or found
            if len(found) > 1:
                raise InputError(f"{self.name}: {len(found)} columns are named `{name}`. Keep one of them.")
            if found:
                return found[0]
        return None

    def need(self, *names: str) -> int:
        found = self.find(*names)
        if found is None:
            seen = f"Its columns are {listed(self.header, 12)}" if any(self.header) else "It has no header"
            raise InputError(f"{self.name}: no column is named `{names[0]}`. {seen}.")
        return found

    def take(self, rows: Any) -> "Table":
        columns = [Column(column.codes[rows], column.values) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def without(self, unwanted: Flags) -> "Table":
        return self.take(~unwanted) if unwanted.any() else self

    def only_filled(self, column: int) -> Flags:
        """The rows that are empty in every other column."""
        others = (cells.among([""]) for i, cells in enumerate(self.columns) if i != column)
        return reduce(np.logical_and, others, np.ones(len(self), bool))

    def text(self, column: int) -> Texts:
        return self.columns[column].texts[self.columns[column].codes]

    def labels(self, *names: str) -> Texts:
        """An optional column of text. R's NA is empty text, and so is all of an absent column."""
        column = self.find(*names)
        if column is None:
            return np.full(len(self), "", dtype=object)
        return np.where(self.columns[column].among(["NA", "#N/A", "."]), "", self.text(column))

    def cell(self, column: int, row: int) -> str:
        codes, values = self.columns[column]
        return values[int(codes[row])].as_py()

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def refuse(self, bad: Flags, column: int, remedy: str) -> None:
        """Stop at the first bad row, if there is one."""
        if bad.any():
            row = int(bad.argmax())
            name, cell = self.header[column] or f"column {column + 1}", self.cell(column, row)
            raise InputError(f"{self.place(row)}: `{name}` is {f'`{cell:.60}`' if cell else 'empty'}; {remedy}.")

    def parse(self, column: int, *, whole: bool = False) -> Floats:
        """Numbers, with NaN for a missing one and minus infinity for other text.

        The whole column decides whether its commas mark decimals or thousands. Where it cannot, as with
        1,234 among numbers that need not be `whole`, that cell is not a number.
        """
        codes, values = self.columns[column]
        if not pc.all(pc.ascii_is_decimal(values)).as_py():
            return _parse(values, whole, self.separator)[codes]
        return values.cast(pa.float64()).to_numpy()[codes]

    def is_numeric(self, column: int) -> bool:
        """Whether most of the filled cells are numbers."""
        numbers = self.parse(column)
        return bool(np.isfinite(numbers).sum() > np.isinf(numbers).sum())

    def numbers(self, column: int, low: float = 0, high: float = np.inf, *, whole: bool = False) -> Floats:
        """Numbers that must lie within bounds, with NaN for a missing one."""
        numbers = self.parse(column, whole=whole)
        bounds = f"from {low:g} to {high:g}" if np.isfinite(high) else f"of at least {low:g}"
        bad = (numbers < low) | (numbers > high) | np.isinf(numbers)
        self.refuse(bad, column, f"give a plain number {bounds}")
        return numbers


def _parse(values: pa.Array, whole: bool, separator: str) -> Floats:
    def having(pattern: str) -> Flags:
        return np.asarray(pc.match_substring_regex(values, pattern))

    def without(rows: Flags, marks: str) -> pa.Array:
        return pc.if_else(rows, pc.replace_substring_regex(values, marks, ""), values) if rows.any() else values

    missing = np.asarray(pc.is_in(pc.utf8_lower(values), pa.array(MISSING)))
    values = without(having(_GROUPED.replace("MARK", _SPACES)), _SPACES)
    commas, points, grouped = having(","), having(r"\d\.\d"), having(_GROUPED.replace("MARK", ","))
    unclear = np.zeros(len(values), bool)
    if whole and (having(_DOTTED) == points).all() and (having(r"^\d+$") | (points & ~having(r"\.000$"))).any():
        unclear = points  # beside 12 or 1.250, the text 1.000 is a thousand as likely as one
    if separator != ";" and (grouped == commas).all():
        unclear = unclear if whole or points.any() else having(r"^\d+,\d+$")
        values = without(commas, ",")
    percent = having("%$") & (not whole)
    values = pc.replace_substring(without(percent, " ?%$"), ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(values, _NUMBER), values, "-inf").cast(pa.float64())
    return np.select([missing, unclear], [np.nan, -np.inf], numbers.to_numpy() / np.where(percent, 100, 1))
