"""Publishes a simulated robot's moments as its battery, IMU and odometry drivers would."""

import math
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import BatteryState, Imu

from ..simulation import Moment

_TOPICS = {"battery_state": BatteryState, "imu": Imu, "odom": Odometry}


class Drivers:
    def __init__(self, node: Node, qos: QoSProfile | int = 10) -> None:
        self.publishers = {
            topic: node.create_publisher(kind, topic, qos) for topic, kind in _TOPICS.items()
        }

    @property
    def are_heard(self) -> bool:
        return all(each.get_subscription_count() for each in self.publishers.values())

    def publish(self, moment: Moment) -> None:
        for topic, message in messages_of(moment).items():
            self.publishers[topic].publish(message)


def messages_of(moment: Moment) -> dict[str, Any]:
    """By topic. The odometry is last, so that whoever has it has the others too."""
    battery, imu, odometry = BatteryState(), Imu(), Odometry()
    battery.percentage, battery.present = moment.charge, True
    if moment.is_charging:
        battery.power_supply_status = BatteryState.POWER_SUPPLY_STATUS_CHARGING
    pitch = -math.atan(moment.slope / 100)
    imu.orientation.y, imu.orientation.w = math.sin(pitch / 2), math.cos(pitch / 2)
    odometry.pose.pose.position.x, odometry.twist.twist.linear.x = moment.metres, moment.speed
    if moment.faces_home:
        odometry.pose.pose.orientation.z, odometry.pose.pose.orientation.w = 1.0, 0.0
    messages = dict(zip(_TOPICS, (battery, imu, odometry)))
    for message in messages.values():
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(round(moment.seconds * 1e9), 10**9)
    return messages
