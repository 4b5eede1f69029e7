"""One notebook of a run: its settings, its data, and the tables that earlier notebooks have left."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import trecase
from trecase.experiment import Experiment
from trecase.notebook import handover
from trecase.notebook.page import Page
from trecase.notebook.parameters import Request, requested
from trecase.settings.file import read_settings
from trecase.tables.levels import Level, split
from trecase.tables.text import gene_names


class Step(Page):
    """Start a notebook with `step = Step(globals())`, after its `parameters` cell.

    Every setting is a parameter, so the notebook must not use a setting's name (`genes`, `samples`, `counts`,
    `bias`, `fdr`, ...) for a variable of its own.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        request = requested(parameters)
        self.experiment, self._fingerprint = _load(request)
        self.settings = self.experiment.settings
        project = Path.cwd().parent if Path.cwd().name == "notebooks" else Path.cwd()
        super().__init__(parameters.get("output") or project / "reports" / f"{request.name}.notebooks")
        names = self.experiment.samples.to_csv() + "".join(gene_names(self.experiment.genes).tolist())
        self.style["text.parse_math"] = "$" not in names  # a name with dollar signs is no formula
        if _finished_otherwise(self.folder, self._fingerprint):
            self.folder /= "rerun"
            self.say(
                "The settings, the data or trecase have changed since this folder's report was made. "
                "Its results are left as they are, and new ones go to `rerun/`."
            )

    def table(self, name: str, compute: Callable[[Experiment], pd.DataFrame]) -> pd.DataFrame:
        """`results/NAME.tsv`: as a notebook left it for the same data and settings, or else computed now."""
        table = handover.take(self.folder, name, self._fingerprint)
        if table is None or not (self.folder / "results" / f"{name}.tsv").is_file():
            table = self.save(name, compute(self.experiment))
            handover.leave(self.folder, name, table, self._fingerprint)
        return table

    @cached_property
    def checked(self) -> pd.DataFrame:
        """The result of `trecase.check`."""
        return self.table("samples", trecase.check)

    @cached_property
    def described(self) -> pd.DataFrame:
        """The result of `trecase.describe`."""
        return self.table("design", lambda experiment: trecase.describe(experiment, self.checked))

    @cached_property
    def fitted(self) -> pd.DataFrame:
        """The result of `trecase.fit`."""
        return self.table("genes", trecase.fit)

    def levels(self, table: pd.DataFrame) -> list[Level]:
        """Each level of `split_by` with its rows of a result table; without it, one level with no name."""
        return split(self.experiment, self.checked, table)

    def each_level(
        self, name: str, caption: str, levels: list[Level], draw: Callable[..., Any], **layout: Any
    ) -> None:
        """A figure with a panel for each level, drawn by `draw(level, ax=ax)`. With no level, nothing."""
        if not levels:
            return
        layout = {"columns": 2 if len(levels) == 4 else 3} | layout
        with self.figure(name, caption, panels=len(levels), **layout) as axes:
            for index, (level, ax) in enumerate(zip(levels, axes if levels[1:] else [axes], strict=True)):
                draw(level, ax=ax)
                if level.name:
                    ax.set_title(level.name)
                if index and level.strains == levels[0].strains and (legend := ax.get_legend()):
                    legend.remove()


def _load(request: Request) -> tuple[Experiment, str]:
    parsed = handover.take_parsed()
    if parsed and parsed[0].settings == read_settings(request.source, overrides=request.overrides):
        return parsed
    experiment = trecase.load(request.source, overrides=request.overrides)
    return experiment, handover.fingerprint(experiment)


def _finished_otherwise(folder: Path, fingerprint: str) -> bool:
    record = folder / "provenance.json"
    return record.is_file() and json.loads(record.read_bytes()).get("fingerprint") != fingerprint
