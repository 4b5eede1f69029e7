"""`trecase run`: read the study, execute the notebooks in order, and write the report."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from itertools import chain, count
from pathlib import Path
from threading import Thread
from typing import Any

import nbformat
from nbformat import NotebookNode
from rich.console import Console

from trecase import bundled, likelihood
from trecase.errors import InputError
from trecase.report.paths import APPLIED, HANDOVER, MAIN_TABLES, PARSED_VARIABLE, RelativePaths
from trecase.report.sources import declared_parameters, marked, read_notebook, title_of
from trecase.run.folder import FRONT_PAGE, Progress, RunFolder, checksums, holds_another_study, path_from, run_folder
from trecase.run.kernel import Kernel
from trecase.run.reading import parse
from trecase.settings import Settings
from trecase.settings.file import RECORD, read_settings
from trecase.workers import Workers

#: The report's code is imported while the kernel works. With more bytes of counts, it waits for the last notebook.
_SMALL_STUDY = 20e6
_COMPILING = "First use: the numerical kernels will be compiled. That is done once, and can take a minute."


def run(file: Path, output: Path | None, overrides: Mapping[str, str], console: Console) -> Path:
    """Analyse the study of a settings file, and return the report's front page."""
    file = bundled.located(file)
    progress, settings = Progress(console), read_settings(file, overrides=overrides)
    sources = _notebooks(settings)
    Workers(settings).map(str, [])  # an absent scheduler stops the run here
    whole = file.resolve()
    relative = RelativePaths(whole.parent)
    notices = [_not_ours(path, relative) for path in settings.notebooks]
    for notice in notices:
        console.print(notice.replace("`", ""))
    with run_folder(output or _default_folder(whole)) as folder:
        pages = [f"notebooks/{source.stem}.{kind}" for source in sources for kind in ("ipynb", "html")]
        tables = [f"results/{name}.tsv" for name in MAIN_TABLES]
        folder.claim([*pages, *tables, APPLIED, "results/genes.xlsx"], [file, *sources])
        # OpenBLAS's idle threads would spin beside ours.
        with _kernel(folder, preload=len(sources) > len(settings.notebooks), OPENBLAS_NUM_THREADS="1") as kernel:
            settings, record = _read(file, overrides, folder, progress)
            replaces_other = _replaces_other(folder, whole, record)
            (folder.staging / RECORD).write_text(json.dumps(record), encoding="utf-8")  # the notebooks' settings
            if not _compiled():
                console.print(_COMPILING)
            executed: dict[str, NotebookNode] = {}
            for name, notebook in _execute(sources, settings, relative, kernel, folder, progress):
                if not executed:
                    _show_problems(notebook, console)
                executed[name] = notebook
                if len(executed) == (1 if folder.scratch.stat().st_size < _SMALL_STUDY else len(sources) - 1):
                    Thread(target=import_module, args=["trecase.report.front"]).start()
        with progress.stage("report", "Write the report"):
            from trecase.report.exports import write_exports
            from trecase.report.front import write_front_page
            from trecase.report.handover import Results, read_parsed
            from trecase.report.notebooks import write_pages

            results = Results(folder.staging, *read_parsed(folder.scratch))
            write_pages(folder.staging / "notebooks", executed)
            page = folder.staging / FRONT_PAGE
            front = partial(write_front_page, page, file.stem, results, executed, progress.record(), notices)
            findings = write_exports(results, meanwhile=front)
            page.write_text(relative(page.read_text("utf-8")), encoding="utf-8")
        shutil.rmtree(folder.staging / HANDOVER)
        folder.publish(record | progress.record(), keep_previous=replaces_other)
    console.print("", *(finding.replace("`", "") for finding in findings), sep="\n")
    if folder.kept:
        console.print(folder.kept)
    return folder.output / FRONT_PAGE


def notebook_parameters(source: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The values for a notebook's `parameters` cell in a run's folder, from the `settings` of its record."""
    values = {**settings, "prefer_file": False}
    declared = {key: values[key] for key in declared_parameters(source) if key in values}
    return declared | {"settings_file": f"../{RECORD}", "output": ".."}


def _default_folder(file: Path) -> Path:
    """`reports/NAME`; if another study has that, the name of the settings file's folder is put before it."""
    longer = f"{file.parent.name}-{file.stem}"
    folders = (Path("reports", name) for name in chain([file.stem, longer], (f"{longer}-{k}" for k in count(2))))
    return next(folder for folder in folders if not holds_another_study(folder, file))


def _replaces_other(folder: RunFolder, file: Path, record: dict[str, Any]) -> bool:
    """Whether the previous run had another settings file or other data. With both, it is another study's."""
    runs = folder.previous, record
    if holds_another_study(folder.output, file):
        before, now = ({entry["sha256"] for entry in x.get("inputs", [])[1:]} for x in runs)
        if before != now:
            folder.refuse()
        return True
    before_paths, paths = ([x.get("settings", {}).get(key) for key in ("counts", "samples")] for x in runs)
    return before_paths != paths


def _not_ours(notebook: Path, relative: RelativePaths) -> str:
    replaces = notebook.stem in {path.stem for path in bundled.pipeline()}
    role = f"runs in place of the built-in `{notebook.stem}`" if replaces else "runs after the built-in notebooks"
    return f"The notebook `{relative(str(notebook))}` is not part of trecase, and {role}. It can change any result."


def _kernel(folder: RunFolder, *, preload: bool = False, **environment: str) -> Kernel:
    return Kernel(folder.staging / "notebooks", {PARSED_VARIABLE: str(folder.scratch), **environment}, preload=preload)


def _execute(
    sources: list[Path],
    settings: Settings,
    relative: RelativePaths,
    shared: Kernel,
    folder: RunFolder,
    progress: Progress,
) -> Iterator[tuple[str, NotebookNode]]:
    """The built-in notebooks share a kernel. A user's may change anything in one, so it gets its own."""
    for number, source in enumerate(sources, 1):
        with (
            progress.stage(source.stem, f"[{number}/{len(sources)}] {source.stem}: {title_of(source)}"),
            _kernel(folder) if source in settings.notebooks else nullcontext(shared) as kernel,
        ):
            target = folder.staging / "notebooks" / f"{source.stem}.ipynb"
            notebook = kernel.execute(source, target, notebook_parameters(source, settings.model_dump(mode="json")))
            for cell in notebook.cells:
                if cell.cell_type == "code":  # its code keeps any full path, which it needs to run again
                    cell.outputs = relative(cell.outputs)
            nbformat.write(notebook, target)
        yield source.stem, relative(notebook)


def _show_problems(notebook: NotebookNode, console: Console) -> None:
    for verdict, why in next((mark["problems"] for mark in marked(notebook) if "problems" in mark), ()):
        console.print(f"{'':10}{verdict} {why}")


def _notebooks(settings: Settings) -> list[Path]:
    own = {path.stem: path for path in settings.notebooks}
    if len(own) < len(settings.notebooks):
        raise InputError("`notebooks`: two of them have the same name. Rename one.")
    for path in own.values():
        read_notebook(path)
    return list(({path.stem: path for path in bundled.pipeline()} | own).values())


def _read(
    file: Path, overrides: Mapping[str, str], folder: RunFolder, progress: Progress
) -> tuple[Settings, dict[str, Any]]:
    """Parse the counts once for all the notebooks. Returns their provenance."""
    with progress.stage("read", "Read the counts"):
        settings, files, fingerprint, text = parse(file, overrides, folder.scratch)
        folder.claim([], files)
        record = {
            "settings": settings.model_dump(mode="json"),
            "settings_file": path_from(folder.output, file.resolve()),
            "seed": settings.seed,
            "inputs": checksums([file.expanduser().resolve(), *files, *settings.notebooks]),
            "fingerprint": fingerprint,
        }
    progress.console.print(f"{'':10}{text}")
    return settings, record


def _compiled() -> bool:
    """Whether one of numba's caches holds the likelihood as it now is."""
    source = Path(likelihood.__file__).with_name("kernel.py")
    home = Path(os.getenv("XDG_CACHE_HOME", Path.home() / ".cache"), "numba")
    own = os.getenv("NUMBA_CACHE_DIR")
    caches = [Path(own)] if own else [source.parent, home, Path.home() / "Library/Caches/numba"]
    indexes = (index for cache in caches for index in cache.glob("*/kernel.*.nbi"))
    digest = hashlib.sha256(source.read_bytes()).digest()  # older versions of numba go by the time instead
    return any(digest in index.read_bytes() or index.stat().st_mtime >= source.stat().st_mtime for index in indexes)
