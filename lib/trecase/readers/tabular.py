"""The one table reader: delimited text, gzipped text, xlsx or a DataFrame to a `Table`."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from trecase.errors import InputError
from trecase.readers.files import check_limit, count_lines, is_workbook, reading, text_blocks
from trecase.readers.names import HEADER_WORDS, MISSING, name_key
from trecase.readers.table import Column, Rows, Table

Tabular: TypeAlias = Path | pd.DataFrame
#: Gets the first rows of a file that takes long to read, so that it can refuse them at once.
Preview = Callable[[Table], None] | None
_MANY_LINES = 10_000_000
_NO_ROWS = "has a header and no rows. Check the step that wrote it."
_SAMPLED_LINES = 60
_MOST_COMMENTS = 20_000
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)

_Lines = list[tuple[int, list[str]]]  # where each starts, and its cells


class Header(NamedTuple):
    """`titles` has a name for every column, empty where there is none. `skip` lines precede the rows."""

    separator: str
    titles: list[str]
    skip: int


class _Block(NamedTuple):
    """Some rows of a text, with their `lines`. The others are as in `Table`."""

    header: Header
    preamble: str
    cells: pa.Table
    lines: Rows
    short: int


def read_table(source: Tabular, what: str = "table", preview: Preview = None) -> Table:
    """Read a table that has at least one row. `what` names a DataFrame in messages."""
    if isinstance(source, pd.DataFrame | pd.Series):
        if not len(source):
            raise InputError(f"`{what}` is empty. Check the step that made it.")
        table = _without_filler(_from_frame(pd.DataFrame(source), f"`{what}`"))
    else:
        with reading(source):
            check_limit("bytes", source.stat().st_size, source)
        lines = 0 if is_workbook(source) else count_lines(source)
        blocks = _blocks(source, lines, "samples" if what == "samples" else "rows")
        first = next(blocks)
        if preview and lines > _MANY_LINES:
            preview(_joined(source, [first]))
        table = _joined(source, [first, *blocks])
    if not len(table):
        raise InputError(f"{table.name} {_NO_ROWS}")
    return table


def table_blocks(path: Path) -> Iterator[Table]:
    """A table in pieces, so that memory does not grow with it."""
    return (_joined(path, [block]) for block in _blocks(path, 0, "rows"))


def _joined(path: Path, blocks: list[_Block]) -> Table:
    header, preamble, *_ = blocks[0]
    columns = [Column.of(column.chunks) for column in pa.concat_tables(block.cells for block in blocks).columns]
    lines, short = np.concatenate([block.lines for block in blocks]), next((x.short for x in blocks if x.short), 0)
    return _without_filler(Table(str(path), header.titles, columns, lines, preamble, header.separator, short))


def _blocks(path: Path, size: int, limit: str) -> Iterator[_Block]:
    """`size` is the number of lines, where they were counted beforehand. `limit` says what the rows are."""
    try:
        texts = iter([workbook_text(path)]) if is_workbook(path) else text_blocks(path)
        yield from _from_text(texts, str(path), size, limit)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{path} is not a table ({error!s:.100}). Save it as TSV or CSV.") from None


def _from_text(blocks: Iterator[str], name: str, size: int, limit: str) -> Iterator[_Block]:
    above = 0
    while (first := next(blocks, "")).isspace():
        above += first.count("\n")
    if not first:
        raise InputError(f"{name} is empty. Check the step that wrote it.")
    above += first.count("\n", 0, start := first.rfind("\n", 0, len(first) - len(first.lstrip())) + 1)
    header = find_header(first := first[start:])
    check_limit("columns", len(header.titles), name)
    *preamble, first = first.split("\n", header.skip)
    above, rows = above + header.skip, 0
    for whole in chain([first], blocks):
        block, lines = _filled_lines(whole, header.separator, above)
        check_limit(limit, rows, name)
        above, rows = above + whole.count("\n"), rows + len(lines)
        ahead = max(size - above, 0) if block is whole else 0  # a table without blank lines will go on so
        check_limit("cells", (rows + ahead) * len(header.titles), name)
        if not block:
            continue
        if header.separator == " ":
            block = re.sub(r"(?m)^ +| +$|(?<= ) +", "", block)
        try:
            part = _parse_block(block, header)
        except pa.ArrowInvalid:
            part = None
        short = 0
        if part is None or len(part) != len(lines) or header.separator + ' "' in block:
            block, lines, short = _even_rows(block, header, name, lines)
            part = _parse_block(block, header)
        yield _Block(header, "\n".join(preamble), part, lines, short)
    if not rows:
        raise InputError(f"{name} {_NO_ROWS}")


def _filled_lines(block: str, separator: str, above: int) -> tuple[str, Rows]:
    """The block without its blank lines and comments, which so take no memory, and the numbers of the others."""
    blank = f" \t{separator}"
    if not block.strip(blank + "\n"):
        return "", np.empty(0, np.int32)
    if not re.search(f"\n(?:[{blank}]*\n|#)", "\n" + block):
        return block, np.arange(above + 1, above + block.count("\n") + 1, dtype=np.int32)
    lines = pc.split_pattern(pa.array([block[:-1]]), "\n").flatten()
    kept = pc.invert(pc.match_substring_regex(lines, f'^(?:[{blank}]*|#[^{separator}"]*)$'))
    numbers = pc.indices_nonzero(kept).to_numpy().astype(np.int32) + above + 1
    return "".join(line + "\n" for line in lines.filter(kept).to_pylist()), numbers


def _parse_block(block: str, header: Header) -> pa.Table:
    names = [str(position) for position in range(len(header.titles))]
    data = block.encode()
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=header.separator, ignore_empty_lines=False, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
    )


def _even_rows(block: str, header: Header, name: str, lines: Rows) -> tuple[str, Rows, int]:
    """The slow path: give every row the header's width. Also returns the rows' lines, and the first short one's."""
    width, short, even = len(header.titles), 0, io.StringIO()
    named = max((i + 1 for i, title in enumerate(header.titles) if title), default=width)
    writer = csv.writer(even, delimiter=header.separator, lineterminator="\n")
    rows = csv.reader(io.StringIO(block), delimiter=header.separator, skipinitialspace=True)
    starts = [0]
    for cells in rows:
        line = int(lines[starts[-1]])
        starts.append(rows.line_num)
        if any(cell.endswith("\n") for cell in cells[-1:]) and block.count('"') % 2:
            raise InputError(f'{name}, line {line}: a quotation mark (") is never closed. Remove it.')
        if not "".join(cells).strip() or (cells[0].startswith("#") and len(cells) != width):
            cells = []
        elif "".join(cells[width:]).strip():
            raise InputError(
                f"{name}, line {line}: {len(cells)} cells, where the table has {width} columns. "
                "Remove the extra ones, or quote a value that holds the separator."
            )
        elif len(cells) < named and not (len(cells) == 1 and width > 2 and line == lines[0] < lines[-1]):  # a title
            short = short or line
        writer.writerow((cells + [""] * width)[:width])
    return even.getvalue(), lines[starts[:-1]], short


def workbook_text(path: Path) -> str:
    """The first visible worksheet with a familiar header, or else with any cell, as tab-separated text."""
    import openpyxl

    try:
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
            check_limit("bytes in a workbook", size, path)
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
            first = ""
            for text in (_sheet_text(sheet, path) for sheet in sheets if sheet.sheet_state == "visible"):
                if text.strip() and any(name_key(x) in HEADER_WORDS for x in find_header(text).titles):
                    return text
                first = first if first.strip() else text
            return first
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML parsers do
        raise InputError(f"{path} is not an xlsx workbook ({error}). Save it as xlsx or CSV.") from None


def _sheet_text(sheet: Any, path: Path) -> str:
    """Only the columns that hold a value: a cell that is merely formatted may lie 16,000 columns away."""
    sheet.reset_dimensions()  # some programs record a wrong size
    rows: dict[int, dict[int, Any]] = {}
    used: set[int] = set()
    for line, row in enumerate(sheet.values):
        filled = ((column, value) for column, value in enumerate(row) if value is not None)
        if cells := dict(islice(filled, len(row) - row.count(None))):
            rows[line] = cells
            used.update(cells)
        check_limit("cells in a workbook", max(len(rows) * len(used), line), path)
    text, columns = io.StringIO(), sorted(used)
    lines = (map(rows[line].get, columns) if line in rows else () for line in range(max(rows, default=-1) + 1))
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(lines)
    return text.getvalue().replace("\r", "")


def _has_row_names(frame: pd.DataFrame) -> bool:
    """Whether the index names the rows. Beside a column of text, unnamed whole numbers only count them."""
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        return True
    return not frame.index.equals(pd.RangeIndex(len(frame))) and all(map(pd.api.types.is_numeric_dtype, frame.dtypes))


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    check_limit("cells", frame.size, name)
    series = [(normalize("NFC", str(title).strip()), column) for title, column in frame.items()]
    if _has_row_names(frame):
        levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        series = [(str(x.name or ""), x) for x in levels if x.name not in list(frame.columns)] + series
    columns = []
    for _, column in series:
        codes, values = pd.factorize(column.map(str, na_action="ignore") if column.dtype == object else column)
        texts = [str(value).removesuffix(".0") if isinstance(value, float) else str(value) for value in values]
        indices = (codes + 1).astype(np.int32)
        columns.append(Column.of([pa.DictionaryArray.from_arrays(indices, ["", *texts])]))
    return Table(name, [title for title, _ in series], columns, np.arange(1, len(frame) + 1))


def _without_filler(table: Table) -> Table:
    """Drop empty rows and columns, comments, and the headers inside files that were joined end to end."""
    kept = [i for i, title in enumerate(table.header) if title or not table.columns[i].among([""]).all()]
    if not kept:
        raise InputError(f"{table.name} is empty. Check the step that wrote it.")
    table = replace(table, header=[table.header[i] for i in kept], columns=[table.columns[i] for i in kept])
    first, last = table.columns[0], table.columns[-1]
    filler = first.matching("^#|^$")
    if filler.any():
        filler &= table.only_filled(0)
    if table.header[0]:
        filler |= first.among(table.header[:1]) & last.among(table.header[-1:])
    return table.without(filler)


def find_header(text: str) -> Header:
    """Where a text's table lies, judged by its first lines, of which at least one is not blank."""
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

    `csv.Sniffer`, pandas and DuckDB fail on titles or on rows of unequal length. CleverCSV splits a list of
    genes at the space in one name, and takes seconds on a wide table.
    """
    for choices in ("\t;,", " |"):
        split = {mark: sum(mark in line and len(_split(line, mark)) > 1 for line in lines) for mark in choices}
        best = max(split, key=split.__getitem__)
        if 2 * split[best] >= len(lines):
            return best
    return "\t"


def _header(rows: _Lines, width: int) -> tuple[int, list[str] | None]:
    """The header and where it starts; or where the rows start, if there is no header."""
    candidates: _Lines = []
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
