import json
import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_explains, value_function

from rig.model_files import (
    BACKGROUND,
    MISSION_9,
    NAMES,
    battery,
    example_with,
    explainer_for,
    numbered,
)
from shap_explainer import Explainer, ExplainerError
from shap_explainer.shipped import EXAMPLE_MODEL

pytestmark = pytest.mark.usefixtures("no_second_try")

METHODS = ["mean", "marginal"]
REFERENCE = {
    "mean": (99.191778, [-13.181570, -9.260136, -19.303292, 8.148220], 1.855919),
    "marginal": (85.606637, [-13.215268, -9.260136, -5.650757, 8.114522], 1.923313),
}


def in_python(formula):
    """Python's own reading of a formula is the oracle for ours."""
    code = compile(formula.replace("^", "**"), "formula", "eval")
    return lambda rows: [
        eval(code, vars(math).copy(), dict(zip(numbered(len(row)), row))) for row in rows.tolist()
    ]


def formulas(features):
    leaves = st.sampled_from([*numbered(features), *numbered(features), "2", "0.5", "3e0"])
    shapes = [
        *("{} + {}", "{} - {}", "{} * {}", "({}) * ({})", "-{} - ({})", "({} - {}) / 4"),
        *("({}) / (2 + cos({}))", "atan({})^2 + {}", "-sin({})**3 * {}", "2^-atan({}) * {}"),
        *("min({}, {})", "max({}, {}, 1)", "sqrt(abs({})) + log(1 + exp(sin({})))"),
        *("({} if x0 > 0.13 else {})", "({} if 0.13 < x1 <= 1.13 or not x2 < 0.13 else {})"),
        "(x1 >= 0.13 and x0 != 0.13) * ({}) + tan(sin({}))",
    ]

    def combine(inner):
        return st.builds(str.format, st.sampled_from(shapes), inner, inner)

    return combine(st.recursive(leaves, combine, max_leaves=6))


@pytest.mark.parametrize("method", METHODS)
def test_mission_9_has_the_reference_values(tmp_path, method):
    explainer = Explainer.from_yaml(example_with(tmp_path, "method: mean", f"method: {method}"))
    result = explainer.explain(MISSION_9)
    base, contributions, pair = REFERENCE[method]
    assert result.predicted_minutes == pytest.approx(65.595, abs=1e-12)
    assert result.base_minutes == pytest.approx(base, abs=1e-6)
    assert result.contributions == pytest.approx(dict(zip(NAMES, contributions)), abs=1e-6)
    assert result.interactions == pytest.approx({("load", "slope"): pair}, abs=1e-6)
    assert (explainer.spec.background == BACKGROUND).all()


def test_the_linear_variant_gives_coefficient_times_distance():
    linear = Explainer.from_yaml(EXAMPLE_MODEL.with_name("delivery_robot_linear.yaml"))
    expected = [-4.9, -20, 0.4, -2.75] * (np.array([*MISSION_9.values()]) - BACKGROUND.mean(axis=0))
    assert linear.explain(MISSION_9).contributions == pytest.approx(dict(zip(NAMES, expected)))


@given(formulas(4), st.sampled_from(METHODS), st.integers(0, 1000))
def test_any_formula_matches_brute_force(formula, method, seed):
    mission, *rows = np.random.default_rng(seed).uniform(-2, 2, (6, 4))
    value = value_function(in_python(formula), mission, rows, method)
    assert_explains(explainer_for(formula, rows, method), mission, value)


@pytest.mark.parametrize(
    "formula",
    [
        "x0 * (x1 + x2 - x3 + x4*x5 + x6) / (3 + x1)",
        "(x0 + x1 + x2*x3) * (x4 - x5 + max(x6, x0))",
        "x0 + x1*x2 - x3 if x4 > x5 else 2*x6 - x0*x5",
        "x0*x1*x2*x3*x4*x5*x6",
        "x0*x1^2*sin(x2)*x3*x0 + x4*x5*x6",
    ],
)
def test_wide_brackets_and_long_products_match_brute_force(formula):
    mission, *rows = np.random.default_rng(1).uniform(-2, 2, (5, 7))
    value = value_function(in_python(formula), mission, rows)
    assert_explains(explainer_for(formula, rows), mission, value)


def test_published_cases_get_their_published_values(shared):
    cases = json.loads((shared / "data/published_cases.json").read_text())
    assert len(cases) == 6
    for case in cases:
        explainer = explainer_for(case["formula"], case["background"], names=case["features"])
        result = explainer.explain(dict(zip(case["features"], case["x"])))
        expected = dict(zip(case["features"], case["expected"]))
        assert result.contributions == pytest.approx(expected, abs=case["tolerance"]), case["name"]


def test_a_background_of_whole_numbers_does_not_round_the_mission():
    result = explainer_for("max(x0, x1)", [[1, 2], [2, 1]]).explain({"x0": 2.5, "x1": 0.5})
    assert result.contributions == pytest.approx({"x0": 0.75, "x1": -0.25})


def test_every_row_of_a_large_background_counts():
    rows = np.zeros((5001, 2))
    rows[-1] = 5001
    result = explainer_for("max(x0, x1)", rows).explain({"x0": 0, "x1": 0})
    assert result.contributions == pytest.approx({"x0": -0.5, "x1": -0.5})


@pytest.mark.parametrize("method", METHODS)
def test_a_value_at_or_near_its_reference(method):
    explainer = explainer_for("1e9*x0 + x0*x1", [[0.1, 3]] * 3, method)
    assert explainer.explain({"x0": 0.1, "x1": 5}).contributions["x0"] == 0
    near = explainer.explain({"x0": 0.1 + 1e-9, "x1": 3})
    assert near.contributions["x0"] == pytest.approx(1, rel=1e-6)


def test_features_are_matched_by_name(example):
    expected = example.explain(MISSION_9).contributions
    assert example.explain(dict(reversed(MISSION_9.items()))).contributions == expected
    other = explainer_for(example.spec.source, BACKGROUND[:, ::-1], "mean", NAMES[::-1])
    assert other.explain(MISSION_9).contributions == pytest.approx(expected)


@pytest.mark.parametrize("formula", ["sqrt(x0*x2)", "7"])
def test_an_ignored_feature_gets_exactly_zero(formula):
    explainer = explainer_for(formula, BACKGROUND[:, [0, 1, 3]])
    assert explainer.explain({"x0": 1, "x1": 1e30, "x2": 3}).contributions["x1"] == 0
    assert explainer.explain_many({"x0": [1], "x1": [9], "x2": [3]}).contributions["x1"] == [0]


@pytest.mark.parametrize("method", METHODS)
def test_large_offsets_cost_no_digits(method):
    formula = "1e15 + 0.001*x0 + (x1 - 1e9)*(x2 - 1e9)"
    explainer = explainer_for(formula, [[1, 1e9 + 1, 1e9 + 1]], method)
    result = explainer.explain({"x0": 2, "x1": 1e9 + 2, "x2": 1e9 + 3})
    assert result.contributions == pytest.approx({"x0": 0.001, "x1": 2, "x2": 3}, rel=1e-12)


def test_fifty_features_are_exact():
    names = numbered(50)
    mission, *rows = np.random.default_rng(2).uniform(1, 2, (201, 50))
    formula = "0.5 * (" + " + ".join(f"{a}*{b}" for a, b in pairwise(names)) + ")"
    expected = np.zeros(50)
    for i in range(49):  # the closed form for a product of two
        a, b = np.array(rows).T[i : i + 2]
        expected[i] += 0.25 * np.mean((mission[i] - a) * (mission[i + 1] + b))
        expected[i + 1] += 0.25 * np.mean((mission[i + 1] - b) * (mission[i] + a))
    result = explainer_for(formula, rows).explain(dict(zip(names, mission)))
    assert result.contributions == pytest.approx(dict(zip(names, expected)), abs=1e-12)
    assert len(result.interactions) == 49


def test_what_is_too_entangled_is_refused_with_the_limit():
    with pytest.raises(ExplainerError, match="17 features are entangled, and the limit is 16"):
        explainer_for(f"sqrt({'+'.join(numbered(17))})", np.ones((2, 17)))
    with pytest.raises(ExplainerError, match=r"evaluations .* the limit is 30,000,000"):
        explainer_for(f"sqrt({'+'.join(numbered(16))})", np.ones((500, 16)))


def test_sixteen_entangled_features_share_equally():
    explainer = explainer_for(f"sqrt({'+'.join(numbered(16))})", np.ones((2, 16)))
    result = explainer.explain(dict.fromkeys(numbered(16), 4))
    assert list(result.contributions.values()) == pytest.approx([0.25] * 16)


def test_many_missions_agree_with_the_model_across_batches(example):
    rows = np.random.default_rng(3).uniform(0, 9, (25_000, 4))
    results = example.explain_many(dict(zip(NAMES, rows.T)))
    assert results.predicted_minutes == pytest.approx(battery(rows))
    totals = results.base_minutes + sum(results.contributions.values())
    assert totals == pytest.approx(battery(rows))
