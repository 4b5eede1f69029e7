"""The homozygous alleles of two strains, from a VCF or a plain list of SNPs."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trecase.counting import BASE_CODES
from trecase.errors import InputError
from trecase.experiment import Flags
from trecase.readers.files import NOT_DATA, first_line, open_text, records
from trecase.readers.genome import Coordinates
from trecase.readers.names import CHROM, name_key
from trecase.readers.table import Rows
from trecase.readers.tabular import table_blocks
from trecase.text import listed

#: In `columns`, the strain that the reference genome is made from. A VCF often has no column for it.
REFERENCE = "reference"
_RECORD = r"^[^\t]+\t\d{1,15}\t"
_PASSED = ("PASS", ".", "")
_BED_ROW = r"^[^\t ]+[\t ]+\d{1,15}[\t ]+\d{1,15}[\t ]+[A-Za-z]+>[A-Za-z]+(\s|$)"
_SET_COLUMN = (
    "Set `vcf_samples: {{{strain}: COLUMN}}`, or `vcf_samples: {{{strain}: reference}}` if that is the genome's own "
    "strain."
)


#: Given chromosomes and positions, which of them to keep.
Where = Callable[[pd.Series, pd.Series], Flags]


def read_genotypes(
    path: Path,
    strains: Sequence[str],
    *,
    columns: Mapping[str, str] | None = None,
    where: Where | None = None,
    remedy: str = _SET_COLUMN,
) -> pd.DataFrame:
    """One row per VCF record, indels included: `chrom`, `pos` (1-based), `ref`, `a`, `b` and `problem`.

    `a` and `b` are the bases of the two strains, which may be the same. Both are empty where `problem`
    is not: `not called`, `heterozygous`, `low quality`, `not plain bases` or `repeated position`.

    Args:
        strains: strains A and B.
        columns: a strain's column in the VCF if it is named otherwise, or `REFERENCE`.
        where: the records to keep. The file is streamed, so this bounds memory.
        remedy: what to tell the user if a `{strain}` has no column.
    """
    sites = pd.concat(_vcf_blocks(path, strains, columns or {}, where, remedy), ignore_index=True)
    sites.loc[sites.duplicated(["chrom", "pos"], keep=False), "problem"] = "repeated position"
    sites.loc[sites["problem"] != "", ["a", "b"]] = ""
    return sites


def read_strain_snps(
    path: Path, strains: Sequence[str], columns: Mapping[str, str], genome: Coordinates, where: Where
) -> tuple[Rows, Rows]:
    """The sorted places of the SNPs that `where` accepts, and their bases as `Targets` holds them."""
    seen: dict[str, None] = {}

    def wanted(chrom: pd.Series, pos: pd.Series) -> Flags:
        seen.update(dict.fromkeys(chrom.unique()))
        return where(chrom, pos)

    is_vcf = first_line(path).startswith(("##", "#CHROM\tPOS\tID"))
    blocks = _vcf_blocks if is_vcf else _bed_blocks if re.match(_BED_ROW, first_line(path, NOT_DATA)) else _list_blocks
    places: list[Rows] = [np.empty(0, np.int64)]
    codes = [np.empty(0, np.uint8)]
    for block in blocks(path, strains, columns, wanted):
        a, b = (_codes(block[side]) for side in "ab")
        places.append(genome.sites(block["chrom"], block["pos"]))
        codes.append((16 * a + b) * ((a != b) & (a > 0) & (b > 0) & (block["problem"] == "").to_numpy()))
    sites, bases = np.concatenate(places), np.concatenate(codes)
    del places
    order = np.argsort(sites, kind="stable")
    sites, bases = sites[order], bases[order]
    repeated = np.flatnonzero(sites[1:] == sites[:-1])
    bases[repeated] = bases[repeated + 1] = 0
    if not len(sites):
        raise InputError(
            f"{path}: none of its sites (on {listed(seen, 4) or 'no chromosome'}) lies in a gene of `genes`. "
            "Use one assembly and one set of chromosome names for both."
        )
    if not bases.any():
        raise InputError(
            f"{path}: none of its {len(sites):,} sites in genes is a SNP at which {strains[0]} and {strains[1]} are "
            "homozygous, well called and different. Check the strains' columns, and `vcf_samples`."
        )
    return sites[bases > 0], bases[bases > 0]


def contig_lengths(path: Path) -> dict[str, int]:
    """Those that a VCF's header gives."""
    with open_text(path) as stream:
        lines = [line for line in takewhile(lambda x: x.startswith("##"), stream) if line.startswith("##contig=")]
    found = ((re.search(r"[<,]ID=([^,>]+)", line), re.search(r"[<,]length=(\d+)", line)) for line in lines)
    return {name[1]: int(length[1]) for name, length in found if name and length}


def _codes(bases: pd.Series) -> Rows:
    found = pc.fill_null(pc.index_in(pa.array(bases, pa.string()), pa.array(list(BASE_CODES))), -1)
    return np.array([*BASE_CODES.values(), 0], np.uint8)[found.to_numpy()]


def _bed_blocks(path: Path, strains: Sequence[str], columns: Mapping[str, str], where: Where) -> Iterator[pd.DataFrame]:
    """The same columns as from a VCF, from a BED with `T>C` as its name."""
    own = [name_key(_title(strain, columns)) == REFERENCE for strain in strains]
    if sum(own) != 1:
        raise InputError(
            f"{path} gives the genome's base and then the other strain's. Say which strain is the genome's: "
            f"`vcf_samples: {{{strains[0]}: reference}}` or `{{{strains[1]}: reference}}`."
        )
    for lines in records(path, skip=NOT_DATA, shape=_BED_ROW, expected="a SNP's chromosome, position and two bases"):
        fields = pc.split_pattern_regex(lines, r"[\t >]+")
        a, b = (pc.utf8_upper(pc.list_element(fields, 3 if reference else 4)).to_pandas() for reference in own)
        chrom, pos = _place(fields, 2)
        yield pd.DataFrame({"chrom": chrom, "pos": pos, "a": a, "b": b, "problem": ""})[where(chrom, pos)]


def _list_blocks(
    path: Path, strains: Sequence[str], columns: Mapping[str, str], where: Where
) -> Iterator[pd.DataFrame]:
    """The same, from a table with each strain's bases."""
    for table in table_blocks(path):
        titles = (CHROM, ("position", "pos"), *([_title(strain, columns)] for strain in strains))
        if lacking := [names[0] for names in titles if table.find(*names) is None]:
            raise InputError(
                f"{path} is not a VCF, and as a list of SNPs it lacks the column `{lacking[0]}`; it has "
                f"{listed(filter(None, table.header), 12) or 'no header'}. A list needs `chrom`, `position` and a "
                "column of bases for each strain, which `vcf_samples` can name."
            )
        at = [table.need(*names) for names in titles]
        for column in at:
            table.refuse(table.columns[column].among([""]), column, "a SNP needs its chromosome, position and bases")
        pos = pd.Series(table.numbers(at[1], whole=True))
        table.refuse((pos % 1 != 0).to_numpy(), at[1], "give the position as a plain whole number")
        chrom, a, b = (table.columns[i].values.take(table.columns[i].codes).to_pandas() for i in (at[0], *at[2:]))
        block = pd.DataFrame({"chrom": chrom, "pos": pos, "a": a.str.upper(), "b": b.str.upper(), "problem": ""})
        yield block[where(chrom, pos)]


def _title(strain: str, columns: Mapping[str, str]) -> str:
    return {name_key(key): value for key, value in columns.items()}.get(name_key(strain), strain)


def _vcf_blocks(
    path: Path, strains: Sequence[str], columns: Mapping[str, str], where: Where | None, remedy: str = _SET_COLUMN
) -> Iterator[pd.DataFrame]:
    """The rows of `read_genotypes` a block at a time, before repeats are found and unusable bases are emptied."""
    header = first_line(path, r"##|\s*$").split("\t")
    if not header[0].startswith("#CHROM") or len(header) < 10:
        raise InputError(f"{path} is not a VCF with genotypes: it needs a #CHROM line that names the strains.")
    chosen = [_vcf_column(path, header, _title(strain, columns), remedy.format(strain=strain)) for strain in strains]
    expected = f"a VCF record of {len(header)} tab-separated fields"
    for lines in records(path, skip=r"^(#|\s*$)", shape=_RECORD, expected=expected, fields=len(header)):
        if where is not None:
            lines = lines.filter(pa.array(where(*_place(pc.split_pattern(lines, "\t", max_splits=2)))))
        yield _sites(pc.split_pattern(lines, "\t"), chosen)


def _vcf_column(path: Path, header: list[str], name: str, advice: str) -> int | None:
    for same in (str, name_key):
        if found := [i for i, title in enumerate(header) if i > 8 and same(title) == same(name)]:
            return found[0]
    if name_key(name) != REFERENCE:
        raise InputError(f"{path} has no column `{name}`; it has {listed(header[9:], 12)}. {advice}")
    return None


def _place(fields: pa.Array, position: int = 1) -> tuple[pd.Series, pd.Series]:
    return pc.list_element(fields, 0).to_pandas(), pc.list_element(fields, position).cast(pa.int64()).to_pandas()


def _nth(lists: pa.Array, positions: np.ndarray) -> pa.Array:
    """One item of each list, and empty text where the list has no such item."""
    offsets = lists.offsets.to_numpy()
    absent = (positions < 0) | (positions >= np.diff(offsets))
    return pc.fill_null(lists.values.take(pa.array(offsets[:-1] + positions, mask=absent)), "")


def _format_field(fields: pa.Array, column: int, key: str) -> pa.Array:
    formats = pc.list_element(fields, 8).dictionary_encode()
    keys = [text.split(":") for text in formats.dictionary.to_pylist()]
    positions = np.array([names.index(key) if key in names else -1 for names in keys], dtype=int)
    return _nth(pc.split_pattern(pc.list_element(fields, column), ":"), positions[formats.indices.to_numpy()])


def _sites(fields: pa.Array, chosen: list[int | None]) -> pd.DataFrame:
    chrom, pos = _place(fields)
    ref, alt = (pc.utf8_upper(pc.list_element(fields, i)) for i in (3, 4))
    alleles = pc.split_pattern(pc.binary_join_element_wise(ref, alt, ","), ",")
    passed = pc.list_element(fields, 6).to_pandas().isin(_PASSED)
    sites = pd.DataFrame({"chrom": chrom, "pos": pos, "ref": ref.to_pandas()})
    problem = np.full(len(sites), "", dtype=object)
    for side, column in zip("ab", chosen, strict=True):
        sites[side] = sites["ref"]
        if column is not None:
            calls = _format_field(fields, column, "GT").dictionary_encode()
            index = np.array([_homozygous(call) for call in calls.dictionary.to_pylist()], dtype=int)
            index = index[calls.indices.to_numpy()]
            sites[side] = _nth(alleles, index).to_pandas()
            # FILTER pools all strains, so a strain's own FI takes its place where there is one.
            own = _format_field(fields, column, "FI").to_pandas().str.strip()
            problem[np.where(own.isin(["0", "1"]), own == "0", ~passed)] = "low quality"
            verdict = _format_field(fields, column, "FT").to_pandas().str.strip()
            problem[~verdict.isin(_PASSED).to_numpy()] = "low quality"
            problem[index == -1], problem[index == -2] = "not called", "heterozygous"
    plain = sites["a"].str.fullmatch("[ACGT]+") & sites["b"].str.fullmatch("[ACGT]+")
    plain &= ~alt.to_pandas().str.contains("*", regex=False)
    problem[(problem == "") & ~plain.to_numpy(bool)] = "not plain bases"
    return sites.assign(problem=pd.Series(problem, dtype=str))


def _homozygous(call: str) -> int:
    """The allele's number; -1 if it is not called and -2 if the call is heterozygous."""
    copies = set(call.strip().replace("|", "/").split("/"))
    if not all(copy.isdecimal() and len(copy) < 6 for copy in copies):
        return -1
    return int(copies.pop()) if len(copies) == 1 else -2
