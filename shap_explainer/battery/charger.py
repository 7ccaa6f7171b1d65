"""How long charging takes: a steady rate, and then a taper as the voltage is held."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Number
from .cell import MILD

_TOP = 1.005  # towards which the taper tends, so that a charge does end
_COLD_TAPER = 0.02  # by which each degree of cold lengthens it
_EFFICIENCY = 0.9
_TRIED = np.exp(np.linspace(-0.8, 0.8, 81))  # times a first guess
_INERTIA = 0.3  # [min] of error that a change by the factor e must save
_NEWS = 0.6  # the weight of the latest spell


class Charger(NamedTuple):
    minutes: float = math.nan  # that a whole battery would take at the steady rate
    taper: float = 15.0  # [min] in which the rate falls by the factor e, when it is mild
    is_measured: bool = False

    @classmethod
    def of(cls, watts: float, watt_hours: float) -> "Charger":
        return cls(60 * watt_hours / watts / _EFFICIENCY) if watts and watt_hours else cls()

    def minutes_between(self, start: float, end: float, celsius: float) -> float:
        return float(_minutes(self.minutes, self.taper, start, end, celsius))

    def after(self, marks: Sequence[tuple[float, float]], celsius: float) -> "Charger":
        """`marks` has the charge and the minutes at each rise of one spell on the charger."""
        charge, minutes = np.array(marks).T
        steady = (np.diff(minutes) / np.diff(charge))[: max(len(marks) // 3, 1)].mean()
        before = steady if math.isnan(self.minutes) else self.minutes
        rates, tapers = np.meshgrid(np.append(before, steady * _TRIED), self.taper * _TRIED**2)
        tried = _minutes(rates[..., None], tapers[..., None], charge[0], charge, celsius)
        errors = abs(tried - (minutes - minutes[0])).mean(axis=-1)
        # A spell that lies wholly on one side of the knee leaves the other number as it was.
        changes = abs(np.log(rates / before)) + abs(np.log(tapers / self.taper))
        best, news = (errors + _INERTIA * changes).argmin(), _NEWS if self.is_measured else 1.0
        return Charger(
            float(before + news * (rates.item(best) - before)),
            self.taper + news * (tapers.item(best) - self.taper),
            is_measured=True,
        )


def _minutes(steady: Number, taper: Number, start: float, end: Number, celsius: float) -> Number:
    taper, end = taper * math.exp(_COLD_TAPER * (MILD - celsius)), np.maximum(start, end)
    knee = np.clip(_TOP - taper / steady, start, end)
    return steady * (knee - start) + taper * np.log((_TOP - knee) / (_TOP - end))
