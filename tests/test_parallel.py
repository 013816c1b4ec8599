import contextvars
import threading
import time

import pytest

from dialact import parallel
from dialact.processes import in_processes

GB = 1 << 30


def threads_used(n_items):
    def as_the_command():
        parallel.owns_machine.set(True)
        return list(parallel.run(lambda item: (item, threading.get_ident()), range(n_items)))

    items, threads = zip(*contextvars.copy_context().run(as_the_command))
    assert items == tuple(range(n_items))
    return [thread != threading.get_ident() for thread in threads]


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)


@pytest.mark.parametrize(("spare", "n_jobs"), [(0, 1), (GB, 1), (2 * GB, 2), (100 * GB, 4)])
def test_workers_fit_the_cores_and_the_memory(four_cores, monkeypatch, spare, n_jobs):
    monkeypatch.setattr(parallel, "_memory", lambda: (GB, spare))
    assert parallel._n_affordable() == n_jobs


def test_a_containers_limit_counts(monkeypatch, tmp_path):
    pytest.importorskip("resource")
    (tmp_path / "none").write_text("max\n")
    (tmp_path / "small").write_text("1000\n")
    monkeypatch.setattr(parallel, "_CONTAINER_LIMITS", [tmp_path / "none", tmp_path / "absent"])
    assert parallel._memory()[1] > 0
    monkeypatch.setattr(parallel, "_CONTAINER_LIMITS", [tmp_path / "small"])
    assert parallel._memory()[1] == 0


def test_only_the_command_spreads_work_and_only_work_that_lasts(four_cores, monkeypatch):
    monkeypatch.setattr(parallel, "_memory", lambda: (GB, 100 * GB))
    monkeypatch.setattr(parallel, "_ALONE", 1e9)
    assert threads_used(5) == [False] * 5
    monkeypatch.setattr(parallel, "_ALONE", 0)
    assert threads_used(5) == [False] + [True] * 4
    assert set(parallel.run(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}


def test_processes_wait_for_a_slow_reader():
    begun = []
    results = in_processes(begun.append, range(100), 1)
    next(results)
    time.sleep(0.05)
    assert len(begun) < 10 and len([*results]) == 99 and begun == list(range(100))
