"""Lays planned features along what the robot then drove.

Believing in more load than was carried would flatter the model. So where plans overlap, the
load is the lowest of them, and any other feature is unknown unless they agree.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Array
from ..sensors.odometry import LAPSE_SECONDS, ODOMETRY_ERROR, SET_OFF_M, STANDING, Motion
from ..sensors.series import steps_of
from .plans import LOAD, RecordedPlan

_STOP_SECONDS = 30.0  # long enough to unload, which ends a request that has no distance
_OPEN_SECONDS = 3600.0  # the longest that a request with no distance or time holds


class _Drive:
    """Running totals, with an entry for each row."""

    def __init__(self, motion: Motion) -> None:
        (steps, is_gap, longest), speed = steps_of(motion.time), abs(motion.speed)
        usual = float(np.median(steps))
        steps[is_gap] = 0
        self.is_moving = speed > STANDING
        self.metres = np.where(self.is_moving, speed * steps, 0).cumsum()
        self.driving = (steps * self.is_moving).cumsum()
        self._elapsed = steps.cumsum()
        stood = self._elapsed - np.maximum.accumulate(self._elapsed * self.is_moving)
        self._stood, self._gaps = stood, np.flatnonzero(is_gap)
        self._log_time = np.maximum.accumulate(motion.log_time)
        pace = float(np.median(np.diff(self._log_time))) / usual if usual > 0 else 1.0
        self._longest_lead = longest * pace

    def row_of(self, plan: RecordedPlan) -> int | None:
        """None if the odometry does not show what followed it."""
        row = int(self._log_time.searchsorted(plan.log_time))
        is_seen = (
            row < len(self.metres) and self._log_time[row] - plan.log_time <= self._longest_lead
        )
        return row if is_seen else None

    def leg_ends(self, plan: RecordedPlan, start: int, scale: float) -> list[int]:
        """The row after each leg, if the legs are `scale` times as long as planned."""
        ends, row, last = [], start, len(self.metres) - 1
        metres = self.metres[start]
        for leg in plan.legs:
            if leg.metres:
                metres += scale * leg.metres
                row = int(self.metres.searchsorted(metres, "right"))
            if leg.seconds:
                seconds = self.driving[min(row, last)] + scale * leg.seconds
                row = int(self.driving.searchsorted(seconds, "right"))
                metres = self.metres[min(row, last)]
            if not (leg.metres or leg.seconds):
                row = int(self._elapsed.searchsorted(self._elapsed[start] + _OPEN_SECONDS))
            ends.append(row)
        return ends

    def lapse(self, plan: RecordedPlan, start: int, stop: int) -> int:
        """The first row up to `stop` at which the plan is too old, or its progress is lost."""
        if (gap := self._gaps.searchsorted(start, "right")) < len(self._gaps):
            stop = min(stop, int(self._gaps[gap]))
        stood, since = self._stood[start:stop], self._elapsed[start:stop] - self._elapsed[start]
        has_lapsed = np.minimum(stood, since) > LAPSE_SECONDS + plan.wait_seconds
        if not (plan.is_route or plan.legs[0].metres):
            has_set_off = self.metres[start:stop] - self.metres[start] > SET_OFF_M
            has_lapsed |= has_set_off & (stood > _STOP_SECONDS)
        return start + int(has_lapsed.argmax()) if has_lapsed.any() else stop


def planned_columns(
    plans: Sequence[RecordedPlan], names: Sequence[str], motion: Motion
) -> dict[str, Array]:
    """`plans` are in the order of their log times."""
    if not plans or len(motion.time) < 2:
        return {}
    drive = _Drive(motion)
    lowest, highest = (np.full((len(motion.time), len(names)), v) for v in (np.inf, -np.inf))
    for group, stop in _groups(plans, drive):
        for start, plan in group:
            for rows, values in _spans(plan, drive, start, stop, group[0][0]):
                lowest[rows] = np.minimum(lowest[rows], values)
                highest[rows] = np.maximum(highest[rows], values)
    is_known = np.isfinite(lowest) & ((lowest == highest) | [name == LOAD for name in names])
    return {
        name: np.where(is_known[:, index], lowest[:, index], np.nan)
        for index, name in enumerate(names)
        if is_known[:, index].any()
    }


def _groups(
    plans: Sequence[RecordedPlan], drive: _Drive
) -> Iterator[tuple[list[tuple[int, RecordedPlan]], int]]:
    """Plans of which any may be the one driven, each with its row, and the row that ends them."""
    group: list[tuple[int, RecordedPlan]] = []
    ids: set[str] = set()
    busy_until = 0
    for plan in plans:
        if (row := drive.row_of(plan)) is None:
            continue
        if group and drive.metres[row] - drive.metres[group[0][0]] >= SET_OFF_M:
            is_update = bool(plan.mission_id) and ids == {plan.mission_id}
            # Asked on the way, it may be about the next mission.
            if is_update or row >= busy_until or not drive.is_moving[row : row + 2].all():
                yield group, row
                group, ids, busy_until = [], set(), 0
        group.append((row, plan))
        ids.add(plan.mission_id)
        end = drive.leg_ends(plan, row, 1 - ODOMETRY_ERROR)[-1]
        busy_until = max(busy_until, drive.lapse(plan, row, end))
    yield group, len(drive.metres)


def _spans(
    plan: RecordedPlan, drive: _Drive, start: int, stop: int, first: int
) -> Iterator[tuple[slice, tuple[float, ...]]]:
    """The rows on which each leg may have been driven. Its group starts at the row `first`."""
    soonest, last = (drive.leg_ends(plan, start, 1 + sign * ODOMETRY_ERROR) for sign in (-1, 1))
    end = drive.lapse(plan, start, min(stop, soonest[-1]))
    is_on_the_way = drive.metres[start] - drive.metres[first] >= SET_OFF_M
    for leg, begins, ends in zip(plan.legs, [start, *soonest], last):
        yield slice(start, end) if is_on_the_way else slice(begins, min(ends, end)), leg.values
    # Once one alternative is over, the robot may be driving on with anything.
    has_set_off = end < stop and drive.metres[end] - drive.metres[start] >= SET_OFF_M
    if has_set_off and not is_on_the_way:
        yield slice(end, stop), (np.nan,) * len(plan.legs[0].values)
