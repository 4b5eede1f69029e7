"""salmon and kallisto on a transcriptome that holds each transcript once per allele.

Their counts share out the reads that fit both alleles. They give the totals; the allele counts come only
from files that show how many reads told the alleles apart.
"""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.experiment import Flags, Floats
from trecase.readers.count_file import CountFile, split_alleles
from trecase.readers.files import open_text, reading
from trecase.readers.names import GENE, TRANSCRIPT, gene_keys
from trecase.readers.study import StudyInput
from trecase.readers.table import Rows, Table, Texts
from trecase.text import counted, listed, percentage

_BUS = "`kallisto bus -x bulk --paired` (for single reads without --paired; in kallisto 0.48 without -x bulk)"
#: The reads of `kallisto bus` over those of `kallisto quant`, beyond which they did not count the same things.
_BUS_RATIO = 1.25
_REMEDIES = {
    "salmon": "run it with --hardFilter --dumpEq, and keep the folder aux_info beside quant.sf",
    "kallisto": f"also run {_BUS} on each sample, into the folder that holds its abundance.tsv",
}
_BUS_HEADER = struct.Struct("<4s3II")
_BUS_RECORD = np.dtype([("tags", "V16"), ("class", "<i4"), ("reads", "<u4"), ("flags", "V8")])
_BUS_BLOCK = 1_000_000


@dataclass(frozen=True)
class _Index:
    """For each row of a table its gene (-1 if unknown) and its allele (0, 1, or -1 if it has none)."""

    names: Texts
    gene: Rows
    allele: Rows
    suffixes: list[str]
    rows: Rows
    paired: Flags

    def by_gene(self, counts: Floats) -> Floats:
        return np.bincount(self.gene + 1, counts, len(self.rows) + 1)[1:].astype(float)

    def by_allele(self, counts: Floats) -> Floats:
        return np.array([self.by_gene(np.where(self.allele == side, counts, 0)) for side in (0, 1)])


class _Classes(NamedTuple):
    """Equivalence classes. `members` are places in `transcripts`. Each class has a list of them, and a count."""

    transcripts: list[str]
    members: list[list[int]]
    reads: Floats
    files: list[Path]


def recognises(table: Table) -> bool:
    return table.has("Name", "NumReads") or table.has("target_id", "est_counts")


def read(files: Iterable[CountFile]) -> None:
    index, genes = None, None
    soft: dict[str, tuple[bool | None, float, float]] = {}
    for file in files:
        table, sample = file.table, file.need_owner()
        name, tool = table.need("Name", "target_id"), "salmon" if table.has("NumReads") else "kallisto"
        if index is None or not np.array_equal(index.names, table.text(name)):
            genes = _genes_of_transcripts(file) if genes is None else genes
            index = _index(file, name, genes)
        counts = file.counts(table.need("NumReads", "est_counts"), name, sample, estimated=True)
        file.add("total", sample, index.rows, index.by_gene(counts).round())
        if not (index.suffixes and file.wants("a")):
            continue
        mapped = float(np.nansum(counts))
        observed = _observed(file.study, file.path.parent, index, mapped) if file.path else None
        if observed is None:
            file.study.note_estimated(tool, _REMEDIES[tool])
            continue
        if tool == "salmon" and file.path and not (hard := _hard_filtered(file.path.parent)):
            soft[file.study.sheet.names[sample]] = hard, observed.sum(), mapped
        for slot, reads in zip(file.allele_slots(index.suffixes, sample, tool), observed, strict=True):
            file.add(slot, sample, index.rows, np.where(index.paired, reads, np.nan))
    if soft:
        _note_soft_filter(file.study, soft)


def _genes_of_transcripts(file: CountFile) -> dict[str, str]:
    study = file.study
    study.used.add("transcripts")
    exons = study.annotation("transcripts") if "transcripts" in study.tables else study.exons
    if exons is not None:
        transcripts, genes = exons["transcript"], exons["gene"].tolist()
    elif "transcripts" in study.tables:
        table = study.side_table("transcripts")
        bare = not any(table.header) and len(table.header) > 1
        columns = (0, 1) if bare else (table.need(*TRANSCRIPT), table.need(*GENE))
        transcripts, genes = map(table.text, columns)
    else:
        raise InputError(
            f"{file.table.name} counts transcripts. Set `transcripts` to a table with `transcript` and "
            "`gene`, or `genes` to a GTF."
        )
    return {key: gene for key, gene in zip(gene_keys(transcripts).to_pylist(), genes, strict=True) if gene}


def allele_suffixes(table: Table) -> list[str]:
    """The two endings, such as `L` and `R`, with which transcripts occur twice. None if they do not."""
    split = _split(table.text(table.need("Name", "target_id")))
    twins = split["suffix"][(split["stem"] != "") & split.duplicated("stem", keep=False)].value_counts()
    if twins.iloc[2:].sum() > len(split) / 4 and twins.iloc[0] > len(split) / 20:
        raise InputError(f"{table.name} has the alleles {listed(twins.index)}. Index only two strains.")
    suffixes = sorted(twins.index[:2])
    return suffixes if len(suffixes) == 2 and 2 * split["suffix"].isin(suffixes).sum() > len(split) else []


def _split(names: Texts) -> pd.DataFrame:
    return pd.DataFrame([name.rpartition("_")[::2] for name in names], columns=["stem", "suffix"])


def _marked(study: StudyInput, names: Texts) -> tuple[pd.DataFrame, list[str]]:
    """The names' `stem` and `allele`, and the two alleles if most names carry a word that the study knows for one."""
    split = split_alleles(names, study.allele_names)
    sizes = split["allele"][split["allele"] != ""].value_counts().iloc[:2]
    return split, sorted(sizes.index) if len(sizes) == 2 and 2 * sizes.sum() > len(split) else []


def _index(file: CountFile, column: int, genes: dict[str, str]) -> _Index:
    study, table, names = file.study, file.table, file.table.text(column)
    table.refuse(pd.Index(names).duplicated(), column, "that transcript is listed twice. Keep one row")
    endings, (split, suffixes) = allele_suffixes(table), _marked(study, names)
    if not suffixes:
        split, suffixes = _split(names).rename(columns={"suffix": "allele"}), endings
    allele = pd.Index(suffixes, dtype=str).get_indexer(split["allele"])
    stems = gene_keys([x.partition("|")[0] for x in np.where(allele >= 0, split["stem"], names)]).to_pylist()
    keys = zip(gene_keys(names).to_pylist(), stems, strict=True)
    found = np.array([genes.get(whole) or genes.get(stem, "") for whole, stem in keys], object)
    # A diploid annotation marks the genes as it marks the transcripts, or marks the genes alone.
    of_genes, suffixes = (split_alleles(found, suffixes), suffixes) if suffixes else _marked(study, found)
    if suffixes:
        found = of_genes["stem"].to_numpy(object)
        allele = np.where(allele >= 0, allele, pd.Index(suffixes).get_indexer(of_genes["allele"]))
    gene, gene_names = pd.factorize(np.array([name or None for name in found], object))
    if not len(gene_names):
        raise InputError(
            f"{table.name}: none of its transcripts ({listed(names, 3)}) is among those of the annotation "
            f"({listed(genes, 3)}). Give the annotation that the index was built from."
        )
    lost = f" The others were dropped: {listed(names[gene < 0])}." if (gene < 0).any() else ""
    study.note(
        f"{percentage((gene >= 0).sum(), len(gene))} of the {len(gene):,} transcripts were matched to a gene.{lost}"
    )
    paired = _paired(gene, allele, stems)
    if suffixes and not paired.all():
        study.note(
            f"{counted((~paired).sum(), 'gene')} had a transcript with only one allele in the index, and so no allele "
            f"counts: {listed(gene_names[~paired])}. Give each transcript for both alleles, and build salmon's index "
            "with --keepDuplicates."
        )
    rows = study.matrices.rows(gene_names.tolist(), table.name)
    return _Index(names, gene, allele, suffixes, rows, paired)


def _paired(gene: Rows, allele: Rows, stems: list[str]) -> Flags:
    """The genes whose transcripts are there for both alleles: by name, or by number where each has its own names."""
    twin = pd.Index(stems).duplicated(keep=False)
    sizes = [
        np.bincount(gene[(gene >= 0) & rows], minlength=gene.max() + 1)
        for rows in (allele < 0, allele == 0, allele == 1, twin)
    ]
    unmarked, first, second, twins = sizes
    return (unmarked == 0) & (first == second) & ((twins == 0) | (twins == first + second))


def _observed(study: StudyInput, folder: Path, index: _Index, mapped: float) -> Floats | None:
    """The reads that fit one allele only, by gene, from the best evidence in the sample's folder."""
    if (classes := _find_classes(folder)) is not None:
        study.files += classes.files
        if classes.files[0].suffix == ".bus":
            _check_bus(study, classes, mapped)
        study.note("Allele counts are the reads whose equivalence class lies in one allele of one gene.")
        return index.by_allele(_exclusive_reads(classes, index))
    if (path := folder / "aux_info/ambig_info.tsv").is_file():
        table = study.read(path)
        if len(table) != len(index.names):
            raise InputError(f"{path} and its quant.sf differ in length. Give both as salmon wrote them.")
        study.note(
            "Allele counts are salmon's uniquely mapped reads. If a gene has several isoforms, the reads that they "
            "share are left out; run salmon with --dumpEq to use those too."
        )
        return index.by_allele(table.numbers(table.need("UniqueCount"), whole=True).round())
    return None


def _hard_filtered(folder: Path) -> bool | None:
    """Whether salmon ran with --hardFilter. None if its record of the command is not there."""
    if not (path := folder / "cmd_info.json").is_file():
        return None
    with open_text(path) as stream:
        return '"hardF' in stream.read(_BUS_BLOCK)  # salmon takes an option's first letters


def _note_soft_filter(study: StudyInput, samples: dict[str, tuple[bool | None, float, float]]) -> None:
    """`samples` has what `_hard_filtered` said, the allele-specific reads, and all reads."""
    records, kept, reads = zip(*samples.values(), strict=True)
    cause = "ran without --hardFilter" if False in records else "left no cmd_info.json to show --hardFilter"
    study.note(
        f"salmon {cause} ({listed(samples)}). Without that option, a read that differs from the other allele by one "
        f"SNP still fits both, so most allele-specific reads are lost. Here {sum(kept):,.0f} were found, "
        f"{percentage(sum(kept), sum(reads))} of all reads. Run salmon with --hardFilter --dumpEq."
    )


def _check_bus(study: StudyInput, classes: _Classes, mapped: float) -> None:
    """`kallisto quant` counts fragments. `kallisto bus` does so only if it is told that the reads are paired."""
    reads = classes.reads.sum()
    if reads > _BUS_RATIO * mapped:
        raise InputError(
            f"{classes.files[0]} holds {reads:,.0f} reads, and the abundance.tsv beside it {mapped:,.0f}, as when the "
            f"mates of a pair are counted apart. Run {_BUS} on the same files as `kallisto quant`."
        )
    if _BUS_RATIO * reads < mapped:
        study.note(
            f"An output.bus holds far fewer reads than its abundance.tsv. Run {_BUS} on all of a sample's files."
        )


def _exclusive_reads(classes: _Classes, index: _Index) -> Floats:
    """The reads of each class that lies within one allele of one gene, credited to its first transcript."""
    rows = pd.Index(index.names).get_indexer(classes.transcripts)
    owner = np.where(rows >= 0, 3 * index.gene[rows] + index.allele[rows], -9).tolist()
    first = rows[[members[0] for members in classes.members]]
    exclusive = (first >= 0) & np.array([len({owner[i] for i in x}) == 1 for x in classes.members], bool)
    return np.bincount(first[exclusive], classes.reads[exclusive], len(index.names)).astype(float)


def _find_classes(folder: Path) -> _Classes | None:
    """The classes in a sample's output folder, if the tool was asked to write them."""
    readers = {
        "aux_info/eq_classes.txt.gz": _salmon,
        "aux_info/eq_classes.txt": _salmon,
        "output.bus": _kallisto,
    }
    for name, read in readers.items():
        if (path := folder / name).is_file():
            try:
                classes = read(path)
                if all(0 <= min(x) <= max(x) < len(classes.transcripts) for x in classes.members):
                    return classes
            except InputError:
                raise
            except (ValueError, StopIteration, OverflowError, struct.error):
                pass
            raise InputError(f"{path} is cut short, or does not fit the files beside it. Copy them again.")
    return None


def _salmon(path: Path) -> _Classes:
    """Two counts, the transcripts, then a line per class: its size, members, any weights, and reads."""
    members, reads = [], []
    with open_text(path) as stream:
        transcripts, classes = int(next(stream)), int(next(stream))
        names = [next(stream).strip() for _ in range(transcripts)]
        for _ in range(classes):
            size, *cells, count = next(stream).split()
            members.append([int(cell) for cell in cells[: int(size)]])
            reads.append(int(count))
    return _Classes(names, members, np.array(reads, np.uint32).astype(float), [path])


def _kallisto(path: Path) -> _Classes:
    files = [path, path.with_name("transcripts.txt"), path.with_name("matrix.ec")]
    with open_text(files[1]) as names, open_text(files[2]) as lines:
        transcripts = names.read().split()
        members = [[int(cell) for cell in line.partition("\t")[2].split(",")] for line in lines]
    reads = np.zeros(len(members))
    with reading(path), path.open("rb") as stream:
        magic, *_, comment = _BUS_HEADER.unpack(stream.read(_BUS_HEADER.size))
        stream.seek(comment, 1)
        while block := stream.read(_BUS_BLOCK * _BUS_RECORD.itemsize):
            records = np.frombuffer(block, _BUS_RECORD)
            if magic != b"BUS\0" or records["class"].max() >= len(members):
                raise ValueError
            reads += np.bincount(records["class"], records["reads"], len(members))
    return _Classes(transcripts, members, reads, files)
