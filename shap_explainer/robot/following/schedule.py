"""Which job is the running mission, which is next, and when one gives way to the other."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...codes import Ending, Status
from ...errors import InputError
from ...explainer import Explainer
from ...sensors.charge import GAUGE_JUMP
from ...sensors.odometer import Step
from ...sensors.odometry import LAPSE_SECONDS, ODOMETRY_ERROR
from ...tracking.gauge import Gauge
from ...tracking.mission import ARRIVED_SECONDS, Mission
from ...tracking.plan import Job, Plan
from ..readings import BatteryReading

Ended = tuple[Mission, Ending]
RIVALS = 8  # jobs before the latest that the robot may have been sent on
_ABANDONED_SECONDS = 3600.0
_TURNAROUND_SECONDS, _CHARGING_SECONDS = 3.0, 10.0
_PROMPT_SECONDS = 10.0
_NEARLY_COVERED = 0.8
_EMPTY, NEARLY_EMPTY = 0.005, 0.05
_ALIKE, _CHEAPER = 0.2, 0.95  # of another job's length, and of its cost for that length


@dataclass
class Schedule:
    running: Mission | None = None
    waiting: list[Job] = field(default_factory=list)  # the latest is next
    was_asked_in_this_stop: bool = False
    is_moving: bool = False
    is_lost: bool = False  # the robot may be on a mission that cannot be followed
    gauge: Gauge = field(default_factory=Gauge)  # of the last mission
    last_id: str = ""  # of that mission
    charge: float = math.nan  # at the last look or answer
    charging_seconds: float = -math.inf  # counted once the mission has seen it discharge

    def as_json(self) -> dict[str, Any]:
        running = self.running and self.running.as_json()
        return vars(self) | {"running": running, "gauge": {**vars(self.gauge)}}

    @classmethod
    def from_json(cls, explainer: Explainer | None, data: dict[str, Any]) -> "Schedule":
        """`explainer` is None if the model has other features than the mission's."""
        schedule = cls(**data)
        schedule.waiting = [*map(Job.from_json, data["waiting"])]
        schedule.running, schedule.gauge = None, Gauge(**data["gauge"])
        with suppress(InputError):
            if data["running"] and explainer:
                schedule.running = Mission.from_json(explainer, data["running"])
        schedule.is_lost |= bool(data["running"] and not schedule.running)
        return schedule

    def offer(self, explainer: Explainer, job: Job) -> None:
        mission = self.running
        is_over = mission and mission.stands_at_the_end
        if mission and job.mission_id and job.mission_id == mission.mission_id and not is_over:
            with suppress(InputError):  # what is left stays as it was, which is on the safe side
                mission.replan(Plan(explainer, job))
            return
        others = [
            each for each in self.waiting if each.mission_id != job.mission_id or each.is_approved
        ]
        self.waiting = [*others[-RIVALS:], job]
        self.was_asked_in_this_stop = bool(mission and mission.stood)

    def hear_outcome(self, mission_id: str) -> Iterator[Ended]:
        mission = self.running
        if mission and mission_id == mission.mission_id:
            yield self.end(Ending.OUTCOME)
        elif mission and mission_id in dict(mission.rivals):
            yield self.end(Ending.OTHER_MISSION)
        else:
            self.waiting = [job for job in self.waiting if job.mission_id != mission_id]

    def drive(
        self,
        explainer: Explainer,
        battery: BatteryReading,
        health: Callable[[], float],
        readings: Mapping[int, float],
        steps: Sequence[Step],
    ) -> Iterator[Ended]:
        """`health` gives the battery's, which the end of a mission may change."""
        is_prompt = sum(each.seconds for each in steps if each.metres) <= _PROMPT_SECONDS
        for step in steps:
            if step.metres and self.waiting:
                if self.running and self._gives_way(self.running):
                    yield self.end(Ending.NEXT_MISSION)
                if not self.running:
                    self._start(explainer, battery, self.is_moving or step.is_gap, is_prompt)
                self.was_asked_in_this_stop = False
            self.is_moving = bool(step.metres) and not step.is_gap
            if self.running:
                self.running.take(step, health(), readings)

    def look(self, battery: BatteryReading, seconds: float, is_silent: bool) -> Iterator[Ended]:
        """End the mission if the battery or a stop says so. The last call was `seconds` ago."""
        self.charge = battery.charge
        if not math.isnan(battery.charge):
            self.charging_seconds = self.charging_seconds + seconds if battery.is_charging else 0.0
        if not (mission := self.running):
            return
        if battery.serials and not {*mission.serials} <= {*battery.serials}:
            yield self.end(Ending.CHARGED)
            return
        gauge, is_still = mission.gauge, bool(mission.stood) or is_silent
        mission.is_blind |= is_silent
        mission.serials = mission.serials or [*battery.serials]
        gauge.see(battery.charge, seconds, mission.is_blind)
        is_docked = min(self.charging_seconds, mission.stood or math.inf) >= _CHARGING_SECONDS
        if is_still and (gauge.has_risen or is_docked):
            yield self.end(Ending.CHARGED)
        elif gauge.low <= _EMPTY and gauge.start != gauge.low and not mission.stands_at_the_end:
            yield self.end(Ending.STRANDED)
        elif mission.has_arrived:
            yield self.end(Ending.ARRIVED)
        elif mission.overdue_seconds >= _ABANDONED_SECONDS:
            yield self.end(Ending.ABANDONED)
        elif not (is_silent or math.isnan(battery.charge) or gauge.odd_seconds):
            mission.is_blind = False

    def end(self, ending: Ending) -> Ended:
        mission, self.running = self.running, None
        assert mission
        mission.finish()
        self.gauge, self.last_id = mission.gauge, mission.mission_id
        self.is_lost = ending is Ending.NEW_MODEL
        # A battery that runs out takes the node with it, so the last reading is all that is known.
        has_died = mission.is_blind and mission.gauge.low <= NEARLY_EMPTY and mission.gauge.fall > 0
        return mission, Ending.STRANDED if has_died and not mission.stands_at_the_end else ending

    def _gives_way(self, mission: Mission) -> bool:
        """Whether the robot, which moves just now, is setting off on the next job."""
        if mission.tracker.is_far_past(mission.plan):
            return True
        if mission.stood < _TURNAROUND_SECONDS:
            return False
        if mission.covered >= 1 - ODOMETRY_ERROR:
            return True
        if not self.was_asked_in_this_stop:
            return False
        is_done = mission.covered >= _NEARLY_COVERED and mission.overdue_seconds >= ARRIVED_SECONDS
        return (
            is_done or not mission.plan.job.is_approved or mission.overdue_seconds >= LAPSE_SECONDS
        )

    def _start(
        self, explainer: Explainer, battery: BatteryReading, is_late: bool, is_prompt: bool
    ) -> None:
        (*others, job), self.waiting = self.waiting, []
        try:
            plan = Plan(explainer, job)
        except InputError:
            self.is_lost = True
            return
        # A planner's last question about the mission before is no other job.
        others = [
            each
            for each in others
            if each.mission_id == job.mission_id or each.mission_id != self.last_id
        ]
        rivals = [(each.mission_id, _would_flatter(job, each)) for each in others]
        charge = self.charge
        if math.isnan(charge) or battery.charge - charge >= GAUGE_JUMP:
            # The reading of now serves only if the robot has hardly moved.
            charge = battery.charge if is_prompt and not is_late else math.nan
        gauge = self.gauge.for_next_mission(charge)
        self.running = Mission(plan, plan, gauge, [*battery.serials], job.answer.verdict, rivals)
        self.running.is_approved, self.is_lost = job.is_approved, False
        self.running.has_started_unseen, self.charging_seconds = is_late, -math.inf


def _would_flatter(job: Job, rival: Job) -> bool:
    """Whether a robot that drove the rival would pass for one that drove this job on less."""
    if not (rival.is_approved and job.answer.status == Status.OK):
        return False
    own, other = (each.metres or each.answer.needed_minutes for each in (job, rival))
    is_alike = abs(other / own - 1) <= _ALIKE
    return is_alike and _cost(rival) / other < _CHEAPER * _cost(job) / own


def _cost(job: Job) -> float:
    return job.answer.needed_minutes / job.answer.predicted_minutes
