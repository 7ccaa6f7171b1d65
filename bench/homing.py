"""Street robots on Nav2's goals, which turn back when the node or a peer's rule tells them to."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from rig.street_fleets import COLD, MILD, drawn_robot, fitted, fresh
from rig.turning_back import PEERS, Courier, Trip, drawn_delivery

from .measuring import Line

SEED = 3107  # the method was developed on other seeds
ROBOTS = 10
# The temperatures of the logs and of the missions, and each robot's missions that are too long.
CASES = {
    "mild": ((MILD,), MILD, 50),
    "cold after cold logs too": ((MILD, COLD), COLD, 40),
    "cold after mild logs": ((MILD,), COLD, 10),
}
SOUND, SOUND_WITH_HAZARDS = 20, 5  # missions of each robot in each case
MOST_OVER, MOST_TURNED_BACK = 0.05, 0.02


def measure(scratch: Path) -> Iterator[Line]:
    too_long, over_its_own, sound, with_hazards = (defaultdict(list) for _ in range(4))
    for number in range(ROBOTS):
        robot, seed = drawn_robot(np.random.default_rng([SEED, number])), SEED + 100 * number
        models = {logs: fitted(robot, scratch, logs, seed)[0] for logs in [(MILD,), (MILD, COLD)]}
        for name, (logs, celsius, count) in CASES.items():
            courier = Courier(models[logs], fresh(robot, celsius), seed, PEERS.values())
            for trips in islice(courier.too_long(), count):
                too_long[name].append(trips)
                over_its_own[name].append(courier.over_its_own)
            sound[name] += islice(courier.sound(), SOUND)
            with_hazards[name] += islice(courier.sound(drawn_delivery), SOUND_WITH_HAZARDS)
            courier.node.rover.kill()
    for name in CASES:
        yield from _too_long(name, np.array(too_long[name]), float(np.mean(over_its_own[name])))
        for what, trips in [("sound", sound[name]), ("sound but for hazards", with_hazards[name])]:
            turned = Trip(*np.mean(trips, axis=0).T).is_turned_back
            figures = _beside_peers([f"{each:.1%}" for each in turned]) + f", of {len(trips)}"
            is_met = turned[0] <= MOST_TURNED_BACK if what == "sound" else None
            yield f"{name}, {what}, turned back", figures, is_met


def _too_long(name: str, trips: np.ndarray, over_its_own: float) -> Iterator[Line]:
    is_stranded, _, over_true = trips.T
    figures = _beside_peers([f"{each:.0f}" for each in is_stranded.sum(axis=1)])
    yield f"{name}, strandings in {len(trips)} that are too long", figures, not is_stranded[0].any()
    over = [each[lost == 0].mean() for each, lost in zip(over_true, is_stranded)]
    figures = _beside_peers([f"{100 * each:.1f}" for each in over]) + ", at most 5"
    yield f"{name}, points over the true cut-out and the reserve", figures, over[0] <= MOST_OVER
    yield f"{name}, points over the node's own", f"{100 * over_its_own:.1f}", None


def _beside_peers(figures: list[str]) -> str:
    return f"{figures[0]} vs " + ", ".join(map(" ".join, zip(PEERS, figures[1:])))
