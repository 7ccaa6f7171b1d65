"""Finds what a log must not be fitted to: stray values, stuck meters, swaps, gaps and jumps."""

from collections import Counter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array
from ..sensors.charge import GAUGE_JUMP

_LEAST_GAP_SECONDS, _GAP_STEPS = 10, 10
_CRAWL = 0.1  # [m/s] beyond the jitter of a parked robot
_SPIKE = 0.75  # of the top speed, away from the values on both sides
_ABSURD = 20  # times a meter's highest ordinary value
_JUMPS = {"charge": GAUGE_JUMP, "elevation": 8.0}  # no sound reading jumps so far and comes back
_STRAY_ROWS, _STRAY_SECONDS, _EDGE_ROWS = 2000, 120, 3
_SWAP_FALL = 0.11  # of the charge from one row to the next, which is more than any gauge steps
_STUCK_SECONDS = 60


@np.errstate(invalid="ignore")
def without_strays(
    time: Array, columns: dict[str, Array], left_out: Counter[str]
) -> dict[str, Array]:
    """Each stray value gives way to the one before it."""
    columns = {name: np.where(np.isinf(each), np.nan, each) for name, each in columns.items()}
    cleaned, is_driving = dict(columns), abs(columns["speed"]) > _CRAWL
    for name in sorted(columns.keys() & {"speed", "power", "current", *_JUMPS}):
        (known,) = np.isfinite(columns[name]).nonzero()
        if len(known) <= 2 * _EDGE_ROWS:
            continue
        if (is_stray := _strays(name, time[known], columns[name][known], is_driving[known])).any():
            left_out["stray values"] += int(is_stray.sum())
            before = np.maximum.accumulate(np.where(is_stray, -1, np.arange(len(known))))
            cleaned[name] = columns[name].copy()
            cleaned[name][known] = np.where(before < 0, np.nan, columns[name][known[before]])
    return cleaned


def breaks(
    time: Array, columns: dict[str, Array], is_new_trip: Array, left_out: Counter[str]
) -> Array:
    """For each step from a row to the next, whether it says nothing of the driving."""
    steps = np.diff(time)
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    rise, other_pack = (np.diff(_held(columns, name, len(time))) for name in ("charge", "pack"))
    found = is_new_trip.copy()
    for name, is_fault in (
        ("clock jumps", ~(np.isfinite(steps) & (steps >= 0))),
        ("gaps", steps > max(_LEAST_GAP_SECONDS, _GAP_STEPS * usual)),
        ("swaps", (abs(other_pack) > 0) | (rise > GAUGE_JUMP) | (rise < -_SWAP_FALL)),
    ):
        left_out[name] += int((is_fault & ~found).sum())
        found |= is_fault
    return found


def stuck_spells(meter: Array, seconds: Array, speed: Array) -> list[slice]:
    """Where a meter reads the same for driving as for standing, or reads 0 on a long drive."""
    spells = []
    for same in runs(np.diff(meter) == 0):
        if same.stop - same.start > _EDGE_ROWS:
            spell = slice(same.start, same.stop + 1)
            driven, stood = (
                seconds[spell] @ (speed[spell] > 0),
                seconds[spell] @ (speed[spell] == 0),
            )
            if driven >= _STUCK_SECONDS and (meter[same.start] == 0 or stood >= _STUCK_SECONDS / 2):
                spells.append(spell)
    return spells


def runs(flags: Array) -> list[slice]:
    """Where the flags are true."""
    edges = np.flatnonzero(np.diff(flags.astype(int), prepend=0, append=0)).tolist()
    return [slice(*pair) for pair in zip(edges[::2], edges[1::2])]


def _strays(name: str, time: Array, values: Array, is_driving: Array) -> Array:
    """What is ordinary goes by the driving, since a robot may be parked for most of a log."""
    if name in _JUMPS:
        return _excursions(time, values, _JUMPS[name])
    if not is_driving.any():
        return is_driving
    is_absurd = abs(values) > _ABSURD * (np.quantile(abs(values[is_driving]), 0.9) or np.inf)
    if name != "speed":  # a meter's peaks are real, and to drop them would flatter the robot
        return np.asarray(is_absurd)
    top = float(np.quantile(abs(values[is_driving & ~is_absurd]), 0.99))
    around = np.median(sliding_window_view(np.pad(values, 2), 5), axis=1)
    is_reversed = (values * around < 0) & (abs(values - around) > _SPIKE * top / 2)
    return is_absurd | is_reversed | (abs(values - around) > _SPIKE * top)


def _excursions(time: Array, values: Array, jump: float) -> Array:
    """Values that a jump leads to, and that a jump soon takes back or the log ends on."""
    is_stray, is_jump = np.zeros(len(values), bool), abs(np.diff(values)) > jump
    for row in np.flatnonzero(is_jump).tolist():
        later = slice(row + 1, row + 1 + _STRAY_ROWS)
        since = time[later] - time[row]
        is_soon = np.logical_and.accumulate((since >= 0) & (since <= _STRAY_SECONDS))
        is_back = is_soon & is_jump[row:][:_STRAY_ROWS] & (abs(values[later] - values[row]) <= jump)
        if not is_stray[row] and is_back.any():
            is_stray[row + 1 : row + 1 + is_back.argmax()] = True
    for way in (1, -1):
        at_edge = (is_jump & ~is_stray[:-1] & ~is_stray[1:])[::way][:_EDGE_ROWS]
        is_stray[::way][: np.flatnonzero(at_edge).max(initial=-1) + 1] = True
    return is_stray


def _held(columns: dict[str, Array], name: str, count: int) -> Array:
    """The last known value, so that a swap also shows across a silence."""
    values = columns.get(name, np.full(count, np.nan))
    return values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(count)))]
