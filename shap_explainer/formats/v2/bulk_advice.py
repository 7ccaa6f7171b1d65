"""The advisor's first try, for many missions at once. An audit needs it; the node never does."""

from typing import NamedTuple

import numpy as np

from ...answers.decision import Need, Pack, is_out_of_range, needed_minutes, safe_minutes
from ...arrays import Array, Number, batches
from ...explainer import Explainer
from ...planning.dials import WHOLE_PER_CENTS, Dial

UNSURE = np.inf  # only the advisor itself can tell
_VALUES_AT_ONCE = 16_000  # which stay in the processor's cache, and below malloc's mmap threshold


class Missions(NamedTuple):
    """Missions that are SHORT or MARGINAL and not in doubt. Each number is a column of them."""

    inputs: Array
    predicted: Array
    need: Need
    pack: Pack

    def part(self, rows: Number) -> "Missions":
        need, (charge, health, _, margin_share) = self.need, self.pack
        pack = Pack(charge[rows], health[rows], (), margin_share[rows])
        need = Need(need.required_minutes[rows], need.distance_m[rows])
        return Missions(self.inputs[:, rows], self.predicted[rows], need, pack)


@np.errstate(all="ignore")
def first_tries(explainer: Explainer, missions: Missions) -> Array:
    """A row for the charge and one for each dial: the advised value, NaN for none, or `UNSURE`."""
    outside = is_out_of_range(explainer.info, [*missions.inputs])
    tries = np.full((1 + len(explainer.advisor.dials), len(missions.predicted)), np.nan)
    tries[0] = np.where(outside.any(axis=0), np.nan, _charges(explainer, missions))
    for values, dial in zip(tries[1:], explainer.advisor.dials):
        can_help = outside.sum(axis=0) == outside[dial.index]
        if dial.feature.name == explainer.info.planning.speed:
            can_help &= missions.need.distance_m != 0
        if dial.feature.categories or not explainer.model.broadcasts:
            values[can_help] = UNSURE
        elif can_help.any():
            values[can_help] = _values(explainer, dial, missions.part(can_help))
    return tries


def _charges(explainer: Explainer, missions: Missions) -> Array:
    inputs, predicted, need, pack = missions.part(np.arange(len(missions.predicted))[:, None])
    safe = safe_minutes(explainer.info, predicted, pack._replace(charge=WHOLE_PER_CENTS))
    is_enough = (safe >= needed_minutes(explainer.info, [*inputs], need)) & (predicted > 0)
    return np.where(is_enough.any(axis=1), WHOLE_PER_CENTS[is_enough.argmax(axis=1)], np.nan)


def _values(explainer: Explainer, dial: Dial, missions: Missions) -> Array:
    count, present = len(missions.predicted), missions.inputs[dial.index]
    nearest, is_found = np.empty(count, int), np.empty(count, bool)
    upright = missions.part(np.arange(count)[:, None])
    for rows in batches(count, _VALUES_AT_ONCE // len(dial.probes)):
        some = upright.part(rows)
        inputs = [*some.inputs]
        inputs[dial.index] = dial.probes
        is_enough = _is_enough(explainer, dial, inputs, explainer.model.predict(inputs), some)
        distances = np.where(is_enough, abs(dial.probes - some.inputs[dial.index]), np.inf)
        nearest[rows], is_found[rows] = distances.argmin(axis=1), is_enough.any(axis=1)

    changed = missions.inputs.copy()
    values = changed[dial.index] = dial.roundest[1 * (dial.probes[nearest] > present), nearest]
    predicted = explainer.solver.many(changed, pairs=False)[0]
    holds = _is_enough(explainer, dial, [*changed], predicted, missions) & (predicted > 0)
    holds &= (values >= dial.feature.min) & (values <= dial.feature.max)
    return np.where(is_found, np.where(holds, values, UNSURE), np.nan)


def _is_enough(
    explainer: Explainer, dial: Dial, inputs: list[Array], predicted: Array, missions: Missions
) -> Array:
    model = explainer.info
    needed = needed_minutes(model, inputs, missions.need)
    is_enough = safe_minutes(model, predicted, missions.pack) >= needed
    is_speed = dial.feature.name == model.planning.speed
    return is_enough & (inputs[dial.index] > 0) if is_speed else is_enough
