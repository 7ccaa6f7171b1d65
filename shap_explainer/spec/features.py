"""One input of a model: a number in a range, or one of some categories."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Array, Number
from ..codes import Cause, RejectionError
from ..errors import InputError, printable, quoted


@dataclass(frozen=True)
class Feature:
    """A category's value is its code: its place in `categories`, from 0."""

    name: str
    unit: str = ""
    min: float = -math.inf
    max: float = math.inf
    categories: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.name:
            raise InputError("a feature has no name; give it one")
        limits.enforce(len(self.categories), limits.CATEGORIES, "categories", "merge the rare ones")
        for label in (self.name, self.unit, *self.categories):
            check_label(label)
        if not self.min <= self.max:
            raise InputError(f"min {self.min:g} is above max {self.max:g}; swap them")
        for code, word in enumerate(self.categories):
            if not word.strip():
                raise InputError("a category is empty; give it a word")
            if self.categories.index(word) < code:
                raise InputError(f"the category {quoted(word)} is listed twice; remove one")

    @classmethod
    def of_categories(cls, name: str, words: tuple[str, ...]) -> "Feature":
        if not words:
            raise InputError("there are no categories; list them, as in [road, gravel]")
        return cls(name, "", 0.0, len(words) - 1.0, words)

    def show(self, value: float) -> str:
        return self.word(value) or f"{value:g} {self.unit}".rstrip()

    @property
    def range(self) -> str:
        return ", ".join(self.categories) or f"{self.min:g} to {self.show(self.max)}"

    def finite_range(self, seen: Array) -> tuple[float, float]:
        """On a side that has no bound, it ends at the most extreme value that was `seen`."""
        ends = [self.min, self.max]
        low, high = np.where(np.isfinite(ends), ends, [seen.min(), seen.max()]).tolist()
        return low, high

    def word(self, code: float) -> str:
        """Empty for a number, and for a code that stands for none."""
        return self.categories[int(code)] if is_code(code, len(self.categories)) else ""

    def are_codes(self, values: Array) -> Array:
        with np.errstate(invalid="ignore"):  # the remainder of infinity
            return is_code(values, len(self.categories))

    def code(self, given: Any) -> float:
        """Of a category as people give it: its word, in any letter case, or else its code.

        Where the words are themselves numbers, such as gears, a number always means the word.
        """
        if (code := self.code_of_word(given)) is not None:
            return code
        if isinstance(key := loosely(given), float) and not self._has_numerals and self.word(key):
            return key
        raise self.unknown(given, with_codes=False)

    def code_of_word(self, given: Any) -> float | None:
        if isinstance(given, str) and given in self._exact:
            return self._exact[given]
        codes = self._loose.get(loosely(given), ())
        return codes[0] if len(codes) == 1 else None

    def unknown(self, given: Any, with_codes: bool = True) -> RejectionError:
        known = [f"{n} ({word})" if with_codes else word for n, word in enumerate(self.categories)]
        shown = f"{given:g}" if isinstance(given, float) else quoted(str(given))
        text = f"{self.name} is {shown}; give one of {printable(', '.join(known), 1000)}"
        return RejectionError(Cause.UNKNOWN_CATEGORY, text)

    @cached_property
    def _exact(self) -> dict[str, float]:
        return {word: float(code) for code, word in enumerate(self.categories)}

    @cached_property
    def _loose(self) -> dict[str | float, list[float]]:
        codes: dict[str | float, list[float]] = {}
        for word, code in self._exact.items():
            codes.setdefault(loosely(word), []).append(code)
        return codes

    @cached_property
    def _has_numerals(self) -> bool:
        return any(isinstance(key, float) for key in self._loose)


def loosely(given: Any) -> str | float:
    """Without what people vary: letter case, spacing, and how a number is written."""
    text = " ".join(str(given).casefold().replace("_", " ").split())
    try:
        return number if math.isfinite(number := float(text)) else text
    except ValueError:
        return text


def check_label(text: str) -> None:
    limits.enforce(len(text), limits.NAME_LENGTH, "characters", "shorten it")
    if not text.isprintable():
        raise InputError(f"{quoted(text)} has an invisible or control character; remove it")


def is_code(value: Number, categories: int) -> Number:
    return (value >= 0) & (value < categories) & (value % 1 == 0)
