"""`trecase init` and `trecase study`, installs outside the checkout, and the commands in the docs."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import chdir
from functools import partial
from pathlib import Path

import pytest
import typer
import yaml
from matplotlib import pyplot
from rich.console import Console

import trecase
from run.support import ROOT, blocks, papermill, trecase_here, write_notebook
from shared_data import SHARED, needs_shared
from trecase import bundled, cli
from trecase.bundled import make_working_copy
from trecase.run.study import run_study

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: The pages whose commands need nothing but the example.
RUNNABLE = ("README.md", "running.md", "jupyterlab.md", "report.md", "results.md")


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params").mkdir()
    (tmp_path / "params" / "example.yaml").write_text("mine")
    assert "Left as they were: 1 file" in " ".join(make_working_copy(tmp_path))
    assert (tmp_path / "params" / "example.yaml").read_text() == "mine"
    assert (tmp_path / "notebooks" / "01_qc.ipynb").is_file()


def test_init_drafts_a_study_that_loads_once_the_parents_are_filled_in(tmp_path):
    assert "Fill in each" in trecase_here("init", tmp_path, "--counts", ROOT / "data" / "counts.tsv").stdout
    with pytest.raises(trecase.InputError, match="mother"):
        trecase.load(tmp_path / "study.yaml")
    shutil.copy(ROOT / "data" / "samples.tsv", tmp_path)
    assert trecase.load(tmp_path / "study.yaml").total.shape == (1500, 24)


def test_study_takes_parameters_and_refuses_unknown_ones(tmp_path, monkeypatch):
    source = write_notebook(
        tmp_path / "toy.ipynb", "size = 'quick'\nalpha = 0.5\noutput = '.'", "print(size, 2 * alpha)"
    )
    monkeypatch.setattr(bundled, "studies", lambda: {"toy": source})
    with pytest.raises(trecase.InputError, match="Did you mean `alpha`"):
        run_study("toy", tmp_path / "out", {"alfa": "1"}, Console(quiet=True))
    page = run_study("toy", tmp_path / "out", {"size": "full", "alpha": "1e-3"}, Console(quiet=True))
    assert "full 0.002" in page.read_text()
    assert json.loads(page.with_name("provenance.json").read_text())["format"] == 2


def test_environment_has_every_dependency():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    *conda, others = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert set(wanted) <= {entry.replace("-base", "") for entry in [*conda, *others["pip"]]}


def commands(page):
    lines = "\n".join(blocks(page, ("sh", "bash", "console", ""))).replace("\\\n", " ").splitlines()
    typed = (re.match(r"(?:\$ )?(?:uv run )?((?:trecase|papermill) .*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in typed if match]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_documented_commands_and_options_exist(page):
    group = typer.main.get_command(cli.app)
    for program, name, *words in commands(page):
        if program == "trecase" and not name.startswith("-") and "--help" not in words:
            assert group.commands[name].make_context(name, words).params


@pytest.fixture(scope="module")
def working_copy(tmp_path_factory):
    """Its folder, and the commands that have succeeded there, which several pages give."""
    folder = tmp_path_factory.mktemp("manual")
    make_working_copy(folder)
    return folder, []


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if page.name in RUNNABLE], ids=lambda page: page.name)
def test_documented_commands_run(page, working_copy):
    folder, succeeded = working_copy
    programs = {"papermill": papermill, "trecase": partial(trecase_here, pipeline=bundled.pipeline())}
    for program, *words in commands(page):
        if words not in succeeded:
            done = programs[program](*words, cwd=folder)
            assert done.returncode == 0, (words, done.stderr)
            succeeded.append(words)
    pyplot.switch_backend("agg")
    with chdir(folder):
        exec("\n".join(blocks(page, ["python"])), {})
    pyplot.close("all")


@pytest.mark.slow
@needs_shared
def test_the_tutorial_runs_as_written(tmp_path):
    page, data = ROOT / "docs" / "tutorial.md", SHARED / "data" / "santini2021-mouse-blastocyst"
    shutil.copy(data / "d_disjointexons_counts.csv", tmp_path)
    for name in ("rnaseq_300320.csv", "anno_bigger100_nonoverlap.bed"):
        (tmp_path / name).write_bytes(gzip.decompress((data / f"{name}.gz").read_bytes()))
    for language, name in (("csv", "samples.csv"), ("yaml", "blastocysts.yaml")):
        (tmp_path / name).write_text(*blocks(page, [language]))
    test_documented_commands_run(page, (tmp_path, []))
    assert "Slc38a4,paternal" in (tmp_path / "strong.csv").read_text()


@pytest.mark.slow
@pytest.mark.install
@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install_runs_the_example_read_only_and_without_a_kernelspec(source, tmp_path):
    home, environment, project = (tmp_path / name for name in ("home", "an environment", "my project"))
    home.mkdir()

    def uv(*words):
        subprocess.run(["uv", *map(str, words)], cwd=tmp_path, check=True, capture_output=True)

    uv("venv", "--python", sys.executable, environment)
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    uv("pip", "install", "--python", environment, "--link-mode", "copy", package)
    shutil.rmtree(environment / "share" / "jupyter" / "kernels")
    installed = next(environment.glob("lib/*/site-packages/trecase"))
    folders = [installed, *filter(Path.is_dir, installed.rglob("*"))]
    for folder in folders:
        (folder / "__pycache__").touch()  # a file in its place stops root too, which ignores permissions
        folder.chmod(0o555)
    try:
        for words in (["init", project], ["run", project / "params" / "example.yaml"]):
            variables = {"HOME": str(home), "PATH": os.defpath}
            done = subprocess.run(
                [environment / "bin" / "trecase", *words],
                cwd=home,
                env=variables,
                capture_output=True,
                text=True,
            )
            assert (done.returncode, done.stderr) == (0, "")
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert "will be compiled" in done.stdout
    assert "CxW_F4 is excluded" in done.stdout
    assert (home / "reports" / "example" / "index.html").stat().st_size > 100_000
