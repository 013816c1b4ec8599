from types import SimpleNamespace

import polars as pl
import pytest


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("DIALACT_TOKEN", raising=False)


@pytest.fixture(autouse=True)
def same_sample(monkeypatch):
    """Each new database draws its own sample. In tests it is always the same one."""
    monkeypatch.setattr("dialact.web.review.store.secrets", SimpleNamespace(randbits=lambda _: 1))


@pytest.fixture
def uncoded(tmp_path, scheduling):
    """The held-out example calls without their acts."""
    path = tmp_path / "calls.csv"
    pl.read_csv(scheduling / "test.csv").drop("act").write_csv(path)
    return path


@pytest.fixture
def gold(held_out_calls):
    return held_out_calls.table["act"].to_list()
