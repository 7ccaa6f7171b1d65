"""How a robot's use varies along its logged trips, by the code that learns it from missions."""

import numpy as np

from ..arrays import Array
from ..battery.wear import GAUGE_STEP
from ..logs.driving import Driving
from ..spec.model import Habits
from ..tracking.drain import Drain, habits_from
from ..tracking.gauge import Gauge

_LAST_TRIPS = 100  # earlier ones would be forgotten anyway


def habits_of(driving: Driving, costs: Array, watt_hours_of_full: Array) -> Habits | None:
    """`costs` has each segment's predicted use. None if no trip moves a gauge."""
    used = np.where(np.isnan(driving.used), driving.watt_hours / watt_hours_of_full, driving.used)
    evidence = Drain().evidence
    for trip in range(driving.trips)[-_LAST_TRIPS:]:
        rows = (driving.trip == trip) & np.isfinite(used + costs)
        readings = 1 - GAUGE_STEP * (used[rows].cumsum() / GAUGE_STEP).round()
        gauge, drain = Gauge(1.0, 1.0), Drain()
        columns = costs[rows], driving.is_moving[rows], driving.seconds[rows], readings
        for cost, is_moving, seconds, reading in zip(*(each.tolist() for each in columns)):
            gauge.expect(cost, is_moving)
            if gauge.see(reading, seconds, is_unseen=False, is_still=not is_moving):
                gauge.jump_to(reading)
            drain.mark(gauge)
        evidence = drain.added_to(evidence, gauge, float(costs[rows] @ driving.is_moving[rows]))
    return habits_from(evidence[0]) if evidence[0] else None
