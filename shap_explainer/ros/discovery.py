"""Finds every robot on the network by the types of its topics, and listens to them."""

import math
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from ..errors import InputError
from ..formats.definitions import Fields
from .console import NO_LOG_FILE
from .endpoints import Inbox
from .link import ANSWERS_QOS, CLASSES, to_fields

RECENT = 10
_DISCOVERY_SECONDS = 0.25
_CATCH_UP_SECONDS = 0.25  # a topic's latched messages all arrive this soon after the first


class Heard(NamedTuple):
    node: str  # its full name, which tells robots apart even if they are called the same
    kind: str
    fields: Fields


class Robots:
    def __init__(self, node: Node, kinds: Collection[str]) -> None:
        self._node, self._kinds = node, kinds
        self._topics: dict[str, _Topic] = {}
        self._discovery_due = -math.inf

    def news(self) -> Iterator[Heard | str]:
        """What has come since the last call, after each topic's recent messages. It never waits.

        A string is a status line.
        """
        if time.monotonic() >= self._discovery_due:
            self._discovery_due = time.monotonic() + _DISCOVERY_SECONDS
            yield from self._discover()
        for topic in self._topics.values():
            yield from topic.news()

    def _discover(self) -> Iterator[str]:
        for name, types in self._node.get_topic_names_and_types():
            kind = next((each for each in self._kinds if each in types), None)
            if kind and name not in self._topics and (qos := self._qos(name)):
                self._topics[name] = _Topic(self._node, kind, name, qos)
                yield f"Watching {name}."

    def _qos(self, topic: str) -> QoSProfile | None:
        """Transient-local if all publishers offer that. A played bag may not."""
        publishers = self._node.get_publishers_info_by_topic(topic)
        offered = {each.qos_profile.durability for each in publishers}
        if offered - {DurabilityPolicy.TRANSIENT_LOCAL}:
            return QoSProfile(depth=ANSWERS_QOS.depth)
        return ANSWERS_QOS if offered else None


@contextmanager
def robots(kinds: Collection[str], ros_arguments: list[str]) -> Iterator[Robots]:
    """`kinds` are the types of the messages to listen to."""
    try:
        (context := Context()).init(["watch", *NO_LOG_FILE, *ros_arguments])
        name = f"shap_explainer_watch_{time.time_ns() % 10**9}"
        node = rclpy.create_node(name, context=context, start_parameter_services=False)
    except RuntimeError as error:
        raise InputError(f"watch cannot start: {error}; check its --ros-args") from None
    try:
        yield Robots(node, kinds)
    finally:
        node.destroy_node()
        context.try_shutdown()


class _Topic:
    def __init__(self, node: Node, kind: str, name: str, qos: QoSProfile) -> None:
        self._inbox, self._kind, self._name = Inbox(node, CLASSES[kind], name, qos), kind, name
        self._waiting: list[bytes] = []
        self._is_live = qos.durability != DurabilityPolicy.TRANSIENT_LOCAL
        self._live_at = math.inf

    def news(self) -> Iterator[Heard | str]:
        self._waiting += islice(iter(self._inbox.take, None), ANSWERS_QOS.depth)
        if self._waiting and not self._is_live:
            self._live_at = min(self._live_at, time.monotonic() + _CATCH_UP_SECONDS)
            if time.monotonic() < self._live_at:
                return
            self._is_live = True
            if (earlier := len(self._waiting) - RECENT) > 0:
                yield f"Leaving out {earlier:,} earlier messages on {self._name}."
                del self._waiting[:earlier]
        while self._waiting:
            yield self._decoded(self._waiting.pop(0))

    def _decoded(self, data: bytes) -> Heard | str:
        try:
            fields = to_fields(deserialize_message(data, CLASSES[self._kind]))
        except (RuntimeError, UnicodeDecodeError):
            return (
                f"A message on {self._name} does not decode; use the release that its robot runs."
            )
        return Heard(self._name.rpartition("/")[0], self._kind, fields)
