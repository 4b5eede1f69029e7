"""What the notebooks and the front page say for each kind of design. The cells run in this process."""

import re
from dataclasses import replace

import nbformat
import numpy as np
import pandas as pd
import pytest

import trecase
from simulated import every, study
from strict import no_warnings
from trecase import bundled
from trecase.notebook import page, step
from trecase.report.front import findings
from trecase.report.methods import methods
from trecase.report.sentences.imprinting import imprinting_sentence

VERSIONS = dict.fromkeys(["trecase", "python", "numpy", "scipy", "numba"], "1")


def without(experiment, *counts):
    return replace(experiment, **dict.fromkeys(counts, experiment.total * np.nan))


def by_stage(stages, design, genes=150, **more):
    plant, sheet = {"b1": every(20, 3.0)}, {"stage": lambda sheet: np.resize(stages, len(sheet))}
    return study(genes, design, plant=plant, sheet=sheet, settings={"split_by": "stage"}, **more)[1]


def given_skew():
    experiment = study(100, x=5, sheet={"tau": 0.6})[1]
    on_x = (experiment.kind == "x")[:, None]
    return replace(experiment, a=np.where(on_x, 0, experiment.a), b=np.where(on_x, 0, experiment.b))


#: Each design, with words that must be said of it.
DESIGNS = {
    "no totals, one of each": (lambda: without(study(150, (1, 1))[1], "total"), "could not be checked"),
    "no alleles": (lambda: without(study(150, inbreds=2)[1], "a", "b"), "no allele-specific reads"),
    "inbreds only": (lambda: study(150, (0, 0), inbreds=3, x=20)[1], "there is no F1 female"),
    "one sample": (lambda: study(150, (1, 0))[1], "The one sample is used"),
    "one direction": (lambda: study(150, (3, 0))[1], "with one cross direction"),
    "levels": (lambda: by_stage(["late", "early"], (4, 4), x=30, skew=0.97), "differs between the levels"),
    "a level of DNA": (lambda: by_stage(["liver"] * 4 + ["DNA"] * 2, (2, 2), 60, dna=2), "tested genes in liver"),
    "a level of one direction": (lambda: by_stage(list("aabbccaabb"), (6, 4)), "in each of 2 of the 3 levels"),
    "skew given, no chrX reads": (given_skew, "No female has a chrX gene"),
    "three genes": (lambda: study(3, inbreds=2)[1], "strong imprinting"),
    "nothing testable": (
        lambda: study(50, settings={"min_total": 1e12, "min_allelic": 1e12})[1],
        "no autosomal gene could be tested in a mock cross",
    ),
    "one test": (lambda: study(150, inbreds=2, settings={"tests": "dominance"})[1], "leaves out `consistency`"),
    "paper": (lambda: study(150, (4, 4), settings={"method": "paper", "null_statistics": 1000})[1], "divided by"),
}


def has_marks(ax):
    """Whether the panel holds more than guide lines and empty bars."""
    points = any(len(x.get_offsets()) for x in ax.collections)
    lines = any(len(line.get_xdata()) > 2 or line.get_linestyle() == "-" for line in ax.lines)
    bars = any(np.any(x.get_data().values) if hasattr(x, "get_data") else x.get_width() for x in ax.patches)
    return points or lines or bars or bool(ax.images)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs notebooks on an experiment. Returns the last one's `Step`, and the text of all that was shown."""

    def checked_figure(figure):
        panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
        assert all(map(has_marks, panels)), f"an empty panel: {panels[0].get_xlabel()}"
        return "<svg/>"

    def run(experiment, paths):
        shown = []
        monkeypatch.setattr(step, "_load", lambda _: step._Loaded(experiment, ""))
        monkeypatch.setattr(page, "display", lambda bundle, **_: shown.append(bundle["text/plain"]))
        monkeypatch.setattr(page, "as_svg", checked_figure)
        for path in paths:
            names = {"output": tmp_path}
            for cell in [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"][1:]:
                exec(cell.source, names)
        return names["step"], shown

    return run


@no_warnings
@pytest.mark.parametrize("design", DESIGNS)
def test_notebooks_cope_with_the_design(design, run):
    make, words = DESIGNS[design]
    results, shown = run(make(), bundled.pipeline())
    shown += [finding.text for finding in findings(results)] + [methods(results, VERSIONS)[0]]
    sentences = "\n".join(text for text in shown if "\n" not in text)
    assert words in sentences
    assert not re.search(r" nan\b|\b1 (sample are|calls?,? (hold|which)|are)\b", sentences)


def test_the_notebooks_check_once_and_fit_once(run, monkeypatch):
    from trecase.models import fits
    from trecase.samples.checks import checked

    done = []
    for module, name in ((checked, "_check_level"), (fits, "fit_level")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, name=name, real=real: done.append(name) or real(*given))
    experiment = study(150, x=30, skew=0.97)[1]
    results, shown = run(replace(experiment, genes=experiment.genes.assign(gc=np.nan)), bundled.pipeline())
    assert set(results.applied) == {""}
    assert done == ["_check_level", "fit_level"]
    assert f"of {(results.fitted['x_inactivation'] != '').sum()} genes" in next(x for x in shown if "Escape from" in x)


def test_lanes_and_a_poor_library_are_named(run):
    experiment = study(1000, (5, 4), plant={"mean": 2000.0})[1]
    samples, a, b = experiment.samples.copy(), experiment.a.copy(), experiment.b.copy()
    samples["individual"] = ["one", "one", *"abcdefg"]
    reads = a[:, -1] + b[:, -1]
    a[:, -1] = np.round(reads * np.random.default_rng(0).beta(4, 4, len(reads)))
    b[:, -1] = reads - a[:, -1]
    _, shown = run(replace(experiment, samples=samples, a=a, b=b), bundled.pipeline()[:1])
    names = list(samples["sample"])
    assert f"{names[0]}, {names[1]}" in next(text for text in shown if "analysed as" in text)
    assert re.search(rf"{names[-1]} +alleles", next(text for text in shown if "noisy in" in text))


def test_unconfirmed_genes_are_listed_apart_with_their_remedy(run):
    plant = {"b1": every(20, -3.0), "mean": 2000.0}
    results, shown = run(study(200, plant=plant, settings={"maternal_copies": 2})[1], bundled.pipeline()[4:5])
    genes = results.fitted.query("imprinting == 'maternal_unconfirmed'")["gene"]
    remedy = next(k for k, text in enumerate(shown) if re.match(r"\d+ genes: .*`maternal_tissue`", text))
    assert len(genes) >= 10
    assert results.described.equals(trecase.describe(results.experiment, results.checked, results.applied))
    assert sum(gene in shown[remedy + 1] for gene in genes) >= 8


def test_a_notebook_that_does_not_apply_says_no_more(run):
    _, shown = run(study(50, (0, 0), inbreds=2)[1], bundled.pipeline()[5:6])
    assert shown[-2].startswith("Tables and figures go to")
    assert shown[-1] == "No gene has allele-specific RNA reads of an F1 that can be tested for imbalance."


def test_the_bias_page_does_not_grow_with_the_levels(run, tmp_path):
    shown = {}
    for stages in ("abcd", "abcdefg"):
        design = (len(stages), len(stages))
        experiment = by_stage(list(stages), design, genes=20, inbreds=len(stages), dna=1)
        for table in tmp_path.glob("results/*"):
            table.unlink()
        shown[stages] = run(experiment, bundled.pipeline()[5:6])[1]
    assert len(shown["abcd"]) == len(shown["abcdefg"])
    ranges = pd.read_csv(tmp_path / "results" / "bias_ranges.tsv", sep="\t")
    assert ranges["stage"].nunique() > 1
    assert not ranges.duplicated(["stage", "cross", "gene"]).any()


def test_the_levels_page_fits_nothing_without_levels(run, tmp_path):
    _, shown = run(study(50)[1], bundled.pipeline()[6:])
    assert len(shown) == 1 and shown[0].startswith("There are no levels")
    assert not list(tmp_path.rglob("*.tsv"))


@no_warnings
def test_the_levels_page_shows_what_was_planted_in_the_sheets_order(run, tmp_path):
    results, shown = run(trecase.load(bundled.EXAMPLE.with_name("tissues.yaml")), bundled.pipeline()[6:])
    found = pd.read_csv(tmp_path / "results" / "levels.tsv", sep="\t")["pattern"]
    truth = pd.read_csv(bundled.ROOT / "data" / "tissues" / "truth.tsv", sep="\t")["pattern"]
    for pattern in ("everywhere", "some_levels", "switches"):
        assert (found[truth == pattern] == pattern).mean() >= 0.5
    assert "everywhere" not in set(found[truth == "switches"])
    headline = imprinting_sentence(results.levels(results.fitted), results.calls.levels)
    assert f"{(found == 'everywhere').sum()} in every level" in headline
    assert any("differs between brain and liver" in text for text in shown)
    heat = results.figures["levels"].axes[0]
    assert [x.get_text() for x in heat.get_xticklabels()] == ["brain", "heart", "liver", "kidney", "muscle"]
    rows = results.fitted[results.fitted["gene"].isin([x.get_text() for x in heat.get_yticklabels()])]
    assert len(heat.collections[0].get_offsets()) == rows["imprinting_shared"].isin(["maternal", "paternal"]).sum()
    liver = rows[rows["tissue"] == "liver"].set_index("gene").loc[[x.get_text() for x in heat.get_yticklabels()]]
    assert np.ma.allclose(heat.images[0].get_array()[:, 2], 1 / (1 + 2 ** liver["parent_log2fc"].to_numpy()))
