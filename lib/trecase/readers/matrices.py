"""The count matrices that every format fills, and the checks that all formats share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.experiment import Flags, Floats
from trecase.readers.files import check_limit
from trecase.readers.names import gene_keys
from trecase.readers.sheet import Sheet
from trecase.readers.table import Rows
from trecase.text import listed, percentage, suggestion

_DEEP = 200  # allele-specific reads, from which equal counts of the two alleles are unlikely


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


def checked_counts(counts: CountMatrices) -> tuple[Floats, Floats, Floats]:
    """Totals and the reads of strains A and B. Refuses what cannot be analysed and notes what is odd."""
    total, a, b = counts.assemble()
    samples = counts.sheet.samples
    f1, rna = counts.sheet.f1, (samples["assay"] == "rna").to_numpy()
    allelic = a + b
    has_total, has_alleles = (np.sum(x, axis=0, where=x > 0) > 0 for x in (total, allelic))
    empty = ~has_total & ~has_alleles
    unused = empty & ~f1 & np.isin(np.arange(len(samples)), list(counts.in_files))
    if unused.any() and has_alleles[f1].any() and not has_total.any():
        counts.notes.append(
            f"With no totals and no reads counted by strain, these inbreds add nothing: {_names(counts, unused)}."
        )
        a[:, unused] = b[:, unused] = np.nan
        empty &= ~unused
    _refuse_empty_samples(counts, empty)
    _refuse_per_million(counts, np.sum(total, axis=0, where=total > 0))
    if f1.any() and not has_alleles[f1].any() and not np.isnan(allelic[:, f1]).all():
        counts.notes.append(
            "Every allele count of the F1s is zero, so nothing can be said about allelic imbalance; only the "
            "totals were analysed. Check the counting step: its SNPs and chromosome names."
        )
        a[:, ~has_alleles] = b[:, ~has_alleles] = np.nan
    elif has_alleles[f1].any() and not has_alleles[f1].all():
        counts.notes.append(f"These F1s have no allele-specific reads: {_names(counts, f1 & ~has_alleles)}.")
    if has_total[rna].any() and not has_total[rna].all():
        counts.notes.append(f"These samples have no total counts: {_names(counts, rna & ~has_total)}.")
    total[:, ~has_total] = np.nan
    _refuse_shared_reads(counts, total, a, b, f1)
    _note_overlap(counts, total, allelic)
    if counts.not_in_sheet:
        counts.notes.append(
            f"In the counts but not in the sheet, so not used: {listed(dict.fromkeys(counts.not_in_sheet))}."
        )
    return total, a, b


def _names(counts: CountMatrices, samples: Flags) -> str:
    return listed(counts.sheet.names[i] for i in np.flatnonzero(samples))


def _refuse_empty_samples(counts: CountMatrices, empty: Flags) -> None:
    if empty.any():
        first, others = int(empty.argmax()), list(dict.fromkeys(counts.not_in_sheet))
        found = f" The counts also have {listed(others)}." if others else ""
        raise InputError(
            f"{counts.sheet.table.place(first)}: there are no counts, or only zeros, for sample "
            f"{_names(counts, empty)}.{found}{suggestion(counts.sheet.names[first], others)} "
            "Correct the name, or remove the row."
        )


def _refuse_per_million(counts: CountMatrices, sums: Floats) -> None:
    """Rounded TPMs are whole numbers, but real libraries do not all hold a million reads."""
    unsized = counts.sheet.samples["library_size"].isna().all()
    if unsized and len(sums) > 2 and (abs(sums / 1e6 - 1) < 0.002).all():
        raise InputError(
            f"{counts.origins.get(('total', 0), 'The counts')}: every sample's totals add up to one "
            "million, as TPMs do. Supply raw read counts; if these are raw, give `library_size` in the sheet."
        )


def _refuse_shared_reads(counts: CountMatrices, total: Floats, a: Floats, b: Floats, f1: Flags) -> None:
    """Rounded EM counts leave no read unassigned, and split a gene without SNPs exactly in half."""
    deep = (a + b >= _DEEP) & f1
    if not deep.any() or (deep & (total > a + b + 1)).sum() > 0.01 * deep.sum():
        return
    if (deep & (total > 0)).any():
        counts.notes.append(
            "The allele counts add up to the totals. They were taken as reads that were seen to carry an "
            "allele; estimates that also share out the other reads overstate their precision."
        )
    judged = deep.sum(axis=1) >= 3
    deep, a, b = deep[judged], a[judged], b[judged]
    tied = np.all(abs(a - b) <= 1, axis=1, where=deep).sum()
    by_chance = np.prod(1.6 / np.sqrt(np.fmax(a + b, _DEEP)), axis=1, where=deep).sum()
    if 3 * by_chance + 10 < tied < len(a) / 2:
        raise InputError(
            f"{counts.origins.get(('a', 0), 'The counts')}: in {tied:,} well-covered genes the alleles "
            "have equal counts in every sample, far more than chance allows, as when reads that fit both "
            "alleles are divided between them. Supply only reads that tell the alleles apart."
        )


def _note_overlap(counts: CountMatrices, total: Floats, allelic: Floats) -> None:
    """How well totals and allele counts fit each other."""
    with_total, with_alleles = (~np.isnan(x).all(axis=1) for x in (total, allelic))
    if not (with_total.any() and with_alleles.any()):
        return
    if (lacking := with_alleles & ~with_total).any():
        genes, both = counts.genes, (with_alleles & with_total).sum()
        if not both:
            raise InputError(
                f"The totals ({genes[with_total.argmax()]}, ...) and the allele counts "
                f"({genes[with_alleles.argmax()]}, ...) have no gene in common. Use the same ids in both."
            )
        counts.notes.append(
            f"{percentage(both, with_alleles.sum())} of the genes with allele counts were matched to totals; "
            f"not matched: {listed((genes[i] for i in np.flatnonzero(lacking)), 3)}."
        )
    if (over := allelic > total).any():
        cells = percentage(over.sum(), np.isfinite(allelic + total).sum())
        counts.notes.append(
            f"The two allele counts exceed the total in {cells} of gene-sample cells "
            f"({over.any(axis=1).sum():,} genes), as when a read is counted at each of its SNPs or totals "
            "cover only exons. They were analysed as given."
        )
