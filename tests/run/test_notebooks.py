"""The notebooks as they are committed, and `Step`."""

import json
import re

import nbformat
import pandas as pd
import pytest

import trecase
from run.support import contents, write_study
from trecase import bundled
from trecase.notebook import Step
from trecase.notebook.explorer import gene_explorer
from trecase.notebook.parameters import parameters_cell
from trecase.run import generated
from trecase.run.kernel import execute_notebook
from trecase.settings import Settings

each_notebook = pytest.mark.parametrize("path", bundled.pipeline(), ids=lambda path: path.stem)


@each_notebook
def test_parameters_follow_the_settings_and_there_are_no_outputs(path):
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert code[0].source == parameters_cell(), "run: python -m trecase.run.generated"
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assigned = {name for cell in code[1:] for name in re.findall(r"^\s*(\w+) = ", cell.source, re.MULTILINE)}
    assert not assigned & set(Settings.model_fields)


def test_settings_page_is_current():
    assert generated.PAGE.read_text() == generated.settings_page(), "run: python -m trecase.run.generated"


@pytest.mark.slow
@each_notebook
def test_notebook_runs_alone_on_the_example(path, tmp_path):
    notebook = execute_notebook(path, tmp_path / "notebooks" / path.name, {})
    assert "image/svg+xml" in json.dumps(notebook)
    assert (tmp_path / "reports" / "example.notebooks" / "results" / "samples.tsv").is_file()


def test_tables_are_reused_only_for_the_same_data_and_settings(tmp_path):
    parameters = {"settings_file": write_study(tmp_path), "output": tmp_path / "out"}

    def reused(**changes):
        computed = []
        Step(parameters | changes).table("t", lambda _: computed.append(1) or pd.DataFrame({"x": [1]}))
        return not computed

    assert [reused(), reused(), reused(threads=1), reused(fdr=0.1), reused()] == [
        False,
        True,
        True,
        False,
        False,
    ]
    counts = tmp_path / "data" / "counts.tsv"
    counts.write_text(re.sub(r"\d\n", lambda x: f"{int(x[0]) ^ 1}\n", counts.read_text(), count=1))
    assert not reused()


def test_other_settings_never_write_into_a_finished_run(tmp_path):
    parameters = {"settings_file": write_study(tmp_path), "output": tmp_path / "out"}
    first = Step(parameters)
    assert first.checked["used"].all()
    (first.folder / "provenance.json").write_text(json.dumps({"fingerprint": first.fingerprint}))
    before = contents(first.folder)
    assert len(Step(parameters | {"seed": 1}).checked)
    assert {name: x for name, x in contents(first.folder).items() if not name.startswith("rerun/")} == before


def test_own_data_get_none_of_the_examples_settings(tmp_path):
    write_study(tmp_path)
    files = {name: tmp_path / "data" / f"{name}.tsv" for name in ("counts", "samples")}
    settings = Step(files | {"output": tmp_path}).settings
    assert (settings.genes, settings.known_imprinted) == (None, None)
    with pytest.raises(trecase.InputError, match="`samples`"):
        Step({"counts": files["counts"]})


def test_explorer_follows_the_search(tmp_path):
    experiment = trecase.load(write_study(tmp_path))
    search, picture, estimates = gene_explorer(experiment, trecase.check(experiment), trecase.fit(experiment)).children
    search.value = "<B>X</B>"
    assert "&lt;b&gt;x&lt;/b&gt;" in estimates.value
    assert "paternal" in estimates.value
    assert b"<svg" in bytes(picture.value)
    search.value = "SEPT22"
    assert "Did you mean <code>SEPT2</code>" in estimates.value
