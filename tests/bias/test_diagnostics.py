from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trecase
from trecase.models.imbalance import diagnostics
from trecase.models.imbalance.published import PooledCross
from trecase.simulation import draw_counts, realistic_genome, sample_sheet
from trecase.studies.leon_novelo import draw_study

CALL, NONE = 0.01, 0.5


def test_the_parents_rna_shows_assignment_error():
    genome = realistic_genome(50).assign(mean=[1.0] + [20_000.0] * 49, allelic_share=0.5, rho=1e-6)
    experiment = draw_counts(genome, sample_sheet(2, 2, inbreds=2), misassignment=0.02)
    inbred_b = experiment.mother_b & experiment.father_b
    experiment.a[1, inbred_b] = experiment.b[1, inbred_b] / 4
    table = diagnostics.assignment_error(experiment)
    np.testing.assert_allclose(table[["error_a", "error_b"]][2:], 0.02, atol=0.01)
    assert table["error_b"][1] == pytest.approx(0.2) and np.isnan(table["error_a"][0])
    assert list(np.flatnonzero(table["misassigned"])) == [1]


@pytest.fixture
def calls():
    return pd.DataFrame(
        {
            "pg_dna_p": [NONE, NONE, NONE, NONE, CALL, CALL, np.nan],
            "pg_half_p": [CALL, CALL, CALL, NONE, CALL, NONE, CALL],
            "pg_fixed_p": [NONE, NONE, CALL, NONE, CALL, CALL, NONE],
            "nb_p": NONE,
            "autosomal": True,
            "table_bias": [0.7, 0.3, 0.5, 0.5, 0.5, 0.6, 1.0],
            "ambiguity": [0.4, 0, 0, 0, 0, 0, 0],
            "error_a": 0.0,
            "error_b": np.nan,
            "misassigned": [False, False, False, True, False, False, False],
        }
    )


def test_concordance_counts_each_cell(calls):
    row = diagnostics.concordance(calls, diagnostics.dna_standard(calls)).set_index("model").loc["PG, q = 1/2"]
    assert row.tolist() == pytest.approx([6, 1 / 6, 1 / 6, 3 / 6, 1 / 6, 3 / 4, 1 / 2])
    assert list(diagnostics.biased(calls).index) == [0, 1, 5]
    assert diagnostics.dna_standard(calls.drop(columns=["nb_p", "pg_dna_p"])) is None


def test_each_filter_has_its_cost_and_its_false_positives(calls):
    table = diagnostics.filtering(calls)
    assert list(table["kept"] * 7) == pytest.approx([7, 6, 6, 5, 3, 7])
    assert list(table["false positive rate"]) == pytest.approx([3 / 4, 2 / 3, 1, 1, 1 / 2, 1 / 4])


@pytest.mark.parametrize("direction", [(3, 0), (0, 3)])
def test_a_call_holds_until_the_bias_would_explain_it(direction):
    share = np.array([0.525, 0.425, 0.9, 0.1])
    genome = realistic_genome(4).assign(mean=1e5, rho=1e-9, b0=np.log(share / (1 - share)), b1=0.0)
    experiment = draw_counts(genome, sample_sheet(*direction))
    table = diagnostics.sliding_bias(PooledCross.of(experiment, experiment.rna))
    np.testing.assert_array_equal(table["pg_b_up_to"], [0.5, 0.4, 0.65, np.nan])
    np.testing.assert_array_equal(table["pg_a_down_to"], [0.55, 0.45, np.nan, 0.35])
    assert list(table["pg_robust"]) == [False, False, True, True]


def test_the_search_of_the_grid_finds_what_a_fit_at_every_bias_does():
    experiment = draw_study(400, theta=np.linspace(0.2, 0.8, 400), bias=0.5)
    thinned = np.geomspace(1e-3, 1, 400)[np.random.default_rng(0).permutation(400), None]
    experiment = replace(experiment, a=np.rint(experiment.a * thinned), b=np.rint(experiment.b * thinned))
    cross, grid = PooledCross.of(experiment, experiment.rna), experiment.settings.bias_grid
    fits = pd.concat(pd.DataFrame(cross.pg_fixed(bias)._asdict()).assign(bias=bias) for bias in grid)
    table = diagnostics.sliding_bias(cross)
    np.testing.assert_allclose(table["pg_b_up_to"], fits["bias"].where(fits["low"] > 0.5).groupby(level=0).max())
    np.testing.assert_allclose(table["pg_a_down_to"], fits["bias"].where(fits["high"] < 0.5).groupby(level=0).min())
    assert table["pg_b_up_to"].nunique() == table["pg_a_down_to"].nunique() == len(grid)


def test_the_default_call_is_lost_just_beyond_its_range():
    experiment = draw_study(300, theta=np.resize([0.5, 0.5, 0.5, 0.3, 0.7], 300), bias=0.55, rho=0.005)

    def told(bias):
        given = replace(experiment, genes=experiment.genes.assign(bias=bias))
        return trecase.imbalance(given).merge(diagnostics.bias_evidence(given))

    ranges = diagnostics.call_ranges(experiment, told(0.55)).dropna(subset="bias_from")
    assert len(ranges) > 100
    for shift, holds in ((-0.01, True), (0.01, False)):
        edge = (ranges["bias_to"] + shift).where(ranges["higher"] == "B", ranges["bias_from"] - shift)
        p = told(edge.reindex(range(300), fill_value=0.55))["p"][ranges.index]
        assert ((p < 0.05) == holds).mean() > 0.95


def test_a_call_is_suspect_if_the_other_parent_errs_towards_it():
    table = pd.DataFrame({"theta": [0.9, 0.9, 0.1, 0.1], "error_a": [0.3, 0, 0.3, 0], "error_b": [0, 0.3, np.nan, 0.3]})
    assert list(diagnostics.favoured_by_error(table)) == [True, False, False, True]


def test_a_table_does_not_move_the_range_of_a_call_made_with_dna():
    experiment = draw_study(200, theta=np.resize([0.5, 0.8], 200), bias=0.4, dna_depth=1)
    with_table = replace(experiment, genes=experiment.genes.assign(bias=0.5))
    alone, both = (
        diagnostics.call_ranges(given, trecase.imbalance(given).merge(diagnostics.bias_evidence(given)))
        .query("theta > 0.7")["bias_to"]
        .median()
        for given in (experiment, with_table)
    )
    assert both == pytest.approx(alone, abs=0.002)
