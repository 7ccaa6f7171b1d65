"""One mission while it runs: its plans, where the robot is, and what it has driven and used."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..answers.model_info import ModelInfo
from ..battery.outcomes import safe_when_full
from ..codes import Cause, Match, Turn
from ..errors import InputError
from ..explainer import Explainer
from ..rules.debrief import Comparison
from ..rules.legs import Leg
from ..rules.verdict import BatteryEstimate
from ..sensors.odometer import Step
from ..sensors.odometry import LAPSE_SECONDS, ODOMETRY_ERROR
from .delays import LONGEST_STOP_SECONDS, Delays
from .drain import Drain
from .gauge import Gauge
from .locator import Locator
from .path import Point
from .plan import Job, Plan
from .stretches import Stretches
from .tracker import Tracker

ARRIVED_SECONDS = 60.0
_COVERED, _MOST_OF_IT = 0.95, 0.9  # of the planned driving
_NEGLIGIBLE = 0.05  # of the metres
_EASIER = 0.98  # of the cost: more than a planner's paths differ from one second to the next
_BLIND_SECONDS = 30.0  # a gap in which the robot may have used anything
_PARKING_M = 50.0  # a robot that has driven less may only have made way
_INHERITED_USE = 0.1  # of a battery: the most that the drain of the missions before weighs
_PARTS = {
    "gauge": Gauge,
    "own_drain": Drain,
    "tracker": Tracker,
    "locator": Locator,
    "stretches": Stretches,
}


@dataclass
class Mission:
    first: Plan  # what the debrief and the margin go by
    plan: Plan  # the latest, for what was left by then
    gauge: Gauge
    verdict: int
    held: int  # the last verdict that was not UNKNOWN
    is_approved: bool  # by the latest verdict
    health: float = math.nan  # of the pack, at the last reading
    serials: list[str] = field(default_factory=list)  # of its packs
    tracker: Tracker = field(default_factory=Tracker)
    locator: Locator = field(default_factory=Locator)
    stretches: Stretches = field(default_factory=Stretches)
    own_drain: Drain = field(default_factory=Drain)
    was_replanned: bool = False
    has_eased: bool = False  # by a new plan or more charge, since the last verdict
    origin: float = 0.0  # where `plan` starts on `first`
    cost_before: float = 0.0  # of the plans before, as far as they were followed
    length_before: float = 0.0  # likewise
    inherited_drain: float = 1.0  # of the mission that it replaced
    inherited_use: float = 0.0  # over which that was seen
    reckoned_cost: float = 0.0  # of all that it has done since the latest request
    # On the rows that are planned by their distance:
    paced_m: float = 0.0
    paced_seconds: float = 0.0  # of driving
    paced_minutes: float = 0.0  # that the plan gives for those metres
    stopped_seconds: float = 0.0  # in short stops
    driven_m: float = 0.0
    seconds: float = 0.0  # since it set off
    stood: float = 0.0  # [s] of the stop that it is in
    set_off_at: Point = ()
    displacement_m: float = math.nan  # from there
    doubted_m: float = 0.0  # driven against advice, or in a gap
    is_blind: bool = False  # since the gauge was last read
    may_flatter: bool = False  # the robot may have done less than it seems
    was_reset: bool = False  # the wear, or the pack was swapped, since it set off
    sensed: list[int] = field(default_factory=list)
    warned: int = Turn.NOT_NEEDED  # the most urgent advice to turn back that is on record
    # Of a leftover: a mission that is over for us, and that the robot may still be driving.
    was_replaced: bool = False
    lapses_at_m: float = math.inf

    @classmethod
    def of(cls, plan: Plan, gauge: Gauge, health: float) -> "Mission":
        verdict = plan.job.answer.verdict
        return cls(plan, plan, gauge, verdict, verdict, plan.job.is_approved, health)

    @classmethod
    def from_json(cls, explainer: Explainer, data: dict[str, Any]) -> "Mission":
        """Raises `InputError` if this model cannot follow it."""
        plans = {name: Plan(explainer, Job.from_json(data[name])) for name in ("first", "plan")}
        fields: dict[str, Any] = data | {name: kind(**data[name]) for name, kind in _PARTS.items()}
        fields |= plans
        fields["health"] = math.nan  # another model gives the same pack another health
        return cls(**fields)

    def as_json(self) -> dict[str, Any]:
        """A copy, which another thread may write."""
        parts = {name: {**vars(getattr(self, name))} for name in _PARTS}
        parts["stretches"]["rows"] = [[*row] for row in self.stretches.rows]
        return vars(self) | parts | {"first": self.first.job, "plan": self.plan.job}

    # Where it is

    @property
    def mission_id(self) -> str:
        return self.plan.job.mission_id

    @property
    def has_set_off(self) -> bool:
        return self.driven_m > 0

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
        plan, position = self.plan, self.position
        way_back = self.locator.way_back_m * plan.pace(plan.row_at(position))
        share = (self.length_before + position) / (self.length_before + plan.length + way_back)
        if plan.job.has_legs or self.was_replanned:
            return share
        by_time = min(self.seconds / 60 / plan.length, 1.0)
        metres = float(plan.metres.sum())
        return max(share, min(by_time, self.driven_m / metres if metres else 1.0))

    @property
    def is_covered(self) -> bool:
        return self.covered >= _COVERED

    @property
    def is_done(self) -> bool:
        """It stands at the very end of its route."""
        return self.covered >= 1 - ODOMETRY_ERROR and self.stood > 0 and self.has_waited

    @property
    def has_waited(self) -> bool:
        left = self.tracker.waits_left(self.plan)
        return left <= 0 or self.stood >= 60 * (left + self.tracker.waited_here(self.plan))

    @property
    def is_there(self) -> bool:
        """Nearly will do, unless taking this stop for the end would end a warning."""
        is_near = self.is_covered and self.stood > 0 and self.has_waited
        return self.is_done or (is_near and self.is_approved)

    @property
    def is_well_on_its_way(self) -> bool:
        return not self.is_there and (self.driven_m >= _PARKING_M or self.covered >= 0.5)

    @property
    def planned_cost(self) -> float:
        """Of all that the plans had it do so far."""
        waited = self.tracker.waited_here(self.plan)
        return self.cost_before + self.plan.cost_up_to(self.position, waited)

    @property
    def cost_left(self) -> float:
        return self.plan.cost - (self.planned_cost - self.cost_before)

    @property
    def delays(self) -> Delays:
        """A planned wait that is as short as an unplanned stop is not counted twice."""
        waits = [stop.minutes for stop in self.first.stops if 0 < stop.position < self.first.length]
        short = sum(each for each in waits if 60 * each < LONGEST_STOP_SECONDS)
        stopped = self.stopped_seconds / 60 - short
        return Delays.of(self.paced_m, stopped, self.paced_seconds / 60, self.paced_minutes)

    @property
    def planned_slope(self) -> float:
        """Of the path here. NaN where the plan has no heights, or the robot has left it."""
        row = self.plan.row_at(self.position)
        is_known = self.plan.is_sloped[row] and self.position < self.plan.length
        return self.plan.slopes.item(row) if is_known and not self.locator.off_path_m else math.nan

    def standing_cost(self, seconds: float) -> float:
        return seconds / 60 * self.plan.idle_rates.item(self.plan.row_before(self.position))

    def rest(self) -> list[Leg]:
        plan, position = self.plan, self.position
        legs = plan.rest(position, self.tracker.waited_here(plan))
        metres, row = self.locator.way_back_m, plan.row_at(position)
        if not (metres and plan.pace(row)):
            return legs
        level = plan.detour_inputs[:, row].tolist()
        return [Leg("back to the path", plan.rules.names, level, metres), *legs]

    # What it shows of the battery

    @property
    def drain(self) -> float:
        """That of the mission before holds until driving shows less."""
        own, weight = self.own_drain.value, self.inherited_use
        if not weight:
            return own
        share = weight / (weight + self.gauge.expected)
        return max(own, share * self.inherited_drain + (1 - share) * own)

    def known_battery(self, pack: BatteryEstimate) -> BatteryEstimate:
        """With no gauge, the request's own charge less all that its margin allows for so far."""
        job = self.plan.job
        if math.isnan(job.own_charge) or not (math.isnan(self.gauge.low) and pack.doubts):
            return pack
        minutes, safe = (
            self.reckoned_cost * job.answer.predicted_minutes,
            safe_when_full(job.answer),
        )
        charge = max(job.own_charge - minutes / safe, 0.0) if safe > 0 else 0.0
        doubts = tuple(each for each in pack.doubts if each.cause is not Cause.CHARGE_UNKNOWN)
        return pack._replace(charge=charge, doubts=doubts) if doubts != pack.doubts else pack

    @property
    def planned_driving(self) -> float:
        """What the first plan's driving takes of this battery."""
        return float(self.first.spans @ self.first.rates[0]) / self._known_health

    @property
    def match(self) -> Match:
        if self.covered < _MOST_OF_IT or self.tracker.is_far_past(self.plan):
            return Match.UNSURE
        gauge = self.gauge
        is_seen = not (gauge.was_stuck or gauge.has_jumped) and gauge.unseen <= gauge.step
        is_as_told = self.doubted_m <= _NEGLIGIBLE * self.driven_m
        is_other = self.may_flatter or self.tracker.has_skipped_a_stop or self._has_come_down_again
        return Match.SURE if is_seen and is_as_told and not is_other else Match.LIKELY

    def comparison(self, model: ModelInfo, tilt: float = 0.0) -> Comparison:
        replanned = range(len(model.names)) if self.was_replanned else ()
        return self.stretches.beside(self.first, model, [*self.sensed, *replanned], tilt)

    # What happens to it

    def succeed(self, before: "Mission") -> None:
        """A drain goes on, and the robot may yet be sent on an easier job that never set off."""
        was_easier = before.is_approved and before.first.cost < _EASIER * self.first.cost
        self.may_flatter |= not before.has_set_off and (was_easier or before.may_flatter)
        if (drain := before.drain) > 1:
            self.inherited_drain, self.health = drain, before.health
            self.inherited_use = min(before.inherited_use + before.gauge.expected, _INHERITED_USE)
            self.serials = [*before.serials]

    def replan(self, plan: Plan) -> None:
        self.has_eased |= plan.cost < _EASIER * self.cost_left
        self.origin, self.cost_before = self.position_on_first, self.planned_cost
        self.length_before += self.position
        self.tracker = Tracker(has_skipped_a_stop=self.tracker.has_skipped_a_stop)
        self.plan, self.locator, self.was_replanned = plan, Locator(), True
        self.reckoned_cost = 0.0

    def leave_open(self, is_replaced: bool) -> None:
        """Make it a leftover. One that is planned in minutes lapses at the pace so far."""
        metres = sum(leg.distance_m + sum(leg.stretch_m) for leg in self.rest())
        by_pace = self.driven_m / max(self.covered, 1e-9)
        self.lapses_at_m = self.driven_m + metres if self.plan.metres.all() else by_pace
        self.was_replaced, self.is_blind = is_replaced, False

    def take(self, step: Step, sensed: Mapping[int, float], pose_frame: str) -> None:
        """`sensed` has the sensors' values, by the feature's place."""
        if step.metres and not self.has_set_off:
            planned_wait = 60 * sum(stop.minutes for stop in self.plan.stops if not stop.position)
            self.may_flatter |= self.stood > LAPSE_SECONDS + planned_wait
            self.stood, self.set_off_at = 0.0, step.place
        idle_cost = 0.0 if step.metres else self.standing_cost(step.seconds)
        self.reckoned_cost += idle_cost
        if not (step.metres or self.has_set_off):
            self.stood += step.seconds
        elif step.is_gap:
            self._bridge(step, sensed, pose_frame)
        elif step.metres:
            self.seconds += step.seconds
            self._drive(step._replace(seconds=step.seconds + self._end_stop()), sensed, pose_frame)
        else:
            self.seconds, self.stood = self.seconds + step.seconds, self.stood + step.seconds
            self.tracker.stand(self.plan, step.seconds, self.stood)
            self.gauge.expect(idle_cost / self._known_health, False)

    def take_health(self, health: float, is_same_pack: bool) -> None:
        """What the health of the same pack now allows for is no longer a drain."""
        if is_same_pack and (change := health / self.health) > 0:
            self.gauge.expected /= change
            self.own_drain.rescale(change)
            self.inherited_drain *= change
        self.health = health

    def end_before_home(self, explainer: Explainer) -> None:
        """A mission is whole without its way home, unless the robot has driven most of that."""
        plan, home_at = self.plan, self.plan.home_at
        if plan.job.returns_home and self.position < (home_at + plan.length) / 2:
            with suppress(InputError):
                self.first, self.plan = (
                    Plan(explainer, each.job.without_the_way_home()) for each in (self.first, plan)
                )
                self.origin = min(self.origin, self.first.length)

    def finish(self) -> None:
        if not self.stretches.rows:  # it was not seen to drive
            self.stretches.start(self.first.inputs[:, 0].tolist(), {})
        self.stretches.stand(self.stood * self.has_set_off)

    @property
    def _known_health(self) -> float:
        return self.health if self.health > 0 else self.first.job.answer.answer_health

    @property
    def _has_come_down_again(self) -> bool:
        """It was to end higher up, and is back where it set off, as after a recall."""
        is_back = self.displacement_m <= 2 * _NEGLIGIBLE * self.driven_m
        return is_back and self.first.ends_higher and not self.stretches.has_slopes

    def _end_stop(self) -> float:
        """Gives its seconds if they count as driving: a model with no idle rate has stops in it."""
        stood, self.stood = self.stood, 0.0
        if not self.plan.rules.idle_minutes and stood < ARRIVED_SECONDS:
            return stood
        if stood < LONGEST_STOP_SECONDS and self.plan.pace(self.plan.row_before(self.position)):
            self.stopped_seconds += stood
        self.stretches.stand(stood)
        return 0.0

    def _bridge(self, gap: Step, sensed: Mapping[int, float], pose_frame: str) -> None:
        """The robot is taken to have driven the straight line, at the planned speed at most."""
        self.is_blind |= gap.seconds > _BLIND_SECONDS
        pace = 60 * self.plan.pace(self.plan.row_at(self.position))  # seconds for each metre
        if pace and (metres := min(gap.metres, gap.seconds / pace)):
            self.seconds += metres * pace
            self.doubted_m += metres if self.is_approved else 0.0
            step = Step(metres * pace + self._end_stop(), metres, place=gap.place)
            self._drive(step, sensed, pose_frame)

    def _drive(self, step: Step, sensed: Mapping[int, float], pose_frame: str) -> None:
        plan, tracker = self.plan, self.tracker
        self.driven_m += abs(step.metres)
        self.doubted_m += 0.0 if self.is_approved else abs(step.metres)
        self.displacement_m = math.dist(self.set_off_at or step.place, step.place)
        if sensed.keys() - self.sensed:
            self.sensed = sorted({*self.sensed, *sensed})
        drive = tracker.detour if self.locator.off_path_m else tracker.drive
        for row, is_detour, metres, seconds, cost in drive(plan, step.metres, step.seconds):
            inputs = (plan.detour_inputs if is_detour else plan.inputs)[:, row].tolist()
            if self.stretches.is_due(inputs):
                self.stretches.price_last(plan)
                self.stretches.thin(plan.rules.category_counts)
                self.stretches.start(inputs, sensed)
            slopes = step.slope, 0.0 if is_detour else plan.slopes.item(row)
            self.stretches.add(metres, seconds, slopes, self.position_on_first, cost)
            self.gauge.expect(cost / self._known_health, is_driving=True)
            self.reckoned_cost += cost
            if pace := plan.pace(row):
                self.paced_m, self.paced_seconds = (
                    self.paced_m + metres,
                    self.paced_seconds + seconds,
                )
                self.paced_minutes += metres * pace
        tracker.reached = self.locator.fix(plan, tracker.reached, step, pose_frame)
