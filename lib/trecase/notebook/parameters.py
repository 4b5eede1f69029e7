"""From a notebook's variables to the study that they ask for."""

import ast
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from trecase import bundled
from trecase.errors import InputError
from trecase.settings import Settings
from trecase.settings.file import MAX_SETTINGS_BYTES, Source, holds_tables
from trecase.text import suggestion

_EXAMPLE = "params/example.yaml"
_INJECTED = "# Parameters\n"  # how the cell starts that papermill adds after the `parameters` cell
_NEARBY = ("*", "*/*", "*/*/*", "../*")


class Request(NamedTuple):
    """The arguments of `trecase.load`."""

    source: Source
    overrides: dict[str, str]
    base: Path | None = None

    @property
    def name(self) -> str:
        return "study" if isinstance(self.source, Mapping) else Path(self.source).stem


def requested(namespace: Mapping[str, Any]) -> Request:
    """The study that a notebook's variables ask for. The example stands in if they name no data."""
    left_over, explicit, injected = _history(namespace.get("In") or [""])
    given = {key: namespace[key] for key in Settings.model_fields if key in namespace and key not in left_over}
    given |= {name.lower(): namespace[name] for name in injected - set(given) if name.lower() in Settings.model_fields}
    for key, value in given.items():
        if holds_tables(value):
            raise InputError(f"`{key}` is a parameter, and now holds a table. Run the parameters cell again.")
    if namespace.get("prefer_file") is not False:
        given = {key: value for key, value in given.items() if value is not None}
    if namespace.get("prefer_file"):
        given = {key: value for key, value in given.items() if key in explicit or not _is_default(key, value)}

    file = namespace.get("settings_file")
    if file and file != _EXAMPLE:
        return Request(str(file), _as_yaml(given))
    if given.get("counts") and (not file or (namespace.get("prefer_file") and "settings_file" not in explicit)):
        return _without_file(given, injected)
    for name in get_close_matches("settings_file", set(namespace) - {"settings_file"} - left_over, cutoff=0.85):
        raise InputError(f"`{name}` is not a parameter. Did you mean `settings_file`?")
    own = bundled.located(_EXAMPLE)
    return Request(own if own.is_file() else bundled.EXAMPLE, _as_yaml(given))


def _history(cells: list[str]) -> tuple[set[str], set[str], set[str]]:
    """The names last assigned before the `parameters` cell's latest run, those since, and those by papermill.

    The first are dropped, so that running that cell starts afresh although it lists only a few settings.
    """
    names = [_assigned(cell) for cell in cells]
    runs = [k for k, x in enumerate(names) if {"settings_file", "output"} <= x and not cells[k].startswith(_INJECTED)]
    last = runs[-1] if runs else 0
    injected = next((names[k] for k in range(last, len(cells)) if cells[k].startswith(_INJECTED)), set())
    known = {*Settings.model_fields, *(names[last] if runs else injected)}
    for name in sorted(injected - known) if names[last + 1 : last + 2] == [injected] else ():
        if name.lower() not in known and not name.startswith("PAPERMILL_"):
            advice = suggestion(name, known) or " Declare it in the parameters cell, if it is your own."
            raise InputError(f"`{name}` is neither a parameter of this notebook nor a setting.{advice}")
    since = set().union(*names[last + 1 :], map(str.lower, injected))
    return set().union(*names[:last]) - names[last] - since, since, injected


def _assigned(cell: str) -> set[str]:
    with suppress(SyntaxError):
        return {x.id for x in ast.walk(ast.parse(cell)) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
    return set()


def _is_default(key: str, value: Any) -> bool:
    default = Settings.model_fields[key].default
    return bool((tuple(value) if isinstance(value, list) else value) == default)


def _as_yaml(values: Mapping[str, Any]) -> dict[str, str]:
    return {key: json.dumps(value, default=str, ensure_ascii=False) for key, value in values.items()}


def _without_file(given: dict[str, Any], injected: set[str]) -> Request:
    """The study of `counts` and `samples`. `papermill -f` passes on a file's values, but not where it is."""
    sheet = Path(str(given.get("samples", ""))).expanduser()
    fitting: list[tuple[Path, Request]] = []
    for file, values in _files_with(given, injected) if injected else ():
        # The file is read again, because papermill's reading turns strain 129_1 into the number 1291.
        changes = {key: value for key, value in given.items() if values.get(key) != value}
        fitting.append((file.parent, Request(file, _as_yaml(changes))))
    fitting.sort(key=lambda pair: len(pair[1].overrides))
    fitting += [(folder, Request(given, {}, folder)) for folder in (Path.cwd(), bundled.project_folder())]
    sheets = {(folder / sheet).resolve(): request for folder, request in fitting[::-1] if (folder / sheet).is_file()}
    if len(sheets) == 1:
        return sheets.popitem()[1]
    remedy = "name the settings file as `settings_file`, since `papermill -f` does not say where it is"
    if sheets:
        raise InputError(f"`samples` could be {' or '.join(map(str, sorted(sheets)))}: give full paths, or {remedy}.")
    if "samples" in injected and not sheet.is_absolute():
        raise InputError(f"{sheet} is not found from {Path.cwd()}: correct it, or {remedy}.")
    return fitting[0][1]


def _files_with(given: dict[str, Any], injected: set[str]) -> list[tuple[Path, dict[str, Any]]]:
    """The settings files that these values can have come from: nearby, or else among the package's own."""
    here = Path.cwd()
    nearby = [*_yaml_files(here, *_NEARBY), *(x for up in here.parents for x in _yaml_files(up / "params", "*", "*/*"))]
    keys = {name.lower() for name in injected}
    # `-p` may have replaced `counts` or `samples`, but a half match must not bring in the example's data.
    for files, same in ((nearby, all), (nearby, any), (_yaml_files(bundled.EXAMPLE.parent, "*", "*/*"), all)):
        found = [(file, values) for file in files if (values := _as_papermill_reads(file)) and set(values) <= keys]
        if alike := [x for x in found if same(x[1].get(key, "") == given.get(key) for key in ("counts", "samples"))]:
            return alike
    return []


def _yaml_files(folder: Path, *patterns: str) -> Iterator[Path]:
    return (file.resolve() for pattern in patterns for file in sorted(folder.glob(f"{pattern}.y*ml")))


def _as_papermill_reads(file: Path) -> dict[str, Any]:
    """Nothing for a file that holds no settings."""
    from papermill.iorw import NoDatesSafeLoader

    with suppress(OSError, ValueError, AttributeError, yaml.YAMLError):
        if file.is_file() and file.stat().st_size <= MAX_SETTINGS_BYTES and b"counts" in file.read_bytes():
            return {key.lower(): value for key, value in yaml.load(file.read_bytes(), NoDatesSafeLoader).items()}
    return {}
