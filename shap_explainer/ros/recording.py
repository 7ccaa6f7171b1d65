"""The node's recording parameters, and the recorder that they describe."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from ..bags.recorder import Recorder
from ..bags.series import BagSeries
from ..errors import InputError
from ..limits import MB


def start_recorder(
    node: Node, run_id: str, topics: Mapping[str, str], card: bytes
) -> Recorder | None:
    home = Path(os.getenv("ROS_HOME") or "~/.ros")
    about = ParameterDescriptor(description="Where audit bags go. Empty: nowhere.", read_only=True)
    folder = node.declare_parameter(
        "record_dir", str(home.expanduser() / "shap_explainer"), about
    ).value
    file_bytes = _size(node, "record_file_megabytes", 8, "The size at which the next file starts.")
    reserve = _size(
        node, "record_reserve_megabytes", 500, "Free space that is never recorded into."
    )
    if not folder:
        return None
    # The run's id keeps the name unique when the clock is wrong or the folder is shared.
    robot = node.get_fully_qualified_name().strip("/").replace("/", "_")[-100:]
    run = f"{robot}_{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}_{run_id}"
    series = BagSeries(Path(folder).expanduser().absolute() / run, topics, file_bytes, reserve)
    node.get_logger().info(f"Audit bags go to {series.folder}")
    return Recorder(series, card)


def _size(node: Node, name: str, default: int, description: str) -> int:
    # Dynamic typing, because ROS would refuse either 8 or 0.5 for a parameter of one type.
    about = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
    megabytes = node.declare_parameter(name, default, about).value
    if type(megabytes) not in (int, float) or not 0 <= megabytes < float("inf"):
        raise InputError(f"{name} is {megabytes!r}; give a number of zero or more")
    return int(megabytes * MB)
