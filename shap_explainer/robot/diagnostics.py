"""The node's diagnostics, with no ROS. Each part of the node registers a task that reports."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

WARN_SECONDS = 10.0
Clock = Callable[[], float]  # monotonic seconds


class Level(IntEnum):
    """The levels of REP 107."""

    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class Report:
    level: Level
    message: str
    values: dict[str, object]


class DiagnosticTasks:
    """The tasks run on the main thread, while the answering thread goes on."""

    def __init__(self) -> None:
        self._tasks: dict[str, Callable[[], Report]] = {}

    def register(self, part: str, task: Callable[[], Report]) -> None:
        self._tasks[part] = task

    def reports(self) -> dict[str, Report]:
        return {part: task() for part, task in sorted(self._tasks.items())}


class Incidents:
    """Counts events by kind. A kind stays recent for `WARN_SECONDS`, so that a person sees it."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._recent_until: dict[str, float] = {}

    def add(self, kind: str, count: int = 1) -> None:
        with self._lock:
            self._counts[kind] += count
            self._recent_until[kind] = self._clock() + WARN_SECONDS

    def count(self, kind: str) -> int:
        with self._lock:
            return self._counts[kind]

    def is_recent(self, kind: str) -> bool:
        with self._lock:
            return kind in self._recent_until and self._clock() < self._recent_until[kind]
