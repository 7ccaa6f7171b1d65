import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import streams
from shap_explainer.formats.newest import NEW

NOISE = np.random.default_rng(0).normal(1, 0.03, 60).tolist()


def after(ratios, wear=NEW, charge_used=0.5):
    for ratio in ratios:
        wear = wear.after(ratio, charge_used, False)
    return wear


@pytest.mark.parametrize("name", streams.TARGETS)
def test_the_targets_beside_adaptive_conformal_inference(request, name):
    if name in streams.TUNED:
        batteries = [streams.synthetic(*streams.TUNED[name], seed) for seed in range(20)]
    else:
        request.getfixturevalue("shared")
        batteries = streams.cells()
    (too_high, held_back), (most_high, most_held) = streams.ours(batteries), streams.TARGETS[name]
    assert too_high <= most_high
    assert held_back <= most_held * streams.of_peer(streams.adaptive_conformal, batteries)[1]


def test_the_bound_settles_at_the_true_quantile_of_a_steady_battery():
    wear, bounds = NEW, []
    for ratio in np.random.default_rng(1).normal(0.8, 0.04, 5000).tolist():
        wear = wear.after(ratio, 1, False)
        bounds.append(wear.health - wear.margin_share)
    assert np.mean(bounds[100:]) == pytest.approx(0.8 - 1.695 * 0.04, abs=0.008)  # 4.5% lie below


def test_good_news_does_not_shrink_the_margin_on_a_few_outcomes():
    assert math.isnan(after([1.0] * 10).margin_share)
    assert math.isnan(after([1.0] * 100, charge_used=0.03).margin_share)
    assert 0 < after([1.0] * 11).margin_share < 0.05


def test_health_is_at_most_1():
    wear = after([1.3] * 30)
    assert (wear.health, wear.level) == (1, pytest.approx(1.3)) and wear.margin_share > 0


@pytest.mark.parametrize("absurd", [0.01, 0.5, 2, 4.9])
@pytest.mark.parametrize("history", [0, 3, 60])
def test_one_absurd_outcome_moves_no_health_and_little_margin(absurd, history):
    before = after([0.9 * ratio for ratio in NOISE[:history]])
    wear = after([absurd], before)
    assert wear.health == before.health
    assert math.isnan(wear.margin_share) == (history < 10)  # until then the model's margin stands
    # So a young battery's margins are compared after the ordinary outcomes that first give it one.
    ordinary = [before.level] * max(11 - history, 0)
    assert after(ordinary, wear).margin_share == pytest.approx(
        after(ordinary, before).margin_share, abs=0.012
    )
    assert after([before.level, absurd], wear).health == pytest.approx(before.health)


@pytest.mark.parametrize(("level", "missions"), [(0.5, 2), (0.75, 2), (0.85, 4), (0.92, 8)])
def test_a_weaker_pack_is_followed_within_a_few_missions(level, missions):
    wear = after([level] * missions, after(NOISE))
    assert wear.health == pytest.approx(level, abs=0.02)


def test_a_stronger_pack_takes_one_more_outcome_to_be_believed():
    worn = after([0.7] * 20)
    assert [round(after([1.0] * count, worn).health, 2) for count in (2, 3)] == [0.7, 1]


def test_missions_that_used_little_charge_weigh_little():
    moved = [1 - after([0.95], charge_used=used).health for used in (0.01, 0.05, 0.5)]
    assert moved[0] < moved[1] < moved[2] / 10
    assert after([0.5] * 20, charge_used=0.02).health == 1


@pytest.mark.parametrize("history", [0, 11])
@given(st.lists(st.tuples(st.floats(1e-6, 5), st.floats(1e-300, 1)), max_size=80))
def test_no_outcomes_can_make_the_state_impossible(history, outcomes):
    wear = after([1.0] * history)
    for ratio, charge_used in outcomes:
        wear = wear.after(ratio, charge_used, ratio < 1)
        assert wear.is_possible and 0 < wear.health <= 1 and 0 <= wear.short_share <= 1
        assert wear.margin_share > 0 if wear.weight > 10 else math.isnan(wear.margin_share)
    ratios = [1, *(ratio for ratio, _ in outcomes)]
    assert min(ratios) * 0.999 <= wear.level <= max(ratios) * 1.001
