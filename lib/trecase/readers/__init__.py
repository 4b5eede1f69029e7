"""Settings and files to `Experiment`: the sheet, the counts, the tables about genes, and their checks."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from trecase.errors import InputError
from trecase.experiment import Experiment
from trecase.readers.checks import checked_counts
from trecase.readers.formats import read_counts
from trecase.readers.genes import describe_genes
from trecase.readers.sheet import read_sheet
from trecase.readers.study import StudyInput
from trecase.readers.tabular import read_table
from trecase.settings.file import Source, holds_tables, read_settings

_TABLES = ("counts", "samples", "genes", "bias", "maternal_tissue", "known_imprinted", "transcripts")


def load(source: Source, *, overrides: Mapping[str, Any] | None = None, base: str | Path | None = None) -> Experiment:
    """Read and check a study.

    Args:
        source: a settings file, or a dict of the same keys, in which any table may be a DataFrame.
        overrides: settings that replace the source's, as YAML text.
        base: where relative paths start. By default the file's folder, or the working directory.

    Raises:
        InputError: if the settings or the input cannot be used. It says where, and what to do.
    """
    settings = read_settings(source, overrides=overrides, base=base)
    given = source if isinstance(source, Mapping) else {}
    frames = {key: x for key, x in given.items() if holds_tables(x) and key not in (overrides or {})}
    for key, value in frames.items():
        if key not in _TABLES or (key != "counts" and not hasattr(value, "iloc")):
            raise InputError(f"`{key}` cannot be given like this. One DataFrame can be {', '.join(_TABLES)}.")
    tables = {key: getattr(settings, key) for key in _TABLES if getattr(settings, key) not in (None, "none")} | frames
    if isinstance(names := tables.get("maternal_tissue"), tuple):
        tables["maternal_tissue"] = pd.DataFrame({"gene": names}, dtype=str)
    for key, what in (("counts", "the count table"), ("samples", "the sample sheet")):
        if key not in frames and not tables.get(key):
            raise InputError(f"{'The settings' if given is source else source}: add `{key}`, {what}.")
    sheet = read_sheet(read_table(tables["samples"], "samples"), settings)
    study = StudyInput(sheet, tables, Path(base or "").resolve())
    counting = read_counts(study, tables["counts"])
    total, a, b = checked_counts(study.matrices)
    genes = describe_genes(study)
    files = tuple(dict.fromkeys(filter(None, [settings.samples, *study.files])))
    notes = tuple(dict.fromkeys(study.matrices.notes))
    experiment = Experiment(sheet.settings, genes, sheet.samples, total, a, b, notes, files, counting=counting)
    spelt = {"contrast": tuple(experiment.contrast)} if settings.contrast else {}
    return replace(experiment, settings=sheet.settings.model_copy(update=spelt))
