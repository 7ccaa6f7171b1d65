"""Adaptive conformal inference (Gibbs and Candès 2021): a bound on the next error."""

import math
from statistics import NormalDist
from typing import NamedTuple

_WINDOW = 198  # errors
_STEP = 0.007
# Quantiles of the normal distribution, in an order in which any last part of them is normal too.
_NORMAL = [NormalDist().inv_cdf(123 * n % (_WINDOW + 1) / (_WINDOW + 1)) for n in range(1, _WINDOW + 1)]


class Conformal(NamedTuple):
    share: float  # of errors that may lie above the bound; it moves to keep misses at their aim
    errors: tuple[float, ...] = ()  # the oldest first

    def bound(self, scatter: float = 0.0) -> float:
        """Until the window is full, normal errors of this standard deviation fill it up."""
        errors = [*self.errors]
        if scatter:
            errors += (scatter * each for each in _NORMAL[len(errors) :])
        rank = math.ceil((1 - self.share) * (len(errors) + 1))
        return sorted(errors)[min(rank, len(errors)) - 1] if errors else 0.0

    def after(self, error: float, aim: float, scatter: float = 0.0) -> "Conformal":
        error = round(error, 4)  # which keeps the saved state small
        share = self.share + _STEP * (aim - (error > self.bound(scatter)))
        # A long calm must not save up misses for later.
        return Conformal(min(share, 2 * aim), (*self.errors, error)[-_WINDOW:])
