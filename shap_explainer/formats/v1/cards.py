"""Format 1's models: what its card holds, and how that is hashed."""

import hashlib
import json
import math
from typing import Any

import numpy as np

from ...answers.features import Feature
from ...answers.spec import ModelSpec, background_rows
from ...files.model_file import ModelFile


def model_id(spec: ModelSpec) -> str:
    bounds = [(feature.min, feature.max) for feature in spec.features]
    margin = [] if math.isnan(spec.margin_minutes) else [spec.margin_minutes]
    units = {feature.name: feature.unit for feature in spec.features}
    parts = [json.dumps([units, spec.kind, spec.inputs, spec.method, spec.degree]).encode()]
    parts.append(spec.source)
    for numbers in (bounds, spec.background, spec.observed, margin):
        parts.append((np.asarray(numbers, float) + 0.0).astype("<f8").tobytes())
    digests = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(digests).hexdigest()[:16]


def spec_of_card(card: Any) -> ModelSpec:
    """What later formats add is left at its default."""
    return ModelSpec(
        card.name,
        tuple(Feature(f.name, f.unit, f.min, f.max) for f in card.features),
        card.kind,
        card.formula.encode() + card.trained_model.tobytes(),
        card.method,
        background_rows(card.background, len(card.features)),
        tuple(card.inputs),
        np.array(card.observed, dtype=float),
        card.degree,
        card.margin_minutes,
    )


def spec_of_file(file: ModelFile, today: ModelSpec) -> ModelSpec:
    """It derived no range, and its method was `mean` unless the file named another."""
    return file.stated
