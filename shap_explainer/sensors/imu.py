"""The slope, from the orientation in sensor_msgs/Imu, however the sensor is mounted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array, Number
from .odometry import STANDING, Motion
from .series import Rows, Series, latest, local_median

_GRAVITY = 9.81
_UP, _ACCELERATION = ("up_x", "up_y", "up_z"), ("x", "y", "z")
_LEAST_CORRELATION = 0.5  # of an axis's acceleration with the odometry's, to count as forward
_LEAST_ROWS = 50  # for a correlation to be no accident
_NOISE = 0.01  # [m/s²]
_ALIGNED = 0.9  # the least cosine between what is felt and the orientation's vertical
_INVERTED = (
    "The IMU is read as north-east-down, as gravity shows its orientation to be upside down; "
    "set its driver to east-north-up."
)
_ASKEW = "The IMU is not used, as its orientation disagrees with gravity; check the driver's axes."


def _rotation(q: Any) -> tuple[tuple[Number, ...], ...]:
    x, y, z, w = q.x, q.y, q.z, q.w
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


def _is_unit(q: Any) -> bool:
    return 0.98 < q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w < 1.02


class ImuTopic:
    def __init__(self) -> None:
        self.rows = Rows(7)
        self.frame = ""
        self.why_unusable = "it has no orientation, or one that never tilts"
        self.fault = ""  # at the end of the last series
        self.faults: list[str] = []  # anywhere in it

    def add(self, message: Any, log_time: float) -> None:
        if message.orientation_covariance[0] != -1 and _is_unit(message.orientation):
            up, felt = _rotation(message.orientation)[2], message.linear_acceleration
            self.rows.add((log_time, *up, felt.x, felt.y, felt.z))
            self.frame = message.header.frame_id
            if up[2] != 1:
                self.why_unusable = ""

    def series(self) -> Series:
        """Where up is and what is felt. The orientation is checked against gravity, if that is."""
        columns = self.rows.columns
        log_time, up, felt = columns[0], columns[1:4], columns[4:]
        along, *usual = local_median(np.vstack([(up * felt).sum(axis=0), felt]))
        size = np.linalg.norm(usual, axis=0)
        has_gravity, is_named = size > _GRAVITY / 2, self.frame.endswith("_ned")  # as in REP 145
        is_inverted = np.where(has_gravity, along < 0, is_named)
        is_askew = has_gravity & (abs(along) < _ALIGNED * size)
        found = {_ASKEW: is_askew, _INVERTED: is_inverted & ~is_askew & (not is_named)}
        self.faults = [fault for fault, rows in found.items() if rows.any()]
        self.fault = next((fault for fault in self.faults if found[fault][-1]), "")
        up = up * np.where(is_askew, np.nan, np.where(is_inverted, -1, 1))
        return Series(log_time, dict(zip(_UP + _ACCELERATION, [*up, *felt])))


class Mounts:
    """How the robot's frames are turned against each other, from /tf_static."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Array]] = {}

    def add(self, message: Any) -> None:
        for each in message.transforms:
            if _is_unit(turn := each.transform.rotation):
                parent = each.header.frame_id.lstrip("/")
                self._parents[each.child_frame_id.lstrip("/")] = parent, np.array(_rotation(turn))

    def axes(self, robot: str, sensor: str) -> Array | None:
        """The robot's forward and leftward directions in the sensor's frame."""
        (root, of_robot), (other_root, of_sensor) = self._to_root(robot), self._to_root(sensor)
        # A driver that names the robot's own frame may not know how it is mounted.
        return (of_robot.T @ of_sensor)[:2] if root == other_root and robot != sensor else None

    def _to_root(self, frame: str) -> tuple[str, Array]:
        frame, turn = frame.lstrip("/"), np.eye(3)
        for _ in self._parents:  # bounded, as frames may form a loop
            if frame not in self._parents:
                break
            frame, step = self._parents[frame]
            turn = step @ turn
        return frame, turn


def slope_of(
    topics: Sequence[ImuTopic], motion: Motion, axes: Array | None, notes: list[str]
) -> Array | None:
    """The slope in per cent, in the direction of travel. `axes` are from `Mounts`, if known."""
    matched = _matched(topics, motion)
    notes += [fault for topic in topics for fault in topic.faults]
    if not matched:
        return None
    up, felt = matched
    # A mount by which the robot is upside down belongs to another convention than the readings.
    if axes is None or np.nanmedian(np.cross(*axes) @ up) < 0:
        axes = _guessed_axes(up, _shown_forward(up, felt, motion), notes)
    return _slope(up, axes, motion)


def slope_and_axes(
    topic: ImuTopic, motion: Motion, axes: Array | None
) -> tuple[Array | None, Array | None]:
    """The same for a window, with the axes that it shows, or else those that an earlier one did."""
    if not (matched := _matched([topic], motion)):
        return None, axes
    up, felt = matched
    if shown := _shown_forward(up, felt, motion):
        axes = _axes(up, *shown)
    return _slope(up, _guessed_axes(up, None, []) if axes is None else axes, motion), axes


def _slope(up: Array, axes: Array | None, motion: Motion) -> Array | None:
    if axes is None:
        return None
    ahead, left = axes @ up
    is_moving = abs(motion.speed) > STANDING
    bearing = np.where(is_moving, np.arctan2(motion.leftward, motion.forward), 0)
    sine = np.clip(ahead * np.cos(bearing) + left * np.sin(bearing), -1, 1)
    return 100 * np.tan(np.arcsin(sine))


def _matched(topics: Sequence[ImuTopic], motion: Motion) -> list[Array]:
    """Where up is and what is felt, at each row of the motion. Nothing if they share no time."""
    matched = latest([topic.series() for topic in topics], motion.log_time)
    return [
        np.array([matched.get(name, np.zeros(len(motion.time))) for name in names])
        for names in (_UP, _ACCELERATION)
        if _UP[0] in matched
    ]


def _guessed_axes(up: Array, shown: tuple[int, float] | None, notes: list[str]) -> Array | None:
    """Gravity shows which axis is up, and changes of speed show which is forward."""
    if shown:
        name = f"{'-' if shown[1] < 0 else ''}{'xyz'[shown[0]]}"
        notes.append(f"The IMU's {name} axis points forward, as its accelerations show.")
        return _axes(up, *shown)
    if _upward(up)[0]:
        notes.append("The IMU is not used, as its x axis is upright; record /tf_static.")
        return None
    notes.append("The IMU's x axis is taken to point forward; if not, record /tf_static.")
    return _axes(up, 0, 1)


def _shown_forward(up: Array, felt: Array, motion: Motion) -> tuple[int, float] | None:
    """The sensor's axis that points forward, and its sign."""
    correlations = np.where(_upward(up), 0, _correlations(up, felt, motion))
    axis = int(abs(correlations).argmax())
    is_shown = abs(correlations[axis]) >= _LEAST_CORRELATION
    return (axis, float(np.sign(correlations[axis]))) if is_shown else None


def _upward(up: Array) -> Array:
    """The sensor's axis that is most nearly upright, as a unit vector that points up."""
    usual = np.median(up[:, np.isfinite(up[0])], axis=1)
    return np.sign(usual) * np.eye(3)[abs(usual).argmax()]


def _axes(up: Array, axis: int, sign: float) -> Array:
    forward = sign * np.eye(3)[axis]
    return np.array([forward, np.cross(_upward(up), forward)])


def _correlations(up: Array, felt: Array, motion: Motion) -> Array:
    """The correlation of each axis's acceleration with the odometry's."""
    seconds = np.diff(motion.time, prepend=np.nan)
    driven = np.diff(motion.forward, prepend=np.nan) / np.where(seconds > 0, seconds, np.nan)
    is_known = np.isfinite(driven + felt.sum(axis=0) + up[0])
    if is_known.sum() < _LEAST_ROWS:
        return np.zeros(3)
    driven, felt, up = driven[is_known], felt[:, is_known], up[:, is_known]
    if np.median(np.linalg.norm(felt, axis=0)) > _GRAVITY / 2:  # some drivers take gravity out
        felt = felt - _GRAVITY * up
    felt, driven = felt - felt.mean(axis=1, keepdims=True), driven - driven.mean()
    # The floor keeps an axis that feels only rounding errors from correlating.
    spreads = np.maximum(felt.std(axis=1), _NOISE) * max(driven.std(), _NOISE)
    return felt @ driven / len(driven) / spreads
