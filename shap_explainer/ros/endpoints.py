"""Publishers and subscriptions that give the executor no work.

rclpy's public way to receive is a callback on the executor, and that cannot keep our promises. The
executor also loads models and serves `decide`, so requests and readings would wait for those. It
cannot hand over all that has arrived, which a shutdown needs. And a few topics at 100 Hz cost it
more of a core than we allow. So it handles only the services.

This module reaches below the public interface as `rclpy.wait_for_message` does, for
`handle.take_message` and `WaitSet`. Both are the same from Humble to Rolling.
"""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import QoSProfile
from rclpy.subscription import SubscriptionEventCallbacks


def publisher(node: Node, kind: type, topic: str, qos: QoSProfile | int) -> Any:
    """A publisher without rclpy's default QoS event handlers, which a reliable one can spare."""
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, topic, qos, event_callbacks=events)


class Inbox:
    """A subscription whose owner takes the messages, as `rclpy.wait_for_message` does."""

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        qos: QoSProfile,
        on_lost: Callable[[int], None] | None = None,
        **options: Any,
    ) -> None:
        lost = (lambda event: on_lost(event.total_count_change)) if on_lost else None
        self.subscription = node.create_subscription(
            kind,
            topic,
            lambda _: None,
            qos,
            callback_group=_NeverExecuted(),
            event_callbacks=SubscriptionEventCallbacks(
                message_lost=lost, use_default_callbacks=False
            ),
            **options,
        )
        self.topic: str = self.subscription.topic_name
        self._handle, self._kind = self.subscription.handle, kind

    def take(self) -> bytes | None:
        """The next message, serialized: rclpy would silently drop one that it cannot decode."""
        taken = self._handle.take_message(self._kind, True)
        return taken[0] if taken else None

    def take_with_time(self) -> tuple[bytes, float] | None:
        """The next message, and when it arrived, or was sent if the DDS knows only that."""
        if not (taken := self._handle.take_message(self._kind, True)):
            return None
        data, about = taken
        return data, (about["received_timestamp"] or about["source_timestamp"]) / 1e9


class WaitSet:
    """Waits until any of several inboxes has a message, and runs their QoS event callbacks."""

    def __init__(self, node: Node, inboxes: Sequence[Inbox]) -> None:
        self._handles = [inbox.subscription.handle for inbox in inboxes]
        self._events = [event for inbox in inboxes for event in inbox.subscription.event_handlers]
        counts = (len(inboxes), 0, 0, 0, 0, len(self._events))
        self._wait_set = rclpy_implementation.WaitSet(*counts, node.context.handle)

    def ready(self, timeout_seconds: float) -> list[bool]:
        """For each inbox, whether it has a message. The next call reports any lost messages."""
        wait_set = self._wait_set
        for event in self._events:
            if event.is_ready(wait_set):
                event.callback(event.take_data())
        wait_set.clear_entities()
        for handle in self._handles:
            wait_set.add_subscription(handle)
        for event in self._events:
            event.add_to_wait_set(wait_set)
        wait_set.wait(int(timeout_seconds * 1e9))
        return [wait_set.is_ready("subscription", index) for index in range(len(self._handles))]


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False
