"""One row for each mission, for a spreadsheet."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..audit.auditor import Audited, Shown
from ..audit.figures.finished import credited_minutes, is_measured
from ..audit.remarks import SEAL_STATES, VERIFIED, run_key
from ..codes import OutcomeStatus, Status, Verdict
from ..files.observed import OUTCOME_COLUMNS, ROUTE_LEGS
from ..views import spreadsheet
from ..views.spreadsheet import (
    BATTERY,
    EMPTY,
    MINUTES,
    Cells,
    feature_cells,
    feature_headings,
    labels,
    named_lines,
    numbers,
    text,
    texts,
    times,
)
from .export_followed import followed_cells, followed_headings
from .export_legs import ROUTE_COLUMNS, route_cells

_COLUMNS = ["time_utc", "node", "mission_id", "audit", "status", "verdict", *MINUTES]
_COLUMNS += ["summary", "method", "model_id", "run_id", "sequence", "problem", "file"]
_COLUMNS += ["robot", *BATTERY, "advice", "reason", "seal", *OUTCOME_COLUMNS]


def write_export(path: Path, audited: Audited) -> None:
    """An answer's last outcome joins its row, and has its own if the answer is in no bag."""
    shown = audited.shown
    words = shown.batches.features
    names = {*words}
    for record in shown.outcomes.lone():
        names.update(
            name for name in record.names[: limits.FEATURES + 2] if len(name) <= limits.NAME_LENGTH
        )
    headings = [*_COLUMNS, *feature_headings(sorted(names)[: 10 * limits.FEATURES]), *ROUTE_COLUMNS]
    headings += [*followed_headings(audited.findings.followed.measured), "cut_out"]
    with path.open("w", encoding=spreadsheet.ENCODING, newline="") as file:
        file.write(spreadsheet.heading(headings))
        file.writelines(audited.map(partial(_rows, headings, shown), range(shown.batches.count)))
        for cells in _lone_rows(shown, words):
            file.write(named_lines(headings, {name: [cell] for name, cell in cells.items()}, 1))


def _rows(headings: list[str], shown: Shown, number: int) -> str:
    batch = shown.batches[number]
    faults, rows = batch.faults, batch.believed
    source, count, chosen = batch.source, len(rows), rows.tolist()
    column = {name: values[..., rows] for name, values in batch.numbers.items()}
    constant = {"node": source.node, "model_id": source.model_id, "run_id": source.run_id}
    constant |= {"file": str(shown.paths[batch.file]), "robot": source.robot or source.node}
    cells: dict[str, Cells] = {name: [text(words)] * count for name, words in constant.items()}
    cells |= {name: numbers(column[name]) for name in ("sequence", *MINUTES, *BATTERY, "cut_out")}
    cells |= {name: texts([own[row] for row in chosen]) for name, own in batch.texts.items()}
    cells["time_utc"] = times(column["milliseconds"])
    cells["status"] = labels(Status, column["status"])
    cells["verdict"] = labels(Verdict, column["verdict"])
    cells["audit"] = texts([faults[row].kind if row in faults else VERIFIED for row in chosen])
    cells["problem"] = texts([faults[row].detail if row in faults else "" for row in chosen])
    cells["seal"] = texts([SEAL_STATES[code] for code in batch.seal[rows].tolist()])
    for name, values, minutes in zip(batch.units, column["values"], column["minutes"]):
        cells |= feature_cells(name, values, minutes, batch.words.get(name, {}))
    cells |= route_cells(batch, rows)
    if outcomes := shown.outcomes.of_answers(*batch.span):
        sequences = column["sequence"].tolist()
        found = [_outcome_cells(outcomes[n]) if n in outcomes else [EMPTY] * 4 for n in sequences]
        cells |= zip(OUTCOME_COLUMNS, zip(*found))
    if courses := shown.courses.of_answers(*batch.span):
        answers = zip(column["sequence"].tolist(), column["verdict"].tolist())
        own = [
            followed_cells(courses[n], verdict) if n in courses else {} for n, verdict in answers
        ]
        cells |= {name: [row.get(name, EMPTY) for row in own] for name in set().union(*own)}
    return named_lines(headings, cells, count)


def _outcome_cells(record: Any) -> Cells:
    """`fit` and `score` divide the minutes by the charge, so neither may flatter the battery."""
    minutes, charge, credited = record.minutes, record.charge_used, credited_minutes(record)
    observed = credited / charge if is_measured(record) and charge else math.nan
    if record.match:
        minutes = credited
        if not (charge or is_measured(record)):  # 0 would pass for a gauge that did not fall
            charge = math.nan
    figures = numbers(np.array([minutes, charge, observed]))
    return [text(OutcomeStatus(record.lesson).words), *figures]


def _lone_rows(shown: Shown, words: dict[str, dict[float, str]]) -> Iterator[dict[str, str]]:
    """Of the outcomes whose answers are in no bag, and of such debriefs that made none."""
    for record in shown.outcomes.lone():
        cells, run_id, sequence = (
            _lone_cells(record, words),
            record.answer_run_id,
            record.answer_sequence,
        )
        for course in shown.courses.of_answers(
            run_key(run_id), sequence, sequence, has_row=False
        ).values():
            cells |= followed_cells(course, record.verdict)
        yield cells
    for course in shown.courses.lone():
        if course.debrief and not course.debrief.wear_number:
            yield _naming_cells(course.debrief) | followed_cells(course)


def _naming_cells(record: Any) -> dict[str, str]:
    stamp = record.header.stamp
    (time,) = times(np.array([stamp.sec * 1000 + stamp.nanosec // 10**6]))
    return {"time_utc": time, "robot": text(record.robot), "mission_id": text(record.mission_id)}


def _lone_cells(record: Any, words: dict[str, dict[float, str]]) -> dict[str, str]:
    cells = _naming_cells(record)
    cells |= zip(OUTCOME_COLUMNS, _outcome_cells(record))
    # A followed mission's outcome does not say whether it had legs.
    if record.match or not math.isnan(record.standing_minutes):
        cells[ROUTE_LEGS] = text("unknown")
    for name, value in zip(record.names, record.values[:, None]):
        cells |= {
            k: v
            for k, (v,) in feature_cells(name, value, value * np.nan, words.get(name, {})).items()
        }
    return cells
