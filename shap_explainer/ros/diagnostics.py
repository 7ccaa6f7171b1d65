"""Publishes diagnostics as REP 107 asks, and logs each change of level."""

import os

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..robot.diagnostics import DiagnosticTasks, Level, Report
from .endpoints import publisher
from .log import log


class DiagnosticsPublisher:
    def __init__(self, node: Node, diagnostics: DiagnosticTasks) -> None:
        self._node, self._diagnostics = node, diagnostics
        self._publisher = publisher(node, DiagnosticArray, "/diagnostics", 10)
        # /diagnostics is shared by all robots, so the name keeps the namespace.
        self._name = node.get_fully_qualified_name().lstrip("/")
        self._levels: dict[str, Level] = {}

    def publish(self) -> None:
        reports = self._diagnostics.reports()
        array = DiagnosticArray(status=[self._status(*item) for item in reports.items()])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
        for part, report in reports.items():
            if report.level != self._levels.get(part, Level.OK):
                log(self._node, f"{part}: {report.message}", report.level)
            self._levels[part] = report.level

    def _status(self, part: str, report: Report) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=bytes([report.level]),
            name=f"{self._name}: {part}",
            message=report.message,
            hardware_id=os.uname().nodename,
            values=[KeyValue(key=key, value=str(value)) for key, value in report.values.items()],
        )
