"""Tab-separated tables, written so that a reader never sees half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Numbers keep every digit, a missing value is empty, and booleans are `true` and `false`."""
    columns = pa.Table.from_pandas(table, preserve_index=False)
    header = table.head(0).to_csv(sep="\t", index=False, lineterminator="\n").encode()

    def write(file: Path, quoting: str) -> None:
        with file.open("wb") as stream:
            stream.write(header)
            options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style=quoting)
            csv.write_csv(columns, stream, options)

    with replacing(path) as file:
        try:
            write(file, "none")
        except pa.ArrowInvalid:  # some text holds a quote or a tab; Arrow quotes all text or none
            write(file, "needed")
