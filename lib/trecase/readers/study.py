"""What the readers of one study share: the matrices that they fill, and what their names for the alleles mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.experiment import Floats
from trecase.readers.files import check_limit
from trecase.readers.genome import is_annotation, read_exons
from trecase.readers.names import as_r_names, gene_keys, name_key
from trecase.readers.sheet import Sheet
from trecase.readers.table import Rows, Table
from trecase.readers.tabular import Preview, Tabular, read_table
from trecase.settings import Settings
from trecase.text import listed

_MEANINGS = {
    "total": ("total", "totals", "total_reads", "total_count", "total_counts", "all", "tot", "allele_flagged"),
    "unassigned": ("unassigned",),
    "allelic": ("allelic",),
    "maternal": ("maternal", "mat"),
    "paternal": ("paternal", "pat"),
}
MEANING_OF = {word: meaning for meaning, words in _MEANINGS.items() for word in words}
_PARENTS = {"maternal": "mother", "paternal": "father"}


class CountMatrices:
    """Counts by slot and sample, over all the genes met so far, in the order met.

    A slot is `total`, `a`, `b`, `allelic` (a + b) or `unassigned` (total - allelic).

    Attributes:
        origins: the file that filled each slot and sample.
        sources: every file, or column of one, that gave counts.
        in_files: the sheet's samples that a table has rows or columns for, even if these are of no use.
        not_in_sheet: names of samples that the counts have and the sheet lacks.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.genes: list[str] = []
        self.places = pd.DataFrame(index=pd.Index([], dtype=int))
        self.notes: list[str] = []
        self.origins: dict[tuple[str, int], str] = {}
        self.sources: set[str] = set()
        self.in_files: set[int] = set()
        self.not_in_sheet: list[str] = []
        self._rows: dict[str, int] = {}
        self._counts: dict[tuple[str, int], Floats] = {}

    def rows(self, genes: Sequence[str], origin: str) -> Rows:
        """Each gene's row. Ensembl ids that differ only in their version share one."""
        check_limit("genes", len(genes), origin)
        rows = list(map(self._rows.get, genes))
        new = [i for i, row in enumerate(rows) if row is None]
        for i, key in zip(new, gene_keys([genes[i] for i in new]).to_pylist(), strict=True):
            rows[i] = self._rows[genes[i]] = self._rows.setdefault(key, len(self.genes))
            if rows[i] == len(self.genes):
                self.genes.append(genes[i])
        check_limit("genes", len(self.genes), origin)
        check_limit("genes x samples", len(self.genes) * len(self.sheet.names), origin)
        return np.array(rows, dtype=np.int32)

    def add(self, slot: str, sample: int, rows: Rows, counts: Floats, origin: str) -> None:
        held = self.column(slot, sample)
        given = ~np.isnan(counts)
        twice = given & ~np.isnan(held[rows])
        # A table may give the alleles both by strain and by parent, which is sound if they agree.
        restated = slot in ("a", "b") and self.origins.get((slot, sample)) != origin
        if twice.any() and not (restated and (held[rows] == counts)[twice].all()):
            raise InputError(
                f"Gene {self.genes[rows[twice.argmax()]]}, sample {self.sheet.names[sample]}: the same count comes "
                f"from {self.origins[slot, sample]} and from {origin}. Keep one, or say which file holds "
                "what, as in `counts: {total: FILE, alleles: FILE}`."
            )
        held[rows[given]] = counts[given]
        self._counts[slot, sample], self.origins[slot, sample] = held, origin
        self.sources.add(origin)

    def place(self, places: pd.DataFrame) -> None:
        """Keep what a count file says of where its genes lie. The index is their rows."""
        places = pd.concat([self.places, places]) if len(self.places) else places
        self.places = places[~places.index.duplicated()]

    def assemble(self) -> tuple[Floats, Floats, Floats]:
        """Totals and the reads of strains A and B, genes by samples. Call it once: it frees the columns."""
        total, a, b = (np.empty((len(self.genes), len(self.sheet.names))) for _ in range(3))
        lone = np.zeros(len(self.genes), int)
        for sample in range(len(self.sheet.names)):
            first, second = self._alleles(sample)
            unpaired = np.isnan(first) != np.isnan(second)
            lone += unpaired
            a[:, sample], b[:, sample] = np.where(unpaired, np.nan, [first, second])
            if ("total", sample) in self.origins:
                total[:, sample] = self.column("total", sample)
            else:
                total[:, sample] = first + second + self.column("unassigned", sample)
            for slot in ("total", "a", "b"):
                self._counts.pop((slot, sample), None)
        if lone.any():
            genes = listed(self.genes[i] for i in np.flatnonzero(lone))
            self.notes.append(f"{lone.sum():,} allele counts lack the other allele's count and were left out: {genes}.")
        return total, a, b

    def column(self, slot: str, sample: int) -> Floats:
        """A copy of the counts so far, with NaN where there are none."""
        held = self._counts.get((slot, sample), np.empty(0))
        return np.concatenate([held, np.full(len(self.genes) - len(held), np.nan)])

    def _alleles(self, sample: int) -> tuple[Floats, Floats]:
        counts = {slot: self.column(slot, sample) for slot in "ab"}
        given = [slot for slot in "ab" if (slot, sample) in self.origins]
        if len(given) == 1:
            slot, other = given[0], "b" if given == ["a"] else "a"
            origin, row = self.origins[slot, sample], self.sheet.samples.iloc[sample]
            if ("allelic", sample) not in self.origins:
                raise InputError(
                    f"{origin}: sample {row['sample']} has counts for {row[f'strain_{slot}']} and none for "
                    f"{row[f'strain_{other}']}. Name the strains as the sheet does, or set `alleles`. If these are "
                    "all of its reads, give the file as `counts: {total: FILE}`."
                )
            counts[other] = self.column("allelic", sample) - counts[slot]
            if (over := np.flatnonzero(counts[other] < 0)).size:
                raise InputError(
                    f"{origin}: sample {row['sample']} has more reads of one allele than of both in "
                    f"{self.origins['allelic', sample]}, for {listed(self.genes[i] for i in over)}. "
                    "Check that the two are not exchanged."
                )
        return counts["a"], counts["b"]


@dataclass(eq=False)
class StudyInput:
    """One study's tables while they are read.

    Attributes:
        tables: the settings that name a table.
        files: those that were read.
        count_tables: the names of the tables under each key of `counts`.
        used: the settings that had an effect, of those that only some formats have a use for.
        met: the names in `alleles` that the counts were seen to use.
        estimated: whether a note says that a tool's allele counts are estimates, and were left out.
    """

    sheet: Sheet
    tables: dict[str, Tabular]
    base: Path
    files: list[Path] = field(default_factory=list)
    count_tables: dict[str, list[str]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    met: set[str] = field(default_factory=set)
    estimated: bool = False

    @property
    def settings(self) -> Settings:
        return self.sheet.settings

    @property
    def count_columns(self) -> dict[str, str]:
        """The part of the setting `columns` that names counts."""
        return {key: x for key, x in self.settings.columns.items() if key not in ("gene", "sample")}

    @cached_property
    def matrices(self) -> CountMatrices:
        return CountMatrices(self.sheet)

    @cached_property
    def exons(self) -> pd.DataFrame | None:
        return self.annotation("genes")

    @cached_property
    def allele_names(self) -> list[str]:
        """The words that stand for an allele in this study."""
        meanings = {word: word for word in (*self.sheet.strains, *MEANING_OF)} | self.settings.alleles
        return [word for word, meaning in meanings.items() if MEANING_OF.get(name_key(meaning)) in (None, *_PARENTS)]

    def annotation(self, key: str) -> pd.DataFrame | None:
        """The exons in the file of this setting, if that is a GTF or BED."""
        path = self.tables.get(key)
        if not isinstance(path, Path) or not is_annotation(path):
            return None
        self.files.append(path)
        return read_exons(path)

    def read(self, source: Tabular, what: str = "table", preview: Preview = None) -> Table:
        if isinstance(source, Path):
            self.files.append(source)
        return read_table(source, what, preview)

    def side_table(self, key: str) -> Table:
        return self.read(self.tables[key], key)

    def note(self, sentence: str) -> None:
        self.matrices.notes.append(sentence)

    def note_estimated(self, tool: str, remedy: str) -> None:
        self.estimated = True
        self.note(
            f"{tool} divides the reads that fit both alleles between them, so its allele counts are not "
            f"observed reads. Only its totals were used. To test the alleles, {remedy}."
        )

    def declared(self, label: str, sample: int) -> str | None:
        """What the setting `alleles` says that a name in the files stands for."""
        for name, meaning in self.settings.alleles.items():
            if name_key(name) == name_key(label):
                self.met.add(name)
                return self.sheet.fill(meaning, sample)
        return None

    def slot(self, label: str, sample: int) -> str | None:
        """The slot of `CountMatrices` for a strain, a parent or `total`. It is empty if the counts are of no use."""
        label = self.declared(label, sample) or label
        pair = self.sheet.pairs[sample]
        for same in (str, name_key, as_r_names):
            for slot, strain in zip("ab", pair, strict=True):
                if same(strain) == same(label):
                    return slot
        meaning = MEANING_OF.get(name_key(label))
        if meaning not in _PARENTS:
            return meaning
        return "ab"[pair.index(self.sheet.samples[_PARENTS[meaning]].iloc[sample])] if self.sheet.f1[sample] else ""
