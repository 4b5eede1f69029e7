import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from trecase import InputError
from trecase.settings.file import read_settings

SYMBOLS = "gene symbol chrom\ng1 Igf2 7\ng2 Xist X\n"


@pytest.mark.parametrize(
    "genes",
    [
        "Gene~ID Chromosome Start End\ng2 X 11 60\ng9 3 1 2\ng1 NA NA NA\n",
        "ensembl_gene_id gene_name chr start end\nE1 G2 chrX 11 60\n",
        "gene chrom start end\ng2 Y 1 99\ng2 CHR_MG1_PATCH 1 99\ng2 X 11 20\ng2 X 41 60\n",
        "chrX 10 20 g2\nchrX 40 60 g2\n",
        'X . gene 11 60 . + . gene_id~"E1";~gene_name~"g2";\n',
    ],
    ids=["table", "symbols", "several rows", "bed", "gtf"],
)
def test_genes_are_placed_by_id_or_symbol(study, genes):
    read = study(genes=genes)
    assert list(read.kind) == ["autosome", "x"]
    assert read.genes.loc[1, ["gene", "start", "end"]].tolist() == ["g2", 11, 60]
    assert read.genes.loc[0, ["chrom", "symbol", "known"]].tolist() == ["", "", ""]
    assert "`genes` matched" in " ".join(read.notes)


def test_versions_do_not_stop_a_join(study):
    read = study(counts="gene s1 s2\nENSG00000000003.15 1 2\ng2 3 4\n", genes="gene chrom\nENSG00000000003 X\n")
    assert list(read.genes["chrom"]) == ["X", ""]
    assert "`genes` matched 1 of the 2 genes (50.0%)." in read.notes


def test_genes_that_differ_only_in_case_stay_apart(study):
    assert list(study(counts="gene s1 s2\nDl 1 2\ndl 3 4\n", genes="gene chrom\nDl 3R\n").genes["chrom"]) == [
        "3R",
        "",
    ]


@pytest.mark.parametrize("typed", [(0.4, 0.6, 0.5), (40, 60, 50), ("40%", "60%", "50%")])
def test_gc_is_a_fraction_weighted_by_transcript_length(study, typed):
    genes = "gene chrom length gc\ng1 1 300 {}\ng1 1 100 {}\ng2 1 50 {}\n".format(*typed)
    assert_allclose(study(genes=genes).genes["gc"], [0.45, 0.5])


def test_bias_and_maternal_tissue_join_through_the_symbols_of_genes(study):
    read = study(genes=SYMBOLS, bias="gene bias ambiguity\nXist 0.4 0.1\n", maternal_tissue="gene expression\ng1 7.5\n")
    expected = [[np.nan, np.nan, 7.5], [0.4, 0.1, np.nan]]
    assert_array_equal(read.genes[["bias", "ambiguity", "maternal_tissue"]], expected)


@pytest.mark.parametrize(
    "given",
    [
        "g2\ng9\n",
        "g2\n",
        "g9,~g2\n",
        "Seed~coat~genes\nXist\ng2\n",
        "gene chrom start product\ng2 1 500 kinase\n",
        "g2 kinase\ng9 unknown\n",
        '"","x"\n"1","g2"\n"2","g9"\n',
        ["xist", "g9"],
        {"g2"},
        pd.Series(["g9", "g2"]),
    ],
)
def test_maternal_tissue_may_be_a_list_of_genes(study, given):
    genes = study(genes=SYMBOLS, maternal_tissue=given).genes
    assert genes["in_maternal_tissue"].dtype == bool
    assert list(genes["in_maternal_tissue"]) == [False, True]
    assert genes["maternal_tissue"].isna().all()


@pytest.mark.parametrize(("typed", "meant"), [("none", "none"), ("None", "none"), ("null", None), (None, None)])
def test_no_maternal_tissue_is_not_the_same_as_unknown(study, typed, meant):
    read = study(maternal_tissue=typed)
    assert read.with_settings(fdr=0.1).settings.maternal_tissue == meant
    assert not read.genes["in_maternal_tissue"].any()


@pytest.mark.parametrize("given", ["none", ["g1", "g2"], "g1\n"])
def test_maternal_tissue_survives_being_written_out(study, given):
    settings = study(maternal_tissue=given).settings
    assert read_settings(settings.model_dump(mode="json")).maternal_tissue == settings.maternal_tissue


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ("Igf2\nH19\n", ["imprinted", ""]),
        ("Symbol\nIGF2\nXist\n", ["imprinted", "imprinted"]),
        ("Igf2 PAT\nXist MAT\n", ["paternal", "maternal"]),
        ("gene expressed\ng1 Paternal\ng2 maternal\ng2 paternal\n", ["paternal", "imprinted"]),
        ("gene known_ig parental_allele\ng1 YES MAT\ng2 NO NA\n", ["maternal", ""]),
        ("H19\n", ["", ""]),
    ],
)
def test_known_imprinted_genes(study, known, expected):
    assert list(study(genes=SYMBOLS, known_imprinted=known).genes["known"]) == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"genes": "gene chrom\nother 1\n"}, r"none of its genes \(other\) is in the counts \(g1 and g2\)"),
        ({"genes": "gene linkage\ng1 1\n"}, "no column is named `chrom`"),
        ({"genes": "gene chrom gc\ng1 1 0.4\ng2 1 0.5\ng3 1 45\n"}, "line 4: `gc` is `45`"),
        ({"genes": "1 10 20 g1\n1 30\n"}, "line 2: expected a BED row"),
        ({"bias": "gene bias\ng1 45\n"}, "line 2: `bias` is `45`; give a plain number from 0 to 1"),
        ({"bias": "gene bias\ng1 0.4\ng1 0.5\n"}, "line 3.*listed twice"),
        ({"maternal_tissue": "gene expression\ng1 1,250\ng2 7\n"}, "`1,250`; give a plain number"),
        ({"maternal_tissue": "gene expression\ng1 -2.5\n"}, "at least 0"),
        ({"maternal_tissue": "gene seed_coat\ng1 0\ng2 7.5\n"}, "`seed_coat` holds a value.*name it `expression`"),
        ({"maternal_tissue": "gene seed_coat\ng1 FALSE\ng2 TRUE\n"}, "`seed_coat` holds a value"),
        ({"maternal_tissue": "g1 0\ng2 7.5\n"}, "column 2 holds a value"),
        ({"maternal_tissue": "gene expression\nother 1\n"}, "none of its genes"),
        ({"maternal_tissue": ["other"]}, "`maternal_tissue`: none of its genes"),
        ({"maternal_tissue": []}, "`maternal_tissue` is empty"),
    ],
)
def test_a_faulty_side_table_is_refused(study, changes, message):
    with pytest.raises(InputError, match=message):
        study(**changes)


@pytest.mark.parametrize("typed", [("1,250.5", "0.25"), ("1250,5", "0,25"), ("1~250,5", "0,250")])
def test_a_column_shows_what_its_commas_mean(study, typed):
    read = study(maternal_tissue="gene expression\ng1 {}\ng2 {}\n".format(*typed))
    assert list(read.genes["maternal_tissue"]) == [1250.5, 0.25]


def test_the_x_is_known_by_its_accession(study):
    assert list(study(genes="gene chrom\ng1 NC_000067.7\ng2 NC_000086.8\n").kind) == ["autosome", "x"]


def test_a_joined_name_is_known_by_its_parts(study):
    counts = "gene s1 s2\nSnurf/Snrpn 1 2\nAirn 1 2\nPIP2;2 3 4\nIfi27/28 1 2\n"
    known = "gene expressed\nsnrpn paternal\nAirn|ENSG1 paternal\nPIP2;1 maternal\nGm1/28 maternal\n"
    assert list(study(counts=counts, known_imprinted=known).genes["known"]) == ["paternal", "paternal", "", ""]
