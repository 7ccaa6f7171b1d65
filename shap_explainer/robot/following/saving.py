"""Keeps the running mission in `state_dir`, so that a restart goes on with it."""

from collections import deque
from typing import Any

from ..disk import Disk
from ..state import StateFile, StateFolder

_FILE = StateFile("following.json")


class SavedFollowing:
    def __init__(self, disk: Disk, folder: StateFolder | None) -> None:
        self._disk, self._folder = disk, folder
        self._unsaved: deque[dict[str, Any]] = deque(maxlen=1)  # nothing piles up in a stall
        self.fault = ""  # why the last change could not be saved
        lines = folder.read(_FILE) if folder else None
        self.is_damaged = bool(lines and (lines.is_damaged or lines.is_torn))
        self.state: dict[str, Any] | None = lines.data[0] if lines and lines.data else None

    def save(self, state: dict[str, Any]) -> None:
        """It is written before anything that is handed to the disk later."""
        if self._folder:
            is_queued = bool(self._unsaved)
            self._unsaved.append(state)
            if not (is_queued and self._disk.is_stalled):
                self._disk.later(self._write)

    def _write(self) -> None:
        try:
            if self._folder and self._unsaved:
                self._folder.replace(_FILE, [self._unsaved.pop()])
                self.fault = ""
        except OSError as error:
            self.fault = str(error)
