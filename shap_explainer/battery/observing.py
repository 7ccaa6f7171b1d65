"""Moves the belief about the cells on by one window of readings."""

import math

from ..spec.battery import CHEMISTRIES
from .belief import Belief
from .cell import AMP_HOURS, CHARGE, MOST_LOAD, SLOW_SECONDS, TRAITS, first_belief, volts
from .filter import Observation, advanced, placed, sag_of
from .state import Estimator
from .window import BatterySample, Window

_PEAKS = 3  # the hardest loads that are kept. The mildest counts, as the others may be stalls.
_PEAK_LIFE = 4.0  # batteries, over which a peak fades by the factor e
_HIDDEN_PEAK = 1.0  # times the load: how far over it the peaks lie that a lone reading hides
_MOST_AMP_HOURS = 1e4
_INFLOW = 0.02  # batteries an hour, from which a current is a charger's
_LIFT = 0.08  # [V] of a cell, from which the same holds for the volts
_LEAST_FALL = 0.5  # of the use, by which the charge falls while the evidence is still rising
_OUTLIVED = 0.06  # [V] over the lowest volts of a cell, which may have been a near thing


def observe(state: Estimator, sample: BatterySample, window: Window, may_be_other: bool) -> None:
    """`may_be_other` says that the pack may have been charged or swapped unseen."""
    if may_be_other:  # so a higher gauge is no voltage that has recovered
        state.driver.last = [math.nan] * 3
    driver, may_be_other, state.was_blind = state.driver, may_be_other or state.was_blind, True
    if not (driver.has_voltmeter and window.volts > 0):
        state.cells = 0 if math.isnan(state.gauge) else state.cells  # nothing gives the charge
        return
    name, cells = _recognised(state, sample, window)
    if not cells:
        state.cells, state.cached_pack = 0, None
        return
    is_new = (name, cells) != (state.chemistry, state.believed_cells) or not state.belief
    state.chemistry, state.cells, state.believed_cells = name, cells, cells
    chemistry, state.was_blind = CHEMISTRIES[name], False
    if is_new or not state.belief:
        state.belief = _first_belief(state, sample, window)
        state.cached_pack, state.outlived = None, math.inf
    if is_new or (may_be_other and not driver.has_meter):
        state.belief = placed(state.belief, chemistry, _observation(state, sample, window))

    was_flowing_in, state.is_flowing_in = state.is_flowing_in, _is_flowing_in(state, sample, window)
    seen = _observation(state, sample, window)
    if seen.load_error and seen.load < 0:  # an unmetered charger lifts the volts by any amount
        seen = seen._replace(volts=math.nan)
    may_be_other |= was_flowing_in and not (state.is_flowing_in or driver.has_meter)
    state.belief = advanced(state.belief, chemistry, seen, may_be_other)

    used, state.slow_load = max(seen.load, 0.0) * seen.hours, seen.slow_load
    state.ceiling -= _LEAST_FALL * used
    state.outlived = min(state.outlived, window.lowest_volts / cells + _OUTLIVED)
    if used and not seen.load_error:
        amps, highest = driver.drawn(window, sample.says_charging)
        peaks = [max(highest, amps * (1 + _HIDDEN_PEAK / window.samples))]
        peaks += [each * math.exp(-used / _PEAK_LIFE) for each in state.peaks]
        state.peaks, state.used = sorted(peaks, reverse=True)[:_PEAKS], state.used + used


def _recognised(state: Estimator, sample: BatterySample, window: Window) -> tuple[str, int]:
    """The chemistry and the cells, once the driver has learnt from this window."""
    driver, seen = state.driver, _observation(state, sample, window)
    sag = sag_of(state.belief, CHEMISTRIES[state.chemistry], seen) if state.belief else 0.0
    is_discharging = seen.load > 0 if driver.polarity else window.moving_seconds >= window.seconds
    driver.learn(window, sag, seen.load * seen.hours, is_discharging)
    return driver.cells(state.spec, window.volts)


def _is_flowing_in(state: Estimator, sample: BatterySample, window: Window) -> bool:
    """By the meter, or else by volts above those of the charge at rest."""
    assert state.belief
    if state.driver.has_meter:
        return not window.moving_seconds and _observation(state, sample, window).load < -_INFLOW
    if not math.isnan(state.gauge) or (state.is_flowing_in and sample.is_moving):
        return False
    cell, chemistry = state.belief.mean, CHEMISTRIES[state.chemistry]
    resting, _ = volts(chemistry, cell, cell[CHARGE], state.known_celsius, 0.0)
    lift = window.volts / state.cells - resting
    return bool(lift > (0.0 if state.is_flowing_in else _LIFT))


def _first_belief(state: Estimator, sample: BatterySample, window: Window) -> Belief:
    nominal = state.cells * CHEMISTRIES[state.chemistry].nominal_volts
    amp_hours = state.spec.watt_hours / nominal or sample.amp_hours
    guess = amp_hours, TRAITS["amp_hours"].deviation
    if not 0.01 < amp_hours < _MOST_AMP_HOURS:
        amps = abs(window.amps) if abs(window.amps) > 0.01 else 1.0
        guess = amps / state.datasheet.usual_load, 1.0
    return first_belief(state.spec, state.datasheet.usual_load, guess)


def _observation(state: Estimator, sample: BatterySample, window: Window) -> Observation:
    """With no meter, the load is the model's usual one, for driving or for standing."""
    amp_hours = math.exp(state.belief.mean[AMP_HOURS]) if state.belief else math.inf
    amps, hardest = state.driver.drawn(window, sample.says_charging)
    load, peak = (min(max(each / amp_hours, -MOST_LOAD), MOST_LOAD) for each in (amps, hardest))
    error, usual = 0.0, state.datasheet.usual_load
    if math.isnan(load):
        moving = window.moving_seconds / window.seconds
        load, error = moving * usual + (1 - moving) * state.datasheet.idle_load, 2 * usual
        is_charging = state.is_flowing_in if math.isnan(state.gauge) else state.charging.is_charging
        if is_charging and state.belief:
            load = -state.charger.rate(state.belief.mean[CHARGE], state.known_celsius)
    slow = load + (state.slow_load - load) * math.exp(-window.seconds / SLOW_SECONDS)
    cells = state.cells or math.nan
    return Observation(
        window.seconds / 3600,
        load,
        error,
        slow,
        load if error else peak,
        state.known_celsius,
        window.volts / cells,
        (window.volts - window.lowest_volts) / cells if hardest > amps else math.nan,
        math.nan if math.isnan(state.gauge) else window.gauge,
    )
