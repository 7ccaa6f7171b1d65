"""The voltage of one cell under load, and what is believed of a cell before it is measured.

A load is in batteries an hour. It lowers the voltage at once, through a resistance that grows in
the cold and near empty. Over minutes it lowers it further, and empties the electrodes' surface
before their bulk, as in a single-particle model.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Number
from ..spec.battery import CURVE_CHARGES, BatterySpec, Chemistry
from ..spec.model import MILD as MILD
from .belief import Belief

COLD, COLDEST, HOTTEST = -10.0, -40.0, 45.0  # [°C]
MOST_LOAD = 30.0
SLOW_SECONDS = 120.0  # over which a load takes its full effect
_BEND, _BENDS_AT = 0.75, 0.7  # above this load, the sag rises only with that power of it
_KNEE_WIDTH = 0.1  # of a battery
_MOST_USUAL_SAG = 0.1  # [V] nobody builds a robot whose usual load takes more from a cell
_CHARGES = np.array([-0.05, *CURVE_CHARGES, 1.05])


class Trait(NamedTuple):
    usual: float
    deviation: float  # as a share, for one that is believed by its logarithm
    wander: float  # the deviation that it gains while one battery is used, as by ageing
    widest: float  # the factor, or the amount, by which no real cell differs
    is_logarithm: bool
    meaning: str

    @property
    def bounds(self) -> tuple[float, float]:
        if self.is_logarithm:
            return self.usual / self.widest, self.usual * self.widest
        return -self.widest, self.widest


TRAITS = {
    "charge": Trait(0.5, 0.3, 0.01, 1, False, "the true share of its amp-hours"),
    "drift": Trait(0.0, 0.04, 0.0, 1, False, "by how much the gauge reads too high just now"),
    "hidden": Trait(0.0, 0.03, 0.02, 0.7, False, "of the charge is left when the gauge shows 0"),
    "amp_hours": Trait(1.0, 0.15, 0.02, 1e5, True, "from full to empty"),
    "sag": Trait(0.15, 0.45, 0.15, 100, True, f"V a cell, at a battery an hour and {MILD:g} °C"),
    "cold_sag": Trait(0.38, 0.5, 0.15, 100, True, f"the same at {COLD:g} °C"),
    "slow_sag": Trait(0.4, 0.6, 0.1, 30, True, "times the sag, is added within minutes"),
    "depletion": Trait(0.5, 0.6, 0.1, 30, True, "of the charge is out of reach, for each V of sag"),
    "knee": Trait(1.0, 0.5, 0.1, 30, True, "times the sag, is added when it is empty"),
    "low_curve": Trait(0.0, 1.0, 0.1, 6, False, "spreads over the usual curve, at 10%"),
    "middle_curve": Trait(0.0, 1.0, 0.1, 6, False, "the same at 50%"),
    "high_curve": Trait(0.0, 1.0, 0.1, 6, False, "the same at 80%"),
}
CHARGE, DRIFT, HIDDEN, AMP_HOURS, SAG, COLD_SAG, _SLOW, _DEPLETION, _KNEE, _CURVE = range(10)
_NODES = (0.1, 0.5, 0.8, 1.0)
# A cell that sags when mild sags in the cold, and one whose curve lies high does so throughout.
_CORRELATIONS = np.eye(len(TRAITS))
_CORRELATIONS[SAG : COLD_SAG + 1, SAG : COLD_SAG + 1] = [[1, 0.8], [0.8, 1]]
_CORRELATIONS[_CURVE:, _CURVE:] = [[1, 0.6, 0.55], [0.6, 1, 0.92], [0.55, 0.92, 1]]
BOUNDS = np.array([np.log(t.bounds) if t.is_logarithm else t.bounds for t in TRAITS.values()]).T
BOUNDS[:, CHARGE] = 0.0, 1.0
_WANDERS = np.array([each.wander for each in TRAITS.values()])
WANDER = _CORRELATIONS * np.outer(_WANDERS, _WANDERS)


def first_belief(spec: BatterySpec, usual_load: float, amp_hours: tuple[float, float]) -> Belief:
    """`amp_hours` is a first guess, with its deviation as a share."""
    lighter = min(_MOST_USUAL_SAG / (TRAITS["sag"].usual * usual_load), 1.0)
    rows = []
    for name, trait in TRAITS.items():
        value, deviation = amp_hours if name == "amp_hours" else trait[:2]
        value *= lighter if name in ("sag", "cold_sag") else 1.0
        if name in spec.measured:
            value, deviation = spec.measured[name]
            deviation = math.hypot(deviation / (value if trait.is_logarithm else 1), trait.wander)
        rows.append((math.log(value) if trait.is_logarithm else value, deviation))
    mean, deviations = np.array(rows).T
    # What is known better than the rest of its kind no longer moves with it.
    alike = np.minimum.outer(deviations, deviations) ** 2
    return Belief(mean, _CORRELATIONS * alike)


def measured_in(belief: Belief) -> dict[str, tuple[float, float]]:
    """As a model file has it: each lasting unknown, with its deviation."""
    found = {}
    for index, (name, trait) in [*enumerate(TRAITS.items())][HIDDEN:]:
        value, deviation = belief.mean[index], math.sqrt(belief.covariance[index, index])
        value = math.exp(value) if trait.is_logarithm else float(value)
        found[name] = value, deviation * (value if trait.is_logarithm else 1)
    return found


def resting_volts(chemistry: Chemistry, charge: Number) -> Number:
    ends = chemistry.volts[0] - 0.5, chemistry.volts[-1] + 0.2
    return np.interp(charge, _CHARGES, [ends[0], *chemistry.volts, ends[1]])


def volts(
    chemistry: Chemistry, cell: Array, charge: Number, celsius: Number, slow_load: Number
) -> tuple[Number, Number]:
    """With no load at this instant, and what a `bent` load of 1 takes off that.

    `cell` has a row for each of the `TRAITS`.
    """
    coldness = (MILD - celsius) / (MILD - COLD)
    sag = np.exp(cell[SAG] + coldness * (cell[COLD_SAG] - cell[SAG]))
    slow, depletion, knee = np.exp(cell[_SLOW : _KNEE + 1])
    surface = charge - depletion * sag * slow_load
    own = sum(
        cell[_CURVE + node] * np.interp(surface, _NODES, np.arange(len(_NODES)) == node)
        for node in range(len(_NODES) - 1)
    )
    resting = resting_volts(chemistry, surface) + chemistry.spread * own
    steep = 1 + knee * np.exp(-np.maximum(surface, 0.0) / _KNEE_WIDTH)
    return resting - slow * sag * slow_load, sag * steep


def bent(load: Number) -> Number:
    """A cell's resistance falls as its load rises, most of all in the cold."""
    return load * (1 + (load / _BENDS_AT) ** 2) ** ((_BEND - 1) / 2)


def gauge_reading(cell: Array, charge: Number, drift: Number) -> Number:
    return (charge - cell[HIDDEN]) / (1 - cell[HIDDEN]) + drift
