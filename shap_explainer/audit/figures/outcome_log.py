"""The sound outcomes of all robots, with one left for each drive."""

import marshal
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from ...formats.decoding import decode_record
from ...formats.definitions import WEAR
from ..index import Index, IndexEntry
from ..record_types import LARGEST
from ..remarks import ANSWER, robot_name
from .finished import FinishedMission, WearSummary, is_measured

_ANSWERS_SEARCHED = 10_000  # for the replans of one mission
_TABLE = """
    CREATE TABLE outcomes(
        id INTEGER PRIMARY KEY, name, time, answer_run, answer, has_row, is_the_nodes, finished
    );
    CREATE INDEX outcomes_in_order ON outcomes(name, time);
    CREATE INDEX outcomes_by_answer ON outcomes(answer_run, answer);
    CREATE TABLE repeats(id INTEGER PRIMARY KEY);
"""
_OF_ANSWER = "FROM outcomes WHERE answer_run = ? AND answer = ?"
_DRIVES = """
    SELECT id, mission_id, answer_run, answer, run_id, sequence, finished IS NOT NULL
    FROM outcomes JOIN records USING (id) WHERE is_the_nodes
"""
# One that matched no answer has the sequence 0, and is in a group of its own.
_BY_ANSWER = """
    SELECT answer_run, answer, CASE answer WHEN 0 THEN id END, data
    FROM outcomes JOIN records USING (id) WHERE {} ORDER BY answer_run, answer, run_id, number
"""


class OutcomeLog:
    def __init__(self, index: Index) -> None:
        self._index = index
        index.database.executescript(_TABLE)

    def add(self, entry: IndexEntry, wear: WearSummary, has_row: bool) -> None:
        """`has_row` says whether its answer is listed."""
        finished = marshal.dumps(tuple(wear.finished)) if wear.finished else None
        row = entry.id, robot_name(entry.robot), entry.seconds, entry.answer_run_id
        self._execute(
            "INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *row,
            *(entry.answer_sequence, has_row, wear.is_the_nodes, finished),
        )

    def drop_repeats(self) -> None:
        """The node's own outcome stands, unless only the fleet's measures the battery.

        The node's names the mission's first answer. If it taught nothing, the node also takes the
        fleet's, which names the last replan.
        """
        drop = "INSERT OR IGNORE INTO repeats SELECT id"
        for own, mission_id, *ends, has_measured in self._execute(_DRIVES):
            if has_measured:
                self._execute(f"{drop} {_OF_ANSWER} AND NOT is_the_nodes", *ends[:2])
            for replan in self._replans(mission_id, *ends):
                if not has_measured and self.finished_after(*replan, replan[1]):
                    self._execute(f"{drop} FROM outcomes WHERE id = ?", own)
                else:
                    self._execute(f"{drop} {_OF_ANSWER}", *replan)
        self._execute("DELETE FROM outcomes WHERE id IN repeats")

    def finished_by(self, robot: str) -> Iterator[FinishedMission]:
        query = "SELECT finished FROM outcomes WHERE name = ? AND finished NOT NULL ORDER BY time"
        return (FinishedMission(*marshal.loads(row[0])) for row in self._execute(query, robot))

    def finished_after(self, run_id: str, first: int, last: int) -> dict[int, FinishedMission]:
        """By the sequence number of these answers. Of several, one that fell short is given."""
        query = "SELECT finished FROM outcomes WHERE answer_run = ? AND answer BETWEEN ? AND ?"
        rows = self._execute(query, run_id, min(first, LARGEST), min(last, LARGEST))
        missions = [FinishedMission(*marshal.loads(fields)) for (fields,) in rows if fields]
        return {each.sequence: each for each in sorted(missions, key=lambda each: each.fell_short)}

    def of_answers(self, run_id: str, first: int, last: int) -> dict[int, Any]:
        """By the sequence number of each listed answer, the message that has its last word."""
        where = "answer_run = ? AND answer BETWEEN ? AND ? AND has_row"
        return dict(self._last_words(where, run_id, min(first, LARGEST), min(last, LARGEST)))

    def lone(self) -> Iterator[Any]:
        """The same for the answers that are not listed."""
        return (message for _, message in self._last_words("NOT has_row"))

    def _last_words(self, where: str, *values: object) -> Iterator[tuple[int, Any]]:
        found = self._execute(_BY_ANSWER.format(where), *values)
        for (_, sequence, _), rows in groupby(found, itemgetter(0, 1, 2)):
            yield sequence, max((decode_record(row[-1], WEAR) for row in rows), key=_rank)

    def _replans(
        self, mission_id: str, first_run: str, first: int, run_id: str, last: int
    ) -> Iterator[tuple[str, int]]:
        """The answers with its id during a drive, until one starts a drive of its own."""
        spans = [(run_id, first + 1, last)]
        if first_run != run_id:
            spans = [(first_run, first + 1, LARGEST), (run_id, 1, last)]
        for own, start, end in spans if mission_id else ():
            for answer in self._index.between(
                own, ANSWER, start, min(end, start + _ANSWERS_SEARCHED)
            ):
                if answer.mission_id == mission_id:
                    if [
                        *self._execute(
                            f"SELECT 1 {_OF_ANSWER} AND is_the_nodes", own, answer.number
                        )
                    ]:
                        return
                    yield own, answer.number

    def _execute(self, query: str, *values: object) -> Iterable[Any]:
        return self._index.database.execute(query, values)


def _rank(wear: Any) -> tuple[bool, bool, int, int]:
    """Of one answer's outcomes, the highest corrects the others."""
    is_the_nodes = is_measured(wear) and bool(wear.match)
    return is_the_nodes, is_measured(wear), wear.header.stamp.sec, wear.number
