"""The workbook and the tracks, as other programs read them."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape

from report.support import reported
from run.support import ODD_GENES
from simulated import every, imprinted, study
from trecase.report import xlsx

NAMES = [*ODD_GENES, "1-Mar", "TRUE", "1e5", " a&b ", "Igf2 α", "_x0041_"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    plant = {"b1": every(10, 3.0), "mean": 1500.0}
    experiment = study(200, (3, 2), inbreds=2, x=20, plant=plant, strains=("B6", "CAST"))[1]
    genes = experiment.genes.copy()
    genes.loc[np.arange(len(NAMES)) * 10 + 9, "gene"] = NAMES
    return reported(tmp_path_factory.mktemp("exports"), replace(experiment, genes=genes))


@pytest.fixture(scope="module")
def book(results):
    file = results.folder / "results" / "genes.xlsx"
    return pd.read_excel(file, None, dtype={"gene": str}, keep_default_na=False, na_values="")


def test_the_workbook_has_the_results_to_six_digits(results, book):
    genes = book["genes"]
    needed = {"imprinting_strength", "parent_log2fc_low", "strain_log2fc_high", "strain_total_log2fc_low", "start"}
    assert needed | {"strain_allelic_fdr", "strain_total_fdr", "maternal_share_ab"} <= set(genes)
    for name in genes.select_dtypes("number").columns.intersection(results.fitted.columns):
        np.testing.assert_allclose(genes[name], results.fitted[name].astype(float), rtol=6e-6, err_msg=name)
    assert list(genes["start"]) == list(results.fitted["start"])
    called = book["imprinted"]
    assert len(called) == imprinted(results.fitted).sum() >= 20
    assert (called["maternal_share_low"] < called["maternal_share"]).all()
    assert (called["maternal_share"] < called["maternal_share_high"]).all() and called["maternal_share"].median() < 0.1


def test_the_workbook_has_each_crosss_allele_counts(results, book):
    experiment, genes = results.experiment, book["genes"]
    for cross, name, maternal, paternal in (("ab", "B6 x CAST", "a", "b"), ("ba", "CAST x B6", "b", "a")):
        for parent, strain in (("maternal", maternal), ("paternal", paternal)):
            reads = getattr(experiment, strain)[:, experiment.cross == name].sum(axis=1)
            assert list(genes[f"{parent}_reads_{cross}"]) == list(reads)


def test_the_key_explains_every_sheet_and_column_by_the_strains_names(book):
    key = book["key"]
    assert key.dropna().groupby("sheet")["column"].agg(list).to_dict() == {
        x: list(book[x]) for x in ("genes", "samples")
    }
    assert set(key["sheet"].dropna()) == set(book) - {"key"}
    meanings = key.set_index("column")["meaning"]
    assert "CAST / B6" in meanings["strain_log2fc"] and "CAST x B6" in meanings["maternal_reads_ba"]
    assert meanings.iloc[0] == "A positive strain effect is higher in CAST, and a negative one in B6."
    assert not meanings.str.contains(r"`|[Ss]train [AB]\b").any()


def test_any_table_survives(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "_SHEET_ROWS", 4)
    monkeypatch.setattr(xlsx, "_ROWS_AT_ONCE", 3)
    columns = {
        "text": ["=1+1", "", None, "a\x01\r\nb", " <b> ", "_x0041_"],
        "p": [5e-324, -1.2345678e-200, np.nan, 0.0, np.inf, 0.99999999],
        "reads": [123456789012, 0, 1, 2, 3, -4],
        "flag": pd.array([True, None, False, True, True, False], "boolean"),
    }
    xlsx.write_workbook({"t": pd.DataFrame(columns), "empty": pd.DataFrame(columns)[:0]}, tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert book.sheetnames == ["t", "t 2", "empty"]
    text, p, reads, flag = zip(*list(book["t"].values)[1:], *list(book["t 2"].values)[1:], strict=True)
    # openpyxl leaves the codes of control letters in, but takes out that of the underscore.
    assert [*(x and unescape(x) for x in text[:-1]), text[-1]] == [x or None for x in columns["text"]]
    assert p == (0, -1.23457e-200, None, 0, None, 1)
    assert list(reads) == columns["reads"] and flag == (True, None, False, True, True, False)
    assert (book["t"]["A2"].data_type, book["t"]["A2"].number_format) == ("s", "@")


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice on PATH")
def test_libreoffice_shows_the_text_intact(results, book, tmp_path):
    words = [f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    every_sheet = "csv:Text - txt - csv (StarCalc):9,34,76,1,,0,false,true,false,false,false,-1"
    file = results.folder / "results" / "genes.xlsx"
    subprocess.run(["soffice", *words, every_sheet, "--outdir", tmp_path, file], check=True, capture_output=True)
    shown = {name: pd.read_csv(tmp_path / f"genes-{name}.csv", sep="\t", dtype=str, na_filter=False) for name in book}
    assert list(shown["genes"]["gene"]) == list(results.fitted["gene"])
    assert list(shown["key"]["meaning"]) == list(book["key"]["meaning"])
    assert {name: table.shape for name, table in shown.items()} == {name: table.shape for name, table in book.items()}
    np.testing.assert_allclose(pd.to_numeric(shown["genes"]["parent_p"]), results.fitted["parent_p"], rtol=1e-2)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R on PATH")
@pytest.mark.parametrize("reader", ["openxlsx::read.xlsx", "readxl::read_excel"])
def test_r_finds_each_value_in_its_row_and_column(results, book, reader, tmp_path):
    code = f"""
        if (!requireNamespace("{reader.partition(":")[0]}")) quit(status = 77)
        write.csv({reader}(commandArgs(TRUE)[1]), commandArgs(TRUE)[2], row.names = FALSE, na = "")
    """
    done = subprocess.run(["Rscript", "-e", code, results.folder / "results" / "genes.xlsx", tmp_path / "genes.csv"])
    if done.returncode == 77:
        pytest.skip(f"needs {reader}")
    read, genes = pd.read_csv(tmp_path / "genes.csv", keep_default_na=False, na_values=""), book["genes"]
    assert genes.isna().any(axis=None)
    pd.testing.assert_frame_equal(read.drop(columns="gene"), genes.drop(columns="gene"), check_dtype=False)
    plain = ~genes["gene"].str.contains("[ _]")  # each reader has its own way with spaces and escapes
    assert list(read["gene"][plain].fillna("NA")) == list(genes["gene"][plain])


@pytest.mark.skipif(not shutil.which("bedtools"), reason="needs bedtools on PATH")
def test_bedtools_finds_each_call_at_its_gene(results, tmp_path):
    genes = results.fitted
    first_bases = genes.assign(before=genes["start"] - 1)[["chrom", "before", "start"]].astype(
        {"before": int, "start": int}
    )
    first_bases.to_csv(tmp_path / "first.bed", sep="\t", header=False, index=False)
    for name, called in (("imprinted", imprinted(genes)), ("strain_effects", genes["strain_fdr"] <= 0.05)):
        track = results.folder / "tracks" / f"{name}.bed"
        words = ["bedtools", "intersect", "-wa", "-wb", "-a", track, "-b", tmp_path / "first.bed"]
        rows = [x.split("\t") for x in subprocess.check_output(words, text=True).splitlines()]
        assert {x[3] for x in rows if x[1] == x[10]} == set(genes["gene"][called].str.replace(" ", "_"))
        subprocess.run(["bedtools", "merge", "-i", track], check=True, capture_output=True)  # it refuses unsorted rows
