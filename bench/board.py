"""What the board costs with 50 real nodes on missions, and how soon it shows a change."""

import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import psutil
import rclpy
from rclpy.signals import SignalHandlerOptions

from rig.board import Board
from rig.driving import BEST_EFFORT, delivery
from rig.model_files import MISSION_9
from rig.robots import Robot, request
from shap_explainer import msg
from shap_explainer.ros.drivers import Drivers

from .measuring import Line, megabytes, seconds, shown

_ROBOTS, _SECONDS, _CHANGES = 50, 30, 20


def measure(scratch: Path) -> Iterator[Line]:
    if not rclpy.ok():
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    with ExitStack() as stack:
        # On the loopback, Fast DDS looks for only the first 32 processes, so the board goes first.
        board, stop, rows = stack.enter_context(Board()), threading.Event(), {}
        fleet = [_Member(stack, scratch) for _ in range(_ROBOTS)]
        for work in (lambda: _drive(fleet, stop), lambda: _read(board, rows, stop)):
            (thread := threading.Thread(target=work)).start()
            stack.callback(thread.join)
        stack.callback(stop.set)
        while waiting := [each for each in fleet if rows.get(each.node, {}).get("covered") is None]:
            for each in waiting:
                each.requests.publish(request("job", distance_m=3000))
            time.sleep(3)

        process = psutil.Process(board.process.pid)
        before, _ = process.memory_info().rss, process.cpu_percent()
        time.sleep(_SECONDS)
        used, after = process.cpu_percent(), process.memory_info().rss
        delays = [_delay(each, rows) for each in fleet[:_CHANGES]]
        legs = [{"distance_m": 1000}] * 2
        ranking = [seconds(lambda: board.rank(MISSION_9, legs)) for _ in range(10)]
    yield f"{_ROBOTS} robots on missions", f"{used:.1f}% of a core, under 10%", used < 10
    spread = f"{shown(statistics.median(delays))}, and at most {shown(max(delays))}"
    yield "from a robot's message to the page's event", f"{spread}, under 1 s", max(delays) < 1
    yield f"memory, and {_SECONDS} s later", f"{megabytes(before)}, {megabytes(after)}", None
    yield "ranking them for a job", shown(statistics.median(ranking)), None


class _Member:
    def __init__(self, stack: ExitStack, scratch: Path) -> None:
        robot = stack.enter_context(Robot(assume_full_battery=False, state_dir=scratch))
        self.node, self.delivery = f"{robot.namespace}/shap_explainer", delivery()
        own = rclpy.create_node(
            "drivers", namespace=robot.namespace, start_parameter_services=False
        )
        stack.callback(own.destroy_node)
        self.drivers = Drivers(own, BEST_EFFORT)
        self.requests = own.create_publisher(msg.MissionFeatures, "mission_features", 10)
        self.own = own
        while not self.drivers.are_heard:
            time.sleep(0.05)


def _drive(fleet: list[_Member], stop: threading.Event) -> None:
    started = time.monotonic()
    for tick in count(1):
        for each in fleet:
            each.drivers.publish(each.delivery.go_on(1.0))
        if stop.wait(max(started + tick - time.monotonic(), 0)):
            return


def _read(board: Board, rows: dict[str, dict], stop: threading.Event) -> None:
    for event in board.events():
        rows.update({row["id"]: row | {"at": time.time()} for row in event["robots"]})
        if stop.is_set():
            return


def _delay(member: _Member, rows: dict[str, dict]) -> float:
    """A replan that is too far turns the verdict. Its message's stamp says when."""
    heard: list[msg.Progress] = []
    member.own.create_subscription(msg.Progress, f"{member.node}/progress", heard.append, 10)
    while not heard:
        rclpy.spin_once(member.own, timeout_sec=0.05)
    member.requests.publish(request("job", distance_m=90_000))
    while rows[member.node]["verdict"] != "SHORT":
        time.sleep(0.005)
    shown_at = rows[member.node]["at"]
    while heard[-1].verdict != msg.Progress.VERDICT_SHORT:
        rclpy.spin_once(member.own, timeout_sec=0.05)
    stamp = heard[-1].header.stamp
    return shown_at - stamp.sec - stamp.nanosec / 1e9
