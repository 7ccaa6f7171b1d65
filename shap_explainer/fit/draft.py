"""A fitted model, before it is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from .cover import Cover
from .fitted import Fit


@dataclass(frozen=True)
class Draft:
    fit: Fit  # to the new missions
    cover: Cover
    formula: str
    margin: float  # in minutes
    margin_share: float | None = None  # of the prediction; it takes the place of `margin`
    from_earlier: Sequence[str] = ()  # in words, where an earlier model stands
    earlier_scale: float = 1.0  # what that model's minutes are multiplied by there
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, fit: Fit, cover: Cover) -> "Draft":
        return cls(fit, cover, fit.formula, fit.margin)
