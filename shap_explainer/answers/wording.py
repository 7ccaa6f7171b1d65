"""The words of `summary` and `reason`. No stored format depends on them."""

import math
import re
from collections.abc import Mapping, Sequence

from ..codes import Cause, Concern, Verdict
from ..errors import printable
from ..spec.features import Feature
from ..spec.model import COMPARED_WITH
from ..spec.region import Limit

SUMMARY_LENGTH = 128  # `ros2 topic echo` cuts longer strings
WORN = 0.8  # the health below which a battery is called worn
NO_MINUTES = Concern(Cause.NO_MINUTES, "the prediction is zero or less")
WEAR_LOST = Concern(
    Cause.WEAR_LOST,
    "health unknown: what was learnt is lost, or does not carry over to this model; "
    "drive or report missions for half a battery, or call reset_wear if the pack is new",
)
_DOUBTS = {
    Cause.NO_RANGE: "no trusted range",
    Cause.AMBIGUOUS_MODEL: "ambiguous model",
    Cause.FLAG_AVERAGED: "flag averaged",
    Cause.EXAMPLE_MODEL: "example model",
    Cause.CHARGE_UNKNOWN: "charge unknown",
    Cause.CHARGE_STALE: "charge stale",
    Cause.WEAR_LOST: "health unknown",
    Cause.BATTERY_FAULT: "battery fault",
    Cause.ODOMETRY_SILENT: "odometry silent",
    Cause.GAUGE_STUCK: "gauge stuck",
    Cause.PAST_THE_ROUTE: "past the route",
    Cause.REQUEST_REJECTED: "request rejected",
    Cause.ODOMETRY_UNSOUND: "odometry unsound",
}
_OF_RANGE = {
    Cause.NO_MINUTES: "prediction out of range",
    Cause.OUTSIDE_REGION: "combination out of range",
}
_WHOLE_PER_CENTS = 0.2  # a smaller use is shown with a decimal
_CARRIED = re.compile(r"(load|payload|cargo)([ _](kg|g|lb|t|mass|weight))?", re.IGNORECASE)
_MASSES = ("kg", "g", "lb", "t")


def doubt(concern: Concern) -> Concern:
    """With the standard words, if it has none of its own."""
    if concern.text:
        return concern
    is_wear = concern.cause == Cause.WEAR_LOST
    return WEAR_LOST if is_wear else Concern(concern.cause, _DOUBTS[concern.cause])


def minutes(value: float, sign: str = "") -> str:
    """Minutes for reading: one decimal, or two below one minute."""
    if 1 <= abs(value) < 1e6:
        return f"{value:+.1f}" if sign else f"{value:.1f}"
    return format(value, sign + (".2f" if abs(value) < 1 else ".2g"))


def out_of_range(feature: Feature, value: float) -> Concern:
    text = f"{feature.name} {feature.show(value)} is outside {feature.range}"
    return Concern(Cause.VALUE_OUT_OF_RANGE, text)


def outside_region(
    passed: Sequence[Limit], features: Mapping[str, Feature], inputs: Sequence[float]
) -> Concern:
    limit, values = passed[0], dict(zip(features, inputs))
    given = " with ".join(f"{name} {features[name].show(values[name])}" for name in limit.names)
    others = f" (+{len(passed) - 1} more)" if len(passed) > 1 else ""
    text = f"{given} is unlike the past missions, whose limit is: {limit.show(features)}{others}"
    return Concern(Cause.OUTSIDE_REGION, text)


def leg_label(index: int, name: str) -> str:
    return f"leg {index + 1}" + (f" ({printable(name, 32)})" if name else "")


def runs_out(label: str, metres: float, reserve: float) -> str:
    what = "at the reserve" if reserve else "runs out"
    return f"{what} on {label}" + (f" after {metres:,.0f} m" if metres else "")


def rejected(why: Concern) -> str:
    return printable(f"REJECTED: {why.text}", SUMMARY_LENGTH)


def lead(
    verdict: Verdict, needed: float, outside: Sequence[Feature], concerns: Sequence[Concern]
) -> str:
    """The verdict and what stands in its way. With no need, only a range is worth a word."""
    about = obstacle(outside, concerns)
    if not needed:
        return f"{about}; " if about.endswith("out of range") else ""
    return f"{verdict.name} for {minutes(needed)}" + (f" ({about}); " if about else "; ")


def obstacle(outside: Sequence[Feature], concerns: Sequence[Concern]) -> str:
    """The first thing that is wrong with an answer, in a few words."""
    if outside:
        others = f" (+{len(outside) - 1} more)" if len(outside) > 1 else ""
        return f"{_short(outside[0].name)}{others} out of range"
    return (_OF_RANGE | _DOUBTS).get(concerns[0].cause, "rejected") if concerns else ""


def debrief(planned: float, used: float, shares: Sequence[tuple[str, float]]) -> str:
    """As in "planned 37%, used 44%: waiting +3, distance +2", with the largest first."""
    decimals = int(not max(planned, used) >= _WHOLE_PER_CENTS)
    line = f"planned {planned:.{decimals}%}, "
    line += f"used {used:.{decimals}%}" if used == used else "use unknown"
    shown = [(name, round(100 * share, decimals)) for name, share in shares if share == share]
    shown.sort(key=lambda item: -abs(item[1]))
    parts = [f"{_short(name)} {points:+.{decimals}f}" for name, points in shown if points]
    return f"{line}: {', '.join(parts)}" if parts else line


def change(feature: Feature, value: float, side: int, is_speed: bool) -> str:
    """`side` is 1 when all higher values do as well, -1 when all lower ones do, or else 0."""
    if feature.categories:
        return f"set {_short(feature.name)} to {_short(feature.word(value))}"
    amount = f"{value:.15g} {feature.unit}".rstrip()
    if is_speed:
        return f"go at {amount}" + {1: " or faster", -1: " or slower", 0: ""}[side]
    bound = {1: "at least ", -1: "at most ", 0: ""}[side]
    if _CARRIED.fullmatch(feature.name) and feature.unit in _MASSES:
        return f"carry {bound}{amount}"
    return f"set {_short(feature.name)} to {bound}{amount}"


def charging(charge: float, minutes: float) -> str:
    return f"charge to {charge:.0%}" + (f": {math.ceil(minutes)} min" if minutes > 0 else "")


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
