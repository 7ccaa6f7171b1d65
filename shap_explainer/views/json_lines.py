"""An explanation as one line of JSON, under the field names of the ROS message."""

import json
import math
from array import array
from typing import Any

from ..answers.explanation import Explanation
from ..answers.fields import explanation_fields

_encode = json.JSONEncoder(allow_nan=False, default=array.tolist).encode


def json_line(result: Explanation, **more: Any) -> str:
    return json_text({**explanation_fields(result), **more})


def json_text(value: Any) -> str:
    try:
        return _encode(value)
    except ValueError:  # looking for a NaN first would take longer than the encoding
        return _encode(_with_nulls(value))


def _with_nulls(value: Any) -> Any:
    """JSON has no NaN and no infinity, so such a number is null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    return [*map(_with_nulls, value)] if isinstance(value, list | tuple | array) else value
