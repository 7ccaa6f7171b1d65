"""What a result keeps of its model. It is small, whatever the size of the model."""

from dataclasses import dataclass, field

from ..codes import Concern
from ..rules.verdict import Rules
from ..spec.features import Feature
from ..spec.model import Planning, WithFeatures
from ..spec.region import Limit


@dataclass(frozen=True)
class ModelInfo(WithFeatures):
    name: str
    model_id: str
    method: str
    features: tuple[Feature, ...]
    pairs: tuple[tuple[str, str], ...]  # the features that can interact
    base_minutes: float
    planning: Planning
    doubts: tuple[Concern, ...]
    rules: Rules = field(compare=False)
    region: tuple[Limit, ...] = ()
