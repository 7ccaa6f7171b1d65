"""Advice for a route beside a search of a grid, and its end beside a walk along it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.deliveries import random_delivery
from rig.model_files import NAMES, ROOT, battery, example_with
from shap_explainer import Explainer, Verdict

RESERVE, MARGIN, IDLE = 0.1, 5, 400
GRIDS = {
    "load": np.arange(101) / 10,
    "speed": np.arange(20, 201) / 100,
    "temperature": np.arange(-50, 401) / 10,
}


@pytest.fixture(scope="module")
def explainer(tmp_path_factory):
    changes = "[load, speed]", f"[load, speed, temperature]\n  reserve: {RESERVE}"
    return Explainer.from_yaml(example_with(tmp_path_factory.mktemp("model"), *changes))


def random_route(random):
    """Each leg's features, metres and wait."""
    size = random.integers(1, 6)
    rows = random.uniform([0, 0.5, 0, -8], [10, 2, 38, 8], (size, 4))
    metres, waits = random.uniform(200, 4000 / size, size), random.choice([0, 4, 9], size)
    return rows, metres, waits


def as_legs(rows, metres, waits):
    return [
        dict(zip(NAMES, row), distance_m=far, wait_minutes=wait)
        for row, far, wait in zip(rows, metres, waits)
    ]


def minutes_of(rows):
    return battery(np.maximum(rows, [-np.inf, -np.inf, -np.inf, 0])).T


def costs_of(rows, metres, waits):
    return metres / rows[..., 1] / 60 / minutes_of(rows) + waits / IDLE


def is_enough(rows, metres, waits, charge, health):
    needed = (metres / rows[..., 1] / 60 + waits).sum(axis=-1)
    predicted = needed / costs_of(rows, metres, waits).sum(axis=-1)
    return (predicted * health - MARGIN) * (charge - RESERVE) >= needed


def limited(rows, name, values, bound):
    """A copy of the route for each value."""
    index, changed = NAMES.index(name), np.tile(rows, (len(values), 1, 1))
    limit = np.maximum if bound > 0 else np.minimum
    changed[..., index] = limit(rows[:, index], np.array(values)[:, None])
    return changed


@given(st.integers(0, 10**6))
def test_advice_gives_enough_and_is_the_nearest_round_value(explainer, seed):
    random = np.random.default_rng(seed)
    (rows, *way), health = random_route(random), random.uniform(0.8, 1)
    charge = min(RESERVE + costs_of(rows, *way).sum() / health * random.uniform(0.75, 1.1), 1)
    result = explainer.explain({}, legs=as_legs(rows, *way), charge=charge, health=health)
    assert (result.verdict is Verdict.ENOUGH) == is_enough(rows, *way, charge, health)
    if result.verdict is Verdict.ENOUGH:
        assert not result.advice
        return
    advice = {each.name: each for each in result.advice}

    charges = np.arange(101) / 100
    enough = charges[is_enough(rows, *way, charges, health)]
    assert [each.value for each in result.advice if each.name == "charge"] == [*enough[:1]]
    for name, grid in GRIDS.items():
        present = rows[:, NAMES.index(name)]
        changes = {-1: present.max() - grid, 1: grid - present.min()}
        working = [
            (size, value, bound)
            for bound, sizes in changes.items()
            for size, value, works in zip(
                sizes, grid, is_enough(limited(rows, name, grid, bound), *way, charge, health)
            )
            if works
        ]
        assert (name in advice) == bool(working)
        if working:
            _, value, bound = min(working)
            assert (advice[name].value, advice[name].bound) == (pytest.approx(value), bound)
            legs = as_legs(limited(rows, name, [advice[name].value], bound)[0], *way)
            followed = explainer.explain({}, legs=legs, charge=charge, health=health)
            assert followed.verdict is Verdict.ENOUGH


def test_advice_for_a_path_gives_enough(example):
    random, followed = np.random.default_rng(1), 0
    for _ in range(15):
        legs = random_delivery(random, (500, 1500), path_share=1).legs
        legs[0]["load"] *= 0.6
        mission = {"temperature": 15}
        charge = min(1 - example.explain(mission, legs=legs).charge_at_end, 1)
        for each in example.explain(mission, legs=legs, charge=charge).advice:
            if each.name == "charge":
                result = example.explain(mission, legs=legs, charge=each.value)
            else:
                limit = max if each.bound > 0 else min
                changed = [leg | {each.name: limit(leg[each.name], each.value)} for leg in legs]
                result = example.explain(mission, legs=changed, charge=charge)
            assert result.verdict is Verdict.ENOUGH
            followed += 1
    assert followed > 25


def test_advice_for_a_category_is_one_word_for_all_legs():
    explainer = Explainer.from_yaml(ROOT / "config" / "delivery_robot_terrain.yaml")
    legs = [{"terrain": word, "required_minutes": 38} for word in ("gravel", "grass")]
    result = explainer.explain({"load": 8, "speed": 1.5}, legs=legs)
    (advice,) = [each for each in result.advice if each.name == "terrain"]
    assert (advice.value, advice.bound) == (0, 0) and "road on every leg" in advice.text


@given(st.integers(0, 10**6))
def test_the_battery_runs_out_where_a_walk_along_the_route_ends(explainer, seed):
    random = np.random.default_rng(seed)
    (rows, metres, waits), health = random_route(random), random.uniform(0.8, 1)
    charge = min(RESERVE + costs_of(rows, metres, waits).sum() * random.uniform(0, 0.99), 1)
    result = explainer.explain({}, legs=as_legs(rows, metres, waits), charge=charge, health=health)

    def walk():
        left, driven = charge, 0.0
        for leg, (row, far, wait) in enumerate(zip(rows, metres, waits)):
            a_step = far / 500 / row[1] / 60 / minutes_of(row)
            for step, cost in [(far / 500, a_step)] * 500 + [(0, wait / IDLE)]:
                left, driven = left - cost / health, driven + step
                if left < RESERVE:
                    return leg, driven
        return None

    leg, driven = walk()
    assert result.runs_out == (leg, pytest.approx(driven, abs=metres[leg] / 500))
    assert f"on leg {leg + 1}" in result.summary
