"""Compares recorded explanations with recomputed ones, field by field.

Minutes are compared within a tolerance. Verdicts and the like are then derived from the recorded
minutes, so that a last digit on another processor cannot tip them into a false mismatch.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..answers.causes import Status
from ..arrays import Array
from ..explainer import Explainer
from ..formats.batch import Batch, Items, coded
from ..formats.rules import Format
from ..planning.wear import Wear
from .differences import Difference, beside, unequal
from .requests import Requests

_REFIT_PRECISION = 1e-7


@np.errstate(all="ignore")
def differences(
    rules: Format,
    explainer: Explainer,
    answers: Batch,
    wear: Sequence[Wear],
    requests: Requests,
) -> dict[int, list[Difference]]:
    """By row, what is wrong with some answers of this explainer's model."""
    names, items = explainer.spec.names, answers.items("contributions")
    inputs = items.spread(names, "value")
    is_rejected = answers.numbers("status") == Status.REJECTED
    named = np.zeros((len(names) + 1, len(answers)), bool)
    named[items.places(names, "name"), items.rows] = True
    is_misnamed = ~is_rejected & ((items.counts != len(names)) | ~named[:-1].all(axis=0))

    found: dict[int, list[Difference]] = defaultdict(list)
    explained = np.flatnonzero(~is_rejected & ~is_misnamed)
    for row, difference in _of_minutes(explainer, answers, inputs, explained):
        found[row].append(difference)
    for row in _rows(is_misnamed):
        recorded = [item.name for item in answers.message(row).contributions[:20]]
        found[row] = [("contributions", recorded, names)]
    for row in _rows(~rules.surely_derived(explainer, answers, wear)):
        if row not in found:
            message = answers.message(row)
            found[row] = (_of_rejection(message) if is_rejected[row] else []) or unequal(
                beside(message, rules.derived(explainer, message, wear[row]))
            )
    for row, odd in requests.differences(rules, explainer, answers, inputs):
        if not is_misnamed[row]:
            found[row] += odd
    return {row: each for row, each in found.items() if each}


def _of_minutes(
    explainer: Explainer, answers: Batch, inputs: Array, rows: Array
) -> Iterator[tuple[int, Difference]]:
    """For the answers in `rows`, which name each feature once."""
    model, count = explainer.info, len(inputs)
    predicted, shares, _ = explainer.solver.many(inputs[:, rows], pairs=True)
    precision = max(explainer.model.precision, _REFIT_PRECISION * (model.method == "refit"))
    sizes = abs(shares[:count]).sum(axis=0) + abs(predicted) + abs(model.base_minutes)
    tolerance = precision * (sizes + 1)

    base = np.full(len(rows), model.base_minutes)
    for field, expected in (("predicted_minutes", predicted), ("base_minutes", base)):
        recorded = answers.numbers(field)[rows]
        for at in _rows(~(abs(recorded - expected) <= tolerance)):
            yield rows.item(at), (field, recorded.item(at), expected.item(at))
    required = answers.numbers("required_minutes")[rows]
    for at in _rows(~((required >= 0) & (required < math.inf))):
        yield rows.item(at), ("required_minutes", required.item(at), "a rejection")

    items = answers.items("contributions")
    place = items.places(model.names, "name")
    yield from _of_effects(
        "contributions", items, place, model.names, shares[:count], tolerance, rows
    )
    units, unit_of = coded([*model.units.values()])
    for row in rows[items.any(items.places(units, "unit") != unit_of[place])[rows]].tolist():
        for item in answers.message(row).contributions:
            if item.unit != (unit := model.units[item.name]):
                yield row, (f"contributions[{item.name}].unit", item.unit, unit)

    yield from _of_words(explainer, answers, rows)

    items = answers.items("interactions")
    place = items.pair_places(model.pairs, ("first", "second"))
    labels = [f"{first} x {second}" for first, second in model.pairs]
    yield from _of_effects("interactions", items, place, labels, shares[count:], tolerance, rows)


def _of_words(
    explainer: Explainer, answers: Batch, rows: Array
) -> Iterator[tuple[int, Difference]]:
    model, items = explainer.info, answers.items("contributions")
    if not (model.categorical or any(answers.coded("words")[0])):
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


def _of_rejection(message: Any) -> list[Difference]:
    numbers = ((field, getattr(message, field)) for field in ("predicted_minutes", "base_minutes"))
    found: list[Difference] = [
        (f, value, math.nan) for f, value in numbers if not math.isnan(value)
    ]
    if parts := len(message.contributions) + len(message.interactions):
        found.append(("contributions", f"{parts} entries", "none in a rejection"))
    return found


def _rows(flags: Array) -> list[int]:
    return np.flatnonzero(flags).tolist()
