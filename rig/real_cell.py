"""Real runs and charges of one cell, as a driver would have sent them.

From Kollmeyer, "Panasonic 18650PF Li-ion Battery Data", Mendeley Data (2018),
doi:10.17632/wykht8y7tg.1. They are read in place, and are not shipped.
"""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rig.model_files import ROOT
from shap_explainer.battery.cell import AMP_HOURS, SLOW_SECONDS, bent, volts
from shap_explainer.battery.state import Datasheet, Estimator
from shap_explainer.battery.step import step
from shap_explainer.battery.window import BatterySample
from shap_explainer.spec.battery import CHEMISTRIES, BatterySpec

DATA = ROOT.parent / "shared/data"
IS_THERE = (DATA / "panasonic_drive_cycles.csv").exists()
RATED_AH, CUT_OFF, STEP = 2.9, 2.515, 10.0
DATASHEET = BatterySpec("nmc", 1, CUT_OFF, watt_hours=RATED_AH * 3.6)
USUAL_LOAD = 0.35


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
        """Each row is its hardest second, and then the rest of it."""
        for row, charge in zip(self.rows, self.charge.round(2).tolist()):
            mean = np.array([row["voltage_v"], -row["current_a"]])
            peak = np.array([row["min_voltage_v"], -row["max_current_a"]]) if has_peaks else mean
            for seconds, (v, amps) in ((1.0, peak), (STEP - 1, (STEP * mean - peak) / (STEP - 1))):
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
