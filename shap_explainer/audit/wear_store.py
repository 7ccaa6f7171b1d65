"""Keeps the Wear messages on the disk, as there can be one for each mission."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from ..arrays import Array
from ..errors import InputError
from ..formats import wear_records
from ..formats.batch import coded
from ..formats.decoding import decode_marked
from ..formats.definitions import WEAR
from ..planning.wear import NEW, Wear

LARGEST = 2**63 - 1  # of SQLite's whole numbers
_STATES_AT_HAND = 5000
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE wear(run, number, fingerprint, position, data, file);
    CREATE INDEX wear_in_order ON wear(run, number);
    CREATE TABLE used(run, number, last_sequence, PRIMARY KEY(run, number)) WITHOUT ROWID;
    CREATE TABLE outcomes(run, sequence, has_row, data);
    CREATE INDEX outcomes_by_answer ON outcomes(run, sequence);
"""


class WearRow(NamedTuple):
    run: str
    number: int
    fingerprint: int
    position: int  # in its file
    data: bytes


def decoded(data: bytes) -> Any:
    return decode_marked(data, WEAR)


class WearStore:
    """Other processes may open it too, once it is committed."""

    def __init__(self, path: Path) -> None:
        is_new = not path.exists()
        self.path, self.database = path, sqlite3.connect(path)
        if is_new:
            self.database.executescript(_TABLES)

    def add(self, rows: Iterable[WearRow], file: int) -> None:
        self.database.executemany(f"INSERT INTO wear VALUES (?, ?, ?, ?, ?, {file})", rows)

    def state(self, run: str, number: int) -> Wear | None:
        query = "SELECT data FROM wear WHERE run = ? AND number = ? LIMIT 1"
        row = self.database.execute(query, (run, min(number, LARGEST))).fetchone()
        return wear_records.wear_of(decoded(row[0])) if row else None

    def note_use(self, run: str, last_sequences: dict[int, int]) -> None:
        """By wear number, the latest answer so far that follows from it."""
        rows = ((run, min(n, LARGEST), min(s, LARGEST)) for n, s in last_sequences.items())
        self.database.executemany("REPLACE INTO used VALUES (?, ?, ?)", rows)

    def last_use(self, run: str, start: int, stop: int) -> int:
        query = "SELECT max(last_sequence) FROM used WHERE run = ? AND number >= ? AND number < ?"
        return self.database.execute(query, (run, start, stop)).fetchone()[0] or 0

    def in_order(self) -> Iterator[list[tuple[WearRow, int]]]:
        """For each run and number, its copies, each with the index of its file."""
        rows = self.database.execute("SELECT * FROM wear ORDER BY run, number, rowid")
        for _, copies in groupby(rows, key=lambda row: row[:2]):
            yield [(WearRow(*row[:-1]), row[-1]) for row in copies]

    def close(self) -> None:
        self.database.close()


class WearStates:
    """What one file's answers follow from: its own recent messages, and then the store's."""

    def __init__(self, store: Path | None) -> None:
        self._store = WearStore(store) if store else None
        self._at_hand: dict[tuple[str, int], Wear] = {}
        self._rows: list[WearRow] = []

    def add(self, record: Any, data: bytes, position: int) -> None:
        """Or raise `InputError`."""
        wear, run = wear_records.wear_of(record), record.run_id[:64]
        if not wear_records.is_possible(wear) or not 0 < record.number < LARGEST:
            raise InputError("its state is impossible")
        self._at_hand.setdefault((run, record.number), wear)
        fields = vars(record) | {"header": vars(record.header.stamp)}
        # Of the fields, as padding differs between writers. Version 2 has no shared references.
        self._rows.append(
            WearRow(run, record.number, crc32(marshal.dumps(fields, 2)), position, data)
        )

    def take_rows(self) -> list[WearRow]:
        if len(self._at_hand) > 2 * _STATES_AT_HAND:
            self._at_hand = dict([*self._at_hand.items()][-_STATES_AT_HAND:])
        rows, self._rows = self._rows, []
        return rows

    def states(self, run: str, numbers: Array) -> tuple[list[Wear], dict[int, int]]:
        """Each answer's state, and by row the numbers that are in no bag."""
        distinct, codes = coded(numbers.tolist())
        known = [self._state(run, number) for number in distinct]
        unknown = {
            row: distinct[code] for row, code in enumerate(codes.tolist()) if not known[code]
        }
        return [known[code] or NEW for code in codes.tolist()], unknown

    def close(self) -> None:
        if self._store:
            self._store.close()

    def _state(self, run: str, number: int) -> Wear | None:
        wear = self._at_hand.get((run, number)) if number else NEW
        return wear or (self._store.state(run, number) if self._store else None)
