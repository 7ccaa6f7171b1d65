"""The reading of the gauge at which a pack stops, for a mission's temperature and loads."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array, Number
from ..spec.battery import Chemistry
from .belief import Belief, upper_bound
from .cell import CHARGE, COLDEST, DRIFT, HOTTEST, MILD, bent, gauge_reading, resting_volts, volts
from .charger import Charger

_CAUTION = 1.3  # deviations, which nine packs in ten stay within
_MOST_IN_DOUBT = 0.6  # doubt alone takes no more, or a robot could never drive to resolve it
_SURGE = 1.25  # times a steady load, for what a model's mean and a meter's samples leave out
_LOADS = np.array([0, 0.5, 1, 1.5, 2, 3, 5, 9, 20])  # times the usual one
_CHARGES = np.array([0, 0.02, 0.05, 0.075, *np.arange(0.1, 1.01, 0.05)])
_STARTS = np.append(_CHARGES, 2.0)  # a mission may need more than a full battery


@dataclass(frozen=True, eq=False)
class Pack:
    """What is known of the pack at one moment. Loads are in batteries an hour."""

    chemistry: Chemistry
    belief: Belief
    cut_off: float  # [V] of a cell
    usual_load: float
    hardest_load: float
    charger: Charger = field(default_factory=Charger)
    celsius: float = math.nan  # its own
    has_gauge: bool = True  # else the charge is the belief's
    stopped: tuple[float, float] = (0.0, MILD)  # the reading and the °C at which it has cut out
    gauge_excess: float = 0.0  # over the charge that counts
    cuts_out: bool = True  # false while nothing speaks for a cut-out
    calibrated_at: float = 1.0  # the charge at which a per cent holds what the model takes it to
    _by_celsius: dict[int, Array] = field(default_factory=dict)

    def cut_out(self, celsius: Number, when_full: Number, uses: Number) -> Number:
        """The last axis has a route's rows, with the minutes of a full battery and their use."""
        if not self.cuts_out:
            return 0.0
        with np.errstate(all="ignore"):
            loads = np.fmin(60 / np.maximum(when_full, 0.0) / self.usual_load, _LOADS[-1])
        uses = np.fmin(np.fmax(uses, 0.0), 1.0)
        # A cold pack warms slowly, so the lower of its own and the mission's temperature counts.
        coldest = np.fmin(celsius, self.celsius)
        degrees = np.floor(np.where(coldest == coldest, coldest, MILD).clip(COLDEST, HOTTEST))
        if degrees.ndim:
            by_row = sum(
                (degrees == each)[..., None] * np.interp(loads, _LOADS, self._by_load(each))
                for each in np.unique(degrees).tolist()
            )
        else:
            by_row = np.interp(loads, _LOADS, self._by_load(float(degrees)))
        # A climb matters only as far as the battery is low by then.
        use = uses.sum(axis=-1)
        stop = (by_row + uses.cumsum(axis=-1)).max(axis=-1) - use
        # The last per cents are drawn at a lower voltage, so the mission takes more of them.
        energy = np.interp(stop, _STARTS, self._energies)
        start = np.interp(energy + use, self._energies, _STARTS)
        return (np.maximum(start - use, stop) - self.gauge_excess).clip(0.0, 1.0).round(3)

    def charging(self, start: float, end: float, celsius: float) -> tuple[float, float]:
        """The gauge's reading at the charge `end`, and the minutes on the charger from `start`."""
        own = next((each for each in (self.celsius, celsius) if not math.isnan(each)), MILD)
        reading = min(round(end + self.gauge_excess, 2), 1.0)
        minutes = self.charger.minutes_between(start, end, own)
        return reading, minutes if minutes >= 0 else math.nan

    @cached_property
    def _energies(self) -> Array:
        """Up to each of the `_STARTS`."""
        starts = (_STARTS[1:] + _STARTS[:-1]).clip(max=2) / 2
        unit, *middles = resting_volts(self.chemistry, [self.calibrated_at, *starts])
        return np.append(0, (middles * np.diff(_STARTS) / unit).cumsum())

    def _by_load(self, celsius: float) -> Array:
        modelled, (reading, when) = self.modelled(celsius), self.stopped
        if not reading:
            return modelled
        return np.maximum(modelled, reading + modelled - self.modelled(when))

    def modelled(self, celsius: float) -> Array:
        """The cut-out for each of the `_LOADS`, by the belief alone."""
        celsius = math.floor(min(max(celsius, COLDEST), HOTTEST))
        if celsius not in self._by_celsius:
            cell, steady = self.belief.probes(_CAUTION), self.usual_load * _LOADS[:, None]
            hardest = _SURGE * np.maximum(steady, self.hardest_load / _SURGE**0.5)
            unloaded, sag = volts(self.chemistry, cell, _CHARGES[:, None, None], celsius, steady)
            charge = _last_crossing(unloaded - sag * bent(hardest) - self.cut_off)
            if self.has_gauge:
                readings = gauge_reading(cell, charge, np.maximum(cell[DRIFT], 0.0))
            else:
                readings = charge - (cell[CHARGE] - cell[CHARGE, 0])
            most = np.maximum(readings[:, 0], _MOST_IN_DOUBT)
            self._by_celsius[celsius] = np.minimum(upper_bound(readings), most).clip(0, 1)
        return self._by_celsius[celsius]


def _last_crossing(headroom: Array) -> Array:
    """The highest charge at which the headroom is 0. Its first axis goes along `_CHARGES`."""
    rising = np.minimum.accumulate(headroom[::-1])[::-1]
    below = (-rising[:-1] / np.maximum(np.diff(rising, axis=0), 1e-9)).clip(0, 1)
    return np.tensordot(np.diff(_CHARGES), below, 1)
