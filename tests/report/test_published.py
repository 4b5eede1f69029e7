"""In every published set, the headlines' numbers are those of the filters, figures and exports."""

import re
from collections import Counter
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import trecase
from report.support import RECORD, Reader
from shared_data import ROOT, needs_shared
from trecase.plots import effects, imprinting
from trecase.report import exports
from trecase.report.front import write_front_page
from trecase.report.handover import Results
from trecase.tables import patterns

pytestmark = [needs_shared, pytest.mark.slow]


class Report:
    """A set's front page and exports, without the mock crosses and the text tables, which no count rests on."""

    def __init__(self, settings, folder, page):
        self.results = results = Results(folder, trecase.load(settings), "")
        results.mocks = []
        results.calls = trecase.call_genes(trecase.fit_genes(trecase.estimate_samples(results.stage)))
        write_front_page(folder / "index.html", "set", results, {}, RECORD)
        exports.write_exports(results)
        self.page, self.reader = page, Reader(page)
        self.reader.open(folder / "index.html")
        self.offered = self.reader.all("#filter option", "x.value")

    def said(self, label, pattern=r"^\s*(?:List them\s+)?(\S+)"):
        """The numbers in the card with this label; by default its figure."""
        cards = self.page.locator(".card", has=self.page.locator(".label", has_text=re.compile(label)))
        found = re.search(pattern, " ".join(cards.all_inner_texts()))
        return [int(x.replace(",", "")) for x in found.groups()] if found else []

    def filtered(self, key, level=""):
        if key not in self.offered:
            return 0
        self.reader.choose("#level", level)
        self.reader.choose("#filter", key)
        self.page.wait_for_function("key => new URLSearchParams(location.hash.slice(1)).get('filter') == key", arg=key)
        found = re.search(r"of (\S+) genes?$", self.page.inner_text("#count"))
        return int(found[1].replace(",", "")) if found else 0

    def sheet(self, name, *columns):
        """A sheet's text, read far faster than by openpyxl."""
        with ZipFile(self.results.folder / "results" / "genes.xlsx") as book:
            names = re.findall('<sheet name="(.*?)"', book.read("xl/workbook.xml").decode())
            if name not in names:
                return pd.DataFrame(columns=columns)
            xml = book.read(f"xl/worksheets/sheet{names.index(name) + 1}.xml").decode()
            strings = re.findall("<t[^>]*>(.*?)</t>", book.read("xl/sharedStrings.xml").decode(), re.DOTALL)
        headings = re.findall(r'<c r="([A-Z]+)1"[^>]*><v>(\d+)', xml[: xml.index("</row>")])
        table = {
            strings[int(heading)]: {
                row: strings[int(x)] for row, x in re.findall(rf'<c r="{letters}(\d+)"[^>]*><v>(\d+)', xml)[1:]
            }
            for letters, heading in headings
            if strings[int(heading)] in columns
        }
        return pd.DataFrame(table, columns=columns)

    def check_track(self, name, genes):
        """Those of the genes that have a place are in the tracks."""
        placed = self.results.experiment.genes.query("chrom != '' and start == start")["gene"]
        lines = {line for file in self.results.folder.glob(f"tracks/*{name}.bed") for line in file.open()}
        assert len({line.split("\t")[3] for line in lines if "\t" in line}) == placed.isin(genes).sum()


@pytest.fixture(autouse=True)
def only_the_columns_that_are_counted(monkeypatch):
    """Writing the others takes most of a workbook's time."""
    counted = ["gene", "imprinting", "imprinting_strength", "higher_strain", "regulation"]
    write = exports.write_workbook
    monkeypatch.setattr(
        exports,
        "write_workbook",
        lambda sheets, path: write({name: x.filter(counted) for name, x in sheets.items() if "gene" in x}, path),
    )


def drawn(plot, *data):
    return plot(*data, ax=Figure().subplots())


def dots(ax):
    """The dots under each label, which must be as many as the label says."""
    labelled = {x.get_label(): len(x.get_offsets()) for x in ax.collections if not x.get_label().startswith("_")}
    assert all(label.endswith(f"({size:,})") for label, size in labelled.items())
    return Counter({label.split(" (")[0]: size for label, size in labelled.items()})


def check_imprinting(report, levels):
    (strong,), partial = report.said("imprinted"), sum(report.said("imprinted", r"and (\S+) partially"))
    sheet = report.sheet("imprinted", "gene", "imprinting", "imprinting_strength")
    is_strong = sheet["imprinting"].isin(["maternal", "paternal"]) & (sheet["imprinting_strength"] != "partial")
    assert strong == report.filtered("strong") == sheet["gene"][is_strong].nunique()
    assert partial == report.filtered("partial")
    assert strong + partial == report.filtered("imprinted") == sheet["gene"].nunique()
    report.check_track("imprinted", sheet["gene"])
    unconfirmed = sum(report.said("unconfirmed"))
    assert unconfirmed == report.filtered("maternal_unconfirmed")
    assert unconfirmed == report.sheet("maternal unconfirmed", "gene")["gene"].nunique()
    if len(levels) > 1:
        called = patterns.called(levels, report.results.calls.levels)
        assert len(drawn(imprinting.heat_map, levels, called).images[0].get_array()) == strong + partial
        assert report.said("imprinted", r"(\S+) in every level") == [report.filtered("everywhere")]
        return
    shown = dots(drawn(imprinting.reciprocal_shares, levels[0]))
    assert shown["unconfirmed"] == unconfirmed
    for kind, opening in (("strong", "tested genes"), ("partial", r"Partial imprinting is found in \S+ genes?")):
        said = report.said("imprinted", rf"{opening}: (\S+) maternal and (\S+) paternal") or [0, 0]
        rows = sheet["imprinting"][is_strong == (kind == "strong")]
        assert said == [shown[f"{x}, {kind}"] for x in ("maternal", "paternal")]
        assert said == [(rows == x).sum() for x in ("maternal", "paternal")]
    assert sum(report.said("imprinted", r"expression is shown for (\S+)")) == report.filtered("biallelic")


def check_strain(report, levels):
    card = "a strain effect|allelic imbalance"
    sheet = report.sheet("strain effects", "gene", "higher_strain")
    significant = report.results.fitted.query("strain_fdr <= 0.05")["gene"]
    assert report.said(card) == [report.filtered("strain")] == [len(sheet)] == [significant.nunique()]
    report.check_track("strain_effects", sheet["gene"])
    if len(levels) > 1:
        bars = [int(text.get_text().replace(",", "")) for text in drawn(effects.strain_counts, levels).texts]
        assert bars == [report.filtered("strain", level.name) for level in levels]
        assert report.said(card, r"is found in (\S+)") == [min(bars)]
        assert report.said(card, r"(\S+) genes? in each") == [max(bars)]
        return
    said = report.said(card, r"is the higher in (\S+) and \S+ in ([\d,]*\d)") or [0, 0]
    assert said == [report.filtered("higher_a"), report.filtered("higher_b")]
    assert said == [x.get_data().values.sum() for x in drawn(effects.strain_shares, levels[0]).patches[1:]]
    assert said == [np.sum([x.split(" ")[0] == strain for x in sheet["higher_strain"]]) for strain in levels[0].strains]
    assert sum(report.said(card, r"For (\S+) the ratio")) == report.filtered("large")
    assert sum(report.said(card, r"by the inbreds in ([\d,]*\d)")) == report.filtered("by_totals")


def check_regulation(report, levels):
    words = r"(\S+) in cis alone, (\S+) in trans alone, (\S+) in both and (\S+) in both so.* In (\S+) both"
    said = dict(zip(["cis", "trans", "cis+trans", "compensatory", "conserved"], report.said("cis", words), strict=True))
    assert report.said("cis") == [said["cis"]]
    assert said == {name: report.filtered(name) for name in said}
    sheet = report.sheet("genes", "gene", "regulation")
    assert said == {name: sheet["gene"][sheet["regulation"] == name].nunique() for name in said}
    if len(levels) == 1:
        assert Counter(said) == dots(drawn(effects.cis_trans, levels[0]))


@pytest.mark.parametrize("settings", sorted(ROOT.glob("params/published/*.yaml")), ids=lambda path: path.stem)
def test_headlines_agree_with_filters_figures_and_exports(settings, tmp_path, page):
    report = Report(settings, tmp_path, page)
    checks = {"imprinting_fdr": check_imprinting, "strain_p": check_strain, "consistency_p": check_regulation}
    assert report.results.fitted["strain_p"].notna().any()
    for column, check in checks.items():
        if levels := [level for level in report.results.fitted_levels if level.has(column)]:
            check(report, levels)
