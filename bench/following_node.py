"""What odometry, an IMU and a battery at 100 Hz each cost the node while a mission runs."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import psutil
import rclpy

from rig.driving import BEST_EFFORT, Driver, delivery
from rig.model_files import ROOT
from rig.robots import Process, Robot, request
from shap_explainer.ros.drivers import Drivers, messages_of

from .measuring import Line, megabytes, race, within

_HERTZ = 100
_WARM_UP_SECONDS = 40  # until the window of the latest odometry is full
_SECONDS = 60


def measure_load(scratch: Path) -> Iterator[Line]:
    with ExitStack() as stack:
        nodes, operators = {}, {}
        for name in ("loaded", "quiet"):
            folders = {"record_dir": "", "state_dir": scratch / name}
            node = nodes[name] = stack.enter_context(Robot(assume_full_battery=False, **folders))
            operators[name] = stack.enter_context(Driver(node.namespace, delivery())).connect()
        loaded = operators["loaded"]
        command = [sys.executable, "-m", __name__, *(node.namespace for node in nodes.values())]
        stack.enter_context(Process(command, cwd=ROOT))
        loaded.wait(lambda: any(each.percentage for each in loaded.at_end))
        loaded.plan()
        loaded.listen(_WARM_UP_SECONDS)

        processes = {name: psutil.Process(node.process.pid) for name, node in nodes.items()}
        before = processes["loaded"].memory_info().rss
        for process in processes.values():
            process.cpu_percent()
        loaded.listen(_SECONDS)
        used = {name: process.cpu_percent() for name, process in processes.items()}
        after = processes["loaded"].memory_info().rss
        last = loaded.progress[-1]
        assert last.verdict == last.VERDICT_ENOUGH and last.driven_m > _SECONDS, last.summary

        asked = request()  # with no need, so it is no next mission
        for operator in operators.values():
            operator.listen(1)
        asks = {name: lambda _, own=own: own.ask(asked) for name, own in operators.items()}
        times = race(asks, rounds=60, calls=100)
    what = f"odometry, IMU and battery at {_HERTZ} Hz each"
    figures = (
        f"{used['loaded']:.1f}% of a core ({used['quiet']:.1f}% with the battery alone), under 5%"
    )
    yield what, figures, used["loaded"] < 5
    yield within(f"memory after {_SECONDS} s more of them", after, before, 1.01, megabytes)
    yield within(
        "request to answer, beside the battery alone", times["loaded"], times["quiet"], 1.1
    )


def _drive(namespaces: list[str]) -> None:
    """In a process of its own, so that it does not slow the one that measures.

    Both nodes get the battery, so that their answers take the same work.
    """
    rclpy.init(args=[])
    nodes = [rclpy.create_node("drivers", namespace=each) for each in namespaces]
    loaded, quiet = (Drivers(node, BEST_EFFORT).publishers for node in nodes)
    robot, started = delivery(), time.monotonic()
    for tick in count():
        messages = messages_of(robot.go_on(1 / _HERTZ))
        quiet["battery_state"].publish(messages["battery_state"])
        for topic, message in messages.items():
            loaded[topic].publish(message)
        time.sleep(max(started + tick / _HERTZ - time.monotonic(), 0))


if __name__ == "__main__":
    _drive(sys.argv[1:])
