"""What followed missions teach of unplanned stops."""

import pytest

from rig.following import Rover
from rig.street_shifts import datasheet_model

MISSION = {"load": 0, "speed": 1.0, "temperature": 20, "slope": 0}


def stops_after(folder, wait_minutes, stand_seconds):
    """The minutes for each km that the next answer allows, after one km with one stop."""
    rover = Rover(datasheet_model(folder))
    legs = [{"distance_m": 500, "wait_minutes": wait_minutes}, {"distance_m": 500}]
    rover.plan(MISSION, legs)
    for seconds, speed in ((500, 1.0), (stand_seconds, 0.0), (500, 1.0), (70, 0.0)):
        for _ in range(seconds):
            rover.step(1.0, speed, round(1 - rover.seconds / 18_000, 2))
    answer = rover.plan(MISSION, legs, "next")
    rover.kill()
    assert len(rover.debriefs) == 1 and answer.unplanned_slowing < 0.005
    return answer.unplanned_stops


@pytest.mark.parametrize(
    ("wait_minutes", "stand_seconds", "stops"),
    [(0, 30, 0.25), (0.5, 30, 0), (3, 180, 0), (0, 600, 0)],
    ids=["a crossing", "a short planned wait", "a long one", "a hold"],
)
def test_only_a_short_stop_that_was_not_planned_counts(
    tmp_path, wait_minutes, stand_seconds, stops
):
    assert stops_after(tmp_path, wait_minutes, stand_seconds) == pytest.approx(stops, abs=0.03)
