"""What the battery's driver has shown of itself. It is kept in `state_dir`.

One message cannot tell 1% from full, or a lost battery from a driver that never sets `present`.
"""

from typing import NamedTuple

from .. import limits
from ..sensors.battery_state import DISAGREEMENT, OVERSHOOT, PER_CENT, BatteryState, Place
from .state import StateFile, StateFolder

HABITS_FILE = StateFile("battery.json")


class Habits(NamedTuple):
    peak: float = 0.0  # about the highest `percentage` over 1 that two messages in a row reached
    sets_present: tuple[Place, ...] = ()

    def after(self, state: BatteryState, previous_percentage: float) -> "Habits":
        peak, places = self
        value, share = state.percentage, state.amp_hour_share
        higher = OVERSHOOT * max(peak, 1)
        if all(higher < v <= OVERSHOOT * PER_CENT for v in (value, previous_percentage)):
            peak = min(value, previous_percentage)
        elif value <= OVERSHOOT and share > 2 * DISAGREEMENT and abs(value - share) < DISAGREEMENT:
            peak = 0.0  # the amp-hours prove that it now counts from 0 to 1
        if state.present and state.place not in places:
            places = (*places, state.place)[-limits.PACKS :]
        return Habits(peak, places)


def read_habits(folder: StateFolder) -> Habits:
    lines = folder.read(HABITS_FILE)
    if lines.is_damaged:
        return Habits(PER_CENT)  # the worst that it may have said
    if not lines.data:
        return Habits()
    saved = lines.data[0]
    return Habits(saved["peak"], tuple(map(tuple, saved["sets_present"])))
