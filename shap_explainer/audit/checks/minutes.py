"""Compares the recorded prediction, contributions and interactions with recomputed ones."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...arrays import Array
from ...explainer import Explainer
from ..differences import Difference
from ..messages import Items, Messages

_REFIT_PRECISION = 1e-7


def precision_of(explainer: Explainer) -> float:
    """The share of an explanation's size by which another processor's minutes may differ."""
    of_method = _REFIT_PRECISION if explainer.info.method == "refit" else 0.0
    return max(explainer.model.precision, of_method)


def of_minutes(
    explainer: Explainer, answers: Messages, inputs: Array, is_explained: Array
) -> Iterator[tuple[int, Difference]]:
    """For the answers that are flagged, which name each feature once."""
    model, count, rows = explainer.info, len(inputs), np.flatnonzero(is_explained)
    predicted, shares, _ = explainer.solver.many(inputs[:, rows], pairs=True)
    sizes = abs(shares[:count]).sum(axis=0) + abs(predicted) + abs(model.base_minutes)
    tolerance = precision_of(explainer) * (sizes + 1)

    base = np.full(len(rows), model.base_minutes)
    for field, expected in (("predicted_minutes", predicted), ("base_minutes", base)):
        recorded = answers.numbers(field)[rows]
        for at in _rows(~(abs(recorded - expected) <= tolerance)):
            yield rows.item(at), (field, recorded.item(at), expected.item(at))

    items = answers.items("contributions")
    place = items.places(model.names, "name")
    yield from _of_effects(
        "contributions", items, place, model.names, shares[:count], tolerance, rows
    )
    has_other_unit = items.places([*model.units.items()], "name", "unit") < 0
    for row in rows[items.any(has_other_unit)[rows]].tolist():
        for item in answers.messages[row].contributions:
            if item.unit != (unit := model.units[item.name]):
                yield row, (f"contributions[{item.name}].unit", item.unit, unit)

    yield from _of_words(explainer, answers, rows)

    items = answers.items("interactions")
    place = items.places(model.pairs, "first", "second")
    labels = [f"{first} x {second}" for first, second in model.pairs]
    yield from _of_effects("interactions", items, place, labels, shares[count:], tolerance, rows)


def _of_words(
    explainer: Explainer, answers: Messages, rows: Array
) -> Iterator[tuple[int, Difference]]:
    model, items = explainer.info, answers.items("contributions")
    if not (model.categorical or any(answers.values("words"))):
        return
    place, values = items.places(model.names, "name").tolist(), items.numbers("value").tolist()
    due = [model.features[index].word(value) for index, value in zip(place, values)]
    ends, recorded = items.counts.cumsum().tolist(), answers.values("words")
    for row in rows.tolist():
        expected = due[ends[row] - len(model.names) : ends[row]] if model.categorical else []
        if [*recorded[row]] != expected:
            yield row, ("words", [*recorded[row][:20]], expected)


def _of_effects(
    field: str,
    items: Items,
    place: Array,
    labels: Sequence[str],
    expected: Array,
    tolerance: Array,
    rows: Array,
) -> Iterator[tuple[int, Difference]]:
    """`place` gives each item's row of `expected`. One that is left out has no effect."""
    minutes, lists = items.numbers("minutes"), items.rows
    is_larger = (lists[1:] == lists[:-1]) & (abs(minutes[1:]) > abs(minutes[:-1]))
    for row in rows[items.any(np.flatnonzero(is_larger))[rows]].tolist():
        yield row, (field, "in another order", "largest first")

    column = np.full(len(items.counts), -1)  # a spare row and column take what is not asked about
    column[rows] = np.arange(len(rows))
    recorded, is_listed = np.zeros((2, len(labels) + 1, len(rows) + 1))
    recorded[place, column[lists]], is_listed[place, column[lists]] = minutes, 1
    for row in rows[is_listed[:-1, :-1].sum(axis=0) != items.counts[rows]].tolist():
        yield row, (field, "one that is unknown or repeated", "each of the model's at most once")
    for index, at in np.argwhere(~(abs(recorded[:-1, :-1] - expected) <= tolerance)).tolist():
        figures = recorded.item(index, at), expected.item(index, at)
        yield rows.item(at), (f"{field}[{labels[index]}].minutes", *figures)


def of_rejection(message: Any) -> list[Difference]:
    numbers = ((field, getattr(message, field)) for field in ("predicted_minutes", "base_minutes"))
    found: list[Difference] = [
        (f, value, math.nan) for f, value in numbers if not math.isnan(value)
    ]
    if parts := len(message.contributions) + len(message.interactions):
        found.append(("contributions", f"{parts} entries", "none in a rejection"))
    if message.advice:
        found.append(("advice", "some", "none in a rejection"))
    return found


def _rows(flags: Array) -> list[int]:
    return np.flatnonzero(flags).tolist()
