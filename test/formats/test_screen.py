"""The quick way through an audit passes just what the careful way would."""

import math

import numpy as np
import pytest

from rig.model_files import HIGH, LOW, example_with
from rig.synthetic_bags import encode, exchange
from shap_explainer import Cause, Explainer
from shap_explainer.answers.causes import Concern
from shap_explainer.audit.differences import beside, unequal
from shap_explainer.formats.batch import Batch
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import EXPLANATION
from shap_explainer.formats.v2.rules import derived, surely_derived
from shap_explainer.planning.wear import LOST, NEW, Wear

STATES = [NEW, NEW, LOST, Wear(level=0.8), Wear(level=0.9, weight=20.0)]
STALE = (Concern(Cause.CHARGE_STALE, "old"),)
MODELS = {
    "example": (),
    "reserve": ("planning:", "planning:\n  reserve: 0.15", "margin_minutes: 5", ""),
    "bumps": ("- 3*load", "+ 9*sin(3*load) - (30 if 2 < load < 5 else 0) + sqrt(speed - 0.19)"),
    "three dials": ("[load, speed]", "[temperature, load, speed]"),
}


def varied_answers(explainer, random, count):
    for sequence in range(count):
        wear = STATES[random.integers(len(STATES))]
        charge = random.choice([1.0, random.uniform(0.05, 1), math.nan], p=[0.3, 0.65, 0.05])
        pack = wear.pack(float(charge), STALE if math.isnan(charge) else ())
        values = random.uniform(LOW, HIGH) * random.choice([1, 1.3], 4, p=[0.95, 0.05])
        need = {"required": random.choice([0, 30, 70.0]), "distance": random.choice([0, 0, 4e3])}
        need = {name: float(value) for name, value in need.items()}
        yield exchange(explainer, sequence, values, pack=pack, **need)[1], wear


def spoil(answer, random):
    part = random.choice([answer, answer, *answer.battery, *answer.advice])
    name = random.choice([name for name in vars(part) if name[0] != "_" and name.islower()])
    value = getattr(part, name)
    if isinstance(value, float):
        setattr(part, name, float(random.choice([value + 0.1, 0.0, math.nan, -value, math.inf])))
    elif isinstance(value, str):
        setattr(part, name, "other")
    elif name in ("status", "verdict"):
        setattr(part, name, (value + 1) % 4)
    elif name == "causes":
        answer.causes = np.array(
            random.choice([1, 2, 20, 50, 51, 53], random.integers(3)), np.uint8
        )
    elif name in ("battery", "advice"):
        setattr(part, name, [value[1:], value[::-1], value + value[:1]][random.integers(3)])


@pytest.mark.parametrize("model", MODELS)
def test_the_screen_passes_nearly_all_right_answers_and_no_wrong_one(tmp_path, model):
    explainer, random = (
        Explainer.from_yaml(example_with(tmp_path, *MODELS[model])),
        np.random.default_rng(1),
    )
    answers, wear = zip(*varied_answers(explainer, random, 1500))
    batch = Batch(EXPLANATION, 2)
    for answer in answers:
        if answer.sequence % 2:
            spoil(answer, random)
        data = encode(answer)[1]
        batch.add(data, decode(data, EXPLANATION, 2, True))
    batch.finish()
    is_passed = surely_derived(explainer, batch, wear)
    for row in np.flatnonzero(is_passed):
        assert not unequal(beside(answers[row], derived(explainer, answers[row], wear[row]))), row
    assert 0.2 < is_passed[1::2].mean() < 0.7
    advised = [row for row in range(0, len(answers), 2) if answers[row].advice]
    assert len(advised) > 100 and is_passed[advised].mean() > 0.8 and is_passed[::2].mean() > 0.8
