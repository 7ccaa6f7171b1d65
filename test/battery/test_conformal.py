import numpy as np
import pytest

from shap_explainer.battery.conformal import WINDOW, Conformal


def misses(errors):
    conformal, found = Conformal.of((), 1.0), []
    for error in errors.tolist():
        found.append(error > conformal.bound)
        conformal = conformal.after(error, 1.0, found[-1])
        assert len(conformal.errors) <= WINDOW
    return np.array(found)


def test_with_no_errors_the_bound_is_that_of_a_normal_distribution():
    assert 1.645 < Conformal.of((), 2.0).bound / 2 < 1.751  # its quantiles of 95 and 96%


@pytest.mark.parametrize("growth", [1, 1000])
def test_one_error_in_twenty_is_missed_though_errors_are_skewed_or_keep_growing(growth):
    errors = np.random.default_rng(0).exponential(np.geomspace(1, growth, 4000))
    assert misses(errors).mean() == pytest.approx(0.05, abs=0.002)


def test_a_long_calm_saves_up_no_misses_for_later():
    errors = np.concatenate([np.zeros(5000), np.random.default_rng(1).normal(0, 1, 1000)])
    assert misses(errors)[5000:].mean() < 0.06
