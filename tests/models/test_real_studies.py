"""What real studies have and the model lacks, under default settings. benchmarks/accuracy.py measures it in full."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import logit

import trecase
from simulated import below, every, imprinted, study
from trecase.report.error_rate import background_sentence
from trecase.simulation import draw_counts, realistic_genome, sample_sheet, split_into_lanes

UNCONFIRMED = "maternal_unconfirmed"
QUICK = {"tests": ["parent", "strain"], "null_statistics": 3000}
both_methods = pytest.mark.parametrize("method", ["moderated", "paper"])


def planted(genome):
    """One gene in 25 is imprinted, by log odds of 1 to 5 towards either parent."""
    return every(25, np.resize([1, -1, 2, -2, 3, -3, 5, -5], len(genome)))(genome)


def cross(genes=2500, design=(3, 3), *, plant=None, sheet=None, litter_noise=0.0, **settings):
    """The truth and the experiment."""
    settings = QUICK | settings | {"litter_noise": litter_noise}
    plant = {"b1": planted} | (plant or {})
    return study(genes, design, plant=plant, sheet=sheet, seed=31, settings=settings)


def true_and_false(genes, genome):
    right = genes["imprinting"] == np.select([genome["b1"] < 0, genome["b1"] > 0], ["maternal", "paternal"], "none")
    return right.sum(), (imprinted(genes) & ~right).sum()


def false_strain_share(genes, genome):
    return (genome["b0"][genes["strain_fdr"] <= 0.05] == 0).mean()


def with_genes(experiment, **columns):
    return replace(experiment, genes=experiment.genes.assign(**columns))


@cache
def clean():
    genome, experiment = cross()
    return genome, experiment, trecase.fit(experiment)


@cache
def contaminated(method):
    """8% of the reads come from a tissue that expresses some genes very strongly."""
    rng = np.random.default_rng(31)
    enrichment = rng.lognormal(0, 1.2, 2500) * np.where(rng.random(2500) < 0.01, 30, 1)
    plant = {"in_mother": enrichment / enrichment.mean()}
    genome, experiment = cross(2500, (4, 4), plant=plant, sheet={"contamination": 0.08}, method=method)
    return genome, experiment, trecase.fit(experiment)


@both_methods
def test_noise_that_a_litter_shares_is_not_imprinting(method):
    genome, experiment = cross(design=(4, 4), litter_noise=1.0, method=method)
    genes = trecase.fit(experiment)
    true, false = true_and_false(genes, genome)
    assert true > 60 and false <= 0.1 * true
    if method == "moderated":
        assert below(genes["parent_p"][genome["b1"] == 0]) < 0.07
        assert false_strain_share(genes, genome) < 0.075


def test_where_litters_can_be_odd_one_cross_alone_makes_no_call():
    genome, sheet = realistic_genome(6000, seed=5), sample_sheet(4, 4)
    by_cross = np.random.default_rng(5).standard_t(3, (len(genome), 2)) * np.sqrt(2 * genome[["rho"]].to_numpy())
    genes = trecase.fit(draw_counts(genome, sheet, shift=np.repeat(by_cross, 4, axis=1), **QUICK))
    noted = genes["note"].str.contains("only one cross")
    assert genes["crosses_agree"][imprinted(genes)].all()
    assert noted.any()
    assert (genome["b1"][noted] == 0).mean() > 0.5
    assert true_and_false(genes, genome)[0] > 30


def test_lanes_give_the_calls_of_their_sum():
    _, experiment, genes = clean()
    in_lanes = trecase.fit(split_into_lanes(experiment, 3))
    assert (in_lanes["imprinting"] == genes["imprinting"]).all()
    assert in_lanes["parent_p"].to_numpy() == pytest.approx(genes["parent_p"].to_numpy(), nan_ok=True)


@pytest.mark.parametrize("fault", ["noise", "reads_per_molecule"])
def test_a_poor_library_costs_no_more_than_dropping_it(fault):
    genome, experiment = cross(plant={"b1": lambda g: planted(g) / 3}, sheet={fault: [20, 1, 1, 1, 1, 1]})
    genes = trecase.fit(experiment)
    true, false = true_and_false(genes, genome)
    assert true >= true_and_false(trecase.fit(experiment.select(samples=slice(1, None))), genome)[0] - 2
    assert false <= 0.15 * true
    assert false_strain_share(genes, genome) < 0.075


def test_a_poor_library_that_is_all_its_cross_has_is_named_and_makes_no_false_calls():
    genome, experiment = cross(design=(1, 4), sheet={"reads_per_molecule": [30, 1, 1, 1, 1]})
    genes = trecase.fit(experiment)
    true, false = true_and_false(genes, genome)
    assert true > 20 and false <= 3
    assert (trecase.check(experiment)["allelic_noise"] > 2).tolist() == [True, False, False, False, False]


def test_low_input_holds_the_error_rate():
    genome, experiment = cross(sheet={"reads_per_molecule": 30})
    genes = trecase.fit(experiment)
    true, false = true_and_false(genes, genome)
    assert true > 15 and false <= 3
    assert below(genes["parent_p"][genome["b1"] == 0], 0.01) < 0.015


def test_a_clean_study_keeps_its_maternal_calls():
    genome, _, genes = clean()
    assert not (genes["imprinting"] == UNCONFIRMED).any()
    assert (genes["imprinting"][genome["b1"] <= -2] == "maternal").mean() > 0.9


@both_methods
def test_maternal_tissue_leaves_maternal_genes_unconfirmed_and_paternal_ones_called(method):
    genome, _, genes = contaminated(method)
    unconfirmed = genes["imprinting"] == UNCONFIRMED
    assert not (genes["imprinting"] == "maternal").any()
    assert unconfirmed[genome["b1"] <= -2].mean() > 0.8
    assert (genes["note"].str.contains("`maternal_tissue`") == unconfirmed).all()
    true, false = true_and_false(genes, genome)
    assert true > 0.75 * (genome["b1"] > 0).sum() and false <= 0.1 * true


def test_a_trace_of_maternal_tissue_leaves_only_weak_maternal_genes_unconfirmed():
    rng = np.random.default_rng(31)
    enrichment = rng.lognormal(0, 1.2, 12_000) * np.where(rng.random(12_000) < 0.01, 30, 1)
    plant = {"in_mother": enrichment / enrichment.mean(), "b1": every(100, np.resize([1, 3, -3], 12_000))}
    genome, experiment = cross(12_000, (2, 2), plant=plant, sheet={"contamination": 0.005})
    alleles = replace(experiment, total=experiment.total * np.nan)
    unset, none = (trecase.fit(alleles.with_settings(maternal_tissue=given)) for given in (None, "none"))
    false = [((genes["imprinting"] == "maternal") & (genome["b1"] >= 0)).sum() for genes in (unset, none)]
    assert false[0] <= 3 < false[1]
    fits = trecase.fit_genes(trecase.estimate_samples(trecase.check_samples(alleles)))
    assert "perhaps a slight excess of maternal RNA" in background_sentence(fits.applied)
    assert (unset["imprinting"][genome["b1"] < 0] == "maternal").mean() > 0.8
    assert unset["note"][unset["imprinting"] == UNCONFIRMED].str.contains("maternal tissue could explain").all()


def test_maternal_tissue_does_not_pull_the_centre():
    genome, _, genes = contaminated("moderated")
    free = (genome["in_mother"] < 0.1) & (genome["b1"] == 0)
    assert abs(genes["parent_log2fc"][free].median()) < 0.05


@both_methods
def test_a_profile_confirms_the_maternal_genes_that_the_tissue_cannot_explain(method):
    genome, experiment, _ = contaminated(method)
    profile = genome["mean"] * genome["in_mother"] * np.random.default_rng(0).lognormal(0, 0.3, len(genome))
    genes = trecase.fit(with_genes(experiment, maternal_tissue=profile))
    maternal = genes["imprinting"] == "maternal"
    assert maternal[genome["b1"] <= -3].mean() > 0.7
    assert maternal[genome["b1"] >= 0].sum() <= 3
    assert genes["note"][genes["imprinting"] == UNCONFIRMED].str.contains("maternal tissue could explain").all()


def test_a_list_withholds_only_its_own_maternal_genes():
    genome, experiment, before = clean()
    listed = genome.index < 500
    genes = trecase.fit(with_genes(experiment, in_maternal_tissue=listed))
    clear = imprinted(before) & (genome["b1"].abs() >= 2) & (before["imprinting_fdr"] < 0.01)
    expected = before["imprinting"].mask(listed & (before["imprinting"] == "maternal"), UNCONFIRMED)
    assert (genes["imprinting"] == expected)[clear].all()
    assert (genes["note"].str.contains("maternal tissue expresses it") == (genes["imprinting"] == UNCONFIRMED)).all()


@both_methods
def test_endosperm_has_maternal_calls_only_once_the_tissue_is_settled(method):
    genome, experiment = cross(1000, (4, 4), plant={"mean": 500.0}, maternal_copies=2, method=method)
    unset, none = (trecase.fit(experiment.with_settings(maternal_tissue=given)) for given in (None, "none"))
    clear = (genome["b1"] <= -3) & (none["imprinting"] == "maternal")
    assert clear.sum() > 5 and not (unset["imprinting"] == "maternal").any()
    assert (unset["imprinting"][clear] == UNCONFIRMED).all()
    assert unset["note"][clear].str.contains("`none`").all()
    assert not (none["imprinting"] == UNCONFIRMED).any()


@both_methods
@pytest.mark.parametrize("sexes", ["M", "FM"])
def test_without_chromosomes_an_organelle_or_a_male_s_x_is_not_maternal(method, sexes):
    genome = realistic_genome(600, x=20, mitochondrial=5, seed=31).assign(b1=every(50, -1.2), mean=800.0)
    experiment = draw_counts(genome, sample_sheet(4, 4, sexes=sexes), misassignment=0.01, method=method, **QUICK)
    genes = trecase.fit(with_genes(experiment, chrom=""))
    assert not imprinted(genes)[genome["chrom"].isin(["X", "MT"])].any()
    assert genes["note"][genome["chrom"] == "MT"].str.contains("chromosome").all()
    assert (genes["imprinting"][genome["b1"] < 0] == "maternal").mean() > 0.7


def test_one_sample_per_cross_finds_the_clear_genes_beside_silenced_ones():
    silenced = np.resize([6.0, *[0] * 19, -6.0, *[0] * 19], 4000)
    genome, experiment = cross(4000, (1, 1), plant={"b0": lambda g: g["b0"] + silenced})
    genes = trecase.fit(experiment)
    true, false = true_and_false(genes, genome)
    assert imprinted(genes)[(genome["b1"].abs() >= 3) & (genes["mean_allelic"] > 30)].mean() > 0.9
    assert false <= 0.075 * true


def test_a_panel_of_imprinted_genes_is_not_centred_on_its_imprinting():
    effects = np.resize([3, 3, 3, -3, 0], 150)
    _, experiment = cross(150, plant={"b1": effects, "mean": 800.0})
    genes = trecase.fit(experiment)
    assert (genes["imprinting"] == np.where(effects > 0, "paternal", "maternal"))[effects != 0].mean() > 0.95
    assert imprinted(genes)[effects == 0].sum() <= 2


def test_an_embryo_full_of_the_egg_s_rna_has_no_biallelic_or_maternal_gene():
    _, experiment = cross(600, plant={"b1": -logit(0.83), "mean": 800.0})
    genes = trecase.fit(experiment)
    assert not genes["imprinting"].isin(["biallelic", "maternal"]).any()
    assert (genes["imprinting"] == "paternal").sum() <= 1


def test_many_shallow_libraries_add_up_to_a_test():
    genome, experiment = cross(400, (40, 40), plant={"mean": 6.0, "allelic_share": 0.4})
    genes = trecase.fit(experiment)
    assert np.max(experiment.total) < experiment.settings.min_total
    assert genes["parent_p"].notna().all()
    assert imprinted(genes)[genome["b1"].abs() >= 2].all()


def test_mock_crosses_test_the_genes_of_the_real_fit():
    _, experiment = cross(600, (4, 4), plant={"mean": lambda g: g["mean"] / 40})
    tested = trecase.fit(experiment).dropna(subset="parent_log2fc")["gene"]
    in_mock = set(trecase.mock_crosses(experiment, most=1)["gene"])
    assert len(tested) < 500
    assert in_mock <= set(tested) and len(in_mock) > 0.5 * len(tested)


def test_three_reads_are_never_significant():
    _, experiment = cross(400, (1, 1), plant={"b0": 0.0, "b1": 0.0}, min_allelic=0, min_total=0)
    experiment.a[0], experiment.b[0] = 0, 3
    first = trecase.imbalance(experiment, published=False).query("gene == 'gene00001'")
    assert len(first) == 2 and not (first["p"] < 0.2).any()


@both_methods
def test_biallelic_means_that_both_alleles_are_expressed(method):
    plant = {"b0": every(10, logit(0.98)), "b1": 0.0, "mean": 20_000.0, "allelic_share": 0.5, "rho": 0.001}
    genome, experiment = cross(300, (4, 4), plant=plant, method=method)
    biallelic = trecase.fit(experiment)["imprinting"] == "biallelic"
    assert not biallelic[genome["b0"] != 0].any()
    assert biallelic[genome["b0"] == 0].mean() > 0.9


@both_methods
def test_an_untested_gene_has_no_call(method):
    genome, experiment = cross(300, plant={"allelic_share": every(10, 0.0, 0.4), "mean": 500.0}, method=method)
    genes = trecase.fit(experiment)
    assert ((genes["imprinting"] == "") == (genome["allelic_share"] == 0)).all()
    assert (genes["crosses_agree"].isna() == (genome["allelic_share"] == 0)).all()


@both_methods
def test_strength_follows_the_size_of_the_effect(method):
    sizes = {"partial": 0.6, "strong": 1.6, "complete": 4.0}
    effects = every(25, np.resize([sign * size for size in sizes.values() for sign in (1, -1)], 900))
    genome, experiment = cross(900, (4, 4), plant={"b1": effects, "mean": 3000.0, "rho": 0.002}, method=method)
    genes = trecase.fit(experiment)
    for strength, size in sizes.items():
        assert (genes["imprinting_strength"][genome["b1"].abs() == size] == strength).mean() > 0.8
    assert ((genes["imprinting_strength"] != "") == imprinted(genes)).all()


def test_each_cross_has_its_share_and_a_strain_effect_makes_them_disagree():
    genome, experiment, genes = clean()
    for column, samples in (("maternal_share_ab", ~experiment.mother_b), ("maternal_share_ba", experiment.mother_b)):
        maternal = np.where(experiment.mother_b, experiment.b, experiment.a)[:, samples].sum(axis=1)
        reads = experiment.allelic[:, samples].sum(axis=1)
        assert genes[column][reads > 0].to_numpy() == pytest.approx(maternal[reads > 0] / reads[reads > 0])
    deep = genes["mean_allelic"] > 100
    assert genes["crosses_agree"][deep & (genome["b1"].abs() >= 2)].all()
    assert not genes["crosses_agree"][deep & (genome["b1"] == 0) & (genome["b0"].abs() > 0.7)].any()
