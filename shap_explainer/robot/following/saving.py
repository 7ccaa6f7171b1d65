"""Keeps the running mission in `state_dir`, so that a restart goes on with it."""

from collections import deque
from contextlib import suppress
from typing import Any

from ..disk import Disk
from ..state import StateFile, StateFolder

_FILE = StateFile("following.json")
_IS_OUTDATED = "following_is_outdated"  # an empty file, which fits on a full disk


class SavedFollowing:
    def __init__(self, disk: Disk, folder: StateFolder | None) -> None:
        self._disk, self._folder = disk, folder
        self._unsaved: deque[dict[str, Any]] = deque(maxlen=1)  # nothing piles up in a stall
        self.fault = ""  # why the last change could not be saved
        lines = folder.read(_FILE) if folder else None
        is_outdated = bool(folder and folder.is_marked(_IS_OUTDATED))
        # The robot may then be on another mission than the one that was saved.
        self.is_doubtful = is_outdated or bool(lines and (lines.is_damaged or lines.is_torn))
        self.state: dict[str, Any] | None = lines.data[0] if lines and lines.data else None

    def save(self, state: dict[str, Any]) -> None:
        """It is written before anything that is handed to the disk later."""
        if self._folder:
            is_queued = bool(self._unsaved)
            self._unsaved.append(state)
            if not (is_queued and self._disk.is_stalled):
                self._disk.later(self._write)

    def _write(self) -> None:
        if not (self._folder and self._unsaved):
            return
        try:
            self._folder.replace(_FILE, [self._unsaved.pop()])
            self._folder.mark(_IS_OUTDATED, is_set=False)
            self.fault = ""
        except OSError as error:
            self.fault = str(error)
            with suppress(OSError):
                self._folder.mark(_IS_OUTDATED)
