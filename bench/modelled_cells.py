"""Other chemistries and aged cells, as PyBaMM's SPMe simulates them under a robot's load."""

import math
import os
from collections.abc import Iterator
from itertools import product

import numpy as np

from rig.real_cell import heard
from shap_explainer.arrays import Array
from shap_explainer.battery.state import Datasheet, Estimator
from shap_explainer.battery.window import BatterySample
from shap_explainer.spec.battery import CHEMISTRIES, BatterySpec

# Each parameter set, with the chemistry that a user would state and a cell's cut-off.
CELLS = {
    "Chen2020": ("nmc", 3.0),
    "OKane2022": ("nmc", 3.0),
    "Mohtat2020": ("nmc", 3.0),
    "NCA_Kim2011": ("nmc", 3.0),
    "Ai2020": ("nmc", 3.2),
    "Prada2013": ("lfp", 2.5),
}
MEAN_LOAD, PEAK_LOAD, STEP = 0.4, 1.6, 2.0  # batteries an hour, and seconds
AGED_LITHIUM, AGED_SAG = 0.85, 0.08  # of a new cell's, and V more at a battery an hour
WARNING = 0.2  # of a battery before the cut-out, at which it must be foreseen


def gaps() -> Iterator[tuple[str, float]]:
    """For each cell, its foreseen cut-out less the true one, on its very first discharge."""
    for name, celsius, is_aged in product(CELLS, (25, -5), (False, True)):
        chemistry, cut_off = CELLS[name]
        amp_hours, amps, volts = _discharge(name, celsius, is_aged)
        gauge = 1 - amps.cumsum() * STEP / 3600 / amp_hours  # it knows nothing of the ageing
        watt_hours = amp_hours * CHEMISTRIES[chemistry].nominal_volts
        state = Estimator()
        state.use(Datasheet(BatterySpec(chemistry, 1, cut_off, watt_hours=watt_hours), MEAN_LOAD))
        rows = np.array([gauge.round(2), volts, -amps]).T[gauge >= gauge[-1] + WARNING].tolist()
        heard((BatterySample(STEP, *row, celsius, is_moving=True) for row in rows), state)
        minutes, use = np.array([[60 / MEAN_LOAD], [WARNING]])
        foreseen = state.pack.cut_out(celsius, minutes, use) + state.gauge_excess
        yield f"{name} at {celsius} °C{', aged' * is_aged}", float(foreseen - max(gauge[-1], 0))


def _discharge(name: str, celsius: float, is_aged: bool) -> tuple[float, Array, Array]:
    """A new cell's amp-hours, and the amps and volts up to the cut-off."""
    os.environ["PYBAMM_DISABLE_TELEMETRY"] = "true"
    import pybamm

    values = pybamm.ParameterValues(name)
    values.set_initial_state(1.0)
    slow = pybamm.Experiment([f"Discharge at C/20 until {values['Lower voltage cut-off [V]']} V"])
    rested = pybamm.Simulation(pybamm.lithium_ion.SPM(), parameter_values=values, experiment=slow)
    amp_hours = float(rested.solve()["Discharge capacity [A.h]"].entries[-1])

    seconds = np.arange(0, 1.3 * 3600 / MEAN_LOAD, STEP)
    loads = np.where(seconds % 120 < 24, 0.3, 1.0) * MEAN_LOAD
    loads[(seconds % 120 >= 24) & (seconds % 120 < 30)] = PEAK_LOAD
    lithium = "Initial concentration in negative electrode [mol.m-3]"
    changes = {
        "Current function [A]": pybamm.Interpolant(seconds, loads * amp_hours, pybamm.t),
        "Lower voltage cut-off [V]": CELLS[name][1],
        "Upper voltage cut-off [V]": math.ceil(values["Upper voltage cut-off [V]"] + 0.2),
        "Contact resistance [Ohm]": (0.03 + AGED_SAG * is_aged) / amp_hours,
        lithium: values[lithium] * (AGED_LITHIUM if is_aged else 1.0),
        **dict.fromkeys(["Ambient temperature [K]", "Initial temperature [K]"], 273.15 + celsius),
    }
    values.update(changes)
    model = pybamm.lithium_ion.SPMe({"contact resistance": "true"})
    solution = pybamm.Simulation(model, parameter_values=values).solve(seconds)
    kept = seconds[seconds <= solution.t[-1]]
    return amp_hours, solution["Current [A]"](kept), solution["Voltage [V]"](kept)
