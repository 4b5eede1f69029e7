"""The figures show the right numbers, and the notebooks cope with each kind of design."""

from dataclasses import replace

import matplotlib as mpl
import nbformat
import numpy as np
import pytest
from matplotlib.figure import Figure

import trecase
from simulated import every, study
from trecase import bundled
from trecase.notebook import page, step
from trecase.plots import effects, gene, imprinting, style, xce
from trecase.tables import skew
from trecase.tables.levels import split


@pytest.fixture(scope="module")
def level():
    plant = {"b1": every(10, -3.0), "b0": every(7, 1.5), "mean": 2000.0}
    _, experiment = study(400, plant=plant, x=40, skew=0.75, strains=("CAST", "WSB"))
    return split(experiment, trecase.check(experiment), trecase.fit(experiment))[0]


@pytest.fixture
def ax():
    with mpl.rc_context(style.RC):
        yield Figure((10, 7), layout="constrained").subplots()


def points(ax, label):
    return next(np.array(x.get_offsets()) for x in ax.collections if x.get_label().startswith(label))


def test_maternal_genes_lie_top_right(level, ax):
    assert imprinting.reciprocal_shares(level, ax=ax) is ax
    assert len(points(ax, "maternal")) >= 38
    assert (np.median(points(ax, "maternal"), axis=0) > 0.9).all()
    assert ax.get_xlabel() == "Maternal share in CAST x WSB"


def test_strain_effects_fall_on_the_higher_strains_side(level, ax):
    bars = {patch.get_label(): patch.get_data() for patch in effects.strain_shares(level, ax=ax).patches}
    assert bars["WSB higher"].values.sum() > 50 > 5 * bars["CAST higher"].values.sum()
    assert bars["WSB higher"].edges.min() == 0.5


def test_skew_by_strain_has_xist_on_the_other_side(level, ax):
    xce.skew(skew.females(level.whole, trecase.check(level.whole)), by_strain=True, ax=ax)
    assert points(ax, "cells")[:, 0].mean() == pytest.approx(0.25, abs=0.08)
    assert points(ax, "Xist")[:, 0].mean() > 0.6


def test_gene_figure_puts_each_sample_in_its_crosss_row(level, ax):
    gene.gene_share(level.whole, trecase.check(level.whole), level.table["gene"][9], ax=ax)
    share, row = ax.collections[0].get_offsets().T
    assert [label.get_text() for label in ax.get_yticklabels()] == ["CAST x WSB", "WSB x CAST"]
    assert list(share > 0.5) == list(row > 0.5)


def test_map_labels_do_not_overlap(level, ax):
    imprinting.genome_map(level, ax=ax).figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 15
    assert not any(box.overlaps(other) for k, box in enumerate(boxes) for other in boxes[:k])


def without(experiment, *counts):
    return replace(experiment, **dict.fromkeys(counts, experiment.total * np.nan))


def by_stage():
    stages = {"stage": lambda sheet: np.where(np.arange(len(sheet)) % 2, "early", "late")}
    return study(
        300,
        (4, 4),
        x=30,
        skew=0.97,
        plant={"b1": every(20, 3.0)},
        sheet=stages,
        settings={"split_by": "stage"},
    )[1]


DESIGNS = {
    "no totals, one of each": (lambda: without(study(300, (1, 1))[1], "total"), "could not be checked"),
    "no alleles": (lambda: without(study(300, inbreds=2)[1], "a", "b"), "no allele-specific reads"),
    "inbreds only": (lambda: study(300, (0, 0), inbreds=3, x=20)[1], "there is no F1 female"),
    "one direction": (lambda: study(300, (3, 0))[1], "with one cross direction"),
    "levels": (by_stage, "differs between the levels"),
    "three genes": (lambda: study(3)[1], "imprinting is found in"),
    "nothing testable": (lambda: study(50, settings={"min_total": 1e12})[1], "were not tested"),
    "one test": (lambda: study(300, inbreds=2, settings={"tests": "dominance"})[1], "leaves out `parent`"),
    "paper": (
        lambda: study(200, (4, 4), settings={"method": "paper", "null_statistics": 1000})[1],
        "divided by",
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("design", DESIGNS)
def test_notebooks_cope_with_the_design(design, tmp_path, monkeypatch):
    make, sentence = DESIGNS[design]
    experiment, shown = make(), []

    def checked_figure(figure):
        assert all(ax.has_data() for ax in figure.axes), "an empty panel"
        return "<svg/>"

    monkeypatch.setattr(step, "_load", lambda _: (experiment, ""))
    monkeypatch.setattr(page, "display", lambda bundle, **_: shown.append(bundle["text/plain"]))
    monkeypatch.setattr(page, "as_svg", checked_figure)
    for path in bundled.pipeline()[:5]:
        names = {"output": tmp_path}
        for cell in [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"][1:]:
            exec(cell.source, names)
    assert sentence in "\n".join(shown)
    assert " nan" not in "\n".join(text for text in shown if "\n" not in text)
