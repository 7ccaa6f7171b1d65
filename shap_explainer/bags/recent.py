"""Keeps finished files open for a while, and saves again those that are deleted meanwhile.

Whoever copies bags and then deletes them may delete more than they copied: the end of a file that
was still growing, or a whole file that came after the copy. But whoever deletes bags from a full
disk wants the space, so there only what came after a copy is saved again.
"""

import errno
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from .. import limits
from .folders import new_file
from .openings import Openings


@dataclass(eq=False)
class _Held:
    descriptor: int
    watch: int
    until: float
    follows_a_copy: bool  # it was still growing, or came later, when someone read the run's files
    is_copied: bool = False  # someone opened it when it was complete
    is_restored: bool = False
    is_in_the_way: bool = False  # the disk has been full since it was finished

    @property
    def is_needed(self) -> bool:
        """Whether to save it again if it is deleted."""
        if self.is_in_the_way:
            return self.follows_a_copy and not (self.is_copied or self.is_restored)
        return not (self.is_restored and self.is_copied)


class RecentFiles:
    def __init__(self, in_next_file: Callable[[Callable[[Path], int]], int]) -> None:
        """`in_next_file` calls its argument with the path for the run's next file."""
        self._in_next_file = in_next_file
        self._held: list[_Held] = []
        self._openings = Openings()
        self._growing: int | None = None  # the watch on the file that is being written
        self._is_growing_read = False
        self._opened_at = 0.0  # when someone last opened one of the files

    def watch(self, descriptor: int) -> None:
        """Note who opens this new file. Pass it to `hold` once it is finished."""
        self._growing = self._openings.watch(descriptor)

    def hold(self, descriptor: int) -> None:
        self._note_copies()
        assert self._growing is not None
        now, seconds = time.monotonic(), 60 * limits.HELD_MINUTES
        is_deletion_due = now < self._opened_at + seconds and any(
            held.follows_a_copy and not held.is_restored for held in self._held
        )
        follows_a_copy = self._is_growing_read or is_deletion_due
        self._held.append(_Held(descriptor, self._growing, now + seconds, follows_a_copy))
        self._growing, self._is_growing_read = None, False
        if len(self._held) > limits.HELD_FILES:
            self._release(self._held[0])

    def make_room(self) -> None:
        """The disk is full, so from now on deleting these files must free it."""
        for held in self._held:
            held.is_in_the_way = True

    def rescue(self) -> None:
        """Restore the deleted files. On `OSError`, the file is kept for the next try."""
        deleted = [held for held in self._held if not os.fstat(held.descriptor).st_nlink]
        self._note_copies()  # only now, since a copy comes before its deletion
        for held in self._held[:]:
            is_done = not held.is_needed if held in deleted else time.monotonic() > held.until
            if is_done:
                self._release(held)
        for held in deleted:
            if held.is_needed:
                self._save_again(held)

    def release(self) -> None:
        while self._held:
            self._release(self._held[0])
        self._openings.close()

    def _note_copies(self) -> None:
        opened, is_after = self._openings.take(), False
        if opened:
            self._opened_at = time.monotonic()
        for held in self._held:
            held.follows_a_copy |= is_after
            held.is_copied |= held.watch in opened
            is_after |= held.watch in opened
        if self._growing is not None:
            self._is_growing_read |= is_after or self._growing in opened

    def _save_again(self, held: _Held) -> None:
        def copy(path: Path) -> int:
            with new_file(path) as file:
                _copy(held.descriptor, file.fileno())
                self._openings.forget(held.watch)
                held.watch = self._openings.watch(file.fileno())
            with file:
                return os.dup(file.fileno())

        try:
            restored = self._in_next_file(copy)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                _move_to_memory(held.descriptor)  # the next try then has the file's own room
            raise
        os.close(held.descriptor)
        held.descriptor, held.is_restored, held.is_copied = restored, True, False
        held.is_in_the_way = False

    def _release(self, held: _Held) -> None:
        self._held.remove(held)
        self._openings.forget(held.watch)
        os.close(held.descriptor)


def _move_to_memory(descriptor: int) -> None:
    with TemporaryFile(dir="/dev/shm") as memory:  # conda's Python lacks os.memfd_create
        _copy(descriptor, memory.fileno())
        os.dup2(memory.fileno(), descriptor, inheritable=False)


def _copy(source: int, target: int) -> None:
    position = 0
    while block := os.pread(source, limits.MB, position):
        position += os.write(target, block)
