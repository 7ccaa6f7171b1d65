"""A synthetic sidewalk robot that our models do not describe, in steps of one second.

It stops at crossings, slows among people, turns, climbs and meets wind. Its pack sags under load
and cuts out by voltage, while its gauge still shows charge.

The cells were tabulated from pulse tests of PyBaMM's SPMe model, with the parameter sets OKane2022
and Prada2013.
"""

import copy
import json
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

CELLS = json.loads((Path(__file__).parent / "cells.json").read_text())
GRID = np.linspace(0, 1, 1001)
Point = tuple[float, float, float]


@dataclass
class Pack:
    """Cells with one instant and one slow resistance. The defaults make 380 Wh."""

    charge: float = 1.0  # the true share of its amp-hours
    celsius: float = 18.0  # of the air; the cells are 4 degrees warmer
    chemistry: str = "nmc"  # or "lfp", which is tabulated only when warm
    series: int = 7
    parallel: float = 3
    cut_off: float = 3.0  # volts a cell
    health: float = 1.0
    gauge: str = "counting"  # or "voltage", which looks the loaded voltage up, or "none"
    # The counting gauge overlooks these, and jumps to the truth when nearly empty.
    missed_amps: float = 0.0

    def __post_init__(self) -> None:
        cell = CELLS[self.chemistry]

        def ohms(name: str) -> np.ndarray:
            warmed = [
                np.interp(self.celsius + 4, cell["celsius"], each) for each in zip(*cell[name])
            ]
            return np.interp(GRID, cell["charge"], warmed)

        empty_volts = 2.5 if self.chemistry == "nmc" else 2.0
        self._open_volts = np.interp(
            GRID, [0, *cell["charge"]], [empty_volts, *cell["volts"]]
        ).tolist()
        self._ohms = ((ohms("ohms") + 0.015) / self.health**3).tolist()
        self._slow_ohms = ohms("slow_ohms").tolist()
        self.amp_hours = cell["amp_hours"] * self.parallel * self.health
        self.counted, self.is_cut_out, self.amps, self._slow_sag = self.charge, False, 0.0, 0.0
        self._smooth_volts = self._open_volts[int(1000 * self.charge)]
        self.volts = self._smooth_volts * self.series

    def draw(self, watts: float) -> None:
        """For one second. Negative watts charge it."""
        at = min(max(int(1000 * self.charge), 0), 1000)
        source, ohms = self._open_volts[at] - self._slow_sag, self._ohms[at]
        root = source**2 - 4 * ohms * watts / self.series / self.parallel
        amps = (source - math.sqrt(max(root, 0))) / 2 / ohms
        volts = source - amps * ohms
        self._slow_sag += (amps * self._slow_ohms[at] - self._slow_sag) / 50
        self._smooth_volts += (volts - self._smooth_volts) / 30
        self.amps, self.volts = amps * self.parallel, volts * self.series
        self.charge -= self.amps / 3600 / self.amp_hours
        self.counted -= (1.01 * self.amps - self.missed_amps) / 3600 / self.amp_hours
        if self.missed_amps and watts > 0 and self.charge < 0.12:
            self.counted = min(self.counted, self.charge)
        self.is_cut_out = watts > 0 and (volts < self.cut_off or self.charge <= 0)

    @property
    def percentage(self) -> float:
        """As its driver reports it, from 0 to 1 in whole per cents."""
        if self.gauge == "none":
            return math.nan
        is_by_voltage = self.gauge == "voltage"
        share = (
            np.interp(self._smooth_volts, self._open_volts, GRID) if is_by_voltage else self.counted
        )
        return round(min(max(float(share), 0.0), 1.0), 2)


class Order(NamedTuple):
    name: str
    door: tuple[float, float]
    load: float
    wait_minutes: float  # the planner expects 3.5
    wind: float  # m/s against the x axis; the planner does not know it
    seed: int


@dataclass
class Town:
    """Streets on a grid over rolling hills, with the dock at the origin."""

    hills: float = 1.0
    block: float = 240.0

    def height(self, x: float, y: float) -> float:
        return self.hills * (
            9 * math.sin(x / 260) + 7 * math.sin(y / 190) + 4 * math.sin((x + y) / 120)
        )

    def path(
        self, start: tuple[float, ...], end: tuple[float, ...], spacing: float = 5.0
    ) -> list[Point]:
        here, points = list(start[:2]), [tuple(start[:2])]
        while abs(here[0] - end[0]) + abs(here[1] - end[1]) > 1e-6:
            for axis in (0, 1):
                metres = min(max(end[axis] - here[axis], -self.block), self.block)
                for _ in range(count := math.ceil(abs(metres) / spacing - 1e-9)):
                    here[axis] += metres / count
                    points.append(tuple(here))
        return [(x, y, self.height(x, y)) for x, y in points]

    def orders(self, count: int, seed: int) -> list[Order]:
        draw, found = random.Random(seed), []
        for number in range(count):
            metres, share = draw.uniform(400, 1600), draw.random()
            door = tuple(round(metres * part) * draw.choice((-1, 1)) for part in (share, 1 - share))
            load, wait, wind = (
                round(draw.uniform(1, 10), 1),
                draw.uniform(1, 6),
                draw.uniform(-4, 4),
            )
            found.append(Order(f"order-{number}", door, load, wait, wind, draw.randrange(10**9)))
        return found

    def legs(self, order: Order) -> list[dict]:
        """What a planner would ask about, with the cruising speed as the mission's `speed`."""
        path = self.path((0, 0), order.door)
        out = {"name": "out", "points": path, "load": order.load, "wait_minutes": 3.5}
        return [out, {"name": "back", "points": path[::-1], "load": 0.0}]


@dataclass
class Robot:
    """Each action says whether the pack held. `each_second` is handed the robot, to read it."""

    pack: Pack = field(default_factory=Pack)
    town: Town = field(default_factory=Town)
    mass: float = 35.0
    cruise: float = 1.6
    rolling: float = 0.022
    standing_watts: float = 47.0  # and 18 more for a heater under 3 degrees
    stop_share: float = 0.6  # of the crossings
    charger_watts: float = 300.0
    each_second: Callable[["Robot"], None] | None = None

    def __post_init__(self) -> None:
        self.position: Point = (0.0, 0.0, self.town.height(0, 0))
        self.seconds = self.speed = self.acceleration = self.turning = self.yaw = self.climb = 0.0
        self.load = self.wind = 0.0
        self.is_charging = False

    def stand(self, seconds: float) -> bool:
        self.speed = self.acceleration = self.turning = 0.0
        return all(self._second(self._idle_watts) for _ in range(int(seconds)))

    def charge_to(self, percentage: float) -> None:
        """The power tapers over the last fifth. A full pack sets its gauge right."""
        self.speed, self.is_charging, pack = 0.0, True, self.pack
        while pack.counted < percentage - 1e-3 and pack.charge < 0.995:
            self._second(-self.charger_watts * min(max((1.02 - pack.charge) / 0.2, 0.15), 1))
        if pack.charge >= 0.995 or percentage >= 0.99:
            pack.counted = pack.charge
        self.is_charging = False

    def drive(
        self,
        path: list[Point],
        draw: random.Random,
        until: Callable[["Robot"], bool] = lambda _: False,
    ) -> bool:
        steps = np.diff(np.array(path), axis=0)
        lengths = np.linalg.norm(steps, axis=1)
        ends, yaws = np.cumsum(lengths).tolist(), np.arctan2(steps[:, 1], steps[:, 0]).tolist()
        along, at, crossing, wanted = 0.0, 0, draw.uniform(60, 160), self.cruise
        while along < ends[-1] - 0.01 and not until(self):
            while ends[at] <= along:
                at += 1
            watts, self.turning = self._idle_watts + 6, 0.0
            if abs(yaws[at] - self.yaw) > 0.5:
                watts, self.turning, self.speed = watts + 70, 0.8, 0.6 * self.speed
            self.yaw, self.climb = yaws[at], float(steps[at, 2] / lengths[at])
            if along >= crossing:
                crossing, wanted = (
                    along + draw.uniform(80, 160),
                    self.cruise * draw.choice((1, 1, 1, 0.9, 0.7)),
                )
                if draw.random() < self.stop_share:
                    if not self.stand(draw.uniform(5, 45)):
                        return False
                    watts += 160  # the kerb
            self.acceleration = min(max(wanted - self.speed, -1), 0.6)
            self.speed += self.acceleration
            along = min(along + self.speed, ends[-1])
            self.position = tuple(
                (path[at + 1] + steps[at] * (along - ends[at]) / lengths[at]).tolist()
            )
            if not self._second(watts + self._motor_watts):
                return False
        self.speed = 0.0
        return True

    def deliver(self, order: Order) -> bool:
        draw, path = random.Random(order.seed), self.town.path((0, 0), order.door)
        self.load, self.wind = order.load, order.wind
        has_arrived = self.drive(path, draw) and self.stand(60 * order.wait_minutes)
        self.load = 0.0
        return has_arrived and self.drive(path[::-1], draw)

    def could_deliver(self, order: Order) -> bool:
        twin = copy.copy(self)
        twin.pack, twin.each_second = copy.copy(self.pack), None
        return twin.deliver(order)

    def log_row(self) -> dict[str, float]:
        """A moment of a CSV log for `fit`. The current is negative while it discharges."""
        battery = {
            "voltage": self.pack.volts,
            "current": -self.pack.amps,
            "charge": self.pack.percentage,
        }
        features = {
            "elevation": self.position[2],
            "load": self.load,
            "temperature": self.pack.celsius,
        }
        return {"time": self.seconds, "speed": self.speed} | battery | features

    @property
    def _idle_watts(self) -> float:
        return self.standing_watts + 18 * (self.pack.celsius < 3)

    @property
    def _motor_watts(self) -> float:
        rolling = self.rolling * (1 + 0.01 * max(10 - self.pack.celsius, 0))
        air = self.speed + self.wind * math.cos(self.yaw)
        force = (self.mass + self.load) * (
            self.acceleration + 9.81 * (rolling + self.climb)
        ) + 0.19 * air * abs(air)
        return (
            force * self.speed / 0.62 + 0.004 * force**2 if force > 0 else 0.3 * force * self.speed
        )

    def _second(self, watts: float) -> bool:
        self.pack.draw(watts)
        self.seconds += 1
        if self.each_second:
            self.each_second(self)
        return not self.pack.is_cut_out


def shift(
    robot: Robot, prepare: Callable[[Robot, Order], None], seed: int, hours: float = 12
) -> tuple[float, bool]:
    """The deliveries made in time, and whether it stranded. `prepare` charges for each."""
    start = robot.seconds
    for done, order in enumerate(robot.town.orders(100, seed)):
        before = robot.seconds - start
        prepare(robot, order)
        if not robot.deliver(order):
            return done, True
        if (after := robot.seconds - start) > 3600 * hours:
            return done + (3600 * hours - before) / (after - before), False
    raise ValueError("the shift is too long")


def at_30_percent(robot: Robot, order: Order) -> None:
    if robot.pack.percentage < 0.3:
        robot.charge_to(1.0)


def with_foresight(robot: Robot, order: Order) -> None:
    """It knows the future, and charges just enough. No real policy can."""
    while robot.pack.charge < 0.99 and not robot.could_deliver(order):
        robot.charge_to(robot.pack.counted + 0.01)
