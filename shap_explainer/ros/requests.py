"""The subscription to requests, and the diagnosis of publishers that cannot reach it."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import (
    HistoryPolicy,
    QoSCompatibility,
    QoSPolicyKind,
    QoSProfile,
    qos_check_compatible,
)
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message
from rclpy.utilities import get_rmw_implementation_identifier

from .. import msg
from ..errors import InputError, located
from ..formats.definitions import REQUEST
from ..robot.backlog import Backlog
from ..robot.diagnostics import DiagnosticTasks
from ..robot.link import Request
from ..robot.readings import ReadingRules
from ..robot.responder import PendingRequest
from ..robot.tallies import RequestTally, Senders
from .changes import Commit
from .endpoints import Inbox
from .fields import message_type, type_name
from .inputs import Convert, converter
from .link import to_request
from .parameters import declare_fixed

_OVERRIDABLE = [QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY]
_ABOUT_TYPE = "The message type of the requests on mission_features."
_ABOUT_FIELDS = "NAME=FIELD pairs for another input_type, such as load=data[0]."


class Requests:
    def __init__(
        self, node: Node, diagnostics: DiagnosticTasks, sensed: Collection[str], rules: ReadingRules
    ) -> None:
        """`sensed` names the features that a sensor can fill."""
        self._node, self._sensed, self._rules = node, sensed, rules
        with located("input_type"):
            self._kind = message_type(declare_fixed(node, "input_type", REQUEST, _ABOUT_TYPE))
        pairs = declare_fixed(node, "input_fields", [""], _ABOUT_FIELDS)
        self._pairs = [pair for pair in pairs if pair.strip()]
        if self._pairs and self._kind is msg.MissionFeatures:
            raise InputError("input_fields is for another message type; set input_type too")
        self._convert: Convert = to_request
        self.backlog = Backlog(lambda: self.inbox.take())
        middleware = get_rmw_implementation_identifier()
        tally = RequestTally(diagnostics, self.backlog, self._senders, middleware=middleware)
        # With keep-last, DDS would overwrite waiting requests and tell no one.
        qos = QoSProfile(history=HistoryPolicy.KEEP_ALL)
        self.inbox = Inbox(
            node,
            self._kind,
            "mission_features",
            qos,
            tally.add_lost,
            qos_overriding_options=QoSOverridingOptions(_OVERRIDABLE),
        )
        self.topic = self.inbox.topic

    def prepare(self, features: Sequence[str]) -> Commit:
        """Check that the input type can feed a model with these features."""
        if self._kind is msg.MissionFeatures:
            return lambda: None
        convert = converter(self._kind, self._pairs, features, self._sensed, self._rules)
        return partial(setattr, self, "_convert", convert)

    def batch(self) -> Iterator[PendingRequest]:
        for data, refusal in self.backlog.batch():
            yield None if data is None else self._decoded(data), refusal

    def _decoded(self, data: bytes) -> Request | None:
        try:
            return self._convert(deserialize_message(data, self._kind))
        except RuntimeError:
            return None

    def _senders(self) -> Senders:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        unheard = [
            f"{publisher.node_namespace.rstrip('/')}/{publisher.node_name} {cause}"
            for publisher in publishers
            if (cause := self._why_unheard(publisher))
        ]
        return Senders(self.topic, len(publishers), unheard)

    def _why_unheard(self, publisher: Any) -> str:
        if publisher.topic_type != (kind := type_name(self._kind)):
            return f"publishes {publisher.topic_type}; have it publish {kind}, or set input_type"
        offered, wanted = publisher.qos_profile, self.inbox.subscription.qos_profile
        verdict, reason = qos_check_compatible(offered, wanted)
        if verdict != QoSCompatibility.ERROR:
            return ""
        parameter = f"qos_overrides.{self.topic}.subscription"
        fixes = [
            f"{parameter}.{policy}:={getattr(offered, policy).name.lower()}"
            for policy in ("reliability", "durability")
            if getattr(offered, policy) > getattr(wanted, policy)  # the higher value promises less
        ]
        return f"has incompatible QoS; set {' and '.join(fixes)}" if fixes else reason
