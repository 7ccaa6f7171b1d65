"""How long charging takes: a steady rate, and then a taper as the voltage is held."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Number
from .cell import COLDEST, MILD

LOWEST_TOP = 1.001
_TOPS = np.array([LOWEST_TOP, 1.002, 1.004, 1.007, 1.012, 1.025])
_COLD_TAPER = 0.022  # by which each degree of cold lengthens it
_EFFICIENCY = 0.85
_SLOW, _STEP = 0.25, 0.01
_RATES, _TAPERS = np.geomspace(0.85, 1 / 0.85, 17), np.geomspace(0.2, 5, 51)  # times a first guess
_INERTIA = 0.3, 0.3, 0.03  # [min] of error that changing each number by the factor e must save
_NEWS = 0.6  # the weight of the latest spell


class Charger(NamedTuple):
    minutes: float = math.nan  # that a whole battery would take at the steady rate
    taper: float = 15.0  # [min] in which the rate falls by the factor e, when it is mild
    top: float = 1.005  # the charge towards which it tends, so that a charge does end
    is_measured: bool = False

    @classmethod
    def of(cls, watts: float, watt_hours: float) -> "Charger":
        return cls(60 * watt_hours / watts / _EFFICIENCY) if watts and watt_hours else cls()

    def minutes_between(self, start: float, end: float, celsius: float) -> float:
        return float(_minutes(self.minutes, self.taper, self.top, start, end, celsius))

    def rate(self, charge: float, celsius: float) -> float:
        """In batteries an hour. An unknown charger is taken for a slow one."""
        start = min(charge, 1 - _STEP)
        minutes = self.minutes_between(start, start + _STEP, celsius)
        return 60 * _STEP / minutes if minutes > 0 else _SLOW

    def after(self, marks: Sequence[tuple[float, float]], celsius: float) -> "Charger":
        """`marks` has the charge and the minutes at each rise of one spell on the charger."""
        charge, minutes = np.array(marks).T
        steady = (np.diff(minutes) / np.diff(charge))[: max(len(marks) // 3, 1)].mean()
        before = steady if math.isnan(self.minutes) else self.minutes
        old = np.array([before, self.taper, self.top])
        rates = np.append(before, steady * _RATES)
        tried = np.reshape(np.meshgrid(rates, self.taper * _TAPERS, [self.top, *_TOPS]), (3, -1))
        rate, taper, top = tried[..., None]
        foreseen = _minutes(rate, taper, top, charge[0], charge, celsius)
        errors = abs(foreseen - (minutes - minutes[0])).mean(axis=-1)
        # A spell that lies wholly on one side of the knee leaves the other numbers as they were.
        changes = abs(np.log((tried.T - [0, 0, 1]) / (old - [0, 0, 1]))) @ _INERTIA
        best, news = tried[:, (errors + changes).argmin()], _NEWS if self.is_measured else 1.0
        new_minutes, new_taper, new_top = (old + news * (best - old)).tolist()
        return Charger(new_minutes, new_taper, new_top, is_measured=True)


def _minutes(
    steady: Number, taper: Number, top: Number, start: float, end: Number, celsius: float
) -> Number:
    taper, end = (
        taper * math.exp(_COLD_TAPER * (MILD - max(celsius, COLDEST))),
        np.maximum(start, end),
    )
    knee = np.clip(top - taper / steady, start, end)
    return steady * (knee - start) + taper * np.log((top - knee) / (top - end))
