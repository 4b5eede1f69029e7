"""What the importers of one study share, and what the files' names for the alleles mean in it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from trecase.readers.annotation import is_annotation, read_exons
from trecase.readers.ledger import Ledger
from trecase.readers.names import as_r_names, fold
from trecase.readers.roster import Roster
from trecase.readers.table import Table
from trecase.readers.tabular import Tabular, read_table
from trecase.settings import Settings

_MEANINGS = {
    "total": ("total", "totals", "total_reads", "total_count", "total_counts", "allele_flagged"),
    "unassigned": ("unassigned",),
    "allelic": ("allelic",),
    "maternal": ("maternal", "mat"),
    "paternal": ("paternal", "pat"),
}
MEANING_OF = {word: meaning for meaning, words in _MEANINGS.items() for word in words}


@dataclass(eq=False)
class Study:
    """One study while it is read.

    Attributes:
        tables: the settings that name a table.
        files: those that were read.
        strays: names of samples that the counts have and the sheet lacks.
        listed: the sheet's samples that a table has rows or columns for, even if these are of no use.
    """

    ledger: Ledger
    tables: dict[str, Tabular]
    base: Path
    files: list[Path] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    listed: set[int] = field(default_factory=set)

    @property
    def settings(self) -> Settings:
        return self.ledger.sheet.settings

    @cached_property
    def parents(self) -> list[dict[str, str]]:
        return self.ledger.sheet.samples[["mother", "father", "strain_a", "strain_b"]].to_dict("records")

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.ledger.names, range(len(self.ledger.names)))

    @cached_property
    def exons(self) -> pd.DataFrame | None:
        """The exons of `genes`, if that is a GTF or BED."""
        path = self.tables.get("genes")
        if not isinstance(path, Path) or not is_annotation(path):
            return None
        self.files.append(path)
        return read_exons(path)

    def read(self, source: Tabular, what: str = "table") -> Table:
        if isinstance(source, Path):
            self.files.append(source)
        return read_table(source, what)

    def side_table(self, key: str) -> Table:
        return self.read(self.tables[key], key)

    def note(self, sentence: str) -> None:
        self.ledger.notes.append(sentence)

    def note_estimated(self, tool: str, remedy: str) -> None:
        self.note(
            f"{tool} divides the reads that fit both alleles between them, so its allele counts are not "
            f"observed reads. Only its totals were used. To test the alleles, {remedy}."
        )

    def declared(self, label: str, sample: int) -> str | None:
        """What the setting `alleles` says that a name in the files stands for."""
        for name, meaning in self.settings.alleles.items():
            if fold(name) == fold(label):
                return self.ledger.sheet.fill(meaning, sample)
        return None

    def slot(self, label: str, sample: int) -> str | None:
        """The ledger's slot for a strain, a parent or `total`. It is empty if the counts are of no use."""
        label = self.declared(label, sample) or label
        row = self.parents[sample]
        for same in (str, fold, as_r_names):
            for slot in "ab":
                if same(row[f"strain_{slot}"]) == same(label):
                    return slot
        meaning = MEANING_OF.get(fold(label))
        if meaning not in ("maternal", "paternal"):
            return meaning
        if row["mother"] == row["father"]:
            return ""
        return "a" if row["mother" if meaning == "maternal" else "father"] == row["strain_a"] else "b"
