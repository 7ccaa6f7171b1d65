"""All that the robot knows of its ways: where it is, where home is, and how hilly they are.

It keeps a network in the map's frame, and one for while it has only the odometry. When it loses
its place it begins a new one, whose way home is the one that it had. No street leads back from
the old to the new, since the robot may have been carried.
"""

import cmath
import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .. import limits
from ..sensors.odometer import Step
from ..sensors.odometry import SET_OFF_M
from .network import Junction, Network, Spot
from .position import CORRIDOR_M, Position
from .reckoning import DRIFT, NOWHERE, Reckoning
from .way import NO_PIECE, UNKNOWN_DETOUR, Piece, Way, rise_over, shortened, span

_STRIDE_M = 2.0  # between two looks for a street
UNSAVED_M = 50.0  # that the robot drives between two saves
JUMP_M = 20.0  # more than a pose is corrected by
_UNSEEN_SECONDS = 60.0  # that a robot is taken to drive on for, in a gap that ends in a reset
_REMEMBERED_M = 20_000.0
_LEAST_SEEN_M = 20.0


class Fix(NamedTuple):
    """The robot's place in a frame that does not drift."""

    place: complex
    frame: str


@dataclass
class Averages:
    """Sums over the latest driving."""

    metres: float = 0.0
    seconds: float = 0.0
    sloped_m: float = 0.0  # whose slope was measured
    squares: float = 0.0  # of that slope, times the metres

    @property
    def speed(self) -> float:
        return self.metres / self.seconds if self.metres >= _LEAST_SEEN_M else math.nan

    @property
    def slope(self) -> float:
        """[%] Uphill or downhill."""
        is_seen = self.sloped_m >= _LEAST_SEEN_M
        return 100 * math.sqrt(self.squares / self.sloped_m) if is_seen else math.nan

    def add(self, piece: Piece, seconds: float) -> None:
        kept, (metres, rise) = math.exp(-piece.metres / _REMEMBERED_M), piece
        self.metres, self.seconds = kept * self.metres + metres, kept * self.seconds + seconds
        if math.isfinite(rise):
            self.sloped_m = kept * self.sloped_m + metres
            self.squares = kept * self.squares + rise**2 / metres


def _nowhere() -> Position:
    return Position.found(Network(), Junction(NOWHERE), [])


@dataclass
class Atlas:
    position: Position = field(default_factory=_nowhere)
    reckoning: Reckoning = field(default_factory=Reckoning)
    on_the_map: Position | None = None  # where it was last, or `position` itself
    map_frame: str = ""
    stated_home: complex | None = None
    has_home: bool = False
    has_docked: bool = False
    was_lost: bool = False  # so the odometry's frame is no longer that of a stated home
    averages: Averages = field(default_factory=Averages)
    odometer_m: float = 0.0
    docked_at_m: float = 0.0
    fixed_at_m: float = 0.0
    stride: Piece = NO_PIECE  # since `position`
    height: float = math.nan
    speed: float = 0.0  # [m/s] of the last step
    revision: int = 0  # rises when home or the frame changes

    @property
    def frame(self) -> str:
        """Of `reckoning.place`, or "" while that is not the map's."""
        return self.map_frame if self.position is self.on_the_map else ""

    @property
    def way_home(self) -> Way:
        return [self.stride.reversed, *self.position.way_home] if self.has_home else []

    def move(self, step: Step, planned_slope: float = math.nan) -> None:
        reckoning, pose, metres = self.reckoning, complex(*step.place), abs(step.metres)
        moved, piece = span(pose - reckoning.pose), self._measured(step, planned_slope)
        is_seen = not (step.is_gap or moved > 2 * metres + CORRIDOR_M)
        is_reset = not is_seen and (
            span(pose) < moved / 2 or moved > 2 * metres + UNSAVED_M + JUMP_M
        )
        self.odometer_m, self.height = self.odometer_m + metres, step.height
        if is_reset:
            reckoning.pose, driven_on = pose, self.speed * _UNSEEN_SECONDS * step.is_gap
            self.lose_place(Piece(max(UNKNOWN_DETOUR * min(span(pose), moved), driven_on)))
        elif cmath.isfinite(pose) and not cmath.isfinite(reckoning.pose):
            reckoning.pose = pose
            self.lose_place(piece, is_for_good=bool(self.odometer_m > metres))
        else:
            if not is_seen:
                self._catch_up()
                piece = Piece(UNKNOWN_DETOUR * (moved if moved >= SET_OFF_M else metres))
            reckoning.place, reckoning.pose = reckoning.place_of(pose), pose
            self.stride = self.stride.then(piece)
            if self.stride.metres >= _STRIDE_M or not (is_seen and metres):
                self._catch_up(is_seen)
        self.speed = metres / step.seconds if step.seconds and is_seen else 0.0

    def fix(self, fix: Fix) -> None:
        reckoning, is_known = self.reckoning, fix.frame == self.map_frame
        unexplained = span(fix.place - reckoning.fixed_place) - (self.odometer_m - self.fixed_at_m)
        has_jumped = is_known and unexplained > JUMP_M
        is_off = not span(fix.place - reckoning.place) <= JUMP_M
        if fix.frame != self.frame or is_off:
            jump = Piece(UNKNOWN_DETOUR * unexplained if has_jumped else 0.0)
            self._go_onto_the_map(fix, jump)
        if has_jumped or not is_known:
            reckoning.fixed_place = NOWHERE
        reckoning.fix(fix.place)
        self.fixed_at_m = self.odometer_m

    def lose_place(self, unseen: Piece = NO_PIECE, is_for_good: bool = True) -> None:
        way, pose = [unseen, *shortened(self.way_home)], self.reckoning.pose
        self.reckoning = Reckoning(pose, pose, fixed_place=self.reckoning.fixed_place)
        self.was_lost |= is_for_good
        self._take(Position.found(Network(), Junction(pose, self.height), way))

    def settle(self) -> None:
        """A mission begins. The first one's start is home, until a better one is known."""
        if not self.has_home:
            self._make_home(is_the_only=True)

    def dock(self) -> None:
        """The robot has charged where it stands."""
        position, driven = self.position, self.odometer_m - self.docked_at_m
        if position.home is not None or (self.has_docked and not any(m for m, _ in self.way_home)):
            return
        network, is_drifting = position.network, self.odometer_m - self.fixed_at_m > JUMP_M
        gaps = {
            span(network.junctions[each].place - self.reckoning.place): each
            for each, way in network.exits.items()
            if not way and self.has_docked and is_drifting
        }
        if near := [gap for gap in gaps if gap <= DRIFT * driven]:
            dock = gaps[min(near)]
            self._take(Position(network, network.spot_of(dock), network.junctions[dock]))
            self.reckoning.place, self.reckoning.slack = network.junctions[dock].place, 0j
        else:
            self._make_home(is_the_only=not self.has_docked)
        self.has_docked, self.docked_at_m = True, self.odometer_m

    def state_home(self, home: complex | None) -> None:
        """What was known of home is void once the user gives another, or none."""
        if home != self.stated_home:
            self.stated_home, self.has_docked, self.was_lost = home, False, False
            self.position.home = None
            self._make_home(is_the_only=True)
            self.has_home = False
            self._take(self.position)

    def as_json(self) -> dict[str, Any]:
        """A copy, which another thread may write."""
        is_on_the_map, home = self.position is self.on_the_map, self.stated_home
        return vars(self) | {
            "position": None if is_on_the_map else _position_as_json(self.position),
            "on_the_map": self.on_the_map and _position_as_json(self.on_the_map),
            "reckoning": [(each.real, each.imag) for each in vars(self.reckoning).values()],
            "stated_home": None if home is None else (home.real, home.imag),
            "averages": [*vars(self.averages).values()],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Atlas":
        on_the_map = data["on_the_map"] and _position_from_json(data["on_the_map"])
        atlas = replace(
            cls(**data),
            position=_position_from_json(data["position"]) if data["position"] else on_the_map,
            on_the_map=on_the_map,
            reckoning=Reckoning(*(complex(*each) for each in data["reckoning"])),
            stated_home=data["stated_home"] and complex(*data["stated_home"]),
            averages=Averages(*data["averages"]),
            stride=Piece(*data["stride"]),
        )
        atlas.position.home = atlas._home_in(atlas.position)
        return atlas

    def _measured(self, step: Step, planned_slope: float) -> Piece:
        """Its climb is by the IMU, or else by the poses' heights, or else by the plan."""
        metres, climbed = abs(step.metres), step.height - self.height
        if step.is_gap or not metres:
            return Piece(metres)
        rise = rise_over(metres, step.slope)
        if math.isnan(rise) and step.height and abs(climbed) < metres:
            rise = climbed
        self.averages.add(Piece(metres, rise), step.seconds)
        return Piece(metres, rise_over(metres, planned_slope) if math.isnan(rise) else rise)

    def _catch_up(self, is_seen: bool = True) -> None:
        """Bring `position` to the reckoned place, in strides if the robot was seen on the way."""
        position, reckoning, stride = self.position, self.reckoning, self.stride
        if not stride.metres:
            return
        count = math.ceil(min(stride.metres / _STRIDE_M / 2, 50)) if is_seen else 1
        self.stride, start, place = NO_PIECE, position.at, reckoning.place
        moved = (place - start.place) / count
        for left in reversed(range(count)):
            to = reckoning.place - left * moved if left else reckoning.place
            near = position.go(Junction(to, self.height), stride.part(1 / count), reckoning.slack)
            if cmath.isfinite(moved) and moved:
                reckoning.keep_to(near, moved)
                position.at = position.at._replace(place=reckoning.place - left * moved)
            position.network.note_driven(position.spot, self.odometer_m)
        most = limits.MAPPED_STREETS if self.frame else limits.RECKONED_STREETS
        if len(position.network.streets) > most:
            position.network.note_driven(position.spot, math.inf)
            position.network = position.network.latest(3 * most // 4)
            position.network.note_driven(position.spot, self.odometer_m)

    def _go_onto_the_map(self, fix: Fix, jump: Piece) -> None:
        last = self.on_the_map if fix.frame == self.map_frame else None
        way, at = [jump, *shortened(self.way_home)], Junction(fix.place, self.height)
        self.map_frame = fix.frame
        self.on_the_map = Position.found(last.network if last else Network(), at, way)
        self.on_the_map.home_gap = last.home_gap if last else math.inf
        self._take(self.on_the_map)

    def _take(self, position: Position) -> None:
        if self.on_the_map and position.network is self.on_the_map.network:
            self.on_the_map = position
        self.position, self.stride, self.revision = position, NO_PIECE, self.revision + 1
        position.home = self._home_in(position)
        position.approach_home()
        self.has_home |= position.home is not None

    def _home_in(self, position: Position) -> complex | None:
        is_its_frame = position is self.on_the_map or not (self.on_the_map or self.was_lost)
        return self.stated_home if is_its_frame else None

    def _make_home(self, is_the_only: bool) -> None:
        self._catch_up()
        if is_the_only and self.on_the_map:
            self.on_the_map.network.set_exits({})
            self.on_the_map.home_gap = math.inf
        self.position.home_gap = math.inf
        self.position.add_exit([], is_the_only)
        self.has_home, self.revision = True, self.revision + 1


def _position_as_json(position: Position) -> list[Any]:
    (place, height), network = position.at, position.network.as_json()
    at = place.real, place.imag, height
    return [network, position.spot, at, position.trail, position.home_gap]


def _position_from_json(data: list[Any]) -> Position:
    network, spot, (x, y, height), trail, home_gap = data
    at = Junction(complex(x, y), height)
    return Position(Network.from_json(network), Spot(*spot), at, Piece(*trail), None, home_gap)
