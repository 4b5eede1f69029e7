"""What one notebook leaves for the next, under a fingerprint of all that it was computed from."""

import hashlib
import json
import os
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from trecase.experiment import Experiment
from trecase.tables.tsv import replacing

FOLDER = ".trecase-handover"
#: Names the file in which `trecase run` keeps the counts that it has parsed, for as long as it runs.
PARSED_VARIABLE = "TRECASE_PARSED"
_WITHOUT_EFFECT = {"threads", "scheduler", "notebooks"}


def fingerprint(experiment: Experiment) -> str:
    """A digest of the data, the settings and the library's code."""
    settings = experiment.settings.model_dump(mode="json", exclude=_WITHOUT_EFFECT)
    digest = hashlib.sha256(json.dumps(settings).encode())
    for table in (experiment.genes, experiment.samples):
        digest.update(table.to_json(double_precision=15).encode())
    for counts in (experiment.total, experiment.a, experiment.b):
        digest.update(np.ascontiguousarray(counts).data)
    for module in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(module.read_bytes())
    return digest.hexdigest()


def leave(folder: Path, name: str, table: pd.DataFrame, key: str) -> None:
    marked = table.copy(deep=False)
    marked.attrs = {"fingerprint": key}
    with replacing(folder / FOLDER / f"{name}.parquet") as file:
        marked.to_parquet(file, index=False)


def take(folder: Path, name: str, key: str) -> pd.DataFrame | None:
    """The table that was left under this fingerprint, if there is one."""
    file = folder / FOLDER / f"{name}.parquet"
    if not file.is_file():
        return None
    table = pd.read_parquet(file)
    return table if table.attrs.pop("fingerprint", None) == key else None


def leave_parsed(file: Path, experiment: Experiment, key: str) -> None:
    """Only the run that writes this pickle reads it, from a private folder that ends with the run."""
    with file.open("wb") as stream:
        pickle.dump((experiment, key), stream, protocol=5)


def read_parsed(file: Path) -> tuple[Experiment, str]:
    with file.open("rb") as stream:
        return pickle.load(stream)


@cache
def take_parsed() -> tuple[Experiment, str] | None:
    """The experiment of the run that started this kernel, and its fingerprint."""
    file = os.environ.get(PARSED_VARIABLE)
    return read_parsed(Path(file)) if file else None
