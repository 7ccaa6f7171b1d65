"""The one thread that touches the disk. Whoever hands it an answer waits, but never for long."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from .. import limits
from ..bags.series import BagSeries
from ..bags.writer import Message
from ..errors import NotInstalledError
from .diagnostics import Board, Level, Report

PATIENCE_SECONDS = 2.0
_RETRY_SECONDS = 1.0
_STALLED = "the disk does not respond"


@dataclass
class _Write:
    card: bytes
    messages: Sequence[Message] = ()
    sequence: int = 0
    outcome: SimpleQueue[bool] = field(default_factory=SimpleQueue)

    @property
    def size(self) -> int:
        return sum(len(data) for _, data in self.messages)


class Recorder:
    """Each attribute is changed by one thread only, so none needs a lock."""

    def __init__(self, board: Board, series: BagSeries, card: bytes) -> None:
        self.card = card
        self._series = series
        self._writes: SimpleQueue[_Write | None] = SimpleQueue()
        # The answering thread's
        self._overdue: _Write | None = None
        self._bytes_handed = self._recorded = self._unrecorded = 0
        # The writer's
        self._bytes_done = 0
        self._fault = ""
        self._has_tried = threading.Event()
        # The reporting thread's
        self._unrecorded_when_reported = 0

        self._writer = threading.Thread(target=self._write_until_closed, daemon=True)
        self._writer.start()
        board.register("recording", self._report)

    @property
    def is_stalled(self) -> bool:
        overdue = self._overdue
        return overdue is not None and overdue.outcome.empty()

    def record(self, messages: Sequence[Message], sequence: int) -> bool:
        """Whether they are on the disk. If it stalls, they are written when it is back."""
        write = _Write(self.card, messages, sequence)
        self._hand_over(write)
        try:
            is_recorded = write.outcome.get(timeout=PATIENCE_SECONDS)
        except Empty:
            self._overdue, is_recorded = write, False
        self._recorded += is_recorded
        self._unrecorded += not is_recorded
        return is_recorded

    def record_later(self, messages: Sequence[Message], sequence: int) -> None:
        """Keep them for when a stalled disk is back, as far as memory allows."""
        self._unrecorded += 1
        if self._bytes_handed - self._bytes_done < limits.UNWRITTEN_BYTES:
            self._hand_over(_Write(self.card, messages, sequence))

    def close(self) -> None:
        self._writes.put(None)
        self._writer.join(2 * PATIENCE_SECONDS)

    def _hand_over(self, write: _Write) -> None:
        self._bytes_handed += write.size
        self._writes.put(write)

    def _write_until_closed(self) -> None:
        write: _Write | None = _Write(self.card)
        while write:
            write.outcome.put(self._write(write))
            self._bytes_done += write.size
            self._has_tried.set()
            try:
                write = self._writes.get(timeout=_RETRY_SECONDS if self._fault else None)
            except Empty:
                write = _Write(self.card)  # so that an idle node recovers too
        self._series.close()

    def _write(self, write: _Write) -> bool:
        """Whether it is synced."""
        # No one waits for a write that has another behind it, so a backlog takes one sync.
        is_last = self._writes.empty()
        try:
            self._series.write(write.card, write.messages, write.sequence, sync=is_last)
        except (OSError, NotInstalledError) as error:
            self._fault = str(error) or repr(error)
            return False
        self._fault = ""
        return is_last

    def _report(self) -> Report:
        is_stalled = self.is_stalled or not self._has_tried.wait(0.5)
        fault, unrecorded = _STALLED if is_stalled else self._fault, self._unrecorded
        if unrecorded > self._unrecorded_when_reported:
            fault, self._unrecorded_when_reported = (
                fault or "a write failed or was late",
                unrecorded,
            )
        values = {
            "folder": self._series.folder,
            "recorded": self._recorded,
            "not recorded": unrecorded,
        }
        if fault:
            return Report(Level.ERROR, f"not recording: {fault}", values)
        return Report(Level.OK, "recording", values)
