"""Odometry and IMU messages as steps of driving or standing, while they arrive.

It reads a window of the latest messages with the code that reads a whole bag for `fit`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .cross_check import CrossCheck
from .imu import ImuTopic, slope_and_axes
from .odometry import SET_OFF_M, STANDING, Motion, OdometryTopic
from .series import WINDOW, steps_of

_NUDGE_SECONDS = 60.0  # after which a movement of under a metre is forgotten


class Step(NamedTuple):
    seconds: float
    metres: float = 0.0  # negative in reverse, and 0 when standing
    slope: float = math.nan  # [%]
    is_gap: bool = False  # the metres are then a straight line, and the seconds may be a jump
    stamp: float = 0.0  # [s] of its end, on the odometry's clock
    place: tuple[float, float] = (math.nan, math.nan)  # [m] x and y at its end, if they make sense
    height: float = math.nan  # [m] likewise


class Odometer:
    def __init__(self, last_row: Sequence[float] = ()) -> None:
        """With the `last_row` of an earlier run, the time between the runs is a gap."""
        self.odometry, self.imu = OdometryTopic(), ImuTopic()
        self.odometry.rows.add(last_row)
        self.longest_step = 0.0  # [s] that is no gap at this topic's rate
        self._check = CrossCheck()
        self._has_stamps = True
        self._rows_read = len(self.odometry.rows)
        self._axes: Array | None = None
        self._last_metres = 0.0  # of the last step, or 0 while it stands
        self._nudges: list[Step] = []
        self._nudge_age, self._nudged = 0.0, 0j

    @property
    def fault(self) -> str:
        """Names what is not used since it makes no sense, with the fix."""
        of_twist = self._check.twist.fault if self.odometry.top_twist else ""
        faults = of_twist, self._check.poses.fault, self.odometry.publishers.fault, self.imu.fault
        return " ".join(filter(None, faults))

    @property
    def is_in_doubt(self) -> bool:
        """Whether nothing that makes sense says how far the robot has come."""
        lacks_twist = self._check.twist.fault or not self.odometry.has_twist
        return bool(lacks_twist and self._check.poses.fault) or self.odometry.publishers.disagree

    @property
    def last_row(self) -> list[float]:
        """The last that has been read."""
        return self.odometry.rows.columns.T[: self._rows_read][-1:].ravel().tolist()

    @property
    def newest_stamp(self) -> float:
        """Of all that has been heard, on the clock of the steps. It is cheap to ask."""
        if not len(self.odometry.rows):
            return 0.0
        stamp, arrival = self.odometry.rows.last[:2]
        return stamp if self._has_stamps and stamp else arrival

    @property
    def pose_frame(self) -> str:
        return self.odometry.pose_frame

    @property
    def unread_seconds(self) -> float:
        """By the stamps."""
        if len(self.odometry.rows) == self._rows_read:
            return 0.0
        stamps = self.odometry.rows.columns[0]
        return abs(float(stamps[-1] - stamps[max(self._rows_read - 1, 0)]))

    @np.errstate(all="ignore")  # a damaged message may hold any number
    def steps(self, top_speed: float) -> list[Step]:
        """Those since the last call. A speed over `top_speed` is a fault, or a reset."""
        steps: list[Step] = []
        if len(self.odometry.rows) > self._rows_read:
            motion = self.odometry.motion(self._check, self._rows_read)
            steps = [*self._without_nudges(self._read(motion, top_speed))]
        self.odometry.rows.keep_last(WINDOW)
        self.imu.rows.keep_last(WINDOW)
        self._rows_read = len(self.odometry.rows)
        return steps

    def _read(self, motion: Motion, top_speed: float) -> Iterator[tuple[Step, complex]]:
        """The new steps, each with its way forward and to the left."""
        seconds, is_gap, self.longest_step = steps_of(motion.time)
        speed, self._has_stamps = motion.speed, motion.time[-1] != motion.log_time[-1]
        is_gap |= ~(abs(speed) <= top_speed)
        line = np.hypot(*np.diff(motion.place, prepend=np.nan))
        was_reset = np.hypot(*motion.place) < SET_OFF_M
        bridged = np.where((line <= top_speed * seconds) & ~was_reset, line, 0)
        metres = np.where(is_gap, bridged, speed * seconds * (abs(speed) >= STANDING))
        is_new = motion.rows >= max(self._rows_read, 1)
        slopes = np.where(is_gap, np.nan, self._slopes(motion) if metres[is_new].any() else np.nan)
        columns = (np.fmax(seconds, 0), metres, slopes, is_gap, motion.time)
        places = zip(*motion.place[:, is_new].tolist())
        heights = motion.height[is_new].tolist()
        steps = map(Step, *(column[is_new].tolist() for column in columns), places, heights)
        return zip(steps, ((motion.forward + 1j * motion.leftward) * seconds)[is_new].tolist())

    def _slopes(self, motion: Motion) -> Array | float:
        if self.imu.why_unusable:
            return math.nan
        slopes, self._axes = slope_and_axes(self.imu, motion, self._axes)
        return math.nan if slopes is None else slopes

    def _without_nudges(self, steps: Iterator[tuple[Step, complex]]) -> Iterator[Step]:
        """After a stop or a reversal it stands until it is a metre away, as a speed may jitter."""
        for step, way in steps:
            if step.is_gap:
                yield step if step.metres >= SET_OFF_M else step._replace(metres=0.0)
                continue
            self._last_metres = step.metres if step.metres * self._last_metres > 0 else 0.0
            if self._last_metres or not step.metres:
                yield step
            else:
                self._nudges.append(step)
                self._nudged += way
            self._nudge_age += step.seconds if self._nudges else 0.0
            if abs(self._nudged) >= SET_OFF_M:
                yield from self._nudges
                self._last_metres = self._nudges[-1].metres
                self._nudges, self._nudge_age, self._nudged = [], 0.0, 0j
            elif self._nudge_age > _NUDGE_SECONDS:
                seconds = sum(each.seconds for each in self._nudges)
                yield step._replace(seconds=seconds, metres=0.0, slope=math.nan)
                self._nudges, self._nudge_age, self._nudged = [], 0.0, 0j
