"""What a result keeps of its model. It is small, whatever the size of the model."""

from dataclasses import dataclass, field

from ..codes import Concern
from ..rules.verdict import KnownPack, Rules
from ..spec.features import Feature
from ..spec.model import Driven, Planning, Unplanned, WithFeatures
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
    temperature: int | None = None  # the place of the feature that gives it in °C
    pack: KnownPack | None = field(default=None, compare=False)  # as the model file has it
    unplanned: Unplanned | None = None
    driven: tuple[tuple[int, Driven], ...] = ()  # each with its feature's place
