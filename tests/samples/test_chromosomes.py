"""The alleles decide how a chromosome is inherited, and not its name alone."""

from dataclasses import replace

import numpy as np
import pytest

import trecase
from strict import no_warnings
from trecase.samples.checks import check_samples
from trecase.simulation import draw_counts, realistic_genome, sample_sheet

pytestmark = no_warnings


def renamed(study, names):
    """The study with other names for some chromosomes, and with no gene called Xist."""
    genes = study.genes.assign(chrom=study.genes["chrom"].replace(names), gene=study.genes["gene"].replace("Xist", "g"))
    return replace(study, genes=genes)


def with_sex(study, sex):
    return replace(study, samples=study.samples.assign(sex=sex))


def kinds(study):
    checked = check_samples(study)
    assert checked.used.all(), checked.table["problem"].tolist()
    return {x.chrom: x.kind for x in checked.chromosomes}


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(
    ("design", "sexes", "sexed", "kind"),
    [
        ((3, 3), "M", True, "x"),
        ((1, 1), "M", False, "uniparental"),
        ((2, 2), "FM", True, "x"),
        ((2, 2), "FM", False, "x"),
        ((2, 0), "FM", False, "x"),
    ],
)
def test_an_x_under_another_name(genome, design, sexes, sexed, kind, copies):
    study = draw_counts(genome, sample_sheet(*design, sexes=sexes), misassignment=0.02, maternal_copies=copies)
    assert kinds(renamed(study if sexed else with_sex(study, ""), {"X": "CM001013.3"})) == {"CM001013.3": kind}


def test_a_renamed_x_is_analysed_as_chrx_and_reported(genome):
    study = renamed(draw_counts(genome.iloc[1::3], sample_sheet(2, 2, sexes="FM", skew=0.7)), {})
    other = renamed(study, {"X": "23"})
    assert list(trecase.fit(other)["imprinting"]) == list(trecase.fit(study)["imprinting"])
    np.testing.assert_array_equal(trecase.check(other)["tau"], trecase.check(study)["tau"])
    assert trecase.describe(other).query("topic == 'warning'")["text"].str.startswith("Chromosome 23 ").any()
    assert set(check_samples(other).levels[""].select(genes=study.kind == "x", samples=[0]).kind) == {"x"}


def test_the_males_of_one_level_or_xist_show_the_x_of_females(genome):
    study = draw_counts(genome, sample_sheet(2, 2, sexes="FM"))
    levels = check_samples(renamed(study, {"X": "23"}).with_settings(split_by="sex")).levels
    np.testing.assert_array_equal(levels["F"].kind, study.kind)
    females = study.select(samples=~study.male)
    assert kinds(replace(females, genes=study.genes.replace({"chrom": {"X": "23"}}))) == {"23": "x"}


@pytest.mark.parametrize("sexed", [True, False])
def test_the_z_of_hens(genome, sexed):
    study = draw_counts(genome[~genome["chrom"].isin(["Y", "MT"])], sample_sheet(2, 2, sexes="FM"))
    hens, on_z = study.male, (study.kind == "x")[:, None] & study.male
    study = replace(study, a=np.where(on_z, study.b, study.a), b=np.where(on_z, study.a, study.b))
    study = renamed(with_sex(study, np.where(hens, "F", "M") if sexed else ""), {"X": "NC_052572.1"})
    assert kinds(study) == {"NC_052572.1": "uniparental"}


@pytest.mark.parametrize("sexes", ["F", "M", "FM"])
def test_an_organelle_of_four_genes_is_not_tested(sexes):
    genome = realistic_genome(600, mitochondrial=4).assign(mean=1_000.0, allelic_share=0.3)
    genes = trecase.fit(renamed(draw_counts(genome, sample_sheet(2, 2, sexes=sexes)), {"MT": "AY172335.1"})).tail(4)
    assert set(genes["status"]) == {"its whole chromosome comes from one parent"}
    assert not genes["imprinting"].isin(["maternal", "paternal"]).any()


def test_a_large_x_does_not_hide_an_organelle():
    genome = realistic_genome(400, x=70, mitochondrial=4).assign(mean=1_000.0, allelic_share=0.3)
    study = renamed(draw_counts(genome, sample_sheet(2, 2, sexes="M")), {"X": "23", "MT": "25"})
    assert kinds(study) == {"23": "x", "25": "uniparental"}


def test_imprinted_genes_on_a_scaffold_or_in_a_cluster(genome):
    genes = genome.assign(mean=1_000.0, allelic_share=0.3)
    genes.loc[:10, "chrom"] = ["one"] + ["two"] * 2 + ["two of three"] * 3 + ["cluster"] * 5
    genes.loc[:10, ["b0", "b1"]] = 0.0, -6.0
    genes.loc[5, "b1"] = 0.0
    genes.loc[6:10, "start"] = 109_000_000 + 100_000 * np.arange(5)
    assert kinds(draw_counts(genes, sample_sheet(3, 3))) == {}


@pytest.mark.parametrize("imprinted", [0.2, 0.9])
def test_a_panel_with_only_maternal_genes_on_one_chromosome(imprinted):
    genome, rng = realistic_genome(200).assign(mean=1_000.0), np.random.default_rng(0)
    b1 = np.where(genome["chrom"] == "12", -5.0, rng.choice([-5, 5], 200) * (rng.random(200) < imprinted))
    assert kinds(draw_counts(genome.assign(b1=b1), sample_sheet(3, 3))) == {}


@pytest.mark.parametrize("b1", [-0.7, -1.6, -2.2, -3.0])
def test_a_maternal_shift_of_the_whole_genome(genome, b1):
    assert kinds(draw_counts(genome.assign(b1=b1), sample_sheet(2, 2))) == {}


@pytest.mark.parametrize(
    ("sexes", "names"), [("M", {}), ("FM", {}), ("F", {"9": "IX"}), ("FM", {"11": "Z", "12": "C"})]
)
def test_a_biallelic_x_is_an_autosome(sexes, names):
    study = renamed(draw_counts(realistic_genome(2_000), sample_sheet(2, 2, sexes=sexes)), {"10": "X"} | names)
    assert set(kinds(study).values()) == {"autosome"}
    assert set(check_samples(study).levels[""].kind) == {"autosome"}


@pytest.mark.parametrize(
    ("sexes", "labels", "wrong"), [("F", "MFFFFF", [0]), ("FM", "MMMFFFMMMMMM", [0, 1, 2])], ids=str
)
def test_females_labelled_male_are_caught_by_their_x_alone(genome, sexes, labels, wrong):
    study = renamed(draw_counts(genome[genome["chrom"] != "Y"], sample_sheet(3, 3, sexes=sexes)), {})
    checked = check_samples(with_sex(study, list(labels)))
    assert (list(np.flatnonzero(~checked.used)), checked.chromosomes) == (wrong, ())


@pytest.mark.parametrize("sexes", ["F", "FM"])
@pytest.mark.parametrize("sign", ["Xist", "Y"])
def test_a_sheet_with_every_sex_reversed(genome, sexes, sign):
    study = draw_counts(genome[(genome["chrom"] != "Y") | (sign == "Y")], sample_sheet(2, 2, sexes=sexes))
    study = with_sex(study if sign == "Xist" else renamed(study, {}), np.where(study.male, "F", "M"))
    assert not check_samples(study).used.any()
