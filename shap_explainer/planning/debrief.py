"""Splits the difference between a mission's planned use and its actual use, exactly."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..games.shapley import contributions
from ..models import Model
from ..rules.debrief import Comparison
from ..rules.verdict import Rules


class Split(NamedTuple):
    """As in msg/Debrief.msg."""

    planned_use: float
    actual_use: float
    names: list[str]
    shares: list[float]


@np.errstate(all="ignore")
def split_use(
    rules: Rules, model: Model, comparison: Comparison, health: float, actual_use: float
) -> Split:
    uses = comparison.coalition_costs(rules, partial(predictions, model)) / health
    shares = [*contributions(uses).tolist(), actual_use - float(uses[-1])]
    return Split(float(uses[0]), actual_use, comparison.names(rules), shares)


@np.errstate(all="ignore")
def predictions(model: Model, inputs: Array) -> Array:
    """The minutes for each column of `inputs`, or NaN if the model's runtime fails."""
    try:
        return np.broadcast_to(model.predict(inputs), inputs.shape[1:])
    except InputError:
        return np.full(inputs.shape[1:], np.nan)
