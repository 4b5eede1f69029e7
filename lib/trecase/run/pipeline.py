"""`trecase run`: read the study, execute the notebooks in order, and write the report."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

import trecase
from trecase import bundled
from trecase.errors import InputError
from trecase.run.folder import FRONT_PAGE, run_folder
from trecase.run.kernel import Kernel
from trecase.run.provenance import Progress
from trecase.settings import Settings
from trecase.settings.file import read_settings

if TYPE_CHECKING:
    pass

# pandas and the report's modules are imported after the kernel has been started, so that the two load together.

_PARSED_VARIABLE = "TRECASE_PARSED"


def run(file: Path, output: Path | None, overrides: Mapping[str, str], console: Console) -> Path:
    """Analyse the study of a settings file, and return the report's front page."""
    progress = Progress(console)
    sources = _notebooks(read_settings(file, overrides=overrides))
    with run_folder(output or Path("reports", file.stem)) as folder, ExitStack() as stack:
        parsed = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder.staging.parent)), "parsed")
        start = folder.staging / "notebooks", {_PARSED_VARIABLE: str(parsed)}
        kernel = stack.enter_context(Kernel(*start))
        with progress.stage("read", "Read the counts"):
            settings, record = _read(file, overrides, folder, parsed, sources)
        from trecase.report.notebooks import render_notebook, title_of

        executed = {}
        for number, source in enumerate(sources, 1):
            with progress.stage(source.stem, f"[{number}/{len(sources)}] {source.stem}: {title_of(source)}"):
                executed[source.stem] = kernel.execute(
                    source, start[0] / source.name, _parameters(source, settings)
                )
                (start[0] / f"{source.stem}.html").write_text(render_notebook(executed[source.stem]))
        (folder.staging / FRONT_PAGE).write_text("")
        folder.publish(record | progress.record())
        return folder.output / FRONT_PAGE


def _notebooks(settings: Settings) -> list[Path]:
    own = {path.stem: path for path in settings.notebooks}
    if len(own) < len(settings.notebooks):
        raise InputError("`notebooks`: two of them have the same name. Rename one.")
    return list(({path.stem: path for path in bundled.pipeline()} | own).values())


def _read(file, overrides, folder, parsed, sources):
    from trecase.notebook import handover

    experiment = trecase.load(file, overrides=overrides)
    key = handover.fingerprint(experiment)
    handover.leave_parsed(parsed, experiment, key)
    return experiment.settings, {"fingerprint": key}


def _parameters(source: Path, settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude_defaults=True) | {"output": ".."}
