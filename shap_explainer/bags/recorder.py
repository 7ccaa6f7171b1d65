"""Records answers without ever holding one up for long, whatever the disk does."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from ..errors import NotInstalledError
from ..health import Level, Report
from .series import BagSeries
from .writer import Message

PATIENCE_SECONDS = 2.0
_Job = tuple[bytes, Sequence[Message], int]


class Recorder:
    """The writes happen on a thread of their own, because a failing disk can hang a sync."""

    def __init__(self, series: BagSeries, card: bytes) -> None:
        self._series = series
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._outcomes: SimpleQueue[str] = SimpleQueue()
        self._turn = threading.Lock()
        self._is_waiting_for_disk = False
        self._fault = ""
        self._recorded = self._unrecorded = self._unrecorded_when_reported = 0
        self._thread = threading.Thread(target=self._write_jobs, daemon=True)
        self._thread.start()
        self.use_card(card)

    def use_card(self, card: bytes) -> None:
        with self._turn:
            self._card = card
            self._write([], 0, PATIENCE_SECONDS)

    def record(self, messages: Sequence[Message], sequence: int) -> bool:
        """True once the messages are safely on the disk."""
        with self._turn:
            is_recorded = self._write(messages, sequence, PATIENCE_SECONDS)
            self._recorded += is_recorded
            self._unrecorded += not is_recorded
        return is_recorded

    def report(self) -> Report:
        """The state for diagnostics. Asking retries a failed disk, so an idle node recovers."""
        if self._fault and self._turn.acquire(blocking=False):
            self._write([], 0, patience=0.2)
            self._turn.release()
        unrecorded = self._unrecorded
        missed, self._unrecorded_when_reported = (
            unrecorded - self._unrecorded_when_reported,
            unrecorded,
        )
        values = {
            "folder": self._series.folder,
            "recorded": self._recorded,
            "not recorded": unrecorded,
        }
        if self._fault or missed:
            return Report(Level.ERROR, f"not recording: {self._fault or 'a write failed'}", values)
        return Report(Level.OK, "recording", values)

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join(PATIENCE_SECONDS)

    def _write(self, messages: Sequence[Message], sequence: int, patience: float) -> bool:
        with suppress(Empty):
            if self._is_waiting_for_disk:
                self._outcomes.get_nowait()  # of the write that we gave up on
            self._is_waiting_for_disk = True
            self._jobs.put((self._card, messages, sequence))
            self._fault = self._outcomes.get(timeout=patience)
            self._is_waiting_for_disk = False
        if self._is_waiting_for_disk:
            self._fault = "the disk does not respond"
        return not self._fault

    def _write_jobs(self) -> None:
        while job := self._jobs.get():
            try:
                self._series.write(*job)
            except (OSError, NotInstalledError) as error:
                self._outcomes.put(str(error))
            else:
                self._outcomes.put("")
        self._series.close()
