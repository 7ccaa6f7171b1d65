"""What the form needs of each robot's model. A card itself may be many megabytes."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..formats.messages import CardFields, FeatureFields


class Input(NamedTuple):
    name: str
    unit: str
    min: float  # finite, for a slider
    max: float
    usual: float
    words: list[str]


class ModelSummary(NamedTuple):
    model_id: str
    loaded_at: tuple[int, int]  # on the robot's clock
    inputs: dict[str, Input]
    speed: str
    slope: str
    reserve: float

    @classmethod
    def of(cls, card: CardFields) -> "ModelSummary":
        features = card["features"]
        words = {each["name"]: each["words"] for each in card["categories"]}
        background = np.array(card["background"], float)
        is_whole = features and len(background) and not len(background) % len(features)
        columns = (
            background.reshape(-1, len(features)).T if is_whole else np.zeros((len(features), 1))
        )
        inputs = {
            feature["name"]: _input(
                feature, np.sort(column).tolist(), words.get(feature["name"], [])
            )
            for feature, column in zip(features, columns)
        }
        planning = card["speed"], card["slope"], card["reserve"]
        return cls(card["model_id"], card["header"][:2], inputs, *planning)


def _input(feature: FeatureFields, seen: list[float], words: list[str]) -> Input:
    low = feature["min"] if math.isfinite(feature["min"]) else seen[0]
    high = feature["max"] if math.isfinite(feature["max"]) else seen[-1]
    usual = min(max(seen[len(seen) // 2], low), high)
    return Input(feature["name"], feature["unit"], low, high, usual, [*words])


def joined_inputs(models: Iterable[ModelSummary]) -> dict[str, Input]:
    """Each feature that any robot has, over all their ranges. The first robot's unit holds."""
    joined: dict[str, Input] = {}
    for model in models:
        for name, own in model.inputs.items():
            known = joined.setdefault(name, own)
            if known.unit == own.unit:
                words = [*dict.fromkeys(known.words + own.words)]
                low, high = min(known.min, own.min), max(known.max, own.max)
                joined[name] = known._replace(words=words, min=low, max=high)
    return joined


def form_of(models: list[ModelSummary]) -> dict[str, Any]:
    return {
        "features": [each._asdict() for each in joined_inputs(models).values()],
        "speed": next((model.speed for model in models if model.speed), ""),
        "slope": next((model.slope for model in models if model.slope), ""),
    }
