"""Picks one publisher's messages from a topic on which two take turns."""

import math
from collections import deque
from collections.abc import Sequence

from .poses import STANDING

_PATIENCE = 2.5  # [s] for the newest clock to be heard again, or else it has jumped back
_RECENT, _OFTEN = 50, 5  # messages, and how many of them must be late to be a publisher's
_MOST_DISAGREEMENT = 0.2  # of the speed
_FIX = "remap one of them"


class Publishers:
    """The one with the newest stamps counts, since to follow both would count time twice."""

    def __init__(self) -> None:
        self.faults: list[str] = []  # all that it has had
        self._newest, self._speed = -math.inf, 0.0
        self._held: list[float] = []  # the rows since the newest, which are behind it
        self._held_speed = 0.0
        self._recent: deque[tuple[float, float] | None] = deque(maxlen=_RECENT)

    def in_order(self, row: Sequence[float], speed: float) -> Sequence[float]:
        """The numbers of the rows that count now. A row starts with its stamp and its log time."""
        stamp, log_time, held = row[0], row[1], self._held
        if 0 < stamp < self._newest:
            held += row
            self._held_speed = speed
            if max(abs(stamp - held[0]), abs(log_time - held[1])) <= _PATIENCE:
                return ()
            row, held = held, []
        self._recent.append((self._speed, self._held_speed) if held else None)
        self._newest, self._speed, self._held = stamp or self._newest, speed, []
        if held and (fault := self.fault) and fault not in self.faults:
            self.faults.append(fault)
        return row

    @property
    def disagree(self) -> bool:
        if not (pairs := self._pairs()):
            return False
        slower, faster = sorted(sum(speeds) / len(pairs) for speeds in zip(*pairs))
        return faster - slower > _MOST_DISAGREEMENT * faster + STANDING

    @property
    def fault(self) -> str:
        if self.disagree:
            return f"Two nodes publish the odometry, and their speeds differ; {_FIX}."
        if self._pairs():
            return f"Two nodes publish the odometry, and the older stamps are not used; {_FIX}."
        return ""

    def _pairs(self) -> list[tuple[float, float]]:
        """The speeds of both, if there are two."""
        pairs = [*filter(None, self._recent)]
        return pairs if len(pairs) >= _OFTEN else []
