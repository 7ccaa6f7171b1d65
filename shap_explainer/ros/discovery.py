"""Finds every robot on the network by the types of its topics, and listens to them."""

import math
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from ..errors import InputError
from ..formats.definitions import PROGRESS
from ..formats.messages import Received
from .console import NO_LOG_FILE
from .endpoints import Inbox
from .link import ANSWERS_QOS, CLASSES, to_received

RECENT = 10
_DISCOVERY_SECONDS = 0.5
_CATCH_UP_SECONDS = 0.25  # a topic's latched messages all arrive this soon after the first


class Robots:
    def __init__(self, node: Node, kinds: Collection[str], most: int = ANSWERS_QOS.depth) -> None:
        """`kinds` are the types to listen to. Of a topic's new messages, the last `most` count.

        All progress counts, since only the one with a change of verdict says why it changed.
        """
        self._node, self._kinds, self._most = node, kinds, most
        self.nodes: set[str] = set()
        self._topics: dict[str, _WatchedTopic] = {}
        self._discovery_due = -math.inf

    def news(self) -> Iterator[Received | str]:
        """What has come since the last call, after each topic's recent messages. It never waits.

        A string is a status line.
        """
        if time.monotonic() >= self._discovery_due:
            self._discovery_due = time.monotonic() + _DISCOVERY_SECONDS
            yield from self._discover()
        for topic in self._topics.values():
            yield from topic.news(self._most)

    def forget(self, node: str) -> None:
        self.nodes.discard(node)
        for name in [name for name, topic in self._topics.items() if topic.node == node]:
            self._node.destroy_subscription(self._topics.pop(name).inbox.subscription)

    def _discover(self) -> Iterator[str]:
        for name, types in self._node.get_topic_names_and_types():
            kind = next((each for each in self._kinds if each in types), None)
            if kind and name not in self._topics and (qos := self._qos(name)):
                self._topics[name] = _WatchedTopic(self._node, kind, name, qos)
                self.nodes.add(self._topics[name].node)
                yield f"Watching {name}."

    def _qos(self, topic: str) -> QoSProfile | None:
        """Transient-local if all publishers offer that. A played bag may not."""
        publishers = self._node.get_publishers_info_by_topic(topic)
        offered = {each.qos_profile.durability for each in publishers}
        if offered - {DurabilityPolicy.TRANSIENT_LOCAL}:
            return QoSProfile(depth=ANSWERS_QOS.depth)
        return ANSWERS_QOS if offered else None


@contextmanager
def listening_node(command: str, ros_arguments: list[str]) -> Iterator[Node]:
    try:
        (context := Context()).init([command, *NO_LOG_FILE, *ros_arguments])
        name = f"shap_explainer_{command}_{time.time_ns() % 10**9}"
        node = rclpy.create_node(name, context=context, start_parameter_services=False)
    except RuntimeError as error:
        raise InputError(f"{command} cannot start: {error}; check its --ros-args") from None
    try:
        yield node
    finally:
        node.destroy_node()
        context.try_shutdown()


class _WatchedTopic:
    def __init__(self, node: Node, kind: str, name: str, qos: QoSProfile) -> None:
        self.inbox, self._kind, self._name = Inbox(node, CLASSES[kind], name, qos), kind, name
        self.node = name.rpartition("/")[0]
        self._waiting: list[bytes] = []
        self._is_live = qos.durability != DurabilityPolicy.TRANSIENT_LOCAL
        self._live_at = math.inf

    def news(self, most: int) -> Iterator[Received | str]:
        self._waiting += islice(iter(self.inbox.take, None), ANSWERS_QOS.depth)
        if self._waiting and not self._is_live:
            self._live_at = min(self._live_at, time.monotonic() + _CATCH_UP_SECONDS)
            if time.monotonic() < self._live_at:
                return
            self._is_live = True
            if (earlier := len(self._waiting) - RECENT) > 0:
                yield f"Leaving out {earlier:,} earlier messages on {self._name}."
                del self._waiting[:earlier]
        if self._kind != PROGRESS:
            del self._waiting[:-most]
        while self._waiting:
            yield self._decoded(self._waiting.pop(0))

    def _decoded(self, data: bytes) -> Received | str:
        try:
            return to_received(self.node, deserialize_message(data, CLASSES[self._kind]))
        except (RuntimeError, UnicodeDecodeError):
            return (
                f"A message on {self._name} does not decode; use the release that its robot runs."
            )
