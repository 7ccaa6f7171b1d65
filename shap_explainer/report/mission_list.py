"""The report's missions, packed for the scripts that list them."""

import json
import math
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..answers.spec import COMPARED_WITH
from ..arrays import Array
from ..audit.auditor import Audited
from ..audit.batches import ID_LENGTH, Batch, StoredBatch
from ..audit.by_run.ordering import FIRST
from ..audit.by_run.results import CheckedBatch, with_results
from ..audit.findings import OUTCOMES, Findings
from ..audit.followed_store import Course, FollowedStore
from ..audit.legs import LEG_FIGURES, Legs
from ..errors import printable
from ..formats.newest import MISSION_ID_LENGTH, Ending
from ..views.spreadsheet import label

# In the order in which page/missions.js reads them.
_FIGURES = [f"{which}_minutes" for which in ("predicted", "base", "needed", "available", "safe")]
_FIGURES += ["battery value", "battery minutes", "values", "minutes"]
_OF_A_ROUTE = ("charge_at_end", "reach_m", "runs_out_leg", "runs_out_m")
_EFFECTS_OF_A_LEG = 3


def packed_batches(audited: Audited) -> Iterator[str]:
    """Each batch's missions for the page. Near the limit, only those that a problem leads to."""
    linked, size = _linked(audited.findings), 0
    for kept in audited.batches:
        answers = with_results(kept)
        rows = answers.rows
        if size > 0.9 * limits.REPORT_LIST_BYTES:
            wanted = np.array([*linked[kept.source.run_id]], np.uint64)
            is_linked = np.isin(answers.batch.numbers["sequence"][rows], wanted)
            has_room = size < limits.REPORT_LIST_BYTES
            rows = rows[is_linked | (np.isin(rows, [*answers.faults]) & has_room)]
        if len(rows):
            packed = _packed(answers, rows)
            if legs := answers.batch.legs:
                packed["routes"] = _routes(answers.batch, legs, rows)
                if size < 0.5 * limits.REPORT_LIST_BYTES:  # the rest is kept for missions
                    packed["legs"] = _legs(legs, rows)
            if courses := _courses(audited.followed_store, kept, answers.batch, rows):
                packed["courses"] = courses
            text = json.dumps(packed, separators=(",", ":"))
            size += len(text)
            yield text.replace("<", "\\u003c")  # so that it cannot close the script element


def _linked(findings: Findings) -> dict[str, set[int]]:
    sequences: dict[str, set[int]] = defaultdict(set)
    for remark in findings.problems:
        for mission in filter(None, (remark.mission, remark.before, remark.after)):
            sequences[mission.run_id].add(mission.sequence)
    return sequences


@np.errstate(all="ignore")
def _packed(answers: CheckedBatch, rows: Array) -> dict[str, Any]:
    """Numbers go as bytes, a column after the other, which a browser opens far sooner than text."""
    batch, faults, chosen = answers.batch, answers.faults, rows.tolist()
    source, numbers, texts = batch.source, dict(batch.numbers), batch.texts
    if source.version == 1:
        numbers["needed_minutes"] = numbers["required_minutes"]
    results, details = np.zeros(len(batch), np.uint8), [*texts["reason"]]
    for row, fault in faults.items():
        results[row], details[row] = OUTCOMES.index(fault.outcome), fault.detail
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
        "details": _once_each([details[row] for row in chosen]),
        "advice": _once_each([texts["advice"][row] for row in chosen]),
        "places": _bytes([numbers["milliseconds"], numbers["sequence"]], rows, "<f8"),
        "codes": _bytes([numbers["status"], numbers["verdict"], results, answers.seal], rows, "u1"),
        "figures": _bytes([numbers[name] for name in _FIGURES], rows, "<f4"),
    }


@np.errstate(all="ignore")
def _routes(batch: Batch, legs: Legs, rows: Array) -> dict[str, Any]:
    """In the order in which page/legs.js reads them, as are the legs."""
    firsts = np.zeros(len(batch))
    firsts[rows] = legs.counts[rows].cumsum() - legs.counts[rows]
    ends = [batch.numbers[name] for name in _OF_A_ROUTE]
    return {"figures": _bytes([legs.counts, firsts, legs.metres(), *ends], rows, "<f4")}


@np.errstate(all="ignore")
def _legs(legs: Legs, rows: Array) -> dict[str, Any]:
    places = legs.of_answers(rows)[0]
    largest = np.argsort(-abs(legs.effects), axis=0, kind="stable")[:_EFFECTS_OF_A_LEG]
    columns, each = [legs.figures[name] for name in LEG_FIGURES], np.arange(len(legs.names))
    for features in largest:
        columns += [features, legs.values[features, each], legs.effects[features, each]]
    return {
        "names": [printable(legs.names[place], MISSION_ID_LENGTH) for place in places.tolist()],
        "effects": len(largest),
        "figures": _bytes(columns, places, "<f4"),
    }


def _courses(path: Path, kept: StoredBatch, batch: Batch, rows: Array) -> dict[int, Any]:
    """Of the followed missions, by their place among `rows`."""
    with closing(FollowedStore(path)) as store:
        courses = store.courses(kept)
    places = np.flatnonzero(kept.occurrence[rows] == FIRST) if courses else rows[:0]
    found = zip(places.tolist(), batch.numbers["sequence"][rows[places]].tolist())
    return {place: _course(courses[number]) for place, number in found if number in courses}


def _course(course: Course) -> dict[str, Any]:
    """As page/followed.js reads it."""

    def figure(number: float) -> float | None:
        return round(number, 5) if math.isfinite(number) else None

    changes = [(round(1000 * each.seconds), each.summary) for each in course.changes]
    packed: dict[str, Any] = {"changes": changes, "unlisted": course.unlisted}
    if use := course.debrief and course.debrief.use:
        packed["debrief"] = {
            "ending": label(Ending, use.ending),
            "covered": figure(use.covered),
            "planned": figure(use.planned_use),
            "used": figure(use.actual_use),
            "shares": [*zip(map(printable, use.names), map(figure, use.shares))],
        }
    return packed


def _worded(batch: Batch, name: str) -> dict[str, str]:
    return {f"{code:g}": printable(word, 100) for code, word in batch.words.get(name, {}).items()}


def _once_each(texts: Sequence[str]) -> tuple[list[str], list[int]]:
    place = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    return [printable(text, 1000) for text in place], [place[text] for text in texts]


def _bytes(columns: list[Array], rows: Array, kind: str) -> str:
    return b64encode(np.vstack(columns)[:, rows].astype(kind).tobytes()).decode()
