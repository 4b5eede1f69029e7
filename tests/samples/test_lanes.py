"""Rows that are one library or one individual are added up, and replicates are not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trecase
from strict import no_warnings
from trecase.samples.checks import check_samples
from trecase.simulation import draw_counts, in_lanes, realistic_genome, sample_sheet
from trecase.simulation.mixups import MIXUPS, alleles_only, thin, totals_only, with_counts
from trecase.tables.levels import split

pytestmark = no_warnings

VIEWS = [lambda study: study, alleles_only, totals_only]


def lanes_of(study, shares=(1, 1, 1)):
    return in_lanes(study, shares, np.random.default_rng(0))


def with_columns(study, **columns):
    return replace(study, samples=study.samples.assign(**columns))


def named(lanes):
    return with_columns(lanes, individual=lanes.samples["sample"].str.split("_L").str[0])


def assert_sums_to(lanes, study):
    checked = check_samples(lanes)
    assert checked.table["used"].all()
    for layer in ("total", "a", "b"):
        np.testing.assert_array_equal(getattr(checked.levels[""], layer), getattr(study, layer))
    return checked


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    ("design", "shares"), [((2, 2), (1, 1, 1)), ((1, 1), (1, 1)), ((2, 2), (8, 3, 1)), ((2, 0), (1,) * 6)], ids=str
)
def test_a_study_of_lanes_becomes_its_libraries(genome, view, design, shares):
    study = draw_counts(genome, sample_sheet(*design))
    checked = assert_sums_to(view(lanes_of(study, shares)), view(study))
    assert [(len(x.rows), x.reason) for x in checked.sums] == [(len(shares), "lanes")] * sum(design)


@pytest.mark.parametrize(
    "changes", [{"mean": lambda genes: genes["mean"] / 15}, {"rho": 0.3, "phi": 0.5}], ids=["shallow", "low input"]
)
def test_lanes_of_poor_libraries(genome, changes):
    study = draw_counts(genome.assign(**changes), sample_sheet(2, 2))
    assert_sums_to(lanes_of(study), study)


def test_lanes_that_vary_a_little(genome):
    study, rng = draw_counts(genome, sample_sheet(2, 2)), np.random.default_rng(1)
    lanes = lanes_of(study)
    lanes = thin(lanes, 0.9 * np.exp(rng.normal(0, 0.012, lanes.total.shape)), rng)
    assert [len(x.rows) for x in check_samples(lanes).sums] == [3] * 4


@pytest.mark.parametrize(
    ("genes", "quiet", "depth"), [(3_000, 1, 0.03), (3_000, 0.25, 1), (3_000, 0.25, 0.1), (150, 1, 1)]
)
def test_replicates_are_not_added_up(genes, quiet, depth):
    for seed in range(3):
        genome = realistic_genome(genes, seed=seed).eval(f"phi = phi * {quiet}\nrho = rho * {quiet}")
        study = draw_counts(genome, sample_sheet(3, seed).assign(depth=depth), seed=seed)
        assert [check_samples(view(study)).sums for view in VIEWS] == [()] * 3


def test_results_are_those_of_the_summed_lanes(genome):
    study = draw_counts(genome.iloc[::4], sample_sheet(2, 2))
    lanes = lanes_of(study)
    fitted, table = trecase.fit(lanes), trecase.check(lanes)
    pd.testing.assert_frame_equal(fitted, trecase.fit(study))
    assert list(table["added_to"]) == list(np.repeat(study.samples["sample"] + "_L1", 3))
    assert table["problem"][1].startswith("It is added up with 2 other rows, as AxB_F1_L1")
    np.testing.assert_array_equal(table["tau"], np.repeat(trecase.check(study)["tau"], 3))
    np.testing.assert_array_equal(split(lanes, table, fitted)[0].experiment.total, study.total)
    assert trecase.describe(lanes, table)["text"].str.contains("12 rows of the sheet are added up to 4 samples").any()


def test_one_library_in_two_lanes_among_replicates(genome):
    study, rows = MIXUPS["library sequenced twice"](genome, sample_sheet(3, 3), 0)
    [summed] = check_samples(study).sums
    assert set(summed.rows) == set(study.samples["sample"][rows])


@pytest.mark.parametrize("view", [lambda lanes: lanes, named])
def test_a_copy_of_a_lane_is_excluded_and_not_added(genome, view):
    study = draw_counts(genome, sample_sheet(2, 2))
    lanes = lanes_of(study).select(samples=[*range(12), 0])
    checked = check_samples(view(with_columns(lanes, sample=[*lanes.samples["sample"][:12], "AxB_F1_L4"])))
    assert list(checked.table["used"]) == [True] * 12 + [False]
    np.testing.assert_array_equal(checked.levels[""].total, study.total)


def test_different_individuals_are_never_lanes(genome):
    lanes = lanes_of(draw_counts(genome, sample_sheet(1, 1)))
    checked = check_samples(with_columns(lanes, individual=lanes.samples["sample"]))
    assert (checked.sums, checked.used.all()) == ((), True)


@pytest.mark.parametrize("cells", [12, 60])
def test_cells_that_each_show_one_allele_of_most_genes(genome, cells):
    genes = genome.assign(mean=genome["mean"] * 2 / cells, rho=3.0, phi=1.0)
    animals = sample_sheet(1, 1, sexes="FM")
    sheet = animals.iloc[np.repeat(range(4), cells)].reset_index(drop=True)
    depth = np.random.default_rng(0).lognormal(0, 1, len(sheet))
    sheet = sheet.assign(individual=sheet["sample"], sample=[f"cell{i}" for i in sheet.index], depth=depth)
    study = draw_counts(genes, sheet.assign(true_tau=np.resize([0.0, 1.0], len(sheet))))
    checked = check_samples(study)
    assert checked.table["used"].all()
    assert {(len(x.rows), x.reason) for x in checked.sums} == {(cells, "individual")}
    np.testing.assert_array_equal(checked.levels[""].a, study.a.reshape(-1, 4, cells).sum(axis=2))
    copied = check_samples(with_counts(study, 1, study.select(samples=[0])))
    assert list(np.flatnonzero(~copied.table["used"])) == [1]


@pytest.mark.parametrize("truth", [{"father": "A"}, {"mother": "B", "father": "A"}, {"sex": "M"}], ids=str)
def test_a_mislabelled_lane_is_left_out_of_its_individual(genome, truth):
    sheet = sample_sheet(2, 2)
    lanes = named(lanes_of(draw_counts(genome, sheet)))
    stray = draw_counts(genome, sheet.head(1).assign(depth=0.3, **truth), seed=5)
    checked = check_samples(with_counts(lanes, 0, stray))
    assert list(checked.table["used"]) == [False] + [True] * 11
    assert checked.sums[0].rows == ("AxB_F1_L2", "AxB_F1_L3")


@pytest.mark.parametrize(("column", "value"), [("mother", "B"), ("sex", "M")])
def test_an_individual_with_two_labels_is_refused(genome, column, value):
    lanes = named(lanes_of(draw_counts(genome.head(50), sample_sheet(1, 1))))
    lanes.samples.loc[1, column] = value
    with pytest.raises(
        trecase.InputError, match=f"`{column}` of individual AxB_F1 is . in AxB_F1_L1 and . in AxB_F1_L2"
    ):
        check_samples(lanes)


def test_dna_and_other_levels_of_an_individual_stay_apart(genome):
    study = draw_counts(genome, sample_sheet(4, 0, dna=1))
    study = with_columns(study, individual="mouse", tissue=["liver", "liver", "brain", "brain", "brain"])
    checked = check_samples(study.with_settings(split_by="tissue"))
    assert [(x.level, x.rows) for x in checked.sums] == [
        ("liver", ("AxB_F1", "AxB_F2")),
        ("brain", ("AxB_F3", "AxB_F4")),
    ]
    assert list(checked.levels["brain"].samples["assay"]) == ["rna", "dna"]


def test_the_sheet_and_the_missing_counts_of_a_sum(genome):
    study = draw_counts(genome.head(3), sample_sheet(2, 0)).with_settings(covariates=["batch", "rin"])
    total = np.array([[90, 30], [30, np.nan], [np.nan, np.nan]])
    alleles = np.array([[20, 10], [10, np.nan], [np.nan, np.nan]])
    study = with_columns(
        replace(study, total=total, a=alleles, b=alleles),
        individual="mouse",
        sex=["", "F"],
        library_size=[1_000.0, 500.0],
        tau=[0.4, 0.8],
        batch=["y", "x"],
        rin=["7.5", "8.5"],
    )
    summed = check_samples(study).levels[""]
    np.testing.assert_array_equal(summed.a[:, 0], [30, 10, np.nan])
    np.testing.assert_array_equal(summed.total[:, 0], [120, 38, np.nan])  # 30 in a row with 120 of 150 reads
    assert list(summed.samples.loc[0, ["sex", "library_size", "tau", "batch", "rin"]]) == ["F", 1500, 0.5, "x+y", "8.0"]
