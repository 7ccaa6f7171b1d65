"""Chooses what is worth showing of the progress that each robot sends every second."""

import re
from dataclasses import dataclass, field

from ..formats.messages import DebriefFields, ExplanationFields, ProgressFields
from .underway import advice_on_the_way, change_lines, debrief_lines, progress_line, silence_line

SILENT_SECONDS = 5.0
_LINES_A_MISSION = 10


@dataclass
class _Running:
    last: ProgressFields
    heard_at: float
    most_minutes: float = 0.0  # the most minutes that were ever left
    tenth: int = 0
    advised: set[str] = field(default_factory=set)  # since the verdict changed, without the numbers

    def has_new_advice(self) -> bool:
        """Its numbers change all the time, and each stop turns metres into minutes and back."""
        kinds = {re.sub(r"[\d,.]+", "", text) for text in advice_on_the_way(self.last)}
        is_new, self.advised = bool(kinds - self.advised), self.advised | kinds
        return is_new

    def has_passed_a_tenth(self) -> bool:
        driven, metres = self.last["driven_m"], self.last["remaining_m"]
        self.most_minutes = max(self.most_minutes, minutes := self.last["remaining_minutes"])
        if metres > 0 and driven >= 0:
            done = driven / (driven + metres)
        else:
            done = 1 - minutes / self.most_minutes if self.most_minutes else 0.0
        before = self.tenth
        if 0 <= done <= 1:
            self.tenth = max(before, int(done * _LINES_A_MISSION))
        return self.tenth > before


class Commentary:
    """Each method gives the lines to show. `now` is in seconds, on any steady clock."""

    def __init__(self) -> None:
        self._running: dict[str, _Running] = {}
        self._ended: dict[str, tuple[DebriefFields, float]] = {}

    def progress(self, node: str, progress: ProgressFields, now: float) -> list[str]:
        debrief, ended_at = self._ended.get(node, (None, now))
        # The topics are apart, so a mission's last progress can come after its debrief.
        if debrief and now < ended_at + SILENT_SECONDS and ends_mission(debrief, progress):
            return []
        running = self._running.get(node)
        is_new = not running or is_another_mission(progress, running.last)
        if is_new or not running:
            running = self._running[node] = _Running(progress, now)
        last = running.last
        is_change = progress["verdict"] != last["verdict"] or progress["causes"] != last["causes"]
        running.last, running.heard_at = progress, now
        has_passed_a_tenth = running.has_passed_a_tenth()
        if is_change:
            running.advised.clear()
        if running.has_new_advice() or is_new or is_change:
            return change_lines(progress)
        return [progress_line(progress)] if has_passed_a_tenth else []

    def debrief(self, node: str, debrief: DebriefFields, now: float) -> list[str]:
        if node in self._running and ends_mission(debrief, self._running[node].last):
            del self._running[node]
        self._ended[node] = debrief, now
        return ["", *debrief_lines(debrief)]

    def silences(self, now: float) -> list[str]:
        """A verdict must not stay the last word once nothing renews it."""
        silent = [n for n, each in self._running.items() if now >= each.heard_at + SILENT_SECONDS]
        return [silence_line(self._running.pop(node).last, SILENT_SECONDS) for node in silent]


def is_another_mission(progress: ProgressFields, before: ProgressFields) -> bool:
    has_other_id = progress["mission_id"] != before["mission_id"]
    return has_other_id or progress["driven_m"] < before["driven_m"]


def ends_mission(debrief: DebriefFields, message: ProgressFields | ExplanationFields) -> bool:
    is_later = debrief["header"][:2] >= message["header"][:2]
    return is_later and debrief["mission_id"] == message["mission_id"]
