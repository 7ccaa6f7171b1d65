"""One answer for each request, numbered, and on record before it is published."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from .. import limits
from ..answers.explanation import Explanation
from ..bags.series import BagSeries
from ..bags.writer import Message
from ..formats.definitions import CARD, EXPLANATION, REQUEST, TYPES, Fields
from ..formats.v2 import card_fields, explanation_fields
from .decider import Decider
from .diagnostics import Board, Level, Report
from .link import Link, Request
from .recorder import Recorder
from .tallies import AnswerTally


@dataclass(frozen=True)
class Recording:
    folder: Path
    node_name: str
    file_bytes: int
    reserve_bytes: int

    def run_folder(self, run_id: str) -> Path:
        """The run's id keeps the name unique when the clock is wrong or the folder is shared."""
        node = self.node_name.strip("/").replace("/", "_")[-100:]
        return self.folder / f"{node}_{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}_{run_id}"


class Responder:
    """Callers take turns, which keeps answers in order and a model swap whole."""

    def __init__(
        self, board: Board, link: Link, robot: str, decider: Decider, recording: Recording | None
    ) -> None:
        self._link, self._robot = link, robot
        self._run_id = os.urandom(8).hex()
        self._sequence = 0
        self._tally = AnswerTally(board, decider.explainer.info)
        self._recorder: Recorder | None = None
        card = self.use(decider)
        self.folder = recording.run_folder(self._run_id) if recording else None
        if recording and self.folder:
            topics = {kind: link.topic(kind) for kind in TYPES}
            series = BagSeries(self.folder, topics, recording.file_bytes, recording.reserve_bytes)
            self._recorder = Recorder(board, series, card)
        else:
            board.register(
                "recording", lambda: Report(Level.OK, "off, since record_dir is empty", {})
            )

    def use(self, decider: Decider) -> bytes:
        """Answer with this one's model from now on. Gives its card."""
        explainer = decider.explainer
        card = self._link.encode(CARD, card_fields(explainer.spec) | {"header": self._link.now()})
        self._decider = decider
        self._tally.use(explainer.info, decider.doubts)
        if self._recorder:
            self._recorder.card = card
        self._link.publish(CARD, card)
        return card

    def answer(self, request: Request | None) -> Fields:
        """`request` is None when it did not decode."""
        started = time.perf_counter()
        request, result = self._decider.decide(request)
        self._sequence += 1
        answer = self._fields(result, self._sequence)
        sent = self._recorded(self._recorder, request, answer) if self._recorder else answer
        self._link.publish(EXPLANATION, sent)
        self._tally.add(result, time.perf_counter() - started)
        return answer

    def what_if(self, request: Request) -> Fields:
        return self._fields(self._decider.decide(request)[1], sequence=0)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()

    def _fields(self, result: Explanation, sequence: int) -> Fields:
        fields = explanation_fields(result)
        fields["header"], fields["recorded"] = self._link.now(), False
        fields["robot"], fields["run_id"], fields["sequence"] = self._robot, self._run_id, sequence
        return fields

    def _recorded(
        self, recorder: Recorder, request: Request | None, answer: Fields
    ) -> Fields | bytes:
        """The answer to publish, once it is known whether it may say `recorded`."""
        answer["recorded"] = not recorder.is_stalled
        data = self._link.encode(EXPLANATION, answer)
        messages = [*self._as_understood(request), (EXPLANATION, data)]
        if not answer["recorded"]:
            recorder.record_later(messages, self._sequence)
        elif not recorder.record(messages, self._sequence):
            answer["recorded"] = False
            return answer
        return data

    def _as_understood(self, request: Request | None) -> list[Message]:
        """The request encoded afresh: with its readings, and with no text that is not UTF-8."""
        if request is None:
            return []
        data = self._link.encode(REQUEST, vars(request))
        return [(REQUEST, data)] if len(data) <= limits.REQUEST_BYTES else []
