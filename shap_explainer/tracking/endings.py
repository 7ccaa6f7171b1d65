"""What a reading of the battery does to a mission, and whether that has arrived or stranded."""

import math

from ..codes import Ending
from ..sensors.odometry import LAPSE_SECONDS
from .mission import ARRIVED_SECONDS, Mission
from .samples import Reading

NEARLY_EMPTY = 0.05
_STRANDED_SECONDS = 30.0  # of standing with an empty battery
_ALL_THE_WAY = 0.999
_CHARGED = 0.1  # more than a gauge recovers in a stop


def take_reading(mission: Mission, reading: Reading) -> Ending | None:
    """Gives the mission's end, if this shows it. A top-up, a swap or a slip is none."""
    gauge, charge, is_silent = mission.gauge, reading.charge, reading.is_silent
    is_swapped = bool(reading.serials) and not {*mission.serials} <= {*reading.serials}
    mission.take_health(reading.health, not is_swapped)
    if not mission.has_set_off:
        mission.has_eased |= charge > gauge.highest
        mission.serials = [*reading.serials]
        if not charge <= gauge.low:  # a fall may be from driving that is not yet heard of
            mission.gauge = gauge.for_next_mission(charge)
        return None

    mission.is_blind |= is_silent
    is_still = bool(mission.stood) or is_silent
    has_jumped = is_swapped or gauge.see(
        charge, reading.seconds, mission.is_blind, is_still, reading.is_charging
    )
    if mission.own_drain.mark(gauge, mission.stretches.course):
        mission.own_drain.estimate(gauge, mission.planned_driving, is_still)
    ending = _ending(mission, is_swapped or (has_jumped and charge > gauge.low), is_silent)
    if has_jumped and not math.isnan(charge):
        gauge.jump_to(charge, is_after_the_end=ending is not None)
    if ending is None and (is_swapped or not mission.serials):
        mission.was_reset, mission.serials = mission.was_reset or is_swapped, [*reading.serials]
    if not (is_silent or math.isnan(charge) or gauge.odd_seconds):
        mission.is_blind = False
    return ending


def has_charged(mission: Mission, is_charging: bool = False) -> bool:
    """In this stop, and in earnest. A full battery cannot show it by a rise."""
    gauge = mission.gauge
    is_docked = is_charging and gauge.gained > 0 and mission.stood >= ARRIVED_SECONDS
    is_full = gauge.is_full and mission.stood >= LAPSE_SECONDS
    return is_docked or is_full or gauge.gained >= _CHARGED


def has_run_out(mission: Mission) -> bool:
    return mission.gauge.has_run_down_to(0.0) and mission.covered < _ALL_THE_WAY


def _ending(mission: Mission, is_topped_up: bool, is_silent: bool) -> Ending | None:
    gauge, stood = mission.gauge, mission.stood
    # A battery that runs out takes the node with it, so the last reading is all that is known.
    has_died = is_topped_up and mission.is_blind and gauge.has_run_down_to(NEARLY_EMPTY)
    has_halted = is_silent or is_topped_up or stood >= _STRANDED_SECONDS
    if (has_died and not mission.is_done) or (has_halted and has_run_out(mission)):
        return Ending.STRANDED
    if mission.tracker.is_far_past(mission.plan):
        return Ending.ARRIVED if mission.is_done and has_charged(mission) else None
    is_over = is_topped_up or stood >= ARRIVED_SECONDS
    return Ending.ARRIVED if mission.is_there and is_over else None
