"""Numbers a run's messages, and puts each on record before it is published."""

import os
from collections.abc import Callable, Iterable
from functools import partial

from .. import limits
from ..answers.explanation import Explanation
from ..answers.fields import card_fields, explanation_fields
from ..bags.series import BagSeries, Recording, Reencoded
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
    DebriefBody,
    DebriefFields,
    ExplanationFields,
    FollowingFields,
    ProgressBody,
    ProgressFields,
    RunFields,
    WearBody,
    WearFields,
)
from ..spec.model import ModelSpec
from .diagnostics import DiagnosticTasks, Level, Report
from .disk import Disk
from .link import Link, Request
from .recorder import Recorder
from .signer import Signer
from .state import StateFolder

_NOT_RECORDING = Report(Level.OK, "off, since record_dir is empty", {})


class Publisher:
    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        link: Link,
        robot: str,
        disk: Disk,
        recording: Recording | None,
        state: StateFolder | None,
    ) -> None:
        self.link, self._robot, self._disk = link, robot, disk
        self.run_id, self.sequence = os.urandom(8).hex(), 0
        self._wear_number = 0
        self._following_records = 0  # how many changes of verdict and debriefs there have been
        self._unsent: list[ExplanationFields] = []
        self._unrecorded: list[Message] = []
        self.recorder: Recorder | None = None
        if recording:
            series = BagSeries(recording, self.run_id, {kind: link.topic(kind) for kind in TYPES})
            signer = Signer(link, robot, self.run_id, state)
            self.recorder = Recorder(diagnostics, disk, series, signer)
        else:
            diagnostics.register("recording", lambda: _NOT_RECORDING)

    @property
    def seconds(self) -> float:
        """By the clock that stamps the messages."""
        sec, nanosec = self.link.now()
        return sec + nanosec / 1e9

    def answer_fields(self, result: Explanation, sequence: int = 0) -> ExplanationFields:
        return {
            **explanation_fields(result),
            **self._run_fields(sequence),
            "recorded": bool(sequence and self.recorder and not self._disk.is_stalled),
            "wear_number": self._wear_number,
        }

    def answer(self, request: Request | None, result: Explanation) -> ExplanationFields:
        """While recording, it goes out with `send_answers`, so that one sync serves many."""
        self.sequence += 1
        answer = self.answer_fields(result, self.sequence)
        if self.recorder:
            self._unsent.append(answer)
            self._unrecorded += self._request_to_record(request)
            self._unrecorded.append((EXPLANATION, self.link.encode(EXPLANATION, answer)))
        else:
            self.link.publish(EXPLANATION, answer)
        return answer

    def send_answers(self) -> None:
        answers, messages, self._unsent, self._unrecorded = self._unsent, self._unrecorded, [], []
        if not (self.recorder and answers):
            return
        is_recorded = self.recorder.record(messages, len(answers))
        encoded = (data for kind, data in messages if kind == EXPLANATION)
        for answer, data in zip(answers, encoded):
            if answer["recorded"] and not is_recorded:
                answer["recorded"] = False  # `data` was encoded before the write failed
                self.link.publish(EXPLANATION, answer)
            else:
                self.link.publish(EXPLANATION, data)

    def card(self, spec: ModelSpec) -> None:
        fields: CardFields = {**card_fields(spec), "header": record_header(self.link.now())}
        encode: Callable[[], bytes] = partial(self.link.encode, CARD, fields)
        data = encode()
        if self.recorder:
            self.recorder.latch(CARD, Reencoded(encode, len(data)))
        self.link.publish(CARD, data)

    def wear(self, changes: Iterable[WearBody]) -> None:
        for body in changes:
            self._wear_number += 1
            data = self.link.encode(WEAR, WearFields({**body, **self._run_fields(self.sequence)}))
            if self.recorder:
                self.recorder.latch(WEAR, data)
                self.recorder.record()
            self.link.publish(WEAR, data)

    def debrief(self, body: DebriefBody) -> None:
        debrief: DebriefFields = {**body, **self._following_fields(True)}
        self._record(DEBRIEF, debrief)
        self.link.publish(DEBRIEF, debrief)

    def progress(self, body: ProgressBody, rest: Explanation | None) -> None:
        """Only a change of verdict has a `rest`, and goes on record."""
        progress: ProgressFields = {
            **body,
            **self._following_fields(rest is not None),
            "rest": [self.answer_fields(rest)] if rest else [],
        }
        if rest:
            self._record(PROGRESS, progress)
        self.link.publish(PROGRESS, progress)

    def _run_fields(self, sequence: int) -> RunFields:
        header = record_header(self.link.now())
        return {"header": header, "robot": self._robot, "run_id": self.run_id, "sequence": sequence}

    def _following_fields(self, is_for_the_record: bool) -> FollowingFields:
        """Only the messages for the record are numbered."""
        if is_for_the_record:
            self._following_records += 1
        return {
            **self._run_fields(self.sequence),
            "format_version": VERSION,
            "number": self._following_records if is_for_the_record else 0,
            "recorded": False,
        }

    def _record(self, kind: str, message: ProgressFields | DebriefFields) -> None:
        """The record says what is expected of the disk, and `message` then says what came of it."""
        if self.recorder:
            message["recorded"] = not self._disk.is_stalled
            message["recorded"] = self.recorder.record([(kind, self.link.encode(kind, message))])

    def _request_to_record(self, request: Request | None) -> list[Message]:
        """The request encoded afresh: with its readings, and with no text that is not UTF-8."""
        if request is None:
            return []
        data = self.link.encode(REQUEST, request.fields())
        return [(REQUEST, data)] if len(data) <= limits.REQUEST_BYTES else []
