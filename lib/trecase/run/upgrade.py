"""`trecase upgrade`: today's notebooks in place of an earlier release's, in a run's folder or a working copy."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from trecase import bundled
from trecase.errors import InputError
from trecase.frames import replacing
from trecase.report.sources import read_notebook
from trecase.run.folder import record_in
from trecase.run.kernel import with_parameters
from trecase.run.pipeline import notebook_parameters
from trecase.settings import Settings

_PARAMETER_TAGS = {"parameters", "injected-parameters"}


def upgrade(folder: Path) -> Iterator[str]:
    """Replace the outdated built-in notebooks, and keep each beside its successor. Yields what to tell the user."""
    folder = folder.expanduser().resolve()
    if folder.name == "notebooks" and not (folder / "notebooks").is_dir():
        folder = folder.parent
    if not (folder / "notebooks").is_dir():
        raise InputError(f"{folder} has no `notebooks/`. Give a run's folder, or one made by `trecase init`.")
    record = record_in(folder)
    own = {Path(path).stem for path in record.get("settings", {}).get("notebooks", [])}
    named = {
        path: (source, read_notebook(path))
        for source in [*bundled.pipeline(), *bundled.studies().values()]
        for path in sorted(folder.glob(f"notebooks/**/{source.name}"))
        if source.stem not in own
    }
    found = {path: x for path, x in named.items() if any(bundled.is_outdated(cell.source) for cell in x[1].cells)}
    for path, (source, old) in found.items():
        kept = path.with_suffix(".old.ipynb")
        while kept.exists():
            kept = kept.with_suffix(".old.ipynb")
        with replacing(path) as file:
            nbformat.write(_renewed(source, old, record.get("settings")), file)
            kept.write_bytes(path.read_bytes())
        yield f"Replaced {path.relative_to(folder)}. The old one, with its outputs and your edits, is {kept.name}."
    if not found:
        yield f"{folder} has no built-in notebook that needs upgrading."
    yield "Your own notebooks are as they were. If one began as a copy of a built-in, make it anew from today's."


def _renewed(source: Path, old: NotebookNode, settings: dict[str, Any] | None) -> NotebookNode:
    """Today's notebook, with the values of the old one's parameter cells. `settings` are those of its run."""
    values, code = _parameters(old)
    if settings:
        edits = {key: value for key, value in values.items() if value != settings.get(key)}
        values = notebook_parameters(source, settings) | edits
    elif source in bundled.pipeline():
        # In the first cell, a value at its default would now give way to the settings file's.
        defaults = Settings().model_dump(mode="json")
        code = [f"{key} = {x!r}" for key, x in values.items() if x == defaults.get(key)] + code
    notebook = with_parameters(read_notebook(source), values)
    if code:
        first = next(k for k, cell in enumerate(notebook.cells) if "parameters" in cell.metadata.get("tags", []))
        notebook.cells.insert(first + 1, nbformat.v4.new_code_cell("\n".join(code)))
    return notebook


def _parameters(notebook: NotebookNode) -> tuple[dict[str, Any], list[str]]:
    """The plain values that the parameter cells set, and the rest of their code."""
    values, code = {}, []
    for cell in notebook.cells:
        if _PARAMETER_TAGS.isdisjoint(cell.metadata.get("tags", [])):
            continue
        try:
            statements = ast.parse(cell.source).body
        except SyntaxError:  # IPython's magics
            code += [line for line in cell.source.splitlines() if not bundled.is_outdated(line)]
            continue
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(name)], value) if _is_literal(value):
                    values[name] = ast.literal_eval(value)
                case _:
                    code.append(ast.unparse(statement))
    return {key: value for key, value in values.items() if value is not None}, code


def _is_literal(node: ast.expr) -> bool:
    return all(isinstance(x, ast.Constant | ast.List | ast.Dict | ast.Load) for x in ast.walk(node))
