"""Writes these files with XGBoost 3.4, which needs Python 3.12. The missions are synthetic."""

import json
from pathlib import Path

import numpy as np
import pandas
import xgboost

HERE = Path(__file__).parent
random = np.random.default_rng(0)
load, kind = random.uniform(0, 10, 200).round(1), random.integers(3, size=200)
minutes = 140 - 4 * load - np.array([0, 30, 12])[kind]
CASES = {
    "expectile.json": (
        [10, 20, 30],
        "int64",
        {"objective": "reg:expectileerror", "expectile_alpha": 0.2},
    ),
    "uint16.ubj": ([10, 40_000, 20], "uint16", {}),
    "uint32.ubj": ([10, 3_000_000_000, 20], "uint32", {}),
    "uint16.json": ([10, 40_000, 20], "uint16", {}),
}
predictions = {}
for name, (words, dtype, settings) in CASES.items():
    tool = np.array(words, dtype)[kind]
    table = pandas.DataFrame({"load": load, "tool": pandas.Categorical(tool)})
    data = xgboost.DMatrix(table, minutes, enable_categorical=True)
    model = xgboost.train({"max_depth": 3, **settings}, data, 3)
    model.save_model(HERE / name)
    columns = {"load": load, "tool": tool, "minutes": model.predict(data)}
    predictions[name] = {key: column[:12].tolist() for key, column in columns.items()}
(HERE / "predictions.json").write_text(json.dumps(predictions) + "\n")
