"""A few of the simulated missions. `make bench ONLY=following` holds the rates over hundreds."""

import numpy as np
import pytest

from rig import ageing, alarms
from rig.trips import fitted_explainer


@pytest.fixture(scope="module")
def explainer(tmp_path_factory):
    return fitted_explainer(tmp_path_factory.mktemp("fitted"))


def randoms(count):
    return (np.random.default_rng([1, number]) for number in range(count))


@pytest.mark.parametrize("is_wind", [False, True], ids=["weak pack", "headwind"])
def test_robots_that_would_strand_are_mostly_warned_in_the_first_third(explainer, is_wind):
    cases = [alarms.stranding(explainer, random, is_wind) for random in randoms(10)]
    assert all(case.trip.used[-1] > 0.999 * case.charge for case in cases)
    ours, threshold, _ = np.mean([alarms.alarms(explainer, case, 1 / 3) for case in cases], axis=0)
    assert ours > 0.5 and ours > threshold


def test_a_sound_mission_with_a_little_to_spare_raises_no_alarm(explainer):
    for random in randoms(3):
        case = alarms.sound(explainer, random)
        answer = explainer.explain(case.mission, legs=case.legs, charge=case.readings[0])
        assert answer.safe_minutes / answer.needed_minutes == pytest.approx(1.15, abs=0.01)
        is_warned, _, _ = alarms.alarms(explainer, case)
        assert not is_warned


def test_an_ageing_pack_is_allowed_for_with_no_outcome_sent(explainer):
    life = ageing.life(explainer, *randoms(1), missions=30)
    planned, expected, allowed, used = (sum(column[-10:]) for column in life)
    assert 1.03 * planned < expected and used < allowed
