"""The request and the line for a path in docs/routes.md work as they stand."""

import shlex
from types import SimpleNamespace

import pytest
import yaml
from geometry_msgs.msg import Point, Pose, PoseStamped
from manual import blocks

from rig.robots import running
from shap_explainer import msg


def test_the_manuals_route_and_path_get_their_answers():
    (command,) = blocks("docs/routes.md", "bash")
    fields = yaml.safe_load(shlex.split(command)[-1])["features"]
    legs = [msg.Leg(**leg) for leg in fields.pop("legs")]
    request = msg.MissionFeatures(**fields, legs=legs, charge=0.8)
    points = [Point(x=float(x), z=x / 20) for x in range(3001)]
    path = SimpleNamespace(poses=[PoseStamped(pose=Pose(position=point)) for point in points])
    names = {"Leg": msg.Leg, "path": path}
    exec(blocks("docs/routes.md", "python")[0], names)
    names["leg"].names, names["leg"].values = ["load"], [8.1]
    with running() as (_, operator):
        assert operator.ask(request).charge_at_end == pytest.approx(0.020448, abs=1e-6)
        request.mission_id, request.legs = "path", [names["leg"]]
        (leg,) = operator.ask(request).legs
    assert (leg.predicted_minutes, leg.distance_m) == pytest.approx((65.595, 3003.75), abs=0.01)
