"""Rewrites a formula as a sum of terms that each read as few features as possible."""

import operator
from dataclasses import dataclass

import numpy as np

from ... import limits
from .expression import Expression, apply, choose, constant, product

# Multiplying out can cancel digits, so it is kept for brackets that are costly to enumerate.
_WIDE = 6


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


def split_into_terms(node: Expression) -> list[Term]:
    if not node.features:
        return [Term(node.evaluate([]))]
    if len(node.features) == 1 and node.operation is not operator.add:
        return [Term(1.0, (node,))]
    operation, operands = node.operation, node.operands
    if operation is operator.add:
        terms: list[Term] = []
        size = 0
        for part in map(split_into_terms, operands):
            size += _size(part)
            _check_size(size)
            terms += part
        return terms
    if operation is operator.neg:
        return _multiplied(constant(-1.0), operands[0])
    if operation is operator.mul:
        return _multiplied(operands[0], operands[1])
    if operation is np.divide and operands[0].features:
        return _multiplied(operands[0], _reciprocal(operands[1]))
    if operation is choose and len(node.features) > _WIDE:
        return _branched(*operands)
    return [Term(1.0, (node,))]


def _multiplied(left: Expression, right: Expression) -> list[Term]:
    is_wide = len(left.features | right.features) > _WIDE

    def terms_of(side: Expression, other: Expression) -> list[Term]:
        if len(side.features) != 1:
            terms = split_into_terms(side)
            if len(terms) == 1 or is_wide or not other.features:
                return terms
        return [Term(1.0, (side,))]

    lefts, rights = terms_of(left, right), terms_of(right, left)
    _check_size(_size(lefts) * len(rights) + _size(rights) * len(lefts))
    return [
        Term(a.coefficient * b.coefficient, a.factors + b.factors) for a in lefts for b in rights
    ]


def _reciprocal(node: Expression) -> Expression:
    return apply(np.divide, constant(1.0), node)


def _branched(condition: Expression, then: Expression, otherwise: Expression) -> list[Term]:
    zero = constant(0.0)
    branches = [(term.expression, zero) for term in split_into_terms(then)]
    branches += [(zero, term.expression) for term in split_into_terms(otherwise)]
    terms = [Term(1.0, (apply(choose, condition, *branch),)) for branch in branches]
    _check_size(_size(terms))
    return terms


def _size(terms: list[Term]) -> int:
    return len(terms) + sum(factor.size for term in terms for factor in term.factors)


def _check_size(size: int) -> None:
    things = "operations once the brackets are multiplied out"
    limits.enforce(size, limits.EXPANDED_FORMULA_SIZE, things, "multiply fewer long sums together")
