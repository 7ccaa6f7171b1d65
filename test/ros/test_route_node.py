"""Routes through a real node, and from its bag through the audit."""

import numpy as np
import pytest
from sensor_msgs.msg import Temperature
from std_msgs.msg import Float32

from rig import reference_route as reference
from rig.deliveries import grid_path
from rig.robots import route_request, running
from shap_explainer import Verdict
from shap_explainer.audit.auditor import audit


def test_the_reference_delivery_through_the_topic_and_both_services(tmp_path):
    with running(record_dir=tmp_path) as (_, operator):
        for row in reference.TABLE:
            for ask in (operator.what_if, operator.decide, operator.ask):
                answer = ask(route_request(reference.MISSION, reference.LEGS, charge=row.charge))
                reference.assert_matches(answer, row)
                assert answer.verdict == Verdict[row.verdict]
                effects = {each.name: each.minutes for each in answer.contributions}
                assert effects == pytest.approx(reference.CONTRIBUTIONS, abs=1e-4)
                operator.drain()
        bad = operator.ask(route_request(reference.MISSION, [reference.LEGS[0], {"name": "door"}]))
        assert bad.status == bad.STATUS_REJECTED and bad.reason.startswith("leg 2 (door): ")
    result = audit([tmp_path])
    assert result.counts["verified"] == 7


def test_a_long_path_is_recorded_as_stretches_and_audited(cli, example, tmp_path):
    from rosbags.highlevel import AnyReader

    mission = reference.MISSION | {"load": 5}
    legs = [{"name": "out", "points": grid_path(np.random.default_rng(0)), "wait_minutes": 2}]
    with running(record_dir=tmp_path) as (_, operator):
        answer = operator.ask(route_request(mission, legs))
        lift = [{"points": [(0, 0, 0), (9, 0, 0), (9, 0, 4)]}]
        assert "lift" in operator.ask(route_request(mission, lift, "lift")).reason
    expected = example.explain(mission, legs=legs)
    assert answer.verdict == Verdict.ENOUGH
    assert answer.charge_at_end == pytest.approx(expected.charge_at_end)

    (bag,) = tmp_path.rglob("*.mcap")
    with AnyReader([bag]) as reader:
        recorded = [
            reader.deserialize(data, connection.msgtype)
            for connection, _, data in reader.messages()
            if connection.topic.endswith("/request")
        ]
    (leg,) = recorded[0].legs
    assert not leg.points and bag.stat().st_size < 100_000
    assert [*leg.stretch_m] == [*answer.legs[0].stretch_m] == expected.legs[0].stretch_m
    assert audit([tmp_path]).counts["verified"] == 2 and cli("audit", tmp_path)[0] == 0


def test_sensors_fill_what_the_legs_leave_out(tmp_path):
    sensors = {
        "sensors.temperature.topic": "air",
        "sensors.temperature.type": "sensor_msgs/Temperature",
        "sensors.slope.topic": "tilt",
        "sensors.slope.type": "std_msgs/Float32",
    }
    out = {"name": "out", "points": [(0, 0, 0), (3000, 0, 0)], "load": 8.1, "wait_minutes": 5}
    route = route_request({"speed": 1.6}, [out, reference.LEGS[1]], charge=0.8)
    with running(record_dir=tmp_path, **sensors) as (_, operator):

        def lacks(feature):
            return feature in operator.what_if(route).reason

        assert lacks("temperature") and lacks("slope")
        operator.tell("air", Temperature(temperature=4.0), until=lambda: not lacks("temperature"))
        operator.tell("tilt", Float32(data=5.0), until=lambda: not lacks("slope"))
        reference.assert_matches(operator.ask(route), reference.TABLE[1])
    assert audit([tmp_path]).counts["verified"] == 1
