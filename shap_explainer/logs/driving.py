"""The segments of some logs as a model takes them, with careful values for what is unknown."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Number
from ..battery.state import CALIBRATED_AT, Datasheet
from ..errors import InputError
from ..files.physics import further_numbers
from ..sensors.charge import STUCK_USE
from ..spec.battery import NOMINAL_CHARGE
from ..spec.features import Feature
from ..spec.model import SECONDS_A_METRE, ModelSpec, speed_unit
from .battery import estimate
from .faults import runs, without_strays
from .samples import Samples
from .segments import segments_of

Predict = Callable[[Array], Number]
_HIGHEST_VOLTS = 48.0  # of the usual batteries of robots
_UNMOVED = 0.25  # a gauge is stuck if it falls by less than this share of the usual
_TOO_FAST = 1.5  # times the model's highest speed
_PROBES = 101
_WORTH_SAYING = 0.02  # the share of the driving from which a guessed value is noted
_BY_SEGMENT = ("columns", "seconds", "used", "watt_hours", "is_moving")


@dataclass(frozen=True)
class Driving:
    """The last axis of each array has an entry for each segment."""

    columns: Array  # for each of the model's features
    trip: Array
    seconds: Array
    used: Array  # by the gauge, or NaN
    watt_hours: Array  # or NaN
    is_moving: Array  # turning on the spot counts, if a further number shows it
    notes: list[str]
    left_out: Counter[str]
    is_voltage_guessed: bool
    of_the_pack: Mapping[str, tuple[float, float]]  # as a model file's `battery.measured`

    @property
    def trips(self) -> int:
        return int(self.trip.max()) + 1

    def by_trip(self, values: Array, where: Number = True) -> Array:
        return np.bincount(self.trip, np.where(where, values, 0), self.trips)

    def only(self, rows: Array) -> "Driving":
        """The segments at `rows`, with their trips numbered anew."""
        trip = np.unique(self.trip[rows], return_inverse=True)[1]
        by_segment = {name: getattr(self, name)[..., rows] for name in _BY_SEGMENT}
        return replace(self, trip=trip, **by_segment)

    def costs(self, predict: Predict) -> Array:
        """The share of a full battery that each segment takes."""
        with np.errstate(all="ignore"):
            return self.seconds / 60 / np.maximum(predict(self.columns), 0)


def driving_of(
    logs: Sequence[Samples], spec: ModelSpec, predict: Predict, assumed: Mapping[str, float]
) -> Driving:
    """`assumed` has values for features, and the `voltage`, where the logs have none."""
    left_out = sum((log.left_out for log in logs), Counter[str]())
    notes = [*dict.fromkeys(note for log in logs for note in log.notes)]
    volts = assumed.get("voltage", _HIGHEST_VOLTS)
    if is_voltage_guessed := "voltage" not in assumed and any(map(_lacks_voltage, logs)):
        notes.append(
            f"No voltage was logged, so the current is taken at {volts:g} V; "
            "give your battery's with --assume voltage=V."
        )
    categorical = spec.categorical_by_name
    logs = [
        replace(log, columns=without_strays(log.time, log.columns, left_out))
        for log in logs
        if len(log.time) > 1
    ]
    with np.errstate(all="ignore"):
        usual_minutes = float(np.median(predict(spec.reference_rows())))
    battery = estimate(logs, Datasheet.of(spec, usual_minutes))
    if battery.lacks_gauge:
        notes.append(f"There is no sound gauge, so the use is from the {battery.evidence}.")
    of_the_pack = battery.measured()
    of_the_pack.pop(CALIBRATED_AT, None)
    if any("energy" in log.columns for log in logs):
        of_the_pack[CALIBRATED_AT] = NOMINAL_CHARGE, 0.0
    parts = [
        segments_of(log, categorical, volts, left_out, battery.datasheet.idle_load) for log in logs
    ]
    parts = [part for part in parts if len(part.trip)]
    if not any(part.features["speed"].any() for part in parts):
        text = "the logs hold no driving with a battery reading; check the speed and time"
        if not battery.cells and any("voltage" in log.columns for log in logs):
            text += ", or state battery.cells in --config to go by the voltage"
        raise InputError(" ".join([f"{text}.", *notes]) if notes else text)

    def joined(name: str) -> Array:
        return np.concatenate([p.features.get(name, p.seconds * np.nan) for p in parts])

    speed, slope = spec.planning.speed, spec.planning.slope
    by_name = {
        name: joined({speed: "speed", slope: "slope"}.get(name, name)) for name in spec.names
    }
    by_name[speed] *= SECONDS_A_METRE[speed_unit(spec.units[speed])]
    _check_speed(by_name[speed], spec.by_name[speed])
    for feature in spec.features:  # such as a thermometer's code for an error
        column, width = by_name[feature.name], feature.max - feature.min
        if feature.name != speed and not feature.categories and width > 0:
            is_stray = (column < feature.min - width) | (column > feature.max + width)
            left_out["stray values"] += len(runs(is_stray))
            column[is_stray] = np.nan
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
        is_voltage_guessed,
        of_the_pack,
    )
    _fill_unknown(driving, spec, predict, assumed)
    return _without_dead_readings(driving, predict)


def _check_speed(speeds: Array, feature: Feature) -> None:
    """Kilometres an hour that are taken for m/s would make each metre look cheap."""
    if (usual := float(np.median(speeds[speeds > 0]))) > _TOO_FAST * feature.max:
        raise InputError(
            f"the logs' usual speed is {feature.show(usual)}, far beyond {feature.range}; "
            "give the column its unit, as in speed (km/h), or widen the range in --config"
        )


def _lacks_voltage(log: Samples) -> bool:
    return "current" in log.columns and not log.columns.keys() & {"voltage", "power"}


def _fill_unknown(
    driving: Driving, spec: ModelSpec, predict: Predict, assumed: Mapping[str, float]
) -> None:
    guessed = []
    for feature, column in zip(spec.features, driving.columns):
        if (is_unknown := ~np.isfinite(column)).any():
            is_given = feature.name in assumed
            value = assumed[feature.name] if is_given else _careful(spec, predict, feature)
            column[is_unknown] = value
            share = np.average(is_unknown, weights=driving.seconds * driving.is_moving)
            if not is_given and share >= _WORTH_SAYING:
                part = f" (for {share:.0%} of the driving)" if share < 1 - _WORTH_SAYING else ""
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
    low, high = feature.finite_range(spec.background[:, index])
    values = np.linspace(low, high, len(feature.categories) or _PROBES)
    values = values[abs(values).argsort(kind="stable")]  # of equally easy ones, the nearest to 0
    missions = np.repeat(spec.background[:1].T, len(values), axis=1)
    missions[index] = values
    minutes = np.broadcast_to(predict(missions), values.shape)
    return float(values[np.nan_to_num(minutes).argmax()])


def _without_dead_readings(driving: Driving, predict: Predict) -> Driving:
    (gauged,) = np.isfinite(driving.used).nonzero()
    costs, falls = np.nan_to_num(driving.costs(predict)[gauged], posinf=0), driving.used[gauged]
    ratios = falls[costs > 0] / costs[costs > 0]  # which are small if a model is far too careful
    usual = np.clip(np.quantile(ratios, 0.9), 0, 1) if len(ratios) else 0
    for spell in runs(falls <= _UNMOVED * usual * costs):
        if costs[spell].sum() > STUCK_USE:
            driving.left_out["spells of a stuck gauge"] += 1
            driving.used[gauged[spell]] = np.nan
    is_reversed = driving.by_trip(np.nan_to_num(driving.watt_hours)) < 0
    driving.left_out["trips with a reversed meter"] += int(is_reversed.sum())
    driving.watt_hours[is_reversed[driving.trip]] = np.nan
    if not (np.nansum(driving.used) > 0 or np.nansum(driving.watt_hours) > 0):
        raise InputError("the charge does not fall in the logs; drive for longer, or log a current")
    return driving.only(np.isfinite(driving.used) | np.isfinite(driving.watt_hours))
