"""Executing notebooks with papermill, in a kernel of this interpreter."""

import ast
import errno
import logging
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from trecase.errors import InputError, NotebookError

if TYPE_CHECKING:
    from nbformat import NotebookNode

_SOCKET_PATH_BYTES = 70  # of about 104 that a socket's path may have, the folder can take this many
_START_SECONDS = 600  # a busy cluster node, or a first import from a network disk
_NO_ROOM = re.compile(rf"\[Errno ({errno.ENOSPC}|{errno.EDQUOT}|{errno.EFBIG})\]")
_OPTIONS = (
    "--HistoryManager.enabled=False",  # runs at the same time would wait for its database
    "--InteractiveShell.colors=nocolor",
)
# Modules are no garbage, and searching them for it takes seconds in all.
_PRELOAD = (
    "--IPKernelApp.exec_lines=import gc; gc.disable(); import trecase.notebook, trecase.models.calls; "
    "gc.freeze(); gc.set_threshold(20_000); gc.enable()"
)
_FORGET = "get_ipython().reset(new_session=True); __import__('gc').freeze()"
# Without these, glibc and Arrow hold on to what one notebook has freed while the next asks for more.
_THRIFTY = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_ARENA_MAX": "2",
    "MALLOC_MMAP_THRESHOLD_": str(4 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
}


@cache
def _papermill() -> Any:
    """Imported without its support for HDFS, for which it would load Arrow and NumPy: 50 MB beside the kernel's."""
    hidden = sys.modules.setdefault("pyarrow.fs", None) is None  # type: ignore[arg-type]
    try:
        import papermill
    finally:
        if hidden:
            del sys.modules["pyarrow.fs"]
    logging.getLogger("papermill").setLevel(logging.ERROR)
    return papermill


class _LastingClient(AsyncKernelClient):
    """Serves all of a kernel's notebooks. Papermill would wait 0.2 s for a new one each time, and leave it open."""

    ready = False

    def start_channels(self, *_: Any, **__: Any) -> None:
        super().start_channels(hb=False)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        if not self.ready:
            await super().wait_for_ready(timeout)
            self.ready = True


class _OwnKernel(AsyncKernelManager):
    """Ignores the registered kernels, which may be missing or belong to another environment."""

    kernel_spec = KernelSpec(
        language="python", argv=[sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    )

    @cached_property
    def lasting(self) -> Any:
        return super().client()

    def client(self, **_: Any) -> Any:
        return self.lasting


class Kernel:
    """A running kernel. Notebooks that share one import once, and see none of each other's names."""

    def __init__(self, folder: Path, environment: Mapping[str, str] = {}, *, preload: bool = False) -> None:
        """Start it in `folder`, without waiting for it. With `preload`, it imports trecase in the meantime."""
        self._exit = ExitStack()
        short = len(os.fsencode(tempfile.gettempdir())) < _SOCKET_PATH_BYTES or os.name == "nt"
        private = self._exit.enter_context(tempfile.TemporaryDirectory(dir=None if short else "/tmp"))
        self._manager = _OwnKernel(
            transport="tcp" if os.name == "nt" else "ipc",
            connection_file=str(Path(private, "k.json")),
            client_factory=_LastingClient,
        )
        self._log = Path(private, "log")
        run_sync(self._manager.start_kernel)(
            extra_arguments=[*_OPTIONS, *[_PRELOAD] * preload],
            cwd=str(folder),
            env={**_THRIFTY, **os.environ, "IPYTHONDIR": private, **environment},
            stdout=subprocess.DEVNULL,
            stderr=self._exit.enter_context(self._log.open("wb")),
        )
        self._exit.callback(self._manager.client().stop_channels)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._exit:
            if self._manager.has_kernel:
                run_sync(self._manager.shutdown_kernel)(now=True)

    def execute(self, source: Path, target: Path, parameters: Mapping[str, Any]) -> "NotebookNode":
        """Run the notebook `source`, and write it with its outputs to `target`.

        Raises:
            InputError: if a cell raised one.
            NotebookError: if a cell raised anything else, or the kernel died.
        """
        import nbformat
        from nbclient.exceptions import DeadKernelError

        papermill = _papermill()
        try:
            self._manager.client().execute(_FORGET, silent=True)
            notebook = papermill.execute_notebook(
                with_parameters(nbformat.read(source, as_version=4), parameters),
                None,
                progress_bar=False,
                kernel_name="python3",
                language="python",
                start_timeout=_START_SECONDS,
                km=self._manager,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            if error.ename == "MemoryError" or _NO_ROOM.search(error.evalue):
                raise NotebookError(f"{source.name}: {error.evalue or 'memory ran out'}") from None
            trace = "\n".join(error.traceback)
            raise NotebookError(f"{source.name} failed in cell {error.exec_count}:\n{trace}") from None
        except RuntimeError as error:  # also what nbclient raises for a death before the first cell
            if not isinstance(error, DeadKernelError) and run_sync(self._manager.is_alive)():
                raise
            log = self._log.read_text(errors="replace")[-2_000:]
            raise NotebookError(f"{source.name}: the kernel died; memory may have run out.\n{log}") from None
        if notebook.metadata.papermill.exception:
            raise NotebookError(f"{source.name} stopped before its last cell.")
        notebook.metadata.papermill.update(input_path=source.name, output_path=target.name)
        nbformat.write(notebook, target)
        return notebook


def with_parameters(notebook: "NotebookNode", parameters: Mapping[str, Any]) -> "NotebookNode":
    """Write the values into the `parameters` cell. Papermill would add a second cell, which overrides later edits."""
    from nbformat.v4 import new_code_cell, upgrade

    if not parameters:
        return notebook
    notebook = upgrade(notebook)
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.get("tags", [])]
    if not any("parameters" in cell.metadata.get("tags", []) for cell in notebook.cells):
        notebook.cells.insert(0, new_code_cell(metadata={"tags": ["parameters"]}))
    cell = next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    code = {name: _papermill().translators.PythonTranslator.translate(value) for name, value in parameters.items()}
    lines = cell.source.encode().split(b"\n")  # `ast` counts bytes
    with suppress(SyntaxError):  # a cell with IPython's magics gets all its values at the end
        for statement in reversed(ast.parse(cell.source).body):
            match statement:
                case ast.Assign([ast.Name(name)], old) | ast.AnnAssign(ast.Name(name), _, ast.expr() as old):
                    if name in code:
                        start, end = lines[old.lineno - 1], lines[(old.end_lineno or 0) - 1]
                        line = start[: old.col_offset] + code.pop(name).encode() + end[old.end_col_offset :]
                        lines[old.lineno - 1 : old.end_lineno] = [line]
    cell.source = "\n".join([*map(bytes.decode, lines), *(f"{name} = {x}" for name, x in code.items())]).strip()
    return notebook


def execute_notebook(source: Path, target: Path, parameters: Mapping[str, Any]) -> "NotebookNode":
    """Run one notebook in a kernel of its own, which starts in the folder of `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with Kernel(target.parent) as kernel:
        return kernel.execute(source, target, parameters)
