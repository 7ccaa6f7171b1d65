"""Starts the node, and runs it until something is put in `stop`.

One thread spins the executor. This one reports, so diagnostics keep coming during a slow
explanation and need no ROS clock.
"""

import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ..errors import InputError
from .console import NO_LOG_FILE, console_that_never_blocks

Stop = SimpleQueue[BaseException | None]


@console_that_never_blocks()
def run(arguments: Namespace, stop: Stop) -> None:
    try:
        # rclpy's own handlers would pull the context away in the middle of an answer.
        rclpy.init(
            args=["explainer_node", *NO_LOG_FILE, *arguments.ros_arguments],
            signal_handler_options=SignalHandlerOptions.NO,
        )
        node = rclpy.create_node("shap_explainer")
        # Only now, so that DDS finds its peers while this loads.
        from .node import ExplainerNode

        explainer = ExplainerNode(node, arguments.config, arguments.or_example)
    except (ParameterException, RuntimeError) as error:
        raise InputError(f"the node cannot start: {error}; check its --ros-args") from None
    finish = _start_spinning(node, stop)
    failure = _every_second_until(stop, explainer.diagnostics.publish)
    finish()
    explainer.responder.close()
    if failure:
        raise failure
    node.destroy_node()
    rclpy.shutdown()


def _start_spinning(node: Node, stop: Stop) -> Callable[[], None]:
    """Gives the function that ends it after the callback in hand."""
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    finishing = threading.Event()

    def spin() -> None:
        try:
            while not finishing.is_set():
                executor.spin_once()
        except BaseException as failure:
            stop.put(failure)

    def finish() -> None:
        executor.create_task(finishing.set)  # wakes the executor, and waits its turn
        spinner.join()
        executor.shutdown(timeout_sec=0)

    spinner = threading.Thread(target=spin, daemon=True)
    spinner.start()
    return finish


def _every_second_until(stop: Stop, work: Callable[[], None]) -> BaseException | None:
    started = time.monotonic()
    while True:
        work()
        with suppress(Empty):
            return stop.get(timeout=1 - (time.monotonic() - started) % 1)
