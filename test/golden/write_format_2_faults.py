"""Writes format_2_faults.mcap with the code of release 0.2.0. The models are synthetic.

In a checkout of 8bdb701: PYTHONPATH=. python write_format_2_faults.py
"""

import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas
import skl2onnx
import xgboost
from shap_explainer.formats.v2.fields import explanation_fields
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from rig.model_files import TERRAIN, terrain_minutes, terrain_missions, write_terrain_model
from rig.synthetic_bags import card, message_of, write_stock_mcap
from shap_explainer import Explainer
from shap_explainer.formats.definitions import EXPLANATION

FAULTS, GEARS = Path(__file__).parent.parent / "data/faults", [1, 2, 3]
BY_PLACE = terrain_missions(300)
BY_VALUE, MINUTES = BY_PLACE + np.array([0, 0, 1]), terrain_minutes(BY_PLACE)
INPUTS = {"inputs": ["load", "speed", "terrain"]}


def of_xgboost(folder, rows, words):
    model = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True, feature_types=[*"qqc"])
    model.set_params(max_depth=3).fit(rows, MINUTES).save_model(folder / "m.ubj")
    return write_terrain_model(folder, {"xgboost": "m.ubj", **INPUTS}, words)


def of_lightgbm(folder, rows, words):
    table = pandas.DataFrame(rows, columns=INPUTS["inputs"])
    model = lightgbm.LGBMRegressor(n_estimators=3, verbose=-1, min_data_per_group=5)
    model.fit(table, MINUTES, categorical_feature=["terrain"]).booster_.save_model(folder / "m.txt")
    return write_terrain_model(folder, {"lightgbm": "m.txt"}, words)


def of_onnx(folder, rows, words, is_encoded=True):
    rows = rows.astype(np.float32)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), [2]), remainder="passthrough"
    )
    model = make_pipeline(*[encoder] * is_encoded, Ridge()).fit(rows, MINUTES)
    (folder / "m.onnx").write_bytes(skl2onnx.to_onnx(model, rows[:1]).SerializeToString())
    return write_terrain_model(folder, {"onnx": "m.onnx", **INPUTS}, words)


def records(name, config, values=(4.4, 1.86, 2.0)):
    explainer = Explainer.from_yaml(config)
    result = explainer.answer(explainer.spec.names, values, mission_id=name)
    of_run = {"header": (1_800_000_000, 0, ""), "recorded": True, "robot": "r", "run_id": name}
    of_run |= {"sequence": 1, "wear_number": 0}
    return [card(explainer), message_of(EXPLANATION, explanation_fields(result) | of_run)]


with tempfile.TemporaryDirectory() as scratch:
    folder, bag = Path(scratch), []
    for name in ("lightgbm-integer-categories", "xgb30-word-order"):
        bag += records(name, FAULTS / name / "model.yaml")
    for library, write in {"xgboost": of_xgboost, "lightgbm": of_lightgbm, "onnx": of_onnx}.items():
        bag += records(f"{library} by value", write(folder, BY_VALUE, GEARS))
        bag += records(f"{library} by place", write(folder, BY_PLACE, GEARS))
        bag += records(f"{library} words", write(folder, BY_PLACE, TERRAIN))
    bag += records("linear by place", of_onnx(folder, BY_PLACE, GEARS, is_encoded=False))
write_stock_mcap(Path(__file__).with_name("format_2_faults.mcap"), bag)
