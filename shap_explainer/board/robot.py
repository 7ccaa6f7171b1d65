"""All that the page knows of one robot. A verdict is shown only while the robot renews it."""

import math
from collections import deque
from typing import Any, Final, NamedTuple

from ..codes import Ending, Verdict
from ..errors import printable
from ..formats.messages import (
    DebriefFields,
    ExplanationFields,
    ProgressFields,
    Received,
    ReceivedAnswer,
    ReceivedCard,
    ReceivedProgress,
)
from ..robot.diagnostics import Level, Report
from ..rules.verdict import BatteryEstimate, spare_charge
from ..spec.model import COMPARED_WITH
from ..views.commentary import ends_mission, is_another_mission
from ..views.spreadsheet import label
from ..views.underway import advice_on_the_way, warning_in
from .models import ModelSummary
from .trail import Trail

SILENT_SECONDS = 4.0
FINE, LOOK, ACT = Level.OK, Level.WARN, Level.ERROR
_ASKED_SECONDS = 600  # for which an answer is shown, if its mission does not start
_CATCH_UP_SECONDS = 1.5  # until `battery_at_end` allows for a new answer
_DEBRIEFS, _ADVICE_SHOWN, _LEGS_SHOWN, _TEXT_LENGTH = 5, 5, 100, 500
_DEBRIEF_FIELDS_SHOWN: Final = (
    "mission_id",
    "summary",
    "planned_use",
    "actual_use",
    "names",
    "shares",
    "covered",
)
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
        self.model: ModelSummary | None = None
        self.heard_at = now
        self._reports: dict[str, Report] = {}
        self._clock_seconds = 0  # the robot's own, by its diagnostics
        self._answer: ExplanationFields | None = None  # the latest that has a need
        self._followed: ExplanationFields | None = None  # the answer of the running mission
        self._shown: ExplanationFields | None = None  # an answer, or a later verdict on the way
        self._outdated_answer = ("", 0)  # the run and sequence of one whose verdict has changed
        self._progress: ProgressFields | None = None  # until its mission is debriefed
        self._trail: Trail | None = None
        self._debriefs: deque[DebriefFields] = deque(maxlen=_DEBRIEFS)
        self._answered_at = self._progress_at = self._spare_at = -math.inf
        self._spare, self._revision = 0.0, 0

    def hear(self, news: Received, now: float) -> None:
        if isinstance(news, ReceivedProgress):
            self._hear_progress(news.progress, now)
            return
        self._revision += 1
        if isinstance(news, ReceivedCard):
            self.model = ModelSummary.of(news.card)
        elif isinstance(news, ReceivedAnswer):
            self._hear_answer(news.answer, now)
        else:
            self._hear_debrief(news.debrief)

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
        spare, is_fresh = self._progress["spare_charge"], now - self._progress_at <= SILENT_SECONDS
        kept = self.model.reserve + self._progress["cut_out"]
        return min(spare + kept, 1.0) if is_fresh and spare > 0 else 0.0

    def row(self, now: float) -> dict[str, Any]:
        is_silent, seen = self.is_silent(now), self._situation(now)
        if seen.state in ("idle", "asked"):
            seen = self._with_when_to_leave(seen)
        alerts = [] if is_silent else self._alerts(seen)
        reasons = dict.fromkeys(filter(None, [seen.reason, *(each.message for each in alerts)]))
        progress = self._progress if now - self._progress_at <= SILENT_SECONDS else None
        return {
            "remaining_m": round(progress["remaining_m"], 0) if progress else None,
            "remaining_minutes": round(progress["remaining_minutes"], 1) if progress else None,
            "charge_at_end": round(progress["charge_at_end"], 3) if progress else None,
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
            {name: debrief[name] for name in _DEBRIEF_FIELDS_SHOWN}
            | {"ending": _ending(debrief["ending"]), "seconds": debrief["header"][0]}
            for debrief in reversed(self._debriefs)
        ]
        return {
            "row": self.row(now),
            "answer": self._shown and shown_answer(self._shown),
            "reserve": self.model.reserve if self.model else 0.0,
            "cut_out": self._progress["cut_out"] if self._progress else 0.0,
            "trail": self._trail and self._trail.as_json(self._followed),
            "debriefs": debriefs,
        }

    def _hear_answer(self, answer: ExplanationFields, now: float) -> None:
        self.name = answer["robot"] or self.name
        if answer["needed_minutes"] > 0:
            self._answer, self._answered_at = answer, now
            if not self._progress or answer["mission_id"] == self._progress["mission_id"]:
                self._show_plan(answer)

    def _show_plan(self, answer: ExplanationFields) -> None:
        # The topics are apart, so an answer can come after a later verdict on its mission.
        if (answer["run_id"], answer["sequence"]) != self._outdated_answer:
            self._shown = answer

    def _hear_debrief(self, debrief: DebriefFields) -> None:
        self.name = debrief["robot"] or self.name
        self._debriefs.append({**debrief, "planned": (), "driven": ()})  # which may be large
        if self._progress and ends_mission(debrief, self._progress):
            self._progress = None

    def _hear_progress(self, progress: ProgressFields, now: float) -> None:
        self.name = progress["robot"] or self.name
        if not progress["driven_m"]:  # until it sets off, the robot is free and its answer is shown
            self._progress = None
            return
        # The topics are apart, so a mission's last progress can come after its debrief.
        if self._debriefs and not self._progress and _is_over(progress, self._debriefs[-1]):
            return
        if not (self._progress and self._trail) or is_another_mission(progress, self._progress):
            self._trail, self._followed = Trail(progress), None
        self._trail.add(progress)
        self._progress = {**progress, "rest": []}
        self._progress_at = self.heard_at = now
        answer, named = self._answer, (progress["answer_run_id"], progress["answer_sequence"])
        if (
            answer
            and answer is not self._followed
            and (answer["run_id"], answer["sequence"]) == named
        ):
            self._followed = answer
            self._show_plan(answer)
            self._revision += 1
        if progress["rest"]:
            self._shown, self._outdated_answer = progress["rest"][0], named
            self._revision += 1

    def _situation(self, now: float) -> Situation:
        progress, answer = self._progress, self._answer
        mission_id = progress["mission_id"] if progress else ""
        if self.is_silent(now):
            why = "nothing is heard from it; check that it is on, and on the network"
            return Situation("silent", ACT, Verdict.UNKNOWN, mission_id, reason=why)
        if progress and now - self._progress_at <= SILENT_SECONDS:
            seen = _situation_of("on a mission", progress, advice_on_the_way(progress))
            return seen._replace(attention=max(seen.attention, LOOK if seen.advice else FINE))
        if progress and self._answered_at < self._progress_at + SILENT_SECONDS:
            why = "its progress has stopped coming; ask again with what is left of the mission"
            return Situation("on a mission", LOOK, Verdict.UNKNOWN, mission_id, reason=why)
        if answer and self._is_open(answer):
            asked = _situation_of("asked", answer, [each["text"] for each in answer["advice"]])
            is_new = now - self._answered_at <= _CATCH_UP_SECONDS and self._is_just_sent(answer)
            is_renewed = self._spare > 0 and now - self._spare_at <= SILENT_SECONDS
            if asked.verdict is not Verdict.ENOUGH or is_new or is_renewed:
                return asked._replace(attention=min(asked.attention, LOOK))
            why = "its last answer no longer holds; ask again"
            return Situation("asked", LOOK, Verdict.UNKNOWN, asked.mission_id, reason=why)
        if not self._debriefs:
            return Situation("idle")
        last, mission = self._debriefs[-1], self._reports.get("mission")
        if last["ending"] == Ending.STRANDED and mission and mission.level == ACT:
            return Situation("stranded", ACT, None, last["mission_id"], last["summary"])
        return Situation("idle", FINE, None, last["mission_id"], last["summary"])

    def _with_when_to_leave(self, seen: Situation) -> Situation:
        """Only the diagnostics say when a robot that stands far out must leave."""
        last = _advice_in(self._reports.get("mission")).rpartition(", or ")[2]
        return seen._replace(advice=(*seen.advice, last)) if warning_in(last) else seen

    def _is_open(self, answer: ExplanationFields) -> bool:
        """Whether its mission may still start, as it was answered."""
        stamp, model = answer["header"][:2], self.model
        is_outdated = model and (model.model_id != answer["model_id"] or model.loaded_at > stamp)
        is_over = any(ends_mission(debrief, answer) for debrief in self._debriefs)
        return not (is_outdated or is_over or self._clock_seconds - stamp[0] > _ASKED_SECONDS)

    def _is_just_sent(self, answer: ExplanationFields) -> bool:
        """A page that has just started gets old answers too."""
        return bool(self._reports and answer["header"][0] >= self._clock_seconds - SILENT_SECONDS)

    def _alerts(self, seen: Situation) -> list[Report]:
        """The diagnostics that add to what the verdict says."""
        is_warning = seen.verdict is not None and seen.verdict is not Verdict.ENOUGH
        known = {
            "mission": is_warning or seen.state == "stranded",
            "answers": is_warning or bool(self._progress),
        }
        return [
            _after_its_advice(report)
            for part, report in self._reports.items()
            if report.level and not known.get(part)
        ]

    def _reported(self, part: str, key: str) -> float | None:
        try:
            return round(float(str(self._reports[part].values[key])), 3)
        except (KeyError, ValueError):
            return None


def shown_answer(answer: ExplanationFields) -> dict[str, Any]:
    """The answer, and what the page would otherwise have to work out from it."""
    return {
        **answer,
        "compared": COMPARED_WITH.get(answer["method"], ""),
        "is_rest": not answer["sequence"] and bool(answer["mission_id"]),
        "spare_charge": signed_spare_charge(answer),
        "legs": answer["legs"][:_LEGS_SHOWN],
    }


def signed_spare_charge(answer: ExplanationFields) -> float:
    """Negative for what is lacking, and NaN for an answer in doubt."""
    if answer["verdict"] == Verdict.UNKNOWN:
        return math.nan
    predicted, margin = answer["predicted_minutes"], answer["margin_minutes"]
    safe, needed = answer["safe_minutes"], answer["needed_minutes"]
    estimate = BatteryEstimate(health=answer["health"])
    spare = spare_charge(predicted, safe, needed, margin, estimate)
    lack = spare_charge(predicted, needed, safe, margin, estimate)
    return float(spare - lack) if spare or lack or answer["verdict"] == Verdict.ENOUGH else math.nan


def _situation_of(
    state: str, message: ExplanationFields | ProgressFields, advice: list[str]
) -> Situation:
    verdict = Verdict(message["verdict"]) if message["verdict"] <= max(Verdict) else Verdict.UNKNOWN
    words = message["mission_id"], message["summary"], message["reason"]
    return Situation(state, _ATTENTION.get(verdict, LOOK), verdict, *words, tuple(advice))


def _advice_in(report: Report | None) -> str:
    return str(report.values.get("advice", "")) if report else ""


def _after_its_advice(report: Report) -> Report:
    """The row has the advice, and all that comes before it, in places of their own."""
    advice = _advice_in(report)
    rest = report.message.rpartition(advice)[2].removeprefix("; ") if advice else report.message
    return Report(report.level, rest, report.values)


def _is_over(progress: ProgressFields, debrief: DebriefFields) -> bool:
    return progress["run_id"] == debrief["run_id"] and ends_mission(debrief, progress)


def _ending(code: int) -> str:
    return label(Ending, code) if code <= max(Ending) else "ended"


def _text(text: str) -> str:
    return printable(text, _TEXT_LENGTH)
