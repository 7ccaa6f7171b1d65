"""What `fit` says about a physical model that it has fitted."""

from typing import Any

from ..errors import printable
from ..files.physics import Physics
from ..logs.driving import Driving
from ..views.logs import extent, log_figures, remarks
from ..views.text import table
from .physical import FEWEST_TRIPS, PhysicalFit


def heading(driving: Driving, fit: PhysicalFit) -> str:
    lines = [f"Fitted to {extent(driving, fit.held_out)}. {_error(fit)}"]
    unsettled = ", ".join(dict.fromkeys(key.name for key in fit.unsettled if not key.word))
    if unsettled:
        lines.append(f"The logs did not settle {unsettled}.")
    return "\n".join(lines)


def fit_figures(driving: Driving, fit: PhysicalFit) -> dict[str, Any]:
    return log_figures(driving, fit.held_out) | {
        "margin_share": fit.margin_share,
        "unplanned": fit.unplanned._asdict(),
        "constants": {str(key): value for key, value in fit.physics.values.items()},
        "settled": [*map(str, fit.settled)],
    }


def fitted(driving: Driving, fit: PhysicalFit, earlier: Physics) -> str:
    rows = [("constant", "earlier", "fitted", "settled by the logs")]
    for key, value in fit.physics.values.items():
        before = earlier.values.get(key, 0)
        if key in fit.settled or value != before or (key in fit.unsettled and not key.word):
            is_settled = "yes" if key in fit.settled else "no"
            rows.append((printable(str(key)), f"{before:g}", f"{value:g}", is_settled))
    margin = f"The margin is {fit.margin_share:.0%}"
    if len(fit.held_out.measured) < FEWEST_TRIPS:
        margin += f", as fewer than {FEWEST_TRIPS} trips cannot narrow it"
    elif fit.margin_share > fit.trips_margin:
        margin += f": {fit.trips_margin:.0%} for trips like these, and more for what is not settled"
    lines = [f"Fitted to {extent(driving, fit.held_out)}.", "", *table(rows, "<>><"), ""]
    stops, slowing = fit.unplanned
    lines.append(f"A planned km takes {stops:.1f} min of stops, and {slowing:.0%} longer to drive.")
    return "\n".join([*lines, f"{_error(fit)} {margin}.", *remarks(driving)])


def _error(fit: PhysicalFit) -> str:
    return f"Mean error of a held-out trip's use, as planned: {fit.held_out.error:.1%}."
