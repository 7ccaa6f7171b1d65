"""The node's parameters."""

import math
from array import array
from functools import partial
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from ..bags.series import Recording
from ..errors import InputError, located
from ..explainer import Explainer
from ..limits import MB
from ..robot import defaults
from ..robot.readings import ReadingRules
from ..robot.state import StateFolder
from ..spec.features import check_label
from .changes import Changes, Commit

_READING_RULES = {
    "battery_full": "The percentage that means full: 1, or 100 for some drivers.",
    "battery_id": "Of several packs, the location, serial_number or frame_id of the one to use.",
    "assume_full_battery": "Take the battery as full, whatever charge it reports.",
    "max_reading_age": "Seconds after which a sensor's reading, or the odometry, is stale.",
    "max_battery_age": "The same for the battery. 0: as max_reading_age.",
}


def declare_config(node: Node, explicit: str | None) -> str:
    """`explicit` comes from --config, and wins over the parameter.

    A parameter override could not, as the order of a YAML file's sections decides among those.
    """
    about = ParameterDescriptor(description="The model file. Set it to swap the model.")
    return node.declare_parameter("config", explicit or "", about, bool(explicit)).value


def load_model(config: object) -> Explainer:
    if not config or not isinstance(config, str):
        raise InputError("config names no model file; pass --ros-args -p config:=FILE")
    return Explainer.from_yaml(defaults.absolute(config))


def declare_fixed(node: Node, name: str, default: Any, description: str) -> Any:
    """A parameter that cannot change at run time, of the same kind as its default."""
    return _declare(node, name, default, description, read_only=True)


def declare_robot(node: Node) -> str:
    default = defaults.robot_name(node.get_namespace())
    robot = declare_fixed(node, "robot", default, "The name in answers.") or default
    with located("robot"):
        check_label(robot)
    return robot


def declare_reading_rules(node: Node, changes: Changes) -> ReadingRules:
    rules = ReadingRules()

    def prepare(name: str, value: object) -> Commit:
        value = _checked(getattr(rules, name), name, value)
        if value == 0 and not isinstance(value, bool) and getattr(ReadingRules, name):
            raise InputError(f"{name} is 0; give a number above zero")
        return partial(setattr, rules, name, value)

    for name, description in _READING_RULES.items():
        prepare(name, _declare(node, name, getattr(rules, name), description, read_only=False))()
        changes.allow(name, partial(prepare, name))
    return rules


def declare_recording(node: Node) -> Recording | None:
    about = "Where audit bags go. Empty: nowhere."
    folder = declare_fixed(node, "record_dir", str(defaults.record_dir()), about)
    size = declare_fixed(
        node, "record_file_megabytes", 8, "The size at which the next file starts."
    )
    about = "Free space that is never recorded into."
    reserve = declare_fixed(node, "record_reserve_megabytes", 500, about)
    if not folder:
        return None
    name = node.get_fully_qualified_name()
    return Recording(defaults.absolute(folder), name, int(size * MB), int(reserve * MB))


def declare_state(node: Node, robot: str, recording: Recording | None) -> StateFolder | None:
    about = "Where the node keeps what it has learnt, and its key. Empty: nowhere."
    if not (folder := declare_fixed(node, "state_dir", str(defaults.state_dir()), about)):
        return None
    state = StateFolder(defaults.absolute(folder), robot)
    if recording and state.path.resolve().is_relative_to(recording.folder.resolve()):
        raise InputError(
            f"state_dir {folder} is inside record_dir, whose files get moved off the robot; "
            "set one of them to another folder"
        )
    return state


def declare_home(node: Node) -> complex | None:
    about = "[x, y] in the frame of the poses. Empty: where the robot has charged."
    descriptor = ParameterDescriptor(description=about, read_only=True, dynamic_typing=True)
    given = node.declare_parameter("home", "", descriptor).value
    match [*given] if isinstance(given, array) else given:
        case "" | None | []:
            return None
        case [x, y] if {type(x), type(y)} <= {int, float} and math.isfinite(x + y):
            return complex(x, y)
    raise InputError(f"home is {given!r}; give [x, y] in metres, as in [12.0, -3.5]")


def declare_assumed(node: Node) -> dict[str, float | str]:
    """By the feature's name. rclpy has no public list of undeclared overrides."""
    about = "The value of this feature for Nav2's goals, unless a sensor gives it."
    descriptor = ParameterDescriptor(description=about, read_only=True, dynamic_typing=True)
    return {
        name.removeprefix("assume."): node.declare_parameter(name, None, descriptor).value
        for name in [*node._parameter_overrides]
        if name.startswith("assume.")
    }


def _declare(node: Node, name: str, default: Any, description: str, read_only: bool) -> Any:
    # Dynamic typing, because ROS would refuse either 8 or 0.5 for a parameter of one type.
    about = ParameterDescriptor(description=description, read_only=read_only, dynamic_typing=True)
    return _checked(default, name, node.declare_parameter(name, default, about).value)


def _checked(default: Any, name: str, value: Any) -> Any:
    """Returns `value`, or raises if it is not of the same kind as `default`."""
    if isinstance(default, bool):
        is_right, wanted = isinstance(value, bool), "true or false"
    elif isinstance(default, str):
        value = str(value) if type(value) is int else value  # YAML makes a number of robot 7
        is_right, wanted = isinstance(value, str), "text"
    elif isinstance(default, list):
        value = value.split(",") if isinstance(value, str) else value or []
        is_right = isinstance(value, list) and all(isinstance(item, str) for item in value)
        wanted = "a list of quoted texts"
    else:
        is_right = type(value) in (int, float) and 0 <= value < math.inf
        wanted = "a number of zero or more"
    if not is_right:
        raise InputError(f"{name} is {value!r}; give {wanted}")
    return value
