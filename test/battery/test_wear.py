import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import streams
from shap_explainer.battery.outcomes import AnswerSummary, Circumstances, Outcome, learn
from shap_explainer.battery.wear import NEW
from shap_explainer.codes import OutcomeStatus

NOISE = np.random.default_rng(0).normal(1, 0.03, 60).tolist()


def after(ratios, wear=NEW, charge_used=0.5):
    for ratio in ratios:
        wear = wear.after(ratio * charge_used, charge_used, charge_used)
    return wear


@pytest.mark.parametrize("name", streams.TARGETS)
def test_the_bound_is_seldom_too_high_and_holds_back_about_as_little_as_its_peer(request, name):
    """The benchmark has more seeds."""
    if name in streams.SYNTHETIC:
        batteries = [streams.synthetic(*streams.SYNTHETIC[name], seed) for seed in range(5)]
    else:
        request.getfixturevalue("shared")
        batteries = streams.cells()
    (too_high, held_back), (most_high, most_held) = streams.ours(batteries), streams.TARGETS[name]
    assert too_high <= most_high
    assert held_back <= most_held * streams.of_peer(streams.adaptive_conformal, batteries)[1]


def test_the_bound_covers_missions_that_often_lose_much():
    batteries = streams.SYNTHETIC["one mission in ten loses a fifth"]
    too_high, _ = streams.ours([streams.synthetic(*batteries, seed) for seed in range(5)])
    assert too_high <= streams.MOST_TOO_HIGH


def test_the_bound_settles_at_the_true_quantile_of_a_steady_battery():
    wear, bounds = NEW, []
    for ratio in np.random.default_rng(1).normal(0.8, 0.04, 5000).tolist():
        wear = wear.after(ratio, 1, 1)
        bounds.append(wear.health - wear.margin_share)
    assert np.mean(bounds[100:]) == pytest.approx(0.8 - 1.645 * 0.04, abs=0.008)  # 5% lie below


def test_good_news_does_not_shrink_the_margin_on_a_few_outcomes():
    assert math.isnan(after([1.0] * 10).margin_share)
    assert math.isnan(after([1.0] * 60, charge_used=0.03).margin_share)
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
    assert wear.keeps_model_margin == (history < 10)
    # Margins are compared after an ordinary outcome, or as many as first give a young battery one.
    ordinary = [before.level] * max(11 - history, 1)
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


@pytest.mark.parametrize("name", streams.SHIFTS)
def test_short_missions_and_packs_that_take_turns_meet_the_aim(name):
    shift = streams.SHIFTS[name]
    assert (
        streams.on_shift(shift, range(1 if shift.shares[1] < 0.03 else 3))[0]
        <= streams.MOST_TOO_HIGH
    )


def heard(wear, expected, used):
    answer = AnswerSummary("", 0, "", 0, 1, wear.health, 100.0, 5.0)
    return learn(wear, "", answer, Outcome("", 100 * expected, used), Circumstances())


def gauged(wear, level, shares, charge=0.9937):
    """Missions that truly use these shares, as a gauge in whole per cents reports them."""
    for share in shares:
        fall = math.floor(100 * charge) - math.floor(100 * (charge - share))
        status, wear = heard(wear, level * share, fall / 100)
        assert status is OutcomeStatus.LEARNT
        charge -= share
    return wear


def safe_share(wear):
    return wear.health - np.nanmax([wear.margin_share, 0.05 * wear.keeps_model_margin])


CUTS = st.floats(0.002, 0.5).flatmap(
    lambda most: st.lists(st.floats(most / 3, most), min_size=1, max_size=9)
)


def half_a_battery(cuts):
    shares = np.resize(cuts, 1000)
    return shares[: shares.cumsum().searchsorted(0.51) + 1].tolist()


@given(CUTS, st.floats(0.4, 0.75), st.sampled_from([0, 0.07, 3.03]))
def test_a_weaker_pack_is_followed_within_half_a_battery_however_it_is_cut(cuts, level, before):
    wear = gauged(NEW, 1.0, [0.0101] * round(100 * before))
    assert safe_share(gauged(wear, level, half_a_battery(cuts))) < level + 0.03


@given(CUTS, st.floats(0.4, 1.0))
def test_lost_wear_clears_once_half_a_battery_has_shown_the_health(cuts, level):
    shares = half_a_battery(cuts)
    assert gauged(
        NEW.lost(), level, [s for s, t in zip(shares, np.cumsum(shares)) if t < 0.48]
    ).is_lost
    wear = gauged(NEW.lost(), level, shares)
    assert not wear.is_lost and safe_share(wear) < level + 0.03


@pytest.mark.parametrize("expected", [0.0001, 0.004, 0.015, 0.3])
def test_a_sender_that_never_fills_charge_used_teaches_nothing(expected):
    worn = wear = after([0.9] * 20)
    for _ in range(1000):
        status, wear = heard(wear, expected, 0.0)
    assert status is OutcomeStatus.BAD_CHARGE
    assert heard(wear, 0.45, 0.5)[1].level == pytest.approx(worn.level)


def test_the_margin_is_never_under_what_the_gauge_can_resolve():
    for used in (0.14, 0.5, 1.0):
        assert after([1.0] * 200, charge_used=used).margin_share == pytest.approx(0.01 / used)
    assert after([1.0] * 200, charge_used=0.02).margin_share == pytest.approx(0.01 / 0.14)


@pytest.mark.parametrize("step", [0.01, 0.05])
def test_a_gauges_rounding_is_not_taken_for_the_noise_of_missions(step):
    random, wear = np.random.default_rng(2), NEW
    for _ in range(30):
        uses = random.uniform(0.03, 0.08, 14)
        gauge = np.floor((random.uniform(0.95, 1) - np.cumsum([0, *uses])) / step) * step
        for use, fall in zip(uses.tolist(), (-np.diff(gauge)).tolist()):
            wear = wear.after(0.8 * use, use, fall)
    assert wear.health == pytest.approx(0.8, abs=0.03) and wear.margin_share < 0.1


@pytest.mark.parametrize(("level", "share"), [(1.1, 0), (0.97, 0), (0.9, 1)])
def test_a_mission_that_uses_a_whole_battery_is_short_only_beyond_the_margin(level, share):
    assert heard(NEW, level, 1.0)[1].short_share == share


@pytest.mark.parametrize("history", [0, 11])
@given(st.lists(st.tuples(st.floats(1e-6, 5), st.floats(1e-300, 1)), max_size=80))
def test_no_outcomes_can_make_the_state_impossible(history, outcomes):
    wear = after([1.0] * history)
    for ratio, charge_used in outcomes:
        wear = wear.after(ratio * charge_used, ratio * charge_used, charge_used)
        assert json.dumps(wear, allow_nan=False)
        assert min(wear.level, wear.scatter) > 0
        assert min(wear.weight, wear.usual_use, *(each.variance for each in wear.hypotheses)) >= 0
        assert 0 < wear.health <= 1 and 0 <= wear.short_share <= 1
        assert wear.margin_share > 0 or (wear.weight <= 10 and math.isnan(wear.margin_share))
    ratios = [1, *(ratio for ratio, _ in outcomes)]
    assert min(ratios) * 0.999 <= wear.level <= max(ratios) * 1.001
