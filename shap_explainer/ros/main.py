"""Starts the node, and runs it until something is put in `stop`.

One thread takes requests and outcomes, one spins the executor for the services, and one follows the
running mission. The main thread timestamps the readings and publishes diagnostics, so both go on
during a slow explanation and need no ROS clock.
"""

import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.signals import SignalHandlerOptions

from ..errors import InputError
from .console import NO_LOG_FILE, console_that_never_blocks
from .memory import never_collected

if TYPE_CHECKING:
    from .node import ExplainerNode

Stop = SimpleQueue[BaseException | None]
_POLL_SECONDS = 0.1  # a reading's age is overestimated by up to this
_FIRST_REPORT_SECONDS = 0.25  # so that a request that awaited the node is answered first
_WAIT_SECONDS = 0.25  # how long an idle node takes to notice that it should end


@console_that_never_blocks()
def run(arguments: Namespace, stop: Stop) -> None:
    try:
        # rclpy's own handlers would pull the context away in the middle of an answer.
        rclpy.init(
            args=["explainer_node", *NO_LOG_FILE, *arguments.ros_arguments],
            signal_handler_options=SignalHandlerOptions.NO,
        )
        node = rclpy.create_node("shap_explainer", start_parameter_services=False)
        # Most of our code is imported only now, so that DDS discovers the other nodes meanwhile.
        with never_collected():
            from .node import ExplainerNode
        explainer = ExplainerNode(node, arguments.config, arguments.or_example)
    except (ParameterException, RuntimeError) as error:
        raise InputError(f"the node cannot start: {error}; check its --ros-args") from None
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    finishing = threading.Event()
    threads = [
        _repeat(executor.spin_once, finishing, stop),
        _repeat(partial(explainer.take_messages, _WAIT_SECONDS), finishing, stop),
        _repeat(lambda: finishing.wait(explainer.follow()), finishing, stop),
    ]
    failure = _poll_until_stopped(explainer, stop)
    finishing.set()
    executor.create_task(finishing.set)  # any task wakes the executor from its wait
    for thread in threads:
        thread.join()
    if failure:
        explainer.close()
        raise failure
    explainer.finish(partial(_serve_a_call, executor))
    executor.shutdown(timeout_sec=0)
    node.destroy_node()
    rclpy.shutdown()


def _serve_a_call(executor: SingleThreadedExecutor) -> bool:
    """Like `spin_once`, but returns whether a service call was waiting."""
    try:
        task, _, _ = executor.wait_for_ready_callbacks(timeout_sec=0.02)
    except TimeoutException:
        return False
    task()
    return True


def _repeat(work: Callable[[], object], finishing: threading.Event, stop: Stop) -> threading.Thread:
    def loop() -> None:
        try:
            while not finishing.is_set():
                work()
        except BaseException as failure:
            stop.put(failure)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    return thread


def _poll_until_stopped(explainer: "ExplainerNode", stop: Stop) -> BaseException | None:
    report_due = time.monotonic() + _FIRST_REPORT_SECONDS
    while True:
        explainer.poll()
        is_due = (now := time.monotonic()) >= report_due
        explainer.responder.maintain(is_thorough=is_due)
        if is_due:
            explainer.report()
            report_due += 1 + (now - report_due) // 1
        with suppress(Empty):
            return stop.get(timeout=min(_POLL_SECONDS, report_due - now))
