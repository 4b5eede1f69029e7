"""The command, small notebooks, and one finished run of a study whose names are all awkward."""

import io
import os
import pickle
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pytest

from simulated import every, study
from trecase import bundled, cli
from trecase.simulation import write_experiment

ROOT = Path(__file__).parents[2]
#: Imprinted genes, so that they reach the figures and tables of calls.
ODD_GENES = ["<b>x</b>", "=1+1", "SEPT2", "</script><i>y", "$a_$b", "0012", "NA"]
ODD_SAMPLE = "<b>s</b>"
_WITH_NOTEBOOKS = (
    "from trecase import bundled as b, cli; b.pipeline = lambda: [b.NOTEBOOKS / x for x in {}]; cli.main()"
)
#: The command, without an optional parser of jsonschema's that takes a second to load.
_PAPERMILL = "import sys; sys.modules['rfc3987_syntax'] = None; from papermill.cli import papermill; papermill()"


def command(*words, pipeline=True):
    """`trecase`; with none or only some of the built-in notebooks where a test is about the runner alone."""
    program = ["-m", "trecase"] if pipeline is True else ["-c", _WITH_NOTEBOOKS.format(pipeline or [])]
    return [sys.executable, *program, *map(str, words)]


def trecase_command(*words, cwd=None):
    return subprocess.run(command(*words), cwd=cwd, capture_output=True, text=True, timeout=600)


def trecase_here(*words, cwd=".", pipeline=()):
    """The same in this process, which has its imports already, and with only these built-in notebooks."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with (
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as errors,
        pytest.raises(SystemExit) as end,
    ):
        patch.chdir(cwd)
        patch.setattr(sys, "argv", ["trecase", *map(str, words)])
        patch.setattr(bundled, "pipeline", lambda: [bundled.NOTEBOOKS / name for name in pipeline])
        cli.main()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return subprocess.CompletedProcess(words, end.value.code, out.getvalue(), errors.getvalue())


def papermill(*words, cwd):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    words = [sys.executable, "-c", _PAPERMILL, *map(str, words)]
    return subprocess.run(words, cwd=cwd, capture_output=True, text=True, env=os.environ | {"PATH": path})


def write_notebook(path, *sources):
    """The first source is the `parameters` cell."""
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    cells[0].metadata["tags"] = ["parameters"]
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("# Mine"), *cells]), path)
    return path


def write_study(folder, extra=""):
    """Strain 129_1 is a number to papermill's YAML reader."""
    plant = {"b1": every(20, 3.0), "mean": 800.0}
    _, experiment = study(300, plant=plant, x=20, inbreds=2, strains=("129_1", "<i>B"))
    genes, samples = experiment.genes.copy(), experiment.samples.copy()
    genes.loc[np.arange(len(ODD_GENES)) * 20 + 19, "gene"] = ODD_GENES
    samples.loc[0, "sample"] = ODD_SAMPLE
    write_experiment(replace(experiment, genes=genes, samples=samples), folder / "data")
    keys = "".join(f"{name}: data/{name}.tsv\n" for name in ("counts", "samples", "genes"))
    (folder / "study.yaml").write_text(f"{keys}strains: [129_1, <i>B]\n{extra}")
    return folder / "study.yaml"


@cache
def finished_run():
    """The settings file, the run's folder and the command's output. Tests must leave them as they are."""
    folder = Path(os.environ["TRECASE_TEST_FOLDER"])
    with closing(sqlite3.connect(folder / "lock", timeout=600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")  # the first worker runs it for all
        if not (folder / "done").exists():
            (folder / "done").write_bytes(pickle.dumps(_run_in(folder)))
    settings, done = pickle.loads((folder / "done").read_bytes())
    assert done.returncode == 0, done.stderr
    return settings, folder / "reports" / "study", done


def _run_in(folder):
    (folder / "in put").mkdir()
    write_notebook(
        folder / "in put" / "my notebook.ipynb",
        "fdr = 0.5",
        "from trecase.notebook import Step\nstep = Step(globals())",
        "step.conclude(f'My own count is {len(step.fitted)} at {fdr}.')",
    )
    settings = write_study(folder / "in put", "notebooks: my notebook.ipynb\n")
    return settings, trecase_command("run", settings, cwd=folder)


def blocks(page, languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def contents(folder):
    """Every file but those of an unfinished run."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".trecase-unfinished" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
