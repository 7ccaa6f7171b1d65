"""Tells a robot on its dock from one that waits. In doubt it is charging, which is left out."""

import numpy as np

from ..arrays import Array
from ..battery.wear import GAUGE_STEP
from .faults import runs

_NUDGE = 0.5  # [m] that odometry may show of a parked robot
_BRAKING_SECONDS = 10  # for which a meter may still show what the brakes gave back
_LATE_SECONDS = 90  # after which even a slow gauge has reported
_RISE = 1e-3  # of the charge
_FLICKER = 0.015  # of the charge: a gauge in whole per cents can step up and back
_FULL, _DOCKED_SECONDS = 0.99, 1800


def charging_spells(
    seconds: Array, speed: Array, watts: Array, charge: Array, says_so: Array, idle_load: float
) -> list[slice]:
    """The steps of each spell. `charge` and `says_so` are by row; `seconds` is NaN at a break.

    `idle_load` is what the model gives for standing, in batteries an hour.
    """
    is_parked = np.isfinite(seconds)
    for move in runs(is_parked & (speed > 0)):
        is_parked[move] = speed[move] @ seconds[move] < _NUDGE
    clock, spells = np.nan_to_num(seconds).cumsum(), []
    for stop in runs(is_parked):
        # A slow gauge shows the last of the charging when the robot has left.
        late = slice(stop.stop, clock.searchsorted(clock[stop.stop - 1] + _LATE_SECONDS))
        is_unbroken = np.logical_and.accumulate(np.isfinite(seconds[late]))
        after = charge[late.start : late.stop + 1]
        is_peak = is_unbroken & (after[1:] > np.fmax.accumulate(np.nan_to_num(after))[:-1])
        spell = slice(stop.start, stop.stop + np.flatnonzero(is_peak).max(initial=-1) + 1)
        gauge = charge[spell.start : spell.stop + 1]
        if (says_so[stop.start : stop.stop + 1] == 1).any() or (
            seconds[stop].sum() > _BRAKING_SECONDS
            and _is_charging(seconds[stop], watts[stop], gauge[np.isfinite(gauge)], idle_load)
        ):
            spells.append(spell)
    return spells


def _is_charging(seconds: Array, watts: Array, gauge: Array, idle_load: float) -> bool:
    """A docked robot that is full, or at its dock's limit, draws nothing and says nothing."""
    is_metered = np.isfinite(watts)
    if is_metered.any() and watts[is_metered] @ seconds[is_metered] <= 0:
        return True
    if seconds @ (watts <= 0) > _LATE_SECONDS:  # it waited for a part of the time only
        return True
    if not len(gauge):
        return False
    fall, rise = gauge[0] - gauge[-1], (gauge - np.minimum.accumulate(gauge)).max()
    expected = idle_load * seconds.sum() / 3600
    is_held = seconds.sum() > _DOCKED_SECONDS and fall < _FLICKER
    is_held |= not is_metered.any() and fall < expected / 2 - GAUGE_STEP / 2
    return bool(fall < -_RISE or rise > _FLICKER or gauge[0] > _FULL or is_held)
