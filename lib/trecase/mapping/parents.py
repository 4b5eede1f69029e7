"""The two parents' copies of every gene, and the reads that they give."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
LABELS = "AB"


class Parents:
    """Both parents' sequences as one text, in which a read is known by the position where it starts.

    Reads come from the genes that both parents have, at least one read long. All other records give no
    reads, but stay in the references, where they can attract reads or make them ambiguous.
    """

    def __init__(self, a: Mapping[str, str], b: Mapping[str, str], read_length: int) -> None:
        self.read_length = read_length
        self.sequences = (a, b)
        self.genes = [name for name in a if name in b]
        #: A record's row in `genes`. Records of one parent only share the row after the last.
        self.rows = dict.fromkeys([*a, *b], len(self.genes)) | {name: i for i, name in enumerate(self.genes)}
        self.text = "".join(f"{sequence}-" for parent in (a, b) for sequence in parent.values()).upper()
        records = [(parent, name) for parent in (0, 1) for name in self.sequences[parent]]
        sizes = [len(self.sequences[parent][name]) + 1 for parent, name in records]
        self._starts = np.cumsum([0, *sizes])
        self._start_of = dict(zip(records, self._starts.tolist(), strict=False))
        self._rows = np.array([self.rows[name] for _, name in records])
        self.split = int(self._starts[len(a)])
        self.long_enough = np.array([min(len(a[name]), len(b[name])) >= read_length for name in self.genes] + [False])

    def origin(self, reads: Integers) -> tuple[Integers, Integers]:
        """The parent (0 or 1) and the gene's row that each read comes from."""
        record = np.searchsorted(self._starts, reads, side="right") - 1
        return (reads >= self.split).astype(np.int64), self._rows[record]

    def read(self, start: int) -> str:
        return self.text[start : start + self.read_length]

    def fastq(self, reads: Integers) -> Iterator[str]:
        """Each read's name is parent:position:length:gene, with positions counted from 1."""
        quality = "I" * self.read_length
        for start, parent, row in zip(*(x.tolist() for x in (reads, *self.origin(reads))), strict=True):
            gene = self.genes[row]
            name = f"{LABELS[parent]}:{start - self._start_of[parent, gene] + 1}:{self.read_length}:{gene}"
            yield f"@{name}\n{self.read(start)}\n+\n{quality}\n"

    def locate(self, name: str) -> tuple[int, int]:
        """The start and gene row of a read named by `fastq`. Raises KeyError or ValueError for any other."""
        label, position, length, gene = name.split(":", 3)
        parent, offset = LABELS.index(label), int(position) - 1
        if int(length) != self.read_length or not 0 <= offset <= len(self.sequences[parent][gene]) - int(length):
            raise ValueError(name)
        return self._start_of[parent, gene] + offset, self.rows[gene]

    def write_fasta(self, folder: Path) -> list[Path]:
        """Write A.fa and B.fa."""
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{label}.fa" for label in LABELS]
        for path, sequences in zip(paths, self.sequences, strict=True):
            with path.open("w", encoding="utf-8") as file:
                file.writelines(f">{name}\n{sequence}\n" for name, sequence in sequences.items() if sequence)
        return paths
