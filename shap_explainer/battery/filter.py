"""One step of the belief about a cell: it counts the load, and hears the volts and the gauge."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..spec.battery import Chemistry
from . import cell as model
from .belief import Belief
from .cell import AMP_HOURS, BOUNDS, CHARGE, DRIFT, HIDDEN, TRAITS, WANDER, gauge_reading

_VOLTS_ERROR, _DIP_ERROR = 0.03, 0.01  # [V] of the model and the meter, with no load
_SAG_ERROR = 0.4  # of the sag, beside those
_GAUGE_ERROR = 0.01
_FRESH = 0.003  # of a battery, after which the model's error is a new one
_STALEST = 0.02  # of a fresh measurement: what one counts with no load at all
_METER_DRIFT = 0.01  # of a battery in the root of an hour, by a current that a meter overlooks
_JUMP = 0.045  # of a battery, between the gauge and the count
_SURPRISE = 0.25  # [V] between the volts and the model, beside the sag


class Observation(NamedTuple):
    """Of one window. Loads are in batteries an hour, volts of one cell, and NaN is unknown."""

    hours: float
    load: float
    load_error: float  # 0 for one that is metered
    slow_load: float
    hardest_load: float
    celsius: float
    volts: float
    dip: float  # of the lowest volts below those
    gauge: float


def advanced(belief: Belief, chemistry: Chemistry, seen: Observation, may_be_other: bool) -> Belief:
    """`may_be_other` says that the pack may have been charged or swapped unseen."""
    belief = _counted(belief, seen)
    expected, _, reading = map(float, _predicted(chemistry, seen, belief.mean))
    sag = abs(sag_of(belief, chemistry, seen))
    miss = abs(seen.volts - expected) - sag  # which may all be wrong
    jump = seen.gauge - min(max(reading, 0.0), 1.0)
    if math.isnan(seen.gauge):
        is_elsewhere = miss > (_VOLTS_ERROR if may_be_other else _SURPRISE)
    else:
        is_elsewhere = abs(jump) > _JUMP and (may_be_other or not miss <= _SURPRISE)
    if is_elsewhere:
        belief = placed(belief, chemistry, seen)
    elif abs(jump) > _JUMP or (seen.gauge >= 1 and reading > 1):
        belief.mean[DRIFT] += seen.gauge - reading  # the gauge has moved, and the charge has not

    staleness = 1 / math.sqrt(min(max(abs(seen.load) * seen.hours / _FRESH, _STALEST), 1.0))
    dip = abs(_predicted(chemistry, seen, belief.mean)[1])
    errors = _VOLTS_ERROR + _SAG_ERROR * sag, _DIP_ERROR + _SAG_ERROR * dip, _GAUGE_ERROR
    # A gauge that rests at either end says only that the charge is beyond it.
    measured = seen.volts, seen.dip, seen.gauge if 0 < seen.gauge < 1 else math.nan
    belief = belief.updated(
        lambda cells: np.array(_predicted(chemistry, seen, cells)),
        np.array(measured),
        staleness * np.array(errors),
    )
    return belief._replace(mean=belief.mean.clip(*BOUNDS))


def placed(belief: Belief, chemistry: Chemistry, seen: Observation) -> Belief:
    """With the charge taken afresh from the gauge, or else from the volts."""
    cell, drift = belief.mean, TRAITS["drift"].deviation
    if math.isnan(seen.gauge):
        charges = np.linspace(0, 1, 101)
        unloaded, sag = model.volts(chemistry, cell, charges, seen.celsius, seen.slow_load)
        sag = sag * model.bent(seen.load)
        error = chemistry.spread + abs(sag)
        chances = np.exp(-(((unloaded - sag - seen.volts) / error) ** 2) / 2) + 1e-12
        mean = np.average(charges, weights=chances)
        deviation = math.sqrt(np.average((charges - mean) ** 2, weights=chances))
        return belief.restarted(CHARGE, mean, max(deviation, _GAUGE_ERROR))

    # A gauge is set right at full, so it is the more doubtful the lower it reads.
    drift *= min(_GAUGE_ERROR / drift + 2 * (1 - seen.gauge), 1.0)
    belief = belief.restarted(DRIFT, 0.0, drift).restarted(CHARGE, 0.0, _GAUGE_ERROR)
    transition, shift = np.eye(len(cell)), np.zeros(len(cell))
    transition[CHARGE, [DRIFT, HIDDEN]] = cell[HIDDEN] - 1, 1 - seen.gauge
    shift[CHARGE] = cell[HIDDEN] + (1 - cell[HIDDEN]) * seen.gauge
    return belief.moved(transition, shift, 0 * transition)


def _counted(belief: Belief, seen: Observation) -> Belief:
    used, count = seen.load * seen.hours, len(belief.mean)
    transition, shift, noise = np.eye(count), np.zeros(count), WANDER * abs(used)
    transition[CHARGE, AMP_HOURS], shift[CHARGE] = 0.0 if seen.load_error else used, -used
    # The gauge and our own count each overlook some current, and maybe the same.
    overlooked = _METER_DRIFT**2 * seen.hours
    noise[CHARGE, CHARGE] += overlooked / 4 + (seen.load_error * seen.hours) ** 2
    if math.isfinite(seen.gauge):
        noise[DRIFT, DRIFT] += overlooked
        noise[CHARGE, DRIFT] = noise[DRIFT, CHARGE] = -overlooked / 4
    return belief.moved(transition, shift, noise)


def _predicted(chemistry: Chemistry, seen: Observation, cell: Array) -> tuple[Array, Array, Array]:
    unloaded, sag = model.volts(chemistry, cell, cell[CHARGE], seen.celsius, seen.slow_load)
    reading = gauge_reading(cell, cell[CHARGE], cell[DRIFT])
    mean, hardest = (sag * model.bent(each) for each in (seen.load, seen.hardest_load))
    return unloaded - mean, hardest - mean, reading


def sag_of(belief: Belief, chemistry: Chemistry, seen: Observation) -> float:
    """[V] What the load takes from a cell."""
    cell = belief.mean
    resting = model.volts(chemistry, cell, cell[CHARGE], seen.celsius, 0.0)[0]
    return float(resting - _predicted(chemistry, seen, cell)[0])
