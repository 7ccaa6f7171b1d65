"""The default robot name and folders, which the node and `shap-explainer key` share."""

import os
from pathlib import Path

from .. import limits
from ..files import home_expanded


def robot_name(namespace: str = "") -> str:
    return (namespace.strip("/") or os.uname().nodename)[-limits.NAME_LENGTH :]


def record_dir() -> Path:
    return _ros_home() / "shap_explainer"


def state_dir() -> Path:
    return _ros_home() / "shap_explainer_state"


def absolute(path: str) -> Path:
    return home_expanded(path).absolute()


def _ros_home() -> Path:
    return absolute(os.getenv("ROS_HOME") or "~/.ros")
