"""A synthetic robot that drives in small steps of time. It shares no code with the product."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

GRAVITY = 9.81
COLDEST, MILD = -10, 20  # °C
SURGE_SECONDS = 20


class Drive(NamedTuple):
    """One leg as it really is. The ground is straight from each mark to the next."""

    name: str
    marks: np.ndarray  # [m] on the map, from 0
    heights: np.ndarray  # [m] at each mark
    speed: float  # [m/s] along the ground
    load: float  # [kg]
    wait_minutes: float = 0.0  # at its end

    @property
    def lengths(self):
        return np.hypot(np.diff(self.marks), np.diff(self.heights))

    @property
    def slopes(self):
        return 100 * np.diff(self.heights) / np.diff(self.marks)


class Samples(NamedTuple):
    """A column for each quantity. Speed, slope and current are those of the step that just ended.

    They end with the route, or where the battery is empty.
    """

    time: np.ndarray  # [s]
    leg: np.ndarray
    position: np.ndarray  # [m] along the ground, from the route's start
    speed: np.ndarray  # [m/s]
    slope: np.ndarray  # [%]
    elevation: np.ndarray  # [m]
    load: np.ndarray  # [kg]
    temperature: np.ndarray  # [°C]
    charge: np.ndarray  # the true share
    gauge: np.ndarray  # the share that the robot reports
    current: np.ndarray  # [A] negative while discharging, as in sensor_msgs/BatteryState
    voltage: np.ndarray  # [V]

    @property
    def is_stranded(self):
        return bool(self.charge[-1] <= 0)


def gauge(charge):
    """To the nearest whole per cent, so it is too hopeful half of the time."""
    return np.round(np.clip(charge, 0, 1), 2)


@dataclass(frozen=True)
class SimulatedRobot:
    battery_wh: float = 420.0
    mass: float = 42.0  # [kg]
    idle_watts: float = 38.0
    rolling: float = 0.03
    efficiency: float = 0.65
    drag: float = 0.5  # [N] at an airspeed of 1 m/s
    cold_loss: float = 0.008  # of the capacity, for each degree below MILD

    # The model file knows nothing of the rest.
    health: float = 1.0
    headwind: float = 0.0  # [m/s] on every leg
    crawl_loss: float = 0.0  # the share of the efficiency that is lost near a standstill
    surge: float = 0.0  # the speed swings by this share, and braking wastes what that took

    def drive(self, route, temperature=MILD, charge=1.0, step_seconds=1.0, start_time=0.0):
        """The `Samples` of a list of `Drive`s."""
        parts = []
        for number, leg in enumerate(route):
            for seconds, *motion in self._motions(leg, step_seconds):
                parts.append(np.broadcast_arrays(seconds, *motion, number, leg.load))
        columns = np.concatenate(parts, axis=1)
        at_start = [0, 0, 0, columns[3, 0], route[0].heights[0], 0, route[0].load]
        seconds, speed, acceleration, slope, elevation, leg, load = np.c_[at_start, columns]

        watts = self.idle_watts + self._motor_watts(speed, acceleration, slope, load)
        joules = 3600 * self.battery_wh * self.health * self._capacity_share(temperature)
        left = np.maximum(charge - (watts * seconds).cumsum() / joules, 0)
        voltage = 22 + 7 * left - 0.004 * watts
        samples = Samples(
            start_time + seconds.cumsum(),
            leg.astype(int),
            (speed * seconds).cumsum(),
            speed,
            slope,
            elevation,
            load,
            np.full(len(left), float(temperature)),
            left,
            gauge(left),
            -watts / voltage,
            voltage,
        )
        return Samples(*(column[: np.count_nonzero(left) + 1] for column in samples))

    def write_model(self, folder, margin_minutes=10, **planning):
        """A model file with this robot's physics. Its waits are priced for the coldest day."""
        force = (
            f"({self.mass} + load) * {GRAVITY} * ({self.rolling} + slope/100)"
            f" / sqrt(1 + (slope/100)^2) + {self.drag} * speed^2"
        )
        formula = (
            f"60 * {self.battery_wh} * (1 - {self.cold_loss} * max({MILD} - temperature, 0))"
            f" / ({self.idle_watts} + max({force}, 0) * speed / {self.efficiency})"
        )
        idle_minutes = 60 * self.battery_wh * self._capacity_share(COLDEST) / self.idle_watts
        keys = {"speed": "speed", "slope": "slope", "adjustable": ["load", "speed"]}
        file = {
            "name": "simulated-robot",
            "features": {
                "load": {"unit": "kg", "min": 0, "max": 15},
                "speed": {"unit": "m/s", "min": 0.2, "max": 2},
                "temperature": {"unit": "°C", "min": COLDEST, "max": 40},
                "slope": {"unit": "%", "min": -20, "max": 20},
            },
            "model": {"formula": formula},
            "background": {"rows": [{"load": 5, "speed": 1.2, "temperature": 15, "slope": 0}]},
            "margin_minutes": margin_minutes,
            "planning": keys | {"idle_minutes": idle_minutes} | planning,
        }
        path = folder / "simulated_robot.yaml"
        path.write_text(json.dumps(file, ensure_ascii=False), encoding="utf-8")
        return path

    def _motions(self, leg, step_seconds):
        """Each step's seconds, speed, acceleration, slope and elevation: driving, then waiting."""
        ground = np.append(0, leg.lengths.cumsum())
        if duration := ground[-1] / leg.speed:
            times = np.linspace(0, duration, int(np.ceil(duration / step_seconds)) + 1)
            rate = 2 * np.pi * max(round(duration / SURGE_SECONDS), 1) / duration
            places = leg.speed * (times + self.surge * (1 - np.cos(rate * times)) / rate)
            speeds = leg.speed * (1 + self.surge * np.sin(rate * times))
            marks, heights = (np.interp(places, ground, each) for each in (leg.marks, leg.heights))
            step, slope = times[1], 100 * np.diff(heights) / np.diff(marks)
            yield step, np.diff(places) / step, np.diff(speeds) / step, slope, heights[1:]
        if steps := int(np.ceil(60 * leg.wait_minutes / step_seconds)):
            yield np.full(steps, 60 * leg.wait_minutes / steps), 0, 0, 0, leg.heights[-1]

    def _motor_watts(self, speed, acceleration, slope, load):
        """The brakes give nothing back."""
        angle, airspeed = np.arctan(slope / 100), speed + self.headwind
        pull = GRAVITY * (self.rolling * np.cos(angle) + np.sin(angle)) + acceleration
        force = (self.mass + load) * pull + self.drag * airspeed * abs(airspeed)
        efficiency = self.efficiency * (1 - self.crawl_loss * np.exp(-speed))
        return np.maximum(force, 0) * speed / efficiency

    def _capacity_share(self, temperature):
        return 1 - self.cold_loss * max(MILD - temperature, 0)
