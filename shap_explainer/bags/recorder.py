"""Records each answer before it is sent, and sees that it is sent whatever the disk does."""

import threading
import time
from collections.abc import Callable, Sequence

from ..errors import NotInstalledError
from ..health import Level, Report
from .series import BagSeries
from .writer import Message

PATIENCE_SECONDS = 2.0
_HUNG = "the disk does not respond"
Send = Callable[[bool], None]  # told whether the answer is on record


class OvertakenError(Exception):
    """This thread's write hung, so `rescue` has sent its answer. The thread must end."""


class Recorder:
    """The answering thread does its own writing: a hand-over would cost as much as the sync.

    The reporting thread never touches the disk, and steps in when a write hangs.
    """

    def __init__(self, series: BagSeries, card: bytes) -> None:
        self.card = card
        self._series = series
        self._disk = threading.Lock()
        self._unsent: dict[float, Send] = {}  # by deadline; whoever pops it sends it
        self._fault = ""
        self._recorded = self._unrecorded = self._unrecorded_when_reported = 0
        self._probe = self._aside(self._write)

    def record(self, messages: Sequence[Message], sequence: int, send: Send) -> None:
        if self._fault == _HUNG and self._disk.locked():
            self._send(send, False)
            return
        deadline = time.monotonic() + PATIENCE_SECONDS
        self._unsent[deadline] = send
        with self._disk:
            is_recorded = self._write(messages, sequence)
        if not self._unsent.pop(deadline, None):
            raise OvertakenError
        self._send(send, is_recorded)

    def rescue(self) -> bool:
        """Send an answer whose write is overdue. If there was one, a new thread must answer."""
        for deadline in list(self._unsent):
            if deadline < time.monotonic() and (send := self._unsent.pop(deadline, None)):
                self._fault = _HUNG
                self._send(send, False)
                return True
        return False

    def report(self) -> Report:
        """The state for diagnostics. Asking retries a failed disk, so an idle node recovers."""
        if self._fault and not self._probe.is_alive():
            self._probe = self._aside(self._write)
        self._probe.join(0.5)
        fault = self._fault or (_HUNG if self._probe.is_alive() else "")
        unrecorded = self._unrecorded
        if unrecorded > self._unrecorded_when_reported:
            fault, self._unrecorded_when_reported = fault or "a write failed", unrecorded
        values = {
            "folder": self._series.folder,
            "recorded": self._recorded,
            "not recorded": unrecorded,
        }
        if fault:
            return Report(Level.ERROR, f"not recording: {fault}", values)
        return Report(Level.OK, "recording", values)

    def close(self) -> None:
        self._probe.join(PATIENCE_SECONDS)
        self._aside(self._series.close).join(PATIENCE_SECONDS)

    def _write(self, messages: Sequence[Message] = (), sequence: int = 0) -> bool:
        try:
            self._series.write(self.card, messages, sequence)
        except (OSError, NotInstalledError) as error:
            self._fault = str(error) or repr(error)
            return False
        self._fault = ""
        return True

    def _send(self, send: Send, is_recorded: bool) -> None:
        send(is_recorded)
        self._recorded += is_recorded
        self._unrecorded += not is_recorded

    def _aside(self, work: Callable[[], object]) -> threading.Thread:
        def with_the_disk() -> None:
            with self._disk:
                work()

        thread = threading.Thread(target=with_the_disk, daemon=True)
        thread.start()
        return thread
