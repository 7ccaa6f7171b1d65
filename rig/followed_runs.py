"""Synthetic followed missions on the simulated robot, for tests of what their bags hold."""

from dataclasses import replace

import numpy as np

from rig.simulated_robot import Drive, SimulatedRobot

ROBOT = SimulatedRobot(battery_wh=60.0)  # small, so that short drives empty it
WEAK = replace(ROBOT, health=0.5)
MILD = {"temperature": 20.0}
ROUTE = [
    Drive("out", np.array([0, 900.0]), np.array([0, 9.0]), 1.2, 8.0, 2.0),
    Drive("back", np.array([0, 900.0]), np.array([9.0, 0]), 1.2, 0.0),
]
LEGS = [
    {"name": "out", "distance_m": 900, "speed": 1.2, "load": 8, "slope": 1, "wait_minutes": 2},
    {"name": "back", "distance_m": 900, "speed": 1.2, "load": 0, "slope": -1},
]


def samples(robot, charge, route=ROUTE):
    return robot.drive(route, charge=charge, step_seconds=5.0)


def recharge(rover, charge):
    rover.stand(15, charge)


def deliver(rover, mission_id, robot=ROBOT, charge=0.9):
    """Plans the `LEGS`, and drives them until it arrives or is stranded. Gives the answer."""
    recharge(rover, charge)
    answer = rover.plan(MILD, LEGS, mission_id)
    rover.play(samples(robot, charge))
    rover.stand(70)
    return answer


def one_way_trip(rover):
    """It is ENOUGH all the way, and is warned once too little is left for the way home."""
    rover.plan(MILD | {"speed": 1.2, "load": 0, "slope": 0}, (), "one way", distance_m=2400)
    level = Drive("", np.array([0, 2400.0]), np.zeros(2), 1.2, 0.0)
    rover.play(samples(ROBOT, rover.charge, [level]))
    rover.stand(70)
    rover.responder.close()


def working_day(rover, stranded_id="stranded"):
    """A sound mission, one that is told ENOUGH and strands, and one that is told SHORT."""
    deliver(rover, "sound")
    deliver(rover, stranded_id, WEAK, 0.8)
    deliver(rover, "defiant")
    rover.responder.close()
