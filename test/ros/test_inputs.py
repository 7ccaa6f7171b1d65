"""A robot's own messages feed the node, with parameters and no code."""

import pytest
from geometry_msgs.msg import TwistStamped
from manual import blocks
from sensor_msgs.msg import Temperature
from std_msgs.msg import Float32, Float64MultiArray

from rig.model_files import ROOT, example_with, write_model
from rig.robots import NODE, Operator, Robot, request, running
from shap_explainer import Cause, Verdict
from shap_explainer.audit.auditor import audit

ARRAY = {"input_type": "std_msgs/msg/Float64MultiArray"}
FIELDS = ["load=data[0]", "speed=data[1]", "temperature=data[2]", "slope=data[3]"]
THERMOMETER = {
    "sensors.temperature.topic": "air",
    "sensors.temperature.type": "sensor_msgs/Temperature",
}


def has_reading(operator, feature):
    """A what-if question leaves no trace, and its rejection names each sensor that is silent."""
    nothing = request()
    nothing.names, nothing.values = [], []
    return f"no {feature}, as " not in operator.what_if(nothing).reason


def tell_temperature(operator, degrees):
    reading = Temperature(temperature=degrees)
    operator.tell("air", reading, until=lambda: has_reading(operator, "temperature"))


def test_an_array_is_a_request_and_is_audited(tmp_path):
    fields = [*FIELDS, "required_minutes=data[4]"]
    with (
        Robot(record_dir=tmp_path, input_fields=fields, **ARRAY) as robot,
        Operator(robot.namespace, kind=Float64MultiArray) as operator,
    ):
        operator.connect()
        whole, bare, short = (
            operator.ask(Float64MultiArray(data=[8.1, 1.6, 4.0, 5.0, 60.0][:count]))
            for count in (5, 4, 3)
        )
        assert operator.decide(request()).sequence == 4
        other = write_model(tmp_path, {"formula": "wind"}, [[1]], ["wind"])
        assert "'load' is no input of this model" in operator.set_config(other).reason
        assert operator.set_config(example_with(tmp_path, "160", "170")).successful
    assert (whole.predicted_minutes, whole.verdict) == (pytest.approx(65.595), Verdict.ENOUGH)
    assert (bare.status, bare.verdict) == (bare.STATUS_OK, Verdict.UNKNOWN)
    assert "missing slope" in short.reason and audit([tmp_path]).counts["verified"] == 4


def test_nested_fields_fields_of_the_same_name_and_sensors_work_together(tmp_path):
    config = write_model(
        tmp_path, {"formula": "100 - speed - temperature"}, [[1, 1]], ["speed", "temperature"]
    )
    fields = ["speed=twist.linear.x", "mission_id=header.frame_id"]
    options = {"input_type": "geometry_msgs/msg/TwistStamped", "input_fields": fields}
    plan = TwistStamped()
    plan.header.frame_id, plan.twist.linear.x = "m1", 2.0
    with (
        Robot(config=config, **options, **THERMOMETER) as robot,
        Operator(robot.namespace, kind=TwistStamped) as operator,
    ):
        tell_temperature(operator.connect(), 30.0)
        answer = operator.ask(plan)
    assert (answer.mission_id, answer.predicted_minutes) == ("m1", 68)

    config = write_model(tmp_path, {"formula": "100 - temperature"}, [[1]], ["temperature"])
    with (
        Robot(config=config, input_type="sensor_msgs/msg/Temperature") as robot,
        Operator(robot.namespace, kind=Temperature) as operator,
    ):
        assert operator.connect().ask(Temperature(temperature=30.0)).predicted_minutes == 70


def test_sensors_fill_a_request_and_the_bag_alone_shows_it(tmp_path):
    scale = {"sensors.load.topic": "scale", "sensors.load.type": "std_msgs/msg/Float32"}
    partial = request()
    partial.names, partial.values = ["speed", "slope"], [1.6, 5.0]
    with running(record_dir=tmp_path, **THERMOMETER, **scale) as (robot, operator):
        operator.tell("scale", Float32(data=8.0), until=lambda: has_reading(operator, "load"))
        refusal = operator.decide(partial)
        tell_temperature(operator, 4.0)
        assert operator.decide(partial).predicted_minutes == pytest.approx(66.02)
    assert list(refusal.causes) == [Cause.NO_READING] and f"{robot.namespace}/air" in refusal.reason
    assert audit([tmp_path]).counts["verified"] == 2


@pytest.mark.parametrize(
    ("parameters", "parts"),
    [
        ({"input_type": "std_msgs/msg/Float64Array"}, ["input_type", "Float64MultiArray, Header"]),
        ({"input_type": "fleet_msgs/msg/Plan"}, ["input_type", "no installed type"]),
        (ARRAY, ["no field for load, speed", "load=FIELD", "data[N]"]),
        (ARRAY | {"input_fields": [*FIELDS[1:], "load=dta[0]"]}, ["no number 'dta[0]'", "data[N]"]),
        (ARRAY | {"input_fields": [*FIELDS[1:], "load=data"]}, ["no number 'data'", "data[N]"]),
        (ARRAY | {"input_fields": ["lod=data[0]"]}, ["did you mean 'load'?"]),
        ({"input_fields": FIELDS}, ["set input_type too"]),
        (THERMOMETER | {"sensors.temperature.field": "temp"}, ["field", "temperature, variance"]),
        (THERMOMETER | {"sensors.temperature.topic": "a b"}, ["'a b' is no topic name"]),
        ({"sensors.temprature.topic": "air"}, ["did you mean 'temperature'?"]),
        ({"sensors.temperature.type": "std_msgs/Float32"}, ["sensors.temperature.topic"]),
        ({"sensors.temperature.topik": "air"}, ["did you mean 'topic'?"]),
        ({"record_dir": "/bags", "state_dir": "/bags/../bags/state"}, ["is inside record_dir"]),
        ({"battery_full": 0}, ["battery_full is 0"]),
        ({"assume_full_battery": "yes please"}, ["give true or false"]),
    ],
)
def test_a_wrong_type_or_field_stops_the_start_with_the_choices(parameters, parts):
    with Robot(**parameters) as robot:
        assert robot.process.wait(60) == 2
        # Fast DDS complains of shared memory that other tests' killed nodes have left.
        lines = [line for line in robot.log.splitlines() if "RTPS_TRANSPORT_SHM" not in line]
    assert len(lines) == 1 and all(part in lines[0] for part in parts), lines


def test_the_parameter_file_in_the_manual_works(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    (tmp_path / "params.yaml").write_text(blocks("docs/robot.md", "yaml")[0])
    command = [*NODE, "--ros-args", "--params-file", tmp_path / "params.yaml"]
    with (
        Robot(command=command, config=None) as robot,
        Operator(robot.namespace, kind=Float64MultiArray) as operator,
    ):
        tell_temperature(operator.connect(), 4.0)
        answer = operator.ask(Float64MultiArray(data=[8.1, 1.6, 5.0, 6000.0]))
    assert (answer.needed_minutes, answer.verdict) == (62.5, Verdict.MARGINAL)


def test_a_fleets_own_charge_is_scaled_by_battery_full(tmp_path):
    fields = [*FIELDS, "required_minutes=data[4]", "charge=data[5]"]
    with (
        Robot(record_dir=tmp_path, input_fields=fields, battery_full=100, **ARRAY) as robot,
        Operator(robot.namespace, kind=Float64MultiArray) as operator,
    ):
        operator.connect()
        answers = [
            operator.ask(Float64MultiArray(data=[8.1, 1.6, 4.0, 5.0, 10.0, charge]))
            for charge in (80.0, 1.0, 0.0, -1.0, 250.0)
        ]
        assert operator.decide(request(charge=0.8)).charge == 0.8
    assert [(answer.charge, answer.verdict) for answer in answers[:4]] == [
        (0.8, Verdict.ENOUGH),
        (0.01, Verdict.SHORT),
        (0, Verdict.SHORT),
        (1, Verdict.ENOUGH),
    ]
    assert list(answers[4].causes) == [Cause.BAD_CHARGE]
    assert audit([tmp_path]).counts["verified"] == 6
