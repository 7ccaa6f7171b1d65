"""Format 1, as release 0.1.0 wrote it. Its battery is always full and new, and it has no codes."""

import json
import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...spec.model import ModelSpec, Planning, bytes_of, hash_of
from ..definitions import CARD, EXPLANATION, REQUEST, Fields
from ..format import Format
from .faults import known_fault

_NO_CODES = np.empty(0, np.uint8)
_ADDED: dict[str, Fields] = {
    REQUEST: {"distance_m": 0.0, "charge": 0.0},
    EXPLANATION: {
        **{"format_version": 1, "causes": _NO_CODES, "robot": "", "distance_m": 0.0},
        **{"charge": 1.0, "health": 1.0, "advice": [], "wear_number": 0, "words": []},
        "battery": [],
        **dict.fromkeys(["available_minutes", "needed_minutes", "margin_minutes"], math.nan),
    },
    CARD: {
        **{"options": [], "doubts": _NO_CODES, "categories": []},
        **{"speed": "", "adjustable": [], "reserve": 0.0},
    },
}


def _upgrade(kind: str, record: Any) -> None:
    vars(record).update(_ADDED[kind])


def _known_part(spec: ModelSpec) -> ModelSpec:
    features = tuple(replace(feature, categories=()) for feature in spec.features)
    return replace(
        spec, features=features, planning=Planning(), doubts=(), region=(), margin_share=0.0
    )


def _model_id(spec: ModelSpec) -> str:
    words = [spec.units, spec.kind, spec.inputs, spec.method, spec.degree]
    ranges = [(feature.min, feature.max) for feature in spec.features]
    margin = [] if math.isnan(spec.margin_minutes) else [spec.margin_minutes]
    numbers = bytes_of(ranges), bytes_of(spec.background), bytes_of(spec.observed), bytes_of(margin)
    return hash_of([json.dumps(words).encode(), spec.source, *numbers])


def _unlike_today(answer: Any, spec: ModelSpec) -> Fields:
    """A model that stated no margin had no interval."""
    has_margin = not math.isnan(spec.margin_minutes)
    return {} if has_margin else {"low_minutes": math.nan, "high_minutes": math.nan}


FORMAT = Format(1, _upgrade, _known_part, _model_id, known_fault, _unlike_today, no_charge=0.0)
