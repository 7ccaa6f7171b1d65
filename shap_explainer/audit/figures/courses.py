"""Each followed mission's changes of verdict, warnings and debrief, to be shown and exported."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from ...errors import printable
from ...formats.decoding import decode_record
from ...formats.definitions import DEBRIEF
from ...views.underway import warning_in
from ..index import Index, IndexEntry
from ..record_types import LARGEST, is_warning

_LISTED_EVENTS, _SUMMARY_LENGTH = 100, 300  # of one mission, and of one event
# `answer_run` and `answer` say which mission a record is shown with.
_TABLE = """
    CREATE TABLE courses(id INTEGER PRIMARY KEY, run, number, answer_run, answer, has_row);
    CREATE INDEX courses_in_order ON courses(run, number);
    CREATE INDEX courses_by_answer ON courses(answer_run, answer);
"""
_DEBRIEFS = """
    SELECT run, courses.number, answer_run, answer, has_row, mission_id
    FROM courses JOIN records USING (id) WHERE kind = ? ORDER BY run, courses.number
"""
_MOVE = """
    UPDATE courses SET answer_run = ?, answer = ?, has_row = ?
    WHERE run = ? AND number > ? AND number < ?
    AND (SELECT sequence >= ? AND mission_id = ? FROM records WHERE records.id = courses.id)
"""
_BY_ANSWER = """
    SELECT answer_run, answer, kind, seconds, data FROM courses JOIN records USING (id)
    WHERE {} ORDER BY answer_run, answer, seconds, courses.number
"""


class Event(NamedTuple):
    seconds: float
    summary: str
    is_warning: bool  # or else a change of verdict


@dataclass
class Course:
    """How one mission went."""

    events: list[Event] = field(default_factory=list)  # the first ones
    unlisted: int = 0  # further events
    first_warning: str = ""  # which may have come with a change of verdict
    verdicts: set[int] = field(default_factory=set)  # from and to which it changed
    debrief: Any = None

    @classmethod
    def of(cls, rows: Iterable[tuple[Any, ...]]) -> "Course":
        course = cls()
        for *_, kind, seconds, data in rows:
            record = decode_record(data, kind)
            if kind == DEBRIEF:
                course.debrief = record
                continue
            course.verdicts |= {record.verdict, record.earlier_verdict}
            summary = printable(record.summary, _SUMMARY_LENGTH)
            course.first_warning = course.first_warning or warning_in(summary)
            if len(course.events) < _LISTED_EVENTS:
                course.events.append(Event(seconds, summary, is_warning(record)))
            else:
                course.unlisted += 1
        return course


class Courses:
    def __init__(self, index: Index) -> None:
        self._index = index
        index.database.executescript(_TABLE)

    def add(self, entry: IndexEntry, has_row: bool) -> None:
        """`has_row` says whether its answer is listed."""
        row = entry.id, entry.run_id, entry.number, entry.answer_run_id, entry.answer_sequence
        self._index.database.execute(
            "INSERT INTO courses VALUES (?, ?, ?, ?, ?, ?)", (*row, has_row)
        )

    def join_replans(self) -> None:
        """A change names the latest replan. Show it with the answer that the next debrief names."""
        database = self._index.database
        last_debriefs: dict[str, int] = {}  # by run
        resumed = []  # the debriefs of missions that an earlier run began
        for run_id, number, *mission, mission_id in database.execute(_DEBRIEFS, (DEBRIEF,)):
            (answer_run, answer, _), after = mission, last_debriefs.get(run_id, 0)
            since = answer if answer_run == run_id else 0
            database.execute(_MOVE, (*mission, run_id, after, number, since, mission_id))
            last_debriefs[run_id] = number
            if answer_run != run_id and not after:
                resumed.append((mission, mission_id))
        for mission, mission_id in resumed:
            run_id, since, _ = mission
            after = last_debriefs.get(run_id, 0)
            database.execute(_MOVE, (*mission, run_id, after, LARGEST, since, mission_id))

    def of_answers(
        self, run_id: str, first: int, last: int, has_row: bool = True
    ) -> dict[int, Course]:
        """By the sequence number of each followed mission's answer."""
        where = "answer_run = ? AND answer BETWEEN ? AND ? AND has_row = ?"
        return dict(self._courses(where, run_id, min(first, LARGEST), min(last, LARGEST), has_row))

    def lone(self) -> Iterator[Course]:
        """Of the missions whose answers are not listed."""
        return (course for _, course in self._courses("NOT has_row"))

    def _courses(self, where: str, *values: object) -> Iterator[tuple[int, Course]]:
        found = self._index.database.execute(_BY_ANSWER.format(where), values)
        for (_, sequence), rows in groupby(found, itemgetter(0, 1)):
            yield sequence, Course.of(rows)
