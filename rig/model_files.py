"""Models and missions that many tests share."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer
from shap_explainer.shipped import EXAMPLE_MODEL
from shap_explainer.spec.features import Feature
from shap_explainer.spec.model import ModelSpec

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
NAMES = ["load", "speed", "temperature", "slope"]
MISSION_9 = {"load": 8.1, "speed": 1.6, "temperature": 4.0, "slope": 5.0}
MISSION_9_WORDS = [f"{name}={value}" for name, value in MISSION_9.items()]
LOW, HIGH = [0, 0.2, -5, 0], [10, 2.0, 40, 15]
BACKGROUND = np.random.default_rng(6).uniform(LOW, HIGH, (200, 4))
# For the earlier models that `fit --config` starts from.
EARLIER_LOW, EARLIER_HIGH = [0, 0.5, -10, 0], [10, 2, 40, 8]
MILD, COLD = (14, 26), (-10, 5)
_EARLIER_FORMULA = "220 - 3*load - 20*speed - 0.08*(temperature - 20)^2 - 4*slope - 0.25*load*slope"


def battery(rows):
    load, speed, temperature, slope = np.asarray(rows).T
    cold = 0.08 * (temperature - 20) ** 2
    return 160 - 3 * load - 20 * speed - cold - 1.5 * slope - 0.25 * load * slope


def numbered(count):
    return [f"x{index}" for index in range(count)]


def explainer_for(source, rows, method="marginal", names=None, kind="formula", **more):
    rows = np.array(rows, dtype=float)
    features = tuple(map(Feature, names or numbered(rows.shape[1])))
    source = source.encode() if isinstance(source, str) else source
    return Explainer(ModelSpec("test", features, kind, source, method, rows, **more))


def example_with(folder, *replacements, extra="", name="model.yaml"):
    """A copy of the shipped model file, with pairs of old and new text."""
    text = EXAMPLE_MODEL.read_text(encoding="utf-8")
    text = text.replace(
        "past_missions.csv", json.dumps(str(EXAMPLE_MODEL.with_name("past_missions.csv")))
    )
    for old, new in zip(replacements[::2], replacements[1::2]):
        assert old in text
        text = text.replace(old, new)
    path = folder / name
    path.write_text(text + extra, encoding="utf-8")
    return path


def write_model(folder, model, rows, names=None, method="marginal", **more):
    names = names or numbered(len(rows[0]))
    background = {"method": method, "rows": [dict(zip(names, map(float, row))) for row in rows]}
    path = folder / "model.yaml"
    path.write_text(
        json.dumps({"features": names, "model": model, "background": background, **more})
    )
    return path


TERRAIN = ["road", "gravel", "grass"]
_TERRAIN_FORMULA = """150 - 3*load - 20*speed - 2*load*(terrain == "gravel")
    - (9 if 'grass' == terrain else 0) + (terrain != "road" and speed > 9)"""


def terrain_missions(count):
    """Load, speed, and the code of the terrain."""
    random = np.random.default_rng(5)
    return np.c_[
        random.uniform(LOW[:2], HIGH[:2], (count, 2)).round(1), random.integers(3, size=count)
    ]


def terrain_minutes(rows):
    load, speed, terrain = np.asarray(rows).T
    return 150 - 3 * load - 20 * speed - 2 * load * (terrain == 1) - 9 * (terrain == 2)


def write_terrain_model(folder, model=None, words=TERRAIN):
    features = {"load": {"unit": "kg", "min": 0, "max": 10}, "speed": {"min": 0.2, "max": 2}}
    features["terrain"] = {"categories": words}
    rows = [
        {"load": load, "speed": speed, "terrain": words[int(code)], "minutes": 1}
        for load, speed, code in terrain_missions(12).tolist()
    ]
    file = {"features": features, "model": model or {"formula": _TERRAIN_FORMULA}}
    file |= {"background": {"rows": rows}, "planning": {"adjustable": ["terrain", "load"]}}
    (folder / "terrain.yaml").write_text(json.dumps(file, ensure_ascii=False), encoding="utf-8")
    return folder / "terrain.yaml"


class Case(NamedTuple):
    """Mission 9 under a need and a battery. Advice is as rounded from the exact limit."""

    required: float
    distance: float
    charge: float
    health: float
    reserve: float
    minutes: tuple[float, float, float]  # available, safe and needed
    verdict: str
    advice: dict[str, float]

    def config(self, folder):
        return example_with(folder, "planning:", f"planning:\n  reserve: {self.reserve}")


REFERENCE = [
    Case(60, 0, 1, 1, 0, (65.595, 60.595, 60), "ENOUGH", {}),
    Case(60, 0, 0.8, 1, 0, (52.476, 48.476, 60), "SHORT", {"charge": 1, "load": 4.7}),
    Case(60, 0, 0.05, 1, 0, (3.27975, 3.02975, 60), "SHORT", {"charge": 1}),
    Case(0, 6000, 1, 1, 0, (65.595, 60.595, 62.5), "MARGINAL", {"load": 7.6, "speed": 1.72}),
    Case(40, 0, 0.8, 0.9, 0.1, (41.32485, 37.82485, 40), "MARGINAL", {"charge": 0.85, "load": 7.2}),
]


def polynomial(rows):
    load, speed, temperature, slope = rows.T
    cold = 0.08 * (temperature - 20) ** 2
    return 220 - 3 * load - 20 * speed - cold - 4 * slope - 0.25 * load * slope


def physical(rows):
    load, speed, temperature, slope = rows.T
    angle = np.arctan(slope / 100)
    force = (42 + load) * 9.81 * (0.03 * np.cos(angle) + np.sin(angle)) + 0.5 * speed**2
    return 60 * 420 * (1 - 0.015 * np.maximum(20 - temperature, 0)) / (38 + force * speed / 0.65)


def missions_at(random, count, temperatures=(-10, 40)):
    rows = random.uniform(EARLIER_LOW, EARLIER_HIGH, (count, 4))
    rows[:, 2] = random.uniform(*temperatures, count)
    return rows


def earlier_model(folder, kind, **changes):
    """Its file, and the truth that it was made from."""
    truth, model, margin = polynomial, {"formula": _EARLIER_FORMULA}, 8
    if kind == "physical":
        file = json.loads(SimulatedRobot(cold_loss=0.015).write_model(folder).read_text())
        truth, model, margin = physical, file["model"], 12
    if kind == "trees":
        import lightgbm

        rows = missions_at(np.random.default_rng(0), 3000)
        data = lightgbm.Dataset(rows, truth(rows), feature_name=NAMES)
        lightgbm.train({"verbose": -1, "num_threads": 1}, data, 80).save_model(folder / "trees.txt")
        model = {"lightgbm": "trees.txt"}
    file = {
        "features": {
            name: {"min": a, "max": b} for name, a, b in zip(NAMES, EARLIER_LOW, EARLIER_HIGH)
        },
        "model": model,
        "margin_minutes": margin,
        "background": {"rows": [dict(zip(NAMES, [5, 1, 15, 4]))]},
    }
    (folder / "old.yaml").write_text(json.dumps({k: v for k, v in (file | changes).items() if v}))
    return folder / "old.yaml", truth
