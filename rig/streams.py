"""Batteries as they wear: each stream is one battery's missions in order."""

import csv
import math
from collections import defaultdict
from contextlib import redirect_stdout
from io import StringIO
from typing import NamedTuple

import numpy as np

from rig.model_files import SHARED, explainer_for
from shap_explainer import Explainer
from shap_explainer.battery.outcomes import Outcome
from shap_explainer.cli import main
from shap_explainer.planning.score import Replay, figures
from shap_explainer.robot.diagnostics import DiagnosticTasks
from shap_explainer.robot.learning.learner import Learner
from shap_explainer.robot.readings import BatteryReading

CELLS = SHARED / "data/nasa_cell_discharges.csv"
_MISSIONS = 600
_TIME = np.arange(_MISSIONS)


class Stream(NamedTuple):
    predicted: np.ndarray
    delivered: np.ndarray
    past_errors: np.ndarray  # predicted less delivered, on the missions behind the model

    @property
    def margin(self):
        """As `fit` would state it."""
        return conformal(abs(self.past_errors), 0.1)


def conformal(errors, share_above):
    rank = math.ceil((1 - share_above) * (len(errors) + 1))
    return np.sort(errors)[min(max(rank, 1), len(errors)) - 1]


def cells():
    """The later discharges of each real cell, predicted by its temperature's early capacity."""
    with CELLS.open() as file:
        rows = list(csv.DictReader(file))
    names = np.array([row["cell"] for row in rows])
    keys = ("cycle", "load_a", "ambient_c", "minutes")
    cycle, load, ambient, minutes = np.array([[float(row[k]) for k in keys] for row in rows]).T
    is_early = cycle <= 15
    capacity = {t: (minutes * load)[is_early & (ambient == t)].mean() for t in set(ambient)}
    predicted = np.array([capacity[t] for t in ambient]) / load
    later = (~is_early & (names == name) for name in sorted(set(names)))
    return [Stream(predicted[own], minutes[own], (predicted - minutes)[is_early]) for own in later]


def synthetic(health, noise, seed):
    random = np.random.default_rng(seed)
    predicted, past = random.uniform(40, 130, _MISSIONS), random.uniform(40, 130, 200)
    levels = health(random) if callable(health) else health
    delivered = predicted * levels * np.maximum(1 + noise(random, predicted), 0.05)
    return Stream(predicted, delivered, -past * noise(random, past))


def normal(size):
    return lambda random, predicted: random.normal(0, size, len(predicted))


# Each stream's health, and the noise of its missions.
SYNTHETIC = {
    "no wear": (1.0, normal(0.04)),
    "fading by 25%": (1 - 0.25 * _TIME / _TIME[-1], normal(0.04)),
    "swapped packs": (np.where(_TIME // 100 % 2, 0.75, 1.0), normal(0.04)),
    "one mission in ten loses a fifth": (
        1.0,
        lambda random, p: random.normal(0, 0.02, len(p)) - 0.2 * (random.random(len(p)) < 0.1),
    ),
    "a knee to 55%": (1 - 0.45 * (_TIME / _TIME[-1]) ** 6, normal(0.04)),
    "seasons of 12% either way": (0.9 + 0.12 * np.sin(_TIME / 30), normal(0.03)),
    "packs of 70 to 100%, swapped every 40": (
        lambda random: random.uniform(0.7, 1, _MISSIONS // 40).repeat(40),
        normal(0.04),
    ),
    "heavy tails": (0.9, lambda random, predicted: 0.025 * random.standard_t(3, len(predicted))),
    "noise of 12%": (0.85, normal(0.12)),
    "noise of 4 minutes, whatever the length": (
        0.95,
        lambda random, predicted: random.normal(0, 4, len(predicted)) / predicted,
    ),
    "skewed losses": (0.97, lambda random, p: 0.04 - random.exponential(0.04, len(p))),
    "noise that triples halfway": (
        0.9,
        lambda random, p: random.normal(0, 0.02, len(p)) * np.where(np.arange(len(p)) < 300, 1, 3),
    ),
    "a model that is 20% too low": (1.2, normal(0.04)),
}


def ours(streams):
    """The share of safe minutes that were too high, and the mean minutes held back."""
    replays = []
    for stream in streams:
        explainer = explainer_for("x0", [[1]], margin_minutes=stream.margin)
        replays.append(Replay())
        for result, minutes in zip(
            explainer.explain_many({"x0": stream.predicted}), stream.delivered
        ):
            replays[-1].add(result, float(minutes))
    found = figures(*replays)
    return found["too_high"], found["held_back_minutes"]


def of_peer(bounds, streams):
    spare = np.concatenate([stream.delivered - bounds(stream) for stream in streams])
    return (spare < 0).mean(), np.maximum(spare, 0).mean()


def fixed_margin(stream):
    return stream.predicted - conformal(stream.past_errors, 0.05)


def adaptive_conformal(stream):
    """Gibbs and Candès (2021), with a step of 0.05 and the last 100 errors."""
    errors, share, bounds = list(stream.past_errors), 0.05, []
    for predicted, delivered in zip(stream.predicted, stream.delivered):
        bounds.append(predicted - conformal(errors[-100:], share))
        share += 0.05 * (0.05 - (delivered < bounds[-1]))
        errors.append(predicted - delivered)
    return np.array(bounds)


MOST_TOO_HIGH = 0.055  # on every stream
# The most that may be too high, and held back beside adaptive conformal inference.
TARGETS = {
    "the real cells": (0.05, 1.1),
    "no wear": (0.055, 1.0),
    "fading by 25%": (0.055, 0.6),
    "swapped packs": (0.055, 0.5),
}


class Shift(NamedTuple):
    """Missions as a delivery robot drives them, on packs with serial numbers."""

    shares: tuple[float, float]  # the least and the most of a battery that a mission uses
    packs: tuple[float, ...] = (0.8,)  # their health; they take turns at each recharge
    fade: float = 0.0  # over the whole stream
    batteries: int = 40  # how often one is run down

    def missions(self, seed):
        """Each one's pack, its predicted, delivered and driven minutes, and the gauge's fall."""
        random = np.random.default_rng(seed)
        for cycle in range(self.batteries):
            pack, charge = cycle % len(self.packs), random.uniform(0.95, 1)
            health = self.packs[pack] * (1 - self.fade * cycle / self.batteries)
            while charge - (used := random.uniform(*self.shares)) > 0.15:
                predicted = random.uniform(40, 130)
                delivered = predicted * health * (1 + random.normal(0, 0.04))
                fall = (math.floor(100 * charge) - math.floor(100 * (charge - used))) / 100
                yield f"pack {pack}", predicted, delivered, used * delivered, fall
                charge -= used


# Their gauges move in whole per cents.
SHIFTS = {
    "missions of 0.5 to 5%": Shift((0.005, 0.05)),
    "missions of 0.5%": Shift((0.005, 0.005)),
    "missions of 1%, on a 60% pack": Shift((0.008, 0.012), (0.6,)),
    "missions of 2%, fading by 25%": Shift((0.015, 0.025), (1.0,), 0.25),
    "missions of 5%": Shift((0.05, 0.05)),
    "three packs take turns": Shift((0.2, 0.4), (1.0, 0.8, 0.6), batteries=240),
    "three packs take turns, missions of 0.5 to 5%": Shift((0.005, 0.05), (1.0, 0.8, 0.6)),
}


def on_shift(shift, seeds):
    """As `ours`, through the node's own learner, and judged by what each mission truly gave."""
    spare, explainer = [], explainer_for("x0", [[1]], margin_minutes=5.0)
    for seed in seeds:
        learner = Learner(DiagnosticTasks(), None, None, "run")
        [*learner.use(explainer, is_chosen=True)]
        for pack, predicted, delivered, minutes, fall in shift.missions(seed):
            battery = BatteryReading(1.0)._replace(serials=(pack,))
            [*learner.follow(battery, 0.0)]
            result = explainer.answer(
                ["x0"], [predicted], mission_id="m", estimate=learner.wear.estimate()
            )
            learner.remember(result, 1, battery, 0.0)
            learner.hear(Outcome("m", minutes, fall), 0.0)
            spare.append(delivered - result.safe_minutes)
    return (np.array(spare) < 0).mean(), np.maximum(spare, 0).mean()


def fitted_cells(folder):
    """As `cells`, with the model that `fit` makes of the early discharges, as a user would."""
    with CELLS.open() as file:
        rows = list(csv.DictReader(file))
    with (folder / "early.csv").open("w") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(row for row in rows if float(row["cycle"]) <= 15)
    names, config = ["load_a", "ambient_c"], folder / "cells.yaml"
    with redirect_stdout(StringIO()):
        main(
            [
                "fit",
                f"{folder}/early.csv",
                "--target",
                "minutes",
                "--output",
                str(config),
                "--features",
                *names,
            ]
        )
    explainer, replays = Explainer.from_yaml(config), defaultdict(Replay)
    for row in (row for row in rows if float(row["cycle"]) > 15):
        replays[row["cell"]].add(
            explainer.explain({n: row[n] for n in names}), float(row["minutes"])
        )
    found = figures(*replays.values())
    return found["too_high"], found["held_back_minutes"]
