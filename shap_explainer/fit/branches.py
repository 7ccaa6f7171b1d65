"""The formula of a model that was fitted again: a branch for each fit, with the newest first.

    scale * (formula) if (condition) else ... scale * (formula)

It is read back from its text, so that a later fit can drop a branch and the formula stays small.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .terms import number

_SCALE = r"(\d[\d.]*(?:e[+-]\d+)?)"
_BRANCH = re.compile(rf"{_SCALE} \* \((#+)\)(?: if \((#+)\) else |$)")
_CORRECTED = re.compile(rf"{_SCALE} \* \((#+)\) \+ \(#+\)")
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|“[^”]*”""")


class Branch(NamedTuple):
    scale: float
    formula: str
    condition: str = ""  # empty for the last, which takes all other missions

    @property
    def scaled(self) -> str:
        return f"{number(self.scale)} * ({self.formula})"

    def times(self, factor: float) -> "Branch":
        return self._replace(scale=float(f"{self.scale * factor:.4g}"))


def text_of(branches: Sequence[Branch]) -> str:
    return "\n".join(
        each.scaled + (f"\nif ({each.condition}) else" if each.condition else "")
        for each in branches
    )


def branches_of(formula: str) -> list[Branch]:
    """The inverse of `text_of`. A formula that it did not write is one branch."""
    outline, start, found = _outline(formula), 0, []
    while match := _BRANCH.match(outline, start):
        parts = (formula[slice(*match.span(group))] for group in (2, 3))
        found.append(Branch(float(match[1]), *parts))
        start = match.end()
    return found if found and start == len(formula) else [Branch(1.0, formula)]


def corrected(base: Branch, correction: str) -> str:
    return f"{base.scaled}\n+ ({correction})"


def uncorrected(formula: str) -> str:
    match = _CORRECTED.fullmatch(_outline(formula))
    return formula[slice(*match.span(2))] if match else formula


def _outline(formula: str) -> str:
    """The formula with a # for each character that is in brackets or quotes."""
    outline, depth = [], 0
    for character in _QUOTED.sub(lambda match: "#" * len(match[0]), formula):
        depth -= character == ")"
        outline.append("#" if depth else character)
        depth += character == "("
    return "".join(outline)
