"""`shap-explainer fit` for a robot's own logs."""

import json
import math
from argparse import Namespace
from dataclasses import replace

import numpy as np

from ..errors import InputError, located, needs_extra, quoted
from ..explainer import load
from ..files.defaults import with_ranges
from ..files.model_file import ModelFile, read_model_file
from ..files.physics import Physics, check_physical
from ..files.physics_file import PhysicalModel
from ..logs.driving import Driving
from ..models import load_model
from ..spec.model import ModelSpec
from . import FINE
from .logs import added_features, read_driving
from .outputs import check_new, check_output, trial_load, write_models
from .progress import progress_bar

_BACKGROUND_ROWS = 40


def run(arguments: Namespace) -> int:
    with needs_extra("fit", "Fitting to logs"):
        from ..fit import physical_words as words
        from ..fit.habits import habits_of
        from ..fit.physical import FOLDS, fit_physics

    file, physics = _earlier(arguments)
    check_new([arguments.output], arguments.inputs, arguments.force)
    check_output(arguments.plot, "--plot", (".png", ".svg"), arguments.inputs)
    if arguments.plot:
        with needs_extra("plot", "--plot"):
            from ..views.log_plot import save_log_plot

    earlier = load(file)
    spec = _with_features(earlier.spec, arguments)
    driving = read_driving(arguments, spec, load_model(spec).predict, is_physical=True)
    spec = _with_background(spec, driving, earlier.spec)
    base = earlier.info.base_minutes
    earlier_margin = min(earlier.info.rules.model_margin(base) / base, 0.95)
    with progress_bar(FOLDS + 1, " fits") as bar:
        fit = fit_physics(physics, spec, earlier_margin, driving, bar.update)

    planning = spec.planning
    derived = physics.planning(
        replace(planning, idle_minutes=0), file.stated.features, file.stated.background
    )
    if planning.idle_minutes == derived.idle_minutes:
        planning = replace(planning, idle_minutes=0)
    method = spec.method if file.names_method and spec.method == earlier.spec.method else ""
    model = PhysicalModel(
        arguments.output.stem,
        spec.features,
        fit.physics,
        fit.margin_share,
        planning,
        spec.background,
        method.replace("refit", ""),
        spec.region,
        habits_of(driving, fit.costs, fit.watt_hours_of_full) or spec.habits,
        spec.battery and replace(spec.battery, measured=driving.of_the_pack),
        fit.unplanned,
        fit.driven,
    )
    text = model.text(words.heading(driving, fit), "of the prediction", "moments from the logs")
    files = {arguments.output: text}
    trial_load(files, arguments.output)
    write_models(files, arguments.inputs, arguments.force)
    if arguments.plot:
        save_log_plot(arguments.plot, driving, fit.costs, fit.watt_hours_of_full, fit.held_out)
    if arguments.json:
        print(json.dumps(words.fit_figures(driving, fit)))
    else:
        print(f"Wrote {arguments.output}. {words.fitted(driving, fit, physics)}")
    return FINE


def _earlier(arguments: Namespace) -> tuple[ModelFile, Physics]:
    file = read_model_file(arguments.config) if arguments.config else None
    if not (file and file.physics):
        raise InputError(
            "a log needs --config with a model that has model.physics, as `shap-explainer init` "
            "writes it; for a table with a row for each mission, give --target"
        )
    return file, file.physics


def _with_features(spec: ModelSpec, arguments: Namespace) -> ModelSpec:
    """The model with the --features that it lacks, which do nothing until they are fitted."""
    added = added_features(arguments, spec)
    with located("--features"):
        check_physical(features := spec.features + added)
    return replace(
        spec,
        features=features,
        method="marginal" if any(each.categories for each in added) else spec.method,
        background=np.pad(spec.background, ((0, 0), (0, len(added)))),
    )


def _with_background(spec: ModelSpec, driving: Driving, earlier: ModelSpec) -> ModelSpec:
    """Moments that are spread evenly over the driving. A new number gets the logs' range."""
    moving = driving.only(driving.is_moving)
    ends = {
        feature.name: ("min", "max")
        for feature in spec.features
        if not (feature.name in earlier.names or feature.categories)
    }
    for name in ends:
        if not moving.columns[spec.names.index(name)].any():
            raise InputError(f"--features: the logs have no {quoted(name)} but 0; leave it out")
    moments = (np.arange(_BACKGROUND_ROWS) + 0.5) / _BACKGROUND_ROWS * math.fsum(moving.seconds)
    rows = moving.columns.T[moving.seconds.cumsum().searchsorted(moments)]
    extremes = [driving.columns.min(axis=1), driving.columns.max(axis=1)]
    ranged = with_ranges(replace(spec, background=np.vstack([rows, *extremes])), ends)
    return replace(ranged, background=rows)
