"""The robots on the ROS network, as the board hears them and asks them."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rosbags.serde import SerdeError
from sensor_msgs.msg import BatteryState

from .. import srv
from ..board.fleet import Diagnostics, News, SpareCharge
from ..formats.decoding import standard_types
from ..formats.definitions import CARD, DEBRIEF, EXPLANATION, PROGRESS, REQUEST
from ..formats.messages import ExplanationFields
from ..robot.diagnostics import Level, Report
from ..robot.link import Request
from .discovery import Robots
from .endpoints import Inbox
from .link import to_answer, to_message

_KINDS = (CARD, EXPLANATION, PROGRESS, DEBRIEF)
_NEWEST_MESSAGES = 5  # of a topic in one poll, so that a busy robot does not swamp the board
_ANSWER_SECONDS = 1.5
# Best effort, so that a board which stalls holds no robot up.
_DIAGNOSTICS_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_OUR_STATUS = b": answers\0"  # the end of a status's name that each of our nodes sends


class RosFleetLink:
    def __init__(self, node: Node) -> None:
        self._node, self._robots = node, Robots(node, _KINDS, _NEWEST_MESSAGES)
        self._diagnostics = Inbox(node, DiagnosticArray, "/diagnostics", _DIAGNOSTICS_QOS)
        self._spare_charges: dict[str, Inbox] = {}
        self._clients: dict[str, Any] = {}
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    def news(self) -> Iterator[News]:
        for news in self._robots.news():
            if not isinstance(news, str):
                yield news
        for name in self._robots.nodes - self._clients.keys():
            self._clients[name] = self._node.create_client(srv.Explain, f"{name}/explain")
            topic = f"{name}/battery_at_end"
            self._spare_charges[name] = Inbox(self._node, BatteryState, topic, _LATEST)
        for name, inbox in self._spare_charges.items():
            with suppress(RuntimeError, UnicodeDecodeError):
                if data := inbox.take():
                    yield SpareCharge(name, deserialize_message(data, BatteryState).percentage)
        for data in islice(iter(self._diagnostics.take, None), _DIAGNOSTICS_QOS.depth):
            if (
                _OUR_STATUS in data
                and (found := _diagnostics(data))
                and found.node in self._clients
            ):
                yield found

    def forget(self, node: str) -> None:
        self._robots.forget(node)
        if node in self._clients:
            self._node.destroy_client(self._clients.pop(node))
            self._node.destroy_subscription(self._spare_charges.pop(node).subscription)

    async def what_if(self, requests: Mapping[str, Request]) -> dict[str, ExplanationFields]:
        clients = {name: self._clients[name] for name in requests.keys() & self._clients}
        replies = {
            name: client.call_async(_question(requests[name]))
            for name, client in clients.items()
            if client.service_is_ready()
        }
        deadline, left = time.monotonic() + _ANSWER_SECONDS, len(replies)
        while left and time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=0)
            before, left = left, sum(not reply.done() for reply in replies.values())
            await asyncio.sleep(0 if left < before else 0.005)
        for name, reply in replies.items():
            clients[name].remove_pending_request(reply)
        return {name: to_answer(r.result().explanation) for name, r in replies.items() if r.done()}


def _question(request: Request) -> Any:
    return srv.Explain.Request(features=to_message(REQUEST, request.fields()))


def _diagnostics(data: bytes) -> Diagnostics | None:
    """Every robot sends one a second, and `rosbags` decodes it far faster than rclpy."""
    try:
        array = standard_types().deserialize_cdr(data, "diagnostic_msgs/msg/DiagnosticArray")
    except (SerdeError, UnicodeDecodeError):
        return None
    nodes, reports = set(), {}
    for status in array.status:
        node, _, part = status.name.rpartition(": ")
        values = {each.key: each.value for each in status.values}
        nodes.add(node)
        reports[part] = Report(Level(min(abs(status.level), Level.ERROR)), status.message, values)
    return (
        Diagnostics(f"/{min(nodes)}", reports, array.header.stamp.sec) if len(nodes) == 1 else None
    )
