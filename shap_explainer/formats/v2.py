"""Format 2, which the node writes. The audit checks its numbers and codes, and never its words."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from .. import shipped
from ..answers import wording
from ..answers.causes import MODEL_DOUBTS, REJECTIONS, ROBOT_DOUBTS, Cause, Concern, Status, Verdict
from ..answers.decision import Need, Pack
from ..answers.explanation import Explanation
from ..answers.spec import ModelSpec, Planning
from ..explainer import Explainer
from ..files.model_file import ModelFile
from ..planning.wear import Wear
from .definitions import CARD, EXPLANATION, REQUEST, WEAR, Fields
from .v1 import cards as format_1

VERSION = 2
TYPES: tuple[str, ...] = (REQUEST, EXPLANATION, CARD, WEAR)
MESSAGES = shipped.MESSAGES
_ONLY_THE_ROBOT_KNOWS = ROBOT_DOUBTS - {Cause.WEAR_LOST}
_MINUTES = [
    f"{which}_minutes" for which in ("low", "high", "available", "safe", "needed", "margin")
]
_minutes = attrgetter(*_MINUTES)


def card_fields(spec: ModelSpec) -> Fields:
    is_formula = spec.kind == "formula"
    return {
        "format_version": VERSION,
        "name": spec.name,
        "model_id": spec.model_id,
        "method": spec.method,
        "features": [vars(feature) for feature in spec.features],
        "kind": spec.kind,
        "formula": spec.source.decode() if is_formula else "",
        "trained_model": array("B", b"" if is_formula else spec.source),
        "inputs": list(spec.inputs),
        "margin_minutes": spec.margin_minutes,
        "degree": spec.degree,
        "observed": array("d", spec.observed.tobytes()),
        "background": array("d", spec.background.tobytes()),
        "options": [f"{key}={value}" for key, value in spec.options.items()],
        "doubts": spec.doubt_codes,
        "speed": spec.planning.speed,
        "adjustable": list(spec.planning.adjustable),
        "reserve": spec.planning.reserve,
    }


def explanation_fields(result: Explanation) -> Fields:
    """All fields but those of the run, such as the header, `robot` and `sequence`."""
    model, pack, values = result.model, result.pack, result.values
    units = model.units
    status, verdict, _, concerns, available, safe, needed = result.decision
    return {
        "mission_id": result.mission_id,
        "summary": result.summary,
        "status": int(status),
        "reason": result.reason if concerns else "",
        "predicted_minutes": result.predicted_minutes,
        "base_minutes": result.base_minutes,
        "contributions": [
            {"name": name, "value": values[name], "unit": units[name], "minutes": minutes}
            for name, minutes in result.contributions.items()
        ],
        "interactions": [
            {"first": first, "second": second, "minutes": minutes}
            for (first, second), minutes in result.interactions.items()
        ],
        "required_minutes": result.need.required_minutes,
        "verdict": int(verdict),
        "low_minutes": result.low_minutes,
        "high_minutes": result.high_minutes,
        "method": model.method,
        "model_id": model.model_id,
        "format_version": VERSION,
        "causes": [*map(int, result.causes)] if concerns else [],
        "distance_m": result.need.distance_m,
        "charge": pack.charge,
        "health": pack.health,
        "available_minutes": available,
        "safe_minutes": safe,
        "needed_minutes": needed,
        "battery": _battery(result),
        "advice": [vars(advice) for advice in result.advice],
        "margin_minutes": result.margin_minutes,
    }


def model_id(spec: ModelSpec) -> str:
    return spec.model_id


def spec_of_card(card: Any) -> ModelSpec:
    options = dict(option.partition("=")[::2] for option in card.options)
    doubts = _doubts(card.doubts, MODEL_DOUBTS)
    planning = Planning(card.speed, tuple(card.adjustable), card.reserve)
    return replace(format_1.spec_of_card(card), options=options, planning=planning, doubts=doubts)


def spec_of_file(file: ModelFile, today: ModelSpec) -> ModelSpec:
    return today


def derived(explainer: Explainer, answer: Any, wear: Wear) -> dict[str, object]:
    result = _as_recorded(explainer, answer, wear)
    return {
        "status": int(result.status),
        "causes": [*map(int, result.causes)],
        "verdict": int(result.verdict),
        "method": result.method,
        "health": wear.health,
        **dict(zip(_MINUTES, _minutes(result))),
        "battery": _battery(result),
        "advice": _expected_advice(explainer, result, answer),
    }


def of_request(explainer: Explainer, request: Any, answer: Any) -> dict[str, object]:
    expected = {"distance_m": request.distance_m}
    if request.charge:
        expected["charge"] = request.charge
    if answer.status != Status.REJECTED:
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


def _battery(result: Explanation) -> list[Fields]:
    shares = (result.pack.health, result.pack.charge, result.model.planning.reserve)
    return [
        {"name": name, "value": value, "unit": "", "minutes": minutes}
        for (name, minutes), value in zip(result.battery.items(), shares)
    ]


def _doubts(codes: Iterable[int], among: frozenset[Cause]) -> tuple[Concern, ...]:
    return tuple(wording.doubt(Cause(code)) for code in codes if code in among)


def _as_recorded(explainer: Explainer, answer: Any, wear: Wear) -> Explanation:
    """The answer that follows from a record's own inputs and minutes."""
    model, need = explainer.info, Need(answer.required_minutes, answer.distance_m)
    pack = wear.pack(answer.charge, _doubts(answer.causes, _ONLY_THE_ROBOT_KNOWS))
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
