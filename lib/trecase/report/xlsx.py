"""Tables as a workbook. Text stays text: SEPT2 is no date, and =1+1 no formula.

XlsxWriter makes all but the rows, for which its call per cell takes ten times as long as Arrow's call per column.
"""

import io
import re
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

from trecase.frames import six_digits

_SHEET_ROWS, _ROWS_AT_ONCE, _CELL_LETTERS = 1_048_575, 16_384, 32_767
_LEAST = 1e-307  # Excel has no smaller number
_STRINGS = "xl/sharedStrings.xml"
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")  # or read as such a letter's code


def write_workbook(sheets: dict[str, pd.DataFrame], path: Path) -> None:
    """A long table runs on in more sheets."""
    frame, parts = io.BytesIO(), dict[str, pd.DataFrame]()
    with xlsxwriter.Workbook(frame, {"in_memory": True}) as book:
        bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
        for name, table in sheets.items():
            for part, start in enumerate(range(0, max(len(table), 1), _SHEET_ROWS), 1):
                sheet, rows = book.add_worksheet(f"{name} {part}" if start else name), table[start:][:_SHEET_ROWS]
                parts[f"xl/worksheets/sheet{len(parts) + 1}.xml"] = rows
                for column, (heading, values) in enumerate(rows.head(200).items()):
                    is_text = values.dtype.kind not in "iufb"
                    letters = max(len(heading) + 2, 10, *(len(str(x)) * is_text for x in values))
                    sheet.set_column(column, column, min(letters + 2, 120), text if is_text else None)
                    sheet.write_string(0, column, heading, bold)
                sheet.freeze_panes(1, 1)
                sheet.autofilter(0, 0, len(rows), rows.shape[1] - 1)
    with ZipFile(frame) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as target:
        strings = re.findall("<si>.*?</si>", source.read(_STRINGS).decode(), re.DOTALL)
        for name in sorted(source.namelist(), key=lambda name: name == _STRINGS):
            with target.open(name, "w") as file:
                xml = source.read(name).decode()
                if name == _STRINGS:  # which the sheets have added to by now
                    xml = f"{xml.partition(' count=')[0]}>{''.join(strings)}</sst>"
                file.writelines(_filled(xml, parts[name], text.xf_index, strings) if name in parts else [xml.encode()])


def _filled(xml: str, table: pd.DataFrame, text_style: int, strings: list[str]) -> Iterator[bytes]:
    """A sheet's XML, with the table's rows after its headings. R's openxlsx needs every cell's address."""
    head, end, tail = xml.partition("</sheetData>")
    yield re.sub('(?<=<dimension ref=")[^"]+', xl_range(0, 0, len(table), table.shape[1] - 1), head).encode()
    columns = {xl_col_to_name(k): _cells(x, text_style, strings) for k, (_, x) in enumerate(table.items())}
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = slice(start, min(start + _ROWS_AT_ONCE, len(table)))
        numbers = _texts(np.arange(part.start, part.stop) + 2)
        pieces = (_joined(f'<c r="{letters}', numbers, cells(part)) for letters, cells in columns.items())
        yield _joined('<row r="', numbers, '">', *pieces, "</row>", null_handling="replace").buffers()[2]
    yield (end + tail).encode()


def _cells(values: pd.Series, text_style: int, strings: list[str]) -> Callable[[slice], pa.Array]:
    """For some rows of a column, their cells less the addresses; null for an empty one.

    Text is added to the workbook's `strings`, since openxlsx leaves `&amp;` in text that stands in its cell.
    """
    if values.dtype.kind in "iuf":
        return lambda part: _number_cells(values.iloc[part].to_numpy(float, na_value=np.nan))
    which, distinct = pd.factorize(values)
    if values.dtype.kind == "b":
        cells = pa.array([f'" t="b"><v>{int(x)}</v></c>' for x in distinct], pa.string())
    else:
        texts = (_NOT_IN_XML.sub(lambda x: f"_x{ord(x[0]):04X}_", str(x)[:_CELL_LETTERS]) for x in distinct.tolist())
        space = {True: "", False: ' xml:space="preserve"'}
        places = _texts(len(strings) + np.arange(len(distinct)))
        strings += (f"<si><t{space[x == x.strip()]}>{escape(x, quote=False)}</t></si>" for x in texts)
        cells = _joined(f'" s="{text_style}" t="s"><v>', places, "</v></c>")
        which[np.isin(which, np.flatnonzero(distinct == ""))] = -1
    return lambda part: cells.take(pa.array(which[part], mask=which[part] < 0))


def _number_cells(values: np.ndarray) -> pa.Array:
    held = np.select([np.abs(values) < _LEAST, np.isfinite(values)], [0, values], np.nan)
    return _joined('"><v>', six_digits(held).cast(pa.string()), "</v></c>")


def _texts(whole: np.ndarray) -> pa.Array:
    return pa.array(whole.astype(np.int64)).cast(pa.string())


def _joined(*parts: pa.Array | str, **options: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "", **options)
