"""`model.physics`: a ground robot's power from a few constants, which becomes a formula."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError, located, quoted, suggestion
from ..models.formula.parser import in_quotes, parse, spelled
from ..spec.features import Feature
from ..spec.model import HOT, MILD, Planning
from .header import same_unit
from .yaml_tree import Entry

UNITS = {"load": "kg", "speed": "m/s", "temperature": "°C", "slope": "%"}  # of the known features
_OTHER_NAMES = {
    "load": "load|cargo|weight",
    "speed": "speed",
    "temperature": "temp",
    "slope": "slope|grad|incline|pitch",
}


class Constant(NamedTuple):
    default: float | None  # None where the datasheet must give it
    low: float
    high: float
    meaning: str


CONSTANTS = {
    "battery_wh": Constant(None, 1, 1e6, "Wh in a full, new battery"),
    "mass": Constant(None, 0.1, 1e5, "kg, with the battery and without load"),
    "idle_watts": Constant(None, 0.1, 1e5, "W when standing: computers, sensors and lights"),
    "moving_watts": Constant(0, 0, 1e5, "W more whenever it moves, at any speed"),
    "rolling": Constant(0.03, 0, 1, "rolling resistance, as a share of the weight"),
    "efficiency": Constant(0.65, 0.05, 1, "the share of the motors' energy that moves the robot"),
    "drag": Constant(0.5, 0, 1e3, "N at 1 m/s, growing with the square of the speed"),
    "cold_watts": Constant(0, 0, 1e4, f"W more for each °C under {MILD}, as for a heater"),
    "cold_rolling": Constant(0, 0, 0.1, "the share by which each such °C stiffens the tyres"),
    "cold": Constant(0.01, 0, 0.05, f"the share of the battery lost for each °C under {MILD}"),
    "heat": Constant(0.005, 0, 0.05, f"the same for each °C over {HOT}"),
}
DRIVING = ("moving_watts", "rolling")  # to which a category may add
_FURTHER = Constant(0, 0, 1e9, "W for each unit")
_LEAST_CAPACITY = 0.05
_MOST_WH_FOR_A_KG, _LEAST_WH_FOR_A_KG = 100, 0.2  # of the whole robot; an electric car has 40
_LEAST_IDLE_HOURS, _MOST_IDLE_HOURS = 0.25, 2000


class ConstantKey(NamedTuple):
    """Names a constant, or a further number's watts. With a `word`, what a category adds."""

    name: str
    category: str = ""
    word: str = ""

    @property
    def constant(self) -> Constant:
        return CONSTANTS.get(self.name, _FURTHER)

    def __str__(self) -> str:
        return f"{self.name} on {self.category} {self.word}" if self.word else self.name


LOSSES = ConstantKey("cold"), ConstantKey("heat")


@dataclass(frozen=True)
class Physics:
    values: dict[ConstantKey, float]

    @classmethod
    def of(cls, stated: dict[ConstantKey, float]) -> "Physics":
        """Fills in the defaults. Raises `InputError` for numbers that cannot be right."""
        values = {}
        for name, constant in CONSTANTS.items():
            if (value := stated.get(ConstantKey(name), constant.default)) is None:
                raise InputError(f"{name} is missing; give the {constant.meaning}")
            values[ConstantKey(name)] = value
        physics = cls(values | stated)
        physics._check()
        return physics

    def __getitem__(self, name: str) -> float:
        return self.values[ConstantKey(name)]

    def without_losses(self) -> "Physics":
        """Cold and heat take from the battery, and add nothing to the power that a meter sees."""
        return Physics(self.values | dict.fromkeys(LOSSES, 0.0))

    def formula(
        self, features: Sequence[Feature], spell: Callable[[ConstantKey], str] | None = None
    ) -> str:
        """The minutes of a full battery. `spell` puts names in the place of the numbers."""
        names = {feature.name for feature in features}

        def total(name: str) -> str:
            parts = [
                (spell(key) if spell else repr(float(value)))
                + (f"*({spelled(key.category)} == {in_quotes(key.word)})" if key.word else "")
                for key, value in self.values.items()
                if key.name == name and (value or spell)
            ]
            return f"({' + '.join(parts)})" if len(parts) > 1 else "".join(parts) or "0"

        energy, mass, resistance = total("battery_wh"), total("mass"), total("rolling")
        if "temperature" in names:
            cold = f"{total('cold')}*max({MILD} - temperature, 0)"
            heat = f"{total('heat')}*max(temperature - {HOT}, 0)"
            energy += f"*max(1 - {cold} - {heat}, {_LEAST_CAPACITY})"
            if (stiffer := total("cold_rolling")) != "0":
                resistance = f"{resistance}*(1 + {stiffer}*max({MILD} - temperature, 0))"
        if "load" in names:
            mass = f"({mass} + load)"
        if "slope" in names:
            resistance = f"({resistance} + slope/100)/sqrt(1 + (slope/100)^2)"
        # Braking earns nothing, since a full or cold battery cannot take the charge back.
        force = f"max({mass}*9.81*{resistance} + {total('drag')}*speed^2, 0)"
        watts = [total("idle_watts"), f"{force}*speed/{total('efficiency')}"]
        factors = {each.name: f"abs({spelled(each.name)})" for each in further_numbers(features)}
        factors["moving_watts"] = f"({' + '.join(['speed', *factors.values()])} > 0)"
        if "temperature" in names:
            factors["cold_watts"] = f"max({MILD} - temperature, 0)"
        watts += [f"{total(name)}*{by}" for name, by in factors.items() if total(name) != "0"]
        return f"60*{energy}/({' + '.join(watts)})"

    def planning(
        self,
        stated: Planning,
        features: Sequence[Feature],
        rows: Array,
        by_temperature: bool = False,
    ) -> Planning:
        """`stated` with its defaults. Its `idle_minutes` are for the worst temperature."""
        names = [feature.name for feature in features]
        for key in ("speed", "slope"):
            if getattr(stated, key) not in ("", key):
                raise InputError(f"planning.{key}: model.physics takes it from {key}; remove this")
        standing, low, high = np.zeros((len(names), 3)), float(MILD), float(HOT)
        if has_temperature := "temperature" in names:
            at = names.index("temperature")
            low, high = features[at].finite_range(rows[:, at])
            standing[at] = low, high, MILD
        minutes = parse(self.formula(features), features).evaluate(standing) + np.zeros(3)
        cold, hot, mild = minutes.tolist()
        rises = (mild / cold - 1) / max(MILD - low, 1), (mild / hot - 1) / max(high - HOT, 1)
        return replace(
            stated,
            speed=stated.speed or "speed",
            slope=stated.slope or ("slope" if "slope" in names else ""),
            idle_minutes=stated.idle_minutes or min(cold, hot),
            idle_by_temperature=(mild, *rises) if by_temperature and has_temperature else (),
        )

    def _check(self) -> None:
        for key, value in self.values.items():
            _, low, high, meaning = key.constant
            if not low <= value <= high:
                raise InputError(f"{key} is {value:g}; give {low:g} to {high:g} ({meaning})")
        battery_wh, mass, idle_watts = self["battery_wh"], self["mass"], self["idle_watts"]
        if battery_wh > _MOST_WH_FOR_A_KG * mass:
            raise InputError(
                f"a robot of {mass:g} kg cannot hold {battery_wh:g} Wh; if that is in mAh, "
                "multiply it by the battery's volts and divide by 1,000"
            )
        if battery_wh < _LEAST_WH_FOR_A_KG * mass:
            raise InputError(
                f"{battery_wh:g} Wh cannot drive a robot of {mass:g} kg; give the battery in Wh, "
                "which is Ah times volts, and the mass in kg"
            )
        if not _LEAST_IDLE_HOURS <= (hours := battery_wh / idle_watts) <= _MOST_IDLE_HOURS:
            raise InputError(
                f"{battery_wh:g} Wh would last {hours:.3g} hours at {idle_watts:g} W of standing; "
                "give the battery in Wh and the power in W, which is amperes times volts"
            )


def further_numbers(features: Sequence[Feature]) -> list[Feature]:
    return [f for f in features if not f.categories and f.name not in {*UNITS, *CONSTANTS}]


def read_physics(entry: Entry, features: Sequence[Feature]) -> Physics:
    with located(entry.where):
        check_physical(features)
    numbers = [feature.name for feature in further_numbers(features)]
    categorical = {feature.name: feature for feature in features if feature.categories}
    stated = {}
    for heading, given in _known(entry, [*CONSTANTS, *numbers, *categorical]).items():
        if heading not in categorical:
            stated[ConstantKey(heading)] = given.number()
            continue
        for word, added in _known(given, categorical[heading].categories).items():
            for name, value in _known(added, [*DRIVING, *numbers]).items():
                stated[ConstantKey(name, heading, word)] = value.number()
    with located(entry.where):
        return Physics.of(stated)


def _known(entry: Entry, keys: Sequence[str]) -> dict[str, Entry]:
    """The entries by their spelling in `keys`, in whichever letter case they were given."""
    spellings, found = {key.casefold(): key for key in keys}, {}
    for given, value in entry.mapping().items():
        if (key := given if given in keys else spellings.get(given.casefold())) is None:
            raise value.error(f"this key is unknown; {suggestion(given, keys)}")
        if key in found:
            raise value.error("this key is repeated; remove one")
        found[key] = value
    return found


def check_physical(features: Sequence[Feature]) -> None:
    names = [feature.name for feature in features]
    if "speed" not in names:
        raise InputError("it needs a feature called speed; add one, in m/s")
    for feature in features:
        if (name := feature.name.casefold()) in CONSTANTS:
            raise InputError(f"the feature {quoted(feature.name)} is also a constant; rename it")
        for known, unit in UNITS.items():
            if feature.name == known:
                is_wrong = bool(feature.categories) or not same_unit(feature.unit, unit)
            else:  # under another name, the load would silently weigh nothing
                is_wrong = known not in names and bool(re.search(_OTHER_NAMES[known], name))
                is_wrong &= not feature.categories
            if is_wrong:
                raise InputError(
                    f"it takes {known} in {unit}; give {quoted(feature.name)} that name and unit"
                )
