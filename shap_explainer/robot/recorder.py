"""Puts a run's messages in its bags, and says in diagnostics how that goes."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from .. import limits
from ..bags.series import BagSeries, Latched, Reencoded
from ..errors import NotInstalledError
from ..formats.definitions import Message
from .diagnostics import DiagnosticTasks, Level, Report
from .disk import STALLED, Disk
from .signer import Signer

_CHECKPOINT_SECONDS = 0.45  # about the longest that a record stays unsealed, or deleted


class Recorder:
    """Each attribute is changed by one thread at a time, so none needs a lock."""

    def __init__(
        self, diagnostics: DiagnosticTasks, disk: Disk, series: BagSeries, signer: Signer
    ) -> None:
        self._disk, self._series, self._signer = disk, series, signer
        # Changed by the thread that is answering:
        self._latched: dict[str, bytes | Reencoded] = {}
        self._bytes_queued = self._recorded = self._unrecorded = 0
        # Changed by the writing thread:
        self._bytes_done = self._checkpoints_done = 0
        self._fault = ""
        self._has_tried = threading.Event()
        # Changed by the main thread:
        self._unrecorded_when_reported = self._checkpoints_queued = 0
        self._checkpoint_due = 0.0
        diagnostics.register("recording", self._report)
        disk.later(lambda: setattr(series, "chain", signer.start()))

    @property
    def folder(self) -> Path:
        return self._series.folder

    def latch(self, kind: str, data: bytes | Reencoded) -> None:
        """Write this message before the next recorded one, and at the start of each file."""
        self._latched = self._latched | {kind: data}

    def record(self, messages: Sequence[Message] = (), answers: int = 0) -> bool:
        """Returns whether the messages are on disk. During a stall they queue, up to a limit."""
        is_stalled, is_recorded = self._disk.is_stalled, False
        size = sum(len(data) for _, data in messages or self._latched.items())
        if not is_stalled or self._bytes_queued - self._bytes_done < limits.UNWRITTEN_BYTES:
            self._bytes_queued += size
            # No answer waits for what queues during a stall, so all of that shares one later sync.
            write = partial(self._series.write, self._latched, messages, not is_stalled)
            job = partial(self._write, write, size, self._answered + answers)
            is_recorded = self._disk.now(job) and not is_stalled
        if is_recorded:
            self._recorded += answers
        else:
            self._unrecorded += answers
        return is_recorded

    def checkpoint(self, at_once: bool = False) -> None:
        """Seal new records, restore deleted files, and open the first file or retry a fault."""
        now = time.monotonic()
        is_due = at_once or now >= self._checkpoint_due
        if is_due and self._checkpoints_done == self._checkpoints_queued:
            self._checkpoints_queued += 1
            self._checkpoint_due = now + _CHECKPOINT_SECONDS
            self._disk.later(partial(self._checkpoint, self._latched, self._answered))

    def close(self) -> None:
        self._disk.later(partial(self._close, self._latched, self._answered))

    @property
    def _answered(self) -> int:
        return self._recorded + self._unrecorded

    def _write(self, write: Callable[[], None], size: int, answered: int) -> bool:
        with self._attempt(answered):
            write()
        self._bytes_done += size
        return not self._fault

    def _checkpoint(self, latched: Latched, answered: int) -> None:
        with self._attempt(answered):
            self._series.checkpoint()
            if self._fault or not self._has_tried.is_set():
                self._series.write(latched, (), sync=True)
        self._note_progress(sync=False)
        self._checkpoints_done += 1

    def _close(self, latched: Latched, answered: int) -> None:
        self._count(answered)
        with self._attempt(answered):
            self._series.close(latched)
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
            fault = fault or "a write failed or was late"
            self._unrecorded_when_reported = unrecorded
        values = {"folder": self.folder, "recorded": self._recorded, "not recorded": unrecorded}
        values["key"] = self._signer.public_key
        if fault:
            return Report(Level.ERROR, f"not recording: {fault}", values)
        return Report(*(self._signer.trouble or (Level.OK, "recording")), values)
