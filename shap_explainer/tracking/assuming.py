"""Values for the features that nobody has given."""

from collections.abc import Mapping

import numpy as np

from ..explainer import Explainer
from ..planning.debrief import predictions

GUESSED = "guessed."  # a request with this before a feature's name has not measured it
_TRIED = 9  # values of each feature
_ROUNDS = 2  # since one feature's hardest value may depend on another's


def assumed_inputs(explainer: Explainer, known: Mapping[int, float], speed: float) -> list[float]:
    """`known` is by the feature's place, and `speed` is the robot's usual one in m/s, or NaN.

    The speed and the slope are else the background's. Any other feature takes its hardest value
    within the model's range and region.
    """
    model, rules, background = explainer.info, explainer.info.rules, explainer.spec.background
    inputs = background.mean(axis=0)
    inputs[[*rules.category_counts]] = background[0, [*rules.category_counts]]
    if rules.speed is not None and speed > 0:
        feature = model.features[rules.speed]
        inputs[rules.speed] = min(max(speed * rules.seconds_a_metre, feature.min), feature.max)
    inputs[[*known]] = [*known.values()]
    unknown = [at for at in range(len(inputs)) if at not in {*known, rules.speed, rules.slope}]
    for index in unknown * _ROUNDS:
        feature = model.features[index]
        ends = feature.finite_range(background[:, index])
        values = np.linspace(*ends, len(feature.categories) or _TRIED)
        tried = np.repeat(inputs[:, None], len(values), axis=1)
        tried[index] = values
        minutes = predictions(explainer.model, tried)
        is_trusted = ~np.any([*rules.range_causes([*tried], minutes)[1].values()], axis=0)
        if is_trusted.any():
            inputs[index] = values[np.where(is_trusted, minutes, np.inf).argmin()]
    return [*inputs.tolist()]
