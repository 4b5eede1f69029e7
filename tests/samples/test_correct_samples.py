"""Biology and technical flaws that resemble a mix-up must lose no sample."""

from dataclasses import replace

import numpy as np
import pytest

from strict import no_warnings
from trecase.samples.checks import check_samples
from trecase.simulation import draw_counts, sample_sheet
from trecase.simulation.mixups import thin, totals_only, unannotated, with_counts

pytestmark = no_warnings


@pytest.fixture(
    params=[(1, 1, 0, "F"), (2, 2, 0, "F"), (4, 0, 0, "F"), (0, 3, 1, "FM"), (3, 3, 2, "FM"), (3, 3, 1, "M")],
    ids=str,
)
def sheet(request):
    forward, reverse, inbreds, sexes = request.param
    return sample_sheet(forward, reverse, inbreds=inbreds, sexes=sexes)


def assert_all_used(study):
    sexless = replace(study, samples=study.samples.assign(sex=""))
    for view in (
        study,
        unannotated(study),
        totals_only(study),
        sexless,
        replace(study, total=study.total * np.nan),
    ):
        table = check_samples(view).table
        assert table["used"].all(), table["problem"][~table["used"]].tolist()


def test_a_clean_study_has_no_problem(genome, sheet):
    assert (check_samples(draw_counts(genome, sheet)).table["problem"] == "").all()


@pytest.mark.parametrize("tau", [[0, 0.5, 0.5, 0.5], [1, 0.5, 0.5], [1], [0], [1, 0], [1, 1, 1, 0]], ids=str)
def test_fully_skewed_females(genome, sheet, tau):
    assert_all_used(draw_counts(genome, sheet.assign(true_tau=np.resize(tau, len(sheet)) * 1.0)))


@pytest.mark.parametrize("tau", [[1, 0, 1, 1], [0, 0.9, 0.1, 0.1], [0.5, 1, 0, 0.5]], ids=str)
def test_skew_is_not_imprinting_in_a_tissue_that_has_none(genome, tau):
    assert_all_used(draw_counts(genome.assign(b1=0.0), sample_sheet(2, 2).assign(true_tau=tau)))


def test_a_trace_of_a_male_among_females(genome):
    study, male = (draw_counts(genome, sample_sheet(3, 3, sexes=sex)) for sex in "FM")
    trace = thin(male.select(samples=[0]), 0.05, np.random.default_rng(0))
    assert_all_used(with_counts(study, 0, study.select(samples=[0]), trace))


def test_two_active_x_and_no_xist(genome, sheet):
    study = draw_counts(genome, sheet)
    early = study.xist[:, None] & (np.arange(len(sheet)) == 0)
    study = thin(study, np.where(early, 0.001, 1.0), np.random.default_rng(0))
    assert_all_used(study)


@pytest.mark.parametrize("declared", [1, 2])
def test_endosperm_with_reference_bias(genome, sheet, declared):
    study = draw_counts(genome.assign(bias=0.43), sheet, maternal_copies=2)
    assert_all_used(study.with_settings(maternal_copies=declared))


@pytest.mark.parametrize("tissue", [[0.2], [0.2, 0, 0, 0, 0, 0, 0], [0, 0.2, 0.2]], ids=str)
@pytest.mark.parametrize("uniform", [False, True])
def test_maternal_tissue_reference_bias_and_misassigned_reads(genome, sheet, tissue, uniform):
    genes = genome.assign(bias=0.43, in_mother=1.0 * (genome["chrom"] != "Y") if uniform else genome["in_mother"])
    assert_all_used(draw_counts(genes, sheet.assign(contamination=np.resize(tissue, len(sheet))), misassignment=0.04))


@pytest.mark.parametrize("nuclear", [[0.3], [0.6], [1.0], [1.0, 1.0, 0.0], [np.nan]], ids=str)
def test_mitochondria_with_nuclear_copies_or_no_snps(genome, sheet, nuclear):
    study = draw_counts(genome, sheet)
    moved = np.round(study.b * np.where(study.kind == "organelle", np.resize(nuclear, len(genome)), 0)[:, None])
    assert_all_used(replace(study, a=study.a + moved, b=study.b - moved))


@pytest.mark.parametrize("filler", [0.0, np.nan])
def test_inbreds_without_allele_counts(genome, filler):
    study = draw_counts(genome, sample_sheet(2, 2, inbreds=2, sexes="FM"))
    assert_all_used(replace(study, a=np.where(study.f1, study.a, filler), b=np.where(study.f1, study.b, filler)))


def test_strains_of_equal_expression_place_no_sample(genome):
    study = draw_counts(genome.assign(b0=0.0, trans=0.0), sample_sheet(2, 2, inbreds=2))
    assert check_samples(totals_only(study)).table["expression_position"].isna().all()


def test_replicates_with_sampling_noise_alone(genome, sheet):
    assert_all_used(draw_counts(genome.assign(phi=1e-8, rho=1e-8), sheet))


def test_counts_averaged_over_snps_are_not_duplicates(genome):
    study = draw_counts(genome.assign(rho=1e-8, mean=genome["mean"] * 4), sample_sheet(3, 3))
    assert_all_used(replace(study, a=np.round(study.a / 4), b=np.round(study.b / 4)))


def test_shallow_libraries_are_not_duplicates(genome):
    sheet = sample_sheet(3, 3).assign(depth=[0.03, 0.03, 1, 1, 1, 1])
    assert_all_used(draw_counts(genome, sheet))


def test_quiet_dna_controls_of_pooled_parents(genome):
    study = draw_counts(genome.assign(phi=1e-3), sample_sheet(2, 2, dna=3))
    pooled = ~study.rna & (study.kind == "organelle")[:, None]
    half = study.allelic // 2
    assert_all_used(replace(study, a=np.where(pooled, half, study.a), b=np.where(pooled, half, study.b)))


@pytest.mark.parametrize("genes", [1, 10, 40, 200])
def test_few_genes(genome, sheet, genes):
    assert_all_used(draw_counts(genome.sample(genes, random_state=0), sheet))
