"""The one test of whether the robot is charging, and what a spell on the charger teaches."""

import math
from dataclasses import dataclass, field

Spell = tuple[list[tuple[float, float]], float]  # as `Charger.after` takes it

_CLIMB = 0.03  # more than a gauge jitters
_MARK = 0.0095  # of a battery, between the moments that are kept of a spell
_RECOVERY = 0.1  # more than a gauge recovers in a stop
_SWAP = 0.11  # more than any gauge's step
_LEAST_SPELL, _LEAST_MARKS, _LEAST_MINUTES = 0.05, 3, 2.0  # less is a gauge that recovers
_HELD_MINUTES = 30.0  # with no rise: the charger has finished


@dataclass
class Charging:
    is_plugged_in: bool = False  # by the driver's word, or by a current that flows in
    low: float = math.inf  # since the last top-up
    last: float = math.inf
    plugged_in_at: float = math.inf  # the charge by then, until a rise is counted
    minutes: float = 0.0  # of this spell
    marks: list[tuple[float, float]] = field(default_factory=list)  # its rises, with their minutes
    celsius: float = math.nan  # as it began
    gained: float = 0.0  # while plugged in, since the robot last moved
    is_always_plugged_in: bool = False  # some drivers say so while the robot drives

    @property
    def is_charging(self) -> bool:
        """Also on a dock of which the driver says nothing."""
        return self.is_plugged_in or self._risen >= _CLIMB

    @property
    def has_charged(self) -> bool:
        """In this stop, for certain. A swap is no charging, and nor is a gauge that recovers."""
        return self._risen >= _RECOVERY or (self.gained > _MARK and not self.is_always_plugged_in)

    def see(self, charge: float, is_plugged_in: bool) -> bool:
        """Returns whether that is a top-up."""
        if not is_plugged_in:
            self.plugged_in_at = math.inf
        elif not self.is_plugged_in:
            self.plugged_in_at = min(charge, self.last)
        is_top_up = round(charge - self.low, 6) >= _CLIMB or charge > self.plugged_in_at
        if is_top_up:
            self.low, self.plugged_in_at = charge, math.inf
        self.low, self.is_plugged_in = min(self.low, charge), is_plugged_in
        return is_top_up

    def time(self, charge: float, seconds: float, celsius: float, is_moving: bool) -> Spell | None:
        """Gives the spell that this ends, if it can be learnt from."""
        self.minutes += seconds / 60
        if is_moving:
            self.gained, self.is_always_plugged_in = 0.0, self.is_plugged_in
        elif self.is_plugged_in and math.isfinite(charge - self.last):
            self.gained += charge - self.last
        top, since = self.marks[-1] if self.marks else (self.last, self.minutes)
        rise, self.last, ended = charge - top, charge, None
        if is_moving or not (-_CLIMB < rise < _SWAP and self.minutes - since <= _HELD_MINUTES):
            ended, self.marks, self.minutes = self.spell, [], 0.0
        elif rise >= (_MARK if self.marks else 1e-9):
            self.celsius = self.celsius if self.marks else celsius
            self.marks.append((charge, self.minutes))
        return ended

    @property
    def spell(self) -> Spell | None:
        if len(self.marks) < _LEAST_MARKS or self._risen < _LEAST_SPELL:
            return None
        is_long = self.marks[-1][1] - self.marks[0][1] >= _LEAST_MINUTES
        return (self.marks, self.celsius) if is_long else None

    @property
    def _risen(self) -> float:
        return self.marks[-1][0] - self.marks[0][0] if self.marks else 0.0
