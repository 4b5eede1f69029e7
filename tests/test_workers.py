"""Threads and a Dask cluster of separate processes on loopback give the same results."""

import os
import socket
from functools import partial

import pandas as pd
import pytest

import trecase
from simulated import study
from trecase import bundled
from trecase.models.paper import calibration
from trecase.workers import Workers, chunks

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def scheduler():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, silence_logs=50) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("size", [0, 1, 4096, 4097, 10_000])
def test_chunks_cover_each_item_once(size):
    assert [k for part in chunks(size) for k in range(size)[part]] == list(range(size))


@pytest.mark.parametrize(("threads", "levels", "each"), [(2, 5, 1), (2, 1, 2), (8, 2, 4), (8, 5, 3)])
def test_levels_share_the_threads(threads, levels, each):
    settings = study(20)[1].with_settings(threads=threads).settings
    found = Workers(settings).each(lambda _: Workers(settings).threads, dict.fromkeys(map(str, range(levels))))
    assert (set(found.values()), Workers(settings).threads) == ({each}, threads)


def test_a_cluster_gives_the_same_results(scheduler):
    _, experiment = study(2500, inbreds=2)
    on_cluster = trecase.fit(experiment.with_settings(scheduler=scheduler))
    pd.testing.assert_frame_equal(on_cluster, trecase.fit(experiment), check_exact=True)


def test_levels_side_by_side_give_the_results_of_one_thread(scheduler):
    experiment = trecase.load(bundled.ROOT / "params" / "tissues.yaml").select(genes=slice(150))
    alone = trecase.fit(experiment.with_settings(threads=1))
    for settings in ({"threads": 3}, {"threads": 3, "scheduler": scheduler}):
        pd.testing.assert_frame_equal(trecase.fit(experiment.with_settings(**settings)), alone, check_exact=True)


def test_a_worker_may_die_during_the_permutations(scheduler, tmp_path, monkeypatch):
    _, experiment = study(1500, (4, 4), settings={"method": "paper", "tests": ["parent"], "null_statistics": 1000})
    on_threads = trecase.fit(experiment)

    def dying_once(work, marker, *arguments):
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return work(*arguments)
        os._exit(1)

    monkeypatch.setattr(calibration, "_relabelled", partial(dying_once, calibration._relabelled, tmp_path / "died"))
    on_cluster = trecase.fit(experiment.with_settings(scheduler=scheduler))
    assert (tmp_path / "died").exists()
    pd.testing.assert_frame_equal(on_cluster, on_threads, check_exact=True)


def test_an_absent_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("trecase.workers._CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        _, experiment = study(20, settings={"scheduler": f"tcp://127.0.0.1:{reserved.getsockname()[1]}"})
        with pytest.raises(trecase.InputError, match="No Dask scheduler answers"):
            trecase.fit(experiment)
