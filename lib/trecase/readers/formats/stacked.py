"""Tables that stack the rows of several samples."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from trecase.readers.names import ALIGNMENTS
from trecase.readers.source import Source
from trecase.readers.table import Rows


def row_samples(source: Source, parts: list[str], *, paths: bool = False) -> Rows:
    """Each row's sample. Rows of samples that the sheet lacks are dropped from the table.

    `parts` spell a sample's name, as literal text and column names by turns. The names may be `paths`.
    """
    table = source.table
    columns = [table.need(name) for name in parts[1::2]]
    codes = table.columns[columns[0]].codes
    for column in columns[1:]:
        codes = pd.factorize(codes.astype(np.int64) * len(table) + table.columns[column].codes)[0]
    for column in columns:
        table.refuse(table.columns[column].among([""]), column, "every row needs the name of its sample")
    samples = np.full(codes.max(initial=0) + 1, -1, np.int32)
    for row, code in pd.Series(codes).drop_duplicates().items():
        cells = [*(table.cell(column, row) for column in columns), ""]
        name = "".join(text + cell for text, cell in zip(parts[::2], cells, strict=True))
        sample = source.roster.named(name)
        if sample is None and (paths or name.endswith(ALIGNMENTS)):
            sample = source.roster.in_path(name)[0]
        if sample is None:
            source.study.strays.append(name)
        else:
            samples[code] = sample
            source.study.listed.add(sample)
    samples = samples[codes]
    source.table = table.without(samples < 0)
    return samples[samples >= 0]


def stacked_samples(source: Source, column: int | None) -> Rows:
    """Each row's sample, in the output of a tool that may put several samples into one file."""
    table = source.table
    if column is not None:
        names = pd.unique(table.text(column))
        if source.owner is None or len(names) > 1 or source.roster.named(names[0]) is not None:
            return row_samples(source, ["", table.header[column], ""], paths=True)
        source.refuse_other_sample(names[0])
    return np.full(len(table), source.need_owner())


def by_sample(samples: Rows) -> Iterator[tuple[int, Rows]]:
    """Each sample with its rows of the table."""
    order = np.argsort(samples.astype(np.int16), kind="stable")
    sizes = np.bincount(samples)
    for sample, rows in enumerate(np.split(order, np.cumsum(sizes)[:-1])):
        if rows.size:
            yield sample, rows
