"""Leaves one outcome for each drive that was replanned.

The node's own outcome names the mission's first answer. If it taught nothing, the node also takes
the fleet's, which names the last replan.
"""

from collections.abc import Iterator, Mapping
from itertools import islice

from ..outcomes import MissionLog
from ..wear_store import LARGEST, StoredWear, WearStore
from .runs import Run

_ANSWERS_SEARCHED = 10_000  # for the replans of one mission
_TABLE = """
    CREATE TABLE drives(first_run, first, run, last, mission_id, is_measured, data);
    CREATE INDEX drives_by_answer ON drives(first_run, first);
"""
_OF_ANSWER = "FROM outcomes WHERE run = ? AND sequence = ?"


class Replans:
    def __init__(self, store: WearStore, runs: Mapping[str, Run], finished: MissionLog) -> None:
        self._database, self._runs, self._finished = store.database, runs, finished
        self._database.executescript(_TABLE)

    def add(self, wear: StoredWear) -> None:
        """An outcome that the node made."""
        own = wear.summary
        first = own.answer_run_id, min(own.answer_sequence, LARGEST)
        last = wear.run_id, min(own.sequence, LARGEST)
        row = (*first, *last, own.answer[-2], bool(own.finished), wear.data)
        self._database.execute("INSERT INTO drives VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def drop_repeats(self) -> None:
        """The node's outcome stands, unless only the fleet's measures the battery."""
        for *ends, mission_id, is_measured, data in self._database.execute("SELECT * FROM drives"):
            for replan in self._replans(mission_id, *ends):
                if not is_measured and self._finished.of_answer(*replan):
                    self._database.execute(f"DELETE {_OF_ANSWER} AND data = ?", (*ends[:2], data))
                else:
                    self._finished.forget(*replan)
                    self._database.execute(f"DELETE {_OF_ANSWER}", replan)

    def _replans(
        self, mission_id: str, first_run: str, first: int, run_id: str, last: int
    ) -> Iterator[tuple[str, int]]:
        """The answers with its id during the drive, until one starts a drive of its own."""
        spans = [(run_id, first + 1, last)]
        if first_run != run_id:
            spans = [(first_run, first + 1, LARGEST), (run_id, 1, last)]
        for own, start, end in spans:
            run = self._runs.get(own)
            sequences = range(start, min(end, run.last) + 1) if run else ()
            for sequence in islice(sequences, _ANSWERS_SEARCHED):
                answer = self._runs[own].answers.summary(sequence)[0]
                if answer and mission_id and answer[-2] == mission_id:
                    query = "SELECT 1 FROM drives WHERE first_run = ? AND first = ?"
                    if self._database.execute(query, (own, sequence)).fetchone():
                        return
                    yield own, sequence
