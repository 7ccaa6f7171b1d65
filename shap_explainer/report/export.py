"""One row for each mission, for a spreadsheet."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..audit.auditor import Audited
from ..audit.batches import StoredBatch, run_key
from ..audit.by_run.results import feature_words, with_results
from ..audit.findings import SEAL_STATES, VERIFIED
from ..audit.followed_store import FollowedStore
from ..audit.outcomes import credited_minutes, is_measured
from ..audit.wear_store import LARGEST, WearStore
from ..codes import OutcomeStatus, Status, Verdict
from ..files.observed import OUTCOME_COLUMNS, ROUTE_LEGS
from ..formats.decoding import decode_record
from ..formats.definitions import WEAR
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
    words = feature_words(audited.batches)
    names = {*words}
    for record in _lone_outcomes(audited.wear_store):
        names.update(
            name for name in record.names[: limits.FEATURES + 1] if len(name) <= limits.NAME_LENGTH
        )
    headings = [*_COLUMNS, *feature_headings(sorted(names)[: 10 * limits.FEATURES]), *ROUTE_COLUMNS]
    headings += followed_headings(audited.findings.followed.measured)
    rows = partial(_rows, headings, audited.wear_store, audited.followed_store)
    with path.open("w", encoding=spreadsheet.ENCODING, newline="") as file:
        file.write(spreadsheet.heading(headings))
        file.writelines(audited.map(rows, audited.batches))
        for cells in _lone_rows(audited, words):
            file.write(named_lines(headings, {name: [cell] for name, cell in cells.items()}, 1))


def _rows(headings: list[str], wear_store: Path, followed_store: Path, kept: StoredBatch) -> str:
    batch, _, faults, seal, rows = with_results(kept)
    source, count, chosen = batch.source, len(rows), rows.tolist()
    column = {name: values[..., rows] for name, values in batch.numbers.items()}
    constant = {"node": source.node, "model_id": source.model_id, "run_id": source.run_id}
    constant |= {"file": str(batch.file), "robot": source.robot or source.node}
    cells: dict[str, Cells] = {name: [text(words)] * count for name, words in constant.items()}
    cells |= {name: numbers(column[name]) for name in ("sequence", *MINUTES, *BATTERY)}
    cells |= {name: texts([own[row] for row in chosen]) for name, own in batch.texts.items()}
    cells["time_utc"] = times(column["milliseconds"])
    cells["status"] = labels(Status, column["status"])
    cells["verdict"] = labels(Verdict, column["verdict"])
    cells["audit"] = texts([faults[row].outcome if row in faults else VERIFIED for row in chosen])
    cells["problem"] = texts([faults[row].detail if row in faults else "" for row in chosen])
    cells["seal"] = texts([SEAL_STATES[code] for code in seal[rows].tolist()])
    for name, values, minutes in zip(batch.units, column["values"], column["minutes"]):
        cells |= feature_cells(name, values, minutes, batch.words.get(name, {}))
    cells |= route_cells(batch, rows)
    if outcomes := _outcomes(wear_store, kept):
        found = [outcomes.get(sequence, [EMPTY] * 4) for sequence in column["sequence"].tolist()]
        cells |= zip(OUTCOME_COLUMNS, zip(*found))
    with closing(FollowedStore(followed_store)) as store:
        courses = store.courses(kept)
    if courses:
        answers = zip(column["sequence"].tolist(), column["verdict"].tolist())
        own = [
            followed_cells(courses[n], verdict) if n in courses else {} for n, verdict in answers
        ]
        cells |= {name: [row.get(name, EMPTY) for row in own] for name in set().union(*own)}
    return named_lines(headings, cells, count)


def _outcomes(wear_store: Path, kept: StoredBatch) -> dict[int, Cells]:
    query = (
        "SELECT sequence, data FROM outcomes WHERE run = ? AND sequence BETWEEN ? AND ? AND has_row"
        " ORDER BY sequence"
    )
    span = (kept.source.run_id, min(kept.first, LARGEST), min(kept.last, LARGEST))
    with closing(WearStore(wear_store)) as store:
        return {
            number: _outcome_cells(_final(rows))
            for number, rows in groupby(store.database.execute(query, span), itemgetter(0))
        }


def _lone_outcomes(wear_store: Path) -> Iterator[Any]:
    # One that matched no answer has the sequence 0, and is in a group of its own.
    query = (
        "SELECT run, sequence, rowid * (sequence = 0), data FROM outcomes WHERE NOT has_row"
        " ORDER BY run, sequence, rowid"
    )
    with closing(WearStore(wear_store)) as store:
        for _, rows in groupby(store.database.execute(query), itemgetter(0, 1, 2)):
            yield _final(rows)


def _final(rows: Iterable[tuple[Any, ...]]) -> Any:
    """Of one answer's outcomes, the one that corrects the others. Each row ends with a message."""
    records = [decode_record(row[-1], WEAR) for row in rows]

    def rank(record: Any) -> tuple[bool, bool, int, int]:
        is_the_nodes = is_measured(record) and bool(record.match)
        return is_the_nodes, is_measured(record), record.header.stamp.sec, record.number

    return max(records, key=rank)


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


def _lone_rows(audited: Audited, words: dict[str, dict[float, str]]) -> Iterator[dict[str, str]]:
    """Of the outcomes whose answers are in no bag, and of such debriefs that made none."""
    with closing(FollowedStore(audited.followed_store)) as store:
        for record in _lone_outcomes(audited.wear_store):
            course = store.lone_course(run_key(record.answer_run_id), record.answer_sequence)
            yield _lone_cells(record, words) | (
                followed_cells(course, record.verdict) if course else {}
            )
        for course in store.lone_courses():
            if (debrief := course.debrief) and not debrief.wear_number:
                cells = {"robot": text(debrief.robot), "mission_id": text(debrief.mission_id)}
                (cells["time_utc"],) = times(np.array([int(1000 * debrief.seconds)]))
                yield cells | followed_cells(course)


def _lone_cells(record: Any, words: dict[str, dict[float, str]]) -> dict[str, str]:
    stamp = record.header.stamp
    cells = {"robot": text(record.robot), "mission_id": text(record.mission_id)}
    cells |= zip(OUTCOME_COLUMNS, _outcome_cells(record))
    # A followed mission's outcome does not say whether it had legs.
    if record.match or not math.isnan(record.standing_minutes):
        cells[ROUTE_LEGS] = text("unknown")
    for name, value in zip(record.names, record.values[:, None]):
        cells |= {
            k: v
            for k, (v,) in feature_cells(name, value, value * np.nan, words.get(name, {})).items()
        }
    (cells["time_utc"],) = times(np.array([stamp.sec * 1000 + stamp.nanosec // 10**6]))
    return cells
