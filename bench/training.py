"""Trained models on synthetic data, saved as their libraries save them."""

import pickle
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import skl2onnx
import xgboost
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rig.model_files import HIGH, LOW, NAMES, battery, example_with, numbered

Trained = tuple[Any, dict[str, Any]]  # the library's object, and the `model` of a model file


def synthetic(features: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(features)
    rows = random.uniform(0, 1, (15_000, features))
    minutes = 20 * np.sin(rows @ random.normal(size=features)) + 30 * rows[:, 0] * rows[:, 1]
    return rows, 80 + minutes + random.normal(0, 2, len(rows))


def trained_trees(
    scratch: Path, library: str, features: int, trees: int, depth: int | None
) -> Trained:
    """On 5,000 missions. 100 XGBoost trees of depth 6 have all its default settings."""
    rows, minutes = (part[:5000] for part in synthetic(features))
    if library == "xgboost":
        rate = None if (trees, depth) == (100, 6) else min(0.1, 30 / trees)
        model = xgboost.XGBRegressor(n_estimators=trees, max_depth=depth, learning_rate=rate)
        model.fit(rows, minutes).save_model(scratch / "trained.json")
        return model, {library: "trained.json", "inputs": numbered(features)}
    if library == "lightgbm":
        model = lightgbm.LGBMRegressor(n_estimators=trees, max_depth=depth, verbose=-1)
        model.fit(rows, minutes).booster_.save_model(scratch / "trained.txt")
        source = {library: "trained.txt", "inputs": numbered(features)}
    else:
        model = RandomForestRegressor(trees, max_depth=depth, random_state=0).fit(rows, minutes)
        source = _exported(scratch, model, rows)
    (scratch / "trained.pickle").write_bytes(pickle.dumps(model))
    return model, source


def example_as_trees(scratch: Path, depth: int) -> Path:
    """The example's model file, with 200 trees in the place of its formula."""
    rows = np.random.default_rng(depth).uniform(LOW, HIGH, (5000, 4))
    trees = xgboost.XGBRegressor(n_estimators=200, max_depth=depth, learning_rate=0.1)
    trees.fit(rows, battery(rows)).save_model(scratch / f"{depth}.json")
    source = f"xgboost: {depth}.json\n  inputs: {NAMES}\n  #"
    return example_with(scratch, "formula:", source, name=f"{depth}.yaml")


def trained_network(scratch: Path, features: int, layers: tuple[int, ...]) -> Trained:
    rows, minutes = (part[:2000] for part in synthetic(features))
    network = MLPRegressor(hidden_layer_sizes=layers, max_iter=30, random_state=0)
    model = make_pipeline(StandardScaler(), network).fit(rows, minutes)
    return model, _exported(scratch, model, rows)


def _exported(scratch: Path, model: Any, rows: np.ndarray) -> dict[str, Any]:
    exported = skl2onnx.to_onnx(model, rows[:1].astype(np.float32))
    (scratch / "trained.onnx").write_bytes(exported.SerializeToString())
    return {"onnx": "trained.onnx", "inputs": numbered(rows.shape[1])}
