"""Opening input files, plain or gzipped, with every failure as an `InputError`."""

import bz2
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from trecase.errors import InputError
from trecase.text import suggestion

_BLOCK = 8_000_000
#: The largest inputs that are read. Each lies far above real use.
LIMITS = {
    "samples": 5_000,
    "genes": 1_000_000,
    "genes x samples": 100_000_000,
    "columns": 50_000,
    "rows": 100_000_000,
    "cells": 500_000_000,
    "characters in a line": 4_000_000,
    "bytes": 8_000_000_000,
    "bytes in a workbook": 500_000_000,
    "cells in a workbook": 50_000_000,
}
#: The lines of a GTF, BED or list of SNPs that are no records.
NOT_DATA = r"^(#|track |browser |\s*$)"
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bgz": gzip.open, ".bz2": bz2.open}
_R_TABLE = '"table.tsv", sep = "\\t", quote = FALSE, col.names = NA)'
_R_WORKSPACE = 'an R workspace. Export the table in R: `load("{name}"); write.table(NAME, ' + _R_TABLE + "`"
#: Files that are not read, with what each is and how to make text of it.
_NOT_TEXT = {
    ".rds": 'an R object. Export it in R: `write.table(readRDS("{name}"), ' + _R_TABLE + "`. "
    "Of a DESeq2 or edgeR object, export only the matrix of counts",
    ".rdata": _R_WORKSPACE,
    ".rda": _R_WORKSPACE,
    ".bcf": "a binary VCF. Convert it: `bcftools view -Oz -o strains.vcf.gz {name}`",
    ".h5": "an HDF5 file. Export it as TSV; of kallisto's output, give abundance.tsv",
    ".h5ad": 'an AnnData file. Export it in Python: `anndata.read_h5ad("{name}").to_df().T.to_csv("table.csv")`',
    ".parquet": 'a Parquet file. Export it in Python: `pandas.read_parquet("{name}").to_csv("table.csv")`',
    **dict.fromkeys(
        (".xls", ".xlsb", ".ods", ".numbers"), "a kind of workbook that is not read. Save it as xlsx or CSV"
    ),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".xz", ".zst"), "an archive. Unpack it, and give the files inside"),
}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Explain whatever goes wrong with the file itself."""
    try:
        yield
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*")] if os.access(path.parent, os.R_OK) else []
        advice = suggestion(path.name, beside) or " Paths are relative to the settings file."
        raise InputError(f"{path}: no such file.{advice}") from None
    except UnicodeError:
        if kind := next(filter(None, (_NOT_TEXT.get(x.lower()) for x in path.suffixes[-2:])), None):
            raise InputError(f"{path} is {kind.format(name=path.name)}.") from None
        advice = "Save it as CSV UTF-8 or TSV. A gzipped file's name must end in .gz, and a workbook's in .xlsx."
        raise InputError(f"{path} is not UTF-8 text. {advice}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is damaged, cut short or not gzipped. Copy it again, or correct its name.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}.") from None


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with reading(path), _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as stream:
        yield stream


def count_lines(path: Path) -> int:
    """Count a table's lines without keeping them, so that one that is too large is refused before it fills memory."""
    lines = size = 0
    with reading(path), _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
        while block := stream.read(_BLOCK):
            lines, size = lines + (block.count(b"\n") or block.count(b"\r")), size + len(block)
            check_limit("rows", lines, path)
            check_limit("bytes", size, path)
    return lines


def first_line(path: Path, skip: str = r"\s*$") -> str:
    """The first line that is not blank and does not match the pattern `skip`, or empty text."""
    with open_text(path) as stream:
        while block := stream.read(_BLOCK // 100) + stream.readline(_BLOCK):
            for line in () if block.isspace() else dict.fromkeys(block.split("\n")):
                if line.strip() and not re.match(skip, line):
                    return line
    return ""


def text_blocks(path: Path) -> Iterator[str]:
    """The file's text in pieces that end at the end of a line, so that memory does not grow with it."""
    with open_text(path) as stream:
        while block := stream.read(_BLOCK):
            block += stream.readline(_BLOCK)
            check_limit("characters in a line", len(block) - block.rfind("\n", 0, -1), path)
            if "\0" in block:
                raise UnicodeError
            yield block if block.endswith("\n") else block + "\n"


def records(path: Path, *, skip: str, shape: str, expected: str, fields: int = 0) -> Iterator[pa.Array]:
    """Blocks of the data lines of a GTF, GFF3, BED or VCF: those that do not match the pattern `skip`.

    Each must match the pattern `shape`, and have this many tab-separated `fields` if that is given.
    """
    above = 0
    for block in text_blocks(path):
        if block.isspace():
            above += block.count("\n")
            continue
        if not block.isascii():
            block = normalize("NFC", block)
        block, *sequences = block.split("\n##FASTA", 1)  # with which a GFF3 may end
        lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
        data, sound = pc.invert(pc.match_substring_regex(lines, skip)), pc.match_substring_regex(lines, shape)
        if fields:
            sound = pc.and_(sound, pc.equal(pc.count_substring(lines, "\t"), fields - 1))
        if (bad := pc.index(pc.and_not(data, sound), True).as_py()) >= 0:
            raise InputError(f"{path}, line {above + bad + 1}: expected {expected}. Check that the file is whole.")
        yield lines.filter(data)
        above += len(lines)
        if sequences:
            return


def check_limit(what: str, size: int, place: object) -> None:
    if size > LIMITS[what]:
        raise InputError(
            f"{place}: more than {LIMITS[what]:,} {what}, which is the limit. "
            "Check that this is the right file, or split the study."
        )
