"""What a notebook declares: its title, its parameters, and the marks on its outputs."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from trecase.errors import InputError


def read_notebook(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except OSError as error:
        raise InputError(f"{path}: cannot read the notebook: {error.strerror}.") from None
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise InputError(f"{path} is not a Jupyter notebook. Save it from JupyterLab as .ipynb.") from None


def title_of(path: Path) -> str:
    """A notebook's first heading, or else its name."""
    return heading(read_notebook(path)) or path.stem


def declared_parameters(path: Path) -> list[str]:
    """The names that a notebook's `parameters` cell assigns."""
    cells = [cell for cell in read_notebook(path).cells if "parameters" in cell.metadata.get("tags", [])]
    return re.findall(r"^(\w+)\s*[:=]", cells[0].source, re.MULTILINE) if cells else []


def heading(notebook: NotebookNode) -> str:
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    first = re.search(r"^#+ +(.+)", prose, re.MULTILINE)
    return first[1].strip() if first else ""


def marked(notebook: NotebookNode) -> Iterator[dict[str, Any]]:
    """The marks of what `Page` showed, each with its figure as `image` if it is one."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if marks := output.get("metadata", {}).get("trecase"):
                yield {**marks, "image": image_of(output.data)}


def image_of(data: dict[str, str]) -> str:
    if "image/svg+xml" in data:
        return f"data:image/svg+xml;base64,{base64.b64encode(data['image/svg+xml'].encode()).decode()}"
    return next((f"data:{kind};base64,{data[kind]}" for kind in ("image/png", "image/jpeg") if kind in data), "")
