import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import assert_explains, value_function

from rig.model_files import explainer_for
from shap_explainer import Cause, ExplainerError, Status


@pytest.mark.parametrize(
    ("formula", "minutes"),
    [
        ("2*x0^2 + 1", 19),
        ("-x0^2", -9),
        ("2^x0^2", 512),
        ("2**-1 * x0", 1.5),
        ("12 / x0 / 2", 2),
        ("10 - x0 - 2", 5),
        ("1 if x0 > 5 else 2 if x0 > 2 else 3", 2),
        ("1 if x0 < 5 else 2 if x0 < 4 else 3", 1),
        ("5 + 5.0 + 5e0 + .5E1 + 05", 25),
        ("10 \N{MINUS SIGN} 2\N{MULTIPLICATION SIGN}x0", 4),
        ("cos(pi) + (x0 == 3)", 0),
        ("sqrt(-x0) if x0 < 0 else 7", 7),
        ("x0 < 0 and log(-x0) > 1", 0),
        ("1 / (1 + exp(1000*x0))", 0),
        ("+".join(["x0"] * 5000), 15000),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_formula_means_what_an_engineer_means(formula, minutes):
    assert explainer_for(formula, [[1]]).explain({"x0": 3}).predicted_minutes == minutes


def test_any_name_can_be_a_feature():
    names = ["wind speed", "lambda", "min", "\N{MICRO SIGN}", "if", "pi"]
    formula = "`wind speed` + lambda + min(min, 9) + \N{MICRO SIGN} + `if` + pi"
    explainer = explainer_for(formula, [[0] * 6], names=names)
    assert explainer.explain(dict.fromkeys(names, 1)).contributions == dict.fromkeys(names, 1)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os').system('true')", "'__import__' is not an allowed function"),
        ("x0.real", "'.' is unexpected"),
        ("[x0][0]", "'[' is unexpected"),
        ("(lambda: 1)()", "'lambda' is not a feature"),
        ("3*X0", "did you mean 'x0'?"),
        ("3 x0", "put an operator"),
        ("0,5*x0", "use a point for decimals"),
        ("x0²", "'²' is unexpected"),
        ("(x0", "close the bracket"),
        ("x0 +", "the formula ends early"),
        ("1 if x0", "a if condition else b"),
        ("log(x0, 10)", "give it one"),
        ("max(x0)", "two or more"),
        ("1e999", "too large"),
        ("9^9^9^9 + x0", "not finite"),
        ("log(-x0)", "not finite"),
    ],
)
def test_anything_else_is_refused_with_the_cause(formula, message):
    with pytest.raises(ExplainerError) as refusal:
        explainer_for(formula, [[1]])
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "formula", ["1/x0", "log(x0)", "(x0-1)^0.5", "1 if sqrt(x0-1) > 0 else 2", "max(1, sqrt(x0-1))"]
)
def test_an_undefined_result_is_rejected_and_never_hidden(formula):
    explainer = explainer_for(formula, [[2]])
    assert "not finite" in explainer.answer(["x0"], [0.0]).reason
    assert explainer.explain_many({"x0": [0, 3]}).status.tolist() == [Status.REJECTED, Status.OK]


TOKENS = "x0 x1 1 0 .5 1e308 + - * / ^ ** ( ) ( ) , < >= == if else and or not min log ` \0 ²"


@given(st.lists(st.sampled_from(TOKENS.split()), max_size=12).map(" ".join) | st.text(max_size=20))
@example("x0 ^ .5 * x1 - min ( x0 , x1 )")  # few random ones are valid
def test_fuzzed_formulas_are_explained_exactly_or_refused(formula):
    rows, mission = [[1, 2], [3, 5]], [2, 7]
    try:
        explainer = explainer_for(formula, rows)
    except ExplainerError:
        return
    if Cause.RESULT_NOT_FINITE not in explainer.answer(["x0", "x1"], mission).causes:
        value = value_function(lambda mixed: explainer.model.predict(mixed.T), mission, rows)
        assert_explains(explainer, mission, value)
