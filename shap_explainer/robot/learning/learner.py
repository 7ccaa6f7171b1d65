"""Turns outcomes, new models and swapped packs into changes of the wear."""

import math
from collections.abc import Iterator, Sequence

from ...answers.explanation import Explanation
from ...battery.outcomes import AnswerSummary, Circumstances, Outcome, counted_minutes, learn
from ...battery.wear import NEW, Wear
from ...codes import Event, OutcomeStatus
from ...explainer import Explainer
from ...formats.definitions import VERSION
from ...formats.messages import WearBody
from ...rules.requests import MISSION_ID_LENGTH
from ..diagnostics import DiagnosticTasks
from ..disk import Disk
from ..readings import BatteryReading
from ..state import StateFolder
from .asked import Ask, OpenMission, TopUps, circumstances
from .history import PackWear
from .saving import Saved
from .tally import WearTally

# These may be followed by a corrected outcome.
_LEAVES_IT_OPEN = (OutcomeStatus.BAD_MINUTES, OutcomeStatus.BAD_CHARGE, OutcomeStatus.IMPLAUSIBLE)
# These only take up a saved state, and must not replace it before what follows them is applied.
_TELL_NOTHING_NEW = (Event.START, Event.KNOWN_PACK)
_CAPACITY_STEP = 0.02  # a smaller change is the driver's noise
_PUBLISHED = ["health", "margin_share", "level", "scatter", "weight", "short_share", "outcomes"]
_PUBLISHED += ["is_lost", "margin_hold", "unconfirmed", "used_since_loss", "reported_capacity"]
_PUBLISHED += ["overrun", "plan_margin"]
# Only earlier formats fill these fields of a Wear message.
_RETIRED = ["stretch", "trend", "level_weight", "suspect_weight", "suspect_level", "pool_expected"]
_RETIRED += ["pool_safe", "pool_used", "usual_pool", "plan_scatter", "plan_stretch", "plan_weight"]
# The fields of a Wear message that only some events fill.
_BLANK: dict[str, object] = {"earlier_run_id": "", "earlier_number": 0, "lesson": 0}
_BLANK |= {"rescale": 1.0, "counted_minutes": math.nan} | Outcome("", 0.0, 0.0)._asdict()
_BLANK |= AnswerSummary()._asdict() | Circumstances()._asdict() | dict.fromkeys(_RETIRED, 0.0)


class Learner:
    """Each change is saved, and then given as the fields of a Wear message."""

    def __init__(
        self, diagnostics: DiagnosticTasks, disk: Disk, folder: StateFolder | None, run_id: str
    ) -> None:
        self.number, self._run_id = 0, run_id
        self._robots_own = Saved(disk, folder)
        # Until a model is chosen, the example learns in memory and leaves the robot's state alone.
        self.saved = Saved(disk, None)
        self._top_ups = TopUps()
        self._tally = WearTally(diagnostics, lambda: self.saved)

    @property
    def wear(self) -> Wear:
        return self.saved.history.current.wear

    @property
    def has_chosen_model(self) -> bool:
        return self.saved is self._robots_own

    def use(self, explainer: Explainer, is_chosen: bool) -> Iterator[WearBody]:
        """Carry the wear over, so that the battery is expected to deliver the same minutes."""
        self._explainer, self._tally.model = explainer, explainer.info
        if is_chosen and not self.has_chosen_model:
            self.saved = self._robots_own
            yield from self._resume(explainer.info.model_id)
        if (rescale := self.saved.history.change_model(explainer)) is None:
            return
        if self.wear.outcomes:
            yield self._for_new_model(rescale)
        else:
            self.saved.save(self.saved.history)  # for the other packs

    def follow(self, battery: BatteryReading, seconds: float) -> Iterator[WearBody]:
        """Change to the pack that is in the robot, and to the capacity that it reports."""
        self.note_top_ups(battery, seconds)
        if (pack := "+".join(battery.serials)) and pack != self.saved.history.pack:
            yield from self._change_pack(pack)
        if (
            abs((share := min(battery.capacity_share, 1.0)) - self.wear.reported_capacity)
            >= _CAPACITY_STEP
        ):
            yield self._changed(Event.CAPACITY, self.wear.with_capacity(share))

    def return_to(self, serials: Sequence[str]) -> Iterator[WearBody]:
        """Change to the packs that drove a mission, which may be out of the robot by its end."""
        if not {*serials} <= {*self.saved.history.pack.split("+")}:
            yield from self._change_pack("+".join(serials))

    def note_top_ups(self, battery: BatteryReading, seconds: float) -> None:
        """From any thread, and often, so that their time is known."""
        if battery.top_ups > self._top_ups.seen:
            self._top_ups = TopUps(battery.top_ups, seconds)

    def summary(self, result: Explanation, sequence: int) -> AnswerSummary:
        values = result.values
        return AnswerSummary.of(result, self._run_id, sequence, [*values], [*values.values()])

    def remember(
        self, result: Explanation, sequence: int, battery: BatteryReading, seconds: float
    ) -> None:
        if not result.mission_id:
            return
        answer, route = self.summary(result, sequence), result.route
        charge = result.charge if math.isnan(battery.charge) else battery.charge
        ask = Ask.of(result, seconds, charge, self.saved.history.pack, self._top_ups.seen)
        standing = (
            [float(route.standing.sum()), float(route.standing_cost.sum())]
            if route
            else [math.nan, 0.0]
        )
        self.saved.missions.add(result.mission_id, OpenMission(answer, [ask], standing))

    def hear(self, outcome: Outcome | None, seconds: float, was_followed: bool = False) -> WearBody:
        """`outcome` is None for a message that could not be decoded."""
        found = self.saved.missions.find(outcome) if outcome else OutcomeStatus.UNREADABLE
        found = OutcomeStatus.FOLLOWED if was_followed else found
        outcome = outcome or Outcome("", math.nan, math.nan)
        if isinstance(found, OutcomeStatus):
            details = outcome._asdict() | {"mission_id": outcome.mission_id[:MISSION_ID_LENGTH]}
            self._tally.add(found)
            return self._changed(Event.OUTCOME, self.wear, lesson=int(found), **details)

        history, start = self.saved.history, seconds - 60 * outcome.minutes
        asks = found.may_have_driven(start)
        seen = circumstances(found, asks, outcome.minutes, start, history.pack, self._top_ups)
        status, wear = learn(self.wear, history.model_id, found.answer, outcome, seen)
        if status not in _LEAVES_IT_OPEN:
            self.saved.missions.replace(
                outcome.mission_id, found.after(outcome) if asks[1:] else None
            )
        self._tally.add(status)
        return self._learnt(status, wear, found.answer, outcome, seen)

    def conclude(
        self, outcome: Outcome, answer: AnswerSummary, seen: Circumstances, latest: AnswerSummary
    ) -> WearBody:
        """Of a followed mission. If that teaches nothing, the fleet's outcome still may.

        `answer` is its first and `latest` its last. An answer after that is of another mission.
        """
        status, wear = learn(self.wear, self.saved.history.model_id, answer, outcome, seen)
        if wear != self.wear:
            self.saved.history.last_followed = answer[:2]
        found = self.saved.missions.find(outcome)
        if wear.outcomes > self.wear.outcomes and isinstance(found, OpenMission):
            later = None if found.answer[:2] == latest[:2] else found._replace(asks=found.asks[-1:])
            self.saved.missions.replace(outcome.mission_id, later)
        return self._learnt(status, wear, answer, outcome, seen)

    def has_concluded(self, answer: AnswerSummary) -> bool:
        """This is saved with the wear, so no crash can have a mission learnt from twice."""
        return answer[:2] == self.saved.history.last_followed

    def reset(self) -> WearBody:
        self.saved.missions.forget_pack(self.saved.history.pack)
        return self._changed(Event.RESET, NEW)

    def _learnt(
        self,
        status: OutcomeStatus,
        wear: Wear,
        answer: AnswerSummary,
        outcome: Outcome,
        seen: Circumstances,
    ) -> WearBody:
        if wear.outcomes > self.wear.outcomes:
            self.saved.history.add_example(self._explainer, answer)
        details = outcome._asdict() | answer._asdict() | seen._asdict()
        details["counted_minutes"] = counted_minutes(answer, outcome.minutes, seen)
        return self._changed(Event.OUTCOME, wear, lesson=int(status), **details)

    def _resume(self, model_id: str) -> Iterator[WearBody]:
        saved, history = self.saved, self.saved.history
        history.model_id = history.model_id or model_id
        if not saved.loss and saved.could_be_outdated:
            saved.loss = "state_dir cannot be written, so what is in it may be out of date"
        state = history.current
        if state.wear != NEW:
            yield self._changed(Event.START, state.wear, **_earlier(state))
        elif self.number:
            yield self._changed(Event.RESET, NEW)
        if saved.loss:
            history.doubt_other_packs()
            yield self._changed(Event.LOST, self.wear.lost())

    def _change_pack(self, pack: str) -> Iterator[WearBody]:
        history, before = self.saved.history, self.wear
        state, history.pack = history.best_guess(pack), pack
        if state and state.number:
            yield self._changed(Event.KNOWN_PACK, state.wear, **_earlier(state))
        elif before != NEW:
            yield self._changed(Event.NEW_PACK, before.for_new_pack())
        if state and state.rescale is not None:
            yield self._for_new_model(state.rescale)
        elif state:
            self.saved.save(history)  # so that a restart knows which pack is in the robot

    def _for_new_model(self, rescale: float) -> WearBody:
        return self._changed(Event.NEW_MODEL, self.wear.for_new_model(rescale), rescale=rescale)

    def _changed(self, event: Event, wear: Wear, **details: object) -> WearBody:
        history, is_new = self.saved.history, wear != self.wear or event is not Event.OUTCOME
        self.number += 1
        if is_new:
            history.keep(PackWear(wear, self._run_id, self.number))
        if is_new and event not in _TELL_NOTHING_NEW:
            self.saved.save(history)
        about: dict[str, object] = {
            "format_version": VERSION,
            "number": self.number,
            "event": int(event),
        }
        about |= {"model_id": history.model_id, "pack": history.pack}
        about |= {name: getattr(wear, name) for name in _PUBLISHED}
        return WearBody(_BLANK | about | details)


def _earlier(state: PackWear) -> dict[str, object]:
    return {"earlier_run_id": state.run_id, "earlier_number": state.number}
