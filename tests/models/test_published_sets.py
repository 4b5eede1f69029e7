"""Real data, against what their authors found."""

from functools import cache

import pandas as pd
import pytest

import trecase
from shared_data import ROOT, SHARED, needs_shared
from simulated import imprinted

pytestmark = needs_shared
MAIZE = ["waters", "zhang2011", "zhang2014", "xin"]


@cache
def load(name):
    return trecase.load(ROOT / "params" / "published" / f"{name}.yaml")


def paternal_in_counts(name):
    """For the genes with 20 reads in both samples: whether the father gives half of them, where his dose is a third."""
    experiment = load(name)
    paternal = pd.Series((2 * experiment.paternal >= experiment.allelic).all(axis=1), experiment.genes["gene"])
    return paternal[(experiment.allelic >= 20).all(axis=1)]


def test_santini_blastocysts():
    experiment = load("santini")
    genes = trecase.fit(experiment).set_index("gene")
    published = pd.read_csv(SHARED / "data/santini2021-mouse-blastocyst/rnaseq_300320.csv.gz").query("is_bix_hs == 1")
    parent = (published["log2fc"] > 0).map({True: "paternal", False: "maternal"})
    assert (genes.loc[published["gene"], "imprinting"].to_numpy() == parent).sum() >= 80
    assert not imprinted(genes.loc[["H19", "C1qb", "Cxcl13"]]).any()  # counted in one direction only
    mock = trecase.mock_crosses(experiment, most=10)
    assert imprinted(mock).groupby(mock["relabelled"]).sum().max() <= 5


def test_pignatta_s_seed_coat_genes_are_not_called_maternal():
    seed_coat = (SHARED / "data/arabidopsis-seed-coat/seed_coat_genes.txt").read_text().split()
    calls = trecase.fit(load("pignatta")).set_index("gene")["imprinting"]
    assert not (calls == "maternal").any()
    assert (calls.reindex(seed_coat) == "maternal_unconfirmed").sum() > 100
    assert (calls == "paternal").sum() > 20


@pytest.mark.parametrize("name", MAIZE[:3])
def test_maize_endosperm_without_replicates_has_paternal_genes_that_other_laboratories_confirm(name):
    genes = trecase.fit(load(name))
    paternal = genes["gene"][genes["imprinting"] == "paternal"]
    elsewhere = pd.concat([paternal_in_counts(other) for other in MAIZE if other != name])
    assert len(paternal) >= 60
    assert (elsewhere.groupby(level=0).mean().reindex(paternal).dropna() >= 0.5).mean() >= 0.9
    assert not (genes["imprinting"] == "maternal").any()


def test_paschold_roots_have_cis_and_trans_but_no_imprinting():
    genes = trecase.fit(load("paschold"))
    assert imprinted(genes).sum() <= 10
    assert genes["regulation"].value_counts()[["cis", "trans"]].min() > 500
    assert (genes.query("regulation == 'cis'").eval("strain_log2fc * strain_total_log2fc") > 0).all()


def test_pacini_deletion_lines_are_skewed_and_xist_is_opposite():
    experiment = load("pacini")
    samples = trecase.check(experiment)
    b6_active = samples["tau"].where(samples["mother"] == "B6", 1 - samples["tau"])
    b6_reads = experiment.a if experiment.strains[0] == "B6" else experiment.b
    for line, share in (("dXicB6_d4", 0.68), ("dXicCast_d4", 0.39)):
        chosen = samples["sample"].str.startswith(line).to_numpy()
        xist = b6_reads[experiment.xist][:, chosen].sum() / experiment.allelic[experiment.xist][:, chosen].sum()
        assert b6_active[chosen].mean() == pytest.approx(share, abs=0.03)
        assert (xist - 0.5) * (share - 0.5) < 0
