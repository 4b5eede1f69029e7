"""From the setting `counts` to filled matrices: find the files, and give each to the module of its format.

A module's `recognises` knows its tool's header, and `read` fills the matrices from its files.
"""

import glob
from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import Any
from unicodedata import normalize

from trecase.errors import InputError
from trecase.readers.checks import check_unused
from trecase.readers.count_file import CountFile, RowError, by_haplotype
from trecase.readers.formats import asereadcounter, bayesase, emase, featurecounts, phaser, plain, salmon, star
from trecase.readers.names import SampleNames, is_alignment, name_key
from trecase.readers.study import StudyInput
from trecase.readers.table import Table
from trecase.readers.tabular import Tabular
from trecase.records import Counting
from trecase.text import listed

#: The formats that count reads by gene and know nothing of alleles.
_BY_GENE = (plain, featurecounts, star)
_TOOLS = (asereadcounter, phaser, featurecounts, star, emase, salmon, bayesase)
_GENE_AE = "Run phaser_gene_ae on haplotypic_counts.txt, and give its output"
#: What the tools write beside their counts: the titles that mark each file, what it is, and what to give instead.
_WRONG_FILES = (
    (("aCount", "variantCount"), "phASER's haplotypic_counts.txt, with a row per haplotype block", _GENE_AE),
    (("aCount", "haplotypeA"), "phASER's haplotypic_counts.txt, with a row per haplotype block", _GENE_AE),
    (("reads_hap_a", "reads_hap_b"), "phASER's haplotypes.txt", _GENE_AE),
    (("UniqueCount", "AmbigCount"), "salmon's ambig_info.tsv", "Give quant.sf, and leave aux_info beside it"),
    (("PrimaryGene", "Site1_chr"), "featureCounts' table of junctions", "Give the file without .jcounts"),
    (("CHROM", "POS", "REF", "ALT", "INFO"), "a VCF", "Give it as `vcf`, and a table of reads as `counts`"),
)


def read_counts(study: StudyInput, counts: Any) -> Counting | None:
    for label in study.count_columns:
        _check_label(study, label, f"`columns` has an entry `{label}`. Its entries can be `gene`, `sample`,")
    for name, meaning in study.settings.alleles.items():
        if not meaning.strip():
            raise InputError(f"`alleles` leaves `{name}` empty. Write its strain, or maternal or paternal.")
        _check_label(study, name, f"`alleles` says that `{name}` is `{meaning}`. It can be")
    study.met.clear()
    aligned: list[Any] = []
    for tool, files in groupby(_count_files(study, counts, aligned), lambda file: format_of(file.table)):
        tool.read(files)
    counting = _alignments().read(study, aligned) if aligned else None
    check_unused(study)
    return counting


def _alignments() -> Any:
    """Imported on first use, since it loads numba."""
    return import_module("trecase.readers.formats.alignments")


def _count_files(study: StudyInput, counts: Any, aligned: list[Any]) -> Iterator[CountFile]:
    """Read the tables one at a time. Alignments are put into `aligned`, to be counted together."""
    gene, has_gene = study.settings.columns.get("gene"), False
    for role, entries in _roles(study, counts).items():
        for entry in entries if isinstance(entries, list | tuple) else [entries]:
            for data, samples in _expand(study, study.base / entry if isinstance(entry, str | Path) else entry):
                if isinstance(data, Path) and is_alignment(data):
                    aligned.append(_alignments().owned(data, samples, role))
                    continue
                table = study.read(data, "counts", partial(_try_first_rows, study, role, samples))
                tool = format_of(table)
                study.count_tables.setdefault(role, []).append(table.name)
                if table.short:
                    raise InputError(
                        f"{table.name}, line {table.short}: fewer cells than the table's {len(table.header)} "
                        "columns. If the file was cut short, copy it again; write a missing count as NA."
                    )
                has_gene |= table.has(gene or "")
                file = CountFile(study, table, data if isinstance(data, Path) else None, role, samples)
                yield from by_haplotype(file) if tool in _BY_GENE else [file]
    if gene and not has_gene:
        raise InputError(f"No count file has the column `{gene}`, which `columns` gives as `gene`. Correct it.")


def _try_first_rows(study: StudyInput, role: str, samples: SampleNames, table: Table) -> None:
    """Read them into matrices that are thrown away. Only a row's own fault is sure without the other rows."""
    if format_of(table) is plain:
        try:
            plain.read([CountFile(StudyInput(study.sheet, study.tables, study.base), table, None, role, samples)])
        except InputError as error:
            if isinstance(error, RowError):
                raise


def _roles(study: StudyInput, counts: Any) -> dict[str, Any]:
    if not isinstance(counts, Mapping):
        return {"": counts}
    roles = {str(role): files for role, files in counts.items()}
    if {"n", "n0b"} <= set(map(name_key, roles)):
        if len(study.settings.strains) != 2:
            raise InputError("rxSeq's `n0B` counts strain B. Say which that is with `strains: [A, B]`.")
        rxseq = {"y": "total", "n": "allelic", "n0b": study.settings.strains[1]}
        roles = {rxseq.get(name_key(role), role): files for role, files in roles.items()}
    for role in roles:
        if role != "alleles":
            _check_label(study, role, f"`counts` has an entry `{role}`. Its entries can be `alleles`,")
    return {"total" if study.slot(role, 0) == "total" else role: files for role, files in roles.items()}


def _check_label(study: StudyInput, label: str, complaint: str) -> None:
    if all(study.slot(label, sample) is None for sample in study.sheet.samples_by_name.rows):
        raise InputError(
            f"{complaint} `total`, `unassigned`, `allelic`, `maternal`, `paternal` or a strain of the sheet "
            f"({listed(study.sheet.strains)})."
        )


def _expand(study: StudyInput, entry: Tabular) -> Iterator[tuple[Tabular, SampleNames]]:
    """The files that one entry stands for, each with the samples that it may hold."""
    if not isinstance(entry, Path):
        yield entry, study.sheet.samples_by_name
        return
    files: dict[Path, list[int]] = {}
    for sample in study.sheet.samples_by_name.rows:
        path = Path(*(study.sheet.fill(part, sample) for part in entry.parts))
        files.setdefault(path, []).append(sample)
    for path, samples in files.items():
        names = SampleNames(study.sheet.names, samples)
        yield from ((match, names) for match in _matches(study, path, names))


def _matches(study: StudyInput, path: Path, samples: SampleNames) -> list[Path]:
    """Expand each `*`. If the files are named after samples, those of other samples are left out."""
    pattern = "*".join(map(glob.escape, str(path).split("*")))
    # Files from a Mac may have their accents as separate characters, and the sheet's cells never do.
    spellings = dict.fromkeys([pattern, normalize("NFD", pattern), normalize("NFC", pattern)])
    matches = sorted(map(Path, next(filter(None, map(glob.glob, spellings)), []))) or [path]
    named = [match for match in matches if samples.in_path(str(match))[0] is not None] or matches
    study.matrices.not_in_sheet += [match.name for match in matches if match not in named]
    return named


def format_of(table: Table) -> ModuleType:
    """The module that reads this table: a tool's, or else `plain`."""
    for titles, what, remedy in _WRONG_FILES:
        if table.has(*titles):
            raise InputError(f"{table.name} is the wrong file: it is {what}. {remedy}.")
    if table.header[0] == "Status" and table.columns[0].among(["Assigned"]).any():
        raise InputError(
            f"{table.name} is the wrong file: it is featureCounts' summary. Give the file without .summary."
        )
    return next((tool for tool in _TOOLS if tool.recognises(table)), plain)
