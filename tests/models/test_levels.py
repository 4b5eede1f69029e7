"""Several levels: the test between them, shared evidence, and the table of genes over all levels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trecase
from simulated import below
from trecase.simulation import draw_counts, draw_tissues, realistic_genome, sample_sheet, tissue_effects

PATTERNS = {
    "everywhere": (6, 6, 6),
    "some_levels": (-30, 0, -30),
    "switches": (3, -3, 3),
    "biallelic": (0, 0, 0),
}


def tissues(effects, replicates=2, plant=None, **settings):
    genome = realistic_genome(len(effects), seed=4).assign(**plant or {})
    experiment = draw_tissues(genome, sample_sheet(replicates, replicates), effects, tests=["parent"], **settings)
    return replace(experiment, total=np.full_like(experiment.total, np.nan))


def calls_against_truth(genes, column, effects):
    signs = genes[column].map({"maternal": -1, "paternal": 1}).fillna(0).to_numpy() * np.sign(effects.T.ravel())
    return (signs > 0).sum(), (genes[column].isin(["maternal", "paternal"]) & (signs <= 0)).sum()


@pytest.fixture(scope="module")
def planted():
    truth = pd.Series(np.resize([*PATTERNS, *["biallelic"] * 46], 1500))
    effects = np.array(truth.map(PATTERNS).tolist(), float)
    return truth, tissues(effects, 3, plant={"mean": 1000.0, "allelic_share": 0.3}, contrast=["T1", "t3"])


def test_each_pattern_is_recognised_also_with_a_silent_allele(planted):
    truth, experiment = planted
    levels = trecase.compare(experiment)
    assert (levels["pattern"] == truth).groupby(truth).mean().min() > 0.85
    assert (levels["maternal_in"][truth == "some_levels"] == "T1; T3").mean() > 0.9
    assert (levels["parent_between_fdr"][truth == "some_levels"] < 0.05).all()
    assert below(levels["parent_contrast_p"], 0.01) < 0.015  # T1 and T3 are alike in every gene


def test_a_level_with_too_few_reads_is_no_evidence_of_a_difference(planted):
    truth, experiment = planted
    thinned = (truth == "everywhere").to_numpy()[:, None] & (experiment.level == "T2")
    reads = np.where(np.arange(18) % 3, 0.0, 5.0)  # one sample of each cross has five, all paternal
    a, b = (
        np.where(thinned, reads * (experiment.father_b == is_b), x)
        for is_b, x in enumerate([experiment.a, experiment.b])
    )
    patterns = trecase.compare(replace(experiment, a=a, b=b))["pattern"][truth == "everywhere"]
    assert set(patterns) <= {"everywhere", "somewhere"}


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_equal_effects_keep_the_error_rate_and_sharing_keeps_its_own(correlation):
    effects = np.repeat(tissue_effects(5000, 1, seed=2), 4, axis=1)
    genes = trecase.fit(tissues(effects, correlation=correlation))
    assert below(genes["parent_between_p"], 0.01) < 0.015
    (own, _), (true, false) = (calls_against_truth(genes, x, effects) for x in ("imprinting", "imprinting_shared"))
    assert true > own * (1.15 if not correlation else 1)
    assert false < 0.1 * (true + false)  # of about 400, and a false gene is so in several levels


def test_a_gene_that_is_noisy_in_every_level_is_not_found_to_differ():
    effects = tissue_effects(5000, 6, seed=3)
    rho = realistic_genome(len(effects), heavy_tails=True, seed=3)["rho"]
    found = trecase.compare(tissues(effects, plant={"rho": rho}))["parent_between_fdr"] <= 0.05
    assert found.sum() > 50
    assert (found & ~effects.any(axis=1)).sum() < 0.075 * found.sum()


def test_unrelated_levels_lose_nothing():
    effects = tissue_effects(3000, 4, related=False)
    genes = trecase.fit(tissues(effects))
    called = genes["imprinting"].isin(["maternal", "paternal"])
    assert (genes["imprinting_shared"] == genes["imprinting"])[called].all()
    assert calls_against_truth(genes, "imprinting_shared", effects)[1] < 0.1 * called.sum()


def test_no_level_lends_a_maternal_call_past_a_guard():
    effects = np.repeat(tissue_effects(3000, 1), 3, axis=1)
    genes = trecase.fit(tissues(effects, maternal_copies=2))
    assert not (genes["imprinting_shared"] == "maternal").any()
    assert (genes["imprinting_shared"] == "paternal").sum() > (genes["imprinting"] == "paternal").sum()


def loaded(sheet, genes=300, **settings):
    """A study with these rows of (sample, mother, father, ...), whose strains differ in no gene."""
    drawn = draw_counts(realistic_genome(genes).assign(b0=0.0), sample_sheet(len(sheet), 0))
    f1 = (sheet["mother"] != sheet["father"]).to_numpy()
    cells = pd.MultiIndex.from_product([drawn.genes["gene"], sheet["sample"]], names=["gene", "sample"])
    reads = {"total": drawn.total, "maternal": np.where(f1, drawn.a, 0), "paternal": np.where(f1, drawn.b, 0)}
    counts = pd.DataFrame({name: x.ravel() for name, x in reads.items()}, cells).reset_index()
    return trecase.load({"counts": counts, "samples": sheet, **settings})


def sheet_of(*crosses, **columns):
    rows = [(f"{m}{f}{k}_{i}", m, f) for k, (m, f) in enumerate(crosses) for i in range(2)]
    return pd.DataFrame(rows, columns=["sample", "mother", "father"]).assign(**columns)


def test_pairs_of_strains_are_levels_and_inbreds_serve_each_of_theirs():
    experiment = loaded(sheet_of("AB", "BA", "AC", "CA", "AA", "BB", "CC"))
    genes = trecase.fit(experiment)
    assert list(genes["pair"].unique()) == ["A-B", "A-C"]
    assert genes.groupby("pair")["consistency_p"].count().min() > 250
    assert len(trecase.check(experiment)) == 14


def test_several_columns_make_the_levels():
    sheet = sheet_of(*["AB", "BA"] * 3, tissue=["liver"] * 8 + ["brain"] * 4, day=["1"] * 4 + ["2"] * 8)
    genes = trecase.fit(loaded(sheet, split_by=["Tissue", "day"]))
    assert genes[["level", "tissue", "day"]].drop_duplicates().to_numpy().tolist() == [
        ["liver / 1", "liver", "1"],
        ["liver / 2", "liver", "2"],
        ["brain / 2", "brain", "2"],
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split_by": "cross"}, "cannot be `cross`"),
        ({"split_by": "day", "contrast": ["1", "3"]}, "`3`, which is not a level"),
        ({"split_by": "day", "contrast": ["1"]}, "two different levels"),
    ],
)
def test_bad_levels_are_refused_on_loading(settings, message):
    with pytest.raises(trecase.InputError, match=message):
        loaded(sheet_of("AB", "BA", cross="x", day=["1", "2"] * 2), **settings)


def test_a_misspelt_strain_is_no_new_pair():
    sheet = sheet_of("AB", "BA")
    sheet.loc[0, "father"] = "Bb"
    with pytest.raises(trecase.InputError, match="`Bb` is named only once"):
        loaded(sheet)


def test_one_level_has_nothing_to_compare():
    with pytest.raises(trecase.InputError, match="split_by"):
        trecase.compare(loaded(sheet_of("AB", "BA")))
