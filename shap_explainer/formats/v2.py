"""Format 2, which the node writes. The audit checks its numbers and codes, and never its words."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from .. import shipped
from ..answers import wording
from ..answers.causes import MODEL_DOUBTS, REJECTIONS, ROBOT_DOUBTS, Cause, Concern, Status
from ..answers.explanation import Explanation
from ..answers.spec import ModelInfo, ModelSpec
from ..explainer import Explainer
from ..files.model_file import ModelFile
from .v1 import cards as format_1

VERSION = 2
MESSAGES = shipped.MESSAGES


def card_fields(spec: ModelSpec) -> dict[str, Any]:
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
    }


def explanation_fields(result: Explanation) -> dict[str, Any]:
    """Every field but those of the run: the header, `recorded`, `run_id` and `sequence`."""
    units, values = result.model.units, result.values
    return {
        "mission_id": result.mission_id,
        "summary": result.summary,
        "status": int(result.status),
        "reason": result.reason,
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
        "required_minutes": result.required_minutes,
        "verdict": int(result.verdict),
        "low_minutes": result.low_minutes,
        "high_minutes": result.high_minutes,
        "method": result.method,
        "model_id": result.model_id,
        "format_version": VERSION,
        "causes": [*map(int, result.causes)],
    }


def from_message(model: ModelInfo, answer: Any) -> Explanation:
    """The explanation with a message's own numbers. They must be for the features of `model`."""
    if answer.status == Status.REJECTED:
        cause = next((Cause(code) for code in answer.causes if code in REJECTIONS), None)
        concern = Concern(cause or Cause.UNREADABLE, answer.reason)
        return Explanation.rejected(model, concern, answer.mission_id, answer.required_minutes)
    items = {item.name: item for item in answer.contributions}
    effects = {(item.first, item.second): item.minutes for item in answer.interactions}
    return Explanation(
        model,
        [items[name].value for name in model.names],
        answer.predicted_minutes,
        answer.base_minutes,
        [items[name].minutes for name in model.names] + [effects.get(p, 0.0) for p in model.pairs],
        answer.required_minutes,
        answer.mission_id,
        _doubts(answer.causes, ROBOT_DOUBTS),  # only the robot could know these
    )


def model_id(spec: ModelSpec) -> str:
    return spec.model_id


def spec_of_card(card: Any) -> ModelSpec:
    options = dict(option.partition("=")[::2] for option in card.options)
    doubts = _doubts(card.doubts, MODEL_DOUBTS)
    return replace(format_1.spec_of_card(card), options=options, doubts=doubts)


def spec_of_file(file: ModelFile, today: ModelSpec) -> ModelSpec:
    return today


def derived(explainer: Explainer, answer: Any) -> dict[str, object]:
    result = from_message(explainer.info, answer)
    return {
        "status": int(result.status),
        "causes": [*map(int, result.causes)],
        "verdict": int(result.verdict),
        "method": result.method,
        "low_minutes": result.low_minutes,
        "high_minutes": result.high_minutes,
    }


def of_rejected(explainer: Explainer, request: Any) -> dict[str, object]:
    values = request.values.tolist()
    result = explainer.answer(request.names, values, request.required_minutes, request.mission_id)
    return {"status": int(result.status), "causes": [*map(int, result.causes)]}


def known_fault(explainer: Explainer, fields: Sequence[str]) -> str:
    return ""


def _doubts(codes: Iterable[int], among: frozenset[Cause]) -> tuple[Concern, ...]:
    return tuple(wording.doubt(Cause(code)) for code in codes if code in among)
