"""Logs at the severity that matches a diagnostic level."""

from rclpy.node import Node

from ..robot.diagnostics import Level


def log(node: Node, text: str, level: Level = Level.OK) -> None:
    # rclpy raises if one line of code logs at two severities, so each has its own line.
    if level is Level.ERROR:
        node.get_logger().error(text)
    elif level is Level.WARN:
        node.get_logger().warning(text)
    else:
        node.get_logger().info(text)
