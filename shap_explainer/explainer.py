"""The explainer: checks a mission, plays the model's game, and returns the explanation."""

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
    pair_up,
)
from .answers.spec import ModelInfo, ModelSpec
from .arrays import Array
from .errors import InputError, located, quoted
from .files.checks import settled
from .files.defaults import flags, with_ranges
from .files.model_file import ModelFile, read_model_file
from .games.enumerated import EnumeratedGame
from .games.refit import RefitGame
from .models import Model, load_model
from .solver import Solver


class Explainer:
    """Explains one model's predictions. What does not depend on the mission is done here, once."""

    def __init__(self, spec: ModelSpec, model: Model | None = None) -> None:
        """`model` is the spec's own, where that is already loaded."""
        self.spec = spec
        with located(f"model.{spec.kind}"):
            self.model = model or load_model(spec)
        self._solver = Solver(spec, self.model)
        game = self._solver.game
        pairs = tuple((spec.names[i], spec.names[j]) for i, j in game.pairs)
        self.info = ModelInfo(
            spec.name,
            spec.model_id,
            spec.method,
            spec.features,
            pairs,
            game.base,
            spec.margin_minutes,
            spec.doubts,
        )

    @classmethod
    def from_yaml(cls, path: str | PathLike[str]) -> "Explainer":
        return load(read_model_file(Path(path)))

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
        predicted, shares = self._solver.one(values, interactions)
        info = self.info
        return Explanation(info, values, predicted, info.base_minutes, shares, required, mission_id)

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
        return Explanations(self.info, columns, *self._solver.many(columns, interactions))

    def coalition_values(self, mission: Mapping[str, float]) -> Array:
        """v(S) for every coalition, where bit i of the index says that feature i is known."""
        count = len(self.spec.features)
        limits.enforce(count, limits.STEPS_FEATURES, "features", "leave out --steps")
        game = self._solver.game
        with np.errstate(all="ignore"):
            if not isinstance(game, RefitGame):
                game = EnumeratedGame(self.model.predict, range(count), self._solver.rows)
            return game.values(mission_values(self.spec.names, mission))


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
