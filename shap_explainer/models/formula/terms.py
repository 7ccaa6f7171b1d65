"""Rewrites a formula as a sum of terms that each read as few features as possible."""

import math
import operator
from dataclasses import dataclass, replace

import numpy as np

from ... import limits
from .expression import Expression, apply, choose, constant, product

# Multiplying out makes many terms, so it is kept for brackets that are costly to enumerate.
_WIDE = 6  # features
_CANCELLING = 1000  # how many times larger than its sum a term may be


@dataclass(frozen=True)
class Term:
    coefficient: float
    factors: tuple[Expression, ...] = ()

    @property
    def features(self) -> frozenset[int]:
        return frozenset[int]().union(*(factor.features for factor in self.factors))

    @property
    def is_separable(self) -> bool:
        return all(len(factor.features) == 1 for factor in self.factors)

    @property
    def expression(self) -> Expression:
        scale = [] if self.coefficient == 1 and self.factors else [constant(self.coefficient)]
        return product([*scale, *self.factors])


class Splitter:
    def __init__(self, typical: list[float]) -> None:
        """`typical` is a row of the background."""
        self._typical = typical

    def terms(self, node: Expression) -> list[Term]:
        if not node.features:
            return [Term(node.evaluate([]))]
        if len(node.features) == 1 and node.operation is not operator.add:
            return [Term(1.0, (node,))]
        operation, operands = node.operation, node.operands
        if operation is operator.add:
            return self._added(node)
        if operation is operator.neg:
            return self._multiplied(constant(-1.0), operands[0])
        if operation is operator.mul:
            return self._multiplied(operands[0], operands[1])
        if operation is np.divide and operands[0].features:
            return self._multiplied(operands[0], _reciprocal(operands[1]))
        if operation is choose and len(node.features) > _WIDE:
            return self._branched(*operands)
        return [Term(1.0, (node,))]

    def _added(self, node: Expression) -> list[Term]:
        terms: list[Term] = []
        size = 0
        for part in map(self.terms, node.operands):
            size += _size(part)
            _check_size(size)
            terms += part
        return self._centred(terms, float(node.evaluate(self._typical)))

    def _centred(self, terms: list[Term], total: float) -> list[Term]:
        """The same sum, with each term that dwarfs it measured from its typical value.

        Apart, the halves of `t - t0` are two huge numbers, and every product or average of them
        rounds away digits that their difference needs.
        """
        centred, rest, is_changed = [], total, False
        for term in terms:
            typical = float(math.prod(factor.evaluate(self._typical) for factor in term.factors))
            if not _CANCELLING * abs(total) < abs(term.coefficient * typical) < math.inf:
                centred.append(term)
                rest -= term.coefficient * typical
                continue
            is_changed = True
            if term.factors:
                whole = product(term.factors)
                offset = apply(operator.add, whole, constant(-typical))
                centred.append(Term(term.coefficient, (replace(offset, size=whole.size),)))
        return [*centred, Term(rest)] if is_changed and math.isfinite(rest) else terms

    def _multiplied(self, left: Expression, right: Expression) -> list[Term]:
        is_wide = len(left.features | right.features) > _WIDE

        def terms_of(side: Expression, other: Expression) -> list[Term]:
            if len(side.features) != 1:
                terms = self.terms(side)
                if len(terms) == 1 or is_wide or not other.features:
                    return terms
            return [Term(1.0, (side,))]

        lefts, rights = terms_of(left, right), terms_of(right, left)
        _check_size(_size(lefts) * len(rights) + _size(rights) * len(lefts))
        return [
            Term(a.coefficient * b.coefficient, a.factors + b.factors)
            for a in lefts
            for b in rights
        ]

    def _branched(self, condition: Expression, then: Expression, other: Expression) -> list[Term]:
        zero = constant(0.0)
        branches = [(term.expression, zero) for term in self.terms(then)]
        branches += [(zero, term.expression) for term in self.terms(other)]
        terms = [Term(1.0, (apply(choose, condition, *branch),)) for branch in branches]
        _check_size(_size(terms))
        return terms


def _reciprocal(node: Expression) -> Expression:
    return apply(np.divide, constant(1.0), node)


def _size(terms: list[Term]) -> int:
    return len(terms) + sum(factor.size for term in terms for factor in term.factors)


def _check_size(size: int) -> None:
    things = "operations once the brackets are multiplied out"
    limits.enforce(size, limits.EXPANDED_FORMULA_SIZE, things, "multiply fewer long sums together")
