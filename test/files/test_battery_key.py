"""A model file's `battery`, and what it does to an answer."""

import pickle

import numpy as np
import pytest
import yaml

from rig.log_tables import initial_model
from rig.model_files import ROOT
from rig.street_shifts import PACKS, datasheet_model
from rig.street_trips import DATASHEET
from shap_explainer import Explainer, ExplainerError, Verdict

MISSION = {"load": 5, "speed": 1.5, "temperature": -5, "slope": 0}


def with_battery(folder, battery):
    data = yaml.safe_load((ROOT / "config/delivery_robot.yaml").read_text("utf-8"))
    data["background"]["csv"] = str(ROOT / "config" / data["background"]["csv"])
    (folder / "model.yaml").write_text(yaml.safe_dump(data | {"battery": battery}, sort_keys=False))
    return Explainer.from_yaml(folder / "model.yaml")


def test_the_reserve_is_kept_above_the_cut_out(tmp_path):
    result = datasheet_model(tmp_path).explain(MISSION, 30, charge=0.8, health=0.9)
    usable, when_full = 0.8 - result.cut_out - 0.1, 0.9 * result.predicted_minutes
    assert 0.15 < result.cut_out < 0.5
    assert result.available_minutes == pytest.approx(when_full * usable)
    assert result.safe_minutes == pytest.approx((when_full - result.margin_minutes) * usable)
    assert result.battery["cut_out"] == pytest.approx(-when_full * result.cut_out)
    assert result.predicted_minutes + sum(result.battery.values()) == pytest.approx(
        result.available_minutes
    )
    assert pickle.loads(pickle.dumps(result)).cut_out == result.cut_out


def test_a_formula_has_a_cut_out_only_with_the_key_which_leaves_its_id(tmp_path, example):
    stated = with_battery(tmp_path, {"Chemistry": "NMC", "cells": 7})
    mission = MISSION | {"temperature": 0}
    assert example.explain(mission, 10).cut_out == 0 < stated.explain(mission, 10).cut_out
    assert stated.info.model_id == example.info.model_id


def test_many_missions_get_the_cut_outs_of_each_alone(tmp_path):
    model, random = datasheet_model(tmp_path), np.random.default_rng(0)
    table = {each.name: random.uniform(each.min, each.max, 50) for each in model.spec.features}
    table["load"][7] = np.nan
    many = model.explain_many(table, distance_m=2000, charge=0.6)
    for row in {*range(50)} - {7}:
        mission = {name: column[row] for name, column in table.items()}
        one = model.explain(mission, distance_m=2000, charge=0.6)
        assert (many.cut_out[row], many.verdict[row]) == (one.cut_out, one.verdict)


@pytest.mark.parametrize("is_route", [False, True])
def test_each_advice_gives_enough_with_its_own_cut_out(tmp_path, is_route):
    model, random, advised = datasheet_model(tmp_path), np.random.default_rng(1), set()

    def explain(mission, metres, charge):
        need = {"legs": [{"distance_m": metres / 2}] * 2} if is_route else {"distance_m": metres}
        return model.explain(mission, charge=charge, **need)

    for _ in range(400):
        mission = {each.name: random.uniform(each.min, each.max) for each in model.spec.features}
        metres, charge = random.uniform(500, 5000), random.uniform(0.4, 0.9)
        for advice in explain(mission, metres, charge).advice:
            advised.add(advice.name)
            changed = mission | {"charge": charge, advice.name: advice.value}
            assert explain(changed, metres, changed.pop("charge")).verdict is Verdict.ENOUGH
            assert (advice.minutes > 0) == (advice.name == "charge")
    assert advised == {"charge", "load", "speed"}


def test_an_unknown_charger_gives_no_minutes(tmp_path):
    advice = datasheet_model(tmp_path, None).explain(MISSION, 30, charge=0.2).advice[0]
    assert np.isnan(advice.minutes) and advice.text == f"charge to {advice.value:.0%}"


@pytest.mark.parametrize(
    ("battery", "message"),
    [
        ({"chemistry": "lead"}, "the chemistry 'lead' is unknown"),
        ({"cells": 7.5}, "give a whole number above 0"),
        ({"cells": 4000}, "count only those in series"),
        ({"cells": 7, "cut_off_volts": 3}, "the volts of the whole pack"),
        ({"charger_watts": -1}, "give a number above 0"),
        ({"cell": 7}, "did you mean 'cells'"),
        ({"measured": {"sag": -1}}, "remove it, and fit again"),
        ({"measured": {"sag": [1, 2, 3]}}, r"\[value, standard deviation\]"),
    ],
)
def test_a_wrong_battery_is_refused_with_the_fix(tmp_path, battery, message):
    with pytest.raises(ExplainerError, match=f"battery.*{message}"):
        with_battery(tmp_path, battery)


def test_init_writes_the_pack_and_check_says_what_follows(cli, tmp_path):
    path = initial_model(tmp_path, DATASHEET | PACKS["nmc"])
    stated = {"chemistry": "nmc", "cells": 7, "cut_off_volts": 21, "charger_watts": 300}
    assert yaml.safe_load(path.read_text("utf-8"))["battery"] == stated
    printed = cli("check", path)[1]
    assert "at -10 °C, a cautious guess" in printed and "min from empty" in printed


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ("unplanned: {stops: -1}", "unplanned.stops: it must be from 0"),
        ("unplanned: {stop: 1}", "did you mean 'stops'"),
        ("driven: {temprature: {min: 0, max: 1, below: 0, above: 0}}", "mean 'temperature'"),
        ("driven: {load: {min: 0, max: 1}}", "'below' is missing"),
    ],
)
def test_what_fit_adds_for_plans_is_checked(tmp_path, added, message):
    path = initial_model(tmp_path)
    path.write_text(f"{path.read_text('utf-8')}{added}\n", encoding="utf-8")
    with pytest.raises(ExplainerError, match=message):
        Explainer.from_yaml(path)
