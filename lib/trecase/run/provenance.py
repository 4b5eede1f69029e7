"""What a run was made from and with."""

import hashlib
import platform
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rich.console import Console

_PACKAGES = ("trecase", "numpy", "scipy", "pandas", "numba", "matplotlib", "papermill")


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
            "versions": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
            "timings": self.seconds | {"total": total},
        }


def checksums(files: Iterable[Path]) -> list[dict[str, Any]]:
    entries = []
    for file in files:
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        entries.append({"path": str(file), "bytes": file.stat().st_size, "sha256": digest})
    return entries
