"""Reads one file's Wear messages, and checks each that follows from another in the same file."""

import marshal
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..batches import Fault, run_key
from ..differences import differences_in
from ..findings import UNVERIFIABLE
from ..outcomes import finished_mission
from ..remarks import WEAR_MESSAGE, RecordId
from ..wear_store import LARGEST, WearRow, WearStore, WearSummary, predecessor

_STATES_KEPT = 5000


def absent_wear(run_id: str, number: int) -> Fault:
    text = f"its health follows from message {number} on the topic ~/wear, which no bag has intact"
    return Fault(UNVERIFIABLE, text, lacking=RecordId(WEAR_MESSAGE, run_id, number))


class WearReader:
    """It also finds the states that answers name: in this file, or else in `store`."""

    def __init__(self, store: Path | None) -> None:
        self._store = WearStore(store) if store else None
        self._recent: dict[tuple[str, int], Any] = {}
        self._rows: list[WearRow] = []

    def add(self, stored: Any, record: Any, data: bytes, position: int) -> None:
        """`stored` is the record's format. Raises `InputError` for an impossible state."""
        wear, run_id = stored.wear_of(record), run_key(record.run_id)
        if not wear.is_possible or not 0 < record.number < LARGEST:
            raise InputError("its state is impossible")
        before = self._recent.get(predecessor(stored, record))
        if not self._store or not self._store.is_displaced(run_id, record.number, data):
            self._recent.setdefault((run_id, record.number), wear)
        is_checked = bool(before) and not differences_in(
            record, stored.expected_wear(record, before)
        )
        summary = WearSummary.of(record, position, is_checked, finished_mission(stored, record))
        self._rows.append((run_id, record.number, marshal.dumps(summary), data))

    def take_rows(self) -> list[WearRow]:
        if len(self._recent) > 2 * _STATES_KEPT:
            self._recent = dict([*self._recent.items()][-_STATES_KEPT:])
        rows, self._rows = self._rows, []
        return rows

    def states(self, run_id: str, numbers: list[int], new: Any) -> tuple[list[Any], dict[int, int]]:
        """Each answer's state, and by row the numbers that are in no bag. Number 0 is `new`."""
        known = {number: self._state(run_id, number) for number in {*numbers}} | {0: new}
        unknown = {
            row: number for row, number in enumerate(numbers) if number and not known[number]
        }
        return [known[number] or new for number in numbers], unknown

    def close(self) -> None:
        if self._store:
            self._store.close()

    def _state(self, run_id: str, number: int) -> Any:
        wear = self._recent.get((run_id, number))
        return wear or (self._store.state(run_id, number) if self._store else None)
