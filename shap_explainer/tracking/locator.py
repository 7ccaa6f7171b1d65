"""Sets the position on a plan by the robot's poses, on legs that have points in their frame."""

import math
from dataclasses import dataclass

from ..sensors.odometer import Step
from .path import Path, Point
from .plan import Plan

_FIX_M = 2.0  # between two fixes, which is enough to show a heading
_CORRIDOR_M, _DRIFT = 10.0, 0.03  # a path's half width, and what a metre of driving may add to it
_SHORTCUT = 1.5  # metres of the path that one metre beside it may skip
_PROOF_M = 20.0  # on the path, which shows that an unnamed frame is that of the poses


@dataclass
class Locator:
    """Plain data, so its methods take the plan."""

    place: Point = ()  # of the last fix
    since_fix: float = 0.0  # [m]
    on_path_m: float = 0.0
    off_path_m: float = 0.0  # since it left the path
    way_back_m: float = 0.0
    is_given_up: bool = False  # the poses are in another frame, or were reset

    def fix(self, plan: Plan, position: float, step: Step, pose_frame: str) -> float:
        """Gives the position after `step`, which the metres alone would put at `position`."""
        metres, path = abs(step.metres), plan.path_at(position)
        self.since_fix += metres
        frames = {plan.job.frame.lstrip("/"), pose_frame.lstrip("/")}
        self.is_given_up |= len(frames - {""}) > 1 or math.isnan(sum(step.place))
        if self.is_given_up or not path:
            self.way_back_m = max(self.way_back_m - metres, 0.0)
            self.place, self.off_path_m = (), self.way_back_m
        elif not self.place:
            self.place, self.since_fix = step.place, 0.0
        elif self.since_fix >= _FIX_M:
            position = self._on(path, position, complex(*step.place))
            self.place, self.since_fix = step.place, 0.0
            if "" in frames and self.off_path_m and self.on_path_m < _PROOF_M:
                self.is_given_up, self.off_path_m, self.way_back_m = True, 0.0, 0.0
        return position

    def _on(self, path: Path, position: float, place: complex) -> float:
        corridor = max(_CORRIDOR_M, _DRIFT * (self.on_path_m + self.off_path_m))
        moved, along = place - complex(*self.place), path.along_at(position)
        if abs(moved) > 2 * self.since_fix + corridor:
            self.is_given_up = True
            return position
        farthest = along + _SHORTCUT * self.off_path_m + corridor
        found = path.match(place, moved, along, farthest, corridor)
        # Where a leg ends close to where the robot left it, being there proves nothing.
        is_apart = abs(path.end - path.point_at(along)) > 2 * corridor
        is_at_the_end = abs(place - path.end) <= corridor and (is_apart or farthest >= path.length)
        if found is None and is_at_the_end:
            found = path.length
        if found is None:
            self.off_path_m += self.since_fix
            self.way_back_m = path.distance_to_rest(place, along, farthest)
            return position
        self.on_path_m += self.since_fix
        self.off_path_m = self.way_back_m = 0.0
        return path.position_at(found)
