"""One pass over one file, in memory that does not grow with it."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

import numpy as np
import pandas as pd

from trecase.counting import SNP_SPAN, Integers, Targets, kernels
from trecase.counting.alignments import damaged, record_bytes
from trecase.errors import InputError
from trecase.records import CountingRules

#: Words of summaries that are joined at once. If over half of them are left waiting for mates, they go to disk.
BATCH = 2**19
_PARTS = 256
_STRANDED_SHARE = 0.8
#: On another assembly half the SNPs show a third base, and on the right one about one in a hundred.
_MOST_FOREIGN, _ENOUGH_SNPS = 0.25, 20


class Job(NamedTuple):
    """`origins` has, for each chromosome of the file's header, the place of its first base."""

    path: Path
    fasta: Path | None
    origins: Integers
    targets: Targets
    rules: CountingRules


class Tally(NamedTuple):
    """The pairs of one file. A read without a mate is a pair too.

    Attributes:
        fates: those left out by each of `kernels.FILTERS`, and those that passed.
        totals: for each of `kernels.STRANDEDNESS`, those of each gene, of several and of none.
        by_strand: those whose first read is sense, and antisense, to the only gene there.
        unpaired: reads that have no mate, and first and second reads whose mate is not in the file.
        pairs, genes: for each pattern of alleles, its pairs and their gene under each strandedness.
        pattern, snp, allele: the calls of all the patterns.
    """

    fates: Integers
    totals: Integers
    by_strand: Integers
    unpaired: Integers
    pairs: Integers
    genes: Integers
    pattern: Integers
    snp: Integers
    allele: Integers

    @property
    def strandedness(self) -> str:
        forward, reverse = self.by_strand.tolist()
        clear = (forward - reverse) ** 2 > 9 * (forward + reverse)
        if clear and max(forward, reverse) > _STRANDED_SHARE * (forward + reverse):
            return "forward" if forward > reverse else "reverse"
        return "unstranded"

    def per_snp(self, strandedness: str) -> pd.DataFrame:
        """The pairs `a` and `b` that show each strain's base at each gene's SNP, whatever they show at others."""
        pattern, snp, allele = self._calls(strandedness)
        size = self.pairs[pattern]
        return pd.DataFrame({"a": size * (allele == kernels.A), "b": size * (allele == kernels.B)}).groupby(snp).sum()

    def per_gene(self, strandedness: str, false: Integers) -> Integers:
        """Four rows: each gene's pairs in all, of strain A, of strain B, and with SNPs that disagree."""
        strand = kernels.STRANDEDNESS.index(strandedness)
        pattern, snp, allele = self._calls(strandedness)
        used = ~pd.Index(snp).isin(false)
        a, b = (
            np.bincount(pattern[used & (allele == x)], minlength=len(self.pairs)) > 0 for x in (kernels.A, kernels.B)
        )
        total = self.totals[strand, :-2]
        sums = [np.bincount(self.genes[x, strand], self.pairs[x], len(total)) for x in (a & ~b, b & ~a, a & b)]
        return np.array([total, *sums], np.int64)

    def _calls(self, strandedness: str) -> tuple[Integers, Integers, Integers]:
        """The pattern, the gene's SNP and the allele of each call that tells a strain within a gene."""
        gene = self.genes[self.pattern, kernels.STRANDEDNESS.index(strandedness)].astype(np.int64)
        informative = (gene >= 0) & (self.allele != kernels.NEITHER)
        return self.pattern[informative], (gene * SNP_SPAN + self.snp)[informative], self.allele[informative]


def tally_file(job: Job, stop: Event | None = None) -> Tally:
    """Count a file. It ends early, with `InterruptedError`, once `stop` is set."""
    counter = _Counter(job)
    with TemporaryDirectory(prefix="trecase-") as folder, closing(_summaries(job)) as summaries:
        held: list[Integers] = [np.empty(0, np.int32)]
        size = 0
        for words in summaries:
            if stop is not None and stop.is_set():
                raise InterruptedError
            held.append(words)
            size += len(words)
            if size >= BATCH:
                waiting = counter.join(np.concatenate(held), final=False)
                if 2 * len(waiting) > BATCH:
                    _set_aside(waiting, Path(folder))
                    waiting = waiting[:0]
                held, size = [waiting], len(waiting)
        if any(Path(folder).iterdir()):
            _set_aside(counter.join(np.concatenate(held), final=False), Path(folder))
            for part in sorted(Path(folder).iterdir()):
                counter.join(np.fromfile(part, np.int32), final=True)
        else:
            counter.join(np.concatenate(held), final=True)
    tally = counter.add_up()
    if tally.unpaired[1:].min() > max(0.49 * tally.fates[1:].sum(), 50):
        raise InputError(
            f"{job.path}: the mates of its pairs have different names, so each pair would count twice. "
            "Give both the same name in the FASTQ files, and align again."
        )
    return tally


def _summaries(job: Job) -> Generator[Integers, None, None]:
    rules, genes = tuple(map(int, astuple(job.rules))), job.targets.genes
    data = np.empty(0, np.uint8)
    out = calls = np.empty(0, np.int32)
    for piece in record_bytes(job.path, job.fasta):
        data = np.concatenate([data, np.frombuffer(piece, np.uint8)])
        if len(calls) < len(data):
            out, calls = np.empty((2, 2 * len(data) + genes), np.int32)
        read = len(data)
        while read:
            read, filled, status = kernels.summarise(data, job.origins, tuple(job.targets), genes, rules, out, calls)
            if status == kernels.DAMAGED:
                raise damaged(job.path, "a record is malformed")
            if status == kernels.NO_BASES:
                raise InputError(
                    f"{job.path} has `=` in place of bases. Give the file from before `samtools calmd -e`."
                )
            data = data[read:]
            yield out[:filled].copy()
    if len(data):
        raise damaged(job.path, "its last record is incomplete")


def _starts(words: Integers) -> Integers:
    starts = np.zeros(len(words), bool)
    kernels.mark_starts(words, starts)
    return np.flatnonzero(starts)


def _set_aside(words: Integers, folder: Path) -> None:
    """Append summaries to files by their names' hash, so that mates meet in one small file."""
    starts = _starts(words)
    parts = np.repeat((words[starts + kernels.KEY + 1] % _PARTS).astype(np.uint8), words[starts + kernels.SIZE])
    ordered = words[np.argsort(parts, kind="stable")]
    for part, piece in enumerate(np.split(ordered, np.cumsum(np.bincount(parts)))):
        if len(piece):
            with (folder / str(part)).open("ab") as stream:
                stream.write(piece.tobytes())


class _Counter:
    def __init__(self, job: Job) -> None:
        self.path = job.path
        shapes = (kernels.PASSED + 1, (len(kernels.STRANDEDNESS), job.targets.genes + 2), 2, 3)
        self.sums = tuple(np.zeros(shape, np.int64) for shape in shapes)
        self.patterns = [np.empty(0, np.int32)]  # the first is added up, and the others are new

    def join(self, words: Integers, *, final: bool) -> Integers:
        """Count the pairs among these summaries, and return the reads that still wait for a mate."""
        out = np.empty(len(words) + kernels.CALLS, np.int32)
        waiting, filled = kernels.join_mates(words, final, kernels.empty_slots(words), self.sums, out)
        new = out[:filled]
        self.patterns.append(new[: kernels.add_up_patterns(new, kernels.empty_slots(new))].copy())
        if sum(map(len, self.patterns[1:])) > len(self.patterns[0]) + BATCH:
            self.add_up()
        return words[:waiting]

    def add_up(self) -> Tally:
        words = np.concatenate(self.patterns)
        words = words[: kernels.add_up_patterns(words, kernels.empty_slots(words))].copy()
        self.patterns, starts = [words], _starts(words)
        heads = starts[:, None] + np.arange(kernels.CALLS)
        pattern = np.repeat(np.arange(len(starts), dtype=np.int32), words[starts + kernels.SIZE] - kernels.CALLS)
        snp, allele = np.divmod(np.delete(words, heads.ravel()), 4)
        fates, totals, by_strand, unpaired = self.sums
        sizes, genes = words[starts + kernels.PAIRS], words[heads[:, kernels.GENE :]]
        tally = Tally(fates, totals, by_strand, unpaired, sizes, genes, pattern, snp, allele.astype(np.int8))
        self._check_assembly(tally)
        return tally

    def _check_assembly(self, tally: Tally) -> None:
        snps, snp = np.unique(tally.snp, return_inverse=True)
        votes = np.bincount(snp, tally.pairs[tally.pattern] * np.where(tally.allele == kernels.NEITHER, 1, -1))
        if len(snps) >= _ENOUGH_SNPS and (foreign := (votes > 0).mean()) > _MOST_FOREIGN:
            raise InputError(
                f"{self.path}: at {foreign:.0%} of the SNPs its reads have neither strain's base, so it was aligned "
                "to another assembly than that of `vcf`. Use one assembly for the alignments, `vcf` and `genes`."
            )
