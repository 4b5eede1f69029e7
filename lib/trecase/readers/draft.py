"""A first sample sheet and settings file for a user's counts. Only she knows the parents."""

import csv
import json
import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from trecase.errors import InputError
from trecase.readers.count_file import paired_endings, repeat_remedy
from trecase.readers.files import LIMITS, reading
from trecase.readers.formats import (
    asereadcounter,
    bayesase,
    emase,
    featurecounts,
    format_of,
    phaser,
    salmon,
)
from trecase.readers.formats.plain import DESCRIPTIONS, FILLER, refuse_repeated_titles
from trecase.readers.names import GENE, SAMPLE, SNP, is_alignment, name_key
from trecase.readers.study import MEANING_OF
from trecase.readers.table import Table
from trecase.readers.tabular import read_table
from trecase.text import listed

SETTINGS, SHEET = "study.yaml", "samples.tsv"
_SNPSPLIT = re.compile(r"\.(genome[12]|unassigned|allele_flagged)\b.*")
_ENDINGS = re.compile(r"([._-]?(Aligned\..*|ReadsPerGene\..*)|(\.(sorted|dedup|markdup))*\.(bam|sam|cram))$")
_REPLICATE = re.compile(r"(?i)(r|rep)?\d\d?")
_NO_STRAIN = re.compile(r"(?i)(allele|hap(lotype)?|genome|parent|strain|count|[aghp])[._ -]?[12ab]|ref|alt")
_PER_SNP = ["vcf:      # the two strains' genotypes", "genes:    # a GTF or BED"]
_OPTIONAL = """
# genes: genes.gtf       # a GTF, a BED, or a table with `gene` and `chrom`; without it chrX is not known
# covariates: [batch]    # columns of the sheet to adjust for
# split_by: tissue       # a column of the sheet whose levels are analysed apart
# maternal_copies: 2     # for endosperm
"""


@dataclass
class _Found:
    """`names` are the files' words for the alleles. `unclear` ones cannot be the names of strains."""

    counts: Path
    samples: list[str]
    names: list[str] = field(default_factory=list)
    unclear: bool = False
    lines: list[str] = field(default_factory=list)


def draft(counts_path: str | Path, folder: str | Path) -> tuple[Path, Path]:
    """Write `study.yaml` and `samples.tsv` into the folder, and return their paths.

    `counts_path` is a table of several samples, or one sample's file with the others beside it. Nothing is
    overwritten: if either file exists, neither is written.
    """
    counts, folder = Path(counts_path).expanduser().resolve(), Path(folder).expanduser().resolve()
    settings, sheet = folder / SETTINGS, folder / SHEET
    for path in filter(os.path.lexists, (settings, sheet)):
        raise InputError(f"{path} already exists. Move it away, or choose another folder.")
    found = _inspect_alignments(counts) if is_alignment(counts) else _inspect(counts, read_table(counts))
    if not found.samples:
        raise InputError(f"{counts} has no column of counts. Give a count table.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with sheet.open("x", encoding="utf-8", newline="") as stream:
            rows = [("sample", "mother", "father", "sex"), *((name, "", "", "") for name in found.samples)]
            csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(rows)
        with settings.open("x", encoding="utf-8") as stream:
            stream.write(_settings_text(found, folder))
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be written: {error.strerror}.") from None
    return settings, sheet


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _settings_text(found: _Found, folder: Path) -> str:
    near = found.counts.is_relative_to(folder.parent)
    counts = Path(os.path.relpath(found.counts, folder)) if near else found.counts
    lines = [
        f"# Fill in each sample's mother and father in {SHEET}: the same strain twice for an inbred.",
        f"counts: {_quoted(counts.as_posix())}",
        f"samples: {SHEET}",
        *found.lines,
    ]
    if found.unclear:
        lines += [
            "",
            "# The files do not say which strain each allele is. Write it, or maternal or paternal.",
        ]
        lines += ["alleles:", *(f"  {_quoted(name)}:" for name in found.names)]
    elif found.names:
        names = ", ".join(map(_quoted, found.names))
        lines += ["", f"# The counts call the alleles {names}. If the sheet calls them otherwise, add:"]
        lines += [f"# alleles: {{{', '.join(f'{_quoted(name)}: STRAIN' for name in found.names)}}}"]
    asked = {line.partition(":")[0] for line in found.lines}
    optional = [line for line in _OPTIONAL.split("\n") if line[2:].partition(":")[0] not in asked]
    return "\n".join(lines + optional)


def _inspect_alignments(path: Path) -> _Found:
    with reading(path):
        path.open("rb").close()
    fasta = ["fasta:    # the genome that they were written with"] * (path.suffix.lower() == ".cram")
    return _Found(*_siblings(path), lines=_PER_SNP + fasta)


def _inspect(path: Path, table: Table) -> _Found:
    tool = format_of(table)
    if tool is asereadcounter:
        return _Found(*_siblings(path), lines=_PER_SNP)
    if tool is phaser:
        bams = _distinct(table, table.find("bam"))
        counts, samples = (path, [_bam_sample(bam) for bam in bams]) if len(bams) > 1 else _siblings(path)
        return _Found(counts, samples, ["a", "b"], True)
    if tool is salmon:
        suffixes = salmon.allele_suffixes(table)
        needs = ["transcripts:    # a table with `transcript` and `gene`, or a GTF"]
        return _Found(*_siblings(path), suffixes, bool(suffixes), needs)
    if tool is emase:
        haplotypes = [title for title in table.header if name_key(title) not in ("locus", "total", "notes")]
        return _Found(*_siblings(path), *((haplotypes, True) if len(haplotypes) == 2 else ([], False)))
    if table.has("BOTH_EXACT"):
        return _Found(*_siblings(path), ["A", "B"], True)
    if tool is bayesase:
        return _Found(path, list(bayesase.replicates(table)), ["g1", "g2"], True)
    refuse_repeated_titles(table, range(len(table.header)))
    found = _inspect_plain(path, table)
    endings = paired_endings(_distinct(table, table.find(*GENE) or 0))
    return replace(found, names=endings) if endings and not found.names else found


def _inspect_plain(path: Path, table: Table) -> _Found:
    sample, gene = table.find(*SAMPLE), table.find(*GENE) or 0
    titles = [
        title
        for column, title in enumerate(table.header)
        if column not in (gene, sample) and name_key(title) not in DESCRIPTIONS and table.is_numeric(column)
    ]
    alleles = [title for title in titles if name_key(title) not in MEANING_OF]
    _refuse_snp_rows(table)
    if sample is not None and sample != gene:
        return _Found(path, _distinct(table, sample), *_allele_titles(alleles))
    if sample is not None or pd.Index(table.text(gene)).duplicated().mean() >= 0.5:
        return _inspect_unnamed_long(path, table)
    if not any(titles) or len(titles) == 1 or len(alleles) < len(titles) <= 4:
        if _SNPSPLIT.search(path.name):
            return _Found(*_siblings(path), ["genome1", "genome2"], True)
        return _Found(*_siblings(path), alleles if len(alleles) == 2 else [])
    if featurecounts.recognises(table) or all(map(_ENDINGS.search, titles)):
        split = any(map(_SNPSPLIT.search, titles))
        return _Found(path, list(dict.fromkeys(map(_bam_sample, titles))), ["genome1", "genome2"] * split, split)
    return _Found(path, *_split_titles(titles))


def _allele_titles(titles: list[str]) -> tuple[list[str], bool]:
    """A long table's names for the two alleles, and whether they cannot be those of strains."""
    return (titles, all(_NO_STRAIN.fullmatch(FILLER.sub("", x)) for x in titles)) if len(titles) == 2 else ([], False)


def _refuse_snp_rows(table: Table) -> None:
    snp, gene = table.find(*SNP), table.find(*GENE)
    if snp is not None and gene is not None:
        sites = pd.DataFrame({"gene": table.columns[gene].codes, "snp": table.columns[snp].codes}).drop_duplicates()
        if len(again := sites[sites.duplicated("gene", keep=False)].sort_values("gene", kind="stable")):
            raise InputError(f"{table.place(again.index[1])}: a gene repeats. {repeat_remedy(table, *again.index[:2])}")


def _inspect_unnamed_long(path: Path, table: Table) -> _Found:
    """A long table whose titles do not say which columns hold the gene and the sample.

    The first columns that tell the rows apart hold both. Unless its title says so, the gene has the most values.
    """
    gene, sample = table.find(*GENE), table.find(*SAMPLE)
    cells = pd.DataFrame()
    for column in dict.fromkeys(i for i in (gene, sample, *range(len(table.header))) if i is not None):
        cells[column] = table.columns[column].codes
        if len(cells.columns) > 1 and not cells.duplicated().any():
            break
    guessed = gene is None
    if gene is None:
        gene = int(cells.drop(columns=[sample], errors="ignore").nunique().idxmax()) if len(cells.columns) > 1 else 0
    keys = [column for column in cells if column != gene]
    rows, genes = cells[keys].drop_duplicates().index, cells[gene].nunique()
    # Counts also tell rows apart, but leave most pairs of a gene and such a "sample" without a row.
    implausible = len(rows) > LIMITS["samples"] or 10 * len(table) < len(rows) * genes
    unclear = guessed and sample is None and genes < 2 * len(rows)
    if not keys or cells.duplicated().any() or implausible or unclear or not all(table.header[i] for i in keys):
        raise InputError(
            f"{path} has several rows for a gene. Which of its columns ({listed(table.header)}) holds the gene, and "
            "which the sample? Title them `gene` and `sample`."
        )
    samples = ["_".join(table.cell(key, row) for key in keys) for row in rows]
    lines = ["columns:", f"  sample: {_quoted('_'.join(f'{{{table.header[key]}}}' for key in keys))}"]
    if guessed and table.header[gene]:
        lines.append(f"  gene: {_quoted(table.header[gene])}")
    counts = [title for i, title in enumerate(table.header) if i not in cells and table.is_numeric(i)]
    alleles = [title for title in counts if name_key(title) not in (*MEANING_OF, *DESCRIPTIONS)]
    return _Found(path, samples, *_allele_titles(alleles), lines)


def _distinct(table: Table, column: int | None) -> list[str]:
    return [] if column is None else list(pd.unique(table.text(column)))


def _bam_sample(path: str) -> str:
    *folders, name = re.split(r"[/\\]", path)
    return _ENDINGS.sub("", _SNPSPLIT.sub("", name)) or (folders[-1] if folders else name)


def _split_titles(titles: list[str]) -> tuple[list[str], list[str]]:
    """Samples and allele names, if each title is a sample with one of a few labels before or after it."""
    readings = []
    for pattern in (r"(?P<sample>.+)[\W_](?P<label>[^\W_]+)", r"(?P<label>[^\W_]+)[\W_](?P<sample>.+)"):
        parts = [match for title in titles if (match := re.fullmatch(pattern, FILLER.sub("", title)))]
        stems = {part["sample"] for part in parts}
        parts = [part for part in parts if part[0] not in stems]  # a bare sample's name heads its totals
        labels = Counter(part["label"] for part in parts)
        samples = list(dict.fromkeys(part["sample"] for part in parts))
        common = [label for label, size in labels.items() if size == len(samples)]
        names = [label for label in common if name_key(label) not in MEANING_OF]
        replicates = bool(names) and any(all(map(_REPLICATE.fullmatch, words)) for words in (names, samples))
        if 2 <= len(common) <= 4 and len(names) in (0, 2) and not replicates:
            readings.append((len(common) - len(names), samples, names))
    return max(readings, key=lambda reading: reading[0])[1:] if readings else (titles, [])


def _siblings(path: Path) -> tuple[Path, list[str]]:
    """The pattern that finds one sample's file and its likes, and the samples that it finds."""
    if len(cousins := sorted(path.parent.parent.glob(f"*/{path.name}"))) > 1:
        return path.parent.parent / "{sample}" / path.name, [cousin.parent.name for cousin in cousins]
    names = sorted(other.name for other in path.parent.iterdir() if not other.name.startswith("."))
    known = _ENDINGS.search(path.name, 1)
    ending = known[0] if known else re.sub(r"^.+?(?=[._-]?ReadsPerGene|\.|$)", "", path.name, count=1)
    stems = [name.removesuffix(ending) for name in names if name.endswith(ending) and name != SHEET]
    if _SNPSPLIT.search(ending):
        ending = re.sub(r"genome[12]|unassigned|allele_flagged", "*", ending, count=1)
    return path.parent / f"{{sample}}{ending}", stems
