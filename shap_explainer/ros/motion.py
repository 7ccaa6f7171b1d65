"""The subscriptions to the odometry and the IMU."""

import struct
from contextlib import suppress
from itertools import islice
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Imu

from ..logs.series import Thinning, stamp_of
from ..tracking.odometer import Odometer
from .endpoints import Inbox

# Best effort hears every driver. The depth is for a simulator or a bag that runs fast.
_QOS = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)


class Motion:
    def __init__(self, node: Node) -> None:
        self._odometry, self._imu = _Topic(node, Odometry, "odom"), _Topic(node, Imu, "imu")

    def listen(self, odometer: Odometer) -> None:
        self._odometry.pass_on(odometer.odometry)
        self._imu.pass_on(odometer.imu)


class _Topic:
    def __init__(self, node: Node, kind: type, name: str) -> None:
        self._inbox, self._kind, self._thinning = Inbox(node, kind, name, _QOS), kind, Thinning()

    def pass_on(self, reader: Any) -> None:
        """Decoding takes longest, so the stamp alone decides which messages are worth it."""
        for data, arrival in islice(iter(self._inbox.take_with_time, None), _QOS.depth):
            with suppress(RuntimeError, UnicodeDecodeError, struct.error):
                if self._thinning.keeps(stamp_of(data), arrival):
                    reader.add(deserialize_message(data, self._kind), arrival)
