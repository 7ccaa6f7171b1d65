"""Straight streets between junctions in one frame, each junction with its cheapest way home.

Places are complex numbers, and NaN where they are unknown.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import heapify, heappop, heappush
from itertools import product
from typing import Any, NamedTuple

from .way import Piece, Way, effort_of, shortened, span

_CELL_M = 30.0
_SAME_PLACE_M = 0.5
_NO_LENGTH_M = 1e-6  # a shorter street has no heading, and dividing by it could overflow


class Junction(NamedTuple):
    place: complex
    height: float = math.nan  # [m] by the poses


class Street(NamedTuple):
    start: int
    end: int
    piece: Piece  # from its start
    driven_at: float = 0.0  # [m] on the robot's odometer

    def towards(self, junction: int) -> Piece:
        return self.piece if junction == self.end else self.piece.reversed


class Spot(NamedTuple):
    street: int
    share: float = 1.0  # of the way from its start


class Near(NamedTuple):
    """The point of a street that is nearest to a place."""

    spot: Spot
    gap: complex  # from the place to that point
    heading: complex  # of the street
    height: float

    @property
    def is_beside(self) -> bool:
        return 0 < self.spot.share < 1


class Network:
    def __init__(self) -> None:
        self.junctions: dict[int, Junction] = {}
        self.streets: dict[int, Street] = {}
        self.exits: dict[int, Way] = {}  # the ways home from some junctions; a dock's is empty
        self._next = 0  # number, of a junction or a street
        # Values are tuples, so that a copy of the network can share them.
        self._at: dict[int, tuple[int, ...]] = defaultdict(tuple)  # the streets at a junction
        self._in: dict[tuple[int, int], tuple[int, ...]] = defaultdict(tuple)  # and in a cell
        self._homeward: dict[int, tuple[float, int | None]] = {}  # the effort, and the first street

    def copy(self) -> "Network":
        other = Network()
        for name, value in vars(self).items():
            setattr(other, name, value.copy() if isinstance(value, dict) else value)
        return other

    def as_json(self) -> dict[str, Any]:
        """A copy, which another thread may write."""
        return {
            "junctions": [
                (number, *(round(each, 2) for each in (place.real, place.imag, height)))
                for number, (place, height) in self.junctions.items()
            ],
            "streets": [
                (number, start, end, round(metres, 2), round(rise, 2), round(driven_at))
                for number, (start, end, (metres, rise), driven_at) in self.streets.items()
            ],
            "exits": [*self.exits.items()],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Network":
        return cls._of(
            {n: Junction(complex(x, y), height) for n, x, y, height in data["junctions"]},
            {n: Street(a, b, Piece(*piece), at) for n, a, b, *piece, at in data["streets"]},
            {n: [*map(Piece._make, way)] for n, way in data["exits"]},
        )

    # Growing it

    def start_at(self, junction: Junction) -> Spot:
        """A place that no street leads to."""
        number = self._add_junction(junction)
        return self._add_street(Street(number, number, Piece(0.0, 0.0)))

    def lay(self, start: Spot, end: Junction | Spot, piece: Piece) -> Spot:
        """A street to a new junction or to another street. Gives its end."""
        first = self.junction_at(start)
        last = self.junction_at(end) if isinstance(end, Spot) else self._add_junction(end)
        line = span(self.junctions[last].place - self.junctions[first].place)
        piece = piece._replace(metres=line) if line > piece.metres else piece
        return self._add_street(Street(first, last, piece))

    def junction_at(self, spot: Spot) -> int:
        """It may split the street, whose other spots then move."""
        street, share = self.streets[spot.street], spot.share
        if min(share, 1 - share) * street.piece.metres <= _SAME_PLACE_M:
            return street.start if share < 0.5 else street.end
        middle = self._add_junction(self.point_at(spot))
        self._remove_street(spot.street)
        before, after = street.piece.part(share), street.piece.part(1 - share)
        halves = {
            street.start: self._add_street(street._replace(end=middle, piece=before)),
            street.end: self._add_street(street._replace(start=middle, piece=after)),
        }
        for end, half in halves.items():
            effort, first = self._homeward.get(end, (math.inf, None))
            if first == spot.street:
                self._homeward[end] = effort, half.street
        return middle

    def spot_of(self, junction: int) -> Spot:
        number = self._at[junction][0]
        return Spot(number, float(self.streets[number].end == junction))

    def set_exits(self, exits: dict[int, Way]) -> None:
        self.exits = exits
        self._homeward = {junction: (effort_of(way), None) for junction, way in exits.items()}
        self._spread(exits)

    def note_driven(self, spot: Spot, odometer_m: float) -> None:
        self.streets[spot.street] = self.streets[spot.street]._replace(driven_at=odometer_m)

    def latest(self, count: int) -> "Network":
        """With only the streets that were driven last. Their ways home stay as long."""
        numbers = sorted(self.streets, key=lambda each: self.streets[each].driven_at)[-count:]
        streets = {number: self.streets[number] for number in numbers}
        junctions = {end: self.junctions[end] for each in streets.values() for end in each[:2]}
        exits = {
            junction: shortened(self._way_from(junction))
            for junction, (_, street) in self._homeward.items()
            if junction in junctions and street not in streets
        }
        return self._of(junctions, streets, exits)

    # Reading it

    def point_at(self, spot: Spot) -> Junction:
        start, end = (self.junctions[each] for each in self.streets[spot.street][:2])
        if spot.share in (0, 1):  # the other end's place may be unknown
            return end if spot.share else start
        place = start.place + spot.share * (end.place - start.place)
        return Junction(place, start.height + spot.share * (end.height - start.height))

    def near(self, place: complex, radius: float) -> Iterator[Near]:
        reach = complex(radius, radius)
        cells = _cells(place - reach, place + reach)
        for number in {each for cell in cells for each in self._in.get(cell, ())}:
            street = self.streets[number]
            start, end = self.junctions[street.start], self.junctions[street.end]
            line = end.place - start.place
            line *= abs(line) > _NO_LENGTH_M
            share = min(max(((place - start.place) / line).real, 0.0), 1.0) if line else 1.0
            if abs(gap := start.place + share * line - place) <= radius:
                height = start.height + share * (end.height - start.height)
                yield Near(Spot(number, share), gap, line and line / abs(line), height)

    def are_joined(self, one: Spot, other: Spot) -> bool:
        ends = self.streets[one.street][:2]
        return any(each in ends for each in self.streets[other.street][:2])

    def way_home(self, spot: Spot) -> Way | None:
        effort, end, first = self._setting_off(spot)
        return [first, *self._way_from(end)] if effort < math.inf else None

    def effort_home(self, spot: Spot) -> float:
        """Infinite where no way is known."""
        return self._setting_off(spot)[0]

    @classmethod
    def _of(
        cls, junctions: dict[int, Junction], streets: dict[int, Street], exits: dict[int, Way]
    ) -> "Network":
        network = cls()
        network.junctions, network._next = junctions, max([-1, *junctions, *streets]) + 1
        for number, street in streets.items():
            network._index(number, street)
        network.set_exits(exits)
        return network

    def _setting_off(self, spot: Spot) -> tuple[float, int, Piece]:
        """The effort of the way home, the end of the street that it goes by, and the way there."""
        start, end, piece, _ = self.streets[spot.street]
        firsts = (start, piece.reversed.part(spot.share)), (end, piece.part(1 - spot.share))
        return min(
            (first.effort + self._homeward.get(junction, (math.inf,))[0], junction, first)
            for junction, first in firsts
        )

    def _way_from(self, junction: int) -> Way:
        way = []
        while (number := self._homeward[junction][1]) is not None:
            street = self.streets[number]
            junction = street.start + street.end - junction
            way.append(street.towards(junction))
        return way + self.exits[junction]

    def _spread(self, junctions: Iterable[int]) -> None:
        """Dijkstra's search, from junctions whose ways home others may gain by."""
        homeward = self._homeward
        queue = [(homeward[each][0], each) for each in junctions if each in homeward]
        heapify(queue)
        while queue:
            effort, junction = heappop(queue)
            for number in self._at[junction]:
                street = self.streets[number]
                other, total = street.start + street.end - junction, effort
                total += street.towards(junction).effort
                if other not in homeward or total < homeward[other][0]:
                    homeward[other] = total, number
                    heappush(queue, (total, other))

    def _add_junction(self, junction: Junction) -> int:
        self.junctions[self._next], self._next = junction, self._next + 1
        return self._next - 1

    def _add_street(self, street: Street) -> Spot:
        number, self._next = self._next, self._next + 1
        self._index(number, street)
        self._spread(street[:2])
        return Spot(number)

    def _index(self, number: int, street: Street) -> None:
        self.streets[number] = street
        for junction in {street.start, street.end}:
            self._at[junction] += (number,)
        for cell in self._cells_of(street):
            self._in[cell] += (number,)

    def _remove_street(self, number: int) -> None:
        street = self.streets.pop(number)
        for junction in street[:2]:
            self._at[junction] = tuple(each for each in self._at[junction] if each != number)
        for cell in self._cells_of(street):
            self._in[cell] = tuple(each for each in self._in[cell] if each != number)

    def _cells_of(self, street: Street) -> Iterable[tuple[int, int]]:
        """None for a street whose course was not seen, so that nothing is ever near it."""
        start, end = (self.junctions[each].place for each in street[:2])
        is_seen = span(end - start) <= 2 * _CELL_M and not street.piece.is_longer_than(end - start)
        return _cells(start, end) if is_seen else ()


def _cells(corner: complex, other: complex) -> Iterable[tuple[int, int]]:
    return product(_span(corner.real, other.real), _span(corner.imag, other.imag))


def _span(one: float, other: float) -> range:
    return range(int(min(one, other) // _CELL_M), int(max(one, other) // _CELL_M) + 1)
