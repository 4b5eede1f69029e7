"""`trecase study`: one notebook of notebooks/studies, and its page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from rich.console import Console

from trecase import bundled
from trecase.errors import InputError
from trecase.report.notebooks import render_notebook
from trecase.report.sources import declared_parameters, title_of
from trecase.run.folder import FRONT_PAGE, Progress, run_folder
from trecase.run.kernel import execute_notebook
from trecase.text import suggestion


def study_titles() -> dict[str, str]:
    return {name: title_of(path) for name, path in bundled.studies().items()}


def run_study(name: str, output: Path | None, changes: Mapping[str, str], console: Console) -> Path:
    """Run a study with some parameters replaced by YAML text, and return its page."""
    studies, name = bundled.studies(), name.removesuffix(".ipynb").replace("-", "_")
    if name not in studies:
        advice = suggestion(name, studies) or f" They are: {', '.join(studies)}."
        raise InputError(f"`{name}` is not one of the studies.{advice}")
    declared = declared_parameters(studies[name])
    parameters = {key: _value(key, text, declared) for key, text in changes.items()}
    progress = Progress(console)
    with run_folder(output or Path("reports", "studies", name)) as folder:
        if folder.previous and folder.previous.get("study") != name:
            folder.refuse()
        target = folder.staging / "notebooks" / studies[name].name
        folder.claim([f"notebooks/{target.name}"])
        with progress.stage(name, title_of(studies[name])):
            notebook = execute_notebook(studies[name], target, parameters | {"output": ".."})
        (folder.staging / FRONT_PAGE).write_text(render_notebook(notebook), encoding="utf-8")
        folder.publish({"study": name, "parameters": parameters, **progress.record()})
        if folder.kept:
            console.print(folder.kept)
        return folder.output / FRONT_PAGE


def _value(key: str, text: str, declared: list[str]) -> Any:
    if key == "output":
        raise InputError("--set: give the folder with --output.")
    if key not in declared:
        advice = suggestion(key, declared) or f" They are: {', '.join(declared)}."
        raise InputError(f"--set: `{key}` is not one of this study's parameters.{advice}")
    if key == "pilot":  # the notebook runs in another folder
        return str(Path(text).expanduser().resolve())
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError:
        raise InputError(f"--set {key}: `{text}` is not a number, a word or a list such as [1, 2].") from None
    try:
        return float(value) if isinstance(value, str) else value  # YAML takes 1e-3 for text
    except ValueError:
        return value
