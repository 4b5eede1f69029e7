"""A widget that shows any gene by name."""

import ipywidgets as widgets
import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from trecase.errors import InputError
from trecase.experiment import Experiment
from trecase.notebook.page import as_svg
from trecase.plots import style
from trecase.plots.gene import gene_height, gene_share, gene_totals
from trecase.tables.gene import find_gene
from trecase.tables.results import main_columns
from trecase.tables.text import gene_names, sentence_html, table_html

_STYLE = "<style>.trecase-gene {overflow-x: auto} .trecase-gene :is(th, td) {padding: 0 0.6em}</style>"


def gene_explorer(experiment: Experiment, checked: pd.DataFrame, fitted: pd.DataFrame) -> widgets.VBox:
    """A search box over a gene's figure and estimates. The tables are those of `trecase.check` and `.fit`."""
    surest = fitted.sort_values(["imprinting_fdr", "strain_fdr"]).head(1)
    search = widgets.Text(description="Gene", placeholder="A name, then Enter", continuous_update=False)
    picture, estimates = widgets.Image(format="svg+xml"), widgets.HTML()
    draws = [draw for draw, x in ((gene_share, experiment.a), (gene_totals, experiment.total)) if np.isfinite(x).any()]
    height = gene_height(experiment, checked)

    def show(change: dict[str, str]) -> None:
        try:
            gene = experiment.genes["gene"].iloc[find_gene(experiment, change["new"])]
        except InputError as error:
            picture.layout.display, estimates.value = "none", sentence_html(str(error))
            return
        with mpl.rc_context(style.RC | {"text.parse_math": False}):
            figure = Figure((10, height), layout="constrained")
            for draw, ax in zip(draws, figure.subplots(1, len(draws), squeeze=False, sharey=True)[0], strict=True):
                draw(experiment, checked, change["new"], ax=ax)
            picture.value, picture.layout.display = as_svg(figure).encode(), None
        rows = main_columns(fitted[fitted["gene"] == gene], experiment.settings.split_by)
        estimates.value = f'{_STYLE}<div class="trecase-gene">{table_html(rows)}</div>'

    search.observe(show, "value")
    search.value = gene_names(surest).iloc[0]
    return widgets.VBox([search, picture, estimates])
