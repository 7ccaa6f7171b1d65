"""Where on a leg's path the robot is."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array

Point = Sequence[float]  # [m] x and y
_CONTINUITY = 0.1  # metres off the path that weigh as much as one metre of a leap along it


class Path:
    def __init__(self, points: Sequence[Point], metres: Array, positions: Array) -> None:
        """The leg has covered these `metres` at these `positions` of its plan."""
        corners = np.array(points) @ np.array([1, 1j])  # as complex numbers
        corners = corners[np.diff(corners, prepend=np.nan) != 0]
        self._starts, self.end = corners[:-1], complex(corners[-1])
        self._lengths = abs(np.diff(corners))
        self._headings = np.diff(corners) / self._lengths
        self._along = self._lengths.cumsum() - self._lengths
        self.length = float(self._lengths.sum())
        self._marks, self._positions = metres * self.length / metres[-1], positions

    def holds(self, position: float) -> bool:
        return bool(self._positions[0] <= position < self._positions[-1])

    def along_at(self, position: float) -> float:
        return float(np.interp(position, self._positions, self._marks))

    def position_at(self, along: float) -> float:
        is_inside = along < self.length
        inside = np.interp(along, self._marks, self._positions)
        return float(inside if is_inside else self._positions[-1])

    def point_at(self, along: float) -> complex:
        index = self._along.searchsorted(along, "right") - 1
        return complex(self._starts[index] + self._headings[index] * (along - self._along[index]))

    def match(
        self, place: complex, heading: complex, expected: float, farthest: float, corridor: float
    ) -> float | None:
        """The metres along the path, if the robot is on it and heads its way."""
        along, distances = self._nearest(place, 0.0)
        is_ahead = (heading / self._headings).real > 0
        (fitting,) = (is_ahead & (distances <= corridor) & (along <= farthest)).nonzero()
        misfit = (distances + _CONTINUITY * abs(along - expected))[fitting]
        return float(along[fitting[misfit.argmin()]]) if len(fitting) else None

    def distance_to_rest(self, place: complex, start: float, farthest: float) -> float:
        """The straight line to the part of the path between these metres."""
        along, distances = self._nearest(place, start)
        is_ahead = (along >= start - 1e-6) & (along <= farthest)
        return float(distances[is_ahead].min(initial=abs(place - self.point_at(start))))

    def _nearest(self, place: complex, start: float) -> tuple[Array, Array]:
        """For each segment, how far along its nearest point is, and how far from `place`."""
        offsets = (place - self._starts) / self._headings
        within = np.minimum(
            np.maximum(offsets.real, np.fmax(start - self._along, 0)), self._lengths
        )
        return self._along + within, abs(offsets - within)
