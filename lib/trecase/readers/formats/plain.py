"""Plain count tables: long, wide, one matrix per allele, or one file per sample."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.readers.names import CHROM, GENE, SAMPLE, fold, listing
from trecase.readers.sheet import PLACEHOLDER
from trecase.readers.source import Source
from trecase.readers.table import Rows, Table

_COUNT = ("count", "counts", "reads")
_ALIGNMENTS = (".bam", ".sam", ".cram")
DESCRIPTIONS = (*CHROM, "start", "end", "stop", "strand", "length", "gc")
FILLER = re.compile(r"(?i)[._ -](reads?|counts?)$|^(reads?|counts?|allele)[._ -]")


def read(sources: Iterable[Source]) -> None:
    for source in sources:
        named = source.study.settings.columns.get("gene", "gene")
        gene = source.gene_column(named, *GENE, required=source.table.find(*SAMPLE) == 0)
        pattern = source.study.settings.columns.get("sample")
        if source.table.find(*SAMPLE) is not None or (pattern and _parts(source.table, pattern)):
            rows = _read_long(source, gene, pattern)
        else:
            rows = _read_wide(source, gene)
        if (chrom := source.table.find(*CHROM)) is not None:
            first = np.unique(rows, return_index=True)[1]
            source.study.ledger.place(
                pd.DataFrame({"chrom": source.table.take(first).text(chrom)}, rows[first])
            )


def declared_columns(source: Source) -> dict[str, str]:
    """The part of the setting `columns` that names counts."""
    return {key: x for key, x in source.study.settings.columns.items() if key not in ("gene", "sample")}


def _parts(table: Table, pattern: str) -> list[str]:
    """A sample's name as literal text and column names by turns; empty if the table lacks the columns."""
    parts = PLACEHOLDER.split(pattern) if PLACEHOLDER.search(pattern) else ["", pattern, ""]
    return parts if table.has(*parts[1::2]) else []


def row_samples(source: Source, parts: list[str], *, paths: bool = False) -> Rows:
    """Each row's sample. Rows of samples that the sheet lacks are dropped from the table."""
    table = source.table
    columns = [table.need(name) for name in parts[1::2]]
    codes = table.columns[columns[0]].codes
    for column in columns[1:]:
        codes = pd.factorize(codes.astype(np.int64) * len(table) + table.columns[column].codes)[0]
    for column in columns:
        table.refuse(table.columns[column].among([""]), column, "every row needs the name of its sample")
    samples = np.full(codes.max(initial=0) + 1, -1, np.int32)
    for row, code in pd.Series(codes).drop_duplicates().items():
        cells = [*(table.cell(column, row) for column in columns), ""]
        name = "".join(text + cell for text, cell in zip(parts[::2], cells, strict=True))
        sample = source.sample_named(name)
        if sample is None and (paths or name.endswith(_ALIGNMENTS)):
            sample = source.sample_in_path(name)[0]
        if sample is None:
            source.study.strays.append(name)
        else:
            samples[code] = sample
    samples = samples[codes]
    source.table = table.without(samples < 0)
    return samples[samples >= 0]


def stacked_samples(source: Source, column: int | None) -> Rows:
    """Each row's sample, in the output of a tool that may put several samples into one file."""
    table = source.table
    if column is not None:
        names = pd.unique(table.text(column))
        if source.owner is None or len(names) > 1 or source.sample_named(names[0]) is not None:
            return row_samples(source, ["", table.header[column], ""], paths=True)
        source.refuse_other_sample(names[0])
    return np.full(len(table), source.need_owner())


def by_sample(samples: Rows) -> Iterator[tuple[int, Rows]]:
    """Each sample with its rows of the table."""
    order = np.argsort(samples.astype(np.int16), kind="stable")
    sizes = np.bincount(samples)
    for sample, rows in enumerate(np.split(order, np.cumsum(sizes)[:-1])):
        if rows.size:
            yield sample, rows


def _read_long(source: Source, gene: int, pattern: str | None) -> Rows:
    table, study = source.table, source.study
    parts = _parts(table, pattern) if pattern else []
    parts = parts or ["", table.header[table.need(*SAMPLE)], ""]
    samples = row_samples(source, parts)
    if table.has("allele") and (count := table.find(*_COUNT)) is not None:
        return _read_by_allele(source, gene, samples, count)
    rows, groups = source.gene_rows(gene, samples), list(by_sample(samples))
    named = {table.find(name): label for label, name in declared_columns(source).items()}
    keys = {gene, *map(table.need, parts[1::2])}
    others = [column for column in range(len(table.header)) if column not in keys]
    unused, has_alleles = [], False
    for column in others:
        title = table.header[column]
        label = named.get(column, title)
        if len(others) == 1 and fold(title) in _COUNT:
            label = source.label
        slots = [_slot(source, label, sample) for sample, _ in groups]
        has_alleles |= bool({"a", "b", ""} & set(slots))
        if any(map(source.wants, slots)):
            counts = source.counts(column, gene, samples)
            for slot, (sample, own) in zip(slots, groups, strict=True):
                source.add(slot or "", sample, rows[own], counts[own], title)
        elif (
            title
            and set(slots) == {None}
            and fold(title) not in DESCRIPTIONS
            and source.table.is_numeric(column)
        ):
            unused.append(title)
    if not has_alleles:
        _refuse_unknown_alleles(source, unused)
    if unused := [title for title in unused if not study.ledger.sheet.table.has(title)]:
        study.note(f"These columns of the counts were not used: {listing(unused)}.")
    return rows


def _read_by_allele(source: Source, gene: int, samples: Rows, count: int) -> Rows:
    """A row for each gene, sample and `allele`."""
    table, allele = source.table, source.table.need("allele")
    rows = np.empty(len(table), np.int32)
    for code in pd.unique(table.columns[allele].codes):
        chosen = table.columns[allele].codes == code
        part = replace(source, table=table.take(chosen))
        rows[chosen] = own_rows = part.gene_rows(gene, samples[chosen])
        label, counts = part.table.cell(allele, 0), part.counts(count, gene, samples[chosen])
        slots = [
            (source.study.slot(label, sample), sample, own) for sample, own in by_sample(samples[chosen])
        ]
        if all(slot is None for slot, _, _ in slots):
            table.refuse(
                chosen, allele, "write a strain of the sheet, maternal, paternal, total or unassigned"
            )
        for slot, sample, own in slots:
            part.add(slot or "", sample, own_rows[own], counts[own], label)
    return rows


def _read_wide(source: Source, gene: int) -> Rows:
    table = source.table
    first = [table.cell(column, 0) for column in range(len(table.header))] if len(table) else []
    if not any(table.header) and len(set(map(source.sample_named, first)) - {None}) == len(first) - 1 > 1:
        source.table = replace(table.take(slice(1, None)), header=first)  # the samples are named by numbers
    cells, rows = wide_cells(source, gene), source.gene_rows(gene)
    for column, sample, slot in cells:
        # HTSeq-count's own fractions come from `--nonunique fraction`; others are a sign of normalisation.
        estimated = source.summarised and slot in ("total", "unassigned")
        counts = source.counts(column, gene, sample, estimated=estimated)
        source.add(slot, sample, rows, counts.round(), source.table.header[column])
    return rows


def wide_cells(source: Source, gene: int, *, paths: bool = False) -> list[tuple[int, int, str]]:
    """Column, sample and slot of the counts in a table with a row per gene. Titles may be `paths`."""
    table = source.table
    found = _declared_cells(source) or _named_cells(source, gene, paths)
    if not found:
        titles = f"its columns are {listing(table.header)}" if any(table.header) else "it has no header"
        raise InputError(
            f"{table.name}: no column holds the counts of a sample in the sheet "
            f"({listing(source.study.ledger.names[i] for i in source.samples)}); {titles}. Name the columns "
            "`gene`, `sample`, `total` and the strains, or like `SAMPLE_STRAIN`; or set `columns`; or give a "
            "file per sample, as in `counts: 'counts/{sample}.tsv'`."
        )
    return [cell for cell in found if source.wants(cell[2])]


def _slot(source: Source, label: str, sample: int) -> str | None:
    slot = source.study.slot(label, sample)
    return source.study.slot(FILLER.sub("", label), sample) if slot is None else slot


def _declared_cells(source: Source) -> list[tuple[int, int, str]]:
    """Column, sample and slot of the counts that the setting `columns` names."""
    study = source.study
    found: dict[int, tuple[int, int, str]] = {}
    for label, pattern in declared_columns(source).items():
        for sample in source.samples if PLACEHOLDER.search(pattern) else [source.owner]:
            if sample is None or not (name := study.ledger.sheet.fill(pattern, sample)):
                continue
            column, slot = source.table.find(name), study.slot(label, sample)
            if column is None or slot is None or study.slot(source.role, sample) not in (None, slot):
                continue
            if column in found:
                raise InputError(
                    f"{source.table.name}: `columns` gives column {name} to {study.ledger.names[sample]} as "
                    f"`{label}` and also to {study.ledger.names[found[column][1]]}. Make each name distinct."
                )
            found[column] = (column, sample, slot)
    return list(found.values())


def _named_cells(source: Source, gene: int, paths: bool) -> list[tuple[int, int, str]]:
    """Column, sample and slot of the counts whose titles say what they are."""
    table = source.table
    others = [i for i, title in enumerate(table.header) if i != gene and fold(title) not in DESCRIPTIONS]
    readings = {column: list(_readings(source, table.header[column], paths)) for column in others}
    if source.owner is not None and not any(readings.values()):  # titles that do not name the file's sample
        numeric = [column for column in others if table.is_numeric(column)]
        readings = {
            column: [(source.owner, table.header[column])] for column in others if table.header[column]
        }
        if len(numeric) == 1 and _slot(source, table.header[numeric[0]], source.owner) is None:
            source.refuse_other_sample(table.header[numeric[0]])
            readings[numeric[0]] = [(source.owner, source.label)]
    found, unused = [], []
    for column, ways in readings.items():
        slots = [(column, sample, _slot(source, label, sample)) for sample, label in ways]
        if known := [(column, sample, slot) for column, sample, slot in slots if slot is not None]:
            found.append(known[0])
        elif table.is_numeric(column):
            unused.append(column)
    if all(slot == "total" for _, _, slot in found):
        _refuse_unknown_alleles(source, [table.header[column] for column in unused if readings[column]])
    source.study.strays += [table.header[column] for column in unused]
    return found


def _readings(source: Source, title: str, path: bool) -> Iterator[tuple[int, str]]:
    """The ways to read a title as a sample and a label, the likeliest first."""
    if (sample := source.sample_named(title)) is not None:
        yield sample, source.label
    if path or title.endswith(_ALIGNMENTS):
        sample, rest = source.sample_in_path(title)
        if sample is not None:
            yield sample, source.label_in(rest, sample) or source.label
    title = FILLER.sub("", title)
    for cut in re.finditer(r"[\W_]+|$", title):
        left, right = title[: cut.start()], title[cut.end() :]
        for name, label in ((left, right), (right, left)):
            sample = source.sample_named(name)
            # `liver_2` is another sample than `liver`, unless 2 is a strain.
            if sample is not None and (not label.isdigit() or source.study.slot(label, sample)):
                yield sample, label or source.label


def _refuse_unknown_alleles(source: Source, titles: list[str]) -> None:
    """Allele counts under names that mean nothing must not pass for a study of totals."""
    if len(titles) >= 2 and source.role in ("", "alleles") and "total" not in declared_columns(source):
        row = source.study.parents[source.samples[0]]
        raise InputError(
            f"{source.table.name}: the columns {listing(titles)} name neither the sheet's strains "
            f"({row['strain_a']}, {row['strain_b']}) nor `maternal` and `paternal`. Say what they are, as in "
            f"`alleles: {{NAME: {row['strain_a']}, NAME: {row['strain_b']}}}`, or read only the totals with "
            "`counts: {total: FILE}`."
        )
