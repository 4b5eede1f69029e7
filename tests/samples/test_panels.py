"""Studies in which most genes are not balanced: panels, early embryos and backcrosses."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from strict import no_warnings
from trecase.samples.checks import check_samples
from trecase.simulation import draw_counts, realistic_genome, sample_sheet
from trecase.simulation.mixups import MIXUPS, unannotated, with_counts

pytestmark = no_warnings


def panel(genes, imprinted, paternal, seed, weakest=3):
    rng = np.random.default_rng(seed)
    b1 = rng.uniform(weakest, 6, genes) * np.where(rng.random(genes) < paternal, 1, -1)
    return realistic_genome(genes, seed=seed).assign(mean=1_500.0, b1=b1 * (rng.permutation(genes) < imprinted * genes))


def excluded(study):
    return list(np.flatnonzero(~check_samples(study).table["used"]))


@pytest.mark.parametrize("paternal", [0, 0.2, 0.5, 0.8, 1])
@pytest.mark.parametrize("imprinted", [0.5, 0.7, 0.9])
def test_a_panel_keeps_its_samples(imprinted, paternal):
    for seed, (genes, design) in enumerate([(40, (3, 3)), (100, (2, 2)), (260, (1, 1)), (60, (4, 0))]):
        genome = panel(genes, imprinted, paternal, seed, weakest=1 + 2 * (seed % 2))
        study = draw_counts(genome, sample_sheet(*design, seed=seed), misassignment=0.01, seed=seed)
        checked = check_samples(study)
        assert (set(checked.table["problem"]), checked.chromosomes) == ({""}, ())


def test_a_panel_of_paternal_genes_alone():
    assert excluded(draw_counts(panel(60, 1, 1, 0, weakest=5), sample_sheet(2, 2))) == []


@pytest.mark.parametrize("paternal", [0, 0.5, 1])
@pytest.mark.parametrize("kind", ["F1 is an inbred", "direction reversed"])
def test_a_mixup_in_a_panel(kind, paternal):
    study, culprits = MIXUPS[kind](panel(80, 0.8, paternal, 0), sample_sheet(3, 3), 0)
    assert excluded(study) == culprits


def embryos(genes, shares):
    genome, sheet = realistic_genome(genes), sample_sheet(2, 2)
    study = draw_counts(genome, sheet)
    for i, share in enumerate(shares):
        study = with_counts(study, i, draw_counts(genome.assign(b1=-logit(share)), sheet.iloc[[i]], seed=i))
    return study


@pytest.mark.parametrize("genes", [200, 3_000])
@pytest.mark.parametrize("shares", [[0.83] * 4, [0.9] * 4, [0.95] * 4, [0.82, 0.95, 0.95, 0.85]], ids=str)
def test_two_cell_embryos_keep_their_samples_but_not_an_inbred(genes, shares):
    assert excluded(embryos(genes, shares)) == []
    assert excluded(embryos(genes, [*shares[:3], 0.99])) == [3]


@pytest.mark.parametrize("genes", [150, 3_000])
def test_a_skew_to_one_strain_in_every_sample(genes):
    assert excluded(draw_counts(realistic_genome(genes).assign(bias=0.3), sample_sheet(3, 3))) == []


@pytest.mark.parametrize("genes", [100, 3_000])
@pytest.mark.parametrize(("selfed", "misassignment"), [(3, 0.05), (6, 0.02)])
def test_whole_crosses_that_are_selfed(genes, selfed, misassignment):
    sheet = sample_sheet(3, 3)
    truth = sheet.assign(father=sheet["mother"].where(sheet.index < selfed, sheet["father"]))
    study = draw_counts(realistic_genome(genes), truth, misassignment=misassignment)
    assert excluded(replace(study, samples=study.samples.assign(father=sheet["father"]))) == list(range(selfed))


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("recurrent", ["mother", "father", "strain_a"])
@pytest.mark.parametrize(("design", "affected"), [((4, 0), 4), ((3, 3), 6), ((1, 1), 2), ((3, 3), 2), ((3, 3), 4)])
def test_backcrosses_are_named(design, affected, recurrent, linked):
    genome, sheet, rng = realistic_genome(1_200), sample_sheet(*design), np.random.default_rng(0)
    f1 = draw_counts(genome, sheet, misassignment=0.01)
    inbred = draw_counts(genome, sheet.assign(mother=sheet[recurrent], father=sheet[recurrent]), misassignment=0.01)
    blocks = genome["chrom"].astype(int) if linked else genome.index
    homozygous = (rng.random((len(genome), len(sheet))) < 0.5)[blocks] & (sheet.index < affected)
    study = replace(f1, **{x: np.where(homozygous, getattr(inbred, x), getattr(f1, x)) for x in ("total", "a", "b")})
    for view in (study, unannotated(study)):
        checked = check_samples(view)
        assert list(checked.table["used"]) == list(sheet.index >= affected)
        assert checked.table["problem"][:affected].str.contains("backcross").all()
    assert check_samples(study.with_settings(keep_samples="all")).chromosomes == ()
