"""The bytes that identify a model, and those that a seal signs."""

import json
import math
from hashlib import sha256
from typing import Any

import numpy as np

from .verdict import DEFAULT_MARGIN

_FIRST_HASHED_IN = "format 2"  # a model that uses nothing newer keeps the id that it had
_SIGNED = (
    *("format_version", "robot", "run_id", "number", "sequence", "ends_run", "run_number"),
    *("previous_run_id", "previous_run_seals", "previous_run_sequence", "previous_seal", "key"),
)


def model_id(spec: Any) -> str:
    """A hash of what the card holds, never of anything computed, so it is the same anywhere."""
    features, planning = spec.features, spec.planning
    words = [_FIRST_HASHED_IN, {each.name: each.unit for each in features}, spec.kind, spec.inputs]
    words += [spec.method, spec.degree, sorted(spec.options.items())]
    words += [sorted({doubt.cause for doubt in spec.doubts}), planning.speed, planning.adjustable]
    words += [(index, each.categories) for index, each in enumerate(features) if each.categories]
    margin = [] if math.isnan(spec.margin_minutes) else [spec.margin_minutes]
    ranges = [(each.min, each.max) for each in features]
    parts = [json.dumps(words).encode(), spec.source]
    for numbers in (ranges, spec.background, spec.observed, margin, [planning.reserve]):
        parts.append(_bytes_of(numbers))
    if planning.slope or planning.idle_minutes:
        parts += [
            json.dumps({"slope": planning.slope}).encode(),
            _bytes_of([planning.idle_minutes]),
        ]
    if spec.margin_share != DEFAULT_MARGIN:
        parts += [b"margin_share", _bytes_of([spec.margin_share])]
    for limit in spec.region:
        terms = limit.weights + limit.when
        parts.append(json.dumps([len(limit.weights), *(name for name, _ in terms)]).encode())
        parts.append(_bytes_of([limit.max, *(number for _, number in terms)]))
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()[:16]


def signed_bytes(seal: dict[str, Any]) -> bytes:
    """They come from the seal's fields, since padding differs between encoders."""
    values = ["shap_explainer seal", *seal["header"], *(seal[name] for name in _SIGNED)]
    return json.dumps(values, separators=(",", ":")).encode() + bytes(seal["digests"])


def _bytes_of(numbers: Any) -> bytes:
    return (np.asarray(numbers, float) + 0.0).astype("<f8").tobytes()  # -0.0 becomes 0.0
