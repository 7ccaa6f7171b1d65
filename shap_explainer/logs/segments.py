"""Turns stamped samples into short segments of driving or standing, with what each used."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..sensors.odometry import STANDING
from .charging import charging_spells
from .faults import breaks, runs, stuck_spells
from .samples import SIGNALS, Samples

_SECONDS = 10  # of a segment
_SLOPE_METRES = 20  # heights are averaged over this, as noise in a slope would flatter the fit
_STEEPEST = 0.7  # metres of rise in one of ground
_STOREY, _LEAP = 1.5, 8.0  # [m] a greater rise at a stop is a lift, and in one step a new fix
_SHORTEST_TRIP, _LONGEST_TRIP, _STOP = 300, 2400, 60  # [s]


class Segments(NamedTuple):
    """Each array has an entry for each segment, and NaN for what was not measured."""

    trip: Array  # from 0
    seconds: Array
    used: Array  # of a full battery, by the gauge
    watt_hours: Array  # by the power or the current
    features: dict[str, Array]  # with the speed in m/s, which is 0 when standing


@np.errstate(invalid="ignore", divide="ignore")
def segments_of(
    samples: Samples,
    categorical: Collection[str],
    volts: float,
    left_out: Counter[str],
    idle_load: float = 0.0,
) -> Segments:
    """`volts` stands in for a voltage that was not measured. Faults are counted in `left_out`.

    A step lasts from one row to the next, and has the values of the later one.
    """
    time, columns = samples.time, samples.columns
    unknown = np.full(len(time), np.nan)
    is_new_trip = np.diff(np.zeros(len(time)) if samples.trips is None else samples.trips) != 0
    is_kept = ~breaks(time, columns, is_new_trip, left_out) & np.isfinite(columns["speed"][1:])
    seconds, speed = np.where(is_kept, np.diff(time), 0), abs(columns["speed"][1:])
    speed[~(speed >= STANDING)] = 0
    charge, says_charging = columns.get("charge", unknown), columns.get("charging", unknown)
    watts = _watts(columns, volts, seconds, speed, left_out)
    unbroken = np.where(is_kept, seconds, np.nan)
    for spell in charging_spells(unbroken, speed, watts, charge, says_charging, idle_load):
        left_out["spells of charging"] += 1
        is_kept[spell] = False

    features = {name: column[1:] for name, column in columns.items() if name not in SIGNALS}
    used, slope = unknown[1:].copy(), columns.get("slope", unknown)[1:].copy()
    for part in runs(is_kept):
        rows = slice(part.start, part.stop + 1)
        used[part] = _falls(time[rows], charge[rows])
        if "elevation" in columns and "slope" not in columns:
            metres = speed[part] * seconds[part]
            slope[part] = _slopes(metres, as_driven(metres, columns["elevation"][rows], left_out))
    used *= columns.get("energy", np.ones(len(time)))[1:]
    features |= {"speed": speed, "slope": slope}

    if samples.trips is None:
        trip = _trips(seconds * is_kept, speed, ~is_kept)
    else:
        trip = is_new_trip.cumsum()
    kinds = [trip, (~is_kept).cumsum(), time[:-1] // _SECONDS, speed > 0]
    kinds += [np.isnan(each) for each in (used, watts, *features.values())]
    kinds += [np.nan_to_num(features[name]) for name in categorical if name in features]
    is_kept &= np.isfinite(used) | np.isfinite(watts)
    is_first = np.diff([kind[is_kept] for kind in kinds], prepend=-np.inf).any(axis=0)
    segment = is_first.cumsum() - 1

    def total(by_step: Array) -> Array:
        return np.bincount(segment, by_step[is_kept])

    durations = total(seconds)
    lasts = durations > 0
    means = {
        name: values[is_kept][is_first]
        if name in categorical
        else total(values * seconds) / durations
        for name, values in features.items()
    }
    return Segments(
        np.unique(trip[is_kept][is_first][lasts], return_inverse=True)[1],
        durations[lasts],
        total(used)[lasts],
        total(watts * seconds / 3600)[lasts],
        {name: values[lasts] for name, values in means.items()},
    )


def _watts(
    columns: dict[str, Array], volts: float, seconds: Array, speed: Array, left_out: Counter[str]
) -> Array:
    """The power in each step. Drivers differ in its sign, so driving is taken as positive."""
    unknown = np.full(len(seconds) + 1, np.nan)
    watts = columns.get("power", columns.get("current", unknown))[1:].copy()
    for spell in stuck_spells(watts, seconds, speed):
        left_out["spells of a stuck meter"] += 1
        watts[spell] = np.nan
    if "power" not in columns:
        voltage = columns.get("voltage", unknown)[1:]
        if (voltage > 0).any():
            volts = float(np.median(voltage[voltage > 0]))
        watts *= np.where((voltage > volts / 2) & (voltage < 2 * volts), voltage, volts)
    return watts * (np.sign(np.nansum(watts * seconds * (speed > 0))) or np.nan)


def _falls(time: Array, gauge: Array) -> Array:
    """The charge used in each step. As a coarse gauge changes, it is between its two readings."""
    (known,) = np.isfinite(gauge).nonzero()
    if len(known) < 2:
        return np.full(len(time) - 1, np.nan)
    when, level = time[known], gauge[known]
    (changes,) = np.diff(level).nonzero()
    when, level = (np.r_[x[0], (x[changes] + x[changes + 1]) / 2, x[-1]] for x in (when, level))
    falls = -np.diff(np.interp(time, when, level))
    # A gauge that rests at either of its ends hides what is used.
    is_hidden = np.isnan(np.diff(gauge)) | (gauge[1:] >= 1) | (gauge[:-1] <= 0)
    return np.where(is_hidden, np.nan, falls)


def as_driven(metres: Array, elevation: Array, left_out: Counter[str]) -> Array:
    """The elevation less what lifts and new fixes gave, which would make climbs look cheap."""
    (known,) = np.isfinite(elevation).nonzero()
    rises, ground = np.diff(elevation[known]), np.diff(np.append(0, metres.cumsum())[known])
    spells = [stop for stop in runs(ground == 0) if abs(rises[stop].sum()) > _STOREY]
    spells += runs((ground > 0) & (abs(rises) > _LEAP + ground))
    left_out["lifts and jumps in height"] += len(spells)
    free = np.zeros(len(elevation))
    for spell in spells:
        free[known[1:][spell]] = rises[spell]
    return elevation - free.cumsum()


def _slopes(metres: Array, elevation: Array) -> Array:
    """Each step's slope in per cent, from the mean heights of the ground ahead and behind."""
    along, is_known = np.append(0, metres.cumsum()), np.isfinite(elevation)
    if not (is_known.any() and along[-1] > _SLOPE_METRES):
        return np.full(len(metres), np.nan)
    heights = np.interp(along, along[is_known], elevation[is_known])
    area = np.append(0, (metres * (heights[:-1] + heights[1:]) / 2).cumsum())
    reach = min(_SLOPE_METRES, along[-1] / 2)
    middle = np.clip(along[1:] - metres / 2, reach, along[-1] - reach)
    behind, here, ahead = (np.interp(middle + way * reach, along, area) for way in (-1, 0, 1))
    rise = np.clip((ahead - 2 * here + behind) / reach**2, -_STEEPEST, _STEEPEST)
    return np.where(is_known[1:], 100 * rise / np.sqrt(1 - rise**2), np.nan)


def _trips(seconds: Array, speed: Array, is_break: Array) -> Array:
    """Numbers each step's trip. A trip ends at a break or after a stop, once it is long enough."""
    driven = (seconds * (speed > 0)).cumsum()
    may_start, is_tick = is_break.copy(), np.diff(driven // _STOP, prepend=0) > 0
    for spell in runs(speed == 0):
        may_start[spell.stop : spell.stop + 1] |= seconds[spell].sum() >= _STOP
    starts, before = np.zeros(len(seconds), int), 0.0
    for step in np.flatnonzero(may_start | is_tick).tolist():
        least = _SHORTEST_TRIP if may_start[step] else _LONGEST_TRIP
        if driven[step] - before >= least and driven[-1] - driven[step] >= _SHORTEST_TRIP:
            starts[step], before = 1, driven[step]
    return starts.cumsum()
