"""Adaptive conformal inference (Gibbs and Candès 2021): a bound on the next error."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

AIM = 0.05  # the share of errors that may exceed the bound
WINDOW = 150  # the number of errors that are kept
_STEP = 0.01  # by which one miss moves the quantile


class Conformal(NamedTuple):
    bound: float = 0.0
    share: float = AIM  # of the errors that lie above the bound; it moves to keep misses at the aim
    errors: tuple[float, ...] = ()  # the oldest first

    @classmethod
    def of(cls, errors: Sequence[float], scatter: float, share: float = AIM) -> "Conformal":
        """Until the window is full, normal errors of this standard deviation fill it up."""
        kept = tuple(errors[-WINDOW:])
        missing, quantile = WINDOW - len(kept), NormalDist().inv_cdf
        normal = (scatter * quantile((n + 0.5) / missing) for n in range(missing))
        # The normal errors need no correction for misses, so they count with the aim itself.
        above = share * len(kept) + AIM * missing
        rank = min(round(WINDOW + 1 - above), WINDOW)
        return cls(max(sorted([*kept, *normal])[rank - 1], 0.0), share, kept)

    def after(self, error: float, scatter: float, is_miss: bool) -> "Conformal":
        # The limit keeps a long calm from saving up misses for later.
        share = min(self.share + _STEP * (AIM - is_miss), 2 * AIM)
        # Rounding keeps the saved state small.
        return self.of([*self.errors, round(error, 4)], scatter, share)
