"""Routes for a spreadsheet: columns for a mission's row, and a table with a row for each leg."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from .. import limits
from ..answers.wording import leg_label, minutes
from ..arrays import Array
from ..audit.auditor import Audited, Shown
from ..audit.figures.batches import Batch
from ..audit.figures.legs import LEG_FIGURES, Legs
from ..audit.remarks import VERIFIED
from ..files.observed import ROUTE_LEGS
from ..spec.model import UNPLANNED, WAITING
from ..views import spreadsheet
from ..views.spreadsheet import EMPTY, Cells, feature_cells, numbers, text, texts

ROUTE_COLUMNS = [ROUTE_LEGS, "route_m", "charge_at_end", "reach_m", "runs_out_leg", "runs_out_m"]
ROUTE_COLUMNS += ["route_summary"]
_LEG_COLUMNS = ["time_utc", "robot", "mission_id", "run_id", "sequence", "audit", "leg", "leg_name"]
_LEG_COLUMNS += LEG_FIGURES
_LEGS_IN_WORDS = 50  # a spreadsheet's cell holds 32,767 characters


def route_cells(batch: Batch, rows: Array) -> dict[str, Cells]:
    """The `ROUTE_COLUMNS` of these answers. Legs are numbered from 1, as in a summary."""
    cells = {name: numbers(batch.numbers[name][rows]) for name in ("charge_at_end", "reach_m")}
    if not (legs := batch.legs):
        return cells | {ROUTE_LEGS: ["0"] * len(rows)}
    counts, last = legs.counts[rows], batch.numbers["runs_out_leg"][rows]
    firsts = (legs.counts.cumsum() - legs.counts)[rows]
    return cells | {
        ROUTE_LEGS: numbers(counts),
        "route_m": numbers(np.where(counts > 0, legs.metres()[rows], np.nan)),
        "runs_out_leg": [f"{leg + 1:.0f}" if leg >= 0 else EMPTY for leg in last.tolist()],
        "runs_out_m": numbers(np.where(last >= 0, batch.numbers["runs_out_m"][rows], np.nan)),
        "route_summary": [
            text("; ".join(_in_words(legs, first, count)))
            for first, count in zip(firsts.tolist(), counts.tolist())
        ],
    }


def _in_words(legs: Legs, first: int, count: int) -> Iterator[str]:
    for number in range(min(count, _LEGS_IN_WORDS)):
        figure = {name: own.item(first + number) for name, own in legs.figures.items()}
        label = leg_label(number, legs.names[first + number])
        yield f"{label}: {minutes(figure['minutes'])} min, uses {figure['charge_used']:.1%}"
    if count > _LEGS_IN_WORDS:
        yield f"and {count - _LEGS_IN_WORDS:,} more"


def write_legs(path: Path, audited: Audited) -> None:
    shown = audited.shown
    names = sorted(shown.batches.features.keys() - {WAITING, UNPLANNED})[: 10 * limits.FEATURES]
    headings = [*_LEG_COLUMNS, *spreadsheet.feature_headings(names)]
    with path.open("w", encoding=spreadsheet.ENCODING, newline="") as file:
        file.write(spreadsheet.heading(headings))
        file.writelines(audited.map(partial(_rows, headings, shown), range(shown.batches.count)))


def _rows(headings: list[str], shown: Shown, number: int) -> str:
    batch = shown.batches[number]
    if not (legs := batch.legs):
        return ""
    places, rows, leg_numbers = legs.of_answers(batch.believed)
    source, faults, chosen = batch.source, batch.faults, rows.tolist()
    cells = {
        "time_utc": spreadsheet.times(batch.numbers["milliseconds"][rows]),
        "robot": [text(source.robot or source.node)] * len(rows),
        "mission_id": texts([batch.texts["mission_id"][row] for row in chosen]),
        "run_id": [text(source.run_id)] * len(rows),
        "sequence": numbers(batch.numbers["sequence"][rows]),
        "audit": texts([faults[row].kind if row in faults else VERIFIED for row in chosen]),
        "leg": numbers(leg_numbers + 1),
        "leg_name": texts([legs.names[place] for place in places.tolist()]),
    }
    cells |= {name: numbers(own[places]) for name, own in legs.figures.items()}
    for name, values, effects in zip(batch.units, legs.values[:, places], legs.effects[:, places]):
        cells |= feature_cells(name, values, effects, batch.words.get(name, {}))
    return spreadsheet.named_lines(headings, cells, len(rows))
