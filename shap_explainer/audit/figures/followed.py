"""What an audit finds of changes of verdict, warnings and debriefs."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ... import limits
from ...errors import plural
from ..remarks import CHANGE, DEBRIEFING, WARNING
from ..times import moment


class Debriefed(NamedTuple):
    """What the figures need of a sound debrief."""

    ending: int
    covered: float
    measured: list[str]  # the features that have a share

    @classmethod
    def of(cls, debrief: Any) -> "Debriefed":
        return cls(debrief.ending, debrief.covered, debrief.names[2:-1])


class StrandedMission(NamedTuple):
    robot: str
    mission_id: str
    run_id: str  # of its answer, as is the sequence
    sequence: int
    seconds: float
    covered: float

    def as_json(self) -> dict[str, Any]:
        fields = self._asdict()
        return fields | {"time_utc": moment(fields.pop("seconds"))}


@dataclass
class FollowedTally:
    """The counts are by the record's noun, and of copies only one counts."""

    found: Counter[str] = field(default_factory=Counter)
    verified: Counter[str] = field(default_factory=Counter)
    stranded: int = 0
    measured: set[str] = field(default_factory=set)  # the features with a share
    _stranded: dict[tuple[object, ...], StrandedMission] = field(default_factory=dict)

    def add_stranded(self, mission: StrandedMission) -> None:
        """A node that dies just after a debrief gives another when it is back."""
        self.stranded += (answer := mission[:4]) not in self._stranded
        if len(self._stranded) < limits.LISTED_PROBLEMS:
            self._stranded.setdefault(answer, mission)

    @property
    def stranded_missions(self) -> list[StrandedMission]:
        return sorted(self._stranded.values(), key=lambda mission: mission.seconds)

    @property
    def line(self) -> str:
        """Empty if no mission was followed."""
        if not self.found:
            return ""
        found, verified = self.found, self.verified
        changes = f"{verified[CHANGE]:,} of {plural(found[CHANGE], 'change')} of verdict"
        if found[WARNING]:
            changes += (
                f", {verified[WARNING]:,} of {plural(found[WARNING], 'warning')} to turn back"
            )
        debriefs = f"{verified[DEBRIEFING]:,} of {plural(found[DEBRIEFING], 'debrief')}"
        stranded = f"; {self.stranded:,} stranded" if self.stranded else ""
        return f"Followed missions: {changes} and {debriefs} verified{stranded}."

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict_changes": self.found[CHANGE],
            "verdict_changes_verified": self.verified[CHANGE],
            "warnings": self.found[WARNING],
            "warnings_verified": self.verified[WARNING],
            "debriefs": self.found[DEBRIEFING],
            "debriefs_verified": self.verified[DEBRIEFING],
            "stranded": self.stranded,
            "stranded_missions": [mission.as_json() for mission in self.stranded_missions],
        }
