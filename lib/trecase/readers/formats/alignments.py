"""BAM, CRAM and SAM files: check them against the genes and SNPs, have them counted, and gather the study's counts."""

from collections import Counter, defaultdict
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from trecase.counting import MINUS, PLUS, SNP_SPAN, Targets, build_targets, false_snps
from trecase.counting.alignments import chromosome_lengths
from trecase.counting.cache import Cache, Tallies, digest
from trecase.counting.kernels import AMBIGUOUS, FILTERS, NO_GENE, STRANDEDNESS
from trecase.counting.tally import Job, Tally
from trecase.errors import InputError
from trecase.readers.files import reading
from trecase.readers.genome import Coordinates, exonic
from trecase.readers.names import SampleNames, chromosome_key
from trecase.readers.study import StudyInput
from trecase.readers.table import Rows
from trecase.readers.vcf import contig_lengths, read_strain_snps
from trecase.records import Counting, CountingRecord, CountingRules
from trecase.settings import CountingSettings
from trecase.text import counted, listed, percentage
from trecase.workers import Workers

_FEW_IN_GENES = 0.25


class AlignmentFile(NamedTuple):
    """`role` is its key under `counts`, if it has one."""

    path: Path
    sample: int
    role: str


def owned(path: Path, samples: SampleNames, role: str) -> AlignmentFile:
    sample = samples.rows[0] if len(samples.rows) == 1 else samples.in_path(str(path))[0]
    with reading(path):
        path.open("rb").close()
    if sample is None:
        raise InputError(
            f"{path} holds one sample, and its name is none of the sheet's. "
            "Give the files as a pattern, such as `counts: 'bam/{sample}.bam'`."
        )
    if role not in ("", "total", "alleles"):
        raise InputError(f"{path} is given as the reads of `{role}`. Give each sample's alignments unsplit.")
    return AlignmentFile(path, sample, role)


def read(study: StudyInput, files: list[AlignmentFile]) -> Counting:
    settings, vcf = study.settings, study.settings.vcf
    if vcf is None or study.exons is None:
        raise InputError(
            f"{files[0].path} holds alignments. To count them, set `vcf` to the two strains' genotypes and `genes` "
            "to a GTF or BED."
        )
    files = _each_once(study, files)
    features, genome = _features(study.exons, settings.count_over), Coordinates()
    gene, genes = pd.factorize(features["gene"])
    start, end = (genome.sites(features["chrom"], features[side]) for side in ("start", "end"))
    label = 4 * gene + features["strand"].map({"+": PLUS, "-": MINUS}).fillna(PLUS | MINUS).to_numpy(int)
    chromosomes = features["chrom"].unique()
    headers = {file.path: chromosome_lengths(file.path, settings.fasta) for file in files}
    _check_assembly(study, features, headers, vcf)
    origins = [genome.sites(pd.Series(list(header)), np.ones(len(header))) for header in headers.values()]
    strains = [study.sheet.pairs[file.sample] for file in files]
    cache, targets = Cache(settings.count_cache), {}
    for pair in dict.fromkeys(strains):
        key = digest(vcf, pair, settings.vcf_samples, list(chromosomes), start, end)
        if (snps := cache.read(key)) is None:
            snps = list(read_strain_snps(vcf, pair, settings.vcf_samples, genome, exonic(features)))
            cache.write(key, snps)
        targets[pair] = build_targets(start, end, label, *snps)
    rules = CountingRules(*(getattr(settings, field.name) for field in fields(CountingRules)))
    fasta = settings.fasta if any(file.path.suffix.lower() == ".cram" for file in files) else None
    jobs = [Job(x.path, fasta, at, targets[pair], rules) for x, at, pair in zip(files, origins, strains, strict=True)]
    tallies = Tallies(jobs, cache, Workers(settings))
    study.used |= {"strandedness", *CountingSettings.model_fields}
    study.files += [*headers, vcf, *filter(None, [fasta])]

    reports: dict[Path, dict[str, object]] = {}
    tables = []
    for pair in targets:
        own = [file for file in files if study.sheet.pairs[file.sample] == pair]
        table = _snp_counts(study, own, tallies)
        reports |= _fill(study, genes, own, tallies, table["snp"][table["problem"] > 0].unique())
        tables.append(_named(study, table, genes, targets[pair], genome, chromosomes))
    return _summary(study, rules, pd.DataFrame([reports[file.path] for file in files]), pd.concat(tables))


def _each_once(study: StudyInput, files: list[AlignmentFile]) -> list[AlignmentFile]:
    distinct: dict[Path, AlignmentFile] = {}
    for file in files:
        first = distinct.setdefault(file.path.resolve(), file)
        if first.sample != file.sample:
            names = listed(study.sheet.names[x.sample] for x in (first, file))
            raise InputError(f"{file.path} would be counted for the samples {names}. Make `counts` tell them apart.")
        if first.role != file.role:
            distinct[file.path.resolve()] = first._replace(role="")
    return list(distinct.values())


def _features(exons: pd.DataFrame, over: str) -> pd.DataFrame:
    """A gene's body is that of its transcripts, so a name that recurs far away does not claim all between."""
    if over == "exons":
        return exons
    transcripts = exons.groupby(["gene", "transcript", "chrom", "strand"], sort=False)
    return transcripts.agg({"start": "min", "end": "max"}).reset_index()


def _check_assembly(study: StudyInput, features: pd.DataFrame, headers: dict[Path, dict[str, int]], vcf: Path) -> None:
    """Mitochondria are passed over: their genes may span the origin, and one assembly has several versions of them."""
    ends = features.groupby("chrom", sort=False)["end"].max()
    known = {chromosome_key(name): (length, vcf) for name, length in contig_lengths(vcf).items()}
    remedy = "Use one assembly for the alignments, `vcf` and `genes`."
    for path, header in headers.items():
        lengths = {chromosome_key(name): length for name, length in header.items()}
        absent = [name for name in ends.index if chromosome_key(name) not in lengths]
        if len(absent) == len(ends):
            raise InputError(
                f"{path}: none of its chromosomes ({listed(header, 4)}) is in {study.settings.genes} "
                f"({listed(ends.index, 4)}). Align to the genome, and use the same chromosome names in both."
            )
        if absent:
            size = counted(features["gene"][features["chrom"].isin(absent)].nunique(), "gene")
            study.note(f"The alignments lack the chromosomes {listed(absent, 4)}, with {size} of `genes`.")
        for name, end in ends.items():
            if (key := chromosome_key(name)) == "mt" or key not in lengths:
                continue
            length, origin = known.setdefault(key, (lengths[key], path))
            start = f"{path} is of another assembly: its chromosome {name} has {lengths[key]:,} bases"
            if length != lengths[key]:
                raise InputError(f"{start}, and that of {origin} has {length:,}. {remedy}")
            if end > length:
                raise InputError(f"{start}, but {study.settings.genes} has a gene up to {end:,}. {remedy}")


def _strandedness(study: StudyInput, file: AlignmentFile, tally: Tally) -> str:
    asked, found = study.settings.strandedness, tally.strandedness
    if not tally.totals[:, :AMBIGUOUS].any():
        fates = zip((*FILTERS, "outside the genes"), tally.fates, strict=True)
        causes = listed(f"{size:,} {fate.replace('_', ' ')}" for fate, size in fates if size) or "it has no reads"
        raise InputError(f"{file.path}: no pair counts for a gene ({causes}). Check the file, `genes` and the filters.")
    if study.sheet.samples["assay"].iloc[file.sample] == "dna":
        return "unstranded"
    if {asked, found} == {"forward", "reverse"}:
        raise InputError(f"{file.path}: `strandedness` is {asked}, but the reads are {found}. Remove the setting.")
    return found if asked == "auto" else asked


def _snp_counts(study: StudyInput, files: list[AlignmentFile], tallies: Tallies) -> pd.DataFrame:
    """`snp`, `sample`, `a`, `b`, and the `problem` as its place in `PROBLEMS`, for samples of one pair of strains."""
    counts: dict[int, pd.DataFrame] = {}
    for file in files:
        tally = tallies[file.path]
        reads = tally.per_snp(_strandedness(study, file, tally))
        counts[file.sample] = pd.concat([counts.get(file.sample), reads]).groupby(level=0).sum()
    table = pd.concat(counts, names=["sample", "snp"]).reset_index()
    if study.settings.keep_false_snps:
        return table.assign(problem=0)
    return table.assign(problem=table["snp"].map(false_snps.judge(counts, study.sheet.samples)))


def _fill(
    study: StudyInput, genes: pd.Index, files: list[AlignmentFile], tallies: Tallies, false: Rows
) -> dict[Path, dict[str, object]]:
    """Add the samples' counts to the matrices, and return each file's row of `Counting.files`."""
    rows = study.matrices.rows(genes.tolist(), str(study.settings.genes))
    sums: dict[tuple[str, int], np.ndarray] = defaultdict(lambda: np.zeros(rows.max() + 1))
    reports, origins = {}, {}
    for file in files:
        tally = tallies[file.path]
        strandedness = _strandedness(study, file, tally)
        total, a, b, conflicting = tally.per_gene(strandedness, false)
        counts = {"total": {"total": total}, "alleles": {"a": a, "b": b}}
        for slot, column in counts.get(file.role, counts["total"] | counts["alleles"]).items():
            sums[slot, file.sample] += np.bincount(rows[: len(column)], column, rows.max() + 1)
            origins[slot, file.sample] = str(file.path)
        totals = tally.totals[STRANDEDNESS.index(strandedness)]
        reports[file.path] = {
            "sample": study.sheet.names[file.sample],
            "file": file.path.name,
            "strandedness": strandedness,
            "forward_share": tally.by_strand[0] / tally.by_strand.sum() if tally.by_strand.any() else np.nan,
            "pairs": tally.fates.sum(),
            **dict(zip(FILTERS, tally.fates, strict=False)),
            "no_gene": totals[NO_GENE],
            "several_genes": totals[AMBIGUOUS],
            "no_snp": (total - a - b - conflicting).sum(),
            "conflicting": conflicting.sum(),
            "allelic": (a + b).sum(),
        }
    distinct = np.unique(rows)
    for (slot, sample), column in sums.items():
        study.matrices.add(slot, sample, distinct, column[distinct], origins[slot, sample])
    return reports


def _named(
    study: StudyInput, table: pd.DataFrame, genes: pd.Index, targets: Targets, genome: Coordinates, chromosomes: Rows
) -> pd.DataFrame:
    """`Counting.snps`, with the chromosomes as `genes` names them."""
    gene, snp = np.divmod(table["snp"].to_numpy(), SNP_SPAN)
    origins, first = np.unique(genome.sites(pd.Series(chromosomes), np.zeros(len(chromosomes))), return_index=True)
    chrom = np.searchsorted(origins, targets.snps[snp], side="right") - 1
    columns = {
        "chrom": pd.Categorical.from_codes(chrom, pd.Index(chromosomes[first])),
        "position": targets.snps[snp] - origins[chrom],
        "sample": pd.Categorical.from_codes(table["sample"], study.sheet.names),
        "gene": pd.Categorical.from_codes(gene, genes),
    }
    problem = pd.Categorical.from_codes(table["problem"], false_snps.PROBLEMS)
    return pd.DataFrame(columns).assign(a=table["a"], b=table["b"], problem=problem)


def _summary(study: StudyInput, rules: CountingRules, files: pd.DataFrame, snps: pd.DataFrame) -> Counting:
    sheet, over = study.sheet.samples, study.settings.count_over
    rna = files[files["sample"].isin(sheet["sample"][sheet["assay"] == "rna"])]
    problems = Counter(snps.drop_duplicates(["chrom", "position", "problem"])["problem"])
    used, libraries = problems.pop("", 0), dict(Counter(rna["strandedness"]))
    in_genes = files[["no_snp", "conflicting", "allelic"]].sum(axis="columns")
    dropped = "; ".join(f"{size:,} {problem}" for problem, size in problems.most_common())
    study.note(
        f"Of {counted(files['pairs'].sum(), 'read pair')} in {counted(len(files), 'file')}, "
        f"{percentage(in_genes.sum(), files['pairs'].sum())} counted for a gene, and "
        f"{percentage(files['allelic'].sum(), in_genes.sum())} of those for an allele, at {counted(used, 'SNP')}."
        + f" SNPs left out: {dropped}."
        * bool(dropped)
    )
    if len(libraries) > 1:
        kinds = "; ".join(f"{kind}: {listed(x.unique())}" for kind, x in rna.groupby("strandedness")["sample"])
        study.note(
            f"The libraries differ in strandedness ({kinds}), and each was counted in its own way. If they were made "
            "by different protocols, name the protocol in `covariates`."
        )
    if len(few := rna[in_genes[rna.index] < _FEW_IN_GENES * (in_genes + files["no_gene"])[rna.index]]):
        study.note(
            f"Under {_FEW_IN_GENES:.0%} of the usable pairs lie in genes, in {listed(few['file'])}. Check that `genes` "
            "is complete and of the same assembly"
            + "; for nuclear RNA, set `count_over: gene_bodies`" * (over == "exons")
            + "."
        )
    record = CountingRecord(rules, over, libraries, bool(files["failed_wasp"].any()), used, dict(problems))
    return Counting(record, files, snps.reset_index(drop=True))
