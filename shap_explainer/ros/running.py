"""Answers on one thread and reports on another.

Diagnostics thus keep coming during a slow explanation, and need no ROS clock.
"""

import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from ..bags.recorder import OvertakenError, Recorder
from .node import ExplainerNode

Stop = SimpleQueue[BaseException | None]


def run_until(stop: Stop, node: Node, explainer: ExplainerNode) -> None:
    answering = _Answering(node, explainer.recorder, stop)
    started = time.monotonic()
    while True:
        answering.replace_if_stuck()
        explainer.publish_diagnostics()
        with suppress(Empty):
            failure = stop.get(timeout=1 - (time.monotonic() - started) % 1)
            break
    answering.finish()
    if explainer.recorder:
        explainer.recorder.close()
    if failure:
        raise failure


class _Answering:
    """The one thread that runs the node's callbacks."""

    def __init__(self, node: Node, recorder: Recorder | None, stop: Stop) -> None:
        self._recorder, self._stop = recorder, stop
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._finishing = threading.Event()
        self._start()

    def replace_if_stuck(self) -> None:
        if self._recorder and self._recorder.rescue():
            self._start()

    def finish(self) -> None:
        self._executor.create_task(self._finishing.set)  # wakes the executor, and waits its turn
        while self._thread.is_alive():
            self._thread.join(1)
            self.replace_if_stuck()
        self._executor.shutdown(timeout_sec=0)

    def _start(self) -> None:
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        try:
            with suppress(OvertakenError):
                while not self._finishing.is_set():
                    self._executor.spin_once()
        except BaseException as failure:
            self._stop.put(failure)
