"""Compares recorded explanations with recomputed ones, field by field.

Minutes are compared within a tolerance. Verdicts and the like are then derived from the recorded
minutes, so that a last digit on another processor cannot tip them into a false mismatch.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import limits
from ..answers.causes import Status
from ..answers.missions import pair_up
from ..arrays import batches
from ..errors import InputError, printable
from ..explainer import Explainer
from ..formats.decoding import decode
from ..formats.definitions import REQUEST
from ..formats.versions import Format
from .findings import Mission

Difference = tuple[str, object, object]  # the field, what is recorded, and what is expected
_SHARES_AT_ONCE = 1_000_000
_REFIT_PRECISION = 1e-7


def differences(
    rules: Format, explainer: Explainer, missions: Sequence[Mission]
) -> Iterator[list[Difference]]:
    """What is wrong with each mission's record. All must be of this explainer's model."""
    shares = len(explainer.spec.names) + len(explainer.info.pairs)
    for part in batches(len(missions), _SHARES_AT_ONCE // shares):
        yield from _of_batch(rules, explainer, missions[part])


def _of_batch(
    rules: Format, explainer: Explainer, missions: Sequence[Mission]
) -> Iterator[list[Difference]]:
    names = explainer.spec.names
    inputs = [{item.name: item.value for item in m.message.contributions} for m in missions]
    columns = {name: [values.get(name, math.nan) for values in inputs] for name in names}
    results = explainer.explain_many(columns, interactions=True)
    precision = max(
        explainer.model.precision, _REFIT_PRECISION * (explainer.spec.method == "refit")
    )
    sizes = np.abs(results.shares[: len(names)]).sum(axis=0) + np.abs(results.predicted_minutes)
    tolerances = precision * (sizes + abs(results.base_minutes) + 1)

    rows = zip(results.predicted_minutes.tolist(), results.shares.T, tolerances.tolist())
    for mission, values, (predicted, shares, tolerance) in zip(missions, inputs, rows):
        message = mission.message
        if message.status == Status.REJECTED:
            found = _of_rejection(message)
        elif values.keys() != explainer.spec.units.keys() or len(message.contributions) > len(
            names
        ):
            yield [("contributions", [item.name for item in message.contributions][:20], names)]
            continue
        else:
            found = _of_minutes(explainer, message, predicted, shares.tolist(), tolerance)
        found = found or unequal(beside(message, rules.derived(explainer, message, mission.wear)))
        if mission.request is not None:
            found += _of_request(rules, explainer, message, values, mission.request)
        yield found


def describe(found: Sequence[Difference]) -> str:
    return "; ".join(
        f"{printable(field, 80)} is {printable(repr(recorded), 140)}, "
        f"expected {printable(repr(expected), 140)}"
        for field, recorded, expected in found[:4]
    ) + (f"; and {len(found) - 4} more" if len(found) > 4 else "")


def _of_minutes(
    explainer: Explainer, message: Any, predicted: float, shares: list[float], tolerance: float
) -> list[Difference]:
    found: list[Difference] = []
    if not abs(message.predicted_minutes - predicted) <= tolerance:
        found.append(("predicted_minutes", message.predicted_minutes, predicted))
    if not abs(message.base_minutes - explainer.info.base_minutes) <= tolerance:
        found.append(("base_minutes", message.base_minutes, explainer.info.base_minutes))
    if not 0 <= message.required_minutes < math.inf:
        found.append(("required_minutes", message.required_minutes, "a rejection"))

    units = explainer.spec.units
    expected = dict(zip(units, shares))
    ceiling = math.inf
    for item in message.contributions:
        if ceiling < (ceiling := abs(item.minutes)):
            found.append(("contributions", "in another order", "largest first"))
        if not abs(item.minutes - expected[item.name]) <= tolerance:
            found.append((f"contributions[{item.name}].minutes", item.minutes, expected[item.name]))
        if item.unit != units[item.name]:
            found.append((f"contributions[{item.name}].unit", item.unit, units[item.name]))

    pairs = dict(zip(explainer.info.pairs, shares[len(units) :]))
    ceiling = math.inf
    for item in message.interactions:
        if ceiling < (ceiling := abs(item.minutes)):
            found.append(("interactions", "in another order", "largest first"))
        effect = pairs.pop((item.first, item.second), math.nan)
        if not abs(item.minutes - effect) <= tolerance:
            found.append(
                (f"interactions[{item.first} x {item.second}].minutes", item.minutes, effect)
            )
    for (first, second), effect in pairs.items():  # a pair that is left out has no effect
        if abs(effect) > tolerance:
            found.append((f"interactions[{first} x {second}].minutes", 0.0, effect))

    return found


def _of_rejection(message: Any) -> list[Difference]:
    numbers = ((field, getattr(message, field)) for field in ("predicted_minutes", "base_minutes"))
    found: list[Difference] = [
        (f, value, math.nan) for f, value in numbers if not math.isnan(value)
    ]
    if parts := len(message.contributions) + len(message.interactions):
        found.append(("contributions", f"{parts} entries", "none in a rejection"))
    return found


def _of_request(
    rules: Format, explainer: Explainer, message: Any, values: dict[str, float], data: bytes
) -> list[Difference]:
    try:
        request = decode(data, REQUEST, rules.VERSION)
    except InputError as error:
        return [("request", str(error), "a request")]
    pairs: list[Difference] = [
        ("mission_id", message.mission_id, request.mission_id[: limits.MISSION_ID_LENGTH]),
        ("required_minutes", message.required_minutes, request.required_minutes),
    ]
    pairs += beside(message, rules.of_request(explainer, request, message))
    if message.status != Status.REJECTED:
        try:
            mission = pair_up(explainer.spec.names, request.names, request.values.tolist())
        except InputError as error:
            return [("status", message.status, f"a rejection: {error}")]
        if mission != values:
            pairs += [(f"contributions[{n}].value", v, mission.get(n)) for n, v in values.items()]
    return unequal(pairs)


def beside(message: Any, expected: dict[str, object]) -> Iterator[Difference]:
    for field, value in expected.items():
        recorded = getattr(message, field)
        if isinstance(recorded, np.ndarray):
            yield field, recorded.tolist(), value
        elif not isinstance(value, list):
            yield field, recorded, value
        elif [item.name for item in recorded] != [item["name"] for item in value]:
            yield field, [item.name for item in recorded], [item["name"] for item in value]
        else:
            for item, parts in zip(recorded, value):
                if vars(item) | parts != vars(item):
                    for part, wanted in parts.items():
                        yield f"{field}[{item.name}].{part}", getattr(item, part), wanted


def unequal(pairs: Iterable[Difference]) -> list[Difference]:
    return [(f, a, b) for f, a, b in pairs if a != b and (a == a or b == b)]  # NaN equals NaN here
