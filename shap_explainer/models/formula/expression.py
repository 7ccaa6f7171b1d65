"""A formula as a tree of whitelisted operations. Nothing in it is ever run as Python."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ...arrays import Columns, Number

Operation = Callable[..., Number]


@dataclass(frozen=True, eq=False)
class Expression:
    evaluate: Callable[[Columns], Number]
    features: frozenset[int] = frozenset()
    operation: Operation | None = None
    operands: tuple["Expression", ...] = ()
    depth: int = 1
    size: int = 1


def constant(value: float) -> Expression:
    return Expression(lambda _: value)


def feature(index: int) -> Expression:
    return Expression(operator.itemgetter(index), frozenset([index]))


def apply(operation: Operation, *operands: Expression) -> Expression:
    evaluate = _bind(operation, operands)
    features = frozenset[int]().union(*(operand.features for operand in operands))
    if not features:
        return constant(float(evaluate([])))
    depth = 1 + max(operand.depth for operand in operands)
    size = 1 + sum(operand.size for operand in operands)
    return Expression(evaluate, features, operation, operands, depth, size)


def _bind(operation: Operation, operands: Sequence[Expression]) -> Callable[[Columns], Number]:
    """The operation as a function of the features. The cases save calls, which are the cost."""
    head, *tail = (operand.evaluate for operand in operands)
    if operation is operator.add:
        return _running_sum(operands)
    if not tail:
        return lambda x: operation(head(x))
    if len(tail) > 1:
        return lambda x: operation(head(x), *[operand(x) for operand in tail])
    (right,) = tail
    if operation is operator.mul and not operands[0].features:
        coefficient = head([])
        return lambda x: coefficient * right(x)
    return lambda x: operation(head(x), right(x))


def _running_sum(operands: Sequence[Expression]) -> Callable[[Columns], Number]:
    head = operands[0].evaluate
    tail = [
        (True, part.operands[0].evaluate)
        if part.operation is operator.neg
        else (False, part.evaluate)
        for part in operands[1:]
    ]

    def evaluate(x: Columns) -> Number:
        result = head(x)
        for is_subtracted, part in tail:
            result = result - part(x) if is_subtracted else result + part(x)
        return result

    return evaluate


def total(parts: Sequence[Expression]) -> Expression:
    return parts[0] if len(parts) == 1 else apply(operator.add, *parts)


def product(factors: Sequence[Expression]) -> Expression:
    if len(factors) == 1:
        return factors[0]
    half = len(factors) // 2
    return apply(operator.mul, product(factors[:half]), product(factors[half:]))


def power(base: Expression, exponent: Expression) -> Expression:
    if not exponent.features and exponent.evaluate([]) == 2:
        return apply(square, base)
    return apply(np.power, base, exponent)


def square(value: Number) -> Number:
    return value * value


def choose(condition: Number, then: Number, otherwise: Number) -> Number:
    """`then if condition else otherwise`. An undefined condition never picks a branch."""
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, then, otherwise))


def negate(condition: Number) -> Number:
    return choose(condition, 0.0, 1.0)


def both(left: Number, right: Number) -> Number:
    return choose(left, choose(right, 1.0, 0.0), 0.0)


def either(left: Number, right: Number) -> Number:
    return choose(left, 1.0, choose(right, 1.0, 0.0))


def comparison(tests: Sequence[Operation]) -> Operation:
    """A chain such as `a < b <= c`, which is 1 or 0, or NaN when a side is."""

    def compare(*sides: Number) -> Number:
        links = [
            np.where(np.isnan(left) | np.isnan(right), np.nan, test(left, right))
            for test, left, right in zip(tests, sides, sides[1:], strict=False)
        ]
        return reduce(both, links)

    return compare
