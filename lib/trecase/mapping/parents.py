"""The two parents' copies of every gene, from FASTA files of genes or from a genome with its exons and variants."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trecase.errors import InputError
from trecase.readers.genome import read_fasta
from trecase.readers.names import chromosome_key
from trecase.text import listed

Integers = NDArray[np.int64]
LABELS = "AB"
_LONGEST_GENE = 5_000_000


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


def read_genes(path: Path) -> dict[str, str]:
    """A FASTA file with one record per gene."""
    genes = {}
    for name, sequence in read_fasta(path):
        if len(sequence) > _LONGEST_GENE:
            raise InputError(
                f"{path}: {name} has {len(sequence):,} bases, so it looks like a chromosome. Add --gtf, "
                "or give one record per gene."
            )
        genes[name] = sequence
    return genes


def _merged(exons: pd.DataFrame) -> pd.DataFrame:
    """The union of each gene's exons, 0-based and half-open, on the chromosome where it first appears."""
    exons = exons[exons["chrom"] == exons.groupby("gene")["chrom"].transform("first")]
    exons = exons.assign(order=pd.factorize(exons["gene"])[0]).sort_values(["order", "start"])
    reach = exons.groupby("order")["end"].cummax().groupby(exons["order"]).shift()
    block = (~(exons["start"] <= reach + 1)).cumsum()
    blocks = exons.groupby(block).agg({"chrom": "first", "gene": "first", "start": "min", "end": "max"})
    return blocks.assign(start=blocks["start"] - 1)


def _by_chromosome(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {chromosome_key(str(name)): rows for name, rows in table.groupby("chrom", sort=False, observed=True)}


def cut_genes(
    genome: Path,
    exons: pd.DataFrame,
    variants: pd.DataFrame | None = None,
    *,
    sizes: dict[str, int] | None = None,
) -> list[dict[str, str]]:
    """Each gene's merged exons, joined. One chromosome is held at a time.

    Args:
        exons: as `read_exons` gives them.
        variants: `chrom`, `pos` (from 1), and the alleles `ref`, `a` and `b`. A variant is skipped if it
            crosses the edge of an exon or overlaps the one before it.
        sizes: the lengths of chromosomes seen in another genome, which these must match. It is added to.

    Returns:
        The genes of the genome as it is; with `variants`, those of parent A and those of parent B.
    """
    blocks = _by_chromosome(_merged(exons))
    sites = {} if variants is None else _by_chromosome(variants.sort_values("pos", kind="stable"))
    parents: list[dict[str, str]] = [{}] if variants is None else [{}, {}]
    names = []
    for name, sequence in read_fasta(genome):
        names.append(name)
        if (here := blocks.get(chromosome_key(name))) is None:
            continue
        if here["end"].max() > len(sequence):
            raise InputError(
                f"{genome}: {name} has {len(sequence):,} bases, but an exon ends at {here['end'].max():,}. "
                "Use the annotation of this assembly."
            )
        if sizes is not None and sizes.setdefault(chromosome_key(name), len(sequence)) != len(sequence):
            raise InputError(
                f"{genome}: {name} is not as long as in the other parent, so one annotation cannot fit both. "
                "Give each parent's genes as FASTA, or use --reference with --vcf."
            )
        edits = _edits(sites.get(chromosome_key(name)), sequence, f"{genome}, {name}")
        for parent, genes in enumerate(parents):
            for gene, start, end in zip(here["gene"], here["start"], here["end"], strict=True):
                genes[gene] = genes.get(gene, "") + _edited(sequence, start, end, edits, parent)
    if not parents[0]:
        raise InputError(
            f"{genome} has none of the annotation's chromosomes ({listed(exons['chrom'].unique(), 3)}); "
            f"it has {listed(names, 3)}. Use the same names in both."
        )
    if lost := exons["gene"].nunique() - len(parents[0]):
        logging.getLogger(__name__).warning(f"{lost:,} genes are on chromosomes that {genome} lacks.")
    return parents


Edits = tuple[np.ndarray, list[tuple[str, str, str]]]


def _edits(sites: pd.DataFrame | None, sequence: str, place: str) -> Edits:
    """The 0-based positions, and the alleles of A, B and the reference, once these are seen to fit."""
    if sites is None:
        return np.empty(0, int), []
    starts = sites["pos"].to_numpy() - 1
    alleles = list(zip(sites["a"], sites["b"], sites["ref"], strict=True))
    for start, (_, _, ref) in zip(starts.tolist(), alleles, strict=True):
        found = sequence[start : start + len(ref)]
        if found != ref and (not found or set(found + ref) <= set("ACGT")):
            raise InputError(
                f"{place}:{start + 1} is {found or 'past the end'}, but the VCF's REF is {ref}. "
                "Use the assembly that the variants were called on."
            )
    return starts, alleles


def _edited(sequence: str, start: int, end: int, edits: Edits, parent: int) -> str:
    starts, alleles = edits
    pieces = []
    for site in range(*np.searchsorted(starts, [start, end])):
        at, size = starts[site], len(alleles[site][2])
        if start <= at and at + size <= end:
            pieces += [sequence[start:at], alleles[site][parent]]
            start = at + size
    return "".join(pieces) + sequence[start:end]
