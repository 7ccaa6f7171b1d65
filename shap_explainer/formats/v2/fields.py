"""The fields that the node writes."""

from array import array

from ...answers.explanation import Explanation
from ...answers.spec import ModelSpec
from ..definitions import Fields

VERSION = 2


def card_fields(spec: ModelSpec) -> Fields:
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
        "categories": [
            {"name": f.name, "words": [*f.categories]} for f in spec.categorical.values()
        ],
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
        "battery": battery_fields(result),
        "advice": [vars(advice) for advice in result.advice],
        "margin_minutes": result.margin_minutes,
        "words": _words(result) if model.categorical else [],
    }


def _words(result: Explanation) -> list[str]:
    words = result.words
    return [words.get(name, "") for name in result.contributions]


def battery_fields(result: Explanation) -> list[Fields]:
    shares = (result.pack.health, result.pack.charge, result.model.planning.reserve)
    return [
        {"name": name, "value": value, "unit": "", "minutes": minutes}
        for (name, minutes), value in zip(result.battery.items(), shares)
    ]
