"""Smaller runs of `make bench ONLY=following`, with its targets."""

from itertools import islice

import numpy as np
import pytest

from rig import ageing, alarms, husky
from rig.trips import fitted_explainer


@pytest.fixture(scope="module")
def explainer(tmp_path_factory):
    return fitted_explainer(tmp_path_factory.mktemp("fitted"))


def randoms(count):
    return (np.random.default_rng([1, number]) for number in range(count))


@pytest.mark.parametrize("is_wind", [False, True], ids=["weak pack", "headwind"])
def test_a_robot_that_would_strand_is_warned_in_the_first_third(explainer, is_wind):
    cases = [alarms.stranding(explainer, random, is_wind) for random in randoms(120)]
    assert all(case.trip.used[-1] > 0.999 * case.charge for case in cases)
    ours, threshold, _ = np.mean([alarms.alarms(explainer, case, 1 / 3) for case in cases], axis=0)
    assert ours >= 0.95 > threshold


def test_sound_missions_with_a_little_to_spare_raise_few_false_alarms(explainer):
    cases = [alarms.sound(explainer, random) for random in randoms(40)]
    for case in cases:
        answer = explainer.explain(case.mission, legs=case.legs, charge=case.readings[0])
        assert answer.safe_minutes / answer.needed_minutes == pytest.approx(1.15, abs=0.01)
    ours, *peers = np.mean([alarms.alarms(explainer, case) for case in cases], axis=0)
    assert ours <= 0.05 < min(peers)


def test_the_final_use_is_foreseen_better_than_by_the_plan_or_the_recent_drain(explainer):
    cases = (alarms.varied(explainer, random, spread=3) for random in randoms(40))
    ours, filtered, plan = np.mean([alarms.errors(explainer, case) for case in cases], axis=0)
    assert ours <= filtered / 2 and ours <= plan


def test_the_real_huskys_final_use_is_foreseen_better_than_by_the_plan(shared, tmp_path):
    missions = islice(husky.missions(tmp_path, np.random.default_rng(1)), 15)
    ours, _, plan = np.mean([alarms.errors(*each) for each in missions], axis=0)
    assert ours <= plan


def test_an_ageing_pack_is_allowed_for_in_short_and_long_missions_with_no_outcome_sent(explainer):
    life = ageing.Life.joined([ageing.life(explainer, random) for random in randoms(2)])
    assert len(life.used) > 390
    shortest, _, longest = life.too_high
    assert shortest <= 0.055 and longest <= 0.055
    assert life.held_back < 0.07
