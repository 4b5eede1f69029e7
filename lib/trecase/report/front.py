"""`index.html`: the findings, the gene search, the main figures and the methods."""

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from trecase import colours
from trecase.report import data
from trecase.report.design import across_levels, warnings
from trecase.report.findings import findings
from trecase.report.handover import Results
from trecase.report.methods import methods
from trecase.report.notebooks import page_address
from trecase.report.sentences.samples import problem_sentences
from trecase.report.sources import heading, marked
from trecase.report.templates import render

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
