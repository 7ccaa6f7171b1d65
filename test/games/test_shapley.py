import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shap_explainer.games import shapley

games = st.integers(1, 5).flatmap(
    lambda n: st.lists(st.floats(-100, 100), min_size=2**n, max_size=2**n).map(np.array)
)


def players(values):
    return len(values).bit_length() - 1


def test_the_three_player_income_game():
    values = np.array([50.0, 40, 48, 39, 100, 85, 95, 83])
    assert shapley.contributions(values) == pytest.approx([-34 / 3, -7 / 3, 140 / 3])
    assert shapley.lattice(3)[2] == pytest.approx([1 / 3, 1 / 6, 1 / 6, 1 / 3])


@given(games)
def test_contributions_and_interactions_match_brute_force(values):
    def value(known):
        return values[sum(1 << player for player in known)]

    n = players(values)
    singles = pytest.approx(oracle.shapley_values(value, n), abs=1e-9)
    pairs = [oracle.interaction(value, n, i, j) for i in range(n) for j in range(i + 1, n)]
    assert shapley.contributions(values).tolist() == singles
    assert shapley.interactions(values).tolist() == pytest.approx(pairs, abs=1e-9)


@given(games)
def test_the_shares_add_up_to_what_all_players_gain(values):
    assert shapley.contributions(values).sum() == pytest.approx(values[-1] - values[0], abs=1e-9)


@given(games)
def test_a_player_who_changes_nothing_gets_exactly_nothing(values):
    assert shapley.contributions(np.tile(values, 2))[-1] == 0


@given(games.filter(lambda values: len(values) >= 4))
def test_players_who_do_the_same_get_the_same(values):
    values[1::4] = values[2::4]
    first, second = shapley.contributions(values)[:2]
    assert first == pytest.approx(second, abs=1e-9)


@given(games, st.floats(-5, 5))
def test_the_shares_of_a_sum_of_games_are_the_sums_of_their_shares(values, factor):
    other = np.cos(values)
    expected = shapley.contributions(values) + factor * shapley.contributions(other)
    assert shapley.contributions(values + factor * other) == pytest.approx(expected, abs=1e-9)


@given(games)
def test_one_matrix_gives_the_contributions_and_the_interactions(values):
    expected = [*shapley.contributions(values), *shapley.interactions(values)]
    assert shapley.matrix(players(values)) @ values == pytest.approx(expected, abs=1e-9)
