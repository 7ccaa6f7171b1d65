"""`fit` on real flights, beside scikit-learn, with its interval tried on flights it never saw."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from rig.model_files import SHARED
from shap_explainer.fit.missions import read_missions
from shap_explainer.fit.selection import best_fit

from .measuring import Line

FLIGHTS = SHARED / "data/delivery_drone_flights.csv"


def measure(_: Path) -> Iterator[Line]:
    if not FLIGHTS.exists():
        yield "skipped", f"there is no {FLIGHTS}", None
        return
    for target, most in (("battery_minutes", 0.24), ("energy_wh", 0.55)):
        flights = read_missions(FLIGHTS, ["payload_kg", "speed_mps", "altitude_m"], target)
        columns, observed = flights.columns, flights.target
        folds = KFold(10, shuffle=True, random_state=0)
        ridge = make_pipeline(StandardScaler(), PolynomialFeatures(2), Ridge())
        peer = -cross_val_score(
            ridge, columns.T, observed, cv=folds, scoring="neg_mean_absolute_error"
        )
        ours = best_fit(columns, observed).cv_mae
        yield (
            f"{target}, error",
            f"{ours:.3f} vs ridge {peer.mean():.3f}, at most {most}",
            ours <= most,
        )

        errors, covered = [], []
        for train, held_out in KFold(10, shuffle=True, random_state=1).split(observed):
            fit = best_fit(columns[:, train], observed[train])
            missed = abs(
                fit.monomials.of(columns[:, held_out]) @ fit.coefficients - observed[held_out]
            )
            errors += list(missed)
            covered += list(missed <= fit.margin)
        figures = f"error {np.mean(errors):.3f}, {np.mean(covered):.1%} inside the 90% interval"
        yield f"{target}, on flights held out of the whole fit", figures, None
