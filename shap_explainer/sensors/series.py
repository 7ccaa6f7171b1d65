"""A topic's values by their log time, and how topics with different rates are matched."""

import math
import struct
from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array

LARGEST_READING = 1e30  # some drivers give the largest float for a value that they lack
_LEAST_STEP = 0.095  # [s] a little under a tenth, so that a jittery 10 Hz stays whole
_MISSED_MESSAGES = 3  # after which a value is stale
_STAMP = {True: struct.Struct("<4xiI"), False: struct.Struct(">4xiI")}
GAP_SECONDS = 5.0  # without odometry, after which the place on a route is lost
WINDOW = 300  # rows over which a driver is judged, which is half a minute or more


class Rows:
    """A growing table of numbers, which takes 8 bytes for each."""

    def __init__(self, width: int) -> None:
        self._width, self._numbers = width, array("d")
        self.add = self._numbers.extend

    def __len__(self) -> int:
        return len(self._numbers) // self._width

    @property
    def last(self) -> Sequence[float]:
        return self._numbers[-self._width :]

    def keep_last(self, count: int) -> None:
        self._numbers = self._numbers[-count * self._width :]
        self.add = self._numbers.extend

    @property
    def columns(self) -> Array:
        """The table by column, with NaN for what no sensor gives. Add no row while it is in use."""
        table = np.frombuffer(self._numbers).reshape(-1, self._width)
        table[~(abs(table) <= LARGEST_READING)] = np.nan
        return table.T


class Thinning:
    """Keeps up to ten messages for each second of their own clock, which may be a simulator's."""

    def __init__(self) -> None:
        self._kept_stamp = self._kept_time = self._last_stamp = -math.inf
        self._kept_before = -math.inf  # two publishers with their own clocks take turns

    def keeps(self, stamp: float, log_time: float) -> bool:
        step = min(abs(stamp - self._kept_stamp), abs(stamp - self._kept_before))
        if stamp == self._last_stamp:
            step = abs(log_time - self._kept_time)
        self._last_stamp = stamp
        if step < _LEAST_STEP:
            return False
        self._kept_before, self._kept_stamp, self._kept_time = self._kept_stamp, stamp, log_time
        return True


class Series(NamedTuple):
    log_time: Array  # [s]
    columns: dict[str, Array]


def stamp_of(data: bytes) -> float:
    """The stamp in a serialized message's header. The second byte gives the byte order."""
    sec, nanosec = _STAMP[data[1:2] == b"\x01"].unpack_from(data)
    return sec + nanosec / 1e9


def fresh_stamps(stamps: Array) -> Array | None:
    """Whether each stamp is set and new. None if most are not, since they are then no clock."""
    is_fresh = (stamps != 0) & (np.diff(stamps, prepend=np.nan) != 0)
    return is_fresh if is_fresh.mean() > 0.75 else None


def steps_of(time: Array) -> tuple[Array, Array, float]:
    """The seconds up to each row, whether they are a gap or a jump, and the longest that is not."""
    steps = np.diff(time, prepend=time[0])
    usual = float(np.median(steps)) if len(steps) > 2 * _MISSED_MESSAGES else 0.0
    longest = max(GAP_SECONDS, _MISSED_MESSAGES * usual)
    return steps, ~((steps >= 0) & (steps <= longest)), longest


def latest(sources: Iterable[Series], log_time: Array) -> dict[str, Array]:
    """Each column's latest value at these times, or NaN where that is stale."""
    matched: dict[str, Array] = {}
    for times, columns in sources:
        if len(times) < 2:
            continue
        order = times.argsort(kind="stable")
        times = times[order]
        before = times.searchsorted(log_time, "right") - 1
        # A high quantile, since messages often reach a recorder in bursts.
        period = np.sort(np.diff(times))[int(0.9 * (len(times) - 2))]
        is_fresh = (before >= 0) & (log_time - times[before] <= _MISSED_MESSAGES * period)
        rows = order[before[is_fresh]]
        for name, values in columns.items():
            matched.setdefault(name, np.full(len(log_time), np.nan))[is_fresh] = values[rows]
    return {name: values for name, values in matched.items() if not np.isnan(values).all()}


def local_median(columns: Array) -> Array:
    """Each value's place has the median of the window that it is in. NaN counts as 0."""
    medians, count = np.where(np.isfinite(columns), columns, 0), columns.shape[-1]
    windows = max(count // WINDOW, 1)
    for number in range(windows if count else 0):
        part = medians[..., number * count // windows : (number + 1) * count // windows]
        part[:] = np.sort(part)[..., part.shape[-1] // 2, None]
    return medians


def spread(values: Array) -> float:
    """The highest known value less the lowest."""
    known = values[~np.isnan(values)]
    return float(np.ptp(known)) if len(known) else 0.0
