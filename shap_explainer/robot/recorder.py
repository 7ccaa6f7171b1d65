"""Puts a run's messages in its bags, and says in diagnostics how that goes."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from .. import limits
from ..bags.series import BagSeries, Standing
from ..errors import NotInstalledError
from ..formats.definitions import Message
from .diagnostics import Board, Level, Report
from .disk import STALLED, Disk
from .signer import Signer

_TEND_EVERY_SECONDS = 0.45  # about the longest that a record stays unsealed, or deleted


class Recorder:
    """Each attribute is changed by one party only, so none needs a lock."""

    def __init__(self, board: Board, disk: Disk, series: BagSeries, signer: Signer) -> None:
        self._disk, self._series, self._signer = disk, series, signer
        # Whoever is answering
        self._standing: dict[str, bytes] = {}
        self._bytes_handed = self._recorded = self._unrecorded = 0
        # The writing thread
        self._bytes_done = self._tended = 0
        self._fault = ""
        self._has_tried = threading.Event()
        # The reporting thread
        self._unrecorded_when_reported = self._tends_handed = 0
        self._tend_due = 0.0
        board.register("recording", self._report)
        disk.later(lambda: setattr(series, "chain", signer.start()))

    @property
    def folder(self) -> Path:
        return self._series.folder

    def stand(self, kind: str, data: bytes) -> None:
        """Have this message before the next that is recorded, and at the start of each file."""
        self._standing = self._standing | {kind: data}

    def record(self, messages: Sequence[Message] = (), answers: int = 0) -> bool:
        """Whether they are on the disk. If it stalls, they wait as far as memory allows."""
        is_stalled, is_recorded = self._disk.is_stalled, False
        size = sum(len(data) for _, data in messages or self._standing.items())
        if not is_stalled or self._bytes_handed - self._bytes_done < limits.UNWRITTEN_BYTES:
            self._bytes_handed += size
            # No one waits for a backlog, so all of it can share one sync.
            write = partial(self._series.write, self._standing, messages, not is_stalled)
            job = partial(self._write, write, size, self._answered + answers)
            is_recorded = self._disk.now(job) and not is_stalled
        self._recorded += answers * is_recorded
        self._unrecorded += answers * (not is_recorded)
        return is_recorded

    def tend(self, at_once: bool = False) -> None:
        """Seal, save what was deleted, and open the first file or retry a failed disk."""
        now = time.monotonic()
        if self._tended == self._tends_handed and (at_once or now >= self._tend_due):
            self._tends_handed, self._tend_due = self._tends_handed + 1, now + _TEND_EVERY_SECONDS
            self._disk.later(partial(self._tend, self._standing, self._answered))

    def close(self) -> None:
        self._disk.later(partial(self._close, self._standing, self._answered))

    @property
    def _answered(self) -> int:
        return self._recorded + self._unrecorded

    def _write(self, write: Callable[[], None], size: int, answered: int) -> bool:
        with self._attempt(answered):
            write()
        self._bytes_done += size
        return not self._fault

    def _tend(self, standing: Standing, answered: int) -> None:
        with self._attempt(answered):
            self._series.tend()
            if self._fault or not self._has_tried.is_set():
                self._series.write(standing, (), sync=True)
        self._note_progress(sync=False)
        self._tended += 1

    def _close(self, standing: Standing, answered: int) -> None:
        self._count(answered)
        with self._attempt(answered):
            self._series.close(standing)
        self._note_progress(sync=True)

    @contextmanager
    def _attempt(self, answered: int) -> Iterator[None]:
        try:
            yield
        except (OSError, NotInstalledError) as error:
            self._fault = str(error) or repr(error)
        else:
            self._fault = ""
        self._count(answered)
        self._has_tried.set()

    def _count(self, answered: int) -> None:
        if chain := self._series.chain:
            chain.answered(answered)

    def _note_progress(self, sync: bool) -> None:
        if chain := self._series.chain:
            self._signer.note(chain.progress, sync)

    def _report(self) -> Report:
        is_stalled = self._disk.is_stalled or not self._has_tried.wait(0.5)
        fault, unrecorded = STALLED if is_stalled else self._fault, self._unrecorded
        if unrecorded > self._unrecorded_when_reported:
            fault, self._unrecorded_when_reported = (
                fault or "a write failed or was late",
                unrecorded,
            )
        values = {"folder": self.folder, "recorded": self._recorded, "not recorded": unrecorded}
        values["key"] = self._signer.public_key
        if fault:
            return Report(Level.ERROR, f"not recording: {fault}", values)
        return Report(*(self._signer.trouble or (Level.OK, "recording")), values)
