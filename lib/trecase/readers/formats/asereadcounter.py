"""GATK ASEReadCounter: reads per SNP, oriented by the strains' genotypes and summed so that no pair counts twice."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from trecase.counting.false_snps import discordant
from trecase.errors import InputError
from trecase.experiment import Floats
from trecase.readers.count_file import CountFile, by_sample, stacked_samples
from trecase.readers.genome import Coordinates
from trecase.readers.names import SAMPLE
from trecase.readers.study import StudyInput
from trecase.readers.table import Rows, Table
from trecase.readers.vcf import read_genotypes
from trecase.text import listed

_BASES = pd.Index(list("ACGT"))


class _SnpCounts(NamedTuple):
    """One sample's rows. `bases` and `reads` have the reference allele first; -1 is no single base."""

    sample: int
    origin: str
    sites: Rows
    bases: Rows
    reads: Floats


def recognises(table: Table) -> bool:
    return table.has("position", "refCount", "altCount")


def read(files: Iterable[CountFile]) -> None:
    genome = Coordinates()
    pairs: dict[tuple[str, str], list[_SnpCounts]] = {}
    for file in files:
        study = file.study
        if study.settings.vcf is None or study.exons is None:
            raise InputError(
                f"{file.table.name} counts reads per SNP, as reference and alternative. Set `vcf` to the "
                "two strains' genotypes and `genes` to a GTF or BED."
            )
        if file.role not in ("", "alleles"):
            raise InputError(
                f"{file.table.name} counts both alleles per SNP. Give it under `alleles`, not `{file.role}`."
            )
        study.used.add("snp_spacing")
        for counted in _snp_counts(file, genome):
            pairs.setdefault(study.sheet.pairs[counted.sample], []).append(counted)
    for strains, samples in pairs.items():
        _gather(study, genome, strains, samples)


def _snp_counts(file: CountFile, genome: Coordinates) -> Iterator[_SnpCounts]:
    samples = stacked_samples(file, file.table.find(*SAMPLE, "ID"))
    table = file.table
    contig, position, ref, alt = map(table.need, ("contig", "position", "refAllele", "altAllele"))
    table.refuse(table.columns[contig].among([""]), contig, "every row needs a chromosome")
    places = table.numbers(position, 1, whole=True)
    table.refuse(np.isnan(places), position, "every row needs a position")
    sites = genome.sites(pd.Series(table.text(contig)), places)
    if 2 * (masked := table.columns[ref].among(["N"])).sum() > len(table):
        table.refuse(masked, ref, "an N-masked genome hides the reference reads. Count with the unmasked FASTA")
    bases = [
        _BASES.get_indexer([x.upper() for x in table.columns[c].texts])[table.columns[c].codes] for c in (ref, alt)
    ]
    reads = [file.counts(table.need(name), position, samples) for name in ("refCount", "altCount")]
    alleles, counts = np.column_stack(bases).astype(np.int8), np.column_stack(reads)
    counts[np.isnan(counts).any(axis=1)] = 0
    for sample, rows in by_sample(samples):
        yield _SnpCounts(sample, table.name, sites[rows], alleles[rows], counts[rows])


def _gather(study: StudyInput, genome: Coordinates, strains: tuple[str, str], samples: list[_SnpCounts]) -> None:
    exons = study.exons
    assert exons is not None
    sites = reduce(np.union1d, (counted.sites for counted in samples), np.empty(0, np.int64))
    bases, problem = _orientation(study, genome, strains, sites)
    pooled, depth = np.zeros((len(sites), 2)), np.zeros(len(sites))
    for counted in samples:
        snp, reads = _oriented(counted, sites, bases, problem)
        depth[snp] += reads.sum(axis=1)
        if study.sheet.f1[counted.sample]:
            pooled[snp] += reads
    if (problem == "with other bases than the VCF's").sum() > (problem == "").sum():
        raise InputError(
            f"{samples[0].origin}: most SNPs have other bases in {study.settings.vcf}. Use the same genome "
            "build, and the same two strains, for both."
        )
    hits = _in_exons(sites, exons, genome)
    genes = hits.groupby("snp")["gene"].agg(["min", "max"]).reindex(range(len(sites)), fill_value=-1)
    gene = genes["min"].to_numpy(copy=True)
    problem[(problem == "") & (gene < 0)] = "outside the exons of `genes`"
    problem[(problem == "") & (gene != genes["max"].to_numpy())] = "in two genes"
    usable = np.flatnonzero(problem == "")
    problem[usable[discordant(gene[usable], *pooled[usable].T)]] = "discordant with their gene's other SNPs"
    chosen = np.zeros(len(sites), bool)
    chosen[_spaced(hits[problem[hits["snp"]] == ""], sites, depth, study.settings.snp_spacing)] = True
    problem[(problem == "") & ~chosen] = f"within {study.settings.snp_spacing} bases of a deeper SNP"
    _note_dropped(study, strains, problem, (gene >= 0).mean(), samples[0].origin)
    if (lost := np.setdiff1d(hits["gene"], gene[chosen])).size:
        names = listed(exons["gene"].unique()[lost])
        study.note(f"No counted SNP could be used in {lost.size:,} of the genes, which have no allele counts: {names}.")
    codes, gene[chosen] = np.unique(gene[chosen], return_inverse=True)
    rows = study.matrices.rows(exons["gene"].unique()[codes].tolist(), str(study.settings.genes))
    for counted in samples:
        snp, reads = _oriented(counted, sites, bases, problem)
        seen = np.bincount(gene[snp], minlength=len(rows)) > 0
        for slot, counts in zip("ab", reads.T, strict=True):
            sums = np.bincount(gene[snp], counts, len(rows)).astype(float)
            study.matrices.add(slot, counted.sample, rows[seen], sums[seen], counted.origin)


def _orientation(
    study: StudyInput, genome: Coordinates, strains: tuple[str, str], sites: Rows
) -> tuple[Rows, np.ndarray]:
    """At each site the bases of strains A and B, and why it cannot be used, if so."""
    vcf, index = study.settings.vcf, pd.Index(sites)
    assert vcf is not None
    study.files.append(vcf)
    calls = read_genotypes(
        vcf,
        strains,
        columns=study.settings.vcf_samples,
        where=lambda chrom, pos: index.get_indexer(genome.sites(chrom, pos)) >= 0,
    )
    at = index.get_indexer(genome.sites(calls["chrom"], calls["pos"]))
    bases, problem = np.full((len(sites), 2), -1), np.full(len(sites), "not in the VCF", dtype=object)
    bases[at] = np.column_stack([_BASES.get_indexer(calls[side]) for side in "ab"])
    problem[at] = np.select(
        [calls["problem"] != "", calls["a"] == calls["b"], (bases[at] < 0).any(axis=1)],
        [calls["problem"].to_numpy(object), "the same in both strains", "indels"],
        "",
    )
    return bases, problem


def _oriented(counted: _SnpCounts, sites: Rows, bases: Rows, problem: np.ndarray) -> tuple[Rows, Floats]:
    """The usable sites of a sample with the reads of A and B. Marks in `problem` those it finds unusable."""
    snp = np.searchsorted(sites, counted.sites)
    problem[snp[pd.Index(snp).duplicated()]] = "repeated position"
    same, swapped = ((counted.bases == bases[snp][:, order]).all(axis=1) for order in ([0, 1], [1, 0]))
    usable = problem[snp] == ""
    problem[snp[usable & ~same & ~swapped]] = "with other bases than the VCF's"
    usable &= same | swapped
    return snp[usable], np.where(same[:, None], counted.reads, counted.reads[:, ::-1])[usable]


def _note_dropped(study: StudyInput, strains: tuple[str, str], problem: np.ndarray, exonic: float, origin: str) -> None:
    reasons = Counter(problem)
    used = reasons.pop("", 0)
    dropped = listed((f"{size:,} {reason}" for reason, size in reasons.most_common()), len(reasons))
    if not used:
        raise InputError(
            f"{origin}: no SNP can be used ({dropped}). Check that the counts, `vcf` and `genes` share one "
            "genome build and one set of chromosome names."
        )
    study.note(
        f"Of {len(problem):,} counted SNPs, {1 - reasons['not in the VCF'] / len(problem):.1%} matched the "
        f"VCF and {exonic:.1%} matched an exon; {used:,} were used to tell {strains[0]} from {strains[1]}."
        + (f" Dropped: {dropped}." if dropped else "")
    )


def _in_exons(sites: Rows, exons: pd.DataFrame, genome: Coordinates) -> pd.DataFrame:
    """Each `snp` (a place in the sorted `sites`) with every `gene` and `transcript` that holds it.

    `offset` is its distance from the transcript's left end, introns not counted.
    """
    start, end = (genome.sites(exons["chrom"], exons[side]) for side in ("start", "end"))
    gene, transcript = pd.factorize(exons["gene"])[0], exons.groupby(["gene", "transcript"]).ngroup()
    order = np.lexsort([start, transcript])
    start, end, gene, transcript = start[order], end[order], gene[order], transcript.to_numpy()[order]
    before = np.cumsum(end - start + 1) - (end - start + 1)
    first = np.searchsorted(sites, start)
    size = np.maximum(np.searchsorted(sites, end, side="right") - first, 0)
    exon = np.repeat(np.arange(len(start)), size)
    snp = first[exon] + np.arange(len(exon)) - (np.cumsum(size) - size)[exon]
    offset = before[exon] - before[np.searchsorted(transcript, transcript)][exon] + sites[snp] - start[exon]
    return pd.DataFrame({"snp": snp, "gene": gene[exon], "transcript": transcript[exon], "offset": offset})


def _spaced(hits: pd.DataFrame, sites: Rows, depth: Floats, spacing: int) -> Rows:
    """Each gene's deepest SNP, then the deepest that shares no fragment with those chosen, and so on."""
    order = np.lexsort([hits["snp"], -depth[hits["snp"]], hits["gene"]])
    snp, gene, transcript, offset = hits[["snp", "gene", "transcript", "offset"]].to_numpy()[order].T
    chosen = [snp[:0]]
    while snp.size:
        _, first, group = np.unique(gene, return_index=True, return_inverse=True)
        best = snp[first][group]
        chosen.append(snp[first])
        anchor = np.full(transcript.max() + 1, np.inf)
        anchor[transcript[snp == best]] = offset[snp == best]
        near = np.minimum(np.abs(sites[snp] - sites[best]), np.abs(offset - anchor[transcript])) < spacing
        left = ~np.isin(snp, snp[near])
        snp, gene, transcript, offset = snp[left], gene[left], transcript[left], offset[left]
    return np.concatenate(chosen)
