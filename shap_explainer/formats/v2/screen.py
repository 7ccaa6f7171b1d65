"""Passes many ordinary answers at once. Any that it is unsure of are left to `answers.derived`."""

from collections.abc import Sequence

import numpy as np

from ...answers.causes import Status, Verdict
from ...answers.decision import Need, Pack, battery_steps, is_out_of_range, margin_minutes, weigh
from ...answers.missions import can_be_weighed
from ...arrays import Array
from ...explainer import Explainer
from ...limits import MISSION_ID_LENGTH
from ...planning.wear import Wear
from ..batch import Batch, Items, coded, same
from .answers import derived
from .bulk_advice import Missions, first_tries

_FIRST_DOUBT = 20  # the causes below it are those of being out of range


@np.errstate(all="ignore")
def surely_derived(explainer: Explainer, answers: Batch, wear: Sequence[Wear]) -> Array:
    model, number = explainer.info, answers.numbers
    inputs, predicted = (
        answers.items("contributions").spread(model.names, "value"),
        number("predicted_minutes"),
    )
    states, state = coded(wear)
    learnt = np.array([(each.health, each.margin_share, each.is_lost) for each in states])
    health, margin_share, is_lost = learnt[state].T
    need = Need(number("required_minutes"), number("distance_m"))
    pack = Pack(number("charge"), health, (), margin_share)
    cause_lists, causes = answers.coded("causes")
    has_causes = np.array([*map(bool, cause_lists)])[causes]
    has_doubts = np.array([max(each, default=0) >= _FIRST_DOUBT for each in cause_lists])[causes]

    verdict, available, safe, needed = weigh(model, [*inputs], predicted, need, pack, has_causes)
    expected = {
        "verdict": verdict,
        "health": health,
        "low_minutes": predicted - model.margin(predicted),
        "high_minutes": predicted + model.margin(predicted),
        "available_minutes": available,
        "safe_minutes": safe,
        "needed_minutes": needed,
        "margin_minutes": margin_minutes(model, predicted, pack),
    }
    is_unknown = np.isnan(pack.charge)
    known_pack = pack._replace(charge=np.where(is_unknown, 1.0, pack.charge))
    is_right = can_be_weighed(model, inputs, need, known_pack) & np.isfinite(inputs).all(axis=0)
    is_right &= number("status") != Status.REJECTED
    ids, id_of = answers.coded("mission_id")
    is_right &= np.fromiter(map(len, ids), int)[id_of] <= MISSION_ID_LENGTH
    for field, values in expected.items():
        is_right &= same(number(field), values)

    steps = battery_steps(predicted, available, pack)
    shares = np.array([health, pack.charge, np.full(len(answers), model.planning.reserve)])
    fields = {"value": shares, "minutes": np.array([*steps.values()])}
    labels = [(name, "") for name in steps]
    is_right &= _are_listed(answers.items("battery"), labels, np.ones(shares.shape, bool), fields)

    labels = [("charge", ""), *((d.feature.name, d.feature.unit) for d in explainer.advisor.dials)]
    advice = np.full((len(labels), len(answers)), np.nan)
    is_advised = is_right & ~has_doubts & np.isin(verdict, [Verdict.SHORT, Verdict.MARGINAL])
    if is_advised.any():
        missions = Missions(inputs, predicted, need, pack).part(is_advised)
        advice[:, is_advised] = first_tries(explainer, missions)
    is_right &= _are_listed(answers.items("advice"), labels, ~np.isnan(advice), {"value": advice})
    is_right &= ~np.isinf(advice).any(axis=0)

    # Answers that are alike in all this earn the same codes, so one of each kind stands for all.
    is_outside = is_out_of_range(model, [*inputs]).any(axis=0)
    kind = (causes * len(answers) + answers.coded("method")[1]) * 256 + number("status", int)
    for flags in (is_outside, predicted <= 0, is_unknown, is_lost > 0):
        kind = 2 * kind + flags
    (rows,) = is_right.nonzero()
    for row in rows[np.unique(kind[rows], return_index=True)[1]].tolist():
        answer = answers.message(row)
        due = derived(explainer, answer, wear[row])
        recorded = [answer.status, answer.causes.tolist(), answer.method]
        if recorded != [due["status"], due["causes"], due["method"]]:
            is_right &= kind != kind[row]
    return is_right


def _are_listed(
    items: Items, labels: list[tuple[str, str]], is_due: Array, fields: dict[str, Array]
) -> Array:
    """Whether each list has just the items that are due, in order. A label is a name and a unit."""
    place, row = items.pair_places(labels, ("name", "unit")), items.rows
    is_wrong = (place < 0) | ~is_due[place, row]
    is_wrong[1:] |= (row[1:] == row[:-1]) & (place[1:] <= place[:-1])
    for field, values in fields.items():
        is_wrong |= ~same(items.numbers(field), values[place, row])
    return (items.counts == is_due.sum(axis=0)) & ~items.any(is_wrong)
