"""The notebooks, settings and example data that come with the package, and a user's working copy of them."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from trecase.errors import InputError
from trecase.text import counted

_PACKAGE = Path(__file__).resolve().parent

#: A wheel has these folders inside the package; a checkout has them beside `lib`.
ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parents[1]
NOTEBOOKS = ROOT / "notebooks"
EXAMPLE = ROOT / "params" / "example.yaml"
_COPIED = ("notebooks/*.ipynb", "notebooks/studies/*.ipynb", "params/*.yaml", "params/templates/*", "data/**/*.*")
#: Lines that only the notebooks of earlier releases have. Those notebooks use modules that have moved.
_OUTDATED = (
    "# Leave everything as it is to analyse the example. None means",
    "from trecase.tables.text import",
    "from trecase.report import sentences",
    "from trecase.report import error_rate, sentences",
    "from trecase.plots import counting as",
    "from trecase.plots import levels as",
    "zou.size_named(size)",
    "study.prepare(size, seed=seed,",
)
_UPGRADE = (
    "This notebook is from an earlier trecase and uses code that has moved ({}): run `trecase upgrade {}` "
    "to renew the built-in notebooks, and open it again."
)


def pipeline() -> list[Path]:
    """The notebooks of a run, in order."""
    return sorted(NOTEBOOKS.glob("0[1-7]_*.ipynb"))


def studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted((NOTEBOOKS / "studies").glob("*.ipynb"))}


def is_outdated(code: str) -> bool:
    return any(line in code for line in _OUTDATED)


def explain_if_outdated() -> None:
    """In the kernel of an outdated notebook, have the use of a name that has moved say what to do."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None

    def explain(shell: Any, *raised: Any, tb_offset: int | None = None) -> None:
        if "'trecase." in str(raised[1]):
            error = InputError(_UPGRADE.format(str(raised[1]).split(" (")[0], shlex.quote(str(project_folder()))))
            raised = InputError, error, None
        shell.showtraceback(raised, tb_offset=tb_offset)

    if shell and any(map(is_outdated, shell.user_ns.get("In", []))):
        shell.set_custom_exc((ImportError, AttributeError), explain)


def project_folder() -> Path:
    """The working directory, or the folder above `notebooks/` if it is that or one of its folders."""
    here = Path.cwd()
    return next((folder.parent for folder in (here, here.parent) if folder.name == "notebooks"), here)


def located(path: str | os.PathLike[str]) -> Path:
    """The path, or the same from the project's folder, as JupyterLab's file browser shows it, if only that exists."""
    path = Path(path).expanduser()
    return project_folder() / path if not os.path.lexists(path) and os.path.lexists(project_folder() / path) else path


def make_working_copy(folder: Path, drafted: tuple[Path, Path] | None = None) -> list[str]:
    """Copy whatever `folder` lacks. Returns what to tell the user, also of a `drafted` settings file and sheet."""
    sources = [path for pattern in _COPIED for path in sorted(ROOT.glob(pattern))]
    targets = {source: folder / source.relative_to(ROOT) for source in sources}
    missing = {source: target for source, target in targets.items() if not os.path.lexists(target)}
    try:
        for source, target in missing.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as stream:  # by content, so that a read-only install gives writable copies
                stream.write(source.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}. Choose another folder.") from None

    lines = [f"Copied {counted(len(missing), 'file')} to {folder}."]
    if len(missing) < len(targets):
        lines.append(f"Left as they were: {counted(len(targets) - len(missing), 'file')} of the same names.")
    if drafted:
        lines.append(f"Fill in each sample's mother and father in {drafted[1]}, and read {drafted[0]}.")
    settings = drafted[0] if drafted else folder / "params" / EXAMPLE.name
    return [*lines, f"Then run:  trecase run {shlex.quote(str(settings))}"]
