"""The explanation node: wires a `Responder` to topics, services and parameters."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import HistoryPolicy, QoSProfile

from .. import limits, msg, srv
from ..errors import printable, quoted
from ..formats.definitions import EXPLANATION
from ..formats.messages import ExplanationFields
from ..robot.decider import Decider
from ..robot.diagnostics import DiagnosticTasks
from ..robot.link import Request
from ..robot.responder import Responder
from ..shipped import EXAMPLE_MODEL
from . import memory, parameters, readings
from .changes import Changes, Commit
from .diagnostics import DiagnosticsPublisher
from .endpoints import Inbox, WaitSet
from .link import RosLink, decoded_outcome, to_message, to_request
from .log import log
from .motion import MotionSubscriptions
from .navigation import Navigation
from .requests import Requests

_OUTCOMES_QOS = QoSProfile(history=HistoryPolicy.KEEP_ALL)
_SERVICE_QOS = QoSProfile(depth=limits.WAITING_REQUESTS)  # the default of 10 would drop calls
# The steps of a shutdown stay under the five seconds after which `ros2 launch` sends SIGTERM.
_GRACE_SECONDS, _LAST_CALLS_SECONDS, _DELIVERY_SECONDS = 1.5, 1.0, 1.0


class ExplainerNode:
    def __init__(self, node: Node, config: str | None, or_example: bool) -> None:
        self._log = partial(log, node)
        memory.keep_no_large_blocks()
        config = parameters.declare_config(node, config)
        is_chosen = bool(config) or not or_example
        explainer = parameters.load_model(config if is_chosen else str(EXAMPLE_MODEL))
        self._lock = threading.Lock()  # held to answer, or to change what answers depend on
        diagnostics, changes = DiagnosticTasks(), Changes(node, self._lock)
        self._diagnostics = DiagnosticsPublisher(node, diagnostics)

        robot, recording = parameters.declare_robot(node), parameters.declare_recording(node)
        state = parameters.declare_state(node, robot, recording)
        rules = parameters.declare_reading_rules(node, changes)
        self._battery = readings.battery(node, diagnostics, rules, state)
        sensors = readings.sensors(node, explainer.spec.names, rules)
        self._sensors = sensors.values()
        assumed = parameters.declare_assumed(node)
        self._decider = partial(Decider, battery=self._battery, sensors=sensors, assumed=assumed)
        self._requests = Requests(node, diagnostics, sensors, rules)
        self._requests.prepare(explainer.spec.names)()

        self._outcomes = Inbox(node, msg.MissionOutcome, "mission_outcomes", _OUTCOMES_QOS)
        self._wait_set = WaitSet(node, [self._outcomes, self._requests.inbox])

        decider = self._decider(explainer, is_chosen)
        self._link = RosLink(node)
        self.responder = Responder(
            diagnostics,
            self._link,
            robot,
            decider,
            recording,
            state,
            MotionSubscriptions(node).listen,
            home=parameters.declare_home(node),
        )
        has_nav2 = parameters.declare_fixed(node, "nav2", False, "Take Nav2's goals as missions.")
        self._navigation = Navigation(node, self.responder, has_nav2)
        for name, answer in (("decide", self._decide), ("explain", self.responder.what_if)):
            serve = partial(self._serve, answer)
            node.create_service(srv.Explain, f"~/{name}", serve, qos_profile=_SERVICE_QOS)
        node.create_service(srv.EndMission, "~/end_mission", self._end_mission)
        node.create_service(srv.ResetWear, "~/reset_wear", self._reset_wear)
        node.create_service(srv.ResetBattery, "~/reset_battery", self._reset_battery)
        changes.allow("config", self._prepare_model)
        self._model, self._has_reported = explainer.info, False
        memory.give_back_unused()

    def report(self) -> None:
        """Publish diagnostics. The first call also starts the log, whose first line is slow."""
        if not self._has_reported:
            self._has_reported = True
            if recorder := self.responder.recorder:
                self._log(f"Audit bags go to {printable(str(recorder.folder))}")
            self._announce_model()
        self._diagnostics.publish()

    def poll(self) -> None:
        """Timestamp new readings, and the requests that arrive during a slow explanation."""
        self._battery.maintain(self.responder.disk)
        for sensor in self._sensors:
            sensor.latest()
        self._requests.backlog.fill_meanwhile()
        self._link.greet_subscribers()

    def follow(self) -> float:
        with self._lock:
            self._navigation.listen()
            return self.responder.follow()

    def take_messages(self, timeout_seconds: float) -> None:
        backlog = self._requests.backlog
        backlog.fill()
        has_outcome, has_request = self._wait_set.ready(0 if backlog else timeout_seconds)
        # Outcomes come first, so that an answer knows of one that was sent just before its request.
        if has_outcome and self._learn_next_outcome():
            return
        if has_request and not backlog:
            backlog.fill(most=1)  # a later request may follow an outcome that is not yet taken
        self._answer_batch()

    def finish(self, serve_a_call: Callable[[], bool]) -> None:
        """Answer or reject all that has been received, and close the run."""
        backlog = self._requests.backlog
        backlog.close(_GRACE_SECONDS)
        deadline = time.monotonic() + _GRACE_SECONDS + _LAST_CALLS_SECONDS  # callers may never stop
        for work in (self._learn_next_outcome, serve_a_call):
            while time.monotonic() < deadline and work():
                pass
        while backlog:
            self._answer_batch()
        self._battery.maintain(self.responder.disk)
        self.responder.follow()
        self.close()

    def close(self) -> None:
        # Nav2 would otherwise go by the last ones for ever.
        self._link.publish_battery_at_end(0.0)
        self._link.publish_battery_at_home(0.0)
        self.responder.close()
        self._link.await_delivery(_DELIVERY_SECONDS)

    def _answer_batch(self) -> None:
        if self._requests.backlog:
            with self._lock:
                self.responder.answer_together(self._requests.batch())

    def _learn_next_outcome(self) -> bool:
        """Returns whether an outcome was waiting."""
        if (data := self._outcomes.take()) is not None:
            with self._lock:
                self.responder.learn(decoded_outcome(data))
        return data is not None

    def _decide(self, request: Request) -> ExplanationFields:
        return self.responder.answer(request, self._requests.backlog.shutdown_refusal())

    def _end_mission(self, request: Any, response: Any) -> Any:
        with self._lock:
            is_ended = self.responder.follower.end_mission(request.mission_id, request.is_finished)
        which = f"mission {quoted(request.mission_id)}" if request.mission_id else "the mission"
        response.success = is_ended
        response.message = (
            f"{which} is over" if is_ended else f"{which} is over already, or was never asked for"
        )
        return response

    def _reset_wear(self, _: Any, response: Any) -> Any:
        with self._lock:
            fault = self.responder.reset_wear()
        response.success = not fault
        response.message = (
            f"reset, but not saved: {fault}" if fault else "the battery counts as new"
        )
        return response

    def _reset_battery(self, _: Any, response: Any) -> Any:
        self._battery.reset()
        with self._lock:
            self.responder.follower.reset(is_new_pack=False)
        return response

    def _serve(
        self, answer: Callable[[Request], ExplanationFields], question: Any, response: Any
    ) -> Any:
        with self._lock:
            fields = answer(to_request(question.features))
        response.explanation = to_message(EXPLANATION, fields)
        return response

    def _prepare_model(self, config: object) -> Commit:
        explainer = parameters.load_model(config)
        self.responder.check_model(explainer)
        switch_inputs = self._requests.prepare(explainer.spec.names)
        decider = self._decider(explainer, True)

        def swap() -> None:
            switch_inputs()
            self.responder.use(decider)
            self._model = explainer.info
            self._announce_model()

        return swap

    def _announce_model(self) -> None:
        model = self._model
        self._log(f"Explaining {model.name} ({model.model_id}), method {model.method}.")
