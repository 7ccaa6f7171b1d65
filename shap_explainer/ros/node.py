"""The explanation node: one answer for each request, on record before it is published."""

import os
import time
from os.path import expanduser
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message, serialize_message

from .. import limits, msg, srv
from ..causes import Cause, Concern
from ..errors import ExplainerError, InputError, printable
from ..explainer import Explainer
from ..explanation import Explanation
from ..formats.definitions import CARD, EXPLANATION, REQUEST
from ..formats.v2 import card_fields, explanation_fields
from ..health import Health, Level, Report
from .diagnostics import Diagnostics
from .recording import start_recorder
from .requests import Requests

ANSWERS_QOS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CARD_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_UNDECODABLE = Concern(
    Cause.UNREADABLE, "the request cannot be decoded; build its sender against these messages"
)


class ExplainerNode:
    def __init__(self, node: Node) -> None:
        self._node = node
        about = ParameterDescriptor(description="The model file. Set it to swap the model.")
        self._explainer = _load(node.declare_parameter("config", "", about).value)
        self._run_id = os.urandom(8).hex()
        self._sequence = 0
        self._health = Health()

        self._answers = node.create_publisher(msg.Explanation, "~/explanation", ANSWERS_QOS)
        self._cards = node.create_publisher(msg.ModelCard, "~/model_card", CARD_QOS)
        self._requests = Requests(node, self._on_request, self._health)
        self._diagnostics = Diagnostics(node)
        topics = {
            REQUEST: self._requests.topic,
            EXPLANATION: self._answers.topic_name,
            CARD: self._cards.topic_name,
        }
        card = self._card()
        self.recorder = start_recorder(node, self._run_id, topics, card)
        self._announce(card)
        node.create_service(srv.Explain, "~/explain", self._on_what_if)
        node.add_on_set_parameters_callback(self._on_parameters)

    def publish_diagnostics(self) -> None:
        off = Report(Level.OK, "off, since record_dir is empty", {})
        self._diagnostics.publish(
            {
                "answers": self._health.answers(self._explainer.spec),
                "requests": self._requests.report(),
                "recording": self.recorder.report() if self.recorder else off,
            }
        )

    def _on_request(self, data: bytes) -> None:
        started = time.perf_counter()
        try:
            request = deserialize_message(data, msg.MissionFeatures)
        except RuntimeError:
            request, result = None, Explanation.rejected(self._explainer.spec, _UNDECODABLE)
        else:
            result = self._explain(request)
        answer = self._message(result)
        self._sequence += 1
        answer.sequence = self._sequence
        answer.recorded = self.recorder is not None
        answered = serialize_message(answer)

        def send(is_recorded: bool) -> None:
            is_as_serialized, answer.recorded = is_recorded == answer.recorded, is_recorded
            self._answers.publish(answered if is_as_serialized else answer)
            self._health.answered(result, answer.summary, time.perf_counter() - started)

        if not self.recorder:
            send(False)
            return
        # The request as it was understood: its own bytes may hold text that is not UTF-8.
        is_kept = request and len(data) <= limits.REQUEST_BYTES
        asked = [(REQUEST, serialize_message(request))] if is_kept else []
        self.recorder.record([*asked, (EXPLANATION, answered)], answer.sequence, send)

    def _on_what_if(self, question: Any, response: Any) -> Any:
        response.explanation = self._message(self._explain(question.features))
        return response

    def _on_parameters(self, parameters: list[Any]) -> Any:
        for parameter in parameters:
            if parameter.name == "config":
                try:
                    self._explainer = _load(parameter.value)
                except ExplainerError as error:
                    reason = printable(str(error))
                    self._node.get_logger().warning(f"Keeping the old model: {reason}")
                    return SetParametersResult(successful=False, reason=reason)
                card = self._card()
                if self.recorder:
                    self.recorder.card = card
                self._announce(card)
        return SetParametersResult(successful=True)

    def _explain(self, request: Any) -> Explanation:
        return self._explainer.answer(
            request.names, request.values, request.required_minutes, request.mission_id
        )

    def _message(self, result: Explanation) -> Any:
        fields = explanation_fields(result)
        fields["contributions"] = [msg.Contribution(**item) for item in fields["contributions"]]
        fields["interactions"] = [msg.Interaction(**item) for item in fields["interactions"]]
        answer = msg.Explanation(**fields, run_id=self._run_id)
        self._stamp(answer)
        return answer

    def _card(self) -> bytes:
        fields = card_fields(self._explainer.spec)
        fields["features"] = [msg.Feature(**feature) for feature in fields["features"]]
        card = msg.ModelCard(**fields)
        self._stamp(card)
        return serialize_message(card)

    def _announce(self, card: bytes) -> None:
        self._cards.publish(card)
        spec = self._explainer.spec
        self._node.get_logger().info(
            f"Explaining {spec.name} ({spec.model_id}), method {spec.method}."
        )

    def _stamp(self, message: Any) -> None:
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(self._node.get_clock().now().nanoseconds, 10**9)


def _load(config: object) -> Explainer:
    if not config or not isinstance(config, str):
        raise InputError("config names no model file; pass --ros-args -p config:=FILE")
    explainer = Explainer.from_yaml(expanduser(config))  # noqa: PTH111 (pathlib raises for ~typo)
    # Tables that are built on first use would otherwise hold up the first real request.
    explainer.answer(explainer.spec.names, explainer.spec.background[0].tolist())
    return explainer
