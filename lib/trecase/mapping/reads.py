"""Every read of both parents, assigned to alleles as a two-reference pipeline would.

A read is aligned to each parent's sequences. An alignment is dropped if another place in the same parent
fits as well, and the better of those that remain names the allele. A tie names none.
"""

import gzip
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from trecase.errors import InputError
from trecase.mapping.parents import LABELS, Integers, Parents

_STRETCH = 1 << 18
_BATCH = 1 << 15
_UNMAPPED_OR_NOT_PRIMARY = 0x4 | 0x100 | 0x800
#: `fit` falls with each edit, and is 0 without a unique alignment. `gene` is a row of `Parents.genes`.
HIT = np.dtype([("fit", np.uint8), ("gene", np.int32)])
Hits = NDArray[np.void]
Bytes = NDArray[np.uint8]

_BASE = 0x9E3779B97F4A7C15
_TERMS = np.zeros((2, 256), np.uint64)  # of each letter and of its complement; 0 for all but ACGT
_TERMS[0, list(b"ACGT")] = _TERMS[1, list(b"TGCA")] = [
    0x243F6A8885A308D3,
    0x13198A2E03707344,
    0xA4093822299F31D0,
    0x082EFA98EC4E6C89,
]
_WINDOWS_PER_PASS = 1 << 24  # bounds the hash table at 335 MB


class ReadSimulation:
    """The error-free reads at every position of every gene, except those that hold an N."""

    def __init__(self, parents: Parents, *, progress: bool = False) -> None:
        self.parents, self.progress = parents, progress
        text = np.frombuffer(parents.text.encode("ascii"), np.uint8)
        self._copies = occurrences(text, parents.split, parents.read_length, partial(self._track, "Finding repeats"))

    def aligned(self, *, threads: int = 1) -> pd.DataFrame:
        """The bias table under `bwa aln`.

        Nothing beats an exact match, so BWA is asked only where exact matches leave the answer open: a read
        that occurs once in one parent and never in the other is that parent's, and one that occurs once in
        each, or repeatedly in each, is neither's.
        """
        counts, undecided = self._no_counts(), []
        for reads in self._reads("Assigning reads"):
            in_a, in_b = self._copies[:, reads]
            self._add(counts, *self.parents.origin(reads[in_a + in_b == 1]))
            undecided.append(reads[(in_a == 2) != (in_b == 2)])
        for parent in (0, 1):
            # Ambiguous in the other parent, these are this parent's wherever they align uniquely to it.
            reads = np.concatenate([part[self._copies[parent, part] < 2] for part in undecided])
            for hits in self._align(reads, parent, threads):
                self._add(counts, parent, hits["gene"][hits["fit"] > 0])
        return self._table(counts)

    def from_alignments(self, to_a: Path, to_b: Path) -> pd.DataFrame:
        """The bias table from the user's own alignments of the reads that `write` gave."""
        hits = [
            read_alignments(path, self.parents, partial(self._track, f"Reading the alignments to {label}"))
            for label, path in (("A", to_a), ("B", to_b))
        ]
        counts = self._no_counts()
        for reads in self._reads("Assigning reads"):
            self._add(counts, *assign(hits[0][reads], hits[1][reads]))
        return self._table(counts)

    def write(self, path: Path) -> None:
        """Write the reads as FASTQ, compressed if the name ends in .gz."""
        opener: Any = partial(gzip.open, compresslevel=1) if path.suffix == ".gz" else open
        with opener(path, "wb") as file:
            for reads in self._reads("Writing reads"):
                file.write("".join(self.parents.fastq(reads)).encode())

    def _align(self, reads: Integers, parent: int, threads: int) -> Iterator[Hits]:
        if not len(reads):
            return
        [aligner] = [Aligner(self.parents, of, threads) for of in self._track(f"Indexing {LABELS[parent]}", [parent])]
        for first in self._track(f"Aligning to {LABELS[parent]}", range(0, len(reads), _BATCH)):
            yield aligner.align([self.parents.read(start) for start in reads[first : first + _BATCH].tolist()])

    def _track(self, step: str, items: Iterable[Any]) -> Iterable[Any]:
        return track(items, step, console=Console(stderr=True)) if self.progress else items

    def _reads(self, step: str) -> Iterator[Integers]:
        for first in self._track(step, range(0, len(self.parents.text), _STRETCH)):
            reads = first + np.flatnonzero(self._copies[:, first : first + _STRETCH].any(axis=0))
            yield reads[self.parents.long_enough[self.parents.origin(reads)[1]]]

    def _no_counts(self) -> Integers:
        return np.zeros((2, len(self.parents.genes) + 1), np.int64)

    @staticmethod
    def _add(counts: Integers, parent: Integers | int, gene: Integers) -> None:
        counts += np.bincount(parent * counts.shape[1] + gene, minlength=counts.size).reshape(counts.shape)

    def _table(self, assigned: Integers) -> pd.DataFrame:
        made, repeated = self._no_counts(), self._no_counts()
        for reads in self._reads("Measuring ambiguity"):
            parent, gene = self.parents.origin(reads)
            ambiguous = self._copies[parent, reads] == 2
            self._add(made, parent, gene)
            self._add(repeated, parent[ambiguous], gene[ambiguous])
        assigned = assigned * self.parents.long_enough
        with np.errstate(invalid="ignore"):
            columns = {
                "bias": assigned[1] / assigned.sum(axis=0),
                "ambiguity": repeated.sum(axis=0) / made.sum(axis=0),
                "ambiguity_a": repeated[0] / made[0],
                "ambiguity_b": repeated[1] / made[1],
                "simulated": made.sum(axis=0),
                "assigned_a": assigned[0],
                "assigned_b": assigned[1],
            }
        return pd.DataFrame({"gene": self.parents.genes} | {name: x[:-1] for name, x in columns.items()})


def require(name: str) -> Any:
    """Import pybwa or pysam, neither of which runs on Windows."""
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(
            f"Read simulation needs {name}, which comes with the `align` extra (Linux and macOS). Run "
            "`uv sync --extra align` in a checkout, or `pip install pybwa`."
        ) from error


def _fit(record: Any) -> int:
    if record.flag & _UNMAPPED_OR_NOT_PRIMARY:
        return 0
    tags = dict(record.get_tags())
    # BWA counts equally good places in X0, STAR and HISAT2 in NH. Bowtie 2 gives them MAPQ 0 or 1.
    if tags.get("X0", tags.get("NH", 1 if record.mapping_quality > 1 else 2)) > 1:
        return 0
    clipped = record.infer_read_length() - record.query_alignment_length if record.query_length else 0
    return max(255 - _edits(record, tags) - clipped, 1)


def _edits(record: Any, tags: dict[str, Any]) -> int:
    """Mismatched, inserted and deleted bases. STAR's `nM` counts only the first."""
    if "NM" in tags:
        return tags["NM"]
    bases = dict(zip("MIDNSHP=X", record.get_cigar_stats()[0], strict=False))
    return tags.get("nM", bases["X"]) + bases["I"] + bases["D"]


class Aligner:
    """`bwa aln` on one parent's sequences, with its default limit on differences."""

    def __init__(self, parents: Parents, parent: int, threads: int = 1) -> None:
        pybwa = require("pybwa")
        pybwa.set_bwa_verbosity(pybwa.BwaVerbosity.ERROR)
        with TemporaryDirectory() as folder:
            fasta = parents.write_fasta(Path(folder))[parent]
            pybwa.BwaIndex.index(fasta=fasta)
            self._bwa = pybwa.BwaAln(prefix=fasta)
        self._options = pybwa.BwaAlnOptions(max_hits=0, threads=threads)
        self._rows = parents.rows

    def align(self, reads: list[str]) -> Hits:
        records = self._bwa.align(reads, self._options)
        return np.array([(_fit(r), self._rows.get(r.reference_name, 0)) for r in records], HIT)


def read_alignments(path: Path, parents: Parents, track: Any = lambda records: records) -> Hits:
    """The hit of the read at each position of `parents.text`. The file may be in any order.

    A read counts for the gene it aligned to, or, where the references are not genes, the gene it came from.
    """
    hits = np.zeros(len(parents.text), HIT)
    fits, genes = hits["fit"], hits["gene"]
    for record in track(_records(path)):
        try:
            start, source = parents.locate(record.query_name)
        except (KeyError, ValueError):
            raise InputError(
                f"{path}: the read {record.query_name} is not one of these parents' {parents.read_length} bp "
                "reads. Give the same sequences and --read-length as when the reads were written, and keep "
                "the reads' names."
            ) from None
        if fit := _fit(record):
            fits[start], genes[start] = fit, parents.rows.get(record.reference_name, source)
    if not fits.any():
        raise InputError(f"{path} holds no uniquely aligned read. Check that the alignment finished.")
    return hits


def _records(path: Path) -> Iterable[Any]:
    pysam = require("pysam")
    try:
        with pysam.AlignmentFile(str(path)) as file:
            yield from file.fetch(until_eof=True)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a complete SAM or BAM file with a header: {error}") from error


def assign(to_a: Hits, to_b: Hits) -> tuple[Integers, Integers]:
    """The parent and the gene of each read whose unique alignment to one parent is the better or only one."""
    better = np.flatnonzero(to_a["fit"] != to_b["fit"])
    to_a, to_b = to_a[better], to_b[better]
    parent = to_b["fit"] > to_a["fit"]
    return parent.astype(np.int64), np.where(parent, to_b["gene"], to_a["gene"]).astype(np.int64)


@njit(cache=True, nogil=True)
def _one_pass(text: Bytes, split: int, length: int, powers: Any, part: int, parts: int, slots: int, out: Bytes) -> None:
    """Count, then look up, the windows whose 64-bit rolling hash falls in this part."""
    base, inverse, highest = powers[0], powers[1], powers[2]
    keys, seen = np.zeros(slots, np.uint64), np.zeros((slots, 2), np.uint8)
    for sweep in range(2):
        forward, reverse, run = np.uint64(0), np.uint64(0), 0
        for end in range(len(text)):
            if end >= length:
                forward -= _TERMS[0, text[end - length]] * highest
                reverse -= _TERMS[1, text[end - length]]
            forward = forward * base + _TERMS[0, text[end]]
            reverse = reverse * inverse + _TERMS[1, text[end]] * highest
            run = run + 1 if _TERMS[0, text[end]] else 0
            key = (forward if forward < reverse else reverse) * base
            if run < length or (np.int64(key >> np.uint64(48)) * parts) >> 16 != part:
                continue
            slot = np.int64(key >> np.uint64(20)) & (slots - 1)
            while keys[slot] != key and keys[slot] != 0:
                slot = (slot + 1) & (slots - 1)
            if sweep == 0:
                half = np.int64(end >= split)
                keys[slot] = key
                seen[slot, half] += seen[slot, half] < 2
            else:
                out[0, end + 1 - length] = seen[slot, 0]
                out[1, end + 1 - length] = seen[slot, 1]


def occurrences(text: Bytes, split: int, length: int, track: Callable[[range], Any] = lambda passes: passes) -> Bytes:
    """For each position's window, its copies in `text[:split]` and in `text[split:]`: 0, 1, or 2 for more.

    Both are 0 where the window has a letter other than ACGT. `track` may wrap the passes to show progress.
    """
    parts = len(text) // _WINDOWS_PER_PASS + 1
    slots = 2 << (len(text) // parts + 1024).bit_length()
    powers = np.array([pow(_BASE, power, 1 << 64) for power in (1, -1, length - 1)], np.uint64)
    out = np.zeros((2, len(text)), np.uint8)
    for part in track(range(parts)):
        _one_pass(text, split, length, powers, part, parts, slots, out)
    return out
