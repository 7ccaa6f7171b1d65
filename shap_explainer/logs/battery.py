"""Replays logs through the battery's estimator, as the node would have heard them."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..battery.cell import CHARGE, resting_volts
from ..battery.state import Datasheet, Estimator
from ..battery.step import step
from ..battery.wear import GAUGE_STEP
from ..battery.window import BatterySample
from ..sensors.odometry import STANDING
from ..spec.battery import CHEMISTRIES
from .faults import runs
from .samples import Samples

_ROW_SECONDS = 1.0  # faster logs are thinned to this
_FALL, _LONGEST_STEP = 0.05, 100.0  # of a battery, and seconds


def estimate(logs: Sequence[Samples], datasheet: Datasheet) -> Estimator:
    """Gives each log its `charging` and `energy`, and a `charge` where it has no sound gauge."""
    state = Estimator()
    state.use(datasheet)
    found = [_replayed(log, state) for log in logs]
    lacks_gauge = state.lacks_gauge
    if is_by_volts := lacks_gauge and not state.driver.has_meter:
        # The first pass has shown what the pack and its gauge are like.
        found = [_replayed(log, state) for log in logs]
    for log, (charge, is_charging) in zip(logs, found):
        log.columns["charging"] = is_charging
        if is_by_volts:
            log.columns["charge"] = _once_settled(charge, is_charging == 1)
        elif lacks_gauge:  # the meter knows better than a charge that is worked out from it
            log.columns.pop("charge", None)
    if state.cells and (is_by_volts or _counts_amp_hours(logs)):
        chemistry = CHEMISTRIES[state.chemistry]
        for log in logs:
            volts = resting_volts(chemistry, _column(log, "charge"))
            log.columns["energy"] = volts / chemistry.nominal_volts
    return state


@np.errstate(all="ignore")
def _counts_amp_hours(logs: Sequence[Samples]) -> bool:
    """Whether equal falls of the gauge take more equal amp-hours than watt-hours."""
    totals = []
    for log in logs:
        seconds, charge = np.diff(log.time, prepend=np.nan), _column(log, "charge")
        drawn = np.where(seconds <= _LONGEST_STEP, seconds * _amps(log), np.nan)
        level = np.floor(charge / _FALL + 1e-6)
        (ends,) = np.diff(level, prepend=np.nan).nonzero()
        is_whole = np.diff(level[ends], prepend=np.nan) == -1
        sums = [np.add.reduceat(each, ends) for each in (drawn, drawn * _column(log, "voltage"))]
        totals.append(np.array(sums)[:, :-1][:, is_whole[:-1] & is_whole[1:]])
    logarithms = np.log(abs(np.hstack(totals)))
    amp_hours, watt_hours = logarithms[:, np.isfinite(logarithms).all(axis=0)]
    return len(amp_hours) > 2 and bool(amp_hours.std() < watt_hours.std())


def _once_settled(charge: Array, is_charging: Array) -> Array:
    """A first guess from the volts is too low, and its rise to the truth would hide the use."""
    for run in runs(~is_charging):
        highest_later = np.fmax.accumulate(charge[run][::-1])[::-1]
        charge[run][charge[run] < highest_later - GAUGE_STEP] = np.nan
    return charge


def _column(log: Samples, name: str) -> Array:
    return log.columns.get(name, np.full(len(log.time), np.nan))


def _amps(log: Samples) -> Array:
    return log.columns.get("current", _column(log, "power") / _column(log, "voltage"))


@np.errstate(all="ignore")
def _replayed(log: Samples, state: Estimator) -> tuple[Array, Array]:
    """For each row, the charge by the volts, and whether the robot is charging."""
    is_taken = np.diff(log.time // _ROW_SECONDS, prepend=-np.inf) != 0

    def column(name: str) -> Array:
        return _column(log, name)[is_taken]

    seconds, volts = np.diff(log.time[is_taken], prepend=-np.inf), column("voltage")
    amps = _amps(log)[is_taken]
    measured = np.where(seconds >= 0, seconds, np.inf), column("charge"), volts, amps
    flags = column("charging") == 1, abs(column("speed")) >= STANDING
    found = []
    for *numbers, celsius, says_so, is_moving in zip(
        *(each.tolist() for each in (*measured, column("temperature"), *flags))
    ):
        elapsed, gauge, pack_volts, pack_amps = numbers
        sample = BatterySample(
            elapsed, gauge, pack_volts, pack_amps, math.nan, celsius, says_so, is_moving
        )
        step(state, sample)
        is_heard = state.belief and state.cells and pack_volts > 0
        charge = state.belief.mean.item(CHARGE) if state.belief and is_heard else math.nan
        found.append((charge, state.charging.is_charging))
    charge, is_charging = np.array(found).reshape(-1, 2)[is_taken.cumsum() - 1].T
    return charge, is_charging
