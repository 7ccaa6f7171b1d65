"""What a model file says of the pack. It is where an estimate starts, so no model's id has it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError, quoted, suggestion

_MOST_CELLS = 300
_LOWEST_CUT_OFF = 0.75  # of an empty cell's volts
_OTHER_WORDS = {"lifepo4": "lfp", **dict.fromkeys(["nca", "ncm", "li-ion", "lipo"], "nmc")}


class Chemistry(NamedTuple):
    """A usual cell at rest. The curves lie between those of cells whose data are public."""

    volts: tuple[float, ...]  # at each of `CURVE_CHARGES`
    spread: float  # [V] by which other cells' curves differ
    cut_off: float  # [V] a cautious one

    @property
    def nominal_volts(self) -> float:
        return self.volts[CURVE_CHARGES.index(NOMINAL_CHARGE)]


NOMINAL_CHARGE = 0.4  # at which a cell has the volts by which datasheets work out its energy
CURVE_CHARGES = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98, 1.0)
CHEMISTRIES = {
    "nmc": Chemistry(
        (2.5, 3.0, 3.2, 3.33, 3.42, 3.48, 3.57, 3.64, 3.71, 3.8, 3.9, 3.99, 4.07, 4.15, 4.19),
        0.05,
        3.0,
    ),
    "lfp": Chemistry(
        (2.0, 2.55, 2.85, 3.05, 3.14, 3.19, 3.23, 3.26, 3.27, 3.28, 3.29, 3.31, 3.32, 3.36, 3.45),
        0.025,
        2.8,
    ),
}


@dataclass(frozen=True)
class BatterySpec:
    """0 or nothing stands for what is not known."""

    chemistry: str = ""
    cells: int = 0  # in series
    cut_off_volts: float = 0.0  # of the whole pack
    charger_watts: float = 0.0
    measured: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # with deviations
    watt_hours: float = 0.0  # as a physical model has them

    @classmethod
    def of(
        cls,
        chemistry: str,
        numbers: Mapping[str, float],
        watt_hours: float,
        measured: Mapping[str, tuple[float, float]],
    ) -> "BatterySpec":
        """From what a user has stated."""
        for name, number in numbers.items():
            if not 0 < number < math.inf or (name == "cells" and number % 1):
                kind = "a whole number" if name == "cells" else "a number"
                raise InputError(f"{name} is {number:g}; give {kind} above 0, or leave it out")
        volts, watts = numbers.get("cut_off_volts", 0.0), numbers.get("charger_watts", 0.0)
        word, cells = chemistry.casefold(), int(numbers.get("cells", 0))
        return cls(_OTHER_WORDS.get(word, word), cells, volts, watts, measured, watt_hours)

    def __post_init__(self) -> None:
        if self.chemistry and self.chemistry not in CHEMISTRIES:
            fix = suggestion(self.chemistry, CHEMISTRIES)
            raise InputError(f"the chemistry {quoted(self.chemistry)} is unknown; {fix}")
        if self.cells > _MOST_CELLS:
            raise InputError(f"{self.cells} cells are no pack; count only those in series")
        if self.cells and self.cut_off_volts:
            volts = CHEMISTRIES[self.chemistry or "nmc"].volts
            low, high = _LOWEST_CUT_OFF * volts[0] * self.cells, volts[len(volts) // 2] * self.cells
            if not low <= self.cut_off_volts <= high:
                raise InputError(
                    f"{self.cells} cells do not cut off at {self.cut_off_volts:g} V; give "
                    f"the volts of the whole pack, which are from {low:.3g} to {high:.3g}"
                )
        if self.watt_hours and self.charger_watts > 20 * self.watt_hours:
            raise InputError(
                f"{self.charger_watts:g} W would charge {self.watt_hours:g} Wh within 3 minutes; "
                "give the charger's power in W"
            )
