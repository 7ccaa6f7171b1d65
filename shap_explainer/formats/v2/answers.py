"""What must follow from an answer of format 2: its numbers and codes, and never its words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ...answers.causes import REJECTIONS, ROBOT_DOUBTS, TURNED_AWAY, Cause, Concern, Status, Verdict
from ...answers.decision import Need, Pack
from ...answers.explanation import Explanation
from ...explainer import Explainer
from ...planning.wear import Wear
from ..definitions import Fields
from .cards import doubts_among
from .fields import battery_fields

_ONLY_THE_ROBOT_KNOWS = ROBOT_DOUBTS - {Cause.WEAR_LOST}
_MINUTES = [
    f"{which}_minutes" for which in ("low", "high", "available", "safe", "needed", "margin")
]
_minutes = attrgetter(*_MINUTES)


def derived(explainer: Explainer, answer: Any, wear: Wear) -> dict[str, object]:
    result = _as_recorded(explainer, answer, wear)
    return {
        "status": int(result.status),
        "causes": [*map(int, result.causes)],
        "verdict": int(result.verdict),
        "method": result.method,
        "health": wear.health,
        **dict(zip(_MINUTES, _minutes(result))),
        "battery": battery_fields(result),
        "advice": _expected_advice(explainer, result, answer),
    }


def of_request(explainer: Explainer, request: Any, answer: Any) -> dict[str, object]:
    expected = {"distance_m": request.distance_m}
    if request.charge:
        expected["charge"] = request.charge
    if answer.status != Status.REJECTED or TURNED_AWAY.intersection(answer.causes.tolist()):
        return expected
    need = Need(request.required_minutes, request.distance_m)
    pack = Pack(request.charge or 1.0)
    result = explainer.answer(
        request.names, request.values.tolist(), need, request.mission_id, pack
    )
    causes = [*map(int, result.causes)]
    if causes == [Cause.FEATURE_MISSING] and [*answer.causes] == [Cause.NO_READING]:
        causes = [Cause.NO_READING]  # only the robot knows that a sensor should have filled it
    return expected | {"status": int(result.status), "causes": causes}


def known_fault(explainer: Explainer, fields: Sequence[str]) -> str:
    return ""


def _as_recorded(explainer: Explainer, answer: Any, wear: Wear) -> Explanation:
    """The answer that follows from a record's own inputs and minutes."""
    model, need = explainer.info, Need(answer.required_minutes, answer.distance_m)
    pack = wear.pack(answer.charge, doubts_among(answer.causes, _ONLY_THE_ROBOT_KNOWS))
    if answer.status == Status.REJECTED:
        cause = next((Cause(code) for code in answer.causes if code in REJECTIONS), None)
        return Explanation.rejected(model, Concern(cause or Cause.UNREADABLE, ""), "", need, pack)
    values = {item.name: item.value for item in answer.contributions}
    inputs = [values[name] for name in model.names]
    minutes = answer.predicted_minutes, answer.base_minutes
    solved = Explanation(model, inputs, *minutes, (), "", need, pack, [])
    return explainer.redecide(solved, answer.mission_id, need, pack)


def _expected_advice(explainer: Explainer, result: Explanation, answer: Any) -> list[Fields]:
    """Advice sweeps the model anew, so a last digit on another processor may move it a step."""
    expected = _changes(result.advice)
    is_advised = result.verdict in (Verdict.SHORT, Verdict.MARGINAL)
    if is_advised and expected != (recorded := _changes(answer.advice)):
        off = explainer.model.precision * (abs(result.predicted_minutes) + abs(result.base_minutes))
        for required in (result.required_minutes + off, result.required_minutes - off):
            nudged = replace(result, need=Need(required, result.distance_m))
            if _changes(explainer.advisor.advise(nudged)) == recorded:
                return recorded
    return expected


def _changes(advice: Iterable[Any]) -> list[Fields]:
    return [{"name": each.name, "value": each.value, "unit": each.unit} for each in advice]
