"""A run replaces the previous run's files when it is complete, and never anything else."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from run.support import command, contents, finished_run, trecase_here, write_notebook, write_study
from trecase.errors import InputError, NotebookError
from trecase.run.folder import run_folder
from trecase.run.kernel import Kernel


def publish(output, files):
    with run_folder(output) as folder:
        for name, text in ({"index.html": "page"} | files).items():
            (folder.staging / name).parent.mkdir(exist_ok=True)
            (folder.staging / name).write_text(text)
        folder.publish({"versions": {"trecase": "0"}})


def test_a_run_replaces_only_the_previous_runs_files(tmp_path):
    publish(tmp_path, {"results/old.tsv": "old", "results/genes.tsv": "old"})
    (tmp_path / "results" / "mine.tsv").write_text("mine")
    publish(tmp_path, {"results/genes.tsv": "new"})
    assert contents(tmp_path / "results") == {"genes.tsv": b"new", "mine.tsv": b"mine"}
    assert {path.name for path in tmp_path.iterdir()} == {"results", "index.html", "provenance.json"}


def test_an_edited_file_is_kept(tmp_path):
    publish(tmp_path, {"notebooks/a.ipynb": "old", "notebooks/b.ipynb": "old", "gone": "old"})
    for name in ("notebooks/a.ipynb", "gone"):
        (tmp_path / name).write_text("edited")
    publish(tmp_path, {"notebooks/a.ipynb": "new", "notebooks/b.ipynb": "new"})
    (earlier,) = (tmp_path / "earlier").iterdir()
    assert contents(earlier) == {"notebooks/a.ipynb": b"edited", "gone": b"edited"}
    assert contents(tmp_path / "notebooks") == {"a.ipynb": b"new", "b.ipynb": b"new"}


def test_a_run_never_replaces_another_studys_results(tmp_path):
    def run(*words):
        return trecase_here("run", *words, cwd=project)

    project = tmp_path / "project"
    for tissue in ("liver", "brain"):
        write_study(project / tissue)
    sheet = project / "brain" / "data" / "samples.tsv"
    sheet.write_text(sheet.read_text() + "\n")
    assert run("liver/study.yaml").returncode == 0
    liver = contents(project / "reports" / "study")
    assert "reports/brain-study/index.html" in run("brain/study.yaml").stdout
    refused = run("brain/study.yaml", "--output", "reports/study")
    assert (refused.returncode, "another study" in refused.stderr) == (2, True)
    assert trecase_here("study", "zou", "--output", "reports/study", cwd=project).returncode == 2
    assert contents(project / "reports" / "study") == liver

    project = project.rename(tmp_path / "moved")
    done = run("liver/study.yaml", "--set", "samples=brain/data/samples.tsv")
    (earlier,) = (project / "reports" / "study" / "earlier").iterdir()
    assert f"The previous run is in {earlier}." in done.stdout
    assert contents(earlier) == liver


@pytest.mark.parametrize("notebooks_before", [0, 1])
def test_a_kernel_that_dies_outside_a_notebook_is_an_error(tmp_path, notebooks_before):
    own, others = write_notebook(tmp_path / "own.ipynb", ""), psutil.Process().children()
    with Kernel(tmp_path) as kernel:
        for _ in range(notebooks_before):
            kernel.execute(own, own, {})
        (process,) = set(psutil.Process().children()) - set(others)
        process.kill()
        with pytest.raises(NotebookError, match="the kernel died"):
            kernel.execute(own, own, {})


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_in_a_notebook_is_one_line(tmp_path):
    own = write_notebook(tmp_path / "own.ipynb", "", "open('/dev/full', 'wb', buffering=0).write(b'x')")
    with Kernel(tmp_path) as kernel, pytest.raises(NotebookError, match=r"^own.ipynb: .*No space left on device$"):
        kernel.execute(own, own, {})


def test_a_signal_while_reading_is_one_message(tmp_path):
    settings = write_study(tmp_path)
    counts = tmp_path / "data" / "counts.tsv"
    counts.unlink()
    os.mkfifo(counts)
    words = command("run", settings, pipeline=False)
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert wait_until(lambda: psutil.Process(process.pid).children())
        process.terminate()
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.splitlines()[0], errors.count("\n")) == (1, "Interrupted.", 2)
    assert not (tmp_path / "reports").exists()


@pytest.mark.parametrize("mine", ["index.html", "provenance.json", "results/genes.tsv", "results"])
def test_a_users_file_in_the_way_stops_the_run(tmp_path, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text('{"format": 1, "files": []}')
    before = contents(tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        publish(tmp_path, {"results/genes.tsv": "new"})
    assert contents(tmp_path) == before


def test_an_input_among_the_previous_results_is_kept(tmp_path):
    publish(tmp_path, {"results/samples.tsv": "edited into a sheet"})
    with pytest.raises(InputError, match="is an input"), run_folder(tmp_path) as folder:
        folder.claim([], [tmp_path / "results" / "samples.tsv"])


def test_a_record_cannot_name_files_outside_its_folder(tmp_path):
    publish(tmp_path / "run", {})
    (tmp_path / "mine").write_text("mine")
    record = tmp_path / "run" / "provenance.json"
    files = {"files": ["index.html", "../mine", str(tmp_path / "mine")]}
    record.write_text(json.dumps(json.loads(record.read_text()) | files))
    publish(tmp_path / "run", {})
    assert (tmp_path / "mine").exists()


def test_a_second_run_into_one_folder_is_refused(tmp_path):
    with run_folder(tmp_path) as first:
        with pytest.raises(InputError, match="Another run"):
            publish(tmp_path, {})
        assert first.staging.is_dir()


@pytest.mark.parametrize("moves", [0, 1, 2])
def test_publishing_that_was_cut_short_shows_no_page_and_is_finished_later(tmp_path, monkeypatch, moves):
    publish(tmp_path, {"a": "old", "gone": "old"})
    move, allowed = shutil.move, iter(range(moves))

    def failing(source, target):
        if next(allowed, None) is None:
            raise OSError("cut short")
        move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", failing)
        with pytest.raises(OSError, match="cut short"):
            publish(tmp_path, {"a": "new", "b": "new"})
    assert not (tmp_path / "index.html").exists()
    with run_folder(tmp_path):
        pass
    files = contents(tmp_path)
    assert (set(files), files["a"]) == ({"a", "b", "index.html", "provenance.json"}, b"new")


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("import trecase; raise trecase.InputError('Mend row 3.')", 2, "Error: Mend row 3.\n"),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("import sys; sys.exit(0)", 1, "stopped before its last cell"),
    ],
)
def test_a_failing_notebook_leaves_the_previous_run(tmp_path, code, status, message):
    settings, previous, _ = finished_run()
    output = shutil.copytree(previous, tmp_path / "out")
    own = write_notebook(tmp_path / "own.ipynb", "", code, "print('never')")
    done = trecase_here("run", settings, "--output", output, "--set", f"notebooks={own}")
    assert done.returncode == status
    assert done.stderr == message if status == 2 else message in done.stderr
    assert contents(output) == contents(previous)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_previous_run_and_no_kernel(tmp_path, number):
    settings, previous, _ = finished_run()
    output, started = shutil.copytree(previous, tmp_path / "out"), tmp_path / "started"
    own = write_notebook(tmp_path / "own.ipynb", "", f"open({str(started)!r}, 'w'); import time; time.sleep(300)")
    words = command("run", settings, "--output", output, "--set", f"notebooks={own}", pipeline=False)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while not started.exists() and process.poll() is None:
            time.sleep(0.05)
        kernels = psutil.Process(process.pid).children()
        process.send_signal(number)
        _, errors = process.communicate(timeout=60)
    assert kernels
    assert wait_until(lambda: not any(map(alive, kernels)))
    assert contents(output) == contents(previous)
    if number != signal.SIGKILL:
        assert (process.returncode, errors.splitlines()[0]) == (1, "Interrupted.")
    publish(output, {})
    assert not list(Path(output).glob(".trecase-unfinished"))


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not condition() and time.monotonic() < end:
        time.sleep(0.1)
    return condition()


@pytest.mark.slow
def test_four_runs_at_once_agree(tmp_path):
    settings, previous, _ = finished_run()
    outputs = [tmp_path / str(number) for number in range(4)]
    words = "run", settings, "--set", "notebooks=none", "--output"
    runs = [subprocess.Popen(command(*words, output, pipeline=["03_trecase.ipynb"])) for output in outputs]
    assert [run.wait() for run in runs] == [0] * 4
    for output in outputs:
        assert (output / "results/genes.tsv").read_bytes() == (previous / "results/genes.tsv").read_bytes()
