"""The explanation node: one answer for each request, on record before it is published."""

import time
import uuid
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message, serialize_message

from .. import limits, msg, srv
from ..bags.definitions import CARD, EXPLANATION, REQUEST
from ..cards import card_fields
from ..errors import ExplainerError, InputError
from ..explainer import Explainer
from ..explanation import Explanation
from ..health import Health, Level, Report
from ..views.fields import explanation_fields
from .diagnostics import Diagnostics
from .recording import start_recorder
from .requests import Requests

ANSWERS_QOS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CARD_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_UNDECODABLE = "the request cannot be decoded; build its sender against these messages"


class ExplainerNode(Node):
    def __init__(self) -> None:
        super().__init__("shap_explainer")
        about = ParameterDescriptor(description="The model file. Set it to swap the model.")
        self._explainer = _load(self.declare_parameter("config", "", about).value)
        self._run_id = uuid.uuid4().hex[:16]
        self._sequence = 0
        self._health = Health()

        self._answers = self.create_publisher(msg.Explanation, "~/explanation", ANSWERS_QOS)
        self._cards = self.create_publisher(msg.ModelCard, "~/model_card", CARD_QOS)
        self._requests = Requests(self, self._on_request, self._health)
        self._diagnostics = Diagnostics(self)
        topics = {
            REQUEST: self._requests.topic,
            EXPLANATION: self._answers.topic_name,
            CARD: self._cards.topic_name,
        }
        card = self._card()
        self._recorder = start_recorder(self, self._run_id, topics, card)
        self._announce(card)
        self.create_service(srv.Explain, "~/explain", self._on_what_if)
        self.add_on_set_parameters_callback(self._on_parameters)

    def publish_diagnostics(self) -> None:
        off = Report(Level.OK, "off, since record_dir is empty", {})
        self._diagnostics.publish(
            {
                "answers": self._health.answers(self._explainer.spec),
                "requests": self._requests.report(),
                "recording": self._recorder.report() if self._recorder else off,
            }
        )

    def destroy_node(self) -> None:
        if self._recorder:
            self._recorder.close()
        super().destroy_node()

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
        is_worth_keeping = len(data) <= limits.REQUEST_BYTES
        self._answers.publish(self._record(request if is_worth_keeping else None, answer))
        self._health.answered(result, answer.summary, time.perf_counter() - started)

    def _on_what_if(self, question: Any, response: Any) -> Any:
        response.explanation = self._message(self._explain(question.features))
        return response

    def _on_parameters(self, parameters: list[Any]) -> Any:
        for parameter in parameters:
            if parameter.name == "config":
                try:
                    self._explainer = _load(parameter.value)
                except ExplainerError as error:
                    self.get_logger().warning(f"Keeping the old model: {error}")
                    return SetParametersResult(successful=False, reason=str(error))
                card = self._card()
                if self._recorder:
                    self._recorder.use_card(card)
                self._announce(card)
        return SetParametersResult(successful=True)

    def _explain(self, request: Any) -> Explanation:
        return self._explainer.answer(
            request.names, request.values, request.required_minutes, request.mission_id
        )

    def _message(self, result: Explanation) -> Any:
        fields = explanation_fields(result, msg.Contribution, msg.Interaction)
        answer = msg.Explanation(**fields, run_id=self._run_id)
        self._stamp(answer)
        return answer

    def _record(self, request: Any, answer: Any) -> Any:
        """What to publish: the very bytes that are on record, or an answer that says it is not."""
        if not self._recorder:
            return answer
        answer.recorded = True
        answered = serialize_message(answer)
        # The request as it was understood: its own bytes may hold text that is not UTF-8.
        messages = [(REQUEST, serialize_message(request))] if request else []
        if self._recorder.record([*messages, (EXPLANATION, answered)], answer.sequence):
            return answered
        answer.recorded = False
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
        self.get_logger().info(f"Explaining {spec.name} ({spec.model_id}), method {spec.method}.")

    def _stamp(self, message: Any) -> None:
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(self.get_clock().now().nanoseconds, 10**9)


def _load(config: object) -> Explainer:
    if not config or not isinstance(config, str):
        raise InputError("config names no model file; pass --ros-args -p config:=FILE")
    explainer = Explainer.from_yaml(Path(config).expanduser())
    # Tables that are built on first use would otherwise hold up the first real request.
    explainer.answer(explainer.spec.names, explainer.spec.background[0].tolist())
    return explainer
