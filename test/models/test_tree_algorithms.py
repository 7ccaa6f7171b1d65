"""Trees get the oracle's Shapley values under every algorithm, in any amount of memory."""

import tracemalloc
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pytest
from oracle import all_shares

from rig.model_files import explainer_for, numbered
from shap_explainer import limits
from shap_explainer.models.codes import Coding
from shap_explainer.models.trees import by_case, by_coalition, by_table, cells, game, masks
from shap_explainer.models.trees.by_case import AgainstOneRow, ByCase
from shap_explainer.models.trees.by_coalition import ByCoalition
from shap_explainer.models.trees.by_table import ByTable
from shap_explainer.models.trees.forest import Forest
from shap_explainer.models.trees.nodes import Missing, Tree

pytestmark = pytest.mark.usefixtures("no_second_try")

ZERO = Missing(0.0, -1e-30, 1e-30)


def random_tree(random, features, depth, categories=()):
    """Thresholds repeat and contradict each other, so some leaves can never be reached."""
    left, right, sets, pending = [-1], [-1], {}, [(0, 0)]
    while pending:
        node, level = pending.pop()
        if level < depth and random.random() < 0.85:
            left[node], right[node] = len(left), len(left) + 1
            pending += [(len(left), level + 1), (len(left) + 1, level + 1)]
            left, right = [*left, -1, -1], [*right, -1, -1]
    count = len(left)
    inputs = random.choice(features, size=count)
    for node in range(count):
        if inputs[node] in categories and left[node] >= 0 and random.random() < 0.8:
            sets[node] = ({*np.flatnonzero(random.random(5) < 0.5).tolist()}, random.random() < 0.5)
    arrays = [np.array(left), np.array(right), inputs, random.integers(-2, 9, count) / 2]
    return Tree(*arrays, random.random(count) < 0.5, random.normal(size=count), sets)


@dataclass
class Trees:
    """A forest, and what it must give, worked out with none of the product's code."""

    trees: list[Tree]
    count: int
    codes: dict[int, np.ndarray] = field(default_factory=dict)
    missing: Missing | None = None

    def loaded(self):
        inputs = [*range(self.count)]
        return Forest("test", self.trees, inputs, Coding(self.codes), 0.0, False, self.missing)

    def drawn(self, random, size):
        """Rows that often lie on a threshold. No tree reads their last feature."""
        rows = random.integers(-1, 9, (size, self.count + 1)) / 2
        rows[:, [*self.codes]] = random.integers(4, size=(size, len(self.codes)))
        return rows

    def walk(self, tree, features, rows, node=0):
        """One tree's values for rows whose columns are `features`."""
        if tree.left[node] < 0 or not len(rows):
            return np.full(len(rows), tree.value[node])
        feature = tree.input[node]
        values = rows[:, features.index(feature)]
        if feature in self.codes:
            values = self.codes[feature][values.astype(int)]
        if node in tree.sets:
            members, members_go_left = tree.sets[node]
            is_left = np.isin(values, [*members]) == members_go_left
        else:
            is_left = values <= tree.threshold[node]
        if self.missing:
            is_left[values == 0] = tree.missing_goes_left[node]
        found = np.empty(len(rows))
        found[is_left] = self.walk(tree, features, rows[is_left], tree.left[node])
        found[~is_left] = self.walk(tree, features, rows[~is_left], tree.right[node])
        return found

    def predict(self, rows):
        return sum(self.walk(tree, [*range(self.count)], rows) for tree in self.trees)

    def shares(self, mission, rows):
        """Shapley values are linear, so each tree is a game of only the features that it reads."""
        contributions, pairs = np.zeros(len(mission)), np.zeros((len(mission), len(mission)))
        for tree in self.trees:
            if read := sorted({*tree.input[tree.left >= 0].tolist()}):
                own = all_shares(partial(self.walk, tree, read), mission[read], rows[:, read])
                contributions[read] += own[0]
                pairs[np.ix_(read, read)] += own[1]
        return contributions, pairs

    def assert_exact(self, games, rows, missions):
        """Each game is asked for each mission alone and for all together, with pairs or none."""
        expected = [self.shares(mission, rows) for mission in missions]
        predicted, close = self.predict(missions), partial(np.testing.assert_allclose, atol=1e-10)
        for name, played in games.items():
            close(played.base, self.predict(rows).mean(), rtol=0, err_msg=name)
            if self.count <= limits.TREE_INTERACTION_FEATURES:
                interacting = {(i, j) for _, pairs in expected for i, j in np.argwhere(pairs)}
                assert interacting <= {*played.pairs}, name
            for with_pairs in (False, True):
                listed = played.pairs if with_pairs else []
                wanted = [
                    [minutes, *contributions, *(pairs[pair] for pair in listed)]
                    for minutes, (contributions, pairs) in zip(predicted, expected)
                ]
                alone = [np.append(*played.solve(each, with_pairs)) for each in missions.tolist()]
                together = np.vstack(played.solve(missions.T, with_pairs)).T
                close(alone, wanted, rtol=0, err_msg=name)
                close(together, wanted, rtol=0, err_msg=name)


def tables_and_cases(leaves, rows):
    narrowest = leaves.widths[leaves.widths > 0].min()
    wider = np.flatnonzero(leaves.widths > narrowest)
    return [ByTable(leaves, narrowest, rows), ByCase(leaves, wider, rows, 10**8)]


ALGORITHMS = {
    "coalitions": lambda leaves, rows: [ByCoalition(leaves, rows)],
    "tables": lambda leaves, rows: [ByTable(leaves, 8, rows)],
    "cases": lambda leaves, rows: [ByCase(leaves, np.flatnonzero(leaves.widths), rows, 10**8)],
    "cases, none kept": lambda leaves, rows: [
        ByCase(leaves, np.flatnonzero(leaves.widths), rows, 0)
    ],
    "tables and cases": tables_and_cases,
    "one row": lambda leaves, rows: [AgainstOneRow(leaves, rows)],
}


@pytest.fixture
def assert_all_exact(monkeypatch):
    """Tries each algorithm that can play the game, and not only the one that would be chosen."""

    def check(trees, rows, missions):
        forest, games = trees.loaded(), {}
        for name, make in ALGORITHMS.items():
            if (name == "one row" and len(rows) > 1) or (name == "coalitions" and trees.count > 6):
                continue
            monkeypatch.setattr(game, "choose_algorithms", lambda *given, m=make: m(*given[:2]))
            games[name] = forest.game(rows.T)
        trees.assert_exact(games, rows, missions)

    return check


@pytest.mark.parametrize("is_cramped", [False, True], ids=["roomy", "cramped"])
@pytest.mark.parametrize("seed", range(12))
def test_every_algorithm_is_exact_with_categories_and_missing_values(
    assert_all_exact, monkeypatch, seed, is_cramped
):
    random, count = np.random.default_rng(seed), 1 + seed % 6
    codes = {
        f: random.permutation(5)[:4].astype(float) for f in range(count) if random.random() < 0.3
    }
    missing = ZERO if seed % 4 > 1 else None
    trees = Trees([random_tree(random, count, 6, codes) for _ in range(4)], count, codes, missing)
    if is_cramped:  # small forests then take the paths that large ones do
        monkeypatch.setattr(masks, "_MASK_BYTES", 60)
        monkeypatch.setattr(cells, "_LONGEST_LIST", 0)
        monkeypatch.setattr(by_coalition, "_GRID_CELLS", 0)
        monkeypatch.setattr(by_case, "TERNARY_FEATURES", 0)
        monkeypatch.setattr(by_case, "_PATTERN_BYTES_AT_ONCE", 300)
        monkeypatch.setattr(by_case, "_CASES_GATHERED", 20)
    for size in (1, 14):
        assert_all_exact(trees, trees.drawn(random, size), trees.drawn(random, 2))


@pytest.mark.parametrize("room", [1, 300, 3_000])
@pytest.mark.parametrize(("count", "size"), [(1, 14), (2, 1), (5, 14)])
def test_many_missions_are_exact_across_blocks_however_few_masks_are_kept(
    assert_all_exact, monkeypatch, count, size, room
):
    random, codes = np.random.default_rng(count), {0: np.arange(4.0)}
    trees = Trees([random_tree(random, count, 6, codes) for _ in range(4)], count, codes, ZERO)
    leaves = sum((tree.left < 0).sum() for tree in trees.trees)
    monkeypatch.setattr(masks, "_MASK_BYTES", room)
    monkeypatch.setattr(by_table, "_CELLS_IN_A_BLOCK", 100)
    monkeypatch.setattr(by_table, "_MISSIONS_AT_ONCE", 4)
    monkeypatch.setattr(game, "_LEAVES_AT_ONCE", 16 * leaves)
    assert_all_exact(trees, trees.drawn(random, size), trees.drawn(random, 21))


@pytest.mark.parametrize(("count", "size"), [(16, 6), (20, 1), (40, 6), (70, 1), (70, 6)])
def test_more_features_than_can_be_enumerated_are_exact(assert_all_exact, monkeypatch, count, size):
    monkeypatch.setattr(by_case, "_CASES_AT_ONCE", 200)
    random = np.random.default_rng(0)
    read = [np.arange(first, first + 8) % count for first in range(0, 2 * count, 7)]
    trees = Trees([random_tree(random, features, 8) for features in read], count)
    assert_all_exact(trees, trees.drawn(random, size), trees.drawn(random, 1))


@pytest.mark.parametrize("width", [7, 8])
@pytest.mark.parametrize("size", [1, 30])
def test_a_path_that_tests_every_feature_is_exact(assert_all_exact, monkeypatch, width, size):
    """With 8 features, a table's pattern no longer fits in a byte."""
    random, nodes = np.random.default_rng(width), np.arange(2 * width + 1)
    left = np.where((nodes % 2 == 0) & (nodes < 2 * width), nodes + 1, -1)
    tested = random.permutation(width)[nodes // 2 % width]
    thresholds, values = np.full(len(nodes), 0.2), random.normal(size=len(nodes))
    trees = Trees([Tree(left, left + 1, tested, thresholds, left > 0, values)], width)
    monkeypatch.setattr(by_table, "_CELLS_AT_ONCE", 50)
    assert_all_exact(trees, random.random((size, width)), random.random((20, width)))


@pytest.mark.parametrize(
    ("count", "size", "number", "budget"),
    [
        (4, 9, 5, 10**8),
        (4, 9, 5, 10**4),
        (7, 1, 5, 10**8),
        (9, 1, 5, 10**6),
        (7, 9, 5, 10**8),
        (12, 5, 5, 10**6),
        (13, 3, 5, 10**6),
        (4, 1, 25, 10**8),
        (7, 1, 25, 10**8),
    ],
)
def test_the_chosen_algorithm_is_exact_under_any_limit(monkeypatch, count, size, number, budget):
    random = np.random.default_rng(count)
    trees = Trees([random_tree(random, count, 10) for _ in range(number)], count)
    rows = trees.drawn(random, size)
    monkeypatch.setattr(limits, "TREE_TABLE_BYTES", budget)
    trees.assert_exact({"chosen": trees.loaded().game(rows.T)}, rows, trees.drawn(random, 1))


def bytes_kept(trees, rows):
    """By a game that has explained a mission with its interactions."""
    forest = trees.loaded()
    tracemalloc.start()
    try:
        played = forest.game(rows.T)
        played.solve(rows[0].tolist(), True)
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_a_forest_keeps_to_the_limit_on_its_tables(monkeypatch):
    random = np.random.default_rng(0)
    trees = Trees([random_tree(random, 8, 10) for _ in range(10)], 8)
    rows = trees.drawn(random, 9)
    limit = bytes_kept(trees, rows) // 2
    monkeypatch.setattr(limits, "TREE_TABLE_BYTES", limit)
    assert bytes_kept(trees, rows) < limit


def test_a_large_forest_against_one_row_keeps_no_tables():
    random = np.random.default_rng(0)
    trees = Trees([random_tree(random, 7, 7) for _ in range(80)], 7)
    rows = trees.drawn(random, 2)
    assert bytes_kept(trees, rows[:1]) < bytes_kept(trees, rows) / 4


def test_what_has_no_effect_gets_exactly_nothing(monkeypatch):
    random = np.random.default_rng(1)
    forest = Trees([random_tree(random, 4, 1) for _ in range(40)], 4).loaded()
    monkeypatch.setattr("shap_explainer.explainer.load_model", lambda _: forest)
    explainer = explainer_for("", [[1.1, 2, 3, 0]], "mean")
    result = explainer.explain(dict(zip(numbered(4), [1.1, 0, 0, 3])))
    assert result.interactions == {}
    assert result.contributions["x0"] == 0 != result.contributions["x1"]
