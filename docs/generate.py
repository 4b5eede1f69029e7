"""docs/settings.md, from `Settings`; and the tables of docs/results.md, from `trecase.columns`.

After changing a setting or a column, run `python docs/generate.py`.
"""

import re
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from trecase import columns
from trecase.settings import Settings

PAGE = Path(__file__).with_name("settings.md")
RESULTS_PAGE = PAGE.with_name("results.md")
_OPENING = """\
# Settings

<!-- Written by `python docs/generate.py` from lib/trecase/settings. -->

A settings file is YAML, and `params/templates/` has one for each common design. Only `counts` and `samples` are
required. Paths are relative to the file, and an unknown key is an error. `trecase.load` also takes a dict.
"""
_HEADINGS = {
    "InputSettings": "Input",
    "CountingSettings": "Counting from alignments",
    "AnalysisSettings": "Analysis",
    "BiasSettings": "Published imbalance models",
    "RunSettings": "Running",
}


def settings_page() -> str:
    lines = [_OPENING]
    groups: Any = reversed(Settings.__bases__)
    for group in groups:
        lines += [f"## {_HEADINGS[group.__name__]}\n", "| key | default | meaning |", "| --- | --- | --- |"]
        for key, field in group.model_fields.items():
            lines.append(f"| `{key}` | {_as_yaml(field.default)} | {field.description} |")
        lines.append("")
    return "\n".join(lines)


def _as_yaml(default: Any) -> str:
    if default in (None, (), {}):
        return ""
    return f"`{str(list(default) if isinstance(default, tuple) else default).lower()}`"


def results_page() -> str:
    """The page as it is, with the table after each `<!-- columns.NAME -->` written anew."""
    pattern = r"(<!-- columns\.(\w+) -->\n\n)(?:\|.*\n)*"
    return re.sub(pattern, lambda x: x[1] + _table(*_declared(x[2])), RESULTS_PAGE.read_text("utf-8"))


def _declared(name: str) -> tuple[str, Mapping[str, str]]:
    """The headings of a table, and its rows. The columns of every effect or test are given once, as a pattern."""
    declared = getattr(columns, name)
    if name == "TESTS":
        return "`TEST` | null hypothesis", {key: test.null for key, test in declared.items()}
    if name == "EFFECTS":
        return "`EFFECT` | ratio", {key: effect.meaning for key, effect in declared.items()}
    if name.endswith("_PARTS"):
        kind = name.split("_")[-2]
        declared = {f"{kind}_{part}": re.sub(r"(:| of) \{\}", "", text) for part, text in declared.items()}
    return "column | meaning", declared


def _table(headings: str, meanings: Mapping[str, str]) -> str:
    rows = (f"| `{'`, `'.join(names)}` | {meaning} |\n" for meaning, names in groupby(meanings, meanings.get))
    return f"| {headings} |\n| --- | --- |\n{''.join(rows)}"


if __name__ == "__main__":
    PAGE.write_text(settings_page(), encoding="utf-8")
    RESULTS_PAGE.write_text(results_page(), encoding="utf-8")
