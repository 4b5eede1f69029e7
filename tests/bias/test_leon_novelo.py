"""Error rates on simulated studies. Each tolerance is about four standard errors."""

from dataclasses import replace

import numpy as np
import pytest

import trecase
from shared_data import ROOT, needs_shared
from trecase.studies import leon_novelo as study

GENES = 10_000


def test_table_1_has_the_rates_of_an_independent_implementation():
    wanted = {
        ("Binomial", "exact", 0): (4.5, 0.9),
        ("Binomial", "z", 0): (4.9, 0.9),
        ("PG, q = 1/2", "code", 0): (2.9, 0.7),
        ("PG, q = 1/2", "paper", 0): (7.6, 1.1),
        ("PG, random φ", "code", 1): (3.5, 0.9),
        ("PG, random φ", "code", 0.2): (4.3, 0.9),
        ("PG, random φ", "paper", 1): (6.4, 1.1),
        ("PG, random φ", "paper", 0.2): (5.4, 1.1),
        ("Negative binomial", "", 1): (1.6, 0.6),
        ("Negative binomial", "", 0.2): (3.3, 0.8),
        ("PG, q from DNA", "code", 1): (11.2, 1.3),
        ("PG, q from DNA", "code", 0.2): (34.1, 2.0),
        (study.DEFAULT, "", 1): (5.1, 0.9),
        (study.DEFAULT, "", 0.2): (5.1, 0.9),
    }
    found = study.table_1(GENES).fillna(0).set_index(["model", "variant", "dna_depth"])["ours"]
    assert found.to_dict() == {key: pytest.approx(rate, abs=within) for key, (rate, within) in wanted.items()}


def test_figure_2_false_calls_rise_with_unmodelled_bias():
    found = study.figure_2(GENES, (1, 2, 5, 10, 20)).pivot(index="bias_percent", columns="model")["called"]
    np.testing.assert_allclose(found["Binomial, z"], [6.8, 12.1, 37.7, 70.4, 93.2], atol=2)
    np.testing.assert_allclose(found["PG, code priors"], [5.8, 11.7, 35.8, 65.1, 87.1], atol=2)
    np.testing.assert_allclose(found["PG, paper priors"], [13.4, 22.1, 51.3, 79.7, 95.8], atol=2)


def test_figure_3_false_calls_rise_with_the_error_in_q():
    found = study.figure_3(GENES, (0.35, 0.5, 0.65)).pivot(index="bias", columns="error_percent")
    wanted = [[2.7, 2.8, 4.8, 18.0, 44.1], [2.9, 3.3, 6.8, 27.5, 58.5], [2.9, 3.6, 9.8, 39.0, 71.1]]
    np.testing.assert_allclose(found, wanted, atol=2)


def test_only_the_default_survives_overdispersion():
    found = study.overdispersion(2_000, [0.02])
    np.testing.assert_allclose(found["called"][:5], [42.8, 37.9, 45.1, 30.3, 25.2], atol=4.5)
    assert found["called"][5] < 7


def test_the_default_holds_its_level_and_power_under_bias_and_overdispersion():
    rng = np.random.default_rng(0)
    theta = rng.choice([0.25, 0.5, 0.75], GENES, p=[0.1, 0.8, 0.1])
    bias, rho = rng.uniform(0.35, 0.65, GENES), np.exp(rng.normal(-4.5, 1, GENES)).clip(max=0.9)
    table = trecase.imbalance(study.draw_study(GENES, bias=bias, theta=theta, rho=rho, dna_depth=1), published=False)
    assert (table["p"][theta == 0.5] < 0.05).mean() <= 0.06
    assert (table["p"][theta != 0.5] < 0.05).mean() >= 0.85


def test_simulated_q_finds_duplications_and_halves_the_false_calls():
    pytest.importorskip("pybwa")
    table = study.planted_duplications(150)
    signs = np.sign(table["bias"] - 0.5)
    assert signs.equals(table["copy_in"].map({"A": 1.0, "B": -1.0, "neither": 0.0}))
    assert (table["ambiguity"] > 0).equals(table["copy_in"] != "neither")
    assert (table["pg_fixed_p"] < 0.05).sum() < (table["pg_half_p"] < 0.05).sum() / 2


def test_lines_are_biased_only_at_paralogs():
    pytest.importorskip("pybwa")
    assert 4 <= (study.biased_crosses(study.lines_by_tester(80, 4)) > 0).sum() <= 8


@needs_shared
def test_dna_against_dna_gives_almost_no_calls():
    tewhey = trecase.load(ROOT / "params/published/tewhey.yaml")
    dna = tewhey.select(samples=~tewhey.rna)
    mock = replace(dna, samples=dna.samples.assign(assay=["rna"] * 3 + ["dna"] * 2))
    table = trecase.imbalance(mock, published=False)
    assert table["p"].count() > 3_600
    assert (table["fdr"] < 0.05).sum() <= 5
