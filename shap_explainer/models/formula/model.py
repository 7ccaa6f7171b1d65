"""A model that is a formula in the model file."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...arrays import Array, Columns, Curve, Number
from ...errors import printable
from ...spec.model import ModelSpec
from ..codes import Coding
from .game import TermsGame
from .parser import parse


class Formula:
    is_always_finite = False
    precision = 1e-9

    def __init__(self, spec: ModelSpec) -> None:
        text = spec.source.decode(errors="replace")
        self._expression = parse(text, spec.features)
        self.description = f"formula {printable(text, 2000)}"
        self.undecided: Mapping[str, Sequence[str]] = {}
        self.coding = Coding()
        self.used = self._expression.features

    def predict(self, columns: Columns) -> Number:
        return self._expression.evaluate(columns)

    def sweep(self, mission: list[float], probes: Mapping[int, Array]) -> Iterator[Curve]:
        for feature, values in probes.items():
            columns: list[Number] = [*mission[:feature], values, *mission[feature + 1 :]]
            yield values, self.predict(columns) + np.zeros(len(values))

    def curves(self, missions: Array, feature: int, values: Array) -> Array:
        columns: list[Number] = [*missions[:feature], values[:, None], *missions[feature + 1 :]]
        return np.broadcast_to(self.predict(columns), (len(values), missions.shape[1]))

    def game(self, rows: Array) -> TermsGame:
        return TermsGame(self._expression, rows)


load = Formula
