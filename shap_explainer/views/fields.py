"""An explanation under the field names of the ROS message, which `--json` uses too."""

import json
import math
from typing import Any

from ..explanation import Explanation, Status
from ..spec import ModelSpec


def explanation_fields(
    result: Explanation, contribution: Any = dict, pair: Any = dict
) -> dict[str, Any]:
    """`contribution` and `pair` build the items of the two lists."""
    units = result.spec.units
    return {
        "mission_id": result.mission_id,
        "summary": result.summary,
        "status": int(result.status),
        "reason": result.reason,
        "predicted_minutes": result.predicted_minutes,
        "base_minutes": result.base_minutes,
        "contributions": [
            contribution(name=name, value=result.values[name], unit=units[name], minutes=minutes)
            for name, minutes in result.contributions.items()
        ],
        "interactions": [
            pair(first=first, second=second, minutes=minutes)
            for (first, second), minutes in result.interactions.items()
        ],
        "required_minutes": result.required_minutes,
        "verdict": int(result.verdict),
        "low_minutes": result.low_minutes,
        "high_minutes": result.high_minutes,
        "method": result.method,
        "model_id": result.model_id,
    }


def from_message(spec: ModelSpec, message: Any) -> Explanation:
    """The explanation with a message's own numbers. They must be for the features of `spec`."""
    if message.status == Status.REJECTED:
        reason = message.reason or "no reason"
        return Explanation.rejected(spec, reason, message.mission_id, message.required_minutes)
    values = {item.name: item.value for item in message.contributions}
    return Explanation(
        spec,
        message.mission_id,
        message.required_minutes,
        {name: values[name] for name in spec.names},
        message.predicted_minutes,
        message.base_minutes,
        {item.name: item.minutes for item in message.contributions},
        lambda: {(item.first, item.second): item.minutes for item in message.interactions},
    )


def json_line(fields: dict[str, Any]) -> str:
    """JSON has no NaN, so such a field is null."""
    return json.dumps(
        {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in fields.items()}
    )
