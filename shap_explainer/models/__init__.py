"""The kinds of model. Each is a module with a `load(spec)` that returns a `Model`."""

from importlib import import_module
from typing import Protocol

from ..answers.spec import ModelSpec
from ..arrays import Array, Columns, Number
from ..errors import InputError, quoted
from ..games import Game

KINDS = {
    "formula": ".formula.model",
    "xgboost": ".trees.xgboost",
    "lightgbm": ".trees.lightgbm",
    "onnx": ".onnx",
}


class Model(Protocol):
    description: str
    used: frozenset[int]  # the features that it reads
    precision: float  # the relative difference to expect between two machines

    def predict(self, columns: Columns) -> Number:
        """Minutes, for one mission or many."""

    def game(self, rows: Array) -> Game:
        """The exact game in which `rows` supply the unknown features."""


def load_model(spec: ModelSpec) -> Model:
    if spec.kind not in KINDS:
        raise InputError(f"{quoted(spec.kind)} is no kind of model; use one of {', '.join(KINDS)}")
    model: Model = import_module(KINDS[spec.kind], __name__).load(spec)
    return model
