"""The notebooks as they are committed, and `Step`."""

import json
import re
import shutil

import nbformat
import pandas as pd
import pytest
import yaml

import generate
import trecase
from run.support import ROOT, blocks, contents, write_notebook, write_study
from trecase import bundled
from trecase.columns import GENES
from trecase.notebook import Step
from trecase.notebook.explorer import gene_explorer
from trecase.notebook.parameters import requested
from trecase.run.kernel import execute_notebook
from trecase.settings import Settings
from trecase.settings.file import read_settings

each_notebook = pytest.mark.parametrize("path", bundled.pipeline(), ids=lambda path: path.stem)


def code_of(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def after(*cells, notebook="03_trecase"):
    """A kernel's variables after these cells. None stands for the notebook's `parameters` cell."""
    names = {"In": [""]}
    for cell in cells:
        names["In"].append(cell or code_of(bundled.NOTEBOOKS / f"{notebook}.ipynb")[0].source)
        exec(names["In"][-1], names)
    return names


def injected(**values):
    return "# Parameters\n" + "".join(f"{name} = {value!r}\n" for name, value in values.items())


def settings_of(names):
    source, overrides, base = requested(names)
    return read_settings(source, overrides=overrides, base=base)


@each_notebook
def test_parameters_are_few_and_show_the_defaults_and_there_are_no_outputs(path):
    code, names = code_of(path), after(None, notebook=path.stem)
    shown = {key: names[key] for key in Settings.model_fields if key in names}
    assert 1 < len(shown) < 7
    assert Settings(**shown) == Settings()
    assert all("  # " in line for line in code[0].source.splitlines() if line)
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assigned = {name for cell in code[1:] for name in re.findall(r"^\s*(\w+) = ", cell.source, re.MULTILINE)}
    assert not assigned & set(Settings.model_fields)


def test_only_a_visible_default_gives_way_to_the_file(tmp_path):
    file = write_study(tmp_path, "fdr: 0.2\nsplit_by: sex")
    own = f"settings_file = {str(file)!r}"
    assert settings_of(after(None, own)).fdr == 0.2
    assert settings_of(after(None, own, "fdr = 0.05")).fdr == 0.05
    assert settings_of(after(None, own) | {"fdr": 0.1}).fdr == 0.1
    assert settings_of(after(None, own) | {"prefer_file": False}).fdr == 0.05
    assert settings_of(after(None, own) | {"prefer_file": False, "split_by": None}).split_by is None
    plain = settings_of(after(own, "fdr = 0.05; split_by = None"))  # a notebook without `prefer_file`
    assert (plain.fdr, plain.split_by) == (0.05, "sex")


def test_running_the_parameters_cell_starts_afresh():
    assert settings_of(after(None, "seed = 3")).seed == 3
    assert settings_of(after(None, "seed = 3; genes = ['Xist', 'H19']", None)) == read_settings(bundled.EXAMPLE)


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        (injected(setting_file="mine.yaml"), "Did you mean `settings_file`"),
        (injected(min_totl=3), "Did you mean `min_total`"),
        (injected(config="mine.yaml"), "neither a parameter"),
        ("setting_file = 'mine.yaml'", "Did you mean `settings_file`"),
    ],
)
def test_a_misspelt_parameter_is_refused(cell, advice):
    with pytest.raises(trecase.InputError, match=advice):
        requested(after(None, cell))


def test_the_file_behind_injected_values_is_found_or_refused(tmp_path, monkeypatch):
    values = {name: f"data/{name}.tsv" for name in ("counts", "samples", "genes")} | {"strains": [1291, "<i>B"]}
    names = after(None, injected(**values, fdr=0.1, SEED=2))
    first = write_study(tmp_path / "project" / "first").parent
    monkeypatch.chdir(first.parent)
    found = settings_of(names)
    assert (found.samples, found.strains[0], found.fdr, found.seed) == (first / values["samples"], "129_1", 0.1, 2)
    assert settings_of(after(names["In"][-1])) == found  # a notebook whose `parameters` cell is empty
    shutil.copytree(first, first.with_name("second"))
    with pytest.raises(trecase.InputError, match=r"first.* or .*second.*`settings_file`"):
        requested(names)
    (tmp_path / "far" / "away").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "far" / "away")
    with pytest.raises(trecase.InputError, match=r"not found.*`settings_file`"):
        requested(names)


@pytest.mark.parametrize("start", ["project", "project/notebooks", "project/notebooks/studies", "elsewhere"])
def test_the_example_is_the_working_copys_own(start, tmp_path, monkeypatch):
    bundled.make_working_copy(tmp_path / "project")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / start)
    root = bundled.ROOT if start == "elsewhere" else tmp_path / "project"
    for names in (after(None), after(None, injected(**yaml.safe_load(bundled.EXAMPLE.read_text())))):
        assert settings_of(names).counts == root / "data" / "counts.tsv"
        assert requested(names).name == "example"


@pytest.mark.parametrize("change", [{"fdr": 5}, {"settings_file": "absent.yaml"}, {"genes": pd.DataFrame()}])
def test_a_failed_load_is_one_line_and_leaves_nothing_of_the_previous_study(change, tmp_path):
    names = {"settings_file": write_study(tmp_path), "output": tmp_path / "out", "mine": pd.DataFrame()}
    names["step"] = step = Step(names)
    names |= {"experiment": step.load(), "checked": step.checked, "levels": step.levels(step.checked)} | change
    names["step"] = step = Step(names)
    for use in (step.load, lambda: step.fitted, lambda: step.say("Anything.")):
        with pytest.raises(trecase.InputError) as error:
            use()
    (line,) = error.value._render_traceback_()
    assert not re.search("--set|\n", line)
    assert set(names) == {"settings_file", "output", "mine", "step", *change}


def test_the_opening_names_the_study_its_samples_warnings_and_folder(tmp_path, capsys):
    file = write_study(tmp_path, "fdr: 0.2")
    Step({"settings_file": file, "genes": "none", "output": tmp_path / "out"}).introduce()
    said = capsys.readouterr().out
    for words in (file, "fdr: 0.2", "samples are used", "Warning: No gene has a chromosome", tmp_path / "out"):
        assert str(words) in said
    Step({"settings_file": file, "genes": "none", "output": tmp_path / "out"}).introduce("bias")
    assert "No gene has a chromosome" not in capsys.readouterr().out


def test_a_folder_holds_results_of_one_analysis_and_loses_no_file(tmp_path):
    parameters, table = {"settings_file": write_study(tmp_path), "output": tmp_path / "out"}, pd.DataFrame({"x": [1]})
    (tmp_path / "out" / "results").mkdir(parents=True)
    for name in ("notes", "samples"):
        (tmp_path / "out" / "results" / f"{name}.tsv").write_text(f"my {name}")

    def present():
        return {path.name for path in (tmp_path / "out").glob("[rf]*/*")}

    first = Step(parameters)
    first.save("first", first.checked)
    with first.figure("first", "A line.") as ax:
        ax.plot([1, 2])
    Step(parameters).save("same", table)
    assert present() == {"notes.tsv", "samples.tsv", "first.tsv", "first.svg", "same.tsv"}
    Step(parameters | {"fdr": 0.1}).save("second", table)
    assert present() == {"notes.tsv", "second.tsv"}
    first.save("late", table)  # from a kernel that was left open
    assert present() == {"notes.tsv", "late.tsv"}
    earlier = contents(tmp_path / "out" / "earlier")
    assert (len(earlier), b"my samples" in earlier.values()) == (6, True)
    with pytest.raises(trecase.InputError, match="another name"):
        first.save("genes", table)


def test_the_manuals_code_runs_in_a_kernel_started_in_notebooks(tmp_path):
    """After notebook 05, whose names it must leave alone. Plots go on showing to the end."""
    bundled.make_working_copy(tmp_path)
    manual = [block for page in ("README.md", "docs/jupyterlab.md") for block in blocks(ROOT / page, ["python"])]
    plot = "plots.top_genes(levels[0], 'paternal');"
    shipped = [cell.source for cell in code_of(bundled.NOTEBOOKS / "05_imprinting.ipynb")]
    cells = [*shipped, plot, plot, *manual[:-1], shipped[0], manual[-1], "assert tables.calls", plot]
    source = write_notebook(tmp_path / "notebooks" / "mine.ipynb", *cells)
    executed = execute_notebook(source, source, {}).cells
    assert ["image/png" in json.dumps(cell) for cell in executed if cell.source == plot] == [True] * 3
    assert [path.read_bytes()[:4] for path in source.parent.glob("*.pdf")] == [b"%PDF"] * 2
    assert (tmp_path / "reports" / "example.notebooks" / "results" / "my_genes.tsv").is_file()


def test_settings_page_is_current():
    assert generate.PAGE.read_text() == generate.settings_page(), "run: python docs/generate.py"


@pytest.mark.slow
@each_notebook
def test_notebook_runs_alone_on_the_example(path, execute, tmp_path):
    notebook = execute(path, tmp_path / "notebooks" / path.name)
    applies = path.stem != "07_levels"  # the example has no levels
    assert ("image/svg+xml" in json.dumps(notebook)) == applies
    assert (tmp_path / "reports" / "example.notebooks" / "results" / "samples.tsv").is_file() == applies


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


def test_the_calls_and_their_records_are_read_back(tmp_path):
    parameters = {"settings_file": write_study(tmp_path), "output": tmp_path / "out"}
    first = Step(parameters)
    assert first.read_calls() is None
    calls = first.write_calls(trecase.call_genes(trecase.fit_genes(trecase.estimate_samples(first.stage))))
    again = Step(parameters).read_calls()
    assert again.applied == calls.applied
    pd.testing.assert_frame_equal(again.table, calls.table)
    (first.folder / "results" / "applied.json").unlink()
    assert Step(parameters).read_calls() is None
    assert Step(parameters).applied == calls.applied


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
        Step({"counts": files["counts"]}).load()


def test_explorer_follows_the_search(tmp_path):
    experiment = trecase.load(write_study(tmp_path))
    search, picture, estimates = gene_explorer(experiment, trecase.check(experiment), trecase.fit(experiment)).children
    search.value = "<B>X</B>"
    assert "&lt;b&gt;x&lt;/b&gt;" in estimates.value
    assert ">paternal<" in estimates.value
    assert GENES["parent_log2fc"] in estimates.value
    assert b"<svg" in bytes(picture.value)
    search.value = "SEPT22"
    assert "Did you mean <code>SEPT2</code>" in estimates.value


def test_explorer_has_a_column_for_each_level(tmp_path):
    experiment = trecase.load(write_study(tmp_path, "split_by: sex"))
    estimates = gene_explorer(experiment, trecase.check(experiment), trecase.fit(experiment)).children[-1].value
    assert re.findall(r"<th [^>]*>(\w+)", estimates) == ["column", *experiment.samples["sex"].unique(), "meaning"]
    assert "129_1 and &lt;i&gt;B" in estimates
