"""Keeps the learnt wear and the open missions in `state_dir`, and knows when they were not kept."""

from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any

from ..disk import Disk
from ..state import StateFile, StateFolder
from .history import History
from .migrations import with_filters, with_packs
from .open_missions import OpenMissions

# Empty files, which outlast a deleted wear.json and fit on a full disk.
_HAS_LEARNT, _IS_OUTDATED = "has_learnt", "wear_is_outdated"

_FILE = StateFile("wear.json", [with_packs, with_filters])


class Saved:
    """It reads the folder when it is made, and writes only on the disk's thread."""

    def __init__(self, disk: Disk, folder: StateFolder | None) -> None:
        self._disk, self.folder = disk, folder
        self.missions, self.history = OpenMissions(folder), History()
        self.fault = ""  # why the last change could not be saved
        self.loss = ""  # why what was learnt is in doubt
        self._unsaved: deque[dict[str, Any]] = deque(maxlen=1)
        self._must_set_aside = False
        if folder:
            self._read(folder)

    @property
    def could_be_outdated(self) -> bool:
        """If we cannot even mark the folder, an earlier run may have failed to as well."""
        if not (folder := self.folder) or not self.history.has_outcomes:
            return False
        return not self._disk.now(partial(_can_mark, folder))

    def save(self, history: History) -> None:
        if self.folder:
            self._unsaved.append(history.as_json())
            # During a stall the newest state waits for `maintain`, and nothing piles up.
            if not self._disk.is_stalled:
                self._disk.now(partial(self._write, sync=True))

    def save_missions(self) -> None:
        """Hand them to the system, which keeps them if the node is killed."""
        if self.missions.has_unsaved and not (self.fault or self._disk.is_stalled):
            self._disk.later(partial(self._write, sync=False))

    def maintain(self) -> None:
        """Sync the open missions, and retry what has failed."""
        if self.missions.has_unsynced or self._unsaved:
            self._disk.later(partial(self._write, sync=True))

    def _read(self, folder: StateFolder) -> None:
        lines = folder.read(_FILE)
        if lines.is_damaged or lines.is_torn:
            self.loss, self._must_set_aside = "wear.json was damaged, and is set aside", True
        elif lines.data:
            self.history = History.from_json(lines.data[0])
        elif folder.is_marked(_HAS_LEARNT):
            self.loss = "wear.json is missing"
        if folder.is_marked(_IS_OUTDATED):
            self.loss = self.loss or "an earlier run could not save what it had learnt"

    def _write(self, sync: bool) -> bool:
        if not (folder := self.folder):
            return True
        try:
            # Missions first: a crash between the two then cannot learn an outcome twice.
            if self.missions.has_unsynced:
                self.missions.save(sync)
            if sync and self._unsaved:
                self._write_wear(folder)
        except OSError as error:
            self.fault = str(error)
            if self._unsaved and self.history.has_outcomes:
                with suppress(OSError):
                    folder.mark(_IS_OUTDATED)
            return False
        self.fault = self.fault if self._unsaved else ""
        return True

    def _write_wear(self, folder: StateFolder) -> None:
        if self._must_set_aside:
            folder.set_aside(_FILE)
            self._must_set_aside = False
        state = self._unsaved[0]
        folder.replace(_FILE, [state])
        folder.mark(_HAS_LEARNT, is_set=self.history.has_outcomes)
        folder.mark(_IS_OUTDATED, is_set=False)
        with suppress(ValueError):  # a newer one has taken its place
            self._unsaved.remove(state)


def _can_mark(folder: StateFolder) -> bool:
    try:
        folder.mark(_HAS_LEARNT)  # which release 0.2.0 did not write
        folder.mark("writable")
        folder.mark("writable", is_set=False)
    except OSError:
        return False
    return True
