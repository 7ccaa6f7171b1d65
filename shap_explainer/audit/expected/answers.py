"""What the fields of an answer must be, given its inputs. Words and the search for advice are free.

`answer` is one decoded message, or many that have the same `status` and `causes`, with an array in
each other field.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import and_
from typing import Any

import numpy as np

from ...arrays import Number
from ...codes import Cause, Concern, Status, Verdict
from ...formats.definitions import Fields
from ...rules.legs import HOME, Leg, Route, route_of
from ...rules.requests import (
    MISSION_ID_LENGTH,
    Rejection,
    id_rejection,
    inputs_of,
    mission_of,
)
from ...rules.verdict import (
    BatteryEstimate,
    Judgement,
    Need,
    Rules,
    charge_at_end,
    reach_m,
)
from ...spec.features import is_code
from ...spec.model import Unplanned

# These are a part of the estimate, so they are taken as recorded.
_ROBOT_DOUBTS = [cause for cause in Cause if 50 <= cause < 100]
# These do not follow from the request.
_NOT_REPEATABLE = (Cause.OVERLOADED, Cause.SHUTTING_DOWN)
_LASTS = {"runs_out_leg": -1, "runs_out_m": 0.0}
_REJECTIONS = [cause for cause in Cause if cause >= Cause.UNREADABLE]


def expected_answer(rules: Rules, answer: Any, inputs: Sequence[Number]) -> Fields:
    """`causes` says whether each applies, and a list has the fields of each of its items."""
    predicted, need, estimate = answer.predicted_minutes, _need(answer), estimate_of(answer)
    if answer.status == Status.REJECTED:
        cause = next((code for code in answer.causes if code in _REJECTIONS), Cause.UNREADABLE)
        fields = {"causes": {cause: True}, "verdict": Verdict.UNKNOWN, "battery": [], "legs": []}
        unknown = [
            "available_minutes",
            "safe_minutes",
            "needed_minutes",
            "charge_at_end",
            "reach_m",
        ]
        return (
            _of_model(rules, predicted, math.nan, estimate)
            | fields
            | dict.fromkeys(unknown, math.nan)
            | _LASTS
        )
    decision, is_accepted = (
        rules.decide(inputs, predicted, need, estimate),
        _is_accepted(rules, inputs, need, estimate),
    )
    return decided_fields(rules, decision, is_accepted, predicted, need.distance_m, estimate)


def decided_fields(
    rules: Rules,
    decision: Judgement,
    is_accepted: Number,
    predicted: Number,
    metres: Number,
    estimate: BatteryEstimate,
) -> Fields:
    return _of_model(rules, predicted, decision.needed_minutes, estimate) | {
        "status": np.where(is_accepted, decision.status, Status.REJECTED)[()],
        "causes": decision.causes,
        "verdict": decision.verdict,
        "available_minutes": decision.available_minutes,
        "safe_minutes": decision.safe_minutes,
        "needed_minutes": decision.needed_minutes,
        "battery": [
            {"name": name, "value": value, "unit": "", "minutes": minutes}
            for name, (value, minutes) in rules.battery_steps(predicted, estimate).items()
        ],
        "charge_at_end": charge_at_end(predicted, decision.needed_minutes, estimate),
        "reach_m": reach_m(decision.safe_minutes, decision.needed_minutes, metres),
        **_LASTS,
    }


def _of_model(rules: Rules, predicted: Number, needed: Number, estimate: BatteryEstimate) -> Fields:
    stops, slowing = estimate.unplanned or Unplanned()
    return {
        "method": rules.method,
        "low_minutes": predicted - rules.model_margin(predicted),
        "high_minutes": predicted + rules.model_margin(predicted),
        "margin_minutes": rules.margin_minutes(predicted, needed, estimate),
        "drain": estimate.drain,
        "route_margin_minutes": estimate.route_margin,
        "margin_share": estimate.margin_share,
        "overrun": estimate.overrun,
        "plan_margin": estimate.plan_margin,
        "least_margin": estimate.least_margin,
        "cut_out": estimate.cut_out,
        "unplanned_stops": stops,
        "unplanned_slowing": slowing,
        "far_margin": estimate.far_margin,
    }


def is_sound_advice(
    rules: Rules,
    answer: Any,
    inputs: Sequence[Number],
    advice: tuple[str, Number, str],
    predict: Callable[[list[Number]], Number],
) -> Number:
    """Whether the answer called for advice, and this name, value and unit alone give ENOUGH."""
    (name, value, unit), need, estimate = advice, _need(answer), estimate_of(answer)

    def is_enough(inputs: Sequence[Number], predicted: Number, estimate: BatteryEstimate) -> Number:
        verdict = rules.decide(inputs, predicted, need, estimate).verdict
        return _is_accepted(rules, inputs, need, estimate) & (verdict == Verdict.ENOUGH)

    helps = False
    if (name, unit) == ("charge", ""):
        helps = is_enough(inputs, answer.predicted_minutes, estimate._replace(charge=value))
    if rules.adjustable.get(name) == unit:  # a feature may be called "charge" too
        changed = [value if other == name else x for other, x in zip(rules.names, inputs)]
        helps = helps | is_enough(changed, predict(changed), estimate)
    return helps & ((answer.verdict == Verdict.SHORT) | (answer.verdict == Verdict.MARGINAL))


def is_sound_bound(
    rules: Rules, inputs: Sequence[Number], name: str, value: Number, bound: Number
) -> Number:
    """With no legs, a bound may only point on in the direction of the change."""
    is_sound = (name == "charge") & (bound == 1)
    if name in rules.adjustable:
        direction = np.sign(value - inputs[rules.names.index(name)])
        is_sound = is_sound | (bound == 0) | (bound == direction)
    return is_sound


def expected_from_request(
    rules: Rules,
    request: Any,
    answer: Any,
    no_charge: float,
    model_failure: Callable[[list[float]], int],
) -> tuple[Fields, list[float]]:
    """The fields that one request decides in its answer, and the inputs that it asks about.

    `model_failure` gives the cause for which the predictor rejects some inputs, or 0.
    """
    fields = {
        "mission_id": request.mission_id[:MISSION_ID_LENGTH],
        "required_minutes": request.required_minutes,
        "distance_m": request.distance_m,
    }
    if request.charge != no_charge:
        fields["charge"] = request.charge
    if any(leg.points for leg in request.legs):
        return fields | {"legs": "a recorded request with stretches in place of points"}, []
    names, values, need = request.names, request.values.tolist(), _need(request)
    asked: Route | list[float] | Rejection
    if rejection := id_rejection(request.mission_id):
        asked = rejection
    elif request.legs:
        asked = route_of(rules, names, values, need, [*map(_leg, request.legs)])
    else:
        asked = inputs_of(rules, mission_of(rules, names, values))
    if answer.status != Status.REJECTED:
        if isinstance(asked, Rejection):
            return fields | {"status": Status.REJECTED}, []
        if request.return_home and [leg.name for leg in request.legs[-1:]] != [HOME]:
            return fields | {"legs": "the way home as the last"}, []
        if isinstance(asked, Route):
            return fields | _unlike_legs(rules, answer, asked), []
        return fields | ({"legs": []} if answer.legs else {}), asked

    recorded = answer.causes.tolist()
    may_have_had_points = recorded == [Cause.BAD_PATH] and len(request.legs) > 0
    if may_have_had_points or any(cause in recorded for cause in _NOT_REPEATABLE):
        return fields, []
    if isinstance(asked, Rejection):
        # Only the robot knows that a sensor should have filled a missing feature.
        was_sensed = asked.cause == Cause.FEATURE_MISSING and recorded == [Cause.NO_READING]
        return fields | {"causes": recorded if was_sensed else [asked.cause]}, []
    rows = np.array(asked.inputs).T.tolist() if isinstance(asked, Route) else [asked]
    conditions = rules.conditions(rows[0], need, BatteryEstimate(fields.get("charge", 1.0)))
    causes = chain(
        map(model_failure, rows), (cause for is_met, cause, _ in conditions if not is_met)
    )
    if cause := next(filter(None, causes), None):
        return fields | {"causes": [cause]}, []
    return fields | {"status": "an explanation", "causes": "no rejection"}, []


def route_of_answer(rules: Rules, answer: Any) -> Route | Rejection:
    """An answer's legs hold all that they were planned with."""
    legs = [
        Leg(
            leg.name,
            [item.name for item in leg.contributions],
            [item.value for item in leg.contributions],
            0.0 if len(leg.stretch_m) else leg.distance_m,
            leg.required_minutes,
            leg.wait_minutes,
            (),
            leg.stretch_m.tolist(),
            leg.stretch_slopes.tolist(),
        )
        for leg in answer.legs
    ]
    return (
        route_of(rules, (), (), _need(answer), legs)
        if legs
        else Rejection(Cause.BAD_LEG, "legs", 0)
    )


def _unlike_legs(rules: Rules, answer: Any, asked: Route) -> Fields:
    """Nothing if the answer's legs are those that were asked about."""
    own = route_of_answer(rules, answer)
    if isinstance(own, Rejection) or len(own.legs) != len(asked.legs):
        return {"legs": f"the {len(asked.legs):,} of its request"}
    for number, (one, other) in enumerate(zip(_by_leg(own), _by_leg(asked)), 1):
        if one != other:
            return {"legs": f"those of its request, whose leg {number:,} differs"}
    return {}


def _by_leg(route: Route) -> Iterator[tuple[Any, ...]]:
    rows = np.array([*route.inputs, *route.need, route.wait_minutes]).T.tolist()
    for leg, start, stop in zip(route.legs, route.starts, route.starts[1:]):
        yield leg.name, leg.required_minutes, leg.stretch_slopes, rows[start:stop]


def _leg(message: Any) -> Leg:
    fields = (getattr(message, name) for name in Leg._fields)
    return Leg(*(each.tolist() if isinstance(each, np.ndarray) else each for each in fields))


def _need(message: Any) -> Need:
    return Need(message.required_minutes, message.distance_m)


def estimate_of(answer: Any) -> BatteryEstimate:
    """As recorded, but no number may narrow the margin. One that does is then not as expected."""
    return BatteryEstimate(
        charge=answer.charge,
        health=answer.health,
        doubts=tuple(Concern(cause) for cause in _ROBOT_DOUBTS if cause in answer.causes),
        margin_share=np.fmax(answer.margin_share, 0.0),
        keeps_model_margin=answer.keeps_model_margin != 0,
        overrun=np.fmax(answer.overrun, 1.0),
        plan_margin=np.fmax(answer.plan_margin, 0.0),
        drain=np.fmax(answer.drain, 1.0),
        least_margin=np.where(answer.drain > 1, np.clip(answer.least_margin, 0.0, 1.0), 1.0)[()],
        cut_out=np.fmax(answer.cut_out, 0.0),
        unplanned=Unplanned(*np.fmax([answer.unplanned_stops, answer.unplanned_slowing], 0.0)),
        far_margin=np.fmax(answer.far_margin, 0.0),
    )


def _is_accepted(
    rules: Rules, inputs: Sequence[Number], need: Need, estimate: BatteryEstimate
) -> Number:
    flags = [is_met for is_met, _, _ in rules.conditions(inputs, need, estimate)]
    flags += [is_code(inputs[index], count) for index, count in rules.category_counts.items()]
    return reduce(and_, flags)
