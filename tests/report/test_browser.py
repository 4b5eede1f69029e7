"""The pages in Chromium. The tests of a `reader` also run in Firefox."""

import html
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trecase
from report.support import RECORD, Reader, eventually, firefox, reported
from run.support import ODD_GENES, ODD_SAMPLE, finished_run
from simulated import every, study
from trecase import colours
from trecase.records import ESCAPE_NOTES
from trecase.report import data, front
from trecase.report.handover import Results
from trecase.simulation import draw_tissues, realistic_genome, sample_sheet

expect = pytest.importorskip("playwright.sync_api").expect
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.fixture
def report(page):
    page.goto((finished_run()[1] / "index.html").as_uri())
    page.wait_for_selector("#gene h3")
    return page


def column(page, heading):
    number = page.locator("#table th").all_inner_texts().index(heading) + 1
    return page.locator(f"#table td:nth-child({number})").all_inner_texts()


def shown_counts(page, gene):
    page.fill("#search", gene)
    expect(page.locator("#gene h3")).to_contain_text(gene)
    rows = [row.locator("td").all_text_contents() for row in page.locator("#gene .counts tr").all()[1:]]
    return {row[0]: [float(x.replace(",", "")) for x in row[2:5]] for row in rows}


def true_counts(experiment, gene):
    row = list(experiment.genes["gene"]).index(gene)
    counts = (experiment.total, experiment.a, experiment.b)
    return {name: [x[row, k] for x in counts] for k, name in enumerate(experiment.samples["sample"])}


@pytest.mark.parametrize("gene", ODD_GENES)
def test_search_shows_the_gene_with_its_counts(report, gene):
    assert shown_counts(report, gene) == true_counts(trecase.load(finished_run()[0]), gene)
    assert column(report, "Gene")[0] == gene
    assert report.locator("#gene .share circle").count() == 10
    assert report.locator("#gene td").first.inner_text().startswith("paternal, ")


def test_sort_filter_and_pages_follow_the_results(report):
    genes = trecase.fit(trecase.load(finished_run()[0]))
    expect(report.locator("#count")).to_have_text("1 to 15 of 320 genes")
    ordered = list(genes.query("model != 'trec'").dropna(subset="strain_log2fc").sort_values("strain_log2fc")["gene"])
    heading = report.locator("#table th", has_text="Alleles: log2")
    heading.click()
    assert set(column(report, "Gene")[:5]) == set(ordered[:5])
    heading.click()
    report.click("#next")
    assert column(report, "Gene")[0] == ordered[-16]
    report.select_option("#filter", "Imprinting: paternal")
    expect(report.locator("#count")).to_contain_text(f"of {(genes['imprinting'] == 'paternal').sum()} genes")
    report.fill("#search", "sept2, 0012")
    assert set(column(report, "Gene")) == {"SEPT2", "0012"}
    report.fill("#search", "no such gene")
    expect(report.locator("#count")).to_have_text("No gene matches.")


def test_unconfirmed_genes_have_a_filter_a_colour_and_a_note(page, tmp_path):
    experiment = study(
        300, plant={"b1": every(20, -3.0), "mean": [800.0] * 299 + [0.0]}, settings={"maternal_copies": 2}
    )[1]
    results = Results(tmp_path, experiment, "")
    front.write_front_page(tmp_path / "index.html", "seeds", results, {}, RECORD)
    genes = results.fitted.set_index("gene")
    page.goto((tmp_path / "index.html").as_uri())
    page.wait_for_selector("#gene h3")
    page.select_option("#filter", "Imprinted")
    expect(page.locator("#count")).to_have_text("No gene matches.")
    page.select_option("#filter", "Imprinting: maternal, unconfirmed")
    assert set(column(page, "Gene")) == set(genes.index[genes["imprinting"] == "maternal_unconfirmed"]) != set()
    gene = genes.loc[column(page, "Gene")[0]]
    expect(page.locator("#gene h3")).to_contain_text(gene.name)
    card = Reader(page).card()
    assert card["Imprinting"] == [f"maternal, unconfirmed, {gene['imprinting_strength']}", ""]
    shown = re.search(r"(\S+)% in B x A, the crosses agree", card["Raw maternal reads"][0])
    assert float(shown[1]) == pytest.approx(100 * gene["maternal_share_ba"], abs=0.51)
    ticks = Reader(page).all("#gene .expected", "parseFloat(x.getAttribute('x1'))")
    assert ticks == pytest.approx([33.3] * 3 + [66.7] * 3, abs=3)
    expect(page.locator("#gene")).to_contain_text("set maternal_tissue to its genes")
    colour = f"rgb{tuple(bytes.fromhex(colours.UNCONFIRMED[1:]))}"
    expect(page.locator("#table .maternal_unconfirmed").first).to_have_css("color", colour)
    page.select_option("#filter", "Not tested")
    assert column(page, "Imprinting") == ["not tested"]


def test_saved_rows_hold_no_formula(report):
    report.fill("#search", "=1+1")
    with report.expect_download() as download:
        report.click("#download")
    assert download.value.path().read_text().splitlines()[1].startswith("'=1+1\t")


def test_every_page_is_whole_and_names_stay_text(page):
    output, texts = finished_run()[1], []
    for path in sorted(output.rglob("*.html")):
        page.goto(path.as_uri())
        page.evaluate("Promise.all([...document.images].map(x => (x.loading = 'eager', x.decode())))")
        assert page.locator("b, i, merror, details[open]").count() == 0, path.name
        addresses = page.eval_on_selector_all("a[href]", "links => links.map(x => decodeURI(x.pathname))")
        assert all((output / address).exists() for address in addresses), path.name
        texts.append(page.inner_text("main"))
    assert len(texts) == 9
    assert ODD_GENES[0] in "".join(texts)
    assert html.escape(ODD_SAMPLE) in (output / "figures" / "library_sizes.svg").read_text()
    page.goto((output / "notebooks" / "03_trecase.html").as_uri())
    assert page.locator("math[display=block]").count() == 3
    assert page.get_by_role("link", name="SVG").count() == page.locator("img").count() > 0


def test_counts_too_large_for_the_page_load_from_beside_it(page, tmp_path, monkeypatch):
    monkeypatch.setattr(front, "_INLINE_BYTES", 0)
    monkeypatch.setattr(data, "GENES_PER_BLOCK", 50)
    experiment = trecase.load(finished_run()[0])
    reported(tmp_path, experiment)
    page.goto((tmp_path / "index.html").as_uri())
    page.wait_for_selector("#gene h3")
    last = experiment.genes["gene"].iloc[-1]
    assert shown_counts(page, last) == true_counts(experiment, last)


def opened(page, folder, experiment):
    results = reported(folder, experiment)
    page.goto((folder / "index.html").as_uri())
    page.wait_for_selector("#gene h3")
    return results, pd.read_excel(folder / "results" / "genes.xlsx", sheet_name=None)


def saved(page):
    with page.expect_download() as download:
        page.click("#download")
    return pd.read_csv(download.value.path(), sep="\t")


def test_any_level_lists_the_headlines_genes_and_names_each_rows_level(page, tmp_path):
    effects = np.zeros((200, 2))
    effects[:8], effects[8:12, 1], effects[12] = 3.0, -3.0, [3.0, -3.0]
    experiment = draw_tissues(realistic_genome(200).assign(mean=2000.0), sample_sheet(3, 3), effects)
    results, book = opened(page, tmp_path, experiment)
    compared = results.calls.levels.set_index("gene")
    page.select_option("#filter", "Strongly imprinted")
    assert len(saved(page)) == int(page.locator(".card .figure").first.inner_text()) >= 12
    page.select_option("#filter", "Imprinted")
    assert set(saved(page)["id"]) == set(compared.index[compared["imprinted_anywhere"]])
    page.select_option("#filter", "Differs between levels: parent effect")
    assert set(saved(page)["id"]) == set(compared.index[compared["parent_between_fdr"] <= 0.05]) != set()
    page.select_option("#filter", "Over the levels: switches parent")
    assert column(page, "Gene") == ["gene00013"]
    page.select_option("#level", label="T1")
    expect(page.locator("#gene tr.chosen td").first).to_have_text("T1")
    page.select_option("#filter", "Imprinting: maternal")
    expect(page.locator("#count")).to_contain_text("No gene matches in T1")
    page.select_option("#level", label="Any level")
    expect(page.locator("#gene tr.chosen td").first).to_have_text("T2")
    assert set(column(page, "Level")) == set(saved(page)["level"]) == {"T2"}
    assert list(book["levels"]["pattern"].fillna("")) == list(compared["pattern"][book["levels"]["gene"]])
    assert list(book["key"].dropna().query("sheet == 'levels'")["column"]) == list(book["levels"])


def test_escapees_are_listed_although_their_effects_are_not_tested(page, tmp_path):
    plant = {"mean": 2000.0, "escape": lambda genome: np.where(genome.index >= 115, 0.9, 0.0)}
    sheet = {"day": list("aaabbb"), "true_tau": [0.75] * 3 + [0.999] * 3}
    experiment = study(80, (6, 0), x=40, plant=plant, sheet=sheet, settings={"split_by": "day"})[1]
    results, book = opened(page, tmp_path, experiment)
    escapees = results.fitted.query("x_inactivation == 'escapes'")
    assert len(escapees) and "ok" not in set(escapees["status"])
    page.select_option("#filter", "X inactivation: escapes")
    assert set(column(page, "Gene")) == set(escapees["gene"]) == set(book["escapes"]["gene"])
    expect(page.locator("#gene tr.chosen")).to_contain_text("tested for escape only")
    assert (book["genes"]["x_inactivation"] == "escapes").sum() == len(escapees)
    card = page.locator(".card", has_text="escape from X inactivation in some level")
    assert card.locator(".figure").inner_text() == str(len(escapees))
    assert "one cross direction" not in page.inner_text("#gene") + page.inner_text("#table") + page.inner_text("#note")
    noted = results.fitted["gene"][results.fitted["note"].str.contains(ESCAPE_NOTES["strain"])]
    expect(page.locator(".cards")).to_contain_text(f"could explain it in {noted.nunique()} chrX gene")
    page.select_option("#filter", "All genes")
    page.select_option("#note", ESCAPE_NOTES["strain"])
    assert set(saved(page)["id"]) == set(noted)


def test_several_pairs_keep_their_strains_names(page, tmp_path):
    experiment = study(100, (4, 4), strains=("B6", "CAST"), plant={"b1": every(20, 3.0)})[1]
    samples = experiment.samples.assign(pair=["first", "second"] * 4, age="old")
    samples.iloc[1::2] = samples.iloc[1::2].replace("CAST", "PWK")
    _, book = opened(page, tmp_path, replace(experiment, samples=samples).with_settings(split_by=["age", "pair"]))
    page.select_option("#level", label="old / second")
    expect(page.locator("#gene .estimates")).to_contain_text("in PWK x B6")
    assert set(column(page, "Strains")) == {"PWK / B6"}
    assert "Strain B" not in page.locator("#gene").text_content()
    assert {"level", "age", "pair"} <= set(book["key"].query("sheet == 'samples'")["column"])


@pytest.fixture(scope="module")
def firefox_page(tmp_path_factory):
    if not FIREFOX:
        pytest.skip("needs firefox on PATH")
    with firefox(FIREFOX, tmp_path_factory.mktemp("firefox")) as page:
        yield page


@pytest.fixture(params=["page", "firefox_page"], ids=["chromium", "firefox"])
def reader(request):
    return Reader(request.getfixturevalue(request.param))


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """A front page and its genes. The first two are imprinted, and the third differs in trans alone."""
    plant = {
        "b1": lambda genome: np.select([genome.index == 0, genome.index == 1], [4.0, -4.0]),
        "b0": lambda genome: genome["b0"].where(genome.index > 2, 0.0),
        "trans": lambda genome: np.where(genome.index == 2, -1.5, 0.0),
        "mean": 2000.0,
    }
    experiment = study(150, inbreds=3, x=20, plant=plant)[1]
    experiment.genes.loc[:4, "symbol"] = ["Snurf/Snrpn", "Meg3", "Trans1", "Gins2", "PIP2;1"]
    results = reported(tmp_path_factory.mktemp("named"), experiment)
    return results.folder / "index.html", results.fitted


def test_a_pasted_list_finds_joined_names_and_names_the_rest(reader, named):
    reader.open(named[0])
    reader.type("Peg10, Snrpn meg3;notagene PIP2;1")
    reader.sees("#message", "Not found in this study (2 of 5 names): Peg10, notagene.")
    assert sorted(reader.genes()) == ["Meg3", "PIP2;1", "Snurf/Snrpn"]


def test_an_absent_gene_gets_no_card_and_a_hidden_one_another_message(reader, named):
    reader.open(named[0], "#filter=imprinted")
    reader.type("Gins2")
    reader.sees("#message", "Found, but hidden by the filters: Gins2.")
    reader.enter("#unfilter")
    reader.sees("#gene h3", "Gins2")
    reader.type("Ins2")
    reader.sees("#message", "No gene in this study is named “Ins2”.")
    assert reader.genes() == ["Gins2"]
    assert reader.all("#gene", "x.hidden") == [True]


def test_each_test_stands_beside_its_own_effect(reader, named):
    reader.open(named[0], "#gene=Trans1")
    reader.sees("#gene h3", "Trans1")
    card, gene = reader.card(), named[1].iloc[2]
    assert gene["strain_total_fdr"] < 0.01 < 0.05 < gene["strain_allelic_fdr"]
    assert card["Strain effect"][0] == "higher in A (inbreds)"
    lines = {"Between an F1's alleles": ("strain", "strain_allelic"), "Between the inbreds": ("strain_total",) * 2}
    for line, (effect, test) in lines.items():
        numbers = (f"{gene[f'{effect}_log2fc{part}']:z.2f}" for part in ("", "_low", "_high"))
        assert card[line][0].replace("−", "-").startswith("log2 B / A = {} ({} to {}), or ".format(*numbers))
        assert float(card[line][1].removeprefix("FDR ")) == pytest.approx(gene[f"{test}_fdr"], rel=0.05)


def test_the_address_keeps_the_choices(reader, named):
    genes = named[1].query("strain_fdr <= 0.05")
    chrom = genes["chrom"].mode()[0]
    expected = set(genes["gene"][genes["chrom"] == chrom]) - set(named[1]["gene"][:5])
    reader.open(named[0])
    reader.enter(".card a[href='#filter=strain']")
    reader.sees("#count", f"of {len(genes)} genes")
    reader.choose("#chromosome", chrom)
    reader.type("gene00")
    eventually(lambda: set(reader.genes()) >= expected and reader.all("#gene", "x.hidden")[0])
    rows = reader.genes()
    reader.enter("#table tbody tr:last-child button")
    eventually(lambda: "gene=" in reader.page.evaluate("location.hash"))
    address = reader.page.evaluate("location.hash")
    reader.enter("nav a[href='#figures']")
    eventually(lambda: reader.page.evaluate("location.hash") == address and reader.page.evaluate("history.state"))

    def leave_and_return():
        reader.page.goto(elsewhere.as_uri())
        reader.page.go_back()

    elsewhere = named[0].with_name("elsewhere.html")
    elsewhere.write_text("<!DOCTYPE html><link rel=icon href=data:,>")
    for come_back in (reader.page.reload, leave_and_return, lambda: reader.open(named[0], address)):
        come_back()
        reader.sees("#gene h3", rows[-1])
        assert reader.genes() == rows
        assert reader.all("#search, #filter, #chromosome", "x.value") == ["gene00", "strain", chrom]
    (link,) = reader.all("#gene a", "x.hash")
    reader.open(named[0], link)
    reader.sees("#gene h3", rows[-1])
    eventually(lambda: 0 <= reader.all("#gene h3", "x.getBoundingClientRect().top")[0] < 400)
    reader.open(named[0], "#gene=Peg10&filter=gone&sort=gone&page=99")
    reader.sees("#message", "No gene in this study is named “Peg10”.")


def test_the_keyboard_keeps_its_place(reader, named):
    reader.open(named[0])
    rows = reader.genes()
    reader.enter("#table tbody tr:nth-child(3) button")
    reader.sees("#gene h3", rows[2])
    assert reader.page.evaluate("document.activeElement.textContent") == rows[2]
    reader.page.keyboard.press("Tab")
    reader.page.keyboard.press("Enter")
    reader.sees("#gene h3", rows[3])
    reader.enter("#next")
    reader.enter("#previous")
    assert reader.genes() == rows
    assert reader.page.evaluate("document.activeElement.id") == "previous"


def test_a_phone_shows_every_page_whole(reader):
    outside = "(r => r.width > 0 && (r.left < 0 || r.right > innerWidth))(x.getBoundingClientRect())"
    lines = "(r => (r.selectNodeContents(x), new Set([...r.getClientRects()].map(y => y.top)).size))(new Range())"
    for path in sorted(finished_run()[1].rglob("*.html")):
        reader.open(path, width=390)
        if path.name == "index.html":
            reader.sees("#gene h3", "")
            assert len(reader.all("#gene circle")) == 20
        assert reader.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path.name
        assert not any(reader.all("nav a, img, math, math *, #gene circle, #gene text, .estimates td", outside)), (
            path.name
        )
        assert max(reader.all("td.number, span.number", lines), default=1) == 1, path.name
