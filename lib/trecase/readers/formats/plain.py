"""Count tables of no particular tool: long ones, wide ones, a matrix per allele, or a file per sample."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.readers.count_file import CountFile, by_sample, row_samples
from trecase.readers.names import ALIGNMENTS, CHROM, GENE, SAMPLE, name_key
from trecase.readers.sheet import PLACEHOLDER
from trecase.readers.table import Rows, Table
from trecase.text import listed

_COUNT = ("count", "counts", "reads")
DESCRIPTIONS = (*CHROM, "start", "end", "stop", "strand", "length", "gc")
FILLER = re.compile(r"(?i)[._ -](reads?|counts?)$|^(reads?|counts?|allele)[._ -]")
#: How R, pandas and readr number a title that they meet again.
_RENUMBERED = re.compile(r"\.1$|\.\.\.\d+$")
_TELL_APART = (
    "If these columns are a sample's two alleles, only you know which is which: title them `SAMPLE_STRAIN`, or "
    "`SAMPLE_maternal` and `SAMPLE_paternal`, in one row. Otherwise keep one of each."
)


def read(files: Iterable[CountFile]) -> None:
    for file in files:
        named = file.study.settings.columns.get("gene", "gene")
        gene = file.gene_column(named, *GENE, required=file.table.find(*SAMPLE) == 0)
        parts = _sample_parts(file)
        rows = _read_long(file, gene, parts) if parts else _read_wide(file, gene)
        if file.table.find(*CHROM) is not None:
            first = np.unique(rows, return_index=True)[1]
            file.study.matrices.place(pd.DataFrame({"chrom": file.table.take(first).labels(*CHROM)}, rows[first]))


def _sample_parts(file: CountFile) -> list[str]:
    """A row's sample as literal text and column names by turns; empty if the table is not long."""
    table = file.table
    if pattern := file.study.settings.columns.get("sample"):
        parts = PLACEHOLDER.split(pattern) if PLACEHOLDER.search(pattern) else ["", pattern, ""]
        if table.has(*parts[1::2]):
            file.study.used.add("columns")
            return parts
    column = table.find(*SAMPLE)
    return [] if column is None else ["", table.header[column], ""]


def _read_long(file: CountFile, gene: int, parts: list[str]) -> Rows:
    table, study = file.table, file.study
    samples = row_samples(file, parts)
    if table.has("allele") and (count := table.find(*_COUNT)) is not None:
        return _read_by_allele(file, gene, samples, count)
    rows, groups = file.gene_rows(gene, samples), list(by_sample(samples))
    named = {table.find(name): label for label, name in file.study.count_columns.items()}
    keys = {gene, *map(table.need, parts[1::2])}
    others = [column for column in range(len(table.header)) if column not in keys]
    unused, has_alleles = [], False
    for column in others:
        title = table.header[column]
        label = named.get(column, title)
        if len(others) == 1 and name_key(title) in _COUNT:
            label = file.label
        slots = [_titled_slot(file, label, sample) for sample, _ in groups]
        has_alleles |= bool({"a", "b", ""} & set(slots))
        if any(map(file.wants, slots)):
            counts = file.counts(column, gene, samples)
            for slot, (sample, own) in zip(slots, groups, strict=True):
                file.add(slot, sample, rows[own], counts[own], title)
        elif title and set(slots) == {None} and name_key(title) not in DESCRIPTIONS and file.table.is_numeric(column):
            unused.append(title)
    if not has_alleles:
        _refuse_unknown_alleles(file, unused)
    if unused := [title for title in unused if not study.sheet.table.has(title)]:
        study.note(f"These columns of the counts were not used: {listed(unused)}.")
    return rows


def _read_by_allele(file: CountFile, gene: int, samples: Rows, count: int) -> Rows:
    """A row for each gene, sample and `allele`."""
    table, allele = file.table, file.table.need("allele")
    rows = np.empty(len(table), np.int32)
    for code in pd.unique(table.columns[allele].codes):
        chosen = table.columns[allele].codes == code
        part = replace(file, table=table.take(chosen))
        rows[chosen] = own_rows = part.gene_rows(gene, samples[chosen])
        label, counts = part.table.cell(allele, 0), part.counts(count, gene, samples[chosen])
        slots = [(file.study.slot(label, sample), sample, own) for sample, own in by_sample(samples[chosen])]
        if all(slot is None for slot, _, _ in slots):
            table.refuse(chosen, allele, "write a strain of the sheet, maternal, paternal, total or unassigned")
        for slot, sample, own in slots:
            part.add(slot, sample, own_rows[own], counts[own], label)
    return rows


def _read_wide(file: CountFile, gene: int) -> Rows:
    table = file.table
    first = [table.cell(column, 0) for column in range(len(table.header))] if len(table) else []
    if not any(table.header) and len(set(map(file.samples.named, first)) - {None}) == len(first) - 1 > 1:
        file.table = replace(table.take(slice(1, None)), header=first)  # the samples are named by numbers
    cells, rows = wide_cells(file, gene), file.gene_rows(gene)
    for column, sample, slot in cells:
        # HTSeq-count's own fractions come from `--nonunique fraction`; others are a sign of normalisation.
        estimated = file.summarised and slot in ("total", "unassigned")
        counts = file.counts(column, gene, sample, estimated=estimated)
        file.add(slot, sample, rows, counts.round(), file.table.header[column])
    return rows


def wide_cells(file: CountFile, gene: int, *, paths: bool = False) -> list[tuple[int, int, str]]:
    """Column, sample and slot of the counts in a table with a row per gene. Titles may be `paths`."""
    table, names = file.table, file.study.sheet.names
    found = _declared_cells(file) or _named_cells(file, gene, paths)
    refuse_repeated_titles(table, [column for column, _, _ in found] or range(len(table.header)))
    if not found:
        titles = f"its columns are {listed(table.header)}" if any(table.header) else "it has no header"
        raise InputError(
            f"{table.name}: no column holds the counts of a sample in the sheet "
            f"({listed(names[i] for i in file.samples.rows)}); {titles}. Name the columns `gene`, "
            "`sample`, `total` and the strains, or like `SAMPLE_STRAIN`; or set `columns`; or give a file "
            "per sample, as in `counts: 'counts/{sample}.tsv'`."
        )
    file.study.matrices.in_files.update(sample for _, sample, _ in found)
    return [cell for cell in found if file.wants(cell[2])]


def refuse_repeated_titles(table: Table, columns: Iterable[int]) -> None:
    """Two columns of counts under one title, which is how some tables give a sample's two alleles."""
    times = Counter(table.header)
    repeated = [
        table.header[i] for i in columns if table.header[i] and times[table.header[i]] > 1 and table.is_numeric(i)
    ]
    if repeated:
        raise InputError(f"{table.name}: titles repeat ({listed(dict.fromkeys(repeated))}). {_TELL_APART}")


def _declared_cells(file: CountFile) -> list[tuple[int, int, str]]:
    """Column, sample and slot of the counts that the setting `columns` names."""
    study = file.study
    found: dict[int, tuple[int, int, str]] = {}
    for label, pattern in file.study.count_columns.items():
        for sample in file.samples.rows if PLACEHOLDER.search(pattern) else [file.owner]:
            if sample is None or not (name := study.sheet.fill(pattern, sample)):
                continue
            column, slot = file.table.find(name), study.slot(label, sample)
            if column is None or slot is None or study.slot(file.role, sample) not in (None, slot):
                continue
            if column in found:
                raise InputError(
                    f"{file.table.name}: `columns` gives column {name} to {study.sheet.names[sample]} as "
                    f"`{label}` and also to {study.sheet.names[found[column][1]]}. Make each name distinct."
                )
            found[column] = (column, sample, slot)
    return list(found.values())


def _named_cells(file: CountFile, gene: int, paths: bool) -> list[tuple[int, int, str]]:
    """Column, sample and slot of the counts whose titles say what they are."""
    table = file.table
    others = [i for i, title in enumerate(table.header) if i != gene and name_key(title) not in DESCRIPTIONS]
    # Where inbreds are named after their strains, `B6_CAST` reads both ways, and the other titles decide.
    sample_first = max((True, False), key=lambda first: _titles_read(file, first))
    readings = {column: list(_readings(file, table.header[column], paths, sample_first)) for column in others}
    # One sample's file need not name it, and an inbred may be named like the column of its strain.
    if file.owner is not None and (not any(readings.values()) or _names_both_strains(file, file.owner)):
        numeric = [column for column in others if table.is_numeric(column)]
        readings = {column: [(file.owner, table.header[column])] for column in others if table.header[column]}
        if len(numeric) == 1 and _titled_slot(file, table.header[numeric[0]], file.owner) is None:
            file.refuse_other_sample(table.header[numeric[0]])
            readings[numeric[0]] = [(file.owner, file.label)]
    labelled, unused = [], []
    for column, ways in readings.items():
        if known := [(column, *way) for way in ways if _titled_slot(file, way[1], way[0]) is not None]:
            labelled.append(known[0])
        elif table.is_numeric(column):
            unused.append(column)
    sizes = Counter(sample for _, sample, _ in labelled)
    found = [
        (column, sample, _titled_slot(file, _sole_label(file, x, sample) if sizes[sample] == 1 else x, sample) or "")
        for column, sample, x in labelled
    ]
    if all(slot == "total" for _, _, slot in found):
        _refuse_renumbered(file, unused, len(found))
        _refuse_unknown_alleles(file, [table.header[column] for column in unused if readings[column]])
    _note_unused(file, {table.header[column]: readings[column] for column in unused if table.header[column]})
    return found


def _sole_label(file: CountFile, label: str, sample: int) -> str:
    """What a sample's only column holds. The settings outrank a word in its title."""
    study = file.study
    slot = _titled_slot(file, label, sample)
    if not file.is_guess(label, sample):
        return label
    if file.role not in ("", "alleles"):
        said = file.role
    elif not file.role and slot in ("a", "b") and _declares_both(file, sample):
        said = "total"
    else:
        return label
    if slot != study.slot(said, sample):
        study.note(f"Columns that mention `{label}` were read as `{said}`, following `counts` and `alleles`.")
    return said


def _declares_both(file: CountFile, sample: int) -> bool:
    """Whether the titles are names of BAM files, and `alleles` says how those of both strains are named."""
    study = file.study
    slots = {study.slot(study.sheet.fill(meaning, sample), sample) for meaning in study.settings.alleles.values()}
    return {"a", "b"} <= slots and any(title.endswith(ALIGNMENTS) for title in file.table.header)


def _refuse_renumbered(file: CountFile, unused: list[int], found: int) -> None:
    """Repeated titles that another program has made distinct: the first allele must not pass for the total."""
    titles = [file.table.header[column] for column in unused]
    again = [title for title in titles if file.samples.named(_RENUMBERED.sub("", title)) is not None]
    if len(again) >= max(found, 2) and not file.role:
        raise InputError(f"{file.table.name}: titles repeat, but for a number ({listed(again)}). {_TELL_APART}")


def _note_unused(file: CountFile, readings: dict[str, list[tuple[int, str]]]) -> None:
    """A word that follows every sample's name is an unknown kind of count. Other titles are other samples."""
    words = Counter(word for ways in readings.values() for word in {label for _, label in ways})
    shared = [word for word, size in words.items() if size >= max(len(file.samples.rows), 2)]
    for title, ways in readings.items():
        if word := next((label for _, label in ways if label in shared), None):
            file.study.note(
                f"The columns that are titled with a sample and `{word}` were not used. If they should be, say what "
                f"they hold, as in `alleles: {{{word}: total}}`."
            )
        else:
            file.study.matrices.not_in_sheet.append(title)


def _names_both_strains(file: CountFile, sample: int) -> bool:
    slots = {file.study.slot(title, sample) for title in file.table.header}
    return len(file.samples.rows) == 1 and {"a", "b"} <= slots


def _readings(file: CountFile, title: str, path: bool, sample_first: bool) -> Iterator[tuple[int, str]]:
    """The ways to read a title as a sample and a label, the likeliest first."""
    if (sample := file.samples.named(title)) is not None:
        yield sample, file.label
    if path or title.endswith(ALIGNMENTS):
        sample, rest = file.samples.in_path(title)
        if sample is not None:
            yield sample, file.label_in(rest, sample) or file.label
    for first in (sample_first, not sample_first):
        yield from _split_readings(file, title, first)


def _split_readings(file: CountFile, title: str, sample_first: bool) -> Iterator[tuple[int, str]]:
    title = FILLER.sub("", title)
    for cut in re.finditer(r"[\W_]+|$", title):
        left, right = title[: cut.start()], title[cut.end() :]
        name, label = (left, right) if sample_first else (right, left)
        sample = file.samples.named(name)
        # `liver_2` is another sample than `liver`, unless 2 is a strain.
        if sample is not None and (not label.isdigit() or file.study.slot(label, sample)):
            yield sample, label or file.label


def _titles_read(file: CountFile, sample_first: bool) -> int:
    """How many titles are a sample and then a label, or else the reverse."""
    titles = [title for title in file.table.header if file.samples.named(title) is None]
    return sum(
        any(_titled_slot(file, label, sample) is not None for sample, label in ways)
        for ways in (_split_readings(file, title, sample_first) for title in titles)
    )


def _titled_slot(file: CountFile, label: str, sample: int) -> str | None:
    slot = file.study.slot(label, sample)
    slot = file.study.slot(FILLER.sub("", label), sample) if slot is None else slot
    return file.study.slot(file.role, sample) if file.haplotype and slot == "total" else slot


def _refuse_unknown_alleles(file: CountFile, titles: list[str]) -> None:
    """Allele counts under names that mean nothing must not pass for a study of totals."""
    if len(titles) >= 2 and file.role in ("", "alleles") and "total" not in file.study.count_columns:
        a, b = file.study.sheet.pairs[file.samples.rows[0]]
        raise InputError(
            f"{file.table.name}: the columns {listed(titles)} name neither the sheet's strains ({a}, {b}) nor "
            f"`maternal` and `paternal`. Say what they are, as in `alleles: {{NAME: {a}, NAME: {b}}}`, or read only "
            "the totals with `counts: {total: FILE}`."
        )
