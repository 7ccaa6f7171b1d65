"""Reads a rosbag2 SQLite file. `rosbags` would skip its write-ahead log and trust metadata.yaml."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import printable
from .records import NAME_LENGTH, Contents, Damage, Record, Wanted

MAGIC = b"SQLite format 3\0"
_MESSAGES = f"""
    SELECT rowid, topic_id, timestamp,
           CASE WHEN length(data) <= {limits.BAG_RECORD_BYTES} THEN data ELSE x'' END
    FROM messages
"""


def read_sqlite(path: Path, is_copy: bool, is_wanted: Wanted | None = None) -> Contents:
    """Applying a write-ahead log changes the files, so it is applied only to a working copy."""
    uri = path.absolute().as_uri() + ("" if is_copy else "?immutable=1")
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            database.text_factory = lambda text: text[:NAME_LENGTH].decode(errors="replace")
            _allow_only_plain_tables(database)
            yield from _records(database, is_wanted)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        yield Damage(f"SQLite cannot read all of it: {printable(str(error), 200)}")


def _records(database: sqlite3.Connection, is_wanted: Wanted | None) -> Contents:
    listed = database.execute(f"SELECT id, name, type FROM topics LIMIT {limits.BAG_TOPICS}")
    topics = {key: (name, kind) for key, name, kind in listed if type(name) is type(kind) is str}
    unwanted = {key for key, topic in topics.items() if is_wanted and not is_wanted(*topic)}
    last = 1
    with suppress(sqlite3.Error):  # the end of the file may be gone
        last = max(1, database.execute("SELECT max(rowid) FROM messages").fetchone()[0] or 1)
    unreadable = 0
    for row, topic, time, data in _rows(database, unwanted):
        if topic in unwanted:
            continue
        if topic in topics and isinstance(time, int) and isinstance(data, bytes):
            yield Record(*topics[topic], data, time, 0, min(1.0, row / last))
        else:
            unreadable += 1
    if unreadable:
        yield Damage(f"{unreadable:,} messages have no topic or no data")


def _rows(database: sqlite3.Connection, unwanted: set[Any]) -> Iterator[Any]:
    row, skipped = (0,), ", ".join(str(key) for key in unwanted if isinstance(key, int))
    try:
        for row in database.execute(
            f"{_MESSAGES} WHERE topic_id NOT IN ({skipped})" if skipped else _MESSAGES
        ):
            yield row
    except sqlite3.Error:
        # The cursor reads ahead, so a whole row can come before the fault without being given.
        for number in count(row[0] + 1):
            if not (row := database.execute(f"{_MESSAGES} WHERE rowid = ?", [number]).fetchone()):
                raise
            yield row


def _allow_only_plain_tables(database: sqlite3.Connection) -> None:
    """Views and generated columns are programs inside the file, so none may run."""
    database.execute("PRAGMA trusted_schema = OFF")
    database.execute("PRAGMA writable_schema = ON")  # opens a file that is cut short
    for table in ("topics", "messages"):
        if any(column[-1] for column in database.execute(f"PRAGMA table_xinfo({table})")):
            raise sqlite3.DatabaseError(f"{table} has computed columns")
    allowed = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)

    def authorize(action: int, *context: str | None) -> int:
        in_view = context[-1] is not None
        return sqlite3.SQLITE_OK if action in allowed and not in_view else sqlite3.SQLITE_DENY

    database.set_authorizer(authorize)
