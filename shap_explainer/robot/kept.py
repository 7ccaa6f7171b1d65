"""A state file of one line, which is written again when what it holds has changed."""

from collections.abc import Callable
from typing import Any

from .disk import Disk
from .state import StateFile, StateFolder


class KeptFile:
    def __init__(self, folder: StateFolder | None, kind: StateFile, saved: object) -> None:
        """`saved` is the version that the file has now."""
        self._folder, self._kind, self._version, self._is_saving = folder, kind, saved, False
        self.fault = ""  # why it could not be saved

    def save(self, disk: Disk, version: object, data: Callable[[], Any]) -> None:
        """Hand a new version to the writing thread. Call it often, since it also retries."""
        folder, may_retry = self._folder, self.fault and not self._is_saving
        if not folder or (version == self._version and not may_retry):
            return
        line, self._version = data(), version

        def write() -> None:
            try:
                folder.replace(self._kind, [line])
                self.fault = ""
            except OSError as error:
                self.fault = str(error)
            self._is_saving = False

        self._is_saving = True
        disk.later(write)
