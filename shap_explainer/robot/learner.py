"""Learns the battery's wear from outcomes, and keeps what it has learnt in `state_dir`."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..answers.causes import Status
from ..answers.explanation import Explanation
from ..answers.spec import ModelInfo
from ..explainer import Explainer
from ..formats.definitions import Fields
from ..formats.newest import (
    LOST,
    MISSION_ID_LENGTH,
    NEW,
    VERSION,
    AnswerSummary,
    Event,
    Outcome,
    OutcomeStatus,
    Wear,
    learn,
    wear_fields,
)
from .diagnostics import DiagnosticTasks
from .disk import Disk
from .open_missions import OpenMissions
from .state import StateFile, StateFolder
from .wear_tally import WearTally

_FILE = StateFile("wear.json")
_EXAMPLES = 20  # missions on which a new model is compared with the old
# These may be followed by a corrected outcome.
_LEAVES_IT_OPEN = (OutcomeStatus.BAD_MINUTES, OutcomeStatus.BAD_CHARGE, OutcomeStatus.IMPLAUSIBLE)
# The fields of a Wear message that only some events fill.
_BLANK: Fields = {"earlier_run_id": "", "earlier_number": 0, "rescale": 1.0, "lesson": 0}
_BLANK |= Outcome("", 0.0, 0.0)._asdict() | AnswerSummary()._asdict()


class Learner:
    """Each change is saved, and then given as the fields of a Wear message."""

    def __init__(
        self, tasks: DiagnosticTasks, disk: Disk, folder: StateFolder | None, run_id: str
    ) -> None:
        self.wear, self.number = NEW, 0
        self._disk, self._folder, self._run_id = disk, folder, run_id
        self._model_id = ""
        self._examples: deque[tuple[dict[str, float], float]] = deque(maxlen=_EXAMPLES)
        self._missions = OpenMissions(folder)
        self._tally = WearTally(tasks, lambda: self.wear, folder.path if folder else None)
        self._unsaved: deque[Fields] = deque(maxlen=1)
        self._must_set_aside = False

    def start(self, model: ModelInfo) -> list[Fields]:
        self._model_id, self._tally.model = model.model_id, model
        if self._missions.is_damaged:
            self._tally.damage = "the list of open missions was damaged, and is set aside"
        saved = self._folder.read(_FILE) if self._folder else None
        if saved and (saved.is_damaged or saved.is_torn):
            self._must_set_aside = True
            return [self._changed(Event.LOST, LOST)]
        if not saved or not saved.data or (wear := Wear(**saved.data[0]["wear"])) == NEW:
            return []
        state = saved.data[0]
        self._model_id = state["model_id"]
        self._examples.extend(state["examples"])
        earlier = {"earlier_run_id": state["run_id"], "earlier_number": state["number"]}
        return [self._changed(Event.START, wear, **earlier)]

    def use(self, explainer: Explainer) -> list[Fields]:
        """Carry the wear over, so that the battery is expected to deliver the same minutes."""
        is_same = explainer.info.model_id == self._model_id
        self._model_id, self._tally.model = explainer.info.model_id, explainer.info
        if is_same or not self.wear.outcomes:
            return []
        again = [(v, old, explainer.answer([*v], [*v.values()])) for v, old in self._examples]
        usable = [
            (v, old, new.predicted_minutes) for v, old, new in again if new.status is Status.OK
        ]
        ratios = sorted(old / new for _, old, new in usable)
        rescale = ratios[(len(ratios) - 1) // 2] if ratios else math.nan
        self._examples = deque(((values, new) for values, _, new in usable), _EXAMPLES)
        return [self._changed(Event.NEW_MODEL, self.wear.for_new_model(rescale), rescale=rescale)]

    def remember(self, result: Explanation, sequence: int) -> None:
        if result.mission_id:
            names = result.model.names[: len(result.inputs)]
            answered = AnswerSummary.of(result, self._run_id, sequence, names, result.inputs)
            self._missions.note(result.mission_id, answered)

    def hear(self, outcome: Outcome | None) -> Fields:
        """`outcome` is None for a message that could not be decoded."""
        found = self._missions.find(outcome.mission_id) if outcome else OutcomeStatus.UNREADABLE
        outcome = outcome or Outcome("", math.nan, math.nan)
        if isinstance(found, OutcomeStatus):
            status, wear, answered = found, self.wear, AnswerSummary()
        else:
            (status, wear), answered = learn(self.wear, self._model_id, found, outcome), found
            if status not in _LEAVES_IT_OPEN:
                self._missions.note(outcome.mission_id, None)
        if status is OutcomeStatus.LEARNT:
            self._examples.append(
                (dict(zip(answered.names, answered.values)), answered.predicted_minutes)
            )
        self._tally.add(status)
        outcome = outcome._replace(mission_id=outcome.mission_id[:MISSION_ID_LENGTH])
        details = outcome._asdict() | answered._asdict()
        return self._changed(Event.OUTCOME, wear, lesson=int(status), **details)

    def reset(self) -> Fields:
        self._examples.clear()
        self._tally.damage = ""
        return self._changed(Event.RESET, NEW)

    @property
    def fault(self) -> str:
        """Why the last change could not be saved."""
        return self._tally.fault

    def save_missions(self) -> None:
        """Hand them to the system, which keeps them if the node is killed."""
        if self._missions.has_unsaved and not (self.fault or self._disk.is_stalled):
            self._disk.later(self._attempt(sync=False))

    def maintain(self) -> None:
        """Sync the open missions, and retry what has failed."""
        if self._missions.has_unsynced or self._unsaved:
            self._disk.later(self._attempt(sync=True))

    def close(self) -> None:
        self.maintain()
        if self._folder:
            self._disk.later(self._folder.release)

    def _changed(self, event: Event, wear: Wear, **details: Any) -> Fields:
        is_new = wear != self.wear or event is not Event.OUTCOME
        self.wear, self.number = wear, self.number + 1
        if self._folder and is_new:
            state = {
                "wear": wear._asdict(),
                "model_id": self._model_id,
                "examples": [*self._examples],
            }
            self._unsaved.append(state | {"run_id": self._run_id, "number": self.number})
            # During a stall the newest state waits for `maintain`, and nothing piles up.
            if not self._disk.is_stalled:
                self._disk.now(self._attempt(sync=True))
        about = {"format_version": VERSION, "number": self.number, "event": int(event)}
        return _BLANK | about | {"model_id": self._model_id} | wear_fields(wear) | details

    def _attempt(self, sync: bool) -> Callable[[], bool]:
        def save() -> bool:
            try:
                # Missions first: a crash between the two then cannot learn an outcome twice.
                if self._missions.has_unsynced:
                    self._missions.save(sync)
                if sync and self._folder and self._unsaved:
                    self._save_wear(self._folder)
            except OSError as error:
                self._tally.fault = str(error)
                return False
            self._tally.fault = self._tally.fault if self._unsaved else ""
            return True

        return save

    def _save_wear(self, folder: StateFolder) -> None:
        if self._must_set_aside:
            folder.set_aside(_FILE)
            self._must_set_aside = False
        state = self._unsaved[0]
        folder.replace(_FILE, [state])
        with suppress(ValueError):  # a newer one has taken its place
            self._unsaved.remove(state)
