"""Independent chunks of work, on threads or on a Dask cluster."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from trecase.errors import InputError
from trecase.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 5
_LEVELS_AT_ONCE = 3  # more would only wait for the GIL, and hold more memory
_SHARE = threading.local()  # `levels`: how many are worked on at once, and share the threads


def chunks(size: int, step: int = 4096) -> list[slice]:
    """Near-equal slices of at most `step` that cover `size` items.

    They do not depend on the number of workers, so results cannot.
    """
    count = -(-size // step)
    count += count % 2 if size > 512 else 0  # an odd last slice would leave a core idle
    return [slice(k * size // count, (k + 1) * size // count) for k in range(count)]


@cache
def _native_pools() -> ThreadpoolController:
    """BLAS's own threads gain nothing on our small matrices, and on a busy machine they make a fit ten times slower."""
    return ThreadpoolController()


class Workers:
    """Runs a function over items, where `threads` and `scheduler` say."""

    def __init__(self, settings: Settings) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.threads = -(-(settings.threads or cores or 1) // getattr(_SHARE, "levels", 1))
        self.scheduler = settings.scheduler

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The results, in the order of `items`. The function must be picklable and release the GIL."""
        if self.threads == 1 and self.scheduler is None:
            return list(map(function, items))
        with self._executor() as executor:
            return list(executor.map(function, list(items)))

    def each(self, function: Callable[[Item], Result], levels: Mapping[str, Item]) -> dict[str, Result]:
        """Each level's result, on this machine's threads: one's Python runs while another is in a kernel."""
        at_once = 1 if self.scheduler else _LEVELS_AT_ONCE  # a Dask client can fail to connect while another leaves
        at_once = min(at_once, self.threads, len(levels) or 1)
        pool = ThreadPoolExecutor(at_once, initializer=setattr, initargs=(_SHARE, "levels", at_once))
        with _native_pools().limit(limits=1), pool:
            return dict(zip(levels, (pool.map if len(levels) > 1 else map)(function, levels.values()), strict=True))

    @contextmanager
    def as_finished(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Iterator[tuple[int, Result]]]:
        """Each item's position and result, as it is ready. Items that have not begun when the block ends never do."""
        with self._executor() as executor:
            futures = {executor.submit(function, item): i for i, item in enumerate(items)}
            try:
                yield ((futures.pop(future), future.result()) for future in as_completed(futures))
            finally:
                for future in futures:
                    future.cancel()

    @contextmanager
    def _executor(self) -> Iterator[Executor]:
        if self.scheduler is None:
            with ThreadPoolExecutor(self.threads) as pool:
                yield pool
            return
        try:
            from distributed import Client

            client = Client(self.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except ImportError as error:
            raise InputError("`scheduler` needs Dask: install trecase with its `cluster` extra.") from error
        except (OSError, ValueError, TypeError, RuntimeError) as error:  # the last two are Dask's for a lack of TLS
            raise InputError(
                f"No Dask scheduler answers at {self.scheduler}. Start one there, correct the address "
                "or the TLS files, or remove `scheduler` to use this machine's cores."
            ) from error
        with client:
            yield client.get_executor(pure=False)
