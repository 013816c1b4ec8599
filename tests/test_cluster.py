"""A real Dask scheduler and two worker processes, all on loopback."""

import os
import signal
import sys
import threading
import time

import oracles
import pytest

import dialact

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    # With a wildcard host or a dashboard, Dask looks for the machine's outside address.
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started


def test_committees_and_folds_equal_local_runs(cluster, calls):
    remote = {"scheduler": cluster.scheduler_address}
    options = {"method": "committee", "members": 3}
    assert dialact.train(calls, **options, **remote).to_text() == dialact.train(calls, **options).to_text()
    assert dialact.crossval(calls, **remote) == dialact.crossval(calls)


def test_a_folder_is_tagged_as_it_is_locally(cluster, command, scheduling, tmp_path):
    assert command("tag", scheduling, "-o", tmp_path / "local")[0] == 0
    assert command("tag", scheduling, "-o", tmp_path / "remote", "--scheduler", cluster.scheduler_address)[0] == 0
    local, remote = ({p.name: p.read_bytes() for p in (tmp_path / name).glob("*.csv")} for name in ("local", "remote"))
    assert len(local) == 3 and local == remote


def test_explanations_equal_local_ones(cluster, command, scheduling, monkeypatch):
    monkeypatch.setattr("dialact.model.explain._IN_ORDER", 50)
    local = command("explain", scheduling / "train.csv")
    assert local[1].count("=>") == 244
    assert command("explain", scheduling / "train.csv", "--scheduler", cluster.scheduler_address) == local


def test_a_worker_killed_midway_changes_nothing(cluster):
    talk, killed = oracles.random_dialogues(0, 60, 60), []

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while not killed and time.monotonic() < deadline:
            for nanny in cluster.workers.values():
                if len(cluster.scheduler.workers[nanny.worker_address].processing) > 1 and not killed:
                    os.kill(nanny.pid, signal.SIGKILL)
                    killed.append(nanny.pid)
            time.sleep(0.002)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    result = dialact.crossval(talk, folds=12, method="list", scheduler=cluster.scheduler_address)
    killer.join()
    assert killed and result == dialact.crossval(talk, folds=12, method="list")


def test_without_dask_the_message_says_how_to_add_it(command, scheduling, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = command("crossval", scheduling / "train.csv", "--scheduler", "tcp://127.0.0.1:1")
    assert status == 2 and "pip install '.[dask]'" in err


def test_workers_open_the_encoder_themselves(cluster, command, calls, scheduling, tiny_encoder, tmp_path):
    options = {"encoder": tiny_encoder, "folds": 2}
    assert dialact.crossval(calls, **options, scheduler=cluster.scheduler_address) == dialact.crossval(calls, **options)
    dialact.train(calls, encoder=tiny_encoder).save(model := tmp_path / "model.rules")
    for name, remote in ("local", []), ("remote", ["--scheduler", cluster.scheduler_address]):
        assert command("tag", scheduling, "-m", model, "-o", tmp_path / name, *remote)[0] == 0
    assert (tmp_path / "local" / "test.csv").read_bytes() == (tmp_path / "remote" / "test.csv").read_bytes()
