"""Exports, and the sentences that sum a run up."""

from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import generate
import trecase
from run.support import ODD_GENES, finished_run
from simulated import study
from trecase import columns
from trecase.frames import write_tsv
from trecase.models.imbalance.diagnostics import MODELS
from trecase.report.design import across_levels
from trecase.report.front import findings
from trecase.report.handover import Results
from trecase.report.methods import methods
from trecase.report.sentences.samples import problem_sentences
from trecase.tables.levels import split

VERSIONS = dict.fromkeys(["trecase", "python", "numpy", "scipy", "numba"], "1")


def test_gene_names_stay_text_in_the_spreadsheet():
    sheet = openpyxl.load_workbook(finished_run()[1] / "results" / "genes.xlsx")["genes"]
    names = sheet["A"][1:]
    assert {cell.data_type for cell in names} == {"s"}
    assert len(names) == 320
    assert set(ODD_GENES) <= {cell.value for cell in names}


def test_tracks_hold_the_calls_counted_from_zero():
    settings, output, _ = finished_run()
    genes = trecase.fit(trecase.load(settings)).set_index("gene")
    rows = [line.split("\t") for line in (output / "tracks" / "imprinted.bed").read_text().splitlines()[1:]]
    assert {row[3] for row in rows} == set(genes.index[genes["imprinting"].isin(["maternal", "paternal"])])
    for chrom, start, end, name, *_ in rows:
        assert [chrom, int(start) + 1, int(end)] == list(genes.loc[name, ["chrom", "start", "end"]])


def test_text_with_quotes_and_tabs_survives_a_tsv(tmp_path):
    table = pd.DataFrame({"gene": ['5" end', "a\tb", "c"], "p": [1e-300, np.nan, 0.1]})
    write_tsv(table, tmp_path / "t.tsv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "t.tsv", sep="\t"), table)


def test_one_direction_is_never_reported_as_imprinting(tmp_path):
    experiment = study(400, (3, 0))[1]
    with_profile = replace(experiment, genes=experiment.genes.assign(maternal_tissue=1.0))
    results = Results(tmp_path, with_profile, "")
    imprinting, strain, *_ = findings(results)
    assert imprinting.figure == "Not tested"
    assert "allelic imbalance" in strain.label
    text = methods(results, VERSIONS)[0]
    assert "We tested for allelic imbalance, at" in text
    assert not any(words in text for words in ("Imprinting", "Maternal", "parent-of-origin", "Noise shared", "otal"))


def test_methods_follow_the_run(tmp_path):
    experiment = study(400, settings={"method": "paper", "calibration": "genomic_control", "fdr": 0.1})[1]
    results = Results(tmp_path, replace(experiment, total=experiment.total * np.nan), "")
    text, references = methods(results, VERSIONS)
    assert all(words in text for words in ("genomic control", "rate of 0.1 ", "beta-binomial", "3 A x B"))
    assert not any(words in text for words in ("negative binomial", "library size", "Bayes", "centred"))
    assert [reference.split()[0] for reference in references] == ["Benjamini", "Zou"]


def test_a_sentence_names_its_levels_unless_it_holds_for_all():
    rows = [("a", "tested", "Same."), ("b", "tested", "Same."), ("b", "warning", "Only here.")]
    said = across_levels(pd.DataFrame(rows, columns=["day", "topic", "text"]), "day")
    assert list(said["text"]) == ["Same.", "b: Only here."]


def test_methods_claim_no_more_than_was_used(tmp_path):
    def text(experiment, name):
        results = Results(tmp_path / name, experiment, "")
        return methods(results, VERSIONS)[0]

    experiment = study(100, dna=2, plant={"mean": 2000.0})[1]
    with_table = replace(experiment, genes=experiment.genes.assign(bias=0.5))
    assert "taken from the DNA controls." in text(with_table, "both")
    assert "We tested" not in text(experiment.with_settings(min_total=1e12, min_allelic=1e12), "none")


def test_a_problem_that_samples_share_is_said_once():
    checked = pd.DataFrame(
        {"sample": list("abcd"), "used": [False, False, True, True], "problem": ["X.", "X.", "X.", ""]}
    )
    assert problem_sentences(checked) == [("Each of a and b is excluded.", "X."), ("c is kept.", "X.")]


def test_the_page_on_results_is_current():
    assert generate.RESULTS_PAGE.read_text() == generate.results_page(), "run: python docs/generate.py"


def test_every_column_that_a_run_writes_is_declared():
    published = {prefix + part for prefix in MODELS for part in columns.MODEL_PARTS}
    declared = {
        "genes": {*columns.GENES},
        "samples": {*columns.SHEET, *columns.CHECKS, *columns.SAMPLES},
        "imbalance": {*columns.IMBALANCE, *columns.PUBLISHED, *published},
    }
    lesser = {*columns.LESSER, *declared["genes"], *declared["imbalance"]}
    files = list((finished_run()[1] / "results").glob("*.tsv"))
    assert len(files) >= 7
    for file in files:
        assert set(pd.read_csv(file, sep="\t", nrows=0)) <= declared.get(file.stem, lesser), file.name


def test_a_misspelt_column_fails_and_one_that_does_not_apply_is_empty():
    experiment = study(50)[1]
    (level,) = split(experiment, trecase.check(experiment), trecase.fit(experiment))
    assert level.has("parent_p") and not level.has("parent_lambda")
    with pytest.raises(KeyError):
        level.has("parents_p")
