"""A genome's files: sequences from FASTA, exons from GTF, GFF3 or BED, and positions on it."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trecase.errors import InputError
from trecase.experiment import Flags
from trecase.readers.files import NOT_DATA, first_line, is_workbook, records
from trecase.readers.names import chromosome_key, without_gff3_prefix
from trecase.readers.table import Rows

_NOT_A_BASE = re.compile(r"[^ACGTNRYSWKMBDHVX]")
_AS_DNA = str.maketrans("U", "T", " \t\r-")
_GFF = r"^[^\t]+\t[^\t]*\t[^\t]+\t\d+\t\d+\t[^\t]*\t[-+.?]\t[^\t]*\t"
_BED = r"^[^\t ]+[\t ]+\d+[\t ]+\d+[\t ]+[^\t ]"
_COLUMNS = ["chrom", "start", "end", "strand", "gene", "symbol", "transcript"]
_CHROMOSOME_SPAN = 2**40


def read_fasta(path: Path) -> Iterator[tuple[str, str]]:
    """Each record's name, up to the first space, and its sequence as DNA in capitals."""
    import pysam  # which Windows lacks, and tables do not need

    if not first_line(path).startswith(">"):
        raise InputError(f"{path} is not a FASTA file: its first line must start with `>`.")
    seen = {""}
    try:
        with pysam.FastxFile(str(path)) as file:
            for record in file:
                name, sequence = normalize("NFC", record.name or ""), (record.sequence or "").upper().translate(_AS_DNA)
                if not sequence and "\r" in f"{record.comment}":
                    raise InputError(f"{path}: its lines end in carriage returns alone. Save it with Unix line ends.")
                if name in seen:
                    problem = f"two records are named {name}" if name else "a record has no name"
                    raise InputError(f"{path}: {problem}. Give each its own name, with no spaces in or before it.")
                if other := _NOT_A_BASE.search(sequence):
                    raise InputError(f"{path}, record {name}: `{other[0]}` is not a base. Give DNA sequences.")
                seen.add(name)
                yield name, sequence
    except InputError:
        raise
    except (OSError, ValueError):
        raise InputError(f"{path} is damaged or cut short. Copy it again.") from None


def is_annotation(path: Path) -> bool:
    """Whether the file is a GTF, GFF3 or BED, as opposed to a table with a header."""
    named = {".gtf", ".gff", ".gff3", ".bed"} & {suffix.lower() for suffix in path.suffixes[-2:]}
    return bool(named or (not is_workbook(path) and re.match(f"{_GFF}|{_BED}", first_line(path, NOT_DATA))))


def read_exons(path: Path) -> pd.DataFrame:
    """One row per exon, with `chrom`, `start`, `end`, `strand`, `gene`, `symbol` and `transcript`.

    Positions are 1-based and inclusive, whatever the file's convention. A GTF gene without exons stands
    as one exon. In a BED the name is the gene; each BED12 row is a transcript, and in a shorter BED all
    rows of a name are the exons of one.
    """
    first = first_line(path, NOT_DATA)
    exons = _read_gff(path, first) if re.match(_GFF, first) else _read_bed(path)
    if exons.empty:
        raise InputError(f"{path} has no exons or genes. Give a GTF, GFF3 or BED file that names its genes.")
    return exons[_COLUMNS].reset_index(drop=True)


def _field(fields: pa.Array, position: int) -> pd.Series:
    return pc.list_element(fields, position).to_pandas()


def _attribute(attributes: pa.Array, name: str) -> pd.Series:
    found = pc.extract_regex(attributes, rf'(?:^|;) *{name}[ =]"?(?P<value>[^";]*)')
    return pc.utf8_trim_whitespace(pc.fill_null(pc.struct_field(found, 0), "")).to_pandas()


def _span(fields: pa.Array, start: int, path: Path) -> dict[str, pd.Series]:
    try:
        ends = [pc.list_element(fields, i).cast(pa.int64()).to_pandas() for i in (start, start + 1)]
    except pa.ArrowInvalid:
        raise InputError(f"{path}: a position is too large. Check that the file is whole.") from None
    return {"chrom": _field(fields, 0), "start": ends[0], "end": ends[1]}


def _read_gff(path: Path, first: str) -> pd.DataFrame:
    gff3 = "gene_id " not in first and "=" in first.split("\t")[8]
    names = {"gene": "gene_id", "symbol": "gene_name", "transcript": "transcript_id"}
    if gff3:
        names = {"id": "ID", "parent": "Parent", "gene": "gene_id", "symbol": "(?:gene_name|Name)"}
    parts = []
    for lines in records(path, skip=NOT_DATA, shape=_GFF, expected="the nine tab-separated fields of a GTF"):
        fields = pc.split_pattern(lines, "\t", max_splits=8)
        wanted = "^exon$|gene$" + "|RNA$|transcript$" * gff3
        fields = fields.filter(pc.match_substring_regex(pc.list_element(fields, 2), wanted))
        attributes = {key: _attribute(pc.list_element(fields, 8), name) for key, name in names.items()}
        kinds = {"strand": _field(fields, 6), "exon": _field(fields, 2) == "exon"}
        parts.append(pd.DataFrame(_span(fields, 3, path) | kinds | attributes))
    rows = pd.concat(parts, ignore_index=True)
    rows = _follow_parents(rows) if gff3 else rows
    rows = rows[rows["gene"] != ""]
    symbols = rows[rows["symbol"] != ""].drop_duplicates("gene").set_index("gene")["symbol"]
    rows = rows[rows["exon"] | ~rows["gene"].isin(rows["gene"][rows["exon"]].unique())]
    return rows.assign(
        symbol=symbols.reindex(rows["gene"], fill_value="").to_numpy(),
        transcript=rows["transcript"].where(rows["transcript"] != "", rows["gene"]),
    )


def _follow_parents(rows: pd.DataFrame) -> pd.DataFrame:
    """GFF3 names an exon's transcripts, and only those name the gene."""
    genes = rows[~rows["exon"] & (rows["parent"] == "")]
    genes = genes.assign(gene=genes["gene"].where(genes["gene"] != "", _bare(genes["id"])), transcript="")
    gene_of = dict(zip(genes["id"], genes["gene"], strict=True))
    between = rows[~rows["exon"] & (rows["parent"] != "")]
    gene_of |= {id_: gene_of.get(parent, "") for id_, parent in zip(between["id"], between["parent"], strict=True)}
    exons = rows[rows["exon"]]
    exons = exons.assign(parent=exons["parent"].str.split(",")).explode("parent").astype({"parent": str})
    exons = exons.assign(
        gene=[gene_of.get(parent, "") for parent in exons["parent"]],
        transcript=_bare(exons["parent"]),
        symbol="",
    )
    return pd.concat([genes, exons], ignore_index=True)


def _bare(ids: pd.Series) -> pd.Series:
    return pd.Series(without_gff3_prefix(ids).to_pylist(), ids.index, dtype=str)


def _read_bed(path: Path) -> pd.DataFrame:
    parts = []
    for lines in records(path, skip=NOT_DATA, shape=_BED, expected="a BED row: chromosome, start, end and gene"):
        padded = pc.binary_join_element_wise(pc.utf8_trim_whitespace(lines), " ." * 8, "")
        fields = pc.utf8_split_whitespace(padded)
        named = {"gene": 3, "strand": 5, "sizes": 10, "offsets": 11}
        parts.append(pd.DataFrame(_span(fields, 1, path) | {key: _field(fields, i) for key, i in named.items()}))
    if not parts:
        return pd.DataFrame()
    rows = pd.concat(parts, ignore_index=True)
    rows = rows.assign(start=rows["start"] + 1, symbol="", transcript=rows["gene"])
    blocks = r"\d{1,9}(?:,\d{1,9})*,?"
    bed12 = len(rows) and (rows["sizes"].str.fullmatch(blocks) & rows["offsets"].str.fullmatch(blocks)).all()
    return _block_exons(rows, path) if bed12 else rows


def _block_exons(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Each row of a BED12 is a transcript, whose blocks are its exons."""
    repeat = rows.groupby("gene").cumcount()
    rows["transcript"] = rows["gene"].where(repeat == 0, rows["gene"] + "#" + (repeat + 1).astype(str))
    lists = {name: rows[name].str.rstrip(",").str.split(",") for name in ("sizes", "offsets")}
    if (lists["sizes"].str.len() != lists["offsets"].str.len()).any():
        raise InputError(f"{path}: a row has unequal numbers of block sizes and starts. Check the file.")
    rows = rows.assign(**lists).explode(["sizes", "offsets"])
    start = rows["start"] + rows["offsets"].astype(int)
    return rows.assign(start=start, end=start + rows["sizes"].astype(int) - 1)


class Coordinates:
    """Turns a chromosome and a position into one sortable number, the same for `chr7` and `7`."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def sites(self, chrom: pd.Series, pos: np.ndarray | pd.Series) -> Rows:
        codes, names = pd.factorize(chrom)
        numbers = [self._numbers.setdefault(chromosome_key(name), len(self._numbers)) for name in names]
        pos = np.minimum(np.asarray(pos), _CHROMOSOME_SPAN - 1).astype(np.int64)
        return np.array(numbers, dtype=np.int64)[codes] * _CHROMOSOME_SPAN + pos


def exonic(exons: pd.DataFrame) -> Callable[[pd.Series, pd.Series], Flags]:
    """A test of whether positions, given with their chromosomes, lie in an exon."""
    genome = Coordinates()
    starts, ends = (np.sort(genome.sites(exons["chrom"], exons[side])) for side in ("start", "end"))

    def inside(chrom: pd.Series, pos: pd.Series) -> Flags:
        sites = genome.sites(chrom, pos)
        return np.searchsorted(starts, sites, side="right") > np.searchsorted(ends, sites)

    return inside
