"""Many explanations as rows for a spreadsheet, under the headings of an audit's export."""

import numpy as np

from ..answers.batch import Explanations
from ..answers.model_info import ModelInfo
from ..codes import Status, Verdict
from .spreadsheet import (
    BATTERY,
    MINUTES,
    Cells,
    feature_cells,
    feature_headings,
    labels,
    lines,
    numbers,
    text,
    texts,
)

_COLUMNS = ["mission_id", "status", "verdict", *MINUTES, "method", "model_id", *BATTERY, "reason"]


def headings(model: ModelInfo) -> list[str]:
    return [*_COLUMNS, *feature_headings(sorted(model.names)), "cut_out"]


def rows(ids: list[str], found: Explanations) -> str:
    model, predicted, count = found.model, found.predicted_minutes, len(found)
    figures = found.need._asdict() | {
        "charge": found.estimate.charge,
        "health": found.estimate.health,
    }
    figures |= {name: getattr(found, name) for name in (*MINUTES, *BATTERY) if hasattr(found, name)}
    figures["cut_out"] = found.cut_out
    figures["low_minutes"] = predicted - model.rules.model_margin(predicted)
    figures["high_minutes"] = predicted + model.rules.model_margin(predicted)
    figures["margin_minutes"] = model.rules.margin_minutes(
        predicted, found.needed_minutes, found.whole_estimate
    )
    cells: dict[str, Cells] = {
        name: numbers(np.broadcast_to(own, count)) for name, own in figures.items()
    }
    cells |= {name: [text(getattr(model, name))] * count for name in ("method", "model_id")}
    cells |= {"status": labels(Status, found.status), "verdict": labels(Verdict, found.verdict)}
    cells |= {"mission_id": texts(ids), "reason": texts(_reasons(found))}
    for feature, values, minutes in zip(model.features, found.columns, found.shares):
        words = {float(code): word for code, word in enumerate(feature.categories)}
        cells |= feature_cells(feature.name, values, minutes, words)
    return lines(cells[name] for name in headings(model))


def _reasons(found: Explanations) -> list[str]:
    """A mission that is in range has only the model's own doubts."""
    reasons = ["; ".join(doubt.text for doubt in found.model.doubts)] * len(found)
    for row in np.flatnonzero(found.status != Status.OK).tolist():
        reasons[row] = found[row].reason
    return reasons
