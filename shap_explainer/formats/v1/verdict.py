"""Format 1's statuses, verdicts and wording. It has no codes, so the audit checks its words."""

import math
from collections.abc import Callable, Sequence
from typing import Any

_OK, _OUT_OF_RANGE, _REJECTED = range(3)
_UNKNOWN, _ENOUGH, _MARGINAL, _SHORT = range(4)
_VERDICTS = {_ENOUGH: "ENOUGH", _MARGINAL: "MARGINAL", _SHORT: "SHORT"}
_BASES = {"mean": "average mission", "marginal": "average prediction", "refit": "observed average"}
_SUMMARY_LENGTH, _ID_LENGTH, _NAMES = 128, 256, 2000
_NOT_FINITE = "the model's result is not finite for these values, alone or mixed with past ones"
_RESULT_NOT_FINITE, _MODEL_FAILED = 107, 108  # as the predictor reports them
Fields = dict[str, Any]


class Rules:
    def __init__(self, spec: Any) -> None:
        self.features, self.method = spec.features, spec.method
        self.names = [feature.name for feature in spec.features]
        self.margin_minutes: float = spec.margin_minutes


def expected_answer(rules: Rules, answer: Any, inputs: Sequence[float], _: object) -> Fields:
    """For one decoded message, since words cannot be worked out in arrays."""
    fields = _rejected(answer) if answer.status == _REJECTED else _explained(rules, answer, inputs)
    return fields | {
        "method": rules.method,
        "low_minutes": answer.predicted_minutes - rules.margin_minutes,
        "high_minutes": answer.predicted_minutes + rules.margin_minutes,
    }


def expected_from_request(
    rules: Rules, request: Any, answer: Any, model_failure: Callable[[list[float]], int]
) -> tuple[Fields, list[float]]:
    """The fields that a request decides in its answer, and the inputs that it asks about."""
    fields = {
        "mission_id": request.mission_id[:_ID_LENGTH],
        "required_minutes": request.required_minutes,
    }
    if reason := _fault_in(request, rules.names):
        return fields | {"status": _REJECTED, "reason": reason}, []
    mission = dict(zip(request.names, request.values.tolist()))
    inputs = [mission[name] for name in rules.names]
    if answer.status != _REJECTED:
        return fields, inputs
    if (cause := model_failure(inputs)) == _MODEL_FAILED:
        return fields, []  # the words were the runtime's own
    return fields | {"reason": _NOT_FINITE if cause == _RESULT_NOT_FINITE else "an explanation"}, []


def _fault_in(request: Any, features: list[str]) -> str:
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


def _rejected(answer: Any) -> Fields:
    reason = answer.reason or "no reason"
    line = f"REJECTED: {reason}"[: _SUMMARY_LENGTH + 1]  # the rest is cut anyway
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
    summary = _cut(line, _SUMMARY_LENGTH)
    return {"reason": reason, "verdict": _UNKNOWN, "summary": summary}


def _explained(rules: Rules, answer: Any, inputs: Sequence[float]) -> Fields:
    predicted, required = answer.predicted_minutes, answer.required_minutes
    if not 0 <= required < math.inf:
        return {"required_minutes": "a rejection"}
    values = dict(zip(rules.names, inputs))
    outside = [f for f in rules.features if not f.min <= values[f.name] <= f.max]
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
        verdict = _MARGINAL if predicted - rules.margin_minutes < required else _ENOUGH
    return {
        "status": _OUT_OF_RANGE if reasons else _OK,
        "reason": "; ".join(reasons),
        "verdict": verdict,
        "summary": _summary(answer, outside, verdict, _BASES[rules.method]),
    }


def _summary(answer: Any, outside: list[Any], verdict: int, base: str) -> str:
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


def _shown(feature: Any, value: float) -> str:
    return f"{value:g} {feature.unit}".rstrip()


def _minutes(value: float, sign: str = "") -> str:
    size = abs(value)
    return format(value, sign + (".2f" if size < 1 else ".1f" if size < 1e6 else ".2g"))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."
