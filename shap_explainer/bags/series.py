"""A run's bag files: each starts with all that an audit of it needs, such as the model card.

The next begins at a size, or after a fault.
"""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..limits import MB
from .writer import BagFile, Message

# Even an empty write asks for this much, so that a retry passes only if an answer would.
_LEAST_ROOM = 64_000


class BagSeries:
    def __init__(
        self, folder: Path, topics: Mapping[str, str], file_bytes: int, reserve_bytes: int
    ) -> None:
        self.folder = folder
        self._topics, self._file_bytes, self._reserve_bytes = topics, file_bytes, reserve_bytes
        self._file: BagFile | None = None
        self._standing_in_file: Mapping[str, bytes] = {}
        self._files = 0

    def write(
        self, standing: Mapping[str, bytes], messages: Sequence[Message], sequence: int, sync: bool
    ) -> None:
        """Put `messages` in a file that holds the `standing` ones, or raise `OSError`."""
        if self._file and (self._file.size >= self._file_bytes or self._file.is_deleted):
            self.close()
        held = self._standing_in_file if self._file else {}
        lacking = [(kind, data) for kind, data in standing.items() if held.get(kind) != data]
        self._check_space(sum(len(data) for _, data in [*lacking, *messages]))
        try:
            if not self._file:
                path = self.folder / f"{self.folder.name}_{self._files}.mcap"
                self._file = BagFile(path, self._topics, lacking)
                self._files += 1
            elif lacking:
                self._file.write(lacking)
                if sync and messages:  # so that a power cut can tear the last write only
                    self._file.sync()
            self._standing_in_file = standing
            if messages:
                self._file.write(messages, sequence)
            if sync:
                self._file.sync()
        except OSError as error:
            self._files += isinstance(error, FileExistsError)
            # What follows a half-written record would be hard to read, so the file ends here.
            if self._file:
                self._file.abandon()
            self._file = None
            raise

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _check_space(self, needed: int) -> None:
        existing = self.folder
        while not self._file and not existing.exists():
            existing = existing.parent
        free = shutil.disk_usage(existing).free
        if free - max(needed, _LEAST_ROOM) < self._reserve_bytes:
            raise OSError(
                f"the disk is full but for its reserve of {self._reserve_bytes // MB} MB; "
                "free some space, or lower record_reserve_megabytes"
            )
