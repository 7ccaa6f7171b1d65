"""The explainer: checks a mission, plays the model's game, and returns the explanation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import limits
from .answers.batch import Explanations
from .answers.causes import Cause, Concern, RejectionError
from .answers.explanation import Explanation
from .answers.missions import (
    check_id,
    check_required,
    mission_columns,
    mission_values,
    not_finite,
    pair_up,
)
from .answers.spec import ModelInfo, ModelSpec
from .arrays import Array, batches
from .errors import InputError, located, quoted
from .files.checks import settled
from .files.defaults import flags, with_ranges
from .files.model_file import ModelFile, read_model_file
from .games.enumerated import EnumeratedGame
from .games.refit import RefitGame
from .models import Model, load_model

_BATCH = 10_000
_NOT_FINITE = Concern(
    Cause.RESULT_NOT_FINITE,
    "the model's result is not finite for these values, alone or mixed with past ones",
)


class Explainer:
    """Explains one model's predictions. What does not depend on the mission is done here, once."""

    def __init__(self, spec: ModelSpec, model: Model | None = None) -> None:
        """`model` is the spec's own, where that is already loaded."""
        self.spec = spec
        with np.errstate(all="ignore"):
            self._rows = spec.reference_rows()
            with located(f"model.{spec.kind}"):
                self.model = model or load_model(spec)
                if spec.method != "refit":
                    self._game = self.model.game(self._rows)
            if spec.method == "refit":
                self._game = RefitGame(self.model.predict, self._rows, spec.observed, spec.degree)
        if not math.isfinite(self._game.base):
            raise InputError(
                "background: the model's result is not finite on the background; "
                "look for a division by zero, or a root or logarithm of a negative number"
            )
        pairs = tuple((spec.names[i], spec.names[j]) for i, j in self._game.pairs)
        self.info = ModelInfo(
            spec.name,
            spec.model_id,
            spec.method,
            spec.features,
            pairs,
            self._game.base,
            spec.margin_minutes,
            spec.doubts,
        )

    @classmethod
    def from_yaml(cls, path: str | PathLike[str]) -> "Explainer":
        return load(read_model_file(Path(path)))

    @np.errstate(all="ignore")
    def explain(
        self,
        mission: Mapping[str, float],
        required_minutes: float = 0.0,
        mission_id: str = "",
        *,
        interactions: bool = True,
    ) -> Explanation:
        """Explain one mission, or raise `ExplainerError` with the reason why that cannot be."""
        values = mission_values(self.spec.names, mission)
        check_required(required := float(required_minutes))
        try:
            predicted, solved = self._game.solve(values, interactions)
        except InputError as error:
            raise RejectionError(Cause.MODEL_FAILED, str(error)) from None
        predicted, shares = float(predicted), [*map(float, solved)]
        if not math.isfinite(sum(shares, predicted)):
            raise RejectionError(*_NOT_FINITE)
        return Explanation.solved(self.info, values, predicted, shares, required, mission_id)

    def answer(
        self,
        names: Sequence[str],
        values: Sequence[float],
        required_minutes: float = 0.0,
        mission_id: str = "",
        doubts: Sequence[Concern] = (),
    ) -> Explanation:
        """Answer a request as the node does: a bad one gets a rejection instead of an error."""
        try:
            check_id(mission_id)
            mission = pair_up(self.spec.names, names, values)
            result = self.explain(mission, required_minutes, mission_id)
        except RejectionError as error:
            return Explanation.rejected(self.info, error.concern, mission_id, required_minutes)
        result.doubts = doubts
        return result

    def explain_many(self, missions: Any, *, interactions: bool = True) -> Explanations:
        """Explain a mapping of columns, or a DataFrame. A bad row is rejected, with NaN minutes."""
        columns = mission_columns(self.spec.names, missions)
        count = columns.shape[1]
        predicted = np.empty(count)
        shares = np.empty((len(columns) + interactions * len(self.info.pairs), count))
        usable = np.asarray(np.isfinite(columns).all(axis=0))
        with np.errstate(all="ignore"):
            for rows in batches(count, _BATCH):
                batch = np.where(usable[rows], columns[:, rows], self._rows[:, :1])
                predicted[rows], solved = self._game.solve(batch, interactions)
                for share, minutes in zip(shares, solved, strict=True):
                    share[rows] = minutes
            rejected = ~(usable & np.isfinite(predicted + shares.sum(axis=0)))
        predicted[rejected] = shares[:, rejected] = np.nan
        rejections = {
            row: self._why_rejected(columns[:, row].tolist())
            for row in np.flatnonzero(rejected).tolist()
        }
        return Explanations(self.info, columns, predicted, shares, rejections)

    def coalition_values(self, mission: Mapping[str, float]) -> Array:
        """v(S) for every coalition, where bit i of the index says that feature i is known."""
        count = len(self.spec.features)
        limits.enforce(count, limits.STEPS_FEATURES, "features", "leave out --steps")
        game = self._game
        with np.errstate(all="ignore"):
            if not isinstance(game, RefitGame):
                game = EnumeratedGame(self.model.predict, range(count), self._rows)
            return game.values(mission_values(self.spec.names, mission))

    def _why_rejected(self, values: list[float]) -> Concern:
        for name, value in zip(self.spec.names, values):
            if not math.isfinite(value):
                return not_finite(name, value)
        return _NOT_FINITE


def load(file: ModelFile) -> Explainer:
    """The file's model with its defaults filled in, once it has passed its checks."""
    with located(file.path):
        spec = with_ranges(file.stated, file.unstated_bounds)
        with located(f"model.{spec.kind}"):
            model = load_model(spec)
    spec, model = settled(spec, model, file.checks)
    if not file.names_method and (found := flags(spec)):
        try:
            return Explainer(replace(spec, method="marginal"), model)
        except InputError as error:
            text = (
                f"{quoted(found[0])} is a flag, whose mean is no real mission, and method marginal "
                f"fails ({error}); mend that, or state background.method"
            )
            spec = spec.doubting(Concern(Cause.FLAG_AVERAGED, text))
    with located(file.path):
        return Explainer(spec, model)
