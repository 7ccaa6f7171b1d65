"""The stretches of some logs as a model takes them, with careful values for what is unknown."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..answers.features import Feature
from ..answers.spec import ModelSpec
from ..arrays import Array, Number
from ..errors import InputError
from ..files.physics import further_numbers
from ..formats.newest import SECONDS_A_METRE, speed_unit
from .samples import Samples
from .stretches import stretches_of

Predict = Callable[[Array], Number]
_HIGHEST_VOLTS = 48.0  # of the usual batteries of robots
_STUCK = 0.05  # of a battery: a gauge that a trip of this much leaves unmoved is not working
_PROBES = 101
_WORTH_SAYING = 0.02  # of the driving
_BY_STRETCH = ("columns", "seconds", "used", "watt_hours", "is_moving")


@dataclass(frozen=True)
class Driving:
    """The last axis of each array has an entry for each stretch."""

    columns: Array  # for each of the model's features
    trip: Array
    seconds: Array
    used: Array  # by the gauge, or NaN
    watt_hours: Array  # or NaN
    is_moving: Array  # or turning on the spot, as a further number may show
    notes: list[str]
    left_out: Counter[str]

    @property
    def trips(self) -> int:
        return int(self.trip.max()) + 1

    def by_trip(self, values: Array, where: Number = True) -> Array:
        return np.bincount(self.trip, np.where(where, values, 0), self.trips)

    def only(self, rows: Array) -> "Driving":
        """With the trips numbered anew."""
        trip = np.unique(self.trip[rows], return_inverse=True)[1]
        by_stretch = {name: getattr(self, name)[..., rows] for name in _BY_STRETCH}
        return replace(self, trip=trip, **by_stretch)

    def costs(self, predict: Predict) -> Array:
        """The share of a full battery that each stretch takes."""
        with np.errstate(all="ignore"):
            return self.seconds / 60 / np.maximum(predict(self.columns), 0)


def driving_of(
    logs: Sequence[Samples], spec: ModelSpec, predict: Predict, assumed: Mapping[str, float]
) -> Driving:
    """`assumed` has values for features, and the `voltage`, where the logs have none."""
    left_out = sum((log.left_out for log in logs), Counter[str]())
    notes = [*dict.fromkeys(note for log in logs for note in log.notes)]
    volts = assumed.get("voltage", _HIGHEST_VOLTS)
    if "voltage" not in assumed and any(map(_lacks_voltage, logs)):
        notes.append(
            f"No voltage was logged, so the current is taken at {volts:g} V; "
            "give your battery's with --assume voltage=V."
        )
    categorical = spec.categorical_by_name
    parts = [stretches_of(log, categorical, volts, left_out) for log in logs if len(log.time) > 1]
    parts = [part for part in parts if len(part.trip)]
    if not any(part.features["speed"].any() for part in parts):
        raise InputError(
            "the logs hold no driving with a battery reading; check the speed and time"
        )

    def joined(name: str) -> Array:
        return np.concatenate([p.features.get(name, p.seconds * np.nan) for p in parts])

    speed, slope = spec.planning.speed, spec.planning.slope
    by_name = {
        name: joined({speed: "speed", slope: "slope"}.get(name, name)) for name in spec.names
    }
    by_name[speed] *= SECONDS_A_METRE[speed_unit(spec.units[speed])]
    motions = {speed, *(feature.name for feature in further_numbers(spec.features))} - {slope}
    firsts = np.cumsum([0, *(part.trip.max() + 1 for part in parts)])
    driving = Driving(
        np.array([*by_name.values()]),
        np.concatenate([first + part.trip for first, part in zip(firsts, parts)]),
        np.concatenate([part.seconds for part in parts]),
        np.concatenate([part.used for part in parts]),
        np.concatenate([part.watt_hours for part in parts]),
        np.any([np.nan_to_num(by_name[name]) for name in motions], axis=0),
        notes,
        left_out,
    )
    _fill_unknown(driving, spec, predict, assumed)
    return _without_stuck_gauges(driving, predict)


def searched_range(spec: ModelSpec, index: int) -> tuple[float, float]:
    """A feature's range, or the background's on a side that has no bound."""
    feature, seen = spec.features[index], spec.background[:, index]
    low, high = np.where(
        np.isfinite(ends := [feature.min, feature.max]), ends, [min(seen), max(seen)]
    )
    return float(low), float(high)


def _lacks_voltage(log: Samples) -> bool:
    return "current" in log.columns and not log.columns.keys() & {"voltage", "power"}


def _fill_unknown(
    driving: Driving, spec: ModelSpec, predict: Predict, assumed: Mapping[str, float]
) -> None:
    guessed = []
    for feature, column in zip(spec.features, driving.columns):
        if (is_unknown := np.isnan(column)).any():
            is_given = feature.name in assumed
            value = assumed[feature.name] if is_given else _careful(spec, predict, feature)
            column[is_unknown] = value
            share = np.average(is_unknown, weights=driving.seconds * driving.is_moving)
            if not is_given and share >= _WORTH_SAYING:
                part = f" (for {share:.0%} of the driving)" * bool(share < 1 - _WORTH_SAYING)
                guessed.append(f"{feature.name} {feature.show(value)}{part}")
    if guessed:
        driving.notes.append(
            f"Not logged, so taken at the careful value: {', '.join(guessed)}. "
            "If you know better, pass --assume NAME=VALUE."
        )


def _careful(spec: ModelSpec, predict: Predict, feature: Feature) -> float:
    """The easiest value, so that no use is put down to a hardship which may not have been."""
    if feature.name == spec.planning.slope:
        return 0.0  # no robot drives downhill all the way
    index = spec.names.index(feature.name)
    values = np.linspace(*searched_range(spec, index), len(feature.categories) or _PROBES)
    values = values[abs(values).argsort(kind="stable")]  # of equally easy ones, the nearest to 0
    missions = np.repeat(spec.background[:1].T, len(values), axis=1)
    missions[index] = values
    return float(values[np.nan_to_num(predict(missions) + 0 * values).argmax()])


def _without_stuck_gauges(driving: Driving, predict: Predict) -> Driving:
    expected = driving.by_trip(driving.costs(predict), np.isfinite(driving.used))
    is_stuck = (expected > _STUCK) & (driving.by_trip(driving.used, driving.used > 0) == 0)
    driving.left_out["trips with a stuck gauge"] = int(is_stuck.sum())
    driving = replace(driving, used=np.where(is_stuck[driving.trip], np.nan, driving.used))
    if not (np.nansum(driving.used) > 0 or np.nansum(driving.watt_hours) > 0):
        raise InputError("the charge does not fall in the logs; drive for longer, or log a current")
    return driving.only(np.isfinite(driving.used) | np.isfinite(driving.watt_hours))
