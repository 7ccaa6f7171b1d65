"""The bytes that identify a model."""

import json
import math
from hashlib import sha256
from typing import Any

import numpy as np


def model_id(spec: Any) -> str:
    ranges = [(feature.min, feature.max) for feature in spec.features]
    margin = [] if math.isnan(spec.margin_minutes) else [spec.margin_minutes]
    units = {feature.name: feature.unit for feature in spec.features}
    parts = [json.dumps([units, spec.kind, spec.inputs, spec.method, spec.degree]).encode()]
    parts.append(spec.source)
    for numbers in (ranges, spec.background, spec.observed, margin):
        parts.append((np.asarray(numbers, float) + 0.0).astype("<f8").tobytes())  # -0.0 becomes 0.0
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()[:16]
