"""Timestamps and map coordinates, beside brute force in exact fractions."""

import re
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import interaction

from rig.model_files import ROOT, explainer_for, numbered
from shap_explainer import Cause, Explainer, ExplainerError, Status
from shap_explainer.models.formula.game import TermsGame


def exact_values(formula, mission, rows):
    code = compile(
        re.sub(r"(?<![x\d])\d[\d.]*(e-?\d+)?", r"F('\g<0>')", formula), "formula", "eval"
    )

    @cache
    def value(known):
        mixes = ([mission[i] if i in known else x for i, x in enumerate(row)] for row in rows)
        scopes = (dict(zip(numbered(len(mix)), map(Fraction, mix))) for mix in mixes)
        return float(sum(eval(code, {"F": Fraction}, scope) for scope in scopes) / len(rows))

    return value


def shapley_value(value, count, player):
    """Summed over coalitions, which for seven players is far quicker than the oracle's orders."""
    return sum(
        (value(known | {player}) - value(known)) / (count * comb(count - 1, size))
        for size in range(count)
        for known in map(frozenset, combinations(set(range(count)) - {player}, size))
    )


def test_the_cube_of_an_age():
    explainer = Explainer.from_yaml(ROOT / "test/data/faults/formula-cancellation/model.yaml")
    values = [8, 1.6, 5, 2, 4, 1800002500, 1799999700]
    result = explainer.explain(dict(zip(explainer.spec.names, values)))
    expected = [-5.2488, -1.0498, 3.4992, 3.4992, 19.2456, -73.2748, 33.7083]
    assert [result.contributions[n] for n in result.values] == pytest.approx(expected, abs=1e-4)


# x5 and x6 are huge and close together.
FORMULAS = [
    "100 - 1e-6*(x0 + x1 + x2 + x3 + x4)*(x5 - x6)*(x5 - x6)*(x5 - x6)",
    "100 - 60*(x5 - x6) + x0",
    "100 - x5 + x6",
    "(x5 - x6 + x0 + x1) * (x6 - x5 + x2*x3 + x4) / 7",
    "(x5 - x6)*(x5 - x6)*(x0 - x1 + x2)*(x3 + x4)",
    "(x5 - x6)*(x5 - x6)*(x0 + x1 + x2) if x3 > x4 else (x6 - x5)*x0",
    "-(x0 + x1*(x5 - x6) + x2) * (x3 + x4 - (x6 - x5)) * (x5 - x6)",
]


@given(st.sampled_from(FORMULAS), st.sampled_from([5e5, 1.8e9, 1.8e12]), st.integers(0, 999))
def test_large_close_values_cost_no_digits(formula, offset, seed):
    table = np.random.default_rng(seed).integers(1, 800, (4, 7)) / 8
    table[:, 5:] += offset
    mission, *rows = table.tolist()
    explainer, value = explainer_for(formula, rows), exact_values(formula, mission, rows)
    close = {"abs": 1e-11 * max(abs(value(frozenset([i]))) for i in range(7)) + 1e-9, "rel": 1e-9}
    # The quick game is asked, so that the slow one cannot cover for it.
    shares = explainer.model.game(np.array(rows).T).solve(mission, False)[1]
    assert shares == pytest.approx([shapley_value(value, 7, i) for i in range(7)], **close)
    pair = explainer.explain(dict(zip(numbered(7), mission))).interactions.get(("x5", "x6"), 0)
    assert pair == pytest.approx(interaction(value, 7, 5, 6), **close)


def test_sixty_features_with_an_age_are_exact_beyond_enumeration():
    names = numbered(60)
    formula = f"1e-10*({'+'.join(names[2:])})*(x0 - x1)*(x0 - x1)*(x0 - x1)"
    explainer = explainer_for(formula, [[1.8e9 + 2000, 1.8e9, *[1] * 58]])
    result = explainer.explain(dict(zip(names, [1.8e9 + 3000, 1.8e9, *[1] * 58])))
    assert result.contributions == pytest.approx(dict.fromkeys(names, 0) | {"x0": 58 * 1.9})


def test_a_formula_that_rounds_by_itself_is_enumerated_as_it_stands():
    explainer = explainer_for("100.1 + 60.1*x0 - 60.1*x1 + x2*x3", [[1.8e12 + 1, 1.8e12, 1, 1]])
    columns = np.random.default_rng(0).uniform(0, 2, (4, 50)) + np.c_[[1.8e12, 1.8e12, 0, 0]]
    results = explainer.explain_many(dict(zip(numbered(4), columns)))
    for result in results:
        total = result.base_minutes + sum(result.contributions.values())
        assert total == pytest.approx(explainer.model.predict([*result.values.values()]), abs=2e-6)
        assert [*result.interactions] == [("x2", "x3")]


def test_what_cannot_add_up_is_rejected():
    explainer = explainer_for("100.3 + (x0 - x1)*(x0 - x1)*(x0 - x1)", [[1.7e9 + 1, 1.7e9]])
    mission = {"x0": 1.8e9 + 2, "x1": 1.8e9}  # each share is about 1e24
    with pytest.raises(ExplainerError, match="timestamps or map coordinates"):
        explainer.explain(mission)
    results = explainer.explain_many({name: [x, 1.7e9] for name, x in mission.items()})
    assert results.status.tolist() == [Status.REJECTED, Status.OK]
    assert results[0].causes == [Cause.INEXACT]


def test_wrong_shares_are_never_given_out(monkeypatch):
    monkeypatch.setattr(TermsGame, "solve", lambda _, columns, __: (99.0, [1.0] * len(columns)))
    few, many = (explainer_for("+".join(numbered(n)), [[1] * n]) for n in (3, 30))
    assert few.answer(numbered(3), [5, 1, 1]).contributions == {"x0": 4, "x1": 0, "x2": 0}
    assert many.answer(numbered(30), [5] * 30).causes == [Cause.INEXACT]
