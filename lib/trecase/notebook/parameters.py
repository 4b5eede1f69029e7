"""A notebook's parameters, which are the settings and two more, and the study that their values describe."""

import json
from collections.abc import Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

import psutil

from trecase import bundled
from trecase.errors import InputError
from trecase.settings import Settings
from trecase.settings.file import Source, holds_tables

_OPENING = """\
# Leave everything as it is to analyse the example. None means: as in the settings file, or else the default.
settings_file = None  # A settings file. The keys below replace its values.
output = None  # The folder for tables and figures. By default reports/NAME.notebooks.
"""
_FILE_OPTIONS = ("-f", "--parameters_file")


class Request(NamedTuple):
    """The arguments of `trecase.load`."""

    source: Source
    overrides: dict[str, str]

    @property
    def name(self) -> str:
        return "study" if isinstance(self.source, Mapping) else Path(self.source).stem


def parameters_cell() -> str:
    """The source of the pipeline notebooks' `parameters` cell."""
    lines = (
        shorten(f"{key} = None # {field.description}", 105, placeholder=" ...").replace(" #", "  #", 1)
        for key, field in Settings.model_fields.items()
    )
    return _OPENING + "\n".join(lines)


def requested(namespace: Mapping[str, Any]) -> Request:
    """The study that a notebook's variables ask for. The example stands in if they name no data."""
    given = {key: namespace[key] for key in Settings.model_fields if namespace.get(key) is not None}
    for key, value in given.items():
        if holds_tables(value):
            raise InputError(f"`{key}` is a parameter, and now holds a table. Run the parameters cell again.")
    file = namespace.get("settings_file")
    if file is None and (found := _papermill_file()):
        # The file is read again, because papermill's reading turns strain 129_1 into the number 1291.
        file, injected = found
        given = {key: value for key, value in given.items() if injected.get(key) != value}
    if file is None and {"counts", "samples"} & set(given):
        return Request(given, {})
    overrides = {key: json.dumps(value, default=str, ensure_ascii=False) for key, value in given.items()}
    return Request(file or _example(), overrides)


def project_folder() -> Path:
    """The working directory, or the folder above it if that is a working copy's `notebooks/`."""
    return Path.cwd().parent if Path.cwd().name == "notebooks" else Path.cwd()


def _example() -> Path:
    """The working copy's own example, if the notebook is in one."""
    own = project_folder() / "params" / bundled.EXAMPLE.name
    return own if own.is_file() else bundled.EXAMPLE


def _papermill_file() -> tuple[Path, dict[str, Any]] | None:
    """The settings file after `papermill -f`, and its values. Papermill does not tell the kernel its path."""
    try:
        parent = psutil.Process().parent()
        words = parent.cmdline() if parent else []
        if not parent or not any("papermill" in Path(word).name for word in words[:3]):
            return None
        moved = any(word.startswith("--cwd") for word in words)
        start = Path(parent.environ().get("PWD", "") if moved else parent.cwd())
    except psutil.Error:
        return None
    from papermill.iorw import read_yaml_file

    paths = [start / name for name in _file_arguments(words)]
    files = [(path, read_yaml_file(str(path)) or {}) for path in paths if path.is_file()]
    return next(((path, values) for path, values in reversed(files) if _names_counts(values)), None)


def _names_counts(values: dict[Any, Any]) -> bool:
    return any(str(key).lower() == "counts" for key in values)


def _file_arguments(words: list[str]) -> list[str]:
    names = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word in _FILE_OPTIONS:
            names.append(following)
        elif word.startswith(_FILE_OPTIONS):
            names.append(word.removeprefix("-f").removeprefix("--parameters_file="))
    return names
