"""The requests that wait for their answers. DDS's own queue is invisible, and often unbounded."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from .. import limits
from ..answers.causes import Cause, Concern
from .diagnostics import Clock

Waiting = tuple[bytes | None, Concern | None]  # a request if it was kept, and why it is turned away

_OVERLOADED = Concern(
    Cause.OVERLOADED, "too many requests are waiting; send fewer a second, and this one again"
)
_SHUTTING_DOWN = Concern(Cause.SHUTTING_DOWN, "the node is stopping; ask again once it is back")
_BYTES_EACH = 150  # that Python needs beside a request's own
_BATCH, _BATCH_SECONDS = 250, 0.05  # the most answers that share a sync, and their most work


class Backlog:
    """When too many wait, the oldest are turned away, so that answers keep their order."""

    def __init__(self, take: Callable[[], bytes | None], clock: Clock = time.monotonic) -> None:
        self._take, self._clock = take, clock
        self._lock = threading.Lock()
        self._requests: deque[tuple[float, bytes]] = deque()
        self._bytes = 0
        self._forgotten = 0  # older than all in `_requests`; they get rejections with no id
        self._is_awaited = False  # the answering thread sleeps until DDS has a request
        self._longest_wait = 0.0
        self._closes_at = float("inf")
        self.turned_away = 0

    def __len__(self) -> int:
        return self._forgotten + len(self._requests)

    def fill(self, most: int = limits.WAITING_REQUESTS) -> None:
        """On the answering thread, which waits for DDS if none is waiting afterwards."""
        with self._lock:
            self._fill(most)
            self._is_awaited = not self

    def fill_meanwhile(self) -> None:
        """From another thread, in case the answering one is held up."""
        with self._lock:
            if not self._is_awaited:
                self._fill(limits.WAITING_REQUESTS)

    def close(self, grace_seconds: float) -> None:
        """Take all that DDS has received. Those still waiting after the grace are turned away."""
        self._closes_at = self._clock() + grace_seconds
        self.fill(10 * limits.WAITING_REQUESTS)

    def too_late(self) -> Concern | None:
        return _SHUTTING_DOWN if self._clock() >= self._closes_at else None

    def batch(self) -> Iterator[Waiting]:
        """The next few. Each is given only when it is asked for, so the clock counts the work."""
        started = self._clock()
        for _ in range(_BATCH):
            if not self or (now := self._clock()) > started + _BATCH_SECONDS:
                return
            yield self._next(now)

    def longest_wait(self) -> float:
        """In seconds, of those that wait now or have had their turn since the last call."""
        with self._lock:
            oldest = self._clock() - self._requests[0][0] if self._requests else 0.0
            longest, self._longest_wait = max(self._longest_wait, oldest), 0.0
        return longest

    def _next(self, now: float) -> Waiting:
        with self._lock:
            is_overloaded = self._forgotten or len(self._requests) > limits.WAITING_REQUESTS
            self.turned_away += bool(is_overloaded)
            if self._forgotten:
                self._forgotten -= 1
                return None, _OVERLOADED
            arrival, data = self._pop()
            self._longest_wait = max(self._longest_wait, now - arrival)
        if is_overloaded:
            return data, _OVERLOADED
        return data, self.too_late()

    def _fill(self, most: int) -> None:
        now = self._clock()
        for _ in range(most):
            if (data := self._take()) is None:
                return
            self._requests.append((now, data))
            self._bytes += len(data) + _BYTES_EACH
            while self._bytes > limits.WAITING_BYTES and len(self._requests) > 1:
                self._pop()
                self._forgotten += 1

    def _pop(self) -> tuple[float, bytes]:
        arrival, data = self._requests.popleft()
        self._bytes -= len(data) + _BYTES_EACH
        return arrival, data
