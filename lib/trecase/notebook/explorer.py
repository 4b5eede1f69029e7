"""A widget that shows any gene by name."""

import ipywidgets as widgets
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from trecase.columns import GENES
from trecase.errors import InputError
from trecase.experiment import Experiment
from trecase.notebook.page import as_svg
from trecase.plots import style
from trecase.plots.gene import along_gene, gene_height, gene_share, gene_totals
from trecase.report.sentences.samples import tick_sentence
from trecase.report.templates import sentence_html, table_html
from trecase.tables.gene import find_gene
from trecase.tables.levels import gene_names, main_columns

_STYLE = """<style>
.trecase-gene {overflow-x: auto; line-height: 1.5}
.trecase-gene table {border-collapse: collapse}
.trecase-gene :is(th, td) {padding: 0.1em 0.6em; text-align: left; border-bottom: 1px solid #8884}
</style>"""
_DOTS = "A dot is a sample's raw reads, in its mother's colour, or grey for DNA. A red cross is an excluded sample."
_SNPS = " Below, a dot is a SNP in one direction of the cross, and a red cross is a SNP that was left out."
_SNP_INCHES = 2.2


def gene_explorer(experiment: Experiment, checked: pd.DataFrame, fitted: pd.DataFrame) -> widgets.VBox:
    """A search box over a gene's figure and estimates. The tables are those of `trecase.check` and `.fit`."""
    most_significant = fitted.sort_values(["imprinting_fdr", "strain_fdr"]).head(1)
    search = widgets.Text(description="Gene", placeholder="A name, then Enter", continuous_update=False)
    picture, estimates = widgets.Image(format="svg+xml"), widgets.HTML()
    draws = [draw for draw, x in ((gene_share, experiment.a), (gene_totals, experiment.total)) if np.isfinite(x).any()]
    height, split_by = gene_height(experiment, checked), experiment.settings.level_column
    pairs = experiment.samples[["strain_a", "strain_b"]].drop_duplicates().to_numpy()
    has_snps = experiment.counting is not None
    heights = [height, _SNP_INCHES] if has_snps else [height]
    dots = f"{_DOTS} {tick_sentence(experiment)}{_SNPS * has_snps}"
    key = sentence_html(f"{dots} Orange and green are {'; '.join(map(' and '.join, pairs))}.")

    def show(change: dict[str, str]) -> None:
        try:
            gene = experiment.genes["gene"].iloc[find_gene(experiment, change["new"])]
        except InputError as error:
            picture.layout.display, estimates.value = "none", sentence_html(str(error))
            return
        with style.applied(style.RC | {"text.parse_math": False}):
            figure = Figure((10, sum(heights)), layout="constrained")
            parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
            for draw, ax in zip(draws, parts[0].subplots(1, len(draws), squeeze=False, sharey=True)[0], strict=True):
                draw(experiment, checked, change["new"], ax=ax)
            if has_snps:
                along_gene(experiment, checked, change["new"], ax=parts[1].subplots())
            picture.value, picture.layout.display = as_svg(figure).encode(), None
        rows = _with_key(main_columns(fitted[fitted["gene"] == gene], split_by), split_by)
        estimates.value = f'{_STYLE}<div class="trecase-gene"><p>{key}</p>{table_html(rows)}</div>'

    search.observe(show, "value")
    search.value = gene_names(most_significant).iloc[0]
    return widgets.VBox([search, picture, estimates])


def _with_key(rows: pd.DataFrame, split_by: str | None) -> pd.DataFrame:
    """A row for each column of the gene's results, with its value in each level and its meaning."""
    values = rows.set_index(split_by) if split_by else rows.set_axis(["value"])
    table = values.astype(object).T.reset_index(names="column", allow_duplicates=True)
    table.insert(table.shape[1], "meaning", [GENES[name] for name in values], allow_duplicates=True)
    return table
