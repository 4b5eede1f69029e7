"""`trecase upgrade`. `version_1` is a run of the example by version 0.1.0, cut down to a few cells of two notebooks."""

import json
from pathlib import Path

import nbformat
import pytest

from run.support import contents, papermill, trecase_here, write_notebook
from trecase import bundled
from trecase.errors import InputError
from trecase.run.upgrade import upgrade

FIXTURE = Path(__file__).with_name("version_1")


@pytest.fixture
def old_run(tmp_path):
    for name in ("notebooks", "results"):
        (tmp_path / name).mkdir()
    for name, data in contents(FIXTURE).items():
        name = name.replace(".json", ".ipynb") if name.startswith("notebooks") else name
        (tmp_path / name).write_text(data.decode().replace("ROOT", bundled.ROOT.as_posix()))
    for name in ("index.html", "results/genes.tsv"):
        (tmp_path / name).write_text("old")
    return tmp_path


def edit(path, *changes):
    text = path.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)


@pytest.mark.parametrize("name", ["01_qc", "06_bias"])  # a function that moved, and a module
def test_an_old_notebook_names_the_command(old_run, name):
    done = papermill(f"{name}.ipynb", "out.ipynb", cwd=old_run / "notebooks")
    assert done.returncode
    assert f"run `trecase upgrade {old_run}`" in done.stderr.strip().splitlines()[-1]


def test_a_run_folder_is_upgraded_and_reruns(execute, old_run):
    notebook = old_run / "notebooks" / "01_qc.ipynb"
    edit(notebook, ("fdr = None", "fdr = 0.2"))
    write_notebook(old_run / "notebooks" / "mine.ipynb", "x = 1")
    before = contents(old_run)
    assert trecase_here("upgrade", old_run, pipeline=bundled.pipeline()).returncode == 0
    after = contents(old_run)
    assert {name: after.get(name.replace(".ipynb", ".old.ipynb"), after[name]) for name in before} == before
    assert "no built-in notebook" in next(upgrade(old_run))

    shown = json.dumps(execute(notebook, notebook))
    assert all(text in shown for text in ("23 of 24 samples", "fdr: 0.2", "strains: [CAST, WSB]"))
    assert (old_run / "rerun" / "results" / "samples.tsv").is_file()
    assert {name for name, data in after.items() if contents(old_run)[name] != data} == {"notebooks/01_qc.ipynb"}


def test_the_users_notebook_of_a_built_in_name_is_left(old_run):
    edit(old_run / "provenance.json", ('"notebooks": []', '"notebooks": ["mine/06_bias.ipynb"]'))
    list(upgrade(old_run))
    assert [path.name for path in old_run.glob("notebooks/*.old.ipynb")] == ["01_qc.old.ipynb"]


def test_a_working_copy_is_upgraded_with_its_parameters(execute, old_run):
    (old_run / "provenance.json").unlink()
    bundled.make_working_copy(old_run)  # today's other notebooks, which must be left
    (old_run / "mine.yaml").write_text("counts: data/counts.tsv\nsamples: data/samples.tsv\nfdr: 0.3\nseed: 4\n")
    path = old_run / "notebooks" / "01_qc.ipynb"
    edit(path, ("settings_file = None", "settings_file = 'mine.yaml'"), ("fdr = None", "fdr = 0.05"))
    edit(path, ("min_total = None", "min_total = 3 * 20"))
    notebook = nbformat.read(path, 4)
    del notebook.cells[1]  # the run's values
    nbformat.write(notebook, path)

    assert sum(line.startswith("Replaced") for line in upgrade(old_run)) == 2
    assert "not at their defaults: `min_total: 60.0`, `seed: 4`." in json.dumps(execute(path, path))
    assert (old_run / "reports" / "mine.notebooks" / "results" / "samples.tsv").is_file()


@pytest.mark.parametrize("names", ["sentences", "error_rate, sentences"])
def test_a_notebook_that_calls_the_stages_is_upgraded_if_its_sentences_have_moved(tmp_path, names):
    bundled.make_working_copy(tmp_path)
    path = tmp_path / "notebooks" / "04_calibration.ipynb"
    edit(path, ("from trecase.report import error_rate", f"from trecase.report import {names}"))
    assert sum(line.startswith("Replaced") for line in upgrade(tmp_path)) == 1
    assert "no built-in notebook" in next(upgrade(tmp_path))


def test_a_folder_without_notebooks_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no `notebooks/`"):
        list(upgrade(tmp_path))
