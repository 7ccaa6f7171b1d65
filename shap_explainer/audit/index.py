"""One table of all records. It is on the disk, so memory stays flat, and processes can share it."""

import shutil
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

from ..errors import printable
from ..formats.decoding import decode_record
from .record_types import LARGEST
from .remarks import ANSWER, Neighbour, RecordId

# A record's standing among those that have its number. Copies have none.
FIRST, RIVAL = 1, 2
Chunk = tuple[int, int]  # the first and the last id of records that were read one after the other
_LOCK_SECONDS = 3600  # processes take turns to write


class IndexEntry(NamedTuple):
    """What the index knows of a record, beside its bytes."""

    id: int
    file: int
    position: int  # in its file
    topic: str
    kind: str
    digest: bytes
    is_suspect: bool  # its checksum fails
    # Only for a record that has a place in a run:
    series: str
    run_id: str
    seconds: float
    robot: str
    mission_id: str
    number: int
    sequence: int
    wear_number: int
    answer_run_id: str
    answer_sequence: int
    is_recorded: bool
    has_request: bool  # which its answer is held to
    # Once its run is in order:
    standing: int
    seal: str

    @property
    def record(self) -> RecordId:
        return RecordId(self.series, self.run_id, self.number)


_ENTRY = ", ".join(IndexEntry._fields)
_AS_READ = [*IndexEntry._fields[1:-2], "data", "request"]


class Index:
    """A copy in another process opens the same file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # The garbage collector may close it, from any thread.
        self.database = sqlite3.connect(
            folder / "index.db", timeout=_LOCK_SECONDS, check_same_thread=False
        )
        self.database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        weakref.finalize(self, self.database.close)

    def __reduce__(self) -> tuple[type["Index"], tuple[Path]]:
        return Index, (self.folder,)

    @classmethod
    def temporary(cls) -> "Index":
        """An empty one, whose folder goes when it does."""
        index = cls(Path(mkdtemp(prefix="shap_explainer_")))
        weakref.finalize(index, _remove, index.database, index.folder)
        columns = _ENTRY.replace("id", "id INTEGER PRIMARY KEY", 1)
        index.database.execute("PRAGMA page_size = 16384")  # for several answers in each
        index.database.execute(f"CREATE TABLE records({columns}, data, request)")
        return index

    def add(self, rows: Sequence[tuple[Any, ...]]) -> Chunk:
        """Each has an entry's fields from `file` to `has_request`, its bytes and its request's.

        The row of a record that has no place in a run stops early.
        """
        with self.database:
            for width, alike in groupby(sorted(rows, key=len), len):
                columns, marks = ", ".join(_AS_READ[:width]), ", ".join("?" * width)
                self.database.executemany(f"INSERT INTO records({columns}) VALUES ({marks})", alike)
            (last,) = self.database.execute("SELECT max(id) FROM records").fetchone()
        return last - len(rows) + 1, last

    def remove(self, chunks: Iterable[Chunk]) -> None:
        self.database.executemany("DELETE FROM records WHERE id BETWEEN ? AND ?", chunks)

    def sort(self) -> None:
        """Once all records are in."""
        self.database.execute(
            "CREATE INDEX in_order ON records(run_id, series, number) WHERE run_id IS NOT NULL"
        )

    def settle(self, results: Iterable[tuple[int, str, bool, int]]) -> None:
        """Each is a standing, the state of the seal, whether its request counts, and an id."""
        update = "UPDATE records SET standing = ?, seal = ?, has_request = ? WHERE id = ?"
        self.database.executemany(update, results)

    def where(self, condition: str, *values: object) -> Iterator[IndexEntry]:
        query = f"SELECT {_ENTRY} FROM records WHERE {condition}"
        return map(IndexEntry._make, self.database.execute(query, values))

    def between(self, run_id: str, series: str, first: int, last: int) -> Iterator[IndexEntry]:
        """The record that stands for each of these numbers."""
        condition = "run_id = ? AND series = ? AND number BETWEEN ? AND ? AND standing = ?"
        numbers = min(first, LARGEST), min(last, LARGEST)
        return self.where(f"{condition} ORDER BY number", run_id, series, *numbers, FIRST)

    def find(self, run_id: str, series: str, number: int) -> IndexEntry | None:
        found = [*self.between(run_id, series, number, number)]
        return found[0] if found else None

    def neighbour(self, run_id: str, sequence: int) -> Neighbour | None:
        if not (answer := self.find(run_id, ANSWER, sequence)):
            return None
        return Neighbour(printable(answer.mission_id, 300), run_id, sequence, answer.seconds)

    def data(self, entry: IndexEntry) -> bytes:
        query = "SELECT data FROM records WHERE id = ?"
        return self.database.execute(query, (entry.id,)).fetchone()[0]

    def message(self, entry: IndexEntry) -> Any:
        return decode_record(self.data(entry), entry.kind)

    def counted(self, chunk: Chunk) -> list[tuple[IndexEntry, Any, bytes]]:
        """The records that are no copies, each with its message and its request's bytes."""
        query = f"SELECT {_ENTRY}, data, request FROM records WHERE id BETWEEN ? AND ? AND standing"
        rows = self.database.execute(query, chunk).fetchall()  # and so lets others write
        return [
            (entry := IndexEntry._make(row[:-2]), decode_record(row[-2], entry.kind), row[-1])
            for row in rows
        ]


def _remove(database: sqlite3.Connection, folder: Path) -> None:
    database.close()
    shutil.rmtree(folder, ignore_errors=True)
