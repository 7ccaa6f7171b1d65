"""What the node says about itself in diagnostics. It knows nothing of ROS."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from .errors import printable
from .explanation import Explanation, Status, Verdict
from .spec import ModelSpec

WARN_SECONDS = 10.0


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


class Health:
    """One thread notes what happens while another asks for reports."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._warn_until: dict[str, float] = {}
        self._latencies: deque[float] = deque(maxlen=100)
        self._last_summary = self._last_mission = ""

    def answered(self, result: Explanation, summary: str, seconds: float) -> None:
        with self._lock:
            self._counts["answered"] += 1
            self._latencies.append(seconds)
            self._last_summary, self._last_mission = summary, result.mission_id
            if result.status is not Status.OK:
                self._warn("rejected" if result.rejection else "out of range", 1)
            if (verdict := result.verdict) in (Verdict.SHORT, Verdict.MARGINAL):
                self._warn(verdict.name.lower(), 1)

    def lost(self, requests: int) -> None:
        with self._lock:
            self._warn("lost", requests)

    def answers(self, spec: ModelSpec) -> Report:
        with self._lock:
            kinds = ("rejected", "out of range", "short", "marginal")
            recent = [kind for kind in kinds if self._is_recent(kind)]
            values: dict[str, object] = {"model": spec.name, "model_id": spec.model_id}
            values["method"] = spec.method
            values |= {kind: self._counts[kind] for kind in ("answered", *kinds)}
            values["last mission"] = printable(self._last_mission)
            values["last summary"] = self._last_summary
            latencies = sorted(self._latencies)
        if not latencies:
            return Report(Level.OK, "model loaded, no request yet", values)
        values["median latency (ms)"] = f"{latencies[len(latencies) // 2] * 1e3:.3f}"
        values["highest latency (ms)"] = f"{latencies[-1] * 1e3:.3f}"
        if recent:
            return Report(Level.WARN, f"recent missions were {', '.join(recent)}", values)
        return Report(Level.OK, "answering", values)

    def requests(self, topic: str, publishers: int, unheard: list[str]) -> Report:
        """`unheard` says why each publisher that cannot reach us cannot."""
        with self._lock:
            lost, is_losing = self._counts["lost"], self._is_recent("lost")
        values: dict[str, object] = {"topic": topic, "publishers": publishers, "lost": lost}
        values |= {f"unheard publisher {n}": cause for n, cause in enumerate(unheard, 1)}
        if is_losing:
            return Report(Level.ERROR, f"{lost} requests were lost; send them more slowly", values)
        if unheard:
            return Report(Level.WARN, unheard[0], values)
        return Report(Level.OK, "listening", values)

    def _warn(self, kind: str, count: int) -> None:
        self._counts[kind] += count
        self._warn_until[kind] = self._clock() + WARN_SECONDS

    def _is_recent(self, kind: str) -> bool:
        return kind in self._warn_until and self._clock() < self._warn_until[kind]
