"""The charge along a route, drawn on matplotlib's axes."""

from typing import Any

import numpy as np

from ..answers.explanation import Explanation
from ..answers.wording import leg_label, runs_out
from ..arrays import Array
from ..errors import printable
from ..rules.route import RouteCost
from .waterfall import GAIN, LOSS, NEUTRAL

_NARROWEST_NAMED = 0.1  # of the axis
_LETTERS_ACROSS = 70
_MOST_MARKED = 30


def draw_charge(axes: Any, result: Explanation, cost: RouteCost) -> None:
    """Against distance, or against time if some leg gives its minutes or none has a distance."""
    route, reserve = cost.route, result.model.planning.reserve
    by_distance = route.need.distance_m.any() and not route.need.required_minutes.any()
    minutes, moving_cost = cost.moving()
    used = _running(moving_cost, cost.driving_cost + cost.standing_cost)
    charge = 100 * (result.charge - used / result.health)
    if by_distance:
        along = _running(route.need.distance_m, route.need.distance_m)
    else:
        along = _running(minutes, minutes + route.wait_minutes)
    known = np.isfinite(charge)

    axes.plot(along[known], charge[known], color=GAIN, linewidth=2, label="charge")
    if (safe := safe_line(result)) is not None:
        label = f"safe line, {safe:.1%}: ENOUGH ends above it"
        axes.axhline(100 * safe, color=NEUTRAL, linestyle="--", linewidth=1, label=label)
    label = f"reserve, {100 * reserve:g}%" if reserve else "empty (no reserve)"
    if result.cut_out:
        label = f"cut-out, {result.cut_out:.0%}" + (f", and {label}" if reserve else "")
    floor = 100 * (result.cut_out + reserve)
    axes.axhline(floor, color=LOSS, linewidth=1, label=label)
    if result.runs_out:
        leg, metres = result.runs_out
        label = runs_out(leg_label(leg, route.legs[leg].name), metres, reserve)
        place = np.interp(-floor, -charge[known], along[known])
        axes.plot(place, floor, "X", color=LOSS, markersize=10, label=plain(label))
    _mark_legs(axes, [leg.name for leg in route.legs], along[2 * np.array(route.starts)])

    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.16), ncol=2, frameon=False, borderpad=0)
    axes.margins(x=0.02, y=0.12)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(xlabel="metres" if by_distance else "minutes", ylabel="charge (%)")
    end = f"{result.charge_at_end:.1%}" if known.all() else "nothing"
    axes.set_title(f"{result.verdict.name}: from {result.charge:.1%} to {end}", loc="left")


def safe_line(result: Explanation) -> float | None:
    """The charge that is left after the safe minutes."""
    when_full = result.predicted_minutes * result.health
    if not when_full > 0:
        return None
    floor = result.cut_out + result.model.planning.reserve
    return max(result.charge - result.safe_minutes / when_full, floor)


def plain(text: str) -> str:
    return text.replace("$", r"\$")  # matplotlib reads what is between two of them as maths


def _running(before_wait: Array, with_wait: Array) -> Array:
    """The total at the start, and then after each row's driving and after its wait."""
    totals = np.append(0.0, with_wait.cumsum())
    return np.append(0.0, np.column_stack([totals[:-1] + before_wait, totals[1:]]))


def _mark_legs(axes: Any, names: list[str], edges: Array) -> None:
    across = axes.get_xaxis_transform()
    if len(names) <= _MOST_MARKED:
        axes.vlines(edges, 0, 1, transform=across, color="0.88", linewidth=0.8, zorder=0)
    for number, (name, start, end) in enumerate(zip(names, edges, edges[1:]), 1):
        if (width := (end - start) / edges[-1]) >= _NARROWEST_NAMED:
            label = plain(printable(name or f"leg {number}", int(width * _LETTERS_ACROSS)))
            axes.text((start + end) / 2, 0.99, label, transform=across, ha="center", va="top")
