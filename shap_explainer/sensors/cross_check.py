"""Checks an odometry's twist against its poses, a few metres at a time.

Vectors in the plane are complex numbers, so a product with a heading turns them.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .poses import STANDING

_SPAN_M, _SPAN_SECONDS, _SPAN_ROWS = 2.0, 2.0, 5  # a span has at least so many of each
_SPANS = 3  # in a row that must show the same, since a jump or a skid spoils one or two
_SLIP = 1.1  # the factor by which a sound twist may be off
_ROUGH = 0.7  # the share of a span's metres from which jumps and noise leave no sense in them
_FLICKER = 0.35  # the same for the changes of a twist that no poses bear out
_STRAIGHT = 0.7  # the least share of a span's path that its ends must be apart
_ACCELERATION = 1.0  # [m/s²] of a brisk robot
_NOISES = 3  # standard deviations
_ALIKE = 0.3  # of a vector's length, within which another points the same way

_FIX_TWIST = "have the driver give it in m/s, in child_frame_id"
_TOO_LOW = f"The odometry's twist is not used, as it is slower than the poses; {_FIX_TWIST}."
_TOO_HIGH = f"The odometry's twist is not used, as it is faster than the poses; {_FIX_TWIST}."
_IN_WORLD = f"The odometry's twist is not used, as it is in the world's frame; {_FIX_TWIST}."
_BACKWARD = f"The odometry's twist is not used, as it points against the poses; {_FIX_TWIST}."
_FLICKERS = "The odometry's twist is not used, as it flickers; let only one node publish it."
_FROZEN = "The odometry's poses are not used, as they stand while the twist moves; fill them in."
_ERRATIC = (
    "The odometry's poses are not used, as they jump about; give a smooth one, from one node."
)


class Finding:
    """What is wrong with the twist or with the poses, which changes when enough spans agree."""

    def __init__(self) -> None:
        self.fault = ""
        self._changes = [(0, "")]  # the row that first shows each fault, or its end
        self._suspected, self._since, self._count = "", 0, 0
        self._confirmed = 0  # the row up to which the present finding has been seen to hold

    def add(self, span: range, *faults: str) -> None:
        """The span fits any of these faults, of which the first is the likeliest."""
        if self.fault in faults:
            self._count, self._confirmed = 0, span.stop
            return
        if not self._count or self._suspected not in faults:
            self._suspected, self._since, self._count = faults[0], span.start, 0
        self._count += 1
        if self._count == _SPANS:
            # The rows between the evidence for the old and for the new are not trusted.
            self.change(self._confirmed if self._suspected else self._since, self._suspected)

    def interrupt(self) -> None:
        self._count = 0

    def change(self, row: int, fault: str) -> None:
        self.fault, self._count, self._confirmed = fault, 0, row
        self._changes.append((row, fault))

    def take(self, rows: range) -> tuple[Array, list[str]]:
        """Whether each of these latest rows is at fault, and the faults since the last call."""
        changes, self._changes = self._changes, [(0, self.fault)]
        is_faulty = np.zeros(len(rows), bool)
        for row, fault in changes:
            is_faulty[max(row - rows.start, 0) :] = bool(fault)
        return is_faulty, [*dict.fromkeys(fault for _, fault in changes if fault)]


@dataclass
class _Span:
    """Sums over a few metres of driving. All but the first two are in metres."""

    first_row: int
    seconds: float = 0.0
    moved: complex = 0j  # by the poses
    path: float = 0.0  # by the poses
    slack: float = 0.0  # how much of that may be noise and jumps
    manoeuvres: float = 0.0  # how much of the slack may as well be real changes of speed
    twisted: complex = 0j  # by the twist as it comes
    reckoned: complex = 0j  # by the twist, turned by the heading
    flicker: float = 0.0  # the twist's changes from row to row

    @property
    def twist_m(self) -> float:
        """A heading may be unfilled, and a holonomic robot may spin as it goes."""
        return max(abs(self.twisted), abs(self.reckoned))

    def twist_faults(self) -> tuple[str, ...]:
        """Those that fit, where "" is a sound twist. There are none if the span cannot tell."""
        net, metres = abs(self.moved), self.twist_m
        if net < _STRAIGHT * self.path:
            return ()
        if metres * _SLIP < net - self.slack:
            return (_TOO_LOW,)
        if metres / _SLIP > self.path + self.slack:
            return (_TOO_HIGH,)
        if not net / _SLIP <= metres <= self.path * _SLIP:
            return ()
        if abs(self.twisted - self.moved) < _ALIKE * net:
            # Heading along x, the two frames are the same.
            is_alike = abs(self.reckoned - self.moved) < 2 * _ALIKE * net
            return ("", _IN_WORLD) if is_alike else (_IN_WORLD,)
        has_heading = self.reckoned != self.twisted
        return (
            _BACKWARD if has_heading and abs(self.reckoned + self.moved) < _ALIKE * net else "",
        )


class CrossCheck:
    """Poses that move smoothly are believed before the twist, and any others are not."""

    def __init__(self) -> None:
        self.twist, self.poses = Finding(), Finding()
        self.rows = 0  # that have been added
        self._span, self._last_twist, self._last_velocity = _Span(0), 0j, 0j

    def add(
        self, seconds: float, twist: complex, heading: complex, velocity: complex, noise: float
    ) -> None:
        """`velocity` and its `noise` are those of the poses, in the world's frame."""
        span, self.rows = self._span, self.rows + 1
        span.seconds += seconds
        span.twisted += twist * seconds
        span.reckoned += twist * heading * seconds
        span.flicker += abs(twist - self._last_twist) * seconds
        if abs(velocity) >= STANDING:
            span.moved += velocity * seconds
            span.path += abs(velocity) * seconds
            change = abs(velocity - self._last_velocity)
            span.slack += (change + _NOISES * noise) * seconds
            span.manoeuvres += min(change, _ACCELERATION * seconds) * seconds
        self._last_twist, self._last_velocity = twist, velocity
        if span.seconds < _SPAN_SECONDS or self.rows - span.first_row < _SPAN_ROWS:
            return
        if max(span.path, span.twist_m) >= _SPAN_M:
            self._judge(span)
        elif span.seconds < _SPAN_M / STANDING:
            return
        elif self.poses.fault == _ERRATIC:  # a robot in doubt may not be sent off to show more
            self.poses.change(span.first_row, "")
        self._span = _Span(self.rows)

    def _judge(self, span: _Span) -> None:
        rows = range(span.first_row, self.rows)
        if not span.path:
            self.poses.add(rows, _FROZEN)
        elif span.slack - span.manoeuvres > _ROUGH * span.path:
            self.poses.add(rows, _ERRATIC)
            if span.flicker > _FLICKER * span.twist_m and span.twist_m > STANDING * span.seconds:
                self.twist.add(rows, _FLICKERS)
            else:
                self.twist.interrupt()
        else:
            self.poses.add(rows, "")
            if faults := span.twist_faults():
                self.twist.add(rows, *faults)
