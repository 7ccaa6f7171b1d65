"""The filter's maths, beside a textbook Kalman filter."""

import numpy as np
import pytest

from shap_explainer.battery.belief import Belief, upper_bound


def drawn(seed):
    random = np.random.default_rng(seed)
    root = random.normal(size=(4, 4))
    return Belief(random.normal(size=4), root @ root.T + np.eye(4)), random.normal(size=(2, 4))


@pytest.mark.parametrize("seed", range(10))
def test_a_linear_measurement_gives_the_kalman_filters_result(seed):
    (mean, covariance), seen = belief, _ = drawn(seed)
    measured, deviations = seen @ mean + 0.5, np.array([0.3, 0.7])
    gain = covariance @ seen.T @ np.linalg.inv(seen @ covariance @ seen.T + np.diag(deviations**2))
    found = belief.updated(lambda points: seen @ points, measured, deviations)
    assert found.mean == pytest.approx(mean + gain @ (measured - seen @ mean))
    assert found.covariance == pytest.approx(covariance - gain @ seen @ covariance)


def test_an_unknown_measurement_is_left_out_and_a_stray_one_pulls_little():
    belief, seen = drawn(0)

    def shift(measured):
        found = belief.updated(
            lambda points: seen @ points, seen @ belief.mean + measured, np.ones(2)
        )
        return abs(found.mean - belief.mean).max()

    assert shift(np.array([np.nan, np.nan])) == 0
    assert shift(np.array([1e6, np.nan])) < shift(np.array([1.0, np.nan]))


@pytest.mark.parametrize("seed", range(10))
def test_the_bound_of_a_linear_function_is_so_many_deviations_up(seed):
    belief, (weights, _) = drawn(seed)
    expected = weights @ belief.mean + 2 * np.sqrt(weights @ belief.covariance @ weights)
    assert upper_bound(weights @ belief.probes(2)) == pytest.approx(expected)
