"""All that the page knows of one robot. A verdict is shown only while the robot renews it."""

import math
from collections import deque
from typing import Any, NamedTuple

from ..codes import Ending, Verdict
from ..errors import printable
from ..formats.definitions import CARD, DEBRIEF, EXPLANATION, PROGRESS, Fields
from ..robot.diagnostics import Level, Report
from ..rules.verdict import BatteryEstimate, spare_charge
from ..spec.model import COMPARED_WITH
from ..views.commentary import ends_mission, is_another_mission
from ..views.spreadsheet import label
from .models import Model
from .trail import Trail

SILENT_SECONDS = 4.0
FINE, LOOK, ACT = Level.OK, Level.WARN, Level.ERROR
_ASKED_SECONDS = 600  # for which an answer is shown, if its mission does not start
_CATCH_UP_SECONDS = 1.5  # until `battery_at_end` allows for a new answer
_DEBRIEFS, _ADVICE_SHOWN, _LEGS_SHOWN, _TEXT_LENGTH = 5, 5, 100, 500
_OF_A_DEBRIEF = ("mission_id", "summary", "planned_use", "actual_use", "names", "shares", "covered")
_ATTENTION = {Verdict.ENOUGH: FINE, Verdict.SHORT: ACT}


class Situation(NamedTuple):
    state: str
    attention: Level = FINE
    verdict: Verdict | None = None
    mission_id: str = ""
    summary: str = ""
    reason: str = ""
    advice: tuple[str, ...] = ()


class Robot:
    """`now` is in seconds, on any steady clock."""

    def __init__(self, node: str, now: float) -> None:
        self.node, self.name = node, node.rpartition("/")[0].strip("/") or node
        self.model: Model | None = None
        self.heard_at = now
        self._reports: dict[str, Report] = {}
        self._clock_seconds = 0  # the robot's own, by its diagnostics
        self._answer: Fields | None = None  # the latest with a need
        self._followed: Fields | None = None  # the one that the running mission goes by
        self._shown: Fields | None = None  # the latest of those, or a later verdict on the way
        self._progress: Fields | None = None  # until its mission is debriefed
        self._trail: Trail | None = None
        self._debriefs: deque[Fields] = deque(maxlen=_DEBRIEFS)
        self._answered_at = self._progress_at = self._spare_at = -math.inf
        self._spare, self._revision = 0.0, 0

    def hear(self, kind: str, fields: Fields, now: float) -> None:
        self.name = fields.get("robot") or self.name
        if kind == PROGRESS:
            self._hear_progress(fields, now)
            return
        self._revision += 1
        if kind == CARD:
            self.model = Model.of(fields)
        elif kind == DEBRIEF:
            self._debriefs.append(fields | {"planned": (), "driven": ()})
            if self._progress and ends_mission(fields, self._progress):
                self._progress = None
        elif kind == EXPLANATION and fields["needed_minutes"] > 0:
            self._answer, self._answered_at = fields, now
            if not self._progress or fields["mission_id"] == self._progress["mission_id"]:
                self._shown = fields

    def hear_reports(self, reports: dict[str, Report], clock_seconds: int, now: float) -> None:
        self._reports, self._clock_seconds, self.heard_at = reports, clock_seconds, now
        if "answers" in reports:
            self.name = str(reports["answers"].values.get("robot", self.name))

    def hear_spare_charge(self, spare: float, now: float) -> None:
        self._spare, self._spare_at, self.heard_at = spare, now, now

    def is_silent(self, now: float) -> bool:
        return now - self.heard_at > SILENT_SECONDS

    def charge_after_mission(self, now: float) -> float | None:
        """What is safely left once the running mission is over. None if none is running."""
        if not (self._progress and self.model):
            return None
        spare = self._progress["spare_charge"] * (now - self._progress_at <= SILENT_SECONDS)
        return min(spare + self.model.reserve, 1.0) if spare > 0 else 0.0

    def row(self, now: float) -> dict[str, Any]:
        is_silent, seen = self.is_silent(now), self._situation(now)
        alerts = [] if is_silent else self._alerts(seen)
        reasons = dict.fromkeys(filter(None, [seen.reason, *(each.message for each in alerts)]))
        progress = self._progress if now - self._progress_at <= SILENT_SECONDS else None
        figures = {
            name: round(progress[name], decimals) if progress else None
            for name, decimals in (
                ("remaining_m", 0),
                ("remaining_minutes", 1),
                ("charge_at_end", 3),
            )
        }
        return figures | {
            "id": self.node,
            "name": _text(self.name),
            "is_silent": is_silent,
            "attention": int(max([seen.attention, *(each.level for each in alerts)])),
            "state": seen.state,
            "verdict": "" if seen.verdict is None else seen.verdict.name,
            "mission_id": _text(seen.mission_id),
            "summary": _text(seen.summary),
            "reasons": [*map(_text, reasons)],
            "advice": [*map(_text, seen.advice[:_ADVICE_SHOWN])],
            "charge": self._reported("battery", "charge"),
            "health": self._reported("wear", "health"),
            "covered": round(self._trail.covered, 3) if self._progress and self._trail else None,
            "revision": self._revision,
        }

    def detail(self, now: float) -> dict[str, Any]:
        debriefs = [
            {name: debrief[name] for name in _OF_A_DEBRIEF}
            | {"ending": _ending(debrief["ending"]), "seconds": debrief["header"][0]}
            for debrief in reversed(self._debriefs)
        ]
        return {
            "row": self.row(now),
            "answer": self._shown and shown_answer(self._shown),
            "reserve": self.model.reserve if self.model else 0.0,
            "trail": self._trail and self._trail.as_json(self._followed),
            "debriefs": debriefs,
        }

    def _hear_progress(self, progress: Fields, now: float) -> None:
        # The topics are apart, so a mission's last progress can come after its debrief.
        if self._debriefs and not self._progress and _is_over(progress, self._debriefs[-1]):
            return
        if not (self._progress and self._trail) or is_another_mission(progress, self._progress):
            self._trail, self._followed = Trail(progress), None
        self._trail.add(progress)
        self._progress, self._progress_at, self.heard_at = progress | {"rest": []}, now, now
        answer, named = self._answer, (progress["answer_run_id"], progress["answer_sequence"])
        if (
            answer
            and answer is not self._followed
            and (answer["run_id"], answer["sequence"]) == named
        ):
            self._followed = self._shown = answer
            self._revision += 1
        for rest in progress["rest"][:1]:
            self._shown, self._revision = rest, self._revision + 1

    def _situation(self, now: float) -> Situation:
        progress, answer = self._progress, self._answer
        mission_id = progress["mission_id"] if progress else ""
        if self.is_silent(now):
            why = "nothing is heard from it; check that it is on, and on the network"
            return Situation("silent", ACT, Verdict.UNKNOWN, mission_id, reason=why)
        if progress and now - self._progress_at <= SILENT_SECONDS:
            return _told("on a mission", progress)
        if progress and self._answered_at < self._progress_at + SILENT_SECONDS:
            why = "its progress has stopped coming; ask again with what is left of the mission"
            return Situation("on a mission", LOOK, Verdict.UNKNOWN, mission_id, reason=why)
        if answer and self._is_open(answer):
            told = _told("asked", answer)
            is_new = now - self._answered_at <= _CATCH_UP_SECONDS and self._is_just_sent(answer)
            is_renewed = self._spare > 0 and now - self._spare_at <= SILENT_SECONDS
            if told.verdict is not Verdict.ENOUGH or is_new or is_renewed:
                return told._replace(attention=min(told.attention, LOOK))
            why = "its last answer no longer holds; ask again"
            return Situation("asked", LOOK, Verdict.UNKNOWN, told.mission_id, reason=why)
        last = self._debriefs[-1] if self._debriefs else {"mission_id": "", "summary": ""}
        is_stranded = "mission" in self._reports and self._reports["mission"].level == ACT
        is_stranded &= last.get("ending") == Ending.STRANDED
        state = ("stranded", ACT) if is_stranded else ("idle", FINE)
        return Situation(*state, None, last["mission_id"], last["summary"])

    def _is_open(self, answer: Fields) -> bool:
        """Whether its mission may still start, as it was answered."""
        stamp, model = answer["header"][:2], self.model
        is_outdated = model and (model.model_id != answer["model_id"] or model.loaded_at > stamp)
        is_over = any(ends_mission(debrief, answer) for debrief in self._debriefs)
        return not (is_outdated or is_over or self._clock_seconds - stamp[0] > _ASKED_SECONDS)

    def _is_just_sent(self, answer: Fields) -> bool:
        """A page that has just started gets old answers too."""
        return bool(self._reports and answer["header"][0] >= self._clock_seconds - SILENT_SECONDS)

    def _alerts(self, seen: Situation) -> list[Report]:
        """The diagnostics that add to what the verdict says."""
        is_told = seen.verdict is not None and seen.verdict is not Verdict.ENOUGH
        known = {
            "mission": is_told or seen.state == "stranded",
            "answers": is_told or bool(self._progress),
        }
        return [
            report for part, report in self._reports.items() if report.level and not known.get(part)
        ]

    def _reported(self, part: str, key: str) -> float | None:
        try:
            return round(float(str(self._reports[part].values[key])), 3)
        except (KeyError, ValueError):
            return None


def shown_answer(answer: Fields) -> Fields:
    """With what the page would otherwise have to work out."""
    return answer | {
        "compared": COMPARED_WITH.get(answer["method"], ""),
        "is_rest": not answer["sequence"] and bool(answer["mission_id"]),
        "spare_charge": signed_spare_charge(answer),
        "legs": answer["legs"][:_LEGS_SHOWN],
    }


def signed_spare_charge(answer: Fields) -> float:
    """Negative for what is lacking, and NaN for an answer in doubt."""
    predicted, safe, needed = (answer[f"{n}_minutes"] for n in ("predicted", "safe", "needed"))
    if answer["verdict"] == Verdict.UNKNOWN:
        return math.nan
    rest = answer["margin_minutes"], BatteryEstimate(health=answer["health"])
    spare, lack = (
        spare_charge(predicted, *pair, *rest) for pair in ((safe, needed), (needed, safe))
    )
    return float(spare - lack) if spare or lack or answer["verdict"] == Verdict.ENOUGH else math.nan


def _told(state: str, message: Fields) -> Situation:
    verdict = Verdict(message["verdict"] * (message["verdict"] <= max(Verdict)))
    words = message["mission_id"], message["summary"], message["reason"]
    advice = tuple(each["text"] for each in message["advice"])
    return Situation(state, _ATTENTION.get(verdict, LOOK), verdict, *words, advice)


def _is_over(progress: Fields, debrief: Fields) -> bool:
    return progress["run_id"] == debrief["run_id"] and ends_mission(debrief, progress)


def _ending(code: int) -> str:
    return label(Ending, code) if code <= max(Ending) else "ended"


def _text(text: str) -> str:
    return printable(text, _TEXT_LENGTH)
