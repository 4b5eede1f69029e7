"""phASER gene_ae: two haplotypes per gene, which are strains only where phased genome-wide."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.experiment import Flags, Floats, chromosome_kinds
from trecase.readers.count_file import CountFile, by_sample, stacked_samples
from trecase.readers.names import name_key
from trecase.readers.study import MEANING_OF, StudyInput
from trecase.readers.table import Table

#: A gene clearly favours an allele beyond 65:35, if that is also this many standard errors from balance.
_CLEAR_GAP, _CLEAR_Z = 0.3, 3.0
#: Two samples are compared on at least this many genes that clearly favour an allele in both.
_GENES = 10
#: They agree if at most this share of those genes favour opposite alleles.
_OPPOSITE = 0.15
_MOST_SAMPLES = 200


def recognises(table: Table) -> bool:
    return table.has("aCount", "bCount")


def read(files: Iterable[CountFile]) -> None:
    counted = unphased = 0
    samples_read: set[int] = set()
    for file in files:
        if not file.table.has("gw_phased"):
            raise InputError(
                f"{file.table.name} has no column `gw_phased`, so its haplotypes a and b cannot be told "
                "apart from gene to gene. Run a newer phaser_gene_ae."
            )
        gene = file.gene_column("name")
        samples = stacked_samples(file, file.table.find("bam"))
        table, rows = file.table, file.gene_rows(gene, samples)
        reads = [file.counts(table.need(name), gene, samples) for name in ("aCount", "bCount")]
        phased, covered = table.parse(table.need("gw_phased")) == 1, reads[0] + reads[1] > 0
        counted, unphased = counted + covered.sum(), unphased + (covered & ~phased).sum()
        for sample, own in by_sample(samples):
            samples_read.add(sample)
            for slot, counts in zip(file.allele_slots("ab", sample, "phASER"), reads, strict=True):
                file.add(slot, sample, rows[own], np.where(phased[own], counts[own], np.nan))
        if table.has("contig", "start", "stop"):
            start, end = (table.numbers(table.need(side), whole=True) for side in ("start", "stop"))
            places = {"chrom": table.text(table.need("contig")), "start": start + 1, "end": end}
            file.study.matrices.place(pd.DataFrame(places, rows))
    if unphased and unphased == counted:
        raise InputError(f"{table.name}: no row is phased genome-wide. Give phASER a VCF phased by strain.")
    _check_phase(file.study, samples_read, table.name)
    if unphased:
        file.study.note(
            f"{unphased:,} of phASER's {counted:,} rows with reads are not phased genome-wide, and were "
            "taken as missing."
        )


def _check_phase(study: StudyInput, samples: set[int], origin: str) -> None:
    """Replicates favour the same allele of a gene. Statistical phasing swaps the two at random, by chromosome.

    Where imprinting sets the two crosses against each other, a mislabelled sample looks the same, and the sample
    checks report it. That makes only two camps, so three samples that all differ leave no doubt.
    """
    rows = study.sheet.samples.iloc[sorted(samples)]
    f1 = rows[rows["mother"] != rows["father"]].iloc[:_MOST_SAMPLES]
    if len(f1) < 2:
        return
    places = study.matrices.places.reindex(index=range(len(study.matrices.genes)), columns=["chrom"])
    chrom = places["chrom"].astype(object).fillna("").astype(str)
    signs = np.column_stack([_favoured(*(study.matrices.column(slot, i) for slot in "ab")) for i in f1.index])
    signs[chromosome_kinds(chrom) != "autosome"] = 0  # each female has her own skew of the X
    shared = np.abs(signs).T @ np.abs(signs)
    compared = (shared >= _GENES) & _alike(f1, "strain_a", "strain_b") & ~np.eye(len(f1), dtype=bool)
    replicates, least = compared & _alike(f1, "mother", "father"), (1 - 2 * _OPPOSITE) * shared
    differ = compared & (signs.T @ signs < least)
    if (differ & replicates).sum() <= _OPPOSITE * replicates.sum():
        return
    first, second = f1["sample"].iloc[np.argwhere(differ & replicates)[0]]
    problem = (
        f"the samples' phases disagree. In {(differ & replicates).sum() // 2} of {replicates.sum() // 2} pairs of "
        f"replicates, such as {first} and {second}, genes that clearly favour haplotype a in one favour b in the other"
    )
    remedy = (
        "`gw_phased` only says that phASER followed its VCF. Give it one in which each sample's left allele is the "
        "same strain or parent, made from the parents' genotypes and not by statistical phasing."
    )
    by_chromosome = sum(np.abs(signs[own].T @ signs[own]) for own in chrom.groupby(chrom).indices.values())
    swapped = differ & (by_chromosome >= least)
    by_parent = name_key(study.declared("a", f1.index[0]) or "") in MEANING_OF  # unrelated people differ anyway
    if 2 * (differ & ~replicates).sum() > (compared & ~replicates).sum():
        swapped &= swapped @ swapped
    if (swapped & replicates).any() and not by_parent:
        raise InputError(f"{origin}: {problem}, a whole chromosome at a time. Check the sheet's parents. {remedy}")
    study.note(f"Unless samples are mislabelled or unrelated, {problem}. That hides allelic imbalance. {remedy}")


def _alike(samples: pd.DataFrame, *columns: str) -> Flags:
    """For each pair of samples, whether they have the same cells in these columns."""
    groups = samples.groupby(list(columns)).ngroup().to_numpy()
    return groups[:, None] == groups


def _favoured(a: Floats, b: Floats) -> np.ndarray:
    """1 where a gene clearly favours strain B, -1 for strain A, and otherwise 0."""
    clear = np.abs(b - a) > np.fmax(_CLEAR_GAP * (a + b), _CLEAR_Z * np.sqrt(a + b))
    return np.where(clear, np.sign(b - a), 0).astype(np.float32)
