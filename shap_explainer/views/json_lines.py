"""An explanation as one line of JSON, under the field names of the ROS message."""

import json
import math
from typing import Any

from ..answers.explanation import Explanation
from ..answers.fields import explanation_fields


def json_line(result: Explanation, **more: Any) -> str:
    """JSON has no NaN, so such a field is null."""
    fields = explanation_fields(result) | more
    return json.dumps(
        {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in fields.items()}
    )
