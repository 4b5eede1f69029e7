"""From the user's files to the `bias` table."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from trecase.errors import InputError
from trecase.mapping.parents import Parents, cut_genes, read_genes
from trecase.mapping.reads import ReadSimulation, require
from trecase.readers.genome import exonic, read_exons
from trecase.readers.vcf import REFERENCE, read_genotypes
from trecase.settings import Settings
from trecase.text import listed
from trecase.workers import Workers

Name = str | os.PathLike[str]
log = logging.getLogger(__name__)


def simulate_bias(
    parent_a: Name | None = None,
    parent_b: Name | None = None,
    *,
    reference: Name | None = None,
    vcf: Name | None = None,
    gtf: Name | None = None,
    strains: Sequence[str] = (),
    read_length: int = 100,
    output: Name | None = None,
    write_reads: Name | None = None,
    write_parents: Name | None = None,
    alignments_a: Name | None = None,
    alignments_b: Name | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> pd.DataFrame | None:
    """Measure mapping bias by assigning every possible read of both parents to an allele.

    Args:
        parent_a, parent_b: FASTA files with one record per gene under the same names; or, with `gtf`,
            two genomes on the same coordinates.
        reference, vcf, gtf, strains: the other way to give the parents. `strains` names the VCF columns
            of A and B, with `reference` for the genome's own strain.
        output: where to write the table.
        write_reads: write the reads to this FASTQ file instead of aligning them, and return None.
        write_parents: a folder for the genes' sequences, as A.fa and B.fa.
        alignments_a, alignments_b: SAM or BAM files of those reads from the user's own pipeline, to be
            used instead of BWA: aligned to each parent, or split by allele.

    Returns:
        A row per gene. `bias` is strain B's share of the reads that were assigned to an allele
        (`assigned_a`, `assigned_b`), NaN if none was. `ambiguity` is the share of its `simulated` reads
        that fit two places in their own parent equally well; `ambiguity_a` and `_b` give it by parent.
    """
    if not 20 <= read_length <= 1000:
        raise InputError(f"--read-length is {read_length}; give the length of your reads, from 20 to 1000.")
    if threads is not None and threads < 1:
        raise InputError(f"--threads is {threads}; give 1 or more.")
    if (alignments_a is None) != (alignments_b is None):
        raise InputError("Give both --alignments-a and --alignments-b: one file for each parent.")
    if write_reads and alignments_a:
        raise InputError("--write-reads and --alignments-a are two steps: write the reads, align, then read.")
    fastas = [Path(write_parents) / name for name in ("A.fa", "B.fa")] if write_parents else []
    _check_paths(
        [parent_a, parent_b, reference, vcf, gtf, alignments_a, alignments_b],
        [write_reads or output, *fastas],
    )
    require("pysam" if write_reads or alignments_a else "pybwa")

    if parent_a and parent_b and not (reference or vcf or strains):
        a, b = _from_fasta(Path(parent_a), Path(parent_b), gtf)
    elif reference and vcf and gtf and not (parent_a or parent_b):
        a, b = _from_variants(Path(reference), Path(vcf), Path(gtf), strains)
    else:
        raise InputError("Give either two FASTA files, one per parent, or --reference, --vcf, --gtf and --strains.")
    parents = _checked(Parents(a, b, read_length))
    simulation = ReadSimulation(parents, progress=progress)
    if write_parents:
        with _writing(write_parents):
            parents.write_fasta(Path(write_parents))
    if write_reads:
        with _writing(write_reads):
            simulation.write(Path(write_reads))
        return None
    if alignments_a and alignments_b:
        table = simulation.from_alignments(Path(alignments_a), Path(alignments_b))
    else:
        table = simulation.aligned(threads=Workers(Settings(threads=threads)).threads or 1)
    _check_table(table)
    if output:
        with _writing(output):
            table.to_csv(output, sep="\t", index=False, float_format="%.6g", na_rep="NA")
    return table


@contextmanager
def _writing(path: Name) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error


def _check_paths(inputs: list[Name | None], outputs: list[Name | None]) -> None:
    """Fail before the work is done, not after it."""
    given = [Path(path).resolve() for path in inputs if path]
    if missing := [path for path in given if not path.is_file()]:
        raise InputError(f"{missing[0]}: no such file.")
    if twice := [path for path in given if given.count(path) > 1]:
        raise InputError(f"{twice[0]} is given twice. Each parent needs its own file.")
    for path in (Path(path) for path in outputs if path):
        if path.resolve() in given or path.is_dir():
            raise InputError(f"{path} is an input or a folder, and will not be overwritten. Name another file.")
        with _writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)


def _from_fasta(parent_a: Path, parent_b: Path, gtf: Name | None) -> list[dict[str, str]]:
    if gtf is None:
        return [read_genes(parent_a), read_genes(parent_b)]
    exons, sizes = read_exons(Path(gtf)), dict[str, int]()
    return [cut_genes(genome, exons, sizes=sizes)[0] for genome in (parent_a, parent_b)]


def _from_variants(reference: Path, vcf: Path, gtf: Path, strains: Sequence[str]) -> list[dict[str, str]]:
    advice = f"Give --strains A,B: two columns of the VCF, or `{REFERENCE}` for the genome's own strain."
    if len(set(strains)) != 2 or len(strains) != 2:
        raise InputError(advice)
    exons = read_exons(gtf)
    sites = read_genotypes(vcf, strains, where=exonic(exons), remedy=advice)
    usable = sites[(sites["problem"] == "") & ((sites["a"] != sites["ref"]) | (sites["b"] != sites["ref"]))]
    if (usable["a"] == usable["b"]).all():
        raise InputError(
            f"{vcf} has no site in an exon of {gtf} where {strains[0]} and {strains[1]} are homozygous and "
            "differ. Check the strains, and that both files name the chromosomes alike."
        )
    for problem, count in sites["problem"][sites["problem"] != ""].value_counts().items():
        log.warning(f"{count:,} exonic sites keep the reference allele in both parents: {problem}.")
    return cut_genes(reference, exons, usable)


def _checked(parents: Parents) -> Parents:
    a, b = parents.sequences
    if not parents.genes:
        raise InputError(
            f"The parents share no gene name: A has {listed(a, 3)} and B has {listed(b, 3)}. "
            "Give each gene the same name in both files."
        )
    if not parents.long_enough.any():
        raise InputError(f"Every gene is shorter than a read of {parents.read_length} bp. Lower --read-length.")
    if alone := len(parents.rows) - len(parents.genes):
        log.warning(f"{alone:,} records are in one parent only. Reads may align to them, but they get no row.")
    return parents


def _check_table(table: pd.DataFrame) -> None:
    if table["bias"].isna().all():
        raise InputError(
            "No read was assigned to an allele. Check that the parents' sequences differ, and that any "
            "alignments of your own have NM tags."
        )
    if (table["ambiguity"] > 0.5).mean() > 0.25:
        log.warning(
            "In over a quarter of the records most reads are ambiguous. If the records are isoforms, give "
            "one per gene or use --gtf."
        )
