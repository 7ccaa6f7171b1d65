"""Fits a physical model's constants to a log, and keeps each near the earlier model's if it can."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ..arrays import Array, Number
from ..files.physics import LOSSES, ConstantKey, Physics, further_numbers
from ..logs.driving import Driving
from ..models.formula.parser import parse
from ..spec.features import Feature
from ..spec.model import ModelSpec

_GAUGE_SECONDS, _METER_SECONDS = 180, 10  # over which each is compared with the model
_INDEPENDENT_WINDOWS = 12  # in a trip, as what the model lacks lasts from one to the next
_ROUNDING = 0.004  # of a battery: the error of a fall on a gauge in whole per cents
_FIRST_SCATTER, _LEAST_SCATTER = 0.2, 0.01  # of a trip's use
_PASSES = 3  # each weighs the log by the errors of the one before
_NEGLIGIBLE = 0.005  # of a spread
_MOST_EFFICIENCY = 0.95
_LEAST_IDLE = 0.25  # of the earlier one: a meter may see the motors and not the computers

_LEAST_ROLLING = 0.25  # of the earlier one: with none, a load would cost nothing on the flat


class Unknown(NamedTuple):
    key: ConstantKey
    earlier: float
    spread: float  # how far from the earlier value it may well be
    low: float
    high: float


class Noise(NamedTuple):
    """How much each window and each trip of one instrument counts."""

    of_windows: Number
    of_trips: Number


class Constants:
    """The model as a function of its constants, each counted in spreads from its earlier value."""

    def __init__(self, physics: Physics, spec: ModelSpec, driving: Driving) -> None:
        self.unknowns = [*_unknowns(physics, spec, driving)]
        keys = [*(physics.values | {each.key: each.earlier for each in self.unknowns})]
        self._places = [keys.index(each.key) for each in self.unknowns]
        self._earlier = np.array([physics.values.get(key, 0.0) for key in keys])
        self._spreads = np.array([each.spread for each in self.unknowns])
        self._keys = keys
        slots = [Feature(f"constant {number}") for number in range(len(keys))]
        text = Physics(dict.fromkeys(keys, 0.0)).formula(
            spec.features, lambda key: f"`{slots[keys.index(key)].name}`"
        )
        self._formula = parse(text, [*spec.features, *slots])

    def values(self, shifts: Array) -> Array:
        values = self._earlier.copy()
        values[self._places] += shifts * self._spreads
        return values

    def physics(self, shifts: Array) -> Physics:
        """What the solver leaves just above a bound of 0 is 0."""
        values = self.values(shifts)
        for place, each in zip(self._places, self.unknowns):
            values[place] *= each.low > 0 or values[place] > _NEGLIGIBLE * each.spread
        return Physics(dict(zip(self._keys, values.tolist())))

    def minutes(self, shifts: Array, columns: Array) -> Array:
        return self._formula.evaluate([*columns, *self.values(shifts).tolist()])

    def costs(self, shifts: Array, columns: Array, seconds: Number) -> Array:
        return seconds / 60 / self.minutes(shifts, columns)

    def watt_hours(self, shifts: Array, driving: Driving) -> Array:
        values = self.values(shifts) * [key not in LOSSES for key in self._keys]
        minutes = self._formula.evaluate([*driving.columns, *values.tolist()])
        return driving.seconds / 60 / minutes * values[self._keys.index(ConstantKey("battery_wh"))]


class Solution(NamedTuple):
    shifts: Array
    covariance: Array

    @property
    def deviations(self) -> Array:
        return np.sqrt(np.diag(self.covariance))


class _Instrument:
    """The gauge or the meter. A trip's error as a whole counts apart from its course."""

    def __init__(self, constants: Constants, driving: Driving, is_gauge: bool) -> None:
        self._constants, self._is_gauge = constants, is_gauge
        self._driving = own = driving.only(
            np.isfinite(driving.used if is_gauge else driving.watt_hours)
        )
        length = _GAUGE_SECONDS if is_gauge else _METER_SECONDS
        is_first = np.diff([own.trip, own.seconds.cumsum() // length], prepend=-1).any(axis=0)
        self._window, self._trip = is_first.cumsum() - 1, own.trip[is_first]
        self._measured = np.bincount(self._window, own.used if is_gauge else own.watt_hours)
        self._seconds = np.bincount(self._window, own.seconds)
        self._share = self._seconds / np.bincount(self._trip, self._seconds)[self._trip]
        self._repeats = np.maximum(np.bincount(self._trip) / _INDEPENDENT_WINDOWS, 1)[self._trip]
        self._rounding = _ROUNDING if is_gauge else 0.0

    def errors(self, shifts: Array) -> tuple[Array, Array]:
        """Each window's error less that of its trip, and each trip's error."""
        errors = self._measured - self._predicted(shifts)
        of_trips = np.bincount(self._trip, errors)
        return (errors - of_trips[self._trip] * self._share) / np.sqrt(self._seconds), of_trips

    def scatter(self, shifts: Array, is_fitted: bool) -> tuple[float, float]:
        of_windows, of_trips = self.errors(shifts)
        predicted = self._predicted(shifts)
        least = _LEAST_SCATTER * float(np.mean(predicted / np.sqrt(self._seconds)))
        # A fit follows a few trips too well, so their errors are mixed with a first guess.
        squares = (of_trips / np.bincount(self._trip, predicted)) ** 2
        share = math.sqrt((squares.sum() + _FIRST_SCATTER**2 / len(squares)) / len(squares))
        rounding = self._rounding / 2 / math.sqrt(_GAUGE_SECONDS)
        return (
            max(math.sqrt(np.mean(of_windows**2)), least, rounding),
            max(share, _LEAST_SCATTER) if is_fitted else _FIRST_SCATTER,
        )

    def noise(self, shifts: Array, scatter: tuple[float, float]) -> Noise:
        # Sized by the prediction: by the measurement, the trips that used least would count most.
        sizes = np.bincount(self._trip, self._predicted(shifts))
        return Noise(
            scatter[0] * np.sqrt(self._repeats), np.hypot(scatter[1] * sizes, self._rounding)
        )

    def _predicted(self, shifts: Array) -> Array:
        constants, driving = self._constants, self._driving
        if self._is_gauge:
            return np.bincount(
                self._window, constants.costs(shifts, driving.columns, driving.seconds)
            )
        return np.bincount(self._window, constants.watt_hours(shifts, driving))


def solve(constants: Constants, driving: Driving, near: Solution | None = None) -> Solution:
    """`near` is the solution for much the same log, which saves the first passes."""
    instruments = [
        _Instrument(constants, driving, is_gauge)
        for is_gauge, measured in ((True, driving.used), (False, driving.watt_hours))
        if np.isfinite(measured).any()
    ]
    low, high = (
        np.array([(getattr(each, end) - each.earlier) / each.spread for each in constants.unknowns])
        for end in ("low", "high")
    )
    # The solver stalls where it starts on a bound.
    shifts = near.shifts if near else np.clip(0.0, low + 0.01, high - 0.01)
    for is_fitted in [True] if near else [False] + [True] * (_PASSES - 1):
        noises = [each.noise(shifts, each.scatter(shifts, is_fitted)) for each in instruments]

        def residuals(shifts: Array, noises: Sequence[Noise] = noises) -> Array:
            parts = [
                errors / size
                for each, noise in zip(instruments, noises)
                for errors, size in zip(each.errors(shifts), noise)
            ]
            # The pull of the earlier value fades with distance, as a datasheet can be far off.
            return np.concatenate([np.arcsinh(shifts), *parts])

        found = least_squares(residuals, shifts, bounds=(low, high), ftol=1e-4, max_nfev=40)
        shifts = found.x
    return Solution(shifts, np.linalg.inv(found.jac.T @ found.jac))


def _unknowns(physics: Physics, spec: ModelSpec, driving: Driving) -> list[Unknown]:
    def unknown(key: ConstantKey, spread: float, low: float = 0, high: float = math.inf) -> Unknown:
        earlier = physics.values.get(key, 0.0)
        low, high = max(low, key.constant.low), min(high, key.constant.high)
        return Unknown(key, earlier, spread, min(low, earlier), max(high, earlier))

    battery_wh, idle = physics["battery_wh"], physics["idle_watts"]
    moving = driving.only(driving.is_moving)
    measured = np.where(np.isnan(moving.watt_hours), moving.used * battery_wh, moving.watt_hours)
    watts = max(3600 * measured.sum() / moving.seconds.sum(), idle)
    spreads = {"moving_watts": watts / 4, "rolling": max(physics["rolling"], 0.03)}
    for feature in further_numbers(spec.features):
        largest = abs(driving.columns[spec.names.index(feature.name)]).max()
        if largest:
            spreads[feature.name] = watts / largest

    least = {"rolling": _LEAST_ROLLING * physics["rolling"]}
    found = [
        unknown(ConstantKey("idle_watts"), max(idle / 2, watts / 8), _LEAST_IDLE * idle),
        unknown(ConstantKey("efficiency"), 0.12, high=_MOST_EFFICIENCY),
        unknown(ConstantKey("drag"), max(physics["drag"], 0.5)),
        *(unknown(ConstantKey(name), size, least.get(name, 0)) for name, size in spreads.items()),
    ]
    if "temperature" in spec.names:
        found += [
            unknown(ConstantKey("cold"), 0.004, high=0.025),
            unknown(ConstantKey("heat"), 0.004, high=0.025),
        ]
        if np.isfinite(driving.watt_hours).any():  # only a meter can tell them from a loss
            found.append(unknown(ConstantKey("cold_watts"), watts / 100))
            found.append(unknown(ConstantKey("cold_rolling"), 0.005))
    # A gauge alone cannot tell a small battery from a hungry robot.
    if np.isfinite(driving.used).any() and np.isfinite(driving.watt_hours).any():
        found.append(
            unknown(ConstantKey("battery_wh"), battery_wh / 10, battery_wh / 4, 2 * battery_wh)
        )
    for index, feature in spec.categorical.items():
        for code in np.unique(driving.columns[index]).tolist():
            word = feature.word(code)
            found += [
                unknown(ConstantKey(name, feature.name, word), size)
                for name, size in spreads.items()
            ]
    return found
