"""The battery's readings of a few seconds, as one step of the filter takes them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

SECONDS = 10.0
_MOST_VOLTS, _MOST_AMPS = 2e3, 1e4  # beyond which a number is no measurement


class BatterySample(NamedTuple):
    """One message, with NaN for what it does not say."""

    seconds: float  # since the one before
    gauge: float = math.nan
    volts: float = math.nan
    amps: float = math.nan  # with the driver's own sign
    celsius: float = math.nan  # of the pack
    air_celsius: float = math.nan
    says_charging: bool = False
    is_moving: bool | None = None  # None with no odometry
    serial: str = ""
    amp_hours: float = math.nan  # of a new pack, by its driver


@dataclass
class Window:
    samples: int = 0
    seconds: float = 0.0
    volt_seconds: float = 0.0
    seconds_with_volts: float = 0.0
    amp_seconds: float = 0.0
    gauge_seconds: float = 0.0
    moving_seconds: float = 0.0
    lowest_volts: float = math.inf
    lowest_amps: float = math.inf
    highest_amps: float = -math.inf

    def add(self, sample: BatterySample) -> None:
        seconds = max(sample.seconds, 1e-3)
        self.samples += 1
        self.seconds += seconds
        volts = sample.volts if 0 < sample.volts < _MOST_VOLTS else math.nan
        amps = sample.amps if abs(sample.amps) < _MOST_AMPS else math.nan
        if volts == volts:
            self.volt_seconds += seconds * volts
            self.seconds_with_volts += seconds
        self.amp_seconds += seconds * amps
        self.gauge_seconds += seconds * sample.gauge
        self.moving_seconds += seconds if sample.is_moving else 0.0
        self.lowest_volts = min(self.lowest_volts, volts)
        self.lowest_amps = min(self.lowest_amps, amps)
        self.highest_amps = max(self.highest_amps, amps)

    @property
    def volts(self) -> float:
        return self.volt_seconds / (self.seconds_with_volts or math.nan)

    @property
    def amps(self) -> float:
        return self.amp_seconds / self.seconds

    @property
    def gauge(self) -> float:
        return self.gauge_seconds / self.seconds
