"""The review database. It holds decisions and models, and hashes in place of the transcript."""

import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from dialact.errors import DialactError
from dialact.files import OutputError

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"dact")
_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE acts (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE rules (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    anchors BLOB NOT NULL CHECK (length(anchors) = 40),
    dialogue TEXT NOT NULL,
    position INTEGER NOT NULL,
    act TEXT NOT NULL,
    in_sample INTEGER NOT NULL,
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    undone INTEGER NOT NULL DEFAULT 0,
    set_aside INTEGER NOT NULL DEFAULT 0
);
"""


class Decision(NamedTuple):
    """No decision is ever deleted. An utterance's act is that of its last one that is not undone."""

    id: int
    anchors: bytes
    dialogue: str
    position: int
    act: str
    in_sample: bool
    set_aside: bool = False


class Store:
    """A change is on the disk when its method returns. The caller lets one thread in at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with suppress(FileExistsError):
                # Its models quote words of the transcript, so only the owner may read it.
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            raise DialactError(f"cannot be made: {error.strerror}. Choose a place with --database.", path) from error
        with self._reading():
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            # The default journal leaves one file to copy, and works on network drives, where WAL does not.
            self._db.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA trusted_schema = OFF")
            if not self._pragma("schema_version"):
                self._db.executescript(
                    f"{_SCHEMA} INSERT INTO settings VALUES ('seed', '{secrets.randbits(63)}'); COMMIT"
                )
            if self._pragma("application_id") != APPLICATION_ID:
                raise DialactError("is not a review database. Choose another name with --database.", path)
            if (version := self._pragma("user_version")) > FORMAT:
                raise DialactError(
                    f"is in review format {version}, and this dialact reads up to {FORMAT}. Upgrade it.", path
                )
            self._data_version = self._pragma("data_version")

    def close(self) -> None:
        self._db.close()

    def _pragma(self, name: str) -> int:
        return int(self._db.execute(f"PRAGMA {name}").fetchone()[0])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            problem = f"cannot be opened as a review database: {error}. Choose another with --database."
            raise DialactError(problem, self.path) from error

    def check_unchanged(self) -> None:
        """A second process keeps its own picture of the decisions, so only the first to write may go on."""
        with self._reading():
            if self._pragma("data_version") != self._data_version:
                problem = "was changed by another program, such as a second 'dialact review'. Start this one again."
                raise OutputError(problem, self.path)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                self.check_unchanged()
                yield self._db
        except sqlite3.Error as error:
            raise OutputError(f"cannot be written: {error}. This change was not saved.", self.path) from error

    def _select(self, query: str, *values: object) -> list[tuple]:
        with self._reading():
            return self._db.execute(query, values).fetchall()

    def setting(self, name: str) -> str:
        return "".join(value for (value,) in self._select("SELECT value FROM settings WHERE name = ?", name))

    def set(self, **settings: str) -> None:
        """Writes nothing when nothing is new, so that opening a review leaves a running one undisturbed."""
        if any(self.setting(name) != value for name, value in settings.items()):
            with self._writing() as db:
                db.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", settings.items())

    def acts(self) -> list[str]:
        """The acts that were added on the page."""
        return [name for (name,) in self._select("SELECT name FROM acts ORDER BY id")]

    def add_act(self, name: str) -> None:
        with self._writing() as db:
            db.execute("INSERT OR IGNORE INTO acts (name) VALUES (?)", (name,))

    def rules(self) -> dict[int, str]:
        return dict(self._select("SELECT id, text FROM rules ORDER BY id"))

    def add_rules(self, texts: Iterable[str]) -> None:
        with self._writing() as db:
            db.executemany("INSERT INTO rules (text) VALUES (?)", zip(texts))

    def remove_rule(self, number: int) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM rules WHERE id = ?", (number,))

    def decisions(self) -> list[Decision]:
        rows = self._select(f"SELECT {', '.join(Decision._fields)} FROM decisions WHERE NOT undone ORDER BY id")
        return list(map(Decision._make, rows))

    def decide(self, anchors: bytes, dialogue: str, position: int, act: str, in_sample: bool) -> Decision:
        values = anchors, dialogue, position, act, in_sample
        with self._writing() as db:
            insert = "INSERT INTO decisions (anchors, dialogue, position, act, in_sample) VALUES (?, ?, ?, ?, ?)"
            return Decision(db.execute(insert, values).lastrowid or 0, *values)

    def undo(self, decision: Decision) -> None:
        with self._writing() as db:
            db.execute("UPDATE decisions SET undone = 1 WHERE id = ?", (decision.id,))

    def move(self, decisions: Iterable[Decision]) -> None:
        """Record where the decisions' utterances are now."""
        with self._writing() as db:
            db.executemany(
                "UPDATE decisions SET anchors = :anchors, dialogue = :dialogue, position = :position, "
                "set_aside = :set_aside WHERE id = :id",
                (decision._asdict() for decision in decisions),
            )
