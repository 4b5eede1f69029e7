"""A whole run: its tables, its record and its notebooks."""

import hashlib
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import trecase
from run.support import contents, finished_run, papermill, trecase_here, write_notebook
from trecase import bundled
from trecase.frames import write_tsv
from trecase.report.paths import RelativePaths
from trecase.run.kernel import execute_notebook


@pytest.mark.parametrize(("name", "call"), [("genes", "fit"), ("samples", "check"), ("imbalance", "imbalance")])
def test_tables_are_what_the_library_returns(name, call):
    settings, output, _ = finished_run()
    expected = getattr(trecase, call)(trecase.load(settings))
    text = [column for column, dtype in expected.dtypes.items() if dtype.kind not in "iufb"]
    written = pd.read_csv(
        output / "results" / f"{name}.tsv",
        sep="\t",
        dtype=dict(expected.dtypes),
        keep_default_na=False,
        na_values={column: [""] for column in expected if column not in text},
    )
    if name == "imbalance":
        expected = expected[expected["status"] != "no_reads"].reset_index(drop=True)
    pd.testing.assert_frame_equal(written, expected, rtol=5e-6, atol=0)


def test_files_have_six_digits_and_whole_numbers(tmp_path):
    values = [1 / 3, -2e-7 / 3, 1e-300 / 3, 123456789.0, 1234567.8, 0.99999999, 0.0, np.inf, np.nan]
    write_tsv(pd.DataFrame({"gene": "a", "x": values}), tmp_path / "t.tsv")
    written = [line[2:] for line in (tmp_path / "t.tsv").read_text().splitlines()[1:]]
    assert written == ["0.333333", "-6.66667e-8", "3.33333e-301", "123456789", "1234568", "1", "0", "inf", ""]


def test_provenance_lists_the_inputs_and_every_file():
    settings, output, _ = finished_run()
    record = json.loads((output / "provenance.json").read_text())
    counts = settings.parent.resolve() / "data" / "counts.tsv"
    checksums = {entry["path"]: entry["sha256"] for entry in record["inputs"]}
    assert (record["format"], record["seed"], record["settings"]["strains"]) == (2, 0, ["129_1", "<i>B"])
    assert checksums[str(counts)] == hashlib.sha256(counts.read_bytes()).hexdigest()
    assert {*record["files"], "provenance.json"} == set(contents(output))
    assert {"01_qc", "03_trecase", "total"} <= set(record["timings"])


def test_only_the_record_has_full_paths():
    settings, output, _ = finished_run()
    private = settings.parents[1].name.encode()
    assert [name for name, data in contents(output).items() if private in data] == ["provenance.json"]
    assert "<code>data/counts.tsv</code>" in (output / "notebooks" / "01_qc.html").read_text()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`/home/o'é/liver/a.tsv` and /home/o'é/b.tsv", "`a.tsv` and ../b.tsv"),
        ('<code>/home/o&#x27;é/liver/a</code> x = "/home/o\'\\u00e9/liver/a"', '<code>a</code> x = "a"'),
        ("https://example.org/home/a Zm9v/home/YmFy /data/a", None),
    ],
)
def test_paths_are_shown_from_the_settings_file(text, shown):
    assert RelativePaths(Path("/home/o'é/liver"))(text) == (shown or text)


def test_the_terminal_and_the_report_name_a_notebook_that_is_not_ours():
    _, output, done = finished_run()
    assert "my notebook.ipynb is not part of trecase, and runs after" in done.stdout
    assert "<code>my notebook.ipynb</code> is not part of trecase" in (output / "index.html").read_text()


def test_they_also_say_that_it_replaces_one_of_ours(tmp_path):
    own = write_notebook(tmp_path / "01_qc.ipynb", "counts = None", "print(counts)")
    words = "run", finished_run()[0], "-o", tmp_path, "--set", f"notebooks={own}"
    done = trecase_here(*words, pipeline=["01_qc.ipynb"])
    assert done.returncode == 0, done.stderr
    assert "runs in place of the built-in 01_qc" in done.stdout
    assert "runs in place of the built-in <code>01_qc</code>" in (tmp_path / "index.html").read_text()
    assert "trecase {test}" not in (tmp_path / "notebooks" / "01_qc.html").read_text()


def test_the_command_holds_no_arrays_while_the_notebooks_run():
    code = "import sys; from trecase import cli; from trecase.run import kernel, pipeline; kernel._papermill(); "
    code += "print(*{'numpy', 'pandas', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_no_notebook_warns():
    _, output, done = finished_run()
    notebooks = [nbformat.read(path, 4) for path in output.glob("notebooks/*.ipynb")]
    outputs = [output for nb in notebooks for cell in nb.cells for output in cell.get("outputs", [])]
    assert len(notebooks) == 8
    assert [x for x in outputs if x.output_type == "error" or x.get("name") == "stderr"] == []
    assert done.stderr == ""


def test_own_notebook_gets_the_settings_and_reaches_the_report():
    assert "My own count is 320 at 0.05." in (finished_run()[1] / "index.html").read_text()


def test_executed_notebook_reruns_in_a_moved_folder_without_spoiling_it(execute, tmp_path):
    moved = shutil.copytree(finished_run()[1], tmp_path / "moved")
    before, notebook = contents(moved), moved / "notebooks" / "05_imprinting.ipynb"
    execute(notebook, notebook.with_name("again.ipynb"))
    after = contents(moved)
    assert {name: after[name] for name in before} == before
    assert "image/svg+xml" in after["notebooks/again.ipynb"].decode()


def test_executed_notebook_takes_edits_to_its_first_cell(execute, tmp_path):
    moved = shutil.copytree(finished_run()[1], tmp_path / "moved")
    path = moved / "notebooks" / "05_imprinting.ipynb"
    notebook = nbformat.read(path, 4)
    figures = [x.data for cell in notebook.cells for x in cell.get("outputs", []) if "image/svg+xml" in x.data]
    assert {figure["text/html"][:20] for figure in figures} == {'<img src="data:image'}  # needs no trust
    notebook.cells[1].source = notebook.cells[1].source.replace("fdr = 0.05", "fdr = 0.2")
    nbformat.write(notebook, path)
    assert "At a false discovery rate of 0.2," in json.dumps(execute(path, path))
    assert (moved / "rerun" / "results" / "genes.tsv").is_file()


def test_values_are_written_into_the_parameters_cell(tmp_path):
    cell = "é = 'é'; a = [\n  1,\n]  # kept\nb: int = 2\nc = 2 * b"
    source = write_notebook(tmp_path / "own.ipynb", cell, "print(a, c, d)")
    _, first, second = execute_notebook(source, source, {"a": 'x"', "b": 3, "d": None}).cells
    assert first.source == 'é = \'é\'; a = "x\\""  # kept\nb: int = 3\nc = 2 * b\nd = None'
    assert second.outputs[0].text == 'x" 6 None\n'


def test_papermill_fails_on_a_misspelt_parameter(tmp_path):
    done = papermill(bundled.NOTEBOOKS / "01_qc.ipynb", "out.ipynb", "-p", "setting_file", "mine.yaml", cwd=tmp_path)
    assert done.returncode
    assert "Did you mean `settings_file`?" in done.stderr
    assert not (tmp_path / "reports").exists()


def test_plain_papermill_reads_the_settings_file_as_the_command_does(tmp_path):
    settings, output, _ = finished_run()
    (tmp_path / "deep").mkdir()
    relative = shutil.copytree(settings.parent, tmp_path / "deep" / "copy").relative_to(tmp_path) / settings.name
    done = papermill(bundled.NOTEBOOKS / "03_trecase.ipynb", "out.ipynb", "-f", relative, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    written = tmp_path / "reports" / "study.notebooks" / "results" / "genes.tsv"
    assert written.read_bytes() == (output / "results" / "genes.tsv").read_bytes()
    assert "widget-view" in (tmp_path / "out.ipynb").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("fdrr=0.1", "Did you mean `fdr`"),
        ("fdr", "KEY=VALUE"),
        ("counts=absent.tsv", "absent.tsv"),
        ("notebooks=absent.ipynb", "cannot read the notebook"),
    ],
)
def test_bad_settings_are_one_message_and_leave_no_folder(tmp_path, change, message):
    done = trecase_here("run", finished_run()[0], "--set", change, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_an_absent_scheduler_stops_the_run_before_it_reads(tmp_path):
    with socket.socket() as held:  # ours, and not listening
        held.bind(("127.0.0.1", 0))
        address = f"scheduler=tcp://127.0.0.1:{held.getsockname()[1]}"
        impatient = "from trecase import cli, workers; workers._CONNECT_SECONDS = 0.5; cli.main()"
        words = [sys.executable, "-c", impatient, "run", finished_run()[0], "--set", address]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert list(tmp_path.iterdir()) == []
