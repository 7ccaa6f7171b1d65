"""Runs the node until it is told to stop."""

import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from ..errors import InputError
from .node import ExplainerNode


def run(arguments: list[str], stop: "SimpleQueue[BaseException | None]") -> None:
    """Answer on one thread and report on this one, until something is put in `stop`.

    Diagnostics thus keep coming during a slow explanation, and need no ROS clock.
    """
    try:
        # rclpy's own handlers would pull the context away in the middle of an answer.
        rclpy.init(
            args=["explainer_node", *arguments], signal_handler_options=SignalHandlerOptions.NO
        )
        node = ExplainerNode()
    except (ParameterException, RuntimeError) as error:
        raise InputError(f"the node cannot start: {error}; check its --ros-args") from None
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    stopping = threading.Event()

    def answer() -> None:
        try:
            while not stopping.is_set():
                executor.spin_once()
        except BaseException as failure:
            stop.put(failure)

    answering = threading.Thread(target=answer, daemon=True)
    answering.start()
    failure = _report_until_stopped(node, stop)
    executor.create_task(stopping.set)  # a task wakes the executor, and waits its turn
    answering.join()
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    if failure:
        raise failure


def _report_until_stopped(
    node: ExplainerNode, stop: "SimpleQueue[BaseException | None]"
) -> BaseException | None:
    started = time.monotonic()
    while True:
        node.publish_diagnostics()
        with suppress(Empty):
            return stop.get(timeout=1 - (time.monotonic() - started) % 1)
