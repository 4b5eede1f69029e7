"""Aligned read pairs with a known truth. `python -m trecase.simulation.reads FOLDER` writes the example as BAM."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from trecase.experiment import Experiment
from trecase.simulation.example import SEED, example_genome, example_study

_LETTERS = np.frombuffer(b"ACGT", np.uint8)
_READ = 100
_MARGIN = 500
#: The qualities of a NovaSeq, and how often each occurs.
_QUALITIES = np.repeat(np.array([37, 25, 11], np.uint8), [92, 6, 2])
_ERROR_RATES = 10 ** (-np.arange(41) / 10)
_FLAGS = {False: (99, 147), True: (163, 83)}  # of the left and right mate, by whether the first read is reversed


@dataclass(frozen=True, eq=False)
class Gene:
    """`places` has the 0-based position of each exonic base, and `alleles` its number in ACGT in strains A and B."""

    name: str
    chrom: str
    minus: bool
    places: np.ndarray
    alleles: np.ndarray

    @property
    def exons(self) -> list[np.ndarray]:
        return np.split(self.places, np.flatnonzero(np.diff(self.places) > 1) + 1)


@dataclass(frozen=True, eq=False)
class Assembly:
    """Strain A's chromosomes, and the genes on them."""

    sequences: dict[str, np.ndarray]
    genes: list[Gene]


def random_assembly(genes: pd.DataFrame, rng: np.random.Generator, *, snp_every: int = 150) -> Assembly:
    """Spliced genes, one after another on each `chrom`, under the names in `gene`."""
    sequences, made = {}, {}
    for chrom, names in genes.groupby("chrom", sort=False)["gene"]:
        pieces, length = [], 0
        for name in names:
            sizes, minus = rng.integers(120, 500, rng.integers(4, 9)), bool(rng.integers(2))
            starts = _MARGIN + np.cumsum(sizes + rng.integers(80, 600, len(sizes))) - sizes
            bases = rng.integers(4, size=starts[-1] + sizes[-1] + _MARGIN, dtype=np.uint8)
            for left, right in zip((starts + sizes)[:-1], starts[1:], strict=True):
                bases[[left, left + 1, right - 2, right - 1]] = (1, 3, 0, 1) if minus else (2, 3, 0, 2)  # GT-AG
            places = np.concatenate([start + np.arange(size) for start, size in zip(starts, sizes, strict=True)])
            change = (rng.random(len(places)) < 1 / snp_every) * rng.integers(1, 4, len(places), dtype=np.uint8)
            made[name] = Gene(name, chrom, minus, length + places, (bases[places] + [0 * change, change]) % 4)
            pieces.append(bases)
            length += len(bases)
        sequences[chrom] = np.concatenate(pieces)
    return Assembly(sequences, [made[name] for name in genes["gene"]])


def write_assembly(assembly: Assembly, strains: tuple[str, str], folder: Path) -> None:
    """Write genome.fa, genes.gtf and strains.vcf."""
    fasta = [f">{name}\n{_LETTERS[bases].tobytes().decode()}" for name, bases in assembly.sequences.items()]
    gtf, vcf = [], ["##fileformat=VCFv4.2"]
    vcf += [f"##contig=<ID={name},length={len(bases)}>" for name, bases in assembly.sequences.items()]
    vcf.append("\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *strains]))
    for gene in assembly.genes:
        rest = f'.\t{"+-"[gene.minus]}\t.\tgene_id "{gene.name}"; transcript_id "{gene.name}.1";'
        gtf += [f"{gene.chrom}\tsimulated\texon\t{exon[0] + 1}\t{exon[-1] + 1}\t{rest}" for exon in gene.exons]
        for i in np.flatnonzero(gene.alleles[0] != gene.alleles[1]):
            a, b = ("ACGT"[base] for base in gene.alleles[:, i])
            vcf.append(f"{gene.chrom}\t{gene.places[i] + 1}\t.\t{a}\t{b}\t.\tPASS\t.\tGT\t0/0\t1/1")
    for name, lines in {"genome.fa": fasta, "genes.gtf": gtf, "strains.vcf": vcf}.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def write_reads(
    assembly: Assembly, pairs: np.ndarray, path: Path, rng: np.random.Generator, *, strandedness: str = "reverse"
) -> np.ndarray:
    """Write a sorted BAM file of 2 x 100 bases, with each gene's `pairs` of strains A and B (genes by 2).

    Returns how many of them have a SNP under a base of quality 20 or more, in the same shape.
    """
    import pysam  # which Windows lacks

    informative, text = np.zeros_like(pairs), path.with_suffix(".unsorted.sam")
    with text.open("w") as stream:
        stream.writelines(f"@SQ\tSN:{name}\tLN:{len(bases)}\n" for name, bases in assembly.sequences.items())
        for i, gene in enumerate(assembly.genes):
            strain = np.repeat([0, 1], pairs[i])
            size = np.clip(rng.normal(250, 60, len(strain)).astype(int), _READ, len(gene.places))
            left = rng.integers(len(gene.places) - size + 1)
            covered = np.column_stack([left, left + size - _READ])[..., None] + np.arange(_READ)
            quality = _QUALITIES[rng.integers(len(_QUALITIES), size=covered.shape, dtype=np.uint8)]
            bases = gene.alleles[strain[:, None, None], covered]
            wrong = rng.random(covered.shape) < _ERROR_RATES[quality]
            bases[wrong] = (bases[wrong] + rng.integers(1, 4, wrong.sum())) % 4
            at_snp = (gene.alleles[0] != gene.alleles[1])[covered] & (quality >= 20)
            informative[i] = np.bincount(strain[at_snp.any(axis=(1, 2))], minlength=2)
            antisense = rng.random(len(strain)) < {"forward": 0, "unstranded": 0.5, "reverse": 1}[strandedness]
            stream.writelines(_lines(gene, covered[:, :, 0], antisense != gene.minus, _LETTERS[bases], quality + 33))
    pysam.sort("--no-PG", "-o", str(path), str(text))
    text.unlink()
    return informative


def _lines(gene: Gene, starts: np.ndarray, reverse: np.ndarray, *letters: np.ndarray) -> Iterator[str]:
    places, gaps = gene.places.tolist(), np.diff(gene.places) - 1
    introns = [(int(i) + 1, int(gaps[i])) for i in np.flatnonzero(gaps)]
    bases, qualities = (x.view(f"S{_READ}")[..., 0].astype(str).tolist() for x in letters)

    def cigar(start: int) -> str:
        text, done = "", start
        for offset, size in introns:
            if start < offset < start + _READ:
                text, done = f"{text}{offset - done}M{size}N", offset
        return f"{text}{start + _READ - done}M"

    for i, mates in enumerate(starts.tolist()):
        span = places[mates[1] + _READ - 1] - places[mates[0]] + 1
        for mate, flag in enumerate(_FLAGS[bool(reverse[i])]):
            yield (
                f"{gene.name}:{i}\t{flag}\t{gene.chrom}\t{places[mates[mate]] + 1}\t255\t{cigar(mates[mate])}\t=\t"
                f"{places[mates[1 - mate]] + 1}\t{-span if mate else span}\t{bases[i][mate]}\t{qualities[i][mate]}\t"
                "NH:i:1\tHI:i:1\tAS:i:198\tnM:i:0\n"
            )


def write_alignments(study: Experiment, folder: Path, *, depth: float = 1.0, seed: int = 0) -> pd.DataFrame:
    """Write a study as BAM files, with all that `trecase run FOLDER/study.yaml` needs.

    Each gene gets the share `depth` of its total, divided between the strains as its allele counts are.
    Returns the true counts in the long layout.
    """
    rng, (a, b), truths = np.random.default_rng(seed), study.strains, []
    assembly = random_assembly(study.genes, rng)
    (folder / "bam").mkdir(parents=True, exist_ok=True)
    write_assembly(assembly, study.strains, folder)
    for i, sample in enumerate(study.samples["sample"]):
        total = np.fmax(study.total[:, i], study.allelic[:, i]).astype(int)
        share = np.full(len(total), (int(study.mother_b[i]) + int(study.father_b[i])) / 2)
        np.divide(study.b[:, i], study.allelic[:, i], out=share, where=study.allelic[:, i] > 0)
        of_b = np.rint(total * share).astype(int)
        pairs = rng.binomial(np.column_stack([total - of_b, of_b]), depth)
        strandedness = "reverse" if study.rna[i] else "unstranded"
        informative = write_reads(assembly, pairs, folder / "bam" / f"{sample}.bam", rng, strandedness=strandedness)
        columns = {"sample": sample, "total": pairs.sum(axis=1), a: informative[:, 0], b: informative[:, 1]}
        truths.append(study.genes[["gene"]].assign(**columns))
    study.samples[["sample", "mother", "father", "sex", "assay"]].to_csv(folder / "samples.tsv", sep="\t", index=False)
    (folder / "study.yaml").write_text(
        f'counts: "bam/{{sample}}.bam"\nsamples: samples.tsv\nvcf: strains.vcf\ngenes: genes.gtf\nstrains: [{a}, {b}]\n'
    )
    return pd.concat(truths, ignore_index=True)


if __name__ == "__main__":
    generator, output = np.random.default_rng(SEED), Path(sys.argv[1])
    example = example_study(example_genome(generator), generator)[0]
    write_alignments(example, output, depth=0.05).to_csv(output / "true_counts.tsv", sep="\t", index=False)
