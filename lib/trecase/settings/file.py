"""From a settings file, or a dict of the same keys, to `Settings`."""

import json
import os
import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any
from unicodedata import normalize

import yaml
from pydantic import ValidationError

from trecase.bundled import located
from trecase.errors import InputError
from trecase.settings import Settings
from trecase.text import suggestion

Source = str | os.PathLike[str] | Mapping[str, Any]

#: A run's record, which serves its notebooks as their settings file.
RECORD = "provenance.json"
MAX_SETTINGS_BYTES = 1_000_000
_MAX_DEPTH = 3
_NULLS = ("", "~", "null")
_EXPONENT = re.compile(r"\d+(\.\d+)?e\+?\d\d?", re.IGNORECASE)
_SHAPES = {
    "path_type": "it should be the path of one file",
    "tuple_type": "it should be a list, such as [a, b]",
    "dict_type": "it should be a mapping, such as {name: value}",
}


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so that strain `129_1` is not the number 1291, nor `NO` false."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"`{key.value}` is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_document(self, node: Any) -> Any:
        values = super().construct_document(node)  # in which aliases still share one value
        if _written_out(node, {}) > MAX_SETTINGS_BYTES:
            raise OverflowError
        return values


def _written_out(node: yaml.Node, sizes: dict[yaml.Node, int]) -> int:
    """The least number of characters that the node would take without aliases."""
    if node not in sizes:
        if isinstance(node, yaml.ScalarNode):
            sizes[node] = 1 + len(node.value)
        else:
            parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            sizes[node] = 1 + sum(_written_out(part, sizes) for part in parts)
    return sizes[node]


def read_settings(
    source: Source, *, overrides: Mapping[str, Any] | None = None, base: str | Path | None = None
) -> Settings:
    """Read and check settings, and make their paths absolute.

    Args:
        source: a settings file, or a dict of the same keys. DataFrames in it are left out.
        overrides: values that replace the source's, as YAML text. A relative path in one may also start
            from the working directory.
        base: where relative paths start. By default the file's folder, or the working directory.
    """
    if isinstance(source, Mapping):
        name, folder = "settings", Path()
        given = {key: value for key, value in source.items() if not holds_tables(value)}
    else:
        name, folder = str(source), located(source).parent
        given = (_read_record if Path(source).name == RECORD else _read_file)(located(source))
    folder = Path(base or folder).resolve()
    changes = {
        _key(key, "--set"): _parse(value, f"--set {key}") if isinstance(value, str) else value
        for key, value in (overrides or {}).items()
    }
    values = {_key(key, name): value for key, value in given.items()}
    if len(values) < len(given):
        raise InputError(f"{name}: a setting is given twice, in two spellings; keep one.")
    values = {key: _as_text(value, f"{name}: `{key}`") for key, value in (values | changes).items()}
    values = {key: _whole(key, value) for key, value in values.items() if not _is_unset(key, value)}
    try:
        settings = Settings(**values)
    except ValidationError as error:
        raise InputError(_explain(error, values, name, changes)) from None
    starts = {key: (folder, Path.cwd()) if key in changes else (folder,) for key in values}
    return settings.model_copy(update={key: _absolute(getattr(settings, key), starts[key]) for key in values})


def holds_tables(value: Any) -> bool:
    """Whether a setting's value is a DataFrame or has one inside, which `Settings` cannot store."""
    if isinstance(value, Mapping):
        value = list(value.values())
    return any(map(holds_tables, value)) if isinstance(value, list | tuple) else hasattr(value, "iloc")


def origin(file: str | os.PathLike[str]) -> Path:
    """A settings file's full path; for a run's record, that of the file that the run was started with."""
    path = located(file)
    return Path(json.loads(path.read_bytes())["inputs"][0]["path"]) if path.name == RECORD else path.resolve()


def _read_record(path: Path) -> dict[str, Any]:
    defaults = Settings().model_dump(mode="json")
    try:
        return {key: x for key, x in json.loads(path.read_bytes())["settings"].items() if x != defaults.get(key)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is missing, or is not a run's record. Give a settings file instead.") from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise InputError(f"{path} is too large for a settings file. Give the YAML file that names the data.")
        values = _parse(path.read_text(encoding="utf-8-sig"), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read the settings file: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Give a YAML settings file, saved as UTF-8.") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} holds no settings. It needs lines such as `counts: counts.tsv`.")
    return values


def _parse(text: str, name: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = "Write one `key: value` a line, indent with spaces, and quote values that hold {, * or :."
        raise InputError(f"{name}{line}: {error.problem}. {advice}") from None
    except OverflowError:
        raise InputError(f"{name}: its aliases (`*name`) make it too large for settings. Remove them.") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{name} is not YAML. Write one `key: value` a line.") from None


def _key(typed: Any, name: str) -> str:
    key = re.sub(r"[- ]", "_", str(typed).strip().lower())
    if key not in Settings.model_fields:
        advice = suggestion(key, Settings.model_fields) or f" They are: {', '.join(Settings.model_fields)}."
        raise InputError(f"{name}: `{typed}` is not one of the settings.{advice}")
    return key


def _as_text(value: Any, place: str, depth: int = 0) -> Any:
    """Undo another YAML loader's guesses, so that each value is converted by its declared type alone."""
    if depth > _MAX_DEPTH:
        raise InputError(f"{place} is nested too deeply. Check its indentation.")
    if isinstance(value, Mapping):
        texts = {str(key): _as_text(item, place, depth + 1) for key, item in value.items()}
        unquoted_pattern = list(texts.values()) == [""]  # YAML reads `{sample}` as a key without a value
        return f"{{{next(iter(texts))}}}" if unquoted_pattern else texts
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, set):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_as_text(item, place, depth + 1) for item in value]
    if "\0" in str(value):
        raise InputError(f"{place} holds a null character. Retype it.")
    return "" if value is None else str(value)


def _is_unset(key: str, value: Any) -> bool:
    """`none` also leaves an optional setting unset, unless it is one of that setting's values."""
    optional = Settings.model_fields[key].default in (None, (), {})
    nulls = (*_NULLS, "none") if optional and key != "maternal_tissue" else _NULLS
    return isinstance(value, str) and value.strip().lower() in nulls


def _whole(key: str, value: Any) -> Any:
    """Let a whole number be typed as `2e5`."""
    is_int = Settings.model_fields[key].annotation is int
    return float(value) if is_int and isinstance(value, str) and _EXPONENT.fullmatch(value) else value


def _explain(error: ValidationError, values: dict[str, Any], name: str, changes: dict[str, Any]) -> str:
    first = error.errors()[0]
    reason = _SHAPES.get(first["type"], first["msg"].removeprefix("Value error, ").replace("Input", "it", 1))
    if not first["loc"]:
        return f"{name}: {reason}."
    key = str(first["loc"][0])
    meaning = Settings.model_fields[key].description
    place = "" if key in changes else f"{name}: "
    return f"{place}`{key}` is {values.get(key)!r:.100}, but {reason}. ({meaning})"


def _absolute(value: Any, starts: tuple[Path, ...]) -> Any:
    if isinstance(value, dict):
        return {key: _absolute(item, starts) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_absolute(item, starts) for item in value)
    if not isinstance(value, Path):
        return value
    paths = [Path(os.path.normpath(start / os.path.expanduser(value))) for start in starts]  # noqa: PTH111
    found = list(dict.fromkeys(filter(os.path.exists, map(_as_on_disk, paths))))
    if len(found) > 1:
        raise InputError(f"{value} could be {found[0]} or {found[1]}. Give the full path.")
    return (found or paths)[0]


def _as_on_disk(path: Path) -> Path:
    """An accent may be one character in the settings and two in the file's name, or the reverse."""
    return next(filter(os.path.exists, [path, *(Path(normalize(x, str(path))) for x in ("NFC", "NFD"))]), path)
