"""A model file's `checks`: they catch a bad export, and settle how a trained file is read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from ..codes import Cause, Concern
from ..errors import InputError, located, printable, quoted
from ..models import Model, load_model
from ..models.codes import NUMBER_CODES, READINGS, WORD_CODES
from ..spec.model import ModelSpec

_TRIAL_ROWS = 50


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

    @cache
    def read(number: int) -> Model:
        options = spec.options | choices[number]
        return load_model(replace(spec, options=options)) if number else model

    failures = [
        next(filter(None, (check.failure(read(number)) for check in checks)), None)
        for number in range(len(choices))
    ]
    passing = [number for number, failure in enumerate(failures) if not failure]
    if not passing:
        raise next(filter(None, failures))

    # Categories that are numbers are most often given to training as they are.
    chosen = min(passing, key=lambda number: choices[number].get(NUMBER_CODES) != "values")
    doubts = [
        f"the trained file can be read in more than one way; set model.{key} to "
        f"{' or '.join(values)} in the model file, or add a check that tells them apart"
        for key, values in questions.items()
        if key != WORD_CODES and len({choices[number][key] for number in passing}) > 1
    ]
    for index in model.coding.unordered:
        if words := _unconfirmed(spec, read(chosen), index, checks):
            doubts.append(
                f"the trained file does not store the words of {quoted(spec.names[index])}; set "
                f"model.{WORD_CODES} to listed or sorted in the model file, as training numbered "
                "them, or add a check that no other word would pass for each of: "
                + printable(", ".join(words), 200)
            )
    # A card with no such key is read as listed, so saying it must not change the model's id.
    options = {
        key: value
        for key, value in (read(chosen).coding.applied | spec.options | choices[chosen]).items()
        if key not in READINGS or value != "listed"
    }
    concerns = tuple(Concern(Cause.AMBIGUOUS_MODEL, text) for text in doubts)
    return replace(spec, options=options, doubts=spec.doubts + concerns), read(chosen)


@np.errstate(all="ignore")
def _unconfirmed(spec: ModelSpec, model: Model, index: int, checks: Sequence[Check]) -> list[str]:
    """The words that have no check, or whose checks would pass with a word that acts otherwise."""
    words = spec.features[index].categories
    if not checks:
        return [*words]
    missions = np.vstack([*(check.values for check in checks), spec.background[:_TRIAL_ROWS]]).T
    minutes = np.empty((len(words), missions.shape[1]))
    for code in range(len(words)):
        missions[index] = code
        minutes[code] = model.predict(missions)

    rivals = {}  # by each word that has a check, the words that could be in its place
    for code in {int(check.values[index]) for check in checks}:
        own = [(at, check) for at, check in enumerate(checks) if check.values[index] == code]
        passes = [abs(minutes[:, at] - check.minutes) <= check.tolerance for at, check in own]
        acts_otherwise = ~np.isclose(minutes, minutes[code]).all(axis=1)
        rivals[code] = {*np.flatnonzero(np.all(passes, axis=0) & acts_otherwise).tolist()}
    confirmed: set[int] = set()
    while more := {code for code, others in rivals.items() if others <= confirmed} - confirmed:
        confirmed |= more
    return [word for code, word in enumerate(words) if code not in confirmed]
