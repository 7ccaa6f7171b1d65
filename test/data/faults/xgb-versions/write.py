"""Writes the installed XGBoost's files here, from synthetic data, with its own predictions.

Run it once under each of versions 1.2, 1.5, 1.7 and 2.1. The models are as small as can be.
"""

import json
from pathlib import Path

import numpy as np
import xgboost

FOLDER = Path(__file__).parent
VERSION = xgboost.__version__
RANDOM = np.random.default_rng(0)
ROWS = RANDOM.integers(0, 6, (120, 2)).astype(float)
MINUTES = 150 - ROWS @ [9, 6] + 60 * (ROWS[:, 0] == 0) * (ROWS[:, 1] > 2) + RANDOM.normal(0, 5, 120)
MISSIONS = np.array([[0, 0], [0, 4], [1, 0], [2, 0.5], [4, 3], [5, 5]])
SMALL = {"max_depth": 1, "learning_rate": 1, "base_score": 100, "n_jobs": 1}
FOREST = SMALL | {"num_parallel_tree": 2, "subsample": 0.7}


def stopped(**settings):
    """Its first rounds are the best, since the missions that judge it lie nearer the start."""
    model = xgboost.XGBRegressor(n_estimators=9, **FOREST, **settings)
    stop = {"early_stopping_rounds": 1}
    if VERSION >= "1.6":
        model.set_params(**stop)
        stop = {}
    return model.fit(ROWS, MINUTES, eval_set=[(ROWS, (MINUTES + 100) / 2)], verbose=False, **stop)


def write(name, model, **predictions):
    model.save_model(str(FOLDER / f"{VERSION}-{name}.json"))
    path = FOLDER / "predictions.json"
    known = json.loads(path.read_text()) if path.exists() else {"missions": MISSIONS.tolist()}
    known[f"{VERSION}-{name}"] = {key: value.tolist() for key, value in predictions.items()}
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in known.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


regressor = stopped()
models = {"stopped-forest": regressor, "stopped-dart": stopped(booster="dart", rate_drop=0.5)}
if VERSION < "2":
    settings = SMALL | {"n_estimators": 2, "max_depth": 2, "missing": 0}
    models["missing-zero"] = xgboost.XGBRegressor(**settings).fit(ROWS, MINUTES)
if VERSION < "1.6":
    models["trained-further"] = xgboost.XGBRegressor(n_estimators=1, **FOREST).fit(
        ROWS, MINUTES, xgb_model=stopped().get_booster()
    )
for name, model in models.items():
    write(name, model, own=model.predict(MISSIONS))
if VERSION >= "1.4":
    booster = regressor.get_booster()
    own = booster.predict(xgboost.DMatrix(MISSIONS))
    write("booster", booster, own=own, best=regressor.predict(MISSIONS))
