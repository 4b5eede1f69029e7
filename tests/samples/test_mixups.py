"""Samples that contradict their label are excluded, with the likely truth."""

from dataclasses import replace

import numpy as np
import pytest

from strict import no_warnings
from trecase.samples.checks import check_samples
from trecase.simulation import draw_counts, sample_sheet
from trecase.simulation.mixups import MIXUPS, totals_only, unannotated, with_counts

pytestmark = no_warnings

SAYS = {
    "F1 is an inbred": "probably inbred",
    "inbred is an F1": "probably an F1",
    "inbred is the other strain": "probably inbred B",
    "father of a third strain": "third strain",
    "direction reversed": "Its mother is labelled",
    "two samples exchanged": "Its mother is labelled",
    "female is a male": "probably male",
    "male is a female": "probably female",
    "XO female": "XO female",
    "same file twice": "duplicate",
    "F1 mixed with an inbred": "mixed with inbred",
    "inbred mixed with an F1": "mix",
    "directions mixed": "mixture of the two cross directions",
    "sexes mixed": "mixture of a male and a female",
    "empty library": "empty",
}


def excluded(study):
    return list(np.flatnonzero(~check_samples(study).table["used"]))


def relabel(study, rows):
    """Exchange the mother and father of these samples in the sheet."""
    samples = study.samples.copy()
    samples.loc[rows, ["mother", "father"]] = samples.loc[rows, ["father", "mother"]].to_numpy()
    return replace(study, samples=samples)


def without_sex(study):
    return replace(study, samples=study.samples.assign(sex=""))


def assert_caught(genome, kind, view):
    study, culprits = MIXUPS[kind](genome, sample_sheet(2, 2, inbreds=2, sexes="FM"), 0)
    table = check_samples(view(study)).table
    found = table[~table["used"]]
    assert set(found.index) <= set(culprits)
    assert len(found) == (1 if kind.endswith("twice") else len(culprits))
    assert (table["problem"][table["used"]] == "").all()
    return found["problem"]


@pytest.mark.parametrize("view", [lambda study: study, unannotated], ids=["annotated", "unannotated"])
@pytest.mark.parametrize("kind", SAYS)
def test_each_mixup_is_caught_and_named(genome, kind, view):
    assert assert_caught(genome, kind, view).str.contains(SAYS[kind]).all()


@pytest.mark.parametrize(
    "kind",
    ["F1 is an inbred", "inbred is the other strain", "female is a male", "same file twice", "empty library"],
)
def test_totals_alone_catch(genome, kind):
    assert_caught(genome, kind, totals_only)


@pytest.mark.parametrize("each", [2, 3, 4])
def test_imprinted_genes_show_a_reversed_sample_without_annotation_or_sex(genome, each):
    study = relabel(draw_counts(genome, sample_sheet(each + 1, each - 1)), [0])
    table = check_samples(without_sex(unannotated(study))).table
    assert list(table.index[~table["used"]]) == [0]
    assert table["problem"][0].endswith("it is probably A x B.")


def test_a_dozen_imprinted_genes_show_a_reversed_sample_in_a_small_panel(genome):
    genes = genome[genome["chrom"].str.isdigit()].head(300).assign(mean=500.0, b0=0.0)
    genes["b1"] = np.r_[[4.0, -4.0] * 7, np.zeros(286)]
    assert excluded(unannotated(relabel(draw_counts(genes, sample_sheet(5, 3)), [0]))) == [0]


@pytest.mark.parametrize(("tau", "xist", "used", "noted"), [(1, 0, False, 1), (0.93, 0, True, 1), (1, 1, True, 0)])
def test_a_lone_female_with_one_x_needs_xist_to_vouch_for_her(genome, tau, xist, used, noted):
    genes = genome[(genome["gene"] != "Xist") | bool(xist)]
    sheet = sample_sheet(3, 3, sexes="F").assign(true_tau=[tau, *[0.5] * 5])
    table = check_samples(draw_counts(genes.assign(b0=0.0), sheet)).table
    assert (list(table["used"]), (table["problem"] != "").sum()) == ([used, *[True] * 5], noted)


def test_a_reversed_sample_in_a_design_of_one_direction(genome):
    study = relabel(draw_counts(genome, sample_sheet(3, 1)), [3])
    assert excluded(unannotated(study)) == [3]


@pytest.mark.parametrize(("sexes", "witness"), [("F", "MT"), ("M", "X")])
def test_mitochondria_or_a_male_x_name_the_mother_without_imprinting(genome, sexes, witness):
    genes = genome[genome["chrom"].isin(["1", "2", witness])].assign(b1=0.0)
    assert excluded(relabel(draw_counts(genes, sample_sheet(3, 3, sexes=sexes)), [1])) == [1]


def test_males_are_recognised_without_a_sex_column(genome):
    genes = genome[genome["chrom"] != "MT"].assign(b1=0.0)
    study = relabel(draw_counts(genes, sample_sheet(2, 2, sexes="FM")), [4])
    assert excluded(without_sex(study)) == [4]


@pytest.mark.parametrize("lacking", ["MT", "X"])
def test_exchanged_parent_columns_stop_every_f1(genome, lacking):
    study = draw_counts(genome[genome["chrom"] != lacking], sample_sheet(2, 2, inbreds=1, sexes="FM"))
    table = check_samples(relabel(study, slice(None))).table
    assert (table["used"] == ~study.f1).all()
    assert table["problem"][study.f1].str.contains("mother and father columns").all()


def test_exchanged_allele_columns_stop_the_f1s_too(genome):
    study = unannotated(draw_counts(genome, sample_sheet(2, 2, inbreds=2)))
    assert not check_samples(replace(study, a=study.b, b=study.a)).table["used"].any()


def test_known_imprinted_genes_show_that_all_labels_are_reversed(genome):
    study = unannotated(draw_counts(genome, sample_sheet(2, 2)))
    known = np.select([genome["b1"] > 1, genome["b1"] < -1], ["paternal", "maternal"], "")
    study = replace(study, genes=study.genes.assign(known=known))
    assert excluded(study) == []
    assert excluded(relabel(study, slice(None))) == [0, 1, 2, 3]


@pytest.mark.parametrize("declared", [1, 2])
def test_endosperm_dose_names_the_mother(genome, declared):
    study = draw_counts(genome.assign(b1=0.0), sample_sheet(3, 3), maternal_copies=2)
    study = unannotated(study).with_settings(maternal_copies=declared)
    assert excluded(relabel(study, [4])) == [4]
    assert len(excluded(relabel(study, slice(None)))) == 6


def test_half_the_labels_wrong_leaves_no_sample_trusted(genome):
    study = relabel(draw_counts(genome, sample_sheet(2, 2)), [0, 2])
    assert excluded(study) == [0, 2]
    table = check_samples(unannotated(study)).table
    assert not table["used"].any()
    assert table["problem"].str.contains("nothing shows which").all()


def test_one_plus_one_of_the_same_direction(genome):
    assert excluded(relabel(draw_counts(genome, sample_sheet(2, 0)), [1])) == [1]


def test_an_inbred_of_a_third_strain(genome):
    study = draw_counts(genome, sample_sheet(2, 2, inbreds=2))
    inbred, like_b = study.select(samples=[4]), (np.arange(len(genome)) % 3 == 0)[:, None]
    third = replace(inbred, a=np.where(like_b, 0, inbred.a), b=np.where(like_b, inbred.a, 0))
    assert "third strain" in check_samples(with_counts(study, 4, third)).table["problem"][4]


def test_a_resampled_copy_and_a_third_copy_leave_one(genome):
    study, rng = draw_counts(genome, sample_sheet(4, 4)), np.random.default_rng(0)
    first = study.select(samples=[0])
    resampled = replace(first, **{name: rng.poisson(0.8 * getattr(first, name)) for name in ("total", "a", "b")})
    assert excluded(with_counts(with_counts(study, 1, resampled), 2, first)) == [1, 2]


def test_a_copy_under_another_label_spares_the_original_only_if_it_can_be_told(genome):
    study = draw_counts(genome, sample_sheet(3, 3))
    study = with_counts(study, 0, study.select(samples=[5]))
    assert excluded(study) == [0]
    assert excluded(totals_only(study)) == [0, 5]
