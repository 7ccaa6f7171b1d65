"""Keeps finished files open for a while, and saves again those that are deleted meanwhile.

Whoever copies bags and then deletes them may delete more than they copied: the end of a file that
was still growing, or a whole file that came after the copy.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .. import limits
from .folders import new_file

_NEVER_READ = 0  # an access time, which the system replaces at the first read


@dataclass
class _Held:
    descriptor: int
    until: float
    is_restored: bool = False  # it appeared complete, so whoever reads it gets all of it


class RecentFiles:
    def __init__(self, in_next_file: Callable[[Callable[[Path], int]], int]) -> None:
        """`in_next_file` calls its argument with the path for the run's next file."""
        self._in_next_file = in_next_file
        self._held: list[_Held] = []

    def hold(self, descriptor: int) -> None:
        self._held.append(_Held(descriptor, time.monotonic() + 60 * limits.HELD_MINUTES))
        if len(self._held) > limits.HELD_FILES:
            self._release(self._held[0])

    def rescue(self) -> None:
        """Restore the deleted files. On `OSError`, the file is kept for the next try."""
        for held in self._held[:]:
            status = os.fstat(held.descriptor)
            is_copied = held.is_restored and status.st_atime_ns != _NEVER_READ
            if not (status.st_nlink or is_copied):
                self._save_again(held, status.st_size)
            elif is_copied or time.monotonic() > held.until:
                self._release(held)

    def release(self) -> None:
        while self._held:
            self._release(self._held[0])

    def _save_again(self, held: _Held, size: int) -> None:
        def copy(path: Path) -> int:
            with new_file(path) as file:
                for start in range(0, size, limits.MB):
                    file.write(os.pread(held.descriptor, limits.MB, start))
                file.flush()
                os.utime(file.fileno(), ns=(_NEVER_READ, time.time_ns()))
            with file:
                return os.dup(file.fileno())

        held.is_restored = False  # reading it ourselves must not pass for a copy
        deleted, held.descriptor = held.descriptor, self._in_next_file(copy)
        held.is_restored = True
        os.close(deleted)

    def _release(self, held: _Held) -> None:
        self._held.remove(held)
        os.close(held.descriptor)
