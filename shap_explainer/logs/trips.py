"""What each trip used, beside what a model gives for it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .driving import Driving

_LONG = 0.05  # of a battery: on a shorter trip, a meter says more than a gauge in whole per cents


class Trips(NamedTuple):
    """The trips on which the robot drove and some use showed. A use is a share of a battery."""

    predicted: Array
    measured: Array
    minutes: Array
    numbers: Array

    @property
    def error(self) -> float:
        return float(np.mean(abs(self.predicted - self.measured) / self.measured))


def trips_of(driving: Driving, costs: Array, watt_hours_of_full: Array | float) -> Trips:
    """`costs` has each segment's predicted share of a battery that holds `watt_hours_of_full`."""
    metered, minutes = driving.watt_hours / watt_hours_of_full, driving.seconds / 60
    gauge, meter = (
        np.array(
            [driving.by_trip(each, np.isfinite(measured)) for each in (costs, measured, minutes)]
        )
        for measured in (driving.used, metered)
    )
    # The choice goes by the prediction, since one by the gauge would favour its high readings.
    gauged_costs, metered_costs = gauge[0], meter[0]
    by_gauge = (gauged_costs >= _LONG) | (metered_costs == 0)
    predicted, measured, minutes = np.where(by_gauge, gauge, meter)
    counts = (measured > 0) & (driving.by_trip(driving.is_moving) > 0)
    return Trips(predicted[counts], measured[counts], minutes[counts], np.flatnonzero(counts))
