"""Plays a model's game, and gives no shares that miss the directly evaluated prediction."""

import math
from functools import cached_property

import numpy as np

from .answers.missions import not_finite
from .arrays import Array, Number, batches
from .codes import Cause, Concern, RejectionError
from .errors import InputError, located
from .games import Game
from .games.enumerated import BlackBoxGame
from .games.refit import RefitGame
from .models import Model
from .spec.model import ModelSpec

_BATCH = 10_000
_MINUTES_OFF, _SHARE_OFF = 1e-6, 1e-9  # what rounding may leave, outright and of the minutes
_NOT_FINITE = "the model's result is not finite for these values, alone or mixed with past ones"
_INEXACT = (
    "rounding keeps the contributions from adding up to the prediction; give the model "
    "differences, such as an age, in place of timestamps or map coordinates"
)


class Solver:
    """Shares are each feature's contribution and then, with `pairs`, each pair's interaction."""

    @np.errstate(all="ignore")
    def __init__(self, spec: ModelSpec, model: Model) -> None:
        self._spec, self.model = spec, model
        self.rows = spec.reference_rows()
        if spec.method == "refit":
            self.game: Game = RefitGame(model.predict, self.rows, spec.observed, spec.degree)
        else:
            with located(f"model.{spec.kind}"):
                self.game = model.game(self.rows)
        if not math.isfinite(self.game.base):
            raise InputError(
                "background: the model's result is not finite on the background; "
                "look for a division by zero, or a root or logarithm of a negative number"
            )

    @np.errstate(all="ignore")
    def one(self, values: list[float], pairs: bool) -> tuple[float, list[float]]:
        """The prediction and the shares, or a `RejectionError`."""
        predicted, shares = _play(self.game, values, pairs)
        if self._adds_up(predicted, sum(shares[: len(values)])):
            return predicted, shares
        if game := self._whole_game:
            predicted, shares = _play(game, values, pairs)
            effects = dict(zip(game.pairs, shares[len(values) :]))
            del shares[len(values) :]
            if self._adds_up(predicted, sum(shares)):
                return predicted, shares + [effects[pair] for pair in self.game.pairs if pairs]
        raise RejectionError(Cause.INEXACT, _INEXACT)

    @np.errstate(all="ignore")
    def many(self, columns: Array, pairs: bool) -> tuple[Array, Array, dict[int, Concern]]:
        """The predictions and shares, with NaN for each rejected mission, and why by mission."""
        features, count = columns.shape
        predicted = np.empty(count)
        shares = np.empty((features + pairs * len(self.game.pairs), count))
        usable = np.asarray(np.isfinite(columns).all(axis=0))
        for index, feature in self._spec.categorical.items():
            usable &= feature.are_codes(columns[index])
        for rows in batches(count, _BATCH):
            batch = np.where(usable[rows], columns[:, rows], self.rows[:, :1])
            predicted[rows], solved = self.game.solve(batch, pairs)
            for share, minutes in zip(shares, solved, strict=True):
                share[rows] = minutes
        is_finite = usable & np.isfinite(predicted + shares.sum(axis=0))
        is_sound = is_finite & self._adds_up(predicted, shares[:features].sum(axis=0))

        rejections = {}
        for row in np.flatnonzero(~is_sound).tolist():
            values = columns[:, row].tolist()
            try:
                if not is_finite[row]:
                    raise self._why_unusable(values)
                predicted[row], shares[:, row] = self.one(values, pairs)
            except RejectionError as error:
                rejections[row] = error.concern
                predicted[row] = shares[:, row] = np.nan
        return predicted, shares, rejections

    def _adds_up(self, predicted: Number, contributions: Number) -> Number:
        base = self.game.base
        allowed = _MINUTES_OFF + _SHARE_OFF * (abs(base) + abs(predicted))
        return abs(base + contributions - predicted) <= allowed

    @cached_property
    def _whole_game(self) -> Game | None:
        """The model enumerated as it stands: slower, but with no rounding of our own making."""
        if self._spec.method == "refit":
            return None
        try:
            return BlackBoxGame(self.model.predict, self.model.used, self.rows, fix="")
        except InputError:
            return None  # too much work

    def _why_unusable(self, values: list[float]) -> RejectionError:
        for name, value in zip(self._spec.names, values):
            if not math.isfinite(value):
                return not_finite(name, value)
        for index, feature in self._spec.categorical.items():
            if not feature.word(values[index]):
                return feature.unknown(values[index])
        return RejectionError(Cause.RESULT_NOT_FINITE, _NOT_FINITE)


def _play(game: Game, values: list[float], pairs: bool) -> tuple[float, list[float]]:
    try:
        predicted, solved = game.solve(values, pairs)
    except InputError as error:
        raise RejectionError(Cause.MODEL_FAILED, str(error)) from None
    predicted, shares = float(predicted), [*map(float, solved)]
    if not math.isfinite(sum(shares, predicted)):
        raise RejectionError(Cause.RESULT_NOT_FINITE, _NOT_FINITE)
    return predicted, shares
