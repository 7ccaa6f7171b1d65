"""A route's legs in words, from an answer's fields. These may come from anyone on the network."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..answers.wording import leg_label, minutes, runs_out
from ..errors import printable
from ..formats.messages import ExplanationBody, LegResultFields
from ..spec.model import UNPLANNED, WAITING

_ALL_SHOWN = 15
_ENDS_SHOWN, _COSTLIEST_SHOWN, _EFFECTS_SHOWN = 2, 5, 2
_HEADINGS = (
    "leg",
    "metres",
    "minutes",
    "wait",
    "uses",
    "left",
    "minutes of a full battery, and why",
)
ALIGNMENTS = "<>>>>><"


def leg_rows(answer: ExplanationBody) -> list[Sequence[str]]:
    """A long route shows its ends, its costliest legs and where it runs out, and sums the rest."""
    legs = answer["legs"]
    shown = {*range(len(legs))}
    if len(legs) > _ALL_SHOWN:
        by_place = [*range(len(legs))]
        by_cost = sorted(by_place, key=lambda number: -legs[number]["charge_used"])
        shown = {*by_place[:_ENDS_SHOWN], *by_place[-_ENDS_SHOWN:], *by_cost[:_COSTLIEST_SHOWN]}
        shown.add(answer["runs_out_leg"])
    rows: list[Sequence[str]] = [_HEADINGS]
    for _, group in groupby(range(len(legs)), lambda number: number if number in shown else None):
        first, *rest = group
        some = legs[first : first + 1 + len(rest)]
        if rest:
            rows.append((f"{first + 1} to {rest[-1] + 1}", *_totals(some), ""))
        else:
            label = f"{first + 1} {printable(legs[first]['name'], 24)}"
            rows.append((label, *_totals(some), _why(legs[first])))
    return rows


def route_notes(answer: ExplanationBody) -> Iterator[str]:
    legs, end = answer["legs"], answer["charge_at_end"]
    if 0 <= (number := answer["runs_out_leg"]) < len(legs):
        reserve = sum(item["value"] for item in answer["battery"] if item["name"] == "reserve")
        where = runs_out(leg_label(number, legs[number]["name"]), answer["runs_out_m"], reserve)
        yield f"The battery is {where}." if reserve else f"The battery {where}."
    line = f"Charge at the end: {_per_cent(end)}."
    if metres_of(answer) and math.isfinite(reach := answer["reach_m"]):
        line += f" Safe reach at this pace: {math.floor(reach):,} m."
    yield line
    if any(len(leg["stretch_m"]) > 1 for leg in legs):
        yield "A path's slope is shown as the mean of its stretches, weighted by their cost."
    has_feature = any(item["name"] == WAITING for item in legs[0]["contributions"])
    gains = [item["name"] for item in answer["contributions"] if item["minutes"] > 0]
    if WAITING in gains and not has_feature:
        yield "Waiting uses charge too, but slowly, so it adds to the minutes that a battery lasts."
    for item in answer["contributions"]:
        if item["name"] == UNPLANNED:
            yield f"The minutes include {minutes(item['value'])} for unplanned stops and slowing."


def metres_of(answer: ExplanationBody) -> float:
    return float(answer["distance_m"] + sum(leg["distance_m"] for leg in answer["legs"]))


def spans(answer: ExplanationBody) -> dict[str, tuple[float, float]]:
    """The lowest and the highest value of each feature that differs between the driven legs."""
    values: dict[str, list[float]] = {}
    for leg in [*filter(_is_driven, answer["legs"])] or answer["legs"]:
        for item in leg["contributions"]:
            values.setdefault(item["name"], []).append(item["value"])
    return {name: (min(own), max(own)) for name, own in values.items() if min(own) < max(own)}


def _totals(legs: Sequence[LegResultFields]) -> tuple[str, ...]:
    metres = sum(leg["distance_m"] for leg in legs)
    wait = sum(leg["wait_minutes"] for leg in legs)
    return (
        f"{metres:,.0f}" if metres else "",
        minutes(sum(leg["minutes"] for leg in legs)),
        minutes(wait) if wait else "",
        _per_cent(sum(leg["charge_used"] for leg in legs)),
        _per_cent(legs[-1]["charge_after"]),
    )


def _why(leg: LegResultFields) -> str:
    if not _is_driven(leg):
        return "only waiting"
    effects = ", ".join(
        f"{printable(item['name'], 24)} {minutes(item['minutes'], '+')}"
        for item in leg["contributions"][:_EFFECTS_SHOWN]
    )
    return f"{minutes(leg['predicted_minutes'])}: {effects}"


def _is_driven(leg: LegResultFields) -> bool:
    return bool(leg["distance_m"] or leg["required_minutes"])


def _per_cent(share: float) -> str:
    if math.isinf(share):  # the model gives some leg no minutes
        return "all" if share > 0 else "none"
    return "unknown" if math.isnan(share) else f"{share:.1%}"
