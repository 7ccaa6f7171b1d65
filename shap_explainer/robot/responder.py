"""One answer for each request, by the model, the battery and the mission of that moment."""

import time
from collections.abc import Iterable
from dataclasses import replace

from ..answers.estimate import celsius_of
from ..answers.explanation import Explanation
from ..bags.series import Recording
from ..battery.outcomes import Outcome
from ..battery.state import Datasheet
from ..codes import Concern
from ..explainer import Explainer
from ..formats.messages import ExplanationFields
from ..rules.requests import NOT_GIVEN
from .decider import Decider
from .diagnostics import Clock, DiagnosticTasks
from .disk import STALLED, Disk
from .following.follower import Follower
from .following.saving import SavedFollowing
from .following.senses import Listen, Senses
from .learning.categories import CategoryCodes
from .learning.learner import Learner
from .link import Link, Request
from .publisher import Publisher
from .readings import BatteryReading
from .state import StateFolder
from .tallies import AnswerTally

# A request (None if it could not be decoded), and the reason to reject it, if any.
PendingRequest = tuple[Request | None, Concern | None]


class Responder:
    """Callers must hold one lock, which keeps answers in order and makes a model swap atomic."""

    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        link: Link,
        robot: str,
        decider: Decider,
        recording: Recording | None,
        state: StateFolder | None,
        listen: Listen,
        clock: Clock = time.monotonic,
        home: complex | None = None,
    ) -> None:
        self.disk = Disk()
        self._tally = AnswerTally(diagnostics, decider.explainer.info, robot=robot)
        self._state, self._categories = state, CategoryCodes(self.disk, state)
        if decider.is_chosen:
            self.check_model(decider.explainer)
        saved = SavedFollowing(self.disk, state, home)
        self._publisher = publisher = Publisher(
            diagnostics, link, robot, self.disk, recording, state
        )
        self.recorder = publisher.recorder
        self._learner = Learner(diagnostics, self.disk, state, publisher.run_id)
        senses = Senses(listen, clock)
        self.follower = Follower(diagnostics, decider, self._learner, publisher, saved, senses)
        self._take_up(decider)
        if self.recorder:
            self.recorder.checkpoint()

    def check_model(self, explainer: Explainer) -> None:
        """Raises `InputError` for a model that may not follow those before it."""
        self._categories.check(explainer.spec)

    def use(self, decider: Decider) -> None:
        """Answer with the model of `decider` from now on, and publish its card."""
        self.follower.hand_over_to(decider.explainer)
        self._take_up(decider)

    def answer(self, request: Request | None, refusal: Concern | None = None) -> ExplanationFields:
        return self.answer_together([(request, refusal)])[0]

    def answer_together(self, pending: Iterable[PendingRequest]) -> list[ExplanationFields]:
        """Answer several requests in order, with one sync of each file for all of them."""
        publisher, answers, decided = self._publisher, [], []
        for asked, refusal in pending:
            started = time.perf_counter()
            battery = self._battery()
            request, result = self._decide(asked, battery, refusal)
            result = self._as_it_can_be_done(result, battery)
            decided.append((result, started))
            if result.inputs:
                self.decider.battery.estimating.air_celsius = celsius_of(
                    result.model, result.inputs
                )
            answers.append(publisher.answer(request, result))
            self._learner.remember(result, publisher.sequence, battery, publisher.seconds)
            self.follower.note(request, result, battery.charge)
        # Saving the missions any earlier would have the writing thread slow down the answers.
        self.follower.save_requests()
        if self.recorder and answers:
            self._learner.saved.save_missions()
        publisher.send_answers()
        self.follower.queue_requests()
        for result, started in decided:
            self._tally.add(result, time.perf_counter() - started)
        return answers

    def what_if(self, request: Request) -> ExplanationFields:
        """A request with a charge of its own may be about another time and place."""
        _, result = self._decide(request, battery := self._battery())
        if request.charge == NOT_GIVEN:
            result = self._as_it_can_be_done(result, battery)
        return self._publisher.answer_fields(result)

    def follow(self) -> float:
        """Go on with the running mission. Returns the seconds until that is due again."""
        return self.follower.follow()

    def learn(self, outcome: Outcome | None) -> None:
        """`outcome` is None if its message could not be decoded."""
        was_followed = bool(outcome and self.follower.hear_outcome(outcome.mission_id))
        self._battery()
        self._publisher.wear([self._learner.hear(outcome, self._publisher.seconds, was_followed)])

    def reset_wear(self) -> str:
        """Forget the learnt wear. Returns why the reset could not be saved, or "" if it was."""
        self._battery()
        self.follower.reset(is_new_pack=True)
        self.decider.battery.forget_pack()
        self._publisher.wear([self._learner.reset()])
        if self._state and not self._learner.has_chosen_model:
            return "no model is chosen, so the robot's own state is left alone"
        return STALLED if self.disk.is_stalled else self._learner.saved.fault

    def maintain(self, is_thorough: bool) -> None:
        """Queue the periodic disk work. Call it often, and with `is_thorough` once a second."""
        self._learner.note_top_ups(self.decider.battery.read(), self._publisher.seconds)
        if self.disk.is_idle:
            if is_thorough:
                self._learner.saved.maintain()
            else:
                self._learner.saved.save_missions()
        if self.recorder:
            self.recorder.checkpoint(at_once=is_thorough)

    def close(self) -> None:
        self.follower.close()
        if self.recorder:
            self.recorder.close()
        self._learner.saved.maintain()
        if self._state:
            self.disk.later(self._state.release)
        self.disk.close()

    def _take_up(self, decider: Decider) -> None:
        explainer, self.decider = decider.explainer, decider
        self._tally.use(explainer.info, decider.doubts)
        self._publisher.card(explainer.spec)
        if decider.is_chosen:
            self._categories.remember(explainer.spec)
            decider.battery.use(Datasheet.of(explainer.spec, explainer.info.base_minutes))
        self._publisher.wear(self._learner.use(explainer, decider.is_chosen))
        self.follower.use(decider)

    def _battery(self) -> BatteryReading:
        """The battery's state, once the wear is that of the pack which is in the robot."""
        battery = self.decider.battery.read()
        self._publisher.wear(self._learner.follow(battery, self._publisher.seconds))
        return battery

    def _as_it_can_be_done(self, result: Explanation, battery: BatteryReading) -> Explanation:
        """Away from home there is no charger, unless the robot has just found one."""
        if not (result.advice and self.follower.is_away) or battery.is_charging:
            return result
        return replace(result, advice=[each for each in result.advice if each.name != "charge"])

    def _decide(
        self, request: Request | None, battery: BatteryReading, refusal: Concern | None = None
    ) -> tuple[Request | None, Explanation]:
        wear, underway = self._learner.wear, self.follower.underway
        return self.decider.decide(
            request, battery, wear, refusal, underway, self.follower.find_home
        )
