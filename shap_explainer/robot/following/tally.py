"""The `mission` diagnostic."""

from typing import Final

from ...codes import Ending, Verdict
from ...errors import quoted
from ...formats.messages import DebriefBody, ProgressBody
from ...tracking.samples import AtHome, Spare
from ...views.underway import advice_on_the_way
from ..diagnostics import DiagnosticTasks, Level, Report
from .saving import SavedFollowing

_LEVELS: dict[int, Level] = {Verdict.ENOUGH: Level.OK, Verdict.SHORT: Level.ERROR}
_SHOWN: Final = (
    "mission_id",
    "verdict",
    "leg",
    "driven_m",
    "remaining_m",
    "remaining_minutes",
    "charge",
    "planned_charge",
    "charge_at_end",
    "reach_m",
    "drain",
    "spare_charge",
    "home_m",
    "turn_back_m",
    "turn_back_minutes",
    "reason",
)
_NO_ODOMETRY = Report(Level.OK, "not followed, since no odometry is heard", {})


class MissionTally:
    def __init__(self, diagnostics: DiagnosticTasks, saved: SavedFollowing) -> None:
        self._saved, self._latest = saved, _NO_ODOMETRY
        self._debrief: DebriefBody | None = None
        self._is_stranded = False
        self.spare, self.sensor_fault = Spare(0.0), ""
        self.at_home = AtHome(0.0)
        diagnostics.register("mission", self._report)

    def progress(self, fields: ProgressBody) -> None:
        message = f"mission {quoted(fields['mission_id'])}: {fields['summary']}"
        values: dict[str, object] = {name: fields[name] for name in _SHOWN}
        values["advice"] = advice = ", or ".join(advice_on_the_way(fields))
        level = max(_LEVELS.get(fields["verdict"], Level.WARN), Level.WARN if advice else Level.OK)
        self._latest = Report(level, message, values)

    def debrief(self, fields: DebriefBody) -> None:
        self._debrief = fields
        self._is_stranded = fields["ending"] == Ending.STRANDED

    def idle(self, has_odometry: bool, is_empty: bool) -> None:
        """A stranded robot stays an error for as long as its battery is empty."""
        last = self._debrief
        if not is_empty:
            self._is_stranded = False
        if last:
            level = Level.ERROR if self._is_stranded else Level.OK
            message = f"mission {quoted(last['mission_id'])} is over: {last['summary']}"
            self._latest = Report(level, message, {})
        else:
            self._latest = Report(Level.OK, "none is running", {}) if has_odometry else _NO_ODOMETRY

    def _report(self) -> Report:
        report, spare, fault = self._latest, self.spare, self._saved.fault
        unsaved = fault and f"a restart would lose it, as state_dir fails: {fault}"
        message = "; ".join(
            filter(
                None,
                [report.message, self.at_home.words, spare.why_less, self.sensor_fault, unsaved],
            )
        )
        is_held_back = (spare.why_less and not spare.charge) or self.at_home.must_turn
        level = Level.WARN if is_held_back or self.sensor_fault or fault else Level.OK
        values = report.values | ({"advice": self.at_home.words} if self.at_home.words else {})
        return Report(max(report.level, level), message, values)
