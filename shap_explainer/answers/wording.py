"""The words of `summary` and `reason`. No stored format depends on them."""

from collections.abc import Mapping, Sequence

from ..errors import printable
from .causes import Cause, Concern, Verdict
from .spec import COMPARED_WITH, Feature

SUMMARY_LENGTH = 128  # `ros2 topic echo` cuts longer strings
NO_MINUTES = Concern(Cause.NO_MINUTES, "the prediction is zero or less")
_DOUBTS = {
    Cause.NO_RANGE: "no trusted range",
    Cause.AMBIGUOUS_MODEL: "ambiguous model",
    Cause.FLAG_AVERAGED: "flag averaged",
    Cause.EXAMPLE_MODEL: "example model",
}


def doubt(cause: Cause) -> Concern:
    """A doubt of which only the code is known."""
    return Concern(cause, _DOUBTS[cause])


def minutes(value: float, sign: str = "") -> str:
    """Minutes for reading: one decimal, or two below one minute."""
    size = abs(value)
    return format(value, sign + (".1f" if 1 <= size < 1e6 else ".2f" if size < 1 else ".2g"))


def out_of_range(feature: Feature, value: float) -> Concern:
    text = f"{feature.name} {feature.show(value)} is outside {feature.range}"
    return Concern(Cause.VALUE_OUT_OF_RANGE, text)


def rejected(why: Concern) -> str:
    return printable(f"REJECTED: {why.text}", SUMMARY_LENGTH)


def warning(outside: Sequence[Feature], concerns: Sequence[Concern]) -> str:
    if outside:
        others = f" (+{len(outside) - 1} more)" if len(outside) > 1 else ""
        return f"{_short(outside[0].name)}{others} out of range; "
    return "prediction out of range; " if NO_MINUTES in concerns else ""


def verdict(verdict: Verdict, needed: float, causes: Sequence[Cause]) -> str:
    if verdict:
        return f"{verdict.name} for {minutes(needed)}; "
    if needed and causes[0] in _DOUBTS:
        return f"UNKNOWN for {minutes(needed)} ({_DOUBTS[causes[0]]}); "
    return ""


def prediction(predicted: float, base: float, method: str) -> str:
    return f"{minutes(predicted)} min vs {minutes(base)} ({COMPARED_WITH[method]})"


def with_largest_effects(line: str, contributions: Mapping[str, float]) -> str:
    """The line with as many contributions as fit."""
    separator = ": "
    for name, effect in contributions.items():
        part = f"{separator}{_short(name)} {minutes(effect, '+')}"
        if not effect or len(line) + len(part) > SUMMARY_LENGTH:
            break
        line += part
        separator = ", "
    return line[:SUMMARY_LENGTH]


def _short(name: str) -> str:
    return name if len(name) <= 32 else name[:29] + "..."
