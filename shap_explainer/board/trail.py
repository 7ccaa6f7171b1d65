"""The planned and the measured charge along a running mission."""

import math
from itertools import accumulate
from typing import Any

import numpy as np

from ..formats.messages import ExplanationFields, ProgressFields

_MOST_POINTS = 400
Point = tuple[float, float]  # how far along, and a charge


class Trail:
    """It goes by metres if the mission has any, and else by the planned minutes."""

    def __init__(self, first: ProgressFields) -> None:
        self._has_metres = first["remaining_m"] > 0
        self._minutes = 0.0  # the most that were ever left
        self._points: list[tuple[float, float, float]] = []  # along, measured and planned
        self._spacing = 0.0
        self._last = first

    @property
    def covered(self) -> float:
        along, left = self._place()
        return along / (along + left) if along + left > 0 else math.nan

    def add(self, progress: ProgressFields) -> None:
        self._last, points = progress, self._points
        self._minutes = max(self._minutes, progress["remaining_minutes"])
        if len(points) > 2 and abs(points[-1][0] - points[-2][0]) <= self._spacing:
            del points[-1]
        points.append((self._place()[0], progress["charge"], progress["planned_charge"]))
        if len(points) > _MOST_POINTS:
            self._points = [*points[:-1:2], points[-1]]
            self._spacing = 2 * (points[-1][0] - points[0][0]) / _MOST_POINTS

    def as_json(self, answer: ExplanationFields | None) -> dict[str, Any]:
        """`answer` is the one that is being followed, which has the plan for what lies ahead."""
        along, left = self._place()
        planned = [(x, charge) for x, _, charge in self._points]
        return {
            "unit": "m" if self._has_metres else "min",
            "length": along + left,
            "measured": [(x, charge) for x, charge, _ in self._points if not math.isnan(charge)],
            "planned": [p for p in planned + self._ahead(answer) if math.isfinite(sum(p))],
        }

    def _place(self) -> tuple[float, float]:
        """How much is done, and how much is left."""
        last = self._last
        if self._has_metres:
            return last["driven_m"], last["remaining_m"]
        return self._minutes - last["remaining_minutes"], last["remaining_minutes"]

    def _ahead(self, answer: ExplanationFields | None) -> list[Point]:
        if not answer:
            return []
        if legs := answer["legs"]:
            lengths = [leg["distance_m"] if self._has_metres else leg["minutes"] for leg in legs]
            charges = [leg["charge_used"] for leg in legs]
        else:
            lengths = [answer["distance_m"] if self._has_metres else answer["needed_minutes"]]
            charges = [answer["charge"] - answer["charge_at_end"]]
        ends, uses = [0.0, *accumulate(lengths)], [0.0, *accumulate(charges)]
        along, left = self._place()
        here = ends[-1] - left
        start = self._last["planned_charge"] + float(np.interp(here, ends, uses))
        ahead = [(along + end - here, start - use) for end, use in zip(ends, uses) if end > here]
        stride = len(ahead) // _MOST_POINTS + 1
        return ahead[(len(ahead) - 1) % stride :: stride]  # which keeps the last point
