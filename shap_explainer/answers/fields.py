"""A model and a result as the fields of their messages, and a card as a model again."""

from array import array
from typing import Any

import numpy as np

from ..codes import Cause, Concern
from ..errors import InputError
from ..formats.definitions import VERSION
from ..formats.messages import (
    AdviceFields,
    CardBody,
    ContributionFields,
    ExplanationBody,
    LegResultFields,
)
from ..rules.route import LegResult
from ..spec.features import Feature
from ..spec.model import ModelSpec, Planning, Unplanned
from ..spec.region import Limit, Terms
from .explanation import Advice, Explanation

_MODEL_DOUBTS = (Cause.NO_RANGE, Cause.AMBIGUOUS_MODEL, Cause.FLAG_AVERAGED)


def card_fields(spec: ModelSpec) -> CardBody:
    is_formula = spec.kind == "formula"
    return {
        "format_version": VERSION,
        "name": spec.name,
        "model_id": spec.model_id,
        "method": spec.method,
        "features": [
            {"name": f.name, "unit": f.unit, "min": f.min, "max": f.max} for f in spec.features
        ],
        "kind": spec.kind,
        "formula": spec.source.decode() if is_formula else "",
        "trained_model": memoryview(b"" if is_formula else spec.source),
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
        "categories": [
            {"name": f.name, "words": [*f.categories]} for f in spec.categorical.values()
        ],
        "region": [
            {
                "names": [name for name, _ in limit.weights],
                "weights": array("d", [weight for _, weight in limit.weights]),
                "max": limit.max,
                "when_names": [name for name, _ in limit.when],
                "when_values": array("d", [value for _, value in limit.when]),
            }
            for limit in spec.region
        ],
        "slope": spec.planning.slope,
        "idle_minutes": spec.planning.idle_minutes,
        "idle_by_temperature": [*spec.planning.idle_by_temperature],
        "margin_share": spec.margin_share,
    }


def spec_of_card(card: Any) -> ModelSpec:
    """`card` is a decoded message."""
    if not card.features or len(card.background) % len(card.features):
        raise InputError("its background does not have one value for each feature")
    words = {each.name: tuple(each.words) for each in card.categories}
    doubts = [cause for cause in _MODEL_DOUBTS if cause in card.doubts]
    return ModelSpec(
        card.name,
        tuple(Feature(f.name, f.unit, f.min, f.max, words.get(f.name, ())) for f in card.features),
        card.kind,
        card.formula.encode() + card.trained_model.tobytes(),
        card.method,
        np.array(card.background, float).reshape(-1, len(card.features)),
        tuple(card.inputs),
        np.array(card.observed, float),
        card.degree,
        card.margin_minutes,
        dict(option.partition("=")[::2] for option in card.options),
        Planning(
            card.speed,
            tuple(card.adjustable),
            card.reserve,
            card.slope,
            card.idle_minutes,
            tuple(map(float, card.idle_by_temperature)),
        ),
        tuple(map(Concern, doubts)),
        tuple(
            Limit(
                _terms(each.names, each.weights),
                each.max,
                _terms(each.when_names, each.when_values),
            )
            for each in card.region
        ),
        card.margin_share,
    )


def _terms(names: list[str], numbers: Any) -> Terms:
    if len(names) != len(numbers):
        raise InputError("a limit of its region does not have one number for each name")
    return tuple(zip(names, numbers.tolist()))


def explanation_fields(result: Explanation) -> ExplanationBody:
    model, estimate, units = result.model, result.whole_estimate, result.model.units
    stops, slowing = estimate.unplanned or Unplanned()
    runs_out_leg, runs_out_m = result.runs_out or (-1, 0.0)
    status, verdict, _, concerns, available, safe, needed = result.decision
    return {
        "mission_id": result.mission_id,
        "summary": result.summary,
        "status": int(status),
        "reason": result.reason if concerns else "",
        "predicted_minutes": result.predicted_minutes,
        "base_minutes": result.base_minutes,
        "contributions": _contributions(result, units),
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
        "charge": estimate.charge,
        "health": estimate.health,
        "available_minutes": available,
        "safe_minutes": safe,
        "needed_minutes": needed,
        "battery": _battery(result),
        "advice": [advice_fields(advice) for advice in result.advice],
        "margin_minutes": result.margin_minutes,
        "words": _words(result) if model.categorical else [],
        "legs": [_leg(leg, units) for leg in result.legs],
        "charge_at_end": result.charge_at_end,
        "reach_m": result.reach_m,
        "runs_out_leg": runs_out_leg,
        "runs_out_m": runs_out_m,
        "drain": estimate.drain,
        "route_margin_minutes": estimate.route_margin,
        "margin_share": estimate.margin_share,
        "keeps_model_margin": estimate.keeps_model_margin,
        "overrun": estimate.overrun,
        "plan_margin": estimate.plan_margin,
        "cut_out": estimate.cut_out,
        "unplanned_stops": stops,
        "unplanned_slowing": slowing,
        "far_margin": estimate.far_margin,
        "least_margin": estimate.least_margin,
    }


def advice_fields(advice: Advice) -> AdviceFields:
    return {
        "name": advice.name,
        "value": advice.value,
        "unit": advice.unit,
        "text": advice.text,
        "bound": advice.bound,
        "minutes": advice.minutes,
    }


def _contributions(
    result: Explanation | LegResult, units: dict[str, str]
) -> list[ContributionFields]:
    values = result.values
    return [
        {"name": name, "value": values[name], "unit": units.get(name, "min"), "minutes": minutes}
        for name, minutes in result.contributions.items()
    ]


def _leg(leg: LegResult, units: dict[str, str]) -> LegResultFields:
    return {
        "name": leg.name,
        "minutes": leg.minutes,
        "predicted_minutes": leg.predicted_minutes,
        "charge_used": leg.charge_used,
        "charge_after": leg.charge_after,
        "contributions": _contributions(leg, units),
        "distance_m": leg.distance_m,
        "required_minutes": leg.required_minutes,
        "wait_minutes": leg.wait_minutes,
        "stretch_m": list(leg.stretch_m),
        "stretch_slopes": list(leg.stretch_slopes),
    }


def _words(result: Explanation) -> list[str]:
    words = result.words
    return [words.get(name, "") for name in result.contributions]


def _battery(result: Explanation) -> list[ContributionFields]:
    steps = result.model.rules.battery_steps(result.predicted_minutes, result.whole_estimate)
    return [
        {"name": name, "value": value, "unit": "", "minutes": minutes}
        for name, (value, minutes) in ({} if result.rejection else steps).items()
    ]
