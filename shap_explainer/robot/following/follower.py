"""The loop that feeds samples to tracking, and records, publishes and saves its events."""

import heapq
import math
from collections.abc import Iterable, Sequence
from operator import itemgetter

from ...answers.explanation import Explanation
from ...codes import Ending
from ...explainer import Explainer
from ...rules.legs import Leg
from ...sensors.odometer import Odometer, Step
from ...tracking.debrief import debrief_fields, outcome_of
from ...tracking.endings import NEARLY_EMPTY
from ...tracking.homing import AT_HOME_M
from ...tracking.mission import Mission
from ...tracking.outlook import STUCK
from ...tracking.plan import Job
from ...tracking.return_home import leg_home_after
from ...tracking.samples import (
    Asked,
    AtHome,
    Awaiting,
    Closed,
    Ended,
    Look,
    NewModel,
    Progressed,
    Rejected,
    Replanned,
    Reset,
    Sample,
    Spare,
)
from ...tracking.state import Tracking
from ...tracking.step import is_open, step
from ...ways.atlas import Fix
from ...ways.way import length_of
from ..decider import Decider, Underway
from ..diagnostics import DiagnosticTasks
from ..learning.learner import Learner
from ..link import Request
from ..publisher import Publisher
from ..readings import BatteryReading
from .saving import SavedFollowing
from .senses import Senses
from .tally import MissionTally

_SAVING_SECONDS = 10.0
_AWAITED_OUTCOMES = 100
_LATEST_STAMP_SECONDS = 60.0


class Follower:
    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        decider: Decider,
        learner: Learner,
        publisher: Publisher,
        saved: SavedFollowing,
        senses: Senses,
    ) -> None:
        self._decider, self._learner, self._publisher = decider, learner, publisher
        self._saved, self._senses = saved, senses
        self.state, self._tally = Tracking(decider.explainer), MissionTally(diagnostics, saved)
        self._requests: list[Asked | Rejected] = []  # of the answers that are going out
        self._queue: list[tuple[float, Sample]] = []  # with their stamps, until the next look
        self._learnt: list[str] = []  # ids whose outcome the fleet may still send
        self._is_resumed, self._save_at = False, math.inf
        self.underway = Underway(1.0, ())
        self.is_away = False  # from home, as of the last look

    def hand_over_to(self, explainer: Explainer) -> None:
        """A mission that the new model cannot follow is debriefed with the old."""
        self.catch_up()
        self._run([NewModel(explainer)])

    def use(self, decider: Decider) -> None:
        """Until a model is chosen, the example leaves the robot's state alone."""
        self._decider = decider
        if decider.is_chosen and not self._is_resumed:
            self._is_resumed, resumed = True, self._saved.resume(decider.explainer)
            self.state, self._learnt = resumed.tracking, resumed.learnt
            self._senses.odometer = Odometer(resumed.odometry)
            self._run(resumed.requests)

    def find_home(self, job: Job) -> Leg | None:
        return leg_home_after(self.state, job)

    def tell(self, sample: Fix | Replanned | Awaiting, stamp: float = math.nan) -> None:
        """`stamp` counts if it is a recent one of the odometry's clock."""
        now = self._senses.now()
        self._queue.append((stamp if abs(now - stamp) < _LATEST_STAMP_SECONDS else now, sample))

    def note(self, asked: Request | None, result: Explanation, charge: float) -> None:
        """Of the latest answer. Tracking takes it up later, to keep answers quick."""
        has_need = bool(asked and (asked.legs or asked.distance_m or asked.required_minutes))
        if result.rejection or not asked:
            self._requests.append(Rejected(result.mission_id, has_need))
        elif has_need:
            answer = self._learner.summary(result, self._publisher.sequence)
            job = Job.of(asked, result, answer)
            self._requests = [Asked(job, charge, result)]  # it outdates the others
        elif self.state.rejected or self._queue or self._requests:
            self._requests.append(Asked(None))

    def save_requests(self) -> None:
        """Before their answers go on record, so that no crash brings back an older plan."""
        if self._requests and self._is_resumed:
            if not self._saved.has_state:
                self._save()
            self._saved.add(self._requests)

    def queue_requests(self) -> None:
        if requests := self._requests:
            stamp, self._requests = self._senses.now(), []
            if isinstance(first := requests[0], Asked) and first.job:  # none was driven since these
                self._queue = [
                    each for each in self._queue if each[0] != stamp or not _is_request(each[1])
                ]
            self._queue += [(stamp, each) for each in requests]
            self._save_at = min(self._save_at, self._senses.clock() + _SAVING_SECONDS)

    def follow(self) -> float:
        """Returns the seconds until it should be called again."""
        senses = self._senses
        pause = senses.listen()
        has_news = not all(isinstance(sample, Fix) for _, sample in self._queue)
        if senses.pulse.is_due(senses.odometer.unread_seconds, has_news):
            self._look(self.catch_up())
        return pause

    def end_mission(self, mission_id: str, is_finished: bool) -> bool:
        """Returns whether there was such a mission. An empty id is for the running one."""
        battery = self.catch_up()
        # With none running, an empty id is that of a replaced mission which had no other.
        meant = None if not mission_id and is_open(self.state, None) else mission_id
        if was_open := is_open(self.state, meant):
            ending = Ending.ARRIVED if is_finished else Ending.CANCELLED
            self._run([Closed(meant, ending)])
            self._save()
            self._look(battery)
        return was_open

    def hear_outcome(self, mission_id: str) -> bool:
        """End its mission. True once for each mission that was learnt from by following it."""
        self.catch_up()
        mission = self.state.mission
        # A late outcome of the mission before must not end the next one with that id.
        is_late = mission_id in self._learnt and mission and not mission.is_covered
        if is_open(self.state, mission_id) and not is_late:
            self._run([Closed(mission_id, Ending.OUTCOME)])
            self._save()
        if has_learnt := mission_id in self._learnt:
            self._learnt.remove(mission_id)
            self._save()
        return has_learnt

    def reset(self, is_new_pack: bool) -> None:
        self.catch_up()
        self._run([Reset(is_new_pack)])
        self._save_at = -math.inf

    def close(self) -> None:
        self._run(self._queued([]))
        if self._save_at < math.inf:
            self._save()
        if self._is_resumed:
            self._saved.save_atlas(self.state.atlas, is_the_last=True)

    def _queued(self, steps: Sequence[Step]) -> list[Sample]:
        """The steps and the requests in one order. A step with a request's stamp came before it."""
        stamped: list[tuple[float, Sample]] = [(each.stamp, each) for each in steps]
        queue, self._queue = sorted(self._queue, key=itemgetter(0)), []
        return [sample for _, sample in heapq.merge(stamped, queue, key=itemgetter(0))]

    def catch_up(self) -> BatteryReading:
        """Take up the new requests, the new steps and the battery's reading."""
        battery = self._senses.battery(self._decider)
        self._use_wear_of(battery)
        steps, reading = self._senses.samples(self._decider, battery, self._learner.wear.health)
        has_requests = any(_is_request(sample) for _, sample in self._queue)
        was_underway = self.state.is_underway
        self._run([*self._queued(steps), reading])
        if self.state.is_underway:
            delay = 0.0 if has_requests or not was_underway else _SAVING_SECONDS
            self._save_at = min(self._save_at, self._senses.clock() + delay)
        if self._senses.clock() >= self._save_at or self._saved.fault:
            self._save()
        if self._is_resumed:
            self._saved.save_atlas(self.state.atlas)
        return battery

    def _look(self, battery: BatteryReading) -> None:
        self._use_wear_of(battery)  # a mission that has just ended may have been another pack's
        senses = self._senses
        if not self.state.mission:
            self._tally.idle(senses.pulse.has_heard, is_empty=not battery.charge > NEARLY_EMPTY)
        self._tally.sensor_fault = senses.odometer.fault
        pack = self._decider.estimate(battery, self._learner.wear)
        self._run([Look(pack, senses.odometry_doubts, self._decider.assumed)])
        self.is_away = length_of(self.state.atlas.way_home) > AT_HOME_M
        senses.pulse.rest()

    def _run(self, samples: Iterable[Sample]) -> None:
        """An end is saved last, so after a crash the mission ends again, and nothing is lost."""
        has_ended = False
        for sample in samples:
            self.state, events = step(self.state, sample)
            for event in events:
                match event:
                    case Ended(mission, ending):
                        has_ended = True
                        self._conclude(mission, ending)
                    case Progressed(body, rest):
                        if rest:
                            self._save()
                        self._tally.progress(body)
                        self._publisher.progress(body, rest)
                    case AtHome():
                        self._tally.at_home = event
                        self._publisher.link.publish_battery_at_home(event.charge)
                    case Spare():
                        self._tally.spare = event
                        self._publisher.link.publish_battery_at_end(event.charge)
        if has_ended:
            self._save()
        state = self.state
        drain = state.mission.drain if state.mission else 1.0
        doubts = (STUCK,) if state.latest_gauge.is_stuck else ()
        self.underway = Underway(drain, doubts, state.unplanned)

    def _conclude(self, mission: Mission, ending: Ending) -> None:
        explainer, learner = self._decider.explainer, self._learner
        fields = debrief_fields(explainer, mission, ending)
        answers = mission.first.job.answer, mission.plan.job.answer
        if learner.has_concluded(answers[0]):
            self._note_learnt(mission.mission_id)
        elif mission.has_set_off and not math.isnan(mission.gauge.fall):
            self._publisher.wear(learner.return_to(mission.serials))
            wear = learner.wear
            outcome, seen = outcome_of(explainer, mission, ending, self.state.tilt, wear.health)
            self._publisher.wear([learner.conclude(outcome, answers[0], seen, answers[1])])
            fields["wear_number"] = learner.number
            if learner.wear.outcomes > wear.outcomes:
                self._note_learnt(mission.mission_id)
        self._tally.debrief(fields)
        self._publisher.debrief(fields)

    def _note_learnt(self, mission_id: str) -> None:
        if mission_id:
            others = (each for each in self._learnt if each != mission_id)
            self._learnt = [*others, mission_id][-_AWAITED_OUTCOMES:]

    def _use_wear_of(self, battery: BatteryReading) -> None:
        self._publisher.wear(self._learner.follow(battery, self._publisher.seconds))

    def _save(self) -> None:
        self._save_at = math.inf
        if self._is_resumed:
            self._saved.save(self.state, self._senses.odometer.last_row, self._learnt)


def _is_request(sample: Sample) -> bool:
    return isinstance(sample, Asked | Rejected)
