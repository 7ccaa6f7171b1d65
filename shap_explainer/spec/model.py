"""All that decides an explanation's numbers, whether it came from a model file or a bag."""

import json
import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import limits
from ..arrays import Array, Number
from ..codes import Concern
from ..errors import InputError, located, quoted, suggestion
from .battery import BatterySpec
from .features import Feature, check_label
from .region import Limit

DEFAULT_MARGIN = 0.1  # of the prediction
SECONDS_A_METRE = {"m/s": 1.0, "mps": 1.0, "km/h": 3.6, "kmh": 3.6, "kph": 3.6}  # at a speed of 1
WAITING = "waiting"  # the contribution of standing still
UNPLANNED = "unplanned stops"  # and that of the stops and slowing that no plan has
MILD, HOT = 20, 30  # [°C] the battery gives its whole capacity between these
# What the base value is under each method.
COMPARED_WITH = {
    "mean": "average mission",
    "marginal": "average prediction",
    "refit": "observed average",
}


class WithFeatures:
    features: tuple[Feature, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return dict(zip(self.names, self.features))

    @cached_property
    def units(self) -> dict[str, str]:
        return {feature.name: feature.unit for feature in self.features}

    @cached_property
    def categorical(self) -> dict[int, Feature]:
        """The features that have categories, by their place."""
        return {index: feature for index, feature in enumerate(self.features) if feature.categories}

    @property
    def categorical_by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.categorical.values()}


@dataclass(frozen=True)
class Planning:
    speed: str = ""  # the feature that turns a distance into minutes
    adjustable: tuple[str, ...] = ()  # the features that advice may change
    reserve: float = 0.0  # the share of a full battery that is never planned
    slope: str = ""  # the feature that a leg's points fill
    idle_minutes: float = 0.0  # of a full, new battery that stands still; 0 if unknown
    # The same when it is mild, and the shares that each °C of cold and of heat add to its cost.
    idle_by_temperature: tuple[float, ...] = ()

    def check(self, units: dict[str, str]) -> None:
        for key, names in (
            ("speed", [self.speed] if self.speed else []),
            ("slope", [self.slope] if self.slope else []),
            ("adjustable", self.adjustable),
        ):
            for name in names:
                if name not in units:
                    fix = suggestion(name, units)
                    raise InputError(f"planning.{key}: {quoted(name)} is not a feature; {fix}")
        if len(set(self.adjustable)) < len(self.adjustable):
            raise InputError("planning.adjustable: a feature is listed twice; remove one")
        if self.speed and speed_unit(units[self.speed]) not in SECONDS_A_METRE:
            raise InputError(
                f"planning.speed: the unit of {quoted(self.speed)} is {quoted(units[self.speed])}; "
                "give that feature the unit m/s or km/h"
            )
        if self.slope and units[self.slope].casefold() not in ("%", "percent", "per cent", "pct"):
            raise InputError(
                f"planning.slope: the unit of {quoted(self.slope)} is {quoted(units[self.slope])}; "
                'give that feature the unit "%", which is metres of rise in 100'
            )
        if not 0 <= self.idle_minutes < math.inf:
            raise InputError("planning.idle_minutes: give the minutes of a full battery, above 0")
        if (idle := self.idle_by_temperature) and not (
            len(idle) == 3 and idle[0] > 0 and self.idle_minutes and "temperature" in units
        ):
            raise InputError("planning.idle_minutes: it has no temperature to go by; remove it")
        if self.idle_minutes and WAITING in units:
            raise InputError(
                f"planning.idle_minutes: answers call its effect {quoted(WAITING)}, "
                "as a feature is called too; rename that feature"
            )
        if not 0 <= self.reserve < 1:
            raise InputError(
                f"planning.reserve: {self.reserve:g} is no share of a battery; write 0.1 for 10%"
            )


class Habits(NamedTuple):
    """How a robot's use varies about its plans. It decides no answer, so no model's id has it."""

    scatter: float  # the standard deviation of the part that passes, as a share of the use
    persistence: float  # the share of a battery over which that part fades
    lasting: float  # the standard deviation of the part that lasts for a mission
    costly_start: float  # how much more than its mean a mission's first quarter takes


class Unplanned(NamedTuple):
    """What a planned distance takes beyond its cruising speed. It costs as much as standing."""

    stops: Number = 0.0  # [min] for each km
    slowing: Number = 0.0  # as a share of the planned minutes


class Driven(NamedTuple):
    """The values of a feature that logs have shown, and by how much the use may grow beyond."""

    min: float
    max: float
    below: float  # as a share of the use, for each unit
    above: float


@dataclass(frozen=True, eq=False)
class ModelSpec(WithFeatures):
    name: str
    features: tuple[Feature, ...]
    kind: str
    source: bytes  # the formula in UTF-8, or the trained model's file
    method: str
    background: Array  # shape (rows, features)
    inputs: tuple[str, ...] = ()  # the order of a trained model's unnamed inputs
    observed: Array = field(default_factory=lambda: np.empty(0))  # refit: minutes for each row
    degree: int = 0  # refit: of the polynomials
    margin_minutes: float = math.nan  # NaN where `margin_share` holds
    options: dict[str, str] = field(default_factory=dict)  # how a trained model's file is read
    planning: Planning = Planning()
    doubts: tuple[Concern, ...] = ()
    region: tuple[Limit, ...] = ()
    margin_share: float = DEFAULT_MARGIN  # of each prediction
    habits: Habits | None = None
    # These start the estimate that each answer records, so no model's id has them.
    battery: BatterySpec | None = None
    unplanned: Unplanned | None = None
    driven: dict[str, Driven] = field(default_factory=dict)  # by feature

    def __post_init__(self) -> None:
        with located("name"):
            check_label(self.name)
        with located("features"):
            check_features(self.names)
        if self.method not in COMPARED_WITH:
            fix = suggestion(self.method, COMPARED_WITH)
            raise InputError(f"background.method: {quoted(self.method)} is unknown; {fix}")
        with located("background"):
            check_background_size(len(self.background), len(self.features))
            if not (np.isfinite(self.background).all() and np.isfinite(self.observed).all()):
                raise InputError("a value is not finite; remove its row")
        if self.margin_minutes < 0 or self.margin_minutes == math.inf:
            raise InputError("margin_minutes: it must be a number of zero or more")
        if not 0 <= self.margin_share < 1:
            raise InputError("margin_minutes: a share must be from 0% to under 100%")
        self.planning.check(self.units)
        if self.unplanned and not (self.planning.speed and self.planning.idle_minutes):
            raise InputError("unplanned: it needs planning.speed and planning.idle_minutes")
        with located("region"):
            limits.enforce(len(self.region), limits.REGION_LIMITS, "limits", "keep the widest cuts")
            for limit in self.region:
                limit.check(self.by_name)
        for index, feature in self.categorical.items():
            self._check_categorical(feature, self.background[:, index])

    def _check_categorical(self, feature: Feature, column: Array) -> None:
        if self.method != "marginal":
            raise InputError(
                f"background.method: {self.method} needs numbers, and {quoted(feature.name)} has "
                "categories, which have no average; write method: marginal, or remove the line"
            )
        if not feature.are_codes(column).all():
            raise InputError(
                f"background: {feature.unknown(column[~feature.are_codes(column)][0])}"
            )

    @cached_property
    def model_id(self) -> str:
        return model_id(self)

    def doubting(self, doubt: Concern) -> "ModelSpec":
        return replace(self, doubts=(*self.doubts, doubt))

    @property
    def doubt_codes(self) -> list[int]:
        return sorted({int(doubt.cause) for doubt in self.doubts})

    def reference_rows(self) -> Array:
        """The missions that supply unknown features, with shape (features, rows)."""
        columns = np.ascontiguousarray(self.background.T)
        if self.method != "mean":
            return columns
        return np.array([[_portable_mean(column.tolist())] for column in columns])


def _portable_mean(values: list[float]) -> float:
    """The same to the last bit on any machine, since a model may branch right at the mean."""
    try:
        return min(max(math.fsum(values) / len(values), min(values)), max(values))
    except OverflowError:
        raise InputError("background: a column is too large to average; rescale it") from None


def speed_unit(unit: str) -> str:
    return unit.casefold().replace(" ", "")


def check_features(names: tuple[str, ...]) -> None:
    if not names:
        raise InputError("there are none; list the model's inputs")
    limits.enforce(len(names), limits.FEATURES, "features", "keep those that the model uses")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{quoted(repeated[0])} is listed twice; remove one")


def check_background_size(rows: int, features: int) -> None:
    if not rows:
        raise InputError("there are no rows; give at least one past mission")
    limits.enforce(rows, limits.BACKGROUND_ROWS, "rows", "keep fewer missions")
    limits.enforce(rows * features, limits.BACKGROUND_CELLS, "values", "keep fewer missions")


def model_id(spec: ModelSpec) -> str:
    """A hash of what the card holds, never of anything computed, so it is the same anywhere."""
    features, planning = spec.features, spec.planning
    # A model that uses nothing newer than format 2 keeps the id that it had there.
    words: list[object] = [
        "format 2",
        {each.name: each.unit for each in features},
        spec.kind,
        spec.inputs,
    ]
    words += [spec.method, spec.degree, sorted(spec.options.items())]
    words += [sorted({doubt.cause for doubt in spec.doubts}), planning.speed, planning.adjustable]
    words += [(index, each.categories) for index, each in enumerate(features) if each.categories]
    margin = [] if math.isnan(spec.margin_minutes) else [spec.margin_minutes]
    ranges = [(each.min, each.max) for each in features]
    parts = [json.dumps(words).encode(), spec.source]
    for numbers in (ranges, spec.background, spec.observed, margin, [planning.reserve]):
        parts.append(bytes_of(numbers))
    if planning.slope or planning.idle_minutes:
        parts += [
            json.dumps({"slope": planning.slope}).encode(),
            bytes_of([planning.idle_minutes]),
        ]
    if planning.idle_by_temperature:
        parts += [b"idle_by_temperature", bytes_of(planning.idle_by_temperature)]
    if spec.margin_share != DEFAULT_MARGIN:
        parts += [b"margin_share", bytes_of([spec.margin_share])]
    for limit in spec.region:
        terms = limit.weights + limit.when
        parts.append(json.dumps([len(limit.weights), *(name for name, _ in terms)]).encode())
        parts.append(bytes_of([limit.max, *(number for _, number in terms)]))
    return hash_of(parts)


def bytes_of(numbers: ArrayLike) -> bytes:
    return (np.asarray(numbers, float) + 0.0).astype("<f8").tobytes()  # -0.0 becomes 0.0


def hash_of(parts: list[bytes]) -> str:
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()[:16]
