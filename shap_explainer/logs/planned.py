"""Logs as a planner would have asked about them: distances at a cruising speed, and waits."""

import numpy as np

from ..arrays import Array, Number
from ..rules.verdict import Need, Rules
from ..spec.model import Unplanned
from ..tracking.delays import LONGEST_STOP_SECONDS, Delays
from .driving import Driving, Predict
from .faults import runs

_LEG_SECONDS = 300.0  # of driving, over which one cruising speed is taken to hold
_CRUISING = 0.7  # the quantile of its speeds, by distance


class Planned:
    """Each array has an entry for each segment of the driving."""

    def __init__(self, driving: Driving, rules: Rules) -> None:
        assert rules.speed is not None
        speed, seconds, trip = driving.columns[rules.speed], driving.seconds, driving.trip
        self._driving, self._rules = driving, rules
        self._metres = speed * seconds / rules.seconds_a_metre
        self._is_stop, starts_a_leg = np.zeros(len(trip), bool), np.diff(trip, prepend=-1) > 0
        for stop in runs(~driving.is_moving):
            is_on_the_way = stop.start > 0 and stop.stop < len(trip)
            is_short = seconds[stop].sum() < LONGEST_STOP_SECONDS
            self._is_stop[stop] = (
                is_short and is_on_the_way and trip[stop.start - 1] == trip[stop.stop]
            )
            starts_a_leg[stop.start] |= not is_short

        self.columns = driving.columns.copy()
        for part in np.split(np.arange(len(trip)), np.flatnonzero(starts_a_leg)[1:]):
            moving = part[speed[part] > 0]
            count = max(round(seconds[moving].sum() / _LEG_SECONDS), 1)
            for leg in filter(len, np.array_split(moving, count)):
                by_speed = leg[speed[leg].argsort()]
                metres = self._metres[by_speed].cumsum()
                cruising = by_speed[metres.searchsorted(_CRUISING * metres[-1])]
                self.columns[rules.speed, leg] = speed[cruising]
        self._need = Need(seconds / 60 * ((speed == 0) & ~self._is_stop), self._metres)
        self._minutes = rules.planned_minutes([*self.columns], self._need)

    def unplanned(self, rows: Array | slice = slice(None)) -> Unplanned:
        minutes, is_driving = self._driving.seconds / 60, self._metres > 0
        totals = (
            self._metres,
            minutes * self._is_stop,
            minutes * is_driving,
            self._minutes * is_driving,
        )
        return Delays.of(*(float(each[rows].sum()) for each in totals)).unplanned(None, 1e-9)

    @np.errstate(all="ignore")
    def costs(self, predict: Predict, idle_rates: Number, rates: Unplanned) -> Array:
        """`idle_rates` is the cost of a minute of standing."""
        is_moving = self._driving.is_moving
        driving = np.where(is_moving, self._minutes / np.maximum(predict(self.columns), 0), 0)
        unplanned = self._rules.unplanned_minutes([*self.columns], self._need, rates)
        return np.asarray(driving + idle_rates * (unplanned + self._minutes * ~is_moving))
