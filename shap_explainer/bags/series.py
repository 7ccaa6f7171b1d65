"""A run's bag files: each starts with all that an audit of it needs, and ends with a seal.

A new file begins at the size limit, after a fault, or when someone has moved or deleted the last.
"""

import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..formats.definitions import CARD, Message
from ..limits import MB
from .recent import RecentFiles
from .seal_chain import MOST_RECORDS, Chain
from .writer import BagFile, LogClock

Made = TypeVar("Made")

# Even an empty write asks for this much, so that a retry passes only if an answer would.
_LEAST_FREE_BYTES = 64_000
_TRIES = 5  # to make a file in a folder that someone is just clearing


@dataclass(frozen=True)
class Recording:
    folder: Path
    node_name: str
    file_bytes: int
    reserve_bytes: int


class Reencoded:
    """A message that is encoded whenever it is written, since a copy of it may be large."""

    def __init__(self, encode: Callable[[], bytes], size: int) -> None:
        self._encode, self._size = encode, size

    def __bytes__(self) -> bytes:
        return self._encode()

    def __len__(self) -> int:
        return self._size


# By type, the newest card and wear message, which each file repeats.
Latched = Mapping[str, bytes | Reencoded]


class BagSeries:
    """Its methods raise `OSError`. With no `chain`, nothing is sealed."""

    def __init__(self, recording: Recording, run_id: str, topics: Mapping[str, str]) -> None:
        self.chain: Chain | None = None
        self._recording, self._run_id, self._topics = recording, run_id, topics
        self._named_at = int(time.time())
        self._file: BagFile | None = None
        self._latched_in_file: Latched = {}
        self._number = 0  # of the next file
        self._has_files = False  # whether a file has been made in the folder of this name
        self._clock = LogClock()
        self._recent = RecentFiles(self._in_next_file)

    @property
    def folder(self) -> Path:
        """The run's id keeps the name unique when the clock is wrong."""
        node = self._recording.node_name.strip("/").replace("/", "_")[-100:]
        moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(self._named_at))
        return self._recording.folder / f"{node}_{moment}_{self._run_id}"

    def write(self, latched: Latched, messages: Sequence[Message], sync: bool) -> None:
        """Put `messages` in a file that holds the `latched` ones."""
        if self._file and (self._file.size >= self._recording.file_bytes or self._is_gone):
            self._end_file()
            with suppress(OSError):  # the next checkpoint tries again, and reports a failure
                self._rescue()
        lacking = self._lacking(latched)
        size = sum(map(len, lacking.values())) + sum(len(data) for _, data in messages)
        if not self._has_room(size):
            self._pause()
            raise OSError(
                f"the disk is full but for its reserve of {self._recording.reserve_bytes // MB} "
                "MB; free some space, or lower record_reserve_megabytes"
            )
        if not self._file:
            self._file = self._start_file(self._sealed(_messages(lacking)))
        elif CARD in lacking:
            # A card names no run, so in a bag of several it is known by the seal that follows it.
            self._append(self._sealed(_messages(lacking)), sync=False)
        else:
            messages = [*_messages(lacking), *messages]
        self._latched_in_file = latched
        if self.chain and self.chain.unsealed >= MOST_RECORDS:
            self._append(self._sealed([]), sync=False)
        self._append(messages, sync)

    def checkpoint(self) -> None:
        """Seal and sync what is new, and save again what has been deleted."""
        if self._is_gone:
            self._end_file()
        self._rescue()
        if self._file:
            self._append(self._last_seal(), sync=True)

    def close(self, latched: Latched) -> None:
        try:
            if self.chain and (not self._file or self._is_gone):
                self._end_file()
                if self.chain.progress.seals or self._has_room():  # its end may use the reserve
                    self._file = self._start_file(self._sealed(_messages(latched)))
            self._end_file(ends_run=True)
            self._rescue()
        finally:
            self._recent.release()

    @property
    def _is_gone(self) -> bool:
        return self._file is not None and not self._file.is_in_place

    def _lacking(self, latched: Latched) -> Latched:
        held = self._latched_in_file if self._file else {}
        return {kind: data for kind, data in latched.items() if held.get(kind) != data}

    def _rescue(self) -> None:
        if not self._has_room():
            self._pause()
        self._recent.rescue()

    def _pause(self) -> None:
        """The file ends here, so that one copy takes all of it and it need not be saved again."""
        self._end_file()
        self._recent.make_room()

    def _sealed(self, messages: list[Message], ends_run: bool = False) -> list[Message]:
        return [*messages, self.chain.seal(messages, ends_run)] if self.chain else messages

    def _last_seal(self, ends_run: bool = False) -> list[Message]:
        is_due = self.chain and (self.chain.unsealed or ends_run)
        return self._sealed([], ends_run) if is_due else []

    def _start_file(self, first: list[Message]) -> BagFile:
        file = self._in_next_file(lambda path: BagFile(path, self._topics, first, self._clock))
        self._recent.watch(file.descriptor)
        if self.chain:
            self.chain.add(first)
        return file

    def _append(self, messages: Sequence[Message], sync: bool) -> None:
        assert self._file
        try:
            self._file.write(messages, sync)
        except OSError:
            # What follows a half-written record would be hard to read, so the file ends here.
            file, self._file = self._file, None
            self._recent.hold(file.abandon())
            raise
        if self.chain:
            self.chain.add(messages)

    def _end_file(self, ends_run: bool = False) -> None:
        with suppress(OSError):  # the next file's first seal then covers this one's end
            if self._file and not self._file.is_shortened:
                self._append(self._last_seal(ends_run), sync=True)
        if file := self._file:
            self._file = None
            self._recent.hold(file.abandon() if file.is_shortened else file.close())

    def _in_next_file(self, make: Callable[[Path], Made]) -> Made:
        for tries_left in reversed(range(_TRIES)):
            if self._has_files and not self.folder.is_dir():
                # Someone moved the folder. A new name lets the next one be moved to the same place.
                self._named_at = max(int(time.time()), self._named_at + 1)
                self._has_files = False
            try:
                made = make(self.folder / f"{self.folder.name}_{self._number}.mcap")
            except (FileNotFoundError, FileExistsError) as error:
                if isinstance(error, FileExistsError):
                    self._number += 1
                if not tries_left:
                    raise
            else:
                break
        self._number, self._has_files = self._number + 1, True
        return made

    def _has_room(self, needed: int = 0) -> bool:
        existing = self._recording.folder
        while not self._file and not existing.exists():
            existing = existing.parent
        free = self._file.free_bytes if self._file else shutil.disk_usage(existing).free
        return free - max(needed, _LEAST_FREE_BYTES) >= self._recording.reserve_bytes


def _messages(latched: Latched) -> list[Message]:
    return [(kind, bytes(data)) for kind, data in latched.items()]
