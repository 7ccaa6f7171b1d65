"""The subscription to requests, and what keeps a request from arriving."""

from collections.abc import Callable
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
from rclpy.subscription import SubscriptionEventCallbacks

from .. import msg
from ..formats.definitions import REQUEST
from ..robot.diagnostics import Board
from ..robot.link import Request
from ..robot.tallies import RequestTally, Senders
from .link import to_request

_OVERRIDABLE = [QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY]


class Requests:
    def __init__(self, node: Node, board: Board, answer: Callable[[Request | None], None]) -> None:
        self._node = node
        tally = RequestTally(board, self._senders)
        events = SubscriptionEventCallbacks(
            message_lost=lambda event: tally.add_lost(event.total_count_change),
            use_default_callbacks=False,
        )
        # With keep-last, DDS would overwrite waiting requests and tell no one.
        self._subscription = node.create_subscription(
            msg.MissionFeatures,
            "mission_features",
            lambda data: answer(_decoded(data)),
            QoSProfile(history=HistoryPolicy.KEEP_ALL),
            event_callbacks=events,
            raw=True,  # a request that does not decode would otherwise vanish unanswered
            qos_overriding_options=QoSOverridingOptions(_OVERRIDABLE),
        )
        self.topic: str = self._subscription.topic_name

    def _senders(self) -> Senders:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        unheard = [
            f"{publisher.node_namespace.rstrip('/')}/{publisher.node_name} {cause}"
            for publisher in publishers
            if (cause := self._why_unheard(publisher))
        ]
        return Senders(self.topic, len(publishers), unheard)

    def _why_unheard(self, publisher: Any) -> str:
        if publisher.topic_type != REQUEST:
            return f"publishes {publisher.topic_type}; it must publish {REQUEST}"
        offered, wanted = publisher.qos_profile, self._subscription.qos_profile
        verdict, reason = qos_check_compatible(offered, wanted)
        if verdict != QoSCompatibility.ERROR:
            return ""
        parameter = f"qos_overrides.{self.topic}.subscription"
        mends = [
            f"{parameter}.{policy}:={getattr(offered, policy).name.lower()}"
            for policy in ("reliability", "durability")
            if getattr(offered, policy) > getattr(wanted, policy)  # the higher value promises less
        ]
        return f"has incompatible QoS; set {' and '.join(mends)}" if mends else reason


def _decoded(data: bytes) -> Request | None:
    try:
        return to_request(deserialize_message(data, msg.MissionFeatures))
    except RuntimeError:
        return None
