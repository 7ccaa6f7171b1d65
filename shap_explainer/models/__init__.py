"""The kinds of model. Each is a module with a `load(spec)` that returns a `Model`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol

import numpy as np

from ..arrays import Array, Columns, Curve, Number
from ..errors import InputError, quoted
from ..games import Game
from ..spec.model import ModelSpec
from .codes import READINGS, Coding

KINDS = {
    "formula": ".formula.model",
    "xgboost": ".trees.xgboost",
    "lightgbm": ".trees.lightgbm",
    "onnx": ".onnx.model",
}
# The keys under `model`, and the kinds that have each.
OPTIONS: dict[str, tuple[str, ...]] = {"rounds": ("xgboost",), "missing": ("xgboost",)}
OPTIONS |= dict.fromkeys(READINGS, ("xgboost", "lightgbm", "onnx"))


class Model(Protocol):
    description: str
    used: frozenset[int]  # the features that it reads
    # Each option that its file leaves open, with the possible values. The first is in use.
    undecided: Mapping[str, Sequence[str]]
    coding: Coding  # the numbers that it takes for categories
    is_always_finite: bool  # for finite inputs, so that no mix of a mission and a row can fail
    precision: float  # the relative difference to expect between two machines

    def predict(self, columns: Columns) -> Number:
        """Minutes, for one mission or many."""

    def sweep(self, mission: list[float], probes: Mapping[int, Array]) -> Iterator[Curve]:
        """For each feature in `probes`, the mission's minutes as that feature alone varies.

        The values are the feature's sorted probes, and any between them where the model jumps.
        """

    def curves(self, missions: Array, feature: int, values: Array) -> Array:
        """Many missions' minutes at each of one feature's rising values: (values, missions)."""

    def game(self, rows: Array) -> Game:
        """The exact game in which `rows` supply the unknown features."""


@np.errstate(all="ignore")
def load_model(spec: ModelSpec) -> Model:
    if spec.kind not in KINDS:
        raise InputError(f"{quoted(spec.kind)} is no kind of model; use one of {', '.join(KINDS)}")
    model: Model = import_module(KINDS[spec.kind], __name__).load(spec)
    return model


def self_contained(
    kind: str, source: bytes, folder: Path, read: Callable[[Path, int], bytes]
) -> bytes:
    """A trained file with all that it keeps in `folder`, so that a card can hold it whole."""
    if kind != "onnx":
        return source
    return import_module(".onnx.weights", __name__).with_weights(source, folder, read)
