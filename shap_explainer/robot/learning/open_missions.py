"""The answers that wait for their outcomes, with a journal that outlives a restart."""

import math
from collections import deque
from typing import Any

from ... import limits
from ...battery.outcomes import AnswerSummary, Outcome
from ...codes import OutcomeStatus
from ..state import StateFile, StateFolder
from .asked import Ask, OpenMission


def _with_asks(old: list[Any]) -> list[Any]:
    mission_id, answer = old
    if not answer:
        return old
    ask = [0.0, math.nan, "", 0, [answer[6], answer[6]], [math.inf, 0.0]]
    return [mission_id, [answer, [ask], [math.nan, 0.0], []]]


_FILE = StateFile("missions.jsonl", [_with_asks])


class OpenMissions:
    def __init__(self, folder: StateFolder | None) -> None:
        self._folder = folder
        self._missions: dict[str, OpenMission | None] = {}  # oldest first; None once it is over
        self._unsaved: deque[tuple[str, OpenMission | None]] = deque(maxlen=limits.OPEN_MISSIONS)
        self._lines = 0  # in the journal; 0 when that must be written afresh
        self._is_synced = True
        self.is_damaged = self._must_set_aside = False
        if folder:
            journal = folder.read(_FILE)
            self.is_damaged = self._must_set_aside = journal.is_damaged
            for mission_id, fields in journal.data:
                self._put(mission_id, _from_json(*fields) if fields else None)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved) or self._must_set_aside

    @property
    def has_unsynced(self) -> bool:
        return self.has_unsaved or not self._is_synced

    def find(self, outcome: Outcome) -> OpenMission | OutcomeStatus:
        if outcome.mission_id not in self._missions:
            return OutcomeStatus.UNKNOWN_ID
        mission = self._missions[outcome.mission_id]
        is_open = mission and (*mission.reported,) != outcome[1:]
        return mission if mission and is_open else OutcomeStatus.REPEATED

    def add(self, mission_id: str, mission: OpenMission) -> None:
        earlier = self._missions.get(mission_id)
        self.replace(mission_id, earlier.followed_by(mission) if earlier else mission)

    def replace(self, mission_id: str, mission: OpenMission | None) -> None:
        """None closes the mission."""
        self._put(mission_id, mission)
        if self._folder:
            self._unsaved.append((mission_id, mission))

    def forget_pack(self, pack: str) -> None:
        """Outcomes of what was asked so far may be of the pack that this one has replaced."""
        for mission_id, mission in [*self._missions.items()]:
            if mission:
                asks = [
                    ask._replace(pack=None) if ask.pack in ("", pack) else ask
                    for ask in mission.asks
                ]
                self.replace(mission_id, mission._replace(asks=asks))

    def save(self, sync: bool) -> None:
        """On the writing thread."""
        if not self._folder:
            return
        if self._must_set_aside:
            self._folder.set_aside(_FILE)
            self._must_set_aside = False
        new = [self._unsaved.popleft() for _ in range(len(self._unsaved))]
        # A full queue may have dropped some, and a failed write may have left half a line.
        lines, self._lines, self._is_synced = self._lines, 0, False
        if lines and len(new) < limits.OPEN_MISSIONS and lines < 4 * limits.OPEN_MISSIONS:
            self._folder.append(_FILE, new, sync)
            self._lines, self._is_synced = lines + len(new), sync
        else:
            entries = list(self._missions.copy().items()) or [("", None)]
            self._folder.replace(_FILE, entries)
            self._lines, self._is_synced = len(entries), True

    def _put(self, mission_id: str, mission: OpenMission | None) -> None:
        if mission:
            self._missions.pop(mission_id, None)
        self._missions[mission_id] = mission
        if len(self._missions) > limits.OPEN_MISSIONS:
            del self._missions[next(iter(self._missions))]


def _from_json(answer: list[Any], asks: list[Any], *rest: Any) -> OpenMission:
    """Each run counts its own top-ups."""
    return OpenMission(
        AnswerSummary(*answer), [Ask(*ask)._replace(top_ups=0) for ask in asks], *rest
    )
