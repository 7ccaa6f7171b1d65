"""What the fields of an answer must be, given its inputs. Words and the search for advice are free.

`answer` is one decoded message, or many that have the same `status` and `causes`, with an array in
each other field. `learnt` is the `Wear.pack()` that they name.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_
from typing import Any

from .codes import Cause, Concern, Status, Verdict
from .requests import MISSION_ID_LENGTH, NOT_GIVEN, Rejection, id_rejection, inputs_of, is_code
from .verdict import Need, Number, Pack, Rules, battery_steps

Fields = dict[str, Any]
# These depend on the robot's situation, which is in no record, so they are taken as recorded.
_ROBOT_DOUBTS = [cause for cause in Cause if 50 <= cause < 100 and cause != Cause.WEAR_LOST]
_NOT_ATTEMPTED = (Cause.OVERLOADED, Cause.SHUTTING_DOWN)
_REJECTIONS = [cause for cause in Cause if cause >= Cause.UNREADABLE]


def expected_answer(rules: Rules, answer: Any, inputs: Sequence[Number], learnt: Pack) -> Fields:
    """`causes` says whether each applies, and a list has the fields of each of its items."""
    predicted, need, pack = answer.predicted_minutes, _need(answer), _pack(answer, learnt)
    fields = {
        "method": rules.method,
        "health": pack.health,
        "low_minutes": predicted - rules.model_margin(predicted),
        "high_minutes": predicted + rules.model_margin(predicted),
        "margin_minutes": rules.margin_minutes(predicted, pack),
    }
    if answer.status == Status.REJECTED:
        cause = next((code for code in answer.causes if code in _REJECTIONS), Cause.UNREADABLE)
        fields |= {"causes": {cause: True}, "verdict": Verdict.UNKNOWN, "battery": []}
        return fields | {f"{name}_minutes": math.nan for name in ("available", "safe", "needed")}

    decision = rules.decide(inputs, predicted, need, pack)
    is_accepted = _is_accepted(rules, inputs, need, pack)
    steps = battery_steps(predicted, decision.available_minutes, pack)
    return fields | {
        "status": decision.status * is_accepted + Status.REJECTED * (1 - is_accepted),
        "causes": decision.causes,
        "verdict": decision.verdict,
        "available_minutes": decision.available_minutes,
        "safe_minutes": decision.safe_minutes,
        "needed_minutes": decision.needed_minutes,
        "battery": [
            {"name": name, "value": value, "unit": "", "minutes": minutes}
            for (name, minutes), value in zip(
                steps.items(), (pack.health, pack.charge, rules.reserve)
            )
        ],
    }


def is_sound_advice(
    rules: Rules,
    answer: Any,
    inputs: Sequence[Number],
    learnt: Pack,
    advice: tuple[str, Number, str],
    predict: Callable[[list[Number]], Number],
) -> Number:
    """Whether the answer called for advice, and this name, value and unit alone give ENOUGH."""
    (name, value, unit), need, pack = advice, _need(answer), _pack(answer, learnt)

    def is_enough(inputs: Sequence[Number], predicted: Number, pack: Pack) -> Number:
        verdict = rules.decide(inputs, predicted, need, pack).verdict
        return _is_accepted(rules, inputs, need, pack) & (verdict == Verdict.ENOUGH)

    helps = False
    if (name, unit) == ("charge", ""):
        helps = is_enough(inputs, answer.predicted_minutes, pack._replace(charge=value))
    if rules.adjustable.get(name) == unit:  # a feature may be called "charge" too
        changed = [value if other == name else x for other, x in zip(rules.names, inputs)]
        helps = helps | is_enough(changed, predict(changed), pack)
    return helps & ((answer.verdict == Verdict.SHORT) | (answer.verdict == Verdict.MARGINAL))


def expected_from_request(
    rules: Rules, request: Any, answer: Any, model_failure: Callable[[list[float]], int]
) -> tuple[Fields, list[float]]:
    """The fields that one request decides in its answer, and the inputs that it asks about.

    `model_failure` gives the cause for which the predictor rejects some inputs, or 0.
    """
    fields = {
        "mission_id": request.mission_id[:MISSION_ID_LENGTH],
        "required_minutes": request.required_minutes,
        "distance_m": request.distance_m,
    }
    if request.charge != NOT_GIVEN:
        fields["charge"] = request.charge
    inputs = id_rejection(request.mission_id) or inputs_of(
        rules, request.names, request.values.tolist()
    )
    if answer.status != Status.REJECTED:
        is_refused = isinstance(inputs, Rejection)
        return (fields | {"status": Status.REJECTED}, []) if is_refused else (fields, [*inputs])

    recorded = answer.causes.tolist()
    if any(cause in recorded for cause in _NOT_ATTEMPTED):
        return fields, []
    if isinstance(inputs, Rejection):
        # Only the robot knows that a sensor should have filled a missing feature.
        was_sensed = inputs.cause == Cause.FEATURE_MISSING and recorded == [Cause.NO_READING]
        return fields | {"causes": recorded if was_sensed else [inputs.cause]}, []
    conditions = rules.conditions(inputs, _need(request), Pack(fields.get("charge", 1.0)))
    causes = [model_failure(inputs), *(cause for is_met, cause, _ in conditions if not is_met)]
    if cause := next(filter(None, causes), None):
        return fields | {"causes": [cause]}, []
    return fields | {"status": "an explanation", "causes": "no rejection"}, []


def known_fault(spec: Any) -> str:
    """Why the release that wrote this format got this model's minutes wrong, if it did."""
    return ""


def _need(message: Any) -> Need:
    return Need(message.required_minutes, message.distance_m)


def _pack(answer: Any, learnt: Pack) -> Pack:
    doubts = tuple(Concern(cause) for cause in _ROBOT_DOUBTS if cause in answer.causes)
    return learnt._replace(charge=answer.charge, doubts=doubts + learnt.doubts)


def _is_accepted(rules: Rules, inputs: Sequence[Number], need: Need, pack: Pack) -> Number:
    flags = [is_met for is_met, _, _ in rules.conditions(inputs, need, pack)]
    flags += [is_code(inputs[index], count) for index, count in rules.category_counts.items()]
    return reduce(and_, flags)
