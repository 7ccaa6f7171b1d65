"""Recomputes one debrief from its own tables, and holds it to its answer and its outcome."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array
from ...codes import Status
from ...errors import InputError
from ...explainer import Explainer
from ...planning.debrief import predictions, split_use
from ...rules.debrief import Comparison
from ...rules.legs import HOME
from ...rules.verdict import Rules
from ..differences import ROUNDING, Difference, apart, mismatch, unequal
from ..expected.followed import debrief_faults, outcome_faults, planned_use, playable_comparison
from ..index import IndexEntry
from ..remarks import Fault
from .context import Context, named_answer, named_wear, of_named_answer
from .minutes import precision_of
from .wear import absent_wear


class Recomputed(NamedTuple):
    differences: list[Difference]
    tolerance: float = 0.0  # of a use
    most_cost: float = math.inf  # of what was driven


def check_debrief(context: Context, entry: IndexEntry, debrief: Any) -> Fault | None:
    if faults := [*debrief_faults(debrief)]:
        return mismatch(faults)
    try:
        explainer = context.models.explainer(key := (debrief.format_version, debrief.model_id))
        found, tolerance, most_cost = _recomputed(explainer, debrief)
    except InputError as error:
        return context.models.fault(key, error)
    if found:
        return mismatch(found)
    found += of_named_answer(context, entry)
    if answer := context.find(named_answer(entry)):
        found += _of_the_plan(debrief, answer, tolerance)
    if debrief.wear_number:
        if not (wear := context.find(named_wear(entry))):
            return absent_wear("its outcome is", entry)
        found += outcome_faults(debrief, wear, most_cost)
    return (
        mismatch(found)._replace(needs=(named_answer(entry), named_wear(entry))) if found else None
    )


def _of_the_plan(debrief: Any, answer: Any, tolerance: float) -> Iterator[Difference]:
    yield from unequal([("health", debrief.health, answer.health)])
    # Out of range, a mission with no legs keeps a descent that its plan takes as flat.
    if debrief.model_id == answer.model_id and answer.status == Status.OK:
        planned = planned_use(answer.needed_minutes, answer.predicted_minutes, answer.health)
        if answer.legs and answer.legs[-1].name == HOME:  # a mission may end before its way home
            outward = planned - answer.legs[-1].charge_used
            planned = min(planned, outward, key=lambda each: abs(each - debrief.planned_use))
        if math.isfinite(planned) or math.isfinite(debrief.planned_use):
            yield from apart("planned_use", debrief.planned_use, planned, tolerance)


@np.errstate(all="ignore")
def _recomputed(explainer: Explainer, debrief: Any) -> Recomputed:
    rules, model = explainer.info.rules, explainer.model
    comparison = playable_comparison(rules, debrief)
    if isinstance(comparison, str):
        sizes = f"{len(debrief.planned):,} and {len(debrief.driven):,} numbers"
        return Recomputed([("tables", f"{sizes} for {', '.join(debrief.names)}", comparison)])
    split = split_use(rules, model, comparison, debrief.health, debrief.actual_use)
    blur = _blur(explainer, rules, comparison)
    tolerance = blur / debrief.health + ROUNDING * _size([split.planned_use, *split.shares])
    fields = ["planned_use", *(f"shares[{name}]" for name in split.names)]
    recorded = [debrief.planned_use, *debrief.shares.tolist()]
    found = [
        difference
        for field, own, due in zip(fields, recorded, [split.planned_use, *split.shares])
        # Whether a sum of infinite costs is infinite or NaN depends on its order.
        if math.isfinite(own) or math.isfinite(due)
        for difference in apart(field, own, due, tolerance)
    ]
    driven = comparison.driven_cost(rules, partial(predictions, model))
    return Recomputed(found or [*_of_the_sum(debrief, recorded)], tolerance, driven + blur)


def _blur(explainer: Explainer, rules: Rules, comparison: Comparison) -> float:
    """By how much a cost may differ, as another processor's predictions do."""

    def lowered(inputs: Array) -> Array:
        predicted = predictions(explainer.model, inputs)
        size = abs(predicted) + abs(explainer.info.base_minutes) + 1
        return predicted - precision_of(explainer) * size

    changes = []
    for table in (comparison.planned, comparison.driven):
        alone = comparison._replace(planned=table, driven=table, measured=[])
        cost = alone.coalition_costs(rules, partial(predictions, explainer.model))[0]
        changes += [alone.coalition_costs(rules, lowered)[0] - cost, ROUNDING * cost]
    return 2 * _size(changes)  # a share is a difference of two costs


def _of_the_sum(debrief: Any, parts: list[float]) -> Iterator[Difference]:
    if all(map(math.isfinite, parts)):
        yield from apart("actual_use", debrief.actual_use, sum(parts), ROUNDING * _size(parts))


def _size(numbers: list[float]) -> float:
    return float(sum(abs(number) for number in numbers if math.isfinite(number)))
