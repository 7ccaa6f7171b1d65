"""The battery as `state, events = step(state, sample)`, with no clock, file or ROS.

The node, `fit` and `score` all know the battery through it.
"""

import math
from enum import Enum, auto

from . import window as windows
from .belief import Belief
from .cell import (
    CHARGE,
    DRIFT,
    WANDER,
)
from .observing import observe
from .state import Estimator
from .wear import GAUGE_STEP
from .window import BatterySample, Window

_OFF_SECONDS = 120.0  # of silence, in which the robot may have been switched off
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
        window, state.window = state.window, Window()
        observe(state, sample, window, was_off or is_swapped)
        state.pack_seconds += window.seconds
        if state.pack_seconds >= _PACK_SECONDS:
            state.cached_pack, state.pack_seconds = None, 0.0
    state.charge = _charge(state, sample, is_fresh)
    if math.isnan(state.charge):
        return state, []
    events = [BatteryEvent.CUT_OUT] if _has_cut_out(state, sample, was_off) else []
    return state, events + ([BatteryEvent.TOPPED_UP] if _is_topped_up(state, sample) else [])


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
    is_plugged_in = sample.says_charging or (state.is_flowing_in and not is_moving)
    is_top_up = charging.see(state.charge, is_plugged_in)
    if spell := charging.time(state.charge, sample.seconds, state.known_celsius, is_moving):
        state.own_charger, state.cached_pack = state.charger.after(*spell), None
    return is_top_up
