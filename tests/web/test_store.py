import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import httpx
import polars as pl
import pytest
from web.servers import RULES, client_of, command_running, joined, open_session, reviewing

import dialact
from dialact.web.review.store import Store

FIXTURES = Path(__file__).parent.parent / "fixtures"


def reviewed(session):
    texts = session.corpus.table["text"]
    return {texts[row]: act for row, act in enumerate(session.ledger.reviewed_acts()) if act}


def test_every_acknowledged_decision_survives_kill_9(tmp_path):
    path, acknowledged, enough = tmp_path / "long.csv", {}, threading.Event()
    pl.DataFrame({"speaker": "A", "text": [f"This is line {i}." for i in range(5000)]}).write_csv(path)
    rows = count()

    def decide(url):
        with client_of(url) as client, suppress(httpx.TransportError):
            joined(client)
            while (row := next(rows)) < 5000:
                act = ("even", "odd")[row % 2]
                client.post("/api/decisions", json={"row": row, "act": act}).raise_for_status()
                acknowledged[row] = act
                if len(acknowledged) >= 40:
                    enough.set()

    with ThreadPoolExecutor() as pool, command_running("review", path, "--labels", "even,odd") as (process, url):
        writers = [pool.submit(decide, url) for _ in range(3)]
        assert enough.wait(60)
        process.kill()
        process.wait()
    assert [writer.result() for writer in writers] == [None] * 3
    with open_session(path, None) as session:
        acts = session.ledger.reviewed_acts()
    assert {row: acts[row] for row in acknowledged} == acknowledged


def test_undo_brings_back_the_earlier_decision(uncoded):
    with open_session(uncoded) as session:
        second = session.decide(3, "thank", session.decide(3, "ask", None).id)
        session.undo(3, second.id)
    with open_session(uncoded) as session:
        assert list(reviewed(session).values()) == ["ask"]


def test_decisions_follow_an_edited_file_or_are_refused(uncoded):
    original = uncoded.read_text()
    with open_session(uncoded) as session:
        for row, act in ((1, "ask"), (3, "thank")):
            session.decide(row, act, None)
        made, name, sample = reviewed(session), session.name, set(session.corpus.table["text"][session.ledger.sample])

    head, first, *rest = original.splitlines(keepends=True)
    uncoded.write_text("".join([head, first.split(",")[0] + ",clerk,A line that was missed.\n", first, *rest]))
    with open_session(uncoded) as session:
        assert reviewed(session) == made and session.name != name
        assert len(sample - set(session.corpus.table["text"][session.ledger.sample])) <= 1

    edited, kept = made
    uncoded.write_text(original.replace(edited, "Quite other words.", 1))
    with pytest.raises(dialact.DialactError, match=r"1 decision on utterances that have changed.*--set-aside"):
        open_session(uncoded)
    for set_aside in (True, False):
        with open_session(uncoded, set_aside=set_aside) as session:
            assert reviewed(session) == {kept: "thank"} and session.ledger.n_set_aside == 1

    uncoded.write_text(original)
    with open_session(uncoded) as session:
        assert reviewed(session) == made


def test_two_processes_cannot_diverge(uncoded):
    with open_session(uncoded) as first, open_session(uncoded) as second:
        first.decide(0, "ask", None)
        with pytest.raises(dialact.DialactError, match="changed by another program"):
            second.decide(0, "thank", None)
        first.decide(1, "ask", None)


def test_a_full_disk_acknowledges_nothing(uncoded):
    with reviewing(uncoded) as (session, client):
        act = session.add_act("a long name " * 500)
        session.store._db.execute("PRAGMA max_page_count = 1")
        answer = client.post("/api/decisions", json={"row": 0, "act": act})
        assert answer.status_code == 507 and "not saved" in answer.text
        assert client.get("/api/status").json()["n_decided"] == 0


def test_the_database_is_private_and_holds_no_transcript(uncoded):
    with open_session(uncoded) as session:
        session.decide(0, "ask", None)
    assert session.store.path.stat().st_mode & 0o077 == 0
    assert session.corpus.table["text"][0].encode() not in session.store.path.read_bytes()


def test_other_files_are_refused_and_left_alone(tmp_path, uncoded):
    other, newer = tmp_path / "other.sqlite", tmp_path / "newer.sqlite"
    Store(newer).close()
    for path, statement in ((other, "CREATE TABLE own (x)"), (newer, "PRAGMA user_version = 999")):
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)
    for path, problem in ((other, "not a review database"), (newer, "format 999"), (uncoded, "cannot be opened")):
        before = path.read_bytes()
        with pytest.raises(dialact.DialactError, match=problem):
            Store(path)
        assert path.read_bytes() == before


def test_the_command_exports_without_a_page(command, uncoded, tmp_path):
    out = tmp_path / "out.csv"
    assert command("review", uncoded, "--export", out)[0] == 2
    with open_session(uncoded, RULES) as session:
        session.decide(2, "thank", None)
    assert command("review", uncoded, "--export", out)[0] == 0
    assert pl.read_csv(out)["reviewed_act"].drop_nulls().to_list() == ["thank"]
    for taken in (uncoded, session.store.path):
        assert "would be overwritten" in command("review", uncoded, "--export", taken)[2]


@pytest.mark.parametrize("inserted", ["", "one,clerk,Hold on.\n"])
def test_a_database_of_format_1_opens(tmp_path, inserted):
    """Never remake these two fixtures: they stand for users' databases. A new format adds its own."""
    path = tmp_path / "review-1.csv"
    head, rest = (FIXTURES / "review-1.csv").read_text("utf-8").split("\n", 1)
    path.write_text(f"{head}\n{inserted}{rest}", "utf-8")
    shutil.copy(FIXTURES / "review-1.sqlite", tmp_path / "review-1.csv.review.sqlite")
    with open_session(path, None) as session:
        assert reviewed(session) == {
            "Is Monday free?": "ask",
            "Café at noon, then.": "confirm",
            "We have one.": "inform",
        }
        assert session.acts == ["ask", "inform", "thank", "confirm"]
        assert session.suggestions.acts[-2:].to_list() == ["thank", "confirm"]
        assert session.corpus.table["text"][session.ledger.sample[0]] == "We have one."
        session.decide(0, "inform", None)
