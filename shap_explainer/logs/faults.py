"""Finds what a log must not be fitted to: stray values, charging, swaps, gaps and clock jumps."""

from collections import Counter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array

STANDING = 0.02  # [m/s]
_LEAST_GAP_SECONDS, _GAP_STEPS = 10, 10
_SPIKE = 0.75  # of the top speed, away from the values on both sides
_ABSURD = 20  # times a meter's highest ordinary value
_JUMPS = {"charge": 0.05, "elevation": 8.0}  # that a sound reading does not make and take back
_STRAY_ROWS, _STRAY_SECONDS = 2000, 120
_SWAP_RISE, _SWAP_FALL = 0.05, 0.2  # of the charge, from one row to the next
_FLICKER = 0.015  # of the charge: a gauge in whole per cents can step up and back
_FULL, _DOCKED_SECONDS = 0.99, 1800


def without_strays(
    time: Array, columns: dict[str, Array], left_out: Counter[str]
) -> dict[str, Array]:
    """Each stray value gives way to the one before it."""
    cleaned = dict(columns)
    for name in sorted(columns.keys() & {"speed", "power", "current", *_JUMPS}):
        (known,) = np.isfinite(columns[name]).nonzero()
        if len(known) > 2 and (is_stray := _strays(name, time[known], columns[name][known])).any():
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
        ("clock jumps", ~(steps >= 0)),
        ("gaps", steps > max(_LEAST_GAP_SECONDS, _GAP_STEPS * usual)),
        ("swaps", (abs(other_pack) > 0) | (rise > _SWAP_RISE) | (rise < -_SWAP_FALL)),
    ):
        left_out[name] += int((is_fault & ~found).sum())
        found |= is_fault
    return found


def is_charging(seconds: Array, charge: Array, watts: Array, says_so: Array) -> bool:
    """For one spell of standing. A docked robot that is full draws nothing, and says nothing."""
    charge, is_metered = charge[np.isfinite(charge)], np.isfinite(watts)
    if (says_so == 1).any() or (is_metered.any() and watts[is_metered] @ seconds[is_metered] <= 0):
        return True
    if not len(charge):
        return False
    has_risen = charge[-1] > charge[0] + 1e-3
    has_risen |= (charge - np.minimum.accumulate(charge)).max() > _FLICKER
    is_docked = charge[0] > _FULL or (seconds.sum() > _DOCKED_SECONDS and charge[-1] >= charge[0])
    return bool(has_risen or is_docked)


def runs(flags: Array) -> list[slice]:
    """Where the flags are true."""
    edges = np.flatnonzero(np.diff(flags.astype(int), prepend=0, append=0)).tolist()
    return [slice(*pair) for pair in zip(edges[::2], edges[1::2])]


def _strays(name: str, time: Array, values: Array) -> Array:
    if name in _JUMPS:
        return _excursions(time, values, _JUMPS[name])
    top = float(np.quantile(abs(values), 0.99))
    if name != "speed":  # a meter's peaks are real, and to drop them would flatter the robot
        return abs(values) > _ABSURD * (top or np.inf)
    around = np.median(sliding_window_view(np.pad(values, 2, "reflect"), 5), axis=1)
    is_reversed = (values * around < 0) & (abs(values - around) > _SPIKE * top / 2)
    return is_reversed | (abs(values - around) > _SPIKE * (top or np.inf))


def _excursions(time: Array, values: Array, jump: float) -> Array:
    """Values that a jump leads to, and that a jump soon takes back."""
    is_stray, is_jump = np.zeros(len(values), bool), abs(np.diff(values)) > jump
    for row in np.flatnonzero(is_jump).tolist():
        later = slice(row + 1, row + 1 + _STRAY_ROWS)
        since = time[later] - time[row]
        is_soon = np.logical_and.accumulate((since >= 0) & (since <= _STRAY_SECONDS))
        is_back = is_soon & is_jump[row:][:_STRAY_ROWS] & (abs(values[later] - values[row]) <= jump)
        if not is_stray[row] and is_back.any():
            is_stray[row + 1 : row + 1 + is_back.argmax()] = True
    return is_stray


def _held(columns: dict[str, Array], name: str, count: int) -> Array:
    """The last known value, so that a swap also shows across a silence."""
    values = columns.get(name, np.full(count, np.nan))
    return values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(count)))]
