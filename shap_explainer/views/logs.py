"""What `fit` and `score` say about logs."""

from typing import Any

from ..arrays import Array
from ..errors import plural, printable
from ..logs.driving import Driving
from ..logs.trips import Trips


def log_figures(driving: Driving, trips: Trips) -> dict[str, Any]:
    return {
        "trip_error": trips.error,
        "trips": len(trips.measured),
        "hours": float(driving.seconds.sum()) / 3600,
        "left_out": dict(+driving.left_out),
        "notes": driving.notes,
    }


def extent(driving: Driving, trips: Trips) -> str:
    return (
        f"{plural(len(trips.measured), 'trip')} of {driving.seconds.sum() / 3600:.3g} hours in all"
    )


def remarks(driving: Driving) -> list[str]:
    counts = ", ".join(f"{name} ({count:,})" for name, count in (+driving.left_out).items())
    notes = [printable(note) for note in driving.notes]
    return [*notes, f"Left out: {counts}."] if counts else notes


def scored(driving: Driving, trips: Trips, is_too_high: Array) -> str:
    bias = trips.predicted.sum() / trips.measured.sum() - 1
    return "\n".join(
        [
            f"Judged {extent(driving, trips)}.",
            f"Mean error of a trip's use: {trips.error:.1%}. Together they were predicted to use "
            f"{abs(bias):.1%} {'less' if bias < 0 else 'more'} than they did.",
            "With the model's own margin, the safe minutes were too high for "
            f"{is_too_high.sum():,} of {plural(len(is_too_high), 'trip')}.",
            *remarks(driving),
        ]
    )
