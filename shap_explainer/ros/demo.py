"""Starts a real node, and stands in for its robot's battery driver and planner over DDS."""

import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rclpy
from sensor_msgs.msg import BatteryState

from .. import msg, srv
from ..errors import ExplainerError
from ..formats.definitions import Fields
from ..formats.newest import Leg
from .link import to_fields

_TIMEOUT_SECONDS = 60


class DemoRobot:
    def __init__(self, namespace: str, process: "subprocess.Popen[bytes]", charge: float) -> None:
        self._process, self._charge = process, charge
        self._node = rclpy.create_node("robot", namespace=namespace)
        battery = self._node.create_publisher(BatteryState, "battery_state", 1)
        self._node.create_timer(0.05, lambda: battery.publish(BatteryState(percentage=charge)))
        self._clients = {
            name: self._node.create_client(srv.Explain, f"shap_explainer/{name}")
            for name in ("decide", "explain")
        }

    def decide(self, mission_id: str, mission: Mapping[str, float], legs: Sequence[Leg]) -> Fields:
        # A what-if question, which is not recorded, shows when the node has heard the battery.
        self._wait(lambda: self._call("explain", msg.MissionFeatures()).charge == self._charge)
        request = msg.MissionFeatures(
            mission_id=mission_id,
            names=list(mission),
            values=list(mission.values()),
            legs=[msg.Leg(**leg._asdict()) for leg in legs],
        )
        return to_fields(self._call("decide", request))

    def _call(self, service: str, request: Any) -> Any:
        self._wait(self._clients[service].service_is_ready)
        reply = self._clients[service].call_async(srv.Explain.Request(features=request))
        self._wait(reply.done)
        return reply.result().explanation

    def _wait(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not is_done():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise ExplainerError(
                    "the node gave no answer; check that UDP on 127.0.0.1 is allowed"
                )
            rclpy.spin_once(self._node, timeout_sec=0.05)


@contextmanager
def demo_robot(config: Path, record_dir: Path, charge: float) -> Iterator[DemoRobot]:
    namespace = f"/demo_{uuid.uuid4().hex[:8]}"  # no robot on this machine may hear the demo
    command = [sys.executable, "-m", "shap_explainer", "node", f"--config={config}", "--ros-args"]
    command += ["--log-level", "error", "-r", f"__ns:={namespace}"]
    command += ["-p", f"record_dir:='{record_dir}'", "-p", "record_reserve_megabytes:=1"]
    with subprocess.Popen(command) as process:
        rclpy.init(args=[])
        try:
            yield DemoRobot(namespace, process, charge)
        finally:
            process.terminate()
            rclpy.try_shutdown()
