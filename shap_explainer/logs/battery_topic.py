"""A recorded topic of sensor_msgs/BatteryState as columns.

The node judges each message as it comes. A whole log can also show its scale and its finer gauge.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..battery.wear import GAUGE_STEP
from ..sensors.battery_state import DISAGREEMENT, OVERSHOOT, PER_CENT, Names, state_of
from ..sensors.charge import MOST_OVER_NOMINAL, Charge, charge_of
from ..sensors.packs import HeardPack, Packs
from ..sensors.series import Rows, Series, Thinning, fresh_stamps, spread
from .samples import METERS

_SILENT_SECONDS = 60.0  # after which a pack has been taken out, however rarely it reports
_STRAY_SHARE = 0.01  # of the percentages; if more are over full, they are no share of a charge
_SCALES = (1.0, PER_CENT)
_STAMP_COLUMN, _PACK_COLUMN = 1, 2


class BatteryTopic:
    def __init__(self, chosen: Collection[str]) -> None:
        self._chosen, self._rows, self._packs = set(chosen), Rows(11), Packs()
        self._thinnings: defaultdict[Names, Thinning] = defaultdict(Thinning)
        self._last: HeardPack | None = None
        self.packs: dict[Names, int] = {}  # each with its number
        self._side_by_side: set[frozenset[Names]] = set()
        self.zeros = 0  # messages

    def add(self, message: Any, log_time: float) -> None:
        if (state := state_of(message)).is_zeros:
            self.zeros += 1
            return
        if not self._thinnings[state.names].keeps(state.stamp, log_time):
            return
        pack = self._packs.hear(state, log_time, _SILENT_SECONDS)
        self._packs.drop_swapped(log_time, _SILENT_SECONDS)
        if not pack:
            return
        # The scale is known only at the end, so the message is judged on both.
        is_share, is_per_cent = (_is_known(charge_of(pack, full, 0)) for full in _SCALES)
        if self._last and self._last is not pack and pack.longest_gap is not None:
            self._side_by_side.add(frozenset({state.names, self._last.state.names}))
        self._last, number = pack, self.packs.setdefault(state.names, len(self.packs))
        gauges = state.percentage, state.amp_hour_share, is_share, is_per_cent
        others = state.current, state.voltage, state.is_charging
        self._rows.add((log_time, state.stamp, number, state.present, *gauges, *others))

    @property
    def rival_packs(self) -> set[Names]:
        """The packs that report side by side, of which at most one may be chosen."""
        taken = self._taken
        return {names for pair in self._side_by_side if len(pair & taken) > 1 for names in pair}

    @property
    def why_unusable(self) -> str:
        if self.rival_packs or self.series.columns.keys() & METERS:
            return ""
        return "it has no current or voltage, and its percentage is unknown or no share of a charge"

    @cached_property
    def series(self) -> Series:
        rows = self._rows.columns
        rows = rows[:, np.isin(rows[_PACK_COLUMN], [self.packs[names] for names in self._taken])]
        if not rows.size:
            return Series(np.empty(0), {})
        if (is_fresh := fresh_stamps(rows[_STAMP_COLUMN])) is not None:
            rows = rows[:, is_fresh]
        log_time, _, pack, present, *gauges, current, voltage, charging = rows
        # A monitor that fails clears `present` and repeats its values. Other drivers never set it.
        if (present[1:] * present[:-1]).any():
            rows[4:, present == 0] = math.nan
        columns = {
            "charge": _charge(*gauges),
            "current": current if spread(current) else None,  # a fixed one is a placeholder
            "voltage": np.where(voltage > 0, voltage, np.nan),
            "charging": charging,
            "pack": pack if spread(pack) else None,
        }
        measured = {
            name: values.copy()
            for name, values in columns.items()
            if values is not None and np.nan_to_num(values).any()
        }
        return Series(log_time.copy(), measured)

    @property
    def _taken(self) -> set[Names]:
        return {names for names in self.packs if self._chosen & {*names}} or {*self.packs}


def _is_known(charge: Charge | str) -> bool:
    return not (isinstance(charge, str) or math.isnan(charge.share))


def _charge(percentage: Array, amp_hours: Array, is_share: Array, is_per_cent: Array) -> Array:
    """The charge by one gauge throughout, since a change of gauge would look like use."""
    given, by_amp_hours = percentage[percentage > 0], np.minimum(amp_hours, 1)
    if not len(given):
        return by_amp_hours
    full, is_sound = (
        (PER_CENT, is_per_cent) if np.median(given) > MOST_OVER_NOMINAL else (1.0, is_share)
    )
    if np.mean(given > OVERSHOOT * full) > _STRAY_SHARE + 2 / len(given):
        return np.full(len(percentage), np.nan)
    share = np.minimum(percentage / full, 1).round(6)
    share[(is_sound != 1) | (percentage < 0)] = np.nan
    has_both = ~np.isnan(share + by_amp_hours)
    coarse, fine = share[has_both], by_amp_hours[has_both]
    is_finer = (
        has_both.sum() > np.count_nonzero(~np.isnan(share)) / 2
        and np.median(abs(fine - coarse)) <= DISAGREEMENT
        and spread(fine) >= (1 - DISAGREEMENT) * spread(coarse) - GAUGE_STEP
        and len(np.unique(fine)) > len(np.unique(coarse))
    )
    return by_amp_hours if is_finer else share
