"""Carries a place on by the odometry's poses, and takes out their drift where that shows."""

import cmath
import math
from dataclasses import dataclass
from typing import Any

from .network import Near
from .position import CORRIDOR_M, angle_between, is_along

NOWHERE = complex(math.nan, math.nan)
DRIFT = 0.06  # of the distance: the most that odometry is taken to be off
_SIDEWAYS = 0.12  # the same across a street, which an error of the heading adds to
_TURNING = 3e-4  # [rad/m] the most that its heading drifts
_FADING = 0.25  # metres of slack that a metre off the streets uses up
_BEARING_M = 30.0  # over which fixes show how the odometry's frame is turned


@dataclass
class Reckoning:
    pose: complex = NOWHERE  # the odometry's latest
    place: complex = NOWHERE  # where that is in the network's frame
    turn: complex = 1 + 0j  # from the one frame to the other
    slack: complex = 0j  # how far `place` may be off along the street, which only a corner shows
    fixed_place: complex = NOWHERE
    fixed_pose: complex = NOWHERE
    swing: complex = 0j  # the moves between fixes, each over the odometry's

    def place_of(self, pose: Any) -> Any:
        """Of one pose, or of an array of them."""
        return self.place + self.turn * (pose - self.pose)

    def fix(self, place: complex) -> None:
        """Take a place that does not drift."""
        moved = self.pose - self.fixed_pose
        if cmath.isfinite(swing := (place - self.fixed_place) * moved.conjugate()):
            self.swing = self.swing * math.exp(-abs(moved) / _BEARING_M) + swing
            self.turn = self.swing / abs(self.swing) if self.swing else self.turn
        self.place, self.fixed_place, self.fixed_pose, self.slack = place, place, self.pose, 0j

    def keep_to(self, near: Near | None, moved: complex) -> None:
        """A robot that follows a street has not drifted off it. Only a slow drift is believed."""
        if not (near and is_along(near, moved)):
            self.slack -= _limited(self.slack, _FADING * abs(moved))
            return
        heading = near.heading if (moved / near.heading).real > 0 else -near.heading
        is_corner = abs(near.gap) > CORRIDOR_M
        self.place += near.gap if is_corner else _limited(near.gap, _SIDEWAYS * abs(moved))
        angle = _limited(angle_between(moved, heading), _TURNING * abs(moved)).real
        self.turn *= cmath.exp(1j * angle)
        along, aside = (self.slack / heading).real, (self.slack / heading).imag
        aside -= _limited(aside, _FADING * abs(moved)).real
        self.slack = heading * complex(along + math.copysign(DRIFT * abs(moved), along), aside)


def _limited(change: complex, most: float) -> complex:
    return change if abs(change) <= most else change / abs(change) * most
