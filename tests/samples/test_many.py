"""Thousands of samples need neither a matrix of all pairs nor a figure as tall as a house."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from simulated import study
from trecase.plots import samples as plots
from trecase.samples.checks import libraries
from trecase.simulation import in_lanes
from trecase.simulation.mixups import alleles_only, totals_only


def test_a_copy_is_found_among_thousands_without_holding_all_pairs():
    _, experiment = study(80, (1500, 1500), plant={"mean": 500.0})
    for counts in (experiment.total, experiment.a, experiment.b):
        counts[:, 2900] = counts[:, 7]
    tracemalloc.start()
    try:
        pairs, _ = libraries.find_pairs(experiment, np.ones(3000, bool))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (pairs[0].first, pairs[0].second, pairs[0].shared_reads) == (7, 2900, True)
    assert peak < 3000**2 * 8


def test_the_pairs_that_are_compared_grow_in_step_with_the_samples(monkeypatch):
    compared, distances = [], libraries._Layer.distances

    def counting(layer, rows, columns):
        compared[-1] += len(rows) * len(columns)
        return distances(layer, rows, columns)

    monkeypatch.setattr(libraries._Layer, "distances", counting)
    _, experiment = study(60, (4400, 4400), plant={"mean": 500.0})
    for step in (8, 1):
        compared.append(0)
        libraries.find_pairs(experiment, np.arange(8800) % step == 0)
    assert compared[1] < 9 * compared[0]


@pytest.mark.parametrize("view", [lambda study: study, alleles_only, totals_only])
def test_groups_of_like_samples_hold_the_lanes_that_all_pairs_show(monkeypatch, view):
    lanes = view(in_lanes(study(500, (75, 75), plant={"mean": 2000.0})[1], [1, 1], np.random.default_rng(0)))
    for most in (300, 10):
        monkeypatch.setattr(libraries, "_ALL_PAIRS", most)
        pairs = libraries.find_pairs(lanes, np.ones(300, bool))[0]
        assert sorted(sorted(pair[:2]) for pair in pairs) == np.arange(300).reshape(-1, 2).tolist()


def test_figures_of_thousands_fit_a_page_and_name_the_excluded():
    table = pd.DataFrame({"sample": [f"s{k}" for k in range(2000)], "used": np.arange(2000) != 1234})
    departures = np.random.default_rng(0).normal(size=(2000, 20))
    left, right = Figure().subplots(1, 2)
    plots.sample_rows(left, table)
    plots.clustering(plots.Similarity(table, departures, departures, np.ones(20)), ax=right)
    assert plots.rows_size(2000)[1] < 11
    assert [[label.get_text() for label in ax.get_yticklabels()] for ax in (left, right)] == [["s1234 (excluded)"]] * 2
    assert "500 of 2,000" in right.get_xlabel()
