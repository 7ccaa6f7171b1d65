"""The latest readings of the battery and the sensors. Age is measured from their arrival."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..battery.pack import Pack
from ..codes import Cause, Concern
from .diagnostics import Clock

Take = Callable[[], float | None]  # the newest value since the last call, if there is one


@dataclass
class ReadingRules:
    """The current values of the ROS parameters with these names."""

    battery_full: float = 1.0
    battery_id: str = ""
    assume_full_battery: bool = False
    max_reading_age: float = 10.0
    max_battery_age: float = 0.0  # 0 for the same

    @property
    def battery_age(self) -> float:
        return self.max_battery_age or self.max_reading_age


class Sensor:
    """Fills a feature that a request leaves out. It is polled, so a fast topic costs little."""

    def __init__(
        self, topic: str, take: Take, rules: ReadingRules, clock: Clock = time.monotonic
    ) -> None:
        self.topic, self._take, self._rules, self._clock = topic, take, rules, clock
        self._lock = threading.Lock()
        self._value, self._arrival, self._polled_at = math.nan, -math.inf, clock()

    def latest(self) -> tuple[float, float]:
        """The value and its age in seconds, which is infinite before the first.

        A new value is dated to the previous call, to be safe, so this must be called often.
        """
        with self._lock:
            now = self._clock()
            if (value := self._take()) is not None:
                self._value, self._arrival = value, self._polled_at
            self._polled_at = now
            return self._value, now - self._arrival

    def value(self) -> float | str:
        """The number, or why there is none."""
        value, age = self.latest()
        if why := why_stale(self.topic, age, self._rules.max_reading_age):
            return why
        return value if math.isfinite(value) else f"the reading on {self.topic} is {value}"


class BatteryReading(NamedTuple):
    """What is known of the battery at one moment."""

    charge: float  # from 0 to 1; NaN when it is unknown, and a doubt then says why
    doubts: tuple[Concern, ...] = ()
    serials: tuple[str, ...] = ()  # of the packs in use, sorted; empty if they are unknown
    capacity_share: float = math.nan  # capacity over design_capacity
    top_ups: int = 0  # how often this run has seen the charge rise
    source: str = ""  # of the charge, such as "percentage", "voltage" or "assumed"; "" for none
    is_charging: bool = False
    current: float = math.nan  # of all packs, in A; negative while discharging, 0 if left unset
    stamp: float = 0.0  # of the lowest pack's message, in seconds on its driver's clock; 0 is unset
    age: float = math.inf  # seconds since the oldest of the packs' readings arrived
    pack: Pack | None = None
    has_charged: bool = False  # in this stop

    @property
    def faults(self) -> tuple[Concern, ...]:
        """The doubts that hold whatever the charge is."""
        return tuple(each for each in self.doubts if each.cause is Cause.BATTERY_FAULT)


def why_stale(topic: str, age: float, max_age: float, limit: str = "max_reading_age") -> str:
    if age <= max_age:
        return ""
    if age == math.inf:
        return f"nothing heard on {topic}"
    return f"the reading on {topic} is stale: {age:.1f} s old, and {limit} is {max_age:g}"
