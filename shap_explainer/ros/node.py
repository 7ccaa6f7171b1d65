"""The explanation node: wires a `Responder` to topics, services and parameters."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import HistoryPolicy, QoSProfile

from .. import msg, srv
from ..errors import printable
from ..explainer import Explainer
from ..formats.definitions import EXPLANATION, Fields
from ..robot.decider import Decider
from ..robot.diagnostics import Board
from ..robot.link import Request
from ..robot.responder import Responder
from ..shipped import EXAMPLE_MODEL
from . import parameters, readings
from .changes import Changes, Commit
from .diagnostics import Diagnostics
from .endpoints import Inbox, Waiter
from .link import RosLink, decoded_outcome, to_message, to_request
from .requests import Requests

_EVERY_ONE = QoSProfile(history=HistoryPolicy.KEEP_ALL)


class ExplainerNode:
    def __init__(self, node: Node, config: str | None, or_example: bool) -> None:
        self._log = node.get_logger()
        config = parameters.declare_config(node, config)
        is_chosen = bool(config) or not or_example
        explainer = parameters.load_model(config if is_chosen else str(EXAMPLE_MODEL))
        self._turn = threading.Lock()  # for an answer, or a change to what answers depend on
        board, changes = Board(), Changes(node, self._turn)
        self.diagnostics = Diagnostics(node, board)

        rules = parameters.declare_reading_rules(node, changes)
        gauge = readings.battery(node, board, rules)
        sensors = readings.sensors(node, explainer.spec.names, rules)
        self._readings = [gauge, *sensors.values()]
        self._decider = partial(Decider, gauge=gauge, sensors=sensors)
        self._requests = Requests(node, board, sensors)
        self._requests.prepare(explainer.spec.names)()

        # Outcomes come first, so that an answer knows of one that was sent just before its request.
        outcomes = Inbox(node, msg.MissionOutcome, "mission_outcomes", _EVERY_ONE)
        self._waiter = Waiter(node, [outcomes, self._requests.inbox])

        robot, recording = parameters.declare_robot(node), parameters.declare_recording(node)
        state = parameters.declare_state(node, robot, recording)
        decider = self._decider(explainer, is_chosen)
        self.responder = Responder(board, RosLink(node), robot, decider, recording, state)
        node.create_service(srv.Explain, "~/decide", partial(self._serve, self.responder.answer))
        node.create_service(srv.Explain, "~/explain", partial(self._serve, self.responder.what_if))
        node.create_service(srv.ResetWear, "~/reset_wear", self._reset_wear)
        changes.allow("config", self._prepare_model)
        if recorder := self.responder.recorder:
            self._log.info(f"Audit bags go to {printable(str(recorder.folder))}")
        self._announce(explainer)

    def look_at_readings(self) -> None:
        for reading in self._readings:
            reading.latest()

    def take_a_message(self, patience_seconds: float) -> None:
        inbox, data = self._waiter.next(patience_seconds)
        with self._turn:
            if inbox is self._requests.inbox:
                self.responder.answer(self._requests.decoded(data))
            elif inbox:
                self.responder.learn(decoded_outcome(data))

    def _reset_wear(self, _: Any, response: Any) -> Any:
        with self._turn:
            fault = self.responder.reset_wear()
        response.success = not fault
        response.message = (
            f"reset, but not saved: {fault}" if fault else "the battery counts as new"
        )
        return response

    def _serve(self, answer: Callable[[Request], Fields], question: Any, response: Any) -> Any:
        with self._turn:
            fields = answer(to_request(question.features))
        response.explanation = to_message(EXPLANATION, fields)
        return response

    def _prepare_model(self, config: object) -> Commit:
        explainer = parameters.load_model(config)
        take_its_inputs = self._requests.prepare(explainer.spec.names)

        def swap() -> None:
            take_its_inputs()
            self.responder.use(self._decider(explainer, True))
            self._announce(explainer)

        return swap

    def _announce(self, explainer: Explainer) -> None:
        model = explainer.info
        self._log.info(f"Explaining {model.name} ({model.model_id}), method {model.method}.")
