"""Publishers without rclpy's default event handlers.

The executor goes through every handler for every message, and those only log incompatible peers,
which a reliable publisher of our own types hardly has.
"""

from typing import Any

from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import QoSProfile


def publisher(node: Node, kind: type, topic: str, qos: QoSProfile | int) -> Any:
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, topic, qos, event_callbacks=events)
