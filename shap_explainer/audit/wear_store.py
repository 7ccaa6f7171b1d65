"""Keeps the Wear messages on the disk, as there can be one for each mission."""

import marshal
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from ..codes import Event
from ..formats.decoding import decode_record
from ..formats.definitions import WEAR
from .batches import run_key

LARGEST = 2**63 - 1  # of SQLite's whole numbers
WearRow = tuple[str, int, bytes, bytes]  # a run, a number, a marshalled summary and the message
# What an outcome copies from its answer, in the order of `Batch.summaries`.
_copied = attrgetter(
    *("status", "verdict", "answer_health", "predicted_minutes", "margin_minutes"),
    *("available_minutes", "needed_minutes", "answer_model_id", "mission_id"),
)
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE wear(run, number, summary, data, file, is_trusted DEFAULT 0);
    CREATE INDEX wear_in_order ON wear(run, number);
    CREATE TABLE used(run, number, last_sequence, PRIMARY KEY(run, number)) WITHOUT ROWID;
    CREATE TABLE outcomes(run, sequence, has_row, data);
    CREATE INDEX outcomes_by_answer ON outcomes(run, sequence);
"""
_WITH_DISPLACED = """
    SELECT DISTINCT own.file FROM wear AS own JOIN wear AS other USING (run, number)
    WHERE NOT own.is_trusted AND other.is_trusted AND other.data != own.data
"""
_IN_ORDER = """
    SELECT run, number, summary, data, file, (
        SELECT last_sequence FROM used WHERE used.run = wear.run AND used.number < wear.number
        ORDER BY used.number DESC LIMIT 1
    ) FROM wear ORDER BY run, number, rowid
"""


class WearSummary(NamedTuple):
    """What the checks across files need of a message, so that they need not decode it again."""

    position: int  # in its file
    robot: str
    sequence: int
    seconds: float
    health: float
    outcome_status: int | None  # None for other events
    answer_run_id: str
    answer_sequence: int
    answer: tuple[Any, ...]
    finished: tuple[Any, ...] | None  # the fields of a `FinishedMission`
    is_the_nodes: bool  # an outcome that it made by following the mission

    @staticmethod
    def of(record: Any, position: int, finished: object) -> tuple[Any, ...]:
        """As a plain tuple, which is what `marshal` takes."""
        stamp, is_outcome = record.header.stamp, record.event == Event.OUTCOME
        return (
            *(position, record.robot, record.sequence, stamp.sec + stamp.nanosec / 1e9),
            *(record.health, record.lesson if is_outcome else None, run_key(record.answer_run_id)),
            record.answer_sequence if is_outcome else 0,
            (*_copied(record), dict(zip(record.names, record.values.tolist()))),
            finished,
            is_outcome and bool(record.match),
        )


class StoredWear(NamedTuple):
    run_id: str
    number: int
    summary: WearSummary
    data: bytes
    file: int
    earlier_answer: int  # the last that follows from the message before


class WearStore:
    """Other processes may open it too, once it is committed."""

    def __init__(self, path: Path) -> None:
        is_new = not path.exists()
        self.path, self.database = path, sqlite3.connect(path)
        if is_new:
            self.database.executescript(_TABLES)

    def add(self, rows: Iterable[WearRow], file: int) -> None:
        self.database.executemany(f"INSERT INTO wear VALUES (?, ?, ?, ?, {file}, 0)", rows)

    def trust(self, is_trusted: Callable[[str, int, int], bool]) -> set[int]:
        """Mark messages by run, file and position. Gives the files with one that is displaced."""

        def of_row(run_id: str, file: int, summary: bytes) -> bool:
            return is_trusted(run_id, file, WearSummary._make(marshal.loads(summary)).position)

        self.database.create_function("of_row", 3, of_row)
        self.database.execute("UPDATE wear SET is_trusted = of_row(run, file, summary)")
        return {file for (file,) in self.database.execute(_WITH_DISPLACED)}

    def is_displaced(self, run_id: str, number: int, data: bytes) -> bool:
        """Whether a trusted message with other bytes has this one's number."""
        query = "SELECT 1 FROM wear WHERE run = ? AND number = ? AND is_trusted AND data != ?"
        return bool(self.database.execute(query, (run_id, number, data)).fetchone())

    def last_trusted(self, run_id: str) -> int:
        query = "SELECT max(number) FROM wear WHERE run = ? AND is_trusted"
        return int(self.database.execute(query, (run_id,)).fetchone()[0] or 0)

    def first_number(self, run_id: str) -> int:
        query = "SELECT min(number) FROM wear WHERE run = ?"
        return int(self.database.execute(query, (run_id,)).fetchone()[0] or 0)

    def last_answer_before(self, run_id: str, number: int) -> int:
        """Of the answers that follow from an earlier message."""
        query = "SELECT last_sequence FROM used WHERE run = ? AND number < ? ORDER BY number DESC"
        row = self.database.execute(f"{query} LIMIT 1", (run_id, number)).fetchone()
        return int(row[0]) if row else 0

    def message(self, run_id: str, number: int) -> Any:
        """A trusted one comes before any other."""
        query = "SELECT data FROM wear WHERE run = ? AND number = ? ORDER BY NOT is_trusted, rowid"
        row = self.database.execute(query, (run_id, min(number, LARGEST))).fetchone()
        return decode_record(row[0], WEAR) if row else None

    def note_use(self, run_id: str, last_sequences: dict[int, int]) -> None:
        """By wear number, the latest answer so far that follows from it."""
        rows = ((run_id, min(n, LARGEST), min(s, LARGEST)) for n, s in last_sequences.items())
        self.database.executemany("REPLACE INTO used VALUES (?, ?, ?)", rows)

    def in_order(self) -> Iterator[list[StoredWear]]:
        """For each run and number, its copies."""
        for _, copies in groupby(self.database.execute(_IN_ORDER), key=itemgetter(0, 1)):
            yield [
                StoredWear(
                    run_id, number, WearSummary._make(marshal.loads(summary)), data, file, last or 0
                )
                for run_id, number, summary, data, file, last in copies
            ]

    def close(self) -> None:
        self.database.close()
