"""What a route answers, and how it names the legs that stand in its way."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import reference_route as reference
from rig.model_files import HIGH, LOW, MISSION_9, NAMES, battery, example_with
from shap_explainer import Cause, Explainer, ExplainerError, Status, Verdict
from shap_explainer.rules.legs import Leg
from shap_explainer.rules.verdict import BatteryEstimate, Need

SOUND = {"distance_m": 10}
EASY = {"load": 0, "speed": 0.2, "temperature": 20, "slope": 0}


@pytest.mark.parametrize("row", reference.TABLE, ids=lambda row: row.verdict)
def test_the_reference_delivery_gets_its_verdict_and_contributions(example, row):
    result = example.explain(reference.MISSION, legs=reference.LEGS, charge=row.charge)
    reference.assert_matches(result, row)
    assert result.verdict is Verdict[row.verdict]
    assert [*result.contributions] == [*reference.CONTRIBUTIONS]
    assert result.contributions == pytest.approx(reference.CONTRIBUTIONS, abs=1e-4)


def test_without_idle_minutes_a_wait_costs_as_much_as_driving(tmp_path):
    explainer = Explainer.from_yaml(example_with(tmp_path, "  idle_minutes: 400\n", ""))
    result = explainer.explain(reference.MISSION, legs=reference.LEGS)
    assert result.predicted_minutes == pytest.approx(reference.PREDICTED_WITHOUT_IDLE, abs=1e-4)
    assert result.needed_minutes == reference.NEEDED and "waiting" not in result.contributions


@given(st.integers(0, 10**6))
def test_a_mission_with_no_legs_is_a_route_of_that_one_leg(example, seed):
    random = np.random.default_rng(seed)
    mission = dict(zip(NAMES, random.uniform(LOW, np.multiply(HIGH, 1.1))))
    need = random.choice([{"distance_m": 3000}, {"required_minutes": 40}])
    estimate = {"charge": random.uniform(0.2, 1), "health": random.uniform(0.7, 1)}
    plain = example.explain(mission, **need, **estimate)
    route = example.explain({}, legs=[mission | need], **estimate)
    assert (route.verdict, route.status, route.causes) == (
        plain.verdict,
        plain.status,
        plain.causes,
    )
    for name in (
        *("predicted_minutes", "available_minutes", "safe_minutes", "needed_minutes"),
        *("charge_at_end", "reach_m", "contributions", "interactions", "values", "battery"),
    ):
        assert getattr(route, name) == pytest.approx(getattr(plain, name)), name
    advised = [{each.name: each.value for each in result.advice} for result in (route, plain)]
    assert advised[0] == pytest.approx(advised[1])


@given(st.sets(st.integers(0, 7), min_size=1), st.sampled_from([{"load": 11}, {"slope": 16}]))
def test_legs_that_are_out_of_range_are_named_and_never_get_enough(example, numbers, change):
    legs = [SOUND | {"name": f"n{i}"} | (change if i in numbers else {}) for i in range(8)]
    result = example.explain(MISSION_9, legs=legs)
    assert (result.status, result.verdict) == (Status.OUT_OF_RANGE, Verdict.UNKNOWN)
    named = [i for i in range(8) if f"leg {i + 1} (n{i}): {next(iter(change))}" in result.reason]
    assert named == sorted(numbers)[:5]
    assert (f"on {len(numbers)} legs in all" in result.reason) == (len(numbers) > 5)


def test_one_short_leg_with_no_minutes_makes_the_route_short(example):
    hopeless = {"distance_m": 1, "load": 10, "slope": 15, "speed": 2, "temperature": -5}
    result = example.explain(MISSION_9, legs=[SOUND, hopeless, SOUND])
    assert result.verdict is Verdict.SHORT and Cause.NO_MINUTES in result.causes
    assert result.runs_out == (1, 10) and "leg 2" in result.reason
    total = result.base_minutes + sum(result.contributions.values())
    assert total == pytest.approx(result.predicted_minutes)


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [({"speed": 0, "slope": 40}, "ENOUGH"), ({"speed": 0, "temperature": -30}, "UNKNOWN")],
)
def test_a_wait_is_out_of_range_in_a_frost_but_not_for_standing(example, changes, verdict):
    legs = [{"distance_m": 500}, {"name": "door", "wait_minutes": 5} | changes]
    result = example.explain(MISSION_9, legs=legs)
    assert result.verdict.name == verdict
    assert "speed" not in result.reason
    assert ("door" in result.reason and "temperature" in result.reason) == (verdict == "UNKNOWN")


def with_a_wide_margin(tmp_path):
    wider = ("margin_minutes: 5", "margin_minutes: 20")
    return Explainer.from_yaml(example_with(tmp_path, *wider))


@pytest.mark.parametrize("more", [{"wait_minutes": 20}, {"required_minutes": 3, **EASY}])
def test_a_wait_or_an_easy_leg_never_makes_a_marginal_route_enough(tmp_path, more):
    explainer, hard = with_a_wide_margin(tmp_path), MISSION_9 | {"slope": 12}  # 40.92 minutes
    legs = [{"required_minutes": 21.5}]
    alone, longer = (explainer.explain(hard, legs=each) for each in (legs, [*legs, more]))
    assert (alone.verdict, alone.margin_minutes) == (Verdict.MARGINAL, 20)
    assert longer.predicted_minutes - 20 > longer.needed_minutes  # the mean alone would pass it
    assert longer.verdict is Verdict.MARGINAL and longer.spare_charge == 0
    assert longer.needed_minutes / longer.safe_minutes == pytest.approx(21.5 / 20.92)


@pytest.mark.parametrize("seed", range(30))
def test_a_route_needs_the_charge_of_its_neediest_part(tmp_path, seed):
    explainer, random = with_a_wide_margin(tmp_path), np.random.default_rng(seed)
    health, rows = random.uniform(0.8, 1), random.uniform(LOW, [10, 2, 40, 5], (5, 4))
    minutes, wait = random.uniform(1, 9, 5) ** 2 / 5, random.choice([0, 5, 60])
    legs = [dict(zip(NAMES, row), required_minutes=own) for row, own in zip(rows, minutes)]
    legs[2]["wait_minutes"] = wait
    times, costs = np.append(minutes, wait), np.append(minutes / battery(rows), wait / 400)
    parts = [[*part] for size in range(1, 7) for part in combinations(range(6), size)]
    safe_shares = [
        health / costs[part].sum() - 20 / times[part].sum() for part in parts if times[part].any()
    ]
    result = explainer.explain({}, legs=legs, health=health)
    assert result.safe_minutes == pytest.approx(max(min(safe_shares), 0) * times.sum())


@pytest.mark.parametrize("seed", range(10))
def test_more_to_do_never_needs_less_charge_whatever_was_learnt(tmp_path, seed):
    explainer, random = with_a_wide_margin(tmp_path), np.random.default_rng(seed)
    learnt = (
        random.choice([0.0, 0.1, 0.4]),
        bool(seed % 2),
        *random.uniform([1, 0], [1.3, 0.1]),
    )
    estimate = BatteryEstimate(1.0, random.uniform(0.7, 1), (), *learnt).draining(
        random.uniform(0.8, 1.3)
    )
    legs, shares = [], []
    for number in range(12):
        values, minutes = random.uniform(LOW, [10, 2, 40, 5]).tolist(), random.uniform(0.1, 9)
        amounts = (0.0, 0.0, minutes) if number % 3 == 1 else (0.0, minutes, 0.0)
        legs.append(Leg("", NAMES, values, *amounts))
        result = explainer.answer((), (), estimate=estimate, legs=legs)
        shares.append(result.safe_minutes / result.needed_minutes)
    assert np.diff(shares).max() < 1e-9


def test_advice_allows_for_the_neediest_part(tmp_path):
    explainer, hard = with_a_wide_margin(tmp_path), MISSION_9 | {"slope": 12}
    legs = [{"required_minutes": 15}, {"wait_minutes": 20}]
    result = explainer.explain(hard, legs=legs, charge=0.65)
    charge, load = (each.value for each in result.advice)
    assert charge == 0.72  # 15 of the 20.92 safe minutes
    for changed, more in ((hard, {"charge": charge}), (hard | {"load": load}, {"charge": 0.65})):
        assert explainer.explain(changed, legs=legs, **more).verdict is Verdict.ENOUGH


def test_a_route_that_only_waits_lasts_the_idle_minutes(example):
    result = example.explain(MISSION_9, legs=[{"wait_minutes": 100}], charge=0.5)
    assert (result.predicted_minutes, result.charge_at_end) == pytest.approx((400, 0.25))
    assert result.base_minutes + sum(result.contributions.values()) == pytest.approx(400)


LINE = [(0, 0, 0), (10, 0, 1)]
BAD_LEGS = [
    ({}, "give it distance_m"),
    ({"distance_m": -1}, "give a positive number"),
    ({"distance_m": math.inf}, "give a positive number"),
    ({"distance_m": "far"}, "give a positive number"),
    ({"required_minutes": math.nan}, "give a positive number"),
    (SOUND | {"wait_minutes": -5}, "give a positive number"),
    (SOUND | {"load": math.nan}, "give a finite number"),
    (SOUND | {"load": "heavy"}, "give a finite number"),
    (SOUND | {"laod": 9}, "load"),
    (SOUND | {"speed": 0}, "give a speed above 0"),
    (SOUND | {"speed": -1}, "give a speed above 0"),
    (SOUND | {"points": LINE}, "give one of them"),
    ({"points": LINE[:1]}, "leave the leg out"),
    ({"points": [(0, 0, 0), (1, 1)]}, "give each so"),
    ({"points": [1, 2, 3]}, "give each so"),
    ({"points": "north"}, "give each so"),
    ({"points": 5}, "give each so"),
    ({"points": [(0, 0, 0), (1, 1, math.nan)]}, "give it in metres"),
    ({"points": [(0, 0, 0), (1e300, 1, 0)]}, "give it in metres"),
]


@pytest.mark.parametrize(("leg", "remedy"), BAD_LEGS, ids=str)
@pytest.mark.parametrize("place", [0, 2])
def test_a_bad_leg_is_named_with_what_to_do(example, leg, remedy, place):
    legs = [SOUND, SOUND]
    legs.insert(place, leg | {"name": "door"})
    with pytest.raises(ExplainerError, match=rf"^leg {place + 1} \(door\): .+; .*{remedy}"):
        example.explain(MISSION_9, legs=legs)


@pytest.mark.parametrize(
    ("leg", "cause", "remedy"),
    [
        (Leg("", ["load"], [], 10), Cause.UNEVEN_ARRAYS, "send them in pairs"),
        (Leg("", ["load", "load"], [1, 2], 10), Cause.FEATURE_REPEATED, "send it once"),
        (Leg("", ["Load "], [9], 10), Cause.BAD_LEG, "write 'load'"),
        (Leg("", ["laod"], [9], 10), Cause.BAD_LEG, "load"),
        (Leg("x" * 999, distance_m=10), Cause.PAST_LIMIT, "shorten it"),
        (Leg(stretch_m=[5, 5], stretch_slopes=[1]), Cause.BAD_LEG, "a length and a slope each"),
        (Leg(stretch_m=[-5], stretch_slopes=[1]), Cause.BAD_LEG, "a length and a slope each"),
    ],
)
def test_a_bad_leg_of_a_message_is_rejected_by_its_number(example, leg, cause, remedy):
    result = example.answer(NAMES, [*MISSION_9.values()], legs=[Leg(distance_m=10), leg])
    assert (result.status, result.causes) == (Status.REJECTED, [cause])
    assert result.reason.startswith("leg 2") and remedy in result.reason


def test_a_need_beside_legs_is_rejected(example):
    result = example.answer(NAMES, [*MISSION_9.values()], Need(5, 0), legs=[Leg(distance_m=10)])
    assert result.causes == [Cause.NEED_BESIDE_LEGS] and "in a leg" in result.reason


@given(
    st.lists(st.tuples(*[st.sampled_from([0, 1e-320, 1, 50, 1e308])] * 4), min_size=1, max_size=3)
)
def test_extreme_amounts_get_enough_only_if_they_are_small(example, amounts):
    legs = [Leg("", ["speed"], [speed], *need) for speed, *need in amounts]
    result = example.answer(NAMES, [*MISSION_9.values()], legs=legs)
    assert result.summary and len(result.legs) in (0, len(legs))
    if any(1e308 in need for _, *need in amounts):
        assert result.verdict is not Verdict.ENOUGH


def test_routes_are_answered_up_to_the_limits_and_refused_past_them(example):
    points = np.c_[np.arange(200_000) / 100, np.zeros((200_000, 2))]
    hill = Leg(stretch_m=[0.1] * 20_000, stretch_slopes=[1] * 20_000)
    for legs, limit in [
        ([Leg(distance_m=1)] * 2000, "2,000"),
        ([Leg(points=points)], "200,000"),
        ([hill], "20,000"),
    ]:
        assert example.answer(NAMES, [*MISSION_9.values()], legs=legs).verdict is Verdict.ENOUGH
        result = example.answer(NAMES, [*MISSION_9.values()], legs=[*legs, Leg(points=LINE)])
        assert result.status is Status.REJECTED and f"the limit is {limit}; " in result.reason
