"""Listens to every explanation topic on the network."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import rclpy
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions

from .. import msg
from ..errors import InputError
from ..formats.definitions import EXPLANATION, Fields
from .console import NO_LOG_FILE
from .link import ANSWERS_QOS, to_fields

RECENT = 10
_DISCOVERY_SECONDS = 0.25
_CATCH_UP_SECONDS = 0.25  # a topic's latched answers all arrive this soon after the first


@dataclass
class _Topic:
    waiting: list[bytes] = field(default_factory=list)
    first_arrival: float | None = None
    is_live: bool = False


def answers(ros_arguments: list[str]) -> Iterator[Fields | str]:
    """Each answer as it comes, after each topic's recent ones. A string is a status line."""
    try:
        arguments = ["watch", *NO_LOG_FILE, *ros_arguments]
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        name = f"shap_explainer_watch_{time.time_ns() % 10**9}"
        node = rclpy.create_node(name, start_parameter_services=False)
    except RuntimeError as error:
        raise InputError(f"watch cannot start: {error}; check its --ros-args") from None
    try:
        yield from _received(node)
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


def _received(node: Node) -> Iterator[Fields | str]:
    topics: dict[str, _Topic] = {}
    while True:
        for name, types in node.get_topic_names_and_types():
            if EXPLANATION in types and name not in topics and (qos := _qos(node, name)):
                topics[name] = topic = _Topic()
                node.create_subscription(msg.Explanation, name, topic.waiting.append, qos, raw=True)
                yield f"Watching {name}."
        deadline = time.monotonic() + _DISCOVERY_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            rclpy.spin_once(node, timeout_sec=left)
            for name, topic in topics.items():
                yield from _ready_to_show(name, topic)


def _qos(node: Node, topic: str) -> QoSProfile | None:
    """Transient-local if all publishers offer that. The node does, but a played bag may not."""
    offered = {info.qos_profile.durability for info in node.get_publishers_info_by_topic(topic)}
    if offered - {DurabilityPolicy.TRANSIENT_LOCAL}:
        return QoSProfile(depth=ANSWERS_QOS.depth)
    return ANSWERS_QOS if offered else None


def _ready_to_show(name: str, topic: _Topic) -> Iterator[Fields | str]:
    if topic.waiting and not topic.is_live:
        topic.first_arrival = topic.first_arrival or time.monotonic()
        if time.monotonic() < topic.first_arrival + _CATCH_UP_SECONDS:
            return
        topic.is_live = True
        if (earlier := len(topic.waiting) - RECENT) > 0:
            yield f"Leaving out {earlier:,} earlier answers on {name}."
            del topic.waiting[:earlier]
    while topic.waiting:
        try:
            yield to_fields(deserialize_message(topic.waiting.pop(0), msg.Explanation))
        except RuntimeError:
            yield f"An answer on {name} does not decode; use the release that its robot runs."
