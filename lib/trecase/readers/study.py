"""What the readers of one study share, and what the files' names for the alleles mean in it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from trecase.readers.genome import is_annotation, read_exons
from trecase.readers.matrices import CountMatrices
from trecase.readers.names import as_r_names, name_key
from trecase.readers.sheet import Sheet
from trecase.readers.table import Table
from trecase.readers.tabular import Preview, Tabular, read_table
from trecase.settings import Settings

_MEANINGS = {
    "total": ("total", "totals", "total_reads", "total_count", "total_counts", "all", "tot", "allele_flagged"),
    "unassigned": ("unassigned",),
    "allelic": ("allelic",),
    "maternal": ("maternal", "mat"),
    "paternal": ("paternal", "pat"),
}
MEANING_OF = {word: meaning for meaning, words in _MEANINGS.items() for word in words}
_PARENTS = {"maternal": "mother", "paternal": "father"}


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
