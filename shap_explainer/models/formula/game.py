"""A formula as a sum of small games. Shapley values are linear, so the terms' shares add up."""

from collections import defaultdict
from itertools import combinations
from operator import mul

from ...arrays import Array, Columns, Number, average
from ...games import shapley
from ...games.enumerated import EnumeratedGame, enforce_work
from .expression import Expression, product, total
from .terms import Splitter, Term

_MOST_FACTORS = 4  # a longer product is enumerated, which bounds its memory


class ProductGame:
    """A product of factors with one feature each.

    Known factors come out of the average over the background, so v(S) is their product times
    the others' mean product, and those means are worked out here, once.
    """

    def __init__(self, term: Term, rows: Array) -> None:
        self.players = sorted(term.features)
        self.pairs = list(combinations(self.players, 2))
        self._factors = [
            product([f for f in term.factors if player in f.features]).evaluate
            for player in self.players
        ]
        means = [term.coefficient * average(unknown) for unknown in self._products(rows)]
        self._mean_of_others = means[::-1]
        # As lists, so that one mission's few numbers stay plain floats.
        self._weights = shapley.matrix(len(self.players)).tolist()

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, list[Number]]:
        values = [*map(mul, self._products(columns), self._mean_of_others)]
        weights = self._weights if with_pairs else self._weights[: len(self.players)]
        return values[-1], [sum(map(mul, row, values)) for row in weights]

    def _products(self, columns: Columns) -> list[Number]:
        """The product of each coalition's factors."""
        products: list[Number] = [1.0]
        for factor in self._factors:
            value = factor(columns)
            products += [known * value for known in products]
        return products


class TermsGame:
    def __init__(self, formula: Expression, rows: Array) -> None:
        self._predict = formula.evaluate
        self.base = average(formula.evaluate(rows))
        products: list[Term] = []
        others: dict[frozenset[int], list[Expression]] = defaultdict(list)
        for term in Splitter(rows[:, 0].tolist()).terms(formula):
            if 1 < len(term.features) <= _MOST_FACTORS and term.is_separable:
                products.append(term)
            elif term.features:
                others[term.features].append(term.expression)
        enforce_work(
            [len(features) for features in others if len(features) > 1],
            rows.shape[1],
            "write the formula as a sum of terms with fewer features each",
        )

        self._alone = []
        games: list[ProductGame | EnumeratedGame] = [ProductGame(term, rows) for term in products]
        for features, parts in others.items():
            evaluate = total(parts).evaluate
            if len(features) == 1:
                self._alone.append((min(features), evaluate, average(evaluate(rows))))
            else:
                games.append(EnumeratedGame(evaluate, features, rows))

        self.pairs = sorted({pair for game in games for pair in game.pairs})
        slot = {pair: len(rows) + index for index, pair in enumerate(self.pairs)}
        self._games = [(game, game.players + [slot[pair] for pair in game.pairs]) for game in games]

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, list[Number]]:
        shares: list[Number] = [0.0] * (len(columns) + (len(self.pairs) if with_pairs else 0))
        for feature, evaluate, base in self._alone:
            shares[feature] = evaluate(columns) - base
        for game, slots in self._games:
            for slot, share in zip(slots, game.solve(columns, with_pairs)[1]):
                shares[slot] = shares[slot] + share
        return self._predict(columns), shares
