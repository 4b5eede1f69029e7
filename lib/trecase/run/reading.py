"""A run's counts are read in a process of their own, so that the command holds neither them nor pandas meanwhile."""

import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import trecase
from trecase.errors import NotebookError
from trecase.settings import Settings


class Summary(NamedTuple):
    """What the command needs of the experiment."""

    settings: Settings
    files: tuple[Path, ...]
    fingerprint: str
    text: str


def parse(file: Path, overrides: Mapping[str, str], target: Path) -> Summary:
    """Leave the experiment in `target`, for `handover.read_parsed`. An error of `trecase.load` is raised here."""
    target.unlink(missing_ok=True)  # a killed run's reader may still write to it
    command = [sys.executable, "-P", "-c", f"import gc; gc.set_threshold(100_000); import {__name__} as m; m._parse()"]
    request, environment = pickle.dumps((file, overrides, target)), {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    done = subprocess.run(command, input=request, stdout=subprocess.PIPE, env=environment, check=False)
    if done.returncode:
        raise NotebookError("Reading the counts stopped; memory may have run out.")
    if isinstance(answer := pickle.loads(done.stdout), Exception):
        raise answer
    return answer


def _parse() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command ends this process
    file, overrides, target = pickle.load(sys.stdin.buffer)
    answer: Summary | Exception
    try:
        with target.open("wb") as stream, redirect_stdout(sys.stderr):
            experiment = trecase.load(file, overrides=overrides)
            answer = Summary(experiment.settings, experiment.files, experiment.fingerprint(), str(experiment))
            pickle.dump((experiment, answer.fingerprint), stream, protocol=5)
    except Exception as error:
        error.add_note(traceback.format_exc())
        answer = error
    pickle.dump(answer, sys.stdout.buffer)
