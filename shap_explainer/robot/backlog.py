"""The requests that wait for their answers. DDS's own queue is invisible, and often unbounded."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from .. import limits
from ..codes import Cause, Concern
from .diagnostics import Clock

# A serialized request (None if it was dropped to save memory), and the reason to reject it, if any.
Waiting = tuple[bytes | None, Concern | None]

_OVERLOADED = Concern(
    Cause.OVERLOADED, "too many requests are waiting; send fewer a second, and this one again"
)
_SHUTTING_DOWN = Concern(Cause.SHUTTING_DOWN, "the node is stopping; ask again once it is back")
_BYTES_EACH = 150  # Python's overhead for each waiting request
_BATCH = 250  # the most answers that share one sync of the disk
_BATCH_SECONDS = 0.05  # a batch ends once it has taken this long


class Backlog:
    """When too many wait, the oldest are rejected, so that answers keep their order."""

    def __init__(self, take: Callable[[], bytes | None], clock: Clock = time.monotonic) -> None:
        self._take, self._clock = take, clock
        self._lock = threading.Lock()
        self._requests: deque[tuple[float, bytes]] = deque()
        self._bytes = 0
        self._dropped = 0  # the oldest requests, whose data is gone; their rejections have no id
        # While the answering thread waits on DDS, no other thread may take the request from it.
        self._answerer_is_waiting = False
        self._longest_wait = 0.0
        self._closes_at = float("inf")
        self.overload_rejections = 0

    def __len__(self) -> int:
        return self._dropped + len(self._requests)

    def fill(self, most: int = limits.WAITING_REQUESTS) -> None:
        """Take requests from DDS on the answering thread, which then waits if there were none."""
        with self._lock:
            self._fill(most)
            self._answerer_is_waiting = not self

    def fill_meanwhile(self) -> None:
        """Take requests from DDS on another thread, in case the answering thread is busy."""
        with self._lock:
            if not self._answerer_is_waiting:
                self._fill(limits.WAITING_REQUESTS)

    def close(self, grace_seconds: float) -> None:
        """Take all that DDS has received. What still waits after the grace period is rejected."""
        self._closes_at = self._clock() + grace_seconds
        self.fill(10 * limits.WAITING_REQUESTS)

    def shutdown_refusal(self) -> Concern | None:
        return _SHUTTING_DOWN if self._clock() >= self._closes_at else None

    def batch(self) -> Iterator[Waiting]:
        """The next few requests, lazily, so that the time to answer them counts to the limit."""
        started = self._clock()
        for _ in range(_BATCH):
            if not self or (now := self._clock()) > started + _BATCH_SECONDS:
                return
            yield self._next(now)

    def longest_wait(self) -> float:
        """In seconds, among the requests that wait now or were answered since the last call."""
        with self._lock:
            oldest = self._clock() - self._requests[0][0] if self._requests else 0.0
            longest, self._longest_wait = max(self._longest_wait, oldest), 0.0
        return longest

    def _next(self, now: float) -> Waiting:
        with self._lock:
            is_overloaded = self._dropped or len(self._requests) > limits.WAITING_REQUESTS
            if is_overloaded:
                self.overload_rejections += 1
            if self._dropped:
                self._dropped -= 1
                return None, _OVERLOADED
            arrival, data = self._pop()
            self._longest_wait = max(self._longest_wait, now - arrival)
        if is_overloaded:
            return data, _OVERLOADED
        return data, self.shutdown_refusal()

    def _fill(self, most: int) -> None:
        now = self._clock()
        for _ in range(most):
            if (data := self._take()) is None:
                return
            self._requests.append((now, data))
            self._bytes += len(data) + _BYTES_EACH
            while self._bytes > limits.WAITING_BYTES and len(self._requests) > 1:
                self._pop()
                self._dropped += 1

    def _pop(self) -> tuple[float, bytes]:
        arrival, data = self._requests.popleft()
        self._bytes -= len(data) + _BYTES_EACH
        return arrival, data
