"""A fitted model, before it is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from .cover import Cover


@dataclass(frozen=True)
class Draft:
    cover: Cover
    formula: str  # in lines that are short enough to read
    margin: float  # in minutes
    margin_share: float | None = None  # of the prediction; it takes the place of `margin`
    from_earlier: Sequence[str] = ()  # in words, where an earlier model stands
    earlier_scale: float = 1.0  # what that model's minutes are multiplied by there
    warnings: Sequence[str] = ()
