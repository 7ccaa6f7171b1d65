"""The answers that wait for their outcomes, with a journal that outlives a restart."""

from collections import deque

from .. import limits
from ..formats.newest import AnswerSummary, OutcomeStatus
from .state import StateFile, StateFolder

_FILE = StateFile("missions.jsonl")


class OpenMissions:
    def __init__(self, folder: StateFolder | None) -> None:
        self._folder = folder
        self._answers: dict[
            str, AnswerSummary | None
        ] = {}  # oldest first; None once it has its outcome
        self._unsaved: deque[tuple[str, AnswerSummary | None]] = deque(maxlen=limits.OPEN_MISSIONS)
        self._lines = 0  # in the journal; 0 when that must be written afresh
        self._is_synced = True
        self.is_damaged = self._must_set_aside = False
        if folder:
            journal = folder.read(_FILE)
            self.is_damaged = self._must_set_aside = journal.is_damaged
            for mission_id, fields in journal.data:
                self._put(mission_id, AnswerSummary(*fields) if fields else None)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved) or self._must_set_aside

    @property
    def has_unsynced(self) -> bool:
        return self.has_unsaved or not self._is_synced

    def find(self, mission_id: str) -> AnswerSummary | OutcomeStatus:
        if mission_id not in self._answers:
            return OutcomeStatus.UNKNOWN_ID
        return self._answers[mission_id] or OutcomeStatus.REPEATED

    def note(self, mission_id: str, answered: AnswerSummary | None) -> None:
        """Open a mission, or with None close it."""
        self._put(mission_id, answered)
        if self._folder:
            self._unsaved.append((mission_id, answered))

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
            entries = list(self._answers.copy().items()) or [("", None)]
            self._folder.replace(_FILE, entries)
            self._lines, self._is_synced = len(entries), True

    def _put(self, mission_id: str, answered: AnswerSummary | None) -> None:
        if answered:
            self._answers.pop(mission_id, None)
        self._answers[mission_id] = answered
        if len(self._answers) > limits.OPEN_MISSIONS:
            del self._answers[next(iter(self._answers))]
