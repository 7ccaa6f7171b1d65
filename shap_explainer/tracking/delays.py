"""What planned kilometres have really taken, from followed missions or from logs."""

import math
from typing import NamedTuple

from ..spec.model import Unplanned

LONGEST_STOP_SECONDS = 60.0  # a longer one is taken for a wait, which the planner must give
_MEMORY_KM = 30.0
_STATED_KM, _UNSTATED_KM = 10.0, 1.0  # for as much as the model's own rates count


class Delays(NamedTuple):
    km: float = 0.0
    stop_minutes: float = 0.0
    slowed_km: float = 0.0  # that the minutes lost to slowing would have covered

    @classmethod
    def of(cls, metres: float, stopped: float, driven: float, planned: float) -> "Delays":
        """From the minutes of stops, of driving, and of driving as it was planned."""
        slowing = min(driven / planned - 1, 1.0) if planned > 0 else 0.0
        return cls(metres / 1000, max(stopped, 0.0), slowing * metres / 1000)

    def after(self, newer: "Delays") -> "Delays":
        kept = math.exp(-newer.km / _MEMORY_KM)
        return Delays(*(kept * old + new for old, new in zip(self, newer)))

    def unplanned(self, stated: Unplanned | None, weight_km: float | None = None) -> Unplanned:
        weight = (_STATED_KM if stated else _UNSTATED_KM) if weight_km is None else weight_km
        totals = zip(stated or Unplanned(), (self.stop_minutes, self.slowed_km))
        means = ((weight * rate + total) / (weight + self.km) for rate, total in totals)
        return Unplanned(*(round(max(each, 0.0), 3) for each in means))
