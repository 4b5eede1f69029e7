"""One count file while it is read: whose counts it holds, of which allele, and the checks of its genes and numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trecase.errors import InputError
from trecase.experiment import Flags, Floats
from trecase.readers.names import ALIGNMENTS, CHROM, GENE, SNP, SampleNames, name_key
from trecase.readers.study import StudyInput
from trecase.readers.table import Column, Rows, Table, Texts
from trecase.text import counted, listed

MAX_COUNT = 1e12
_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
# Worm genes such as `sep-1` are not dates; Excel writes `Sep-01`.
_DATE_OR_EXPONENT = (
    rf"^(\d\d?[-. ]+(?i:{_MONTHS})([- ]\d+)?|({_MONTHS})-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?"
    r"|\d\d?\.\d\d?\.\d{4}|\d\d?/\d\d?/(\d\d|\d{4})|\d([.,]\d+)?[Ee]\+\d\d)$"
)
#: Rows that HTSeq-count and STAR add, and a spreadsheet's sum.
_HTSEQ = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
SUMMARY_ROWS = (
    *(*_HTSEQ, *(f"__{name}" for name in _HTSEQ)),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
    *("Total", "TOTAL", "total", "Totals", "Grand Total", "Sum", "SUM"),
)
_SNPSPLIT = ("genome1", "genome2", "unassigned", "allele_flagged", "conflicting")
_MARK = "[-_.|:#@]+"


class RowError(InputError):
    """A fault of one row, whatever the rows below it hold."""


@dataclass(eq=False)
class CountFile:
    """`samples` are those that the file may hold; `role` is its key under `counts`, if it has one.

    `summarised` is set once HTSeq-count's summary rows have been found and dropped. `haplotype` marks the rows of one
    allele in a table that has rows for both, and `role` is then that allele.
    """

    study: StudyInput
    table: Table
    path: Path | None
    role: str
    samples: SampleNames
    summarised: bool = False
    haplotype: bool = False

    @cached_property
    def owner(self) -> int | None:
        """The one sample that the whole file belongs to, if there is one."""
        samples = self.samples.rows
        return samples[0] if len(samples) == 1 else self.samples.in_path(str(self.path or ""))[0]

    @cached_property
    def label(self) -> str:
        """What the counts are where a column's title does not say: a strain, a parent or `total`."""
        if self.role not in ("", "alleles"):
            return self.role
        sample, rest = self.samples.in_path(str(self.path or ""))
        return "total" if sample is None or self.role else self.label_in(rest, sample) or "total"

    def label_in(self, name: str, sample: int) -> str:
        """The class of SNPsplit, strain or parent that a file's name mentions, or empty text.

        What the settings or SNPsplit name outranks a guess. Among equals the last counts, since tools append.
        """
        words, found = name_key(name).split("_"), []
        if {"genome1", "genome2"} & set(words):
            self.allele_slots(("genome1", "genome2"), sample, "SNPsplit")
        while words:
            phrases = ("_".join(words[:size]) for size in (3, 2, 1))
            known = next((x for x in phrases if x in _SNPSPLIT or self.study.slot(x, sample) is not None), "")
            words = words[known.count("_") + 1 :]
            if known and not (self.is_guess(known, sample) and {"masked", "nmasked"} & set(words[:2])):
                found.append(known)
        slots = [None if label in _SNPSPLIT else self.study.slot(label, sample) for label in found]
        if "a" in slots and "b" in slots:  # the two together name the cross
            found = [label for i, label in enumerate(found) if i not in (slots.index("a"), slots.index("b"))]
        return ["", *sorted(found, key=lambda label: not self.is_guess(label, sample))][-1]

    def is_guess(self, label: str, sample: int) -> bool:
        """Whether a word has its meaning neither from the settings nor from SNPsplit."""
        return name_key(label) not in _SNPSPLIT and self.study.declared(label, sample) is None

    def need_owner(self) -> int:
        if self.owner is None:
            raise InputError(
                f"{self.table.name} holds one sample, and its name is none of the sheet's. "
                "Give the files as a pattern, such as `counts: 'counts/{sample}.tsv'`."
            )
        return self.owner

    def refuse_other_sample(self, name: str) -> None:
        """One sample's file must not say inside that it is another's."""
        names = self.study.sheet.names
        inside = self.study.sheet.samples_by_name.in_path(name)[0]
        if self.owner is not None and inside not in (None, self.owner):
            raise InputError(
                f"{self.table.name} is the file of sample {names[self.owner]}, but its counts are headed "
                f"{name}. Check that no files were exchanged."
            )

    def allele_slots(self, labels: Sequence[str], sample: int, tool: str) -> list[str]:
        """The slots of a tool's two alleles. A name such as `A` or `g1` says nothing until it is declared."""
        said = [self.study.declared(label, sample) or len(label) > 1 for label in labels]
        slots = [self.study.slot(x, sample) if known else None for x, known in zip(labels, said, strict=True)]
        if set(slots) not in ({"a", "b"}, {""}):
            a, b = self.study.sheet.pairs[sample]
            raise InputError(
                f"{self.table.name}: {tool} does not say which strain is {labels[0]} and which {labels[1]}. "
                f"Say so in the settings: `alleles: {{{labels[0]}: {a}, {labels[1]}: {b}}}`, or the other way round."
            )
        return [slot or "" for slot in slots]

    def gene_column(self, *names: str, required: bool = True) -> int:
        """The column of genes, or else the first. Rows that hold a summary or only a title are dropped."""
        column = self.table.need(*names) if required else self.table.find(*names) or 0
        titles = self._titles(column)
        if titles.any():
            self.study.note(f"Titles are not genes and were dropped: {listed(self.table.text(column)[titles])}.")
            self.table = self.table.without(titles)
        summary = self.table.columns[column].among(SUMMARY_ROWS)
        if summary.any():
            found = dict.fromkeys(self.table.take(summary).text(column))
            self.study.note(f"Summary rows are not genes and were dropped: {listed(found)}.")
            self.table, self.summarised = self.table.without(summary), "__no_feature" in found
        return column

    def _titles(self, column: int) -> Flags:
        """Rows with only a phrase; or with only a word, if that is the row under the header and no other is so."""
        table = self.table
        phrases = table.columns[column].matching(" ")
        headed = len(table) > 1 and len(table.header) > 2 and any(table.header)
        opens = headed and table.take(slice(1)).only_filled(column)[0]
        if not (phrases.any() or opens):
            return np.zeros(len(table), bool)
        bare = table.only_filled(column)
        return bare if opens and bare.sum() == 1 else bare & phrases

    def gene_rows(self, column: int, groups: Rows | None = None) -> Rows:
        """For each row of the table, its row in the matrices. A gene may occur once in each of `groups`."""
        table, genes = self.table, self.table.columns[column]
        table.refuse(genes.among([""]), column, "every row needs the name of its gene")
        used = Column(pd.unique(genes.codes), genes.values)
        known, rows = len(self.study.matrices.genes), np.zeros(len(genes.values), np.int32)
        rows[used.codes] = self.study.matrices.rows(used.texts[used.codes].tolist(), table.name)
        if len(self.study.matrices.genes) > known and (dates := _read_as_dates(used)):
            remedy = f"a spreadsheet has turned gene names into dates or numbers ({listed(dates)})"
            table.refuse(genes.among(dates), column, f"{remedy}. Use the original file")
        rows = rows[genes.codes]
        cells = rows if groups is None else groups.astype(np.int64) * len(self.study.matrices.genes) + rows
        ordered = np.sort(cells)
        if (repeated := ordered[1:][ordered[1:] == ordered[:-1]]).size:
            first, second = np.flatnonzero(cells == repeated[0])[:2]
            names = self.study.sheet.names
            sample = f", sample {names[groups[first]]}," if groups is not None else ""
            raise RowError(
                f"{table.place(second)}: gene {table.cell(column, second)}{sample} is already on line "
                f"{table.lines[first]}. {repeat_remedy(table, first, second)}"
            )
        return rows

    def counts(self, column: int, gene: int, samples: int | Rows, *, estimated: bool = False) -> Floats:
        """A column of read counts. Only `estimated` ones may have decimals."""
        counts = self.table.parse(column, whole=not estimated)
        bad = (counts < 0) | (counts > MAX_COUNT)
        if not estimated:
            bad |= np.isfinite(counts) & (counts != np.floor(counts))
        if bad.any():
            row = int(bad.argmax())
            sample = self.study.sheet.names[samples if isinstance(samples, int) else samples[row]]
            raise RowError(
                f"{self.table.place(row)}, gene {self.table.cell(gene, row)}, sample {sample}: the count is "
                f"{self.table.cell(column, row):.40}; supply raw read counts as plain whole numbers, not "
                "normalised or estimated values."
            )
        return counts

    def wants(self, slot: str | None) -> bool:
        """Whether the file's key under `counts` lets it supply this slot."""
        if self.role == "total":
            return slot == "total"
        return bool(slot) and not (self.role == "alleles" and slot in ("total", "unassigned"))

    def add(self, slot: str | None, sample: int, rows: Rows, counts: Floats, column: str = "") -> None:
        if slot and self.wants(slot):
            origin = f"{self.table.name} (column {column})" if column else self.table.name
            self.study.matrices.add(slot, sample, rows, counts, origin)


def repeat_remedy(table: Table, first: int, second: int) -> str:
    """What to do about two rows of one gene, which depends on what tells them apart."""
    differing = {name_key(x): x for i, x in enumerate(table.header) if table.cell(i, first) != table.cell(i, second)}
    if snp := next(filter(None, map(differing.get, SNP)), None):
        return (
            f"The table has a row per SNP (`{snp}`). Do not sum them: a fragment that covers two SNPs would count "
            "twice. Keep one SNP per gene, the deepest over all samples; or give ASEReadCounter's tables with "
            "`vcf` and `genes`, from which the SNPs are chosen for you."
        )
    if table.has("Geneid", "Start") and "start" in differing:
        return "The table has a row per exon. Run featureCounts without -f, so that a read counts once for its gene."
    return (
        "Keep one row. Sum the two only if they hold different reads, as the lanes of a library do and the SNPs or "
        "exons of a gene do not."
    )


def _read_as_dates(genes: Column) -> list[str]:
    """Excel may also leave a date as its day number, which shows if no other gene is a number."""
    numeric, days = genes.matching(r"^\d+$"), genes.matching(r"^(3[6-9]|4\d)\d{3}$")
    days &= (days == numeric).all() and 2 * days.sum() < len(days)
    return genes.values.take(genes.codes[genes.matching(_DATE_OR_EXPONENT) | days]).to_pylist()


def row_samples(file: CountFile, parts: list[str], *, paths: bool = False) -> Rows:
    """Each row's sample. Rows of samples that the sheet lacks are dropped from the table.

    `parts` spell a sample's name, as literal text and column names by turns. The names may be `paths`.
    """
    table = file.table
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
        sample = file.samples.named(name)
        if sample is None and (paths or name.endswith(ALIGNMENTS)):
            sample = file.samples.in_path(name)[0]
        if sample is None:
            file.study.matrices.not_in_sheet.append(name)
        else:
            samples[code] = sample
            file.study.matrices.in_files.add(sample)
    samples = samples[codes]
    file.table = table.without(samples < 0)
    return samples[samples >= 0]


def stacked_samples(file: CountFile, column: int | None) -> Rows:
    """Each row's sample, in the output of a tool that may put several samples into one file."""
    table = file.table
    if column is not None:
        names = pd.unique(table.text(column))
        if file.owner is None or len(names) > 1 or file.samples.named(names[0]) is not None:
            return row_samples(file, ["", table.header[column], ""], paths=True)
        file.refuse_other_sample(names[0])
    return np.full(len(table), file.need_owner())


def by_sample(samples: Rows) -> Iterator[tuple[int, Rows]]:
    """Each sample with its rows of the table."""
    order = np.argsort(samples.astype(np.int16), kind="stable")
    sizes = np.bincount(samples)
    for sample, rows in enumerate(np.split(order, np.cumsum(sizes)[:-1])):
        if rows.size:
            yield sample, rows


def split_alleles(names: Texts | pa.Array, words: Iterable[str]) -> pd.DataFrame:
    """Each name's `stem`, and the `allele` among `words` that ends or begins it. That is empty if none does.

    Genes and transcripts are named so on two genomes that were joined into one.
    """
    spelling = {word.lower(): word for word in sorted(words, key=len, reverse=True)}
    choice = "|".join(re.sub(r"[^\w\s]", r"\\\g<0>", word) for word in spelling)
    texts, found = pa.array(names, pa.string()), []
    for pattern in (f"(?P<stem>.+?){_MARK}(?P<allele>{choice})", f"(?P<allele>{choice}){_MARK}(?P<stem>.+)"):
        marked = pc.match_substring_regex(texts, f"(?i)^{pattern}$")
        found.append((pc.sum(marked).as_py() or 0, pattern))
    size, pattern = max(found, key=lambda reading: reading[0])
    if not size:
        return pd.DataFrame({"stem": texts.to_pandas(), "allele": ""})
    parts = pc.extract_regex(texts, f"(?i)^{pattern}$")
    alleles = pc.utf8_lower(pc.struct_field(parts, "allele")).to_pandas().map(spelling).fillna("")
    return pd.DataFrame({"stem": pc.coalesce(pc.struct_field(parts, "stem"), texts).to_pandas(), "allele": alleles})


def by_haplotype(file: CountFile) -> Iterator[CountFile]:
    """The file; or, if most genes have a row for each allele, the rows of each allele as a file of their own."""
    study, table = file.study, file.table
    if file.role not in ("", "alleles"):
        yield file
        return
    gene = table.find(study.settings.columns.get("gene", "gene"), *GENE) or 0
    codes, names = table.columns[gene]
    split = split_alleles(names, study.allele_names)
    marked, summary = split[split["allele"] != ""], split["stem"].isin(SUMMARY_ROWS).to_numpy(bool)
    if 2 * marked.duplicated("stem", keep=False).sum() <= (~summary).sum():
        yield file
        return
    alleles = sorted(set(marked["allele"]))
    study.note(
        f"Each gene has a row for {listed(alleles)}. These were read as its allele counts, so they must hold only "
        "reads that align to one of the genomes alone."
    )
    if len(others := split["stem"][(split["allele"] == "") & ~summary]):
        study.note(f"{counted(len(others), 'row')} of the counts named no allele and went unused: {listed(others)}.")
    for column in {gene, table.find(*CHROM)}:
        table = table if column is None else _with_stems(table, column, alleles)
    for allele in alleles:
        rows = ((split["allele"] == allele).to_numpy(bool) | summary)[codes]
        yield replace(file, table=table.take(rows), role=allele, haplotype=True)


def _with_stems(table: Table, column: int, alleles: list[str]) -> Table:
    """featureCounts repeats the chromosome for each exon, and only the first is kept."""
    codes, names = table.columns[column]
    stems = split_alleles(pc.replace_substring_regex(names, ";.*", ""), alleles)["stem"]
    merged = pa.array(stems.tolist(), pa.string()).dictionary_encode()
    renamed = Column(np.asarray(merged.indices)[codes], merged.dictionary)
    return replace(table, columns=[renamed if i == column else x for i, x in enumerate(table.columns)])


def paired_endings(genes: list[str]) -> list[str]:
    """The two endings, such as `L` and `R`, with which most genes occur twice. None if they do not."""
    parts = pc.extract_regex(pa.array(genes, pa.string()), f"^(?P<stem>.+){_MARK}(?P<ending>[^-_.|:#@]+)$").drop_null()
    split = pd.DataFrame({name: pc.struct_field(parts, name).to_pandas() for name in ("stem", "ending")})
    twins = split["ending"][split.duplicated("stem", keep=False)].value_counts().iloc[:2]
    return sorted(twins.index) if len(twins) == 2 and twins.min() > 0.4 * len(genes) else []
