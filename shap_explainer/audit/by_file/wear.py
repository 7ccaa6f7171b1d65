"""Reads one file's Wear messages, and completes the older answers that name them."""

import marshal
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...formats.v3 import complete_estimate
from ...formats.versions import FORMATS
from ..batches import Fault, run_key
from ..differences import describe, differences_in, mismatch
from ..expected.wear import wear_faults
from ..findings import UNVERIFIABLE
from ..outcomes import finished_mission
from ..remarks import WEAR_MESSAGE, RecordId
from ..wear_store import LARGEST, WearRow, WearStore, WearSummary

_MESSAGES_KEPT = 2000


class WearReader:
    """It finds the messages that answers name in this file, or else in `store`."""

    def __init__(self, store: Path | None) -> None:
        self._store = WearStore(store) if store else None
        self._recent: dict[tuple[str, int], Any] = {}
        self._rows: list[WearRow] = []

    def add(self, record: Any, data: bytes, position: int) -> None:
        """Raises `InputError` for one that no estimator could have written."""
        run_id = run_key(record.run_id)
        if not 0 < record.number < LARGEST:
            raise InputError(f"its number is {record.number}")
        if faults := [*wear_faults(record)]:
            raise InputError(describe(faults))
        if not self._store or not self._store.is_displaced(run_id, record.number, data):
            self._recent.setdefault((run_id, record.number), record)
        summary = WearSummary.of(record, position, finished_mission(record))
        self._rows.append((run_id, record.number, marshal.dumps(summary), data))

    def take_rows(self) -> list[WearRow]:
        if len(self._recent) > 2 * _MESSAGES_KEPT:
            self._recent = dict([*self._recent.items()][-_MESSAGES_KEPT:])
        rows, self._rows = self._rows, []
        return rows

    def complete(self, answer: Any, version: int) -> Fault | None:
        """Gives an answer the part of its estimate that its format kept in a wear message."""
        if FORMATS[version].answers_hold_estimates:
            return None
        key, wear = (run_key(answer.run_id), answer.wear_number), None
        if answer.wear_number:
            wear = self._recent.get(key) or (self._store and self._store.message(*key))
            if not wear:
                text = f"its health follows from message {answer.wear_number} on the topic ~/wear"
                lacking = RecordId(WEAR_MESSAGE, *key)
                return Fault(UNVERIFIABLE, f"{text}, which no bag has intact", lacking=lacking)
        found = differences_in(answer, complete_estimate(answer, wear))
        return mismatch(found) if found else None

    def close(self) -> None:
        if self._store:
            self._store.close()
