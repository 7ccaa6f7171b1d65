"""The way home from each point of a plan, once the robot has driven there."""

import cmath
import math

import numpy as np

from ..arrays import Array
from ..ways.atlas import JUMP_M, Atlas
from ..ways.network import Junction, Network
from ..ways.position import CORRIDOR_M, Position
from ..ways.reckoning import NOWHERE
from ..ways.way import UNKNOWN_DETOUR, Piece, Way, shortened, span
from .plan import Plan

_SPACING_M, _MOST_MARKS = 10.0, 500


class Course:
    """It drives the plan's paths from `start` on, through a copy of what the robot knows."""

    def __init__(self, plan: Plan, start: float, atlas: Atlas, pose_frame: str) -> None:
        self.plan, self.revision = plan, atlas.revision
        self._positions = np.append(0.0, plan.ends)
        metres = plan.metres_at(atlas.averages.speed)
        self._metres, self._is_sloped = np.append(0.0, metres.cumsum()), plan.is_sloped
        self._rises = metres * np.sin(np.arctan(plan.slopes / 100))
        self._marks: list[float] = []
        self._places: list[complex] = []
        self.has_end = False  # whether the place where it ends is known
        if plan.job.paths and start < plan.home_at:
            self._drive(start, atlas, pose_frame)

    def metres(self, start: float, end: float) -> float:
        first, last = np.interp([start, end], self._positions, self._metres).tolist()
        return float(last - first)

    def back(self, start: float, end: float) -> Way:
        """From `end` to `start`, the way that it came."""
        shares, metres = self.plan.shares_between(start, end), np.diff(self._metres)
        rises = np.where(self._is_sloped, -self._rises, np.nan)
        rows = np.flatnonzero(shares * metres)[::-1]
        return [*map(Piece, *((shares * each)[rows].tolist() for each in (metres, rises)))]

    def way_home(self, position: float) -> Way | None:
        """None where the plan has no points."""
        if not self._marks:
            return None
        if position >= self._marks[-1]:
            return self._end.way_home if self.has_end else None
        index = max(int(np.searchsorted(self._marks, position, "right")) - 1, 0)
        way = self._end.way_from(self._places[index])
        return way and [*self.back(self._marks[index], position), *way]

    def _drive(self, start: float, atlas: Atlas, pose_frame: str) -> None:
        plan = self.plan
        first, last = self.metres(0.0, start), self.metres(0.0, plan.home_at)
        count = math.ceil(min((last - first) / _SPACING_M, _MOST_MARKS))
        along = np.linspace(first, last, count + 1)
        self._marks = [*np.interp(along[:-1], self._metres, self._positions).tolist(), plan.home_at]
        places = np.array([plan.place_at(each) for each in self._marks])
        heights = np.interp(along, self._metres, np.append(0.0, self._rises.cumsum()))
        sloped = np.diff(self._metres) * self._is_sloped
        is_sloped = np.diff(np.interp(along, self._metres, np.append(0.0, sloped.cumsum()))) > 0
        rises = np.where(is_sloped, np.diff(heights), np.nan)

        self._end, places = _start_of(places, plan.job.frame, atlas, pose_frame)
        self._places, self.has_end = places.tolist(), bool(np.isfinite(places[-1]))
        for place, *piece in zip(self._places[1:], np.diff(along).tolist(), rises.tolist()):
            self._end.go(Junction(place), Piece(*piece))
        self._end.lay_trail()


def _start_of(places: Array, frame: str, atlas: Atlas, pose_frame: str) -> tuple[Position, Array]:
    """The robot at the first of these places, and all of them in the frame of its network."""
    reckoning, frame, way = atlas.reckoning, frame.lstrip("/"), shortened(atlas.way_home)
    framed = {pose_frame.lstrip("/"): reckoning.place_of(places)}
    framed |= {atlas.frame: places} if atlas.frame else {}
    for name, own in framed.items():
        gap = span(own[0] - reckoning.place)
        # An unnamed frame is the poses' if the path starts where the robot is.
        if cmath.isfinite(gap) and (name == frame if name and frame else gap <= JUMP_M):
            position = atlas.position.copy()
            if not atlas.has_home:
                position.add_exit([], is_the_only=True)
            is_there = gap <= CORRIDOR_M
            position.go(Junction(complex(own[0])), Piece(gap * (1 if is_there else UNKNOWN_DETOUR)))
            return position, own
    start = Junction(places[0] if cmath.isfinite(places[0]) else NOWHERE)
    return Position.found(Network(), start, way), places
