"""The fit of a formula to plain arrays, with no table and no model file."""

import numpy as np

from rig.model_files import numbered
from shap_explainer.fit.fitted import best_fit, evaluated
from shap_explainer.fit.missions import Missions
from shap_explainer.spec.features import Feature


def _features(columns):
    return [*map(Feature, numbered(len(columns)))]


def missions_of(columns, minutes, misses=0):
    return Missions(_features(columns), columns, minutes, np.ones(len(minutes)), misses)


def fit_to(columns, minutes, misses=0):
    return best_fit(missions_of(columns, minutes, misses))


def predictions(fit, columns):
    return evaluated(fit.formula, _features(columns), columns)
