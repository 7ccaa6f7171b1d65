"""One answer for each request, numbered, and on record before it is published."""

import os
import time
from collections.abc import Iterable
from functools import partial

from .. import limits
from ..answers.explanation import Explanation
from ..answers.fields import card_fields, explanation_fields
from ..bags.series import BagSeries, Recording, Reencoded
from ..battery.outcomes import Outcome
from ..codes import Concern
from ..explainer import Explainer
from ..formats.definitions import (
    CARD,
    DEBRIEF,
    EXPLANATION,
    PROGRESS,
    REQUEST,
    TYPES,
    VERSION,
    WEAR,
    Message,
    record_header,
)
from ..formats.messages import (
    CardFields,
    DebriefFields,
    ExplanationFields,
    FollowingFields,
    ProgressFields,
    RunFields,
    WearBody,
    WearFields,
)
from .decider import Decider
from .diagnostics import Clock, DiagnosticTasks, Level, Report
from .disk import STALLED, Disk
from .following.follower import Followed, Follower, Listen, NewDebrief, NewWear
from .following.saving import SavedFollowing
from .learning.categories import CategoryCodes
from .learning.learner import Learner
from .link import Link, Request
from .readings import BatteryReading
from .recorder import Recorder
from .signer import Signer
from .state import StateFolder
from .tallies import AnswerTally

# A request (None if it could not be decoded), and the reason to reject it, if any.
PendingRequest = tuple[Request | None, Concern | None]
_NOT_RECORDING = Report(Level.OK, "off, since record_dir is empty", {})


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
    ) -> None:
        self._link, self._robot = link, robot
        self._run_id = os.urandom(8).hex()
        self._sequence = 0
        self.disk = Disk()
        self._tally = AnswerTally(diagnostics, decider.explainer.info, robot=robot)
        self._state, self._categories = state, CategoryCodes(self.disk, state)
        if decider.is_chosen:
            self.check_model(decider.explainer)
        self._learner = Learner(diagnostics, self.disk, state, self._run_id)
        saved = SavedFollowing(self.disk, state)
        self._follower = Follower(diagnostics, self._learner, saved, listen, clock)
        self._following_records = 0  # how many changes of verdict and debriefs there have been
        self.recorder: Recorder | None = None
        if recording:
            series = BagSeries(recording, self._run_id, {kind: link.topic(kind) for kind in TYPES})
            signer = Signer(link, robot, self._run_id, state)
            self.recorder = Recorder(diagnostics, self.disk, series, signer)
        else:
            diagnostics.register("recording", lambda: _NOT_RECORDING)
        self.use(decider)
        if self.recorder:
            self.recorder.checkpoint()

    def check_model(self, explainer: Explainer) -> None:
        """Raises `InputError` for a model that may not follow those before it."""
        self._categories.check(explainer.spec)

    def use(self, decider: Decider) -> None:
        """Answer with the model of `decider` from now on, and publish its card."""
        self._publish_followed(self._follower.before_model(decider))
        explainer, self._decider = decider.explainer, decider
        self._tally.use(explainer.info, decider.doubts)
        self._publish_card(
            {**card_fields(explainer.spec), "header": record_header(self._link.now())}
        )
        if decider.is_chosen:
            self._categories.remember(explainer.spec)
        for fields in self._learner.use(explainer, decider.is_chosen):
            self._publish_wear(fields)
        self._follower.use(decider)

    def answer(self, request: Request | None, refusal: Concern | None = None) -> ExplanationFields:
        return self.answer_together([(request, refusal)])[0]

    def answer_together(self, pending: Iterable[PendingRequest]) -> list[ExplanationFields]:
        """Answer several requests in order, with one sync of the disk for all of them."""
        expects_to_record = self.recorder is not None and not self.disk.is_stalled
        decided: list[tuple[Explanation, float]] = []
        answers: list[ExplanationFields] = []
        messages: list[Message] = []
        for request, refusal in pending:
            started = time.perf_counter()
            battery = self._battery()
            request, result = self._decide(request, battery, refusal)
            self._sequence += 1
            decided.append((result, started))
            answers.append(answer := self._answer_fields(result, self._sequence, expects_to_record))
            if self.recorder:
                messages += self._request_to_record(request)
                messages.append((EXPLANATION, self._link.encode(EXPLANATION, answer)))
            else:
                self._link.publish(EXPLANATION, answer)
            self._learner.remember(result, self._sequence, battery, self._seconds())
            if request and result.needed_minutes > 0:
                self._follower.offer(request, result, self._sequence, battery.charge)
        if self.recorder and answers:
            self._record_and_publish(self.recorder, messages, answers)
        for result, started in decided:
            self._tally.add(result, time.perf_counter() - started)
        return answers

    def what_if(self, request: Request) -> ExplanationFields:
        return self._answer_fields(self._decide(request, self._battery())[1], sequence=0)

    def follow(self) -> float:
        """Go on with the running mission. Returns the seconds until that is due again."""
        pause = self._follower.listen()
        if self._follower.is_due:
            battery = self._follower.read_in_step()
            self._publish_followed(self._follower.advance(battery))
            self._use_wear_of(battery)
            self._publish_followed(self._follower.look_ahead(battery))
            self._link.publish_battery_at_end(self._follower.spare_charge)
        return pause

    def learn(self, outcome: Outcome | None) -> None:
        """`outcome` is None if its message could not be decoded."""
        if outcome:
            self._publish_followed(self._follower.before_outcome(outcome.mission_id))
        self._battery()
        was_followed = bool(outcome and self._follower.has_learnt_from(outcome.mission_id))
        self._publish_wear(self._learner.hear(outcome, self._seconds(), was_followed))

    def reset_wear(self) -> str:
        """Forget the learnt wear. Returns why the reset could not be saved, or "" if it was."""
        self._battery()
        self._follower.forget_pack()
        self._publish_wear(self._learner.reset())
        if self._state and not self._learner.has_chosen_model:
            return "no model is chosen, so the robot's own state is left alone"
        return STALLED if self.disk.is_stalled else self._learner.saved.fault

    def maintain(self, is_thorough: bool) -> None:
        """Queue the periodic disk work. Call it often, and with `is_thorough` once a second."""
        self._learner.note_top_ups(self._decider.battery.read(), self._seconds())
        if self.disk.is_idle:
            if is_thorough:
                self._learner.saved.maintain()
            else:
                self._learner.saved.save_missions()
        if self.recorder:
            self.recorder.checkpoint(at_once=is_thorough)

    def close(self) -> None:
        self._follower.close()
        if self.recorder:
            self.recorder.close()
        self._learner.saved.maintain()
        if self._state:
            self.disk.later(self._state.release)
        self.disk.close()

    def _battery(self) -> BatteryReading:
        """The battery's state, once the wear is that of the pack which is in the robot."""
        battery = self._decider.battery.read()
        self._use_wear_of(battery)
        return battery

    def _use_wear_of(self, battery: BatteryReading) -> None:
        for fields in self._learner.follow(battery, self._seconds()):
            self._publish_wear(fields)

    def _decide(
        self, request: Request | None, battery: BatteryReading, refusal: Concern | None = None
    ) -> tuple[Request | None, Explanation]:
        wear, underway = self._learner.wear, self._follower.underway
        return self._decider.decide(request, battery, wear, refusal, underway)

    def _seconds(self) -> float:
        sec, nanosec = self._link.now()
        return sec + nanosec / 1e9

    def _run_fields(self, sequence: int) -> RunFields:
        header = record_header(self._link.now())
        return {
            "header": header,
            "robot": self._robot,
            "run_id": self._run_id,
            "sequence": sequence,
        }

    def _answer_fields(
        self, result: Explanation, sequence: int, is_recorded: bool = False
    ) -> ExplanationFields:
        return {
            **explanation_fields(result),
            **self._run_fields(sequence),
            "recorded": is_recorded,
            "wear_number": self._learner.number,
        }

    def _following_fields(self, is_for_the_record: bool) -> FollowingFields:
        """Only the messages for the record are numbered."""
        if is_for_the_record:
            self._following_records += 1
        return {
            **self._run_fields(self._sequence),
            "format_version": VERSION,
            "number": self._following_records if is_for_the_record else 0,
            "recorded": False,
        }

    def _publish_card(self, fields: CardFields) -> None:
        encode = partial(self._link.encode, CARD, fields)
        data = encode()
        if self.recorder:
            self.recorder.latch(CARD, Reencoded(encode, len(data)))
        self._link.publish(CARD, data)

    def _publish_wear(self, body: WearBody) -> None:
        data = self._link.encode(WEAR, WearFields({**body, **self._run_fields(self._sequence)}))
        if self.recorder:
            self.recorder.latch(WEAR, data)
            self.recorder.record()
        self._link.publish(WEAR, data)

    def _publish_followed(self, messages: Iterable[Followed]) -> None:
        for new in messages:
            if isinstance(new, NewWear):
                self._publish_wear(new.body)
            elif isinstance(new, NewDebrief):
                debrief: DebriefFields = {**new.body, **self._following_fields(True)}
                self._record(DEBRIEF, debrief)
                self._link.publish(DEBRIEF, debrief)
            else:
                progress: ProgressFields = {
                    **new.body,
                    **self._following_fields(new.rest is not None),
                    "rest": [self._answer_fields(new.rest, sequence=0)] if new.rest else [],
                }
                if new.rest:
                    self._record(PROGRESS, progress)
                self._link.publish(PROGRESS, progress)

    def _record(self, kind: str, message: ProgressFields | DebriefFields) -> None:
        """The record says what is expected of the disk, and `message` then says what came of it."""
        if self.recorder:
            message["recorded"] = not self.disk.is_stalled
            message["recorded"] = self.recorder.record([(kind, self._link.encode(kind, message))])

    def _record_and_publish(
        self, recorder: Recorder, messages: list[Message], answers: list[ExplanationFields]
    ) -> None:
        # Saving the missions any earlier would have the writing thread slow down the answers.
        self._learner.saved.save_missions()
        is_recorded = recorder.record(messages, len(answers))
        encoded = (data for kind, data in messages if kind == EXPLANATION)
        for answer, data in zip(answers, encoded):
            if answer["recorded"] and not is_recorded:
                answer["recorded"] = False  # `data` was encoded before the write failed
                self._link.publish(EXPLANATION, answer)
            else:
                self._link.publish(EXPLANATION, data)

    def _request_to_record(self, request: Request | None) -> list[Message]:
        """The request encoded afresh: with its readings, and with no text that is not UTF-8."""
        if request is None:
            return []
        data = self._link.encode(REQUEST, request.fields())
        return [(REQUEST, data)] if len(data) <= limits.REQUEST_BYTES else []
