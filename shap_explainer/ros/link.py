"""Turns plain fields into ROS messages and back, and publishes them."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import BatteryState

from .. import msg
from ..battery.outcomes import Outcome
from ..formats.definitions import (
    CARD,
    DEBRIEF,
    EXPLANATION,
    PROGRESS,
    REQUEST,
    SEAL,
    WEAR,
    Header,
    Stamp,
)
from ..formats.messages import (
    ExplanationFields,
    MessageFields,
    Received,
    ReceivedAnswer,
    ReceivedCard,
    ReceivedDebrief,
    ReceivedProgress,
)
from ..robot.link import Request
from ..rules.legs import Leg
from .endpoints import publisher
from .padding import without_stray_memory

ANSWERS_QOS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CARD_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
DEBRIEFS_QOS = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# It is not latched, since a verdict on the way must not outlast its mission.
PROGRESS_QOS = QoSProfile(depth=100)
CLASSES = {
    REQUEST: msg.MissionFeatures,
    EXPLANATION: msg.Explanation,
    CARD: msg.ModelCard,
    WEAR: msg.Wear,
    SEAL: msg.Seal,
    PROGRESS: msg.Progress,
    DEBRIEF: msg.Debrief,
}
_RECEIVED: dict[type, Callable[[str, Any], Received]] = {
    msg.ModelCard: ReceivedCard,
    msg.Explanation: ReceivedAnswer,
    msg.Progress: ReceivedProgress,
    msg.Debrief: ReceivedDebrief,
}
_ITEMS = {
    "contributions": msg.Contribution,
    "interactions": msg.Interaction,
    "battery": msg.Contribution,
    "advice": msg.Advice,
    "features": msg.Feature,
    "categories": msg.Categories,
    "region": msg.Limit,
    "legs": msg.LegResult,
    "rest": msg.Explanation,
}
_BATTERY_FIGURES = ("voltage", "temperature", "current", "charge", "capacity", "design_capacity")
_UNMEASURED = dict.fromkeys(_BATTERY_FIGURES, math.nan)
_GREETINGS = 2
_leg_fields = attrgetter(*Leg._fields)


class RosLink:
    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._publishers = {
            EXPLANATION: publisher(node, msg.Explanation, "~/explanation", ANSWERS_QOS),
            CARD: publisher(node, msg.ModelCard, "~/model_card", CARD_QOS),
            WEAR: publisher(node, msg.Wear, "~/wear", ANSWERS_QOS),
            PROGRESS: publisher(node, msg.Progress, "~/progress", PROGRESS_QOS),
            DEBRIEF: publisher(node, msg.Debrief, "~/debrief", DEBRIEFS_QOS),
        }
        self._at_end = _Forecast(node, "~/battery_at_end", self.now)
        self._at_home = _Forecast(node, "~/battery_at_home", self.now)
        self._drafts = {kind: CLASSES[kind]() for kind in (REQUEST, EXPLANATION)}
        self._topics = {kind: each.topic_name for kind, each in self._publishers.items()}
        # Only in bags. Nothing listens here, so playing a bag does not ask its questions again.
        self._topics[REQUEST] = node.resolve_topic_name("~/request")
        self._topics[SEAL] = node.resolve_topic_name("~/seal")

    def topic(self, kind: str) -> str:
        return self._topics[kind]

    def now(self) -> Stamp:
        # Unless it is simulated, ROS time is the system's, which is far quicker to ask directly.
        is_simulated = self._clock.ros_time_is_active
        time_ns = self._clock.now().nanoseconds if is_simulated else time.time_ns()
        return divmod(time_ns, 10**9)

    def encode(self, kind: str, fields: MessageFields) -> bytes:
        message = _filled(self._drafts.get(kind) or CLASSES[kind](), fields)
        return without_stray_memory(serialize_message(message), CLASSES[kind])

    def publish(self, kind: str, message: MessageFields | bytes) -> None:
        data = message if isinstance(message, bytes) else self.encode(kind, message)
        self._publishers[kind].publish(data)

    def publish_battery_at_end(self, spare_charge: float) -> None:
        self._at_end.publish(spare_charge)

    def publish_battery_at_home(self, spare_charge: float) -> None:
        self._at_home.publish(spare_charge)

    def greet_subscribers(self) -> None:
        self._at_end.greet()
        self._at_home.greet()

    def await_delivery(self, seconds: float) -> None:
        """DDS drops what it has not delivered when the node ends."""
        deadline = time.monotonic() + seconds
        for each in (
            self._publishers[EXPLANATION],
            self._at_end.publisher,
            self._at_home.publisher,
            self._publishers[DEBRIEF],
        ):
            each.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0.0)))


class _Forecast:
    """A charge as a `BatteryState`. Nav2 subscribes as volatile, so no latch reaches it."""

    def __init__(self, node: Node, topic: str, now: Callable[[], Stamp]) -> None:
        self.publisher, self._now = publisher(node, BatteryState, topic, CARD_QOS), now
        self._lock, self._charge = threading.RLock(), math.nan
        self._subscribers = self._greetings = 0

    def publish(self, charge: float) -> None:
        fields = {"header": (*self._now(), ""), "percentage": charge, "present": True}
        with self._lock:
            self._charge = charge
            self.publisher.publish(_filled(BatteryState(), _UNMEASURED | fields))

    def greet(self) -> None:
        """Call it often. A subscriber may match us a moment after we have matched it."""
        count = self.publisher.get_subscription_count()
        self._greetings = _GREETINGS if count > self._subscribers else self._greetings - 1
        self._subscribers = count
        with self._lock:
            if self._greetings > 0 and not math.isnan(self._charge):
                self.publish(self._charge)


def to_message(kind: str, fields: MessageFields) -> Any:
    return _filled(CLASSES[kind](), fields)


def _filled(message: Any, fields: Mapping[str, Any]) -> Any:
    """Fill `message`. Its items are reused, as making new ones takes longer than an explanation."""
    for name, value in fields.items():
        if name in _ITEMS:
            items = getattr(message, name)
            if len(items) != len(value):
                kind = msg.Leg if isinstance(message, msg.MissionFeatures) else _ITEMS[name]
                items[len(value) :] = [kind() for _ in range(len(value) - len(items))]
            for item, parts in zip(items, value):
                _filled(item, parts)
        elif name == "header":
            header = message.header
            header.stamp.sec, header.stamp.nanosec, header.frame_id = value
        else:
            setattr(message, name, value)
    return message


def to_received(node: str, message: Any) -> Received:
    return _RECEIVED[type(message)](node, _to_fields(message))


def to_answer(message: Any) -> ExplanationFields:
    return _to_fields(message)


def _to_fields(message: Any) -> Any:
    """The one place where a message gets its type unchecked. A test holds the types to `msg/`."""
    fields = {name: getattr(message, name) for name in message.get_fields_and_field_types()}
    for name in _ITEMS.keys() & fields:
        fields[name] = [*map(_to_fields, fields[name])]
    return fields | {"header": to_header(message.header)} if "header" in fields else fields


def to_request(message: Any) -> Request:
    return Request(
        to_header(message.header),
        message.mission_id,
        message.names,
        message.values,
        message.required_minutes,
        message.distance_m,
        message.charge,
        [Leg._make(_leg_fields(leg)) for leg in message.legs],
        message.return_home,
    )


def decoded_outcome(data: bytes) -> Outcome | None:
    try:
        message = deserialize_message(data, msg.MissionOutcome)
    except RuntimeError:
        return None
    return Outcome(message.mission_id, message.minutes, message.charge_used)


def to_header(header: Any) -> Header:
    stamp = header.stamp
    return stamp.sec, stamp.nanosec, header.frame_id
