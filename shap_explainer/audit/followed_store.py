"""Keeps changes of verdict and debriefs on the disk, as each mission can have several.

Only objects that the audit itself has built are pickled.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from .batches import StoredBatch
from .followed import CheckedRecord, Followed
from .wear_store import LARGEST

_LISTED_CHANGES = 100  # of one mission
# `shown` has the sound records. `answer_run` and `answer` say which mission's they are.
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE found(run, number, coverage, checked);
    CREATE INDEX found_in_order ON found(run, number);
    CREATE TABLE shown(run, number, sequence, mission_id, answer_run, answer, has_row, record);
    CREATE INDEX shown_in_order ON shown(run, number);
    CREATE INDEX shown_by_answer ON shown(answer_run, answer);
"""
_BY_ANSWER = "SELECT answer_run, answer, record FROM shown WHERE {} ORDER BY answer_run, answer"


@dataclass
class Course:
    """How one mission went."""

    changes: list[Followed] = field(default_factory=list)  # the first ones, by time
    unlisted: int = 0  # further changes
    verdicts: set[int] = field(default_factory=set)  # from and to which it changed
    debrief: Followed | None = None

    @classmethod
    def of(cls, records: Iterable[Followed]) -> "Course":
        course = cls()
        for record in records:
            if not record.change:
                course.debrief = record
                continue
            course.verdicts.update(record.change)
            course.changes.append(record)
            course.changes.sort(key=lambda each: (each.seconds, each.number))
            course.unlisted += len(course.changes) > _LISTED_CHANGES
            del course.changes[_LISTED_CHANGES:]
        return course


class FollowedStore:
    """Other processes may open it too, once it is committed."""

    def __init__(self, path: Path) -> None:
        is_new = not path.exists()
        self.path, self.database = path, sqlite3.connect(path)
        if is_new:
            self.database.executescript(_TABLES)

    def add(self, records: Iterable[CheckedRecord], coverage: bytearray) -> None:
        rows = (
            (
                each.record.run_id,
                each.record.number,
                coverage[each.spot.position],
                pickle.dumps(each),
            )
            for each in records
        )
        self.database.executemany("INSERT INTO found VALUES (?, ?, ?, ?)", rows)

    def runs(self) -> list[str]:
        return [run for (run,) in self.database.execute("SELECT DISTINCT run FROM found")]

    def last_number(self, run_id: str, coverage: int) -> int:
        query = "SELECT max(number) FROM found WHERE run = ? AND coverage = ?"
        return int(self.database.execute(query, (run_id, coverage)).fetchone()[0] or 0)

    def in_order(self, run_id: str) -> Iterator[list[tuple[int, CheckedRecord]]]:
        """For each number, its records with their coverage. The best covered comes first."""
        query = "SELECT number, coverage, checked FROM found WHERE run = ? ORDER BY number, rowid"
        for _, rows in groupby(self.database.execute(query, (run_id,)), itemgetter(0)):
            copies = [(coverage, pickle.loads(checked)) for _, coverage, checked in rows]
            yield sorted(copies, key=lambda copy: -copy[0])

    def show(self, record: Followed, has_row: bool) -> None:
        """`has_row` says whether its answer is listed."""
        own = record.run_id, record.number, min(record.sequence, LARGEST), record.mission_id
        row = (*own, *_answer(record), has_row, pickle.dumps(record))
        self.database.execute("INSERT INTO shown VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def join(self, debrief: Followed, has_row: bool, run_id: str, after: int, before: int) -> None:
        """A change names the latest replan. Give those between two numbers to their mission."""
        since = _answer(debrief)[1] if run_id == debrief.answer_run_id else 0
        self.database.execute(
            "UPDATE shown SET answer_run = ?, answer = ?, has_row = ?"
            " WHERE run = ? AND number > ? AND number < ? AND sequence >= ? AND mission_id = ?",
            (*_answer(debrief), has_row, run_id, after, before, since, debrief.mission_id),
        )

    def courses(self, kept: StoredBatch) -> dict[int, Course]:
        """By the sequence number of each followed mission's answer."""
        span = kept.source.run_id, min(kept.first, LARGEST), min(kept.last, LARGEST)
        found = self._courses("answer_run = ? AND answer BETWEEN ? AND ? AND has_row", *span)
        return dict(found)

    def lone_course(self, run_id: str, sequence: int) -> Course | None:
        """Of a mission whose answer is not listed."""
        where = "answer_run = ? AND answer = ? AND NOT has_row"
        return dict(self._courses(where, run_id, min(sequence, LARGEST))).get(sequence)

    def lone_courses(self) -> Iterator[Course]:
        return (course for _, course in self._courses("NOT has_row"))

    def close(self) -> None:
        self.database.close()

    def _courses(self, where: str, *values: object) -> Iterator[tuple[int, Course]]:
        found = self.database.execute(_BY_ANSWER.format(where), values)
        for (_, sequence), rows in groupby(found, itemgetter(0, 1)):
            yield sequence, Course.of(pickle.loads(row[-1]) for row in rows)


def _answer(record: Followed) -> tuple[str, int]:
    return record.answer_run_id, min(record.answer_sequence, LARGEST)
