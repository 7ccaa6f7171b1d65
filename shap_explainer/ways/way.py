"""A way as pieces of one slope each, in the order of driving."""

import math
from typing import NamedTuple

_CLIMBING = 15.0  # metres on the level that take as much as climbing one; it only ranks ways
_KEPT_PIECES = 40
UNKNOWN_DETOUR = math.sqrt(2)  # a way that was not seen, over the straight line, as in a grid


def span(line: complex) -> float:
    """`abs` of a complex NaN can raise an error, if some earlier result has underflowed."""
    return math.hypot(line.real, line.imag)


class Piece(NamedTuple):
    metres: float
    rise: float = math.nan  # [m]

    @property
    def reversed(self) -> "Piece":
        return Piece(self.metres, -self.rise)

    @property
    def effort(self) -> float:
        return self.metres + _CLIMBING * self.rise if self.rise > 0 else self.metres

    def is_longer_than(self, line: complex) -> bool:
        """By so much that it cannot have gone straight."""
        return self.metres > 1.2 * span(line) + 1

    def part(self, share: float) -> "Piece":
        return Piece(share * self.metres, share * self.rise)

    def then(self, other: "Piece") -> "Piece":
        if not (self.metres and other.metres):
            return self if self.metres else other
        return Piece(self.metres + other.metres, self.rise + other.rise)


Way = list[Piece]
NO_PIECE = Piece(0.0)


def rise_over(metres: float, slope: float) -> float:
    """`metres` are along the ground, and `slope` is in per cent."""
    return metres * slope / math.hypot(100, slope)


def effort_of(way: Way) -> float:
    return sum(piece.effort for piece in way)


def cheapest(way: Way, other: Way | None) -> Way:
    return other if other is not None and effort_of(other) < effort_of(way) else way


def length_of(way: Way) -> float:
    return sum(piece.metres for piece in way)


def shortened(way: Way) -> Way:
    """In few pieces, of the same length and climb. Pieces of like slope are joined."""
    if len(way) <= _KEPT_PIECES:
        return way
    by_slope: dict[float | None, Piece] = {}
    for piece in way:
        is_known = piece.metres and math.isfinite(piece.rise)
        slope = min(max(round(100 * piece.rise / piece.metres), -15), 15) if is_known else None
        by_slope[slope] = by_slope.get(slope, NO_PIECE).then(piece)
    return [*by_slope.values()]
