"""What the fields of a record must be, given its inputs. Words and the search for advice are free.

`answer` is one decoded message, or many that have the same `status` and `causes`, with an array in
each other field. `learnt` is the `Wear.pack()` that they name.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_, attrgetter
from typing import Any

from .codes import Cause, Concern, Event, OutcomeStatus, Status, Verdict
from .outcomes import UNMATCHED, AnswerSummary, Outcome, learn
from .requests import MISSION_ID_LENGTH, Rejection, id_rejection, inputs_of, is_code
from .verdict import Need, Number, Pack, Rules, battery_steps
from .wear import LOST, NEW, Wear

Fields = dict[str, Any]
# These depend on the robot's situation, which is in no record, so they are taken as recorded.
_ROBOT_DOUBTS = (Cause.EXAMPLE_MODEL, Cause.CHARGE_UNKNOWN, Cause.CHARGE_STALE)
_NOT_ATTEMPTED = (Cause.OVERLOADED, Cause.SHUTTING_DOWN)
_REJECTIONS = [cause for cause in Cause if cause >= Cause.UNREADABLE]
_state_of, _summary_of = attrgetter(*Wear._fields), attrgetter(*AnswerSummary._fields)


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
    if request.charge:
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
    conditions = rules.conditions(inputs, _need(request), Pack(request.charge))
    causes = [model_failure(inputs), *(cause for is_met, cause, _ in conditions if not is_met)]
    if cause := next(filter(None, causes), None):
        return fields | {"causes": [cause]}, []
    return fields | {"status": "an explanation", "causes": "no rejection"}, []


def wear_fields(wear: Wear) -> Fields:
    return dict(zip(Wear._fields, wear), health=wear.health, margin_share=wear.margin_share)


def wear_of(record: Any) -> Wear:
    return Wear._make(_state_of(record))


def expected_wear(record: Any, before: Wear | None) -> Fields:
    """`before` is the state that a Wear message goes on from, or None where no bag has that."""
    event, status = record.event, record.lesson
    if event in (Event.RESET, Event.LOST):
        return wear_fields(NEW if event == Event.RESET else LOST)
    if event > Event.LOST:
        return {"event": "one of EVENT_*"}
    if status > OutcomeStatus.OTHER_MODEL:
        return {"lesson": "one of LESSON_*"}
    after = before or wear_of(record)
    if event == Event.NEW_MODEL and before:
        after = before.for_new_model(record.rescale)
    elif event == Event.OUTCOME and status not in UNMATCHED:
        outcome = Outcome(record.mission_id, record.minutes, record.charge_used)
        summary = AnswerSummary._make(_summary_of(record))
        status, learnt = learn(after, record.model_id, summary, outcome)
        after = learnt if before else after
    return wear_fields(after) | {"lesson": status}


def predecessor(record: Any) -> tuple[str, int]:
    """The run and the number of the Wear message whose state this one goes on from."""
    if record.number == 1 and record.event == Event.START:
        return record.earlier_run_id, record.earlier_number
    return record.run_id, record.number - 1


def _need(message: Any) -> Need:
    return Need(message.required_minutes, message.distance_m)


def _pack(answer: Any, learnt: Pack) -> Pack:
    doubts = tuple(Concern(cause) for cause in _ROBOT_DOUBTS if cause in answer.causes)
    return learnt._replace(charge=answer.charge, doubts=doubts + learnt.doubts)


def _is_accepted(rules: Rules, inputs: Sequence[Number], need: Need, pack: Pack) -> Number:
    flags = [is_met for is_met, _, _ in rules.conditions(inputs, need, pack)]
    flags += [is_code(inputs[index], count) for index, count in rules.category_counts.items()]
    return reduce(and_, flags)
