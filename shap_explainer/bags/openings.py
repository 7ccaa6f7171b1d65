"""Tells which of the node's files anyone has opened. Access times cannot, under noatime."""

import ctypes
import os
import struct
import sys
from contextlib import suppress

_IN_OPEN = 0x20
_EVENT = struct.Struct("iI8x")  # the watch and what happened; one on a file has no name
_NO_WATCH = -1


class Openings:
    """Where the system grants no inotify watch, a file seems never to be opened."""

    def __init__(self) -> None:
        self._events = _NO_WATCH
        if sys.platform == "linux":
            self._libc = ctypes.CDLL(None)
            self._events = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, descriptor: int) -> int:
        if self._events == _NO_WATCH:
            return _NO_WATCH
        path = f"/proc/self/fd/{descriptor}".encode()
        return int(self._libc.inotify_add_watch(self._events, path, _IN_OPEN))

    def forget(self, watch: int) -> None:
        if watch != _NO_WATCH:
            self._libc.inotify_rm_watch(self._events, watch)

    def take(self) -> set[int]:
        """The watches whose files were opened since the last call."""
        opened: set[int] = set()
        with suppress(BlockingIOError):
            while self._events != _NO_WATCH:
                events = _EVENT.iter_unpack(os.read(self._events, 4096))
                opened |= {watch for watch, mask in events if mask & _IN_OPEN}
        return opened

    def close(self) -> None:
        if self._events != _NO_WATCH:
            os.close(self._events)
            self._events = _NO_WATCH
