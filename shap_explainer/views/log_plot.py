"""The charge that a log measured, against what a model predicts."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from ..arrays import Array, Number
from ..logs.driving import Driving
from ..logs.trips import Trips
from .plot import STYLE
from .waterfall import GAIN, NEUTRAL

_TRIPS_DRAWN = 8


def save_log_plot(
    path: Path, driving: Driving, costs: Array, watt_hours_of_full: Number, trips: Trips
) -> None:
    figure = Figure(figsize=(11, 3.8))
    course, totals = figure.subplots(1, 2, gridspec_kw={"width_ratios": [2, 1]})
    metered = driving.watt_hours / watt_hours_of_full
    measured = np.nan_to_num(np.where(np.isnan(driving.used), metered, driving.used))
    start = 0.0
    for trip in range(max(driving.trips - _TRIPS_DRAWN, 0), driving.trips):
        own = driving.trip == trip
        minutes = start + np.append(0, driving.seconds[own].cumsum()) / 60
        for shares, style in ((measured, {"color": NEUTRAL}), (costs, {"color": GAIN, "ls": "--"})):
            course.plot(minutes, -100 * np.append(0, shares[own].cumsum()), **style)
        start = minutes[-1]
    course.legend(["measured", "predicted"], frameon=False, ncol=2, loc=(0, 1.0))
    course.set(xlabel="minutes of the latest trips", ylabel="charge since the trip's start (%)")

    most = 105 * max(trips.predicted.max(), trips.measured.max())
    totals.plot([0, most], [0, most], color=NEUTRAL, linewidth=0.8)
    totals.plot(100 * trips.predicted, 100 * trips.measured, "o", color=GAIN, markersize=4)
    totals.set(
        xlabel="predicted use (%)", ylabel="measured use (%)", xlim=(0, most), ylim=(0, most)
    )
    totals.set_title(f"Each trip: mean error {trips.error:.1%}", fontsize=10)
    for axes in (course, totals):
        axes.spines[["top", "right"]].set_visible(False)
    with rc_context(STYLE):
        figure.savefig(path, dpi=150, bbox_inches="tight")
