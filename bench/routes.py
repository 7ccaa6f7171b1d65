"""Routes beside shap on the same rows, beside a mission with no legs, and as they grow."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shap
import xgboost

from rig.deliveries import fates
from rig.model_files import BACKGROUND, HIGH, LOW, NAMES, battery
from rig.robots import request, running
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer, msg
from shap_explainer.shipped import EXAMPLE_MODEL

from .measuring import Line, faster, race, within
from .training import example_as_trees

ROUTES = np.random.default_rng(0).uniform(LOW, HIGH, (64, 2_000, len(NAMES)))


def measure(scratch: Path) -> Iterator[Line]:
    trees = example_as_trees(scratch, depth=6)
    masker = shap.maskers.Independent(BACKGROUND.mean(axis=0, keepdims=True))
    exact = shap.explainers.Exact(battery, masker)
    booster = xgboost.Booster(model_file=scratch / "6.json")
    by_tree = shap.TreeExplainer(booster, masker, feature_perturbation="interventional")
    models = [
        ("a formula", EXAMPLE_MODEL, lambda rows: exact(rows, silent=True).values, 20),
        ("200 trees", trees, lambda rows: by_tree.shap_values(rows, check_additivity=False), 2),
    ]
    for name, config, peer, target in models:
        explainer = Explainer.from_yaml(config)
        lines = [_beside_shap(explainer, peer, target), *_growth(explainer), *_round_trips(config)]
        yield from ((f"{name}, {what}", figures, is_met) for what, figures, is_met in lines)
    yield _deliveries(scratch)


def _deliveries(scratch: Path) -> Line:
    robot = SimulatedRobot()
    seen = fates(Explainer.from_yaml(robot.write_model(scratch)), robot, 1000)
    is_safe = seen["stranded after ENOUGH"] == 0 and seen["needless refusals"] == 0
    is_varied = seen["arrived after ENOUGH"] > 400 and seen["stranded after SHORT"] > 200
    is_hard = seen["close calls"] > 50 and seen["stranded by means"] > 50
    shown = ["stranded after ENOUGH", "needless refusals", "close calls", "stranded by means"]
    figures = ", ".join(f"{seen[name]} {name}" for name in shown)
    return "1,000 simulated deliveries", figures, is_safe and is_varied and is_hard


def _legs(rows: np.ndarray, metres: float = 100) -> list[dict[str, float]]:
    """A route of this length in all."""
    return [dict(zip(NAMES, row), distance_m=metres / len(rows)) for row in rows.tolist()]


def _beside_shap(explainer: Explainer, peer: Callable[[np.ndarray], Any], target: float) -> Line:
    rows = ROUTES[:, :50]
    routes = [*map(_legs, rows)]
    legs = explainer.explain({}, legs=routes[0]).legs
    ours = [[leg.contributions[name] for name in NAMES] for leg in legs]
    np.testing.assert_allclose(ours, peer(rows[0]), atol=0.01)
    contenders = {
        "ours": lambda i: explainer.explain({}, legs=routes[i % len(routes)]).contributions,
        "shap": lambda i: peer(rows[i % len(rows)]),
    }
    return faster("50 legs in Python", race(contenders), target)


def _growth(explainer: Explainer) -> Iterator[Line]:
    def path(count: int) -> list[dict[str, Any]]:
        along = np.arange(count) * 0.05
        heights = 2 * np.sin(along / 60) + np.random.default_rng(0).normal(0, 0.02, count)
        return [{"points": np.c_[along, 0 * along, heights].tolist()}]

    mission = {"load": 1, "speed": 1.6, "temperature": 20}
    for what, count, route in (
        ("legs", 200, lambda count: _legs(ROUTES[0, :count])),
        ("points", 6_000, path),
    ):
        routes = {size: route(size) for size in (count, 10 * count)}
        contenders = {
            str(size): lambda _, legs=legs: explainer.explain(mission, legs=legs).legs
            for size, legs in routes.items()
        }
        small, large = race(contenders, rounds=10, calls=3).values()
        yield within(f"{10 * count:,} {what} beside {count:,}", large, small, 12)


def _round_trips(config: Path) -> Iterator[Line]:
    def route(metres: float) -> msg.MissionFeatures:
        message = request(charge=0.95)
        message.legs = [
            msg.Leg(name=f"leg {n}", names=["slope"], values=[n / 2], distance_m=metres / 10)
            for n in range(10)
        ]
        return message

    with running(config=config) as (_, operator):
        requests = {"none": request(distance_m=1000, charge=0.95), "legs": route(1000.0)}
        # A little too far, so that the charge, the load and the speed each have a way out.
        requests["advised"] = route(1.02 * operator.ask(requests["legs"]).reach_m)
        counts = [len(operator.ask(message).advice) for message in requests.values()]
        assert counts[:2] == [0, 0] and counts[2] >= 2
        asks = {name: lambda _, m=message: operator.ask(m) for name, message in requests.items()}
        times = race(asks, rounds=30, calls=30)
    yield within("a round trip with 10 legs beside none", times["legs"], times["none"], 1.5)
    yield within(f"the same with {counts[2]} pieces of advice", times["advised"], times["none"], 3)
