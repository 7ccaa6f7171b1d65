"""`shap-explainer score` for a robot's own logs."""

import json
import math
from argparse import Namespace

import numpy as np

from ..answers.estimate import far_margin
from ..arrays import Number
from ..errors import InputError, needs_extra
from ..explainer import load
from ..files.model_file import read_model_file
from ..logs.planned import Planned
from ..logs.trips import trips_of
from ..models.formula.parser import parse
from ..rules.verdict import BatteryEstimate
from ..spec.model import Unplanned
from ..views import logs as views
from . import FINE
from .logs import assumed_values, read_driving
from .outputs import check_output


def run(arguments: Namespace) -> int:
    check_output(arguments.plot, "--plot", (".png", ".svg"), arguments.inputs)
    if arguments.plot:
        with needs_extra("plot", "--plot"):
            from ..views.log_plot import save_log_plot

    explainer = load(file := read_model_file(arguments.config))
    spec, rules, predict = explainer.spec, explainer.info.rules, explainer.model.predict
    driving = read_driving(arguments, spec, predict, is_physical=bool(file.physics))
    if rules.slope is not None and rules.descents_are_flat:
        driving.columns[rules.slope] = np.maximum(driving.columns[rules.slope], 0)
    costs = driving.costs(predict)
    watt_hours_of_full: Number = assumed_values(arguments.assume, spec).get("battery_wh", math.nan)
    if file.physics:
        lossless = parse(file.physics.without_losses().formula(spec.features), spec.features)
        watt_hours_of_full = file.physics["battery_wh"] * driving.costs(lossless.evaluate) / costs
    elif rules.idle_minutes:
        costs = np.where(driving.is_moving, costs, driving.seconds / 60 / rules.idle_minutes)

    planned = costs
    if rules.idle_minutes:  # else the model's minutes have its stops in them
        idle_rates = rules.standing_cost([*driving.columns], 1.0)
        planned = Planned(driving, rules).costs(predict, idle_rates, spec.unplanned or Unplanned())
    trips = trips_of(driving, planned, watt_hours_of_full)
    if not len(trips.measured):
        raise InputError("the logs show no fall of the charge; give --assume battery_wh=WH")
    if not np.isfinite(trips.predicted).all():
        raise InputError(
            f"{arguments.config} predicts no minutes for parts of the logs; fit it again"
        )
    when_full = trips.minutes / trips.predicted
    far = driving.by_trip(planned * far_margin(explainer.info, [*driving.columns]))
    far = (far / driving.by_trip(planned))[trips.numbers]
    safe = when_full - rules.margin_minutes(when_full, 0.0, BatteryEstimate(far_margin=far))
    is_too_high = safe > trips.minutes / trips.measured
    figures = views.log_figures(driving, trips) | {"too_high": float(is_too_high.mean())}
    if arguments.plot:
        save_log_plot(arguments.plot, driving, costs, watt_hours_of_full, trips)
    print(json.dumps(figures) if arguments.json else views.scored(driving, trips, is_too_high))
    return FINE
