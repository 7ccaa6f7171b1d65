"""The subscriptions to the odometry and the IMU."""

import struct
from contextlib import suppress

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Imu

from ..robot.diagnostics import Level
from ..sensors.imu import ImuTopic
from ..sensors.odometer import Odometer
from ..sensors.odometry import OdometryTopic
from ..sensors.series import Thinning, stamp_of
from .endpoints import Inbox
from .log import log

# Best effort hears every driver. The depth is for a simulator or a bag that runs fast.
_QOS = QoSProfile(depth=10_000, reliability=ReliabilityPolicy.BEST_EFFORT)


class MotionSubscriptions:
    def __init__(self, node: Node) -> None:
        self._odometry, self._imu = (
            _MotionTopic(node, Odometry, "odom"),
            _MotionTopic(node, Imu, "imu"),
        )

    def listen(self, odometer: Odometer) -> None:
        """Empty both topics in turns, so that both are as new as the battery's reading."""
        for _ in range(_QOS.depth):
            has_imu = self._imu.pass_on(odometer.imu)
            if not (self._odometry.pass_on(odometer.odometry) or has_imu):
                break


class _MotionTopic:
    def __init__(self, node: Node, kind: type, name: str) -> None:
        self._kind, self._thinning = kind, Thinning()
        topic = node.resolve_topic_name(name)
        # DDS refuses a second type for a topic, which would keep the node from starting.
        is_taken = any(s.topic_name == topic and s.msg_type is not kind for s in node.subscriptions)
        self._inbox = None if is_taken else Inbox(node, kind, name, _QOS)
        if is_taken:
            why = f"{topic} is read as another type, so it gives no {kind.__name__}"
            log(node, f"{why}; set {name}_topic to follow missions with one.", Level.WARN)

    def pass_on(self, reader: OdometryTopic | ImuTopic) -> bool:
        """Returns whether a message was waiting."""
        if not (taken := self._inbox and self._inbox.take_with_time()):
            return False
        data, arrival = taken
        with suppress(RuntimeError, UnicodeDecodeError, struct.error):
            # Decoding takes longest, so the stamp alone decides which messages are worth it.
            if self._thinning.keeps(stamp_of(data), arrival):
                reader.add(deserialize_message(data, self._kind), arrival)
        return True
