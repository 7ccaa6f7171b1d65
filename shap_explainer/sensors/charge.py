"""One pack's charge, from its percentage and its amp-hours."""

import math
from typing import NamedTuple

from .battery_state import DISAGREEMENT, OVERSHOOT, PER_CENT
from .packs import HeardPack

_NEARLY_EMPTY = 0.2  # from here, a gauge's next step may be to 0
MOST_OVER_NOMINAL = 1.5  # no pack's voltage is further over its nominal one
_TURTLEBOT_VOLTS = 11.1  # some TurtleBot3 firmware sends the voltage over this as the percentage
_VOLTS_FIX = "have the driver send the share of the charge that is left"
_BY_VOLTS = "state battery.cells in the model file to go by the voltage"

STUCK_USE = 0.05  # of a battery: a gauge that this much use leaves nearly unmoved is not working
GAUGE_JUMP = 0.05  # no sound gauge moves so far from one reading to the next


class Charge(NamedTuple):
    share: float  # from 0 to 1, or NaN from a driver that has no gauge
    source: str  # or else why there is none


def charge_of(pack: HeardPack, full: float, peak: float) -> Charge | str:
    """The charge, or why it is unknown. `peak` is the highest percentage that the driver sends."""
    state, before = pack.state, pack.last_nonzero
    value, by_amp_hours = state.percentage, state.amp_hour_share
    if state.is_zeros and not (
        before and before.has_only_percentage and 0 < before.percentage <= _NEARLY_EMPTY * full
    ):
        return "every field is 0; check the driver"
    if not 0 <= value < math.inf:
        if math.isnan(by_amp_hours):
            fix = f"have the driver fill it in, {_BY_VOLTS}, or send a charge with the request"
            return Charge(math.nan, f"the percentage is {value:g}; {fix}")
        return Charge(min(by_amp_hours, 1.0), "amp-hours")
    if 0 < value != 1 and math.isclose(value * _TURTLEBOT_VOLTS, state.voltage, rel_tol=1e-6):
        why = f"the percentage is {value:g}, which is volts over nominal volts"
        return Charge(math.nan, f"{why}; {_VOLTS_FIX}, or {_BY_VOLTS}")
    if value > OVERSHOOT * full:
        return f"the percentage is {value:g}, over full; {_scale_fix(max(value, peak), full)}"
    if peak > OVERSHOOT * full:
        return (
            f"the percentage has been over full, so {value:g} may be nearly empty; "
            f"{_scale_fix(peak, full)}; once the driver is fixed, call reset_battery"
        )
    if value == full == 1 and OVERSHOOT < pack.last_other_percentage <= OVERSHOOT * PER_CENT:
        before_it = pack.last_other_percentage
        return f"the percentage went from {before_it:g} to 1; {_scale_fix(before_it, full)}"
    share = min(round(value / full, 6), 1.0)  # a float32 holds no more digits
    if share - by_amp_hours > DISAGREEMENT or (share == 0 and by_amp_hours > DISAGREEMENT):
        return (
            f"the percentage says {share:.0%}, but {state.charge:g} of {state.capacity:g} Ah is "
            f"{by_amp_hours:.0%}; check the driver and battery_full"
        )
    if by_amp_hours < share:
        return Charge(by_amp_hours, "amp-hours")
    return Charge(share, "percentage")


def _scale_fix(highest: float, full: float) -> str:
    if highest <= MOST_OVER_NOMINAL * full:
        return f"it may be volts over nominal volts, so {_VOLTS_FIX}"
    if highest <= OVERSHOOT * PER_CENT:
        return "set battery_full:=100"
    return "set battery_full to what means full"
