"""What the front page and the terminal say of studies with a known fault."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trecase
from report.support import RECORD, reported
from simulated import every, imprinted, study
from trecase.report.exports import write_exports
from trecase.report.front import write_front_page
from trecase.report.handover import Results
from trecase.simulation import split_into_lanes

QUICK = {"tests": ["parent", "strain"], "null_statistics": 2000}
PLANTED = {"b1": every(20, np.resize([3.0, -3.0, 0.6], 600)), "mean": 1500.0}
both_methods = pytest.mark.parametrize("method", ["moderated", "paper"])


def cross(genes=600, design=(3, 3), *, plant=None, sheet=None, **settings):
    return study(genes, design, plant=plant, sheet=sheet, settings=QUICK | settings)[1]


def shifted(experiment, log_odds):
    """Every share moved towards strain B, in genes by samples."""
    b = experiment.b * np.exp(log_odds)
    b = np.round(experiment.allelic * b / np.maximum(b + experiment.a, 1e-9))
    return replace(experiment, a=experiment.allelic - b, b=b).with_settings(keep_samples="all")


def noise(experiment, samples, spread, step=1):
    """One shift per gene, in every `step`-th gene, which these samples share."""
    genes = np.arange(len(experiment.genes))[:, None]
    odds = spread * np.random.default_rng(0).normal(size=genes.shape) * (genes % step == 0)
    return shifted(experiment, odds * np.isin(np.arange(len(experiment.samples)), samples))


@pytest.fixture
def report(tmp_path):
    """The terminal's lines, and the front page."""

    def report(experiment, *, mocks=True):
        results = Results(tmp_path, experiment, "")
        if not mocks:
            results.mocks = []
        lines = write_front_page(tmp_path / "index.html", "study", results, {}, RECORD)
        return lines, (tmp_path / "index.html").read_text().split("<script")[0]

    return report


def line(lines, words):
    (found,) = (text for text in lines if words in text)
    return found


def test_a_clean_study_leads_with_its_strong_calls_and_has_no_warning(report):
    experiment = cross(plant=PLANTED)
    genes, (lines, _) = trecase.fit(experiment), report(experiment)
    strength = genes["imprinting_strength"][imprinted(genes)]
    assert f"is found in {(strength != 'partial').sum()} of 600 tested genes: 10 maternal and 10 paternal" in lines[0]
    assert f"Partial imprinting is found in {(strength == 'partial').sum()} genes" in lines[0]
    assert not any(text.startswith("Warning") for text in lines)
    verdict = line(lines, "The error rate held between replicates.")
    assert "cannot see" in verdict and "little shared noise and no excess" in verdict


def test_unconfirmed_genes_are_counted_and_listed_apart(report, tmp_path):
    experiment = cross(plant=PLANTED | {"mean": [0.0] + [1500.0] * 599}, maternal_copies=2)
    experiment = replace(experiment, genes=experiment.genes.assign(chrom=""))
    lines, page = report(experiment, mocks=False)
    assert "0 maternal and 10 paternal" in lines[0] and "70:30 per copy" in lines[0]
    assert "set `maternal_tissue` to its genes" in lines[1]
    assert "not counted as imprinted" in page and "male&#39;s X" not in page
    results = Results(tmp_path, experiment, "")
    write_exports(results)
    book = pd.read_excel(tmp_path / "results" / "genes.xlsx", sheet_name=None)
    assert book["genes"]["crosses_agree"].isna().sum() == 1
    assert set(book["imprinted"]["imprinting"]) == {"paternal"}
    assert set(book["maternal unconfirmed"]["gene"]) >= set(experiment.genes["gene"][19::60])
    assert f"Not counted: {len(book['maternal unconfirmed'])} unconfirmed" in lines[0]
    assert not results.fitted["note"].str.contains("male").any()


@both_methods
def test_a_shift_towards_a_strain_opens_the_findings(report, method):
    lines, page = report(shifted(cross(200, method=method, plant={"b0": 0.0}), np.log(70 / 30)), mocks=False)
    assert float(re.match(r"Warning: .* the typical gene has (.*)% B reads", lines[0])[1]) == pytest.approx(70, abs=1)
    assert ("It is not removed" in lines[0]) == (method == "paper")
    assert page.index("genome is shifted") < page.index('class="cards"')


@both_methods
@pytest.mark.parametrize(("copies", "share", "advice"), [(1, 83, "egg"), (1, 67, "copies: 2"), (2, 50, "copies: 1")])
def test_a_shift_towards_a_parent_gets_the_advice_that_fits(method, copies, share, advice):
    experiment = cross(300, method=method, plant={"mean": 3000.0})
    experiment = shifted(experiment, np.log(share / (100 - share)) * np.where(experiment.mother_b, 1, -1))
    said = trecase.describe(experiment.with_settings(maternal_copies=copies))
    (text,) = said["text"][said["subject"] == "shift"]
    assert f"{share}% maternal" in text and advice in text
    assert not said["text"].str.contains("taken as a panel").any()
    assert said["text"].str.contains("maternal_copies").any() == ("copies" in advice)


@both_methods
def test_a_poor_library_is_named(method):
    experiment = cross(method=method)
    a, b = experiment.a.copy(), experiment.b.copy()
    a[:, 1], b[:, 1] = 20 * np.random.default_rng(0).poisson(np.array([a[:, 1], b[:, 1]]) / 20)
    said = trecase.describe(replace(experiment, a=a, b=b).with_settings(keep_samples="all"))
    text = line(said["text"][said["subject"] == "samples"], "poor library")
    assert [name in text for name in experiment.samples["sample"]] == [False, True, False, False, False, False]
    assert ("less weight" in text) == (method == "moderated")


def test_lanes_of_one_sample_per_cross_check_no_error_rate(report):
    lines, page = report(split_into_lanes(cross(1200, (1, 1)), 3))
    assert line(lines, "could not be checked").endswith("no cross has two samples with allele counts.")
    assert "6 rows of the sheet are added up to 2 samples" in page
    assert "had first been summed" in page and "With one sample per cross" in page


@both_methods
def test_one_litter_per_cross_is_seen_in_the_genome(report, method):
    lines, page = report(noise(cross(1000, method=method), [0, 1, 2], 0.4))
    assert "times the variance" in line(lines, "The error rate")
    assert ("Every test allows for it" in page) == (method == "moderated")
    assert any("p-values of `method: paper` do not" in text for text in lines) == (method == "paper")


@pytest.mark.parametrize(
    ("design", "plant", "why"),
    [((3, 0), {}, "both cross directions"), ((3, 3), {"b1": every(2, 3.0)}, "without a large parent effect")],
)
def test_shared_noise_that_cannot_be_learnt_is_a_warning(report, design, plant, why):
    assert why in line(report(cross(80, design, plant=plant), mocks=False)[0], "is not allowed for")


def test_genes_that_only_one_cross_shows_are_counted(tmp_path):
    experiment = cross(2000, plant={"mean": 2000.0})
    odds = 0.15 * np.random.default_rng(0).standard_t(2, (2000, 1))
    results = reported(tmp_path, shifted(experiment, odds * (experiment.cross == experiment.cross[0])))
    noted, page = results.fitted["note"].str.contains("only one cross"), (tmp_path / "index.html").read_text()
    assert noted.sum() > 1 and not imprinted(results.fitted[noted]).any()
    assert f"That leaves out {noted.sum()} genes" in page and "a call also needed both crosses" in page


def test_endosperm_that_shows_maternal_tissue_is_not_told_to_deny_it():
    experiment = cross(plant=PLANTED, maternal_copies=2)
    towards_mother = np.where(experiment.mother_b, 0.2, -0.2)
    notes = trecase.fit(shifted(experiment, towards_mother)).query("imprinting == 'maternal_unconfirmed'")["note"]
    assert len(notes) >= 10 and notes.str.contains("samples hold maternal").all()
    assert not notes.str.contains("`none`").any()


def test_a_small_genome_of_maternal_rna_is_a_shift_and_no_panel():
    maternal = np.random.default_rng(0).uniform(-4, -0.2, 200)
    said = trecase.describe(cross(200, plant={"b1": maternal}))
    assert said["subject"][0] == "shift" and not said["text"].str.contains("taken as a panel").any()


def test_a_panel_is_called_one_and_not_a_shifted_genome():
    said = trecase.describe(cross(60, plant={"b1": every(4, 0.0, 3.0)}))
    assert line(said["text"], "taken as a panel") and "shift" not in set(said["subject"])


def test_no_maternal_tissue_is_contradicted_by_the_genome(report):
    plant = {"in_mother": np.random.default_rng(0).lognormal(-0.7, 1.2, 600)}
    lines, _ = report(cross(plant=plant, sheet={"contamination": 0.08}, maternal_tissue="none"), mocks=False)
    assert line(lines, "contradicts `maternal_tissue: none`").startswith("Warning")


def test_a_batch_that_shifts_every_gene_is_absorbed_by_the_background(report):
    assert line(report(noise(cross(1500, (4, 4)), [1, 3, 5, 7], 1.0))[0], "The error rate held between replicates.")


def test_a_failure_names_the_sample(report):
    experiment = noise(cross(1500, plant={"mean": 1500.0}), [4], 3.0, step=15)
    lines, page = report(experiment)
    verdict = line(lines, "The error rate did not hold")
    assert f"{experiment.samples['sample'][4]} differs from its replicates" in verdict
    assert "the error rate between replicates did not hold, so" in page


def test_a_failure_names_the_group(report):
    experiment = noise(cross(1500, (4, 4), plant={"mean": 1500.0}), [1, 3], 3.0, step=15)
    verdict = line(report(experiment)[0], "The error rate did not hold")
    assert f"{', '.join(experiment.samples['sample'][[1, 3]])} differ together" in verdict


def test_a_failure_names_the_covariate(report):
    experiment = cross(1500, (2, 2), plant={"mean": 1500.0}, sheet={"day": list("abab")}, covariates=["day"])
    experiment = noise(noise(experiment, [0, 2], -3.0, step=15), [1, 3], 3.0, step=15)
    assert "`split_by: day`" in line(report(experiment)[0], "did not hold")
