"""Turns plain fields into ROS messages and back, and publishes them."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import serialize_message

from .. import msg
from ..formats.definitions import CARD, EXPLANATION, REQUEST, Fields
from ..robot.link import Header, Request
from .endpoints import publisher

ANSWERS_QOS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CARD_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_CLASSES = {REQUEST: msg.MissionFeatures, EXPLANATION: msg.Explanation, CARD: msg.ModelCard}
_ITEMS = {
    "contributions": msg.Contribution,
    "interactions": msg.Interaction,
    "battery": msg.Contribution,
    "advice": msg.Advice,
    "features": msg.Feature,
}


class RosLink:
    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._publishers = {
            EXPLANATION: publisher(node, msg.Explanation, "~/explanation", ANSWERS_QOS),
            CARD: publisher(node, msg.ModelCard, "~/model_card", CARD_QOS),
        }
        # Only in bags. Nothing listens here, so playing a bag does not ask its questions again.
        self._request_topic = node.resolve_topic_name("~/request")

    def topic(self, kind: str) -> str:
        return self._request_topic if kind == REQUEST else self._publishers[kind].topic_name

    def now(self) -> Header:
        return Header(*divmod(self._clock.now().nanoseconds, 10**9))

    def encode(self, kind: str, fields: Fields) -> bytes:
        return serialize_message(to_message(kind, fields))

    def publish(self, kind: str, data: bytes) -> None:
        self._publishers[kind].publish(data)


def to_message(kind: str, fields: Fields) -> Any:
    fields = fields.copy()
    for name in _ITEMS.keys() & fields:
        fields[name] = [_ITEMS[name](**item) for item in fields[name]]
    header = fields.pop("header")
    message = _CLASSES[kind](**fields)
    message.header.stamp.sec, message.header.stamp.nanosec, message.header.frame_id = header
    return message


def to_fields(message: Any) -> Fields:
    fields = {name: getattr(message, name) for name in message.get_fields_and_field_types()}
    for name in _ITEMS.keys() & fields:
        fields[name] = [*map(to_fields, fields[name])]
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
    )


def to_header(header: Any) -> Header:
    return Header(header.stamp.sec, header.stamp.nanosec, header.frame_id) if header else Header()
