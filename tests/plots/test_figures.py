"""The figures show the right numbers."""

from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import trecase
from simulated import every, study
from trecase.analysis import mock_crosses
from trecase.plots import calibration, effects, gene, imprinting, samples, style, xce
from trecase.tables import samples as skew
from trecase.tables.imprinting import calls, with_calls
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
    assert len(points(ax, "maternal, strong")) >= 38
    assert (np.median(points(ax, "maternal"), axis=0) > 0.9).all()
    assert ax.get_xlabel() == "Maternal share in CAST x WSB"


def test_unconfirmed_genes_have_a_mark_of_their_own(level, ax):
    call = level.table["imprinting"].mask(level.table.index % 20 == 9, "maternal_unconfirmed")
    imprinting.reciprocal_shares(replace(level, table=level.table.assign(imprinting=call)), ax=ax)
    faces = {x.get_label().split()[0]: tuple(x.get_facecolor()[0]) for x in ax.collections}
    assert len(points(ax, "unconfirmed")) >= 20
    assert faces["unconfirmed"] != faces["maternal,"]


def test_calls_are_listed_strongest_first():
    _, experiment = study(300, plant={"b1": every(10, np.resize([0.7, 1.8, -4.0], 300)), "mean": 4000.0})
    listed = calls(split(experiment, trecase.check(experiment), trecase.fit(experiment))[0])
    strengths = listed["strength"][listed["strength"] != listed["strength"].shift()]
    assert list(strengths) == ["complete", "strong", "partial"]


def test_a_misspelt_column_is_an_error(level):
    assert not level.has("parent_lambda")
    with pytest.raises(KeyError):
        level.has("parent_lamda")


def test_strain_effects_fall_on_the_higher_strains_side(level, ax):
    bars = {patch.get_label(): patch.get_data() for patch in effects.strain_shares(level, ax=ax).patches}
    _, cast, wsb = bars.values()
    assert wsb.values.sum() > 50 > 5 * cast.values.sum()
    assert wsb.values[wsb.edges[1:] <= 0.5].sum() == 0


def test_skew_by_strain_has_xist_on_the_other_side(level, ax):
    xce.skew(skew.females(level.whole, trecase.check(level.whole)), by_strain=True, ax=ax)
    assert points(ax, "cells")[:, 0].mean() == pytest.approx(0.25, abs=0.08)
    assert points(ax, "Xist")[:, 0].mean() > 0.6


def test_a_cross_has_one_colour_in_every_figure():
    _, experiment = study(300, (4, 4), plant={"mean": 2000.0})
    experiment = experiment.select(samples=np.arange(8)[::-1])  # whatever the order of the sheet
    checked, (left, middle, right) = trecase.check(experiment), Figure().subplots(1, 3)
    samples.components(samples.similarity(experiment, checked), ax=left)
    gene.gene_share(experiment, checked, experiment.genes["gene"][0], ax=middle)
    calibration.mock_qq(split(experiment, checked, mock_crosses(experiment))[0], ax=right)
    lines = {line.get_label(): line.get_color().lower() for line in right.lines}
    assert lines["A x B"] != lines["B x A"]
    for ax, crosses in ((left, experiment.cross), (middle, sorted(experiment.cross))):
        assert list(map(mpl.colors.to_hex, ax.collections[0].get_facecolor())) == [lines[x] for x in crosses]


def test_gene_figure_puts_each_sample_in_its_crosss_row(level, ax):
    gene.gene_share(level.whole, trecase.check(level.whole), level.table["gene"][9], ax=ax)
    share, row = ax.collections[0].get_offsets().T
    assert [label.get_text() for label in ax.get_yticklabels()] == ["CAST x WSB", "WSB x CAST"]
    assert list(share > 0.5) == list(row > 0.5)


@pytest.mark.parametrize(
    "design",
    [
        {"settings": {"maternal_copies": 2}},
        {"x": 60, "sheet": {"true_tau": [0.3, 0.5, 0.8] * 2}},
        {"dna": 2, "plant": {"bias": np.resize([0.3, 0.5, 0.7], 300)}},
    ],
    ids=["endosperm", "skew", "DNA"],
)
def test_a_gene_without_effects_lies_on_its_ticks(design, ax):
    plant = {"b0": 0.0, "b1": 0.0, "mean": 1e5, "rho": 1e-5, "allelic_share": 0.5} | design.get("plant", {})
    experiment = study(300, **design | {"plant": plant})[1]
    checked = trecase.check(experiment)
    gene.gene_share(experiment, checked, experiment.genes["gene"].iloc[-3], ax=ax)
    dots, ticks = ax.collections[0].get_offsets()[:6, 0], points(ax, "no effect")[:6, 0]
    assert np.abs(dots - ticks).max() < 0.04 < 0.1 < np.abs(dots - 0.5).max()


def test_map_labels_do_not_overlap(level, ax):
    imprinting.genome_map(level, ax=ax).figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 15
    assert not any(box.overlaps(other) for k, box in enumerate(boxes) for other in boxes[:k])


def test_many_levels_are_drawn_as_one_that_has_every_call(level):
    table = level.table
    quarters = [table["imprinting"].where(table.index // 10 % 4 == k, "undetermined") for k in range(4)]
    levels = [replace(level, name=str(k), table=table.assign(imprinting=x)) for k, x in enumerate(quarters)]
    assert len(with_calls(levels[:3])) == 3
    (merged,) = with_calls(levels)
    assert calls(merged).equals(calls(level))


def test_the_planners_legend_is_clear_of_its_curves(ax):
    designs = pd.DataFrame([(n, depth, 0.1) for n in (2, 3, 12) for depth in (2, 80)])
    designs.columns = ["replicates", "depth", "parent_power"]
    trecase.plots.planner.by_depth(designs, "parent", 0.8, ax=ax).figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["2", "3", "12"]
    assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)
