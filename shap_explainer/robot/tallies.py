"""The diagnostics of the answers that went out, and of the requests that wait or never came in."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..answers.explanation import Explanation
from ..answers.model_info import ModelInfo
from ..codes import Concern, Status, Verdict
from ..errors import printable
from .backlog import Backlog
from .diagnostics import Clock, DiagnosticTasks, Incidents, Level, Report

_STATUSES = {Status.REJECTED: "rejected", Status.OUT_OF_RANGE: "out of range"}
_VERDICTS = {Verdict.SHORT: "short", Verdict.MARGINAL: "marginal"}
_IN_DOUBT, _OVERLOADED = "in doubt", "rejected for overload"
_LONG_WAIT_SECONDS = 0.5
_COUNTS_LOSS = "rmw_fastrtps"  # Cyclone and Zenoh lose messages without a word
_PLOTTED = [f"{which}_minutes" for which in ("predicted", "base", "available", "safe", "needed")]
_PLOTTED += ["charge", "health", "charge_at_end", "reach_m"]


class AnswerTally:
    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        model: ModelInfo,
        clock: Clock = time.monotonic,
        robot: str = "",
    ) -> None:
        self._robot = robot
        self.use(model)
        self._incidents = Incidents(clock)
        self._latencies: deque[float] = deque(maxlen=100)
        # The count of answers and the last one, as one tuple that the main thread reads atomically.
        self._last: tuple[int, Explanation | None] = (0, None)
        diagnostics.register("answers", self._report)

    def use(self, model: ModelInfo, doubts: Sequence[Concern] = ()) -> None:
        """`doubts` are reported with the model's own, for as long as it is in use."""
        self._model = (model, [*doubts, *model.doubts])

    def add(self, result: Explanation, seconds: float) -> None:
        status, verdict, _, concerns, _, _, needed = result.decision
        is_in_doubt = needed and concerns and status == Status.OK and verdict == Verdict.UNKNOWN
        doubt = _IN_DOUBT if is_in_doubt else None
        for kind in (_STATUSES.get(status), _VERDICTS.get(verdict), doubt):
            if kind:
                self._incidents.add(kind)
        self._latencies.append(seconds)
        self._last = (self._last[0] + 1, result)

    def _report(self) -> Report:
        model, doubts = self._model
        answered, last = self._last
        kinds = [*_STATUSES.values(), *_VERDICTS.values(), _IN_DOUBT]
        values: dict[str, object] = {"model": model.name, "model_id": model.model_id}
        values |= {"method": model.method, "robot": self._robot, "answered": answered}
        values |= {kind: self._incidents.count(kind) for kind in kinds}
        values["last mission"] = printable(last.mission_id) if last else ""
        values["last summary"] = last.summary if last else ""
        if last and not last.rejection:
            values |= _numbers(last)
        if latencies := sorted(self._latencies.copy()):
            values["median latency (ms)"] = f"{latencies[len(latencies) // 2] * 1e3:.3f}"
            values["highest latency (ms)"] = f"{latencies[-1] * 1e3:.3f}"
        if doubts:
            return Report(Level.WARN, f"every verdict is in doubt: {doubts[0].text}", values)
        if recent := [kind for kind in kinds if self._incidents.is_recent(kind)]:
            return Report(Level.WARN, f"recent missions were {', '.join(recent)}", values)
        return Report(Level.OK, "answering" if last else "model loaded, no request yet", values)


def _numbers(result: Explanation) -> dict[str, object]:
    """An answer's numbers by name, since plotting tools mix up the items of an array."""
    numbers: dict[str, object] = {name: getattr(result, name) for name in _PLOTTED}
    numbers["verdict"] = int(result.verdict)
    numbers |= {f"contributions/{name}": value for name, value in result.contributions.items()}
    return numbers | {f"battery/{name}": value for name, value in result.battery.items()}


class Senders(NamedTuple):
    topic: str
    publishers: int
    unheard: list[str]  # for each publisher whose messages cannot arrive, the reason


class RequestTally:
    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        backlog: Backlog,
        senders: Callable[[], Senders],
        clock: Clock = time.monotonic,
        *,
        middleware: str = _COUNTS_LOSS,
    ) -> None:
        self._backlog, self._senders = backlog, senders
        self._counts_loss = middleware.startswith(_COUNTS_LOSS)
        self._incidents = Incidents(clock)
        diagnostics.register("requests", self._report)

    def add_lost(self, count: int) -> None:
        self._incidents.add("lost", count)

    def _report(self) -> Report:
        incidents, backlog = self._incidents, self._backlog
        if newly := backlog.overload_rejections - incidents.count(_OVERLOADED):
            incidents.add(_OVERLOADED, newly)
        if (wait := backlog.longest_wait()) > _LONG_WAIT_SECONDS:
            incidents.add("late")
        topic, publishers, unheard = self._senders()
        waiting = len(backlog)
        lost, rejected = incidents.count("lost"), incidents.count(_OVERLOADED)
        values: dict[str, object] = {"topic": topic, "publishers": publishers}
        values["lost"] = lost if self._counts_loss else f"at least {lost}" if lost else "unknown"
        values |= {"waiting": waiting, "longest wait (s)": f"{wait:.3f}", _OVERLOADED: rejected}
        values |= {f"unheard publisher {n}": cause for n, cause in enumerate(unheard, 1)}
        fix = "send them more slowly"
        if incidents.is_recent("lost"):
            return Report(Level.ERROR, f"{lost} requests were lost; {fix}", values)
        if incidents.is_recent(_OVERLOADED):
            text = f"{rejected} requests were rejected, as too many were waiting; {fix}"
            return Report(Level.WARN, text, values)
        if incidents.is_recent("late"):
            text = f"requests have waited over {_LONG_WAIT_SECONDS:g} s, and {waiting} wait now"
            return Report(Level.WARN, f"{text}; {fix}", values)
        if unheard:
            return Report(Level.WARN, unheard[0], values)
        return Report(Level.OK, "listening", values)
