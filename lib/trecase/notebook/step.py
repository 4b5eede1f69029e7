"""One notebook of a run: its settings, its data, and the tables that earlier notebooks have left."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from IPython.display import display
from matplotlib.axes import Axes

import trecase
from trecase.experiment import Experiment
from trecase.notebook.page import Page
from trecase.notebook.parameters import Request, project_folder, requested
from trecase.plots.style import short
from trecase.settings.file import read_settings
from trecase.tables import handover
from trecase.tables.levels import Level
from trecase.tables.text import gene_names

_TITLE_PAD = 18  # points: room for a legend


class Step(Page, handover.Results):
    """Start a notebook with `step = Step(globals())`, after its `parameters` cell.

    Every setting is a parameter, so the notebook must not use a setting's name (`genes`, `samples`, `counts`,
    `bias`, `fdr`, ...) for a variable of its own.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        request = requested(parameters)
        experiment, fingerprint = _load(request)
        Page.__init__(self, parameters.get("output") or project_folder() / "reports" / f"{request.name}.notebooks")
        if _finished_otherwise(self.folder, fingerprint):
            self.folder /= "rerun"
            self.say(
                "The settings, the data or trecase have changed since this folder's report was made. "
                "Its results are left as they are, and new ones go to `rerun/`."
            )
        handover.Results.__init__(self, self.folder, experiment, fingerprint)
        names = experiment.samples.to_csv() + "".join(gene_names(experiment.genes).tolist())
        self.style["text.parse_math"] = "$" not in names  # a name with dollar signs is no formula

    def each_level(self, name: str, caption: str, levels: list[Level], draw: Callable[..., Any], **layout: Any) -> None:
        """A figure with a panel for each level, drawn by `draw(level, ax=ax)`. With no level, nothing."""
        if not levels:
            return
        layout = {"columns": 2 if len(levels) == 4 else 3} | layout
        with self.figure(name, caption, panels=len(levels), squeeze=False, **layout) as axes:
            for level, ax in zip(levels, axes, strict=True):
                draw(level, ax=ax)
                if level.name:
                    ax.set_title(short(level.name, 36), pad=_TITLE_PAD if _legend_is_above(ax) else None)
            for ax in axes[1:]:
                if ax.get_legend() and _legend_words(ax) == _legend_words(axes[0]):
                    ax.get_legend().remove()

    def explore(self) -> None:
        """Show the gene explorer. `trecase run` leaves it out, since a widget needs a live kernel."""
        if handover.take_parsed():
            self.say("The report's front page has a gene search. In JupyterLab, this cell shows a gene explorer.")
            return
        from trecase.notebook.explorer import gene_explorer

        display(gene_explorer(self.experiment, self.checked, self.fitted))


def _legend_words(ax: Axes) -> list[str]:
    legend = ax.get_legend()
    return [text.get_text() for text in legend.get_texts()] if legend else []


def _legend_is_above(ax: Axes) -> bool:
    legend = ax.get_legend()
    return legend is not None and legend.get_bbox_to_anchor().y0 >= ax.bbox.y1 - 1


def _load(request: Request) -> tuple[Experiment, str]:
    parsed = handover.take_parsed()
    if parsed and parsed[0].settings == read_settings(request.source, overrides=request.overrides):
        return replace(parsed[0]), parsed[1]  # a copy, so that what it caches ends with the notebook
    experiment = trecase.load(request.source, overrides=request.overrides)
    return experiment, handover.fingerprint_of(experiment)


def _finished_otherwise(folder: Path, fingerprint: str) -> bool:
    record = folder / "provenance.json"
    return record.is_file() and json.loads(record.read_bytes()).get("fingerprint") != fingerprint
