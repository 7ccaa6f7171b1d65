"""The battery as `state, events = step(state, sample)`, with no clock, file or ROS.

The node, `fit` and `score` all know the battery through it.
"""

import math
from enum import Enum, auto

from ..spec.battery import CHEMISTRIES
from . import window as windows
from .belief import Belief
from .cell import (
    AMP_HOURS,
    CHARGE,
    DRIFT,
    MOST_LOAD,
    SLOW_SECONDS,
    TRAITS,
    WANDER,
    first_belief,
    volts,
)
from .filter import Observation, advanced, placed, sag_of
from .state import PEAKS, Estimator
from .wear import GAUGE_STEP
from .window import BatterySample, Window

_OFF_SECONDS = 120.0  # of silence, in which the robot may have been switched off
_PEAK_LIFE = 4.0  # batteries, over which a peak fades by the factor e
_HIDDEN_PEAK = 1.0  # times the load: how far over it the peaks lie that a lone reading hides
_MOST_AMP_HOURS = 1e4
_INFLOW = 0.02  # batteries an hour, from which a current is a charger's
_LIFT = 0.08  # [V] of a cell, from which the same holds for the volts
_LEAST_FALL = 0.5  # of the use, by which the charge falls while the evidence is still rising
_CLEARLY = 0.05  # of a battery, by which the evidence must differ to be counted in its place
_LOW = 0.6  # [V] over a cell's cut-off, within which a silence may be a cut-out
_CREDIBLE = 0.25  # of a battery over the foreseen cut-out; a higher stop is another kind of fault
_ANOTHER_PACK = 5.0  # batteries, over which one pack would change as much
_PACK_SECONDS = 60.0  # for which the cut-out may lag the belief


class BatteryEvent(Enum):
    TOPPED_UP = auto()
    CUT_OUT = auto()


def step(state: Estimator, sample: BatterySample) -> tuple[Estimator, list[BatteryEvent]]:
    """`state` is used up, since copying it at each message would cost too much."""
    was_off = not sample.seconds <= _OFF_SECONDS
    is_swapped = bool(state.serial and sample.serial) and sample.serial != state.serial
    state.serial = sample.serial
    state.driver.hear(sample)
    if is_swapped and (belief := state.belief):
        state.belief = Belief(belief.mean, belief.covariance + _ANOTHER_PACK * WANDER)
    has_gauge = state.driver.has_gauge and not (state.driver.is_gauge_a_voltage and state.cells)
    gauge = sample.gauge if has_gauge else math.nan
    is_fresh = was_off or is_swapped or math.isnan(gauge) != math.isnan(state.gauge)
    is_fresh |= math.isnan(state.charge) and state.driver.has_voltmeter
    if state.driver.is_gauge_a_voltage and math.isnan(gauge) and not math.isnan(state.gauge):
        state.belief = None  # it was learnt by trusting that gauge
    state.gauge, state.celsius = gauge, sample.celsius
    if not math.isnan(sample.air_celsius):
        state.air_celsius = sample.air_celsius
    if is_fresh:
        state.window, state.cached_pack = Window(), None
    state.window.add(sample._replace(seconds=0.0) if is_fresh else sample)
    if is_fresh or state.window.seconds >= windows.SECONDS:
        _close_window(state, sample, was_off or is_swapped)
    state.charge = _charge(state, sample, is_fresh)
    if math.isnan(state.charge):
        return state, []
    events = [BatteryEvent.CUT_OUT] if _has_cut_out(state, sample, was_off) else []
    return state, events + ([BatteryEvent.TOPPED_UP] if _is_topped_up(state, sample) else [])


def _close_window(state: Estimator, sample: BatterySample, may_be_other: bool) -> None:
    window, state.window, driver = state.window, Window(), state.driver
    state.pack_seconds += window.seconds
    if state.pack_seconds >= _PACK_SECONDS:
        state.cached_pack, state.pack_seconds = None, 0.0
    if not (driver.has_voltmeter and window.volts > 0):
        return
    seen = _observation(state, sample, window)
    sag = sag_of(state.belief, CHEMISTRIES[state.chemistry], seen) if state.belief else 0.0
    is_discharging = seen.load > 0 if driver.polarity else window.moving_seconds >= window.seconds
    driver.learn(window, sag, seen.load * seen.hours, is_discharging)
    chemistry, cells = driver.cells(state.spec, window.volts)
    if not cells:
        state.cells, state.cached_pack = 0, None
        return
    is_new = not state.belief or (chemistry, cells) != (state.chemistry, state.believed_cells)
    state.chemistry, state.cells, state.believed_cells = chemistry, cells, cells
    if is_new:
        state.belief, state.cached_pack, state.outlived = (
            _first_belief(state, sample, window),
            None,
            math.inf,
        )
    assert state.belief
    if is_new or (may_be_other and not driver.has_meter):
        state.belief = placed(
            state.belief, CHEMISTRIES[chemistry], _observation(state, sample, window)
        )
    was_flowing_in, state.is_flowing_in = state.is_flowing_in, _is_flowing_in(state, sample, window)
    seen = _observation(state, sample, window)
    if seen.load_error and seen.load < 0:  # an unmetered charger lifts the volts by any amount
        seen = seen._replace(volts=math.nan)
    may_be_other |= was_flowing_in and not (state.is_flowing_in or driver.has_meter)
    state.belief = advanced(state.belief, CHEMISTRIES[chemistry], seen, may_be_other)
    state.slow_load = seen.slow_load
    state.ceiling -= _LEAST_FALL * max(seen.load, 0.0) * seen.hours
    state.outlived = min(state.outlived, window.lowest_volts / cells + _LOW / 10)
    if driver.has_meter and seen.load > 0:
        fading = math.exp(-seen.load * seen.hours / _PEAK_LIFE)
        amps, highest = driver.drawn(window, sample.says_charging)
        peak = max(highest, amps * (1 + _HIDDEN_PEAK / window.samples))
        peaks = [peak, *(each * fading for each in state.peaks)]
        state.peaks = sorted(peaks, reverse=True)[:PEAKS]
        state.used += seen.load * seen.hours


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


def _charge(state: Estimator, sample: BatterySample, is_fresh: bool) -> float:
    """The lower of the gauge and the evidence. Either moves as a gauge does, in whole per cents."""
    if not (state.belief and state.cells):
        state.gauge_excess = 0.0
        return sample.gauge
    if math.isnan(state.gauge):
        evidence, is_charging = state.belief.mean[CHARGE], state.charging.is_charging
        if is_fresh or is_charging or not state.ceiling < evidence < state.ceiling + _CLEARLY:
            state.ceiling = float(evidence)
        return round(GAUGE_STEP * round(max(state.ceiling, 0.0) / GAUGE_STEP), 6)
    drift = max(state.belief.mean[DRIFT] - state.deviation, 0.0)
    if abs(drift - state.gauge_excess) >= _CLEARLY or (state.gauge_excess and not drift):
        state.gauge_excess, state.cached_pack = round(float(drift), 2), None
    return state.charge_for(state.gauge)


def _has_cut_out(state: Estimator, sample: BatterySample, was_off: bool) -> bool:
    stops, before, is_moving = state.stops, state.stops.reading, bool(sample.is_moving)
    headroom = sample.volts / state.cells - state.cut_off if state.cells else math.nan
    headroom = headroom if headroom > -_LOW else math.nan
    reading = state.charge + state.gauge_excess
    celsius, stop = state.known_celsius, stops.see(reading, headroom, is_moving, was_off)
    if has_cut_out := stop > stops.reading and stop <= state.pack.modelled(celsius)[0] + _CREDIBLE:
        stops.reading, stops.celsius = stop, celsius
    stops.may_be_dying = is_moving and not headroom > _LOW
    if stops.reading != before:
        state.cached_pack = None
    return bool(has_cut_out)


def _is_topped_up(state: Estimator, sample: BatterySample) -> bool:
    charging, is_moving = state.charging, bool(sample.is_moving)
    is_top_up = charging.see(
        state.charge, sample.says_charging or (state.is_flowing_in and not is_moving)
    )
    if spell := charging.time(state.charge, sample.seconds, state.known_celsius, is_moving):
        state.own_charger, state.cached_pack = state.charger.after(*spell), None
    return is_top_up
