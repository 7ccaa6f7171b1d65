"""Starts real nodes, and stands in for their robots' drivers and planners over DDS."""

import math
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from .. import msg, srv
from ..codes import TURN_BACK
from ..errors import ExplainerError
from ..formats.messages import ExplanationFields, ProgressFields, Received, ReceivedDebrief
from ..simulation import Moment, SimulatedDelivery
from .drivers import Drivers
from .link import DEBRIEFS_QOS, PROGRESS_QOS, to_answer, to_received

_TIMEOUT_SECONDS = 60
_STEP_SECONDS = 30.0  # on the robot's clock
_DOCKED_STEPS = 10  # from which the node learns that such long steps are no gaps


class DemoRobot:
    """Each has its own executor, so several can run side by side, in turns or in threads."""

    def __init__(
        self, node: Node, process: "subprocess.Popen[bytes]", delivery: SimulatedDelivery
    ) -> None:
        self._process, self._delivery = process, delivery
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._node_name = f"{node.get_namespace()}/shap_explainer"
        self._drivers = Drivers(node)
        self._decide = node.create_client(srv.Explain, "shap_explainer/decide")
        self._reset_wear = node.create_client(srv.ResetWear, "shap_explainer/reset_wear")
        self._heard: list[Any] = []
        self._at_end: list[BatteryState] = []
        for kind, topic, keep, qos in (
            (msg.Progress, "progress", self._heard.append, PROGRESS_QOS),
            (msg.Debrief, "debrief", self._heard.append, DEBRIEFS_QOS),
            (BatteryState, "battery_at_end", self._at_end.append, 1),
        ):
            node.create_subscription(kind, f"shap_explainer/{topic}", keep, qos)

    def dock(self) -> None:
        """Stand until the node knows the battery and the odometry."""
        self._wait(lambda: self._drivers.are_heard and self._decide.service_is_ready())
        self._wait(self.stay_docked)
        for _ in range(_DOCKED_STEPS):
            self.stay_docked()

    def ask(self, mission_id: str) -> ExplanationFields:
        """Ask about the legs that are left, and wait until the node follows that."""
        legs = [msg.Leg(**leg._asdict()) for leg in self._delivery.legs]
        return self._ask(msg.MissionFeatures(mission_id=mission_id, legs=legs))

    def must_turn_back(self, progress: ProgressFields) -> bool:
        """Whether its next step would take it farther than the node advises."""
        if not self._delivery.is_outbound:
            return False
        limits = [each["value"] for each in progress["advice"] if each["name"] == TURN_BACK]
        return any(metres < self._delivery.reach(_STEP_SECONDS) for metres in limits)

    def turn_back(self, mission_id: str) -> ExplanationFields:
        """Ask about the way home, which the node knows by itself, as the rest of the mission."""
        self._delivery.turn_back()
        names, values = map(list, zip(*self._delivery.features.items()))
        return self._ask(
            msg.MissionFeatures(mission_id=mission_id, names=names, values=values, return_home=True)
        )

    def charge(self, minutes: float, limit: float = 1.0) -> None:
        """Stay on the charger for so long. It stops feeding the battery at `limit`."""
        for _ in range(math.ceil(60 * minutes / _STEP_SECONDS)):
            self._stand(self._delivery.charge_up(_STEP_SECONDS, limit))

    def reset_wear(self) -> None:
        self._wait(self._reset_wear.call_async(srv.ResetWear.Request()).done)

    def drive(self) -> Iterator[Received]:
        """Each progress and then the debrief.

        The robot waits for the node after each step, so a slow machine gives the same figures.
        """
        self._heard.clear()
        while True:
            self._drivers.publish(self._delivery.go_on(_STEP_SECONDS))
            self._wait(lambda: bool(self._heard))
            while self._heard:
                received = to_received(self._node_name, self._heard.pop(0))
                yield received
                if isinstance(received, ReceivedDebrief):
                    return

    def stay_docked(self) -> bool:
        """Stand for one step, and return whether the node is sure of the battery."""
        self._stand(self._delivery.stay_docked(_STEP_SECONDS))
        return bool(self._at_end[-1].percentage)

    def _stand(self, moment: Moment) -> None:
        self._at_end.clear()
        self._drivers.publish(moment)
        self._wait(lambda: bool(self._at_end))

    def _ask(self, request: msg.MissionFeatures) -> ExplanationFields:
        reply = self._decide.call_async(srv.Explain.Request(features=request))
        self._wait(reply.done)
        answer = to_answer(reply.result().explanation)
        self._wait(lambda: any(each.answer_sequence == answer["sequence"] for each in self._heard))
        return answer

    def _wait(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not is_done():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise ExplainerError(f"the node gave no answer; {_likely_cause()}")
            self._executor.spin_once(timeout_sec=0.05)


def _likely_cause() -> str:
    if "zenoh" in os.getenv("RMW_IMPLEMENTATION", ""):
        return (
            "RMW_IMPLEMENTATION is Zenoh, which needs a router for discovery, so check that "
            "`ros2 run rmw_zenoh_cpp rmw_zenohd` runs in another terminal"
        )
    return "check that UDP on 127.0.0.1 is allowed"


@contextmanager
def demo_robot(
    config: Path, record_dir: Path, delivery: SimulatedDelivery, name: str = "demo"
) -> Iterator[DemoRobot]:
    """Its node is still starting, so that several can start at once. Call `dock` first."""
    namespace = f"/demo_{uuid.uuid4().hex[:8]}"  # no robot on this machine may hear the demo
    command = [sys.executable, "-m", "shap_explainer", "node", f"--config={config}", "--ros-args"]
    command += ["--log-level", "fatal", "-r", f"__ns:={namespace}", "-p", f"robot:='{name}'"]
    command += ["-p", f"record_dir:='{record_dir}'", "-p", "record_reserve_megabytes:=1"]
    with subprocess.Popen(command) as process, ExitStack() as stack:
        stack.callback(process.terminate)
        rclpy.init(args=[], context=(context := Context()))
        stack.callback(context.try_shutdown)
        node = rclpy.create_node(
            "robot", namespace=namespace, context=context, start_parameter_services=False
        )
        stack.callback(node.destroy_node)
        yield DemoRobot(node, process, delivery)
