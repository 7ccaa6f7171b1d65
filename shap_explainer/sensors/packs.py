"""The packs that share the battery's topic: which are in use, and which were swapped out."""

import math

from .. import limits
from ..errors import quoted
from .battery_state import BatteryState, Names

_NAMELESS = ("", "", "")
_MISSED_MESSAGES, _LATE_SECONDS = 3, 1.0  # after which a pack with a successor has stopped


class HeardPack:
    """One pack's newest message. Times are those of arrival."""

    def __init__(self, state: BatteryState, now: float, predecessors: list["HeardPack"]) -> None:
        self.state, self.serial = state, state.serial
        self.last_nonzero: BatteryState | None = None  # the last message that was not all zeros
        self.previous_percentage = math.nan  # of the message before
        self.last_other_percentage = math.nan  # before it last changed
        self.heard_at = self.fresh_at = now
        self.longest_gap: float | None = None  # None until its second message
        self.predecessors = predecessors  # it may have replaced one of these, all unheard since
        self._keep(state)

    def hear(self, state: BatteryState, now: float) -> None:
        # Stamps are compared only with each other, so any clock will do, even one that jumps back.
        if not state.stamp or state.stamp != self.state.stamp:
            self.fresh_at = now
        if state.percentage != self.state.percentage:
            self.last_other_percentage = self.state.percentage
        self.longest_gap = max(self.longest_gap or 0.0, now - self.heard_at)
        self.previous_percentage, self.heard_at = self.state.percentage, now
        self._keep(state)

    @property
    def label(self) -> str:
        return quoted(" ".join(filter(None, self.state.names)))

    def has_stopped(self, now: float, max_age: float) -> bool:
        gap = math.inf if self.longest_gap is None else self.longest_gap
        return now - self.heard_at > min(max_age, _MISSED_MESSAGES * gap + _LATE_SECONDS)

    def _keep(self, state: BatteryState) -> None:
        self.state = state
        if not state.is_zeros:
            self.last_nonzero = state


class Packs:
    """Packs differ in their names. Each new one can take the place of one that stops."""

    def __init__(self) -> None:
        self._packs: dict[Names, HeardPack] = {}
        self.overflowed_at = -math.inf

    def hear(self, state: BatteryState, now: float, max_age: float) -> HeardPack | None:
        """The pack that sent `state`, or None if it is one too many."""
        names, nameless = state.names, self._packs.get(_NAMELESS)
        # Zeros with no name are a driver's hiccup, and no pack of their own.
        if nameless and not nameless.last_nonzero and names != _NAMELESS:
            self._drop(nameless)
        if pack := self._packs.get(names):
            pack.hear(state, now)
            self._rule_out_as_predecessor(pack)
        elif len(self._packs) < limits.PACKS:
            pack = self._packs[names] = HeardPack(
                state, now, self._replaceable(state, now, max_age)
            )
        else:
            self.overflowed_at = now
        return pack

    def drop_swapped(self, now: float, max_age: float) -> None:
        for pack in [each for each in self._packs.values() if each.predecessors]:
            if old := next((p for p in pack.predecessors if p.has_stopped(now, max_age)), None):
                pack.predecessors = []
                self._drop(old)

    def reset(self, now: float, max_age: float) -> None:
        """Forget the silent packs, and the others' earlier percentages."""
        for pack in [*self._packs.values()]:
            pack.last_other_percentage = math.nan
            if now - pack.heard_at > max_age:
                self._drop(pack)

    def in_use(self) -> list[HeardPack]:
        """A new pack in a named slot displaces the old one, unless that is heard again."""
        packs = self._packs.values()
        displaced = [
            old
            for new in packs
            if len(new.predecessors) == 1 and new.state.location
            for old in new.predecessors
            if old.state.place == new.state.place
        ]
        return [pack for pack in packs if pack not in displaced]

    def _replaceable(self, new: BatteryState, now: float, max_age: float) -> list[HeardPack]:
        if new.is_zeros and new.names == _NAMELESS:
            return []
        packs = self.in_use()
        if in_its_place := [pack for pack in packs if pack.state.place == new.place]:
            return in_its_place
        newest = max((pack.heard_at for pack in packs), default=now)
        return [
            pack
            for pack in packs
            if newest - pack.heard_at <= max_age  # or it had fallen silent beside another
            # At the start, packs that run side by side also appear one after the other.
            and (pack.longest_gap is not None or pack.has_stopped(now, max_age))
        ]

    def _drop(self, pack: HeardPack) -> None:
        del self._packs[pack.state.names]
        self._rule_out_as_predecessor(pack)

    def _rule_out_as_predecessor(self, pack: HeardPack) -> None:
        for other in self._packs.values():
            if pack in other.predecessors:
                other.predecessors.remove(pack)
