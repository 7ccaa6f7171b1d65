"""Models that `fit` makes for street robots of many kinds, which then charge just as advised."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rig.street_fleets import (
    COLD,
    MILD,
    Delivered,
    advised_shift,
    as_advised,
    drawn_robot,
    fitted,
    fresh,
)
from rig.street_robot import at_30_percent, shift, with_foresight

from .measuring import Line

SEED = 2027  # the method was developed on other seeds
ROBOTS, ORDERS = 10, 100
# The temperatures of the logs and of the orders.
CASES = {
    "mild": ((MILD,), MILD),
    "cold after mild logs": ((MILD,), COLD),
    "cold after cold logs too": ((MILD, COLD), COLD),
}
MOST_BIAS, MOST_PAST_MARGIN, MOST_OVER_LEAST = 0.03, 0.05, 0.18
OF_FORESIGHT = {True: 0.97, False: 0.9}  # by whether the logs cover the weather


def measure(scratch: Path) -> Iterator[Line]:
    delivered, shifts = defaultdict(list), defaultdict(list)
    for number in range(ROBOTS):
        robot, seed = drawn_robot(np.random.default_rng([SEED, number])), SEED + 100 * number
        models = {logs: fitted(robot, scratch, logs, seed)[0] for logs in [(MILD,), (MILD, COLD)]}
        for name, (logs, celsius) in CASES.items():
            orders = robot.town.orders(ORDERS, seed)
            delivered[name] += as_advised(models[logs], fresh(robot, celsius, 0.3), orders)
            peers = [shift(fresh(robot, celsius), p, seed) for p in (with_foresight, at_30_percent)]
            shifts[name].append([advised_shift(models[logs], fresh(robot, celsius), seed), *peers])
    for name, (logs, celsius) in CASES.items():
        yield from _orders(name, delivered[name], celsius in logs)
        (ours, stranded), (foresight, _), (threshold, peer_stranded) = np.sum(shifts[name], axis=0)
        figures = (
            f"{ours / foresight:.1%} with {stranded:.0f} stranded vs a threshold of 30% "
            f"{threshold / foresight:.1%} with {peer_stranded:.0f}"
        )
        least = OF_FORESIGHT[celsius in logs]
        what = f"{name}, deliveries in a shift beside foresight"
        yield what, f"{figures}, at least {least:.0%}", ours / foresight >= least


def _orders(name: str, delivered: list[Delivered], is_covered: bool) -> Iterator[Line]:
    mean, count = Delivered(*np.mean(delivered, axis=0)), len(delivered)
    figures = f"{mean.is_stranded * count:.0f} of {count:,}, with {ROBOTS * ORDERS - count} refused"
    yield f"{name}, strandings", figures, not mean.is_stranded
    figures = f"{mean.use_over_plan:.3f}, and {mean.minutes_over_plan:.3f} in minutes, within 3%"
    yield f"{name}, mean use over the plan", figures, abs(mean.use_over_plan - 1) <= MOST_BIAS
    figures = f"{mean.is_past_margin:.1%}, at most 5%"
    yield f"{name}, use past the margin", figures, mean.is_past_margin <= MOST_PAST_MARGIN
    is_met = mean.over_least <= MOST_OVER_LEAST if is_covered else None
    what = f"{name}, advised charge over the least that would have done"
    yield what, f"{100 * mean.over_least:.1f} points" + ", at most 18" * is_covered, is_met
