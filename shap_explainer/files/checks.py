"""A model file's `checks`: they catch a bad export, and settle how a trained file is read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..answers.causes import Cause, Concern
from ..answers.spec import ModelSpec
from ..errors import InputError, located
from ..models import Model, load_model


@dataclass(frozen=True)
class Check:
    where: str
    values: list[float]
    minutes: float
    tolerance: float

    @np.errstate(all="ignore")
    def failure(self, model: Model) -> InputError | None:
        with located(self.where):
            predicted = float(model.predict(self.values))
        if abs(predicted - self.minutes) <= self.tolerance:
            return None
        return InputError(
            f"{self.where}: the model predicts {predicted:.8g} minutes, not {self.minutes:.8g} "
            f"(tolerance {self.tolerance:.2g}); check the export, the units "
            "and the order of the inputs"
        )


def settled(spec: ModelSpec, model: Model, checks: Sequence[Check]) -> tuple[ModelSpec, Model]:
    """Choose the options that the trained file leaves open, so that every check passes.

    If more than one choice passes, the model is marked as in doubt.
    """
    questions = model.undecided
    choices = [dict(zip(questions, values)) for values in product(*questions.values())]
    passing: list[tuple[dict[str, str], Model]] = []
    failures = []
    for number, choice in enumerate(choices):
        is_other = number > 0 and checks  # with no check, there is nothing to load it for
        read = load_model(replace(spec, options=spec.options | choice)) if is_other else model
        if failure := next(filter(None, (check.failure(read) for check in checks)), None):
            failures.append(failure)
        else:
            passing.append((choice, read))
    if not passing:
        raise failures[0]

    chosen, model = passing[0]
    spec = replace(spec, options=spec.options | chosen)
    for key, values in questions.items():
        if len({choice[key] for choice, _ in passing}) > 1:
            text = (
                f"the trained file can be read in two ways; set model.{key} to "
                f"{' or '.join(values)} in the model file, or add a check that tells them apart"
            )
            spec = spec.doubting(Concern(Cause.AMBIGUOUS_MODEL, text))
    return spec, model
