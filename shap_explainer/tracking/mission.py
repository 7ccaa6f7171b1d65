"""One mission while it runs: its plans, where the robot is, and what it has driven and used."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..answers.model_info import ModelInfo
from ..codes import Match
from ..explainer import Explainer
from ..rules.debrief import Comparison
from ..rules.legs import Leg
from ..sensors.odometer import Step
from .gauge import Gauge
from .plan import Job, Plan
from .stretches import Stretches
from .tracker import Tracker

ARRIVED_SECONDS = 60.0
_COVERED, _MOST_OF_IT = 0.95, 0.9  # of the planned driving
_NEGLIGIBLE = 0.05  # of the metres
_EASIER = 0.98  # of the cost: more than a planner's paths differ from one second to the next
_BLIND_SECONDS = 30.0  # a gap in which the robot may have used anything


@dataclass
class Mission:
    first: Plan  # what the debrief and the margin go by
    plan: Plan  # the latest, for what was left by then
    gauge: Gauge
    serials: list[str]  # of the packs that it set off with
    verdict: int
    rivals: list[tuple[str, bool]]  # other jobs that it may be, and whether each would flatter
    tracker: Tracker = field(default_factory=Tracker)
    stretches: Stretches = field(default_factory=Stretches)
    was_replanned: bool = False
    has_eased: bool = False  # by a new plan, since the last verdict
    origin: float = 0.0  # where `plan` starts on `first`
    cost_before: float = 0.0  # of the plans before, as far as they were followed
    driven_m: float = 0.0
    seconds: float = 0.0
    stood: float = 0.0  # [s] of the stop that it is in
    is_approved: bool = True  # by the latest verdict
    doubted_m: float = 0.0  # driven against advice, or in a gap
    is_blind: bool = False  # since the gauge was last read
    has_started_unseen: bool = False
    was_reset: bool = False  # the wear, since it set off
    sensed: list[int] = field(default_factory=list)

    @classmethod
    def from_json(cls, explainer: Explainer, data: dict[str, Any]) -> "Mission":
        """Raises `InputError` if this model cannot follow it."""
        plans = {name: Plan(explainer, Job.from_json(data[name])) for name in ("first", "plan")}
        parts = {"gauge": Gauge, "tracker": Tracker, "stretches": Stretches}
        fields: dict[str, Any] = data | {name: kind(**data[name]) for name, kind in parts.items()}
        fields |= plans
        return cls(**fields)

    def as_json(self) -> dict[str, Any]:
        """A copy, which another thread may write."""
        parts = {"gauge": {**vars(self.gauge)}, "tracker": {**vars(self.tracker)}}
        parts["stretches"] = vars(self.stretches) | {"rows": [[*r] for r in self.stretches.rows]}
        return vars(self) | parts | {"first": self.first.job, "plan": self.plan.job}

    @property
    def mission_id(self) -> str:
        return self.plan.job.mission_id

    @property
    def position(self) -> float:
        return self.tracker.position(self.plan)

    @property
    def position_on_first(self) -> float:
        if not self.was_replanned:
            return self.position
        left = (1 - self.position / self.plan.length) * (self.first.length - self.origin)
        return max(self.first.length - left, self.origin)

    @property
    def covered(self) -> float:
        """The share of the planned driving that is done. With no legs, stops count as minutes."""
        plan, share = self.first, self.position_on_first / self.first.length
        if plan.job.has_legs or self.was_replanned:
            return share
        by_time = min(self.seconds / 60 / plan.length, 1.0)
        metres = float(plan.metres.sum())
        return max(share, min(by_time, self.driven_m / metres if metres else 1.0))

    @property
    def is_covered(self) -> bool:
        return self.covered >= _COVERED

    @property
    def stands_at_the_end(self) -> bool:
        return self.is_covered and self.stood > 0

    @property
    def has_arrived(self) -> bool:
        waits = self.tracker.waits_left(self.plan) + self.tracker.waited_here(self.plan)
        is_over = self.tracker.waits_left(self.plan) <= 0 or self.stood >= 60 * waits
        return self.stood >= ARRIVED_SECONDS and self.is_covered and is_over

    @property
    def overdue_seconds(self) -> float:
        """For which it has stood, beyond any wait that may be this one."""
        return self.stood - 60 * max((stop.minutes for stop in self.plan.stops), default=0.0)

    @property
    def planned_cost(self) -> float:
        """Of all that the plans had it do so far."""
        waited = self.tracker.waited_here(self.plan)
        return self.cost_before + self.plan.cost_up_to(self.position, waited)

    @property
    def match(self) -> Match:
        if self.covered < _MOST_OF_IT or self.tracker.is_far_past(self.plan):
            return Match.UNSURE
        gauge = self.gauge
        is_seen = not (gauge.was_stuck or self.has_started_unseen) and gauge.unseen <= gauge.step
        is_as_told = self.doubted_m <= _NEGLIGIBLE * self.driven_m
        is_other = self.tracker.has_skipped_a_stop or any(flatters for _, flatters in self.rivals)
        return Match.SURE if is_seen and is_as_told and not is_other else Match.LIKELY

    def rest(self) -> list[Leg]:
        return self.plan.rest(self.position, self.tracker.waited_here(self.plan))

    def comparison(self, model: ModelInfo, tilt: float = 0.0) -> Comparison:
        replanned = range(len(model.names)) if self.was_replanned else ()
        return self.stretches.beside(self.first, model, [*self.sensed, *replanned], tilt)

    def replan(self, plan: Plan) -> None:
        rest = self.plan.cost - (self.planned_cost - self.cost_before)
        self.has_eased |= plan.cost < _EASIER * rest
        self.origin, self.cost_before = self.position_on_first, self.planned_cost
        self.tracker = Tracker(has_skipped_a_stop=self.tracker.has_skipped_a_stop)
        self.plan, self.was_replanned = plan, True

    def take(self, step: Step, health: float, readings: Mapping[int, float]) -> None:
        """`readings` are the sensors' values, by the feature's place."""
        if step.is_gap:
            self._bridge(step, health, readings)
            return
        self.seconds += step.seconds
        if step.metres:
            self._drive(step._replace(seconds=step.seconds + self._end_stop()), health, readings)
            return
        self.stood += step.seconds
        self.tracker.stand(self.plan, step.seconds, self.stood)
        idle_minutes = self.plan.rules.idle_minutes or math.inf
        self.gauge.expect(step.seconds / 60 / idle_minutes / health, is_driving=False)

    def finish(self) -> None:
        if not self.stretches.rows:  # it set off in a gap, and was not seen to drive
            self.stretches.go_on(self.first.inputs[:, 0].tolist(), {})
        self.stretches.stand(self.stood)

    def _end_stop(self) -> float:
        """Gives its seconds if they count as driving: a model with no idle rate has stops in it."""
        stood, self.stood = self.stood, 0.0
        if not self.plan.rules.idle_minutes and stood < ARRIVED_SECONDS:
            return stood
        self.stretches.stand(stood)
        return 0.0

    def _bridge(self, gap: Step, health: float, readings: Mapping[int, float]) -> None:
        """The robot is taken to have driven the straight line, at the planned speed at most."""
        self.is_blind |= gap.seconds > _BLIND_SECONDS
        pace = 60 * self.plan.pace(self.plan.row_at(self.position))  # seconds for each metre
        if pace and (metres := min(gap.metres, gap.seconds / pace)):
            self.seconds += metres * pace
            self.doubted_m += metres if self.is_approved else 0.0
            self._drive(Step(metres * pace + self._end_stop(), metres), health, readings)

    def _drive(self, step: Step, health: float, readings: Mapping[int, float]) -> None:
        plan = self.plan
        self.driven_m += abs(step.metres)
        self.doubted_m += 0.0 if self.is_approved else abs(step.metres)
        if readings.keys() - self.sensed:
            self.sensed = sorted({*self.sensed, *readings})
        for row, is_detour, metres, seconds, cost in self.tracker.drive(
            plan, step.metres, step.seconds
        ):
            inputs = (plan.detour_inputs if is_detour else plan.inputs)[:, row].tolist()
            self.stretches.go_on(inputs, readings)
            slopes = step.slope, 0.0 if is_detour else plan.slopes.item(row)
            self.stretches.add(metres, seconds, slopes, self.position_on_first)
            self.gauge.expect(cost / health, is_driving=True)
        self.stretches.thin(plan.rules.category_counts)
