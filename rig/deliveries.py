"""Synthetic deliveries for the simulated robot: out loaded over hills, a wait, and back empty."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from rig.simulated_robot import Drive
from shap_explainer import Verdict


class Delivery(NamedTuple):
    route: list[Drive]  # what the robot drives
    temperature: float
    legs: list[dict]  # what the planner asks about, as `Explainer.explain` takes it

    @property
    def mission(self):
        return {"temperature": self.temperature}

    def as_one_row(self):
        """The mean of each feature over the distance, and all the minutes."""
        out, back = self.route
        metres = out.lengths.sum()
        means = {"load": (out.load + back.load) / 2, "speed": (out.speed + back.speed) / 2}
        minutes = sum(metres / leg.speed / 60 + leg.wait_minutes for leg in self.route)
        return self.mission | means | {"slope": 0.0}, minutes


def random_delivery(random, metres=(2000, 6000), path_share=0.3):
    """`metres` bounds the way out. `path_share` of the deliveries come as a planner's points."""
    runs = random.uniform(0.2, 1, random.integers(2, 9))
    runs *= random.uniform(*metres) / runs.sum()
    slopes = random.uniform(-1, 1, len(runs)) * random.uniform(0.01, 0.12)
    marks, heights = np.append(0, runs.cumsum()), np.append(0, (runs * slopes).cumsum())
    speed, load, wait = random.uniform([0.6, 1, 1], [2, 15, 15]).tolist()
    route = [
        Drive("out", marks, heights, speed, load, wait),
        Drive("back", marks[-1] - marks[::-1], heights[::-1], speed, 0.0),
    ]
    if random.random() < path_share:
        legs = [_as_path(leg, random) for leg in route]
    else:
        legs = [part for leg in route for part in _as_distances(leg)]
    return Delivery(route, random.uniform(-10, 35), legs)


def fates(planner, robot, count):
    """Counts what becomes of deliveries that set out with about the charge that they need."""
    random, seen = np.random.default_rng(18), Counter()
    for _ in range(count):
        delivery = random_delivery(random)
        route, temperature = delivery.route, delivery.temperature
        taken = 1 - robot.drive(route, temperature, step_seconds=20).charge[-1]
        charge = min(taken * random.uniform(0.9, 1.25), 1)
        samples = robot.drive(route, temperature, charge, step_seconds=4)
        reading = samples.gauge[0]
        verdict = planner.explain(delivery.mission, legs=delivery.legs, charge=reading).verdict
        by_means = planner.explain(*delivery.as_one_row(), charge=reading).verdict
        seen[f"{'stranded' if samples.is_stranded else 'arrived'} after {verdict.name}"] += 1
        if verdict is Verdict.ENOUGH and samples.charge[-1] < 0.03:
            seen["close calls"] += 1
        if verdict is not Verdict.ENOUGH and charge > 1.2 * taken:
            seen["needless refusals"] += 1
        if by_means is Verdict.ENOUGH and samples.is_stranded:
            seen["stranded by means"] += 1
    return seen


def path_points(marks, heights, spacing, noise=0.0, random=None):
    """A straight path with a point every `spacing` metres or less, and normal noise in z."""
    along = np.linspace(0, marks[-1], int(np.ceil(marks[-1] / spacing)) + 1)
    errors = random.normal(0, noise, len(along)) if noise else 0
    return np.c_[0.6 * along, 0.8 * along, np.interp(along, marks, heights) + errors]


def grid_path(random, count=60_000, noise=0.03):
    """A planner's path over hills on a 5 cm grid, in which a tenth of the points are repeated."""
    moves = random.choice(3, count - 1, p=[0.1, 0.6, 0.3])
    steps = np.array([(0, 0), (0.05, 0), (0.05, 0.05)])[np.append(0, moves)]
    along = np.hypot(*steps.T).cumsum()
    heights = 6 * np.sin(along / 150) + along / 100
    return np.c_[steps.cumsum(axis=0), heights + random.normal(0, noise, count)]


def _as_path(leg, random):
    points = path_points(leg.marks, leg.heights, random.choice([0.5, 2, 10]), 0.02, random)
    return _features(leg) | {"points": points, "wait_minutes": leg.wait_minutes}


def _as_distances(leg):
    parts = [
        _features(leg) | {"distance_m": length, "slope": slope}
        for length, slope in zip(leg.lengths.tolist(), leg.slopes.tolist())
    ]
    parts[-1]["wait_minutes"] = leg.wait_minutes
    return parts


def _features(leg):
    return {"name": leg.name, "speed": leg.speed, "load": leg.load}
