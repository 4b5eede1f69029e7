"""`index.html`: the findings, the gene search, the main figures and the methods."""

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from nbformat import NotebookNode

from trecase import colours
from trecase.report import data, error_rate
from trecase.report.design import across_levels, warnings
from trecase.report.handover import Results
from trecase.report.methods import methods
from trecase.report.notebooks import page_address
from trecase.report.sentences import effects, imprinting, samples
from trecase.report.sentences.reasons import why_no_imprinting
from trecase.report.sentences.samples import problem_sentences
from trecase.report.sources import heading, marked
from trecase.report.templates import render
from trecase.tables.effects import UNCONFIRMED, strain_word

#: Data beyond this go into files beside the page, which the script loads when a gene needs them.
_INLINE_BYTES = 9_000_000
_FIRST_SECTIONS = ("07_levels", "05_imprinting", "03_trecase", "02_xce", "04_calibration")
_FILES = {
    "results/genes.xlsx": "A supplementary table: calls, allele counts, estimates and intervals, with a key",
    "results/genes.tsv": "Every estimate and test, for every gene",
    "results/levels.tsv": "Each gene's imprinting over all the levels, and the tests between them",
    "results/samples.tsv": "Each sample's checks and estimates",
    "results/imbalance.tsv": "Allelic imbalance within each cross, by each model",
    "results/bias_evidence.tsv": "Mapping bias and assignment error by source, for the genes that have their own",
    "results/bias_ranges.tsv": "The range of bias over which each call of imbalance holds",
    "results/design.tsv": "What was tested and corrected, in words",
    "results/applied.json": "What each stage found and applied, as data",
    "results/mock_crosses.tsv": "Each gene's test in each mock cross",
    "results/genes_without_gc.tsv": "The main tests without the correction for GC content",
}


def write_front_page(
    page: Path,
    name: str,
    results: Results,
    notebooks: Mapping[str, NotebookNode],
    record: Mapping[str, Any],
    notices: Iterable[str] = (),
) -> list[str]:
    """Write the page, and return its findings and warnings. `record` has `versions` and `started`.

    `notices` are about the run itself, and stand above the findings.
    """
    levels, experiment = results.fitted_levels, results.experiment
    found, (layout, blocks) = findings(results), data.packed(results)
    described, split_by = results.described, results.settings.level_column
    said = across_levels(described, split_by).groupby("topic")["text"].agg(list).to_dict()
    marks = {name: list(marked(notebook)) for name, notebook in notebooks.items()}
    steps = [mark["method"] for mark in chain(*marks.values()) if "method" in mark]
    shifts = warnings(described, split_by, "shift")
    others = [text for text in said.get("warning", []) if text not in shifts]
    pairs = dict.fromkeys(" and ".join(level.strains) for level in levels)
    tables = sorted(path.relative_to(page.parent).as_posix() for path in page.parent.glob("results/*.*"))
    html = render(
        "front.html",
        title=f"{name}: allele-specific expression",
        links={f"#{part.lower()}": part for part in ("Findings", "Genes", "Figures", "Design", "Methods", "Files")},
        pairs=list(pairs),
        experiment=experiment,
        record=record,
        shifts=shifts,
        notices=notices,
        findings=found,
        warnings=others,
        problems=problem_sentences(results.checked),
        said=said,
        sections=_sections(notebooks, marks, repeated=" ".join(finding.text for finding in found)),
        methods=methods(results, record["versions"], steps),
        files={file: _FILES.get(file, "") for file in dict.fromkeys([*_FILES, *tables]) if file in tables},
        tracks=sorted(path.name for path in page.parent.glob("tracks/*.bed")),
        layout=layout,
        blocks=_inlined(blocks, page.parent / "report-data"),
        colours=colours,
    )
    page.write_text(html, encoding="utf-8")
    return [*map("Warning: {}".format, shifts), *(x.text for x in found), *map("Warning: {}".format, others)]


class Finding(NamedTuple):
    figure: str
    label: str
    text: str
    style: str = ""
    selection: str = ""  # the one that `figure` counts


def findings(results: Results) -> list[Finding]:
    levels, selected = results.fitted_levels, results.selected

    def counting(key: str, label: str, text: str, style: str = "") -> Finding:
        genes = selected[key].genes
        label = label.format(genes="gene" if genes == 1 else "genes", where=" in some level" * (len(levels) > 1))
        return Finding(f"{genes:,}", label, text, style, key if genes else "")

    if "strong" in selected:
        partial = selected["partial"].genes
        label = "strongly imprinted {genes}{where}" + f", and {partial:,} partially" * bool(partial)
        found = [counting("strong", label, imprinting.imprinting_sentence(levels, results.calls.levels))]
    else:
        found = [Finding("Not tested", "imprinting", why_no_imprinting(levels))]
    if UNCONFIRMED in selected and selected[UNCONFIRMED].genes:
        text = imprinting.unconfirmed_sentence(results.applied)
        found.append(counting(UNCONFIRMED, "unconfirmed maternal {genes}{where}", text, "unconfirmed"))
    if "strain" in selected:
        found.append(
            counting("strain", f"{{genes}} with {strain_word(levels)}{{where}}", effects.strain_sentence(levels))
        )
    else:
        found.append(Finding("Not tested", "strain effects", effects.strain_sentence(levels)))
    if any(x.calls and x.calls.regulation for x in results.applied.values()) and "cis" in selected:
        label = f"{{genes}} with only a cis effect{{where}}, and {selected['trans'].genes:,} with only trans"
        found.append(counting("cis", label, effects.regulation_sentence(levels)))
    if "escapes" in selected:
        found.append(
            counting("escapes", "{genes} with escape from X inactivation{where}", effects.escape_sentence(levels))
        )
    return [*found, _samples(results.checked), _error_rate(results)]


def _samples(checked: pd.DataFrame) -> Finding:
    used = checked["used"]
    return Finding(f"{used.sum()} of {len(used)}", "samples used", samples.verdict(checked), "alert" * (not used.all()))


def _error_rate(results: Results) -> Finding:
    held, text = results.mock_verdict[:2]
    if held is not None:  # without replicates, shared noise cannot be told from a sample's own
        text += f" {error_rate.background_sentence(results.applied)}"
    figure = {True: "Held", False: "Did not hold", None: "Not checked"}[held]
    return Finding(figure, "error rate between replicates", text, "alert" * (held is False))


def _sections(
    notebooks: Mapping[str, NotebookNode], marks: Mapping[str, list[Any]], repeated: str
) -> list[dict[str, Any]]:
    """Each notebook's conclusions and front figures, the answers before the checks."""
    sections = []
    for name in dict.fromkeys([*filter(notebooks.__contains__, _FIRST_SECTIONS), *notebooks]):
        figures = [mark for mark in marks[name] if mark.get("front")]
        conclusions = [mark["conclusion"] for mark in marks[name] if "conclusion" in mark]
        if any(mark.get("last") for mark in marks[name]) and all(text in repeated for text in conclusions):
            continue  # it does not apply, and has nothing to add
        sections.append(
            {
                "title": heading(notebooks[name]) or name,
                "page": f"notebooks/{page_address(name)}",
                "conclusions": [text for text in conclusions if text not in repeated or not figures],
                "figures": figures,
            }
        )
    return sorted(sections, key=lambda section: not section["figures"])


def _inlined(blocks: Iterable[tuple[str, str]], folder: Path) -> dict[str, str]:
    """The blocks that fit in the page. The rest go to `folder` as scripts, which a local page may load."""
    inline, size = {}, 0
    for name, text in blocks:
        size += len(text)
        if size <= _INLINE_BYTES:
            inline[name] = text
        else:
            folder.mkdir(exist_ok=True)
            (folder / f"{name}.js").write_text(f'document.currentScript.dataset.block = "{text}";\n')
    return inline
