"""The `wear` diagnostic."""

import time
from collections.abc import Callable
from pathlib import Path

from ..answers import wording
from ..answers.spec import ModelInfo
from ..formats.newest import WEIGHT_FOR_A_MARGIN, OutcomeStatus, Wear
from .diagnostics import Clock, DiagnosticTasks, Incidents, Level, Report

_WORN, _UNDERRATED = 0.8, 1.1  # levels
_TOO_OFTEN_SHORT = 0.2
_TOO_SCATTERED = 0.15  # the mean error of an outcome
_IGNORED = [status.words for status in OutcomeStatus if status is not OutcomeStatus.LEARNT]
_REFIT = "fit the model again"


class WearTally:
    model: ModelInfo

    def __init__(
        self,
        tasks: DiagnosticTasks,
        wear: Callable[[], Wear],
        folder: Path | None,
        clock: Clock = time.monotonic,
    ) -> None:
        self._wear, self._folder = wear, folder
        self._incidents = Incidents(clock)
        self.damage = self.fault = ""
        tasks.register("wear", self._report)

    def add(self, status: OutcomeStatus) -> None:
        self._incidents.add(status.words)

    def _report(self) -> Report:
        wear = self._wear()
        values: dict[str, object] = {
            "health": wear.health,
            "margin": self.model.rules.margin_minutes(self.model.base_minutes, wear.pack()),
            "margin from": "outcomes" if wear.weight > WEIGHT_FOR_A_MARGIN else "the model",
            "outcomes": wear.outcomes,
            "recent share short": wear.short_share,
            "delivered over predicted": wear.level,
            "folder": self._folder or "none, since state_dir is empty",
        }
        values |= {f"not learnt/{cause}": self._incidents.count(cause) for cause in _IGNORED}
        if wear.is_lost:
            return Report(Level.ERROR, f"{wording.WEAR_LOST.text} (see {self._folder})", values)
        if self.fault:
            level = Level.ERROR if wear.outcomes else Level.WARN
            return Report(level, f"cannot save to state_dir: {self.fault}", values)
        warnings = [*_drift(wear), self.damage]
        if recent := [cause for cause in _IGNORED if self._incidents.is_recent(cause)]:
            warnings.append(f"recent outcomes were not learnt from: {', '.join(recent)}")
        if message := "; ".join(filter(None, warnings)):
            return Report(Level.WARN, message, values)
        about = f"health {wear.health:.0%}" if wear.outcomes else "no outcome yet"
        return Report(Level.OK, about, values)


def _drift(wear: Wear) -> list[str]:
    if wear.level < _WORN:
        return [f"health is {wear.health:.0%}; replace the battery, or if it is sound {_REFIT}"]
    if wear.weight <= WEIGHT_FOR_A_MARGIN / 2:
        return []
    if wear.level > _UNDERRATED:
        return [
            f"the model has drifted: missions deliver {wear.level:.0%} of its minutes; {_REFIT}"
        ]
    is_settled = wear.weight > 2 * WEIGHT_FOR_A_MARGIN
    if is_settled and wear.short_share > _TOO_OFTEN_SHORT:
        return [f"the model has drifted: {wear.short_share:.0%} of missions fall short; {_REFIT}"]
    if wear.scatter > _TOO_SCATTERED:
        return [f"the model has drifted: it is typically {wear.scatter:.0%} off; {_REFIT}"]
    return []
