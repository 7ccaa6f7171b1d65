"""What an audit keeps in its own private folder, for memory's sake and for its other processes.

Only objects that the audit itself has built are pickled, never a bag's bytes as they are.
"""

import os
import pickle
from pathlib import Path
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Stored(Generic[Value]):
    """An object on the disk. This handle is small, and can go to another process."""

    def __init__(self, scratch: Path, value: Value) -> None:
        self._path = f"{scratch}/{os.getpid()}.spool"
        with Path(self._path).open("ab") as file:
            self._start = file.tell()
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)

    def load(self) -> Value:
        with Path(self._path).open("rb") as file:
            file.seek(self._start)
            return pickle.load(file)
