"""Joins the odometry, the battery and the answers into progress, debriefs and outcomes."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ...answers.decision import NOTHING
from ...answers.explanation import Explanation
from ...codes import Ending
from ...formats.messages import DebriefBody, ProgressBody, WearBody
from ...rules.verdict import BatteryEstimate
from ...sensors.odometer import Odometer, Step
from ...spec.features import is_code
from ...tracking.plan import Job
from ..decider import Decider, Underway
from ..diagnostics import Clock, DiagnosticTasks
from ..learning.learner import Learner
from ..link import Request
from ..readings import BatteryReading
from .debrief import Tilt, debrief_fields, outcome_of
from .outlook import STUCK, note_verdict, outlook_of, progress_fields
from .pulse import Pulse
from .saving import SavedFollowing
from .schedule import NEARLY_EMPTY, RIVALS, Ended, Schedule
from .tally import MissionTally

Listen = Callable[[Odometer], None]  # hands it the messages that have arrived
_Offer = tuple[Request, Explanation, int]
_SAVING_SECONDS = 10.0
_TOO_FAST, _FASTEST = 3.0, 50.0  # times the model's top speed, and in m/s
_AWAITED_OUTCOMES = 100
_READING_TRIES, _IN_STEP_SECONDS = 20, 1.0


class NewProgress(NamedTuple):
    body: ProgressBody
    rest: Explanation | None  # given when the verdict has changed, which goes on record


class NewDebrief(NamedTuple):
    body: DebriefBody


class NewWear(NamedTuple):
    body: WearBody


Followed = NewProgress | NewDebrief | NewWear  # a message to publish


class Follower:
    """Its generators change the state as they go, so each must be run to its end."""

    _decider: Decider

    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        learner: Learner,
        saved: SavedFollowing,
        listen: Listen,
        clock: Clock,
    ) -> None:
        self._learner, self._saved, self._listen, self._clock = learner, saved, listen, clock
        self._schedule, self._odometer, self._tilt = Schedule(), Odometer(), Tilt()
        self._pulse, self._tally = Pulse(clock), MissionTally(diagnostics, saved)
        self._offers: deque[_Offer] = deque(maxlen=RIVALS + 1)
        self._replan: _Offer | None = None  # apart, so that a flood of requests cannot push it out
        self._before_replan: list[Step] = []  # which still belong to the old plan
        self._next: tuple[Job, Explanation] | None = None  # with its minutes under this model
        self._learnt: list[str] = []  # ids whose outcome the fleet may still send
        self._is_resumed, self._save_at = False, math.inf
        self.underway: Underway | None = None
        self.spare_charge = 0.0

    @property
    def is_due(self) -> bool:
        return self._pulse.is_due(self._odometer.unread_seconds)

    def before_model(self, decider: Decider) -> Iterator[Followed]:
        """A mission that the new model cannot follow is debriefed with the old."""
        self._take_offers()
        if self._schedule.running and not self._schedule_for(decider, self._state()).running:
            yield from self._conclude([self._schedule.end(Ending.NEW_MODEL)])

    def use(self, decider: Decider) -> None:
        """Until a model is chosen, the example leaves the robot's state alone."""
        state = self._state() if self._is_resumed else None
        if decider.is_chosen and not self._is_resumed:
            self._is_resumed, state = True, self._saved.state
            self._schedule = Schedule(is_lost=self._saved.is_doubtful)
            if state:
                self._odometer, self._tilt = Odometer(state["odometry"]), Tilt(**state["tilt"])
                self._learnt = state["learnt"]
                state["schedule"]["charge"] = math.nan
                if self._saved.is_doubtful:
                    state["schedule"] = self._schedule.as_json()
        self._decider, self._next = decider, None
        if state:
            self._schedule = self._schedule_for(decider, state)
        self._note_drain()

    def offer(self, request: Request, result: Explanation, sequence: int, charge: float) -> None:
        """A recorded answer with a need. It is only looked at later, to keep answers quick."""
        mission = self._schedule.running
        if mission and request.mission_id and request.mission_id == mission.mission_id:
            self._listen(self._odometer)
            self._before_replan += self._odometer.steps(self._top_speed())
            self._replan = request, result, sequence
        else:
            self._offers.append((request, result, sequence))
            self._schedule.charge = charge

    def listen(self) -> float:
        """Returns the seconds until it should listen again."""
        self._listen(self._odometer)
        return self._pulse.hear(self._odometer.unread_seconds)

    def forget_pack(self) -> None:
        if self._schedule.running:
            self._schedule.running.was_reset = True

    def read_in_step(self) -> BatteryReading:
        """The battery as of the newest odometry. Ahead of it, a burst would look like a drain."""
        for _ in range(_READING_TRIES):
            before, battery = self._odometer.unread_seconds, self._decider.battery.read()
            self._listen(self._odometer)
            if self._odometer.unread_seconds - before < _IN_STEP_SECONDS:
                break
        return battery

    def advance(self, battery: BatteryReading) -> Iterator[Followed]:
        """Take up the new answers, the new steps and the battery's reading."""
        decider, schedule, odometer = self._decider, self._schedule, self._odometer
        explainer, before = decider.explainer, schedule.running
        earlier, later = self._before_replan, odometer.steps(self._top_speed())
        steps, self._before_replan = earlier + later, []
        for step in steps:
            self._tilt.add(step)
        seen = [step.seconds for step in steps if not step.is_gap]
        patience = max(decider.battery.max_age, odometer.longest_step)
        seconds = max(self._pulse.look(bool(seen), battery.stamp, patience), sum(seen))
        readings = self._readings() if steps else {}
        drive = partial(
            schedule.drive, explainer, battery, lambda: self._learner.wear.health, readings
        )
        yield from self._conclude(drive(earlier))
        self._take_offers()
        yield from self._conclude(drive(later))
        yield from self._conclude(schedule.look(battery, seconds, self._pulse.is_silent))
        if schedule.running:
            delay = _SAVING_SECONDS if schedule.running is before else 0.0
            self._save_at = min(self._save_at, self._clock() + delay)
        is_due = self._clock() >= self._save_at or self._saved.fault
        if is_due and (schedule.running or self._pulse.has_heard):
            self.save()
        self._note_drain()

    def look_ahead(self, battery: BatteryReading) -> Iterator[Followed]:
        """The progress of the running mission, and the charge that will be safely left."""
        decider, mission = self._decider, self._schedule.running
        pack = self._learner.wear.estimate(battery.charge, decider.doubts + battery.doubts)
        if not mission:
            self.spare_charge = self._spare_before_setting_off(pack)
            is_empty = not battery.charge > NEARLY_EMPTY
            self._tally.idle(self._pulse.has_heard, self._schedule.is_lost, is_empty)
            return
        outlook = outlook_of(decider.explainer, mission, pack, self._pulse.is_silent)
        fields = progress_fields(mission, outlook, battery.charge)
        is_change = outlook.verdict != mission.verdict
        note_verdict(mission, outlook)
        self.spare_charge = outlook.spare_charge
        self._tally.progress(fields)
        self._pulse.rest()
        if is_change:
            self.save()
        yield NewProgress(fields, outlook.rest if is_change else None)

    def before_outcome(self, mission_id: str) -> Iterator[Followed]:
        """The fleet's outcome ends the mission, unless it is a late one for the mission before."""
        self._listen(self._odometer)
        if self._pulse.has_heard or self._odometer.unread_seconds:
            yield from self.advance(self.read_in_step())
        self._take_offers()
        mission = self._schedule.running
        if mission_id not in self._learnt or (mission and mission.is_covered):
            yield from self._conclude(self._schedule.hear_outcome(mission_id))
        self._note_drain()

    def close(self) -> None:
        self._take_offers()
        self.save()

    def has_learnt_from(self, mission_id: str) -> bool:
        """True once for each mission that was learnt from by following it."""
        if has_learnt := mission_id in self._learnt:
            self._learnt.remove(mission_id)
            self.save()
        return has_learnt

    def save(self) -> None:
        """With no odometry there is nothing to go on with, so nothing is written."""
        self._save_at = math.inf
        if self._is_resumed and (self._pulse.has_heard or self._saved.state):
            self._saved.save(self._state())

    def _take_offers(self) -> None:
        offers, self._replan = [*self._offers, *filter(None, [self._replan])], None
        self._offers.clear()
        for request, result, sequence in sorted(offers, key=lambda offer: offer[2]):
            job = Job.of(request, result, self._learner.summary(result, sequence))
            self._schedule.offer(self._decider.explainer, job)
            self._next, self._save_at = (job, result), -math.inf

    def _conclude(self, missions: Iterable[Ended]) -> Iterator[Followed]:
        """The end is saved last, so after a crash the mission ends again, and nothing is lost."""
        explainer, learner = self._decider.explainer, self._learner
        for mission, ending in missions:
            fields = debrief_fields(explainer, mission, ending)
            answers = mission.first.job.answer, mission.plan.job.answer
            if learner.has_concluded(answers[0]):
                self._note_learnt(mission.mission_id)
            elif not (math.isnan(mission.gauge.fall) or ending is Ending.OTHER_MISSION):
                for change in learner.return_to(mission.serials):
                    yield NewWear(change)
                wear = learner.wear
                outcome, seen = outcome_of(explainer, mission, ending, self._tilt, wear.health)
                yield NewWear(learner.conclude(outcome, answers[0], seen, answers[1]))
                fields["wear_number"] = learner.number
                if learner.wear.outcomes > wear.outcomes:
                    self._note_learnt(mission.mission_id)
            self._tally.debrief(fields)
            yield NewDebrief(fields)
            self.save()

    def _note_learnt(self, mission_id: str) -> None:
        if mission_id:
            others = (each for each in self._learnt if each != mission_id)
            self._learnt = [*others, mission_id][-_AWAITED_OUTCOMES:]

    def _note_drain(self) -> None:
        self.underway = None
        if mission := self._schedule.running:
            drain = mission.gauge.drain(mission.first.cost / self._learner.wear.health)
            self.underway = Underway(drain, (STUCK,) if mission.gauge.is_stuck else ())

    def _spare_before_setting_off(self, pack: BatteryEstimate) -> float:
        """After the job that is next, or as the battery is if there is none."""
        explainer, waiting = self._decider.explainer, self._schedule.waiting
        if not waiting:
            is_sure = not (pack.doubts or self._schedule.is_lost)
            return max(pack.charge - explainer.info.rules.reserve, 0.0) if is_sure else 0.0
        if not self._next or self._next[0] is not (job := waiting[-1]):
            job = waiting[-1]
            self._next = job, explainer.answer(job.names, job.values, NOTHING, "", pack, job.legs)
        return replace(self._next[1], estimate=pack).spare_charge

    def _readings(self) -> dict[int, float]:
        """Odometry and the IMU measure the speed and the slope, and sensors the other features."""
        model, found = self._decider.explainer.info, dict[int, float]()
        for name, sensor in self._decider.sensors.items():
            index, value, feature = model.names.index(name), sensor.value(), model.by_name[name]
            if not isinstance(value, str) and index not in (model.rules.speed, model.rules.slope):
                is_known = not feature.categories or is_code(value, len(feature.categories))
                found |= {index: value} if is_known and feature.min <= value <= feature.max else {}
        return found

    def _top_speed(self) -> float:
        model = self._decider.explainer.info
        if model.rules.speed is None:
            return _FASTEST
        top = model.features[model.rules.speed].max / model.rules.seconds_a_metre
        return min(_TOO_FAST * top, _FASTEST)

    def _state(self) -> dict[str, Any]:
        return {
            "features": _features(self._decider),
            "schedule": self._schedule.as_json(),
            "odometry": self._odometer.last_row,
            "tilt": {**vars(self._tilt)},
            "learnt": [*self._learnt],
        }

    def _schedule_for(self, decider: Decider, state: dict[str, Any]) -> Schedule:
        is_alike = state["features"] == _features(decider)
        return Schedule.from_json(decider.explainer if is_alike else None, state["schedule"])


def _features(decider: Decider) -> list[Any]:
    """What a position and a stretch mean."""
    model = decider.explainer.info
    return [[*model.names], [*model.units.values()], model.planning.speed, model.planning.slope]
