"""Takes the drift out of an odometry's z, which would show a robot that climbs for free."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..sensors.odometry import STANDING
from ..sensors.series import steps_of
from .samples import Samples
from .segments import as_driven

_CELL_M = 3.0  # within a square of this side, the robot is at the same place
_LEAST_LOOP_M = 100.0  # between two visits, for their heights to show a drift
_LEAST_VISITS = 10


def remove_drift(logs: Sequence[tuple[Samples, Array]]) -> list[str]:
    """Each log has an elevation, and comes with its x and y. Returns the notes.

    A robot that comes back to a place shows its drift. If none does, a net climb may all be drift.
    A drift downwards stays, since it cannot flatter the robot, and it may be a real way down.
    """
    ways, rates, rise = [], [], 0.0
    for log, place in logs:
        seconds, is_gap, _ = steps_of(log.time)
        speed = np.where(is_gap, 0, np.nan_to_num(abs(log.columns["speed"])))
        # One stray speed must not outweigh the rest.
        usual = np.median(speed[speed >= STANDING]) if (speed >= STANDING).any() else 0.0
        metres = np.minimum(speed, 10 * usual) * np.where(speed >= STANDING, seconds, 0)
        heights = as_driven(metres[1:], log.columns["elevation"], Counter())
        ways.append(metres.cumsum())
        rates += _rates_between_visits(ways[-1], place, heights)
        rise += np.diff(heights[np.isfinite(heights)]).sum()
    if len(rates) >= _LEAST_VISITS:
        drift, why = float(np.median(rates)), "as places that were passed twice show"
    else:
        drift = rise / max(sum(way[-1] for way in ways), _CELL_M)
        why = "as no place was passed twice; if the climb is real, also record the way back"
    if not drift > 0:
        return []
    for (log, _), way in zip(logs, ways):
        log.columns["elevation"] = log.columns["elevation"] - drift * way
    note = f"A climb of {drift:.2%} in the odometry's z is taken for drift, {why}."
    return [note] if drift >= 0.0005 else []


def _rates_between_visits(way: Array, place: Array, heights: Array) -> list[float]:
    """The rise for each metre since the robot was first at the same place."""
    rows = np.flatnonzero(np.diff(way // _CELL_M, prepend=-1) * np.isfinite(place.sum(0) + heights))
    x, y = place[:, rows] // _CELL_M
    _, firsts, cells = np.unique(x + 1j * y, return_index=True, return_inverse=True)
    run, rise = (each[rows] - each[rows[firsts[cells]]] for each in (way, heights))
    is_loop = run >= _LEAST_LOOP_M
    return [*(rise[is_loop] / run[is_loop])]
