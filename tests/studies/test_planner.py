from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

from trecase import InputError
from trecase.run.study import run_study
from trecase.settings import Settings
from trecase.simulation import draw_counts, realistic_genome, sample_sheet
from trecase.studies import planner, planner_check
from trecase.studies.planner_genes import population
from trecase.studies.planner_plan import read_plan
from trecase.workers import Workers

WORKERS = Workers(Settings(threads=1))


def pilot(folder, genes=600, sheet=None, change=lambda experiment: experiment, **settings):
    sheet = sample_sheet(3, 3) if sheet is None else sheet
    planner_check.write_pilot(change(draw_counts(realistic_genome(genes), sheet, **settings)), folder)
    return folder


def test_prediction_comes_true_from_a_simulated_pilot(tmp_path):
    plan = read_plan(replicates=4, depths=10, parent_effect=0.65, parent_genes=0.1, size="full")
    found = planner_check.from_simulated_pilot(plan, realistic_genome(15_000), (3, 10), tmp_path, WORKERS)
    assert found["achieved"].between(0.3, 0.95).all()
    assert found["predicted"].to_numpy() == pytest.approx(found["achieved"].to_numpy(), abs=0.05)


def test_rarer_effects_are_harder_to_find():
    genes = population(read_plan())
    rare, common = (
        planner.power(read_plan(parent_effect=0.62, parent_genes=share), genes, [(4, 20)], WORKERS)
        for share in (0.002, 0.2)
    )
    assert common["parent_power"][0] > rare["parent_power"][0] + 0.1


def test_spread_of_shrunken_dispersions_is_restored(tmp_path):
    drawn = population(read_plan(pilot=pilot(tmp_path, 8_000))).draw(20_000, 0).query("informative")
    assert np.log(pd.read_csv(tmp_path / "results" / "genes.tsv", sep="\t")["rho"]).std() < 0.7
    assert np.log(drawn["rho"]).agg(["mean", "std"]).tolist() == pytest.approx([-5.3, 1], abs=0.2)
    assert np.log(drawn["phi"]).agg(["mean", "std"]).tolist() == pytest.approx([-4, 0.8], abs=0.1)


@pytest.mark.parametrize(("rho", "sample_cost", "many"), [(0.2, 20, True), (1e-4, 300, False)])
def test_budget_goes_on_samples_only_if_they_differ(rho, sample_cost, many):
    plan = read_plan(rho=rho, budget=3_000, sample_cost=sample_cost, million_reads_cost=100, parent_effect=0.65)
    designs = planner.budget_power(plan, population(plan), WORKERS)
    assert designs["cost"].to_numpy() == pytest.approx(3_000)
    replicates = planner.best(designs, "parent")["replicates"]
    assert replicates >= 10 if many else replicates == 2


def test_pilot_without_totals_needs_its_depth(tmp_path):
    pilot(tmp_path, change=lambda e: replace(e, total=np.full_like(e.total, np.nan)), maternal_copies=2)
    with pytest.raises(InputError, match="pilot_depth"):
        population(read_plan(pilot=tmp_path))
    genes = population(read_plan(pilot=tmp_path, pilot_depth=10))
    assert (genes.totals, genes.maternal_copies) == (False, 2)
    assert planner.power(read_plan(), genes, [(4, 10)], WORKERS)["parent_power"][0] > 0.6


def test_split_pilot_needs_a_level(tmp_path):
    sheet = sample_sheet(2, 2, sexes="FM")
    sheet = sheet.assign(stage=np.where(sheet["sex"] == "F", "1", "2"))
    pilot(tmp_path, sheet=sheet, split_by="stage")
    with pytest.raises(InputError, match="split by `stage`"):
        population(read_plan(pilot=tmp_path))
    assert "has 4 F1 samples" in population(read_plan(pilot=tmp_path, level=2)).source


def test_pilot_without_replicates_is_rough(tmp_path):
    assert population(read_plan(pilot=pilot(tmp_path, sheet=sample_sheet(1, 1)))).rough


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"genes": 100}, "needs 200"), ({"method": "paper", "calibration": "none"}, "default method")],
)
def test_unfit_pilot_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        population(read_plan(pilot=pilot(tmp_path, **settings)))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"budget": 100}, "smallest study"),
        ({"budget": "lots"}, "`budget` is 'lots'"),
        ({"fdr": 5}, "`fdr` is 5"),
        ({"parent_effect": 70}, "0.7 is 70:30"),
        ({"depths": [20_000_000]}, "Millions of reads"),
        ({"replicates": [1, 3]}, "`replicates`"),
        ({"replicates": []}, "`replicates`"),
        ({"sample_cost": float("nan")}, "`sample_cost`"),
        ({"level": "liver"}, "describes a pilot"),
        ({"pilot": "run", "rho": 0.1}, "Remove `rho`"),
        ({"buget": 1}, "Did you mean `budget`"),
        ({"pilot": "no/such/run"}, "no results/genes.tsv"),
    ],
)
def test_bad_parameters_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        population(read_plan(**parameters))


def test_lists_may_be_typed_in_any_way():
    plan = read_plan(replicates="6, 3,3", depths=2.5)
    assert (plan.replicates, plan.depths) == ((3, 6), (2.5,))


@pytest.mark.slow
def test_notebook_plans_from_a_pilot(tmp_path):
    changes = {"pilot": str(pilot(tmp_path / "pilot", 3_000)), "replicates": "[2, 4]", "depths": "3"}
    page = run_study("planner", tmp_path / "plan", changes | {"budget": "1000"}, Console(quiet=True))
    assert "the best of these designs has" in page.read_text(encoding="utf-8")
    grid = pd.read_csv(page.parent / "results" / "planner_grid.tsv", sep="\t")
    assert grid["cost"].tolist() == [4 * 165, 8 * 165]
    assert grid["strain_power"][1] > grid["strain_power"][0] + 0.1
