"""Where the pack has really cut out, which no model may talk down."""

import math
from dataclasses import dataclass

from .cell import MILD

_NEAR = 0.02  # [V] above the cut-off
_CHARGED = 0.1  # of a battery


@dataclass
class Stops:
    reading: float = 0.0
    celsius: float = MILD
    may_be_dying: bool = False  # it drives on a low battery, so silence may be a cut-out
    last: float = math.nan  # reading

    def see(self, reading: float, headroom: float, is_moving: bool, was_off: bool) -> float:
        """The reading at which it seems to have stopped, or 0.

        `headroom` is a cell's volts over its cut-off, or NaN.
        """
        has_died = self.may_be_dying and was_off and reading > self.last + _CHARGED
        stop, self.last = self.last if has_died else reading * (headroom <= _NEAR), reading
        if is_moving:
            self.reading = min(self.reading, reading)
        return stop
