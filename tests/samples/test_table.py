"""The table's form, its figures, and the settings that bear on it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strict import no_warnings
from trecase.samples.checks import check_samples
from trecase.simulation import draw_counts, realistic_genome, sample_sheet
from trecase.simulation.mixups import MIXUPS, thin, totals_only

pytestmark = no_warnings


def test_shares_match_what_the_labels_predict(genome):
    study = draw_counts(genome, sample_sheet(1, 1, inbreds=1, sexes="FM"), maternal_copies=2)
    table = check_samples(study).table
    np.testing.assert_allclose(table["autosome_expected"], [1 / 3, 2 / 3, 0, 1] * 2)
    np.testing.assert_array_equal(table["x_expected"], [np.nan, np.nan, 0, 1, 0, 1, 0, 1])
    np.testing.assert_array_equal(table["mito_expected"], [0, 1] * 4)
    for part in ("autosome", "x", "mito"):
        assert (table[f"{part}_share"] - table[f"{part}_expected"]).abs().max() < 0.01
    np.testing.assert_array_equal(table["reads"], study.total.sum(axis=0))
    np.testing.assert_array_equal(table["allelic_reads"], (study.a + study.b).sum(axis=0))
    assert check_samples(totals_only(study)).table.filter(like="_share").isna().all(axis=None)


@pytest.mark.parametrize("keep_all", [False, True])
def test_keep_samples_overrides_the_verdict_but_not_the_problem(genome, keep_all):
    study, [first, second] = MIXUPS["two samples exchanged"](genome, sample_sheet(3, 3), 0)
    keep = "All" if keep_all else [study.samples["sample"][first]]
    table = check_samples(study.with_settings(keep_samples=keep)).table
    assert list(table.index[~table["used"]]) == ([] if keep_all else [second])
    assert list(table.index[table["problem"] != ""]) == [first, second]


def test_levels_have_their_own_strains_and_rows_keep_their_order(genome):
    clean = draw_counts(genome, sample_sheet(2, 2))
    faulty, [culprit] = MIXUPS["F1 is an inbred"](genome, sample_sheet(2, 2, strains=("C", "D")), 1)
    both = replace(
        clean,
        samples=pd.concat([clean.samples.assign(pair="AB"), faulty.samples.assign(pair="CD")]),
        **{name: np.hstack([getattr(clean, name), getattr(faulty, name)]) for name in ("total", "a", "b")},
    )
    study = both.select(samples=[4, 0, 5, 1, 6, 2, 7, 3]).with_settings(split_by="pair")
    table = check_samples(study).table
    assert list(table["sample"]) == list(study.samples["sample"])
    assert list(table.index[~table["used"]]) == [2 * culprit]
    assert table["problem"][2 * culprit].endswith(f"inbred {faulty.samples['mother'][culprit]}.")


def test_an_f1_without_allele_counts_is_used_and_noted(genome):
    study = draw_counts(genome, sample_sheet(2, 2))
    table = check_samples(replace(study, a=study.a * [0, 1, 1, 1], b=study.b * [0, 1, 1, 1])).table
    assert table["used"].all()
    assert "0 allele-specific reads" in table["problem"][0]


def test_one_sample_is_judged_only_on_what_it_shows(genome):
    study = draw_counts(genome, sample_sheet(1, 0))
    assert check_samples(study).table["used"].all()
    assert not check_samples(replace(study, b=0 * study.b)).table["used"].any()
    assert check_samples(replace(study, b=0 * study.b).select(genes=slice(10))).table["used"].all()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    genes=st.sampled_from([0, 3, 60, 700]),
    others=st.sampled_from([1, 8]),
    missing=st.sampled_from([0, 0.3, 1]),
    seed=st.integers(0, 1_000),
)
def test_any_study_gets_a_row_per_sample_and_a_reason_per_verdict(genes, others, missing, seed):
    rng = np.random.default_rng(seed)
    genome = realistic_genome(genes, x=others, y=others, mitochondrial=others, seed=seed)
    study = draw_counts(genome, sample_sheet(2, 2, inbreds=2, sexes="FM", dna=2), seed=seed)
    size = len(study.samples)
    study = thin(study, rng.choice([0, 0.01, 1, 1], size), rng)
    holes = {name: rng.random(study.a.shape) < missing * rng.integers(2, size=size) for name in ("total", "a")}
    study = replace(study, **{name: np.where(hole, np.nan, getattr(study, name)) for name, hole in holes.items()})
    study = replace(study, samples=study.samples.iloc[rng.permutation(size)] if seed % 2 else study.samples)
    study = study.select(samples=rng.permutation(size)[: rng.integers(1, size + 1)])
    table = check_samples(study).table
    assert list(table["sample"]) == list(study.samples["sample"])
    assert (table["problem"][~table["used"]] != "").all()
    assert not table["problem"].str.contains(r"\bnan\b|\s\s|\s[:.]").any()
