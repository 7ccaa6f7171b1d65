"""How format 2's fixtures were written, by real nodes. They are frozen: do not run it again.

The models and missions are synthetic. The key in `state` is public, and belongs to no real robot.
"""

import json
import math
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas
import skl2onnx
import xgboost
from sensor_msgs.msg import BatteryState
from sklearn.ensemble import RandomForestRegressor

from rig.model_files import (
    BACKGROUND,
    NAMES,
    ROOT,
    TERRAIN,
    battery,
    terrain_minutes,
    terrain_missions,
    write_model,
    write_terrain_model,
)
from rig.robots import request, running

FIXTURES, HERE = ROOT / "test/fixtures/format_2", Path(__file__).parent


def write_models():
    FIXTURES.mkdir()
    shutil.copy(ROOT / "config/delivery_robot.yaml", FIXTURES / "formula.yaml")
    shutil.copy(ROOT / "test/fixtures/format_1/past_missions.csv", FIXTURES)
    rows = terrain_missions(300)
    terrain = pandas.Categorical(np.array(TERRAIN)[rows[:, 2].astype(int)])
    table = pandas.DataFrame({"load": rows[:, 0], "speed": rows[:, 1], "terrain": terrain})
    trees = {"n_estimators": 4, "max_depth": 4, "learning_rate": 0.6}
    boosted = xgboost.XGBRegressor(**trees, enable_categorical=True)
    boosted.fit(table, terrain_minutes(rows)).save_model(FIXTURES / "xgboost.ubj")
    light = lightgbm.LGBMRegressor(**trees, verbose=-1, min_data_per_group=5)
    light.fit(table, terrain_minutes(rows)).booster_.save_model(FIXTURES / "lightgbm.txt")
    for kind, file in [("xgboost", "xgboost.ubj"), ("lightgbm", "lightgbm.txt")]:
        write_terrain_model(FIXTURES, {kind: file}).rename(FIXTURES / f"{kind}.yaml")
    write_terrain_model(FIXTURES)
    forest = RandomForestRegressor(3, max_depth=3, random_state=0)
    exported = skl2onnx.to_onnx(
        forest.fit(BACKGROUND, battery(BACKGROUND)), BACKGROUND[:1].astype("f")
    )
    (HERE / "forest.onnx").write_bytes(exported.SerializeToString())
    write_model(HERE, {"onnx": "forest.onnx", "inputs": NAMES}, BACKGROUND[:20].round(1), NAMES)


def drive(operator, number, level):
    answer = operator.ask(request(number, 20, charge=0.9, load=2 + number % 7))
    operator.report(str(number), 0.5 * level * answer.predicted_minutes, 0.5)


def first_run(operator):
    operator.ask(request("no-charge", 60))
    operator.tell("battery_state", BatteryState(percentage=0.8))
    for message in [
        request("short", 60),
        request("marginal", distance_m=6000, charge=1),
        request("enough", 30),
        request("out-of-range", 30, temperature=277),
        request("not-finite", load=math.nan),
        request("bad-charge", charge=80),
        b"\0\1\0\0\1\2",
    ]:
        operator.ask(message)
    operator.report("nobody", 30, 0.5)
    operator.report("enough", 3000, 0.5)
    for name in ("terrain", "xgboost", "lightgbm", "formula"):
        assert operator.set_config(FIXTURES / f"{name}.yaml").successful
        for code in (0, 1, 2, 3):
            operator.decide(request(f"{name}-{code}", 80, charge=1, terrain=code))
    drive(operator, 0, 0.5)
    operator.reset_wear()


def second_run(operator):
    for number in range(1, 15):
        drive(operator, number, 0.9 + 0.01 * (number % 3))
    operator.ask(request("open", 30, charge=0.9))
    operator.listen(1.5)


def record(work, ending, **parameters):
    settings = {"namespace": "/robot1", "assume_full_battery": False, "max_reading_age": 600.0}
    with running(**settings, **parameters) as (robot, operator):
        work(operator)
        robot.stop(ending)
    return operator.answers


write_models()
own = {"config": FIXTURES / "formula.yaml", "record_dir": FIXTURES, "state_dir": HERE / "state"}
heard = record(first_run, signal.SIGTERM, **own, record_file_megabytes=0.03)
heard += record(second_run, signal.SIGTERM, **own)
with tempfile.TemporaryDirectory() as state:
    other = {"config": HERE / "model.yaml", "record_dir": HERE / "onnx", "state_dir": state}
    record(lambda operator: operator.ask(request(charge=1)), signal.SIGKILL, **other)
with (FIXTURES / "fleet.trust").open("w") as trust:
    key = [sys.executable, "-m", "shap_explainer", "key", "--state-dir", HERE / "state"]
    subprocess.run(key, stdout=trust, check=True)
last = heard[-1]
learnt = {name: getattr(last, name) for name in ("health", "margin_minutes", "safe_minutes")}
(HERE / "last_answer.json").write_text(json.dumps(learnt) + "\n")
