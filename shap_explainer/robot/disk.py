"""The one thread that touches the disk. Whoever hands it work may wait, but never for long."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

TIMEOUT_SECONDS = 2.0
STALLED = "the disk does not respond"
Work = Callable[[], bool | None]  # must not raise; returns False if it fails


class Disk:
    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Work, SimpleQueue[bool]] | None] = SimpleQueue()
        self._overdue: SimpleQueue[bool] | None = None
        self._is_working = False
        self._thread = threading.Thread(target=self._work_until_closed, daemon=True)
        self._thread.start()

    @property
    def is_stalled(self) -> bool:
        """Whether work that someone gave up waiting for is still not done."""
        overdue = self._overdue
        return overdue is not None and overdue.empty()

    @property
    def is_idle(self) -> bool:
        return self._queue.empty() and not self._is_working

    def now(self, work: Work) -> bool:
        """Wait for `work`, and return whether it succeeded in time. Late work is still done."""
        outcome = self.later(work)
        try:
            return not self.is_stalled and outcome.get(timeout=TIMEOUT_SECONDS)
        except Empty:
            self._overdue = outcome
            return False

    def later(self, work: Work) -> SimpleQueue[bool]:
        outcome: SimpleQueue[bool] = SimpleQueue()
        self._queue.put((work, outcome))
        return outcome

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join(2 * TIMEOUT_SECONDS)

    def _work_until_closed(self) -> None:
        while job := self._queue.get():
            work, outcome = job
            self._is_working = True
            outcome.put(work() is not False)
            self._is_working = False
