"""The `wear` diagnostic."""

import time
from collections.abc import Callable

from ...answers import wording
from ...answers.model_info import ModelInfo
from ...battery.wear import Wear
from ...codes import OutcomeStatus
from ..diagnostics import Clock, DiagnosticTasks, Incidents, Level, Report
from .saving import Saved

_UNDERRATED = 1.1  # a level
_TOO_OFTEN_SHORT = 0.2
_ONE_MISS = 1.1  # the weight of missions that may fall short by chance
_TOO_SCATTERED = 0.15  # the standard deviation of an outcome
_AS_MEANT = (OutcomeStatus.LEARNT, OutcomeStatus.FOLLOWED)
_IGNORED = [status.words for status in OutcomeStatus if status not in _AS_MEANT]
_REFIT = "fit the model again"


class WearTally:
    model: ModelInfo

    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        saved: Callable[[], Saved],
        clock: Clock = time.monotonic,
    ) -> None:
        self._saved, self._incidents = saved, Incidents(clock)
        diagnostics.register("wear", self._report)

    def add(self, status: OutcomeStatus) -> None:
        self._incidents.add(status.words)

    def _report(self) -> Report:
        saved = self._saved()
        wear, folder = saved.history.current.wear, saved.folder and saved.folder.path
        rules, base = self.model.rules, self.model.base_minutes
        margin, stated = rules.margin_minutes(base, 0.0, wear.estimate()), rules.model_margin(base)
        values: dict[str, object] = {
            "pack": saved.history.pack,
            "health": wear.health,
            "margin": margin,
            "margin from": "outcomes" if margin != stated else "the model",
            "outcomes": wear.outcomes,
            "recent share short": wear.short_share,
            "delivered over predicted": wear.level,
            "driven over planned": wear.overrun,
            "folder": folder or "none, since state_dir is empty or no model is chosen",
        }
        values |= {f"not learnt/{cause}": self._incidents.count(cause) for cause in _IGNORED}
        if wear.is_lost:
            why = f" ({saved.loss}; see {folder})" if saved.loss else ""
            return Report(Level.ERROR, wording.WEAR_LOST.text + why, values)
        if saved.fault:
            level = Level.ERROR if wear.outcomes else Level.WARN
            return Report(level, f"cannot save to state_dir: {saved.fault}", values)
        warnings = _drift(wear)
        if saved.missions.is_damaged:
            warnings.append("the list of open missions was damaged, and is set aside")
        if recent := [cause for cause in _IGNORED if self._incidents.is_recent(cause)]:
            warnings.append(f"recent outcomes were not learnt from: {', '.join(recent)}")
        if message := "; ".join(warnings):
            return Report(Level.WARN, message, values)
        about = f"health {wear.health:.0%}" if wear.outcomes else "no outcome yet"
        return Report(Level.OK, about, values)


def _drift(wear: Wear) -> list[str]:
    if wear.level < wording.WORN:
        return [f"health is {wear.health:.0%}; replace the battery, or if it is sound {_REFIT}"]
    if wear.cautious_level > _UNDERRATED:
        return [
            f"the model has drifted: missions deliver {wear.level:.0%} of its minutes; {_REFIT}"
        ]
    if wear.short_share > _TOO_OFTEN_SHORT and wear.short_share * wear.weight > _ONE_MISS:
        return [f"the model has drifted: {wear.short_share:.0%} of missions fall short; {_REFIT}"]
    if wear.scatter > _TOO_SCATTERED:
        return [f"the model has drifted: it is typically {wear.scatter:.0%} off; {_REFIT}"]
    return []
