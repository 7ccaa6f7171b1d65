"""All that is known of the robot's missions, and its form as plain data."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..answers.explanation import Explanation
from ..errors import InputError
from ..explainer import Explainer
from ..spec.model import Unplanned
from ..ways.atlas import Atlas
from .course import Course
from .debrief import Tilt
from .delays import Delays
from .drain import evidence_for
from .gauge import Gauge
from .mission import Mission
from .plan import Job
from .samples import Rejected
from .way_legs import Conditions


@dataclass
class Tracking:
    """The latest request is `mission` or, while it cannot be followed, `job`."""

    explainer: Explainer
    mission: Mission | None = None
    job: Job | None = None
    leftovers: list[Mission] = field(default_factory=list)  # which the robot may still be driving
    rejected: Rejected | None = None  # since the last good request
    is_lost: bool = False  # the robot may be on a mission of which nothing is known
    gauge: Gauge = field(default_factory=Gauge)  # between missions
    tilt: Tilt = field(default_factory=Tilt)
    evidence: list[list[float]] = field(default_factory=list)  # of its habits
    delays: Delays = field(default_factory=Delays)
    last_inputs: list[float] = field(default_factory=list)  # for the way home after a mission
    last_drain: float = 1.0  # likewise
    is_turning_back: bool = False
    atlas: Atlas = field(default_factory=Atlas)  # which is large, and saved by itself
    # The rest is not saved.
    awaits_a_plan: bool = False
    noted_home_m: float = math.nan  # when the way home had last changed by some metres
    is_nearing_home: bool = False  # since the note before
    course: Course | None = None  # of `mission`
    standing_charge: float = math.nan  # the last reading, unless the robot has moved since
    explained: Explanation | None = None  # of `job`
    has_odometry: bool = False
    health: float = math.nan
    sensed: Mapping[int, float] = field(default_factory=dict)
    pose_frame: str = ""

    @property
    def missions(self) -> list[Mission]:
        return [*filter(None, [self.mission]), *self.leftovers]

    @property
    def is_underway(self) -> bool:
        return any(each.has_set_off for each in self.missions)

    @property
    def latest_gauge(self) -> Gauge:
        return self.mission.gauge if self.mission else self.gauge

    @property
    def drain_evidence(self) -> list[list[float]]:
        """The model file's habits hold until a mission has finished."""
        return self.evidence or [evidence_for(self.explainer.spec.habits), []]

    @property
    def unplanned(self) -> Unplanned | None:
        return self.delays.unplanned(self.explainer.info.unplanned) if self.delays.km else None

    def conditions(self, inputs: list[float]) -> Conditions:
        return Conditions(inputs, self.atlas.averages.speed, self.tilt.beyond(0.0))

    def learn_from(self, mission: Mission) -> None:
        if mission.is_covered and self.explainer.info.rules.idle_minutes:
            self.delays = self.delays.after(mission.delays)
        if (drain := mission.own_drain).marks:
            self.evidence = drain.added_to(
                self.drain_evidence, mission.gauge, mission.planned_driving
            )

    def as_json(self) -> dict[str, Any]:
        """A copy, which another thread may write."""
        return {
            "features": features_of(self.explainer),
            "mission": self.mission and self.mission.as_json(),
            "job": self.job,
            "leftovers": [each.as_json() for each in self.leftovers],
            "rejected": self.rejected,
            "is_lost": self.is_lost,
            "gauge": {**vars(self.gauge)},
            "tilt": {**vars(self.tilt)},
            "evidence": self.evidence,
            "delays": self.delays,
            "homeward": [self.last_inputs, self.last_drain, self.is_turning_back],
        }

    @classmethod
    def from_json(cls, explainer: Explainer, data: dict[str, Any]) -> "Tracking":
        """It is lost if this model cannot follow what the robot was asked to do."""
        state = cls(explainer, gauge=Gauge(**data["gauge"]), tilt=Tilt(**data["tilt"]))
        state.evidence, state.delays = data["evidence"], Delays(*data["delays"])
        state.rejected = data["rejected"] and Rejected(*data["rejected"])
        state.is_lost = any(data[name] for name in ("is_lost", "mission", "job", "leftovers"))
        if data["features"] == features_of(explainer):
            state.last_inputs, state.last_drain, state.is_turning_back = data["homeward"]
            with suppress(InputError):
                state.job = data["job"] and Job.from_json(data["job"])
                state.mission = data["mission"] and Mission.from_json(explainer, data["mission"])
                state.leftovers = [Mission.from_json(explainer, each) for each in data["leftovers"]]
                state.is_lost = data["is_lost"]
        return state


def features_of(explainer: Explainer) -> list[Any]:
    """What a job's values, a position and a stretch mean."""
    model = explainer.info
    return [[*model.names], [*model.units.values()], model.planning.speed, model.planning.slope]
