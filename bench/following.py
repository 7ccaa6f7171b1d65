"""Following a mission, beside a fixed threshold of 20% and PX4's filtered drain."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from rig import ageing, alarms, husky
from rig.alarms import OTHER_GAUGES, Case
from rig.trips import fitted_explainer
from shap_explainer import Explainer

from .measuring import Line

SEED = 2027  # the constants were chosen on other seeds
MISSIONS, FEWER = 300, 60
SHORT_USES = (0.03, 0.1)
LEAST_WARNED, MOST_FALSE, MOST_TOO_HIGH = 0.95, 0.05, 0.055
MOST_HELD_BACK, LEAST_APPROVED = 0.07, 0.975


def measure(scratch: Path) -> Iterator[Line]:
    explainer = fitted_explainer(scratch)
    yield from _warnings(explainer)
    yield from _final_use(explainer, scratch)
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


def _final_use(explainer: Explainer, scratch: Path) -> Iterator[Line]:
    for spread, weather in ((3, "changeable"), (1, "steady")):
        cases = (alarms.varied(explainer, r, spread) for r in _randoms(3, MISSIONS))
        yield from _errors(f"the simulated robot, {weather}", ((explainer, c) for c in cases))
    if husky.LOG.exists():
        yield from _errors("the Husky", husky.missions(scratch, np.random.default_rng(SEED)))
    else:
        yield "the Husky", f"skipped, as there is no {husky.LOG}", None


def _errors(name: str, missions: Iterable[tuple[Explainer, Case]]) -> Iterator[Line]:
    ours, filtered, plan = np.mean([alarms.errors(*each) for each in missions], axis=0)
    what = f"{name}, the final use's error at a quarter"
    yield (
        what,
        f"{ours:.2%} vs the filtered drain {filtered:.2%}, at most half",
        ours <= filtered / 2,
    )
    yield what, f"{ours:.2%} vs the plan alone {plan:.2%}, no worse", ours <= plan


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
    options = {
        f"a gauge with {name} (not tuned on)": {"gauge": g} for name, g in OTHER_GAUGES.items()
    }
    for what, option in ({"missions of 3 to 10%": {"uses": SHORT_USES}} | options).items():
        weak = (alarms.stranding(explainer, r, False, **option) for r in _randoms(5, FEWER))
        yield f"{what}, a weak pack warned of", _alarms(explainer, weak, 1 / 3)[1], None
        sound = (alarms.sound(explainer, r, **option) for r in _randoms(6, FEWER))
        yield f"{what}, false alarms", _alarms(explainer, sound)[1], None
