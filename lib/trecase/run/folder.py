"""The output folder and its provenance. A run works in a hidden part, and replaces the last one once complete."""

import hashlib
import json
import os
import platform
import shutil
import signal
import sqlite3
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

from rich.console import Console

from trecase.errors import InputError
from trecase.report.paths import UNFINISHED
from trecase.settings.file import RECORD
from trecase.text import listed

#: The version of a run folder's layout, in `provenance.json`.
FORMAT = 2
FRONT_PAGE = "index.html"
_PACKAGES = ("trecase", "numpy", "scipy", "pandas", "numba", "matplotlib", "papermill")


class RunFolder:
    """The run writes to `staging`. Only files that `provenance.json` lists are ever replaced or deleted.

    Those that may hold the user's work are moved to `earlier/` instead.
    """

    def __init__(self, output: Path) -> None:
        self.output = output
        self.work = output / UNFINISHED
        self.staging = self.work / "staging"
        self.scratch = self.work / "scratch"  # a file for the run's own use, which is never published
        self._complete = self.work / "complete"
        self._inputs: set[Path] = set()
        self.previous: dict[str, Any] = {}
        self.kept = ""  # what to tell the user of the files that were moved to `earlier/`

    def refuse(self) -> NoReturn:
        """Stop, since the folder holds another study."""
        study = self.previous.get("study") or settings_file_of(self.previous)
        raise InputError(
            f"{self.output} holds the results of another study ({study}). "
            "Choose another folder with --output, or move that one away."
        )

    def claim(self, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
        """Check that writing these files, and deleting the previous run's, destroys none of the user's."""
        self._inputs |= {path.resolve() for path in inputs}
        previous = _listed(self.output)
        for name in [*names, *previous]:
            path = self.output / name
            blocked = [p for p in path.parents if p.exists() and not p.is_dir()]
            foreign = path.is_dir() or (name not in previous and (path.exists() or path.is_symlink()))
            if foreign or blocked or path.resolve() in self._inputs:
                what = "is an input of this run" if path.resolve() in self._inputs else "is not from a run"
                raise InputError(
                    f"{(blocked or [path])[0]} {what}, and would be overwritten. "
                    "Move it, or choose another folder with --output."
                )

    def publish(self, record: dict[str, Any], *, keep_previous: bool = False) -> None:
        """Write `provenance.json`, and put the staged files in the previous run's place."""
        files = (path for path in self.staging.rglob("*") if path.is_file() and path != self.staging / RECORD)
        names = sorted(path.relative_to(self.staging).as_posix() for path in files)
        with ThreadPoolExecutor() as pool:
            digests = dict(zip(names, pool.map(_sha256, (self.staging / name for name in names)), strict=True))
        text = json.dumps(
            {"format": FORMAT, **record, "files": names, "checksums": digests}, indent=2, ensure_ascii=False
        )
        (self.staging / RECORD).write_text(text + "\n", encoding="utf-8")
        self.claim([*names, RECORD])
        with _uninterrupted():
            self._keep(everything=keep_previous or "checksums" not in self.previous)
            self.staging.rename(self._complete)
            self.move_in()

    def _keep(self, *, everything: bool) -> None:
        """Copy the previous run's edited files. Version 1 has no checksums to show which those are."""
        names = sorted(name for name in _listed(self.output) if (self.output / name).is_file())
        if not everything:
            digests = self.previous["checksums"]
            names = [name for name in names if name != RECORD and _sha256(self.output / name) != digests.get(name)]
        earlier = self.output / "earlier" / f"{datetime.now():%Y-%m-%d_%H.%M.%S.%f}"
        for name in names:
            (earlier / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.output / name, earlier / name)
        if names:
            what = "The previous run is" if everything else f"Edited since the previous run: {listed(names)}. Now"
            self.kept = f"{what} in {earlier}."

    def move_in(self) -> None:
        """Finish publishing, even if a kill cut it short. The folder has no front page while it is mixed."""
        if (self._complete / RECORD).is_file():
            new = _listed(self._complete)
            for name in [FRONT_PAGE, *(_listed(self.output) - new)]:
                (self.output / name).unlink(missing_ok=True)
            for name in [*(new - {RECORD, FRONT_PAGE}), RECORD]:
                if (self._complete / name).exists():
                    (self.output / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(self._complete / name, self.output / name)
        if (self._complete / FRONT_PAGE).is_file():
            (self._complete / FRONT_PAGE).replace(self.output / FRONT_PAGE)
        shutil.rmtree(self._complete, ignore_errors=True)


@contextmanager
def run_folder(output: Path) -> Iterator[RunFolder]:
    """Hold `output` for one run. Whatever was not published is gone afterwards."""
    folder = RunFolder(output.expanduser().resolve())
    created = [path for path in folder.work.parents if not path.exists()]
    try:
        folder.work.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(folder.work / "lock", timeout=0)
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"Cannot write to {output}: {reason}. Choose another folder with --output.") from None
    with closing(lock):
        try:
            lock.execute("BEGIN EXCLUSIVE")  # a lock on every system, and one that ends with its process
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:  # anything else is a disk without locks
                raise InputError(
                    f"Another run is writing to {output}. Wait for it, or choose another folder with --output."
                ) from None
        try:
            folder.move_in()
            folder.previous = record_in(folder.output)
            shutil.rmtree(folder.staging, ignore_errors=True)
            (folder.staging / "notebooks").mkdir(parents=True)
            folder.claim([RECORD, FRONT_PAGE])
            yield folder
        finally:
            with _uninterrupted(), suppress(OSError):
                if not (folder.work / "complete").exists():
                    shutil.rmtree(folder.work)
                for path in created:
                    path.rmdir()


class Progress:
    """Shows each stage of a run on the terminal, and records how long it took."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.started = datetime.now(UTC)
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str, title: str) -> Iterator[None]:
        start = time.perf_counter()
        with self.console.status(title):
            yield
        self.seconds[name] = round(time.perf_counter() - start, 2)
        self.console.print(f"{self.seconds[name]:6.1f} s  {title}")

    def record(self) -> dict[str, Any]:
        """The entries of `provenance.json` that every run has."""
        total = round((datetime.now(UTC) - self.started).total_seconds(), 2)
        return {
            "started": self.started.isoformat(timespec="seconds"),
            "versions": {"python": platform.python_version()} | {name: metadata.version(name) for name in _PACKAGES},
            "timings": self.seconds | {"total": total},
        }


def checksums(files: Iterable[Path]) -> list[dict[str, Any]]:
    return [{"path": str(file), "bytes": file.stat().st_size, "sha256": _sha256(file)} for file in files]


def record_in(folder: Path) -> dict[str, Any]:
    """The folder's `provenance.json`; nothing if it has none that is a run's."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        version, _, _ = record["format"], list(record["files"]), record["versions"]["trecase"]
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    if version not in range(1, FORMAT + 1):
        raise InputError(f"{folder} is from a newer trecase. Install that, or choose another folder.")
    return record


def settings_file_of(record: dict[str, Any]) -> str | None:
    return record["inputs"][0]["path"] if record.get("inputs") else None


def holds_another_study(folder: Path, file: Path) -> bool:
    """Whether the folder has a run of anything but this settings file, which may have moved along with it."""
    record = record_in(folder)
    if (previous := settings_file_of(record)) is None:
        return "study" in record
    return previous != str(file) and record.get("settings_file") != path_from(folder, file)


def path_from(folder: Path, file: Path) -> str:
    folder = folder.resolve()
    return os.path.relpath(file, folder) if file.drive == folder.drive else str(file)


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _listed(folder: Path) -> set[str]:
    """The files of the run in `folder`."""
    record = record_in(folder)
    names = [*map(str, record["files"]), RECORD] if record else []
    return {name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts}


@contextmanager
def _uninterrupted() -> Iterator[None]:
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
