"""The answers as the whole audit leaves them: each counted once, with its result."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import printable
from .findings import BROKEN, MISMATCHED, NEWER, SEAL_STATES, Neighbour
from .ledger import COPY, FIRST, RIVAL, Filed
from .sheets import Fault, Sheet

_RIVAL = Fault(MISMATCHED, "another record has its run and sequence number", ("sequence",))
_BROKEN = Fault(MISMATCHED, "it is not as the robot sealed it", ("seal",))


class Judged(NamedTuple):
    sheet: Sheet
    rows: Array  # those that are no copies
    faults: dict[int, Fault]  # by row; the others are verified
    seal: Array  # for every row, an index of `SEAL_STATES`


def judged(filed: Filed) -> Judged:
    sheet, is_counted = filed.stored.load(), filed.standing != COPY
    faults = {row: fault for row, fault in sheet.faults.items() if is_counted[row]}
    is_broken = (
        is_counted & (filed.seal == SEAL_STATES.index(BROKEN)) & ~sheet.numbers["is_suspect"]
    )
    for flags, more in ((filed.standing == RIVAL, _RIVAL), (is_broken, _BROKEN)):
        for row in np.flatnonzero(flags).tolist():
            own = faults.get(row)
            if not own:
                faults[row] = more
            elif own.outcome != NEWER:
                detail = f"{own.detail}; {more.detail}"
                faults[row] = Fault(own.outcome, detail, own.fields + more.fields)
    return Judged(sheet, np.flatnonzero(is_counted), faults, filed.seal)


def neighbour(sheet: Sheet, row: int) -> Neighbour:
    seconds, sequence = sheet.numbers["milliseconds"][row] / 1000, sheet.numbers["sequence"][row]
    mission_id = printable(sheet.texts["mission_id"][row], 300)
    return Neighbour(mission_id, sheet.source.run_id, int(sequence), float(seconds))


class Finder:
    """Looks answers up by their number in one run, once the ledger has been through it."""

    def __init__(self, sheets: Sequence[Filed]) -> None:
        self._sheets = sheets
        self._recent: list[Filed] = []

    def find(self, sequence: int) -> tuple[Sheet, int] | None:
        for sheets in (self._recent, self._sheets):
            for filed in sheets:
                if filed.first <= sequence <= filed.last:
                    sheet, rows = _opened(filed)
                    if sequence in rows:
                        self._recent = [filed]
                        return sheet, rows[sequence]
        return None

    def neighbour(self, sequence: int) -> Neighbour | None:
        found = self.find(sequence)
        return neighbour(*found) if found else None


@lru_cache(maxsize=8)
def _opened(filed: Filed) -> tuple[Sheet, dict[int, int]]:
    sheet, (rows,) = filed.stored.load(), (filed.standing == FIRST).nonzero()
    return sheet, dict(zip(sheet.numbers["sequence"][rows].tolist(), rows.tolist()))
