"""The names of a run's files, and how its pages show paths."""

import html
import json
import os
import re
from pathlib import Path
from typing import Any

from markupsafe import escape

HANDOVER, APPLIED = ".trecase-handover", "results/applied.json"
#: Where a run works, within its output folder.
UNFINISHED = ".trecase-unfinished"
MAIN_TABLES = ("samples", "design", "genes", "levels", "genes_without_gc", "mock_crosses", "imbalance")
#: Names the file in which `trecase run` keeps the counts that it has parsed, for as long as it runs.
PARSED_VARIABLE = "TRECASE_PARSED"


class RelativePaths:
    """Rewrites the full paths in a text, or in a notebook's cells or outputs, since pages get forwarded."""

    def __init__(self, folder: Path) -> None:
        self._steps = {
            str(spell(f"{above}{os.sep}")): f"..{os.sep}" * steps
            for steps, above in enumerate([folder, *folder.parents][:-1])
            for spell in (str, html.escape, escape, lambda text: json.dumps(text)[1:-1])
        }
        # The deepest folder comes first. A slash within a web address or base64 starts no path.
        self._start = re.compile(rf"(?<![\w+/.:~-])(?:{'|'.join(map(re.escape, self._steps))})")

    def __call__(self, value: Any) -> Any:
        if isinstance(value, dict):
            return type(value)({key: self(item) for key, item in value.items()})
        if isinstance(value, list):
            return [self(item) for item in value]
        if isinstance(value, str) and any(start in value for start in self._steps):
            return self._start.sub(lambda found: self._steps[found[0]], value)
        return value
