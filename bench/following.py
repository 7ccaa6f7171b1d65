"""Following a mission, beside a fixed threshold of 20% and PX4's filtered drain."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rig import ageing, alarms, husky, scooter, street_trips
from rig.alarms import OTHER_GAUGES, Case
from rig.trips import Trip, fitted_explainer
from shap_explainer import Explainer
from shap_explainer.arrays import Array

from .measuring import Line

SEED = 2027  # the constants were chosen on other seeds
MISSIONS, FEWER = 300, 60
SCATTERED, EARLIER = 180, 30
STREETS, STREET_ORDERS = 5, 25
COARSE = ("steps of 5%", "a jitter of 0.5%")  # the gauges that have a target
BESIDE_PX4 = ("the simulated robot", "the Husky")  # whose errors have that target too
SHORT_USES = (0.03, 0.1)
LEAST_WARNED, MOST_FALSE, MOST_TOO_HIGH = 0.95, 0.05, 0.055
MOST_HELD_BACK, LEAST_APPROVED = 0.07, 0.975

Robots = list[list[tuple[Explainer, Case]]]  # each one's missions


def measure(scratch: Path) -> Iterator[Line]:
    explainer = fitted_explainer(scratch)
    yield from _warnings(explainer)
    yield from _final_use(explainer)
    yield from _scattered(explainer, scratch)
    yield from _other_robots(scratch)
    yield from _ageing(explainer)
    yield from _harder_cases(explainer)


def _randoms(stream: int, count: int) -> Iterator[np.random.Generator]:
    return (np.random.default_rng([SEED, stream, number]) for number in range(count))


def _warnings(explainer: Explainer) -> Iterator[Line]:
    for is_wind, cause in enumerate(("a weak pack", "a headwind")):
        cases = (alarms.stranding(explainer, r, is_wind) for r in _randoms(is_wind, MISSIONS))
        (ours, fixed, _), figures = _alarms(explainer, cases, 1 / 3)
        what = f"{cause} that takes 40% more, warned in the first third"
        yield what, f"{figures}, at least {LEAST_WARNED:.0%}", ours >= LEAST_WARNED > fixed
    cases = (alarms.sound(explainer, r) for r in _randoms(2, MISSIONS))
    (ours, *peers), figures = _alarms(explainer, cases)
    what = "sound missions with 15% to spare, false alarms"
    yield what, f"{figures}, at most {MOST_FALSE:.0%}", ours <= MOST_FALSE < min(peers)


def _alarms(
    explainer: Explainer, cases: Iterable[Case], share: float = 1.0
) -> tuple[list[float], str]:
    ours, fixed, filtered = np.mean([alarms.alarms(explainer, c, share) for c in cases], axis=0)
    figures = f"{ours:.1%} vs the threshold {fixed:.1%} and the filtered drain {filtered:.1%}"
    return [ours, fixed, filtered], figures


def _final_use(explainer: Explainer) -> Iterator[Line]:
    for spread, weather in ((3, "changeable"), (1, "steady")):
        cases = (alarms.varied(explainer, r, spread) for r in _randoms(3, MISSIONS))
        yield from _errors(f"the simulated robot, {weather}", [[(explainer, c)] for c in cases])


def _scattered(steady: Explainer, scratch: Path) -> Iterator[Line]:
    for is_costly, name in ((False, "scattered trips"), (True, "those with a costly start")):
        cases = [alarms.scattered(steady, r, is_costly) for r in _randoms(7 + is_costly, SCATTERED)]
        missions = [(steady, case) for case in cases]
        change = partial(Trip.scattered, has_costly_start=is_costly)
        fitted = fitted_explainer(scratch, change=change)
        yield from _robots(f"{name}, after fit", [[(fitted, case)] for case in cases[EARLIER:]])
        yield from _robots(f"{name}, after {EARLIER} missions", [missions], EARLIER)
        yield from _robots(f"{name}, with neither", [[each] for each in missions[-FEWER:]])


def _other_robots(scratch: Path) -> Iterator[Line]:
    streets = [[*street_trips.missions(scratch, r, STREET_ORDERS)] for r in _randoms(9, STREETS)]
    yield from _robots("street robots", streets)
    for name, real in (("the Husky", husky), ("the scooter", scooter)):
        if real.LOG.exists():
            yield from _robots(name, [[*real.missions(scratch, np.random.default_rng(SEED))]])
        else:
            yield name, f"skipped, as there is no {real.LOG}", None


def _robots(name: str, robots: Robots, earlier: int = 0) -> Iterator[Line]:
    yield from _errors(name, robots, earlier)
    random = np.random.default_rng(SEED)
    sound = [
        [(model, own) for model, case in robot if (own := alarms.with_spare(model, case, random))]
        for robot in robots
    ]
    found = _in_turn(alarms.alarms, sound, earlier)
    ours = found[:, 0].mean()
    figures = f"{ours:.1%} of {len(found)}, at most {MOST_FALSE:.0%}"
    yield f"{name}, false alarms", figures, ours <= MOST_FALSE


def _errors(name: str, robots: Robots, earlier: int = 0) -> Iterator[Line]:
    errors = _in_turn(alarms.errors, robots, earlier).mean(axis=0)
    for share, (ours, filtered, plan) in zip(alarms.SHARES, errors):
        what = f"{name}, the final use's error at {share:.0%} of the way"
        yield what, f"{ours:.2%} vs the plan alone {plan:.2%}, no worse", ours <= plan
        if share == alarms.SHARES[0] and name.startswith(BESIDE_PX4):
            figures = f"{ours:.2%} vs the filtered drain {filtered:.2%}, at most half"
            yield what, figures, ours <= filtered / 2


def _in_turn(judge: Callable[..., Any], robots: Robots, earlier: int) -> Array:
    """Each robot learns from its missions in turn. Its `earlier` ones are not counted."""
    found = []
    for missions in robots:
        history = alarms.History() if len(missions) > 1 else None
        found += [judge(*each, history=history) for each in missions][earlier:]
    return np.array(found)


def _ageing(explainer: Explainer) -> Iterator[Line]:
    for what, lives, mishaps in (
        ("ageing packs", 12, {}),
        ("ageing packs, with routes that are longer too (not tuned on)", 4, {"longer": 0.04}),
    ):
        ours = ageing.Life.joined(
            [ageing.life(explainer, r, **mishaps) for r in _randoms(4, lives)]
        )
        peer = ours.with_one_share(np.mean(ours.too_high))
        figures = f"{_margin(ours)} vs one share in hindsight {_margin(peer)}"
        is_met = max(ours.too_high[::2]) <= MOST_TOO_HIGH
        what += ", too high in the shortest and the longest third, and charge held back"
        yield what, f"{figures}, at most {MOST_TOO_HIGH:.1%}", is_met
        if not mishaps:
            approved = len(ours.used) / (lives * ageing.MISSIONS)
            figures = f"{approved:.1%}, over {LEAST_APPROVED:.1%}"
            yield "  missions told ENOUGH", figures, approved > LEAST_APPROVED
            figures = f"{ours.held_back:.1%}, under {MOST_HELD_BACK:.0%}"
            yield "  charge held back", figures, ours.held_back < MOST_HELD_BACK


def _margin(life: ageing.Life) -> str:
    shortest, _, longest = life.too_high
    return f"{shortest:.1%}, {longest:.1%}, {life.held_back:.1%}"


def _harder_cases(explainer: Explainer) -> Iterator[Line]:
    options = {f"a gauge with {name}": {"gauge": g} for name, g in OTHER_GAUGES.items()}
    for what, option in ({"missions of 3 to 10%": {"uses": SHORT_USES}} | options).items():
        weak = (alarms.stranding(explainer, r, False, **option) for r in _randoms(5, FEWER))
        yield f"{what}, a weak pack warned of", _alarms(explainer, weak, 1 / 3)[1], None
        sound = (alarms.sound(explainer, r, **option) for r in _randoms(6, FEWER))
        (ours, *_), figures = _alarms(explainer, sound)
        if what.endswith(COARSE):
            yield (
                f"{what}, false alarms",
                f"{figures}, at most {MOST_FALSE:.0%}",
                ours <= MOST_FALSE,
            )
        else:
            yield f"{what}, false alarms", figures, None
