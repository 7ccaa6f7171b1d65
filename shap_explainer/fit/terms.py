"""The terms of a polynomial of the features, as numbers and as the text of a formula."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from .. import limits
from ..arrays import Array
from ..games.polynomial import term_count
from ..models.formula.parser import in_quotes, spelled
from ..spec.features import Feature

_HIGHEST_DEGREE = 3


class Factor(NamedTuple):
    """A number less its centre, or a flag that is 1 for the category whose code is `centre`."""

    feature: int
    text: str
    centre: float
    scale: float = 1.0
    is_category: bool = False

    def values(self, columns: Array) -> Array:
        column = columns[self.feature]
        return (column == self.centre if self.is_category else column - self.centre) / self.scale


class Terms:
    """The products of factors that these missions can tell apart, from the lowest degree up."""

    def __init__(self, features: Sequence[Feature], columns: Array) -> None:
        self.factors = [
            factor
            for index, feature in enumerate(features)
            for factor in _factors(index, feature, columns[index])
        ]
        # A feature with k distinct values says nothing about its powers from k up.
        highest_powers = Counter[int]()
        for index, feature in enumerate(features):
            highest_powers[index] = 1 if feature.categories else len(np.unique(columns[index])) - 1
        affordable = min(limits.POLYNOMIAL_TERMS, columns.shape[1] / 2)
        self.products = [
            product
            for degree in range(_HIGHEST_DEGREE + 1)
            if degree <= 1 or term_count(len(self.factors), degree) <= affordable
            for product in combinations_with_replacement(self.factors, degree)
            if Counter(factor.feature for factor in product) <= highest_powers
        ]
        self.degrees = np.array([*map(len, self.products)])

    def values(self, columns: Array) -> Array:
        """Shape (missions, terms)."""
        of_factors = {factor: factor.values(columns) for factor in self.factors}
        values = np.ones((len(self.products), columns.shape[1]))
        for row, product in zip(values, self.products):
            for factor in product:
                row *= of_factors[factor]
        return values.T

    def formula(self, coefficients: Array, precision: float) -> str:
        """One term a line, each rounded to `precision` minutes. Those that vanish are left out."""
        lines = []
        for product, coefficient in zip(self.products, coefficients.tolist()):
            scale = math.prod(factor.scale for factor in product)
            if rounded := round(coefficient / scale, -math.floor(math.log10(precision / scale))):
                powers = Counter(factor.text for factor in product).items()
                texts = [text + (f"^{power}" if power > 1 else "") for text, power in powers]
                lines.append(" * ".join([signed(rounded), *texts]))
        return "\n".join(lines).removeprefix("+ ") or "0"


def _factors(index: int, feature: Feature, column: Array) -> Iterator[Factor]:
    name = spelled(feature.name)
    if feature.categories:
        # The commonest category has no flag, so the others' terms say how they differ from it.
        codes, counts = np.unique(column, return_counts=True)
        for code in np.delete(codes, counts.argmax()).tolist():
            text = f"({name} == {in_quotes(feature.word(code))})"
            yield Factor(index, text, code, is_category=True)
    elif spread := np.ptp(column):
        centre = round(float(column.mean()), 1 - math.floor(math.log10(spread)))
        text = f"({name} {signed(-centre)})" if centre else name
        yield Factor(index, text, centre, float(abs(column - centre).max()))


def signed(value: float) -> str:
    return ("- " if value < 0 else "+ ") + number(abs(value))


def number(value: float) -> str:
    return re.sub(r"\.0$", "", repr(float(value)))
