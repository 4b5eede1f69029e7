"""The notebooks, settings and example data that come with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

#: A wheel has these folders inside the package; a checkout has them beside `lib`.
ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parents[1]
NOTEBOOKS = ROOT / "notebooks"
EXAMPLE = ROOT / "params" / "example.yaml"


def pipeline() -> list[Path]:
    """The notebooks of a run, in order."""
    return sorted(NOTEBOOKS.glob("0[1-6]_*.ipynb"))


def studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted((NOTEBOOKS / "studies").glob("*.ipynb"))}
