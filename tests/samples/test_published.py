"""Real studies: the known bad samples are excluded, and no others."""

from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

from shared_data import ROOT, needs_shared
from trecase.readers import load
from trecase.samples.checks import check_samples

pytestmark = needs_shared


@cache
def checked(name):
    study = load(ROOT / f"params/published/{name}.yaml")
    return study, check_samples(study)


def excluded(checks):
    return list(checks.table["sample"][~checks.table["used"]])


@pytest.mark.parametrize("name", ["santini", "paschold", "pignatta", "pacini", "tewhey", "xin", "hsieh"])
def test_correct_studies_lose_no_sample(name):
    study, checks = checked(name)
    assert excluded(checks) == []
    assert excluded(check_samples(study.with_settings(maternal_copies=1, split_by=None))) == []


@pytest.mark.parametrize(("name", "rows"), [("hsieh", [3, 3, 4, 3, 4]), ("gehring", [2, 3])])
def test_runs_of_one_library_are_added_up(name, rows):
    study, checks = checked(name)
    assert [len(x.rows) for x in checks.sums] == rows
    assert [row for x in checks.sums for row in x.rows] == list(study.samples["sample"])  # consecutive accessions


@pytest.mark.parametrize("name", ["santini", "paschold", "pignatta", "pacini", "boatwright", "tewhey"])
def test_replicates_and_chromosomes_stay_as_they_are(name):
    _, checks = checked(name)
    assert (checks.sums, checks.chromosomes) == ((), ())


def test_boatwright_loses_its_abnormal_parent():
    assert excluded(checked("boatwright")[1]) == ["Tpr_1"]


def test_waters_keeps_one_run_of_each_library(tmp_path):
    runs = ["SRR364453", "SRR364454", "SRR415002", "SRR415003"]
    sheet = pd.DataFrame({"sample": runs, "mother": ["B73", "Mo17"] * 2, "father": ["Mo17", "B73"] * 2})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    study = load(ROOT / "params/published/waters.yaml", overrides={"samples": str(tmp_path / "sheet.csv")})
    assert excluded(check_samples(study)) == runs[2:]


def test_each_blastocyst_is_caught_when_its_direction_is_reversed():
    study = load(ROOT / "params/published/santini.yaml")
    for i, name in enumerate(study.samples["sample"]):
        samples = study.samples.copy()
        samples.loc[i, ["mother", "father"]] = samples.loc[i, ["father", "mother"]].to_numpy()
        assert excluded(check_samples(replace(study, samples=samples))) == [name]
