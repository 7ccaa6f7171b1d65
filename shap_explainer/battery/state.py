"""All that is known of the robot's battery, and its form as plain data."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..spec.battery import CHEMISTRIES, BatterySpec
from ..spec.model import ModelSpec
from .belief import Belief
from .cell import (
    AMP_HOURS,
    CHARGE,
    COLDEST,
    DRIFT,
    HOTTEST,
    MILD,
    TRAITS,
    first_belief,
    measured_in,
)
from .charger import LOWEST_TOP, Charger
from .charging import Charging
from .driver import Driver
from .pack import Pack
from .stops import Stops
from .window import Window

_FIRST_PEAK = 3.0  # times the usual load, until a meter has shown the peaks
_FAMILIAR = 0.1  # of a battery, by which it has shown them
_FEWEST_MINUTES, _MOST_MINUTES = 5.0, 1e5  # of a full battery
_OF_THE_CHARGER = "charger_minutes", "taper_minutes", "taper_top"
CALIBRATED_AT = "calibrated_at"  # the charge by whose per cent the model's minutes go
_UPPER_HALF = 0.75  # which is all that a model may know of
MEASURED = (
    *[*TRAITS][DRIFT + 1 :],
    "peak_load",
    CALIBRATED_AT,
    *_OF_THE_CHARGER,
)  # the keys that a model file may have


class Datasheet(NamedTuple):
    """What a model says of the battery and its use."""

    spec: BatterySpec | None = None  # for one that says nothing of the pack
    usual_load: float = 0.5  # batteries an hour
    idle_load: float = 0.0

    @classmethod
    def of(cls, model: ModelSpec, usual_minutes: float) -> "Datasheet":
        minutes = min(usual_minutes, _MOST_MINUTES) if usual_minutes > 0 else _MOST_MINUTES
        idle_minutes = model.planning.idle_minutes or math.inf
        return cls(model.battery, 60 / max(minutes, _FEWEST_MINUTES), 60 / idle_minutes)


@dataclass
class Estimator:
    """Its containers are replaced and never changed, since another thread may write them."""

    datasheet: Datasheet = field(default_factory=Datasheet)
    driver: Driver = field(default_factory=Driver)
    stops: Stops = field(default_factory=Stops)
    own_charger: Charger = field(default_factory=Charger)
    charger_watts: float = 0.0  # as the model stated them when that was learnt
    belief: Belief | None = None
    chemistry: str = "nmc"
    believed_cells: int = 0  # that the belief is of
    cells: int = 0  # the same, or 0 while the volts fit no pack
    serial: str = ""
    gauge: float = math.nan  # NaN while there is none, or it is only a voltage
    gauge_excess: float = 0.0  # over the evidence, once that is clearly lower
    celsius: float = math.nan  # of the pack
    air_celsius: float = math.nan
    peaks: list[float] = field(default_factory=list)  # [A] the hardest first
    used: float = 0.0  # batteries, by the meter
    outlived: float = math.inf  # [V] the lowest of a cell
    # The rest is not saved.
    charge: float = math.nan  # the one that counts
    ceiling: float = math.nan  # of one that is worked out, so that it does not wander up
    was_blind: bool = False  # the belief has missed the last window
    slow_load: float = 0.0
    is_flowing_in: bool = False  # by the meter, while the robot stands
    window: Window = field(default_factory=Window)
    charging: Charging = field(default_factory=Charging)
    cached_pack: Pack | None = None
    pack_seconds: float = 0.0  # for which that has been used

    @property
    def spec(self) -> BatterySpec:
        return self.datasheet.spec or BatterySpec()

    @property
    def lacks_gauge(self) -> bool:
        """It has none that is sound, and the volts can stand in."""
        return bool(self.cells) and (self.driver.is_gauge_a_voltage or not self.driver.has_gauge)

    @property
    def source(self) -> str:
        """Of the charge, or nothing if that is the gauge's."""
        return self.evidence if self.cells and (math.isnan(self.gauge) or self.gauge_excess) else ""

    @property
    def evidence(self) -> str:
        return "voltage and current" if self.driver.has_meter else "voltage"

    def charge_for(self, gauge: float) -> float:
        """The charge that counts while the gauge shows this."""
        if self.cells and math.isnan(self.gauge):
            return self.charge
        return round(max(gauge - self.gauge_excess, 0.0), 6) if self.gauge_excess else gauge

    @property
    def usual_cut_out(self) -> float:
        minutes = np.array([60 / self.datasheet.usual_load])
        return float(self.pack.cut_out(self.known_celsius, minutes, 0 * minutes))

    @property
    def deviation(self) -> float:
        """Of the charge. NaN while there is no evidence beside the gauge."""
        index = CHARGE if math.isnan(self.gauge) else DRIFT
        has_evidence = self.belief and self.cells
        return (
            math.sqrt(self.belief.covariance[index, index])
            if self.belief and has_evidence
            else math.nan
        )

    @property
    def known_celsius(self) -> float:
        known = next((each for each in (self.celsius, self.air_celsius) if each == each), MILD)
        return min(max(known, COLDEST), HOTTEST)

    @property
    def cut_off(self) -> float:
        """[V] of a cell. One that is assumed yields to what the robot has outlived."""
        chemistry = CHEMISTRIES[self.chemistry]
        if self.spec.cut_off_volts and (cells := self.spec.cells or self.cells):
            return self.spec.cut_off_volts / cells
        return max(min(chemistry.cut_off, self.outlived), chemistry.volts[0])

    @property
    def charger(self) -> Charger:
        measured, spec = self.spec.measured, self.spec
        if self.own_charger.is_measured:
            return self.own_charger
        if "charger_minutes" in measured:
            fields = zip(_OF_THE_CHARGER, Charger())
            minutes, taper, top = (measured.get(name, [usual])[0] for name, usual in fields)
            return Charger(minutes, taper, max(top, LOWEST_TOP))
        return Charger.of(spec.charger_watts, spec.watt_hours)

    @property
    def hardest_load(self) -> float:
        """The first guess holds until a meter has seen some driving."""
        guess = self.spec.measured.get("peak_load", [_FIRST_PEAK * self.datasheet.usual_load])[0]
        amp_hours = math.exp(self.belief.mean[AMP_HOURS]) if self.belief else math.inf
        seen = min(self.peaks, default=0.0) / amp_hours
        return max(seen, guess * math.exp(-self.used / _FAMILIAR))

    @property
    def pack(self) -> Pack:
        if not self.cached_pack:
            is_heard = bool(self.belief and self.cells)
            belief = self.belief if is_heard else None
            self.cached_pack = Pack(
                CHEMISTRIES[self.chemistry if is_heard else self.spec.chemistry or "nmc"],
                belief or first_belief(self.spec, self.datasheet.usual_load, (1.0, 1.0)),
                self.cut_off,
                self.datasheet.usual_load,
                self.hardest_load,
                self.charger,
                self.celsius,
                not (is_heard and math.isnan(self.gauge)),
                (self.stops.reading, self.stops.celsius),
                self.gauge_excess,
                bool(self.datasheet.spec or is_heard or self.stops.reading),
                self.spec.measured.get(CALIBRATED_AT, [_UPPER_HALF])[0],
            )
        return self.cached_pack

    @property
    def version(self) -> object:
        """It changes when there is something to save, which is about once for each per cent."""
        stops = self.stops
        dying_at = stops.last if stops.may_be_dying else None
        known = self.driver.has_gauge and bool(self.belief), self.own_charger.is_measured
        charge = round(self.belief.mean[CHARGE], 2) if self.belief else None
        return known, charge, dying_at, stops.reading, self.own_charger.taper

    def measured(self) -> dict[str, tuple[float, float]]:
        """For a model file."""
        found = dict(self.spec.measured)
        if self.belief and self.cells and self.used:
            found |= measured_in(self.belief) | {"peak_load": (self.hardest_load, 0.0)}
        spell = self.charging.spell
        if (charger := self.charger.after(*spell) if spell else self.charger).is_measured:
            found |= {name: (value, 0.0) for name, value in zip(_OF_THE_CHARGER, charger)}
        return found

    def use(self, datasheet: Datasheet) -> None:
        """For another model. Other cells or another charger outdate what was learnt of them."""
        new = datasheet.spec or BatterySpec()
        if new.chemistry not in ("", self.chemistry) or new.cells not in (0, self.believed_cells):
            self.belief, self.cells = None, 0
        if new.charger_watts != self.charger_watts:
            self.own_charger, self.charger_watts = Charger(), new.charger_watts
        self.datasheet, self.cached_pack = datasheet, None

    def as_json(self) -> dict[str, Any]:
        names = [*vars(self)]
        saved = {name: getattr(self, name) for name in names[1 : names.index("charge")]}
        return saved | {
            "driver": {**vars(self.driver)},
            "stops": {**vars(self.stops)},
            "belief": self.belief and [each.tolist() for each in self.belief],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Estimator":
        parts: dict[str, Any] = {
            "driver": Driver(**data["driver"]),
            "stops": Stops(**data["stops"]),
            "own_charger": Charger(*data["own_charger"]),
            "belief": data["belief"] and Belief(*map(np.array, data["belief"])),
        }
        return cls(**data | parts)
