"""The node's log.

rclpy's own logger searches every loaded module to learn who is calling. The first time, that takes
a tenth of the node's start, so its last step is called directly.
"""

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.logging import LoggingSeverity
from rclpy.node import Node

from ..robot.diagnostics import Level

_SEVERITIES = {
    Level.OK: LoggingSeverity.INFO,
    Level.WARN: LoggingSeverity.WARN,
    Level.ERROR: LoggingSeverity.ERROR,
}


def log(node: Node, text: str, level: Level = Level.OK) -> None:
    name = node.get_logger().name
    rclpy_implementation.rclpy_logging_rcutils_log(_SEVERITIES[level], name, text, "", "", 0)
