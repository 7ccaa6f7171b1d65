"""Matches a model file's categories to the codes that a tree library trained with."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...answers.features import Feature
from ...answers.spec import ModelSpec
from ...arrays import Array
from ...errors import InputError, printable, quoted
from .nodes import Tree


def trained_codes(
    spec: ModelSpec, features: list[int], trees: Sequence[Tree], stored: Mapping[int, Sequence[Any]]
) -> dict[int, Array]:
    """By feature, the library's code for each category. `stored` has its own words, by input."""
    split_on = {int(tree.input[node]) for tree in trees for node in tree.sets}
    codes = {}
    for column, index in enumerate(features):
        feature, words = spec.features[index], stored.get(column)
        if feature.categories:
            codes[index] = (
                _by_name(feature, words) if words else np.arange(float(len(feature.categories)))
            )
        elif words or column in split_on:
            listed = _listed(words) if words else "a word for each code"
            raise InputError(
                f"the model was trained with categories for {quoted(feature.name)}; under "
                f"`features`, write {feature.name}: {{categories: [{listed}]}}"
            )
    return codes


def places_among(feature: Feature, words: Sequence[Any]) -> list[int | None]:
    """Where each of the feature's categories stands among a library's words, if it does."""
    texts = [str(word) for word in words]
    exact = {text: place for place, text in enumerate(texts)}
    loose = {feature.code_of_word(text): place for place, text in enumerate(texts)}
    return [exact.get(word, loose.get(code)) for code, word in enumerate(feature.categories)]


def _by_name(feature: Feature, words: Sequence[Any]) -> Array:
    places = places_among(feature, words)
    if None in places:
        unknown = feature.categories[places.index(None)]
        raise InputError(
            f"the model was not trained with the category {quoted(unknown)} of "
            f"{quoted(feature.name)}; list only some of: {_listed(words)}"
        )
    return np.array(places, float)


def _listed(words: Sequence[Any]) -> str:
    return printable(", ".join(map(str, words)), 300)
