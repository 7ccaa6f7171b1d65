"""Format 1's statuses, verdicts and wording. It has no codes, so the audit checks its words."""

import math
from typing import Any

import numpy as np

from ...answers.causes import Cause
from ...answers.features import Feature
from ...answers.spec import ModelSpec
from ...arrays import Array
from ...explainer import Explainer
from ..batch import Batch

_OK, _OUT_OF_RANGE, _REJECTED = range(3)
_UNKNOWN, _ENOUGH, _MARGINAL, _SHORT = range(4)
_VERDICTS = {_ENOUGH: "ENOUGH", _MARGINAL: "MARGINAL", _SHORT: "SHORT"}
_BASES = {"mean": "average mission", "marginal": "average prediction", "refit": "observed average"}
_SUMMARY_LENGTH, _ID_LENGTH, _NAMES = 128, 256, 2000
_NOT_FINITE = "the model's result is not finite for these values, alone or mixed with past ones"


def derived(explainer: Explainer, answer: Any, wear: object) -> dict[str, object]:
    spec = explainer.spec
    judged = _rejected(answer) if answer.status == _REJECTED else _explained(spec, answer)
    return judged | {
        "method": spec.method,
        "low_minutes": answer.predicted_minutes - spec.margin_minutes,
        "high_minutes": answer.predicted_minutes + spec.margin_minutes,
    }


def surely_derived(explainer: Explainer, answers: Batch, wear: object) -> Array:
    return np.zeros(len(answers), bool)  # words can only be checked one by one


def of_request(explainer: Explainer, request: Any, answer: Any) -> dict[str, object]:
    if answer.status != _REJECTED:
        return {}
    if reason := _fault_in(request, explainer.spec.names):
        return {"reason": reason}
    mission = dict(zip(request.names, request.values.tolist()))
    names = explainer.spec.names
    causes = explainer.answer(names, [mission[name] for name in names]).causes
    if Cause.MODEL_FAILED in causes:
        return {}  # the words were the runtime's own
    return {"reason": _NOT_FINITE if Cause.RESULT_NOT_FINITE in causes else "an explanation"}


def _fault_in(request: Any, features: tuple[str, ...]) -> str:
    names, values = request.names, request.values.tolist()
    if (length := len(request.mission_id)) > _ID_LENGTH:
        return f"{length:,} characters in mission_id, and the limit is {_ID_LENGTH}; shorten it"
    if len(names) > _NAMES:
        return f"{len(names):,} names, and the limit is {_NAMES:,}; send the model's features"
    if len(names) != len(values):
        return f"{len(names)} names but {len(values)} values; send them in pairs"
    for name in features:
        if names.count(name) > 1:
            return f"{name} is given more than once; send it once"
    mission = dict(zip(names, values))
    for name in features:
        if name not in mission:
            absent = ", ".join(other for other in features if other not in mission)
            return f"missing {absent}; give every feature by its exact name"
        if not math.isfinite(mission[name]):
            return f"{name} is {mission[name]}; give a finite number"
    if not 0 <= (required := request.required_minutes) < math.inf:
        return f"required_minutes is {required:g}; give a positive number, or 0 for none"
    return ""


def _rejected(answer: Any) -> dict[str, object]:
    reason = answer.reason or "no reason"
    line = f"REJECTED: {reason}"[: _SUMMARY_LENGTH + 1]
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
    summary = _cut(line, _SUMMARY_LENGTH)
    return {"status": _REJECTED, "reason": reason, "verdict": _UNKNOWN, "summary": summary}


def _explained(spec: ModelSpec, answer: Any) -> dict[str, object]:
    predicted, required = answer.predicted_minutes, answer.required_minutes
    values = {item.name: item.value for item in answer.contributions}
    outside = [f for f in spec.features if not f.min <= values[f.name] <= f.max]
    reasons = [
        f"{f.name} {_shown(f, values[f.name])} is outside {f.min:g} to {_shown(f, f.max)}"
        for f in outside
    ]
    if predicted <= 0:
        reasons.append("the prediction is zero or less")

    if not required:
        verdict = _UNKNOWN
    elif predicted < required:
        verdict = _SHORT
    elif reasons:
        verdict = _UNKNOWN
    else:
        verdict = _MARGINAL if predicted - spec.margin_minutes < required else _ENOUGH
    return {
        "status": _OUT_OF_RANGE if reasons else _OK,
        "reason": "; ".join(reasons),
        "verdict": verdict,
        "summary": _summary(answer, outside, verdict, _BASES[spec.method]),
    }


def _summary(answer: Any, outside: list[Feature], verdict: int, base: str) -> str:
    line = "prediction out of range; " if answer.predicted_minutes <= 0 else ""
    if outside:
        others = f" (+{len(outside) - 1} more)" if len(outside) > 1 else ""
        line = f"{_cut(outside[0].name, 32)}{others} out of range; "
    if verdict:
        line += f"{_VERDICTS[verdict]} for {_minutes(answer.required_minutes)}; "
    line += f"{_minutes(answer.predicted_minutes)} min vs {_minutes(answer.base_minutes)} ({base})"
    for place, item in enumerate(answer.contributions):
        cause = f"{',' if place else ':'} {_cut(item.name, 32)} {_minutes(item.minutes, '+')}"
        if not item.minutes or len(line) + len(cause) > _SUMMARY_LENGTH:
            break
        line += cause
    return line[:_SUMMARY_LENGTH]


def _shown(feature: Feature, value: float) -> str:
    return f"{value:g} {feature.unit}".rstrip()


def _minutes(value: float, sign: str = "") -> str:
    size = abs(value)
    return format(value, sign + (".1f" if 1 <= size < 1e6 else ".2f" if size < 1 else ".2g"))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."
