"""`trecase count`: the tables of counts, without the analysis."""

from collections.abc import Mapping
from pathlib import Path

from rich.console import Console

import trecase
from trecase.errors import InputError
from trecase.frames import write_tsv
from trecase.tables.counts import count_tables


def write_counts(file: Path, output: Path, overrides: Mapping[str, str], console: Console) -> None:
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file. Give a folder as --output.")
    experiment = trecase.load(file, overrides=overrides)
    tables = {output / f"{name}.tsv": table for name, table in count_tables(experiment).items()}
    for path in tables:
        if path.resolve() in map(Path.resolve, experiment.files):
            raise InputError(f"{path} is an input of this study, and would be overwritten. Give another --output.")
    for path, table in tables.items():
        write_tsv(table, path)
    console.print(*experiment.notes, f"Counts: {output / 'counts.tsv'}", sep="\n")
