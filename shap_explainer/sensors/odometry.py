"""The robot's motion, from nav_msgs/Odometry."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .series import Rows, fresh_stamps, spread

STANDING = 0.02  # [m/s]
SET_OFF_M = 1.0  # a robot that has moved less may only have been nudged
LAPSE_SECONDS = 600.0  # of standing beyond the planned waits, which ends any request
ODOMETRY_ERROR = 0.02  # of the distance driven, by which a leg may end sooner or later
_LEAST_RISE_M = 0.01  # a z that varies less is rounding
_PLACE_COLUMNS = slice(4, 6)  # x and y


class Motion(NamedTuple):
    time: Array  # [s] on the robot's clock
    log_time: Array
    forward: Array  # [m/s]
    leftward: Array  # [m/s]
    elevation: Array | None
    notes: list[str]
    place: Array  # [m] x and y
    rows: Array  # the number of the message that each entry is from

    @property
    def speed(self) -> Array:
        """Negative when the robot moves more backward than sideways."""
        speed = np.hypot(self.forward, self.leftward)
        return np.where(self.forward < -abs(self.leftward), -speed, speed)


class OdometryTopic:
    why_unusable = ""

    def __init__(self) -> None:
        self.rows = Rows(8)
        self.frame = ""  # the robot's own
        self.pose_frame = ""
        self._has_twist = False

    def add(self, message: Any, log_time: float) -> None:
        stamp, twist, pose = message.header.stamp, message.twist.twist.linear, message.pose.pose
        at, q = pose.position, pose.orientation
        sine, cosine = 2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
        yaw = math.atan2(sine, cosine) if sine or cosine else math.nan
        time = stamp.sec + stamp.nanosec / 1e9
        self.rows.add((time, log_time, twist.x, twist.y, at.x, at.y, at.z, yaw))
        self.frame, self.pose_frame = message.child_frame_id, message.header.frame_id
        self._has_twist = (
            self._has_twist or 0 < abs(twist.x) < math.inf or 0 < abs(twist.y) < math.inf
        )

    def motion(self) -> Motion:
        columns, rows, notes = self.rows.columns, np.arange(len(self.rows)), []
        if (is_fresh := fresh_stamps(columns[0])) is not None and not is_fresh.all():
            columns, rows = columns[:, is_fresh], rows[is_fresh]
        time, log_time, forward, leftward, x, y, z, yaw = columns
        if is_fresh is None:
            time = log_time
            notes.append("The odometry's stamps are unset or stand still, so log times are used.")
        leftward = np.nan_to_num(leftward)
        if not self._has_twist and (spread(x) or spread(y)):
            forward, leftward = _velocity(time, x, y, z, yaw)
            notes.append("The odometry's twist is never filled, so the speed is from its poses.")
        elevation = z.copy() if spread(z) > _LEAST_RISE_M else None
        place = columns[_PLACE_COLUMNS]
        return Motion(time.copy(), log_time, forward, leftward, elevation, notes, place, rows)


def _velocity(time: Array, x: Array, y: Array, z: Array, yaw: Array) -> tuple[Array, Array]:
    """The speeds forward and to the left, over the step that ends at each row."""
    seconds, dx, dy, dz = (np.diff(each, prepend=np.nan) for each in (time, x, y, z))
    speed = np.hypot(np.hypot(dx, dy), np.nan_to_num(dz)) / np.where(seconds > 0, seconds, np.nan)
    bearing = np.nan_to_num(np.arctan2(dy, dx) - yaw)
    return speed * np.cos(bearing), speed * np.sin(bearing)
