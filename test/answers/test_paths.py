"""A planner's points cost what the ground under them costs."""

import numpy as np
import pytest

from rig.deliveries import grid_path, path_points
from rig.model_files import example_with
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Cause, Explainer, ExplainerError, Verdict

MISSION = {"load": 8.1, "speed": 1.6, "temperature": 4}


def hills(length, height, wavelength):
    marks = np.linspace(0, length, int(40 * length / wavelength) + 2)
    return marks, height / 2 * np.sin(2 * np.pi * marks / wavelength)


GROUNDS = {
    "flat": lambda length: ([0, length], [0, 0]),
    "climb": lambda length: ([0, length], [0, 0.06 * length]),
    "descent": lambda length: ([0, length], [0, -0.04 * length]),
    "long hills": lambda length: hills(length, 8, 400),
    "short hills": lambda length: hills(length, 1.2, 70),
    "ramp": lambda length: ([0, length / 2 - 5, length / 2 + 5, length], [0, 0, 0.8, 0.8]),
}


@pytest.fixture(scope="module", params=["shipped", "physical"])
def explainer(request, example, tmp_path_factory):
    if request.param == "shipped":
        return example
    return Explainer.from_yaml(SimulatedRobot().write_model(tmp_path_factory.mktemp("model")))


def planned(explainer, points, **mission):
    return explainer.explain(MISSION | mission, legs=[{"points": points}], interactions=False)


def cost(explainer, points):
    return planned(explainer, points).legs[0].charge_used


def true_cost(explainer, marks, heights):
    """With a leg for each straight piece of the ground."""
    pieces = zip(np.diff(marks), np.diff(heights))
    legs = [{"distance_m": np.hypot(run, up), "slope": 100 * up / run} for run, up in pieces]
    return 1 - explainer.explain(MISSION, legs=legs, interactions=False).charge_at_end


def climb(leg):
    return np.dot(leg.stretch_m, np.sin(np.arctan(np.divide(leg.stretch_slopes, 100))))


@pytest.mark.parametrize("ground", GROUNDS)
def test_a_few_centimetres_of_noise_change_the_cost_by_under_3_per_cent(explainer, ground):
    random = np.random.default_rng(0)
    for length in (20, 100, 500, 3000):
        marks, heights = GROUNDS[ground](length)
        truth = true_cost(explainer, marks, heights)
        for spacing in (0.05, 0.25, 1, 2.5, 5):
            for noise in (1e-3, 0.01, 0.03):
                points = path_points(marks, heights, spacing, noise, random)
                result = planned(explainer, points)
                case = length, spacing, noise
                # So few points leave the rise itself in doubt by some centimetres.
                share = 0.1 if length == 20 and spacing >= 1 and noise == 0.03 else 0.03
                assert result.legs[0].charge_used == pytest.approx(truth, rel=share), case
                assert result.verdict is Verdict.ENOUGH, case
                assert climb(result.legs[0]) == pytest.approx(heights[-1] - heights[0], abs=0.15)


def test_60_000_points_on_a_grid_become_a_few_stretches(explainer):
    noisy, clean = (grid_path(np.random.default_rng(1), noise=noise) for noise in (0.03, 0))
    assert len(np.unique(noisy[:, :2], axis=0)) < 55_000
    (leg,) = planned(explainer, noisy).legs
    assert len(leg.stretch_m) < 100
    assert leg.charge_used == pytest.approx(cost(explainer, clean), rel=0.005)
    assert leg.distance_m == pytest.approx(
        np.linalg.norm(np.diff(clean, axis=0), axis=1).sum(), 1e-3
    )
    assert climb(leg) == pytest.approx(clean[-1, 2], abs=0.05)


def test_heights_in_steps_of_a_grid_cost_what_the_smooth_ground_does(explainer):
    marks, heights = hills(1000, 8, 400)
    points = path_points(marks, heights, 0.05)
    points[:, 2] = (points[:, 2] / 0.05).round() * 0.05
    assert cost(explainer, points) == pytest.approx(true_cost(explainer, marks, heights), rel=0.01)


def test_waypoints_are_kept_as_they_are_however_often_they_repeat(example):
    points = np.repeat([(0, 0, 1), (100, 0, 1), (104, 0, 1.5), (104, 50, 0.5)], [9, 1, 50, 2], 0)
    (leg,) = planned(example, points).legs
    assert leg.stretch_slopes == pytest.approx([0, 12.5, -2])
    assert leg.stretch_m == pytest.approx([100, np.hypot(4, 0.5), np.hypot(50, 1)])


@pytest.mark.parametrize("spacing", [0.05, 0.5])
@pytest.mark.parametrize("before", [0.01, 3, 97.3, 197.99])
def test_a_short_ramp_that_is_too_steep_never_gets_enough(explainer, before, spacing):
    marks, heights = [0, before, before + 2, 200], [0, 0, 0.6, 0.6]
    points = path_points(marks, heights, spacing, 0.01, np.random.default_rng(2))
    result = planned(explainer, points, load=0)
    assert result.verdict is not Verdict.ENOUGH and Cause.VALUE_OUT_OF_RANGE in result.causes


def test_many_short_ramps_are_not_averaged_away(explainer):
    marks = np.arange(0, 1001, 5)
    heights = 0.6 * (marks % 10 > 0)
    points = path_points(marks, heights, 0.05, 0.01, np.random.default_rng(3))
    assert cost(explainer, points) == pytest.approx(true_cost(explainer, marks, heights), rel=0.03)


def test_a_path_that_doubles_back_pays_for_both_ways_and_the_whole_hill(explainer):
    out = path_points([0, 15], [0, 1.5], 0.05)
    truth = true_cost(explainer, [0, 15, 30], [0, 1.5, 0])
    assert cost(explainer, np.r_[out, out[::-1]]) == pytest.approx(truth, rel=0.01)


@pytest.mark.parametrize("rise", [4, -4])
@pytest.mark.parametrize("before", [0, 50, 100])
@pytest.mark.parametrize("count", [2, 80])
def test_a_lift_is_refused_with_its_place(example, rise, before, count):
    ride = [(before, 0, height) for height in np.linspace(0, rise, count)]
    with pytest.raises(ExplainerError, match=f"leg 1: .* 4.0 m after {before} m; .*wait_minutes"):
        planned(example, [(0, 0, 0), *ride, (100, 0, rise)])


@pytest.mark.parametrize("heights", [[0, 0], [], [0.2, 0.2], [0, 1e-12]], ids=str)
def test_a_path_that_knows_no_heights_takes_the_slope_from_the_request(example, heights):
    points = [(0, 0, *heights[:1]), (600, 800, *heights[1:])]
    expected = example.explain(MISSION | {"slope": 7}, distance_m=1000).charge_at_end
    assert planned(example, points, slope=7).charge_at_end == pytest.approx(expected)
    with pytest.raises(ExplainerError, match="leg 1: missing slope"):
        planned(example, points)


def test_a_model_with_no_slope_takes_a_level_path_and_refuses_a_hill(tmp_path):
    explainer = Explainer.from_yaml(example_with(tmp_path, "  slope: slope\n", ""))
    level = path_points([0, 200], [0, 0], 0.05, 0.03, np.random.default_rng(4))
    assert planned(explainer, level, slope=0).legs[0].distance_m == pytest.approx(200)
    with pytest.raises(ExplainerError, match=r"set planning\.slope"):
        planned(explainer, [(0, 0, 0), (100, 0, 5)], slope=0)


@pytest.mark.parametrize("length", [1e-5, 0.05, 0.3, 0.6])
def test_a_tiny_path_is_one_stretch(example, length):
    (leg,) = planned(example, [(0, 0, 0), (length, 0, length / 10), (length, 0, length / 10)]).legs
    assert leg.distance_m == pytest.approx(length, rel=0.01)


def test_a_path_with_too_many_slopes_is_refused(example):
    steps = np.arange(21_000)
    with pytest.raises(ExplainerError, match="leg 1: its path has more than 20,000 slopes; plan"):
        planned(example, np.c_[10 * steps, 0 * steps, steps % 2])
