"""The robot's motion, from nav_msgs/Odometry."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, batches
from .cross_check import CrossCheck
from .poses import STANDING as STANDING
from .poses import velocity_of
from .publishers import Publishers
from .series import GAP_SECONDS, LARGEST_READING, WINDOW, Rows, fresh_stamps, spread

SET_OFF_M = 1.0  # a robot that has moved less may only have been nudged
LAPSE_SECONDS = 600.0  # of standing beyond the planned waits, which ends any request
ODOMETRY_ERROR = 0.02  # of the distance driven, by which a leg may end sooner or later
_LEAST_RISE_M = 0.01  # a z that varies less is rounding
_LEAST_TWIST = 1e-6  # [m/s] and so is a twist that has never been more


class Motion(NamedTuple):
    time: Array  # [s] on the robot's clock
    log_time: Array
    forward: Array  # [m/s]
    leftward: Array  # [m/s]
    height: Array  # [m] z, or NaN where the poses make no sense
    notes: list[str]
    place: Array  # [m] x and y, or NaN where the poses make no sense
    rows: Array  # the number of the message that each entry is from

    @property
    def elevation(self) -> Array | None:
        return self.height if spread(self.height) > _LEAST_RISE_M else None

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
        self.publishers = Publishers()
        self.top_twist = 0.0  # [m/s] the highest so far

    def add(self, message: Any, log_time: float) -> None:
        stamp, twist, pose = message.header.stamp, message.twist.twist.linear, message.pose.pose
        at, q = pose.position, pose.orientation
        sine, cosine = 2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
        yaw = math.atan2(sine, cosine) if sine or cosine else math.nan
        time = stamp.sec + stamp.nanosec / 1e9
        row = time, log_time, twist.x, twist.y, at.x, at.y, at.z, yaw
        speed = math.hypot(*(each for each in row[2:4] if abs(each) <= LARGEST_READING))
        if numbers := self.publishers.in_order(row, speed):
            self.rows.add(numbers)
            self.frame, self.pose_frame = message.child_frame_id, message.header.frame_id
            self.top_twist = max(self.top_twist, speed)

    @property
    def has_twist(self) -> bool:
        return self.top_twist > _LEAST_TWIST

    def motion(self, check: CrossCheck | None = None, first_new: int = 0) -> Motion:
        """By the twist, or else by the poses. The speed is NaN where neither makes sense.

        A `check` goes on from the rows before `first_new`, which it has had in earlier calls.
        """
        columns, rows, notes = self.rows.columns, np.arange(len(self.rows)), []
        if (is_fresh := fresh_stamps(columns[0])) is not None and not is_fresh.all():
            columns, rows = columns[:, is_fresh], rows[is_fresh]
        time, log_time, forward, leftward, _, _, z, yaw = columns
        if is_fresh is None:
            time = log_time
            notes.append("The odometry's stamps are unset or stand still, so log times are used.")
        twist, heading = forward + 1j * _known(leftward), np.exp(1j * yaw)
        (east, north, up), noise = velocity_of(time, columns[4:7])
        velocity = east + 1j * north

        check, seconds = check or CrossCheck(), np.diff(time, prepend=np.nan)
        seconds[~((seconds > 0) & (seconds <= GAP_SECONDS))] = 0
        first = int(rows.searchsorted(first_new))
        new = [each[first:] for each in (seconds, twist, heading, velocity, noise)]
        for part in batches(len(rows) - first, WINDOW):  # a whole bag is too large for lists
            for row in zip(*(_known(each[part]).tolist() for each in new)):
                check.add(*row)
        checked = range(check.rows - len(rows), check.rows)
        lacks_twist, of_twist = check.twist.take(checked)
        lacks_poses, of_poses = check.poses.take(checked)
        if not self.has_twist and np.isfinite(velocity).any():
            lacks_twist[:] = True
        if not self.top_twist and velocity[np.isfinite(velocity)].any():
            of_twist = ["The odometry's twist is never filled, so the speed is from its poses."]
        notes += [*of_twist, *of_poses, *self.publishers.faults]

        if lacks_twist.any():
            bearing = _known(np.angle(velocity) - yaw)
            by_poses = np.hypot(abs(velocity), _known(up)) * np.exp(1j * bearing)
            twist = np.where(lacks_twist, np.where(lacks_poses, np.nan, by_poses), twist)
        place = np.where(lacks_poses, np.nan, columns[4:6])
        z = np.where(lacks_poses, np.nan, z)
        return Motion(time.copy(), log_time, twist.real, twist.imag, z, notes, place, rows)


def _known(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0)
