"""One notebook of a run: its settings, its data, and the tables that earlier notebooks have left."""

import json
import os
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

import trecase
from trecase import bundled
from trecase.errors import InputError
from trecase.experiment import Experiment
from trecase.frames import release_memory
from trecase.notebook.page import Page
from trecase.notebook.parameters import Request, requested
from trecase.report import handover
from trecase.report.design import warnings
from trecase.report.paths import MAIN_TABLES, PARSED_VARIABLE, RelativePaths
from trecase.report.sentences.samples import problem_sentences, verdict
from trecase.samples.checks import Checked
from trecase.samples.estimates import Estimates
from trecase.settings.file import origin, read_settings
from trecase.tables.levels import gene_names
from trecase.text import listed

_SET_BY_LOAD = ("experiment", "settings", "fingerprint", "tables", "folder", "style", "figures", "_ended", "_loaded")


@dataclass
class _Loaded:
    """The notebooks of a run share this, so that they estimate the samples once."""

    experiment: Experiment
    fingerprint: str
    stage: Checked | None = None


class Step(handover.Results, Page):
    """Start a notebook with `step = Step(globals())`, after its `parameters` cell.

    Every setting is a parameter, so the notebook must not use a setting's name (`genes`, `samples`, `counts`,
    `bias`, `fdr`, ...) for a variable of its own.
    """

    def __init__(self, parameters: MutableMapping[str, Any]) -> None:
        self._namespace, self._previous = parameters, _previous_study(parameters)
        self._output = parameters.get("output")
        self._request: Request | InputError
        try:
            self._request = requested(parameters)
        except InputError as error:
            self._request = error  # raised by `load`, once this has taken the previous step's place

    def __getattr__(self, name: str) -> Any:
        """A notebook that has not called `load` does so by its first use of the step."""
        if name in _SET_BY_LOAD:
            self.load()
        return object.__getattribute__(self, name)

    def load(self) -> Experiment:
        """`trecase.load` of the notebook's parameters. `trecase run` parses the counts once for all its notebooks.

        If it fails, the variables that hold the previous study are deleted, so that no cell shows that one instead.
        """
        release_memory()  # the previous notebook's
        try:
            if isinstance(self._request, InputError):
                raise self._request
            self._loaded = loaded = _load(self._request)
        except InputError:
            for name in self._previous:
                if self._namespace.get(name) is not self:
                    self._namespace.pop(name, None)
            raise
        experiment, fingerprint = loaded.experiment, loaded.fingerprint
        Page.__init__(self, self._output or bundled.project_folder() / "reports" / f"{self._request.name}.notebooks")
        if _run_fingerprint(self.folder) not in (None, fingerprint):
            self.folder /= "rerun"
            self.say(
                "The settings, the data or trecase have changed since this folder's report was made. "
                "Its results are left as they are, and new ones go to `rerun/`."
            )
        handover.Results.__init__(self, self.folder, experiment, fingerprint)
        if earlier := self.make_room():
            self.say(f"The folder's tables and figures were of other settings or data, and are now in `{earlier}`.")
        if loaded.stage and loaded.stage.table.equals(self.read("samples")):
            self.stage = loaded.stage
        names = experiment.samples.to_csv() + "".join(gene_names(experiment.genes).tolist())
        self.style["text.parse_math"] = "$" not in names  # a name with dollar signs is no formula
        return experiment

    def introduce(self, *subjects: str) -> None:
        """Name the study, its settings, the samples that are used, the output folder and the warnings.

        With `subjects` of `trecase.describe`, only the warnings on those are shown.
        """
        settings, request = self.settings, self._request
        assert isinstance(request, Request)
        source = None if isinstance(request.source, Mapping) else origin(request.source)
        relative = RelativePaths(source.parent if source else Path.cwd())
        file = f"`{source}`" if source else "no settings file"
        chosen = relative(settings.model_dump(mode="json", exclude_defaults=True))
        counts = chosen.pop("counts", "tables")
        counts = listed(f"`{name}`" for name in _files(counts))
        self.say(f"Study: {file}, with {len(self.experiment.genes):,} genes from {counts}.")
        if choices := [f"`{key}: {x}`" for key, x in chosen.items() if not isinstance(getattr(settings, key), Path)]:
            self.say(f"Settings that are not at their defaults: {', '.join(choices)}.".replace("'", ""))
        self.say(verdict(self.checked), problems=problem_sentences(self.checked))  # which the command prints
        self.say_all(f"Warning: {text}" for text in warnings(self.described, settings.level_column, *subjects))
        in_run = handover.destination(self.folder) != self.folder
        self.say("Tables and figures go to " + ("the report's folder." if in_run else f"`{self.folder}`."))

    def write_samples(self, estimates: Estimates) -> pd.DataFrame:
        """Leave them as `samples.tsv`, and return that table."""
        self.stage = self._loaded.stage = estimates.checked.with_table(estimates.table)
        return self.write("samples", estimates.table)

    def save(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Write a table of your own as `results/NAME.tsv`, and return it."""
        if Path(name).name.lower() in MAIN_TABLES:
            raise InputError(f"`{name}` is one of trecase's own tables: save yours under another name.")
        return super().save(name, table)

    def explore(self) -> None:
        """Show the gene explorer. `trecase run` leaves it out, since a widget needs a live kernel."""
        if _of_run():
            self.say("The report's front page has a gene search. In JupyterLab, this cell shows a gene explorer.")
            return
        from trecase.notebook.explorer import gene_explorer

        display(gene_explorer(self.experiment, self.checked, self.fitted))


def _files(counts: Any) -> list[Any]:
    if isinstance(counts, Mapping):
        return list(counts.values())
    return counts if isinstance(counts, list) else [counts]


@cache
def _of_run() -> _Loaded | None:
    """The study of the run that started this kernel."""
    file = os.environ.get(PARSED_VARIABLE)
    return _Loaded(*handover.read_parsed(Path(file))) if file else None


def _load(request: Request) -> _Loaded:
    source, overrides, base = request.source, request.overrides, request.base
    if (loaded := _of_run()) and loaded.experiment.settings == read_settings(source, overrides=overrides, base=base):
        return loaded
    experiment = trecase.load(source, overrides=overrides, base=base)
    return _Loaded(experiment, experiment.fingerprint())


def _run_fingerprint(folder: Path) -> str | None:
    """That of the run whose folder this is, finished or under way."""
    record = folder / handover.RECORD
    return json.loads(record.read_bytes()).get("fingerprint", "") if record.is_file() else None


def _previous_study(namespace: MutableMapping[str, Any]) -> list[str]:
    """The variables that hold trecase's objects, lists of them, or a step's tables."""
    steps = [x for x in namespace.values() if isinstance(x, Step)]
    tables = [table for step in steps for table in vars(step).get("tables", {}).values()]

    def is_result(value: Any) -> bool:
        if isinstance(value, pd.DataFrame):
            return any(value is table for table in tables)
        first = value[0] if isinstance(value, list) and value else value
        return type(first).__module__.startswith("trecase.")

    return [name for name, value in namespace.items() if is_result(value)]
