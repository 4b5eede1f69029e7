"""Each file is counted once: its tally is kept under a digest of all that it was made from."""

import hashlib
import os
import sys
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import numpy as np
from platformdirs import user_cache_path

from trecase.counting.tally import Job, Tally, tally_file
from trecase.errors import InputError
from trecase.text import counted
from trecase.workers import Workers

_SAMPLED_BYTES = 2**20
_KEPT_DAYS = 90


def digest(*parts: object) -> str:
    """Of arrays, files and plain values, and of the code that reads and counts.

    A file is known by its path, size, times and both ends. The time of its last change cannot be set back.
    """
    total = hashlib.sha256(_code())
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(np.ascontiguousarray(part).data)
            part = (part.dtype, part.shape)
        elif isinstance(part, Path):
            status = part.stat()
            with part.open("rb") as stream:
                total.update(stream.read(_SAMPLED_BYTES))
                stream.seek(max(status.st_size - _SAMPLED_BYTES, 0))
                total.update(stream.read())
            part = (part.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        total.update(f"{part!r}\n".encode())
    return total.hexdigest()


@cache
def _code() -> bytes:
    here = Path(__file__).parent
    modules = sorted([*here.glob("*.py"), *(here.parent / "readers").glob("*.py")])
    return b"".join(hashlib.sha256(module.read_bytes()).digest() for module in modules)


class Cache:
    """A folder of entries, each a list of arrays under its `digest`."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder or user_cache_path("trecase") / "counts"
        with self._writing():  # fail before the counting, not after it
            pass

    def read(self, key: str) -> list[np.ndarray] | None:
        """None if the entry is absent, or fails its checksums."""
        path = self.folder / f"{key}.npz"
        with suppress(OSError):  # it may be absent, or another user's
            os.utime(path)
        try:
            with path.open("rb") as stream, np.load(stream) as arrays:
                return list(arrays.values())
        except (OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile):
            return None

    def write(self, key: str, arrays: Sequence[np.ndarray]) -> None:
        """An entry appears whole or not at all."""
        with self._writing() as temporary:
            np.savez(temporary, *arrays)
            temporary.replace(self.folder / f"{key}.npz")

    def prune(self) -> None:
        """Remove the entries that have not been read for a long time, and no other file."""
        for path in self.folder.glob("[0-9a-f]" * 64 + ".npz"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _KEPT_DAYS * 86_400:
                    path.unlink()

    @contextmanager
    def _writing(self) -> Iterator[Path]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.folder) as scratch:
                yield Path(scratch, "entry.npz")
        except OSError as error:
            raise InputError(
                f"The counts cannot be kept in {self.folder}: {error.strerror}. Set `count_cache` to another folder."
            ) from None


class Tallies:
    """The tally of each job's file, counted side by side. They stay in the cache, and are read one at a time."""

    def __init__(self, jobs: Sequence[Job], cache: Cache, workers: Workers) -> None:
        self._cache = cache
        distinct = {id(job.targets): job.targets for job in jobs}
        targets = {key: digest(*arrays) for key, arrays in distinct.items()}
        self._keys = {x.path: digest(x.path, x.fasta, x.origins, targets[id(x.targets)], x.rules) for x in jobs}
        due = [job for job in jobs if cache.read(self._keys[job.path]) is None]
        cache.prune()
        if not due:
            return
        earlier = f"; {len(jobs) - len(due):,} more were counted before" * (len(due) < len(jobs))
        print(f"Counting {counted(len(due), 'file')}{earlier}.", file=sys.stderr)
        stop = Event()
        with workers.as_finished(tally_file if workers.scheduler else partial(tally_file, stop=stop), due) as finished:
            try:
                for done, (i, tally) in enumerate(finished, 1):
                    cache.write(self._keys[due[i].path], tally)
                    size = counted(tally.fates.sum(), "pair")
                    print(f"[{done}/{len(due)}] {due[i].path.name}: {size}", file=sys.stderr)
            finally:
                stop.set()

    def __getitem__(self, path: Path) -> Tally:
        arrays = self._cache.read(self._keys[path])
        if arrays is None:
            raise InputError(f"{self._cache.folder} was emptied while it was in use. Run again.")
        return Tally(*arrays)
