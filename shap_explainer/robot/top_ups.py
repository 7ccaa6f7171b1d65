"""Counts the times that the battery was seen to gain charge."""

import math

_CLIMB = 0.03  # more than a gauge jitters


class TopUpCounter:
    def __init__(self) -> None:
        self.count = 0
        self._low = self._last = math.inf
        self._was_charging = False
        self._plugged_in_at = math.inf  # the charge when charging began, until a rise is counted

    def see(self, charge: float, is_charging: bool) -> None:
        if math.isnan(charge):
            return
        if not is_charging:
            self._plugged_in_at = math.inf
        elif not self._was_charging:
            self._plugged_in_at = min(charge, self._last)
        if round(charge - self._low, 6) >= _CLIMB or charge > self._plugged_in_at:
            self.count += 1
            self._low, self._plugged_in_at = charge, math.inf
        self._low, self._last, self._was_charging = min(self._low, charge), charge, is_charging
