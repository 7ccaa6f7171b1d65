"""The report's missions, packed for the scripts that list them."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Array
from ..audit.auditor import Audited, Shown
from ..audit.figures.batches import Batch
from ..audit.figures.courses import Course
from ..audit.figures.finished import FinishedMission
from ..audit.figures.legs import Legs
from ..audit.findings import Findings
from ..audit.remarks import ID_LENGTH, OUTCOMES
from ..codes import Ending
from ..errors import printable
from ..rules.requests import MISSION_ID_LENGTH
from ..spec.model import COMPARED_WITH
from ..views.spreadsheet import label
from .columns import packed_columns

MISSION_OUTCOMES = ("not known", "finished", "need met", "need missed", "stranded")
_NOT_KNOWN, _FINISHED, _MET, _MISSED, _STRANDED = range(len(MISSION_OUTCOMES))
_MINUTES = [f"{which}_minutes" for which in ("predicted", "base", "needed", "available", "safe")]
_EFFECTS_OF_A_LEG = 3
_NEARLY_FULL = 0.9  # of the list's limit


def packed_batches(audited: Audited) -> Iterator[str]:
    """Each batch's missions for the page. Near the limit, only those where something went wrong."""
    linked, size = _linked(audited.findings), 0
    for batch in audited.shown.batches:
        rows = np.arange(len(batch))
        finished, courses = _sequels(audited.shown, batch)
        outcomes = _outcomes(len(batch), finished, courses)
        if size > _NEARLY_FULL * limits.REPORT_LIST_BYTES:
            wanted = np.array([*linked[batch.source.run_id]], np.uint64)
            is_linked = np.isin(batch.numbers["sequence"][rows], wanted)
            went_wrong = np.isin(rows, [*batch.faults]) | (outcomes[rows] >= _MISSED)
            rows = rows[is_linked | (went_wrong & (size < limits.REPORT_LIST_BYTES))]
        if len(rows):
            packed = _packed(batch, outcomes, rows)
            packed["delivered"] = _delivered(len(batch), finished, rows)
            if legs := batch.legs:
                packed["routes"] = _routes(batch, legs, rows)
                if size < 0.5 * limits.REPORT_LIST_BYTES:  # the rest is kept for missions
                    packed["legs"] = _legs(legs, rows)
            places = enumerate(rows.tolist())
            packed["courses"] = {n: _course(courses[row]) for n, row in places if row in courses}
            text = json.dumps(packed, separators=(",", ":"))
            size += len(text)
            yield text.replace("<", "\\u003c")  # so that it cannot close the script element


def _linked(findings: Findings) -> dict[str, set[int]]:
    sequences: dict[str, set[int]] = defaultdict(set)
    for remark in findings.problems:
        for mission in filter(None, (remark.mission, remark.before, remark.after)):
            sequences[mission.run_id].add(mission.sequence)
    return sequences


def _sequels(shown: Shown, batch: Batch) -> tuple[dict[int, FinishedMission], dict[int, Course]]:
    """By row, the missions that have an outcome, and those that were followed."""
    rows = np.flatnonzero(batch.is_first)
    row_of = dict(zip(batch.numbers["sequence"][rows].tolist(), rows.tolist()))
    finished, courses = (
        shown.outcomes.finished_after(*batch.span),
        shown.courses.of_answers(*batch.span),
    )
    return (
        {row_of[n]: mission for n, mission in finished.items() if n in row_of},
        {row_of[n]: course for n, course in courses.items() if n in row_of},
    )


def _outcomes(
    count: int, finished: dict[int, FinishedMission], courses: dict[int, Course]
) -> Array:
    """For each row, an index of `MISSION_OUTCOMES`."""
    outcomes = np.full(count, _NOT_KNOWN, np.uint8)
    for row, mission in finished.items():
        if mission.missed_its_need:
            outcomes[row] = _STRANDED if mission.was_stranded else _MISSED
        else:  # with no need, or an unknown charge, nothing was shown to be met
            outcomes[row] = (
                _MET if 0 < mission.needed_minutes <= mission.lasted_minutes else _FINISHED
            )
    for row, course in courses.items():
        if course.debrief and course.debrief.ending == Ending.STRANDED:
            outcomes[row] = _STRANDED
    return outcomes


def _packed(batch: Batch, outcomes: Array, rows: Array) -> dict[str, Any]:
    """Columns are in the order in which page/missions.js reads them."""
    faults, chosen = batch.faults, rows.tolist()
    source, numbers, texts = batch.source, dict(batch.numbers), batch.texts
    if source.version == 1:
        numbers["needed_minutes"] = numbers["required_minutes"]
    results, problems = np.zeros(len(batch), np.uint8), [""] * len(batch)
    for row, fault in faults.items():
        results[row], problems[row] = OUTCOMES.index(fault.kind), fault.detail
    codes = [numbers["status"], numbers["verdict"], results, batch.seal, outcomes]
    figures = [numbers[name] for name in _MINUTES]
    figures += [numbers["battery value"], numbers["battery minutes"]]
    figures += [numbers["values"], numbers["minutes"]]
    length = 2 * MISSION_ID_LENGTH
    return {
        "robot": source.name,
        "run": source.run_id,
        "model": printable(source.model_id, ID_LENGTH),
        "compared": COMPARED_WITH.get(texts["method"][chosen[0]], ""),
        "features": [
            [printable(name), printable(unit, 100), _worded(batch, name)]
            for name, unit in batch.units.items()
        ],
        "ids": [printable(texts["mission_id"][row], length) for row in chosen],
        "problems": _once_each([problems[row] for row in chosen]),
        "reasons": _once_each([texts["reason"][row] for row in chosen]),
        "advice": _once_each([texts["advice"][row] for row in chosen]),
        "places": packed_columns([numbers["milliseconds"], numbers["sequence"]], rows),
        "codes": packed_columns(codes, rows, "u1"),
        "figures": packed_columns(figures, rows),
    }


def _delivered(count: int, finished: dict[int, FinishedMission], rows: Array) -> list[str]:
    """The minutes of a full battery, and those of the charge that the mission was planned on."""
    figures = np.full((2, count), np.nan)
    for row, mission in finished.items():
        figures[:, row] = mission.delivered_minutes, mission.lasted_minutes
    return packed_columns([figures], rows)


def _routes(batch: Batch, legs: Legs, rows: Array) -> list[str]:
    """In the order in which page/legs.js reads them, as are the legs."""
    firsts, numbers = np.zeros(len(batch)), batch.numbers
    firsts[rows] = legs.counts[rows].cumsum() - legs.counts[rows]
    columns = [legs.counts, firsts, legs.metres(), numbers["charge_at_end"]]
    columns += [numbers["reach_m"], numbers["runs_out_leg"]]
    return packed_columns([*columns, numbers["runs_out_m"]], rows)


def _legs(legs: Legs, rows: Array) -> dict[str, Any]:
    places, figures, each = legs.of_answers(rows)[0], legs.figures, np.arange(len(legs.names))
    columns = [figures["distance_m"]]
    columns += [figures[name] for name in ("minutes", "wait_minutes")]
    columns += [figures[name] for name in ("charge_used", "charge_after")]
    largest = np.argsort(-abs(legs.effects), axis=0, kind="stable")[:_EFFECTS_OF_A_LEG]
    for features in largest:
        columns += [features, legs.values[features, each], legs.effects[features, each]]
    return {
        "names": [printable(legs.names[place], MISSION_ID_LENGTH) for place in places.tolist()],
        "effects": len(largest),
        "figures": packed_columns(columns, places),
    }


def _course(course: Course) -> dict[str, Any]:
    """As page/followed.js reads it."""

    def figure(number: float) -> float | None:
        return number if math.isfinite(number) else None

    events = [(round(1000 * seconds), *rest) for seconds, *rest in course.events]
    packed: dict[str, Any] = {"events": events, "unlisted": course.unlisted}
    if debrief := course.debrief:
        packed["debrief"] = {
            "ending": label(Ending, debrief.ending),
            "covered": figure(debrief.covered),
            "planned": figure(debrief.planned_use),
            "used": figure(debrief.actual_use),
            "shares": [*zip(map(printable, debrief.names), map(figure, debrief.shares.tolist()))],
        }
    return packed


def _worded(batch: Batch, name: str) -> dict[str, str]:
    return {f"{code:g}": printable(word, 100) for code, word in batch.words.get(name, {}).items()}


def _once_each(texts: Sequence[str]) -> tuple[list[str], list[int]]:
    """The different texts, and each row's place among them unless all rows have the first."""
    place = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    places = [place[text] for text in texts] if len(place) > 1 else []
    return [printable(text, 1000) for text in place], places
