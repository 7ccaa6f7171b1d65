"""Least-squares polynomials, for the method `refit` and the command `fit`."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from ..arrays import Array

# Weaker directions are rounding noise, which differs from one processor to the next.
_NOISE = 1e-10


@dataclass(frozen=True)
class Monomials:
    """All products of up to `degree` features, each centred and scaled to keep fits stable."""

    degree: int
    centre: Array
    scale: Array

    @classmethod
    def around(cls, centre: Array, columns: Array, degree: int) -> "Monomials":
        spread = np.abs(columns - centre[:, None]).max(axis=1)
        return cls(degree, centre, np.where(np.ptp(columns, axis=1) > 0, spread, np.inf))

    @property
    def terms(self) -> list[tuple[int, ...]]:
        features = range(len(self.centre))
        sizes = range(self.degree + 1)
        return [term for size in sizes for term in combinations_with_replacement(features, size)]

    def of(self, columns: Array) -> Array:
        """Shape (missions, terms)."""
        scaled = (columns - self.centre[:, None]) / self.scale[:, None]
        return np.array([scaled[list(term)].prod(axis=0) for term in self.terms]).T


def term_count(features: int, degree: int) -> int:
    return comb(features + degree, degree)


def least_squares(design: Array, target: Array) -> Array:
    return np.linalg.lstsq(design, target, rcond=_NOISE)[0]


def condensed(design: Array, target: Array) -> Array:
    """A few rows of `[design, target]` that give every least-squares fit the same solution."""
    return np.asarray(np.linalg.qr(np.column_stack([design, target]), mode="r"))
