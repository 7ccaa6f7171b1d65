"""The subscriptions to the battery and to the sensors."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs import msg

from ..errors import InputError, located, quoted, suggestion
from ..robot.battery import Battery
from ..robot.diagnostics import DiagnosticTasks
from ..robot.readings import ReadingRules, Sensor, Take
from ..robot.state import StateFolder
from ..sensors.battery_state import BatteryState, state_of
from .endpoints import Inbox
from .fields import Getter, getter, has_field, message_type
from .parameters import declare_fixed

# Only a best-effort, volatile subscription is compatible with every driver's QoS.
_LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# Several packs may report between two polls, and the last must not push the others out.
_EVERY_PACK = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_KEYS = ("topic", "type", "field")


def battery(
    node: Node, diagnostics: DiagnosticTasks, rules: ReadingRules, folder: StateFolder | None
) -> Battery:
    inbox = Inbox(node, msg.BatteryState, "battery_state", _EVERY_PACK)

    def take() -> Iterator[BatteryState]:
        return map(_battery_state, islice(iter(inbox.take, None), _EVERY_PACK.depth))

    return Battery(diagnostics, folder, inbox.topic, take, rules)


def _battery_state(data: bytes) -> BatteryState:
    try:
        message = deserialize_message(data, msg.BatteryState)
    except (RuntimeError, UnicodeDecodeError):
        return BatteryState()  # it says as little as a message of zeros
    return state_of(message)


def sensors(node: Node, features: Sequence[str], rules: ReadingRules) -> dict[str, Sensor]:
    found: dict[str, Sensor] = {}
    # A misspelt name must not be ignored, and rclpy has no public list of undeclared overrides.
    for parameter in [name for name in node._parameter_overrides if name.startswith("sensors.")]:
        name, _, key = parameter.removeprefix("sensors.").rpartition(".")
        with located(parameter):
            if key not in _KEYS:
                raise InputError(f"write sensors.NAME.KEY; for the key, {suggestion(key, _KEYS)}")
            if name not in features:
                raise InputError(f"{quoted(name)} is not a feature; {suggestion(name, features)}")
        if name not in found:
            found[name] = _sensor(node, name, rules)
    return found


def _sensor(node: Node, name: str, rules: ReadingRules) -> Sensor:
    about = f"Where {name} comes from when a request leaves it out."
    topic, kind_name, path = (
        declare_fixed(node, f"sensors.{name}.{key}", "", about) for key in _KEYS
    )
    with located(f"sensors.{name}.type"):
        kind = message_type(kind_name)
    with located(f"sensors.{name}.field"):
        get = getter(kind, path or (name if has_field(kind, name) else "data"))
    try:
        return Sensor(*_listen(node, kind, topic, get), rules)
    except (InvalidTopicNameException, RuntimeError, ValueError):
        raise InputError(
            f"sensors.{name}.topic: {quoted(topic)} is no topic name; give one"
        ) from None


def _listen(node: Node, kind: type, topic: str, get: Getter) -> tuple[str, Take]:
    inbox = Inbox(node, kind, topic, _LATEST)

    def take() -> float | None:
        if (data := inbox.take()) is None:
            return None
        try:
            value = get(deserialize_message(data, kind))
        except RuntimeError:
            return math.nan
        return math.nan if value is None else float(value)

    return inbox.topic, take
