"""The robot's position in a network, which grows wherever the robot leaves its streets."""

import cmath
import math
from dataclasses import dataclass, replace

from .network import Junction, Near, Network, Spot
from .way import NO_PIECE, UNKNOWN_DETOUR, Piece, Way, span

CORRIDOR_M = 2.5  # a robot that is nearer to a street is on it
_STREET_M = 20.0
_LOOP_M = 2 * _STREET_M
_BEND = 0.15  # [rad] a turn that ends a street
_STOREY_M = 2.5  # a street that is so much higher or lower is another one
_ALONG = 0.9  # the cosine of the angle at which a robot still drives along a street


@dataclass
class Position:
    """The robot has driven `trail` since it was at `spot`."""

    network: Network
    spot: Spot
    at: Junction
    trail: Piece = NO_PIECE
    home: complex | None = None  # where the user has said that it is
    home_gap: float = math.inf  # [m] the nearest that the robot has come to it

    @classmethod
    def found(cls, network: Network, at: Junction, way_home: Way) -> "Position":
        """`way_home` counts unless the network knows one from there."""
        if near := _nearest_with_a_way(network, at):
            return cls(network, near.spot, at, Piece(abs(near.gap)))
        position = cls(network, network.start_at(at), at)
        position.add_exit(way_home)
        return position

    @property
    def way_home(self) -> Way:
        way = self.network.way_home(self.spot)
        assert way is not None
        return [self.trail.reversed, *way]

    def way_from(self, place: complex) -> Way | None:
        """Of another place than the robot's. None unless that is on a street."""
        near = _nearest_with_a_way(self.network, Junction(place))
        return near and self.network.way_home(near.spot)

    def lay_trail(self) -> None:
        self._lay(self.at)

    def copy(self) -> "Position":
        return replace(self, network=self.network.copy())

    def add_exit(self, way_home: Way, is_the_only: bool = False) -> None:
        self.lay_trail()
        junction = self.network.junction_at(self.spot)
        self.spot = self.network.spot_of(junction)
        self.network.set_exits(({} if is_the_only else self.network.exits) | {junction: way_home})

    def approach_home(self) -> None:
        """The rest of the way to a stated home is unknown, from where the robot came nearest."""
        gap = math.nan if self.home is None else span(self.at.place - self.home)
        if gap < self.home_gap - min(_STREET_M, max(self.home_gap / 5, 0.5)):
            self.home_gap = gap
            self.add_exit([Piece(UNKNOWN_DETOUR * gap)], is_the_only=True)

    def go(self, to: Junction, piece: Piece, slack: complex = 0j) -> Near | None:
        """Gives the street that it is on. Its place may be off by `slack`, either way."""
        before, heading = self.at, to.place - self.at.place
        chord = before.place - self.network.point_at(self.spot).place
        turn = angle_between(chord, heading)
        is_bent = abs(turn) > _BEND or piece.is_longer_than(heading)
        is_lost_or_found = cmath.isnan(before.place) != cmath.isnan(to.place)
        if (is_bent and self.trail.metres > CORRIDOR_M) or is_lost_or_found:
            self._lay(before)
        near = self._street_at(to, heading, slack)
        self.at, self.trail = to, self.trail.then(piece)
        if near:
            self._join(near)
        elif self.trail.metres >= _STREET_M:
            self._lay(to)
        self.approach_home()
        return near

    def _street_at(self, to: Junction, heading: complex, slack: complex) -> Near | None:
        """It keeps to its own streets, unless another one closes a loop."""
        effort = self.network.effort_home(self.spot)

        def rank(near: Near) -> tuple[bool, bool, bool, float]:
            is_joined, gap = self.network.are_joined(self.spot, near.spot), abs(near.gap)
            is_loop = not is_joined and abs(self.network.effort_home(near.spot) - effort) > _LOOP_M
            return gap > CORRIDOR_M, not (is_loop and gap <= CORRIDOR_M), not is_joined, gap

        def fits(near: Near) -> bool:
            is_level = not abs(near.height - to.height) > _STOREY_M
            aside = abs((slack / near.heading).imag) if is_along(near, heading) else 0.0
            is_near = abs(near.gap) <= CORRIDOR_M + aside
            return is_near and (is_level or self.network.are_joined(self.spot, near.spot))

        found = _near(self.network, to, CORRIDOR_M + abs(slack))
        return min(filter(fits, found), key=rank, default=None)

    def _join(self, near: Near) -> None:
        gap, trail = abs(near.gap), self.trail
        is_known = self.network.are_joined(self.spot, near.spot)
        if is_known:
            self.spot = near.spot
        else:
            self.spot = self.network.lay(self.spot, near.spot, trail.then(Piece(gap, 0.0)))
        is_past_its_end = gap <= CORRIDOR_M and not near.is_beside
        self.trail = trail.part(gap / trail.metres if is_past_its_end and trail.metres else 0.0)

    def _lay(self, to: Junction) -> None:
        if self.trail.metres:
            self.spot, self.trail = self.network.lay(self.spot, to, self.trail), NO_PIECE


def angle_between(first: complex, second: complex) -> float:
    """Not `cmath.phase`, which raises an error for an angle that is nearly 0."""
    turn = second * first.conjugate()
    return math.atan2(turn.imag, turn.real)


def is_along(near: Near, heading: complex) -> bool:
    return near.is_beside and abs((heading / near.heading).real) > _ALONG * span(heading)


def _nearest_with_a_way(network: Network, at: Junction) -> Near | None:
    by_gap = sorted(_near(network, at, CORRIDOR_M), key=lambda each: abs(each.gap))
    return next((each for each in by_gap if network.way_home(each.spot)), None)


def _near(network: Network, at: Junction, radius: float) -> list[Near]:
    return [*network.near(at.place, radius)] if cmath.isfinite(at.place) else []
