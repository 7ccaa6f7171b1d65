"""The model card: a `ModelSpec` as the fields of a message, and back."""

from array import array
from typing import Any

import numpy as np

from .errors import InputError, quoted
from .spec import Feature, ModelSpec

FORMAT_VERSION = 1


def card_fields(spec: ModelSpec) -> dict[str, Any]:
    is_formula = spec.kind == "formula"
    return {
        "format_version": FORMAT_VERSION,
        "name": spec.name,
        "model_id": spec.model_id,
        "method": spec.method,
        "features": [vars(feature) for feature in spec.features],
        "kind": spec.kind,
        "formula": spec.source.decode() if is_formula else "",
        "trained_model": array("B", b"" if is_formula else spec.source),
        "inputs": list(spec.inputs),
        "margin_minutes": spec.margin_minutes,
        "degree": spec.degree,
        "observed": array("d", spec.observed.tobytes()),
        "background": array("d", spec.background.tobytes()),
    }


def spec_from_card(card: Any) -> ModelSpec:
    """The model on a decoded card, which must hash to the id that the card claims."""
    if card.format_version != FORMAT_VERSION:
        raise InputError(f"its format is {card.format_version}; audit with a newer shap_explainer")
    if not card.features or len(card.background) % len(card.features):
        raise InputError("its background does not have one value for each feature")
    spec = ModelSpec(
        card.name,
        tuple(Feature(f.name, f.unit, f.min, f.max) for f in card.features),
        card.kind,
        card.formula.encode() + card.trained_model.tobytes(),
        card.method,
        np.array(card.background, dtype=float).reshape(-1, len(card.features)),
        tuple(card.inputs),
        np.array(card.observed, dtype=float),
        card.degree,
        card.margin_minutes,
    )
    if spec.model_id != card.model_id:
        raise InputError(
            f"it claims model_id {quoted(card.model_id)} but hashes to {spec.model_id}"
        )
    return spec
