"""A physical model that is fitted to logs, with its error and its margin from held-out trips."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats

from ..arrays import Array
from ..errors import InputError
from ..files.physics import LOSSES, ConstantKey, Physics, further_numbers
from ..logs.driving import Driving
from ..logs.planned import Planned
from ..logs.trips import Trips, trips_of
from ..rules.verdict import Rules
from ..spec.model import Driven, ModelSpec, Unplanned
from .constants import Constants, Solution, solve
from .doubt import COVERAGE, Doubt

FOLDS = 10
FEWEST_TRIPS = 5  # that can narrow the earlier margin
_LEAST_MARGIN, _MOST_MARGIN = 0.05, 0.95
_HALVED, _NEAR = 0.5, 0.08  # the most doubt about a settled constant, over its spread and its value
_NEAR_NONE = 0.3  # of its spread, for a constant that may well be 0
_MOST_SURPRISE = 20  # times the earlier model's use, or that much less


@dataclass(frozen=True)
class PhysicalFit:
    physics: Physics
    settled: list[ConstantKey]
    unsettled: list[ConstantKey]
    margin_share: float
    trips_margin: float  # enough for trips like those in the logs
    unplanned: Unplanned
    driven: dict[str, Driven]
    held_out: Trips  # each as it would have been planned, by a model that was fitted without it
    costs: Array  # of each segment, by a model that was fitted without its trip
    watt_hours_of_full: Array  # at each segment's temperature


def fit_physics(
    physics: Physics,
    spec: ModelSpec,
    earlier_margin: float,
    driving: Driving,
    progress: Callable[[int], object] = lambda _: None,
) -> PhysicalFit:
    """`progress` hears of each of the `FOLDS` + 1 fits."""
    constants, planned = Constants(physics, spec, driving), Planned(driving, Rules(spec))
    motions = {"speed", *(each.name for each in further_numbers(spec.features))}
    standing = driving.columns * [[name not in motions] for name in spec.names]

    def predicted(shifts: Array, part: Driving) -> Array:
        costs = constants.costs(shifts, part.columns, part.seconds)
        return np.array([costs, constants.watt_hours(shifts, part) / costs])

    surprise = _surprise(trips_of(driving, *predicted(np.zeros(len(constants.unknowns)), driving)))
    solution = solve(constants, driving)
    progress(1)
    held_out, fold = np.empty((3, len(driving.trip))), driving.trip % FOLDS
    for number in range(min(FOLDS, driving.trips)):
        is_out = fold == number
        shifts = np.zeros_like(solution.shifts)  # a lone trip is judged by the earlier model
        if not is_out.all():
            shifts = solve(constants, driving.only(~is_out), solution).shifts
        minutes, rates = partial(constants.minutes, shifts), planned.unplanned(~is_out)
        held_out[:2, is_out] = predicted(shifts, driving.only(is_out))
        held_out[2, is_out] = planned.costs(minutes, 1 / minutes(standing), rates)[is_out]
        progress(1)

    costs, watt_hours_of_full, planned_costs = held_out
    trips = trips_of(driving, planned_costs, watt_hours_of_full)
    excess, least = _excess(trips), _LEAST_MARGIN
    settled = _settled(constants, solution)
    if len(trips.measured) < FEWEST_TRIPS:
        least = max(least, earlier_margin)
    margin_for_guess = 0.0
    if driving.is_voltage_guessed and ConstantKey("battery_wh") not in settled:
        # With no gauge to correct it, a guess must not lengthen the earlier safe minutes.
        margin_for_guess = _as_margin(-math.log(surprise * (1 - earlier_margin)))
    doubt = Doubt(constants, solution, spec, driving.columns[:, driving.is_moving])
    elsewhere = math.hypot(max(excess, 0), doubt.within)
    trips_margin = max(_as_margin(excess), least)
    return PhysicalFit(
        _rounded(_with_undriven(constants.physics(solution.shifts), physics, spec, driving)),
        settled,
        [each.key for each in constants.unknowns if each.key not in settled],
        max(trips_margin, min(_as_margin(elsewhere), earlier_margin), margin_for_guess),
        trips_margin,
        planned.unplanned(),
        doubt.driven(),
        trips,
        costs,
        watt_hours_of_full,
    )


def _settled(constants: Constants, solution: Solution) -> list[ConstantKey]:
    found = []
    for each, shift, doubt in zip(constants.unknowns, solution.shifts, solution.deviations):
        may_be_none = each.key.word or each.key in LOSSES or not each.key.constant.default
        near = _NEAR * (each.earlier / each.spread + shift)
        if doubt < min(max(near, _NEAR_NONE if may_be_none and not each.low else 0), _HALVED):
            found.append(each.key)
    return found


def _surprise(trips: Trips) -> float:
    """The measured use divided by the use that the earlier model predicts."""
    if not len(trips.measured):
        raise InputError("no trip in the logs shows any use; drive for longer, or log a current")
    ratio = float(trips.measured.sum() / trips.predicted.sum())
    if not 1 / _MOST_SURPRISE < ratio < _MOST_SURPRISE:
        raise InputError(
            f"the logs used {ratio:.2g} times what the model in --config gives; check its "
            "battery_wh, and give the time and the current their units, as in time (ms)"
        )
    return ratio


def _excess(trips: Trips) -> float:
    """The log of the use over the prediction that `COVERAGE` of new trips stay under."""
    ratios = np.sort(np.log(trips.measured / trips.predicted))
    count = len(ratios)
    by_rank = float(ratios[min(math.ceil(COVERAGE * (count + 1)), count) - 1])
    if count < 3:
        return by_rank
    # A few trips have not shown their worst, so the bound of a normal distribution counts too.
    spread = stats.t.ppf(COVERAGE, count - 1) * ratios.std(ddof=1) * math.sqrt(1 + 1 / count)
    return max(by_rank, float(ratios.mean() + spread))


def _as_margin(excess: float) -> float:
    return min(math.ceil(100 * (1 - math.exp(-excess))) / 100, _MOST_MARGIN)


def _with_undriven(fitted: Physics, earlier: Physics, spec: ModelSpec, driving: Driving) -> Physics:
    """A category that the logs lack stays as hard as it was, or is the hardest if it is new."""
    values = dict(fitted.values)
    for index, feature in spec.categorical.items():
        driven = {*map(feature.word, np.unique(driving.columns[index]).tolist())}
        was_known = any(key.category == feature.name for key in earlier.values)
        own = [key for key in fitted.values if key.category == feature.name]
        for name in dict.fromkeys(key.name for key in own):
            hardest = max(fitted.values[key] for key in own if key.name == name)
            fall = earlier.values.get(ConstantKey(name), 0) - fitted.values.get(
                ConstantKey(name), 0
            )
            for key in (
                ConstantKey(name, feature.name, w) for w in feature.categories if w not in driven
            ):
                as_it_was = earlier.values.get(key, 0) + max(fall, 0)
                values[key] = as_it_was if was_known else max(hardest, as_it_was)
    return Physics(values)


def _rounded(physics: Physics) -> Physics:
    return Physics({t: float(f"{value:.4g}") for t, value in physics.values.items()})
