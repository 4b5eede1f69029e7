"""`method: paper`: the reference values, and calibration."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import trecase
from shared_data import SHARED, needs_shared
from simulated import below, every, study
from trecase.likelihood.counts import Counts
from trecase.simulation import draw_counts, realistic_genome, sample_sheet

PAPER = {"method": "paper", "calibration": "none"}


@pytest.mark.parametrize(
    "folder",
    [
        Path(__file__).parent / "reference",
        pytest.param(SHARED / "reference" / "both-sexes", marks=needs_shared),
        pytest.param(SHARED / "reference" / "females", marks=needs_shared),
    ],
    ids=lambda folder: folder.name,
)
def test_statistics_match_the_reference(folder):
    files = {name: folder / f"{name}.tsv" for name in ("counts", "samples", "genes")}
    genes = trecase.fit(trecase.load(files | PAPER | {"min_total": 0, "keep_samples": "all"})).set_index("gene")
    for row in pd.read_csv(folder / "expected.tsv", sep="\t").itertuples():
        gene = genes.loc[row.gene]
        assert (gene["model"], gene[f"{row.test}_df"]) == (row.model, row.df)
        assert gene[f"{row.test}_stat"] == pytest.approx(row.stat, abs=0.005)
        assert gene["loglik"] == pytest.approx(row.loglik, abs=0.002)
        assert gene["loglik"] > row.rxseq_loglik - 0.01


def test_a_gene_with_two_maxima_gets_no_false_statistic():
    """The model does not quite fit an imprinted gene with a trans effect, and either dispersion can take the blame."""
    plant = {"b1": np.resize([3.0, 3.0, -3.0, -3.0], 1500), "trans": np.resize([1.5, -1.5], 1500)}
    sheet = sample_sheet(6, 6, inbreds=4, sexes="FM")
    genes = trecase.fit(draw_counts(realistic_genome(1500).assign(**plant), sheet, **PAPER, keep_samples="all"))
    assert genes["sex_parent_stat"].notna().mean() > 0.9
    assert (genes["sex_parent_stat"] > 15).sum() <= 3


def test_genomic_control_divides_by_the_median_inflation():
    _, experiment = study(500, settings=PAPER | {"calibration": "genomic_control"})
    genes = trecase.fit(experiment).query("model == 'trecase'")
    factor = genes["parent_stat"].median() / stats.chi2.median(1)
    assert factor > 1.1
    assert genes["parent_p"].to_numpy() == pytest.approx(stats.chi2.sf(genes["parent_stat"] / factor, 1))


@pytest.mark.parametrize(("design", "permuted"), [((3, 3), False), ((6, 6), True)])
def test_calibration_holds_the_error_rate_among_many_true_effects(design, permuted):
    settings = {"method": "paper", "tests": ["strain", "parent"], "null_statistics": 20_000}
    genome, experiment = study(3000, design, inbreds=2, settings=settings)
    genes = trecase.fit(experiment).query("model == 'trecase'")
    for test, truth in (("strain", genome["b0"]), ("parent", genome["b1"])):
        null = genes[truth[genes.index] == 0]
        assert (genes[f"{test}_permutations"] > 0).all() == permuted
        assert 0.02 < below(null[f"{test}_p"]) < 0.075
        assert 0.02 < below(null[f"{test}_empirical_p"]) < 0.075
    assert below(genes["strain_p"][genome["b0"].abs() > 0.5]) > 0.9


def test_the_parsimonious_model_is_the_consistency_null():
    _, experiment = study(100, inbreds=3, plant={"trans": every(5, 0.5)}, settings=PAPER)
    free, tied = trecase.fit(experiment), trecase.fit(experiment.with_settings(parsimonious=True))
    joint = free["model"] == "trecase"
    drop = 2 * (free["loglik"] - tied["loglik"])
    assert drop[joint].to_numpy() == pytest.approx(free["consistency_stat"][joint], abs=0.02)
    assert (tied["strain_df"][joint] == 1).all()
    assert tied["consistency_p"].isna().all()


@pytest.mark.parametrize("method", ["paper", "moderated"])
def test_gc_content_explains_sample_specific_enrichment(method, monkeypatch):
    monkeypatch.setattr("trecase.samples.noise.POOR", np.inf)  # weights would absorb part of the distortion
    rng = np.random.default_rng(0)
    gc = rng.uniform(0.3, 0.7, 1500)
    _, experiment = study(1500, (4, 4), inbreds=4, plant={"gc": gc}, settings=PAPER | {"method": method})
    distortion = np.exp(np.outer(gc - 0.5, rng.normal(0, 3, 16)))
    experiment = replace(experiment, total=np.round(experiment.total * distortion)).with_settings(keep_samples="all")
    without = replace(experiment, genes=experiment.genes.assign(gc=np.nan))
    assert trecase.fit(experiment)["phi"].median() < 0.7 * trecase.fit(without)["phi"].median()


@pytest.mark.parametrize("method", ["paper", "moderated"])
def test_a_failed_fit_has_a_status_and_no_p_value(method, monkeypatch):
    _, experiment = study(50, settings=PAPER | {"method": method})
    experiment.total[7] = 12345
    real = Counts.fit

    def failing(self, *arguments, **options):
        fits = real(self, *arguments, **options)
        fits.loglik[(self.observed.total == 12345).any(axis=1)] = np.nan
        return fits

    monkeypatch.setattr(Counts, "fit", failing)
    genes = trecase.fit(experiment)
    assert genes.index[genes["status"] == "the fit did not converge"].tolist() == [7]
    assert genes.filter(regex="_(p|fdr|log2fc)$").loc[7].isna().all()
    assert genes.loc[7, "imprinting"] == ""


def test_undeclared_endosperm_is_not_called_maternal():
    genome, experiment = study(1000, (6, 6), settings=PAPER | {"maternal_copies": 2, "tests": ["parent"]})
    genes = trecase.fit(experiment.with_settings(maternal_copies=1))
    assert (genes["parent_fdr"] < 0.05).mean() > 0.8
    assert (genes["imprinting"][genome["b1"] == 0] == "maternal").sum() <= 3
