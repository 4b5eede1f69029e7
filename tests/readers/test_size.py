"""Small files that unfold into large ones are read, or refused, without being unfolded."""

import gzip
import io

import openpyxl
import pytest

from trecase import InputError
from trecase.readers import files, tabular
from trecase.readers.genome import read_exons
from trecase.readers.tabular import workbook_text
from trecase.settings.file import read_settings


@pytest.mark.parametrize(("cell", "value", "width"), [("XFD1", None, 3), ("XFD900", None, 3), ("XFD1", "note", 4)])
def test_a_far_cell_does_not_widen_a_workbook(study, tmp_path, cell, value, width):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in [["gene", "s1", "s2"], ["g1", 1, 2], [], ["g2", None, 4]]:
        book.active.append(row)
    book.active[cell].font, book.active[cell].value = openpyxl.styles.Font(bold=True), value
    book.save(stream)
    assert study(counts=stream.getvalue()).total[:, 1].tolist() == [2, 4]
    assert [line.count("\t") + 1 for line in workbook_text(tmp_path / "counts.xlsx").splitlines()] == [
        width,
        width,
        1,
        width,
    ]


@pytest.mark.parametrize("filler", ["\n", "\t\t\n", " \r\n", "#\n"])
def test_blank_lines_are_never_parsed_and_still_count_as_lines(study, monkeypatch, filler):
    parsed, parse = [], tabular._parse_block
    monkeypatch.setattr(files, "_BLOCK", 1000)
    monkeypatch.setattr(tabular, "_parse_block", lambda block, header: parsed.append(block) or parse(block, header))
    text = "\n" * 3000 + f"gene\ts1\ts2\ng1\t1\t2\ng2\t1\t2\n{filler * 3000}g3\t3\t{{}}\n{filler * 3000}"
    assert study(counts=gzip.compress(text.format(4).encode())).total[:, 1].tolist() == [2, 2, 4]
    assert sum(map(len, parsed)) < 100
    with pytest.raises(InputError, match="line 6004, gene g3"):
        study(counts=gzip.compress(text.format(-4).encode()))


def test_an_annotations_lines_are_counted_past_blank_blocks(put, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 1000)
    with pytest.raises(InputError, match="line 5002"):
        read_exons(tmp_path / put("genes.bed", "\n" * 5000 + "1 0 9 g1\n1 0\n"))


@pytest.mark.parametrize("limit", ["rows", "cells", "bytes"])
def test_a_table_over_a_limit_is_refused_before_it_is_parsed(put, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(files, "_BLOCK", 1000)
    monkeypatch.setitem(files.LIMITS, limit, 9000)
    monkeypatch.delattr(tabular, "_parse_block")
    with pytest.raises(InputError, match=f"more than 9,000 {limit}"):
        tabular.read_table(tmp_path / put("c.gz", gzip.compress(b"gene\ts1\n" + b"g\t1\n" * 10_000)))


def test_aliases_may_repeat_a_value_but_not_multiply_it(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text("strains: &two [A, B]\nkeep_samples: *two\n")
    assert read_settings(path).keep_samples == ("A", "B")
    path.write_text(f"strains: &a [{'x,' * 200}]\ncovariates: &b [{'*a,' * 200}]\nkeep_samples: [{'*b,' * 200}]\n")
    with pytest.raises(InputError, match="aliases"):
        read_settings(path)


@pytest.mark.parametrize(("row", "message"), [("g0 s1 5", "line 3: gene g0"), ("g1 s1 -5", "line 3, gene g1")])
def test_a_long_table_is_refused_on_its_first_rows(study, monkeypatch, row, message):
    parsed, parse = [], tabular._parse_block
    monkeypatch.setattr(files, "_BLOCK", 1000)
    monkeypatch.setattr(tabular, "_MANY_LINES", 500)
    monkeypatch.setattr(tabular, "_parse_block", lambda block, header: parsed.append(block) or parse(block, header))
    rows = "".join(f"h{i} {sample} 7\n" for sample in ("other", "s1", "s2") for i in range(500))
    with pytest.raises(InputError, match=message):
        study(counts=f"gene sample total\ng0 s1 5\n{row}\n{rows}")
    assert sum(map(len, parsed)) < 1100
    assert study(counts=f"gene sample total\n{rows}").total.sum() == 7000
