"""Where a delimited text's table lies: its separator, its header and its first row."""

import csv
import re
from collections import Counter
from typing import NamedTuple
from unicodedata import normalize

from trecase.readers.names import HEADER_WORDS, MISSING, name_key

_SAMPLED_LINES = 60
_MOST_COMMENTS = 20_000
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)

Rows = list[tuple[int, list[str]]]


class Header(NamedTuple):
    """`titles` has a name for every column, empty where there is none. `skip` lines precede the rows."""

    separator: str
    titles: list[str]
    skip: int


def find_header(text: str) -> Header:
    """Look at the first lines, of which at least one is not blank."""
    lines = []
    for match in re.finditer(r"^.*\S.*$", text, re.MULTILINE):
        lines.append(match)
        if len(lines) > _SAMPLED_LINES and not lines[-_SAMPLED_LINES][0].startswith("#"):
            break
        if len(lines) > _MOST_COMMENTS:
            break
    separator = _separator([line[0] for line in lines if not line[0].startswith("#")])
    rows = [(line.start(), _split(line[0], separator)) for line in lines]
    rows = [row for row in rows if any(row[1])] or rows
    body = [cells for _, cells in rows if not cells[0].startswith("#")] or [rows[-1][1]]
    width = Counter(len(cells) for cells in reversed(body)).most_common(1)[0][0]
    start, header = _header(rows, width)
    skip = text.count("\n", 0, start)
    if header is None:
        return Header(separator, [""] * width, skip)
    header = [header[0].lstrip("# "), *header[1:]]
    below = [cells for at, cells in rows if at > start and len(cells) == width]
    if _lacks_first_name(header, below):
        header = ["", *header][:width]
    return Header(separator, header + [""] * (width - len(header)), skip + 1)


def _lacks_first_name(header: list[str], rows: list[list[str]]) -> bool:
    """R does not name its column of row names. A spreadsheet then pads that header at the wrong end."""
    named, *filled = (max((i for i, cell in enumerate(x) if cell), default=-1) for x in (header, *rows))
    if not rows or named != max(filled) - 1:
        return False
    padded = header[0] and not _known_words(header[:1]) and _has_numbers(rows[0][named:])
    return len(header) == len(rows[0]) - 1 or bool(padded)


def _split(line: str, separator: str) -> list[str]:
    line = normalize("NFC", line.strip() if separator == " " else line)
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _separator(lines: list[str]) -> str:
    """The one that splits most lines. Spaces and bars also occur in names, so they come last.

    `csv.Sniffer` gives up on a title, on R's short header and on rows of unequal length.
    """
    for choices in ("\t;,", " |"):
        split = {mark: sum(mark in line and len(_split(line, mark)) > 1 for line in lines) for mark in choices}
        best = max(split, key=split.__getitem__)
        if 2 * split[best] >= len(lines):
            return best
    return "\t"


def _header(rows: Rows, width: int) -> tuple[int, list[str] | None]:
    """The header and where it starts; or where the rows start, if there is no header."""
    candidates: Rows = []
    for start, cells in rows:
        comment = cells[0].startswith("#")
        wide = len(cells) >= width - 1 and sum(map(bool, cells)) >= min(2, width - 1)
        if wide and (not comment or (len(cells) == width and _known_words(cells))):
            candidates.append((start, cells))
            if len(cells) == width and _has_numbers(cells) and not _known_words(cells):
                break
    if not candidates:
        return rows[0]
    best = max(candidates, key=lambda row: (_known_words(row[1]), not row[1][0].startswith("#")))
    if _known_words(best[1]):
        return best
    start, cells = candidates[-1]
    if not _has_numbers(cells):
        return (candidates[0][0], None) if candidates[0][1][0] else candidates[0]
    while len(candidates) > 1 and _alike(candidates[-2][1], cells):  # a row whose count is NA is no header
        del candidates[-1]
        start = candidates[-1][0]
    if not cells[0]:  # samples named by numbers, beside an unnamed column of genes
        return start, cells
    return candidates[-2] if len(candidates) > 1 else (start, None)


def _known_words(cells: list[str]) -> int:
    """How many titles are familiar. Among numbers a single one may be data, such as the allele `total`."""
    known = [name_key(cell) in HEADER_WORDS for cell in cells]
    return sum(known) if known[0] or sum(known) > 1 or not _has_numbers(cells) else 0


def _has_numbers(cells: list[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in cells[1:])


def _alike(cells: list[str], others: list[str]) -> bool:
    """Whether a row without numbers holds data, like one that has them."""
    same_kind_of_id = re.sub(r"\d", "0", cells[0]) == re.sub(r"\d", "0", others[0]) != ""
    return len(cells) == len(others) and (same_kind_of_id or cells[-1].lower() in MISSING[1:])
