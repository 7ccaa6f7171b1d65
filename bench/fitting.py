"""`fit` beside scikit-learn's ridge, on flights, settings and fleets that it never saw."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from rig.formula_fits import fit_to, predictions
from rig.log_tables import (
    SHORT_MISSIONS,
    fit_for_20_months,
    fit_to_40_missions,
    fit_to_a_mild_month,
    fit_to_short_missions,
    fit_to_worn_packs,
)
from rig.model_files import SHARED
from shap_explainer.arrays import Array
from shap_explainer.fit.reading import read_missions

from .measuring import Line

FLIGHTS = SHARED / "data/delivery_drone_flights.csv"
CELLS = SHARED / "data/nasa_cell_discharges.csv"
FLEETS = 50  # of each layout
# For each layout: how many features cluster, and their jitter as a share of the range.
LAYOUTS = {
    "exact settings": (2, 0),
    "jittered settings": (2, 0.004),
    "blurred settings": (2, 0.04),
    "one clustered feature": (1, 0.004),
    "three clustered features": (3, 0.004),
    "a nearly redundant feature": (0, 0.01),
}


def measure(scratch: Path) -> Iterator[Line]:
    yield from _flights()
    yield from _cells()
    yield from _fleets()
    yield from _exports(scratch)
    yield from _fits_again(scratch)


def _fits_again(scratch: Path) -> Iterator[Line]:
    for kind, level in product(("formula", "physical", "trees"), (0.8, 1, 1.2)):
        what = f"synthetic, a mild month at {level:g} times the earlier model ({kind})"
        yield what, *fit_to_a_mild_month(scratch, kind, level)
    for kind, decline in (("formula", 1), ("physical", 1), ("formula", 0.99)):
        what = f"synthetic, 20 monthly fits ({kind}), losing {1 - decline:.0%} a month"
        yield what, *fit_for_20_months(scratch, kind, decline)


def _exports(scratch: Path) -> Iterator[Line]:
    yield "synthetic, a first fit to 40 missions", *fit_to_40_missions(scratch, range(20))
    for uses, noise in product(SHORT_MISSIONS, (0.03, 0.1)):
        shares = ", ".join(f"{use:.1%}" for use in uses)
        what = f"synthetic, missions that use {shares} of a battery, with {noise:.0%} noise"
        yield what, *fit_to_short_missions(scratch, uses, noise, range(6))
    for level, (use, count) in product((0.8, 1, 1.2), ((0.4, 40), (0.03, 100))):
        what = f"synthetic, worn packs at {level:g} times the model, missions that use {use:.0%}"
        yield what, *fit_to_worn_packs(scratch / f"{level}_{count}", level, use, count)


def _ridge(degree: int) -> Pipeline:
    return make_pipeline(StandardScaler(), PolynomialFeatures(degree), Ridge())


def _flights() -> Iterator[Line]:
    if not FLIGHTS.exists():
        yield "skipped", f"there is no {FLIGHTS}", None
        return
    for target, most in (("battery_minutes", 0.24), ("energy_wh", 0.55)):
        flights, _ = read_missions(FLIGHTS, ["payload_kg", "speed_mps", "altitude_m"], target)
        columns, observed = flights.columns, flights.target
        folds = KFold(10, shuffle=True, random_state=0)
        peer = -cross_val_score(
            _ridge(2), columns.T, observed, cv=folds, scoring="neg_mean_absolute_error"
        )
        ours = fit_to(columns, observed).cv_mae
        yield (
            f"{target}, error",
            f"{ours:.3f} vs ridge {peer.mean():.3f}, at most {most}",
            ours <= most,
        )

        errors, covered = [], []
        for train, held_out in KFold(10, shuffle=True, random_state=1).split(observed):
            fit = fit_to(columns[:, train], observed[train])
            missed = abs(predictions(fit, columns[:, held_out]) - observed[held_out])
            errors += list(missed)
            covered += list(missed <= fit.margin)
        figures = f"error {np.mean(errors):.3f}, {np.mean(covered):.1%} inside the 90% interval"
        yield f"{target}, on flights held out of the whole fit", figures, None


def _cells() -> Iterator[Line]:
    if not CELLS.exists():
        yield "skipped", f"there is no {CELLS}", None
        return
    cells, _ = read_missions(CELLS, ["load_a", "ambient_c", "cycle"], "minutes")
    between = np.array([[1.5, 14, 10], [2, 34, 10]])
    for what, kept in (("cells", cells.columns[2] > 0), ("early cells", cells.columns[2] <= 15)):
        columns, observed = cells.columns[:, kept], cells.target[kept]
        fit = fit_to(columns, observed)
        ours, peer = (
            predictions(fit, between.T),
            _ridge(1).fit(columns.T, observed).predict(between),
        )
        yield (
            f"{what}, at 1.5 A and 14 °C and at 2 A and 34 °C",
            f"{ours.round()} vs linear ridge {peer.round()}, margin {fit.margin:.1f}",
            bool(observed.min() <= ours.min() and ours.max() <= observed.max()),
        )

        errors = np.empty((3, len(observed)))
        settings = columns[0].round() + 10 * columns[1]
        for setting in np.unique(settings):
            out = settings == setting
            known = columns[:, ~out], observed[~out]
            errors[:, out] = abs(_predictions(*known, columns[:, out])[0] - observed[out])
        yield f"{what}, on a setting held out of the whole fit", _beside(errors.mean(axis=1)), None


def _fleets() -> Iterator[Line]:
    for layout, (clustered, jitter) in LAYOUTS.items():
        errors, too_high = [], []
        for seed in range(FLEETS):
            random = np.random.default_rng([seed, clustered])
            columns = _layout(random, clustered, jitter)
            anywhere = random.uniform(columns.min(axis=1), columns.max(axis=1), (1000, 4)).T
            drains = random.uniform(0.3, 1.2, 4)
            observed, new = (_minutes(random, drains, each) for each in (columns, anywhere))
            predicted, margin = _predictions(columns, observed, anywhere)
            errors.append(abs(predicted - new).mean(axis=1))
            too_high.append((predicted[0] - margin > new).mean())
        mean, worst = np.mean(errors, axis=0), np.max(errors, axis=0)
        yield (
            f"synthetic, {layout}, all over the ranges",
            f"{_beside(mean)}; worst fleet {_beside(worst)}; "
            f"{np.mean(too_high):.1%} end before the interval",
            bool(mean[0] <= 1.1 * mean[1:].min()),
        )


def _layout(random: np.random.Generator, clustered: int, jitter: float) -> Array:
    rows, settings = random.choice([100, 400, 2000]), random.integers(3, 9)
    columns = random.uniform(size=(4, rows))
    if not clustered:
        columns[1] = columns[0] + random.normal(0, jitter, rows)
    places = random.uniform(size=(clustered, settings))[:, random.integers(settings, size=rows)]
    columns[:clustered] = places + random.normal(0, jitter, places.shape)
    return columns


def _minutes(random: np.random.Generator, drains: Array, columns: Array) -> Array:
    """Capacity over power, which is no polynomial, with 3% noise."""
    load, warmth, speed, age = columns
    capacity = 150 * (1 - 0.2 * drains[3] * age) / (1 + drains[1] * np.exp(-3 * warmth))
    power = 1 + 1.5 * drains[0] * load + drains[2] * speed**2 * (1 + load / 2)
    return capacity / power * random.normal(1, 0.03, len(load))


def _predictions(columns: Array, observed: Array, asked: Array) -> tuple[Array, float]:
    """Ours and those of the two ridges, and our margin."""
    fit = fit_to(columns, observed)
    peers = [_ridge(degree).fit(columns.T, observed).predict(asked.T) for degree in (1, 2)]
    return np.array([predictions(fit, asked), *peers]), fit.margin


def _beside(errors: Array) -> str:
    return "{:.1f} vs ridge {:.1f} (linear) and {:.1f} (degree 2)".format(*errors)
