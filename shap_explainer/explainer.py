"""The explainer: checks a mission, plays the model's game, and returns the explanation."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import limits
from .arrays import Array, batches
from .batch import Explanations
from .causes import Cause, RejectionError
from .errors import InputError, located
from .explanation import Explanation, Interactions, largest_first
from .files.model_file import Check, ModelFile, read_model_file
from .games.enumerated import EnumeratedGame
from .games.refit import RefitGame
from .missions import check_id, check_required, mission_columns, mission_values, pair_up
from .models import load_model
from .spec import ModelSpec

_BATCH = 10_000
_NOT_FINITE = "the model's result is not finite for these values, alone or mixed with past ones"


class Explainer:
    """Explains one model's predictions. What does not depend on the mission is done here, once."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        with np.errstate(all="ignore"):
            self._rows = spec.reference_rows()
            with located(f"model.{spec.kind}"):
                self.model = load_model(spec)
                if spec.method != "refit":
                    self._game = self.model.game(self._rows)
            if spec.method == "refit":
                self._game = RefitGame(self.model.predict, self._rows, spec.observed, spec.degree)
        self.base_minutes = self._game.base
        self.pairs = [(spec.names[i], spec.names[j]) for i, j in self._game.pairs]
        if not math.isfinite(self.base_minutes):
            raise InputError(
                "background: the model's result is not finite on the background; "
                "look for a division by zero, or a root or logarithm of a negative number"
            )

    @classmethod
    def from_yaml(cls, path: str | PathLike[str]) -> "Explainer":
        return load_model_file(Path(path))[1]

    def explain(
        self, mission: Mapping[str, float], required_minutes: float = 0.0, mission_id: str = ""
    ) -> Explanation:
        """Explain one mission, or raise `ExplainerError` with the reason why that cannot be."""
        return self._explain(mission, float(required_minutes), mission_id, with_pairs=False)

    def answer(
        self,
        names: Sequence[str],
        values: Sequence[float],
        required_minutes: float = 0.0,
        mission_id: str = "",
    ) -> Explanation:
        """Answer a request as the node does: a bad one gets a rejection instead of an error."""
        try:
            check_id(mission_id)
            mission = pair_up(self.spec.names, names, values)
            return self._explain(mission, required_minutes, mission_id, with_pairs=True)
        except RejectionError as error:
            mission_id = mission_id[: limits.MISSION_ID_LENGTH]
            return Explanation.rejected(self.spec, error.concern, mission_id, required_minutes)

    def explain_many(self, missions: Any, interactions: bool = False) -> Explanations:
        """Explain a mapping of columns, or a DataFrame. A bad row is rejected, with NaN minutes."""
        columns = mission_columns(self.spec.names, missions)
        count = columns.shape[1]
        predicted = np.empty(count)
        shares = np.empty((len(columns) + interactions * len(self.pairs), count))
        usable = np.asarray(np.isfinite(columns).all(axis=0))
        with np.errstate(all="ignore"):
            for rows in batches(count, _BATCH):
                batch = np.where(usable[rows], columns[:, rows], self._rows[:, :1])
                predicted[rows], solved = self._game.solve(batch, interactions)
                for share, minutes in zip(shares, solved, strict=True):
                    share[rows] = minutes
            rejected = ~(usable & np.isfinite(predicted + shares.sum(axis=0)))
        predicted[rejected] = shares[:, rejected] = np.nan
        return Explanations(self, columns, predicted, shares)

    def coalition_values(self, mission: Mapping[str, float]) -> Array:
        """v(S) for every coalition, where bit i of the index says that feature i is known."""
        count = len(self.spec.features)
        limits.enforce(count, limits.STEPS_FEATURES, "features", "leave out --steps")
        game = self._game
        with np.errstate(all="ignore"):
            if not isinstance(game, RefitGame):
                game = EnumeratedGame(self.model.predict, range(count), self._rows)
            return game.values(mission_values(self.spec.names, mission))

    @np.errstate(all="ignore")
    def _explain(
        self, mission: Mapping[str, float], required: float, mission_id: str, with_pairs: bool
    ) -> Explanation:
        values = mission_values(self.spec.names, mission)
        check_required(required)
        try:
            predicted, solved = self._game.solve(values, with_pairs)
        except InputError as error:
            raise RejectionError(Cause.MODEL_FAILED, str(error)) from None
        return self.assemble(values, float(predicted), [*map(float, solved)], required, mission_id)

    def assemble(
        self,
        values: list[float],
        predicted: float,
        shares: list[float],
        required: float,
        mission_id: str,
    ) -> Explanation:
        """The explanation for a solved game. Interactions that `shares` lacks come on demand."""
        if not math.isfinite(sum(shares, predicted)):
            raise RejectionError(Cause.RESULT_NOT_FINITE, _NOT_FINITE)
        names = self.spec.names
        mission = dict(zip(names, values))

        def interactions() -> Interactions:
            effects = shares[len(names) :]
            if len(effects) < len(self.pairs):
                return self._explain(mission, 0.0, "", with_pairs=True).interactions
            return {pair: m for pair, m in largest_first(self.pairs, effects).items() if m}

        contributions = largest_first(names, shares)
        return Explanation(
            self.spec,
            mission_id,
            required,
            mission,
            predicted,
            self.base_minutes,
            contributions,
            interactions,
        )

    def verify(self, check: Check) -> None:
        with located(check.where), np.errstate(all="ignore"):
            predicted = float(self.model.predict(check.values))
            if not abs(predicted - check.minutes) <= check.tolerance:
                raise InputError(
                    f"the model predicts {predicted:.8g} minutes, not {check.minutes:.8g} "
                    f"(tolerance {check.tolerance:.2g}); check the export, the units "
                    "and the order of the inputs"
                )


def load_model_file(path: Path) -> tuple[ModelFile, Explainer]:
    """A model file whose model loads and passes its checks."""
    file = read_model_file(path)
    with located(path):
        explainer = Explainer(file.spec)
    for check in file.checks:
        explainer.verify(check)
    return file, explainer
