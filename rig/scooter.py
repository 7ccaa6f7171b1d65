"""Real trips of an e-scooter as missions, each planned with a model that was fitted without it.

They are from Dublin City University's DualEMobilityData (arXiv:2403.17632).
"""

import numpy as np

from rig.alarms import case_of
from rig.model_files import ROOT
from rig.trips import Trip, held_out_trips

LOG = ROOT.parent / "shared/data/scooter_log.csv"
DATASHEET = {"battery-wh": 446, "mass": 19, "idle-watts": 5, "max-load": 100, "max-speed": 7}
_MISREAD = 10  # [%] lower charges are misread digits
_LEAST_USE = 0.03  # under which the gauge's whole per cents leave the true use unknown


def missions(folder, random, folds=5):
    """Each trip's explainer and case. The gauge is all that is known of the use."""
    for explainer, rows in held_out_trips(LOG, DATASHEET, folder, folds):
        rows = rows[(rows["charge_"] >= _MISREAD) & (rows["speed"] >= 0)]
        seconds, speeds = rows["time"] - rows["time"][0], rows["speed"][1:]
        metres = np.append(0, (np.diff(seconds) * speeds).cumsum())
        trip = Trip(seconds, metres, (rows["charge_"][0] - rows["charge_"]) / 100)
        if trip.used[-1] >= _LEAST_USE:
            speed = metres[-1] / np.diff(seconds)[speeds > 0].sum()
            mission = {"load": rows["load"][0], "speed": speed, "temperature": 20, "slope": 0}
            yield explainer, case_of(mission, [{"distance_m": metres[-1]}], trip, random)
