"""Starts a real node, and asks it about one mission over DDS."""

import subprocess
import sys
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import rclpy

from .. import msg
from ..errors import ExplainerError
from .link import ANSWERS_QOS

_PATIENCE_SECONDS = 60


def ask_new_node(
    config: Path, record_dir: Path, mission_id: str, mission: Mapping[str, float]
) -> Any:
    namespace = f"/demo_{uuid.uuid4().hex[:8]}"  # no robot on this machine may hear the request
    command = [sys.executable, "-m", "shap_explainer", "node", "--ros-args", "--log-level", "warn"]
    command += ["-r", f"__ns:={namespace}", "-p", f"config:='{config}'"]
    command += ["-p", f"record_dir:='{record_dir}'", "-p", "record_reserve_megabytes:=1"]
    request = msg.MissionFeatures(
        mission_id=mission_id, names=list(mission), values=list(mission.values())
    )
    with subprocess.Popen(command) as process:
        rclpy.init(args=[])
        try:
            return _ask(namespace, request, process)
        finally:
            process.terminate()
            rclpy.try_shutdown()


def _ask(namespace: str, request: Any, process: "subprocess.Popen[bytes]") -> Any:
    node = rclpy.create_node("operator", namespace=namespace)
    answers: list[Any] = []
    node.create_subscription(
        msg.Explanation, "shap_explainer/explanation", answers.append, ANSWERS_QOS
    )
    publisher = node.create_publisher(msg.MissionFeatures, "mission_features", 10)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    is_sent = False
    while not answers:
        if process.poll() is not None or time.monotonic() > deadline:
            raise ExplainerError("the node gave no answer; check that UDP on 127.0.0.1 is allowed")
        if not is_sent and publisher.get_subscription_count():
            publisher.publish(request)
            is_sent = True
        rclpy.spin_once(node, timeout_sec=0.05)
    node.destroy_node()
    return answers[0]
