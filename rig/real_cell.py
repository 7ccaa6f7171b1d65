"""Real runs and charges of one cell, as a driver would have sent them.

From Kollmeyer, "Panasonic 18650PF Li-ion Battery Data", Mendeley Data (2018),
doi:10.17632/wykht8y7tg.1. They are read in place, and are not shipped.
"""

import math
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import yaml

from rig.desk import Desk
from rig.model_files import ROOT
from shap_explainer import Explainer, Verdict
from shap_explainer.battery.cell import AMP_HOURS, SLOW_SECONDS, bent, volts
from shap_explainer.battery.state import Datasheet, Estimator
from shap_explainer.battery.step import step
from shap_explainer.battery.window import BatterySample
from shap_explainer.robot.link import Request
from shap_explainer.spec.battery import CHEMISTRIES, BatterySpec

DATA = ROOT.parent / "shared/data"
IS_THERE = (DATA / "panasonic_drive_cycles.csv").exists()
RATED_AH, CUT_OFF, STEP = 2.9, 2.515, 10.0
DATASHEET = BatterySpec("nmc", 1, CUT_OFF, watt_hours=RATED_AH * 3.6)
USUAL_LOAD = 0.35
CHARGED = 0.9, 0.95, 0.99
CELLS = 7  # of the pack to which it is scaled
_CELSIUS = {"unit": "°C", "min": -20, "max": 40}


def _table(name):
    return np.genfromtxt(
        DATA / f"panasonic_{name}.csv", None, delimiter=",", names=True, encoding="utf-8"
    )


class Run(NamedTuple):
    name: str
    rows: np.ndarray  # means of 10 s
    cut_out_s: float  # NaN if it never got there
    gauge_at_cut_out: float

    @property
    def charge(self):
        return 1 - self.rows["used_ah"] / RATED_AH

    @property
    def until_the_cut_out(self):
        return self._replace(rows=self.rows[~(self.rows["time_s"] > self.cut_out_s)])

    def samples(self, has_gauge=True, has_peaks=True):
        """Each row is its hardest second, and then the rest of it, or else only its mean."""
        for row, charge in zip(self.rows, self.charge.round(2).tolist()):
            mean = np.array([row["voltage_v"], -row["current_a"]])
            peak = np.array([row["min_voltage_v"], -row["max_current_a"]])
            parts = (1.0, peak), (STEP - 1, mean + (mean - peak) / (STEP - 1))
            for seconds, (v, amps) in parts if has_peaks else [(STEP, mean)]:
                gauge = charge if has_gauge else math.nan
                yield BatterySample(
                    seconds, gauge, float(v), float(amps), float(row["cell_c"]), is_moving=True
                )


def runs():
    rows, ends = _table("drive_cycles"), _table("cut_outs")
    return [
        Run(end["run"], rows[rows["run"] == end["run"]], end["cut_out_s"], end["gauge_at_cut_out"])
        for end in ends
    ]


def charges():
    rows = _table("charges")
    return [np.array([*own]) for _, own in groupby(rows, lambda row: row["session"])]


def heard(samples, state=None, spec=DATASHEET):
    """The estimator after these samples, which follow a time off."""
    state = state or Estimator(Datasheet(spec, USUAL_LOAD))
    for number, sample in enumerate(samples):
        step(state, sample if number else sample._replace(seconds=math.inf))
    return state


def foreseen_cut_out(state, run):
    """The reading at which the likeliest cell first reaches the cut-off, given the load.

    A run that the model outlasts goes on with its own loads again.
    """
    cell, rows = state.belief.mean, np.concatenate([run.rows, run.rows[::-1]])
    amp_hours, slow = math.exp(cell[AMP_HOURS]), [0.0]
    for load in rows["current_a"] / amp_hours:
        slow.append(load + (slow[-1] - load) * math.exp(-STEP / SLOW_SECONDS))
    used = rows["current_a"].cumsum() * STEP / 3600
    unloaded, sag = volts(
        CHEMISTRIES["nmc"], cell, 1 - used / amp_hours, rows["cell_c"], np.array(slow[1:])
    )
    is_out = unloaded - sag * bent(rows["max_current_a"] / amp_hours) <= CUT_OFF
    return 1 - used[is_out.argmax()] / RATED_AH


def held_out(folds=4):
    """Each run with an estimator that has heard only others, in the order of their testing."""
    every = sorted(runs(), key=lambda run: -run.rows["ambient_c"][0])
    for fold in range(folds):
        state = None
        for number, run in enumerate(every):
            if number % folds != fold:
                state = heard(run.until_the_cut_out.samples(), state)
        yield from ((run, state) for run in every[fold::folds])


def charges_with_no_gauge(run, measured):
    """At the end of each row, from a model file that has these `measured` values."""
    state, found = Estimator(), []
    state.use(Datasheet(replace(DATASHEET, measured=measured), USUAL_LOAD))
    for number, sample in enumerate(run.samples(has_gauge=False)):
        step(state, sample if number else sample._replace(seconds=math.inf))
        found.append(state.charge)
    return np.array(found[1::2])


def minutes_on_the_charger(rows, charger):
    """The true and the foreseen minutes from its first current to 90, 95 and 99%."""
    rows = rows[(rows["charging_current_a"] > 0).argmax() - 1 :]
    true = np.interp(CHARGED, rows["charge"], rows["time_s"] - rows["time_s"][0]) / 60
    start, celsius = rows["charge"][0], rows["cell_c"][0]
    return true, np.array([charger.minutes_between(start, end, celsius) for end in CHARGED])


def charger_after(sessions, digits=4):
    """As the estimator learns it from a reading each 10 s."""
    state = Estimator()
    state.use(Datasheet(DATASHEET, USUAL_LOAD))
    for rows in sessions:
        moments = np.arange(rows["time_s"][0], rows["time_s"][-1], STEP)
        names = "charge", "voltage_v", "charging_current_a", "cell_c"
        columns = np.array([np.interp(moments, rows["time_s"], rows[name]) for name in names])
        samples = [BatterySample(STEP, round(x, digits), *rest) for x, *rest in columns.T.tolist()]
        heard([*samples, samples[-1]._replace(is_moving=True)], state)
    return state.charger


def last_go(run, folder, has_peaks=True, is_stated=True):
    """The minutes before its cut-out at which the node last said ENOUGH, or infinity if never.

    The model is `init`'s kind, knows the run's mean power exactly, and has no margin. The mission
    ends a minute after the cut-out, so only the cut-out and the reserve of 10% can stop it.
    """
    run = run.until_the_cut_out
    watts = CELLS * np.mean(run.rows["voltage_v"] * run.rows["current_a"])
    physics = {"battery_wh": CELLS * DATASHEET.watt_hours, "mass": 20, "idle_watts": float(watts)}
    model = {
        "features": {"speed": {"unit": "m/s", "min": 0, "max": 1}, "temperature": _CELSIUS},
        "model": {"physics": physics | {"rolling": 0, "drag": 0, "cold": 0}},
        "margin_minutes": 0,
        "planning": {"reserve": "10%"},
        "background": {"rows": [{"speed": 1, "temperature": 20}]},
    }
    if is_stated:
        model["battery"] = {"chemistry": "nmc", "cells": CELLS, "cut_off_volts": CELLS * CUT_OFF}
    (path := folder / "cell.yaml").write_text(yaml.safe_dump(model))
    desk, last = Desk(Explainer.from_yaml(path), None), math.inf
    mission = {"speed": 1.0, "temperature": float(run.rows["ambient_c"][0])}
    for number, sample in enumerate(run.samples(has_peaks=has_peaks)):
        desk.seconds += sample.seconds
        fields = {"voltage": CELLS * sample.volts, "current": sample.amps, "stamp": desk.seconds}
        desk.hear(sample.gauge, temperature=sample.celsius, **fields)
        if number % 6 == 1:
            left = (run.cut_out_s - desk.seconds) / 60
            request = Request((0, 0, ""), "m", [*mission], [*mission.values()], left + 1)
            is_go = desk.responder.what_if(request)["verdict"] == Verdict.ENOUGH
            last = left if is_go else last
    desk.kill()
    return last
