"""Finds the number that a trained model takes for each of a model file's categories."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError, printable, quoted
from ..spec.features import Feature, loosely
from ..spec.model import ModelSpec

# The keys under `model` that say how training coded categories, with the readings of each.
WORD_CODES, NUMBER_CODES = "word_codes", "number_codes"
READINGS = {WORD_CODES: ("listed", "sorted"), NUMBER_CODES: ("listed", "values", "sorted")}


@dataclass
class Evidence:
    """What a trained file shows of one input's values in training."""

    words: Sequence[Any] = ()  # in the order of their codes
    codes: set[float] = field(default_factory=set)  # some that it has seen
    thresholds: set[float] = field(default_factory=set)  # each lay between two of its values
    # XGBoost's splits also name codes that it never saw, but none above the largest that it did.
    sets: set[frozenset[float]] = field(default_factory=set)  # each holds one that it has seen
    reaches: float = -math.inf  # its largest code is no smaller
    # Where the file has cut its words off: whether some words, in order, would leave that rest.
    leaves_rest: Callable[[list[str]], bool] | None = None

    def allows(self, codes: Array) -> bool:
        own, least, most = {*codes.tolist()}, codes.min(), codes.max()
        return (
            self.codes <= own
            and self.reaches <= most
            and all(own & members for members in self.sets)
            and all(least <= cut < most for cut in self.thresholds)
        )


@dataclass
class Coding:
    codes: dict[int, Array] = field(default_factory=dict)  # by feature, one for each category
    applied: dict[str, str] = field(default_factory=dict)  # each reading in use but `listed`
    undecided: dict[str, Sequence[str]] = field(default_factory=dict)  # as in `Model`
    unordered: list[int] = field(default_factory=list)  # features whose words have no known order


def coding_of(
    spec: ModelSpec, features: list[int], evidence: Mapping[int, Evidence], used: Collection[int]
) -> Coding:
    """`features` gives each input's feature. `evidence` is by input, and `used` holds inputs."""
    _check_keys(spec.options)
    coding = Coding()
    for column, index in enumerate(features):
        feature, shown = spec.features[index], evidence.get(column, Evidence())
        if not feature.categories:
            _refuse_categorical(feature, shown)
        elif shown.words:
            coding.codes[index] = _by_name(feature, shown.words)
        else:
            key, possible = _possible(feature, shown)
            reading = (
                stated
                if (stated := spec.options.get(key, "")) in possible
                else next(iter(possible))
            )
            coding.codes[index] = own = possible[reading]
            if column in used and (own != np.arange(len(own))).any():
                coding.applied[key] = reading
            if key in spec.options or column not in used:
                continue
            if any((codes != own).any() for codes in possible.values()):
                open_ = {*possible, *coding.undecided.get(key, ())}
                coding.undecided[key] = [name for name in READINGS[key] if name in open_]
            if key == WORD_CODES:
                coding.unordered.append(index)
    return coding


def places_among(feature: Feature, words: Sequence[Any]) -> list[int | None]:
    """Where each of the feature's categories stands among a library's words, if it does."""
    texts = [str(word) for word in words]
    exact = {text: place for place, text in enumerate(texts)}
    loose = {feature.code_of_word(text): place for place, text in enumerate(texts)}
    return [exact.get(word, loose.get(code)) for code, word in enumerate(feature.categories)]


def _possible(feature: Feature, shown: Evidence) -> tuple[str, dict[str, Array]]:
    """The key that applies, and the codes under each reading that the file does not rule out."""
    words, numbers = feature.categories, [*map(loosely, feature.categories)]
    readings = {"listed": np.arange(float(len(words)))}
    if all(isinstance(number, float) for number in numbers):
        readings |= {"values": np.array(numbers), "sorted": _ranks(numbers)}
        allowed = {name: codes for name, codes in readings.items() if shown.allows(codes)}
        return NUMBER_CODES, allowed or readings
    readings["sorted"] = _ranks(words)
    if fits := shown.leaves_rest:
        orders = {"listed": [*words], "sorted": sorted(words)}
        readings = {name: codes for name, codes in readings.items() if fits(orders[name])}
    if not readings:
        raise InputError(
            f"the file has cut off the words of {quoted(feature.name)}, as XGBoost does with "
            "letters beyond ASCII, and what is left does not fit these; list all of them in the "
            "order of training, or train with words in ASCII"
        )
    return WORD_CODES, readings


def _ranks(values: Sequence[Any]) -> Array:
    return np.argsort(sorted(range(len(values)), key=values.__getitem__)).astype(float)


def _by_name(feature: Feature, words: Sequence[Any]) -> Array:
    places = places_among(feature, words)
    if None in places:
        unknown = feature.categories[places.index(None)]
        raise InputError(
            f"the model was not trained with the category {quoted(unknown)} of "
            f"{quoted(feature.name)}; list only some of: {_listed(words)}"
        )
    return np.array(places, float)


def _refuse_categorical(feature: Feature, shown: Evidence) -> None:
    if shown.words or shown.sets:
        listed = _listed(shown.words) if shown.words else "a word for each code"
        raise InputError(
            f"the model was trained with categories for {quoted(feature.name)}; under "
            f"`features`, write {feature.name}: {{categories: [{listed}]}}"
        )


def _check_keys(options: Mapping[str, str]) -> None:
    for key, readings in READINGS.items():
        if options.get(key, readings[0]) not in readings:
            raise InputError(
                f"model.{key} is {quoted(options[key])}; write {' or '.join(readings)}"
            )


def _listed(words: Sequence[Any]) -> str:
    return printable(", ".join(map(str, words)), 300)
