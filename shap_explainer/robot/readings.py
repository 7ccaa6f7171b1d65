"""The latest readings of the battery and the sensors. Age is measured from their arrival."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..answers.causes import Cause, Concern
from .diagnostics import Clock, DiagnosticTasks, Level, Report

Take = Callable[[], float | None]  # the newest value since the last call, if there is one

_OVERSHOOT = 1.05  # a gauge may read a little over full
_FULL_IN_PER_CENT = 100
_STEPS_DOWN = 2  # small falls above the scale, which show a gauge in per cent running down


@dataclass
class ReadingRules:
    """The current values of the ROS parameters with these names."""

    battery_full: float = 1.0
    assume_full_battery: bool = False
    max_reading_age: float = 10.0


class Reading:
    """A topic's newest value. It is polled, so a fast topic costs little more than a slow one."""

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
                self._on_new_value(value)
                self._value, self._arrival = value, self._polled_at
            self._polled_at = now
            return self._value, now - self._arrival

    def _on_new_value(self, value: float) -> None:
        """Called with each new value, while `_value` still holds the previous one."""

    def why_stale(self, age: float) -> str:
        if age <= self._rules.max_reading_age:
            return ""
        if age == math.inf:
            return f"nothing heard on {self.topic}"
        return (
            f"the reading on {self.topic} is stale: {age:.1f} s old, "
            f"and max_reading_age is {self._rules.max_reading_age:g}"
        )


class Sensor(Reading):
    """Fills a feature that a request leaves out."""

    def value(self) -> float | str:
        """The number, or why there is none."""
        value, age = self.latest()
        if why := self.why_stale(age):
            return why
        return value if math.isfinite(value) else f"the reading on {self.topic} is {value}"


class BatteryReading(NamedTuple):
    """What is known of the battery at one moment."""

    charge: float  # from 0 to 1; NaN when it is unknown, and a doubt then says why
    doubts: tuple[Concern, ...] = ()
    serials: tuple[str, ...] = ()  # of the packs in use, sorted; empty if they are unknown
    capacity_share: float = math.nan  # capacity over design_capacity
    top_ups: int = 0  # how often this run has seen the charge rise


class Gauge(Reading):
    """The battery's charge, from the `percentage` of its BatteryState."""

    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        topic: str,
        take: Take,
        rules: ReadingRules,
        clock: Clock = time.monotonic,
    ) -> None:
        super().__init__(topic, take, rules, clock)
        self._steps_down = 0
        diagnostics.register("battery", self._report)

    def _on_new_value(self, value: float) -> None:
        self._steps_down += _OVERSHOOT < value < self._value <= min(value + 2, _FULL_IN_PER_CENT)

    def charge(self) -> float | Concern:
        """From 0 to 1, or why it is unknown."""
        rules = self._rules
        if rules.assume_full_battery:
            return 1.0
        value, age = self.latest()
        if age == math.inf:
            fix = "set battery_topic, or assume_full_battery:=true"
            return _unknown(f"{self.why_stale(age)}; {fix}")
        if why := self.why_stale(age):
            return _unknown(f"{why}; check the driver, or raise that", Cause.CHARGE_STALE)
        if not 0 <= value < math.inf:
            fix = "have the driver fill it in, or send a charge with the request"
            return _unknown(f"the percentage on {self.topic} is {value:g}; {fix}")
        if value > _OVERSHOOT * rules.battery_full:
            is_per_cent = value <= _OVERSHOOT * _FULL_IN_PER_CENT
            fix = "set battery_full:=100" if is_per_cent else "set battery_full to what means full"
            return _unknown(f"the percentage on {self.topic} is {value:g}, over full; {fix}")
        # A gauge that counts in per cent would read as full at 1%.
        if rules.battery_full == 1 and self._steps_down >= _STEPS_DOWN:
            return _unknown(f"{self.topic} has been counting in per cent; set battery_full:=100")
        return min(round(value / rules.battery_full, 6), 1.0)  # a float32 holds no more digits

    def read(self) -> BatteryReading:
        charge = self.charge()
        return (
            BatteryReading(math.nan, (charge,))
            if isinstance(charge, Concern)
            else BatteryReading(charge)
        )

    def _report(self) -> Report:
        charge, (value, age) = self.charge(), self.latest()
        values: dict[str, object] = {"topic": self.topic, "percentage": f"{value:g}"}
        values["age (s)"] = f"{age:.1f}"
        if isinstance(charge, Concern):
            return Report(Level.WARN, charge.text, values | {"charge": math.nan})
        about = "assumed full" if self._rules.assume_full_battery else f"{charge:.0%} charged"
        return Report(Level.OK, about, values | {"charge": charge})


def _unknown(why: str, cause: Cause = Cause.CHARGE_UNKNOWN) -> Concern:
    return Concern(cause, f"charge unknown: {why}")
