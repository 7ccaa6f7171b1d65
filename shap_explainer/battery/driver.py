"""What a driver's numbers are worth: which are measured, their sign, and the pack's cells."""

import math
from dataclasses import dataclass, field

from ..spec.battery import CHEMISTRIES, BatterySpec
from .cell import resting_volts
from .window import BatterySample, Window

_VARIES = 0.002  # of the volts: more than a placeholder, and less than any load takes
_SAME, _FROZEN = 1e-6, 0.05  # of the volts, and the share of a battery for which no real ones are
_MISFIT = 0.04  # of the volts, by which a known chemistry misses its curve
_PLAUSIBLE = 0.7, 1.07  # times an empty and a full cell's volts
_MEMORY = 0.002  # of the evidence on the sign and the cells, which each window replaces
_STEP = 0.2  # of the current: a smaller change may only follow the volts
_NOISE, _RECOVERY = 0.004, 0.02  # of a battery: the least and most that a window's rise counts
_UNSTEADY, _FORGIVEN = 0.05, 0.1  # such rises in all, and what using one battery takes off them


@dataclass
class Driver:
    """Plain data. Its containers are replaced and never changed."""

    has_gauge: bool = False  # it has shown anything but 0
    has_meter: bool = False  # its current has changed
    highest_volts: float = 0.0
    lowest_volts: float = math.inf
    unmoved: float = 0.0  # batteries, over which the volts have been just the same
    recovered: float = 0.0  # by its gauge, while the battery gave charge
    is_gauge_a_voltage: bool = False
    polarity: float = 0.0  # over 0 for a current that is negative when drawn, as ROS defines it
    windows: int = 0
    # For each chemistry, the mean of the cells that the volts and the gauge imply, and its square.
    implied: dict[str, list[float]] = field(default_factory=dict)
    last: list[float] = field(default_factory=lambda: [math.nan] * 3)  # volts, amps and gauge
    first_amps: float = math.nan

    @property
    def has_voltmeter(self) -> bool:
        return self.highest_volts > (1 + _VARIES) * self.lowest_volts

    def hear(self, sample: BatterySample) -> None:
        self.has_gauge |= sample.gauge > 0
        if not self.has_meter and math.isfinite(sample.amps):
            self.has_meter = sample.amps != self.first_amps == self.first_amps
            self.first_amps = sample.amps
        if sample.volts > 0:
            self.highest_volts = max(self.highest_volts, sample.volts)
            self.lowest_volts = min(self.lowest_volts, sample.volts)

    def drawn(self, window: Window, says_charging: bool) -> tuple[float, float]:
        """The mean and the highest amps that the battery gave."""
        if not self.has_meter:
            return math.nan, math.nan
        if self.polarity >= 0:
            return -window.amps, -window.lowest_amps
        # Some drivers send only the size of the current.
        return (-abs(window.amps),) * 2 if says_charging else (window.amps, window.highest_amps)

    def learn(self, window: Window, sag: float, used: float, is_discharging: bool) -> None:
        """`sag` is what the load takes from a cell's volts, and `used` is a share of a battery."""
        now = [window.volts, window.amps, window.gauge]
        volts, amps, rise = (new - old for new, old in zip(now, self.last))
        self.last = now
        self.unmoved = self.unmoved + abs(used) if abs(volts) < _SAME * window.volts else 0.0
        if self.unmoved > _FROZEN:  # until the volts vary again
            self.highest_volts = self.lowest_volts = window.volts
        if is_discharging and rise > _NOISE:
            self.recovered = min(self.recovered + min(rise, _RECOVERY), 3 * _UNSTEADY)
        self.recovered = max(self.recovered - _FORGIVEN * max(used, 0.0), 0.0)
        self.is_gauge_a_voltage = self.recovered > (0.0 if self.is_gauge_a_voltage else _UNSTEADY)
        # A robot that drives draws current, and the volts fall as more is drawn.
        is_a_step = abs(amps) > _STEP * abs(window.amps)
        sign = math.copysign(abs(volts * amps) ** 0.5, volts * amps) * is_a_step
        if self.has_meter and math.isfinite(
            sign := -window.amps if window.moving_seconds else sign
        ):
            self.polarity += _MEMORY * (sign - self.polarity)
        if self.has_gauge and 0 < window.gauge <= 1 and window.volts > 0:
            self.windows += 1
            weight = max(1 / self.windows, _MEMORY)
            cells = {
                name: window.volts / max(float(resting_volts(chemistry, window.gauge)) - sag, 1.0)
                for name, chemistry in CHEMISTRIES.items()
            }
            self.implied = {
                name: [
                    old + weight * (new - old)
                    for old, new in zip(self.implied.get(name, (0.0, 0.0)), (count, count**2))
                ]
                for name, count in cells.items()
            }

    def cells(self, spec: BatterySpec, volts: float) -> tuple[str, int]:
        """The chemistry and the cells in series, or 0 cells if these volts fit no pack we know."""
        fits = []
        for name in [spec.chemistry] if spec.chemistry else CHEMISTRIES:
            mean, square = self.implied.get(name, (math.nan, math.nan))
            if count := spec.cells or (round(mean) if mean == mean else 0):
                misfit = math.sqrt(max(square - 2 * mean * count + count**2, 0.0)) / count
                fits.append((misfit if misfit == misfit else 0.0, name != "nmc", name, count))
        misfit, _, name, count = min(fits, default=(0.0, False, spec.chemistry or "nmc", 0))
        empty, *_, full = CHEMISTRIES[name].volts
        is_plausible = _PLAUSIBLE[0] * empty * count <= volts <= _PLAUSIBLE[1] * full * count
        if is_plausible and (spec.cells or misfit <= _MISFIT):
            return name, count
        return spec.chemistry or "nmc", 0
