"""Replays logs through the battery's estimator, as the node would have heard them."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..battery.cell import CHARGE
from ..battery.state import Datasheet, Estimator
from ..battery.step import step
from ..battery.window import BatterySample
from ..sensors.odometry import STANDING
from .samples import Samples

_ROW_SECONDS = 1.0  # faster logs are thinned to this


def estimate(logs: Sequence[Samples], datasheet: Datasheet) -> Estimator:
    """Gives each log its `charging`, and a `charge` where it has no sound gauge."""
    state = Estimator()
    state.use(datasheet)
    found = [_replayed(log, state) for log in logs]
    if is_by_volts := bool(state.cells and math.isnan(state.gauge)):
        # The first pass has shown what the pack and its gauge are like.
        found = [_replayed(log, state) for log in logs]
    for log, (charge, is_charging) in zip(logs, found):
        log.columns["charging"] = is_charging
        if is_by_volts:
            log.columns["charge"] = charge
    return state


@np.errstate(all="ignore")
def _replayed(log: Samples, state: Estimator) -> tuple[Array, Array]:
    """For each row, the charge by the volts, and whether the robot is charging."""
    is_taken = np.diff(log.time // _ROW_SECONDS, prepend=-np.inf) != 0

    def column(name: str) -> Array:
        return log.columns.get(name, np.full(len(log.time), np.nan))[is_taken]

    seconds, volts = np.diff(log.time[is_taken], prepend=-np.inf), column("voltage")
    amps = column("current") if "current" in log.columns else column("power") / volts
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
